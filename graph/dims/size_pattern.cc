// Sums, constant divisions, min and max of one symbol repeat with a fixed
// period once the symbol is large. So trying every size up to there shows
// exactly which are allowed, however tangled the conditions are.

#include "graph/dims/size_pattern.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graph/dims/dim_expr.h"

namespace opforge {
namespace {

constexpr int64_t kMaxSizesTried = 1 << 16;
// Keeps the sizes that are tried far from overflow.
constexpr int64_t kMaxFirstSize = int64_t{1} << 48;
constexpr size_t kMaxListed = 4;

// How an expression behaves for large sizes.
struct Rhythm {
  // Both are capped, to keep clear of overflow.
  void Merge(const Rhythm& other) {
    period = std::min(std::lcm(period, other.period), kMaxSizesTried);
    offset = std::min(offset + other.offset, kMaxSizesTried);
  }

  int64_t period = 1;
  // It lies within this of a straight line through 0, once it has settled.
  int64_t offset = 0;
};

int64_t CappedMagnitude(Dim constant) {
  return std::abs(
      std::clamp(constant.value(), -kMaxSizesTried, kMaxSizesTried));
}

Rhythm RhythmOf(Dim dim) {
  if (dim.is_constant()) return {1, CappedMagnitude(dim)};
  const DimExpr& expr = *dim.expr();
  const Dims& operands = expr.operands;
  Rhythm rhythm;
  if (expr.kind == DimExpr::Kind::kSum) {
    rhythm = RhythmOf(operands[0]);
    for (size_t i = 1; i < operands.size(); i += 2) {
      Rhythm term = RhythmOf(operands[i + 1]);
      term.offset *= CappedMagnitude(operands[i]);
      rhythm.Merge(term);
    }
  } else if (expr.kind == DimExpr::Kind::kFloorDiv &&
             operands[1].is_constant()) {
    const Rhythm inner = RhythmOf(operands[0]);
    rhythm.Merge(
        {inner.period * CappedMagnitude(operands[1]), inner.offset + 1});
  } else if (expr.kind == DimExpr::Kind::kFloorDiv ||
             expr.kind == DimExpr::Kind::kProduct) {
    rhythm.period = kMaxSizesTried;
  } else {
    for (const Dim operand : operands) rhythm.Merge(RhythmOf(operand));
  }
  return rhythm;
}

bool HoldsAt(const Condition& condition, int64_t size) {
  const auto value_of = [size](const DimExpr&) { return Dim(size); };
  return Holds({condition.relation, Substitute(condition.left, value_of),
                Substitute(condition.right, value_of)});
}

// Narrows `range` if `condition` is a plain bound on the symbol, of any size.
bool TakeAsBound(const Condition& condition, Dim symbol, Interval& range) {
  const std::optional<Affine> slack =
      Affine::Of(condition.right - condition.left);
  if (condition.relation != Condition::Relation::kLessEqual || !slack ||
      slack->base != symbol.expr() || slack->offset == Interval::kNoLower) {
    return false;
  }
  if (slack->scale > 0) {
    range.lower =
        std::max(range.lower, CeilDivide(-slack->offset, slack->scale));
  } else {
    range.upper =
        std::min(range.upper, FloorDivide(slack->offset, -slack->scale));
  }
  return true;
}

// The sizes from `first` on, and whether each is allowed.
struct Trial {
  bool Allows(int64_t size) const { return allowed[size - first]; }

