// A new op: its declaration and its kernel.

#include <algorithm>
#include <cstdint>

#include "graph/kernel.h"
#include "graph/operator_reg.h"

namespace acme {

OPFORGE_DOMAIN("com.acme");

REG_OP(SumRelu)
    .DOC("Adds tensors of one shape, and replaces what is negative with 0.")
    .DYNAMIC_INPUT(terms, TensorType({DT_FLOAT}))
    .AT_LEAST(1)
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .SHAPE("terms[*s] -> y[*s]")
    .EXAMPLE("terms=[[1, -5], [2, 3]] -> y=[3, 0]")
    .OP_END_FACTORY_REG(SumRelu);

absl::Status RunSumRelu(opforge::KernelContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(opforge::Tensor * y, context.Allocate(0));
  for (int64_t i = 0; i < y->num_elements(); ++i) {
    float sum = 0;
    for (int term = 0; term < context.num_inputs(); ++term) {
      sum += context.input(term).data<float>()[i];
    }
    y->mutable_data<float>()[i] = std::max(sum, 0.0F);
  }
  return absl::OkStatus();
}

REG_KERNEL(SumRelu, opforge::Kernel("plain", RunSumRelu).Pure());

}  // namespace acme
