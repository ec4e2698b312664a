#ifndef OPFORGE_SHAPE_INFER_ENGINE_EXPLAIN_H_
#define OPFORGE_SHAPE_INFER_ENGINE_EXPLAIN_H_

#include <string>
#include <vector>

#include "graph/dims/dim_table.h"
#include "graph/ir/node.h"
#include "shape_infer/engine/knowledge.h"

namespace opforge {

// Explains why the rule of `node` failed. It gives a line for each input dim or
// element that takes part in the fault, saying where that came from.
std::vector<std::string> ExplainFault(const Node& node, ValueStates& states,
                                      DimTable& table);

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_ENGINE_EXPLAIN_H_
