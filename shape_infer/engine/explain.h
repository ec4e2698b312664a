#ifndef OPFORGE_SHAPE_INFER_ENGINE_EXPLAIN_H_
#define OPFORGE_SHAPE_INFER_ENGINE_EXPLAIN_H_

#include <string>
#include <vector>

#include "graph/dims/dim_table.h"
#include "graph/ir/node.h"
#include "shape_infer/engine/knowledge.h"

namespace opforge {

// For a node whose rule failed: a line for each input dim or
// element that takes part in it, saying where that came from.
std::vector<std::string> ExplainFault(const Node& node,

                                      ValueStates& states, DimTable& table);

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_ENGINE_EXPLAIN_H_
