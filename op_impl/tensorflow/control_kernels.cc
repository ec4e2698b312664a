// Kernels of the tensorflow domain.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "graph/base/hash_table.h"
#include "graph/bind_types.h"
#include "graph/evaluate.h"
#include "graph/ir.h"
#include "graph/ir/topological_order.h"
#include "graph/kernel.h"
#include "ops_proto/tensorflow/domain.h"

namespace opforge::tensorflow_ops {
namespace {

absl::Status RunNoOp(KernelContext& /*context*/) { return absl::OkStatus(); }

std::string ElementText(const Tensor& tensor, int64_t position) {
  const DataType type = tensor.dtype();
  if (type == DT_STRING) return tensor.data<std::string>()[position];
  if (IsFloating(type)) return absl::StrCat(tensor.DoubleAt(position));
  return IsInteger(type) || type == DT_BOOL
             ? absl::StrCat(tensor.IntAt(position))
             : "?";
}

// A negative `limit` shows every element.
std::string Summarize(const Tensor& tensor, int64_t limit) {
  if (tensor.rank() == 0) return ElementText(tensor, 0);
  std::string text = "[";
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    if (i > 0) text += ", ";
    if (i == limit) return text + "...]";
    text += ElementText(tensor, i);
  }
  return text + "]";
}

absl::Status RunAssert(KernelContext& context) {
  if (context.input(0).IntAt(0) != 0) return absl::OkStatus();
  std::string message = "assertion failed:";
  for (int i = 1; i < context.num_inputs(); ++i) {
    absl::StrAppend(
        &message, " ",
        Summarize(context.input(i), context.attr("summarize").AsInt()));
  }
  return Invalid(message);
}

// Runs a branch one node at a time. Traced branches are a few nodes that check
// or compute sizes, so nothing is planned.
class BranchRun {
 public:
  explicit BranchRun(KernelContext& context) : context_(context) {}

  absl::Status Run(const Graph& branch) {
    for (int i = 1; i < context_.num_inputs(); ++i) {
      tensors_[branch.inputs()[i - 1]] = context_.input(i);
    }
    OPFORGE_ASSIGN_OR_RETURN(const auto order, TopologicalOrder(branch));
    for (const Node* node : order) {
      const absl::Status status = RunNode(*node);
      if (!status.ok()) return WithContext(node->Describe(), status);
    }
    for (int i = 0; i < context_.num_outputs(); ++i) {
      OPFORGE_ASSIGN_OR_RETURN(Tensor output, TensorOf(*branch.outputs()[i]));
      context_.SetOutput(i, std::move(output));
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Tensor> TensorOf(const Value& value) const {
    const auto found = tensors_.find(&value);
    if (found != tensors_.end()) return found->second;
    if (value.is_constant()) return value.LoadConstant();
    return Invalid("'", value.name(), "' is not passed to the branch");
  }

  absl::Status RunNode(const Node& node) {
    std::vector<Tensor> held(node.num_inputs());
    std::vector<const Tensor*> inputs(held.size());
    std::vector<const ValueType*> input_types(held.size());
    for (int i = 0; i < node.num_inputs(); ++i) {
      if (node.input(i) == nullptr) continue;
      OPFORGE_ASSIGN_OR_RETURN(held[i], TensorOf(*node.input(i)));
      inputs[i] = &held[i];
      input_types[i] = &node.input(i)->type();
    }
    std::vector<ValueType> types(node.num_outputs());
    OPFORGE_RETURN_IF_ERROR(
        BindTypes(node, input_types, absl::MakeSpan(types)));
    std::vector<DataType> dtypes;
    for (int i = 0; i < node.num_outputs(); ++i) {
      if (node.output(i) != nullptr) types[i] = node.output(i)->type();
      dtypes.push_back(types[i].dtype);
    }
    // Inference leaves the outputs of a node at fault with no type.
    if (std::count(dtypes.begin(), dtypes.end(), DT_UNDEFINED) > 0) {
      return Invalid("it has a fault, which inference gave as a warning");
    }
    const Kernel* kernel = SelectKernel(node, input_types, types);
    if (kernel == nullptr) {
      return absl::UnimplementedError(
          absl::StrCat("no kernel where ", DescribeInputs(node, input_types)));
    }
    std::vector<Tensor> outputs(types.size());
    OPFORGE_RETURN_IF_ERROR(
        EvaluateNode(node, *kernel, inputs, dtypes, absl::MakeSpan(outputs),
                     {&context_.allocator(), &context_.threads()}));
    for (int i = 0; i < node.num_outputs(); ++i) {
      tensors_[node.output(i)] = std::move(outputs[i]);
    }
    return absl::OkStatus();
  }

  KernelContext& context_;
  HashMap<const Value*, Tensor> tensors_;
};

absl::Status RunIf(KernelContext& context) {
  return BranchRun(context).Run(*context.node().subgraph(
      context.input(0).IntAt(0) != 0 ? "then_branch" : "else_branch"));
}

bool BranchesHaveKernels(const Node& node,
                         absl::Span<const ValueType* const> /*inputs*/) {
  for (const Node::Subgraph& branch : node.subgraphs()) {
    for (const auto& inner : branch.graph->nodes()) {
      if (inner->op().kernels.empty() || !BranchesHaveKernels(*inner, {})) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

REG_KERNEL(NoOp, Kernel("none", RunNoOp));
REG_KERNEL(Assert, Kernel("check", RunAssert));
REG_KERNEL(If, Kernel("branch", RunIf).When(BranchesHaveKernels));

}  // namespace opforge::tensorflow_ops
