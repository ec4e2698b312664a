#ifndef OPFORGE_GE_OP_LIBRARY_MATH_UTIL_H_
#define OPFORGE_GE_OP_LIBRARY_MATH_UTIL_H_

// The integer helpers of GraphEngine's op libraries. As there, dividing by 0
// gives `x`, and aligning to 0 gives 0.

#include <concepts>
#include <limits>

// The libraries' sources count on getting this from this header.
#include <cmath>

#include "ge/op_library/log.h"

#pragma GCC visibility push(default)

namespace opforge::op_library {

// Despite its name, it rounds toward zero.
template <std::integral T>
T FloorDiv(T x, T divisor) {
  return divisor == 0 ? x : x / divisor;
}

template <std::integral T>
T CeilDiv(T x, T divisor) {
  const bool rounds_up =
      divisor != 0 && x % divisor != 0 && (x > 0) == (divisor > 0);
  return FloorDiv(x, divisor) + rounds_up;
}

template <std::integral T>
T FloorAlign(T x, T step) {
  return FloorDiv(x, step) * step;
}

// It saturates.
template <std::integral T>
T CeilAlign(T x, T step) {
  T aligned;
  return __builtin_mul_overflow(CeilDiv(x, step), step, &aligned)
             ? std::numeric_limits<T>::max()
             : aligned;
}

}  // namespace opforge::op_library

#pragma GCC visibility pop

#endif  // OPFORGE_GE_OP_LIBRARY_MATH_UTIL_H_
