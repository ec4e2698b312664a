#ifndef OPFORGE_OP_IMPL_PLUMBING_ROW_FUNCTIONS_H_
#define OPFORGE_OP_IMPL_PLUMBING_ROW_FUNCTIONS_H_

// Makes row functions of operations on one element, and runs them for a node.

#include <cstdint>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/kernel.h"
#include "op_impl/common/element_types.h"
#include "op_impl/common/vectorized.h"
#include "op_impl/plumbing/broadcast.h"
#include "op_impl/plumbing/operations.h"

namespace opforge::onnx::plumbing {

template <typename Operation, typename T>
void UnaryLoop(RowInputs inputs, void* output, int64_t count) {
  const auto* x = static_cast<const T*>(inputs[0]);
  auto* y = static_cast<T*>(output);
  OPFORGE_INDEPENDENT_TURNS
  for (int64_t i = 0; i < count; ++i) y[i] = Operation::Of(x[i]);
}

template <typename Operation, typename T>
void BinaryLoop(RowInputs inputs, void* output, int64_t count) {
  const auto* a = static_cast<const T*>(inputs[0]);
  const auto* b = static_cast<const T*>(inputs[1]);
  auto* c = static_cast<decltype(Operation::Of(*a, *b))*>(output);
  OPFORGE_INDEPENDENT_TURNS
  for (int64_t i = 0; i < count; ++i) c[i] = Operation::Of(a[i], b[i]);
}

template <typename Operation, typename T>
constexpr RowFunction kUnaryRow = Vectorized<UnaryLoop<Operation, T>>;
template <typename Operation, typename T>
constexpr RowFunction kBinaryRow = Vectorized<BinaryLoop<Operation, T>>;

template <typename Operation>
RowFunction BinaryRow(DataType type) {
  return VisitNumber<Operation::kSignMatters>(
      type, []<typename T>(T) { return kBinaryRow<Operation, T>; });
}

// Mod uses these too, and they are compiled once.
extern template RowFunction BinaryRow<Minus>(DataType type);
extern template RowFunction BinaryRow<Times>(DataType type);

// BroadcastRows, where `row` sees half floats as floats.
void ComputeRows(absl::Span<const Tensor* const> inputs, Tensor& output,
                 ThreadPool& threads, RowFunctionRef row);

// The same, into the node's output.
absl::Status Compute(KernelContext& context,
                     absl::Span<const Tensor* const> inputs,
                     RowFunctionRef row);

}  // namespace opforge::onnx::plumbing

#endif  // OPFORGE_OP_IMPL_PLUMBING_ROW_FUNCTIONS_H_
