#include "shape_infer/run_conditions.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "graph/dim_table.h"

namespace opforge {

std::vector<RunCondition> SummarizeRequirements(
    Graph& /*graph*/, absl::Span<const Requirement> requirements) {
  std::vector<RunCondition> conditions;
  for (const auto& [condition, node, rule] : requirements) {
    const auto invented = [](Dim dim) {
      return dim.is_symbolic() && dim.expr()->invented;
    };
    if (invented(condition.left) || invented(condition.right)) continue;
    conditions.push_back({condition.ToString(), node, rule});
  }
  return conditions;
}

}  // namespace opforge
