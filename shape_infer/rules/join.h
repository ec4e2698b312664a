#ifndef OPFORGE_SHAPE_INFER_RULES_JOIN_H_
#define OPFORGE_SHAPE_INFER_RULES_JOIN_H_

#include "absl/status/statusor.h"
#include "graph/tensors/shape.h"
#include "graph/tensors/value_type.h"

namespace opforge {

// What is true of both: dims that differ are unknown.
Shape JoinShapes(const Shape& a, const Shape& b);

// The same for types. Fails if the element types or the nestings differ, but
// for a value beside an optional one.
absl::StatusOr<ValueType> JoinTypes(const ValueType& a, const ValueType& b);

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_RULES_JOIN_H_
