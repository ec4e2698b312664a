#ifndef OPFORGE_OP_IMPL_COMMON_ROW_FUNCTIONS_H_
#define OPFORGE_OP_IMPL_COMMON_ROW_FUNCTIONS_H_

// Makes row loops of operations on one element. An operation is a struct with a
// static function `Of`, which is defined for all operands.

#include <cstdint>

#include "op_impl/common/combine.h"
#include "op_impl/common/element_loop.h"
#include "op_impl/common/element_types.h"
#include "op_impl/common/vectorized.h"

namespace opforge {
inline namespace kernels {

// An operation that gives the same bits for signed and unsigned integers, and
// is only given the unsigned.
struct SignBlind {
  static constexpr bool kSignMatters = false;
};
struct SignAware {
  static constexpr bool kSignMatters = true;
};

template <typename Operation, typename T>
void UnaryLoop(const RowInputs& inputs, void* output, int64_t count) {
  const auto* x = static_cast<const T*>(inputs[0]);
  auto* y = static_cast<decltype(Operation::Of(*x))*>(output);
  OPFORGE_INDEPENDENT_TURNS
  for (int64_t i = 0; i < count; ++i) y[i] = Operation::Of(x[i]);
}

template <typename Operation, typename T>
void BinaryLoop(const RowInputs& inputs, void* output, int64_t count) {
  const auto* a = static_cast<const T*>(inputs[0]);
  const auto* b = static_cast<const T*>(inputs[1]);
  auto* c = static_cast<decltype(Operation::Of(*a, *b))*>(output);
  OPFORGE_INDEPENDENT_TURNS
  for (int64_t i = 0; i < count; ++i) c[i] = Operation::Of(a[i], b[i]);
}

template <typename Operation>
RowLoop UnaryRow(DataType type) {
  return VisitNumber<Operation::kSignMatters>(
      type, []<typename T>(T) { return Vectorize<UnaryLoop<Operation, T>>(); });
}

template <typename Operation>
RowLoop BinaryRow(DataType type) {
  return VisitNumber<Operation::kSignMatters>(type, []<typename T>(T) {
    return Vectorize<BinaryLoop<Operation, T>>();
  });
}

// For an operation on the float types alone.
template <typename Operation>
RowLoop UnaryFloatRow(DataType type) {
  return VisitFloat(
      type, []<typename T>(T) { return Vectorize<UnaryLoop<Operation, T>>(); });
}

}  // namespace kernels
}  // namespace opforge

#endif  // OPFORGE_OP_IMPL_COMMON_ROW_FUNCTIONS_H_
