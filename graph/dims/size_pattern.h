#ifndef OPFORGE_GRAPH_DIMS_SIZE_PATTERN_H_
#define OPFORGE_GRAPH_DIMS_SIZE_PATTERN_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "graph/dims/condition.h"

namespace opforge {

struct SizeClause {
  std::string text;
  // The first of the conditions that rules out a size that `text` does.
  size_t source;
};

// Restates `conditions`, which mention no symbol but `symbol`, as bounds and a
// remainder: {"height >= 32", "height % 32 == 0"}. Nothing if the sizes that
// they allow form no such pattern. The table must hold no facts.
std::optional<std::vector<SizeClause>> DescribeSizes(
    Dim symbol, absl::Span<const Condition> conditions);

}  // namespace opforge

#endif  // OPFORGE_GRAPH_DIMS_SIZE_PATTERN_H_
