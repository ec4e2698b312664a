#ifndef OPFORGE_OP_IMPL_COMMON_ELEMENT_TYPES_H_
#define OPFORGE_OP_IMPL_COMMON_ELEMENT_TYPES_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "graph/tensors/data_type.h"
#include "graph/tensors/half.h"
#include "graph/tensors/type_set.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge {
inline namespace kernels {

// What kernels compute with.
inline constexpr TypeSet kComputedTypes =
    onnx::kIntegerTypes | onnx::kIeeeFloatTypes | TypeSet{DT_BF16, DT_BOOL};
// What they move: all but the packed types.
inline constexpr TypeSet kMovedTypes =
    onnx::kClassicTypes | onnx::kFloat8Types | TypeSet{DT_BF16, DT_FLOAT8_E8M0};
// For kernels that touch no element.
inline constexpr TypeSet kAnyTensor = TypeSet::Any().As(Form::kTensor);

constexpr bool IsHalf(DataType type) {
  return type == DT_FLOAT16 || type == DT_BF16;
}

// Half floats are computed as floats, and rounded once at the end.
constexpr DataType ComputedType(DataType type) {
  return IsHalf(type) ? DT_FLOAT : type;
}

// The type that a function such as Exp computes in. Integers go through double.
constexpr DataType FloatTypeFor(DataType type) {
  return IsInteger(type) ? DT_DOUBLE : ComputedType(type);
}

// Unlike std::complex, its product does not depend on the compiler.
template <typename T>
struct Complex {
  T real;
  T imag;
};

// A byte that is true unless it is 0.
enum class BoolByte : uint8_t {};

template <typename T>
concept HalfFloat = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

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

// The same for kComputedTypes, with a plain number: float for the half floats,
// and uint8_t for bool. Where signs do not matter, signed integers share the
// code of the unsigned, which wrap. Returns what `visit` does.
template <bool kSignMatters = true, typename Visit>
auto VisitNumber(DataType dtype, Visit visit) {
  decltype(visit(float{})) result = {};
  VisitArithmetic(dtype, [&]<typename T>(T) {
    if constexpr (HalfFloat<T>) {
      result = visit(float{});
    } else if constexpr (std::is_same_v<T, BoolByte>) {
      result = visit(uint8_t{});
    } else if constexpr (std::is_integral_v<T> && !kSignMatters) {
      result = visit(std::make_unsigned_t<T>{});
    } else if constexpr (std::is_arithmetic_v<T>) {
      result = visit(T{});
    }
  });
  return result;
}

// The same for the float types alone.
template <typename Visit>
auto VisitFloat(DataType dtype, Visit visit) {
  return dtype == DT_DOUBLE ? visit(double{}) : visit(float{});
}

struct Word128 {
  uint64_t low;
  uint64_t high;
};

constexpr bool IsWord(int64_t bytes) {
  return bytes > 0 && bytes <= 16 && (bytes & (bytes - 1)) == 0;
}

// Calls `visit` with a word of `bytes`, where IsWord().
template <typename Visit>
auto VisitWord(int64_t bytes, Visit visit) {
  switch (bytes) {
    case 1:
      return visit(uint8_t{});
    case 2:
      return visit(uint16_t{});
    case 4:
      return visit(uint32_t{});
    case 8:
      return visit(uint64_t{});
    default:
      return visit(Word128{});
  }
}

// Word `index` of memory of any type and alignment.
template <typename Word>
Word LoadWord(const void* base, int64_t index = 0) {
  Word word;
  std::memcpy(
      &word,
      static_cast<const std::byte*>(base) + index * int64_t{sizeof(Word)},
      sizeof(Word));
  return word;
}

template <typename Word>
void StoreWord(Word word, void* base, int64_t index = 0) {
  std::memcpy(static_cast<std::byte*>(base) + index * int64_t{sizeof(Word)},
              &word, sizeof(Word));
}

}  // namespace kernels
}  // namespace opforge

#endif  // OPFORGE_OP_IMPL_COMMON_ELEMENT_TYPES_H_
