// Combines rows of updates into a table, to the same bits as Combine().

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "graph/tensors/half.h"
#include "op_impl/indexing/reduction.h"
#include "op_impl/indexing/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "op_impl/indexing/reduce_simd.cc"
#include "hwy/foreach_target.h"  // Before highway.h.
#include "hwy/highway.h"
#include "op_impl/indexing/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opforge::indexing::HWY_NAMESPACE {
namespace {

// Elsewhere, Highway's float16 conversions do not round as IEEE says.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_F16C)
constexpr bool kHasExactFloat16 = true;
#else
constexpr bool kHasExactFloat16 = false;
#endif

template <typename T, Reduction kReduction>
constexpr bool kVectorizes = HWY_TARGET != HWY_SCALAR &&
                             ((std::is_arithmetic_v<T> &&
                               (sizeof(T) > 1 ||
                                kReduction != Reduction::kMul)) ||
                              std::is_same_v<T, BFloat16> ||
                              (std::is_same_v<T, Float16> && kHasExactFloat16));

template <Reduction kReduction, typename Vector>
HWY_INLINE Vector CombineLanes(Vector old, Vector update) {
  constexpr bool kIsFloat = std::is_floating_point_v<hn::TFromV<Vector>>;
  Vector result;
  if constexpr (kReduction == Reduction::kAdd) {
    result = hn::Add(old, update);
  } else if constexpr (kReduction == Reduction::kSub) {
    result = hn::Sub(old, update);
  } else if constexpr (kReduction == Reduction::kMul) {
    result = hn::Mul(old, update);
  } else if constexpr (kIsFloat) {
    result = hn::IfThenElse(kReduction == Reduction::kMin ? hn::Le(old, update)
                                                          : hn::Ge(old, update),
                            old, update);
  } else {
    result = kReduction == Reduction::kMin ? hn::Min(old, update)
                                           : hn::Max(old, update);
  }
  if constexpr (kIsFloat) result = hn::IfThenElse(hn::IsNaN(old), old, result);
  return result;
}

// Half types compute in float lanes.
template <typename D, typename T>
HWY_INLINE hn::Vec<D> LoadLanes(D d, const T* from) {
  if constexpr (std::is_same_v<T, Float16>) {
    return hn::PromoteTo(
        d, hn::LoadU(hn::Rebind<hwy::float16_t, D>(),
                     reinterpret_cast<const hwy::float16_t*>(from)));
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    const auto bits = hn::LoadU(hn::Rebind<uint16_t, D>(), &from->bits);
    return hn::BitCast(
        d, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<D>(), bits)));
  } else {
    return hn::LoadU(d, from);
  }
}

template <typename D, typename T>
HWY_INLINE void StoreLanes(hn::Vec<D> lanes, D d, T* to) {
  if constexpr (std::is_same_v<T, Float16>) {
    const hn::Rebind<hwy::float16_t, D> halves;
    hn::StoreU(hn::DemoteTo(halves, lanes), halves,
               reinterpret_cast<hwy::float16_t*>(to));
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    const hn::RebindToUnsigned<D> du;
    const hn::Rebind<uint16_t, D> halves;
    const auto word = hn::BitCast(du, lanes);
    const auto odd = hn::And(hn::ShiftRight<16>(word), hn::Set(du, 1));
    const auto rounded =
        hn::IfThenElse(hn::RebindMask(du, hn::IsNaN(lanes)),
                       hn::Or(word, hn::Set(du, 0x400000)),
                       hn::Add(word, hn::Add(odd, hn::Set(du, 0x7fff))));
    hn::StoreU(hn::TruncateTo(halves, hn::ShiftRight<16>(rounded)), halves,
               &to->bits);
  } else {
    hn::StoreU(lanes, d, to);
  }
}

template <typename T, Reduction kReduction>
struct ReduceElement {
  static constexpr int64_t kWidth = sizeof(T);
  static HWY_INLINE void Apply(const std::byte* from, std::byte* to, int64_t) {
    T& old = *reinterpret_cast<T*>(to);
    old = Combine(kReduction, old, *reinterpret_cast<const T*>(from));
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
    return width == sizeof(T) ? ScatterLoop<ReduceElement<T, kReduction>>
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
