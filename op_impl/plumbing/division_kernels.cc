// Kernels of Div and Mod. Vectors cannot divide integers, but floats do it
// exactly while the operands are small enough.

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "graph/kernel.h"
#include "op_impl/common/element_types.h"
#include "op_impl/plumbing/operations.h"
#include "op_impl/plumbing/row_functions.h"
#include "ops_proto/domains.h"

namespace opforge::onnx::plumbing {
namespace {

// Integers are divided in parts of this many, which stay in the nearest cache.
constexpr int64_t kPartSize = 1024;
// Doubles divide integers of this many bits exactly, even by a reciprocal.
constexpr int kExactBits = 48;

// Rounds integers toward zero. The lowest over -1 wraps around.
struct Quotient : SignAware {
  template <typename T>
  static T Of(T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
      return a / b;
    } else if constexpr (sizeof(T) <= 2) {
      return static_cast<T>(
          static_cast<int32_t>(static_cast<float>(a) / static_cast<float>(b)));
    } else {
      const bool negates = std::is_signed_v<T> && b == static_cast<T>(-1);
      using Wide = std::conditional_t<sizeof(T) == 4, double, T>;
      const auto quotient = static_cast<T>(static_cast<Wide>(a) /
                                           static_cast<Wide>(negates ? 1 : b));
      return negates ? Negated::Of(a) : quotient;
    }
  }
};

// Where `a` is within kExactBits. A divisor too long for a double gives 0.
struct SmallQuotient {
  static int64_t Of(int64_t a, int64_t b) {
    return static_cast<int64_t>(static_cast<double>(a) /
                                static_cast<double>(b));
  }
};

// Has the sign of `a`, as in C.
struct FloatRemainder {
  template <typename T>
  static T Of(T a, T b) {
    return std::fmod(a, b);
  }
};

// Has the sign of `b`, as in Python.
struct FloatModulo {
  template <typename T>
  static T Of(T a, T b) {
    const T rest = std::fmod(a, b);
    if (rest == 0) return std::copysign(rest, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
  }
};

template <typename Operation>
RowFunction FloatRow(DataType type) {
  return type == DT_DOUBLE ? BinaryLoop<Operation, double>
                           : BinaryLoop<Operation, float>;
}

// From C's remainder to Python's.
struct WithSignOfDivisor {
  template <typename T>
  static T Of(T rest, T b) {
    return static_cast<T>(rest + (rest != 0 && (rest ^ b) < 0 ? b : 0));
  }
};

bool AllSmall(const int64_t* numbers, int64_t count) {
  uint64_t bits = 0;
  for (int64_t i = 0; i < count; ++i) {
    bits |=
        static_cast<uint64_t>(numbers[i]) + (uint64_t{1} << (kExactBits - 1));
  }
  return bits >> kExactBits == 0;
}

template <typename T>
void ScaleDown(const void* dividends, double reciprocal, void* quotients,
               int64_t count) {
  const auto* a = static_cast<const T*>(dividends);
  auto* c = static_cast<T*>(quotients);
  OPFORGE_INDEPENDENT_TURNS
  for (int64_t i = 0; i < count; ++i)
    c[i] = static_cast<T>(static_cast<double>(a[i]) * reciprocal);
}

enum class Wanted : uint8_t { kQuotient, kRemainder, kModulo };

// The row function of an integer division.
class IntegerDivider {
 public:
  IntegerDivider(const Tensor& divisor, Wanted wanted)
      : type_(divisor.dtype()), width_(ElementBytes(type_)), wanted_(wanted) {
    if (divisor.num_elements() == 1 && divisor.IntAt(0) != -1) {
      // A shade too large, so that an exact multiple is not rounded down.
      reciprocal_ = (1 + 0x1p-51) / divisor.DoubleAt(0);
    }
  }

