#ifndef OPFORGE_SHAPE_INFER_RULES_OPERANDS_H_
#define OPFORGE_SHAPE_INFER_RULES_OPERANDS_H_

// Small checks on a node's inputs, which may be left out or have no known rank.

#include "graph/dims/dim.h"
#include "graph/infer_context.h"
#include "graph/tensors/shape.h"

namespace opforge {

// Unknown where the shape has no such dim. A negative `axis` counts from the
// end.
inline Dim DimAt(const Shape& shape, int axis) {
  if (axis < 0) axis += shape.rank();
  return axis >= 0 && axis < shape.rank() ? shape[axis] : Dim::Unknown();
}

// Requires that an input, if it is given, has the shape `expected`.
inline void RequireShape(InferContext& context, PortName port,
                         const Shape& expected, const char* rule) {
  if (context.has_input(port))
    context.Unify(expected, context.shape(port), rule);
}

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_RULES_OPERANDS_H_
