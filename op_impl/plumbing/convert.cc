#include "op_impl/plumbing/convert.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "graph/tensors/half.h"
#include "op_impl/common/element_types.h"
#include "op_impl/common/vectorized.h"
#include "op_impl/plumbing/broadcast.h"
#include "ops_proto/domains.h"

namespace opforge::onnx::plumbing {
namespace {

using Converter = void (*)(const void* from, void* to, int64_t count);

template <typename From, typename To>
To Plainly(From x) {
  return static_cast<To>(x);
}

template <typename From, typename To>
To IsNonzero(From x) {
  return x != 0 ? 1 : 0;
}

template <typename From, typename To>
To Saturated(From x) {
  using Limits = std::numeric_limits<To>;
  // Both are powers of two, or 0, so they are exact.
  constexpr auto kLowest = static_cast<From>(Limits::min());
  constexpr From kBeyond = static_cast<From>(To{1} << (Limits::digits - 1)) * 2;
  const From raised = x > kLowest ? x : kLowest;
  if constexpr (Limits::digits <= std::numeric_limits<From>::digits) {
    const From lowered = raised < kBeyond - 1 ? raised : kBeyond - 1;
    return static_cast<To>(std::isnan(x) ? 0 : lowered);
  } else {
    const auto whole = static_cast<To>(x < kBeyond ? raised : 0);
    return x >= kBeyond ? Limits::max() : whole;
  }
}

// Marks an inexact result in its last bit, so that rounding it again to a half
// float gives what rounding `x` once would.
float RoundedToOdd(double x) {
  const auto nearest = static_cast<float>(x);
  const double error = std::abs(double{nearest}) - std::abs(x);
  const uint32_t truncated =
      std::bit_cast<uint32_t>(nearest) - (error > 0 ? 1 : 0);
  return std::bit_cast<float>(truncated | (std::abs(error) > 0 ? 1 : 0));
}

template <typename Half>
float Widened(uint16_t bits) {
  return Half{bits}.ToFloat();
}

template <typename Half>
uint16_t Narrowed(float x) {
  return Half::From(x).bits;
}

template <typename From, auto kConvert>
void ConvertLoop(const void* from, void* to, int64_t count) {
  const auto* input = static_cast<const From*>(from);
  auto* output = static_cast<decltype(kConvert(From{}))*>(to);
  OPFORGE_INDEPENDENT_TURNS
  for (int64_t i = 0; i < count; ++i) output[i] = kConvert(input[i]);
}

template <typename From, auto kConvert>
constexpr Converter kConverter = Vectorized<ConvertLoop<From, kConvert>>;

template <typename From, typename To>
Converter NumberConverter() {
  if constexpr (std::is_floating_point_v<To>) {
    return kConverter<From, Plainly<From, To>>;
  } else if constexpr (std::is_floating_point_v<From>) {
    return kConverter<From, Saturated<From, To>>;
  } else {
    // Only widening looks at a sign, so most pairs share a loop.
    using Source = std::conditional_t<(sizeof(To) > sizeof(From)), From,
                                      std::make_unsigned_t<From>>;
    return kConverter<Source, Plainly<Source, std::make_unsigned_t<To>>>;
  }
}

// A half float may only be paired with a float.
Converter FindConverter(DataType from, DataType to) {
  if (from == DT_FLOAT16) return kConverter<uint16_t, Widened<Float16>>;
  if (from == DT_BF16) return kConverter<uint16_t, Widened<BFloat16>>;
  if (to == DT_FLOAT16) return kConverter<float, Narrowed<Float16>>;
  if (to == DT_BF16) return kConverter<float, Narrowed<BFloat16>>;
  if (to == DT_BOOL) {
    return VisitNumber<false>(from, []<typename From>(From) {
      return kConverter<From, IsNonzero<From, uint8_t>>;
    });
  }
  if (from == DT_BOOL) {
    return VisitNumber<false>(to, []<typename To>(To) {
      return kConverter<uint8_t, IsNonzero<uint8_t, To>>;
    });
  }
  return VisitNumber(from, [to]<typename From>(From) {
    return VisitNumber(
        to, []<typename To>(To) { return NumberConverter<From, To>(); });
  });
}

void ConvertTensor(const Tensor& input, Tensor& output, ThreadPool& threads) {
  BroadcastRows(
      {&input}, output, threads, [&](RowInputs from, void* to, int64_t count) {
        ConvertElements(input.dtype(), from[0], output.dtype(), to, count);
      });
}

absl::Status RunCast(KernelContext& context) {
  return SetConvertedOutput(context, context.input(0));
}

Kernel CastKernel() {
  return Kernel("convert", RunCast)
      .Types("input", kComputedTypes)
      .Types("output", kComputedTypes);
}

}  // namespace

void ConvertElements(DataType from_type, const void* from, DataType to_type,
                     void* to, int64_t count) {
  if (from_type == DT_FLOAT || to_type == DT_FLOAT ||
      !(IsHalf(from_type) || IsHalf(to_type))) {
    return FindConverter(from_type, to_type)(from, to, count);
  }
  const Converter first = from_type == DT_DOUBLE
                              ? kConverter<double, RoundedToOdd>
                              : FindConverter(from_type, DT_FLOAT);
  const Converter second = FindConverter(DT_FLOAT, to_type);
  const int from_width = ElementBytes(from_type);
  const int to_width = ElementBytes(to_type);
  std::array<float, kStagedFloats> staged;
  for (int64_t done = 0; done < count; done += kStagedFloats) {
    const int64_t part = std::min(kStagedFloats, count - done);
    first(static_cast<const std::byte*>(from) + done * from_width,
          staged.data(), part);
    second(staged.data(), static_cast<std::byte*>(to) + done * to_width, part);
  }
}

absl::StatusOr<Tensor> Converted(const Tensor& input, DataType type,
                                 const KernelContext& context) {
  if (input.dtype() == type) return input;
  OPFORGE_ASSIGN_OR_RETURN(
      Tensor output, Tensor::Allocate(type, input.dims(), context.allocator()));
  ConvertTensor(input, output, context.threads());
  return output;
}

absl::Status SetConvertedOutput(KernelContext& context, const Tensor& result) {
  if (result.dtype() == context.output_type(0).dtype) {
    context.SetOutput(0, result);
    return absl::OkStatus();
  }
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, context.Allocate(0));
  ConvertTensor(result, *output, context.threads());
  return absl::OkStatus();
}

REG_KERNEL(Cast, CastKernel());
REG_KERNEL(CastLike, CastKernel());

}  // namespace opforge::onnx::plumbing
