#ifndef OPFORGE_OP_IMPL_CONTROL_FLOW_ITEMS_H_
#define OPFORGE_OP_IMPL_CONTROL_FLOW_ITEMS_H_

// Cuts tensors into items and joins them again, for loops and sequences.

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/base/allocator.h"
#include "graph/tensors/dense_tensor.h"

namespace opforge::onnx {

// The entries of `tensor` from `first` on along `axis`, as a new tensor.
absl::StatusOr<Tensor> CutItem(const Tensor& tensor, int axis, int64_t first,
                               int64_t count, Allocator& allocator);
// One entry, without that axis.
absl::StatusOr<Tensor> TakeItem(const Tensor& tensor, int axis, int64_t index,
                                Allocator& allocator);

// Joins `items`, of which there is at least one, along `axis`. With `stacks`,
// that axis is a new one. A negative axis counts from the end.
absl::StatusOr<Tensor> JoinItems(absl::Span<const Tensor> items, int64_t axis,
                                 bool stacks, Allocator& allocator);

}  // namespace opforge::onnx

#endif  // OPFORGE_OP_IMPL_CONTROL_FLOW_ITEMS_H_
