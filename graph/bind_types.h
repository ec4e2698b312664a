#ifndef OPFORGE_GRAPH_BIND_TYPES_H_
#define OPFORGE_GRAPH_BIND_TYPES_H_

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/ir/node.h"
#include "graph/tensors/value_type.h"

#pragma GCC visibility push(default)

namespace opforge {

// Checks `inputs` (null where left out) against the op's type sets, and sets
// the element type of each of `outputs` that the spec decides. Unknown types
// pass. The node's structure must be verified.
absl::Status BindTypes(const Node& node,
                       absl::Span<const ValueType* const> inputs,
                       absl::Span<ValueType> outputs);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_BIND_TYPES_H_
