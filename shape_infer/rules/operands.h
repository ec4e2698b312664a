#ifndef OPFORGE_SHAPE_INFER_RULES_OPERANDS_H_
#define OPFORGE_SHAPE_INFER_RULES_OPERANDS_H_

// Small checks on a node's inputs, which may be left out or have no known rank.

#include "absl/status/status.h"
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

// For a size on which ONNX and ONNX Runtime may disagree.
inline Dim IfAgreed(Dim a, Dim b) { return a == b ? a : Dim::Unknown(); }

absl::Status CheckRankAtLeast(const InferContext& context, int index, int rank);
absl::Status CheckRankBetween(const InferContext& context, int index,
                              int lowest, int highest);

// Requires that an input, if it is given, has the shape `expected`, and gives
// the better known of their dims.
Shape RequireShape(InferContext& context, int index, const Shape& expected,
                   const char* rule);

// Requires that a quantization parameter, if it is given, is a scalar or a
// vector, of 1 or `count` elements.
void RequireOneOrEach(InferContext& context, int index, Dim count,
                      const char* rule);

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_RULES_OPERANDS_H_
