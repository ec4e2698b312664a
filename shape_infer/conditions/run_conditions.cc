#include "shape_infer/run_conditions.h"

#include <algorithm>
#include <map>

#include "graph/base/hash_table.h"
#include "graph/dims/dim_table.h"
#include "shape_infer/conditions/size_pattern.h"

namespace opforge {
namespace {

// Testing each condition against all the others takes quadratic time.
constexpr size_t kMaxCompared = 200;

// The symbols of `condition` by age; none if inference made one of them up.
std::map<int, Dim> InputSymbolsOf(const Condition& condition) {
  std::map<int, Dim> symbols;
  bool invented = false;
  for (const Dim side : {condition.left, condition.right}) {
    ForEachSymbol(side, [&](const DimExpr& symbol) {
      symbols[symbol.id] = Dim::FromExpr(&symbol);
      invented |= symbol.invented;
    });
  }
  return invented ? std::map<int, Dim>() : symbols;
}

void AssumeIfOpen(const Condition& condition, DimTable& table) {
  if (Prove(condition) == Truth::kUnknown) table.Assume(condition);
}

void DropImplied(std::vector<Requirement>& requirements, DimTable& table) {
  if (requirements.size() > kMaxCompared) return;
  for (size_t i = 0; i < requirements.size();) {
    table.Rollback(0);
    // Backwards, so that the plainer conditions of later nodes lead.
    for (size_t other = requirements.size(); other-- > 0;) {
      if (other != i) AssumeIfOpen(requirements[other].condition, table);
    }
    if (Holds(requirements[i].condition)) {
      requirements.erase(requirements.begin() + static_cast<ptrdiff_t>(i));
    } else {
      ++i;
    }
  }
}

// "0 <= n - k" reads better as "k <= n".
Condition Balanced(const Condition& condition) {
  if (condition.relation > Condition::Relation::kLessEqual) return condition;
  const Polynomial difference(condition.right - condition.left);
  Polynomial left;
  Polynomial right;
  for (const Polynomial::Term& term : difference.terms) {
    // It may be part of a remainder.
    if (term.monomial->kind == DimExpr::Kind::kFloorDiv) return condition;
    (term.coefficient < 0 ? left : right)
        .AddTerm(std::abs(term.coefficient), term.monomial);
  }
  if (difference.overflowed || difference.terms.empty()) return condition;
  const bool on_left =
      left.terms.empty() || (difference.constant < 0 && !right.terms.empty());
  return {condition.relation,
          left.ToDim() - (on_left ? difference.constant : 0),
          right.ToDim() + (on_left ? 0 : difference.constant)};
}

}  // namespace

std::vector<RunCondition> SummarizeRequirements(
    Graph& graph, absl::Span<const Requirement> requirements) {
  std::vector<Requirement> kept;
  HashSet<Condition> seen;
  for (const Requirement& requirement : requirements) {
    if (!InputSymbolsOf(requirement.condition).empty() &&
        seen.insert(requirement.condition).second) {
      kept.push_back(requirement);
    }
  }
  DimTable& table = graph.dim_table();
  DropImplied(kept, table);
  table.Rollback(0);

  std::map<int, std::pair<Dim, std::vector<Requirement>>> by_symbol;
  std::vector<Requirement> others;
  for (const Requirement& requirement : kept) {
    const std::map<int, Dim> symbols = InputSymbolsOf(requirement.condition);
    if (symbols.size() == 1) {
      auto& [symbol, group] = by_symbol[symbols.begin()->first];
      symbol = symbols.begin()->second;
      group.push_back(requirement);
    } else {
      others.push_back(requirement);
    }
  }
  std::vector<RunCondition> summary;
  for (const auto& [id, entry] : by_symbol) {
    const auto& [symbol, group] = entry;
    std::vector<Condition> conditions;
    for (const Requirement& each : group) conditions.push_back(each.condition);
    const auto clauses = DescribeSizes(symbol, conditions);
    if (!clauses) {
      others.insert(others.end(), group.begin(), group.end());
      continue;
    }
    for (const auto& [text, source] : *clauses) {
      summary.push_back({text, group[source].node, group[source].rule});
    }
  }
  for (const auto& [condition, node, rule] : others) {
    summary.push_back({Balanced(condition).ToString(), node, rule});
  }
  for (const Requirement& requirement : requirements) {
    AssumeIfOpen(requirement.condition, table);
  }
  return summary;
}

}  // namespace opforge
