#ifndef OPFORGE_OP_IMPL_COMMON_COMBINE_H_
#define OPFORGE_OP_IMPL_COMMON_COMBINE_H_

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "op_impl/common/element_types.h"

namespace opforge {
inline namespace kernels {

// How two elements combine: in an elementwise op, a Reduce op or a scatter.
enum class Reduction : uint8_t { kNone, kAdd, kSub, kMul, kMin, kMax };

constexpr bool Compares(Reduction reduction) {
  return reduction == Reduction::kMin || reduction == Reduction::kMax;
}

// Calls `visit` with `reduction`, which is not kNone, as an integral_constant.
template <typename Visit>
auto VisitReduction(Reduction reduction, Visit visit) {
  using enum Reduction;
  switch (reduction) {
    case kAdd:
      return visit(std::integral_constant<Reduction, kAdd>());
    case kSub:
      return visit(std::integral_constant<Reduction, kSub>());
    case kMul:
      return visit(std::integral_constant<Reduction, kMul>());
    case kMin:
      return visit(std::integral_constant<Reduction, kMin>());
    default:
      return visit(std::integral_constant<Reduction, kMax>());
  }
}

// The definition of each reduction, which vector code must match bit for bit.
// The specs and rules refuse a reduction that a type lacks.

template <typename T>
requires std::is_arithmetic_v<T>
[[gnu::always_inline]] inline T Combine(Reduction reduction, T old, T update) {
  // Integers wrap.
  using Math =
      std::conditional_t<std::is_integral_v<T>,
                         std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>,
                         T>;
  // Which of two NaNs a processor keeps would depend on the operand order.
  if (old != old) return old;
  switch (reduction) {
    case Reduction::kAdd:
      return static_cast<T>(static_cast<Math>(old) + static_cast<Math>(update));
    case Reduction::kSub:
      return static_cast<T>(static_cast<Math>(old) - static_cast<Math>(update));
    case Reduction::kMul:
      return static_cast<T>(static_cast<Math>(old) * static_cast<Math>(update));
    case Reduction::kMin:
      return update != update ? update : (update < old ? update : old);
    case Reduction::kMax:
      return update != update ? update : (update > old ? update : old);
    case Reduction::kNone:
      break;
  }
  return update;
}

template <HalfFloat T>
[[gnu::always_inline]] inline T Combine(Reduction reduction, T old, T update) {
  return T::From(Combine(reduction, old.ToFloat(), update.ToFloat()));
}

// On bools, add is max and mul is min.
constexpr Reduction OnBools(Reduction reduction) {
  return reduction == Reduction::kAdd || reduction == Reduction::kMax
             ? Reduction::kMax
             : Reduction::kMin;
}

inline BoolByte Combine(Reduction reduction, BoolByte old, BoolByte update) {
  return BoolByte{Combine(OnBools(reduction), static_cast<uint8_t>(old),
                          static_cast<uint8_t>(update))};
}

// Inlined into code for AVX2, g++ 12 would fuse these products with their sums,
// even where it is told not to.
template <typename T>
[[gnu::noinline]] Complex<T> ComplexProduct(Complex<T> a, Complex<T> b) {
  using enum Reduction;
  return {Combine(kSub, Combine(kMul, a.real, b.real),
                  Combine(kMul, a.imag, b.imag)),
          Combine(kAdd, Combine(kMul, a.real, b.imag),
                  Combine(kMul, a.imag, b.real))};
}

template <typename T>
[[gnu::always_inline]] inline Complex<T> Combine(Reduction reduction,
                                                 Complex<T> old,
                                                 Complex<T> update) {
  if (reduction == Reduction::kMul) return ComplexProduct(old, update);
  return {Combine(reduction, old.real, update.real),
          Combine(reduction, old.imag, update.imag)};
}

// The lowest integer wraps around to itself, here and in MagnitudeOf.
template <typename T>
T NegationOf(T x) {
  if constexpr (std::is_integral_v<T>) {
    return Combine(Reduction::kSub, T{0}, x);
  } else {
    return -x;
  }
}

template <typename T>
T MagnitudeOf(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::abs(x);
  } else if constexpr (std::is_signed_v<T>) {
    return x < 0 ? NegationOf(x) : x;
  } else {
    return x;
  }
}

// What a reduction of no elements gives.
template <typename T>
constexpr T IdentityOf(Reduction reduction) {
  using Limits = std::numeric_limits<T>;
  if (reduction == Reduction::kMin)
    return Limits::has_infinity ? Limits::infinity() : Limits::max();
  if (reduction == Reduction::kMax)
    return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  return reduction == Reduction::kMul ? 1 : 0;
}

}  // namespace kernels
}  // namespace opforge

#endif  // OPFORGE_OP_IMPL_COMMON_COMBINE_H_
