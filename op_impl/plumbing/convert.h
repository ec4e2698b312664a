#ifndef OPFORGE_OP_IMPL_PLUMBING_CONVERT_H_
#define OPFORGE_OP_IMPL_PLUMBING_CONVERT_H_

// Conversions among kComputedTypes, as Cast defines them.

#include <cstdint>

#include "absl/status/statusor.h"
#include "graph/kernel.h"
#include "graph/tensors/data_type.h"
#include "graph/tensors/dense_tensor.h"

namespace opforge::onnx::plumbing {

// How many floats a kernel holds at once on the way to or from half floats.
inline constexpr int64_t kStagedFloats = 512;

// Converts `count` neighbouring elements.
void ConvertElements(DataType from_type, const void* from, DataType to_type,
                     void* to, int64_t count);

// Gives the node `result` as its output, in the output's element type.
absl::Status SetConvertedOutput(KernelContext& context, const Tensor& result);

// `input` itself if it has that type already.
absl::StatusOr<Tensor> Converted(const Tensor& input, DataType type,
                                 const KernelContext& context);

}  // namespace opforge::onnx::plumbing

#endif  // OPFORGE_OP_IMPL_PLUMBING_CONVERT_H_
