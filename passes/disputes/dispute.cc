#include "passes/disputes/dispute.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "graph/base/hash_table.h"
#include "graph/ir/value.h"
#include "graph/kernel.h"

namespace opforge {
namespace {

// The search for a stepwise user gives up after this many values.
constexpr size_t kMaxValuesFollowed = 64;

struct OpDisputes {
  DisputeRule rule = nullptr;
  Rounding rounding = Rounding::kApproximate;
};

// By domain and op.
using DisputeTable =
    HashMap<std::pair<absl::string_view, absl::string_view>, OpDisputes>;

DisputeTable& AllDisputes() {
  static auto* const table = new DisputeTable;
  return *table;
}

OpDisputes DisputesOf(const Op& op) {
  const auto found = AllDisputes().find({op.domain, op.name});
  return found != AllDisputes().end() ? found->second : OpDisputes();
}

bool HasOnlyConstants(const InferContext& context) {
  for (int i = 0; i < context.num_inputs(); ++i) {
    if (context.has_input(i) && context.constant(i) == nullptr) return false;
  }
  return true;
}

bool AnyFloatInput(const InferContext& context, bool (*test)(double)) {
  for (int index = 0; index < context.num_inputs(); ++index) {
    const Tensor* tensor = context.constant(index);
    if (tensor == nullptr || !IsFloating(tensor->dtype())) continue;
    for (int64_t i = 0; i < tensor->num_elements(); ++i) {
      if (test(tensor->DoubleAt(i))) return true;
    }
  }
  return false;
}

bool MovesElements(const Op& op) {
  return std::any_of(
      op.kernels.begin(), op.kernels.end(),
      [](const Kernel* kernel) { return !kernel->moved_ports.empty(); });
}

bool IsApproximate(InferContext& context) {
  const Op& op = context.node().op();
  return op.domain == kOnnxDomain && context.num_inputs() > 0 &&
         context.num_outputs() > 0 && IsFloating(context.output(0).dtype) &&
         DisputesOf(op).rounding == Rounding::kApproximate &&
         !MovesElements(op);
}

// It goes by the spec, since inference may not have reached the node yet.
bool IsStepwise(const Op& op) {
  const auto has_output_type = [&](const Op::Port& input) {
    return input.variable >= 0 && input.variable == op.outputs[0].variable;
  };
  return DisputesOf(op).rounding == Rounding::kStepwise ||
         (op.traits.elementwise && !op.outputs.empty() &&
          std::none_of(op.inputs.begin(), op.inputs.end(), has_output_type));
}

// Whether the node's results reach a stepwise op, through ops that treat each
// element by itself. Models pick a bucket with Floor(Log(x) / Log(2)), and at
// x = 8 the last bit of either logarithm decides between 2 and 3.
bool FeedsStepwiseOp(const Node& node) {
  std::vector<const Value*> values(node.outputs().begin(),
                                   node.outputs().end());
  for (size_t i = 0; i < values.size() && i < kMaxValuesFollowed; ++i) {
    if (values[i] == nullptr) continue;
    for (const Use& use : values[i]->uses()) {
      const Op& op = use.node->op();
      if (IsStepwise(op)) return true;
      if (!op.traits.elementwise && !MovesElements(op)) continue;
      values.insert(values.end(), use.node->outputs().begin(),
                    use.node->outputs().end());
    }
  }
  return false;
}

}  // namespace

Dispute FindDispute(InferContext& context) {
  if (const DisputeRule rule = DisputesOf(context.node().op()).rule) {
    const Dispute dispute = rule(context);
    if (dispute != Dispute::kNone) return dispute;
  }
  if (!HasOnlyConstants(context)) return Dispute::kNone;
  // ONNX seldom says what an op makes of NaN, and runtimes differ in nearly
  // every op that compares elements. Their approximations differ at infinity.
  const bool is_disputed =
      IsApproximate(context)
          ? AnyFloatInput(context,
                          [](double x) { return !std::isfinite(x); }) ||
                FeedsStepwiseOp(context.node())
          : AnyFloatInput(context, [](double x) { return std::isnan(x); });
  return is_disputed ? Dispute::kElements : Dispute::kNone;
}

DisputeRegistrar::DisputeRegistrar(const OpDomain& domain, const char* op,
                                   DisputeRule rule) {
  AllDisputes()[{domain.name, op}].rule = rule;
}

DisputeRegistrar::DisputeRegistrar(const OpDomain& domain, const char* op,
                                   Rounding rounding) {
  AllDisputes()[{domain.name, op}].rounding = rounding;
}

}  // namespace opforge
