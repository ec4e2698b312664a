#ifndef OPFORGE_OP_IMPL_INDEXING_SLICE_STREAM_H_
#define OPFORGE_OP_IMPL_INDEXING_SLICE_STREAM_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "op_impl/common/parallel.h"
#include "op_impl/indexing/lookups.h"
#include "op_impl/indexing/simd.h"

namespace opforge::indexing {

// Resolves a range of lookups a block at a time. It holds the last few of each
// block over to the next, so that prefetching never pauses between blocks.
class SliceStream {
 public:
  // With `keep`, lookups of other slices are dropped.
  SliceStream(const Lookups& lookups, Range range, int64_t ahead,
              const Range* keep = nullptr)
      : lookups_(lookups),
        ahead_(ahead),
        keep_(keep),
        next_(range.begin),
        end_(range.end) {}

  // Sets the slices and counts of `block`. False at the end, or on a bad index
  // that the policy does not ignore.
  bool Next(RowBlock& block) {
    if (next_ == end_) return false;
    const int64_t held = known_ - ready_;
    std::copy_n(slices_.data() + ready_, held, slices_.data());
    int64_t count = std::min(kBlockSize, end_ - next_);
    const int64_t begin = next_;
    if (!ResolveSlices(lookups_, begin, count, slices_.data() + held)) {
      met_bad_ = true;
      if (failed()) return false;
    }
    next_ += count;
    if (keep_ != nullptr) {
      std::copy_n(positions_.data() + ready_, held, positions_.data());
      count = KeepSlices(*keep_, begin, count, slices_.data() + held,
                         positions_.data() + held);
      block.sources = positions_.data();
    }
    first_ = begin - held;
    known_ = held + count;
    ready_ = next_ == end_ ? known_ : std::max<int64_t>(known_ - ahead_, 0);
    block.slices = slices_.data();
    block.count = ready_;
    block.ahead = known_ - ready_;
    return true;
  }

  // The position of the block's first lookup, where none are dropped.
  int64_t first() const { return first_; }
  bool met_bad() const { return met_bad_; }
  bool failed() const { return met_bad_ && !lookups_.policy.ignores_bad; }

 private:
  using Buffer = std::array<int64_t, kLinesAhead + kBlockSize + kBlockSlack>;

  const Lookups& lookups_;
  int64_t ahead_;
  const Range* keep_;
  int64_t next_;
  int64_t end_;
  int64_t first_ = 0;
  // How much of the buffers has been handed out, and how much is filled.
  int64_t ready_ = 0;
  int64_t known_ = 0;
  bool met_bad_ = false;
  alignas(64) Buffer slices_;
  alignas(64) Buffer positions_;
};

}  // namespace opforge::indexing

#endif  // OPFORGE_OP_IMPL_INDEXING_SLICE_STREAM_H_
