#ifndef OPFORGE_OP_IMPL_INDEXING_PARTITIONS_H_
#define OPFORGE_OP_IMPL_INDEXING_PARTITIONS_H_

#include <cstdint>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph/kernel.h"
#include "graph/tensors/dense_tensor.h"
#include "op_impl/common/parallel.h"

namespace opforge::indexing {

// One ragged dim, as int64 splits.
struct Partition {
  Range EntriesOf(int64_t row) const { return {splits[row], splits[row + 1]}; }

  // Checked from the first to the last of `rows`.
  const int64_t* splits = nullptr;
  // The rows that the level above reaches, and the entries that they cover.
  Range rows = {0, 0};
  Range entries = {0, 0};
  int64_t longest_row = 0;
  // Holds `splits`, where the input had another form.
  Tensor converted;
};
using Partitions = absl::InlinedVector<Partition, 3>;

// Reads and checks the inputs in `range`, which partition `num_values` values.
// `types` is as RaggedTensorToTensor takes it, or empty if all are splits.
absl::StatusOr<Partitions> ReadPartitions(const KernelContext& context,
                                          PortRange range,
                                          absl::Span<const std::string> types,
                                          int64_t num_values);

}  // namespace opforge::indexing

#endif  // OPFORGE_OP_IMPL_INDEXING_PARTITIONS_H_
