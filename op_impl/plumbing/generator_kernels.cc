// Kernels that make a tensor from attributes, a few numbers or a shape.

#include <algorithm>
#include <array>
#include <string>
#include <type_traits>
#include <vector>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
#include "op_impl/common/convert.h"
#include "op_impl/common/element_types.h"
#include "op_impl/common/strided_copy.h"
#include "op_impl/common/vectorized.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/axes.h"

namespace opforge::onnx::plumbing {
namespace {

template <typename T>
absl::Status GiveElements(KernelContext& context,
                          absl::Span<const T> elements) {
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, context.Allocate(0));
  std::copy(elements.begin(), elements.end(), output->mutable_data<T>());
  return absl::OkStatus();
}

absl::Status RunConstant(KernelContext& context) {
  const AttrValue& value = context.node().attrs().front().value;
  switch (value.kind()) {
    case AttrKind::kInt:
      return GiveElements<int64_t>(context, {value.AsInt()});
    case AttrKind::kFloat:
      return GiveElements<float>(context, {value.AsFloat()});
    case AttrKind::kString:
      return GiveElements<std::string>(context, {value.AsString()});
    case AttrKind::kListInt:
      return GiveElements<int64_t>(context, value.AsListInt());
    case AttrKind::kListFloat:
      return GiveElements<float>(context, value.AsListFloat());
    case AttrKind::kListString:
      return GiveElements<std::string>(context, value.AsListString());
    default:
      context.SetOutput(0, value.AsTensor());
      return absl::OkStatus();
  }
}

Kernel::Function PrepareShape(PrepareContext& context) {
  const absl::Span<const int64_t> dims = context.dims("data");
  const AxisRange range =
      ShapeRange(context.node(), static_cast<int>(dims.size()));
  return [sizes = Sizes(dims.begin() + range.begin, dims.begin() + range.end)](
             KernelContext& run) { return GiveElements<int64_t>(run, sizes); };
}

absl::Status RunSize(KernelContext& context) {
  return GiveElements<int64_t>(context, {context.input(0).num_elements()});
}

Kernel::Function PrepareConstantOfShape(PrepareContext& context) {
  const DataType type = context.output_type(0).dtype;
  const AttrValue& attr = context.attr("value");
  const int64_t count = ProductOf(OutputDims(context));
  return [value = attr.has_value() ? attr.AsTensor() : Tensor(),
          fill = StridedCopy(type, {{count, {ElementBytes(type), 0}}})](
             KernelContext& run) -> absl::Status {
    OPFORGE_ASSIGN_OR_RETURN(Tensor * output, run.Allocate(0));
    const std::array<std::byte, sizeof(float)> zero = {};
    fill.Run(value.has_value() ? value.data() : zero.data(),
             output->mutable_data(), run.threads());
    return absl::OkStatus();
  };
}

// Elements `first` and on. Integers wrap on the way to an element that fits.
// The counter is narrow since vectors convert that to double.
template <typename Wide>
void CountUp(Wide start, Wide delta, int64_t first, int count, Wide* elements) {
  for (int i = 0; i < count; ++i) {
    elements[i] =
        start + (static_cast<Wide>(first) + static_cast<Wide>(i)) * delta;
  }
}

// Counts in `wide_type`, which is `Wide`, and rounds each element once.
template <typename Wide>
void FillRange(Wide start, Wide delta, DataType wide_type, Tensor& output,
               ThreadPool& threads) {
  const int width = ElementBytes(output.dtype());
  ForEachRange(
      output.num_elements(), threads, width, [&](int64_t begin, int64_t end) {
        std::array<Wide, kStagedElements> staged;
        for (int64_t first = begin; first < end; first += kStagedElements) {
          const int count =
              static_cast<int>(std::min(kStagedElements, end - first));
          void* to = output.mutable_data() + first * width;
          const bool direct = width == sizeof(Wide);
          Vectorize<CountUp<Wide>>()(
              start, delta, first, count,
              direct ? static_cast<Wide*>(to) : staged.data());
          if (!direct)
            ConvertingRow(wide_type, output.dtype())({staged.data()}, to,
                                                     count);
        }
      });
}

absl::Status RunRange(KernelContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(Tensor * output, context.Allocate(0));
  const Tensor& start = context.input("start");
  const Tensor& delta = context.input("delta");
  if (IsFloating(output->dtype())) {
    FillRange(start.DoubleAt(0), delta.DoubleAt(0), DT_DOUBLE, *output,
              context.threads());
  } else if (output->dtype() != DT_INT64) {
    FillRange<uint32_t>(start.IntAt(0), delta.IntAt(0), DT_UINT32, *output,
                        context.threads());
  } else {
    FillRange<uint64_t>(start.IntAt(0), delta.IntAt(0), DT_UINT64, *output,
                        context.threads());
  }
  return absl::OkStatus();
}

}  // namespace

REG_KERNEL(Constant, Kernel("share", RunConstant));
REG_KERNEL(Shape, Kernel::Prepared("describe", PrepareShape));
REG_KERNEL(Size, Kernel("describe", RunSize));
REG_KERNEL(ConstantOfShape, Kernel::Prepared("fill", PrepareConstantOfShape)
                                .Types("output", kMovedTypes));
REG_KERNEL(Range, Kernel("count", RunRange));

}  // namespace opforge::onnx::plumbing
