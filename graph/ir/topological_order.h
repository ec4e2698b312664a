#ifndef OPFORGE_GRAPH_IR_TOPOLOGICAL_ORDER_H_
#define OPFORGE_GRAPH_IR_TOPOLOGICAL_ORDER_H_

#include <vector>

#include "absl/status/statusor.h"
#include "graph/ir.h"

#pragma GCC visibility push(default)

namespace opforge {

// Lists the graph's own nodes in an order in which they can run. Each comes
// after its control inputs, and after the producers of the values that it or
// its subgraphs use. Nodes that are in such an order already keep it. If the
// graph has a cycle, the error names the nodes on it.
absl::StatusOr<std::vector<Node*>> TopologicalOrder(const Graph& graph);

// The values from outside `node` that its subgraphs use, each once.
std::vector<Value*> CapturedValues(const Node& node);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_IR_TOPOLOGICAL_ORDER_H_
