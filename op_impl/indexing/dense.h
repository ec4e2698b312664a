#ifndef OPFORGE_OP_IMPL_INDEXING_DENSE_H_
#define OPFORGE_OP_IMPL_INDEXING_DENSE_H_

// The gather and the scatter that every dense indexing op comes down to.

#include "absl/status/status.h"
#include "graph/base/allocator.h"
#include "graph/base/thread_pool.h"
#include "graph/tensors/dense_tensor.h"
#include "op_impl/common/combine.h"
#include "op_impl/indexing/lookups.h"

namespace opforge::indexing {

// Fills `output` with one slice of `data` for each lookup.
absl::Status Gather(const Lookups& lookups, const Tensor& data, Tensor& output,
                    ThreadPool& threads);
absl::Status ReferenceGather(const Lookups& lookups, const Tensor& data,
                             Tensor& output);

struct ScatterOperands {
  bool in_place() const {
    return data != nullptr && data->data() == output.data();
  }

  // What `output` starts as; null for zeros. The two may share their elements,
  // and then a failure leaves them as they were.
  const Tensor* data;
  const Tensor& updates;
  Reduction reduction;
  Tensor& output;
};

// Applies one slice of the updates for each lookup, as if in order.
absl::Status Scatter(const Lookups& lookups, const ScatterOperands& operands,
                     ThreadPool& threads, Allocator& allocator);
absl::Status ReferenceScatter(const Lookups& lookups,
                              const ScatterOperands& operands);

// Makes each element of `output` the mean of that of `data` and its updates.
// The type is a real number, and the policy ignores no index.
absl::Status ScatterMean(const Lookups& lookups, const Tensor& data,
                         const Tensor& updates, Tensor& output);

// What CheckIndices does, at full speed.
absl::Status CheckIndicesQuickly(const Lookups& lookups, ThreadPool& threads);

}  // namespace opforge::indexing

#endif  // OPFORGE_OP_IMPL_INDEXING_DENSE_H_
