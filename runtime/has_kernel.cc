#include "runtime/has_kernel.h"

#include <memory>
#include <vector>

#include "absl/algorithm/container.h"
#include "graph/base/hash_table.h"
#include "graph/ir/copy_part.h"
#include "graph/ir/instantiate.h"
#include "graph/ir/topological_order.h"
#include "runtime/execution/planner.h"
#include "shape_infer/shape_inference.h"

namespace opforge {
namespace {

bool AllFitTensors(absl::Span<Value* const> values) {
  return absl::c_all_of(values, [](const Value* value) {
    return value == nullptr || (value->type().has_dtype() &&
                                value->type().form <= Form::kOptionalSequence);
  });
}

bool CallsFunction(const Node& node) {
  const Op& op = node.op();
  if (!op.is_declared() && node.graph().FindFunction(op.domain, op.name)) {
    return true;
  }
  return absl::c_any_of(node.subgraphs(), [](const Node::Subgraph& subgraph) {
    return absl::c_any_of(subgraph.graph->nodes(), [](const auto& inner) {
      return CallsFunction(*inner);
    });
  });
}

// The nodes of a function have types only where a call is inlined.
bool HasKernelsWhenInlined(const Node& node, const KernelFilter& filter) {
  std::vector<Value*> inputs = CapturedValues(node);
  inputs.insert(inputs.end(), node.inputs().begin(), node.inputs().end());
  HashSet<const Value*> seen;
  std::erase_if(inputs, [&](const Value* input) {
    return input == nullptr || (input->is_constant() && !input->is_input()) ||
           !seen.insert(input).second;
  });
  std::vector<Value*> outputs(node.outputs().begin(), node.outputs().end());
  std::erase(outputs, nullptr);
  const std::unique_ptr<Graph> graph =
      CopyPart(node.graph(), {&node}, inputs, outputs);
  if (!InferShapes(*graph, {.exact = true}).status().ok()) return false;
  InlineFunctions(*graph);
  return InferShapes(*graph, {.exact = true}).status().ok() &&
         RequireKernels(*graph, filter).ok();
}

}  // namespace

bool HasKernel(const Node& node, const KernelFilter& filter) {
  if (!AllFitTensors(node.inputs()) || !AllFitTensors(node.outputs()) ||
      !AllFitTensors(CapturedValues(node))) {
    return false;
  }
  if (CallsFunction(node)) return HasKernelsWhenInlined(node, filter);
  const Kernel* kernel = KernelFor(node, filter);
  return kernel != nullptr &&
         (!kernel->runs_subgraphs ||
          absl::c_all_of(node.subgraphs(), [&](const Node::Subgraph& subgraph) {
            return RequireKernels(*subgraph.graph, filter).ok();
          }));
}

}  // namespace opforge
