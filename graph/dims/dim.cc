// Arithmetic on dims. Every result is canonical.

#include "graph/dims/dim.h"

#include <algorithm>
#include <iterator>

#include "graph/dims/condition.h"
#include "graph/dims/dim_expr.h"
#include "graph/dims/dim_table.h"
#include "graph/dims/polynomial_math.h"

namespace opforge {
namespace {

using Kind = DimExpr::Kind;
using Term = Polynomial::Term;

// The most operands of a min, max or broadcast. Each one is compared with all
// the others.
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
  kBroadcast
};

// At least one of `a` and `b` is not a constant.
Dim Apply(Operation operation, Dim a, Dim b, Dim (*compute)(Dim, Dim)) {
  if (a == Dim::Overflow() || b == Dim::Overflow()) return Dim::Overflow();
  if (a == Dim::Mixed() || b == Dim::Mixed()) return Dim::Mixed();
  if (a.is_unknown() || b.is_unknown()) return Dim::Unknown();
  DimTable& table = *(a.is_symbolic() ? a : b).expr()->table;
  if (table.IsForeign(b)) return Dim::Mixed();
  return table.Memoized(operation, a, b, compute);
}

// Holds() would resolve the dims, and resolving calls the arithmetic here.
bool IsEvident(const Condition& condition) {
  return ProveAsWritten(condition) == Truth::kYes;
}

struct LeadingTerm {
  int64_t coefficient;
  Dims atoms;
};

// The greatest term, by degree and then by atoms. Multiplication keeps this
// order, which long division relies on.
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

Dim DivideByConstant(Dim a, Dim divisor) {
  if (divisor.value() < 0) {
    a = -a;
    divisor = -divisor;
  }
  if (divisor.is_unknown()) return divisor;
  return DivideByPositive(a, divisor.value());
}

Dim Divide(Dim a, Dim b) {
  if (b.is_constant()) return DivideByConstant(a, b);
  if (const std::optional<Dim> exact = DivideExactly(a, b)) return *exact;
  // A factor of a divisor is not 0, so it cancels.
  const Polynomial divisor(b);
  Dims factors = FactorsOf(divisor.terms[0].monomial);
  if (divisor.Content() > 1) factors.push_back(divisor.Content());
  for (const Dim factor : factors) {
    const std::optional<Dim> top = DivideExactly(a, factor);
    const std::optional<Dim> bottom = DivideExactly(b, factor);
    if (!top || !bottom) continue;
    a = *top;
    b = *bottom;
  }
  if (b.is_constant()) return b == 0 ? Dim::Unknown() : DivideByConstant(a, b);
  if (BoundsOf(a).lower >= 0 && IsEvident(Less(a, b))) return 0;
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
      return IsEvident(LessEqual(kept, other));
    });
  });
}

Dim Max(Dim a, Dim b) {
  if (a.is_constant() && b.is_constant()) return std::max(a.value(), b.value());
  return Apply(kMax, a, b, [](Dim x, Dim y) {
    return Combine(Kind::kMax, x, y, [](Dim kept, Dim other) {
      return IsEvident(LessEqual(other, kept));
    });
  });
}

Dim BroadcastOf(Dim a, Dim b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  if (a.is_constant()) return b.is_constant() ? Dim::Unknown() : a;
  if (b.is_constant()) return b;
  return Apply(kBroadcast, a, b, [](Dim x, Dim y) {
    return Combine(Kind::kBroadcast, x, y, [](Dim kept, Dim other) {
      return IsEvident(BroadcastsTo(other, kept)) ||
             IsEvident(NotEqual(kept, 1));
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
