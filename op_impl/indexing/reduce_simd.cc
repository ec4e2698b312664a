// Combines rows of updates into a table, to the same bits as Combine().

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "graph/tensors/half.h"
#include "op_impl/common/combine.h"
#include "op_impl/indexing/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "op_impl/indexing/reduce_simd.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"
#include "op_impl/common/combine-inl.h"
#include "op_impl/indexing/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opforge::indexing::HWY_NAMESPACE {
namespace {

using kernels::HWY_NAMESPACE::CombineLanes;
using kernels::HWY_NAMESPACE::kVectorizes;
using kernels::HWY_NAMESPACE::LoadLanes;
using kernels::HWY_NAMESPACE::StoreLanes;

template <typename T, Reduction kReduction, int kCount = 1>
struct ReduceElements {
  static constexpr int64_t kWidth = kCount * sizeof(T);
  static HWY_INLINE void Apply(const std::byte* from, std::byte* to, int64_t) {
    const auto* updates = reinterpret_cast<const T*>(from);
    auto* row = reinterpret_cast<T*>(to);
    if constexpr (kCount == 4 && HWY_TARGET != HWY_SCALAR) {
      const hn::CappedTag<T, kCount> d;
      hn::StoreU(
          CombineLanes<kReduction>(hn::LoadU(d, row), hn::LoadU(d, updates)), d,
          row);
    } else {
#pragma GCC unroll 4
      for (int i = 0; i < kCount; ++i)
        row[i] = CombineMostlyNumbers<kReduction>(row[i], updates[i]);
    }
  }
};

template <typename T, Reduction kReduction>
struct ReduceRow {
  static constexpr int64_t kWidth = 0;

  // Takes whole vectors off the front of the row.
  template <typename D>
  static HWY_INLINE void ByVectors(D d, const T*& from, T*& to, size_t& size) {
    const size_t lanes = hn::Lanes(d);
    for (; size >= lanes; size -= lanes, from += lanes, to += lanes) {
      StoreLanes(CombineLanes<kReduction>(LoadLanes(d, to), LoadLanes(d, from)),
                 d, to);
    }
  }

  static HWY_INLINE void Apply(const std::byte* from_bytes, std::byte* to_bytes,
                               int64_t width) {
    const auto* from = reinterpret_cast<const T*>(from_bytes);
    auto* to = reinterpret_cast<T*>(to_bytes);
    size_t size = static_cast<size_t>(width) / sizeof(T);
    if constexpr (kVectorizes<T, kReduction>) {
      using Lane = std::conditional_t<HalfFloat<T>, float, T>;
      ByVectors(hn::ScalableTag<Lane>(), from, to, size);
      if (size == 0) return;
      if constexpr (HWY_MAX_BYTES > 16) {
        ByVectors(hn::CappedTag<Lane, 16 / sizeof(Lane)>(), from, to, size);
      }
    }
    for (size_t i = 0; i < size; ++i) {
      to[i] = Combine(kReduction, to[i], from[i]);
    }
  }
};

template <typename T>
constexpr bool kIsComplex = false;
template <typename T>
constexpr bool kIsComplex<Complex<T>> = true;

// Types that give the same bits share one loop.
template <typename T, Reduction kReduction>
RowFunction LoopFor(int64_t width) {
  constexpr bool kCompares =
      kReduction == Reduction::kMin || kReduction == Reduction::kMax;
  if constexpr (std::is_same_v<T, BoolByte>) {
    return LoopFor<uint8_t, OnBools(kReduction)>(width);
  } else if constexpr (kIsComplex<T> && kReduction != Reduction::kMul) {
    return LoopFor<decltype(T::real), kReduction>(width);
  } else if constexpr (std::is_integral_v<T> && std::is_signed_v<T> &&
                       !kCompares) {
    return LoopFor<std::make_unsigned_t<T>, kReduction>(width);
  } else {
    // Points in space and heads of attention come as a few floats.
    if constexpr (std::is_same_v<T, float> &&
                  (kCompares || kReduction == Reduction::kAdd)) {
      if (width == 2 * sizeof(T))
        return ScatterLoop<ReduceElements<T, kReduction, 2>>;
      if (width == 3 * sizeof(T))
        return ScatterLoop<ReduceElements<T, kReduction, 3>>;
      if (width == 4 * sizeof(T))
        return ScatterLoop<ReduceElements<T, kReduction, 4>>;
    }
    return width == sizeof(T) ? ScatterLoop<ReduceElements<T, kReduction>>
                              : ScatterLoop<ReduceRow<T, kReduction>>;
  }
}

template <typename T>
RowFunction LoopOfType(Reduction reduction, int64_t width) {
  switch (reduction) {
    case Reduction::kAdd:
      return LoopFor<T, Reduction::kAdd>(width);
    case Reduction::kSub:
      return LoopFor<T, Reduction::kSub>(width);
    case Reduction::kMul:
      return LoopFor<T, Reduction::kMul>(width);
    case Reduction::kMin:
      return LoopFor<T, Reduction::kMin>(width);
    default:
      return LoopFor<T, Reduction::kMax>(width);
  }
}

RowFunction ReduceRowsHere(DataType dtype, Reduction reduction, int64_t width) {
  RowFunction loop = nullptr;
  VisitArithmetic(
      dtype, [&]<typename T>(T) { loop = LoopOfType<T>(reduction, width); });
  return loop;
}

}  // namespace
}  // namespace opforge::indexing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opforge::indexing {

HWY_EXPORT(ReduceRowsHere);

RowFunction ReduceRows(DataType dtype, Reduction reduction, int64_t width) {
  return HWY_DYNAMIC_DISPATCH(ReduceRowsHere)(dtype, reduction, width);
}

}  // namespace opforge::indexing
#endif  // HWY_ONCE
