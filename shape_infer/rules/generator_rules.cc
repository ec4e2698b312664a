// Shape rules of the ops that make a tensor from attributes, a few numbers or a
// shape.

#include <cmath>

#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/axes.h"

namespace opforge::onnx {
namespace {

ValueType TypeOfConstant(const AttrValue& value) {
  const auto vector = [](DataType dtype, size_t size) {
    return ValueType(dtype, {static_cast<int64_t>(size)});
  };
  switch (value.kind()) {
    case AttrKind::kInt:
      return {DT_INT64, Shape::Scalar()};
    case AttrKind::kFloat:
      return {DT_FLOAT, Shape::Scalar()};
    case AttrKind::kString:
      return {DT_STRING, Shape::Scalar()};
    case AttrKind::kListInt:
      return vector(DT_INT64, value.AsListInt().size());
    case AttrKind::kListFloat:
      return vector(DT_FLOAT, value.AsListFloat().size());
    case AttrKind::kListString:
      return vector(DT_STRING, value.AsListString().size());
    case AttrKind::kTensor:
      return value.AsTensor().type();
    default:
      return {};
  }
}

absl::Status InferConstant(InferContext& context) {
  const absl::Span<const Attribute> attrs = context.node().attrs();
  if (attrs.size() != 1) {
    return Invalid("exactly one attribute must give the value, but there are ",
                   attrs.size());
  }
  context.output("output") = TypeOfConstant(attrs[0].value);
  return absl::OkStatus();
}

absl::Status InferShapeOp(InferContext& context) {
  const Shape& input = context.shape("data");
  const AxisRange range = ShapeRange(context.node(), input.rank());
  context.SetShape(
      "shape", {input.has_rank() ? range.end - range.begin : Dim::Unknown()});
  return absl::OkStatus();
}

// In double, whatever the type, as ONNX Runtime does: float32 0.3 over 0.1 is a
// little above 3, which makes 4 elements.
absl::StatusOr<Dim> FloatRangeLength(double start, double limit, double delta) {
  const double length = std::ceil((limit - start) / delta);
  if (!std::isfinite(length)) {
    return Invalid("the range from ", start, " to ", limit, " by ", delta,
                   " has no finite length");
  }
  if (length >= 0x1p62) return Dim::Overflow();
  return Dim(length > 0 ? static_cast<int64_t>(length) : 0);
}

// Unsigned, since the distance between two int64 needs all 64 bits.
Dim IntegerRangeLength(int64_t start, int64_t limit, int64_t delta) {
  if (delta == 0 || (delta > 0 ? limit <= start : limit >= start)) return 0;
  const uint64_t distance =
      static_cast<uint64_t>(limit) - static_cast<uint64_t>(start);
  const auto step = static_cast<uint64_t>(delta);
  const uint64_t last =
      delta > 0 ? (distance - 1) / step : (-distance - 1) / -step;
  return last >> 62 != 0 ? Dim::Overflow() : static_cast<int64_t>(last + 1);
}

absl::StatusOr<Dim> RangeLength(InferContext& context) {
  const Dim start = context.scalar("start");
  const Dim limit = context.scalar("limit");
  const bool has_delta = context.has_input("delta");
  const Dim delta = has_delta ? context.scalar("delta") : 1;
  context.Require(NotEqual(delta, 0), "delta must not be 0");
  OPFORGE_RETURN_IF_ERROR(context.status());
  const Tensor* from = context.constant("start");
  const Tensor* to = context.constant("limit");
  const Tensor* by = context.constant("delta");
  if (from != nullptr && to != nullptr && (by != nullptr || !has_delta)) {
    if (IsFloating(from->dtype())) {
      return FloatRangeLength(from->DoubleAt(0), to->DoubleAt(0),
                              has_delta ? by->DoubleAt(0) : 1);
    }
    return IntegerRangeLength(from->IntAt(0), to->IntAt(0),
                              has_delta ? by->IntAt(0) : 1);
  }
  const Dim length = Max(CeilDiv(limit - start, delta), 0);
  return length.is_unknown() ? context.NewSize() : length;
}

absl::Status InferRange(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const Dim length, RangeLength(context));
  context.SetShape(0, {length});
  return absl::OkStatus();
}

// The equation reads only whole numbers, and a fractional depth is rounded
// down.
absl::Status RefineOneHot(InferContext& context) {
  const Tensor* given = context.constant("depth");
  if (given == nullptr || !context.scalar("depth").is_unknown()) {
    return absl::OkStatus();
  }
  const double depth = given->DoubleAt(0);
  if (!(depth >= 1 && depth < 0x1p62)) {
    return Invalid("depth must be from 1 to 2^62, but is ", depth);
  }
  Shape& output = context.output("output").shape;
  if (!output.has_rank()) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(
      const int axis,
      NormalizeAxis(context.attr("axis").AsInt(), output.rank()));
  output[axis] = static_cast<int64_t>(depth);
  return absl::OkStatus();
}

}  // namespace

REG_SHAPE_RULE(Constant, InferConstant);
REG_SHAPE_RULE(Shape, InferShapeOp);
REG_SHAPE_RULE(OneHot, RefineOneHot);
REG_SHAPE_RULE(Range, InferRange);

}  // namespace opforge::onnx

namespace opforge::microsoft {
REG_SHAPE_RULE(Range, onnx::InferRange);
}  // namespace opforge::microsoft
