#ifndef OPFORGE_OP_IMPL_PLUMBING_OPERATIONS_H_
#define OPFORGE_OP_IMPL_PLUMBING_OPERATIONS_H_

// What the arithmetic ops do to one element. Each is defined for all operands.

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace opforge::onnx::plumbing {

// An operation that gives the same bits for signed and unsigned integers, and
// is only given the unsigned.
struct SignBlind {
  static constexpr bool kSignMatters = false;
};
struct SignAware {
  static constexpr bool kSignMatters = true;
};

// Narrow integers would otherwise be promoted to int, which must not overflow.
template <typename T>
using Promoted = decltype(T{} + 0U);

struct Plus : SignBlind {
  template <typename T>
  static constexpr T kIdentity = 0;
  template <typename T>
  static T Of(T a, T b) {
    return static_cast<T>(a + b);
  }
};

struct Minus : SignBlind {
  template <typename T>
  static T Of(T a, T b) {
    return static_cast<T>(a - b);
  }
};

struct Times : SignBlind {
  template <typename T>
  static constexpr T kIdentity = 1;
  template <typename T>
  static T Of(T a, T b) {
    return static_cast<T>(Promoted<T>{a} * b);
  }
};

struct Negated : SignBlind {
  template <typename T>
  static T Of(T x) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(0 - static_cast<std::make_unsigned_t<T>>(x));
    } else {
      return -x;
    }
  }
};

struct Magnitude : SignAware {
  template <typename T>
  static T Of(T x) {
    if constexpr (std::is_floating_point_v<T>) {
      return std::abs(x);
    } else if constexpr (std::is_signed_v<T>) {
      return x < 0 ? Negated::Of(x) : x;
    } else {
      return x;
    }
  }
};

template <typename T>
bool IsNan(T x) {
  return std::is_floating_point_v<T> && std::isnan(x);
}

// These two propagate NaN, and keep `a` on a tie.
struct Least : SignAware {
  template <typename T>
  static constexpr T kIdentity = std::is_integral_v<T>
                                     ? std::numeric_limits<T>::max()
                                     : std::numeric_limits<T>::infinity();
  template <typename T>
  static T Of(T a, T b) {
    const T least = b < a ? b : a;
    return IsNan(b) ? b : least;
  }
};

struct Greatest : SignAware {
  template <typename T>
  static constexpr T kIdentity = std::is_integral_v<T>
                                     ? std::numeric_limits<T>::lowest()
                                     : -std::numeric_limits<T>::infinity();
  template <typename T>
  static T Of(T a, T b) {
    const T greatest = b > a ? b : a;
    return IsNan(b) ? b : greatest;
  }
};

}  // namespace opforge::onnx::plumbing

#endif  // OPFORGE_OP_IMPL_PLUMBING_OPERATIONS_H_
