#include "shape_infer/run_conditions.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graph/base/hash_table.h"
#include "graph/dims/alternatives.h"
#include "graph/dims/constraints.h"
#include "graph/dims/dim_table.h"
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

// Whether the requirement at `index` follows from the others.
bool IsImplied(absl::Span<const Requirement> requirements, size_t index,
               DimTable& table) {
  table.Rollback(0);
  const Condition& tested = requirements[index].condition;
  // No one alternative need follow. So suppose that all fail, and see whether
  // that refutes another requirement.
  const bool by_refuting = HasAlternatives(tested);
  if (by_refuting) AssumeIfOpen(LessEqual(1, tested.left), table);
  // Backwards, so that the plainer conditions of later nodes lead.
  for (size_t other = requirements.size(); other-- > 0;) {
    if (other == index) continue;
    const Condition& condition = requirements[other].condition;
    if (by_refuting && Prove(condition) == Truth::kNo) return true;
    AssumeIfOpen(condition, table);
  }
  return Holds(tested);
}

void DropImplied(std::vector<Requirement>& requirements, DimTable& table) {
  if (requirements.size() > kMaxCompared) return;
  for (size_t i = 0; i < requirements.size();) {
    if (IsImplied(requirements, i, table)) {
      requirements.erase(requirements.begin() + static_cast<ptrdiff_t>(i));
    } else {
      ++i;
    }
  }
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
    // Alternatives often fit no pattern where the other requirements do.
    auto rest = std::stable_partition(
        group.begin(), group.end(),
        [](const auto& each) { return !HasAlternatives(each.condition); });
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
