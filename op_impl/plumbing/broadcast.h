#ifndef OPFORGE_OP_IMPL_PLUMBING_BROADCAST_H_
#define OPFORGE_OP_IMPL_PLUMBING_BROADCAST_H_

// The one loop behind every elementwise op.

#include <array>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "graph/base/thread_pool.h"
#include "graph/kernel.h"
#include "graph/tensors/dense_tensor.h"
#include "op_impl/common/arguments.h"
#include "op_impl/plumbing/loop_nest.h"

namespace opforge::onnx::plumbing {

using RowInputs = std::array<const void*, kMaxInputs>;

// Computes `count` neighbouring outputs from as many of each input. The output
// may be the very same memory as an input.
using RowFunction = void (*)(RowInputs inputs, void* output, int64_t count);
using RowFunctionRef = absl::FunctionRef<void(RowInputs, void*, int64_t)>;

// Fills `output` by calls to `row`. An input that is broadcast is first laid
// out in a small buffer, so each operation needs just its contiguous loop.
void BroadcastRows(absl::Span<const Tensor* const> inputs, Tensor& output,
                   ThreadPool& threads, RowFunctionRef row);

}  // namespace opforge::onnx::plumbing

#endif  // OPFORGE_OP_IMPL_PLUMBING_BROADCAST_H_
