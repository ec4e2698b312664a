#ifndef OPFORGE_PARSER_TENSORS_ELEMENTS_H_
#define OPFORGE_PARSER_TENSORS_ELEMENTS_H_

#include <algorithm>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "graph/tensors/dense_tensor.h"

// Elements as files store them.

namespace opforge {

// A few bytes of a sparse tensor, or of one whose last element repeats, can
// stand for any number of elements.
inline constexpr uint64_t kMaxExpandedBytes = uint64_t{1} << 32;

// Refuses `count` elements of `type` that would take more than `limit` bytes.
inline absl::Status CheckExpansion(const ValueType& type, int64_t count,
                                   uint64_t limit, size_t string_length = 0) {
  const uint64_t bits = type.dtype == DT_STRING
                            ? 8 * (sizeof(std::string) + string_length)
                            : std::max(ElementBits(type.dtype), 1);
  if (static_cast<uint64_t>(count) <= limit * 8 / bits) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the tensor ", type.ToString(), " is above the limit of ",
                   limit, " bytes when dense"));
}

// A file may hold any nonzero byte for true.
inline void NormalizeBools(Tensor& tensor) {
  if (tensor.dtype() != DT_BOOL) return;
  auto* flags = tensor.mutable_data<uint8_t>();
  std::replace_if(
      flags, flags + tensor.num_elements(),
      [](uint8_t flag) { return flag > 1; }, 1);
}

// For types below 8 bits, which fill each byte from its low end. A six-bit
// element may run on into the next byte.
inline uint8_t PackedElement(const Tensor& tensor, int64_t position) {
  const int bits = ElementBits(tensor.dtype());
  const int shift = static_cast<int>(position * bits % 8);
  const uint8_t* bytes = tensor.data<uint8_t>() + position * bits / 8;
  const int pair = bytes[0] | (shift + bits > 8 ? bytes[1] << 8 : 0);
  return (pair >> shift) & ((1 << bits) - 1);
}

// The element was zero before.
inline void SetPackedElement(Tensor& tensor, int64_t position, uint8_t value) {
  const int bits = ElementBits(tensor.dtype());
  const int shift = static_cast<int>(position * bits % 8);
  uint8_t* bytes = tensor.mutable_data<uint8_t>() + position * bits / 8;
  const int pair = (value & ((1 << bits) - 1)) << shift;
  bytes[0] |= pair & 0xff;
  if (shift + bits > 8) bytes[1] |= pair >> 8;
}

}  // namespace opforge

#endif  // OPFORGE_PARSER_TENSORS_ELEMENTS_H_
