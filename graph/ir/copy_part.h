#ifndef OPFORGE_GRAPH_IR_COPY_PART_H_
#define OPFORGE_GRAPH_IR_COPY_PART_H_

#include <memory>

#include "absl/types/span.h"
#include "graph/dims/condition.h"
#include "graph/ir.h"

namespace opforge {

// Makes a top-level graph of some nodes of `graph`, which are in order. The
// copies of `inputs` are declared with the types and contents that these have,
// and `conditions` are stated. Whatever else the nodes read from outside must
// be a constant, or come from a node without inputs; that is copied too.
std::unique_ptr<Graph> CopyPart(const Graph& graph,
                                absl::Span<const Node* const> nodes,
                                absl::Span<Value* const> inputs,
                                absl::Span<Value* const> outputs,
                                absl::Span<const Condition> conditions = {});

// The top-level graph, or the function's body, that `graph` lies in or is.
inline const Graph& OutermostOf(const Graph& graph) {
  return graph.parent() != nullptr ? OutermostOf(graph.parent()->graph())
                                   : graph;
}

}  // namespace opforge

#endif  // OPFORGE_GRAPH_IR_COPY_PART_H_
