// Kernels of Softmax and its kin. Subtracting the maximum first keeps the
// exponentials from overflowing.

#include <algorithm>
#include <cmath>
#include <utility>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
#include "op_impl/common/arithmetic.h"
#include "op_impl/common/convert.h"
#include "op_impl/common/row_functions.h"
#include "op_impl/math/axis_tiles.h"
#include "op_impl/math/functions.h"
#include "ops_proto/domains.h"

namespace opforge::onnx::math {
namespace {

struct LessBothStatistics {
  template <typename T>
  static T Of(T x, T a, T b) {
    return x - a - b;
  }
};

template <typename T>
class SoftmaxSteps {
 public:
  SoftmaxSteps(DataType type, const AxisView& view, bool takes_logarithm)
      : view_(view),
        maximum_(FindFoldLoop(Reduction::kMax, FoldTerm::kPlain, type)),
        sum_(FindFoldLoop(Reduction::kAdd, FoldTerm::kPlain, type)),
        exponential_(FunctionRow(MathFunction::kExp, type)),
        logarithm_(takes_logarithm ? FunctionRow(MathFunction::kLog, type)
                                   : nullptr),
        finish_(takes_logarithm
                    ? Vectorize<ApplyStatistics<LessBothStatistics, T>>()
                    : Vectorize<ApplyStatistics<TimesStatistic, T>>()) {}

  absl::Status operator()(const Elements& elements, KernelContext& run) const {
    ForEachTile(view_, run.threads(), kFunctionCost * sizeof(T),
                [&](const AxisTile& tile) {
                  RunTile(elements.input<T>(0) + tile.first,
                          elements.output<T>(0) + tile.first, tile);
                });
    return absl::OkStatus();
  }

 private:
  void RunTile(const T* x, T* y, const AxisTile& tile) const {
    Statistics<T> maxima;
    Statistics<T> sums;
    maximum_(x, maxima.data(), tile.view, tile.columns);
    subtract_(x, maxima.data(), maxima.data(), y, tile);
    if (tile.columns == view_.inner) {
      exponential_({y}, y, tile.view.size());
    } else {
      for (int64_t at = 0; at < tile.view.size(); at += view_.inner)
        exponential_({y + at}, y + at, tile.columns);
    }
    sum_(y, sums.data(), tile.view, tile.columns);
    if (logarithm_ != nullptr) {
      logarithm_({sums.data()}, sums.data(), tile.num_statistics());
      return finish_(x, maxima.data(), sums.data(), y, tile);
    }
    for (int64_t i = 0; i < tile.num_statistics(); ++i) sums[i] = 1 / sums[i];
    finish_(y, sums.data(), sums.data(), y, tile);
  }

  AxisView view_;
  FoldLoop maximum_;
  FoldLoop sum_;
  RowLoop exponential_;
  // Null for Softmax.
  RowLoop logarithm_;
  StatisticsLoop<T> subtract_ = Vectorize<ApplyStatistics<LessStatistic, T>>();
  StatisticsLoop<T> finish_;
};

template <bool kTakesLogarithm>
Kernel::Function PrepareSoftmax(PrepareContext& context) {
  const absl::Span<const int64_t> dims = context.dims("input");
  const int axis = AxisAttr(context);
  const AxisView view = AxisView::Of(
      dims, axis,
      context.version() < 13 ? static_cast<int>(dims.size()) : axis + 1);
  if (view.size() == 0) return AllocateOnly;
  const DataType type = ComputedType(context.dtype("input"));
  return PrepareInType(
      context, type, 1, 1, VisitFloat(type, [&]<typename T>(T) {
        return Computation(SoftmaxSteps<T>(type, view, kTakesLogarithm));
      }));
}

// An infinite maximum is not subtracted, since that would give NaN.
struct FiniteOrZero {
  template <typename T>
  static T Of(T x) {
    return std::isfinite(x) ? x : 0;
  }
};

// Computes `log(sum(exp(x - shift))) + shift`.
struct LogSumExpSteps {
  absl::Status operator()(const Elements& elements, KernelContext& run) const {
    OPFORGE_ASSIGN_OR_RETURN(Tensor shifts,
                             Tensor::Allocate(type, {count}, run.allocator()));
    OPFORGE_ASSIGN_OR_RETURN(
        Tensor powers,
        Tensor::Allocate(type, run.input("data").dims(), run.allocator()));
    void* const result = elements.outputs[0];
    OPFORGE_RETURN_IF_ERROR(
        maximum.Run(elements.inputs[0], shifts.mutable_data(), run));
    UnaryFloatRow<FiniteOrZero>(type)({shifts.data()}, shifts.mutable_data(),
                                      count);
    exponential.Run({elements.inputs[0], shifts.data()}, powers.mutable_data(),
                    run.threads());
    OPFORGE_RETURN_IF_ERROR(sum.Run(powers.data(), result, run));
    FunctionRow(MathFunction::kLog, type)({result}, result, count);
    CombiningRow(Reduction::kAdd, type)({result, shifts.data()}, result, count);
    return absl::OkStatus();
  }

  DataType type;
  int64_t count;
  Folder maximum;
  ElementLoop exponential;
  Folder sum;
};

template <bool kOfExponentials>
absl::StatusOr<Kernel::Function> PrepareLogSum(PrepareContext& context) {
  const DataType type = FloatTypeFor(context.dtype("data"));
  const Operand input = {type, InputOperand(context, 0).dims};
  OPFORGE_ASSIGN_OR_RETURN(const AxisSet axes,
                           ReducedAxes(context.node(), ListOf(context, "axes"),
                                       static_cast<int>(input.dims.size())));
  const int64_t count = ProductOf(OutputDims(context));
  const Folder sum(Reduction::kAdd, FoldTerm::kPlain, type, input.dims, axes);
  if (!kOfExponentials) {
    return PrepareInType(
        context, type, 1, 1,
        [sum, count, logarithm = FunctionRow(MathFunction::kLog, type)](
            const Elements& elements, KernelContext& run) -> absl::Status {
          void* const result = elements.outputs[0];
          OPFORGE_RETURN_IF_ERROR(sum.Run(elements.inputs[0], result, run));
          logarithm({result}, result, count);
          return absl::OkStatus();
        });
  }
  Operand shifts = input;
  for (size_t axis = 0; axis < shifts.dims.size(); ++axis) {
    if (axes[axis]) shifts.dims[axis] = 1;
  }
  ElementRow row = [subtract = CombiningRow(Reduction::kSub, type),
                    exponential = FunctionRow(MathFunction::kExp, type)](
                       const RowInputs& x, void* y, int64_t size) {
    subtract(x, y, size);
    exponential({y}, y, size);
  };
  return PrepareInType(
      context, type, 1, 1,
      LogSumExpSteps{
          type,
          count,
          {Reduction::kMax, FoldTerm::kPlain, type, input.dims, axes},
          {{input, shifts}, input, std::move(row), nullptr, kFunctionCost},
          sum});
}

}  // namespace

REG_KERNEL(Softmax, Kernel::Prepared("tiles", PrepareSoftmax<false>));
REG_KERNEL(LogSoftmax, Kernel::Prepared("tiles", PrepareSoftmax<true>));
REG_KERNEL(ReduceLogSum, Kernel::Prepared("fold", PrepareLogSum<false>));
REG_KERNEL(ReduceLogSumExp, Kernel::Prepared("fold", PrepareLogSum<true>));

}  // namespace opforge::onnx::math
