// Symbolic elements of the ONNX ops that make or sum up lists of sizes.

#include <algorithm>

#include "graph/evaluation/element_math.h"
#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/axes.h"
#include "shape_infer/engine/knowledge.h"

namespace opforge::onnx {
namespace {

bool HoldsSizes(const ValueType& type) {
  return type.dtype == DT_INT64 || type.dtype == DT_INT32;
}

absl::Status ShapeValues(InferContext& context) {
  const Shape& shape = context.shape("data");
  if (shape.has_rank()) {
    const auto [begin, end] = ShapeRange(context.node(), shape.rank());
    context.reasoner()->SetElements(
        0, absl::MakeConstSpan(shape.dims()).subspan(begin, end - begin));
  }
  return absl::OkStatus();
}

absl::Status SizeValues(InferContext& context) {
  context.reasoner()->SetElements(0, {context.shape("data").NumElements()});
  return absl::OkStatus();
}

absl::Status RangeValues(InferContext& context) {
  const ValueType& output = context.output(0);
  if (!HoldsSizes(output) || output.shape.rank() != 1) return absl::OkStatus();
  const Dim start = context.scalar("start");
  const Dim delta = context.scalar("delta");
  if (const std::optional<int64_t> count = TrackedCount(output)) {
    Dims elements;
    for (int64_t i = 0; i < *count; ++i) elements.push_back(start + delta * i);
    context.reasoner()->SetElements(0, elements);
  } else if (delta == 1) {
    context.reasoner()->SetExtremes(0, start, context.scalar("limit") - 1);
  } else if (delta == -1) {
    context.reasoner()->SetExtremes(0, context.scalar("limit") + 1, start);
  } else if (delta.is_constant()) {
    const Dim last = start + delta * (output.shape[0] - 1);
    const bool rises = delta.value() > 0;
    context.reasoner()->SetExtremes(0, rises ? start : last,
                                    rises ? last : start);
  }
  return absl::OkStatus();
}

// Only a reduction of all elements to one is followed.
template <Dim (*Function)(Dim, Dim)>
absl::Status ReduceValues(InferContext& context) {
  if (!HoldsSizes(context.output(0)) || TrackedCount(context.output(0)) != 1) {
    return absl::OkStatus();
  }
  const std::optional<Dims> elements = context.values("data");
  if (!elements || elements->empty()) return absl::OkStatus();
  Dim result = elements->front();
  for (size_t i = 1; i < elements->size(); ++i) {
    result = Function(result, (*elements)[i]);
  }
  Reasoner& reasoner = *context.reasoner();
  reasoner.SetElements(
      0, {UnlessWrapped(result, context.output(0).dtype, reasoner)});
  return absl::OkStatus();
}

template <Dim (*Function)(Dim, Dim), int64_t kStart>
absl::Status CumulativeValues(InferContext& context) {
  if (!HoldsSizes(context.output(0)) || context.shape("x").rank() != 1) {
    return absl::OkStatus();
  }
  std::optional<Dims> elements = context.values("x");
  if (!elements) return absl::OkStatus();
  const bool reverse = context.attr("reverse").AsBool();
  const bool exclusive = context.attr("exclusive").AsBool();
  Dim total = kStart;
  for (size_t i = 0; i < elements->size(); ++i) {
    Dim& element = (*elements)[reverse ? elements->size() - 1 - i : i];
    const Dim before = std::exchange(total, Function(total, element));
    element = UnlessWrapped(exclusive ? before : total, context.output(0).dtype,
                            *context.reasoner());
  }
  context.reasoner()->SetElements(0, *elements);
  return absl::OkStatus();
}

REG_VALUE_RULE(Shape, ShapeValues);
REG_VALUE_RULE(Size, SizeValues);
REG_VALUE_RULE(Range, RangeValues);
REG_VALUE_RULE(ReduceSum, ReduceValues<Plus>);
REG_VALUE_RULE(ReduceProd, ReduceValues<Times>);
REG_VALUE_RULE(ReduceMin, ReduceValues<Min>);
REG_VALUE_RULE(ReduceMax, ReduceValues<Max>);
REG_VALUE_RULE(CumSum, CumulativeValues<Plus, 0>);
REG_VALUE_RULE(CumProd, CumulativeValues<Times, 1>);

}  // namespace
}  // namespace opforge::onnx
