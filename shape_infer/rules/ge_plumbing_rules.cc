// Rules of GraphEngine's ops that take several tensors, or that give sizes.

#include "graph/evaluation/element_math.h"
#include "graph/evaluation/reasoner.h"
#include "graph/infer_context.h"
#include "ops_proto/domains.h"

namespace opforge::ge_ops {
namespace {

absl::Status CheckOutputForEachInput(const InferContext& context) {
  if (context.num_inputs() == context.num_outputs()) return absl::OkStatus();
  return Invalid("it has ", context.num_inputs(), " inputs, but ",
                 context.num_outputs(), " outputs");
}

Dim RankOrUnknown(const Shape& shape) {
  return shape.has_rank() ? shape.rank() : Dim::Unknown();
}

absl::Status InferIdentityN(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckOutputForEachInput(context));
  for (int i = 0; i < context.num_inputs(); ++i) {
    context.output(i) = context.input(i);
  }
  return absl::OkStatus();
}

absl::Status InferShapeN(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckOutputForEachInput(context));
  for (int i = 0; i < context.num_inputs(); ++i) {
    context.SetShape(i, {RankOrUnknown(context.shape(i))});
  }
  return absl::OkStatus();
}

absl::Status InferGetShape(InferContext& context) {
  Dim count = 0;
  for (int i = 0; i < context.num_inputs(); ++i) {
    count = count + RankOrUnknown(context.shape(i));
  }
  context.SetShape(0, {count});
  return absl::OkStatus();
}

void ListSizes(InferContext& context, int output, Dims sizes) {
  Reasoner& reasoner = *context.reasoner();
  for (Dim& size : sizes) {
    size = UnlessWrapped(size, context.output(output).dtype, reasoner);
  }
  reasoner.SetElements(output, sizes);
}

absl::Status ListEachShape(InferContext& context) {
  for (int i = 0; i < context.num_outputs(); ++i) {
    const Shape& shape = context.shape(i);
    if (shape.has_rank()) ListSizes(context, i, shape.dims());
  }
  return absl::OkStatus();
}

absl::Status ListRank(InferContext& context) {
  ListSizes(context, 0, {RankOrUnknown(context.shape(0))});
  return absl::OkStatus();
}

absl::Status ListSize(InferContext& context) {
  ListSizes(context, 0, {context.shape(0).NumElements()});
  return absl::OkStatus();
}

}  // namespace

REG_SHAPE_RULE(IdentityN, InferIdentityN);
REG_SHAPE_RULE(ShapeN, InferShapeN);
REG_SHAPE_RULE(GetShape, InferGetShape);
REG_VALUE_RULE(Shape, ListEachShape);
REG_VALUE_RULE(ShapeN, ListEachShape);
REG_VALUE_RULE(Rank, ListRank);
REG_VALUE_RULE(Size, ListSize);

}  // namespace opforge::ge_ops
