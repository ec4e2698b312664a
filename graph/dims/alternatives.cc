#include "graph/dims/alternatives.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graph/dims/dim_expr.h"

namespace opforge {
namespace {

Dim Distance(Dim a, Dim b) { return Max(a - b, b - a); }

// A dim that is 0 or less just where `condition` holds.
Dim ShortfallOf(const Condition& condition) {
  const auto [relation, a, b] = condition;
  switch (relation) {
    case Condition::Relation::kEqual:
      return Distance(a, b);
    case Condition::Relation::kNotEqual:
      return 1 - Distance(a, b);
    case Condition::Relation::kLessEqual:
      return a - b;
    case Condition::Relation::kBroadcastable:
      return Min(Distance(a, b), Min(Distance(a, 1), Distance(b, 1)));
    case Condition::Relation::kBroadcastsTo:
      break;
  }
  return Min(Distance(a, b), Distance(a, 1));
}

// "0 <= n - k" reads better as "k <= n".
Condition Balanced(const Condition& condition) {
  if (condition.relation > Condition::Relation::kLessEqual) return condition;
  const Polynomial difference(condition.right - condition.left);
  Polynomial left;
  Polynomial right;
  for (const Polynomial::Term& term : difference.terms) {
    // It may be part of a remainder.
    if (term.monomial->kind == DimExpr::Kind::kFloorDiv) return condition;
    (term.coefficient < 0 ? left : right)
        .AddTerm(std::abs(term.coefficient), term.monomial);
  }
  if (difference.overflowed || difference.terms.empty()) return condition;
  const bool on_left =
      left.terms.empty() || (difference.constant < 0 && !right.terms.empty());
  return {condition.relation,
          left.ToDim() - (on_left ? difference.constant : 0),
          right.ToDim() + (on_left ? 0 : difference.constant)};
}

// The text of `dim == 0`, `dim != 0` or `dim <= 0`, with no constant beside
// the other terms.
std::string ComparisonText(Condition::Relation relation, Dim dim) {
  const Polynomial sum(dim);
  const Dim terms = dim - sum.constant;
  const bool is_negative = BoundsOf(terms).upper <= 0;
  return Balanced(is_negative ? Condition{relation, sum.constant, -terms}
                              : Condition{relation, terms, -Dim(sum.constant)})
      .ToString();
}

bool DividesByDim(Dim dim) {
  if (!dim.is_symbolic()) return false;
  const Dims& operands = dim.expr()->operands;
  return (IsKind(dim, DimExpr::Kind::kFloorDiv) && operands[1].is_symbolic()) ||
         std::any_of(operands.begin(), operands.end(), DividesByDim);
}

// The text of `dim <= 0`. A min is at most 0 if any operand is, and a max if
// all are.
std::string AtMostZeroText(Dim dim) {
  using Relation = Condition::Relation;
  const Polynomial sum(dim);
  const DimExpr* choice =
      sum.terms.size() == 1 ? sum.terms[0].monomial : nullptr;
  if (choice == nullptr || (choice->kind != DimExpr::Kind::kMin &&
                            choice->kind != DimExpr::Kind::kMax)) {
    return ComparisonText(
        BoundsOf(dim).lower == 0 ? Relation::kEqual : Relation::kLessEqual,
        dim);
  }
  const int64_t scale = sum.terms[0].coefficient;
  Dims operands = choice->operands;
  if (choice->kind == DimExpr::Kind::kMax && operands.size() == 2 &&
      operands[0] + operands[1] == 0) {
    if (scale == 1 && sum.constant == 0) {
      return ComparisonText(Relation::kEqual, operands[0]);
    }
    if (scale == -1 && sum.constant == 1) {
      return ComparisonText(Relation::kNotEqual, operands[0]);
    }
  }
  // Python then gets to a division only where the other operands leave it open.
  std::stable_partition(operands.begin(), operands.end(),
                        [](Dim operand) { return !DividesByDim(operand); });
  const bool any = (choice->kind == DimExpr::Kind::kMin) == (scale > 0);
  std::vector<std::string> parts;
  for (const Dim operand : operands) {
    const Dim part = operand * scale + sum.constant;
    if (Prove(LessEqual(part, 0)) != (any ? Truth::kNo : Truth::kYes)) {
      parts.push_back(AtMostZeroText(part));
    }
  }
  if (parts.empty()) return any ? "False" : "True";
  for (std::string& part : parts) {
    if (!any && parts.size() > 1 && absl::StrContains(part, " or ")) {
      part = absl::StrCat("(", part, ")");
    }
  }
  return absl::StrJoin(parts, any ? " or " : " and ");
}

// The text of `dim == 0`, if `dim` is what a division by a dim leaves over.
std::optional<std::string> DivisibilityText(Dim dim) {
  for (const Polynomial::Term& term : Polynomial(dim).terms) {
    for (const Dim atom : FactorsOf(term.monomial)) {
      if (!IsKind(atom, DimExpr::Kind::kFloorDiv)) continue;
      const Dim top = atom.expr()->operands[0];
      const Dim bottom = atom.expr()->operands[1];
      if (!bottom.is_symbolic() || !DivideExactly(dim, top - bottom * atom))
        continue;
      const auto operand = [](Dim part, bool is_bare) {
        return is_bare ? part.ToOperand()
                       : absl::StrCat("(", part.ToOperand(), ")");
      };
      return absl::StrCat(
          operand(top, Polynomial(top).terms.size() == 1 &&
                           Polynomial(top).constant == 0),
          " % ", operand(bottom, IsKind(bottom, DimExpr::Kind::kSymbol)),
          " == 0");
    }
  }
  return std::nullopt;
}

}  // namespace

Condition WherePositive(Dim chance, const Condition& need) {
  if (Holds(LessEqual(1, chance))) return need;
  const Dim shortfall = ShortfallOf(need);
  const Dim least = Min(chance, shortfall);
  if (least == shortfall && !least.is_unknown()) return need;
  return LessEqual(least, 0);
}

bool HasAlternatives(const Condition& condition) {
  return condition.relation == Condition::Relation::kLessEqual &&
         condition.right == 0 && IsKind(condition.left, DimExpr::Kind::kMin);
}

std::string ReadableText(const Condition& condition) {
  if (HasAlternatives(condition)) return AtMostZeroText(condition.left);
  if (condition.relation == Condition::Relation::kEqual) {
    const Dim difference = condition.left - condition.right;
    if (auto text = DivisibilityText(difference)) return *std::move(text);
    // A comparison gives a flag, whose bounds say more than its value.
    for (const Dim side : {difference, -difference}) {
      if (BoundsOf(side) == Interval{0, 1}) return AtMostZeroText(side);
    }
  }
  return Balanced(condition).ToString();
}

}  // namespace opforge
