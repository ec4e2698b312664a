#include "shape_infer/rules/loop_count.h"

#include <optional>

#include "graph/dims/condition.h"
#include "graph/dims/dim_expr.h"

namespace opforge {
namespace {

// The n for which `dim` is positive just where `iteration` is below n. Nothing
// if it is always positive, and unknown if there is no such n.
std::optional<Dim> PositiveBelow(Dim dim, Dim iteration) {
  using Kind = DimExpr::Kind;
  if (dim.is_constant()) {
    return dim.value() > 0 ? std::nullopt : std::optional<Dim>(0);
  }
  const std::optional<Affine> affine = Affine::Of(dim);
  if (!affine) return Dim::Unknown();
  const Kind kind = affine->base->kind;
  if (kind == Kind::kMin || kind == Kind::kMax) {
    const bool needs_all = (kind == Kind::kMin) == (affine->scale > 0);
    std::optional<Dim> result;
    for (const Dim operand : affine->base->operands) {
      const Dim part = operand * affine->scale + affine->offset;
      // An operand that is never positive has no say in whether any is.
      if (!needs_all && Holds(LessEqual(part, 0))) continue;
      const std::optional<Dim> end = PositiveBelow(part, iteration);
      if (!end && !needs_all) return std::nullopt;
      if (!end) continue;
      result = !result     ? *end
               : needs_all ? Min(*result, *end)
                           : Max(*result, *end);
    }
    return result || needs_all ? result : Dim(0);
  }
  const Dim first = AtIteration(dim, iteration, 0);
  const Dim step = first - AtIteration(dim, iteration, 1);
  return Holds(LessEqual(1, step)) && dim == first - step * iteration
             ? CeilDiv(first, step)
             : Dim::Unknown();
}

}  // namespace

Dim AtIteration(Dim dim, Dim iteration, Dim number) {
  return Substitute(dim, [&](const DimExpr& symbol) {
    return Dim::FromExpr(&symbol) == iteration ? number
                                               : Dim::FromExpr(&symbol);
  });
}

Dim IterationsAllowedBy(Dim flag, Dim iteration) {
  return PositiveBelow(flag, iteration).value_or(Dim::Unknown()) + 1;
}

}  // namespace opforge
