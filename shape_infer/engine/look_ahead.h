#ifndef OPFORGE_SHAPE_INFER_ENGINE_LOOK_AHEAD_H_
#define OPFORGE_SHAPE_INFER_ENGINE_LOOK_AHEAD_H_

#include "absl/types/span.h"
#include "graph/dims/condition.h"
#include "graph/evaluation/reasoner.h"

namespace opforge {

// Whether one of the nodes that soon read the outputs of the reasoner's node,
// directly or not, would have a fault if those were `outputs` and `given` held.
// It leaves no fact and no diagnostic behind.
bool ReadersRefuse(Reasoner& reasoner, absl::Span<const Knowledge> outputs,
                   const Condition& given);

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_ENGINE_LOOK_AHEAD_H_
