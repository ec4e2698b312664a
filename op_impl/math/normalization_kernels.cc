// Kernels of the normalizations. A variance is always taken of elements whose
// mean has been subtracted, so a large mean does not swamp it.

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
#include "op_impl/common/arithmetic.h"
#include "op_impl/common/convert.h"
#include "op_impl/common/row_functions.h"
#include "op_impl/math/axis_tiles.h"
#include "ops_proto/domains.h"

namespace opforge::onnx::math {
namespace {

// Double if any input is, and otherwise float.
DataType WidestFloat(const PrepareContext& context) {
  for (int i = 0; i < context.num_inputs(); ++i) {
    if (context.has_input(i) && context.dtype(i) == DT_DOUBLE) return DT_DOUBLE;
  }
  return DT_FLOAT;
}

// Describes an op that standardizes runs of neighbouring elements of input 0,
// multiplies them by input 1 and adds input 2, if it has one.
struct Standardization {
  // These broadcast to `dims`, which may be the input's dims regrouped.
  Sizes dims;
  Sizes scale;
  Sizes bias;
  // The dims from this one on make a run.
  int axis;
  bool centres = true;
};

template <typename T>
class StandardizingSteps {
 public:
  StandardizingSteps(const PrepareContext& context, DataType type,
                     const Standardization& op)
      : view_(AxisView::Of(op.dims, op.axis, static_cast<int>(op.dims.size()))),
        epsilon_(context.attr("epsilon").AsFloat()),
        sum_(op.centres ? FindFoldLoop(Reduction::kAdd, FoldTerm::kPlain, type)
                        : nullptr),
        sum_squares_(FindFoldLoop(Reduction::kAdd, FoldTerm::kSquare, type)) {
    const auto is_one_run = [&](absl::Span<const int64_t> dims) {
      const size_t rank = op.dims.size() - op.axis;
      return ProductOf(dims) == view_.length &&
             ProductOf(dims.last(std::min(rank, dims.size()))) == view_.length;
    };
    const bool has_bias = context.has_input(2);
    if (is_one_run(op.scale) && (!has_bias || is_one_run(op.bias))) return;
    const Operand whole = {type, op.dims};
    afterwards_.push_back(
        CombiningLoop(Reduction::kMul, whole, {type, op.scale}, whole));
    if (has_bias)
      afterwards_.push_back(
          CombiningLoop(Reduction::kAdd, whole, {type, op.bias}, whole));
  }

  absl::Status operator()(const Elements& elements, KernelContext& run) const {
    if (view_.size() == 0) {
      // The statistics of no elements are not numbers.
      for (const int i : {1, 2}) {
        if (T* statistics = elements.output<T>(i))
          std::fill_n(statistics, view_.outer,
                      std::numeric_limits<T>::quiet_NaN());
      }
      return absl::OkStatus();
    }
    ForEachTile(view_, run.threads(), 4 * sizeof(T),
                [&](const AxisTile& tile) { RunTile(elements, tile); });
    void* const y = elements.outputs[0];
    for (size_t i = 0; i < afterwards_.size(); ++i)
      afterwards_[i].Run({y, elements.inputs[i + 1]}, y, run.threads());
    return absl::OkStatus();
  }

 private:
  static void ScaleRuns(const T* x, const T* factors, const T* scale,
                        const T* bias, T* y, int64_t runs, int64_t length) {
    for (int64_t run = 0; run < runs; ++run, x += length, y += length) {
      const T factor = factors[run];
      if (bias == nullptr) {
        OPFORGE_INDEPENDENT_TURNS
        for (int64_t i = 0; i < length; ++i) y[i] = x[i] * factor * scale[i];
      } else {
        OPFORGE_INDEPENDENT_TURNS
        for (int64_t i = 0; i < length; ++i)
          y[i] = x[i] * factor * scale[i] + bias[i];
      }
    }
  }

  void RunTile(const Elements& elements, const AxisTile& tile) const {
    const T* x = elements.input<T>(0) + tile.first;
    T* const y = elements.output<T>(0) + tile.first;
    const int64_t runs = tile.view.outer;
    const auto length = static_cast<T>(view_.length);
    Statistics<T> statistics;
    const auto give = [&](int output) {
      if (T* to = elements.output<T>(output))
        std::copy_n(statistics.begin(), runs, to + tile.first_statistic);
    };
    if (sum_ != nullptr) {
      sum_(x, statistics.data(), tile.view, 1);
      for (int64_t i = 0; i < runs; ++i) statistics[i] /= length;
      give(1);
      subtract_(x, statistics.data(), statistics.data(), y, tile);
      x = y;
    }
    sum_squares_(x, statistics.data(), tile.view, 1);
    for (int64_t i = 0; i < runs; ++i)
      statistics[i] = 1 / std::sqrt(statistics[i] / length + epsilon_);
    give(2);
    if (!afterwards_.empty())
      return multiply_(x, statistics.data(), statistics.data(), y, tile);
    scale_runs_(x, statistics.data(), elements.input<T>(1),
                elements.input<T>(2), y, runs, view_.length);
  }

