// Kernels of the tensorflow domain.

#include <string>

#include "graph/kernel.h"
#include "ops_proto/tensorflow/domain.h"

namespace opforge::tensorflow_ops {
namespace {

absl::Status RunNoOp(KernelContext& /*context*/) { return absl::OkStatus(); }

std::string ElementText(const Tensor& tensor, int64_t position) {
  const DataType type = tensor.dtype();
  if (type == DT_STRING) return tensor.data<std::string>()[position];
  if (IsFloating(type)) return absl::StrCat(tensor.DoubleAt(position));
  return IsInteger(type) || type == DT_BOOL
             ? absl::StrCat(tensor.IntAt(position))
             : "?";
}

// A negative `limit` shows every element.
std::string Summarize(const Tensor& tensor, int64_t limit) {
  if (tensor.rank() == 0) return ElementText(tensor, 0);
  std::string text = "[";
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    if (i > 0) text += ", ";
    if (i == limit) return text + "...]";
    text += ElementText(tensor, i);
  }
  return text + "]";
}

absl::Status RunAssert(KernelContext& context) {
  if (context.input(0).IntAt(0) != 0) return absl::OkStatus();
  std::string message = "assertion failed:";
  for (int i = 1; i < context.num_inputs(); ++i) {
    absl::StrAppend(
        &message, " ",
        Summarize(context.input(i), context.attr("summarize").AsInt()));
  }
  return Invalid(message);
}

}  // namespace

REG_KERNEL(NoOp, Kernel("none", RunNoOp));
REG_KERNEL(Assert, Kernel("check", RunAssert));

}  // namespace opforge::tensorflow_ops
