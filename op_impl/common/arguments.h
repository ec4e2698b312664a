#ifndef OPFORGE_OP_IMPL_COMMON_ARGUMENTS_H_
#define OPFORGE_OP_IMPL_COMMON_ARGUMENTS_H_

// Reads arguments that the op's shape rule has accepted already.

#include <cstdint>

#include "graph/kernel.h"
#include "graph/tensors/dense_tensor.h"
#include "graph/tensors/shape.h"

namespace opforge::inline kernels {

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

inline int WrapAxis(int64_t axis, size_t rank) {
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

// Output 0: the buffer of one of `inputs`, if nothing else needs it, or else a
// new one.
inline absl::StatusOr<Tensor*> ReuseOrAllocate(KernelContext& context,
                                               absl::Span<const int> inputs = {
                                                   0}) {
  for (const int input : inputs) {
    if (Tensor* reused = context.ReuseInput(input, 0)) return reused;
  }
  return context.Allocate(0);
}

}  // namespace opforge::inline kernels

#endif  // OPFORGE_OP_IMPL_COMMON_ARGUMENTS_H_
