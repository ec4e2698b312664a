#include "op_impl/common/convert.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "graph/tensors/half.h"
#include "op_impl/common/element_loop.h"
#include "op_impl/common/element_types.h"
#include "op_impl/common/vectorized.h"

namespace opforge {
inline namespace kernels {
namespace {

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
void ConvertLoop(const RowInputs& from, void* to, int64_t count) {
  const auto* input = static_cast<const From*>(from[0]);
  auto* output = static_cast<decltype(kConvert(From{}))*>(to);
  OPFORGE_INDEPENDENT_TURNS
  for (int64_t i = 0; i < count; ++i) output[i] = kConvert(input[i]);
}

template <typename From, auto kConvert>
RowLoop ConverterOf() {
  return Vectorize<ConvertLoop<From, kConvert>>();
}

template <typename From, typename To>
RowLoop NumberConverter() {
  if constexpr (std::is_floating_point_v<To>) {
    return ConverterOf<From, Plainly<From, To>>();
  } else if constexpr (std::is_floating_point_v<From>) {
    return ConverterOf<From, Saturated<From, To>>();
  } else {
    // Only widening looks at a sign, so most pairs share a loop.
    using Source = std::conditional_t<(sizeof(To) > sizeof(From)), From,
                                      std::make_unsigned_t<From>>;
    return ConverterOf<Source, Plainly<Source, std::make_unsigned_t<To>>>();
  }
}

// A half float may only be paired with a float.
RowLoop FindConverter(DataType from, DataType to) {
  if (from == DT_FLOAT16) return ConverterOf<uint16_t, Widened<Float16>>();
  if (from == DT_BF16) return ConverterOf<uint16_t, Widened<BFloat16>>();
  if (to == DT_FLOAT16) return ConverterOf<float, Narrowed<Float16>>();
  if (to == DT_BF16) return ConverterOf<float, Narrowed<BFloat16>>();
  if (to == DT_BOOL) {
    return VisitNumber<false>(from, []<typename From>(From) {
      return ConverterOf<From, IsNonzero<From, uint8_t>>();
    });
  }
  if (from == DT_BOOL) {
    return VisitNumber<false>(to, []<typename To>(To) {
      return ConverterOf<uint8_t, IsNonzero<uint8_t, To>>();
    });
  }
  return VisitNumber(from, [to]<typename From>(From) {
    return VisitNumber(
        to, []<typename To>(To) { return NumberConverter<From, To>(); });
  });
}

void ConvertTensor(const Tensor& input, Tensor& output, ThreadPool& threads) {
  const Sizes flat = {input.num_elements()};
  ElementLoop({{input.dtype(), flat}}, {output.dtype(), flat},
              ConvertingRow(input.dtype(), output.dtype()))
      .Run({input.data()}, output.mutable_data(), threads);
}

// Runs a row on converted copies of its operands, a part at a time.
struct StagedRow {
  struct Conversion {
    // Empty if the operand has the right type.
    ElementRow row;
    // Of the type that is stored.
    int64_t width;
  };

  void operator()(const RowInputs& from, void* to, int64_t count) const {
    alignas(64) std::array<std::array<double, kStagedElements>, 1 + kMaxInputs>
        staged;
    for (int64_t done = 0; done < count; done += kStagedElements) {
      const int64_t part = std::min(kStagedElements, count - done);
      RowInputs ready = {};
      for (size_t i = 0; i < inputs.size(); ++i) {
        ready[i] =
            static_cast<const std::byte*>(from[i]) + done * inputs[i].width;
        if (!inputs[i].row) continue;
        inputs[i].row({ready[i]}, staged[i + 1].data(), part);
        ready[i] = staged[i + 1].data();
      }
      void* const target = static_cast<std::byte*>(to) + done * output.width;
      row(ready, output.row ? staged[0].data() : target, part);
      if (output.row) output.row({staged[0].data()}, target, part);
    }
  }

  ElementRow row;
  absl::InlinedVector<Conversion, kMaxInputs> inputs;
  Conversion output;
};

// Gives a computation its operands in one type.
struct TypedComputation {
  using Results = std::array<Tensor*, 5>;

  absl::Status operator()(KernelContext& context) const {
    Elements elements;
    Results results = {};
    for (const int i : inputs) elements.inputs[i] = context.input(i).data();
    for (const int i : outputs) {
      OPFORGE_ASSIGN_OR_RETURN(Tensor * output, context.Allocate(i));
      elements.outputs[i] = output->mutable_data();
      results[i] = output;
    }
    return converts ? RunOnCopies(elements, results, context)
                    : compute(elements, context);
  }

  absl::Status RunOnCopies(Elements elements, const Results& results,
                           KernelContext& context) const {
    std::array<Tensor, 5> sources;
    std::array<Tensor, 5> staged;
    for (const int i : inputs) {
      OPFORGE_ASSIGN_OR_RETURN(sources[i],
                               Converted(context.input(i), type, context));
      elements.inputs[i] = sources[i].data();
    }
    for (const int i : outputs) {
      if (results[i]->dtype() == type) continue;
      OPFORGE_ASSIGN_OR_RETURN(
          staged[i],
          Tensor::Allocate(type, results[i]->dims(), context.allocator()));
      elements.outputs[i] = staged[i].mutable_data();
    }
    OPFORGE_RETURN_IF_ERROR(compute(elements, context));
    for (const int i : outputs) {
      if (staged[i].has_value())
        ConvertTensor(staged[i], *results[i], context.threads());
    }
    return absl::OkStatus();
  }

  Computation compute;
  DataType type;
  bool converts = false;
  // The positions of those that the node has.
  absl::InlinedVector<int, 5> inputs;
  absl::InlinedVector<int, 5> outputs;
};

}  // namespace

ElementRow ConvertingRow(DataType from, DataType to) {
  if (from == DT_FLOAT || to == DT_FLOAT || !(IsHalf(from) || IsHalf(to)))
    return FindConverter(from, to);
  const RowLoop widen = from == DT_DOUBLE ? ConverterOf<double, RoundedToOdd>()
                                          : FindConverter(from, DT_FLOAT);
  return StagedRow{FindConverter(DT_FLOAT, to),
                   {{widen, ElementBytes(from)}},
                   {nullptr, ElementBytes(to)}};
}

absl::StatusOr<Tensor> Converted(const Tensor& input, DataType type,
                                 Allocator& allocator, ThreadPool& threads) {
  if (input.dtype() == type) return input;
  OPFORGE_ASSIGN_OR_RETURN(Tensor output,
                           Tensor::Allocate(type, input.dims(), allocator));
  ConvertTensor(input, output, threads);
  return output;
}

ElementRow InType(DataType type, absl::Span<const Operand> inputs,
                  DataType output, ElementRow row) {
  StagedRow staged = {std::move(row), {}, {nullptr, ElementBytes(output)}};
  bool converts = output != type && output != DT_BOOL;
  if (converts) staged.output.row = ConvertingRow(type, output);
  for (const Operand& input : inputs) {
    staged.inputs.push_back({nullptr, ElementBytes(input.dtype)});
    if (input.dtype == type) continue;
    staged.inputs.back().row = ConvertingRow(input.dtype, type);
    converts = true;
  }
  return converts ? ElementRow(std::move(staged)) : std::move(staged.row);
}

Kernel::Function PrepareInType(const PrepareContext& context, DataType type,
                               int num_inputs, int num_outputs,
                               Computation compute) {
  TypedComputation typed = {std::move(compute), type};
  for (int i = 0; i < num_inputs; ++i) {
    if (!context.has_input(i)) continue;
    typed.inputs.push_back(i);
    typed.converts |= context.dtype(i) != type;
  }
  for (int i = 0; i < std::min(num_outputs, context.num_outputs()); ++i) {
    if (i > 0 && context.node().output(i) == nullptr) continue;
    typed.outputs.push_back(i);
    typed.converts |= context.output_type(i).dtype != type;
  }
  return typed;
}

}  // namespace kernels
}  // namespace opforge
