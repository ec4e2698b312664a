// The scatter that averages. It divides once, after the last update, so it
// cannot apply updates one by one as the other reductions do.

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/numeric/int128.h"
#include "graph/status.h"
#include "op_impl/common/elements.h"
#include "op_impl/indexing/dense.h"

namespace opforge::indexing {
namespace {

// To a type in which sums do not overflow.
template <typename T>
auto Widened(T value) {
  if constexpr (std::is_integral_v<T>) {
    return absl::int128(value);
  } else if constexpr (HalfFloat<T>) {
    return static_cast<double>(value.ToFloat());
  } else {
    return static_cast<
        std::conditional_t<std::is_same_v<T, float>, double, long double>>(
        value);
  }
}

// Integers round down.
template <typename T, typename Wide>
T MeanOf(Wide sum, int64_t count) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(sum / count - (sum % count < 0 ? 1 : 0));
  } else if constexpr (HalfFloat<T>) {
    return T::From(static_cast<float>(sum / static_cast<Wide>(count)));
  } else {
    return static_cast<T>(sum / static_cast<Wide>(count));
  }
}

// The slice that a lookup names, and the lookup's position.
using SliceUpdate = std::pair<int64_t, int64_t>;

// `order` is sorted.
template <typename T>
void AverageSlices(const std::vector<SliceUpdate>& order, int64_t slice_size,
                   const T* updates, T* output) {
  for (auto first = order.begin(); first != order.end();) {
    const int64_t slice = first->first;
    const auto last = std::find_if(
        first, order.end(),
        [slice](const SliceUpdate& update) { return update.first != slice; });
    for (int64_t i = 0; i < slice_size; ++i) {
      T& element = output[slice * slice_size + i];
      auto sum = Widened(element);
      for (auto update = first; update != last; ++update) {
        sum += Widened(updates[update->second * slice_size + i]);
      }
      element = MeanOf<T>(sum, last - first + 1);
    }
    first = last;
  }
}

}  // namespace

absl::Status ScatterMean(const Lookups& lookups, const Tensor& data,
                         const Tensor& updates, Tensor& output) {
  OPFORGE_RETURN_IF_ERROR(CheckIndices(lookups));
  if (data.data() != output.data())
    CopyElements(data, 0, output, 0, output.num_elements());
  if (lookups.slice_size == 0) return absl::OkStatus();
  std::vector<SliceUpdate> order(lookups.count);
  for (int64_t i = 0; i < lookups.count; ++i)
    order[i] = {SliceOf(lookups, i), i};
  std::sort(order.begin(), order.end());
  VisitArithmetic(output.dtype(), [&]<typename T>(T) {
    if constexpr (std::is_arithmetic_v<T> || HalfFloat<T>) {
      AverageSlices(order, lookups.slice_size, updates.data<T>(),
                    output.mutable_data<T>());
    }
  });
  return absl::OkStatus();
}

}  // namespace opforge::indexing
