#ifndef OPFORGE_OP_IMPL_INDEXING_RAGGED_H_
#define OPFORGE_OP_IMPL_INDEXING_RAGGED_H_

// What the kernels on ragged tensors share.

#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "graph/kernel.h"
#include "graph/tensors/data_type.h"
#include "graph/tensors/dense_tensor.h"
#include "op_impl/common/parallel.h"
#include "op_impl/indexing/simd.h"

namespace opforge::indexing {

// Checks the entries of the splits in `input` that describe `rows`, against a
// next level of `limit` entries. Gives the entries that those rows cover.
absl::StatusOr<Range> CheckSplits(const KernelContext& context, int input,
                                  Range rows, int64_t limit);

// The error for an output that is too long for splits of type `dtype`.
absl::Status SplitsOverflow(DataType dtype);

// Adds `more` to a running count of entries, unless splits of type `dtype`
// could not hold the sum.
absl::Status AddToSplit(DataType dtype, int64_t more, int64_t& total);

// Writes runs of bytes end to end. It holds them back to copy many at once.
class RunWriter {
 public:
  RunWriter(std::byte* to, const RunLimits& limits)
      : to_(to), limits_(limits) {}
  RunWriter(const RunWriter&) = delete;
  RunWriter& operator=(const RunWriter&) = delete;
  ~RunWriter() { Flush(); }

  void Append(const std::byte* from, int64_t size) {
    runs_[count_++] = {from, size};
    if (count_ == std::ssize(runs_)) Flush();
  }

 private:
  void Flush() {
    to_ = CopyRuns(runs_.data(), count_, to_, limits_);
    count_ = 0;
  }

  std::byte* to_;
  RunLimits limits_;
  int count_ = 0;
  std::array<Run, 512> runs_;
};

}  // namespace opforge::indexing

#endif  // OPFORGE_OP_IMPL_INDEXING_RAGGED_H_
