#include "graph/dims/constraints.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "graph/dims/dim_formula.h"
#include "graph/dims/formula.h"
#include "graph/status.h"

namespace opforge {
namespace {

using FindDim = absl::FunctionRef<absl::StatusOr<Dim>(absl::string_view)>;

// No bound above this is sought. It leaves room for the products of a formula.
constexpr int64_t kLargestSoughtBound = int64_t{1} << 40;
// A bound passes through one more relation in each round.
constexpr size_t kMaxBoundRounds = 16;

absl::StatusOr<Dim> ReadSide(const Formula& side, FindDim find) {
  Dims symbols;
  const auto slot_of = [&](absl::string_view,
                           absl::string_view name) -> absl::StatusOr<int> {
    OPFORGE_ASSIGN_OR_RETURN(symbols.emplace_back(), find(name));
    return static_cast<int>(symbols.size()) - 1;
  };
  absl::string_view text = side.text;
  OPFORGE_ASSIGN_OR_RETURN(const DimFormula formula,
                           DimFormula::Consume(text, slot_of));
  const Dim dim = formula.Evaluate([&](int slot) { return symbols[slot]; });
  if (!dim.is_unknown()) return dim;
  return Invalid("'", side.text, "' divides by 0, or is too large");
}

absl::Status ReadComparisons(const Formula& test, FindDim find,
                             std::vector<Condition>& constraints) {
  if (test.kind == Formula::Kind::kAnd) {
    for (const Formula& part : test.operands) {
      OPFORGE_RETURN_IF_ERROR(ReadComparisons(part, find, constraints));
    }
    return absl::OkStatus();
  }
  if (test.kind != Formula::Kind::kCompare) {
    return Invalid("expected a comparison, such as 'seq <= 2048'");
  }
  OPFORGE_ASSIGN_OR_RETURN(Dim left, ReadSide(test.operands[0], find));
  for (const Formula& side : absl::MakeSpan(test.operands).subspan(1)) {
    OPFORGE_ASSIGN_OR_RETURN(const Dim right, ReadSide(side, find));
    const Condition constraint =
        ConditionOf(side.comparison, std::exchange(left, right), right);
    const Truth truth = Prove(constraint);
    if (truth == Truth::kNo || constraint.left.is_unknown() ||
        constraint.right.is_unknown()) {
      return Invalid("it holds at no size");
    }
    if (truth == Truth::kUnknown) constraints.push_back(constraint);
  }
  return absl::OkStatus();
}

// Oldest first, so that nothing depends on addresses.
Dims SymbolsIn(absl::Span<const Condition> constraints) {
  std::map<int, Dim> by_age;
  for (const Condition& constraint : constraints) {
    for (const Dim side : {constraint.left, constraint.right}) {
      ForEachSymbol(side, [&](const DimExpr& symbol) {
        by_age[symbol.id] = Dim::FromExpr(&symbol);
      });
    }
  }
  Dims symbols;
  for (const auto& [id, symbol] : by_age) symbols.push_back(symbol);
  return symbols;
}

bool IsRelation(const Condition& constraint) {
  return SymbolsIn({constraint}).size() > 1;
}

// Finds by bisection the least size from which on `symbol` breaks `constraint`.
// So `batch*seq <= 4096` bounds `seq` where `batch >= 1`. Says if that is news.
bool TightenUpperBound(Dim symbol, const Condition& constraint,
                       DimTable& table) {
  if (table.Resolve(symbol) != symbol) return false;
  const auto breaks_from = [&](int64_t size) {
    const size_t checkpoint = table.Checkpoint();
    table.Assume(LessEqual(size, symbol));
    const bool breaks = Prove(constraint) == Truth::kNo;
    table.Rollback(checkpoint);
    return breaks;
  };
  int64_t allowed = BoundsOf(symbol).lower;
  int64_t refused = std::min(BoundsOf(symbol).upper, kLargestSoughtBound);
  if (allowed < 0 || allowed >= refused || !breaks_from(refused)) return false;
  while (refused - allowed > 1) {
    const int64_t middle = allowed + (refused - allowed) / 2;
    (breaks_from(middle) ? refused : allowed) = middle;
  }
  table.Assume(LessEqual(symbol, allowed));
  return true;
}

absl::Status AssumeOne(const Condition& constraint, DimTable& table) {
  const Truth truth = Prove(constraint);
  if (truth == Truth::kUnknown) table.Assume(constraint);
  if (truth != Truth::kNo) return absl::OkStatus();
  const Condition now = {constraint.relation, table.Resolve(constraint.left),
                         table.Resolve(constraint.right)};
  return Invalid("the constraint ", constraint.ToString(),
                 now.left.is_constant() && now.right.is_constant()
                     ? absl::StrCat(" fails, as it comes to ", now.ToString())
                     : " contradicts the other constraints or sizes");
}

absl::Status AssumeAll(absl::Span<const Condition> constraints,
                       DimTable& table) {
  // A relation that is a fact can no longer be refuted, so the ranges and the
  // bounds that follow from them come first.
  for (const Condition& constraint : constraints) {
    if (!IsRelation(constraint)) {
      OPFORGE_RETURN_IF_ERROR(AssumeOne(constraint, table));
    }
  }
  bool tightened = true;
  for (size_t round = 0; tightened && round < kMaxBoundRounds; ++round) {
    tightened = false;
    for (const Condition& constraint : constraints) {
      if (Prove(constraint) != Truth::kUnknown) continue;
      for (const Dim symbol : SymbolsIn({constraint})) {
        tightened |= TightenUpperBound(symbol, constraint, table);
      }
    }
  }
  for (const Condition& constraint : constraints) {
    OPFORGE_RETURN_IF_ERROR(AssumeOne(constraint, table));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Condition>> ParseConstraints(absl::string_view text,
                                                        DimTable& table,
                                                        FindDim find) {
  table.Rollback(0);
  OPFORGE_ASSIGN_OR_RETURN(const Formula test,
                           ConsumeFormula(text, Grammar::kTest));
  text = absl::StripLeadingAsciiWhitespace(text);
  if (!text.empty()) return Invalid("unexpected '", text, "'");
  std::vector<Condition> constraints;
  OPFORGE_RETURN_IF_ERROR(ReadComparisons(test, find, constraints));
  return constraints;
}

absl::Status AssumeConstraints(DimTable& table) {
  return AssumeAll(table.constraints(), table);
}

absl::Status SubstituteInConstraints(
    DimTable& table, absl::FunctionRef<Dim(const DimExpr&)> value_of) {
  if (table.constraints().empty()) return absl::OkStatus();
  table.Rollback(0);
  std::vector<Condition> kept;
  for (const Condition& old : table.constraints()) {
    const Condition now = {old.relation, Substitute(old.left, value_of),
                           Substitute(old.right, value_of)};
    if (now.left.is_unknown() || now.right.is_unknown()) continue;
    const Truth truth = Prove(now);
    if (truth == Truth::kNo) {
      return Invalid("the constraint ", old.ToString(),
                     " fails, as it comes to ", now.ToString());
    }
    if (truth == Truth::kUnknown && !absl::c_linear_search(kept, now)) {
      kept.push_back(now);
    }
  }
  table.constraints() = std::move(kept);
  return absl::OkStatus();
}

std::vector<Condition> ConstraintsOn(const HashSet<const DimExpr*>& symbols,
                                     absl::Span<const Condition> constraints,
                                     DimTable& table) {
  const auto is_left = [&](Dim symbol) {
    return symbols.contains(symbol.expr());
  };
  std::vector<Condition> kept;
  for (const Condition& constraint : constraints) {
    if (absl::c_all_of(SymbolsIn({constraint}), is_left)) {
      kept.push_back(constraint);
    }
  }
  table.Rollback(0);
  if (kept.size() == constraints.size()) return kept;

  std::vector<Condition> bounds;
  AssumeAll(constraints, table).IgnoreError();
  for (const Dim symbol : SymbolsIn(constraints)) {
    if (!is_left(symbol)) continue;
    const auto [least, most] = BoundsOf(symbol);
    if (least > 0) bounds.push_back(LessEqual(least, symbol));
    if (most != Interval::kNoUpper) bounds.push_back(LessEqual(symbol, most));
  }
  table.Rollback(0);
  AssumeAll(kept, table).IgnoreError();
  for (const Condition& bound : bounds) {
    if (!Holds(bound)) kept.push_back(bound);
  }
  table.Rollback(0);
  return kept;
}

}  // namespace opforge
