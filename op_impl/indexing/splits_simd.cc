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

// Writes the end of each of `size` rows, moved so that the first row starts at
// `start`. False if the splits decrease.
template <typename Split>
HWY_INLINE bool MoveRows(const Split* from, int64_t size, Split start,
                         Split* to) {
  bool sorted = true;
#if HWY_MEM_OPS_MIGHT_FAULT || HWY_TARGET == HWY_SCALAR
  const uint64_t shift = static_cast<uint64_t>(start) - from[0];
  for (int64_t i = 0; i < size; ++i) {
    sorted &= from[i] <= from[i + 1];
    to[i] = static_cast<Split>(from[i + 1] + shift);
  }
#else
  const hn::ScalableTag<Split> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const auto shift = hn::Sub(hn::Set(d, start), hn::Set(d, from[0]));
  int64_t i = 0;
  do {
    const auto mask = hn::FirstN(d, std::min(size - i, lanes));
    const auto ends = hn::MaskedLoad(mask, d, from + i + 1);
    sorted &= hn::AllFalse(d, hn::Lt(ends, hn::MaskedLoad(mask, d, from + i)));
    hn::BlendedStore(hn::Add(ends, shift), mask, d, to + i);
    i += lanes;
  } while (i < size);
#endif
  return sorted;
}

template <typename Split>
HWY_INLINE bool Join(const Split* splits, const Range* rows, int64_t count,
                     Split start, Split* to) {
  bool sorted = true;
  Pipeline(
      count, kRunsAhead,
      [&](int64_t i) HWY_ATTR {
        __builtin_prefetch(splits + rows[i].begin);
        __builtin_prefetch(splits + rows[i].end);
      },
      [&](int64_t i) HWY_ATTR {
        const Range range = rows[i];
        sorted &= MoveRows(splits + range.begin, range.size(), start, to);
        start += splits[range.end] - splits[range.begin];
        to += range.size();
      });
  return sorted;
}

bool Join32(const int32_t* splits, const Range* rows, int64_t count,
            int32_t start, int32_t* to) {
  return Join(splits, rows, count, start, to);
}

bool Join64(const int64_t* splits, const Range* rows, int64_t count,
            int64_t start, int64_t* to) {
  return Join(splits, rows, count, start, to);
}

}  // namespace
}  // namespace opforge::indexing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opforge::indexing {

HWY_EXPORT(Join32);
HWY_EXPORT(Join64);

bool JoinSplits(const int32_t* splits, const Range* rows, int64_t count,
                int32_t start, int32_t* to) {
  return HWY_DYNAMIC_DISPATCH(Join32)(splits, rows, count, start, to);
}

bool JoinSplits(const int64_t* splits, const Range* rows, int64_t count,
                int64_t start, int64_t* to) {
  return HWY_DYNAMIC_DISPATCH(Join64)(splits, rows, count, start, to);
}

}  // namespace opforge::indexing
#endif  // HWY_ONCE
