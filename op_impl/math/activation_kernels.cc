// Kernels of the elementwise activations. Each keeps a NaN, and gives its limit
// at an infinity.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <type_traits>
#include <utility>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
#include "op_impl/common/convert.h"
#include "op_impl/common/row_functions.h"
#include "op_impl/math/functions.h"
#include "ops_proto/domains.h"

namespace opforge::onnx::math {
namespace {

// An activation is a struct whose `Of(x, inner, a, b)` gives the result, where
// `a` and `b` are its attributes. If it names some `kFunctions`, then `inner`
// is what they make, one after another, of its `Argument(x, a)`.
struct NoFunction {
  static constexpr std::array<MathFunction, 0> kFunctions = {};
};

template <typename T>
T Lowered(T x, std::type_identity_t<T> limit) {
  return x > limit ? limit : x;
}

template <typename T>
T WithinZeroAndOne(T x) {
  return Lowered(x < 0 ? 0 : x, 1);
}

// An infinite `x` times a gate of 0 would give NaN.
template <typename T>
T Gated(T x, T gate) {
  return gate == 0 ? std::copysign(T{0}, x) : x * gate;
}

// The sigmoid of `x`, from `exp(-abs(x))`, which cannot overflow.
template <typename T>
T SigmoidFrom(T x, T exponential) {
  return (x >= 0 ? 1 : exponential) / (1 + exponential);
}

struct LeakyReluOf : NoFunction {
  template <typename T>
  static T Of(T x, T, T alpha, T) {
    return x < 0 ? alpha * x : x;
  }
};

struct ThresholdedReluOf : NoFunction {
  template <typename T>
  static T Of(T x, T, T alpha, T) {
    return x <= alpha ? 0 : x;
  }
};

struct HardSigmoidOf : NoFunction {
  template <typename T>
  static T Of(T x, T, T alpha, T beta) {
    return WithinZeroAndOne(alpha * x + beta);
  }
};

struct HardSwishOf : NoFunction {
  template <typename T>
  static T Of(T x, T, T, T) {
    return Gated(x, WithinZeroAndOne((x + 3) / 6));
  }
};

struct SoftsignOf : NoFunction {
  template <typename T>
  static T Of(T x, T, T, T) {
    const T magnitude = Lowered(std::abs(x), 0x1p60);
    return std::copysign(magnitude / (1 + magnitude), x);
  }
};

struct ShrinkOf : NoFunction {
  template <typename T>
  static T Of(T x, T, T lambda, T bias) {
    if (x < -lambda) return x + bias;
    return x <= lambda ? 0 : x - bias;
  }
};

struct SigmoidOf {
  static constexpr std::array kFunctions = {MathFunction::kExp};
  template <typename T>
  static T Argument(T x, T) {
    return -std::abs(x);
  }
  template <typename T>
  static T Of(T x, T inner, T, T) {
    return SigmoidFrom(x, inner);
  }
};

struct SwishOf {
  static constexpr std::array kFunctions = {MathFunction::kExp};
  template <typename T>
  static T Argument(T x, T alpha) {
    return -std::abs(alpha * x);
  }
  template <typename T>
  static T Of(T x, T inner, T alpha, T) {
    return Gated(x, SigmoidFrom(alpha * x, inner));
  }
};

struct SoftplusOf {
  static constexpr std::array kFunctions = {MathFunction::kExp,
                                            MathFunction::kLog1p};
  template <typename T>
  static T Argument(T x, T) {
    return -std::abs(x);
  }
  template <typename T>
  static T Of(T x, T inner, T, T) {
    return (x < 0 ? 0 : x) + inner;
  }
};

// With e = exp(x), tanh(log(1 + e)) is e * (e + 2) / (e * (e + 2) + 2).
struct MishOf {
  static constexpr std::array kFunctions = {MathFunction::kExp};
  template <typename T>
  static T Argument(T x, T) {
    return Lowered(x, 30);
  }
  template <typename T>
  static T Of(T x, T inner, T, T) {
    const T numerator = inner * (inner + 2);
    return Gated(x, numerator / (numerator + 2));
  }
};

struct EluOf {
  static constexpr std::array kFunctions = {MathFunction::kExpm1};
  template <typename T>
  static T Argument(T x, T) {
    return x;
  }
  template <typename T>
  static T Of(T x, T inner, T alpha, T) {
    return x < 0 ? alpha * inner : x;
  }
};

struct SeluOf : EluOf {
  template <typename T>
  static T Of(T x, T inner, T alpha, T gamma) {
    return gamma * EluOf::Of(x, inner, alpha, gamma);
  }
};

struct CeluOf : EluOf {
  template <typename T>
  static T Argument(T x, T alpha) {
    return x / alpha;
  }
};

// Unlike 1 + erf(x), erfc(-x) keeps its digits for a negative x.
struct ExactGeluOf {
  static constexpr std::array kFunctions = {MathFunction::kErfc};
  template <typename T>
  static T Argument(T x, T) {
    return x * (-std::numbers::sqrt2_v<T> / 2);
  }
  template <typename T>
  static T Of(T x, T inner, T, T) {
    return Gated(x, inner / 2);
  }
};

// (1 + tanh(u)) / 2 is the sigmoid of 2 * u.
struct TanhGeluOf {
  static constexpr std::array kFunctions = {MathFunction::kExp};
  template <typename T>
  static T Argument(T x, T) {
    constexpr auto kScale =
        static_cast<T>(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
    return -std::abs(kScale * x * (1 + static_cast<T>(0.044715) * x * x));
  }
  template <typename T>
  static T Of(T x, T inner, T, T) {
    return Gated(x, SigmoidFrom(x, inner));
  }
};

template <typename Activation, typename T>
void ArgumentLoop(const T* x, T a, T* arguments, int64_t count) {
  OPFORGE_INDEPENDENT_TURNS
  for (int64_t i = 0; i < count; ++i)
    arguments[i] = Activation::Argument(x[i], a);
}

template <typename Activation, typename T>
void ActivationLoop(const T* x, const T* inner, T a, T b, T* y, int64_t count) {
  OPFORGE_INDEPENDENT_TURNS
  for (int64_t i = 0; i < count; ++i)
    y[i] = Activation::Of(x[i], inner[i], a, b);
}

template <typename T>
struct ActivationRow {
  void operator()(const RowInputs& inputs, void* output, int64_t count) const {
    const auto* x = static_cast<const T*>(inputs[0]);
    auto* y = static_cast<T*>(output);
    if (functions.empty()) return finish(x, x, a, b, y, count);
    alignas(64) std::array<T, kStagedElements> inner;
    for (int64_t done = 0; done < count; done += kStagedElements) {
      const int64_t part = std::min(kStagedElements, count - done);
      start(x + done, a, inner.data(), part);
      for (const RowLoop function : functions)
        function({inner.data()}, inner.data(), part);
      finish(x + done, inner.data(), a, b, y + done, part);
    }
  }

