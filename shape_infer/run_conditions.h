#ifndef OPFORGE_SHAPE_INFER_RUN_CONDITIONS_H_
#define OPFORGE_SHAPE_INFER_RUN_CONDITIONS_H_

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "graph/ir.h"
#include "shape_infer/shape_inference.h"

#pragma GCC visibility push(default)

namespace opforge {

// Something that the sizes of a graph's inputs must satisfy for it to run.
struct RunCondition {
  // A Python expression, such as "height % 32 == 0".
  std::string text;
  // A node that needs it, and why.
  const Node* node;
  const char* rule;
};

// The requirements of the latest inference of `graph` that bear on its inputs'
// sizes alone, simplified, and without those that follow from others.
std::vector<RunCondition> SummarizeRequirements(
    Graph& graph, absl::Span<const Requirement> requirements);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_SHAPE_INFER_RUN_CONDITIONS_H_
