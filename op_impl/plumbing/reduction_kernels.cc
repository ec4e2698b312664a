// Kernels of the Reduce ops, CumSum and CumProd.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
#include "op_impl/common/arithmetic.h"
#include "op_impl/common/convert.h"
#include "op_impl/common/element_types.h"
#include "op_impl/common/fold.h"
#include "op_impl/common/row_functions.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/axes.h"

namespace opforge::onnx::plumbing {
namespace {

// Gives the row function that turns each fold of `length` elements into the
// op's result, or none.
using Finish = ElementRow (*)(DataType type, int64_t length);

ElementRow FinishPlainly(DataType type, int64_t /*length*/) {
  // This makes each true byte a 1.
  return type == DT_BOOL ? ConvertingRow(DT_UINT8, DT_BOOL) : nullptr;
}

struct RootOfSum {
  template <typename T>
  static T Of(T x) {
    return std::sqrt(x);
  }
};

ElementRow FinishRoot(DataType type, int64_t /*length*/) {
  return UnaryFloatRow<RootOfSum>(type);
}

struct ReduceOp {
  Reduction reduction;
  FoldTerm term = FoldTerm::kPlain;
  Finish finish = FinishPlainly;
  // Whether integers are computed as doubles.
  bool needs_floats = false;
};

absl::StatusOr<Kernel::Function> PrepareReduce(const ReduceOp& op,
                                               PrepareContext& context) {
  const absl::Span<const int64_t> dims = context.dims("data");
  OPFORGE_ASSIGN_OR_RETURN(const AxisSet axes,
                           ReducedAxes(context.node(), ListOf(context, "axes"),
                                       static_cast<int>(dims.size())));
  const DataType stored = context.dtype("data");
  if (axes.none() && op.term == FoldTerm::kPlain && !op.needs_floats)
    return ShareInput;
  const DataType type =
      op.needs_floats ? FloatTypeFor(stored) : ComputedType(stored);
  const int64_t count = ProductOf(OutputDims(context));
  return PrepareInType(
      context, type, 1, 1,
      [folder = Folder(op.reduction, op.term, type, dims, axes), count,
       finish = op.finish(type, count == 0 ? 0 : ProductOf(dims) / count)](
          const Elements& elements, KernelContext& run) -> absl::Status {
        void* const result = elements.outputs[0];
        OPFORGE_RETURN_IF_ERROR(folder.Run(elements.inputs[0], result, run));
        if (finish) finish({result}, result, count);
        return absl::OkStatus();
      });
}

Kernel Reducing(const ReduceOp& op) {
  return Kernel::Prepared("fold", [op](PrepareContext& context) {
    return PrepareReduce(op, context);
  });
}

// Running sums, or products, down `length` rows that are `step` apart, for
// `width` columns. If `exclusive`, each input goes into the next row's sum.
template <Reduction kReduction, typename T>
void SumRows(const void* input, void* output, int64_t length, int64_t step,
             int64_t width, bool exclusive) {
  const auto* x = static_cast<const T*>(input);
  auto* y = static_cast<T*>(output);
  if (exclusive) {
    std::fill_n(y, width, IdentityOf<T>(kReduction));
    if (--length == 0) return;
    y += step;
  }
  if (width == 1) {
    T sum = *y = *x;
    int64_t row = 1;
    // A NaN stays, and testing for it here keeps the test off the chain of
    // sums.
#pragma GCC unroll 4
    for (; row < length; ++row) {
      if (sum != sum) [[unlikely]]
        break;
      y[row * step] = sum = Combine(kReduction, sum, x[row * step]);
    }
    for (; row < length; ++row) y[row * step] = sum;
    return;
  }
  std::copy_n(x, width, y);
  for (int64_t at = step; at != length * step; at += step) {
    OPFORGE_INDEPENDENT_TURNS
    for (int64_t i = at; i < at + width; ++i)
      y[i] = Combine(kReduction, y[i - step], x[i]);
  }
}

template <Reduction kReduction>
Kernel::Function PrepareCumulative(PrepareContext& context) {
  const absl::Span<const int64_t> dims = context.dims("x");
  if (ProductOf(dims) == 0) return AllocateOnly;
  const int axis = WrapAxis(context.elements("axis").IntAt(0), dims.size());
  const AxisView view = AxisView::Of(dims, axis, axis + 1);
  const DataType type = ComputedType(context.dtype("x"));
  const int64_t width = ElementBytes(type);
  const auto sum_rows = VisitNumber<false>(type, []<typename T>(T) {
    // These ops take no narrower type.
    using Wide = std::conditional_t<(sizeof(T) < 4), uint32_t, T>;
    return Vectorize<SumRows<kReduction, Wide>>();
  });
  const bool exclusive = context.attr("exclusive").AsBool();
  const bool reverse = context.attr("reverse").AsBool();
  const int64_t step = reverse ? -view.inner : view.inner;
  const int64_t first = reverse ? (view.length - 1) * view.inner * width : 0;
  const LoopNest nest = {{view.outer, {view.length * view.inner * width}},
                         {view.inner, {width}}};
  return PrepareInType(
      context, type, 1, 1, [=](const Elements& elements, KernelContext& run) {
        ForEachBlock(nest, run.threads(), 2 * view.length * width,
                     [&](const Block& block) {
                       for (int64_t row = 0; row < block.rows.size; ++row) {
                         const int64_t at =
                             first + block.rows.Advance(block.origin, row)[0];
                         sum_rows(elements.input<std::byte>(0) + at,
                                  elements.output<std::byte>(0) + at,
                                  view.length, step, block.columns.size,
                                  exclusive);
                       }
                     });
        return absl::OkStatus();
      });
}

}  // namespace

REG_KERNEL(ReduceSum, Reducing({Reduction::kAdd}));
REG_KERNEL(ReduceProd, Reducing({Reduction::kMul}));
REG_KERNEL(ReduceMin, Reducing({Reduction::kMin}));
REG_KERNEL(ReduceMax, Reducing({Reduction::kMax}));
REG_KERNEL(ReduceMean,
           Reducing({Reduction::kAdd, FoldTerm::kPlain, DividingRow}));
REG_KERNEL(ReduceL1, Reducing({Reduction::kAdd, FoldTerm::kMagnitude}));
REG_KERNEL(ReduceSumSquare, Reducing({Reduction::kAdd, FoldTerm::kSquare}));
REG_KERNEL(ReduceL2,
           Reducing({Reduction::kAdd, FoldTerm::kSquare, FinishRoot, true}));
REG_KERNEL(CumSum,
           Kernel::Prepared("fold", PrepareCumulative<Reduction::kAdd>));
REG_KERNEL(CumProd,
           Kernel::Prepared("fold", PrepareCumulative<Reduction::kMul>));

}  // namespace opforge::onnx::plumbing