  void operator()(RowInputs inputs, void* output, int64_t count) const {
    for (int64_t done = 0; done < count; done += kPartSize) {
      const auto part = [&](const void* row) {
        return static_cast<const std::byte*>(row) + done * width_;
      };
      RunPart(part(inputs[0]), part(inputs[1]),
              static_cast<std::byte*>(output) + done * width_,
              std::min(kPartSize, count - done));
    }
  }

 private:
  void RunPart(const void* a, const void* b, void* c, int64_t count) const {
    if (wanted_ == Wanted::kQuotient) return Divide(a, b, c, count);
    alignas(64) std::array<std::byte, kPartSize * sizeof(int64_t)> buffer;
    void* const staged = buffer.data();
    Divide(a, b, staged, count);
    BinaryRow<Times>(type_)({staged, b}, staged, count);
    if (wanted_ == Wanted::kRemainder || !IsSignedInteger(type_)) {
      return BinaryRow<Minus>(type_)({a, staged}, c, count);
    }
    BinaryRow<Minus>(type_)({a, staged}, staged, count);
    VisitNumber(type_, [&]<typename T>(T) {
      if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
        kBinaryRow<WithSignOfDivisor, T>({staged, b}, c, count);
      }
      return true;
    });
  }

  void Divide(const void* a, const void* b, void* c, int64_t count) const {
    if (type_ == DT_INT32 && reciprocal_ != 0) {
      return Vectorized<ScaleDown<int32_t>>(a, reciprocal_, c, count);
    }
    if (type_ != DT_INT64 ||
        !Vectorized<AllSmall>(static_cast<const int64_t*>(a), count)) {
      return BinaryRow<Quotient>(type_)({a, b}, c, count);
    }
    if (reciprocal_ != 0)
      return Vectorized<ScaleDown<int64_t>>(a, reciprocal_, c, count);
    kBinaryRow<SmallQuotient, int64_t>({a, b}, c, count);
  }

  DataType type_;
  int64_t width_;
  Wanted wanted_;
  // Of a lone divisor, or else 0.
  double reciprocal_ = 0;
};

template <typename T>
bool HasZero(const T* numbers, int64_t count) {
  T least = 1;
  for (int64_t i = 0; i < count; ++i)
    least = numbers[i] < least ? numbers[i] : least;
  return least == 0;
}

absl::Status CheckDivisor(const Tensor& divisor) {
  const bool has_zero = VisitNumber<false>(divisor.dtype(), [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      return Vectorized<HasZero<T>>(divisor.data<T>(), divisor.num_elements());
    }
    return false;
  });
  if (!has_zero) return absl::OkStatus();
  int64_t position = 0;
  while (position + 1 < divisor.num_elements() && divisor.IntAt(position) != 0)
    ++position;
  return Invalid("integer division by 0: B is 0 at flat position ", position);
}

absl::Status RunDivision(KernelContext& context, Wanted wanted) {
  const Tensor& a = context.input(0);
  const Tensor& b = context.input(1);
  if (IsInteger(b.dtype())) {
    if (a.num_elements() > 0) OPFORGE_RETURN_IF_ERROR(CheckDivisor(b));
    return Compute(context, {&a, &b}, IntegerDivider(b, wanted));
  }
  if (wanted == Wanted::kQuotient)
    return Compute(context, {&a, &b}, BinaryRow<Quotient>(b.dtype()));
  return Compute(context, {&a, &b},
                 wanted == Wanted::kModulo
                     ? FloatRow<FloatModulo>(b.dtype())
                     : FloatRow<FloatRemainder>(b.dtype()));
}

absl::Status RunDiv(KernelContext& context) {
  return RunDivision(context, Wanted::kQuotient);
}

absl::Status RunMod(KernelContext& context) {
  return RunDivision(context, context.attr("fmod").AsBool() ? Wanted::kRemainder
                                                            : Wanted::kModulo);
}

}  // namespace

REG_KERNEL(Div, Kernel("elementwise", RunDiv));
REG_KERNEL(Mod, Kernel("elementwise", RunMod));

}  // namespace opforge::onnx::plumbing
