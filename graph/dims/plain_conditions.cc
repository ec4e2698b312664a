#include "graph/dims/plain_conditions.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "graph/dims/dim_expr.h"
#include "graph/dims/dim_table.h"
#include "graph/dims/implication.h"

namespace opforge {
namespace {

// Somewhat below a billion, as a slice's start is subtracted from its end.
constexpr int64_t kHugeBound = 900'000'000;
constexpr int64_t kMaxRemainderCases = 4096;

Dim DropHugeBounds(Dim dim) {
  using Kind = DimExpr::Kind;
  if (!dim.is_symbolic()) return dim;
  const DimExpr& expr = *dim.expr();
  if (expr.kind != Kind::kMin && expr.kind != Kind::kMax) {
    return Rebuild(expr, DropHugeBounds);
  }
  const auto is_huge = [&](Dim operand) {
    const int64_t constant = Polynomial(operand).constant;
    return expr.kind == Kind::kMin ? constant >= kHugeBound
                                   : constant <= -kHugeBound;
  };
  const auto* modest =
      std::find_if_not(expr.operands.begin(), expr.operands.end(), is_huge);
  if (modest == expr.operands.end()) return dim;
  return Rebuild(expr, [&](Dim operand) {
    return DropHugeBounds(is_huge(operand) ? *modest : operand);
  });
}

bool HasProductOfDims(Dim dim) {
  if (!dim.is_symbolic()) return false;
  const Dims& operands = dim.expr()->operands;
  return IsKind(dim, DimExpr::Kind::kProduct) ||
         (IsKind(dim, DimExpr::Kind::kFloorDiv) && operands[1].is_symbolic()) ||
         std::any_of(operands.begin(), operands.end(), HasProductOfDims);
}

// A step of `symbol` that every constant division in `dim` takes exactly.
int64_t PeriodIn(Dim dim, Dim symbol) {
  if (!Mentions(dim, symbol)) return 1;
  const Dims& operands = dim.expr()->operands;
  int64_t period = 1;
  for (const Dim operand : operands) {
    period = std::min(std::lcm(period, PeriodIn(operand, symbol)),
                      kMaxRemainderCases + 1);
  }
  if (IsKind(dim, DimExpr::Kind::kFloorDiv) && operands[1].is_constant()) {
    period *= std::min(operands[1].value(), kMaxRemainderCases + 1);
  }
  return period;
}

// One size, split into cases by its remainder.
struct SplitSize {
  // With the symbol at 0, 1, 2 and so on, this gives each size of the case.
  Dim SizesWith(int64_t rest) const {
    return (symbol + CeilDivide(least - rest, period)) * period + rest;
  }

