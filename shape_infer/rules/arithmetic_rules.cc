// Shape rules of the reductions, and what equations cannot check of arithmetic.

#include <optional>

#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/axes.h"
#include "shape_infer/rules/list_argument.h"

namespace opforge::onnx {
namespace {

absl::Status CheckMod(InferContext& context) {
  if (context.version() < 28 && IsFloating(context.input(0).dtype) &&
      !context.attr("fmod").AsBool()) {
    return Invalid("fmod must be 1 for ", DataTypeName(context.input(0).dtype),
                   " before version 28");
  }
  return absl::OkStatus();
}

absl::Status CheckClip(InferContext& context) {
  RequireOneElement(context, 1, "min must have one element");
  RequireOneElement(context, 2, "max must have one element");
  return absl::OkStatus();
}

absl::Status CheckCumSum(InferContext& context) {
  const Dim axis = context.scalar(1);
  const Shape& input = context.shape(0);
  if (!axis.is_constant() || !input.has_rank()) return absl::OkStatus();
  return NormalizeAxis(axis.value(), input.rank()).status();
}

Shape Reduced(const Shape& input, const AxisSet& axes, bool keep_dims) {
  Dims output;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!axes[axis]) {
      output.push_back(input[axis]);
    } else if (keep_dims) {
      output.push_back(1);
    }
  }
  return output;
}

// Where the axes are known at run time only, though their number may be known.
absl::StatusOr<Shape> ReducedSomewhere(Shape input, const ListArgument& axes,
                                       bool keep_dims) {
  if (axes.size() > input.rank()) {
    return Invalid("there are ", axes.size(), " axes, but data has rank ",
                   input.rank());
  }
  if (!keep_dims) {
    return axes.has_length ? Shape::OfRank(input.rank() - axes.size())
                           : Shape();
  }
  for (Dim& dim : input.dims()) {
    if (dim != 1) dim = axes.size() == input.rank() ? 1 : Dim::Unknown();
  }
  return input;
}

absl::Status InferReduce(InferContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const ListArgument list,
                           ReadList(context, 1, "axes"));
  const Shape& input = context.shape(0);
  const bool keep_dims = context.attr("keepdims").AsBool();
  Shape& output = context.output(0).shape;
  if (!input.has_rank()) {
    if (list.is_empty() && !keep_dims &&
        !context.attr("noop_with_empty_axes").AsBool()) {
      output = Shape::Scalar();
    }
  } else if (const std::optional<Sizes> given = list.Constants()) {
    OPFORGE_ASSIGN_OR_RETURN(const AxisSet axes,
                             ReducedAxes(context.node(), *given, input.rank()));
    output = Reduced(input, axes, keep_dims);
  } else {
    OPFORGE_ASSIGN_OR_RETURN(output, ReducedSomewhere(input, list, keep_dims));
  }
  return absl::OkStatus();
}

}  // namespace

REG_SHAPE_RULE(Mod, CheckMod);
REG_SHAPE_RULE(Clip, CheckClip);
REG_SHAPE_RULE(CumSum, CheckCumSum);
REG_SHAPE_RULE(ReduceSum, InferReduce);
REG_SHAPE_RULE(ReduceProd, InferReduce);
REG_SHAPE_RULE(ReduceMin, InferReduce);
REG_SHAPE_RULE(ReduceMax, InferReduce);
REG_SHAPE_RULE(ReduceMean, InferReduce);
REG_SHAPE_RULE(ReduceL1, InferReduce);
REG_SHAPE_RULE(ReduceL2, InferReduce);
REG_SHAPE_RULE(ReduceSumSquare, InferReduce);
REG_SHAPE_RULE(ReduceLogSum, InferReduce);
REG_SHAPE_RULE(ReduceLogSumExp, InferReduce);

}  // namespace opforge::onnx
