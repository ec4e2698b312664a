#ifndef OPFORGE_GE_BUILDER_WALK_H_
#define OPFORGE_GE_BUILDER_WALK_H_

// Finds operators by following their edges.

#include <vector>

#include "ge/builder/operator_state.h"

namespace ge {

// The operator's sources, along both data edges and control edges.
std::vector<Source> SourcesOf(const OperatorState& op);

// The connected operators that nothing uses.
std::vector<OperatorState*> FindEnds(const GraphState& graph);

// Every operator that can be reached from those that `graph` names, by
// following edges in both directions.
std::vector<OperatorState*> ConnectedOperators(const GraphState& graph);

// The operators that `graph` holds or was given, each after its sources.
std::vector<OperatorState*> HeldOperators(const GraphState& graph,
                                          bool with_subgraphs);

}  // namespace ge

#endif  // OPFORGE_GE_BUILDER_WALK_H_
