#include "shape_infer/run_conditions.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graph/base/hash_table.h"
#include "graph/dims/alternatives.h"
#include "graph/dims/constraints.h"
#include "graph/dims/dim_table.h"
#include "graph/dims/implication.h"
#include "graph/dims/plain_conditions.h"
#include "graph/dims/size_pattern.h"
#include "graph/evaluation/narrow_types.h"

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

// Backwards, so that the plainer conditions of later nodes lead as premises.
std::vector<Condition> ConditionsOf(
    absl::Span<const Requirement> requirements) {
  std::vector<Condition> conditions;
  for (auto each = requirements.rbegin(); each != requirements.rend(); ++each) {
    conditions.push_back(each->condition);
  }
  return conditions;
}

// Drops, in one pass, those that plainly follow from later ones.
void DropSuperseded(std::vector<Requirement>& requirements, DimTable& table) {
  std::reverse(requirements.begin(), requirements.end());
  std::erase_if(requirements, [&](const Requirement& each) {
    const bool holds = Holds(each.condition);
    AssumeIfOpen(each.condition, table);
    return holds;
  });
  std::reverse(requirements.begin(), requirements.end());
  table.Rollback(0);
}

void DropImplied(std::vector<Requirement>& requirements, DimTable& table) {
  if (requirements.size() > kMaxCompared) DropSuperseded(requirements, table);
  if (requirements.size() > kMaxCompared) return;
  for (ptrdiff_t i = 0; i < std::ssize(requirements);) {
    std::vector<Condition> others = ConditionsOf(requirements);
    others.erase(others.end() - 1 - i);
    if (Implies(table, others, requirements[i].condition)) {
      requirements.erase(requirements.begin() + i);
    } else {
      ++i;
    }
  }
}

bool IsEqualityOfProducts(const Requirement& requirement) {
  return requirement.condition.relation == Condition::Relation::kEqual &&
         IsNonlinear(requirement.condition);
}

// Puts remainders in place of the requirement at `index`, and of all that are
// `tangled` with it. Says whether there were such remainders.
bool RestateAsRemainders(std::vector<Requirement>& requirements, size_t index,
                         absl::FunctionRef<bool(const Requirement&)> tangled) {
  const Requirement source = requirements[index];
  std::vector<Requirement> group;
  std::vector<Requirement> rest;
  std::partition_copy(requirements.begin(), requirements.end(),
                      std::back_inserter(group), std::back_inserter(rest),
                      tangled);
  const auto remainders = AsRemainders(ConditionsOf(group), ConditionsOf(rest));
  if (!remainders) return false;
  for (const Condition& remainder : *remainders) {
    rest.push_back({remainder, source.node, source.rule});
  }
  requirements = std::move(rest);
  return true;
}

// A Reshape compares products of sizes, where its author meant that each of
// some sizes divides evenly. Says whether it restated any.
bool UntangleProducts(std::vector<Requirement>& requirements) {
  if (requirements.size() > kMaxCompared) return false;
  bool changed = false;
  for (size_t i = 0; i < requirements.size();) {
    const Condition condition = requirements[i].condition;
    const std::map<int, Dim> symbols = InputSymbolsOf(condition);
    const auto is_itself = [&](const Requirement& each) {
      return each.condition == condition;
    };
    const auto has_its_symbols = [&](const Requirement& each) {
      return IsEqualityOfProducts(each) &&
             InputSymbolsOf(each.condition) == symbols;
    };
    if (IsEqualityOfProducts(requirements[i]) &&
        (RestateAsRemainders(requirements, i, is_itself) ||
         RestateAsRemainders(requirements, i, has_its_symbols))) {
      changed = true;
      i = 0;
    } else {
      ++i;
    }
  }
  return changed;
}

