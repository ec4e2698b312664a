#ifndef OPFORGE_GE_BUILD_GRAPH_H_
#define OPFORGE_GE_BUILD_GRAPH_H_

// From operators to the IR.

#include <vector>

#include "absl/status/statusor.h"
#include "ge/operator_state.h"
#include "graph/ir.h"

namespace ge {

// Fills the empty `ir`, and verifies its structure.
absl::Status BuildGraph(const GraphState& graph, opforge::Graph& ir);

// The same for one operator, whose inputs are what their descriptions say.
// Gives each output's value, in the order of Ports::All(), or null.
absl::StatusOr<std::vector<opforge::Value*>> BuildAlone(const OperatorState& op,
                                                        opforge::Graph& ir);

// All that can be reached from the operators that `graph` names, following
// edges both ways.
std::vector<OperatorState*> ConnectedOperators(const GraphState& graph);

}  // namespace ge

#endif  // OPFORGE_GE_BUILD_GRAPH_H_
