#ifndef OPFORGE_OP_IMPL_INDEXING_SIMD_H_
#define OPFORGE_OP_IMPL_INDEXING_SIMD_H_

// The inner loops. Each is compiled for every SIMD target, and the best that
// the processor has is chosen at run time.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "absl/types/span.h"
#include "graph/tensors/data_type.h"
#include "op_impl/common/combine.h"
#include "op_impl/common/parallel.h"
#include "op_impl/indexing/lookups.h"

namespace opforge::indexing {

// Lookups are resolved this many at a time, so their slices stay in the L1
// cache until they are used.
inline constexpr int64_t kBlockSize = 256;
// Room past the end of a block, for whole-vector stores.
inline constexpr int64_t kBlockSlack = 32;

// A table of up to this size stays in a core's own cache.
inline constexpr int64_t kNearBytes = int64_t{1} << 20;

inline constexpr int64_t kLineBytes = 64;
// Rows below this width are prefetched as a stream, not one by one.
inline constexpr int64_t kNarrowBytes = kLineBytes / 2;
// Past this much of a row, the processor's own prefetcher has caught on.
inline constexpr int64_t kMaxPrefetchBytes = 512;
// How far ahead to prefetch, to keep memory busy.
inline constexpr int64_t kLinesAhead = 128;

// The same, in an array that is read in order. The processor's own prefetcher
// falls behind where that alternates with other work.
inline constexpr int64_t kStreamAheadBytes = 4096;

// Call it with each stretch of such an array, as it is reached.
[[gnu::always_inline]] inline void PrefetchAhead(const void* reached,
                                                 int64_t size) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < size; i += kLineBytes) {
    __builtin_prefetch(static_cast<const std::byte*>(reached) +
                       kStreamAheadBytes + i);
  }
}

inline int64_t RowsAhead(int64_t width) {
  return kLinesAhead * kLineBytes /
         std::clamp(width, kLineBytes, kMaxPrefetchBytes);
}

// The work in moving a row of `width` for each lookup; see CountTasks.
inline int64_t WorkOf(const Lookups& lookups, int64_t width) {
  return lookups.count * (width + 16);
}

// Combine() for a scalar loop, where a branch on which number is the greater
// would often be mispredicted.
template <Reduction kReduction, typename T>
[[gnu::always_inline]] inline T CombineMostlyNumbers(T old, T update) {
  if constexpr (std::is_floating_point_v<T>) {
    if (!std::isunordered(old, update)) [[likely]] {
      if (kReduction == Reduction::kAdd) return old + update;
      if (kReduction == Reduction::kMin) return update < old ? update : old;
      if (kReduction == Reduction::kMax) return update > old ? update : old;
    }
  }
  return Combine(kReduction, old, update);
}

// Does what SliceOf does, for `count` lookups from `begin`. False if any is
// bad.
bool ResolveSlices(const Lookups& lookups, int64_t begin, int64_t count,
                   int64_t* slices);

// Keeps the slices that lie in `keep`, in order, and sets `positions` to where
// each was, counted from `first`. Returns how many there are. Both arrays have
// kBlockSlack to spare.
int64_t KeepSlices(Range keep, int64_t first, int64_t count, int64_t* slices,
                   int64_t* positions);

// A block of rows to move between a table and a dense array.
struct RowBlock {
  const std::byte* from;
  std::byte* to;
  // Row numbers in the table, which is `from` in a gather and `to` in a
  // scatter.
  const int64_t* slices = nullptr;
  // In a scatter, row numbers in `from`.
  const int64_t* sources = nullptr;
  int64_t count = 0;
  // How many more rows the arrays describe. Each row is prefetched that many
  // steps before its turn.
  int64_t ahead = 0;
  // Bytes from one row to the next, and bytes of each that take part.
  int64_t stride;
  int64_t width;
};
using RowFunction = void (*)(const RowBlock&);

// With `streams`, `to` is too large for the cache, which may be bypassed.
RowFunction GatherRows(int64_t width, bool streams);
RowFunction OverwriteRows(int64_t width);
// `dtype` is arithmetic, and `reduction` is not kNone.
RowFunction ReduceRows(DataType dtype, Reduction reduction, int64_t width);

// Bytes that lie together.
struct Run {
  const std::byte* from;
  int64_t size;
};

// Short runs are copied in whole cache lines, up to these ends. A run that is
// not in the buffer of `from_end` must have a line to spare after it.
struct RunLimits {
  const std::byte* from_end;
  const std::byte* to_end;
  // Whether the runs lie scattered.
  bool prefetch;
};

// Copies the runs end to end, and returns the end of what it wrote.
std::byte* CopyRuns(const Run* runs, int64_t count, std::byte* to,
                    const RunLimits& limits);

// Fills `to` with the end of every row in the ranges of `rows`, as if they lay
// end to end from `start`. False if the splits decrease within a range.
bool JoinSplits(absl::Span<const int32_t> splits, absl::Span<const Range> rows,
                int32_t start, absl::Span<int32_t> to);
bool JoinSplits(absl::Span<const int64_t> splits, absl::Span<const Range> rows,
                int64_t start, absl::Span<int64_t> to);

}  // namespace opforge::indexing

#endif  // OPFORGE_OP_IMPL_INDEXING_SIMD_H_