  T a;
  T b;
  void (*finish)(const T*, const T*, T, T, T*, int64_t);
  void (*start)(const T*, T, T*, int64_t) = nullptr;
  absl::InlinedVector<RowLoop, 2> functions;
};

template <typename Activation>
Kernel::Function PrepareActivation(PrepareContext& context, float a = 0,
                                   float b = 0) {
  const DataType type = FloatTypeFor(context.dtype(0));
  ElementRow row = VisitFloat(type, [&]<typename T>(T) -> ElementRow {
    ActivationRow<T> steps = {a, b, Vectorize<ActivationLoop<Activation, T>>()};
    if constexpr (!Activation::kFunctions.empty()) {
      steps.start = Vectorize<ArgumentLoop<Activation, T>>();
      for (const MathFunction function : Activation::kFunctions)
        steps.functions.push_back(FunctionRow(function, type));
    }
    return steps;
  });
  return PrepareRowsIn(type, context, {InputOperand(context, 0)},
                       std::move(row),
                       Activation::kFunctions.empty() ? 1 : kFunctionCost);
}

// `first` and `second` name the attributes that it has.
template <typename Activation>
Kernel Activating(const char* first = nullptr, const char* second = nullptr) {
  return Elementwise([first, second](PrepareContext& context) {
    const auto read = [&](const char* name) {
      return name == nullptr ? 0 : context.attr(name).AsFloat();
    };
    return PrepareActivation<Activation>(context, read(first), read(second));
  });
}

Kernel::Function PrepareGelu(PrepareContext& context) {
  return context.attr("approximate").AsString() == "tanh"
             ? PrepareActivation<TanhGeluOf>(context)
             : PrepareActivation<ExactGeluOf>(context);
}

// These two take integers as well.
struct Rectified : SignAware {
  template <typename T>
  static T Of(T x) {
    return Combine(Reduction::kMax, x, T{0});
  }
};
struct Sloped : SignAware {
  template <typename T>
  static T Of(T x, T slope) {
    return Rectified::Of(x) == x ? x : Combine(Reduction::kMul, x, slope);
  }
};

Kernel::Function PrepareRelu(PrepareContext& context) {
  return PrepareRows(context, {0}, UnaryRow<Rectified>(context.dtype("X")));
}

Kernel::Function PreparePRelu(PrepareContext& context) {
  const Operand x = InputOperand(context, 0);
  Operand slope = InputOperand(context, 1);
  if (context.version() < 7 && ProductOf(slope.dims) == 1) {
    slope.dims.clear();
  } else if (context.version() < 7 && slope.dims.size() == 1 &&
             x.dims.size() > 1 && slope.dims[0] == x.dims[1]) {
    // A vector of slopes had one for each channel.
    slope.dims.resize(x.dims.size() - 1, 1);
  }
  return PrepareRowsIn(ComputedType(x.dtype), context, {x, slope},
                       BinaryRow<Sloped>(x.dtype));
}

}  // namespace

REG_KERNEL(Relu, Elementwise(PrepareRelu));
REG_KERNEL(PRelu, Elementwise(PreparePRelu));
REG_KERNEL(Gelu, Elementwise(PrepareGelu));
REG_KERNEL(Celu, Activating<CeluOf>("alpha"));
REG_KERNEL(Elu, Activating<EluOf>("alpha"));
REG_KERNEL(HardSigmoid, Activating<HardSigmoidOf>("alpha", "beta"));
REG_KERNEL(HardSwish, Activating<HardSwishOf>());
REG_KERNEL(LeakyRelu, Activating<LeakyReluOf>("alpha"));
REG_KERNEL(Mish, Activating<MishOf>());
REG_KERNEL(Selu, Activating<SeluOf>("alpha", "gamma"));
REG_KERNEL(Shrink, Activating<ShrinkOf>("lambd", "bias"));
REG_KERNEL(Sigmoid, Activating<SigmoidOf>());
REG_KERNEL(Softplus, Activating<SoftplusOf>());
REG_KERNEL(Softsign, Activating<SoftsignOf>());
REG_KERNEL(Swish, Activating<SwishOf>("alpha"));
REG_KERNEL(ThresholdedRelu, Activating<ThresholdedReluOf>("alpha"));

}  // namespace opforge::onnx::math
