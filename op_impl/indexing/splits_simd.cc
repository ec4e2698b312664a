// Joins stretches of a vector of splits into a new one.

#include <algorithm>
#include <cstdint>

#include "op_impl/indexing/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "op_impl/indexing/splits_simd.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"
#include "op_impl/indexing/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opforge::indexing::HWY_NAMESPACE {
namespace {

// Both of these write the end of each of `size` rows, plus `shift`. They are
// false if the splits decrease.

template <typename Split>
bool MoveRowsOneByOne(const Split* from, int64_t size, Split shift, Split* to) {
  bool sorted = true;
  for (int64_t i = 0; i < size; ++i) {
    sorted &= from[i] <= from[i + 1];
    to[i] = static_cast<Split>(static_cast<uint64_t>(from[i + 1]) + shift);
  }
  return sorted;
}

// Reads and writes up to a vector past the rows.
template <typename Split>
HWY_INLINE bool MoveRowsByVectors(const Split* from, int64_t size, Split shift,
                                  Split* to) {
  const hn::ScalableTag<Split> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  bool sorted = true;
  int64_t i = 0;
  do {
    const auto ends = hn::LoadU(d, from + i + 1);
    sorted &=
        hn::AllFalse(d, hn::And(hn::Lt(ends, hn::LoadU(d, from + i)),
                                hn::FirstN(d, std::min(size - i, lanes))));
    hn::StoreU(hn::Add(ends, hn::Set(d, shift)), d, to + i);
    i += lanes;
  } while (i < size);
  return sorted;
}

template <typename Split>
HWY_INLINE bool Join(absl::Span<const Split> splits,
                     absl::Span<const Range> rows, Split start,
                     absl::Span<Split> output) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(hn::ScalableTag<Split>()));
  const Split* const from = splits.data();
  Split* to = output.data();
  bool sorted = true;
  Pipeline(
      std::ssize(rows), kRunsAhead,
      [&](int64_t i) HWY_ATTR {
        const auto* first =
            reinterpret_cast<const std::byte*>(from + rows.data()[i].begin);
        __builtin_prefetch(first);
        __builtin_prefetch(first + kLineBytes);
        __builtin_prefetch(first + 2 * kLineBytes);
      },
      [&](int64_t i) HWY_ATTR {
        const Range range = rows.data()[i];
        // An empty range is not checked, and its split may be anything.
        const auto shift = static_cast<Split>(static_cast<uint64_t>(start) -
                                              from[range.begin]);
        const bool has_room = range.end + lanes < std::ssize(splits) &&
                              range.size() + lanes <= output.end() - to;
        sorted &=
            has_room
                ? MoveRowsByVectors(from + range.begin, range.size(), shift, to)
                : MoveRowsOneByOne(from + range.begin, range.size(), shift, to);
        start += from[range.end] - from[range.begin];
        to += range.size();
      });
  return sorted;
}

HWY_FLATTEN bool Join32(absl::Span<const int32_t> splits,
                        absl::Span<const Range> rows, int32_t start,
                        absl::Span<int32_t> to) {
  return Join(splits, rows, start, to);
}

HWY_FLATTEN bool Join64(absl::Span<const int64_t> splits,
                        absl::Span<const Range> rows, int64_t start,
                        absl::Span<int64_t> to) {
  return Join(splits, rows, start, to);
}

}  // namespace
}  // namespace opforge::indexing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opforge::indexing {

HWY_EXPORT(Join32);
HWY_EXPORT(Join64);

bool JoinSplits(absl::Span<const int32_t> splits, absl::Span<const Range> rows,
                int32_t start, absl::Span<int32_t> to) {
  return HWY_DYNAMIC_DISPATCH(Join32)(splits, rows, start, to);
}

bool JoinSplits(absl::Span<const int64_t> splits, absl::Span<const Range> rows,
                int64_t start, absl::Span<int64_t> to) {
  return HWY_DYNAMIC_DISPATCH(Join64)(splits, rows, start, to);
}

}  // namespace opforge::indexing
#endif  // HWY_ONCE
