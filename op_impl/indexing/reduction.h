#ifndef OPFORGE_OP_IMPL_INDEXING_REDUCTION_H_
#define OPFORGE_OP_IMPL_INDEXING_REDUCTION_H_

#include <cstdint>
#include <type_traits>

#include "graph/tensors/data_type.h"
#include "graph/tensors/half.h"

namespace opforge::indexing {

// How a scatter combines an update with the element that is there.
enum class Reduction : uint8_t { kNone, kAdd, kSub, kMul, kMin, kMax };

// Unlike std::complex, its product does not depend on the compiler.
template <typename T>
struct Complex {
  T real;
  T imag;
};

// A byte that is true unless it is 0.
enum class BoolByte : uint8_t {};

// The definition of each reduction, which vector code must match bit for bit.
// The specs and rules refuse a reduction that a type lacks.

template <typename T>
requires std::is_arithmetic_v<T>
[[gnu::always_inline]] inline T Combine(Reduction reduction, T old, T update) {
  // Integers wrap.
  using Math = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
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

template <typename T>
concept HalfFloat = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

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

template <typename T>
[[gnu::always_inline]] inline Complex<T> Combine(Reduction reduction,
                                                 Complex<T> old,
                                                 Complex<T> update) {
  if (reduction != Reduction::kMul) {
    return {Combine(reduction, old.real, update.real),
            Combine(reduction, old.imag, update.imag)};
  }
  return {Combine(Reduction::kSub, Combine(reduction, old.real, update.real),
                  Combine(reduction, old.imag, update.imag)),
          Combine(Reduction::kAdd, Combine(reduction, old.real, update.imag),
                  Combine(reduction, old.imag, update.real))};
}

// Calls `visit` with a value of the C++ type that computes as `dtype` does.
// Does nothing for a type that has no arithmetic.
template <typename Visit>
void VisitArithmetic(DataType dtype, Visit visit) {
  switch (dtype) {
    case DT_BOOL:
      return visit(BoolByte());
    case DT_INT8:
    case DT_QINT8:
      return visit(int8_t{});
    case DT_UINT8:
    case DT_QUINT8:
      return visit(uint8_t{});
    case DT_INT16:
    case DT_QINT16:
      return visit(int16_t{});
    case DT_UINT16:
    case DT_QUINT16:
      return visit(uint16_t{});
    case DT_INT32:
    case DT_QINT32:
      return visit(int32_t{});
    case DT_UINT32:
      return visit(uint32_t{});
    case DT_INT64:
      return visit(int64_t{});
    case DT_UINT64:
      return visit(uint64_t{});
    case DT_FLOAT16:
      return visit(Float16());
    case DT_BF16:
      return visit(BFloat16());
    case DT_FLOAT:
      return visit(float{});
    case DT_DOUBLE:
      return visit(double{});
    case DT_COMPLEX64:
      return visit(Complex<float>());
    case DT_COMPLEX128:
      return visit(Complex<double>());
    default:
      return;
  }
}

}  // namespace opforge::indexing

#endif  // OPFORGE_OP_IMPL_INDEXING_REDUCTION_H_
