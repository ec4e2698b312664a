#ifndef OPFORGE_SHAPE_INFER_EXPLAIN_H_
#define OPFORGE_SHAPE_INFER_EXPLAIN_H_

#include <string>
#include <vector>

#include "graph/dim_table.h"
#include "graph/node.h"
#include "shape_infer/knowledge.h"

namespace opforge {

// For a node whose rule failed: a line for each input dim or
// element that takes part in it, saying where that came from.
std::vector<std::string> ExplainFault(const Node& node,

                                      ValueStates& states, DimTable& table);

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_EXPLAIN_H_
