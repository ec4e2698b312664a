#ifndef OPFORGE_GE_BUILDER_BUILD_GRAPH_H_
#define OPFORGE_GE_BUILDER_BUILD_GRAPH_H_

// Turns the calls that were made on operators into the IR.

#include <vector>

#include "absl/status/statusor.h"
#include "ge/builder/operator_state.h"
#include "ge/shape_functions/formats.h"
#include "graph/ir.h"

namespace ge {

// Fills the empty `ir`, verifies its structure, and carries the formats that
// the user described through it. `formats` starts empty.
absl::Status BuildGraph(const GraphState& graph, opforge::Graph& ir,
                        FormatFlow& formats);

// The same for one operator, whose inputs are what their descriptions say.
// Gives the value of each output in the order of Ports::All(), with null for
// one that is left out.
absl::StatusOr<std::vector<opforge::Value*>> BuildAlone(const OperatorState& op,
                                                        opforge::Graph& ir,
                                                        FormatFlow& formats);

}  // namespace ge

#endif  // OPFORGE_GE_BUILDER_BUILD_GRAPH_H_
