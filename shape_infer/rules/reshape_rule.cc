// The shape rule of ONNX's Reshape and of GraphEngine's.

#include <algorithm>
#include <optional>

#include "graph/dims/alternatives.h"
#include "graph/dims/dim_expr.h"
#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "shape_infer/rules/list_argument.h"

namespace opforge::onnx {
namespace {

bool IsPositive(Dim dim) { return Holds(LessEqual(1, dim)); }

bool IsExact(const InferContext& context) {
  return context.reasoner() != nullptr && context.reasoner()->is_exact();
}

// Whether the size `dim` is 0 whenever the symbolic `element` is.
bool VanishesWith(Dim dim, Dim element) {
  if (dim.is_unknown()) return false;
  if (Holds(LessEqual(dim, element)) || DivideExactly(dim, element))
    return true;
  const Polynomial sum(element);
  if (sum.constant != 0 || sum.terms.size() != 1) return false;
  const Dims factors = FactorsOf(sum.terms[0].monomial);
  return std::all_of(factors.begin(), factors.end(), [&](Dim factor) {
    return IsPositive(factor) || DivideExactly(dim, factor).has_value();
  });
}

// Whether the node fails if the element at `axis` is 0: the input is then
// empty, and the output, with the input's dim in that place, is not.
bool FailsOnZero(const Shape& input, const Dims& target, int axis) {
  if (!input.has_rank()) return false;
  if (axis >= input.rank()) return true;
  for (int i = 0; i < static_cast<int>(target.size()); ++i) {
    if (!IsPositive(i == axis ? input[axis] : target[i])) return false;
  }
  return VanishesWith(input.NumElements(), target[axis]);
}

// The dim that a symbolic element gives, where a 0 would copy the input's.
Dim UnlessCopied(InferContext& context, const Dims& target, int axis) {
  const Shape& input = context.shape(0);
  const Dim element = target[axis];
  const Dim copied = axis < input.rank() ? input[axis] : Dim::Unknown();
  if (element == copied || IsPositive(element) ||
      VanishesWith(copied, element)) {
    return element;
  }
  // A count that depends on the data really is 0 at times.
  if ((IsInvented(element) || !MayRuleOutZero(context)) &&
      !FailsOnZero(input, target, axis)) {
    return copied == 1 ? Max(element, 1)
                       : element + copied * (1 - Min(element, 1));
  }
  context.Require(LessEqual(1, element),
                  "a size in the new shape must not be 0, which would copy the "
                  "input's dim");
  return element;
}

// Whether a min or a max takes part in `dim`, as when a Where chooses it.
bool IsChosen(Dim dim) {
  if (!dim.is_symbolic()) return false;
  const Dims& operands = dim.expr()->operands;
  return IsKind(dim, DimExpr::Kind::kMin) || IsKind(dim, DimExpr::Kind::kMax) ||
         std::any_of(operands.begin(), operands.end(), IsChosen);
}

// Limits an element that the sizes give and that may be negative, as n - 3 may.
void LimitNegative(InferContext& context, const Dims& target, Dim element) {
  // If it is the only element in doubt, the others tell its dim either way.
  const bool is_only_doubt =
      std::count_if(target.begin(), target.end(), IsPositive) + 1 ==
      std::ssize(target);
  // An author may choose a -1, but does not mean a size to shrink to it.
  const bool is_size = !is_only_doubt && MayRuleOutZero(context) &&
                       !IsChosen(element) && BoundsOf(element).upper > 0;
  if (is_size || std::count(target.begin(), target.end(), Dim(-1)) > 0) {
    context.Require(LessEqual(0, element),
                    "a size in the new shape must not be negative");
  } else {
    context.Require(LessEqual(-1, element),
                    "a size in the new shape must be at least -1");
  }
}

// The output's dim at `axis`; unknown if its element is -1, or may be.
absl::StatusOr<Dim> TargetDim(InferContext& context, const Dims& target,
                              int axis, bool allow_zero) {
  const Dim element = target[axis];
  if (element == 0 && !allow_zero) {
    const Shape& input = context.shape(0);
    if (!input.has_rank()) return Dim::Unknown();
    if (axis < input.rank()) return input[axis];
    return Invalid("the 0 at position ", axis,
                   " of the new shape copies a dim, but the input has rank ",
                   input.rank());
  }
  if (element.is_constant()) {
    if (element.value() >= -1) return element == -1 ? Dim::Unknown() : element;
    return Invalid("a size in the new shape must be at least -1, but is ",
                   element.value());
  }
  if (!Holds(LessEqual(0, element))) {
    if (element.is_unknown() || IsInvented(element)) return Dim::Unknown();
    LimitNegative(context, target, element);
    if (!Holds(LessEqual(0, element))) return Dim::Unknown();
  }
  return allow_zero ? element : UnlessCopied(context, target, axis);
}

// Takes `dim` out of `dims`, if it is there.
bool Cancel(Dim dim, Dims& dims) {
  const auto found = std::find(dims.begin(), dims.end(), dim);
  if (dim.is_unknown() || found == dims.end()) return false;
  dims.erase(found);
  return true;
}

// What is left of `input` for the dim at `open`. Equal factors cancel first,
// since a product of sums is costly to expand and to divide.
Dim LeftOver(InferContext& context, Dims input, const Dims& output, int open,
             bool allow_zero) {
  // With allowzero, ONNX Runtime takes a 0 beside the -1 for an empty input,
  // and then leaves every 0 out of the division.
  const bool takes_zero = allow_zero && IsExact(context) &&
                          !std::all_of(input.begin(), input.end(), IsPositive);
  bool may_have_zero = false;
  Dim divisor = 1;
  for (int i = 0; i < static_cast<int>(output.size()); ++i) {
    if (i == open) continue;
    const Dim dim = output[i];
    const bool cancels = Cancel(dim, input);
    if (!cancels) divisor = divisor * dim;
    if (takes_zero && !IsPositive(dim)) {
      if (!cancels) return Dim::Unknown();
      may_have_zero = true;
      continue;
    }
    // Exporters set allowzero so that x[count, 4, 2] may become [count, -1].
    if (cancels && allow_zero && (dim == 0 || IsInvented(dim))) continue;
    context.Require(LessEqual(1, dim),
                    "the sizes beside a -1 in the new shape must not be 0");
  }
  if (divisor == Dim::Overflow()) return divisor;
  const Dim count = Product(input);
  if (may_have_zero && !IsPositive(count)) return Dim::Unknown();
  if (divisor == 1) return count;
  if (const std::optional<Dim> exact = DivideExactly(count, divisor))
    return *exact;
  context.RequireDivisible(
      count, divisor,
      "the sizes beside a -1 in the new shape must divide the "
      "number of elements with no remainder");
  return FloorDiv(count, divisor);
}

absl::Status RequireSameCount(InferContext& context, Dims input,
                              const Dims& output) {
  Dims shared;
  Dim output_count = 1;
  for (const Dim dim : output) {
    if (dim.is_symbolic() && Cancel(dim, input)) {
      shared.push_back(dim);
    } else {
      output_count = output_count * dim;
    }
  }
  if (output_count == Dim::Overflow()) {
    return Invalid("the size of the new shape overflows");
  }
  Dim input_count = Product(input);
  if (input_count == output_count) return absl::OkStatus();
  // Any counts agree when a factor that they share is 0.
  for (const Dim dim : shared) {
    if (IsPositive(dim)) continue;
    input_count = input_count * dim;
    output_count = output_count * dim;
  }
  context.Require(Equal(input_count, output_count),
                  "the number of elements must stay the same");
  return absl::OkStatus();
}

// An element that may be -1 stands for the size that is `left_over`. At sizes
// where it is not -1, it must give that size too.
void RequireLeftOver(InferContext& context, Dim element, int axis,
                     Dim left_over, bool allow_zero) {
  constexpr char kRule[] = "the number of elements must stay the same";
  if (!element.is_symbolic() || IsInvented(element)) return;
  const Condition is_same = Equal(element, left_over);
  context.Require(WherePositive(allow_zero ? element + 1 : element, is_same),
                  kRule);
  if (allow_zero) return;
  const Shape& input = context.shape(0);
  const Condition copy_fits = axis < input.rank()
                                  ? Equal(input[axis], left_over)
                                  : NotEqual(element, 0);
  context.Require(WherePositive(1 - Max(element, -element), copy_fits), kRule);
}

// The axis whose dim follows from the others, or -1 if there is none. It is the
// axis of a -1, or else the only unknown one, provided that no other can be 0.
int OpenAxis(const Dims& target, const Dims& output) {
  const auto marked = std::find(target.begin(), target.end(), Dim(-1));
  if (marked != target.end()) return static_cast<int>(marked - target.begin());
  int open = -1;
  for (int i = 0; i < static_cast<int>(output.size()); ++i) {
    if (!output[i].is_unknown()) continue;
    if (open >= 0) return -1;
    open = i;
  }
  if (open < 0) return -1;
  const bool divides = std::all_of(output.begin(), output.end(), [](Dim dim) {
    return dim.is_unknown() || IsPositive(dim);
  });
  return divides ? open : -1;
}

absl::Status InferReshape(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const ListArgument list, ReadList(context, "shape"));
  if (!list.has_length) return absl::OkStatus();
  const Dims& target = list.items;
  if (std::count(target.begin(), target.end(), Dim(-1)) > 1) {
    return Invalid("the new shape may have one -1, but is ",
                   Shape(target).ToString());
  }
  const bool allow_zero = context.attr("allowzero").AsBool();
  Dims output(target.size());
  for (int i = 0; i < list.size(); ++i) {
    OPFORGE_ASSIGN_OR_RETURN(output[i],
                             TargetDim(context, target, i, allow_zero));
  }
  if (const Shape& input = context.shape(0); input.has_rank()) {
    if (const int open = OpenAxis(target, output); open >= 0) {
      output[open] = LeftOver(context, input.dims(), output, open, allow_zero);
      RequireLeftOver(context, target[open], open, output[open], allow_zero);
    } else {
      OPFORGE_RETURN_IF_ERROR(RequireSameCount(context, input.dims(), output));
    }
  }
  context.SetShape(0, std::move(output));
  return absl::OkStatus();
}

}  // namespace

REG_SHAPE_RULE(Reshape, InferReshape);

}  // namespace opforge::onnx

namespace opforge::ge_ops {
REG_SHAPE_RULE(Reshape, onnx::InferReshape);
}  // namespace opforge::ge_ops