// The requirements on the inputs' sizes alone, each stated plainly and once.
std::vector<Requirement> PlainRequirements(
    absl::Span<const Requirement> requirements) {
  std::vector<Requirement> plain;
  HashSet<Condition> seen;
  for (Requirement each : requirements) {
    if (InputSymbolsOf(each.condition).empty()) continue;
    if (!IsRangeRule(each.rule)) {
      each.condition = WithoutCommonFactors(WithoutHugeBounds(each.condition));
    }
    if (!InputSymbolsOf(each.condition).empty() &&
        seen.insert(each.condition).second)
      plain.push_back(each);
  }
  return plain;
}

// The conditions under which narrow types are exact come in great numbers and
// rarely matter, so each type gets one line: "max(h, w) <= 16777216".
void SummarizeRange(const ExactRange& range,
                    absl::Span<const Requirement> requirements,
                    std::vector<RunCondition>& summary) {
  std::vector<std::string> numbers;
  const Node* node = nullptr;
  for (const Requirement& each : requirements) {
    if (absl::string_view(each.rule) != range.rule) continue;
    if (node == nullptr) node = each.node;
    const Dim left = each.condition.left;
    for (const Dim number : IsKind(left, DimExpr::Kind::kMax)
                                ? left.expr()->operands
                                : Dims{left}) {
      std::string text = number.ToOperand();
      if (std::count(numbers.begin(), numbers.end(), text) == 0) {
        numbers.push_back(std::move(text));
      }
    }
  }
  if (numbers.empty()) return;
  const std::string largest =
      numbers.size() == 1
          ? numbers[0]
          : absl::StrCat("max(", absl::StrJoin(numbers, ", "), ")");
  summary.push_back(
      {absl::StrCat(largest, " <= ", range.greatest), node, range.rule});
}

// Restates requirements on one symbol as bounds and a remainder, if it can.
bool SummarizeSize(Dim symbol, absl::Span<const Requirement> requirements,
                   std::vector<RunCondition>& summary) {
  std::vector<Condition> conditions;
  for (const Requirement& each : requirements) {
    conditions.push_back(each.condition);
  }
  const auto clauses = DescribeSizes(symbol, conditions);
  if (!clauses) return false;
  for (const auto& [text, source] : *clauses) {
    summary.push_back(
        {text, requirements[source].node, requirements[source].rule});
  }
  return true;
}

}  // namespace

std::vector<RunCondition> SummarizeRequirements(
    Graph& graph, absl::Span<const Requirement> requirements) {
  DimTable& table = graph.dim_table();
  table.Rollback(0);
  std::vector<Requirement> kept = PlainRequirements(requirements);
  DropImplied(kept, table);
  if (UntangleProducts(kept)) DropImplied(kept, table);

  std::map<int, std::pair<Dim, std::vector<Requirement>>> by_symbol;
  std::vector<Requirement> others;
  for (const Requirement& requirement : kept) {
    if (IsRangeRule(requirement.rule)) continue;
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
  for (auto& [id, entry] : by_symbol) {
    auto& [symbol, group] = entry;
    if (SummarizeSize(symbol, group, summary)) continue;
    // Alternatives and powers often fit no pattern where the other requirements
    // do.
    auto rest =
        std::stable_partition(group.begin(), group.end(), [](const auto& each) {
          return !HasAlternatives(each.condition) &&
                 !IsNonlinear(each.condition);
        });
    const std::vector<Requirement> plain(group.begin(), rest);
    if (rest == group.end() || !SummarizeSize(symbol, plain, summary)) {
      rest = group.begin();
    }
    others.insert(others.end(), rest, group.end());
  }
  for (const auto& [condition, node, rule] : others) {
    summary.push_back({ReadableText(condition), node, rule});
  }
  SummarizeRange(kFloatRange, kept, summary);
  SummarizeRange(kInt32Range, kept, summary);
  AssumeConstraints(table).IgnoreError();
  for (const Requirement& requirement : requirements) {
    AssumeIfOpen(requirement.condition, table);
  }
  return summary;
}

}  // namespace opforge
