#ifndef OPFORGE_OP_IMPL_PLUMBING_ARGUMENTS_H_
#define OPFORGE_OP_IMPL_PLUMBING_ARGUMENTS_H_

// Reads arguments that the op's shape rule has accepted already.

#include <cstdint>

#include "graph/kernel.h"
#include "graph/tensors/dense_tensor.h"
#include "graph/tensors/shape.h"
#include "op_impl/plumbing/loop_nest.h"

namespace opforge::onnx::plumbing {

// The integers in input `index`, or else in the attribute `name`, or else none.
inline Sizes ListOf(const KernelContext& context, int index, const char* name) {
  if (!context.has_input(index)) {
    const std::vector<int64_t>& list = context.attr(name).AsListInt();
    return {list.begin(), list.end()};
  }
  const Tensor& tensor = context.input(index);
  Sizes list(tensor.num_elements());
  for (int64_t i = 0; i < tensor.num_elements(); ++i) list[i] = tensor.IntAt(i);
  return list;
}

inline int AxisOf(int64_t axis, const Tensor& tensor) {
  return static_cast<int>(axis < 0 ? axis + tensor.rank() : axis);
}

inline Sizes ByteStrides(const Tensor& tensor) {
  return DenseStrides(tensor.dims(), ElementBytes(tensor.dtype()));
}

}  // namespace opforge::onnx::plumbing

#endif  // OPFORGE_OP_IMPL_PLUMBING_ARGUMENTS_H_
