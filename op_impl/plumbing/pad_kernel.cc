// Pad copies what it keeps of the input, and then grows that box one axis at a
// time, the last first, so that margins are copied in the longest runs.

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
#include "op_impl/common/convert.h"
#include "op_impl/common/element_types.h"
#include "op_impl/common/elements.h"
#include "op_impl/common/strided_copy.h"
#include "ops_proto/domains.h"

namespace opforge::onnx::plumbing {
namespace {

enum class PadMode : uint8_t { kConstant, kEdge, kReflect, kWrap };

PadMode PadModeOf(const std::string& name) {
  if (name == "constant") return PadMode::kConstant;
  if (name == "edge") return PadMode::kEdge;
  return name == "reflect" ? PadMode::kReflect : PadMode::kWrap;
}

// One of the copies that fill the output. Offsets are in bytes.
struct PadStep {
  enum class Source : uint8_t { kInput, kConstant, kOutput };

  StridedCopy copy;
  Source source;
  int64_t from;
  int64_t to;
};

// Plans the copies, and knows which part of the output they have filled so far.
class PaddedBox {
 public:
  // `start` is where the `kept` dims of the input lie in `output`.
  PaddedBox(Operand output, Sizes start, Sizes kept, PadMode mode)
      : output_(std::move(output)),
        strides_(DenseStrides(output_.dims, ElementBytes(output_.dtype))),
        start_(std::move(start)),
        dims_(std::move(kept)),
        mode_(mode) {
    for (size_t axis = 0; axis < dims_.size(); ++axis)
      corner_ += start_[axis] * strides_[axis];
  }

  std::vector<PadStep> TakeSteps() { return std::move(steps_); }

  void Fill(int64_t offset, absl::Span<const int64_t> from_strides) {
    steps_.push_back({{output_.dtype, CopyNest(dims_, strides_, from_strides)},
                      PadStep::Source::kInput,
                      offset,
                      corner_});
  }

  void Grow(int axis) {
    const int64_t kept = dims_[axis];
    AddMargin(axis, 0, -1, start_[axis]);
    AddMargin(axis, kept - 1, 1, output_.dims[axis] - start_[axis] - kept);
    corner_ -= start_[axis] * strides_[axis];
    dims_[axis] = output_.dims[axis];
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
    steps_.push_back(
        {{output_.dtype, CopyNest(dims, strides_, from_strides)},
         is_constant ? PadStep::Source::kConstant : PadStep::Source::kOutput,
         is_constant ? 0 : corner_ + source * strides_[axis],
         corner_ + target * strides_[axis]});
  }

  Operand output_;
  Sizes strides_;
  Sizes start_;
  Sizes dims_;
  int64_t corner_ = 0;
  PadMode mode_;
  std::vector<PadStep> steps_;
};

std::vector<PadStep> PlanPad(PrepareContext& context) {
  const Operand output = OutputOperand(context);
  const int width = ElementBytes(output.dtype);
  if (ProductOf(output.dims) == 0) return {};
  Sizes kept = InputOperand(context, 0).dims;
  const Sizes input_strides = DenseStrides(kept, width);
  const Sizes pads = ListOf(context, "pads");
  const Sizes axes = ListOf(context, "axes");
  const int count = static_cast<int>(pads.size() / 2);
  Sizes start(kept.size(), 0);
  int64_t offset = 0;
  for (int i = 0; i < count; ++i) {
    const int axis = axes.empty() ? i : WrapAxis(axes[i], kept.size());
    const int64_t cut_before = -std::clamp<int64_t>(pads[i], -kept[axis], 0);
    kept[axis] -= cut_before;
    kept[axis] += std::clamp<int64_t>(pads[count + i], -kept[axis], 0);
    start[axis] = std::max<int64_t>(pads[i], 0);
    offset += cut_before * input_strides[axis];
  }
  if (ProductOf(kept) == 0) {
    return {{{output.dtype, {{ProductOf(output.dims), {width, 0}}}},
             PadStep::Source::kConstant,
             0,
             0}};
  }
  PaddedBox box(output, start, kept,
                PadModeOf(context.attr("mode").AsString()));
  box.Fill(offset, input_strides);
  for (int axis = static_cast<int>(kept.size()); axis-- > 0;) box.Grow(axis);
  return box.TakeSteps();
}

absl::StatusOr<Kernel::Function> PreparePad(PrepareContext& context) {
  // This stands in for a constant that is left out, or that was an attribute
  // and so has another type.
  const DataType type = context.dtype("data");
  OPFORGE_ASSIGN_OR_RETURN(Tensor fallback, Tensor::Allocate(type, {}));
  ClearElements(fallback, 0, 1);
  bool is_given = context.has_input("constant_value") &&
                  ProductOf(context.dims("constant_value")) > 0;
  if (is_given && context.dtype("constant_value") != type) {
    ConvertingRow(DT_FLOAT, type)({context.elements("constant_value").data()},
                                  fallback.mutable_data(), 1);
    is_given = false;
  }
  return [steps = PlanPad(context), fallback,
          is_given](KernelContext& run) -> absl::Status {
    OPFORGE_ASSIGN_OR_RETURN(Tensor * output, run.Allocate(0));
    const std::array sources = {
        run.input("data").data(),
        (is_given ? run.input("constant_value") : fallback).data(),
        output->data()};
    for (const PadStep& step : steps) {
      step.copy.Run(sources[static_cast<int>(step.source)] + step.from,
                    output->mutable_data() + step.to, run.threads());
    }
    return absl::OkStatus();
  };
}

template <bool kExpected>
bool HasValueAttribute(const Node& node,
                       absl::Span<const ValueType* const> /*inputs*/) {
  return node.attr("value").has_value() == kExpected;
}

}  // namespace

REG_KERNEL(Pad, Kernel::Prepared("strided", PreparePad)
                    .Types("data", kMovedTypes)
                    .When(HasValueAttribute<false>)
                    .Moves({"data", "constant_value"}));
// This one writes a float of its own, so it does more than move.
REG_KERNEL(Pad, Kernel::Prepared("strided_by_attribute", PreparePad)
                    .When(HasValueAttribute<true>));

}  // namespace opforge::onnx::plumbing
