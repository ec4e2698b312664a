// Combine() on whole vectors, to the same bits. Included once for each SIMD
// target, after hwy/highway.h.

#if defined(OPFORGE_OP_IMPL_COMMON_COMBINE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef OPFORGE_OP_IMPL_COMMON_COMBINE_INL_H_
#undef OPFORGE_OP_IMPL_COMMON_COMBINE_INL_H_
#else
#define OPFORGE_OP_IMPL_COMMON_COMBINE_INL_H_
#endif

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "hwy/highway.h"
#include "op_impl/common/combine.h"

HWY_BEFORE_NAMESPACE();
namespace opforge {
inline namespace kernels {
namespace HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Elsewhere, Highway's float16 conversions do not round as IEEE says.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_F16C)
inline constexpr bool kHasExactFloat16 = true;
#else
inline constexpr bool kHasExactFloat16 = false;
#endif

// Whether the functions below serve this type and reduction.
template <typename T, Reduction kReduction>
inline constexpr bool kVectorizes =
    HWY_TARGET != HWY_SCALAR &&
    ((std::is_arithmetic_v<T> &&
      (sizeof(T) > 1 || kReduction != Reduction::kMul)) ||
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

// Loads `count` elements, at most a vector, and reads no memory past them. The
// other lanes are 0.
template <typename D, typename T>
HWY_INLINE hn::Vec<D> LoadFirst(D d, const T* from, int64_t count) {
// The scalar target's MaskedLoad reads a lane even if it is masked.
#if HWY_MEM_OPS_MIGHT_FAULT || HWY_TARGET == HWY_SCALAR
  T lanes[hn::MaxLanes(D())] = {};
  std::copy_n(from, count, lanes);
  return hn::LoadU(d, lanes);
#else
  return hn::MaskedLoad(hn::FirstN(d, count), d, from);
#endif
}

template <typename D, typename T>
HWY_INLINE void StoreFirst(hn::Vec<D> vector, D d, T* to, int64_t count) {
#if HWY_MEM_OPS_MIGHT_FAULT
  T lanes[hn::MaxLanes(D())];
  hn::StoreU(vector, d, lanes);
  std::copy_n(lanes, count, to);
#else
  hn::BlendedStore(vector, hn::FirstN(d, count), d, to);
#endif
}

}  // namespace HWY_NAMESPACE
}  // namespace kernels
}  // namespace opforge
HWY_AFTER_NAMESPACE();

#endif  // OPFORGE_OP_IMPL_COMMON_COMBINE_INL_H_
