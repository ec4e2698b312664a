// Pad copies what it keeps of the input, and then grows that box one axis at a
// time, the last first, so that margins are copied in the longest runs.

#include <algorithm>
#include <array>
#include <string>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
#include "op_impl/common/element_types.h"
#include "op_impl/plumbing/convert.h"
#include "op_impl/plumbing/strided_copy.h"
#include "ops_proto/domains.h"

namespace opforge::onnx::plumbing {
namespace {

enum class PadMode : uint8_t { kConstant, kEdge, kReflect, kWrap };

PadMode PadModeOf(const std::string& name) {
  if (name == "constant") return PadMode::kConstant;
  if (name == "edge") return PadMode::kEdge;
  return name == "reflect" ? PadMode::kReflect : PadMode::kWrap;
}

// The part of the output that is filled so far.
class PaddedBox {
 public:
  // `constant` is one element, and `start` is where `kept` lie in `output`.
  PaddedBox(Tensor& output, Sizes start, Sizes kept, PadMode mode,
            const std::byte* constant, ThreadPool& threads)
      : output_(output),
        strides_(ByteStrides(output)),
        start_(std::move(start)),
        dims_(std::move(kept)),
        corner_(output.mutable_data()),
        mode_(mode),
        constant_(constant),
        threads_(threads) {
    for (int axis = 0; axis < output.rank(); ++axis)
      corner_ += start_[axis] * strides_[axis];
  }

  void Fill(const std::byte* from, absl::Span<const int64_t> from_strides) {
    StridedCopy(output_.dtype(), from, corner_,
                CopyNest(dims_, strides_, from_strides), threads_);
  }

  void Grow(int axis) {
    const int64_t kept = dims_[axis];
    AddMargin(axis, 0, -1, start_[axis]);
    AddMargin(axis, kept - 1, 1, output_.dim(axis) - start_[axis] - kept);
    corner_ -= start_[axis] * strides_[axis];
    dims_[axis] = output_.dim(axis);
  }

 private:
  // Adds `count` slices beyond the one at `edge`, in `direction`. A mirror or a
  // wrap copies all that is there, which doubles it, until there is enough.
  void AddMargin(int axis, int64_t edge, int64_t direction, int64_t count) {
    for (int64_t filled = dims_[axis]; count > 0;) {
      int64_t length = count;
      int64_t source = edge;
      int64_t step = 0;
      if (mode_ == PadMode::kReflect && filled > 1) {
        length = std::min(count, filled - 1);
        source = direction > 0 ? edge - 1 : edge + length;
        step = -1;
      } else if (mode_ == PadMode::kWrap) {
        length = std::min(count, filled);
        source = direction > 0 ? edge + 1 - filled : edge + filled - length;
        step = 1;
      }
      CopySlices(axis, source, step, direction > 0 ? edge + 1 : edge - length,
                 length);
      edge += direction * length;
      filled += length;
      count -= length;
    }
  }

  void CopySlices(int axis, int64_t source, int64_t step, int64_t target,
                  int64_t length) {
    Sizes dims = dims_;
    dims[axis] = length;
    const bool is_constant = mode_ == PadMode::kConstant;
    Sizes from_strides = is_constant ? Sizes(dims.size(), 0) : strides_;
    from_strides[axis] *= step;
    StridedCopy(output_.dtype(),
                is_constant ? constant_ : corner_ + source * strides_[axis],
                corner_ + target * strides_[axis],
                CopyNest(dims, strides_, from_strides), threads_);
  }

  Tensor& output_;
  Sizes strides_;
  Sizes start_;
  Sizes dims_;
  std::byte* corner_;
  PadMode mode_;
  const std::byte* constant_;
  ThreadPool& threads_;
};

absl::Status PadWith(KernelContext& context, const std::byte* constant) {
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, context.Allocate(0));
  if (output->num_elements() == 0) return absl::OkStatus();
  const Tensor& input = context.input(0);
  const Sizes input_strides = ByteStrides(input);
  const Sizes pads = ListOf(context, 1, "pads");
  const int count = static_cast<int>(pads.size() / 2);
  Sizes start(input.rank(), 0);
  Sizes kept(input.dims().begin(), input.dims().end());
  int64_t offset = 0;
  for (int i = 0; i < count; ++i) {
    const int axis = context.has_input(3)
                         ? WrapAxis(context.input(3).IntAt(i), input.rank())
                         : i;
    const int64_t cut_before = -std::clamp<int64_t>(pads[i], -kept[axis], 0);
    kept[axis] -= cut_before;
    kept[axis] += std::clamp<int64_t>(pads[count + i], -kept[axis], 0);
    start[axis] = std::max<int64_t>(pads[i], 0);
    offset += cut_before * input_strides[axis];
  }
  if (ProductOf(kept) == 0) {
    FillWith(input.dtype(), constant, output->mutable_data(),
             output->num_elements(), context.threads());
    return absl::OkStatus();
  }
  PaddedBox box(*output, start, kept,
                PadModeOf(context.attr("mode").AsString()), constant,
                context.threads());
  box.Fill(input.data() + offset, input_strides);
  for (int axis = input.rank(); axis-- > 0;) box.Grow(axis);
  return absl::OkStatus();
}

absl::Status RunPad(KernelContext& context) {
  if (context.has_input(2) && context.input(2).num_elements() > 0) {
    return PadWith(context, context.input(2).data());
  }
  const std::string empty;
  const Word128 zero = {};
  return PadWith(context, context.input(0).dtype() == DT_STRING
                              ? reinterpret_cast<const std::byte*>(&empty)
                              : reinterpret_cast<const std::byte*>(&zero));
}

absl::Status RunPadByAttribute(KernelContext& context) {
  const float given = context.attr("value").AsFloat();
  alignas(double) std::array<std::byte, sizeof(double)> value;
  ConvertElements(DT_FLOAT, &given, context.input(0).dtype(), value.data(), 1);
  return PadWith(context, value.data());
}

template <bool kExpected>
bool HasValueAttribute(const Node& node,
                       absl::Span<const ValueType* const> /*inputs*/) {
  return node.attr("value").has_value() == kExpected;
}

}  // namespace

REG_KERNEL(Pad, Kernel("strided", RunPad)
                    .Types("data", kMovedTypes)
                    .When(HasValueAttribute<false>)
                    .Moves({"data", "constant_value"}));
// This one writes a float of its own, so it does more than move.
REG_KERNEL(Pad, Kernel("strided_by_attribute", RunPadByAttribute)
                    .When(HasValueAttribute<true>));

}  // namespace opforge::onnx::plumbing
