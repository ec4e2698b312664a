#ifndef OPFORGE_GE_BUILDER_READ_GRAPH_H_
#define OPFORGE_GE_BUILDER_READ_GRAPH_H_

// The reverse of build_graph.h: records the calls that would build some IR.

#include "absl/status/statusor.h"
#include "graph/graph.h"
#include "graph/ir.h"

namespace ge {

// Fails if operators cannot stand for `ir`, which must have been verified.
absl::StatusOr<Graph> ReadGraph(const opforge::Graph& ir);

}  // namespace ge

#endif  // OPFORGE_GE_BUILDER_READ_GRAPH_H_
