#include "graph/dims/dim_expr.h"

#include <algorithm>
#include <numeric>

#include "graph/dims/dim_table.h"

namespace opforge {
namespace {

using Kind = DimExpr::Kind;

// Coefficients stay far from the ends of int64, where negation and gcd fail.
constexpr int64_t kMaxCoefficient = int64_t{1} << 62;

bool MultiplyAdd(int64_t a, int64_t b, int64_t& sum) {
  int64_t product = 0;
  return !__builtin_mul_overflow(a, b, &product) &&
         !__builtin_add_overflow(sum, product, &sum);
}

}  // namespace

bool Mentions(Dim whole, Dim part) {
  if (whole == part) return true;
  if (!whole.is_symbolic() || !part.is_symbolic()) return false;
  const DimExpr& expr = *whole.expr();
  return expr.id > part.expr()->id &&
         std::any_of(expr.operands.begin(), expr.operands.end(),
                     [part](Dim operand) { return Mentions(operand, part); });
}

void ForEachSymbol(Dim dim, absl::FunctionRef<void(const DimExpr&)> visit) {
  if (!dim.is_symbolic()) return;
  if (dim.expr()->kind == Kind::kSymbol) visit(*dim.expr());
  for (const Dim operand : dim.expr()->operands) ForEachSymbol(operand, visit);
}

Polynomial::Polynomial(Dim dim) {
  if (dim.is_constant()) {
    constant = dim.value();
  } else if (dim.is_unknown()) {
    overflowed = true;
  } else if (dim.expr()->kind != Kind::kSum) {
    terms.emplace_back(1, dim.expr());
  } else {
    const Dims& operands = dim.expr()->operands;
    constant = operands[0].value();
    for (size_t i = 1; i < operands.size(); i += 2) {
      terms.emplace_back(operands[i].value(), operands[i + 1].expr());
    }
  }
}

Polynomial Polynomial::Scaled(int64_t scale) const {
  Polynomial scaled;
  scaled.Add(*this, scale);
  return scaled;
}

void Polynomial::AddTerm(int64_t coefficient, const DimExpr* monomial) {
  auto* place = std::find_if(terms.begin(), terms.end(), [&](const Term& term) {
    return term.monomial->id >= monomial->id;
  });
  if (place == terms.end()) {
    place = &terms.emplace_back(0, monomial);
  } else if (place->monomial != monomial) {
    place = terms.insert(place, {0, monomial});
  }
  if (!MultiplyAdd(coefficient, 1, place->coefficient) ||
      place->coefficient > kMaxCoefficient ||
      place->coefficient < -kMaxCoefficient) {
    overflowed = true;
    place->coefficient = 0;
  }
  if (place->coefficient == 0) terms.erase(place);
}

void Polynomial::Add(const Polynomial& other, int64_t scale) {
  overflowed |=
      other.overflowed || !MultiplyAdd(other.constant, scale, constant);
  for (const Term& term : other.terms) {
    int64_t coefficient = 0;
    overflowed |= !MultiplyAdd(term.coefficient, scale, coefficient);
    AddTerm(coefficient, term.monomial);
  }
}

int64_t Polynomial::Content() const {
  int64_t content = 0;
  for (const Term& term : terms) content = std::gcd(content, term.coefficient);
  return content;
}

Dim Polynomial::ToDim() const {
  if (overflowed) return Dim::Unknown();
  if (terms.empty()) return constant;
  if (terms.size() == 1 && terms[0].coefficient == 1 && constant == 0) {
    return Dim::FromExpr(terms[0].monomial);
  }
  Dims operands = {constant};
  for (const Term& term : terms) {
    operands.push_back(term.coefficient);
    operands.push_back(Dim::FromExpr(term.monomial));
  }
  return terms[0].monomial->table->Intern(Kind::kSum, operands);
}

std::optional<Affine> Affine::Of(Dim dim) {
  if (!dim.is_symbolic()) return std::nullopt;
  if (dim.expr()->kind != Kind::kSum) return Affine{1, dim.expr(), 0};
  Polynomial base(dim);
  const int64_t offset = std::exchange(base.constant, 0);
  const int64_t scale =
      base.terms[0].coefficient > 0 ? base.Content() : -base.Content();
  for (Polynomial::Term& term : base.terms) term.coefficient /= scale;
  const Dim base_dim = base.ToDim();
  if (!base_dim.is_symbolic()) return std::nullopt;
  return Affine{scale, base_dim.expr(), offset};
}

Dims FactorsOf(const DimExpr* monomial) {
  return monomial->kind == Kind::kProduct ? monomial->operands
                                          : Dims{Dim::FromExpr(monomial)};
}

Dim MonomialOf(const Dims& atoms) {
  if (atoms.size() < 2) return atoms.empty() ? Dim(1) : atoms[0];
  return atoms[0].expr()->table->Intern(Kind::kProduct, atoms);
}

}  // namespace opforge
