#include "graph/dims/condition.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "graph/dims/dim_expr.h"
#include "graph/dims/dim_table.h"

namespace opforge {
namespace {

using Relation = Condition::Relation;

Truth Known(bool holds) { return holds ? Truth::kYes : Truth::kNo; }

Truth Not(Truth truth) {
  return truth == Truth::kUnknown ? truth : Known(truth == Truth::kNo);
}

Truth Or(Truth a, Truth b) {
  if (a == Truth::kYes || b == Truth::kYes) return Truth::kYes;
  return a == b ? a : Truth::kUnknown;
}

Truth ProveConstants(Relation relation, int64_t a, int64_t b) {
  switch (relation) {
    case Relation::kEqual:
      return Known(a == b);
    case Relation::kNotEqual:
      return Known(a != b);
    case Relation::kLessEqual:
      return Known(a <= b);
    case Relation::kBroadcastable:
      return Known(a == b || a == 1 || b == 1);
    case Relation::kBroadcastsTo:
      break;
  }
  return Known(a == b || a == 1);
}

Truth ProveLessEqual(Dim a, Dim b) {
  // Compared apart first, since subtracting a sentinel overflows.
  const Interval left = BoundsOf(a);
  const Interval right = BoundsOf(b);
  if (left.upper <= right.lower) return Truth::kYes;
  if (left.lower > right.upper) return Truth::kNo;
  const Interval slack = BoundsOf(b - a);
  if (slack.lower >= 0) return Truth::kYes;
  return slack.upper < 0 ? Truth::kNo : Truth::kUnknown;
}

Truth ProveEqual(const DimTable& table, Dim a, Dim b) {
  if (table.WasAssumed(NotEqual(a, b)) || table.WasAssumed(NotEqual(b, a))) {
    return Truth::kNo;
  }
  const Truth below = ProveLessEqual(a, b);
  const Truth above = ProveLessEqual(b, a);
  if (below == Truth::kNo || above == Truth::kNo) return Truth::kNo;
  if (below == Truth::kYes && above == Truth::kYes) return Truth::kYes;
  // 2*n is never 1.
  const Polynomial difference(a - b);
  const int64_t content = difference.Content();
  return content > 1 && difference.constant % content != 0 ? Truth::kNo
                                                           : Truth::kUnknown;
}

// Each operand of a broadcast broadcasts to it.
bool IsPartOfBroadcast(Dim part, Dim whole) {
  if (!IsKind(whole, DimExpr::Kind::kBroadcast)) return false;
  const Dims& all = whole.expr()->operands;
  const Dims parts = IsKind(part, DimExpr::Kind::kBroadcast)
                         ? part.expr()->operands
                         : Dims{part};
  return std::all_of(parts.begin(), parts.end(), [&](Dim operand) {
    return std::find(all.begin(), all.end(), operand) != all.end();
  });
}

Truth ProveSymbolic(const DimTable& table, const Condition& condition) {
  const auto [relation, a, b] = condition;
  if (a == b) return Known(relation != Relation::kNotEqual);
  if (table.WasAssumed(condition)) return Truth::kYes;
  switch (relation) {
    case Relation::kEqual:
      return ProveEqual(table, a, b);
    case Relation::kNotEqual:
      return Not(ProveEqual(table, a, b));
    case Relation::kLessEqual:
      return ProveLessEqual(a, b);
    case Relation::kBroadcastable:
      if (table.WasAssumed(Broadcastable(b, a))) return Truth::kYes;
      return Or(ProveAsWritten(BroadcastsTo(a, b)),
                ProveAsWritten(BroadcastsTo(b, a)));
    case Relation::kBroadcastsTo:
      break;
  }
  if (IsPartOfBroadcast(a, b)) return Truth::kYes;
  return Or(ProveAsWritten(Equal(a, 1)), ProveAsWritten(Equal(a, b)));
}

}  // namespace

Truth ProveAsWritten(const Condition& condition) {
  const auto [relation, a, b] = condition;
  if (a.is_constant() && b.is_constant()) {
    return ProveConstants(relation, a.value(), b.value());
  }
  if (a.is_unknown() || b.is_unknown()) return Truth::kUnknown;
  const DimTable& table = *(a.is_symbolic() ? a : b).expr()->table;
  return table.IsForeign(b) ? Truth::kUnknown : ProveSymbolic(table, condition);
}

std::string Condition::ToString() const {
  const std::string a = left.ToOperand();
  const std::string b = right.ToOperand();
  const bool flip = left.is_constant() && !right.is_constant();
  switch (relation) {
    case Relation::kEqual:
      return flip ? absl::StrCat(b, " == ", a) : absl::StrCat(a, " == ", b);
    case Relation::kNotEqual:
      return flip ? absl::StrCat(b, " != ", a) : absl::StrCat(a, " != ", b);
    case Relation::kLessEqual:
      return flip ? absl::StrCat(b, " >= ", a) : absl::StrCat(a, " <= ", b);
    case Relation::kBroadcastable:
      return absl::StrCat(a, " == ", b, " or 1 in (", a, ", ", b, ")");
    case Relation::kBroadcastsTo:
      break;
  }
  if (flip) return absl::StrCat(b, " == ", a);
  return right == 1 ? absl::StrCat(a, " == 1")
                    : absl::StrCat(a, " in (1, ", b, ")");
}

}  // namespace opforge
