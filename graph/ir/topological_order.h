#ifndef OPFORGE_GRAPH_IR_TOPOLOGICAL_ORDER_H_
#define OPFORGE_GRAPH_IR_TOPOLOGICAL_ORDER_H_

#include <vector>

#include "absl/status/statusor.h"
#include "graph/ir.h"

#pragma GCC visibility push(default)

namespace opforge {

// The graph's own nodes, each after its control inputs and the producers of
// what it or its subgraphs use. Nodes already in order stay so. Fails on a
// cycle, and names it.
absl::StatusOr<std::vector<Node*>> TopologicalOrder(const Graph& graph);

// The values from outside `node` that its subgraphs use, each once.
std::vector<Value*> CapturedValues(const Node& node);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_IR_TOPOLOGICAL_ORDER_H_
