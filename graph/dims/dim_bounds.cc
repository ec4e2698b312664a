// Interval bounds of dims.

#include <algorithm>
#include <array>

#include "graph/dims/dim.h"
#include "graph/dims/dim_expr.h"
#include "graph/dims/dim_table.h"

namespace opforge {
namespace {

using Kind = DimExpr::Kind;

constexpr int64_t kNoLower = Interval::kNoLower;
constexpr int64_t kNoUpper = Interval::kNoUpper;

// What one call of BoundsOf may still do besides looking at operands.
struct Budget {
  // How many more times it may rewrite a sum.
  int rewrites = 48;
  // How many more symbols' limits it may follow. Symbols may limit each other
  // in a chain that is as long as the graph.
  int limits = 48;
};

Interval BoundsWithin(Dim dim, Budget& budget);

// The bounds of `rest + scale*part`.
Interval BoundsOfSum(Polynomial rest, int64_t scale, Dim part, Budget& budget) {
  rest.Add(Polynomial(part), scale);
  return BoundsWithin(rest.ToDim(), budget);
}

// Both saturate, and an end that stands for no bound stays one.
int64_t AddEnds(int64_t a, int64_t b, int64_t unbounded) {
  int64_t sum = 0;
  if (a == unbounded || b == unbounded || __builtin_add_overflow(a, b, &sum)) {
    return unbounded;
  }
  return sum;
}

int64_t MultiplyEnds(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  int64_t product = 0;
  if (a == kNoLower || a == kNoUpper || b == kNoLower || b == kNoUpper ||
      __builtin_mul_overflow(a, b, &product)) {
    return (a < 0) == (b < 0) ? kNoUpper : kNoLower;
  }
  return product;
}

Interval Sum(Interval a, Interval b) {
  return {AddEnds(a.lower, b.lower, kNoLower),
          AddEnds(a.upper, b.upper, kNoUpper)};
}

Interval Times(Interval a, Interval b) {
  const auto [least, most] = std::minmax(
      {MultiplyEnds(a.lower, b.lower), MultiplyEnds(a.lower, b.upper),
       MultiplyEnds(a.upper, b.lower), MultiplyEnds(a.upper, b.upper)});
  // A product that saturated on the wrong side bounds nothing.
  return {least == kNoUpper ? 0 : least, most == kNoLower ? 0 : most};
}

Interval Both(Interval a, Interval b) {
  return {std::max(a.lower, b.lower), std::min(a.upper, b.upper)};
}

Interval Either(Interval a, Interval b) {
  return {std::min(a.lower, b.lower), std::max(a.upper, b.upper)};
}

Interval Quotient(Interval a, Interval divisor) {
  if (divisor.lower < 0) return {};
  const int64_t least = std::max<int64_t>(divisor.lower, 1);
  const int64_t most = std::max<int64_t>(divisor.upper, 1);
  Interval result;
  if (a.lower != kNoLower) {
    result.lower = FloorDivide(a.lower, a.lower < 0 ? least : most);
  }
  if (a.upper != kNoUpper) {
    result.upper = FloorDivide(a.upper, a.upper < 0 ? most : least);
  }
  return result;
}

// The bounds of a sum that has a min, max or broadcast in it. `cases` are the
// bounds of that sum with each of the operands in its place.
Interval Choose(Kind kind, absl::Span<const Interval> cases) {
  Interval result = cases[0];
  for (const Interval& next : cases) {
    if (kind == Kind::kMin) {
      result = {std::min(result.lower, next.lower),
                std::min(result.upper, next.upper)};
    } else if (kind == Kind::kMax) {
      result = {std::max(result.lower, next.lower),
                std::max(result.upper, next.upper)};
    } else {
      result = Either(result, next);
    }
  }
  return result;
}

// Bounds `rest + scale*atom` by writing the atom in terms of its operands, so
// that what the two parts share cancels: min(a, b) - a is at most 0.
Interval Eliminate(const Polynomial& rest, int64_t scale, const DimExpr& atom,
                   Budget& budget) {
  if (atom.kind == Kind::kSymbol) {
    const Interval limit = BoundsOfSum(rest, scale, atom.facts.at_most, budget);
    return scale > 0 ? Interval{.upper = limit.upper}
                     : Interval{.lower = limit.lower};
  }
  if (atom.kind == Kind::kFloorDiv) {
    // d*(x//d) is x less a remainder from 0 to d - 1.
    const int64_t divisor = atom.operands[1].value();
    const int64_t most_left =
        IsKnownMultiple(atom.operands[0], divisor) ? 0 : divisor - 1;
    const Interval scaled =
        Sum(BoundsOfSum(rest.Scaled(divisor), scale, atom.operands[0], budget),
            Times({-most_left, 0}, {scale, scale}));
    return {
        scaled.lower == kNoLower ? kNoLower : CeilDivide(scaled.lower, divisor),
        scaled.upper == kNoUpper ? kNoUpper
                                 : FloorDivide(scaled.upper, divisor)};
  }
  absl::InlinedVector<Interval, 4> cases;
  for (const Dim operand : atom.operands) {
    cases.push_back(BoundsOfSum(rest, scale, operand, budget));
  }
  Kind kind = atom.kind;
  if (scale < 0 && kind != Kind::kBroadcast) {
    kind = kind == Kind::kMin ? Kind::kMax : Kind::kMin;
  }
  return Choose(kind, cases);
}

bool CanEliminate(const DimExpr& atom) {
  switch (atom.kind) {
    case Kind::kSymbol:
      return !atom.facts.at_most.is_unknown();
    case Kind::kFloorDiv:
      return atom.operands[1].is_constant();
    default:
      return atom.kind != Kind::kProduct;
  }
}

// Takes a factor of a negative term out of all terms that have it, which shows
// that 2*n*n - n, as n*(2*n - 1), is positive where n is.
Interval FactoredBounds(const Polynomial& sum, Budget& budget) {
  for (const Polynomial::Term& negative : sum.terms) {
    if (negative.coefficient > 0) continue;
    const Dim factor = FactorsOf(negative.monomial)[0];
    Polynomial cofactor;
    Polynomial rest = sum;
    for (const Polynomial::Term& term : sum.terms) {
      Dims atoms = FactorsOf(term.monomial);
      auto* const found = std::find(atoms.begin(), atoms.end(), factor);
      if (found == atoms.end()) continue;
      atoms.erase(found);
      cofactor.Add(Polynomial(MonomialOf(atoms)), term.coefficient);
      rest.AddTerm(-term.coefficient, term.monomial);
    }
    if (rest.terms.size() + 1 == sum.terms.size()) continue;
    return Sum(Times(BoundsWithin(factor, budget),
                     BoundsWithin(cofactor.ToDim(), budget)),
               BoundsWithin(rest.ToDim(), budget));
  }
  return {};
}

Interval SumBounds(const DimExpr& expr, Budget& budget) {
  const Polynomial sum(Dim::FromExpr(&expr));
  Interval result = {sum.constant, sum.constant};
  for (const Polynomial::Term& term : sum.terms) {
    result =
        Sum(result, Times(BoundsWithin(Dim::FromExpr(term.monomial), budget),
                          {term.coefficient, term.coefficient}));
  }
  if (sum.terms.size() == 1) return result;

  if (const auto affine = Affine::Of(Dim::FromExpr(&expr))) {
    result = Both(result, Sum(Times(affine->base->facts.range,
                                    {affine->scale, affine->scale}),
                              {affine->offset, affine->offset}));
  }
  const bool has_product = std::any_of(
      sum.terms.begin(), sum.terms.end(),
      [](const auto& term) { return term.monomial->kind == Kind::kProduct; });
  if (has_product && budget.rewrites > 0) {
    --budget.rewrites;
    result = Both(result, FactoredBounds(sum, budget));
  }
  // The newest atom goes first, as it may be built of the others. A second try
  // makes up for a first that lost too much.
  int tries = 2;
  for (auto term = sum.terms.rbegin(); term != sum.terms.rend(); ++term) {
    if (!CanEliminate(*term->monomial)) continue;
    if (tries == 0 || budget.rewrites == 0) break;
    --tries;
    --budget.rewrites;
    Polynomial rest = sum;
    rest.AddTerm(-term->coefficient, term->monomial);
    result = Both(result,
                  Eliminate(rest, term->coefficient, *term->monomial, budget));
  }
  return result;
}

Interval StructuralBounds(const DimExpr& expr, Budget& budget) {
  if (expr.kind == Kind::kSum) return SumBounds(expr, budget);
  if (expr.kind == Kind::kSymbol) {
    if (expr.facts.at_most.is_unknown() || budget.limits == 0)
      return expr.nature;
    --budget.limits;
    return Both(expr.nature,
                {.upper = BoundsWithin(expr.facts.at_most, budget).upper});
  }
  absl::InlinedVector<Interval, 4> operands;
  for (const Dim operand : expr.operands)
    operands.push_back(BoundsWithin(operand, budget));
  switch (expr.kind) {
    case Kind::kFraction:
      return {};
    case Kind::kFloorDiv:
      return Quotient(operands[0], operands[1]);
    case Kind::kProduct: {
      Interval product = {1, 1};
      for (const Interval& factor : operands) product = Times(product, factor);
      return product;
    }
    default:
      return Choose(expr.kind, operands);
  }
}

Interval BoundsWithin(Dim dim, Budget& budget) {
  if (dim.is_constant()) return {dim.value(), dim.value()};
  if (dim.is_unknown()) return {};
  const DimExpr& expr = *dim.expr();
  if (expr.bounds_epoch == expr.table->epoch()) return expr.bounds;
  // This is the answer for a rewrite that leads back to this expression.
  expr.bounds_epoch = expr.table->epoch();
  expr.bounds = Both(expr.facts.range, expr.nature);
  return expr.bounds = Both(expr.facts.range, StructuralBounds(expr, budget));
}

}  // namespace

Interval BoundsOf(Dim dim) {
  Budget budget;
  return BoundsWithin(dim, budget);
}

}  // namespace opforge
