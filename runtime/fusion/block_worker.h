#ifndef OPFORGE_RUNTIME_FUSION_BLOCK_WORKER_H_
#define OPFORGE_RUNTIME_FUSION_BLOCK_WORKER_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/tensors/dense_tensor.h"
#include "runtime/execution/frame.h"
#include "runtime/fusion/region_plan.h"

namespace opforge {

// What the workers of one run of a region share.
struct RegionJob {
  int64_t rows = 0;
  int64_t block_rows = 0;
  // The region's inputs, with its own copy of each target.
  std::vector<const Tensor*> inputs;
  // Where each result goes. It is null for a target, and before the first block
  // has shown the result's dims.
  std::vector<Tensor*> outputs;
};

// Some rows of a target, from `begin` up to `end`.
struct TargetRange {
  int64_t begin;
  int64_t end;
};

// Runs blocks of a region on one thread.
class BlockWorker final : private OutputPlaces {
 public:
  // `captures` are those of the plan's blocked program.
  BlockWorker(const RegionPlan& plan, Allocator& allocator,
              absl::Span<const Tensor* const> captures);

  // Call these around the blocks of one run. `job` lives until End().
  absl::Status Begin(const RegionJob& job);
  void End(bool keep_buffers);

  // Runs one block, and leaves its results in results().
  absl::Status RunBlock(int64_t first, int64_t count);
  absl::Span<const Tensor> results() const { return results_; }
  // Copies those results to their rows of the job's outputs.
  void StoreBlock(int64_t first, int64_t count);

  // Runs and stores the rows from `begin` up to `end`.
  absl::Status RunRows(int64_t begin, int64_t end);
  // Runs and stores those rows, from `begin` on, that update `owned`.
  absl::Status RunOwnedRows(int64_t begin, TargetRange owned);

 private:
  // Runs the first `count` of `rows`. The others are only looked ahead at.
  absl::Status RunPickedRows(absl::Span<const int64_t> rows, int64_t count);
  absl::Status RunFrame(int64_t count, OutputPlaces* places);
  // These let a block write straight to its rows of the outputs.
  bool Has(int index) const override { return job_->outputs[index] != nullptr; }
  absl::StatusOr<Tensor> Take(int index, DataType dtype,
                              absl::Span<const int64_t> dims) override;
  absl::Status CheckResult(size_t index, int64_t count) const;

  const RegionPlan& plan_;
  Workspace workspace_;
  Frame frame_;
  const RegionJob* job_ = nullptr;
  // For each input of the frame: this worker's view of a target, its copy of a
  // shape, or else nothing.
  std::vector<Tensor> inputs_;
  // Between runs, what counts the holders of each view of a target.
  std::vector<std::shared_ptr<const void>> counts_;
  // The picked rows of each input, end to end.
  std::vector<Tensor> packed_;
  std::vector<Tensor> results_;
  // The rows of the block at hand, where they lie together.
  int64_t first_row_ = 0;
  int64_t num_rows_ = 0;
  std::vector<int64_t> picked_;
};

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_FUSION_BLOCK_WORKER_H_
