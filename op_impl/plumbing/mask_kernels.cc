// Kernels that keep or set elements by their position: OneHot and Trilu.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
#include "op_impl/common/element_types.h"
#include "op_impl/common/elements.h"
#include "op_impl/common/fold.h"
#include "op_impl/common/strided_copy.h"
#include "ops_proto/domains.h"

namespace opforge::onnx::plumbing {
namespace {

// A float rounds toward zero. One that no index can equal gives one out of
// range.
int64_t HotIndexAt(const Tensor& indices, int64_t position) {
  if (!IsFloating(indices.dtype())) return indices.IntAt(position);
  const double index = indices.DoubleAt(position);
  return std::abs(index) < 0x1p62 ? static_cast<int64_t>(index)
                                  : std::numeric_limits<int64_t>::max();
}

Kernel::Function PrepareOneHot(PrepareContext& context) {
  const Sizes dims = OutputDims(context);
  const int axis = WrapAxis(context.attr("axis").AsInt(), dims.size());
  const AxisView view = AxisView::Of(dims, axis, axis + 1);
  if (view.size() == 0) return AllocateOnly;
  return [view](KernelContext& run) -> absl::Status {
    OPFORGE_ASSIGN_OR_RETURN(Tensor * output, run.Allocate(0));
    const Tensor& indices = run.input("indices");
    const Tensor& values = run.input("values");
    FillWith(values.dtype(), values.data(), output->mutable_data(), view.size(),
             run.threads());
    for (int64_t row = 0; row < view.outer; ++row) {
      for (int64_t i = 0; i < view.inner; ++i) {
        int64_t index = HotIndexAt(indices, row * view.inner + i);
        if (index < 0) index += view.length;
        if (index >= 0 && index < view.length)
          CopyElements(values, 1, *output,
                       (row * view.length + index) * view.inner + i, 1);
      }
    }
    return absl::OkStatus();
  };
}

Kernel::Function PrepareTrilu(PrepareContext& context) {
  const absl::Span<const int64_t> dims = context.dims("input");
  if (ProductOf(dims) == 0) return AllocateOnly;
  const int64_t rows = dims[dims.size() - 2];
  const int64_t columns = dims.back();
  const int64_t k = context.has_input("k") ? context.elements("k").IntAt(0) : 0;
  const bool upper = context.attr("upper").AsBool();
  // Where the first row is cut in two, of which one part is kept.
  const int64_t first_cut = std::clamp(k, -rows, columns) + (upper ? 0 : 1);
  return [=](KernelContext& run) -> absl::Status {
    OPFORGE_ASSIGN_OR_RETURN(Tensor * output, run.Allocate(0));
    for (int64_t row = 0; row < output->num_elements() / columns; ++row) {
      const int64_t cut =
          std::clamp<int64_t>(first_cut + row % rows, 0, columns);
      const Range left = {row * columns, row * columns + cut};
      const Range right = {left.end, (row + 1) * columns};
      const Range& kept = upper ? right : left;
      const Range& cleared = upper ? left : right;
      CopyElements(run.input(0), kept.begin, *output, kept.begin, kept.size());
      ClearElements(*output, cleared.begin, cleared.size());
    }
    return absl::OkStatus();
  };
}

}  // namespace

REG_KERNEL(OneHot, Kernel::Prepared("fill", PrepareOneHot));
REG_KERNEL(Trilu, Kernel::Prepared("rows", PrepareTrilu).Moves({"input"}));

}  // namespace opforge::onnx::plumbing
