#ifndef OPFORGE_SHAPE_INFER_ENGINE_UNCHECKED_H_
#define OPFORGE_SHAPE_INFER_ENGINE_UNCHECKED_H_

#include <vector>

#include "graph/ir.h"

namespace opforge {

// See InferenceReport::unchecked_nodes. A node of a function counts once,
// however often the function is called.
std::vector<const Node*> FindUncheckedNodes(const Graph& graph);

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_ENGINE_UNCHECKED_H_
