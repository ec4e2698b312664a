// The loops over a RowBlock, with their prefetching. Included once for each
// SIMD target, after hwy/highway.h.

#if defined(OPFORGE_OP_IMPL_INDEXING_ROWS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef OPFORGE_OP_IMPL_INDEXING_ROWS_INL_H_
#undef OPFORGE_OP_IMPL_INDEXING_ROWS_INL_H_
#else
#define OPFORGE_OP_IMPL_INDEXING_ROWS_INL_H_
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "hwy/highway.h"
#include "op_impl/indexing/simd.h"

HWY_BEFORE_NAMESPACE();
namespace opforge::indexing::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// How far ahead to prefetch, in the rows of a ragged tensor.
inline constexpr int64_t kRunsAhead = 24;

// `straddles`: the row may end in one more line than its width needs.
HWY_INLINE void PrefetchRow(const std::byte* row, int64_t width,
                            bool straddles) {
  const int64_t size = std::min(width, kMaxPrefetchBytes);
  __builtin_prefetch(row);
  for (int64_t i = kLineBytes; i < size; i += kLineBytes)
    __builtin_prefetch(row + i);
  if (straddles) __builtin_prefetch(row + size - 1);
}

// Calls `visit` with each of `count` positions, and `prefetch` with each
// `ahead` steps earlier.
template <typename Prefetch, typename Visit>
HWY_INLINE void Pipeline(int64_t count, int64_t ahead, Prefetch prefetch,
                         Visit visit) {
  ahead = std::min(ahead, count);
  for (int64_t i = 0; i < ahead; ++i) prefetch(i);
  int64_t i = 0;
  for (; ahead > 0 && i + ahead < count; ++i) {
    prefetch(i + ahead);
    visit(i);
  }
  for (; i < count; ++i) visit(i);
}

// A `Row` has Apply(from, to, width), and kWidth: the bytes in a row where the
// compiler may count on that, or else 0. Such rows are also that far apart.
template <typename Row>
struct RowGeometry {
  int64_t width() const { return Row::kWidth > 0 ? Row::kWidth : block.width; }
  int64_t stride() const {
    return Row::kWidth > 0 ? Row::kWidth : block.stride;
  }
  // Of the rows that start at `first`. Prefetching a line twice is costly.
  bool Straddle(const std::byte* first) const {
    const uint64_t bits =
        reinterpret_cast<uintptr_t>(first) | stride() | kLineBytes;
    return static_cast<uint64_t>(width() - 1) % kLineBytes >= (bits & -bits);
  }
  HWY_INLINE void Prefetch(const std::byte* row, bool straddles) const {
    PrefetchRow(row, width(),
                straddles && (Row::kWidth == 0 || Row::kWidth > 8));
  }

  // A copy, which the compiler knows that no row overlaps.
  RowBlock block;
};

template <typename Row>
void GatherLoop(const RowBlock& block) {
  const RowGeometry<Row> rows = {block};
  const auto source = [rows](int64_t i) HWY_ATTR {
    return rows.block.from + rows.block.slices[i] * rows.stride();
  };
  const auto copy = [=](int64_t i) HWY_ATTR {
    Row::Apply(source(i), rows.block.to + i * rows.stride(), rows.width());
  };
  if (block.ahead > 0) {
    const bool straddles = rows.Straddle(block.from);
#pragma GCC unroll 2
    for (int64_t i = 0; i < rows.block.count; ++i) {
      rows.Prefetch(source(i + rows.block.ahead), straddles);
      copy(i);
    }
    return;
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i < rows.block.count; ++i) copy(i);
}

template <typename Row>
void ScatterLoop(const RowBlock& block) {
  const RowGeometry<Row> rows = {block};
  const auto target = [rows](int64_t i) HWY_ATTR {
    return rows.block.to + rows.block.slices[i] * rows.stride();
  };
  const auto source = [rows](int64_t i) HWY_ATTR {
    return rows.block.from + rows.block.sources[i] * rows.stride();
  };
  const auto apply = [=](int64_t i) HWY_ATTR {
    Row::Apply(source(i), target(i), rows.width());
  };
  if (block.ahead > 0) {
    const bool target_straddles = rows.Straddle(block.to);
    // With no gaps, a row's last line is the next one's first.
    const bool source_straddles =
        rows.Straddle(block.from) &&
        (block.sources[block.ahead - 1] != block.ahead - 1 ||
         block.width != block.stride);
    for (int64_t i = 0; i < rows.block.count; ++i) {
      rows.Prefetch(target(i + rows.block.ahead), target_straddles);
      if (rows.width() >= kNarrowBytes) {
        rows.Prefetch(source(i + rows.block.ahead), source_straddles);
      }
      apply(i);
    }
    return;
  }
#pragma GCC unroll 2
  for (int64_t i = 0; i < rows.block.count; ++i) apply(i);
}

}  // namespace opforge::indexing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // OPFORGE_OP_IMPL_INDEXING_ROWS_INL_H_
