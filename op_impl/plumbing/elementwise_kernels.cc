// Kernels of arithmetic, comparisons and logic.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>
#include <type_traits>

#include "graph/kernel.h"
#include "op_impl/common/element_types.h"
#include "op_impl/plumbing/broadcast.h"
#include "op_impl/plumbing/operations.h"
#include "op_impl/plumbing/row_functions.h"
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

// The sign of either half float is its top bit.
struct HalfNegated {
  static uint16_t Of(uint16_t bits) { return bits ^ 0x8000; }
};
struct HalfMagnitude {
  static uint16_t Of(uint16_t bits) { return bits & 0x7fff; }
};

absl::Status ComputeBinary(KernelContext& context, RowFunction row) {
  return Compute(context, {&context.input(0), &context.input(1)}, row);
}

template <typename Operation>
absl::Status RunBinary(KernelContext& context) {
  return ComputeBinary(context, BinaryRow<Operation>(context.input(0).dtype()));
}

template <typename Operation>
absl::Status RunSwapped(KernelContext& context) {
  return Compute(context, {&context.input(1), &context.input(0)},
                 BinaryRow<Operation>(context.input(0).dtype()));
}

template <typename Operation>
absl::Status RunLogic(KernelContext& context) {
  return ComputeBinary(context, kBinaryRow<Operation, uint8_t>);
}

absl::Status RunNot(KernelContext& context) {
  return Compute(context, {&context.input(0)}, kUnaryRow<IsFalse, uint8_t>);
}

absl::Status RunEqual(KernelContext& context) {
  switch (context.input(0).dtype()) {
    case DT_STRING:
      return ComputeBinary(context, BinaryLoop<IsEqual, std::string>);
    case DT_BOOL:
      return RunLogic<TruthsAgree<true>>(context);
    default:
      return RunBinary<IsEqual>(context);
  }
}

template <typename Operation, typename OnHalves>
absl::Status RunSignChange(KernelContext& context) {
  const Tensor& input = context.input(0);
  const RowFunction row = IsHalf(input.dtype())
                              ? kUnaryRow<OnHalves, uint16_t>
                              : VisitNumber<Operation::kSignMatters>(
                                    input.dtype(), []<typename T>(T) {
                                      return kUnaryRow<Operation, T>;
                                    });
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, ReuseOrAllocate(context));
  BroadcastRows({&input}, *output, context.threads(), row);
  return absl::OkStatus();
}

template <typename Operation>
absl::Status RunRounding(KernelContext& context) {
  const Tensor& input = context.input(0);
  return Compute(context, {&input},
                 input.dtype() == DT_DOUBLE ? kUnaryRow<Operation, double>
                                            : kUnaryRow<Operation, float>);
}

template <typename Operation>
absl::Status RunExtremum(KernelContext& context) {
  const Tensor* so_far = &context.input(0);
  if (context.num_inputs() == 1) {
    context.SetOutput(0, *so_far);
    return absl::OkStatus();
  }
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, context.Allocate(0));
  for (int i = 1; i < context.num_inputs(); ++i, so_far = output) {
    ComputeRows({so_far, &context.input(i)}, *output, context.threads(),
                BinaryRow<Operation>(output->dtype()));
  }
  return absl::OkStatus();
}

template <typename T>
void ClipLoop(const void* input, T low, T high, void* output, int64_t count) {
  const auto* x = static_cast<const T*>(input);
  auto* y = static_cast<T*>(output);
  OPFORGE_INDEPENDENT_TURNS
  for (int64_t i = 0; i < count; ++i) {
    // Unlike Greatest and Least, these keep a NaN in `x` with no further test.
    const T raised = low > x[i] ? low : x[i];
    y[i] = high < raised ? high : raised;
  }
}

// Clip's input `index`, or else its attribute `name`, or else `none`.
template <typename T>
T ClipBound(const KernelContext& context, int index, const char* name, T none) {
  if constexpr (std::is_floating_point_v<T>) {
    if (context.has_input(index))
      return static_cast<T>(context.input(index).DoubleAt(0));
    const AttrValue& attr = context.attr(name);
    return attr.has_value() ? attr.AsFloat() : none;
  } else {
    return context.has_input(index) ? *context.input(index).data<T>() : none;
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

absl::Status RunClip(KernelContext& context) {
  const Tensor& input = context.input(0);
  return VisitNumber(input.dtype(), [&]<typename T>(T) {
    // A missing bound is finite, so an infinity is clipped all the same.
    const T greatest = GreatestFinite<T>(input.dtype());
    T lowest = std::numeric_limits<T>::lowest();
    if constexpr (std::is_floating_point_v<T>) lowest = -greatest;
    const T low = ClipBound(context, 1, "min", lowest);
    const T high = ClipBound(context, 2, "max", greatest);
    return Compute(
        context, {&input}, [=](RowInputs inputs, void* output, int64_t count) {
          if (IsNan(low) || IsNan(high)) {
            std::fill_n(static_cast<T*>(output), count,
                        IsNan(low) ? low : high);
          } else {
            Vectorized<ClipLoop<T>>(inputs[0], low, high, output, count);
          }
        });
  });
}

// Every type that these ops' specs allow is handled.
Kernel Elementwise(absl::Status (*run)(KernelContext&)) {
  return {"elementwise", run};
}

}  // namespace

REG_KERNEL(Add, Elementwise(RunBinary<Plus>));
REG_KERNEL(Sub, Elementwise(RunBinary<Minus>));
REG_KERNEL(Mul, Elementwise(RunBinary<Times>));

REG_KERNEL(Neg, Elementwise(RunSignChange<Negated, HalfNegated>));
REG_KERNEL(Abs, Elementwise(RunSignChange<Magnitude, HalfMagnitude>));
REG_KERNEL(Floor, Elementwise(RunRounding<RoundedDown>));
REG_KERNEL(Ceil, Elementwise(RunRounding<RoundedUp>));
REG_KERNEL(Min, Elementwise(RunExtremum<Least>));
REG_KERNEL(Max, Elementwise(RunExtremum<Greatest>));
REG_KERNEL(Clip, Elementwise(RunClip));
REG_KERNEL(Equal, Elementwise(RunEqual));
REG_KERNEL(Less, Elementwise(RunBinary<IsBelow>));
REG_KERNEL(LessOrEqual, Elementwise(RunBinary<IsAtMost>));
REG_KERNEL(Greater, Elementwise(RunSwapped<IsBelow>));
REG_KERNEL(GreaterOrEqual, Elementwise(RunSwapped<IsAtMost>));
REG_KERNEL(And, Elementwise(RunLogic<BothTrue>));
REG_KERNEL(Or, Elementwise(RunLogic<EitherTrue>));
REG_KERNEL(Xor, Elementwise(RunLogic<TruthsAgree<false>>));
REG_KERNEL(Not, Elementwise(RunNot));

}  // namespace opforge::onnx::plumbing
