// Kernels that find the largest or smallest elements along an axis.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <limits>
#include <type_traits>

#include "graph/kernel.h"
#include "op_impl/common/arguments.h"
#include "op_impl/common/convert.h"
#include "op_impl/common/element_types.h"
#include "op_impl/math/axis_tiles.h"
#include "ops_proto/domains.h"

namespace opforge::onnx::math {
namespace {

// Writes where each extreme of a tile lies. If there is a NaN, the extreme is
// one, so any NaN matches.
template <typename T>
void LocateExtremes(const void* input, const void* statistics, bool wants_last,
                    int64_t* positions, const AxisTile& tile) {
  const auto [outer, length, inner] = tile.view;
  const auto* x = static_cast<const T*>(input);
  const auto* extremes = static_cast<const T*>(statistics);
  const int64_t step = wants_last ? -1 : 1;
  for (int64_t row = 0; row < outer; ++row) {
    for (int64_t at = row * inner; at < row * inner + tile.columns; ++at) {
      const T* line = x + row * (length - 1) * inner + at;
      int64_t i = wants_last ? length - 1 : 0;
      for (int64_t left = length; left > 1; --left, i += step) {
        const T element = line[i * inner];
        if (element == extremes[at] || element != element) break;
      }
      positions[at] = i;
    }
  }
}

template <Reduction kReduction>
Kernel::Function PrepareArgExtreme(PrepareContext& context) {
  const int axis = AxisAttr(context);
  const AxisView view = AxisView::Of(context.dims("data"), axis, axis + 1);
  if (view.size() == 0) return AllocateOnly;
  const DataType type = ComputedType(context.dtype("data"));
  const int64_t width = ElementBytes(type);
  const FoldLoop fold = FindFoldLoop(kReduction, FoldTerm::kPlain, type);
  const auto locate = VisitNumber<false>(
      type, []<typename T>(T) { return &LocateExtremes<T>; });
  const bool wants_last = context.attr("select_last_index").AsBool();
  return PrepareInType(
      context, type, 1, 0,
      [=](const Elements& elements, KernelContext& run) -> absl::Status {
        OPFORGE_ASSIGN_OR_RETURN(Tensor * output, run.Allocate(0));
        ForEachTile(view, run.threads(), 4 * width, [&](const AxisTile& tile) {
          const std::byte* x =
              elements.input<std::byte>(0) + tile.first * width;
          Statistics<double> extremes;
          fold(x, extremes.data(), tile.view, tile.columns);
          locate(x, extremes.data(), wants_last,
                 output->mutable_data<int64_t>() + tile.first_statistic, tile);
        });
        return absl::OkStatus();
      });
}

// A number that orders as `x` does. Both zeros have one, and NaN has the
// highest.
template <typename T>
uint64_t OrderOf(T x) {
  constexpr uint64_t kTopBit = uint64_t{1} << 63;
  if constexpr (HalfFloat<T>) {
    return OrderOf(x.ToFloat());
  } else if constexpr (std::is_floating_point_v<T>) {
    if (x != x) return std::numeric_limits<uint64_t>::max();
    const auto bits = std::bit_cast<uint64_t>(double{x} + 0.0);
    return bits >= kTopBit ? ~bits : bits | kTopBit;
  } else {
    return static_cast<uint64_t>(x) ^ (std::is_signed_v<T> ? kTopBit : 0);
  }
}

struct Candidate {
  // The better comes first, and on a tie the earlier.
  bool operator<(const Candidate& other) const {
    return order != other.order ? order > other.order
                                : position < other.position;
  }

  uint64_t order;
  int64_t position;
};

struct TopKShape {
  // How many candidates are gathered before the worse ones are dropped.
  int64_t capacity() const { return std::min(view.length, 2 * k + 16); }

  AxisView view;
  int64_t k;
  // All ones if the smallest are wanted, which reverses each order.
  uint64_t flip;
};

// Picks from the `lines` of the input, which count through [outer, inner].
template <typename T>
void PickTop(const TopKShape& shape, Range lines, Candidate* candidates,
             const void* input, void* values, int64_t* positions) {
  const auto [outer, length, inner] = shape.view;
  const int64_t k = shape.k;
  for (int64_t line = lines.begin; line < lines.end; ++line) {
    const T* x = static_cast<const T*>(input) + line / inner * length * inner +
                 line % inner;
    int64_t count = shape.capacity();
    for (int64_t i = 0; i < count; ++i)
      candidates[i] = {OrderOf(x[i * inner]) ^ shape.flip, i};
    for (int64_t i = count; i < length;) {
      std::nth_element(candidates, candidates + k - 1, candidates + count);
      const uint64_t bar = candidates[k - 1].order;
      for (count = k; i < length && count < shape.capacity(); ++i) {
        const uint64_t order = OrderOf(x[i * inner]) ^ shape.flip;
        if (order > bar) candidates[count++] = {order, i};
      }
    }
    std::nth_element(candidates, candidates + k - 1, candidates + count);
    std::sort(candidates, candidates + k);
    for (int64_t i = 0; i < k; ++i) {
      const int64_t at = (line / inner * k + i) * inner + line % inner;
      static_cast<T*>(values)[at] = x[candidates[i].position * inner];
      positions[at] = candidates[i].position;
    }
  }
}

Kernel::Function PrepareTopK(PrepareContext& context) {
  const int axis = AxisAttr(context);
  const AttrValue& largest = context.attr("largest");
  const TopKShape shape = {
      AxisView::Of(context.dims("X"), axis, axis + 1),
      OutputDims(context)[axis],
      !largest.has_value() || largest.AsBool() ? 0 : ~uint64_t{0}};
  decltype(&PickTop<float>) pick = nullptr;
  VisitArithmetic(context.dtype("X"), [&]<typename T>(T) {
    if constexpr (std::is_arithmetic_v<T> || HalfFloat<T>) pick = PickTop<T>;
  });
  return [shape, pick](KernelContext& run) -> absl::Status {
    OPFORGE_ASSIGN_OR_RETURN(Tensor * values, run.Allocate(0));
    OPFORGE_ASSIGN_OR_RETURN(Tensor * positions, run.Allocate(1));
    if (values->num_elements() == 0) return absl::OkStatus();
    const int64_t lines = shape.view.outer * shape.view.inner;
    const int tasks = static_cast<int>(std::min<int64_t>(
        CountTasks(run.threads(), 16 * shape.view.size()), lines));
    OPFORGE_ASSIGN_OR_RETURN(
        Tensor room,
        Tensor::Allocate(DT_UINT8, {tasks, shape.capacity(), sizeof(Candidate)},
                         run.allocator()));
    RunTasks(run.threads(), tasks, [&](int task) {
      pick(shape, Share(lines, tasks, task),
           reinterpret_cast<Candidate*>(room.mutable_data()) +
               task * shape.capacity(),
           run.input(0).data(), values->mutable_data(),
           positions->mutable_data<int64_t>());
      return true;
    });
    return absl::OkStatus();
  };
}

}  // namespace

REG_KERNEL(ArgMax,
           Kernel::Prepared("tiles", PrepareArgExtreme<Reduction::kMax>));
REG_KERNEL(ArgMin,
           Kernel::Prepared("tiles", PrepareArgExtreme<Reduction::kMin>));
REG_KERNEL(TopK, Kernel::Prepared("select", PrepareTopK));

}  // namespace opforge::onnx::math
