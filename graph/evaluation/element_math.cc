#include "graph/evaluation/element_math.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>

#include "graph/dims/condition.h"
#include "graph/dims/dim_expr.h"
#include "graph/evaluation/narrow_types.h"

namespace opforge {
namespace {

// A choice that takes more nodes than this to write helps no reader.
constexpr int kMaxChoiceSize = 40;

constexpr int64_t kMaxExactFloat = kFloatRange.greatest;
constexpr int64_t kMaxFloatCoefficient = 1 << 10;

Dim IfShort(Dim dim) {
  return dim.is_symbolic() && dim.expr()->size > kMaxChoiceSize ? Dim() : dim;
}

Dim Decided(const Condition& condition) {
  const Truth truth = Prove(condition);
  if (truth == Truth::kUnknown) return Dim::Unknown();
  return truth == Truth::kYes ? 1 : 0;
}

bool IsPowerOfTwo(Dim dim) {
  return dim.is_constant() &&
         std::has_single_bit(static_cast<uint64_t>(dim.value()));
}

}  // namespace

Dim IsLess(Dim a, Dim b) {
  const Dim not_less = Decided(LessEqual(b, a));
  return not_less.is_constant() ? 1 - not_less : IfShort(Min(Max(b - a, 0), 1));
}

Dim IsEqual(Dim a, Dim b) {
  const Dim equal = Decided(Equal(a, b));
  return equal.is_constant() ? equal : IfShort(1 - Min(Max(a - b, b - a), 1));
}

Dim Select(Dim condition, Dim if_true, Dim if_false) {
  if (condition.is_constant()) return condition == 0 ? if_false : if_true;
  if (if_true == if_false) return if_true;
  if (IsKind(if_true, DimExpr::Kind::kFraction) ||
      IsKind(if_false, DimExpr::Kind::kFraction)) {
    return Dim::Unknown();
  }
  return IfShort(if_false + condition * (if_true - if_false));
}

Dim TruncatedDiv(Dim a, Dim b) {
  if (const std::optional<Dim> exact = DivideExactly(a, b)) return *exact;
  if (BoundsOf(b).lower < 0) {
    return BoundsOf(b).upper <= 0 ? -TruncatedDiv(a, -b) : Dim::Unknown();
  }
  // One of the two parts is 0, and drops out where the sign is known.
  return FloorDiv(Max(a, 0), b) - FloorDiv(Max(-a, 0), b);
}

Dim MakeFraction(Dim numerator, Dim denominator, DimTable& table) {
  if (numerator.is_unknown() || BoundsOf(denominator).lower <= 0) {
    return Dim::Unknown();
  }
  if (const std::optional<Dim> whole = DivideExactly(numerator, denominator)) {
    return *whole;
  }
  while (true) {
    const std::optional<Dim> top = DivideExactly(numerator, 2);
    const std::optional<Dim> bottom = DivideExactly(denominator, 2);
    if (!top || !bottom) break;
    numerator = *top;
    denominator = *bottom;
  }
  return table.Intern(DimExpr::Kind::kFraction, {numerator, denominator});
}

Ratio::Ratio(Dim element) : top(element) {
  if (!IsKind(element, DimExpr::Kind::kFraction)) return;
  top = element.expr()->operands[0];
  bottom = element.expr()->operands[1];
}

CommonRatios::CommonRatios(Dim first, Dim second) {
  const Ratio x(first);
  const Ratio y(second);
  if (!IsPowerOfTwo(x.bottom) || !IsPowerOfTwo(y.bottom)) return;
  bottom = Max(x.bottom, y.bottom);
  a = x.top * FloorDiv(bottom, x.bottom);
  b = y.top * FloorDiv(bottom, y.bottom);
}

Dim FloatElement(Dim top, Dim bottom, DimTable& table, Dim& peak) {
  const Dim element = MakeFraction(top, bottom, table);
  const Polynomial numerator(Ratio(element).top);
  const bool fits =
      numerator.constant >= -kMaxExactFloat &&
      numerator.constant <=
          kMaxExactFloat / (numerator.terms.empty() ? 1 : 2) &&
      std::all_of(numerator.terms.begin(), numerator.terms.end(),
                  [](const Polynomial::Term& term) {
                    return std::abs(term.coefficient) <= kMaxFloatCoefficient;
                  });
  if (!fits || element.is_unknown()) return Dim::Unknown();
  Dim digits = Ratio(element).top;
  if (digits.is_constant()) return element;
  if (IsPowerOfTwo(Ratio(element).bottom)) {
    // A factor that is a power of two only changes the float's exponent.
    const int64_t common = std::gcd(numerator.Content(), numerator.constant);
    digits = FloorDiv(digits, common & -common);
  }
  for (const Dim magnitude : {digits, -digits}) {
    if (!Holds(LessEqual(magnitude, kMaxExactFloat))) {
      peak = peak == 0 ? magnitude : Max(peak, magnitude);
    }
  }
  return element;
}

Dim WithoutPeak(Dim element) {
  if (!IsKind(element, DimExpr::Kind::kFraction)) return element;
  const Ratio ratio(element);
  return MakeFraction(ratio.top, ratio.bottom, *element.expr()->table);
}

Dim WithPeak(Dim element, Dim peak, DimTable& table) {
  if (Holds(LessEqual(peak, kMaxExactFloat))) return element;
  const Ratio ratio(element);
  return table.Intern(DimExpr::Kind::kFraction,
                      {ratio.top, ratio.bottom, peak});
}

Dim UnlessWrapped(Dim element, DataType type, Reasoner& reasoner) {
  return type != DT_INT32 || PresumeWithin(kInt32Range, element, reasoner)
             ? element
             : Dim::Unknown();
}

}  // namespace opforge
