#ifndef OPFORGE_GRAPH_TENSORS_HALF_H_
#define OPFORGE_GRAPH_TENSORS_HALF_H_

#include <bit>
#include <cstdint>

#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

// IEEE binary16, for storage. Arithmetic goes through float.
struct Float16 {
  // Rounds to nearest, ties to even.
  static constexpr Float16 From(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const uint32_t sign = (word >> 16) & 0x8000;
    const uint32_t magnitude = word & 0x7fffffff;
    uint32_t rest = 0;
    if (magnitude > 0x7f800000) {  // NaN: quiet, with its leading payload.
      rest = 0x7e00 | ((magnitude >> 13) & 0x1ff);
    } else if (magnitude >= 0x477ff000) {  // 65520 and up round to infinity.
      rest = 0x7c00;
    } else if (magnitude < 0x38800000) {
      // Floats near 0.5 are as far apart as subnormal halves, so adding it
      // does the rounding.
      rest = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) -
             0x3f000000;
    } else {
      rest = (magnitude - 0x38000000 + 0xfff + ((magnitude >> 13) & 1)) >> 13;
    }
    return {static_cast<uint16_t>(sign | rest)};
  }

  constexpr float ToFloat() const {
    const uint32_t sign = (bits & 0x8000U) << 16;
    const uint32_t magnitude = bits & 0x7fffU;
    if (magnitude < 0x400) {
      const float small = static_cast<float>(magnitude) * 0x1p-24F;
      return sign != 0 ? -small : small;
    }
    const uint32_t bias = magnitude >= 0x7c00 ? 0x70000000 : 0x38000000;
    return std::bit_cast<float>(sign | ((magnitude << 13) + bias));
  }

  uint16_t bits;
};

// The upper half of a float, for storage.
struct BFloat16 {
  // Rounds to nearest, ties to even.
  static constexpr BFloat16 From(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    if ((word & 0x7fffffff) > 0x7f800000) {
      return {static_cast<uint16_t>((word >> 16) | 0x40)};
    }
    return {static_cast<uint16_t>((word + 0x7fff + ((word >> 16) & 1)) >> 16)};
  }

  constexpr float ToFloat() const {
    return std::bit_cast<float>(static_cast<uint32_t>(bits) << 16);
  }

  uint16_t bits;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_TENSORS_HALF_H_
