// The loops of FunctionRow() for one SIMD target, with SLEEF's functions. A
// target that SLEEF lacks calls the C library.

#if defined(OPFORGE_OP_IMPL_MATH_FUNCTIONS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef OPFORGE_OP_IMPL_MATH_FUNCTIONS_INL_H_
#undef OPFORGE_OP_IMPL_MATH_FUNCTIONS_INL_H_
#else
#define OPFORGE_OP_IMPL_MATH_FUNCTIONS_INL_H_
#endif

#include <sleef.h>

#include <cmath>
#include <cstdint>

#include "hwy/highway.h"
#include "op_impl/common/combine-inl.h"
#include "op_impl/math/functions.h"

// SLEEF's names for this target's functions of floats and of doubles. In its
// "finz" versions, no lane's result depends on the other lanes.
#undef OPFORGE_SLEEF_F
#undef OPFORGE_SLEEF_D
#if HWY_TARGET == HWY_AVX3
#define OPFORGE_SLEEF_F(name, ulps) Sleef_finz_##name##f16_##ulps##avx512f
#define OPFORGE_SLEEF_D(name, ulps) Sleef_finz_##name##d8_##ulps##avx512f
#elif HWY_TARGET == HWY_AVX2
#define OPFORGE_SLEEF_F(name, ulps) Sleef_finz_##name##f8_##ulps##avx2
#define OPFORGE_SLEEF_D(name, ulps) Sleef_finz_##name##d4_##ulps##avx2
#elif HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
#define OPFORGE_SLEEF_F(name, ulps) Sleef_finz_##name##f4_##ulps##advsimd
#define OPFORGE_SLEEF_D(name, ulps) Sleef_finz_##name##d2_##ulps##advsimd
#endif

HWY_BEFORE_NAMESPACE();
namespace opforge {
inline namespace kernels {
namespace HWY_NAMESPACE {

#undef OPFORGE_FUNCTION
#ifdef OPFORGE_SLEEF_F

using Floats = hn::Vec<hn::ScalableTag<float>>;
using Doubles = hn::Vec<hn::ScalableTag<double>>;

#define OPFORGE_FUNCTION(Name, name, ulps)                \
  struct Name {                                           \
    static Floats Of(Floats x, Floats) {                  \
      return Floats{OPFORGE_SLEEF_F(name, ulps)(x.raw)};  \
    }                                                     \
    static Doubles Of(Doubles x, Doubles) {               \
      return Doubles{OPFORGE_SLEEF_D(name, ulps)(x.raw)}; \
    }                                                     \
  }

// Squares are common, and a product is both quicker and more exact.
struct Power {
  static Floats OfAny(Floats x, Floats y) {
    return Floats{OPFORGE_SLEEF_F(pow, u10)(x.raw, y.raw)};
  }
  static Doubles OfAny(Doubles x, Doubles y) {
    return Doubles{OPFORGE_SLEEF_D(pow, u10)(x.raw, y.raw)};
  }
  template <typename Vector>
  static Vector Of(Vector x, Vector y) {
    const hn::DFromV<Vector> d;
    const auto squares = hn::Eq(y, hn::Set(d, 2));
    if (hn::AllTrue(d, squares)) return hn::Mul(x, x);
    return hn::IfThenElse(squares, hn::Mul(x, x), OfAny(x, y));
  }
};

template <typename Function, typename T, int kLastInput>
HWY_FLATTEN void FunctionLoop(const RowInputs& inputs, void* output,
                              int64_t count) {
  const hn::ScalableTag<T> d;
  const int64_t n = hn::Lanes(d);
  const auto* a = static_cast<const T*>(inputs[0]);
  const auto* b = static_cast<const T*>(inputs[kLastInput]);
  auto* c = static_cast<T*>(output);
  int64_t i = 0;
  for (; i + n <= count; i += n)
    hn::StoreU(Function::Of(hn::LoadU(d, a + i), hn::LoadU(d, b + i)), d,
               c + i);
  if (const int64_t rest = count - i; rest > 0) {
    StoreFirst(
        Function::Of(LoadFirst(d, a + i, rest), LoadFirst(d, b + i, rest)), d,
        c + i, rest);
  }
}

#else

#define OPFORGE_FUNCTION(Name, name, ulps) \
  struct Name {                            \
    template <typename T>                  \
    static T Of(T x, T) {                  \
      return std::name(x);                 \
    }                                      \
  }

struct Power {
  template <typename T>
  static T Of(T x, T y) {
    return y == 2 ? x * x : std::pow(x, y);
  }
};

template <typename Function, typename T, int kLastInput>
void FunctionLoop(const RowInputs& inputs, void* output, int64_t count) {
  const auto* a = static_cast<const T*>(inputs[0]);
  const auto* b = static_cast<const T*>(inputs[kLastInput]);
  for (int64_t i = 0; i < count; ++i)
    static_cast<T*>(output)[i] = Function::Of(a[i], b[i]);
}

#endif

// The last word is SLEEF's bound on the error: "u35" is 3.5 ULPs.
OPFORGE_FUNCTION(Cosine, cos, u35);
OPFORGE_FUNCTION(ErrorFunction, erf, u10);
OPFORGE_FUNCTION(ErrorComplement, erfc, u15);
OPFORGE_FUNCTION(Exponential, exp, u10);
OPFORGE_FUNCTION(ExponentialLessOne, expm1, u10);
OPFORGE_FUNCTION(Logarithm, log, u35);
OPFORGE_FUNCTION(LogarithmOfOnePlus, log1p, u10);
OPFORGE_FUNCTION(Sine, sin, u35);
OPFORGE_FUNCTION(HyperbolicTangent, tanh, u35);

template <typename T>
RowLoop FunctionRowOf(MathFunction function) {
  switch (function) {
    case MathFunction::kCos:
      return FunctionLoop<Cosine, T, 0>;
    case MathFunction::kErf:
      return FunctionLoop<ErrorFunction, T, 0>;
    case MathFunction::kErfc:
      return FunctionLoop<ErrorComplement, T, 0>;
    case MathFunction::kExp:
      return FunctionLoop<Exponential, T, 0>;
    case MathFunction::kExpm1:
      return FunctionLoop<ExponentialLessOne, T, 0>;
    case MathFunction::kLog:
      return FunctionLoop<Logarithm, T, 0>;
    case MathFunction::kLog1p:
      return FunctionLoop<LogarithmOfOnePlus, T, 0>;
    case MathFunction::kPow:
      return FunctionLoop<Power, T, 1>;
    case MathFunction::kSin:
      return FunctionLoop<Sine, T, 0>;
    case MathFunction::kTanh:
      return FunctionLoop<HyperbolicTangent, T, 0>;
  }
  return nullptr;
}

// One source file for each target includes this definition.
// NOLINTNEXTLINE(misc-definitions-in-headers)
RowLoop FunctionRowHere(MathFunction function, DataType type) {
  return type == DT_DOUBLE ? FunctionRowOf<double>(function)
                           : FunctionRowOf<float>(function);
}

}  // namespace HWY_NAMESPACE
}  // namespace kernels
}  // namespace opforge
HWY_AFTER_NAMESPACE();

#endif  // OPFORGE_OP_IMPL_MATH_FUNCTIONS_INL_H_