  AxisView view_;
  T epsilon_;
  // Null if the mean stays in.
  FoldLoop sum_;
  FoldLoop sum_squares_;
  StatisticsLoop<T> subtract_ = Vectorize<ApplyStatistics<LessStatistic, T>>();
  StatisticsLoop<T> multiply_ = Vectorize<ApplyStatistics<TimesStatistic, T>>();
  decltype(&ScaleRuns) scale_runs_ = Vectorize<ScaleRuns>();
  // These apply a scale and a bias that differ from run to run.
  std::vector<ElementLoop> afterwards_;
};

Kernel::Function PrepareStandardization(PrepareContext& context,
                                        const Standardization& op) {
  const DataType type = WidestFloat(context);
  return PrepareInType(
      context, type, 3, 3, VisitFloat(type, [&]<typename T>(T) {
        return Computation(StandardizingSteps<T>(context, type, op));
      }));
}

template <bool kCentres>
Kernel::Function PrepareLayerNormalization(PrepareContext& context) {
  return PrepareStandardization(
      context, {InputOperand(context, 0).dims, InputOperand(context, 1).dims,
                context.has_input(2) ? InputOperand(context, 2).dims : Sizes(),
                AxisAttr(context), kCentres});
}

// Sees the input as [batch, groups, channels in a group, the rest].
Kernel::Function PrepareByGroups(PrepareContext& context, int64_t groups) {
  const absl::Span<const int64_t> dims = context.dims(0);
  if (ProductOf(dims) == 0) return AllocateOnly;
  const Sizes weights = {groups, ProductOf(context.dims(1)) / groups, 1};
  return PrepareStandardization(
      context, {{dims[0], groups, dims[1] / groups, ProductOf(dims.subspan(2))},
                weights,
                weights,
                2});
}

Kernel::Function PrepareInstanceNormalization(PrepareContext& context) {
  return PrepareByGroups(context, context.dims("input")[1]);
}

Kernel::Function PrepareGroupNormalization(PrepareContext& context) {
  return PrepareByGroups(context, context.attr("num_groups").AsInt());
}

// A vector of zeros stays as it is.
struct OverNorm {
  template <typename T>
  static T Of(T x, T norm, T /*b*/) {
    return norm == 0 ? 0 : x / norm;
  }
};

Kernel::Function PrepareLpNormalization(PrepareContext& context) {
  const int axis = AxisAttr(context);
  const AxisView view = AxisView::Of(context.dims("input"), axis, axis + 1);
  if (view.size() == 0) return AllocateOnly;
  const DataType type = WidestFloat(context);
  const bool squares = context.attr("p").AsInt() == 2;
  const FoldLoop sum =
      FindFoldLoop(Reduction::kAdd,
                   squares ? FoldTerm::kSquare : FoldTerm::kMagnitude, type);
  return PrepareInType(
      context, type, 1, 1, VisitFloat(type, [&]<typename T>(T) -> Computation {
        return [=, divide = Vectorize<ApplyStatistics<OverNorm, T>>()](
                   const Elements& elements, KernelContext& run) {
          ForEachTile(
              view, run.threads(), 3 * sizeof(T), [&](const AxisTile& tile) {
                const T* x = elements.input<T>(0) + tile.first;
                Statistics<T> norms;
                sum(x, norms.data(), tile.view, tile.columns);
                for (int64_t i = 0; squares && i < tile.num_statistics(); ++i)
                  norms[i] = std::sqrt(norms[i]);
                divide(x, norms.data(), norms.data(),
                       elements.output<T>(0) + tile.first, tile);
              });
          return absl::OkStatus();
        };
      }));
}

// Sees the input as [batch, channels, the rest].
template <typename T>
class BatchNormalizingSteps {
 public:
  BatchNormalizingSteps(const PrepareContext& context, DataType type)
      : epsilon_(context.attr("epsilon").AsFloat()),
        momentum_(context.attr("momentum").AsFloat()) {
    const absl::Span<const int64_t> dims = context.dims("X");
    const int end = std::min(1 + static_cast<int>(context.dims("scale").size()),
                             static_cast<int>(dims.size()));
    view_ = AxisView::Of(dims, 1, end);
    factors_.resize(view_.length);
    // Before version 14, a node trains if it is asked for any statistic.
    bool trains = context.attr("training_mode").AsBool();
    for (int i = 1; i < context.num_outputs(); ++i)
      trains |= context.node().output(i) != nullptr;
    if (!trains) return;
    const Operand whole = {type, {view_.outer, view_.length, view_.inner}};
    const AxisSet others = 0b101;
    training_ = {
        {Reduction::kAdd, FoldTerm::kPlain, type, whole.dims, others},
        CombiningLoop(Reduction::kSub, whole, {type, {view_.length, 1}}, whole),
        {Reduction::kAdd, FoldTerm::kSquare, type, whole.dims, others},
        factors_,
        factors_};
  }

