// A kernel for an op that opforge declares.

#include <Eigen/Core>

#include "graph/kernel.h"

namespace acme_onnx {

OPFORGE_DOMAIN("ai.onnx");

using Matrix =
    Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::Map<const Matrix> AsMatrix(const opforge::Tensor& tensor) {
  return {tensor.data<float>(), tensor.dim(0), tensor.dim(1)};
}

absl::Status RunMatMul(opforge::KernelContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(opforge::Tensor * y, context.Allocate(0));
  Eigen::Map<Matrix> product(y->mutable_data<float>(), y->dim(0), y->dim(1));
  product.noalias() = AsMatrix(context.input(0)) * AsMatrix(context.input(1));
  return absl::OkStatus();
}

bool AreMatrices(const opforge::Node& /*node*/,
                 absl::Span<const opforge::ValueType* const> inputs) {
  return inputs[0]->shape.rank() == 2 && inputs[1]->shape.rank() == 2;
}

REG_KERNEL(MatMul, opforge::Kernel("eigen", RunMatMul)
                       .Types("A", {DT_FLOAT})
                       .When(AreMatrices)
                       .Pure());

}  // namespace acme_onnx
