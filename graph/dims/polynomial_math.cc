#include "graph/dims/polynomial_math.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "graph/dims/dim_expr.h"
#include "graph/dims/dim_table.h"

namespace opforge {
namespace {

using Kind = DimExpr::Kind;
using Term = Polynomial::Term;

Polynomial FloorQuotient(const Polynomial& numerator, int64_t divisor);

// The `d` of an atom `x//d`, if it is a constant; otherwise 0.
int64_t ConstantDivisorOf(const DimExpr& atom) {
  return atom.kind == Kind::kFloorDiv && atom.operands[1].is_constant()
             ? atom.operands[1].value()
             : 0;
}

// `rest//divisor`, where no rewrite applies any more.
Dim IrreducibleQuotient(Polynomial rest, int64_t divisor) {
  const Dim numerator = rest.ToDim();
  if (numerator.is_unknown()) return numerator;
  if (const Interval bounds = BoundsOf(numerator);
      bounds.lower != Interval::kNoLower &&
      bounds.upper != Interval::kNoUpper &&
      FloorDivide(bounds.lower, divisor) ==
          FloorDivide(bounds.upper, divisor)) {
    return FloorDivide(bounds.lower, divisor);
  }
  // (x + 3)//4 is x//4 if x is a multiple of 4.
  const Dim multiple =
      std::exchange(rest.constant, 0) == 0 ? numerator : rest.ToDim();
  return numerator.expr()->table->Intern(
      Kind::kFloorDiv,
      {IsKnownMultiple(multiple, divisor) ? multiple : numerator, divisor});
}

// `rest//divisor`, where no term of `rest` is a multiple of `divisor`, and its
// constant is from 0 to `divisor - 1`.
Polynomial RemainderQuotient(Polynomial rest, int64_t divisor) {
  if (rest.terms.empty()) return {};
  // (2*x + 1)//6 is x//3, which has a smaller divisor.
  if (const int64_t common = std::gcd(rest.Content(), divisor); common > 1) {
    for (Term& term : rest.terms) term.coefficient /= common;
    rest.constant /= common;
    return FloorQuotient(rest, divisor / common);
  }
  // -x//d is -((x + d - 1)//d), which keeps the first coefficient positive.
  int64_t sign = 1;
  if (rest.terms[0].coefficient < 0) {
    sign = -1;
    rest = rest.Scaled(-1);
    rest.constant += divisor - 1;
  }
  // (p + x//a)//d is (a*p + x)//(a*d), which has one division less.
  for (const Term& term : rest.terms) {
    const int64_t inner = ConstantDivisorOf(*term.monomial);
    int64_t both = 0;
    if (term.coefficient != 1 || inner == 0 ||
        __builtin_mul_overflow(inner, divisor, &both)) {
      continue;
    }
    Polynomial others = rest;
    others.AddTerm(-1, term.monomial);
    Polynomial merged(term.monomial->operands[0]);
    merged.Add(others, inner);
    return FloorQuotient(merged, both).Scaled(sign);
  }
  return Polynomial(IrreducibleQuotient(std::move(rest), divisor)).Scaled(sign);
}

// `numerator//divisor`, where `divisor` is positive.
Polynomial FloorQuotient(const Polynomial& numerator, int64_t divisor) {
  if (numerator.overflowed) return numerator;
  Polynomial whole;
  Polynomial rest;
  whole.constant = FloorDivide(numerator.constant, divisor);
  rest.constant = numerator.constant % divisor;
  if (rest.constant < 0) rest.constant += divisor;
  for (const Term& term : numerator.terms) {
    if (term.coefficient % divisor == 0) {
      whole.terms.emplace_back(term.coefficient / divisor, term.monomial);
    } else {
      rest.terms.push_back(term);
    }
  }
  whole.Add(RemainderQuotient(std::move(rest), divisor));
  return whole;
}

// Where x is known to be a multiple of 32, 8*(x//32) is x//4. Rewrites one such
// term, and says whether there was one. Each term that takes its place has
// fewer nested divisions, or as many and a smaller divisor.
bool CancelExactDivision(Polynomial& sum) {
  for (const Term term : sum.terms) {
    const int64_t divisor = ConstantDivisorOf(*term.monomial);
    if (divisor == 0) continue;
    const Dim numerator = term.monomial->operands[0];
    const int64_t common = std::gcd(term.coefficient, divisor);
    if (common == 1 || !IsKnownMultiple(numerator, divisor)) continue;
    sum.AddTerm(-term.coefficient, term.monomial);
    sum.Add(FloorQuotient(Polynomial(numerator), divisor / common),
            term.coefficient / common);
    return true;
  }
  return false;
}

Dim Canonical(Polynomial sum) {
  while (CancelExactDivision(sum)) {
  }
  return sum.ToDim();
}

}  // namespace

Dim AddScaled(Dim a, Dim b, int64_t scale) {
  Polynomial sum(a);
  sum.Add(Polynomial(b), scale);
  return Canonical(std::move(sum));
}

Dim Multiply(Dim a, Dim b) {
  if (a.is_constant()) return AddScaled(0, b, a.value());
  if (b.is_constant()) return AddScaled(0, a, b.value());
  Polynomial left(a);
  const Polynomial right(b);
  if (left.terms.size() * right.terms.size() > DimTable::kMaxExprSize) {
    return Dim::Unknown();
  }
  Polynomial product;
  product.Add(right, std::exchange(left.constant, 0));
  product.Add(left, right.constant);
  for (const Term& x : left.terms) {
    for (const Term& y : right.terms) {
      Dims atoms = FactorsOf(x.monomial);
      for (const Dim atom : FactorsOf(y.monomial)) atoms.push_back(atom);
      std::sort(atoms.begin(), atoms.end(), Precedes);
      product.Add(Polynomial(MonomialOf(atoms)).Scaled(x.coefficient),
                  y.coefficient);
    }
  }
  const Dim result = Canonical(std::move(product));
  // Expanding (h - 2)*(w - 2) hides its sign, so note that.
  if (IsKind(result, Kind::kSum)) {
    const int64_t a_least = BoundsOf(a).lower;
    const int64_t b_least = BoundsOf(b).lower;
    int64_t least = 0;
    if (a_least >= 0 && b_least >= 0 &&
        !__builtin_mul_overflow(a_least, b_least, &least) &&
        BoundsOf(result).lower < least) {
      result.expr()->table->EditFacts(*result.expr(), false).range.lower =
          least;
    }
  }
  return result;
}

Dim DivideByPositive(Dim a, int64_t divisor) {
  return Canonical(FloorQuotient(Polynomial(a), divisor));
}

}  // namespace opforge