  int64_t first;
  std::vector<bool> allowed;
};

// Which remainders are allowed, for the least modulus that fits `range`.
std::vector<bool> FindRemainders(const Trial& trial, Interval range,
                                 int64_t period) {
  for (int64_t modulus = 1; modulus <= period; ++modulus) {
    if (period % modulus != 0 ||
        (modulus > 1 && modulus > range.upper - range.lower)) {
      continue;
    }
    bool repeats = true;
    for (int64_t size = range.lower; repeats && size + modulus <= range.upper;
         ++size) {
      repeats = trial.Allows(size) == trial.Allows(size + modulus);
    }
    if (!repeats) continue;
    std::vector<bool> remainders(modulus);
    for (int64_t size = range.lower; size < range.lower + modulus; ++size) {
      remainders[size % modulus] = trial.Allows(size);
    }
    return remainders;
  }
  return {};
}

std::string AmongText(const std::string& subject,
                      const std::vector<int64_t>& values, bool negate) {
  if (values.size() == 1)
    return absl::StrCat(subject, negate ? " != " : " == ", values[0]);
  return absl::StrCat(subject, negate ? " not in (" : " in (",
                      absl::StrJoin(values, ", "), ")");
}

std::optional<std::string> RemainderText(const std::string& name,
                                         const std::vector<bool>& remainders) {
  const auto modulus = static_cast<int64_t>(remainders.size());
  std::vector<int64_t> in;
  std::vector<int64_t> out;
  std::vector<int64_t> starts;
  for (int64_t rest = 0; rest < modulus; ++rest) {
    (remainders[rest] ? in : out).push_back(rest);
    if (remainders[rest] && !remainders[(rest + modulus - 1) % modulus]) {
      starts.push_back(rest);
    }
  }
  if (std::min(in.size(), out.size()) <= kMaxListed) {
    const bool negate = out.size() < in.size();
    return AmongText(absl::StrCat(name, " % ", modulus), negate ? out : in,
                     negate);
  }
  if (starts.size() != 1) return std::nullopt;
  return absl::StrCat(
      starts[0] == 0 ? name : absl::StrCat("(", name, " - ", starts[0], ")"),
      " % ", modulus, " < ", in.size());
}

struct Clause {
  std::string text;
  // A size that it rules out.
  int64_t witness;
};

// `range` has allowed sizes at both ends, but may go on past the trial. It is
// extended down over those of the `extras` that fit its remainders.
std::optional<std::vector<Clause>> PatternClauses(
    const std::string& name, const Trial& trial, Interval range, int64_t period,
    std::vector<int64_t>& extras) {
  if (range.lower == range.upper)
    return {{{absl::StrCat(name, " == ", range.lower), range.lower + 1}}};
  const int64_t last = std::min<int64_t>(
      range.upper,
      trial.first + static_cast<int64_t>(trial.allowed.size()) - 1);
  const std::vector<bool> remainders =
      FindRemainders(trial, {range.lower, last}, period);
  if (remainders.empty()) return std::nullopt;
  const auto modulus = static_cast<int64_t>(remainders.size());
  for (int64_t size = range.lower - 1; modulus > 1 && size >= 0; --size) {
    if (!remainders[size % modulus]) continue;
    if (std::erase(extras, size) == 0) break;
    range.lower = size;
  }
  const auto first_with = [&](bool allowed) {
    return std::find(remainders.begin(), remainders.end(), allowed) -
           remainders.begin();
  };
  std::vector<Clause> clauses;
  if (range.lower > first_with(true)) {
    clauses.push_back(
        {absl::StrCat(name, " >= ", range.lower),
         std::max<int64_t>(range.lower - modulus, first_with(true))});
  }
  if (range.upper != Interval::kNoUpper) {
    clauses.push_back(
        {absl::StrCat(name, " <= ", range.upper),
         range.upper + std::min(modulus, Interval::kNoUpper - range.upper)});
  }
  if (modulus > 1) {
    const std::optional<std::string> text = RemainderText(name, remainders);
    if (!text) return std::nullopt;
    clauses.push_back({*text, CeilDivide(range.lower, modulus) * modulus +
                                  first_with(false)});
  }
  return clauses;
}

// Widens `clauses`, which start at `first`, to the `extras` below that.
std::vector<Clause> AdmitExtras(const std::string& name,
                                const std::vector<int64_t>& extras,
                                int64_t first, std::vector<Clause> clauses) {
  const auto append = [](std::string* out, const Clause& clause) {
    out->append(clause.text);
  };
  const std::string text = absl::StrJoin(clauses, " and ", append);
  if (absl::StrContains(text, "%") || absl::StrContains(text, "==") ||
      first - extras[0] > static_cast<int64_t>(2 * extras.size())) {
    return {{absl::StrCat(text, " or ", AmongText(name, extras, false)),
             clauses.back().witness}};
  }
  std::vector<int64_t> holes;
  for (int64_t size = extras[0]; size < first; ++size) {
    if (!std::binary_search(extras.begin(), extras.end(), size))
      holes.push_back(size);
  }
  clauses[0] = {AmongText(name, holes, true), holes[0]};
  if (extras[0] > 0)
    clauses.insert(clauses.begin(), {absl::StrCat(name, " >= ", extras[0]), 0});
  return clauses;
}

std::vector<SizeClause> WithSources(const std::vector<Clause>& clauses,
                                    absl::Span<const Condition> conditions) {
  std::vector<SizeClause> result;
  for (const Clause& clause : clauses) {
    size_t source = 0;
    while (source + 1 < conditions.size() &&
           HoldsAt(conditions[source], clause.witness))
      ++source;
    result.push_back({clause.text, source});
  }
  return result;
}

}  // namespace

std::optional<std::vector<SizeClause>> DescribeSizes(
    Dim symbol, absl::Span<const Condition> conditions) {
  Interval range = {.lower = 0};
  std::vector<Condition> tangled;
  int64_t period = 1;
  int64_t offset = 0;
  for (const Condition& condition : conditions) {
    if (TakeAsBound(condition, symbol, range)) continue;
    tangled.push_back(condition);
    Rhythm rhythm = RhythmOf(condition.left);
    rhythm.Merge(RhythmOf(condition.right));
    period = std::min(std::lcm(period, rhythm.period), kMaxSizesTried);
    offset = std::max(offset, rhythm.offset);
  }
  if (range.lower > std::min(range.upper, kMaxFirstSize)) return std::nullopt;
  // Two lines of different slope part by at least 1 in each period.
  const int64_t settled = (offset + 2) * period;
  const int64_t count =
      std::min(settled + 2 * period, range.upper - range.lower) + 1;
  if (count > kMaxSizesTried || count <= 0) return std::nullopt;

  Trial trial = {range.lower, std::vector<bool>(count)};
  std::vector<int64_t> sizes;
  for (int64_t i = 0; i < count; ++i) {
    trial.allowed[i] = std::all_of(
        tangled.begin(), tangled.end(),
        [&](const Condition& each) { return HoldsAt(each, trial.first + i); });
    if (trial.allowed[i]) sizes.push_back(trial.first + i);
  }
  if (sizes.empty()) return std::nullopt;
  if (sizes.back() <= trial.first + settled ||
      trial.first + count - 1 == range.upper) {
    range.upper = sizes.back();
  }

  // Broadcasting lets a few tiny sizes through that are outside the pattern.
  const std::string name = symbol.ToOperand();
  std::vector<int64_t> extras;
  for (const int64_t size : sizes) {
    std::vector<int64_t> outside = extras;
    auto clauses =
        PatternClauses(name, trial, {size, range.upper}, period, outside);
    if (clauses && !outside.empty())
      clauses = AdmitExtras(name, outside, size, *clauses);
    if (clauses) return WithSources(*clauses, conditions);
    if (extras.size() == kMaxListed) break;
    extras.push_back(size);
  }
  return std::nullopt;
}

}  // namespace opforge
