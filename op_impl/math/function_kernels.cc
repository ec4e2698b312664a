// Kernels of the mathematical functions, and of Pow.

#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
#include "op_impl/common/row_functions.h"
#include "op_impl/math/functions.h"
#include "ops_proto/domains.h"

namespace opforge::onnx::math {
namespace {

template <MathFunction kFunction>
Kernel::Function PrepareFunction(PrepareContext& context) {
  const DataType type = FloatTypeFor(context.dtype(0));
  return PrepareRowsIn(type, context, {InputOperand(context, 0)},
                       FunctionRow(kFunction, type), kFunctionCost);
}

// For the rarer functions, which SLEEF gets right over only part of their
// range. The C library's result for doubles is rounded once to the node's type.
Kernel FromLibrary(double (*function)(double)) {
  return Elementwise([function](PrepareContext& context) {
    return PrepareRowsIn(
        DT_DOUBLE, context, {InputOperand(context, 0)},
        [function](const RowInputs& x, void* y, int64_t count) {
          for (int64_t i = 0; i < count; ++i)
            static_cast<double*>(y)[i] =
                function(static_cast<const double*>(x[0])[i]);
        },
        8 * kFunctionCost);
  });
}

struct SquareRoot {
  template <typename T>
  static T Of(T x) {
    return std::sqrt(x);
  }
};
struct OneOver {
  template <typename T>
  static T Of(T x) {
    return 1 / x;
  }
};
struct RoundedToEven {
  template <typename T>
  static T Of(T x) {
    return std::nearbyint(x);
  }
};
struct MarksNan {
  template <typename T>
  static uint8_t Of(T x) {
    return x != x;
  }
};
template <bool kNegative, bool kPositive>
struct MarksInfinity {
  template <typename T>
  static uint8_t Of(T x) {
    constexpr T kInfinity = std::numeric_limits<T>::infinity();
    return (kNegative && x == -kInfinity) || (kPositive && x == kInfinity);
  }
};
// NaN stays NaN.
struct SignOf : SignAware {
  template <typename T>
  static T Of(T x) {
    if (x > 0) return 1;
    if (x == 0) return 0;
    return x != x ? x : static_cast<T>(-1);
  }
};

template <typename Operation>
Kernel::Function PrepareOnFloats(PrepareContext& context) {
  return PrepareRows(context, {0}, UnaryFloatRow<Operation>(context.dtype(0)));
}

Kernel::Function PrepareSign(PrepareContext& context) {
  return PrepareRows(context, {0}, UnaryRow<SignOf>(context.dtype(0)));
}

Kernel::Function PrepareIsInf(PrepareContext& context) {
  const bool positive = context.attr("detect_positive").AsBool();
  if (context.attr("detect_negative").AsBool()) {
    return positive ? PrepareOnFloats<MarksInfinity<true, true>>(context)
                    : PrepareOnFloats<MarksInfinity<true, false>>(context);
  }
  return positive ? PrepareOnFloats<MarksInfinity<false, true>>(context)
                  : PrepareOnFloats<MarksInfinity<false, false>>(context);
}

// It wraps. A negative exponent gives the power rounded toward zero, and 0 for
// a base of 0.
template <bool kSignedExponent>
struct IntegerPower {
  static int64_t Of(int64_t base, int64_t exponent) {
    if (kSignedExponent && exponent < 0 && base != 1 && base != -1) return 0;
    int64_t power = 1;
    for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits /= 2) {
      if (bits % 2 != 0) power = Combine(Reduction::kMul, power, base);
      base = Combine(Reduction::kMul, base, base);
    }
    return power;
  }
};

Kernel::Function PreparePow(PrepareContext& context) {
  const Operand base = InputOperand(context, 0);
  const Operand exponent = InputOperand(context, 1);
  if (IsInteger(base.dtype) && IsInteger(exponent.dtype)) {
    return PrepareRowsIn(DT_INT64, context, {base, exponent},
                         IsSignedInteger(exponent.dtype)
                             ? BinaryLoop<IntegerPower<true>, int64_t>
                             : BinaryLoop<IntegerPower<false>, int64_t>,
                         kFunctionCost);
  }
  // A float would not tell whether a long integer is odd.
  const DataType type = FloatTypeFor(exponent.dtype) == DT_DOUBLE
                            ? DT_DOUBLE
                            : FloatTypeFor(base.dtype);
  return PrepareRowsIn(type, context, {base, exponent},
                       FunctionRow(MathFunction::kPow, type), kFunctionCost);
}

}  // namespace

REG_KERNEL(Cos, Elementwise(PrepareFunction<MathFunction::kCos>));
REG_KERNEL(Erf, Elementwise(PrepareFunction<MathFunction::kErf>));
REG_KERNEL(Exp, Elementwise(PrepareFunction<MathFunction::kExp>));
REG_KERNEL(Expm1, Elementwise(PrepareFunction<MathFunction::kExpm1>));
REG_KERNEL(Log, Elementwise(PrepareFunction<MathFunction::kLog>));
REG_KERNEL(Sin, Elementwise(PrepareFunction<MathFunction::kSin>));
REG_KERNEL(Tanh, Elementwise(PrepareFunction<MathFunction::kTanh>));
REG_KERNEL(Pow, Elementwise(PreparePow));

REG_KERNEL(Acos, FromLibrary([](double x) { return std::acos(x); }));
REG_KERNEL(Acosh, FromLibrary([](double x) { return std::acosh(x); }));
REG_KERNEL(Asin, FromLibrary([](double x) { return std::asin(x); }));
REG_KERNEL(Asinh, FromLibrary([](double x) { return std::asinh(x); }));
REG_KERNEL(Atan, FromLibrary([](double x) { return std::atan(x); }));
REG_KERNEL(Atanh, FromLibrary([](double x) { return std::atanh(x); }));
REG_KERNEL(Cosh, FromLibrary([](double x) { return std::cosh(x); }));
REG_KERNEL(Log1p, FromLibrary([](double x) { return std::log1p(x); }));
REG_KERNEL(Sinh, FromLibrary([](double x) { return std::sinh(x); }));
REG_KERNEL(Tan, FromLibrary([](double x) { return std::tan(x); }));

REG_KERNEL(Sqrt, Elementwise(PrepareOnFloats<SquareRoot>));
REG_KERNEL(Reciprocal, Elementwise(PrepareOnFloats<OneOver>));
REG_KERNEL(Round, Elementwise(PrepareOnFloats<RoundedToEven>));
REG_KERNEL(Sign, Elementwise(PrepareSign));
REG_KERNEL(IsNaN,
           Elementwise(PrepareOnFloats<MarksNan>).Types("X", kComputedTypes));
REG_KERNEL(IsInf, Elementwise(PrepareIsInf).Types("X", kComputedTypes));

}  // namespace opforge::onnx::math
