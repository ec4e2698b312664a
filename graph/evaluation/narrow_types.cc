#include "graph/evaluation/narrow_types.h"

#include <algorithm>

#include "absl/strings/string_view.h"
#include "graph/dims/dim_expr.h"
#include "graph/evaluation/reasoner.h"

namespace opforge {
namespace {

// A dim of the inputs' sizes that is at least `number`, or unknown. Users can
// meet no condition on a size that inference made up, but can on its limit: a
// count of nonzero elements fits if the count of all elements does.
Dim VisibleLimitOf(Dim number) {
  constexpr int kMaxLinks = 8;
  Dim limit = number;
  for (int links = 0; links < kMaxLinks && IsInvented(limit); ++links) {
    const Dim next = Substitute(limit, [](const DimExpr& symbol) {
      const Dim self = Dim::FromExpr(&symbol);
      if (!symbol.invented) return self;
      const int64_t most = BoundsOf(self).upper;
      return symbol.facts.at_most.is_unknown() && most <= kFloatRange.greatest
                 ? Dim(most)
                 : symbol.facts.at_most;
    });
    if (!Holds(LessEqual(limit, next))) return Dim::Unknown();
    limit = next;
  }
  return IsInvented(limit) ? Dim::Unknown() : limit;
}

bool PresumeAtMost(Dim number, int64_t greatest, const char* rule,
                   Reasoner& reasoner) {
  if (Holds(LessEqual(number, greatest))) return true;
  if (reasoner.is_exact()) return false;
  const Condition fits = LessEqual(VisibleLimitOf(number), greatest);
  const Truth truth = Prove(fits);
  if (fits.left.is_unknown() || truth == Truth::kNo) return false;
  if (truth == Truth::kUnknown) reasoner.Require(fits, rule);
  return true;
}

}  // namespace

bool IsRangeRule(const char* rule) {
  const absl::string_view text = rule;
  return text == kInt32Range.rule || text == kFloatRange.rule;
}

bool PresumeWithin(const ExactRange& range, Dim number, Reasoner& reasoner) {
  // The same limit serves both signs, so that the conditions read as one.
  return PresumeAtMost(number, range.greatest, range.rule, reasoner) &&
         (Holds(LessEqual(range.least, number)) ||
          PresumeAtMost(-number, range.greatest, range.rule, reasoner));
}

Dim FloatPeakOf(Dim element) {
  return IsKind(element, DimExpr::Kind::kFraction) &&
                 element.expr()->operands.size() > 2
             ? element.expr()->operands[2]
             : 0;
}

Dim WholeNumberOf(Dim element, Reasoner& reasoner) {
  if (!IsKind(element, DimExpr::Kind::kFraction)) return element;
  const Dims& operands = element.expr()->operands;
  return operands[1] == 1 &&
                 PresumeWithin(kFloatRange, FloatPeakOf(element), reasoner)
             ? operands[0]
             : Dim::Unknown();
}

}  // namespace opforge
