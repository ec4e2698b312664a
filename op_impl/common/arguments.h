#ifndef OPFORGE_OP_IMPL_COMMON_ARGUMENTS_H_
#define OPFORGE_OP_IMPL_COMMON_ARGUMENTS_H_

// Reads arguments that the op's shape rule has accepted already.

#include <cstdint>

#include "graph/kernel.h"
#include "graph/tensors/dense_tensor.h"
#include "graph/tensors/shape.h"

namespace opforge {
inline namespace kernels {

// The integers of an input that steers the kernel. None if it is left out.
inline Sizes ListOf(PrepareContext& context, PortName name) {
  if (!context.has_input(name)) return {};
  const Tensor& tensor = context.elements(name);
  Sizes list(tensor.num_elements());
  for (int64_t i = 0; i < tensor.num_elements(); ++i) list[i] = tensor.IntAt(i);
  return list;
}

inline Sizes OutputDims(const PrepareContext& context, int index = 0) {
  return context.output_type(index).shape.ToSizes();
}

inline int WrapAxis(int64_t axis, size_t rank) {
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

// The attribute "axis", as an axis of the first input.
inline int AxisAttr(const PrepareContext& context) {
  return WrapAxis(context.attr("axis").AsInt(), context.dims(0).size());
}

// All that a kernel has to do for an empty output.
inline absl::Status AllocateOnly(KernelContext& context) {
  return context.Allocate(0).status();
}

// All that it has to do where its output equals its first input.
inline absl::Status ShareInput(KernelContext& context) {
  context.SetOutput(0, context.input(0));
  return absl::OkStatus();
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

}  // namespace kernels
}  // namespace opforge

#endif  // OPFORGE_OP_IMPL_COMMON_ARGUMENTS_H_
