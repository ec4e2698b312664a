#ifndef OPFORGE_PARSER_ELEMENTS_H_
#define OPFORGE_PARSER_ELEMENTS_H_

#include <algorithm>
#include <cstdint>

#include "graph/dense_tensor.h"

// Elements as files store them.

namespace opforge {

// A file may hold any nonzero byte for true.
inline void NormalizeBools(Tensor& tensor) {
  if (tensor.dtype() != DT_BOOL) return;
  auto* flags = tensor.mutable_data<uint8_t>();
  std::replace_if(
      flags, flags + tensor.num_elements(),
      [](uint8_t flag) { return flag > 1; }, 1);
}

// For types of 1, 2 or 4 bits, which fill each byte from its low end.
inline uint8_t PackedElement(const Tensor& tensor, int64_t position) {
  const int bits = ElementBits(tensor.dtype());
  return (tensor.data<uint8_t>()[position * bits / 8] >>
          (position * bits % 8)) &
         ((1 << bits) - 1);
}

// The element was zero before.
inline void SetPackedElement(Tensor& tensor, int64_t position, uint8_t value) {
  const int bits = ElementBits(tensor.dtype());
  tensor.mutable_data<uint8_t>()[position * bits / 8] |=
      (value & ((1 << bits) - 1)) << (position * bits % 8);
}

}  // namespace opforge

#endif  // OPFORGE_PARSER_ELEMENTS_H_
