// Each of these registrations has a mistake that `opforge ops --lint` finds.

#include "graph/infer_context.h"
#include "graph/kernel.h"

namespace mistaken {
OPFORGE_DOMAIN("ai.onnx");
namespace {

using opforge::Kernel;

absl::Status CopyFloats(opforge::KernelContext& context) {
  if (context.input("X").data<float>() == nullptr) {
    return opforge::Invalid("there are no elements");
  }
  context.SetOutput("Y", context.input("X"));
  return absl::OkStatus();
}

absl::Status InferWithAlpha(opforge::InferContext& context) {
  if (context.attr("alpah").AsFloat() < 0) {
    return opforge::Invalid("alpha must not be negative");
  }
  context.SetShape("Y", context.shape("X"));
  return absl::OkStatus();
}

REG_KERNEL(Rleu, Kernel("stray", CopyFloats));
REG_KERNEL(Abs, Kernel("misspelt", CopyFloats).Types("x", {DT_FLOAT}));
REG_KERNEL(Sqrt, Kernel("doubles", CopyFloats).Types("X", {DT_DOUBLE}));
REG_SHAPE_RULE(Elu, InferWithAlpha);

}  // namespace
}  // namespace mistaken
