#include "op_impl/common/arithmetic.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "op_impl/common/convert.h"
#include "op_impl/common/row_functions.h"

namespace opforge {
inline namespace kernels {
namespace {

template <Reduction kReduction>
struct Combined {
  static constexpr bool kSignMatters = Compares(kReduction);
  template <typename T>
  static T Of(T a, T b) {
    return Combine(kReduction, a, b);
  }
};

template <typename T>
void DivideByCount(const void* input, int64_t length, void* output,
                   int64_t count) {
  using Wide = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
  using Divisor = std::conditional_t<std::is_integral_v<T>, Wide, T>;
  const auto divisor = static_cast<Divisor>(
      std::is_integral_v<T> ? std::max<int64_t>(length, 1) : length);
  const auto* x = static_cast<const T*>(input);
  auto* y = static_cast<T*>(output);
  OPFORGE_INDEPENDENT_TURNS
  for (int64_t i = 0; i < count; ++i) y[i] = static_cast<T>(x[i] / divisor);
}

}  // namespace

RowLoop CombiningRow(Reduction reduction, DataType type) {
  return VisitReduction(reduction, [type](auto constant) {
    return BinaryRow<Combined<constant>>(type);
  });
}

ElementRow DividingRow(DataType type, int64_t length) {
  const auto divide = VisitNumber(type, []<typename T>(T) {
    if constexpr (std::is_integral_v<T>) {
      return &DivideByCount<T>;
    } else {
      return Vectorize<DivideByCount<T>>();
    }
  });
  return [divide, length](const RowInputs& x, void* y, int64_t count) {
    divide(x[0], length, y, count);
  };
}

ElementLoop CombiningLoop(Reduction reduction, const Operand& a,
                          const Operand& b, const Operand& c) {
  const DataType type = ComputedType(c.dtype);
  const std::array inputs = {a, b};
  const bool all_floats =
      a.dtype == DT_FLOAT && b.dtype == DT_FLOAT && c.dtype == DT_FLOAT;
  return {
      inputs, c, InType(type, inputs, c.dtype, CombiningRow(reduction, type)),
      all_floats ? FindCombiningBlockLoop(reduction, BroadcastNest(inputs, c))
                 : nullptr};
}

}  // namespace kernels
}  // namespace opforge
