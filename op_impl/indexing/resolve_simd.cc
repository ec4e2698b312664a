// Turns index tuples into checked slice numbers.

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "op_impl/indexing/lookups.h"
#include "op_impl/indexing/run_cursor.h"
#include "op_impl/indexing/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "op_impl/indexing/resolve_simd.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace opforge::indexing::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::CappedTag<int64_t, kBlockSlack>;
using WordVector = hn::Vec<Words>;

// Consecutive tuples, the first of which counts from slice `base`.
struct TupleRun {
  int64_t first;
  int64_t count;
  int64_t base;
};

// `kDepth` is -1 where it is not known at compile time.
template <typename Index, int kDepth>
HWY_INLINE bool ResolveOneByOne(const Lookups& lookups, const TupleRun& run,
                                int64_t* HWY_RESTRICT slices) {
  const int depth = kDepth < 0 ? lookups.depth : kDepth;
  const int64_t* bounds = lookups.data_dims.data() + lookups.first_axis;
  const int64_t* strides = lookups.strides.data();
  const int64_t step = lookups.loops.data()->slice_step;
  const Index* tuple = lookups.indices->data<Index>() + run.first * depth;
  bool all_good = true;
  for (int64_t i = 0; i < run.count; ++i, tuple += depth) {
    int64_t slice = run.base + i * step;
    for (int j = 0; j < depth; ++j) {
      const int64_t entry =
          ResolveIndex(tuple[j], bounds[j], lookups.policy.wraps);
      if (HWY_UNLIKELY(entry == kNoSlice)) {
        slice = kNoSlice;
        all_good = false;
        break;
      }
      slice += entry * strides[j];
    }
    slices[i] = slice;
  }
  return all_good;
}

#if HWY_TARGET != HWY_SCALAR

// Adds one coordinate of several tuples to their `slices`. The sign bits of
// `faults` are set if it is out of range. The stride and bound fit 32 bits.
template <typename Vector>
HWY_INLINE void AddCoordinate(Vector narrow, int64_t bound, int64_t wrap,
                              int64_t stride, WordVector& slices,
                              WordVector& faults) {
  const Words d;
  const hn::Repartition<uint32_t, Words> halves;
  WordVector entry;
  if constexpr (sizeof(hn::TFromV<Vector>) == sizeof(int64_t)) {
    entry = narrow;
  } else {
    entry = hn::PromoteTo(d, narrow);
  }
  entry =
      hn::Add(entry, hn::And(hn::BroadcastSignBit(entry), hn::Set(d, wrap)));
  faults = hn::Or(faults, hn::Or(entry, hn::Sub(hn::Set(d, bound - 1), entry)));
  slices = hn::Add(
      slices,
      hn::BitCast(d, hn::MulEven(hn::BitCast(halves, entry),
                                 hn::BitCast(halves, hn::Set(d, stride)))));
}

// Takes at least one vector's worth. If any tuple is bad, it returns false and
// the slices mean nothing.
template <typename Index, int kDepth>
bool ResolveByVectors(const Lookups& lookups, const TupleRun& run,
                      int64_t* HWY_RESTRICT slices) {
  const Words d;
  const hn::Rebind<Index, Words> di;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  std::array<int64_t, kDepth> bounds;
  std::array<int64_t, kDepth> strides;
  std::copy_n(lookups.data_dims.data() + lookups.first_axis, kDepth,
              bounds.begin());
  std::copy_n(lookups.strides.data(), kDepth, strides.begin());
  const int64_t wrap_mask = lookups.policy.wraps ? -1 : 0;
  const int64_t step = lookups.loops.data()->slice_step;
  const int64_t base = run.base;
  const int64_t last = run.count - lanes;
  const Index* tuples = lookups.indices->data<Index>() + run.first * kDepth;

  const WordVector steps = hn::Mul(hn::Iota(d, 0), hn::Set(d, step));
  WordVector faults = hn::Zero(d);
  // The last vector overlaps the one before it.
  for (int64_t i = 0;; i = std::min(i + lanes, last)) {
    const Index* tuple = tuples + i * kDepth;
    PrefetchAhead(tuple, kDepth * lanes * int64_t{sizeof(Index)});
    hn::Vec<decltype(di)> c0, c1, c2, c3;  // NOLINT(readability-isolate-*)
    if constexpr (kDepth == 1) c0 = hn::LoadU(di, tuple);
    if constexpr (kDepth == 2) hn::LoadInterleaved2(di, tuple, c0, c1);
    if constexpr (kDepth == 3) hn::LoadInterleaved3(di, tuple, c0, c1, c2);
    if constexpr (kDepth == 4) hn::LoadInterleaved4(di, tuple, c0, c1, c2, c3);
    WordVector sum = hn::Add(steps, hn::Set(d, base + i * step));
    const auto add = [&](auto coordinate, int j) HWY_ATTR {
      AddCoordinate(coordinate, bounds[j], bounds[j] & wrap_mask, strides[j],
                    sum, faults);
    };
    add(c0, 0);
    if constexpr (kDepth > 1) add(c1, 1);
    if constexpr (kDepth > 2) add(c2, 2);
    if constexpr (kDepth > 3) add(c3, 3);
    hn::StoreU(sum, d, slices + i);
    if (i == last) break;
  }
  return hn::AllFalse(d, hn::Lt(faults, hn::Zero(d)));
}

#endif  // HWY_TARGET != HWY_SCALAR