  Dim symbol;
  int64_t least = 1;
  int64_t period = 1;
  // For each remainder, whether the conditions hold in some case that has it.
  std::vector<bool> allowed;
};

std::vector<SplitSize> SplitSizesOf(absl::Span<const Condition> conditions,
                                    absl::Span<const Condition> context) {
  Dims sides;
  for (const Condition& each : conditions) {
    sides.insert(sides.end(), {each.left, each.right});
  }
  std::vector<SplitSize> sizes;
  for (const DimExpr* symbol : SymbolsOf(sides)) {
    sizes.push_back({.symbol = Dim::FromExpr(symbol)});
  }
  std::sort(sizes.begin(), sizes.end(), [](const auto& a, const auto& b) {
    return Precedes(a.symbol, b.symbol);
  });
  const Supposition supposed(*sizes[0].symbol.expr()->table, context);
  for (SplitSize& size : sizes) {
    size.least = std::max<int64_t>(BoundsOf(size.symbol).lower, 1);
    for (const Dim side : sides) {
      size.period = std::min(std::lcm(size.period, PeriodIn(side, size.symbol)),
                             kMaxRemainderCases + 1);
    }
  }
  return sizes;
}

// Whether all of the conditions hold at every size of one case, or at none.
Truth ProveCase(absl::Span<const Condition> conditions,
                absl::Span<const SplitSize> sizes,
                absl::Span<const int64_t> rests) {
  const auto in_case = [&](const DimExpr& symbol) {
    size_t i = 0;
    while (sizes[i].symbol.expr() != &symbol) ++i;
    return sizes[i].SizesWith(rests[i]);
  };
  std::vector<Condition> open;
  for (const auto& [relation, left, right] : conditions) {
    const Condition each = {relation, Substitute(left, in_case),
                            Substitute(right, in_case)};
    if (!Holds(each)) open.push_back(each);
  }
  if (open.empty()) return Truth::kYes;
  DimTable& table = *sizes[0].symbol.expr()->table;
  for (int order = 0; order < 2; ++order) {
    if (Supposition(table, open).is_refuted()) return Truth::kNo;
    std::reverse(open.begin(), open.end());
  }
  return Truth::kUnknown;
}

// A condition that allows just these remainders, if they follow each other.
std::optional<Condition> RemainderCondition(const SplitSize& size) {
  const std::vector<bool>& allowed = size.allowed;
  auto modulus = int64_t{1};
  while (
      size.period % modulus != 0 ||
      !std::equal(allowed.begin() + modulus, allowed.end(), allowed.begin())) {
    ++modulus;
  }
  if (modulus == 1) return Equal(0, 0);
  std::vector<int64_t> starts;
  for (int64_t rest = 0; rest < modulus; ++rest) {
    if (allowed[rest] && !allowed[(rest + modulus - 1) % modulus]) {
      starts.push_back(rest);
    }
  }
  if (starts.size() != 1) return std::nullopt;
  const int64_t count =
      std::count(allowed.begin(), allowed.begin() + modulus, true);
  const Dim rest = FloorMod(size.symbol - starts[0], modulus);
  return count == 1 ? Equal(rest, 0) : LessEqual(rest, count - 1);
}

}  // namespace

Condition WithoutHugeBounds(const Condition& condition) {
  return {condition.relation, DropHugeBounds(condition.left),
          DropHugeBounds(condition.right)};
}

Condition WithoutCommonFactors(const Condition& condition) {
  if (condition.relation != Condition::Relation::kEqual) return condition;
  Dim difference = condition.left - condition.right;
  const Polynomial sum(difference);
  if (sum.terms.empty()) return condition;
  Dims factors = {std::gcd(sum.Content(), sum.constant)};
  // In a single term, it is one of the factors that has to be 0.
  for (const Dim atom : FactorsOf(sum.terms[0].monomial)) {
    if (sum.terms.size() > 1 && IsKind(atom, DimExpr::Kind::kSymbol)) {
      factors.push_back(atom);
    }
  }
  Condition plain = condition;
  for (const Dim factor : factors) {
    const std::optional<Dim> rest = DivideExactly(difference, factor);
    if (factor == 1 || !rest) continue;
    const std::optional<Dim> left = DivideExactly(plain.left, factor);
    const std::optional<Dim> right = DivideExactly(plain.right, factor);
    difference = *rest;
    plain = left && right ? Equal(*left, *right) : Equal(difference, 0);
  }
  return Prove(plain) == Truth::kUnknown ? plain : condition;
}

bool IsNonlinear(const Condition& condition) {
  return HasProductOfDims(condition.left) || HasProductOfDims(condition.right);
}

std::optional<std::vector<Condition>> AsRemainders(
    absl::Span<const Condition> conditions,
    absl::Span<const Condition> context) {
  std::vector<SplitSize> sizes = SplitSizesOf(conditions, context);
  int64_t cases = 1;
  for (SplitSize& size : sizes) {
    cases *= size.period;
    if (cases > kMaxRemainderCases || size.least > kHugeBound)
      return std::nullopt;
    size.allowed.resize(size.period);
  }
  if (cases == 1) return std::nullopt;
  int64_t num_allowed = 0;
  std::vector<int64_t> rests(sizes.size());
  for (int64_t number = 0; number < cases; ++number) {
    int64_t digits = number;
    for (size_t i = 0; i < sizes.size(); digits /= sizes[i++].period) {
      rests[i] = digits % sizes[i].period;
    }
    const Truth truth = ProveCase(conditions, sizes, rests);
    if (truth == Truth::kUnknown) return std::nullopt;
    if (truth == Truth::kNo) continue;
    ++num_allowed;
    for (size_t i = 0; i < sizes.size(); ++i) sizes[i].allowed[rests[i]] = true;
  }
  // The sizes are independent if every mix of their remainders is allowed.
  int64_t mixes = 1;
  std::vector<Condition> plain;
  for (const SplitSize& size : sizes) {
    mixes *= std::count(size.allowed.begin(), size.allowed.end(), true);
    const std::optional<Condition> remainder = RemainderCondition(size);
    if (!remainder) return std::nullopt;
    if (!Holds(*remainder)) plain.push_back(*remainder);
  }
  if (num_allowed == 0 || num_allowed != mixes) return std::nullopt;
  return plain;
}

}  // namespace opforge
