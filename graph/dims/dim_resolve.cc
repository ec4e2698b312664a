// Putting dims in the place of others: what the facts replace, or what a caller
// does.

#include <algorithm>
#include <numeric>

#include "graph/dims/condition.h"
#include "graph/dims/dim_expr.h"
#include "graph/dims/dim_table.h"

namespace opforge {
namespace {

using Kind = DimExpr::Kind;

// Replacements may lead to each other in a chain that is as long as the graph.
// Past this depth a dim stays as it is, which is still true.
constexpr int kMaxResolveDepth = 400;

bool HasReplacement(const Polynomial::Term& term) {
  return !term.monomial->facts.replacement.is_unknown();
}

}  // namespace

Dim Rebuild(const DimExpr& expr, absl::FunctionRef<Dim(Dim)> map_operand) {
  Dims operands = expr.operands;
  for (Dim& operand : operands) operand = map_operand(operand);
  const auto fold = [&](Dim (*combine)(Dim, Dim)) {
    return std::accumulate(operands.begin() + 1, operands.end(), operands[0],
                           combine);
  };
  switch (expr.kind) {
    case Kind::kSymbol:
      return Dim::FromExpr(&expr);
    case Kind::kFloorDiv:
      return fold(FloorDiv);
    case Kind::kMin:
      return fold(Min);
    case Kind::kMax:
      return fold(Max);
    case Kind::kBroadcast:
      return fold(BroadcastOf);
    case Kind::kProduct:
      return Product(operands);
    case Kind::kFraction:
      return expr.table->Intern(Kind::kFraction, operands);
    case Kind::kSum:
      break;
  }
  Dim sum = operands[0];
  for (size_t i = 1; i < operands.size(); i += 2) {
    sum = sum + operands[i] * operands[i + 1];
  }
  return sum;
}

Dim Substitute(Dim dim, absl::FunctionRef<Dim(const DimExpr&)> value_of) {
  if (!dim.is_symbolic()) return dim;
  if (dim.expr()->kind == Kind::kSymbol) return value_of(*dim.expr());
  return Rebuild(*dim.expr(),
                 [&](Dim operand) { return Substitute(operand, value_of); });
}

Dim DimTable::ReplaceTerms(Dim dim, int depth) {
  if (!dim.is_symbolic()) return dim;
  const Polynomial sum(dim);
  if (std::none_of(sum.terms.begin(), sum.terms.end(), HasReplacement)) {
    return dim;
  }
  Dim result = sum.constant;
  for (const Polynomial::Term& term : sum.terms) {
    Dim monomial = Dim::FromExpr(term.monomial);
    if (HasReplacement(term)) monomial = Resolve(monomial, depth);
    result = result + monomial * term.coefficient;
  }
  return result;
}

Dim DimTable::ResolveAnew(const DimExpr& expr, int depth) {
  const Dim self = Dim::FromExpr(&expr);
  if (expr.table != this) return Resolve(Import(self), depth);
  if (depth > kMaxResolveDepth) return self;
  // This is the answer for a replacement that leads back to this expression.
  expr.resolved_epoch = epoch_;
  expr.resolved = self;
  if (trail_.empty()) return self;

  const auto resolve = [&](Dim dim) { return Resolve(dim, depth + 1); };
  Dim result = self;
  if (!expr.facts.replacement.is_unknown()) {
    // Long chains of plain symbols are common, so they cost no depth. No chain
    // has more links than there are facts, unless it is a cycle.
    result = expr.facts.replacement;
    for (size_t links = 0;
         links < trail_.size() && IsKind(result, Kind::kSymbol) &&
         result.expr()->resolved_epoch != epoch_ &&
         !result.expr()->facts.replacement.is_unknown();
         ++links) {
      result = result.expr()->facts.replacement;
    }
    result = resolve(result);
  } else if (expr.kind == Kind::kProduct) {
    // If h*w has a replacement, it also applies to h*w*c.
    result = 1;
    for (const Dim factor : expr.operands) {
      result = ReplaceTerms(result * resolve(factor), depth + 1);
    }
  } else if (expr.kind != Kind::kSymbol) {
    result = ReplaceTerms(Rebuild(expr, resolve), depth + 1);
  }
  if (result.is_unknown()) return self;
  if (result.is_symbolic()) {
    const Interval bounds = BoundsOf(result);
    if (bounds.lower == bounds.upper) result = bounds.lower;
  }
  return expr.resolved = result;
}

Truth Prove(const Condition& condition) {
  const Condition::Relation relation = condition.relation;
  const Dim a = condition.left;
  const Dim b = condition.right;
  if (!a.is_symbolic() && !b.is_symbolic()) return ProveAsWritten(condition);
  DimTable& table = *(a.is_symbolic() ? a : b).expr()->table;
  if (table.IsForeign(b)) return Truth::kUnknown;
  const Dim truth = table.Memoized(
      -1 - static_cast<int>(relation), a, b, [&](Dim left, Dim right) {
        return Dim(static_cast<int64_t>(ProveAsWritten(
            {relation, table.Resolve(left), table.Resolve(right)})));
      });
  return static_cast<Truth>(truth.value());
}

}  // namespace opforge
