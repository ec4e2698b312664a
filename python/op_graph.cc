#include "python/op_graph.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "graph/bind_types.h"
#include "graph/evaluate.h"
#include "graph/infer_context.h"
#include "graph/status.h"
#include "graph/verify.h"

namespace opforge::python {
namespace {

std::string InstanceName(const Op::Port& port, int instance) {
  if (port.arity != Arity::kDynamic) return port.name;
  return absl::StrCat(port.name, "[", instance, "]");
}

// A required Type attribute that only repeats an input's type may be left out.
void FillTypeAttrs(Node& node) {
  const Op& op = node.op();
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    if (op.inputs[i].variable < 0) continue;
    const std::string& name = op.type_variables[op.inputs[i].variable].attr;
    const Op::Attr* attr = op.FindAttr(name);
    const PortRange range = node.InputRange(static_cast<int>(i));
    const Value* input = range.count > 0 ? node.input(range.begin) : nullptr;
    if (attr != nullptr && attr->kind == AttrKind::kType && input != nullptr &&
        !node.attr(name).has_value()) {
      node.SetAttr(name, AttrValue::OfType(input->type().dtype));
    }
  }
}

std::shared_ptr<Graph> BuildOpGraph(const Op& op, const OpCall& call,
                                    int dynamic_outputs) {
  auto graph = std::make_shared<Graph>(op.name);
  graph->SetOpset(op.domain, op.version);
  std::vector<Value*> inputs;
  const int* next_count = call.dynamic_input_counts.data();
  for (const Op::Port& port : op.inputs) {
    const int count = port.arity == Arity::kDynamic ? *next_count++ : 1;
    for (int i = 0; i < count; ++i) {
      const OpCall::Input& input = call.inputs[inputs.size()];
      inputs.push_back(
          input.dtype == DT_UNDEFINED
              ? nullptr
              : graph->AddInput(InstanceName(port, i),
                                {input.dtype, Shape::OfRank(input.rank)}));
    }
  }
  std::vector<Value*> outputs;
  std::vector<int> output_counts;
  for (const Op::Port& port : op.outputs) {
    const bool dynamic = port.arity == Arity::kDynamic;
    if (dynamic) output_counts.push_back(dynamic_outputs);
    for (int i = 0; i < (dynamic ? dynamic_outputs : 1); ++i) {
      outputs.push_back(graph->AddValue(InstanceName(port, i)));
      graph->AddOutput(outputs.back());
    }
  }
  Node& node = *graph->AddNode(op, inputs, outputs, op.name, SourceLocation());
  node.SetDynamicCounts(
      {call.dynamic_input_counts.begin(), call.dynamic_input_counts.end()},
      std::move(output_counts));
  for (const Attribute& attr : call.attrs) node.SetAttr(attr.name, attr.value);
  FillTypeAttrs(node);
  return graph;
}

// A count of outputs follows from a rank, an attribute or the length of a list.
std::vector<int> PlausibleCounts(const OpCall& call,
                                 absl::Span<const Tensor> tensors) {
  std::vector<int> counts(kMaxRank + 1);
  std::iota(counts.begin(), counts.end(), 0);
  const auto add = [&](int64_t count) {
    constexpr int64_t kMostGuessed = 1 << 14;
    if (count > kMaxRank && count <= kMostGuessed) {
      counts.push_back(static_cast<int>(count));
    }
  };
  for (const Attribute& attr : call.attrs) add(attr.value.AsInt());
  for (const Tensor& tensor : tensors) {
    if (tensor.rank() == 1) add(tensor.dim(0));
  }
  return counts;
}

}  // namespace

bool HasDynamicOutput(const Op& op) {
  return std::any_of(
      op.outputs.begin(), op.outputs.end(),
      [](const Op::Port& port) { return port.arity == Arity::kDynamic; });
}

absl::Status CheckOpShapes(const Graph& graph,
                           absl::Span<const Tensor> tensors) {
  const Node& node = *graph.nodes()[0];
  absl::InlinedVector<ValueType, 4> types(node.num_inputs());
  absl::InlinedVector<const ValueType*, 4> present(node.num_inputs());
  absl::InlinedVector<const Tensor*, 4> constants(node.num_inputs());
  const Tensor* next = tensors.data();
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (node.input(i) == nullptr) continue;
    constants[i] = next++;
    types[i] = constants[i]->type();
    present[i] = &types[i];
  }
  absl::InlinedVector<ValueType, 4> outputs(node.num_outputs());
  OPFORGE_RETURN_IF_ERROR(BindTypes(node, present, absl::MakeSpan(outputs)));
  InferContext context(node, present, constants, absl::MakeSpan(outputs));
  absl::Status status = ApplyShapeRules(context);
  if (status.ok()) return status;
  return {status.code(),
          absl::StrCat(status.message(), "; ", DescribeInputs(node, present))};
}

absl::StatusOr<std::shared_ptr<Graph>> MakeOpGraph(
    const Op& op, const OpCall& call, absl::Span<const Tensor> tensors) {
  const std::vector<int> counts =
      call.num_outputs || !HasDynamicOutput(op)
          ? std::vector<int>{call.num_outputs.value_or(0)}
          : PlausibleCounts(call, tensors);
  absl::Status fault;
  bool fault_is_count = false;
  for (const int count : counts) {
    std::shared_ptr<Graph> graph = BuildOpGraph(op, call, count);
    const Node& node = *graph->nodes()[0];
    absl::Status status = VerifyStructure(node);
    if (status.ok()) status = CheckOpShapes(*graph, tensors);
    if (status.ok()) return graph;
    // Prefer a fault of the caller's to one of a count that was guessed.
    const bool about_count = absl::StrContains(status.message(), "output");
    if (fault.ok() || (fault_is_count && !about_count)) {
      fault = WithContext(node.Describe(), status);
      fault_is_count = about_count;
    }
  }
  return fault;
}

}  // namespace opforge::python
