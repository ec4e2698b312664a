// Shape rules of the Fourier transforms.

#include <utility>

#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "shape_infer/rules/operands.h"

namespace opforge::onnx {
namespace {

void RequireRealOrComplex(InferContext& context, Dim parts) {
  constexpr char kRule[] = "the last dim must be 1 (real) or 2 (complex)";
  context.Require(LessEqual(1, parts), kRule);
  context.Require(LessEqual(parts, 2), kRule);
}

Dim OneSidedBins(Dim length) { return FloorDiv(length, 2) + 1; }

Dim DftAxis(InferContext& context) {
  if (context.version() < 20) return context.attr("axis").AsInt();
  return context.has_input(2) ? context.scalar(2) : -2;
}

// `size` is the input's, along the axis.
Dim DftSize(InferContext& context, Dim size, bool onesided, bool inverse) {
  Dim length = onesided && inverse ? (size - 1) * 2 : size;
  if (context.has_input(1)) {
    length = context.scalar(1);
    context.Require(LessEqual(1, length), "dft_length must be positive");
  }
  return onesided && !inverse ? OneSidedBins(length) : length;
}

absl::Status InferDft(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckRankAtLeast(context, 0, 2));
  Shape result = context.shape(0);
  if (!result.has_rank()) return absl::OkStatus();
  const bool onesided = context.attr("onesided").AsBool();
  const bool inverse = context.attr("inverse").AsBool();
  const int last = result.rank() - 1;
  RequireRealOrComplex(context, result[last]);
  if (onesided && inverse)
    context.Unify(result[last], 2, "a one-sided spectrum must be complex");
  result[last] = onesided && inverse ? 1 : 2;

  if (const Dim given = DftAxis(context); given.is_constant()) {
    OPFORGE_ASSIGN_OR_RETURN(const int axis,
                             NormalizeAxis(given.value(), result.rank()));
    if (axis == last)
      return Invalid(
          "axis must not be the last dim, which holds the real and imaginary "
          "parts");
    result[axis] = DftSize(context, result[axis], onesided, inverse);
  } else if (onesided || context.has_input(1)) {
    for (int axis = 0; axis < last; ++axis) result[axis] = Dim::Unknown();
  }
  context.SetShape(0, std::move(result));
  return absl::OkStatus();
}

absl::Status InferStft(InferContext& context) {
  // ONNX Runtime takes a real signal without its last dim too.
  OPFORGE_RETURN_IF_ERROR(CheckRankBetween(context, 0, 2, 3));
  const Shape& signal = context.shape(0);
  if (signal.rank() == 3) RequireRealOrComplex(context, signal[2]);
  const Dim samples = DimAt(signal, 1);
  const Dim step = context.scalar(1);
  context.Require(LessEqual(1, step), "frame_step must be positive");
  const Dim length =
      context.has_input(2) || context.has_input(3)
          ? RequireShape(context, 2, {context.scalar(3)},
                         "window must have frame_length entries")[0]
          : samples;
  context.Require(LessEqual(1, length), "a frame must not be empty");
  context.Require(LessEqual(length, samples), "a frame must fit the signal");
  const Dim bins =
      context.attr("onesided").AsBool() ? OneSidedBins(length) : length;
  context.SetShape(
      0, {DimAt(signal, 0), FloorDiv(samples - length, step) + 1, bins, 2});
  return absl::OkStatus();
}

REG_SHAPE_RULE(DFT, InferDft);
REG_SHAPE_RULE(STFT, InferStft);

}  // namespace
}  // namespace opforge::onnx
