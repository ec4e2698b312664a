#ifndef OPFORGE_SHAPE_INFER_RULES_WINDOW_H_
#define OPFORGE_SHAPE_INFER_RULES_WINDOW_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/dims/dim.h"
#include "graph/infer_context.h"

namespace opforge::onnx {

// How a convolution's or a pool's window moves over the spatial dims.
class Window {
 public:
  enum class Padding : uint8_t { kExplicit, kSame, kNone };

  // From the attributes `auto_pad`, `pads`, `strides` and `dilations`, of which
  // the op may lack any.
  static absl::StatusOr<Window> Read(const InferContext& context, int rank);

  Padding padding() const { return padding_; }
  Dim stride(int axis) const { return strides_.empty() ? 1 : strides_[axis]; }
  Dim dilation(int axis) const {
    return dilations_.empty() ? 1 : dilations_[axis];
  }
  // Both are 0 unless the padding is explicit.
  Dim pad_before(int axis) const { return pads_.empty() ? 0 : pads_[axis]; }
  Dim pad_after(int axis) const {
    return pad_before(axis + static_cast<int>(pads_.size() / 2));
  }
  Dim Padded(int axis, Dim size) const {
    return size + (pad_before(axis) + pad_after(axis));
  }

  // From the first tap to the last.
  Dim Extent(int axis, Dim kernel) const {
    return (kernel - 1) * dilation(axis) + 1;
  }
  // How many places the window takes in a dim of `size`. Requires that it fits.
  Dim Places(InferContext& context, int axis, Dim size, Dim kernel) const;
  // The smallest size in which it takes that many.
  Dim Covered(int axis, Dim places, Dim kernel) const;

 private:
  Padding padding_ = Padding::kExplicit;
  absl::Span<const int64_t> strides_;
  absl::Span<const int64_t> dilations_;
  absl::Span<const int64_t> pads_;
};

// A list attribute that is empty, or has `length` entries of `least` or more.
absl::StatusOr<absl::Span<const int64_t>> ReadWindowAttr(
    const InferContext& context, const char* name, int length, int64_t least);

}  // namespace opforge::onnx

#endif  // OPFORGE_SHAPE_INFER_RULES_WINDOW_H_
