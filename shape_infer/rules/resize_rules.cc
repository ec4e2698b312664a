// Shape rules of the ops that change an image's size.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "graph/dims/alternatives.h"
#include "graph/evaluation/narrow_types.h"
#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/axes.h"
#include "shape_infer/rules/operands.h"

namespace opforge::onnx {
namespace {

// A scale n/d, with d a power of two, multiplies exactly in float32 while
// size*n is below 2^24. Scales with a larger odd n get no expression.
constexpr double kMaxScaleNumerator = 1024;
constexpr int64_t kMaxScaleDenominator = int64_t{1} << 16;

Dim TruncatedSize(float size) {
  return size >= 0 && size < 0x1p62F ? Dim(static_cast<int64_t>(size))
                                     : Dim::Overflow();
}

// Whether float32 holds `size * factor` exactly, which may become a condition.
bool MultipliesExactly(InferContext& context, Dim size, Dim factor) {
  // A power of two only changes the float's exponent.
  if (factor.is_constant() && factor.value() > 0) {
    factor = factor.value() / (factor.value() & -factor.value());
  }
  return context.reasoner() != nullptr &&
         PresumeWithin(kFloatRange, size * factor, *context.reasoner());
}

// floor(size * scale), in float32 as ONNX Runtime has it. `scale` is positive.
Dim ScaledSize(InferContext& context, Dim size, float scale) {
  if (scale == 1) return size;
  if (size.is_constant())
    return TruncatedSize(static_cast<float>(size.value()) * scale);
  for (int64_t denominator = 1; denominator <= kMaxScaleDenominator;
       denominator *= 2) {
    const double numerator =
        static_cast<double>(scale) * static_cast<double>(denominator);
    if (numerator > kMaxScaleNumerator) break;
    if (numerator == std::floor(numerator)) {
      const auto factor = static_cast<int64_t>(numerator);
      if (!MultipliesExactly(context, size, factor)) break;
      return FloorDiv(size * factor, denominator);
    }
  }
  return Dim::Unknown();
}

// The attribute `axes`, or else all of them.
absl::StatusOr<AxisList> ResizedAxes(const InferContext& context, int rank) {
  const std::vector<int64_t>& listed =
      context.node().attr_or_empty("axes").AsListInt();
  if (!listed.empty()) return NormalizeAxes(listed, rank);
  AxisList axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

// The shape of the first input. Without `axes`, the length of the input
// `list` tells its rank too.
Shape ShapeBeforeResizing(const InferContext& context, PortName list) {
  const Shape& shape = context.shape("X");
  if (shape.has_rank() ||
      !context.node().attr_or_empty("axes").AsListInt().empty())
    return shape;
  const Dim rank = context.shape(list).NumElements();
  return rank.is_constant() && rank.value() <= kMaxRank
             ? Shape::OfRank(static_cast<int>(rank.value()))
             : shape;
}

// Reads an input that has an entry for each of `axes`.
Dims EntryForEachAxis(InferContext& context, PortName name,
                      const AxisList& axes, const char* rule) {
  context.Unify(context.shape(name).NumElements(), std::ssize(axes), rule);
  Dims entries = context.values(name).value_or(Dims());
  entries.resize(axes.size());
  return entries;
}

constexpr char kOneScaleEach[] = "there must be a scale for each axis";

absl::Status ApplyConstantScales(InferContext& context, const AxisList& axes,
                                 absl::Span<const float> scales, Shape& shape) {
  if (scales.size() != axes.size())
    return Invalid(kOneScaleEach, ", but ", scales.size(), " != ", axes.size());
  const bool only_enlarges = context.node().op().name == "Upsample";
  for (size_t i = 0; i < axes.size(); ++i) {
    if (!std::isfinite(scales[i]) ||
        (only_enlarges ? scales[i] < 1 : scales[i] <= 0)) {
      return Invalid("a scale must be finite and ",
                     only_enlarges ? "at least 1" : "positive", ", but is ",
                     scales[i]);
    }
    shape[axes[i]] = ScaledSize(context, shape[axes[i]], scales[i]);
  }
  return absl::OkStatus();
}

absl::Status ApplyScales(InferContext& context, const AxisList& axes,
                         Shape& shape) {
  if (context.constant("scales") == nullptr) {
    // Those that are known are whole numbers.
    const Dims scales =
        EntryForEachAxis(context, "scales", axes, kOneScaleEach);
    for (size_t i = 0; i < axes.size(); ++i) {
      context.Require(LessEqual(1, scales[i]), "a scale must be positive");
      Dim& size = shape[axes[i]];
      const bool is_exact =
          scales[i] == 1 || MultipliesExactly(context, size, scales[i]);
      size = is_exact ? size * scales[i] : Dim::Unknown();
    }
    return absl::OkStatus();
  }
  return ApplyConstantScales(
      context, axes, context.constant("scales")->elements<float>(), shape);
}

// ONNX scales the region of interest, and ONNX Runtime the whole input.
void ForgetCroppedSizes(InferContext& context, const AxisList& axes,
                        Shape& shape) {
  if (!context.has_input("roi")) return;
  const std::optional<Dims> roi = context.values("roi");
  const size_t count = axes.size();
  for (size_t i = 0; i < count; ++i) {
    if (!roi || roi->size() != 2 * count ||
        (*roi)[count + i] - (*roi)[i] != 1) {
      shape[axes[i]] = Dim::Unknown();
    }
  }
}

// Replaces `sizes` with those of the one scale that fits inside them, or that
// covers them.
void KeepAspectRatio(const Shape& shape, const AxisList& axes, bool inside,
                     Dims& sizes) {
  float scale = inside ? INFINITY : 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    const Dim old = shape[axes[i]];
    if (!old.is_constant() || old == 0 || !sizes[i].is_constant()) {
      return std::fill(sizes.begin(), sizes.end(), Dim::Unknown());
    }
    const float ratio =
        static_cast<float>(sizes[i].value()) / static_cast<float>(old.value());
    scale = inside ? std::min(scale, ratio) : std::max(scale, ratio);
  }
  for (size_t i = 0; i < axes.size(); ++i) {
    sizes[i] = TruncatedSize(
        std::round(scale * static_cast<float>(shape[axes[i]].value())));
  }
}

void ApplySizes(InferContext& context, const AxisList& axes, Shape& shape) {
  Dims sizes = EntryForEachAxis(context, "sizes", axes,
                                "there must be a size for each axis");
  for (size_t i = 0; i < axes.size(); ++i) {
    context.Require(LessEqual(0, sizes[i]), "a size must not be negative");
    context.Require(WherePositive(sizes[i], LessEqual(1, shape[axes[i]])),
                    "an empty dim cannot be resized");
  }
  const std::string& policy =
      context.attr("keep_aspect_ratio_policy").AsString();
  if (!policy.empty() && policy != "stretch") {
    KeepAspectRatio(shape, axes, policy == "not_larger", sizes);
  }
  for (size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = sizes[i];
}

absl::Status UpsampleImages(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(Shape shape, context.ShapeOfRank("X", 4));
  OPFORGE_RETURN_IF_ERROR(
      ApplyConstantScales(context, {2, 3},
                          {context.attr("height_scale").AsFloat(),
                           context.attr("width_scale").AsFloat()},
                          shape));
  context.SetShape("Y", std::move(shape));
  return absl::OkStatus();
}

// Upsample, and Resize at version 10.
absl::Status InferUpsample(InferContext& context) {
  if (context.version() < 7) return UpsampleImages(context);
  Shape shape = ShapeBeforeResizing(context, "scales");
  if (!shape.has_rank()) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(const AxisList axes,
                           ResizedAxes(context, shape.rank()));
  OPFORGE_RETURN_IF_ERROR(ApplyScales(context, axes, shape));
  context.SetShape("Y", std::move(shape));
  return absl::OkStatus();
}

// An empty tensor stands for an input that is left out.
Truth IsLeftOut(const InferContext& context, PortName name) {
  return context.has_input(name)
             ? Prove(Equal(context.shape(name).NumElements(), 0))
             : Truth::kYes;
}

absl::Status InferResize(InferContext& context) {
  if (context.version() < 11) return InferUpsample(context);
  const Truth no_scales = IsLeftOut(context, "scales");
  const Truth no_sizes = IsLeftOut(context, "sizes");
  if (no_scales == no_sizes) {
    if (no_sizes != Truth::kUnknown)
      return Invalid("exactly one of scales and sizes must be given");
    if (context.shape("X").has_rank())
      context.SetShape("Y", Shape::OfRank(context.shape("X").rank()));
    return absl::OkStatus();
  }
  const bool by_scales = no_sizes == Truth::kYes || no_scales == Truth::kNo;
  Shape shape = ShapeBeforeResizing(
      context, by_scales ? PortName("scales") : PortName("sizes"));
  if (!shape.has_rank()) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(const AxisList axes,
                           ResizedAxes(context, shape.rank()));
  const bool crops =
      context.attr("coordinate_transformation_mode").AsString() ==
      "tf_crop_and_resize";
  if (crops && IsLeftOut(context, "roi") == Truth::kNo) {
    RequireShape(context, "roi", {2 * std::ssize(axes)},
                 "roi must have a start and an end for each axis");
  }
  if (by_scales) {
    OPFORGE_RETURN_IF_ERROR(ApplyScales(context, axes, shape));
    if (crops) ForgetCroppedSizes(context, axes, shape);
  } else {
    ApplySizes(context, axes, shape);
  }
  context.SetShape("Y", std::move(shape));
  return absl::OkStatus();
}

REG_SHAPE_RULE(Resize, InferResize);
REG_SHAPE_RULE(Upsample, InferUpsample);

}  // namespace
}  // namespace opforge::onnx