template <typename Index, int kDepth>
HWY_INLINE bool ResolveRun(const Lookups& lookups, const TupleRun& run,
                           int64_t* slices) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kDepth > 0) {
    if (run.count >= static_cast<int64_t>(hn::Lanes(Words())) &&
        lookups.num_slices <= std::numeric_limits<uint32_t>::max() &&
        ResolveByVectors<Index, kDepth>(lookups, run, slices)) {
      return true;
    }
  }
#endif
  return ResolveOneByOne<Index, kDepth>(lookups, run, slices);
}

// Follows the first `size` slices with `times` copies, each `step` further on.
void RepeatRun(int64_t size, int64_t times, int64_t step, int64_t* slices) {
  for (int64_t i = 0; i < size; ++i) {
    int64_t slice = slices[i];
    for (int64_t copy = 1; copy <= times; ++copy) {
      slices[copy * size + i] = slice += step;
    }
  }
}

template <typename Index, int kDepth>
bool ResolveLoops(const Lookups& lookups, int64_t begin, int64_t count,
                  int64_t* slices) {
  const Lookups::Loop* loops = lookups.loops.data();
  if (lookups.loops.size() == 1) {
    return ResolveRun<Index, kDepth>(
        lookups, {begin, count, begin * loops->slice_step}, slices);
  }
  const bool repeats_short_run = loops[1].tuple_step == 0 && loops->size < 16;
  RunCursor cursor(lookups, begin);
  bool all_good = true;
  for (int64_t skipped = begin % loops->size; count > 0; skipped = 0) {
    const int64_t size = std::min(count, loops->size - skipped);
    all_good &= ResolveRun<Index, kDepth>(
        lookups,
        {cursor.tuple() + skipped, size,
         cursor.slice() + skipped * loops->slice_step},
        slices);
    int64_t runs = 1;
    if (repeats_short_run && size == loops->size && all_good) {
      runs = std::min(count / size, cursor.runs_left());
      RepeatRun(size, runs - 1, loops[1].slice_step, slices);
    }
    slices += runs * size;
    count -= runs * size;
    cursor.Advance(runs);
  }
  return all_good;
}

template <typename Index>
auto ResolverOfDepth(int depth) {
  switch (depth) {
    case 1:
      return ResolveLoops<Index, 1>;
    case 2:
      return ResolveLoops<Index, 2>;
    case 3:
      return ResolveLoops<Index, 3>;
    case 4:
      return ResolveLoops<Index, 4>;
    default:
      return ResolveLoops<Index, -1>;
  }
}

bool ResolveSlicesHere(const Lookups& lookups, int64_t begin, int64_t count,
                       int64_t* slices) {
  const DataType dtype = lookups.indices->dtype();
  const auto resolve =
      dtype == DT_INT64   ? ResolverOfDepth<int64_t>(lookups.depth)
      : dtype == DT_INT32 ? ResolverOfDepth<int32_t>(lookups.depth)
                          : ResolveLoops<int16_t, -1>;
  return resolve(lookups, begin, count, slices);
}

int64_t KeepSlicesHere(Range keep, int64_t first, int64_t count,
                       int64_t* slices, int64_t* positions) {
  int64_t size = 0;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  // Only here is compressing one instruction, and Highway uses that only for
  // 32-bit lanes.
  const Words d;
  const hn::Repartition<uint32_t, Words> halves;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  hn::StoreU(hn::Set(d, kNoSlice), d, slices + count);
  WordVector where = hn::Iota(d, first);
  for (int64_t i = 0; i < count; i += lanes) {
    const WordVector some = hn::LoadU(d, slices + i);
    const auto inside = hn::And(hn::Gt(some, hn::Set(d, keep.begin - 1)),
                                hn::Lt(some, hn::Set(d, keep.end)));
    const auto mask =
        hn::MaskFromVec(hn::BitCast(halves, hn::VecFromMask(d, inside)));
    hn::StoreU(hn::BitCast(d, hn::Compress(hn::BitCast(halves, some), mask)), d,
               slices + size);
    hn::StoreU(hn::BitCast(d, hn::Compress(hn::BitCast(halves, where), mask)),
               d, positions + size);
    size += static_cast<int64_t>(hn::CountTrue(d, inside));
    where = hn::Add(where, hn::Set(d, lanes));
  }
#else
  for (int64_t i = 0; i < count; ++i) {
    const int64_t slice = slices[i];
    slices[size] = slice;
    positions[size] = first + i;
    size += static_cast<uint64_t>(slice - keep.begin) <
                    static_cast<uint64_t>(keep.size())
                ? 1
                : 0;
  }
#endif
  return size;
}

}  // namespace
}  // namespace opforge::indexing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opforge::indexing {

HWY_EXPORT(ResolveSlicesHere);
HWY_EXPORT(KeepSlicesHere);

bool ResolveSlices(const Lookups& lookups, int64_t begin, int64_t count,
                   int64_t* slices) {
  return HWY_DYNAMIC_DISPATCH(ResolveSlicesHere)(lookups, begin, count, slices);
}

int64_t KeepSlices(Range keep, int64_t first, int64_t count, int64_t* slices,
                   int64_t* positions) {
  return HWY_DYNAMIC_DISPATCH(KeepSlicesHere)(keep, first, count, slices,
                                              positions);
}

}  // namespace opforge::indexing
#endif  // HWY_ONCE
