// Arithmetic on dims. Every result is canonical.

#include "graph/dims/dim.h"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "graph/dims/condition.h"
#include "graph/dims/dim_expr.h"
#include "graph/dims/dim_table.h"

namespace opforge {
namespace {

using Kind = DimExpr::Kind;
using Term = Polynomial::Term;

// Of a min, max or broadcast. Each is compared with all the others.
constexpr size_t kMaxChoices = 8;

// Keys for DimTable::Memoized. Prove() takes the negative ones.
enum Operation {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kExact,
  kMin,
  kMax,
  kMix
};

// `a` or `b` is no constant.
Dim Apply(Operation operation, Dim a, Dim b, Dim (*compute)(Dim, Dim)) {
  if (a == Dim::Overflow() || b == Dim::Overflow()) return Dim::Overflow();
  if (a.is_unknown() || b.is_unknown()) return Dim::Unknown();
  return (a.is_symbolic() ? a : b)
      .expr()
      ->table->Memoized(operation, a, b, compute);
}

// The canonical order of operands: by age, and a constant last.
bool Precedes(Dim a, Dim b) {
  return a.is_symbolic() && (!b.is_symbolic() || a.expr()->id < b.expr()->id);
}

// `atoms` are sorted.
Dim MonomialOf(const Dims& atoms) {
  if (atoms.size() < 2) return atoms.empty() ? Dim(1) : atoms[0];
  return atoms[0].expr()->table->Intern(Kind::kProduct, atoms);
}

bool IsKnownMultiple(Dim dim, int64_t divisor) {
  return dim.is_symbolic() && dim.expr()->facts.modulus % divisor == 0;
}

// Where x is known to be a multiple of 32, 8*(x//32) is x//4.
Dim Finish(const Polynomial& sum) {
  for (const Term& term : sum.terms) {
    const DimExpr& atom = *term.monomial;
    if (atom.kind != Kind::kFloorDiv || !atom.operands[1].is_constant()) {
      continue;
    }
    const int64_t divisor = atom.operands[1].value();
    const int64_t common = std::gcd(term.coefficient, divisor);
    if (common == 1 || !IsKnownMultiple(atom.operands[0], divisor)) continue;
    Polynomial simpler = sum;
    simpler.AddTerm(-term.coefficient, &atom);
    simpler.Add(Polynomial(FloorDiv(atom.operands[0], divisor / common)),
                term.coefficient / common);
    return Finish(simpler);
  }
  return sum.ToDim();
}

Dim AddScaled(Dim a, Dim b, int64_t scale) {
  Polynomial sum(a);
  sum.Add(Polynomial(b), scale);
  return Finish(sum);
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
      const Dim coefficient = Dim(x.coefficient) * y.coefficient;
      if (!coefficient.is_constant()) return Dim::Unknown();
      Dims atoms = FactorsOf(x.monomial);
      for (const Dim atom : FactorsOf(y.monomial)) atoms.push_back(atom);
      std::sort(atoms.begin(), atoms.end(), Precedes);
      product.Add(Polynomial(MonomialOf(atoms)), coefficient.value());
    }
  }
  const Dim result = Finish(product);
  // Expanding (h - 2)*(w - 2) hides its sign, so note that.
  if (IsKind(result, Kind::kSum)) {
    const int64_t a_least = BoundsOf(a).lower;
    const int64_t b_least = BoundsOf(b).lower;
    const Dim least = Dim(a_least) * b_least;
    if (a_least >= 0 && b_least >= 0 && least.is_constant() &&
        BoundsOf(result).lower < least.value()) {
      result.expr()->table->EditFacts(*result.expr(), false).range.lower =
          least.value();
    }
  }
  return result;
}

struct LeadingTerm {
  int64_t coefficient;
  Dims atoms;
};

// By degree and then by atoms: an order that multiplication keeps.
LeadingTerm LeadingTermOf(const Polynomial& polynomial) {
  LeadingTerm lead = {polynomial.constant, {}};
  for (const Term& term : polynomial.terms) {
    Dims atoms = FactorsOf(term.monomial);
    if (atoms.size() > lead.atoms.size() ||
        (atoms.size() == lead.atoms.size() &&
         std::lexicographical_compare(atoms.begin(), atoms.end(),
                                      lead.atoms.begin(), lead.atoms.end(),
                                      Precedes))) {
      lead = {term.coefficient, std::move(atoms)};
    }
  }
  return lead;
}

