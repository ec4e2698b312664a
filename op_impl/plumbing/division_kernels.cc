// Kernels of Div and Mod. Vectors cannot divide integers, but floats do it
// exactly while the operands are small enough.

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "graph/kernel.h"
#include "op_impl/common/arithmetic.h"
#include "op_impl/common/element_types.h"
#include "op_impl/common/row_functions.h"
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
      return negates ? NegationOf(a) : quotient;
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
RowLoop FloatRow(DataType type) {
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
template <typename T>
class IntegerDivider {
 public:
  IntegerDivider(DataType type, bool has_lone_divisor, Wanted wanted)
      : has_lone_divisor_(has_lone_divisor),
        wanted_(wanted),
        multiply_(CombiningRow(Reduction::kMul, type)),
        subtract_(CombiningRow(Reduction::kSub, type)) {}

  void operator()(const RowInputs& inputs, void* output, int64_t count) const {
    for (int64_t done = 0; done < count; done += kPartSize) {
      RunPart(static_cast<const T*>(inputs[0]) + done,
              static_cast<const T*>(inputs[1]) + done,
              static_cast<T*>(output) + done,
              std::min(kPartSize, count - done));
    }
  }

 private:
  void RunPart(const T* a, const T* b, T* c, int64_t count) const {
    if (wanted_ == Wanted::kQuotient) return Divide(a, b, c, count);
    alignas(64) std::array<T, kPartSize> buffer;
    T* const staged = buffer.data();
    Divide(a, b, staged, count);
    multiply_({staged, b}, staged, count);
    if constexpr (std::is_signed_v<T>) {
      if (wanted_ == Wanted::kModulo) {
        subtract_({a, staged}, staged, count);
        return Vectorize<BinaryLoop<WithSignOfDivisor, T>>()({staged, b}, c,
                                                             count);
      }
    }
    subtract_({a, staged}, c, count);
  }

  void Divide(const T* a, const T* b, T* c, int64_t count) const {
    if constexpr (std::is_signed_v<T> && sizeof(T) >= 4) {
      bool is_small = true;
      if constexpr (sizeof(T) == 8) is_small = Vectorize<AllSmall>()(a, count);
      if (is_small && has_lone_divisor_ && *b != -1) {
        // A shade too large, so that an exact multiple is not rounded down.
        const double reciprocal = (1 + 0x1p-51) / static_cast<double>(*b);
        return Vectorize<ScaleDown<T>>()(a, reciprocal, c, count);
      }
      if (is_small && sizeof(T) == 8)
        return Vectorize<BinaryLoop<SmallQuotient, int64_t>>()({a, b}, c,
                                                               count);
    }
    Vectorize<BinaryLoop<Quotient, T>>()({a, b}, c, count);
  }

  bool has_lone_divisor_;
  Wanted wanted_;
  RowLoop multiply_;
  RowLoop subtract_;
};

// `T` is unsigned.
template <typename T>
bool HasZero(const void* elements, int64_t count) {
  const auto* numbers = static_cast<const T*>(elements);
  T least = 1;
  for (int64_t i = 0; i < count; ++i)
    least = numbers[i] < least ? numbers[i] : least;
  return least == 0;
}

absl::Status DivisionByZero(const Tensor& divisor) {
  int64_t position = 0;
  while (position + 1 < divisor.num_elements() && divisor.IntAt(position) != 0)
    ++position;
  return Invalid("integer division by 0: B is 0 at flat position ", position);
}

template <typename T>
Kernel::Function PrepareIntegerDivision(PrepareContext& context,
                                        Wanted wanted) {
  Kernel::Function divide = PrepareStoredRows(
      context, {0, 1},
      IntegerDivider<T>(context.dtype(1), ProductOf(context.dims(1)) == 1,
                        wanted));
  if (ProductOf(context.dims(0)) == 0) return divide;
  return [divide = std::move(divide),
          has_zero = Vectorize<HasZero<std::make_unsigned_t<T>>>()](
             KernelContext& run) {
    const Tensor& divisor = run.input(1);
    return has_zero(divisor.data(), divisor.num_elements())
               ? DivisionByZero(divisor)
               : divide(run);
  };
}

Kernel::Function PrepareFloatDivision(PrepareContext& context, Wanted wanted) {
  const DataType type = context.dtype(0);
  if (wanted != Wanted::kQuotient) {
    return PrepareRows(context, {0, 1},
                       wanted == Wanted::kModulo
                           ? FloatRow<FloatModulo>(type)
                           : FloatRow<FloatRemainder>(type));
  }
  const RowLoop row = BinaryRow<Quotient>(type);
  if (type != DT_FLOAT) return PrepareRows(context, {0, 1}, row);
  const std::array inputs = {InputOperand(context, 0),
                             InputOperand(context, 1)};
  const Operand output = OutputOperand(context);
  return BindElementLoop(
      context, {0, 1},
      {inputs, output, row,
       FindDividingBlockLoop(BroadcastNest(inputs, output))});
}

Kernel::Function PrepareDivision(PrepareContext& context, Wanted wanted) {
  return VisitNumber(context.dtype(0), [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      return PrepareIntegerDivision<T>(context, wanted);
    } else {
      return PrepareFloatDivision(context, wanted);
    }
  });
}

Kernel::Function PrepareDiv(PrepareContext& context) {
  return PrepareDivision(context, Wanted::kQuotient);
}

Kernel::Function PrepareMod(PrepareContext& context) {
  return PrepareDivision(context, context.attr("fmod").AsBool()
                                      ? Wanted::kRemainder
                                      : Wanted::kModulo);
}

}  // namespace

REG_KERNEL(Div, Elementwise(PrepareDiv));
REG_KERNEL(Mod, Elementwise(PrepareMod));

}  // namespace opforge::onnx::plumbing
