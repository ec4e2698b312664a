// Shape rules of ONNX's preview domains.

#include <optional>
#include <vector>

#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "graph/ir.h"
#include "ops_proto/domains.h"
#include "shape_infer/rules/operands.h"

namespace opforge::onnx_preview {
namespace {

ValueType ScoresOf(InferContext& context) {
  DataType dtype = context.input("Q").dtype;
  if (const AttrValue& stated = context.attr("softmax_precision");
      stated.has_value()) {
    dtype = stated.AsType();
  } else if (dtype != DT_DOUBLE && dtype != DT_UNDEFINED) {
    dtype = DT_FLOAT;
  }
  const Shape& y = context.output("Y").shape;
  return {
      dtype,
      {DimAt(y, 0), DimAt(y, 1), DimAt(y, 2), DimAt(context.shape("K"), 2)}};
}

absl::Status InferModifiers(InferContext& context) {
  if (context.reasoner() == nullptr) return absl::OkStatus();
  for (const auto& [name, graph] : context.node().subgraphs()) {
    if (graph->outputs().size() != 1) {
      return Invalid(name, " must have one output, but has ",
                     graph->outputs().size());
    }
    Knowledge scores = {.type = ScoresOf(context)};
    const std::optional<std::vector<Knowledge>> results =
        context.reasoner()->InferSubgraph(*graph, {&scores, 1},
                                          Reasoner::Visit::kCertain, {});
    if (!results) continue;
    const ValueType& result = results->front().type;
    if (result.has_dtype() && scores.type.has_dtype() &&
        (result.dtype != scores.type.dtype || !result.is_tensor())) {
      return Invalid(name, " must give ", scores.type.ToString(),
                     ", but gives ", result.ToString());
    }
    context.Unify(scores.type.shape, result.shape,
                  "a modifier must keep the shape of the scores");
  }
  return absl::OkStatus();
}

REG_SHAPE_RULE(FlexAttention, InferModifiers);

}  // namespace
}  // namespace opforge::onnx_preview

namespace opforge::onnx_training {
namespace {

// For an optimizer that keeps `kStates` tensors for each weight.
template <int kStates>
absl::Status InferOptimizerStep(InferContext& context) {
  context.scalar("R");
  context.scalar("T");
  const PortRange tensors = context.node().InputRange("inputs");
  const int weights = tensors.count / (kStates + 2);
  if (tensors.count % (kStates + 2) != 0 ||
      context.num_outputs() != weights * (kStates + 1)) {
    return Invalid("each weight needs ", kStates + 2, " inputs and ",
                   kStates + 1, " outputs, but there are ", tensors.count,
                   " and ", context.num_outputs());
  }
  for (int weight = 0; weight < weights; ++weight) {
    // A step is elementwise, and broadcasts its operands.
    const auto operand = [&](int kind) -> const ValueType& {
      return context.input(tensors.begin + kind * weights + weight);
    };
    const Shape gradient =
        context.Broadcast(operand(0).shape, operand(1).shape);
    Shape updated = gradient;
    for (int state = 1; state <= kStates; ++state) {
      const ValueType& old = operand(state + 1);
      context.output(state * weights + weight) = {
          old.dtype, context.Broadcast(gradient, old.shape)};
      updated = context.Broadcast(updated, old.shape);
    }
    context.output(weight) = {operand(0).dtype, updated};
  }
  return absl::OkStatus();
}

absl::Status InferGradient(InferContext& context) {
  const auto xs = std::ssize(context.attr("xs").AsListString());
  const auto zs = std::ssize(context.attr("zs").AsListString());
  if (context.num_inputs() != xs + zs || context.num_outputs() > xs) {
    return Invalid("xs and zs name ", xs, " and ", zs,
                   " values, which does not fit ", context.num_inputs(),
                   " input(s) and ", context.num_outputs(), " output(s)");
  }
  for (int i = 0; i < context.num_outputs(); ++i) {
    context.output(i) = context.input(i);
  }
  return absl::OkStatus();
}

REG_SHAPE_RULE(Momentum, InferOptimizerStep<1>);
REG_SHAPE_RULE(Adagrad, InferOptimizerStep<1>);
REG_SHAPE_RULE(Adam, InferOptimizerStep<2>);
REG_SHAPE_RULE(Gradient, InferGradient);

}  // namespace
}  // namespace opforge::onnx_training
