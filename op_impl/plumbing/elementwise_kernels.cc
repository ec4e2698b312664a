// Kernels of arithmetic, comparisons and logic.

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <type_traits>

#include "graph/kernel.h"
#include "op_impl/plumbing/broadcast.h"
#include "op_impl/plumbing/convert.h"
#include "op_impl/plumbing/element_types.h"
#include "op_impl/plumbing/operations.h"
#include "op_impl/plumbing/vectorized.h"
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

template <typename Operation, typename T>
void UnaryLoop(RowInputs inputs, void* output, int64_t count) {
  const auto* x = static_cast<const T*>(inputs[0]);
  auto* y = static_cast<T*>(output);
  for (int64_t i = 0; i < count; ++i) y[i] = Operation::Of(x[i]);
}

template <typename Operation, typename T>
void BinaryLoop(RowInputs inputs, void* output, int64_t count) {
  const auto* a = static_cast<const T*>(inputs[0]);
  const auto* b = static_cast<const T*>(inputs[1]);
  auto* c = static_cast<decltype(Operation::Of(*a, *b))*>(output);
  for (int64_t i = 0; i < count; ++i) c[i] = Operation::Of(a[i], b[i]);
}

template <typename Operation, typename T>
constexpr RowFunction kUnaryRow = Vectorized<UnaryLoop<Operation, T>>;
template <typename Operation, typename T>
constexpr RowFunction kBinaryRow = Vectorized<BinaryLoop<Operation, T>>;

template <typename Operation>
RowFunction BinaryRow(DataType type) {
  return VisitNumber<Operation::kSignMatters>(
      type, []<typename T>(T) { return kBinaryRow<Operation, T>; });
}

// BroadcastRows, where `row` sees half floats as floats.
void ComputeRows(absl::Span<const Tensor* const> inputs, Tensor& output,
                 ThreadPool& threads, RowFunctionRef row) {
  const DataType type = inputs[0]->dtype();
  if (!IsHalf(type)) return BroadcastRows(inputs, output, threads, row);
  BroadcastRows(
      inputs, output, threads,
      [&](RowInputs halves, void* results, int64_t count) {
        alignas(64) std::array<std::array<float, kStagedFloats>, 1 + kMaxInputs>
            staged;
        const RowInputs floats = {staged[1].data(), staged[2].data(),
                                  staged[3].data()};
        for (int64_t done = 0; done < count; done += kStagedFloats) {
          const int64_t part = std::min(kStagedFloats, count - done);
          for (size_t i = 0; i < inputs.size(); ++i) {
            ConvertElements(type,
                            static_cast<const uint16_t*>(halves[i]) + done,
                            DT_FLOAT, staged[i + 1].data(), part);
          }
          if (output.dtype() == DT_BOOL) {
            row(floats, static_cast<uint8_t*>(results) + done, part);
          } else {
            row(floats, staged[0].data(), part);
            ConvertElements(DT_FLOAT, staged[0].data(), type,
                            static_cast<uint16_t*>(results) + done, part);
          }
        }
      });
}

absl::Status Compute(KernelContext& context,
                     absl::Span<const Tensor* const> inputs,
                     RowFunctionRef row) {
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, ReuseOrAllocate(context));
  ComputeRows(inputs, *output, context.threads(), row);
  return absl::OkStatus();
}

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

template <typename Word>
bool HasZero(const void* words, int64_t count) {
  Word found = 0;
  for (int64_t i = 0; i < count; ++i) found |= LoadWord<Word>(words, i) == 0;
  return found != 0;
}

absl::Status CheckDivisor(const KernelContext& context) {
  const Tensor& divisor = context.input(1);
  if (!IsInteger(divisor.dtype()) || context.input(0).num_elements() == 0) {
    return absl::OkStatus();
  }
  const bool has_zero = VisitNumber<false>(divisor.dtype(), [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      return Vectorized<HasZero<T>>(divisor.data(), divisor.num_elements());
    }
    return false;
  });
  if (!has_zero) return absl::OkStatus();
  int64_t position = 0;
  while (position + 1 < divisor.num_elements() && divisor.IntAt(position) != 0)
    ++position;
  return Invalid("integer division by 0: B is 0 at flat position ", position);
}

absl::Status RunDiv(KernelContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckDivisor(context));
  return RunBinary<Quotient>(context);
}

absl::Status RunMod(KernelContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckDivisor(context));
  return context.attr("fmod").AsBool() ? RunBinary<Remainder>(context)
                                       : RunBinary<Modulo>(context);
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

// Clip's input `index`, or else its attribute `name`, or else no tensor.
absl::StatusOr<Tensor> ClipBound(const KernelContext& context, int index,
                                 const char* name) {
  if (context.has_input(index)) return context.input(index);
  const AttrValue& attr = context.attr(name);
  if (!attr.has_value()) return Tensor();
  return ScalarOf(attr.AsFloat(), context.input(0).dtype());
}

absl::Status RunClip(KernelContext& context) {
  const Tensor& input = context.input(0);
  OPFORGE_ASSIGN_OR_RETURN(const Tensor low, ClipBound(context, 1, "min"));
  OPFORGE_ASSIGN_OR_RETURN(const Tensor high, ClipBound(context, 2, "max"));
  const RowFunction raise = BinaryRow<Greatest>(input.dtype());
  const RowFunction lower = BinaryRow<Least>(input.dtype());
  if (low.has_value() && high.has_value()) {
    return Compute(context, {&input, &low, &high},
                   [&](RowInputs inputs, void* output, int64_t count) {
                     raise(inputs, output, count);
                     lower({output, inputs[2]}, output, count);
                   });
  }
  if (low.has_value()) return Compute(context, {&input, &low}, raise);
  if (high.has_value()) return Compute(context, {&input, &high}, lower);
  context.SetOutput(0, input);
  return absl::OkStatus();
}

// Every type that these ops' specs allow is handled.
Kernel Elementwise(absl::Status (*run)(KernelContext&)) {
  return {"elementwise", run};
}

}  // namespace

REG_KERNEL(Add, Elementwise(RunBinary<Plus>));
REG_KERNEL(Sub, Elementwise(RunBinary<Minus>));
REG_KERNEL(Mul, Elementwise(RunBinary<Times>));
REG_KERNEL(Div, Elementwise(RunDiv));
REG_KERNEL(Mod, Elementwise(RunMod));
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
