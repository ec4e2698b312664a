#ifndef OPFORGE_OP_IMPL_INDEXING_SIMD_H_
#define OPFORGE_OP_IMPL_INDEXING_SIMD_H_

// The inner loops. Each is compiled for every SIMD target, and the best that
// the processor has is chosen at run time.

#include <cstddef>
#include <cstdint>

#include "graph/data_type.h"
#include "op_impl/indexing/lookups.h"
#include "op_impl/indexing/parallel.h"
#include "op_impl/indexing/reduction.h"

namespace opforge::indexing {

// Lookups are resolved this many at a time, so their slices stay in the L1
// cache until they are used.
inline constexpr int64_t kBlockSize = 512;
// Room past the end of a block, for whole-vector stores.
inline constexpr int64_t kBlockSlack = 32;

// A table of up to this size stays in a core's own cache.
inline constexpr int64_t kNearBytes = int64_t{512} << 10;

// The work in moving a row of `width` for each lookup; see CountTasks.
inline int64_t WorkOf(const Lookups& lookups, int64_t width) {
  return lookups.count * (width + 16);
}

// Does what SliceOf does, for `count` lookups from `begin`. False if any is
// bad.
bool ResolveSlices(const Lookups& lookups, int64_t begin, int64_t count,
                   int64_t* slices);

// Keeps the slices in [begin, end), in order, and sets `kept` to where each
// was. Returns how many there are. Both arrays have kBlockSlack to spare.
int64_t KeepSlices(int64_t begin, int64_t end, int64_t count, int64_t* slices,
                   int64_t* kept);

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
  // Bytes from one row to the next, and bytes of each that take part.
  int64_t stride;
  int64_t width;
  // Whether the table is too large to be near in the cache.
  bool prefetch;
};
using RowFunction = void (*)(const RowBlock&);

RowFunction GatherRows(int64_t width);
RowFunction OverwriteRows(int64_t width);
// `dtype` is arithmetic, and `reduction` is not kNone.
RowFunction ReduceRows(DataType dtype, Reduction reduction, int64_t width);

// Bytes that lie together.
struct Run {
  const std::byte* from;
  int64_t size;
};

// Copies the runs end to end, and returns the end of what it wrote.
std::byte* CopyRuns(const Run* runs, int64_t count, std::byte* to);

// Writes the end of every row in `count` ranges of rows, as if they lay end to
// end from `start`. False if the splits decrease within a range.
bool JoinSplits(const int32_t* splits, const Range* rows, int64_t count,
                int32_t start, int32_t* to);
bool JoinSplits(const int64_t* splits, const Range* rows, int64_t count,
                int64_t start, int64_t* to);

}  // namespace opforge::indexing

#endif  // OPFORGE_OP_IMPL_INDEXING_SIMD_H_
