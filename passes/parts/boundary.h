#ifndef OPFORGE_PASSES_PARTS_BOUNDARY_H_
#define OPFORGE_PASSES_PARTS_BOUNDARY_H_

// What crosses the boundary of a part.

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/ir.h"
#include "passes/parts.h"

namespace opforge {

// Whether it is a Constant node that waits for no other.
bool IsLiteral(const Node& node);

// Visits the nodes of its own graph that `node` waits for, literals aside. One
// may come more than once.
void ForEachSource(const Node& node, absl::FunctionRef<void(Node&)> visit);

// The node's inputs that are not left out, and the values that it captures.
std::vector<Value*> ValuesReadBy(const Node& node);

// Fills in the inputs and outputs of parts of `graph`, which share no node.
void FindBoundaries(const Graph& graph, absl::Span<Part> parts);

// Gives the graph of a part that a user may have put together. Fails unless its
// inputs are all that it needs from outside.
absl::StatusOr<const Graph*> CheckPart(const Part& part);

}  // namespace opforge

#endif  // OPFORGE_PASSES_PARTS_BOUNDARY_H_
