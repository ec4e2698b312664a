#ifndef OPFORGE_GRAPH_VERIFY_H_
#define OPFORGE_GRAPH_VERIFY_H_

#include "absl/status/status.h"
#include "graph/ir.h"

#pragma GCC visibility push(default)

namespace opforge {

// Checks what needs no types: that inputs are defined, and that arity,
// attributes and subgraphs are as the op declares. The message leaves naming
// the node to the caller.
absl::Status VerifyStructure(const Node& node);

// The same for every node of `graph` and its subgraphs, and that outputs are
// defined and there is no cycle. Gives the first fault, with its node.
absl::Status VerifyStructure(const Graph& graph);

// That the declared `op` has the attribute, and takes its value.
absl::Status VerifyAttribute(const Op& op, const Attribute& given);

absl::Status VerifyOutputsDefined(const Graph& graph);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_VERIFY_H_
