// Shape rules of the matrix products.

#include <algorithm>
#include <utility>

#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "shape_infer/rules/operands.h"

namespace opforge::onnx {
namespace {

constexpr char kInnerDimsRule[] = "the inner dims must agree";

absl::Status InferMatrixProduct(InferContext& context, int b_index) {
  OPFORGE_RETURN_IF_ERROR(CheckRankAtLeast(context, 0, 1));
  OPFORGE_RETURN_IF_ERROR(CheckRankAtLeast(context, b_index, 1));
  const Shape& a = context.shape(0);
  const Shape& b = context.shape(b_index);
  if (!a.has_rank() || !b.has_rank()) return absl::OkStatus();
  context.Unify(DimAt(a, -1), b[std::max(b.rank() - 2, 0)], kInnerDimsRule);
  Dims result;
  for (int back = std::max(a.rank(), b.rank()); back > 2; --back) {
    result.push_back(context.Broadcast(back <= a.rank() ? DimAt(a, -back) : 1,
                                       back <= b.rank() ? DimAt(b, -back) : 1));
  }
  if (a.rank() > 1) result.push_back(DimAt(a, -2));
  if (b.rank() > 1) result.push_back(DimAt(b, -1));
  context.SetShape(0, std::move(result));
  return absl::OkStatus();
}

absl::Status InferMatMul(InferContext& context) {
  return InferMatrixProduct(context, 1);
}

// The scale or zero point at `index` is shared along the dim that is summed:
// the last of the first operand, and the one before it of the second.
void RequireMatrixParameter(InferContext& context, int index, int operand) {
  constexpr char kRule[] =
      "a scale or zero point must serve the whole tensor, each row of the "
      "first operand, or each column of the second";
  if (!context.has_input(index)) return;
  Shape matrix = context.shape(operand);
  if (!matrix.has_rank()) return;
  if (context.shape(index).rank() <= 1 || matrix.rank() < 2) {
    return RequireOneOrEach(context, index,
                            DimAt(matrix, operand == 0 ? -2 : -1), kRule);
  }
  matrix[matrix.rank() - (operand == 0 ? 1 : 2)] = 1;
  context.RequireBroadcastsTo(context.shape(index), matrix, kRule);
}

absl::Status InferMatMulInteger(InferContext& context) {
  RequireMatrixParameter(context, 2, 0);
  RequireMatrixParameter(context, 3, 1);
  return InferMatrixProduct(context, 1);
}

absl::Status InferQLinearMatMul(InferContext& context) {
  for (const int operand : {0, 3}) {
    RequireMatrixParameter(context, operand + 1, operand);
    RequireMatrixParameter(context, operand + 2, operand);
  }
  OPFORGE_RETURN_IF_ERROR(InferMatrixProduct(context, 3));
  for (const int index : {6, 7}) {
    RequireOneOrEach(
        context, index, DimAt(context.output(0).shape, -2),
        "y must have one scale and zero point, or one for each row");
  }
  return absl::OkStatus();
}

absl::Status InferGemm(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckRankAtLeast(context, 0, 1));
  OPFORGE_ASSIGN_OR_RETURN(Shape result, context.version() < 29
                                             ? context.ShapeOfRank(0, 2)
                                             : context.shape(0));
  OPFORGE_ASSIGN_OR_RETURN(Shape b, context.ShapeOfRank(1, 2));
  if (!result.has_rank()) return absl::OkStatus();
  const int last = result.rank() - 1;
  if (last > 0 && context.attr("transA").AsBool())
    std::swap(result[last - 1], result[last]);
  if (context.attr("transB").AsBool()) std::swap(b[0], b[1]);
  context.Unify(std::exchange(result[last], b[1]), b[0], kInnerDimsRule);
  if (context.has_input(2)) {
    context.RequireBroadcastsTo(context.shape(2), result,
                                "C must broadcast to the product");
  }
  context.SetShape(0, std::move(result));
  return absl::OkStatus();
}

REG_SHAPE_RULE(MatMul, InferMatMul);
REG_SHAPE_RULE(MatMulInteger, InferMatMulInteger);
REG_SHAPE_RULE(QLinearMatMul, InferQLinearMatMul);
REG_SHAPE_RULE(Gemm, InferGemm);

}  // namespace
}  // namespace opforge::onnx
