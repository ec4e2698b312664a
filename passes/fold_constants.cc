// Computes ahead of time what depends on constants alone.

#include <algorithm>
#include <memory>

#include "absl/container/inlined_vector.h"
#include "graph/evaluate.h"
#include "graph/status.h"
#include "passes/builtin.h"

namespace opforge {
namespace {

// More than any machine holds, and far enough from the end of int64 to add to.
constexpr int64_t kEndlessBytes = int64_t{1} << 48;

// An upper bound.
int64_t BytesOf(const ValueType& type) {
  const int64_t count = BoundsOf(type.shape.NumElements()).upper;
  // A type does not tell how long its strings are.
  if (!type.is_tensor() || type.dtype == DT_STRING || count > kEndlessBytes)
    return kEndlessBytes;
  return std::min((count * ElementBits(type.dtype) + 7) / 8, kEndlessBytes);
}

struct FoldCost {
  explicit FoldCost(const Node& node) {
    const auto add = [](int64_t& total, const Value* value) {
      if (value != nullptr)
        total = std::min(total + BytesOf(value->type()), kEndlessBytes);
    };
    for (const Value* output : node.outputs()) add(created, output);
    for (const Value* input : node.inputs())
      add(HasOneUse(input) ? freed : kept, input);
  }

  bool is_within(int64_t limit) const {
    return created < kEndlessBytes && freed < kEndlessBytes &&
           growth() <= limit && kept <= limit;
  }
  int64_t growth() const { return created - freed; }

  int64_t created = 0;
  // Of the inputs: those that go with the node, and those that stay.
  int64_t freed = 0;
  int64_t kept = 0;
};

class ConstantFolder {
 public:
  explicit ConstantFolder(int64_t max_bytes)
      : max_bytes_(std::min(max_bytes, kEndlessBytes)),
        budget_(std::make_shared<int64_t>(max_bytes_ * kFoldBudgetFactor)) {}

  void operator()(Node& node, Rewriter& rewriter) const {
    if (node.op().kernels.empty() || !node.subgraphs().empty() ||
        !std::all_of(node.inputs().begin(), node.inputs().end(),
                     [](const Value* input) {
                       return input == nullptr || IsFixed(input);
                     }) ||
        !IsDeterministic(node)) {
      return;
    }
    // The model holds a dense Constant's tensor already.
    const bool is_free =
        IsOp(&node, "Constant") && !node.attr("sparse_value").has_value();
    const FoldCost cost(node);
    if (!is_free && (!cost.is_within(max_bytes_) || cost.growth() > *budget_))
      return;
    const Kernel* kernel = PureKernelFor(node);
    if (kernel == nullptr) return;
    const absl::StatusOr<bool> folded = Fold(node, *kernel, rewriter);
    rewriter.Fail(folded.status());
    if (folded.value_or(false) && !is_free) *budget_ -= cost.growth();
  }

 private:
  static const Kernel* PureKernelFor(const Node& node) {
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

  static absl::StatusOr<bool> Fold(Node& node, const Kernel& kernel,
                                   Rewriter& rewriter) {
    absl::InlinedVector<Tensor, 4> tensors(node.num_inputs());
    absl::InlinedVector<const Tensor*, 4> inputs(node.num_inputs());
    for (int i = 0; i < node.num_inputs(); ++i) {
      if (node.input(i) == nullptr) continue;
      OPFORGE_ASSIGN_OR_RETURN(tensors[i], node.input(i)->LoadConstant());
      inputs[i] = &tensors[i];
    }
    absl::InlinedVector<DataType, 2> dtypes;
    for (const Value* output : node.outputs())
      dtypes.push_back(output->type().dtype);
    absl::InlinedVector<Tensor, 2> results(dtypes.size());
    // A node that fails may be in a branch that never runs.
    if (!EvaluateNode(node, kernel, inputs, dtypes, absl::MakeSpan(results))
             .ok())
      return false;
    absl::InlinedVector<Value*, 2> constants;
    for (Tensor& result : results)
      constants.push_back(rewriter.AddConstant(std::move(result)));
    rewriter.Replace(node, constants);
    return true;
  }

  int64_t max_bytes_;
  // Lasts from round to round.
  std::shared_ptr<int64_t> budget_;
};

void InlineTakenBranch(Node& node, Rewriter& rewriter) {
  const Tensor* condition = MatchConstant(node.input(0));
  if (condition == nullptr || condition->dtype() != DT_BOOL ||
      condition->num_elements() != 1)
    return;
  Graph& branch =
      *node.subgraph(condition->IntAt(0) != 0 ? "then_branch" : "else_branch");
  if (branch.inputs().empty() &&
      static_cast<int>(branch.outputs().size()) == node.num_outputs()) {
    rewriter.Inline(node, branch);
  }
}

}  // namespace

Pass FoldConstantsPass(int64_t max_bytes) {
  return {"fold-constants", {}, ConstantFolder(max_bytes)};
}

Pass InlineBranchesPass() {
  return {"inline-branches", {"If"}, InlineTakenBranch};
}

}  // namespace opforge
