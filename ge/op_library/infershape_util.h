#ifndef OPFORGE_GE_OP_LIBRARY_INFERSHAPE_UTIL_H_
#define OPFORGE_GE_OP_LIBRARY_INFERSHAPE_UTIL_H_

// The ready-made shape functions of GraphEngine's op libraries, and their
// parts.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "exe_graph/runtime/infer_shape_context.h"
#include "ge/op_library/shape_util.h"

#pragma GCC visibility push(default)

namespace opforge::op_library {

// Output 0 has the shape of input 0.
ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context);

// Output 0 is the broadcast of the first two inputs, or of the first `count`.
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context,
                                     size_t count);
bool BroadcastShape(const std::vector<const gert::Shape*>& shapes,
                    gert::Shape* result);
bool BroadcastShape(const gert::Shape* a, const gert::Shape* b,
                    gert::Shape* result);

// Input 1 lists the axes of input 0 to reduce, and attribute 0 says whether
// they stay, with size 1. An empty list reduces none.
ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context);

ge::graphStatus ReduceShape(const gert::Shape& shape,
                            const std::vector<int64_t>& axes, bool keep_dims,
                            gert::Shape& result);
template <typename T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* shape, const T* axes,
                                       int32_t count, gert::Shape* result) {
  if (count != 0) OP_CHECK_NULL_WITH_CONTEXT("", axes);
  return ReduceShape(*shape, {axes, axes + count}, true, *result);
}
template <typename T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* shape,
                                          const T* axes, int32_t count,
                                          gert::Shape* result) {
  if (count != 0) OP_CHECK_NULL_WITH_CONTEXT("", axes);
  return ReduceShape(*shape, {axes, axes + count}, false, *result);
}
template <typename T>
ge::graphStatus ReduceDims(const gert::Shape* shape, const gert::Tensor* axes,
                           int32_t count, bool keep_dims, gert::Shape* result) {
  const auto reduce =
      keep_dims ? ReduceDimsWithKeepDims<T> : ReduceDimsWithoutKeepDims<T>;
  return reduce(shape, axes->GetData<T>(), count, result);
}

}  // namespace opforge::op_library

#pragma GCC visibility pop

#endif  // OPFORGE_GE_OP_LIBRARY_INFERSHAPE_UTIL_H_
