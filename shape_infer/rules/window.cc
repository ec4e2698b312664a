#include "shape_infer/rules/window.h"

#include <limits>
#include <string>
#include <vector>

#include "absl/strings/match.h"

namespace opforge::onnx {

absl::StatusOr<absl::Span<const int64_t>> ReadWindowAttr(
    const InferContext& context, const char* name, int length, int64_t least) {
  const std::vector<int64_t>& list = context.attr(name).AsListInt();
  if (!list.empty() && list.size() != static_cast<size_t>(length)) {
    return Invalid(name, " must have ", length, " entries, but has ",
                   list.size());
  }
  for (const int64_t entry : list) {
    if (entry < least)
      return Invalid(name, " must be at least ", least, ", but has ", entry);
  }
  return absl::MakeConstSpan(list);
}

absl::StatusOr<Window> Window::Read(const InferContext& context, int rank) {
  Window window;
  OPFORGE_ASSIGN_OR_RETURN(window.strides_,
                           ReadWindowAttr(context, "strides", rank, 1));
  OPFORGE_ASSIGN_OR_RETURN(window.dilations_,
                           ReadWindowAttr(context, "dilations", rank, 1));
  const std::string& auto_pad = context.attr("auto_pad").AsString();
  if (absl::StartsWith(auto_pad, "SAME")) {
    window.padding_ = Padding::kSame;
  } else if (absl::StartsWith(auto_pad, "VALID")) {
    window.padding_ = Padding::kNone;
  } else {
    // ONNX Runtime's convolutions crop by negative pads.
    OPFORGE_ASSIGN_OR_RETURN(
        window.pads_, ReadWindowAttr(context, "pads", 2 * rank,
                                     std::numeric_limits<int64_t>::min()));
  }
  return window;
}

Dim Window::Places(InferContext& context, int axis, Dim size,
                   Dim kernel) const {
  if (padding_ == Padding::kSame) return CeilDiv(size, stride(axis));
  const Dim padded = Padded(axis, size);
  const Dim extent = Extent(axis, kernel);
  context.Require(LessEqual(extent, padded),
                  "the window must fit the padded input");
  return FloorDiv(padded - extent, stride(axis)) + 1;
}

Dim Window::Covered(int axis, Dim places, Dim kernel) const {
  return (places - 1) * stride(axis) + (Extent(axis, kernel) - Padded(axis, 0));
}

}  // namespace opforge::onnx