// Long division; unknown if it leaves a remainder.
Dim Quotient(Dim a, Dim b) {
  const LeadingTerm divisor = LeadingTermOf(Polynomial(b));
  if (divisor.coefficient == 0) return Dim::Unknown();
  Dim quotient = 0;
  for (int step = 0; step < DimTable::kMaxExprSize && !a.is_unknown(); ++step) {
    if (a == 0) return quotient;
    const LeadingTerm lead = LeadingTermOf(Polynomial(a));
    if (FloorMod(lead.coefficient, divisor.coefficient) != 0 ||
        !std::includes(lead.atoms.begin(), lead.atoms.end(),
                       divisor.atoms.begin(), divisor.atoms.end(), Precedes)) {
      break;
    }
    Dims atoms;
    std::set_difference(lead.atoms.begin(), lead.atoms.end(),
                        divisor.atoms.begin(), divisor.atoms.end(),
                        std::back_inserter(atoms), Precedes);
    const Dim part =
        MonomialOf(atoms) * FloorDiv(lead.coefficient, divisor.coefficient);
    quotient = quotient + part;
    a = a - part * b;
  }
  return Dim::Unknown();
}

// No term of `rest` is a multiple of `divisor`, and its constant is below it.
Dim DivideRemainder(Polynomial rest, int64_t divisor) {
  if (rest.terms.empty()) return 0;
  if (const int64_t common = std::gcd(rest.Content(), divisor); common > 1) {
    for (Term& term : rest.terms) term.coefficient /= common;
    rest.constant /= common;
    return FloorDiv(rest.ToDim(), divisor / common);
  }
  const Dim numerator = rest.ToDim();
  // -x//d is -ceil(x/d), which keeps the first coefficient positive.
  if (rest.terms[0].coefficient < 0) {
    return -FloorDiv(-numerator + (divisor - 1), divisor);
  }
  // (p + x//a)//d is (a*p + x)//(a*d).
  for (const Term& term : rest.terms) {
    const Dims& inner = term.monomial->operands;
    if (term.coefficient != 1 || term.monomial->kind != Kind::kFloorDiv ||
        !inner[1].is_constant() || !(inner[1] * divisor).is_constant()) {
      continue;
    }
    Polynomial others = rest;
    others.AddTerm(-1, term.monomial);
    Polynomial merged(inner[0]);
    merged.Add(others, inner[1].value());
    return FloorDiv(merged.ToDim(), inner[1] * divisor);
  }
  if (!numerator.is_symbolic()) return FloorDiv(numerator, divisor);
  if (const Interval bounds = BoundsOf(numerator);
      bounds.lower != Interval::kNoLower &&
      bounds.upper != Interval::kNoUpper &&
      FloorDivide(bounds.lower, divisor) ==
          FloorDivide(bounds.upper, divisor)) {
    return FloorDivide(bounds.lower, divisor);
  }
  const Dim multiple = numerator - rest.constant;
  return numerator.expr()->table->Intern(
      Kind::kFloorDiv,
      {IsKnownMultiple(multiple, divisor) ? multiple : numerator, divisor});
}

Dim DivideByConstant(Dim a, int64_t divisor) {
  if (divisor < 0) return FloorDiv(-a, -Dim(divisor));
  const Polynomial numerator(a);
  Polynomial whole;
  Polynomial rest;
  whole.constant = FloorDivide(numerator.constant, divisor);
  rest.constant = FloorMod(numerator.constant, divisor).value();
  for (const Term& term : numerator.terms) {
    if (term.coefficient % divisor == 0) {
      whole.terms.push_back({term.coefficient / divisor, term.monomial});
    } else {
      rest.terms.push_back(term);
    }
  }
  return whole.ToDim() + DivideRemainder(std::move(rest), divisor);
}

Dim Divide(Dim a, Dim b) {
  if (b.is_constant()) return DivideByConstant(a, b.value());
  if (const std::optional<Dim> exact = DivideExactly(a, b)) return *exact;
  // A factor of a divisor is not 0, so it cancels.
  const Polynomial divisor(b);
  Dims factors = FactorsOf(divisor.terms[0].monomial);
  if (divisor.Content() > 1) factors.push_back(divisor.Content());
  for (const Dim factor : factors) {
    const std::optional<Dim> top = DivideExactly(a, factor);
    const std::optional<Dim> bottom = DivideExactly(b, factor);
    if (top && bottom) return FloorDiv(*top, *bottom);
  }
  if (BoundsOf(a).lower >= 0 && Holds(Less(a, b))) return 0;
  return b.expr()->table->Intern(Kind::kFloorDiv, {a, b});
}

