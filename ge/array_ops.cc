// Graph::Build() makes no nodes of these ops, but a model file may hold some.

#include "ge/array_ops.h"

#include "graph/infer_context.h"
#include "graph/kernel.h"

namespace opforge::ge_leaves {
namespace {

absl::Status InferConst(InferContext& context) {
  const Tensor& value = context.attr("value").AsTensor();
  if (!value.has_value()) return Invalid("attribute 'value' is not set");
  context.output(0) = value.type();
  return absl::OkStatus();
}

absl::Status RunConst(KernelContext& context) {
  context.SetOutput(0, context.attr("value").AsTensor());
  return absl::OkStatus();
}

absl::Status RunData(KernelContext& context) {
  context.SetOutput(0, context.input(0));
  return absl::OkStatus();
}

REG_SHAPE_RULE(Const, InferConst);
REG_SHAPE_RULE(Constant, InferConst);
REG_KERNEL(Const, Kernel("value", RunConst));
REG_KERNEL(Constant, Kernel("value", RunConst));
REG_KERNEL(Data, Kernel("identity", RunData));

}  // namespace
}  // namespace opforge::ge_leaves
