// Kernels of arithmetic, comparisons, logic and casts.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
#include "op_impl/common/arithmetic.h"
#include "op_impl/common/convert.h"
#include "op_impl/common/element_loop.h"
#include "op_impl/common/element_types.h"
#include "op_impl/common/row_functions.h"
#include "ops_proto/domains.h"

namespace opforge::onnx::plumbing {
namespace {

struct IsEqual : SignBlind {
  template <typename T>
  static uint8_t Of(const T& a, const T& b) {
    return a == b;
  }
};
struct IsBelow : SignAware {
  template <typename T>
  static uint8_t Of(T a, T b) {
    return a < b;
  }
};
struct IsAtMost : SignAware {
  template <typename T>
  static uint8_t Of(T a, T b) {
    return a <= b;
  }
};

// Any byte but 0 is true.
struct BothTrue {
  static uint8_t Of(uint8_t a, uint8_t b) {
    return std::min(a, b) != 0 ? 1 : 0;
  }
};
struct EitherTrue {
  static uint8_t Of(uint8_t a, uint8_t b) { return (a | b) != 0 ? 1 : 0; }
};
template <bool kAgree>
struct TruthsAgree {
  static uint8_t Of(uint8_t a, uint8_t b) {
    return ((a == 0) == (b == 0)) == kAgree ? 1 : 0;
  }
};
struct IsFalse {
  static uint8_t Of(uint8_t x) { return x == 0 ? 1 : 0; }
};

struct RoundedDown {
  template <typename T>
  static T Of(T x) {
    return std::floor(x);
  }
};
struct RoundedUp {
  template <typename T>
  static T Of(T x) {
    return std::ceil(x);
  }
};

struct Negated : SignBlind {
  template <typename T>
  static T Of(T x) {
    return NegationOf(x);
  }
};
struct Magnitude : SignAware {
  template <typename T>
  static T Of(T x) {
    return MagnitudeOf(x);
  }
};

// The sign of either half float is its top bit.
struct HalfNegated {
  static uint16_t Of(uint16_t bits) { return bits ^ 0x8000; }
};
struct HalfMagnitude {
  static uint16_t Of(uint16_t bits) { return bits & 0x7fff; }
};

// The last step of Mean, which adds one more input and divides.
ElementLoop AveragingLoop(const Operand& a, const Operand& b, const Operand& c,
                          int count) {
  const DataType type = ComputedType(c.dtype);
  const std::array inputs = {a, b};
  ElementRow row = [add = CombiningRow(Reduction::kAdd, type),
                    divide = DividingRow(type, count)](const RowInputs& x,
                                                       void* y, int64_t size) {
    add(x, y, size);
    divide({y}, y, size);
  };
  return {inputs, c, InType(type, inputs, c.dtype, std::move(row))};
}

// Combines any number of inputs, from left to right.
template <Reduction kReduction, bool kAverages = false>
Kernel::Function PrepareCombine(PrepareContext& context) {
  const int count = context.num_inputs();
  if (count == 1) return ShareInput;
  const Operand output = OutputOperand(context);
  const Operand partial = {ComputedType(output.dtype), output.dims};
  const auto step = [&](int i) {
    const Operand a = i == 1 ? InputOperand(context, 0) : partial;
    const Operand b = InputOperand(context, i);
    if (i + 1 < count) return CombiningLoop(kReduction, a, b, partial);
    return kAverages ? AveragingLoop(a, b, output, count)
                     : CombiningLoop(kReduction, a, b, output);
  };
  if (count == 2) return BindElementLoop(context, {0, 1}, step(1));
  std::vector<ElementLoop> steps;
  for (int i = 1; i < count; ++i) steps.push_back(step(i));
  return [steps = std::move(steps)](KernelContext& run) -> absl::Status {
    OPFORGE_ASSIGN_OR_RETURN(Tensor * result, run.Allocate(0));
    Tensor floats;
    if (IsHalf(result->dtype())) {
      OPFORGE_ASSIGN_OR_RETURN(
          floats, Tensor::Allocate(DT_FLOAT, result->dims(), run.allocator()));
    }
    const Tensor* from = &run.input(0);
    for (int i = 1; i < run.num_inputs(); ++i) {
      Tensor* to =
          floats.has_value() && i + 1 < run.num_inputs() ? &floats : result;
      steps[i - 1].Run({from->data(), run.input(i).data()}, to->mutable_data(),
                       run.threads());
      from = to;
    }
    return absl::OkStatus();
  };
}

template <typename Operation>
Kernel::Function PrepareComparison(PrepareContext& context) {
  return PrepareRows(context, {0, 1}, BinaryRow<Operation>(context.dtype(0)));
}

template <typename Operation>
Kernel::Function PrepareSwapped(PrepareContext& context) {
  return PrepareRows(context, {1, 0}, BinaryRow<Operation>(context.dtype(0)));
}

template <typename Operation>
Kernel::Function PrepareLogic(PrepareContext& context) {
  return PrepareStoredRows(context, {0, 1},
                           Vectorize<BinaryLoop<Operation, uint8_t>>());
}

Kernel::Function PrepareNot(PrepareContext& context) {
  return PrepareStoredRows(context, {0},
                           Vectorize<UnaryLoop<IsFalse, uint8_t>>());
}

Kernel::Function PrepareEqual(PrepareContext& context) {
  switch (context.dtype(0)) {
    case DT_STRING:
      return PrepareStoredRows(context, {0, 1},
                               BinaryLoop<IsEqual, std::string>);
    case DT_BOOL:
      return PrepareLogic<TruthsAgree<true>>(context);
    default:
      return PrepareComparison<IsEqual>(context);
  }
}

template <typename Operation, typename OnHalves>
Kernel::Function PrepareSignChange(PrepareContext& context) {
  const DataType type = context.dtype(0);
  return PrepareStoredRows(context, {0},
                           IsHalf(type)
                               ? Vectorize<UnaryLoop<OnHalves, uint16_t>>()
                               : UnaryRow<Operation>(type));
}

template <typename Operation>
Kernel::Function PrepareRounding(PrepareContext& context) {
  return PrepareRows(context, {0}, UnaryFloatRow<Operation>(context.dtype(0)));
}

template <typename T>
void ClipLoop(const void* input, T low, T high, void* output, int64_t count) {
  const auto* x = static_cast<const T*>(input);
  auto* y = static_cast<T*>(output);
  if (low != low || high != high) {
    std::fill_n(y, count, low != low ? low : high);
    return;
  }
  OPFORGE_INDEPENDENT_TURNS
  for (int64_t i = 0; i < count; ++i) {
    // With bounds that are numbers, these keep a NaN with no further test.
    const T raised = low > x[i] ? low : x[i];
    y[i] = high < raised ? high : raised;
  }
}

template <typename T>
T ClipBound(const Tensor& bound) {
  // A float bound may be a half float, or was a float32 attribute.
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(bound.DoubleAt(0));
  } else {
    return LoadWord<T>(bound.data());
  }
}

// The greatest finite value of `dtype`, which is computed as T.
template <typename T>
T GreatestFinite(DataType dtype) {
  if constexpr (std::is_same_v<T, float>) {
    if (dtype == DT_FLOAT16) return Float16{0x7bff}.ToFloat();
    if (dtype == DT_BF16) return BFloat16{0x7f7f}.ToFloat();
  }
  return std::numeric_limits<T>::max();
}

template <typename T>
Kernel::Function PrepareClipOf(PrepareContext& context) {
  // A missing bound is finite, so an infinity is clipped all the same.
  const T greatest = GreatestFinite<T>(context.dtype("input"));
  T lowest = std::numeric_limits<T>::lowest();
  if constexpr (std::is_floating_point_v<T>) lowest = -greatest;
  // Each run sets the bounds that it is given before the row reads them.
  const auto bounds = std::make_shared<std::pair<T, T>>(lowest, greatest);
  Kernel::Function clip =
      PrepareRows(context, {0},
                  [bounds, loop = Vectorize<ClipLoop<T>>()](
                      const RowInputs& x, void* y, int64_t count) {
                    loop(x[0], bounds->first, bounds->second, y, count);
                  });
  return [bounds, clip = std::move(clip), has_min = context.has_input("min"),
          has_max = context.has_input("max")](KernelContext& run) {
    if (has_min) bounds->first = ClipBound<T>(run.input("min"));
    if (has_max) bounds->second = ClipBound<T>(run.input("max"));
    return clip(run);
  };
}

Kernel::Function PrepareClip(PrepareContext& context) {
  return VisitNumber(context.dtype(0),
                     [&]<typename T>(T) { return PrepareClipOf<T>(context); });
}

Kernel::Function PrepareCast(PrepareContext& context) {
  const DataType to = context.output_type(0).dtype;
  if (context.dtype(0) == to) return ShareInput;
  return PrepareStoredRows(context, {0}, ConvertingRow(context.dtype(0), to));
}

Kernel CastKernel(const char* from = "input", const char* to = "output") {
  return Kernel::Prepared("convert", PrepareCast)
      .Types(from, kComputedTypes)
      .Types(to, kComputedTypes);
}

}  // namespace

