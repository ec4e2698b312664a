#include "passes/constant_expression.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "graph/base/hash_table.h"
#include "graph/base/out_of_memory.h"
#include "graph/evaluate.h"
#include "graph/status.h"
#include "passes/match.h"

namespace opforge {
namespace {

// The nodes before the last one are looked at again for each of their users.
constexpr int kMaxExpressionSteps = 16;

const Kernel* PureKernelFor(const Node& node) {
  absl::InlinedVector<const ValueType*, 4> inputs;
  for (const Value* input : node.inputs()) {
    inputs.push_back(input != nullptr ? &input->type() : nullptr);
  }
  absl::InlinedVector<ValueType, 2> outputs;
  for (const Value* output : node.outputs()) {
    if (output == nullptr || !output->type().has_dtype()) return nullptr;
    outputs.push_back(output->type());
  }
  return SelectKernel(node, inputs, outputs,
                      [](const Kernel& kernel) { return kernel.pure; });
}

// `copies` has the copy of each input, and gains those of the outputs.
const Node& CopyStep(const Node& node, HashMap<const Value*, Value*>& copies,
                     Graph& graph) {
  std::vector<Value*> inputs;
  for (const Value* input : node.inputs()) inputs.push_back(copies[input]);
  std::vector<Value*> outputs;
  for (const Value* output : node.outputs()) {
    outputs.push_back(copies[output] = graph.AddValue(""));
    outputs.back()->set_type({output->type().dtype, Shape()});
  }
  Node& copy = *graph.AddNode(node.op(), inputs, outputs);
  for (const Attribute& attr : node.attrs())
    copy.SetAttr(attr.name, attr.value);
  const absl::Span<const int> ins = node.dynamic_input_counts();
  const absl::Span<const int> outs = node.dynamic_output_counts();
  copy.SetDynamicCounts({ins.begin(), ins.end()}, {outs.begin(), outs.end()});
  return copy;
}

}  // namespace

std::optional<ConstantExpression> ConstantExpression::Of(
    const Node& last, absl::FunctionRef<bool(const Node&)> may_include) {
  ConstantExpression expression;
  if (!expression.Add(last, 0, may_include)) return std::nullopt;
  return expression;
}

bool ConstantExpression::Add(const Node& node, int depth,
                             absl::FunctionRef<bool(const Node&)> may_include) {
  if (std::any_of(steps_.begin(), steps_.end(),
                  [&](const Step& step) { return step.node == &node; })) {
    return true;
  }
  if (depth + steps_.size() >= kMaxExpressionSteps ||
      !node.subgraphs().empty()) {
    return false;
  }
  for (const Value* input : node.inputs()) {
    if (input == nullptr || IsFixed(input)) continue;
    const Node* producer = input->producer();
    if (producer == nullptr || !may_include(*producer) ||
        !Add(*producer, depth + 1, may_include)) {
      return false;
    }
  }
  const Kernel* kernel = IsDeterministic(node) ? PureKernelFor(node) : nullptr;
  if (kernel != nullptr) steps_.push_back({&node, kernel});
  return kernel != nullptr;
}

std::vector<const Value*> ConstantExpression::Constants() const {
  HashSet<const Value*> seen;
  std::vector<const Value*> constants;
  for (const Step& step : steps_) {
    for (const Value* input : step.node->inputs()) {
      if (IsFixed(input) && seen.insert(input).second) {
        constants.push_back(input);
      }
    }
  }
  return constants;
}

absl::StatusOr<std::optional<std::vector<Tensor>>> ConstantExpression::Evaluate(
    Admit admit) const {
  // Its tensors stay where they are as it grows.
  std::map<const Value*, Tensor> tensors;
  for (const Value* constant : Constants()) {
    OPFORGE_ASSIGN_OR_RETURN(tensors[constant], constant->LoadConstant());
  }
  std::vector<Tensor> results;
  for (const auto [node, kernel] : steps_) {
    absl::InlinedVector<const Tensor*, 4> inputs;
    for (const Value* input : node->inputs()) {
      inputs.push_back(input != nullptr ? &tensors[input] : nullptr);
    }
    absl::InlinedVector<DataType, 2> dtypes;
    for (const Value* output : node->outputs()) {
      dtypes.push_back(output->type().dtype);
    }
    results.assign(dtypes.size(), Tensor());
    // A node that fails may be in a branch that never runs.
    const absl::Status status =
        EvaluateNode(*node, *kernel, inputs, dtypes, absl::MakeSpan(results));
    if (!status.ok() || !admit(*node, inputs)) return std::nullopt;
    for (int i = 0; i < node->num_outputs(); ++i) {
      tensors[node->output(i)] = results[i];
    }
  }
  return results;
}

TensorLoader ConstantExpression::Loader(int output) const {
  const auto graph =
      std::make_shared<Graph>("", steps_.back().node->graph().registry());
  HashMap<const Value*, Value*> copies;
  for (const Value* constant : Constants()) {
    Value* copy = graph->AddValue("");
    copy->ShareConstant(*constant);
    copies[constant] = copy;
  }
  ConstantExpression own;
  for (const Step& step : steps_) {
    own.steps_.push_back({&CopyStep(*step.node, copies, *graph), step.kernel});
  }
  return [graph, own, output]() -> absl::StatusOr<Tensor> {
    OPFORGE_ASSIGN_OR_RETURN(
        const auto results,
        own.Evaluate([](const Node&, auto) { return true; }));
    // The kernels have run on these inputs before.
    if (!results) return OutOfMemory();
    return (*results)[output];
  };
}

}  // namespace opforge