// A min, max or broadcast of both, less the operands that others make needless.
Dim Combine(Kind kind, Dim a, Dim b, bool (*supersedes)(Dim kept, Dim other)) {
  if (supersedes(a, b)) return a;
  if (supersedes(b, a)) return b;
  Dims kept = IsKind(a, kind) ? a.expr()->operands : Dims{a};
  for (const Dim next : IsKind(b, kind) ? b.expr()->operands : Dims{b}) {
    if (std::any_of(kept.begin(), kept.end(),
                    [&](Dim old) { return supersedes(old, next); })) {
      continue;
    }
    kept.erase(std::remove_if(kept.begin(), kept.end(),
                              [&](Dim old) { return supersedes(next, old); }),
               kept.end());
    kept.push_back(next);
  }
  if (kept.size() == 1) return kept[0];
  if (kept.size() > kMaxChoices) return Dim::Unknown();
  std::sort(kept.begin(), kept.end(), Precedes);
  return (a.is_symbolic() ? a : b).expr()->table->Intern(kind, kept);
}

}  // namespace

Dim operator+(Dim a, Dim b) {
  if (a.is_constant() && b.is_constant()) {
    int64_t sum = 0;
    return __builtin_add_overflow(a.value(), b.value(), &sum) ? Dim::Overflow()
                                                              : sum;
  }
  if (a == 0 || b == 0) return a == 0 ? b : a;
  return Apply(kAdd, a, b, [](Dim x, Dim y) { return AddScaled(x, y, 1); });
}

Dim operator-(Dim a, Dim b) {
  if (a.is_constant() && b.is_constant()) {
    int64_t difference = 0;
    return __builtin_sub_overflow(a.value(), b.value(), &difference)
               ? Dim::Overflow()
               : difference;
  }
  if (b == 0) return a;
  return Apply(kSubtract, a, b,
               [](Dim x, Dim y) { return AddScaled(x, y, -1); });
}

Dim operator*(Dim a, Dim b) {
  if (a.is_constant() && b.is_constant()) {
    int64_t product = 0;
    return __builtin_mul_overflow(a.value(), b.value(), &product)
               ? Dim::Overflow()
               : product;
  }
  if (a == 0 || b == 0) return 0;
  if (a == 1 || b == 1) return a == 1 ? b : a;
  return Apply(kMultiply, a, b, Multiply);
}

Dim FloorDiv(Dim a, Dim b) {
  if (b == 0) return Dim::Unknown();
  if (b == 1 || b == -1) return a * b;
  if (a.is_constant() && b.is_constant()) {
    return FloorDivide(a.value(), b.value());
  }
  return Apply(kDivide, a, b, Divide);
}

Dim FloorMod(Dim a, Dim b) {
  if (!a.is_constant() || !b.is_constant()) {
    return b == 0 ? Dim::Unknown() : a - b * FloorDiv(a, b);
  }
  if (b == 0) return Dim::Unknown();
  const int64_t rest = b == -1 ? 0 : a.value() % b.value();
  return rest != 0 && (rest < 0) != (b.value() < 0) ? rest + b.value() : rest;
}

Dim CeilDiv(Dim a, Dim b) { return -FloorDiv(-a, b); }

Dim Min(Dim a, Dim b) {
  if (a.is_constant() && b.is_constant()) return std::min(a.value(), b.value());
  return Apply(kMin, a, b, [](Dim x, Dim y) {
    return Combine(Kind::kMin, x, y, [](Dim kept, Dim other) {
      return Holds(LessEqual(kept, other));
    });
  });
}

Dim Max(Dim a, Dim b) {
  if (a.is_constant() && b.is_constant()) return std::max(a.value(), b.value());
  return Apply(kMax, a, b, [](Dim x, Dim y) {
    return Combine(Kind::kMax, x, y, [](Dim kept, Dim other) {
      return Holds(LessEqual(other, kept));
    });
  });
}

Dim BroadcastOf(Dim a, Dim b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  if (a.is_constant()) return b.is_constant() ? Dim::Unknown() : a;
  if (b.is_constant()) return b;
  return Apply(kMix, a, b, [](Dim x, Dim y) {
    return Combine(Kind::kBroadcast, x, y, [](Dim kept, Dim other) {
      return Holds(BroadcastsTo(other, kept)) || Holds(NotEqual(kept, 1));
    });
  });
}

Dim Product(absl::Span<const Dim> dims) {
  Dim product = 1;
  for (const Dim dim : dims) product = product * dim;
  return product;
}

std::optional<Dim> DivideExactly(Dim a, Dim b) {
  Dim quotient;
  if (!a.is_constant() || !b.is_constant()) {
    quotient = Apply(kExact, a, b, Quotient);
  } else if (FloorMod(a, b) == 0) {
    quotient = FloorDiv(a, b);
  }
  return quotient.is_unknown() ? std::nullopt : std::optional(quotient);
}

}  // namespace opforge
