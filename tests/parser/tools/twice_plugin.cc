#include <algorithm>

#include "graph/kernel.h"
#include "graph/operator_reg.h"

namespace acme {

OPFORGE_DOMAIN("com.acme");

REG_OP(Twice)
    .DOC("Repeats a vector.")
    .INPUT(x, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .SHAPE("x[n] -> y[2*n]")
    .OP_END_FACTORY_REG(Twice);

absl::Status RunTwice(opforge::KernelContext& context) {
  const absl::Span<const float> x = context.input(0).elements<float>();
  OPFORGE_ASSIGN_OR_RETURN(opforge::Tensor * y, context.Allocate(0));
  std::copy(x.begin(), x.end(),
            std::copy(x.begin(), x.end(), y->mutable_data<float>()));
  return absl::OkStatus();
}

REG_KERNEL(Twice, opforge::Kernel("plain", RunTwice));

}  // namespace acme
