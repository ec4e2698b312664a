#ifndef OPFORGE_OP_IMPL_PLUMBING_STRIDED_COPY_H_
#define OPFORGE_OP_IMPL_PLUMBING_STRIDED_COPY_H_

// The one copy behind every op that moves elements.

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "graph/base/thread_pool.h"
#include "graph/tensors/data_type.h"
#include "op_impl/plumbing/loop_nest.h"

namespace opforge::onnx::plumbing {

// Copies one element for each turn of `nest`, whose strides are in bytes: the
// destination's and then the source's. Loops in the destination's order are
// the fastest.
void StridedCopy(DataType dtype, const std::byte* from, std::byte* to,
                 LoopNest nest, ThreadPool& threads);

// The nest that copies a box of `dims`.
LoopNest CopyNest(absl::Span<const int64_t> dims,
                  absl::Span<const int64_t> to_strides,
                  absl::Span<const int64_t> from_strides);

// The same on this thread, for a few thousand elements of `width` bytes that
// are not strings.
void CopyInCache(int64_t width, const std::byte* from, std::byte* to,
                 absl::Span<const Loop> nest);

// Sets `count` elements to the one at `value`.
void FillWith(DataType dtype, const std::byte* value, std::byte* to,
              int64_t count, ThreadPool& threads);

}  // namespace opforge::onnx::plumbing

#endif  // OPFORGE_OP_IMPL_PLUMBING_STRIDED_COPY_H_
