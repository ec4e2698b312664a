// Kernels of the Reduce ops and CumSum. The order in which elements combine
// follows from the shape alone, so threads and instruction sets change no bit.

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
#include "op_impl/common/element_types.h"
#include "op_impl/common/vectorized.h"
#include "op_impl/plumbing/convert.h"
#include "op_impl/plumbing/operations.h"
#include "op_impl/plumbing/strided_copy.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/axes.h"

namespace opforge::onnx::plumbing {
namespace {

// A longer run is folded in pieces of this many elements, and then their
// results are. That keeps rounding errors small, and gives threads their parts.
constexpr int64_t kPieceSize = 8192;

// Lanes of this many bytes fold side by side, to fill several vectors.
constexpr int kGroupBytes = 128;

template <typename Operation, typename T>
void CombineInto(T* y, const T* x, int64_t count) {
  OPFORGE_INDEPENDENT_TURNS
  for (int64_t i = 0; i < count; ++i) y[i] = Operation::Of(y[i], x[i]);
}

// The same for a fixed count, unrolled so that `y` can stay in registers.
template <typename Operation, int kCount, typename T>
void CombineLanes(T* y, const T* x) {
  constexpr int kHalf = kCount / 2;
  if constexpr (kCount * sizeof(T) > 64) {
    CombineLanes<Operation, kHalf>(y, x);
    CombineLanes<Operation, kHalf>(y + kHalf, x + kHalf);
  } else {
#pragma GCC unroll 1
    for (int i = 0; i < kCount; ++i) y[i] = Operation::Of(y[i], x[i]);
  }
}

// Leaves the fold of `kCount` lanes in the first.
template <typename Operation, int kCount, typename T>
void FoldLanes(T* lanes) {
  if constexpr (kCount > 1) {
    CombineLanes<Operation, kCount / 2>(lanes, lanes + kCount / 2);
    FoldLanes<Operation, kCount / 2>(lanes);
  }
}

// Folds neighbouring elements into `result`.
template <typename Operation, typename T>
T FoldRun(T result, const T* x, int64_t count) {
  const T* const end = x + count;
  if constexpr (std::is_floating_point_v<T>) {
    // The compiler reorders integer folds by itself, but never these.
    constexpr int kLanes = kGroupBytes / sizeof(T);
    if (count >= kLanes) {
      std::array<T, kLanes> lanes;
      std::copy_n(x, kLanes, lanes.begin());
      for (x += kLanes; end - x >= kLanes; x += kLanes)
        CombineLanes<Operation, kLanes>(lanes.data(), x);
      FoldLanes<Operation, kLanes>(lanes.data());
      result = Operation::Of(result, lanes[0]);
    }
  }
  for (; x < end; ++x) result = Operation::Of(result, *x);
  return result;
}

// Combines a block of the input into the output. Strides count elements.
template <typename Operation, typename T>
void ReduceBlock(const void* input, void* output, Block block) {
  const int64_t count = block.columns.size;
  for (int64_t row = 0; row < block.rows.size; ++row) {
    T* y =
        static_cast<T*>(output) + block.origin[0] + row * block.rows.strides[0];
    const T* x = static_cast<const T*>(input) + block.origin[1] +
                 row * block.rows.strides[1];
    if (block.columns.strides[0] == 0) {
      *y = FoldRun<Operation>(*y, x, count);
    } else {
      CombineInto<Operation>(y, x, count);
    }
  }
}

// One operation on one type.
struct Reducer {
  void (*reduce_block)(const void* input, void* output, Block block);
  std::array<std::byte, 8> identity;
};

template <typename Operation>
Reducer ReducerOf(DataType type) {
  return VisitNumber<Operation::kSignMatters>(type, []<typename T>(T) {
    Reducer reducer = {Vectorized<ReduceBlock<Operation, T>>};
    StoreWord(Operation::template kIdentity<T>, reducer.identity.data());
    return reducer;
  });
}

void FillWithIdentity(const Reducer& reducer, Tensor& tensor,
                      ThreadPool& threads) {
  FillWith(tensor.dtype(), reducer.identity.data(), tensor.mutable_data(),
           tensor.num_elements(), threads);
}

// Folds each piece of each run of `length` in `input` to one element.
absl::StatusOr<Tensor> ReducePieces(const Reducer& reducer, const Tensor& input,
                                    int64_t length,
                                    const KernelContext& context) {
  const int64_t runs = input.num_elements() / length;
  const int64_t pieces = (length + kPieceSize - 1) / kPieceSize;
  OPFORGE_ASSIGN_OR_RETURN(
      Tensor folded,
      Tensor::Allocate(input.dtype(), {runs, pieces}, context.allocator()));
  FillWithIdentity(reducer, folded, context.threads());
  ForEachRange(runs * pieces, context.threads(),
               kPieceSize * ElementBytes(input.dtype()),
               [&](int64_t begin, int64_t end) {
                 for (int64_t i = begin; i < end; ++i) {
                   const int64_t first = i % pieces * kPieceSize;
                   reducer.reduce_block(
                       input.data(), folded.mutable_data(),
                       {{i, i / pieces * length + first},
                        {},
                        {std::min(kPieceSize, length - first), {0, 1}}});
                 }
               });
  return folded;
}

// The loops over an input of `dims`. Those along `axes` stay on one output.
LoopNest ReductionNest(const Sizes& dims, const AxisSet& axes) {
  Sizes kept = dims;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (axes[axis]) kept[axis] = 1;
  }
  return CopyNest(dims,
                  BroadcastStrides(kept, static_cast<int>(dims.size()), 1),
                  DenseStrides(dims, 1));
}

// Folds runs of bools in growing parts, and stops at one that settles the
// result.
void ReduceBoolRuns(const Reducer& reducer, const Tensor& input, Tensor& output,
                    const Block& block) {
  const bool unsettled = reducer.identity[0] != std::byte{0};
  for (int64_t row = 0; row < block.rows.size; ++row) {
    Offsets at = block.rows.Advance(block.origin, row);
    const int64_t end = at[1] + block.columns.size;
    for (int64_t part = kGroupBytes;
         at[1] < end && (output.data<uint8_t>()[at[0]] != 0) == unsettled;
         at[1] += part, part *= 8) {
      reducer.reduce_block(input.data(), output.mutable_data(),
                           {at, {}, {std::min(part, end - at[1]), {0, 1}}});
    }
  }
}

absl::Status Accumulate(const Reducer& reducer, Tensor input,
                        const AxisSet& axes, Tensor& output,
                        const KernelContext& context) {
  if (input.num_elements() == 0) return absl::OkStatus();
  LoopNest nest =
      ReductionNest({input.dims().begin(), input.dims().end()}, axes);
  const bool has_runs = !nest.empty() && nest.back().strides[0] == 0;
  const bool may_stop = has_runs && input.dtype() == DT_BOOL &&
                        nest.back().size > 4 * kGroupBytes;
  while (has_runs && !may_stop && nest.back().size > kPieceSize) {
    OPFORGE_ASSIGN_OR_RETURN(
        input, ReducePieces(reducer, input, nest.back().size, context));
    nest.back().size = input.dim(1);
    for (size_t i = nest.size() - 1; i-- > 0;) {
      nest[i].strides[1] = nest[i + 1].strides[1] * nest[i + 1].size;
    }
  }
  ForEachBlock(nest, context.threads(), ElementBytes(input.dtype()),
               [&](const Block& block) {
                 if (may_stop)
                   return ReduceBoolRuns(reducer, input, output, block);
                 reducer.reduce_block(input.data(), output.mutable_data(),
                                      block);
               });
  return absl::OkStatus();
}

// Half floats are summed as floats, and rounded once at the end.
absl::StatusOr<Tensor> WidenedInput(const KernelContext& context) {
  const Tensor& input = context.input(0);
  return Converted(input, IsHalf(input.dtype()) ? DT_FLOAT : input.dtype(),
                   context);
}

// The output itself, unless it is to be computed in another type.
absl::StatusOr<Tensor> AllocateResult(KernelContext& context, DataType type) {
  const ValueType& wanted = context.output_type(0);
  if (type != wanted.dtype)
    return Tensor::Allocate(type, wanted.shape.ToSizes(), context.allocator());
  OPFORGE_ASSIGN_OR_RETURN(const Tensor* output, context.Allocate(0));
  return *output;
}

absl::Status Reduce(KernelContext& context, const Reducer& reducer) {
  OPFORGE_ASSIGN_OR_RETURN(
      const AxisSet axes,
      ReducedAxes(context.node(), ListOf(context, 1, "axes"),
                  context.input(0).rank()));
  if (axes.none()) return SetConvertedOutput(context, context.input(0));
  OPFORGE_ASSIGN_OR_RETURN(Tensor input, WidenedInput(context));
  // The last conversion makes each true byte a 1.
  const DataType type = input.dtype() == DT_BOOL ? DT_UINT8 : input.dtype();
  OPFORGE_ASSIGN_OR_RETURN(Tensor result, AllocateResult(context, type));
  FillWithIdentity(reducer, result, context.threads());
  OPFORGE_RETURN_IF_ERROR(
      Accumulate(reducer, std::move(input), axes, result, context));
  return SetConvertedOutput(context, result);
}

template <typename Operation>
absl::Status RunReduce(KernelContext& context) {
  return Reduce(context, ReducerOf<Operation>(context.input(0).dtype()));
}

// Running sums, or products, down `length` rows that are `step` apart, for
// `width` columns. If `exclusive`, each input goes into the next row's sum.
template <typename Operation, typename T>
void SumRows(const T* x, T* y, int64_t length, int64_t step, int64_t width,
             bool exclusive) {
  if (exclusive) {
    std::fill_n(y, width, Operation::template kIdentity<T>);
    if (--length == 0) return;
    y += step;
  }
  if (width == 1) {
    T sum = *y = *x;

#pragma GCC unroll 4
    for (int64_t row = 1; row < length; ++row) {
      x += step;
      y += step;
      *y = sum = Operation::Of(sum, *x);
    }
    return;
  }
  std::copy_n(x, width, y);
  for (int64_t at = step; at != length * step; at += step) {
    OPFORGE_INDEPENDENT_TURNS
    for (int64_t i = at; i < at + width; ++i)
      y[i] = Operation::Of(y[i - step], x[i]);
  }
}

template <typename Operation>
absl::Status RunCumulative(KernelContext& context) {
  OPFORGE_ASSIGN_OR_RETURN(const Tensor input, WidenedInput(context));
  OPFORGE_ASSIGN_OR_RETURN(Tensor result,
                           AllocateResult(context, input.dtype()));
  const int axis = WrapAxis(context.input(1).IntAt(0), input.rank());
  const int64_t length = input.dim(axis);
  if (length == 0) return SetConvertedOutput(context, result);
  const int64_t inner = ProductOf(input.dims().subspan(axis + 1));
  const bool exclusive = context.attr("exclusive").AsBool();
  const bool reverse = context.attr("reverse").AsBool();
  const int64_t first = reverse ? (length - 1) * inner : 0;
  const LoopNest nest = {
      {ProductOf(input.dims().first(axis)), {length * inner}}, {inner, {1}}};
  ForEachBlock(
      nest, context.threads(), 2 * length * ElementBytes(input.dtype()),
      [&](const Block& block) {
        VisitNumber<false>(input.dtype(), [&]<typename T>(T) {
          // These ops take no narrower type.
          if constexpr (sizeof(T) >= 4) {
            for (int64_t row = 0; row < block.rows.size; ++row) {
              const int64_t at =
                  first + block.origin[0] + row * block.rows.strides[0];
              Vectorized<SumRows<Operation, T>>(
                  input.data<T>() + at, result.mutable_data<T>() + at, length,
                  reverse ? -inner : inner, block.columns.size, exclusive);
            }
          }
          return true;
        });
      });
  return SetConvertedOutput(context, result);
}

}  // namespace

REG_KERNEL(ReduceSum, Kernel("fold", RunReduce<Plus>));
REG_KERNEL(ReduceProd, Kernel("fold", RunReduce<Times>));
REG_KERNEL(ReduceMin, Kernel("fold", RunReduce<Least>));
REG_KERNEL(ReduceMax, Kernel("fold", RunReduce<Greatest>));
REG_KERNEL(CumSum, Kernel("fold", RunCumulative<Plus>));
REG_KERNEL(CumProd, Kernel("fold", RunCumulative<Times>));

}  // namespace opforge::onnx::plumbing
