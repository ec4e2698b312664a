#ifndef OPFORGE_OP_IMPL_COMMON_STRIDED_COPY_H_
#define OPFORGE_OP_IMPL_COMMON_STRIDED_COPY_H_

// The one copy behind every op that moves elements.

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "graph/base/thread_pool.h"
#include "graph/tensors/data_type.h"
#include "op_impl/common/loop_nest.h"

namespace opforge {
inline namespace kernels {

// Copies one element for each turn of a nest, whose strides are in bytes: the
// destination's and then the source's. Loops in the destination's order are
// the fastest.
class StridedCopy {
 public:
  using BlockCopier = void (*)(int64_t width, const std::byte* from,
                               std::byte* to, const Loop& rows,
                               const Loop& columns);

  StridedCopy(DataType dtype, LoopNest nest);

  void Run(const std::byte* from, std::byte* to, ThreadPool& threads) const {
    // Copying a string can run out of memory, which only this thread can
    // report.
    ForEachBlock(nest_, has_strings_ ? ThreadPool::Inline() : threads,
                 2 * width_, [&](const Block& block) {
                   copy_(width_, from + block.origin[1], to + block.origin[0],
                         block.rows, block.columns);
                 });
  }

 private:
  LoopNest nest_;
  // Of an element, or of a short run that is copied as one.
  int64_t width_;
  bool has_strings_;
  BlockCopier copy_;
};

// The nest that copies a box of `dims`.
LoopNest CopyNest(absl::Span<const int64_t> dims,
                  absl::Span<const int64_t> to_strides,
                  absl::Span<const int64_t> from_strides);

// Copies on this thread a few thousand elements of `width` bytes that are not
// strings. The first loop of `nest` turns `first_turns` times.
void CopyInCache(int64_t width, const std::byte* from, std::byte* to,
                 LoopNest nest, int64_t first_turns);

// Sets `count` elements to the one at `value`.
void FillWith(DataType dtype, const std::byte* value, std::byte* to,
              int64_t count, ThreadPool& threads);

}  // namespace kernels
}  // namespace opforge

#endif  // OPFORGE_OP_IMPL_COMMON_STRIDED_COPY_H_
