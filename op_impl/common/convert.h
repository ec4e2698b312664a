#ifndef OPFORGE_OP_IMPL_COMMON_CONVERT_H_
#define OPFORGE_OP_IMPL_COMMON_CONVERT_H_

// Conversions among kComputedTypes, as Cast defines them, and ways to compute
// in another type than the one that is stored.

#include <array>
#include <cstdint>
#include <functional>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/kernel.h"
#include "graph/tensors/data_type.h"
#include "graph/tensors/dense_tensor.h"
#include "op_impl/common/element_loop.h"

namespace opforge {
inline namespace kernels {

// How many elements a kernel holds at once on the way to or from another type.
inline constexpr int64_t kStagedElements = 512;

ElementRow ConvertingRow(DataType from, DataType to);

// `input` itself if it has that type already.
absl::StatusOr<Tensor> Converted(const Tensor& input, DataType type,
                                 Allocator& allocator, ThreadPool& threads);
inline absl::StatusOr<Tensor> Converted(const Tensor& input, DataType type,
                                        const KernelContext& context) {
  return Converted(input, type, context.allocator(), context.threads());
}

// Adapts `row`, which reads and writes `type`, to operands of other types. A
// bool output is written as it is.
ElementRow InType(DataType type, absl::Span<const Operand> inputs,
                  DataType output, ElementRow row);

// The elements of a node's first inputs and outputs. Null for one left out.
struct Elements {
  template <typename T>
  const T* input(int index) const {
    return static_cast<const T*>(inputs[index]);
  }
  template <typename T>
  T* output(int index) const {
    return static_cast<T*>(outputs[index]);
  }

  std::array<const void*, 5> inputs = {};
  std::array<void*, 5> outputs = {};
};
using Computation =
    std::function<absl::Status(const Elements&, KernelContext&)>;

// Gives `compute` the first `num_inputs` inputs and `num_outputs` outputs as
// `type`. Those that have another type go through a converted copy.
Kernel::Function PrepareInType(const PrepareContext& context, DataType type,
                               int num_inputs, int num_outputs,
                               Computation compute);

}  // namespace kernels
}  // namespace opforge

#endif  // OPFORGE_OP_IMPL_COMMON_CONVERT_H_