  absl::Status operator()(const Elements& elements, KernelContext& run) {
    const T* mean = elements.input<T>(3);
    const T* variance = elements.input<T>(4);
    if (training_.has_value()) {
      OPFORGE_RETURN_IF_ERROR(Measure(elements, run));
      mean = training_->mean.data();
      variance = training_->variance.data();
    }
    for (int64_t i = 0; i < view_.length; ++i)
      factors_[i] = elements.input<T>(1)[i] / std::sqrt(variance[i] + epsilon_);
    const int64_t sample = view_.length * view_.inner;
    ForEachRange(view_.outer, run.threads(), 2 * sample * sizeof(T),
                 [&](int64_t begin, int64_t end) {
                   normalize_(elements.input<T>(0) + begin * sample, mean,
                              factors_.data(), elements.input<T>(2),
                              elements.output<T>(0) + begin * sample,
                              {end - begin, view_.length, view_.inner});
                 });
    return absl::OkStatus();
  }

 private:
  struct Training {
    Folder sum;
    ElementLoop centre;
    Folder sum_squares;
    std::vector<T> mean;
    std::vector<T> variance;
  };

  static void Normalize(const T* x, const T* mean, const T* factor,
                        const T* bias, T* y, AxisView view) {
    for (int64_t sample = 0; sample < view.outer; ++sample) {
      if (view.inner == 1) {
        OPFORGE_INDEPENDENT_TURNS
        for (int64_t c = 0; c < view.length; ++c)
          y[c] = (x[c] - mean[c]) * factor[c] + bias[c];
      } else {
        for (int64_t c = 0; c < view.length; ++c) {
          OPFORGE_INDEPENDENT_TURNS
          for (int64_t i = c * view.inner; i < (c + 1) * view.inner; ++i)
            y[i] = (x[i] - mean[c]) * factor[c] + bias[c];
        }
      }
      x += view.length * view.inner;
      y += view.length * view.inner;
    }
  }

  // Takes the batch's own statistics, and gives the outputs that show them.
  absl::Status Measure(const Elements& elements, KernelContext& run) {
    auto& [sum, centre, sum_squares, mean, variance] = *training_;
    const auto count = static_cast<T>(view_.outer * view_.inner);
    OPFORGE_RETURN_IF_ERROR(sum.Run(elements.inputs[0], mean.data(), run));
    for (T& total : mean) total /= count;
    centre.Run({elements.inputs[0], mean.data()}, elements.outputs[0],
               run.threads());
    OPFORGE_RETURN_IF_ERROR(
        sum_squares.Run(elements.outputs[0], variance.data(), run));
    for (T& total : variance) total /= count;
    for (const int which : {0, 1}) {
      const std::vector<T>& own = which == 0 ? mean : variance;
      const T* given = elements.input<T>(3 + which);
      if (T* running = elements.output<T>(1 + which)) {
        for (int64_t i = 0; i < view_.length; ++i)
          running[i] = given[i] * momentum_ + own[i] * (1 - momentum_);
      }
      if (T* saved = elements.output<T>(3 + which))
        std::copy(own.begin(), own.end(), saved);
    }
    return absl::OkStatus();
  }

  AxisView view_;
  T epsilon_;
  T momentum_;
  // Each run fills these anew.
  std::vector<T> factors_;
  std::optional<Training> training_;
  decltype(&Normalize) normalize_ = Vectorize<Normalize>();
};

Kernel::Function PrepareBatchNormalization(PrepareContext& context) {
  const DataType type = WidestFloat(context);
  return PrepareInType(
      context, type, 5, 5, VisitFloat(type, [&]<typename T>(T) {
        return Computation(BatchNormalizingSteps<T>(context, type));
      }));
}

}  // namespace

REG_KERNEL(LayerNormalization,
           Kernel::Prepared("tiles", PrepareLayerNormalization<true>));
REG_KERNEL(RMSNormalization,
           Kernel::Prepared("tiles", PrepareLayerNormalization<false>));
REG_KERNEL(InstanceNormalization,
           Kernel::Prepared("tiles", PrepareInstanceNormalization));
REG_KERNEL(GroupNormalization,
           Kernel::Prepared("tiles", PrepareGroupNormalization));
REG_KERNEL(LpNormalization, Kernel::Prepared("tiles", PrepareLpNormalization));
REG_KERNEL(BatchNormalization,
           Kernel::Prepared("channels", PrepareBatchNormalization));

}  // namespace opforge::onnx::math
