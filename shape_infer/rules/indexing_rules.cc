// What the equations of the dense gathers and scatters cannot say.

#include <algorithm>
#include <cstdint>
#include <string>

#include "graph/infer_context.h"
#include "ops_proto/domains.h"

namespace opforge {
namespace {

// The data is input 0, and the indices are input 1.
absl::Status CheckElementIndices(InferContext& context, int64_t axis) {
  const Shape& data = context.shape(0);
  const Shape& indices = context.shape(1);
  if (!data.has_rank() && !indices.has_rank()) return absl::OkStatus();
  const int rank = std::max(data.rank(), indices.rank());
  OPFORGE_ASSIGN_OR_RETURN(const Shape bounds, context.ShapeOfRank(0, rank));
  OPFORGE_ASSIGN_OR_RETURN(const Shape lookups, context.ShapeOfRank(1, rank));
  OPFORGE_ASSIGN_OR_RETURN(const int picked, NormalizeAxis(axis, rank));
  for (int i = 0; i < rank; ++i) {
    if (i == picked) continue;
    context.Require(LessEqual(lookups[i], bounds[i]),
                    "off the axis, the indices must not exceed the data");
  }
  if (!context.output(0).shape.has_rank()) {
    context.SetShape(0, Shape::OfRank(rank));
  }
  return absl::OkStatus();
}

absl::Status ElementsAlongAxis(InferContext& context) {
  return CheckElementIndices(context, context.attr("axis").AsInt());
}

absl::Status ElementsAlongDim(InferContext& context) {
  return CheckElementIndices(context, context.attr("dim").AsInt());
}

absl::Status CheckScatterReduction(InferContext& context) {
  const DataType dtype = context.input(0).dtype;
  const bool is_unordered =
      dtype == DT_STRING || dtype == DT_COMPLEX64 || dtype == DT_COMPLEX128;
  if (!is_unordered && dtype != DT_BOOL) return absl::OkStatus();
  const std::string& reduction = context.attr("reduction").AsString();
  if (reduction == "mean" ||
      (is_unordered && (reduction == "min" || reduction == "max")) ||
      (reduction == "mul" && dtype == DT_STRING)) {
    return Invalid("reduction \"", reduction, "\" is not defined for ",
                   DataTypeName(dtype));
  }
  return absl::OkStatus();
}

absl::Status ScatterElementsRule(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckScatterReduction(context));
  return ElementsAlongAxis(context);
}

absl::Status TensorScatterRule(InferContext& context) {
  const int64_t axis = context.attr("axis").AsInt();
  const Shape& cache = context.output(0).shape;
  if (axis == 0 || (cache.has_rank() && axis == -cache.rank())) {
    return Invalid("axis ", axis,
                   " is the batch dim, which cannot be written along");
  }
  return absl::OkStatus();
}

absl::Status GatherV2Rule(InferContext& context) {
  const Dim given_axis = context.scalar(2);
  const Shape& data = context.shape(0);
  const Shape& indices = context.shape(1);
  if (!data.has_rank() || !indices.has_rank()) return absl::OkStatus();
  const int64_t given_batch = context.attr("batch_dims").AsInt();
  if (given_batch < -indices.rank() || given_batch > indices.rank()) {
    return Invalid("batch_dims ", given_batch,
                   " is out of range for indices of rank ", indices.rank());
  }
  const auto batch_dims = static_cast<int>(
      given_batch < 0 ? given_batch + indices.rank() : given_batch);
  if (batch_dims >= data.rank()) {
    return Invalid("x must have more dims than the ", batch_dims,
                   " batch dims");
  }
  Shape output = Shape::OfRank(data.rank() - 1 + indices.rank() - batch_dims);
  for (int i = 0; i < batch_dims; ++i) {
    output[i] = context.Unify(data[i], indices[i], "the batch dims must agree");
  }
  // A constant can be too large to be a Dim.
  if (given_axis.is_constant() ||
      (context.constant(2) != nullptr && context.status().ok())) {
    OPFORGE_ASSIGN_OR_RETURN(const int axis,
                             NormalizeAxis(given_axis.word(), data.rank()));
    if (axis < batch_dims) {
      return Invalid("axis ", axis, " is one of the ", batch_dims,
                     " batch dims");
    }
    Dim* next = output.dims().begin() + batch_dims;
    next = std::copy(data.dims().begin() + batch_dims,
                     data.dims().begin() + axis, next);
    next = std::copy(indices.dims().begin() + batch_dims, indices.dims().end(),
                     next);
    std::copy(data.dims().begin() + axis + 1, data.dims().end(), next);
  }
  context.SetShape(0, std::move(output));
  return absl::OkStatus();
}

absl::Status PaddleScatterRule(InferContext& context) {
  const Shape output = Shape::OfSizes(context.attr("shape").AsListInt());
  context.SetShape(0, output);
  const Shape& index = context.shape(0);
  if (!index.has_rank()) return absl::OkStatus();
  if (index.rank() == 0) return Invalid("index must have at least one dim");
  Dims updates = index.dims();
  const Dim depth = updates.back();
  updates.pop_back();
  context.Require(LessEqual(depth, output.rank()),
                  "a tuple must not have more coordinates than shape has dims");
  if (depth.is_constant() && context.status().ok()) {
    updates.insert(updates.end(), output.dims().begin() + depth.value(),
                   output.dims().end());
    context.Unify(context.shape(1), Shape(std::move(updates)),
                  "updates must hold one slice for each tuple");
  }
  return absl::OkStatus();
}

}  // namespace

namespace onnx {
REG_SHAPE_RULE(GatherElements, ElementsAlongAxis);
REG_SHAPE_RULE(Scatter, ElementsAlongAxis);
REG_SHAPE_RULE(ScatterElements, ScatterElementsRule);
REG_SHAPE_RULE(ScatterND, CheckScatterReduction);
REG_SHAPE_RULE(TensorScatter, TensorScatterRule);
}  // namespace onnx

namespace ge_ops {
REG_SHAPE_RULE(GatherElements, ElementsAlongDim);
REG_SHAPE_RULE(GatherV2, GatherV2Rule);
REG_SHAPE_RULE(ScatterElements, ScatterElementsRule);
}  // namespace ge_ops

namespace paddle {
REG_SHAPE_RULE(scatter_nd, PaddleScatterRule);
}  // namespace paddle

}  // namespace opforge