REG_KERNEL(Add, Elementwise(PrepareCombine<Reduction::kAdd>));
REG_KERNEL(Sub, Elementwise(PrepareCombine<Reduction::kSub>));
REG_KERNEL(Mul, Elementwise(PrepareCombine<Reduction::kMul>));
REG_KERNEL(Min, Elementwise(PrepareCombine<Reduction::kMin>));
REG_KERNEL(Max, Elementwise(PrepareCombine<Reduction::kMax>));
REG_KERNEL(Sum, Elementwise(PrepareCombine<Reduction::kAdd>));
REG_KERNEL(Mean, Elementwise(PrepareCombine<Reduction::kAdd, true>));
REG_KERNEL(Neg, Elementwise(PrepareSignChange<Negated, HalfNegated>));
REG_KERNEL(Abs, Elementwise(PrepareSignChange<Magnitude, HalfMagnitude>));
REG_KERNEL(Floor, Elementwise(PrepareRounding<RoundedDown>));
REG_KERNEL(Ceil, Elementwise(PrepareRounding<RoundedUp>));
REG_KERNEL(Clip, Elementwise(PrepareClip));
REG_KERNEL(Equal, Elementwise(PrepareEqual));
REG_KERNEL(Less, Elementwise(PrepareComparison<IsBelow>));
REG_KERNEL(LessOrEqual, Elementwise(PrepareComparison<IsAtMost>));
REG_KERNEL(Greater, Elementwise(PrepareSwapped<IsBelow>));
REG_KERNEL(GreaterOrEqual, Elementwise(PrepareSwapped<IsAtMost>));
REG_KERNEL(And, Elementwise(PrepareLogic<BothTrue>));
REG_KERNEL(Or, Elementwise(PrepareLogic<EitherTrue>));
REG_KERNEL(Xor, Elementwise(PrepareLogic<TruthsAgree<false>>));
REG_KERNEL(Not, Elementwise(PrepareNot));
REG_KERNEL(Cast, CastKernel());
REG_KERNEL(CastLike, CastKernel());

}  // namespace opforge::onnx::plumbing

namespace opforge::ge_ops {
REG_KERNEL(Cast, onnx::plumbing::CastKernel("x", "y"));
}  // namespace opforge::ge_ops
