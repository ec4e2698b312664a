#ifndef OPFORGE_OP_IMPL_PLUMBING_ELEMENT_TYPES_H_
#define OPFORGE_OP_IMPL_PLUMBING_ELEMENT_TYPES_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "graph/tensors/data_type.h"
#include "graph/tensors/type_set.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx::plumbing {

// What kernels compute with.
inline constexpr TypeSet kComputedTypes =
    kIntegerTypes | kIeeeFloatTypes | TypeSet{DT_BF16, DT_BOOL};
// What they move: all but the packed types.
inline constexpr TypeSet kMovedTypes =
    kClassicTypes | kFloat8Types | TypeSet{DT_BF16, DT_FLOAT8_E8M0};
// For kernels that touch no element.
inline constexpr TypeSet kAnyTensor = TypeSet::Any().As(Form::kTensor);

constexpr bool IsHalf(DataType type) {
  return type == DT_FLOAT16 || type == DT_BF16;
}

// Calls `visit` with a zero of the C++ type that `type` is computed in: float
// for the half floats, and uint8_t for bool. Where signs do not matter, signed
// integers share the code of the unsigned, which wrap.
template <bool kSignMatters = true, typename Visit>
auto VisitNumber(DataType type, Visit visit) {
  switch (type) {
    case DT_INT8:
      return visit(std::conditional_t<kSignMatters, int8_t, uint8_t>{});
    case DT_INT16:
      return visit(std::conditional_t<kSignMatters, int16_t, uint16_t>{});
    case DT_INT32:
      return visit(std::conditional_t<kSignMatters, int32_t, uint32_t>{});
    case DT_INT64:
      return visit(std::conditional_t<kSignMatters, int64_t, uint64_t>{});
    case DT_BOOL:
    case DT_UINT8:
      return visit(uint8_t{});
    case DT_UINT16:
      return visit(uint16_t{});
    case DT_UINT32:
      return visit(uint32_t{});
    case DT_UINT64:
      return visit(uint64_t{});
    case DT_DOUBLE:
      return visit(double{});
    default:
      return visit(float{});
  }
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

}  // namespace opforge::onnx::plumbing

#endif  // OPFORGE_OP_IMPL_PLUMBING_ELEMENT_TYPES_H_
