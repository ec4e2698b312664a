#ifndef OPFORGE_GRAPH_DIMS_DIM_FACTS_H_
#define OPFORGE_GRAPH_DIMS_DIM_FACTS_H_

#include "graph/dims/condition.h"

namespace opforge {

// Records what follows from `condition` on the expressions that it mentions:
// bounds, divisibility and replacements. Call DimTable::Assume instead.
void LearnFrom(const Condition& condition);

}  // namespace opforge

#endif  // OPFORGE_GRAPH_DIMS_DIM_FACTS_H_
