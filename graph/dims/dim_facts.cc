#include "graph/dims/dim_facts.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <tuple>

#include "graph/dims/dim_expr.h"
#include "graph/dims/dim_table.h"

namespace opforge {
namespace {

using Kind = DimExpr::Kind;
using Relation = Condition::Relation;
using Term = Polynomial::Term;

// How far a new bound is passed down into operands.
constexpr int kMaxDepth = 8;

void LearnAtLeastZero(Dim dim, int depth);

void LearnOrdered(Dim low, Dim high, int depth) {
  LearnAtLeastZero(high - low, depth + 1);
}

// Passes `expr >= bound`, or `expr <= bound`, on to its operands.
void PassDown(const DimExpr& expr, bool is_lower, int64_t bound, int depth) {
  const auto limit = [&](Dim operand, Dim value) {
    is_lower ? LearnOrdered(value, operand, depth)
             : LearnOrdered(operand, value, depth);
  };
  const Dims& operands = expr.operands;
  if (expr.kind == Kind::kFloorDiv && operands[1].is_constant()) {
    limit(operands[0], operands[1] * bound + (is_lower ? 0 : operands[1] - 1));
  } else if (expr.kind == (is_lower ? Kind::kMin : Kind::kMax)) {
    for (const Dim operand : operands) limit(operand, bound);
  } else if (expr.kind == (is_lower ? Kind::kMax : Kind::kMin)) {
    // Some operand meets the bound; if only one can, that one does.
    Dims able;
    for (const Dim operand : operands) {
      const Interval range = BoundsOf(operand);
      if (is_lower ? range.upper >= bound : range.lower <= bound) {
        able.push_back(operand);
      }
    }
    if (able.size() == 1) limit(able[0], bound);
  } else if (expr.kind == Kind::kProduct && is_lower && bound > 0) {
    for (const Dim factor : operands) {
      if (BoundsOf(factor).lower >= 0) limit(factor, 1);
    }
  } else if (expr.kind == Kind::kSum) {
    // past + seq <= 512 gives seq <= 512.
    const Dim sum = Dim::FromExpr(&expr);
    for (const Term& term : Polynomial(sum).terms) {
      const Dim part = Dim::FromExpr(term.monomial) * term.coefficient;
      const Interval others = BoundsOf(sum - part);
      if (is_lower ? others.upper != Interval::kNoUpper
                   : others.lower != Interval::kNoLower) {
        limit(part, Dim(bound) - (is_lower ? others.upper : others.lower));
      }
    }
  }
}

void LearnAtLeastZero(Dim dim, int depth) {
  const std::optional<Affine> affine = Affine::Of(dim);
  if (!affine || depth > kMaxDepth) return;
  const bool is_lower = affine->scale > 0;
  const Dim limit = is_lower ? CeilDiv(-Dim(affine->offset), affine->scale)
                             : FloorDiv(affine->offset, -affine->scale);
  if (!limit.is_constant()) return;
  const DimExpr& base = *affine->base;
  const Interval known = BoundsOf(Dim::FromExpr(&base));
  if (is_lower ? known.lower >= limit.value() : known.upper <= limit.value()) {
    return;
  }
  Interval& range = base.table->EditFacts(base).range;
  (is_lower ? range.lower : range.upper) = limit.value();
  PassDown(base, is_lower, limit.value(), depth);
}

// Keeps an invented size's symbolic limit where sums can cancel against it.
void LearnLessEqual(Dim low, Dim high) {
  LearnOrdered(low, high, 0);
  if (IsKind(low, Kind::kSymbol) && low.expr()->invented &&
      low.expr()->facts.at_most.is_unknown() && high.is_symbolic() &&
      !Mentions(high, low)) {
    low.expr()->table->EditFacts(*low.expr()).at_most = high;
  }
}

// From `zero == 0`, where that is x - d*(x//d) in any multiple.
void LearnDivisibility(const Polynomial& zero) {
  for (const Term& term : zero.terms) {
    const Dims& operands = term.monomial->operands;
    if (term.monomial->kind != Kind::kFloorDiv || !operands[1].is_constant() ||
        term.coefficient % operands[1].value() != 0) {
      continue;
    }
    const int64_t divisor = operands[1].value();
    Polynomial rest = zero;
    rest.AddTerm(-term.coefficient, term.monomial);
    rest.Add(Polynomial(operands[0]), term.coefficient / divisor);
    const DimExpr& multiple = *operands[0].expr();
    const Dim modulus = Dim(multiple.facts.modulus) *
                        (divisor / std::gcd(multiple.facts.modulus, divisor));
    if (rest.ToDim() == 0 && modulus.is_constant()) {
      multiple.table->EditFacts(multiple).modulus = modulus.value();
    }
  }
}

// Solves `zero == 0` for the monomial that is least worth keeping.
void LearnReplacement(const Polynomial& zero) {
  const DimExpr* best = nullptr;
  Dim best_value;
  std::tuple<bool, bool, int> best_rank;
  for (const Term& term : zero.terms) {
    if (std::abs(term.coefficient) != 1) continue;
    Polynomial solved;
    solved.Add(zero, -term.coefficient);
    solved.AddTerm(1, term.monomial);
    const Dim value = solved.ToDim();
    const DimExpr& atom = *term.monomial;
    if (value.is_unknown() || Mentions(value, Dim::FromExpr(&atom))) continue;
    if (value.is_symbolic()) {
      // Never trade a size that the inputs give for one that they do not, nor a
      // user's name for anything longer than a sum of names.
      const DimExpr& other = *value.expr();
      if (other.invented && !atom.invented) continue;
      if (!atom.invented && other.size > atom.size + 3) continue;
    }
    const bool only_adds =
        std::all_of(solved.terms.begin(), solved.terms.end(),
                    [](const Term& part) { return part.coefficient > 0; });
    const std::tuple rank(atom.invented, only_adds, atom.id);
    if (best == nullptr || rank > best_rank) {
      best = &atom;
      best_value = value;
      best_rank = rank;
    }
  }
  if (best == nullptr) return;
  const Interval range = BoundsOf(Dim::FromExpr(best));
  best->table->EditFacts(*best).replacement = best_value;
  if (range.lower != Interval::kNoLower) {
    LearnOrdered(range.lower, best_value, 0);
  }
  if (range.upper != Interval::kNoUpper) {
    LearnOrdered(best_value, range.upper, 0);
  }
}

// min(a, b) == a says that a <= b.
void LearnFromExtreme(Dim extreme, Dim value) {
  const bool is_min = IsKind(extreme, Kind::kMin);
  if (!is_min && !IsKind(extreme, Kind::kMax)) return;
  for (const Dim operand : extreme.expr()->operands) {
    is_min ? LearnOrdered(value, operand, 0) : LearnOrdered(operand, value, 0);
  }
}

void LearnEqual(Dim a, Dim b) {
  const std::optional<Affine> difference = Affine::Of(a - b);
  if (!difference) return;
  Polynomial zero(Dim::FromExpr(difference->base));
  zero.Add(Polynomial(FloorDiv(difference->offset, difference->scale)));
  const Dim zero_dim = zero.ToDim();
  LearnFromExtreme(a, b);
  LearnFromExtreme(b, a);
  LearnOrdered(zero_dim, 0, 0);
  LearnOrdered(0, zero_dim, 0);
  LearnDivisibility(zero);
  LearnReplacement(zero);
}

void LearnNotEqual(Dim a, Dim b) {
  const Interval difference = BoundsOf(a - b);
  if (difference.lower == 0) LearnOrdered(b + 1, a, 0);
  if (difference.upper == 0) LearnOrdered(a + 1, b, 0);
}

}  // namespace

void LearnFrom(const Condition& condition) {
  switch (condition.relation) {
    case Relation::kEqual:
      return LearnEqual(condition.left, condition.right);
    case Relation::kNotEqual:
      return LearnNotEqual(condition.left, condition.right);
    case Relation::kLessEqual:
      return LearnLessEqual(condition.left, condition.right);
    case Relation::kBroadcastable:
    case Relation::kBroadcastsTo:
      return;  // DimTable keeps the condition itself.
  }
}

}  // namespace opforge
