#ifndef OPFORGE_GRAPH_EVALUATE_H_
#define OPFORGE_GRAPH_EVALUATE_H_

#include <algorithm>
#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/ir/node.h"
#include "graph/kernel.h"
#include "graph/tensors/dense_tensor.h"
#include "graph/tensors/value_type.h"

#pragma GCC visibility push(default)

namespace opforge {

// Says which kernels may be chosen. An empty filter allows all.
using KernelFilter = std::function<bool(const Kernel&)>;

// The best kernel for a verified node of these types, or null.
const Kernel* SelectKernel(const Node& node,
                           absl::Span<const ValueType* const> inputs,
                           absl::Span<const ValueType> outputs,
                           const KernelFilter& filter = {});

// Runs `rules` on real tensors, and gives the inputs whose elements they read.
// `outputs` come with their element types.
absl::StatusOr<InputSet> SizeOutputs(const Node& node,
                                     absl::Span<const Rule> rules,
                                     absl::Span<const Tensor* const> inputs,
                                     absl::Span<ValueType> outputs);

// Whether the sizes agree with all that is known of the shape.
inline bool Fits(absl::Span<const int64_t> sizes, const Shape& shape) {
  if (!shape.has_rank()) return true;
  return std::equal(sizes.begin(), sizes.end(), shape.dims().begin(),
                    shape.dims().end(), [](int64_t size, Dim dim) {
                      return dim.value() == size || !dim.is_constant();
                    });
}

inline bool Fits(const Tensor& tensor, const ValueType& type) {
  return tensor.dtype() == type.dtype &&
         (tensor.is_array() ? Fits(tensor.dims(), type.shape)
                            : !type.is_tensor());
}

// The error for an output that does not fit the type that the shape rule gave.
absl::Status Misfit(const Kernel& kernel, int index, const Tensor& output,
                    const ValueType& type);

// Runs `kernel` where the shape rule has given `output_types` for these very
// inputs, and checks that it produced them.
absl::Status RunKernel(const Node& node, const Kernel& kernel,
                       absl::Span<const Tensor* const> inputs,
                       absl::Span<const ValueType> output_types,
                       absl::Span<Tensor> outputs,
                       const KernelResources& resources = {});

// Runs the shape rule on `inputs`, and then `kernel`. `inputs` have the element
// types that the node was verified with, and `output_dtypes` are those that it
// was found to give. The message leaves naming the node to the caller.
absl::Status EvaluateNode(const Node& node, const Kernel& kernel,
                          absl::Span<const Tensor* const> inputs,
                          absl::Span<const DataType> output_dtypes,
                          absl::Span<Tensor> outputs,
                          const KernelResources& resources = {});

// Runs a kernel that was written for `rules`, which the op no longer has. It
// fails unless they accept the inputs, and agree with the op's present rule.
absl::Status RunAfterOwnRules(const Kernel& kernel,
                              absl::Span<const Rule> rules,
                              KernelContext& context);

// "data is float32[2, 3], indices is int64[4, 3]".
std::string DescribeInputs(const Node& node,
                           absl::Span<const ValueType* const> inputs);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_EVALUATE_H_
