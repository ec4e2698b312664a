// One of each thing that a plugin can add.

#include <algorithm>

#include "graph/infer_context.h"
#include "graph/kernel.h"
#include "graph/operator_reg.h"
#include "parser/onnx_hook.h"

namespace sample {

OPFORGE_DOMAIN("com.sample");

REG_OP(Head)
    .DOC("The first `count` elements.")
    .INPUT(x, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .ATTR(count, Int, 1)
    .OP_END_FACTORY_REG(Head);

REG_SHAPE_RULE(Head, [](opforge::InferContext& context) -> absl::Status {
  OPFORGE_ASSIGN_OR_RETURN(const opforge::Shape x, context.ShapeOfRank(0, 1));
  context.SetShape(0, {opforge::Min(x[0], context.attr("count").AsInt())});
  return absl::OkStatus();
});

absl::Status RunHead(opforge::KernelContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(opforge::Tensor * y, context.Allocate(0));
  std::copy_n(context.input(0).data<float>(), y->num_elements(),
              y->mutable_data<float>());
  return absl::OkStatus();
}
REG_KERNEL(Head, opforge::Kernel("plain", RunHead));

// Files call the attribute `n`.
absl::Status RenameCount(opforge::Node& node) {
  node.SetAttr("count", node.attr("n"));
  node.RemoveAttr("n");
  return absl::OkStatus();
}
REG_ONNX_IMPORT_HOOK("com.sample", Head, 1, 1, RenameCount);

}  // namespace sample

namespace sample_onnx {

OPFORGE_DOMAIN("ai.onnx");

// Wrong, so that a test can tell who ran, and the op checker has work to do.
absl::Status RunFloorAsSevens(opforge::KernelContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(opforge::Tensor * y, context.Allocate(0));
  std::fill_n(y->mutable_data<double>(), y->num_elements(), 7.0);
  return absl::OkStatus();
}
REG_KERNEL(Floor, opforge::Kernel("sevens", RunFloorAsSevens)
                      .Types("X", {DT_DOUBLE})
                      .Priority(10));

}  // namespace sample_onnx
