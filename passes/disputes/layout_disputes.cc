// Where runtimes disagree on the ONNX ops that select and move elements.

#include <algorithm>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "graph/dims/condition.h"
#include "ops_proto/domains.h"
#include "passes/disputes/dispute.h"

namespace opforge::onnx {
namespace {

// By ONNX's text, a backward slice that ends at the largest integer is empty.
// ONNX Runtime takes that end to mean "all the way".
Dispute DisputeSlice(InferContext& context) {
  if (!context.has_input("steps")) return Dispute::kNone;
  const std::optional<Dims> ends = context.values("ends");
  const std::optional<Dims> steps = context.values("steps");
  if (!ends || !steps) return Dispute::kNone;
  for (size_t i = 0; i < std::min(ends->size(), steps->size()); ++i) {
    if (Holds(LessEqual(std::numeric_limits<int32_t>::max(), (*ends)[i])) &&
        !Holds(LessEqual(0, (*steps)[i]))) {
      return Dispute::kSizes;
    }
  }
  return Dispute::kNone;
}

// ONNX gives a scalar no coordinates, and ONNX Runtime gives it one.
Dispute DisputeNonZero(InferContext& context) {
  return context.shape("X").rank() == 0 ? Dispute::kSizes : Dispute::kNone;
}

// The modes that copy from the data are agreed only while nothing is cropped,
// and no pad is as long as a dim.
Dispute DisputePad(InferContext& context) {
  if (context.attr("mode").AsString() == "constant") return Dispute::kNone;
  const Dims& dims = context.shape("data").dims();
  for (const int64_t pad : context.constant_values("pads").value_or(Sizes())) {
    const auto is_too_short = [pad](Dim dim) { return !Holds(Less(pad, dim)); };
    if (pad < 0 ||
        (pad > 0 && std::any_of(dims.begin(), dims.end(), is_too_short))) {
      return Dispute::kElements;
    }
  }
  return Dispute::kNone;
}

// With `ceil_mode`, the last window may start in the padding. ONNX counts such
// a window before version 22, and ONNX Runtime never does.
Dispute DisputePool(InferContext& context) {
  if (context.version() >= 22 || !context.attr("ceil_mode").AsBool()) {
    return Dispute::kNone;
  }
  const auto entry = [&](const char* name, size_t index, Dim otherwise) {
    const std::vector<int64_t>& list = context.attr(name).AsListInt();
    return index < list.size() ? list[index] : otherwise;
  };
  const std::string& auto_pad = context.attr("auto_pad").AsString();
  const bool has_pads = auto_pad == "NOTSET" || auto_pad.empty();
  const std::vector<int64_t>& kernel = context.attr("kernel_shape").AsListInt();
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    const Dim after = has_pads ? entry("pads", kernel.size() + axis, 0) : 0;
    const Dim extent =
        (Dim(kernel[axis]) - 1) * entry("dilations", axis, 1) + 1;
    if (!Holds(LessEqual(after + entry("strides", axis, 1), extent))) {
      return Dispute::kSizes;
    }
  }
  return Dispute::kNone;
}

// `targets` has a number for the place that each update goes to. ONNX does not
// say in which order updates to one place are applied.
Dispute DisputeUpdates(InferContext& context, std::vector<int64_t> targets) {
  const AttrValue& named = context.node().attr_or_empty("reduction");
  const absl::string_view reduction =
      named.has_value() ? absl::string_view(named.AsString()) : "none";
  const bool is_float = IsFloating(context.input("data").dtype);
  // Runtimes break a tie of -0 and +0 in different ways.
  if (is_float && (reduction == "min" || reduction == "max")) {
    return Dispute::kElements;
  }
  if (reduction != "none" && !is_float) return Dispute::kNone;
  std::sort(targets.begin(), targets.end());
  return std::adjacent_find(targets.begin(), targets.end()) != targets.end()
             ? Dispute::kElements
             : Dispute::kNone;
}

// Takes a flat position one axis further. An index that is out of range stops
// the kernel, so any result will do for it.
int64_t AppendIndex(int64_t position, int64_t index, int64_t size) {
  if (index < -size || index >= size) return 0;
  return position * size + (index < 0 ? index + size : index);
}

Dispute DisputeScatterTuples(InferContext& context) {
  const Tensor* indices = context.constant("indices");
  const Shape& data = context.shape("data");
  if (indices == nullptr || !data.NumElements().is_constant() ||
      !data.is_static() || indices->num_elements() == 0) {
    return Dispute::kNone;
  }
  const int64_t depth = indices->dims().back();
  std::vector<int64_t> targets(indices->num_elements() / depth);
  for (int64_t i = 0; i < indices->num_elements(); ++i) {
    int64_t& target = targets[i / depth];
    target = AppendIndex(target, indices->IntAt(i),
                         data[static_cast<int>(i % depth)].value());
  }
  return DisputeUpdates(context, std::move(targets));
}

Dispute DisputeScatterElements(InferContext& context) {
  const Tensor* indices = context.constant("indices");
  const Shape& data = context.shape("data");
  const absl::StatusOr<int> axis =
      NormalizeAxis(context.attr("axis").AsInt(), data.rank());
  if (indices == nullptr || !data.NumElements().is_constant() ||
      !data.is_static() || !axis.ok() || indices->num_elements() == 0) {
    return Dispute::kNone;
  }
  int64_t inner = 1;
  for (const int64_t size : indices->dims().subspan(*axis + 1)) inner *= size;
  const int64_t block = inner * indices->dim(*axis);
  std::vector<int64_t> targets(indices->num_elements());
  for (int64_t i = 0; i < indices->num_elements(); ++i) {
    const int64_t line = i / block * inner + i % inner;
    targets[i] = AppendIndex(line, indices->IntAt(i), data[*axis].value());
  }
  return DisputeUpdates(context, std::move(targets));
}

REG_DISPUTE_RULE(Slice, DisputeSlice);
REG_DISPUTE_RULE(NonZero, DisputeNonZero);
REG_DISPUTE_RULE(Pad, DisputePad);
REG_DISPUTE_RULE(MaxPool, DisputePool);
REG_DISPUTE_RULE(AveragePool, DisputePool);
REG_DISPUTE_RULE(LpPool, DisputePool);
REG_DISPUTE_RULE(ScatterND, DisputeScatterTuples);
REG_DISPUTE_RULE(Scatter, DisputeScatterElements);
REG_DISPUTE_RULE(ScatterElements, DisputeScatterElements);

}  // namespace
}  // namespace opforge::onnx
