// Copies rows and runs, by their width in bytes and whatever their type.

#include <cstddef>
#include <cstdint>
#include <cstring>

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

RowFunction CopyRowsHere(int64_t width, bool gathers) {
  return CopyOfWidth(width, gathers);
}

HWY_INLINE void CopyRun(const std::byte* from, std::byte* to, int64_t size) {
#if HWY_MEM_OPS_MIGHT_FAULT || HWY_TARGET == HWY_SCALAR
  std::copy_n(from, size, to);
#else
  // Short runs of mixed sizes all take one path, so it is predicted.
  const hn::ScalableTag<uint8_t> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  if (size > 2 * lanes && size >= kLineBytes) {
    return LongCopy::Apply(from, to, size);
  }
  const auto copy = [=](int64_t offset) HWY_ATTR {
    const auto mask =
        hn::FirstN(d, std::clamp<int64_t>(size - offset, 0, lanes));
    hn::BlendedStore(
        hn::MaskedLoad(mask, d,
                       reinterpret_cast<const uint8_t*>(from) + offset),
        mask, d, reinterpret_cast<uint8_t*>(to) + offset);
  };
  copy(0);
  int64_t offset = lanes;
  do {
    copy(std::min(offset, size));
    offset += lanes;
  } while (offset < size);
#endif
}

std::byte* CopyRunsHere(const Run* runs, int64_t count, std::byte* to) {
  Pipeline(
      count, kRunsAhead,
      [runs](int64_t i) HWY_ATTR {
        const Run run = runs[i];
        __builtin_prefetch(run.from);
        __builtin_prefetch(run.from + std::min(run.size, kLineBytes));
        __builtin_prefetch(run.from + std::min(run.size, 2 * kLineBytes));
        if (run.size > 3 * kLineBytes) {
          PrefetchRow(run.from + 3 * kLineBytes, run.size - 3 * kLineBytes);
        }
      },
      [runs, &to](int64_t i) HWY_ATTR {
        const Run run = runs[i];
        CopyRun(run.from, to, run.size);
        to += run.size;
      });
  return to;
}

}  // namespace
}  // namespace opforge::indexing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opforge::indexing {

HWY_EXPORT(CopyRowsHere);
HWY_EXPORT(CopyRunsHere);

RowFunction GatherRows(int64_t width) {
  return HWY_DYNAMIC_DISPATCH(CopyRowsHere)(width, true);
}

RowFunction OverwriteRows(int64_t width) {
  return HWY_DYNAMIC_DISPATCH(CopyRowsHere)(width, false);
}

std::byte* CopyRuns(const Run* runs, int64_t count, std::byte* to) {
  return HWY_DYNAMIC_DISPATCH(CopyRunsHere)(runs, count, to);
}

}  // namespace opforge::indexing
#endif  // HWY_ONCE
