// What some ops demand of their element types, which no equation can say.

#include <string>

#include "graph/infer_context.h"
#include "ops_proto/domains.h"

namespace opforge {
namespace {

// A copy of the whole type keeps a sequence's length and items.
absl::Status InferIdentity(InferContext& context) {
  context.output(0) = context.input(0);
  return absl::OkStatus();
}

absl::Status CheckMod(InferContext& context) {
  if (context.version() < 28 && IsFloating(context.input("A").dtype) &&
      !context.attr("fmod").AsBool()) {
    return Invalid("fmod must be 1 for ",
                   DataTypeName(context.input("A").dtype),
                   " before version 28");
  }
  return absl::OkStatus();
}

absl::Status CheckBitCast(InferContext& context) {
  const DataType from = context.input("input").dtype;
  const DataType to = context.attr("to").AsType();
  if (from == DT_UNDEFINED || ElementBits(from) == ElementBits(to))
    return absl::OkStatus();
  return Invalid("the types must be equally wide, but ", DataTypeName(from),
                 " has ", ElementBits(from), " bits and ", DataTypeName(to),
                 " has ", ElementBits(to));
}

absl::Status CheckScatterReduction(InferContext& context) {
  const DataType dtype = context.input("data").dtype;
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

}  // namespace

namespace onnx {
REG_SHAPE_RULE(Identity, InferIdentity);
REG_SHAPE_RULE(MemcpyFromHost, InferIdentity);
REG_SHAPE_RULE(MemcpyToHost, InferIdentity);
REG_SHAPE_RULE(Mod, CheckMod);
REG_SHAPE_RULE(BitCast, CheckBitCast);
REG_SHAPE_RULE(ScatterElements, CheckScatterReduction);
REG_SHAPE_RULE(ScatterND, CheckScatterReduction);
}  // namespace onnx

namespace ge_ops {
REG_SHAPE_RULE(ScatterElements, CheckScatterReduction);
}  // namespace ge_ops

}  // namespace opforge
