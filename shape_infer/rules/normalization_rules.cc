// Shape rules of the normalizations and the losses.

#include <utility>

#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "shape_infer/rules/operands.h"

namespace opforge::onnx {
namespace {

absl::Status InferBatchNormalization(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckRankAtLeast(context, 0, 1));
  if (context.version() >= 14 && !context.attr("training_mode").AsBool() &&
      (context.has_output(1) || context.has_output(2))) {
    return Invalid("the running statistics are outputs only in training_mode");
  }
  Shape result = context.shape(0);
  // A vector is a batch with one channel.
  Shape statistic = {result.rank() == 1 ? 1 : DimAt(result, 1)};
  if (context.version() < 9 && !context.attr("spatial").AsBool() &&
      result.rank() != 1) {
    statistic = result;
    if (result.has_rank()) statistic.dims().erase(statistic.dims().begin());
  }
  for (int index = 1; index <= 4; ++index) {
    statistic = RequireShape(context, index, statistic,
                             "the scale, bias, mean and variance must have an "
                             "entry for each channel");
  }
  if (result.rank() > 1) result[1] = statistic[0];
  context.SetShape(0, std::move(result));
  for (int index = 1; index < context.num_outputs(); ++index)
    context.SetShape(index, statistic);
  return absl::OkStatus();
}

absl::Status InferLayerNormalization(InferContext& context) {
  const Shape& input = context.shape(0);
  if (!input.has_rank()) return absl::OkStatus();
  OPFORGE_ASSIGN_OR_RETURN(
      const int axis,
      NormalizeAxis(context.attr("axis").AsInt(), input.rank()));
  context.RequireBroadcastsTo(context.shape(1), input,
                              "the scale must broadcast to X");
  if (context.has_input(2)) {
    context.RequireBroadcastsTo(context.shape(2), input,
                                "the bias must broadcast to X");
  }
  context.SetShape(0, input);
  for (int index = 1; index < context.num_outputs(); ++index) {
    Shape& statistic = context.output(index).shape = input;
    for (int i = axis; i < input.rank(); ++i) statistic[i] = 1;
  }
  return absl::OkStatus();
}

absl::Status InferClassificationLoss(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckRankAtLeast(context, 0, 2));
  OPFORGE_RETURN_IF_ERROR(CheckRankAtLeast(context, 1, 1));
  Shape losses = context.shape(0);
  const Dim classes = RequireShape(context, 2, {DimAt(losses, 1)},
                                   "there must be a weight for each class")[0];
  if (losses.has_rank()) losses.dims().erase(losses.dims().begin() + 1);
  losses = RequireShape(
      context, 1, losses,
      "the labels must have the shape of the scores, less the classes");
  Shape scores = losses;
  if (scores.has_rank())
    scores.dims().insert(scores.dims().begin() + 1, classes);
  context.SetShape(0, context.attr("reduction").AsString() == "none"
                          ? losses
                          : Shape::Scalar());
  context.SetShape(1, std::move(scores));
  return absl::OkStatus();
}

REG_SHAPE_RULE(BatchNormalization, InferBatchNormalization);
REG_SHAPE_RULE(LayerNormalization, InferLayerNormalization);
REG_SHAPE_RULE(RMSNormalization, InferLayerNormalization);
REG_SHAPE_RULE(NegativeLogLikelihoodLoss, InferClassificationLoss);
REG_SHAPE_RULE(SoftmaxCrossEntropyLoss, InferClassificationLoss);

}  // namespace
}  // namespace opforge::onnx
