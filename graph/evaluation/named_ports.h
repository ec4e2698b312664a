#ifndef OPFORGE_GRAPH_EVALUATION_NAMED_PORTS_H_
#define OPFORGE_GRAPH_EVALUATION_NAMED_PORTS_H_

// How the contexts of rules and kernels find a port that has to be there. If it
// is not, these report a mistake; see graph/base/mistake.h.

#include "graph/ir/node.h"
#include "graph/specs/port_name.h"

#pragma GCC visibility push(default)

namespace opforge {

// For an input that the node has no value for: the attribute in its place.
const Node::AttrInput& RequireAttrInput(const Node& node, PortName name);

[[gnu::cold]] void ReportMissingOutput(PortName name);

// The flat position of an output.
inline int RequireOutput(const Node& node, PortName name) {
  const int index = node.OutputIndex(name);
  if (index < node.num_outputs()) return index;
  ReportMissingOutput(name);
  return 0;
}

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_EVALUATION_NAMED_PORTS_H_
