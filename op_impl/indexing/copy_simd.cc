// Copies rows and runs, by their width in bytes and whatever their type.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "hwy/cache_control.h"
#include "op_impl/indexing/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "op_impl/indexing/copy_simd.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"
#include "op_impl/indexing/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opforge::indexing::HWY_NAMESPACE {
namespace {

// From here on, the C library's copy earns the cost of calling it.
constexpr int64_t kLibraryCopyBytes = 4096;

template <int64_t kBytes>
HWY_INLINE void CopyFixed(const std::byte* from, std::byte* to) {
  // Compilers would split a wider memcpy into 16-byte moves.
  if constexpr (kBytes > 16 && HWY_MAX_BYTES > 16 && !HWY_HAVE_SCALABLE) {
    const hn::CappedTag<uint8_t, kBytes> d;
#pragma GCC unroll 2
    for (size_t i = 0; i < kBytes; i += hn::Lanes(d)) {
      hn::StoreU(hn::LoadU(d, reinterpret_cast<const uint8_t*>(from) + i), d,
                 reinterpret_cast<uint8_t*>(to) + i);
    }
  } else {
    std::memcpy(to, from, kBytes);
  }
}

template <int64_t kBytes>
struct ExactCopy {
  static constexpr int64_t kWidth = kBytes;
  static HWY_INLINE void Apply(const std::byte* from, std::byte* to, int64_t) {
    CopyFixed<kBytes>(from, to);
  }
};

// From `kBytes` to twice that, as two moves that overlap.
template <int64_t kBytes>
struct PairCopy {
  static constexpr int64_t kWidth = 0;
  static HWY_INLINE void Apply(const std::byte* from, std::byte* to,
                               int64_t width) {
    CopyFixed<kBytes>(from, to);
    CopyFixed<kBytes>(from + width - kBytes, to + width - kBytes);
  }
};

// A cache line or more.
struct LongCopy {
  static constexpr int64_t kWidth = 0;
  static HWY_INLINE void Apply(const std::byte* from, std::byte* to,
                               int64_t width) {
    if (width >= kLibraryCopyBytes) {
      std::memcpy(to, from, width);
      return;
    }
    const int64_t last = width - kLineBytes;
    for (int64_t i = 0; i < last; i += kLineBytes) {
      CopyFixed<kLineBytes>(from + i, to + i);
    }
    CopyFixed<kLineBytes>(from + last, to + last);
  }
};

#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
// Whole cache lines, written past the cache.
struct StreamCopy {
  static constexpr int64_t kWidth = 0;
  static HWY_INLINE void Apply(const std::byte* from, std::byte* to,
                               int64_t width) {
    const hn::ScalableTag<uint8_t> d;
    for (size_t i = 0; i < static_cast<size_t>(width); i += hn::Lanes(d)) {
      hn::Stream(hn::LoadU(d, reinterpret_cast<const uint8_t*>(from) + i), d,
                 reinterpret_cast<uint8_t*>(to) + i);
    }
  }
};

void StreamRows(const RowBlock& block) {
  if (reinterpret_cast<uintptr_t>(block.to) % kLineBytes != 0) {
    return GatherLoop<LongCopy>(block);
  }
  GatherLoop<StreamCopy>(block);
  hwy::FlushStream();
}
#else
constexpr RowFunction StreamRows = GatherLoop<LongCopy>;
#endif

template <typename Row>
RowFunction LoopOf(bool gathers) {
  return gathers ? GatherLoop<Row> : ScatterLoop<Row>;
}

template <int64_t kBytes = 1>
RowFunction CopyOfWidth(int64_t width, bool gathers) {
  if (width == kBytes) return LoopOf<ExactCopy<kBytes>>(gathers);
  if constexpr (kBytes == kLineBytes) {
    return LoopOf<LongCopy>(gathers);
  } else {
    if constexpr (kBytes > 1) {
      if (width < 2 * kBytes) return LoopOf<PairCopy<kBytes>>(gathers);
    }
    return CopyOfWidth<2 * kBytes>(width, gathers);
  }
}

RowFunction GatherRowsHere(int64_t width, bool streams) {
  return streams && width % kLineBytes == 0 ? StreamRows
                                            : CopyOfWidth(width, true);
}

RowFunction OverwriteRowsHere(int64_t width) {
  return CopyOfWidth(width, false);
}

HWY_FLATTEN std::byte* CopyRunsHere(const Run* runs, int64_t count,
                                    std::byte* to, const RunLimits& limits) {
  constexpr int64_t kAlwaysPrefetched = 3 * kLineBytes;
  const auto from_end = reinterpret_cast<uintptr_t>(limits.from_end);
  const std::byte* const to_end = limits.to_end;
  const auto prefetch = [runs](int64_t i) HWY_ATTR {
    const Run run = runs[i];
    __builtin_prefetch(run.from);
    __builtin_prefetch(run.from + kLineBytes);
    __builtin_prefetch(run.from + 2 * kLineBytes);
    if (run.size > kAlwaysPrefetched) {
      PrefetchRow(run.from + kAlwaysPrefetched, run.size - kAlwaysPrefetched,
                  true);
    }
  };
  // Whole lines beat both masked moves and calls to memcpy. The next run writes
  // over the excess.
  const auto copy = [&](int64_t i) HWY_ATTR {
    const Run run = runs[i];
    if (HWY_LIKELY(run.size < kLibraryCopyBytes &&
                   to_end - to >= run.size + kLineBytes &&
                   from_end -
                           reinterpret_cast<uintptr_t>(run.from + run.size) >=
                       kLineBytes)) {
      int64_t done = 0;
      do {
        CopyFixed<kLineBytes>(run.from + done, to + done);
        done += kLineBytes;
      } while (done < run.size);
    } else {
      std::copy_n(run.from, run.size, to);
    }
    to += run.size;
  };
  Pipeline(count, limits.prefetch ? kRunsAhead : 0, prefetch, copy);
  return to;
}

}  // namespace
}  // namespace opforge::indexing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opforge::indexing {

HWY_EXPORT(GatherRowsHere);
HWY_EXPORT(OverwriteRowsHere);
HWY_EXPORT(CopyRunsHere);

RowFunction GatherRows(int64_t width, bool streams) {
  return HWY_DYNAMIC_DISPATCH(GatherRowsHere)(width, streams);
}

RowFunction OverwriteRows(int64_t width) {
  return HWY_DYNAMIC_DISPATCH(OverwriteRowsHere)(width);
}

std::byte* CopyRuns(const Run* runs, int64_t count, std::byte* to,
                    const RunLimits& limits) {
  return HWY_DYNAMIC_DISPATCH(CopyRunsHere)(runs, count, to, limits);
}

}  // namespace opforge::indexing
#endif  // HWY_ONCE
