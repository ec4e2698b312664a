#ifndef OPFORGE_GRAPH_VERIFY_H_
#define OPFORGE_GRAPH_VERIFY_H_

#include "absl/status/status.h"
#include "graph/ir.h"

#pragma GCC visibility push(default)

namespace opforge {

// Makes the checks that need no types: that the inputs are defined, and that
// the node has the ports, attributes and subgraphs that its op declares. The
// error does not name the node; the caller adds that.
absl::Status VerifyStructure(const Node& node);

// Does the same for every node of `graph` and its subgraphs. It also checks
// that the outputs are defined and that there is no cycle. The error is the
// first fault, and names its node.
absl::Status VerifyStructure(const Graph& graph);

// Checks that the declared `op` has the attribute, and takes its value.
absl::Status VerifyAttribute(const Op& op, const Attribute& given);

absl::Status VerifyOutputsDefined(const Graph& graph);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_VERIFY_H_
