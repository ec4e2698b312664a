#ifndef OPFORGE_OP_IMPL_PLUMBING_OPERATIONS_H_
#define OPFORGE_OP_IMPL_PLUMBING_OPERATIONS_H_

// What each arithmetic op does to one element. Every one is defined for all
// operands, but for an integer divisor of 0, which the kernels refuse first.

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

// Rounds toward zero. Floats divide narrow integers exactly, and in vectors.
struct Quotient : SignAware {
  template <typename T>
  static T Of(T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
      return a / b;
    } else if constexpr (sizeof(T) <= 2) {
      return static_cast<T>(
          static_cast<int32_t>(static_cast<float>(a) / static_cast<float>(b)));
    } else {
      // The lowest integer over -1 wraps around.
      const bool negates = std::is_signed_v<T> && b == static_cast<T>(-1);
      using Wide = std::conditional_t<sizeof(T) == 4, double, T>;
      const auto quotient = static_cast<T>(static_cast<Wide>(a) /
                                           static_cast<Wide>(negates ? 1 : b));
      return negates ? Negated::Of(a) : quotient;
    }
  }
};

// Has the sign of `a`, as in C.
struct Remainder : SignAware {
  template <typename T>
  static T Of(T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
      return std::fmod(a, b);
    } else {
      using Bits = std::make_unsigned_t<T>;
      return static_cast<T>(
          Minus::Of<Bits>(a, Times::Of<Bits>(Quotient::Of(a, b), b)));
    }
  }
};

// Has the sign of `b`, as in Python.
struct Modulo : SignAware {
  template <typename T>
  static T Of(T a, T b) {
    const T rest = Remainder::Of(a, b);
    if constexpr (std::is_floating_point_v<T>) {
      if (rest == 0) return std::copysign(rest, b);
    }
    if constexpr (std::is_signed_v<T>) {
      return static_cast<T>(rest +
                            (rest != 0 && (rest < 0) != (b < 0) ? b : 0));
    } else {
      return rest;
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
    const T least = a <= b ? a : b;
    return IsNan(a) ? a : least;
  }
};

struct Greatest : SignAware {
  template <typename T>
  static constexpr T kIdentity = std::is_integral_v<T>
                                     ? std::numeric_limits<T>::lowest()
                                     : -std::numeric_limits<T>::infinity();
  template <typename T>
  static T Of(T a, T b) {
    const T greatest = a >= b ? a : b;
    return IsNan(a) ? a : greatest;
  }
};

}  // namespace opforge::onnx::plumbing

#endif  // OPFORGE_OP_IMPL_PLUMBING_OPERATIONS_H_
