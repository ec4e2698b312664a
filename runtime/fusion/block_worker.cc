#include "runtime/fusion/block_worker.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "graph/status.h"
#include "runtime/chains/chain.h"
#include "runtime/fusion/pick_rows.h"

namespace opforge {
namespace {

using Role = RowUse::Role;

Sizes WithRows(const Tensor& tensor, int64_t rows) {
  Sizes dims(tensor.dims().begin(), tensor.dims().end());
  dims[0] = rows;
  return dims;
}

int64_t ElementsInRow(const Tensor& tensor) {
  int64_t count = 1;
  for (const int64_t dim : tensor.dims().subspan(1)) count *= dim;
  return count;
}
int64_t BytesInRow(const Tensor& tensor) {
  return ElementsInRow(tensor) * ElementBytes(tensor.dtype());
}

Tensor RowsOf(const Tensor& tensor, int64_t first, int64_t count) {
  return tensor.BorrowPart(first * ElementsInRow(tensor),
                           WithRows(tensor, count));
}

}  // namespace

BlockWorker::BlockWorker(const RegionPlan& plan, Allocator& allocator,
                         absl::Span<const Tensor* const> captures)
    : plan_(plan),
      workspace_(allocator, ThreadPool::Inline(),
                 std::numeric_limits<size_t>::max()),
      frame_(plan.blocked, workspace_, captures),
      inputs_(plan.roles.size()),
      counts_(inputs_.size()),
      packed_(inputs_.size()),
      results_(plan.target_of_result.size()) {}

absl::Status BlockWorker::Begin(const RegionJob& job) {
  job_ = &job;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Tensor& input = *job.inputs[i];
    if (plan_.roles[i] == Role::kShape) {
      OPFORGE_ASSIGN_OR_RETURN(inputs_[i], input.Clone(workspace_.pool));
    } else if (plan_.roles[i] == Role::kTarget) {
      // Each worker is the only holder of its view, so kernels may write to it.
      if (counts_[i] == nullptr) counts_[i] = std::make_shared<char>();
      inputs_[i] = input.BorrowPart(0, input.dims());
      BufferPool::SwapOwner(inputs_[i], counts_[i]);
    }
  }
  return absl::OkStatus();
}

void BlockWorker::End(bool keep_buffers) {
  frame_.Clear();
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (plan_.roles[i] == Role::kTarget)
      BufferPool::SwapOwner(inputs_[i], counts_[i]);
    workspace_.pool.Recycle(inputs_[i]);
    workspace_.pool.Recycle(packed_[i]);
  }
  for (Tensor& result : results_) workspace_.pool.Recycle(result);
  if (!keep_buffers) workspace_.pool.Clear();
}

absl::Status BlockWorker::RunBlock(int64_t first, int64_t count) {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (plan_.roles[i] != Role::kRows) continue;
    frame_.inputs()[i] = RowsOf(*job_->inputs[i], first, count);
  }
  first_row_ = first;
  num_rows_ = count;
  workspace_.rows_after_block = job_->rows - first - count;
  return RunFrame(count, this);
}

absl::StatusOr<Tensor> BlockWorker::Take(int index, DataType dtype,
                                         absl::Span<const int64_t> dims) {
  Tensor rows = RowsOf(*job_->outputs[index], first_row_, num_rows_);
  if (rows.dtype() != dtype || rows.dims() != dims) return Tensor();
  return rows;
}

absl::Status BlockWorker::RunFrame(int64_t count, OutputPlaces* places) {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (plan_.roles[i] == Role::kTarget) {
      frame_.inputs()[i] = std::move(inputs_[i]);
    } else if (plan_.roles[i] == Role::kShape) {
      if (job_->inputs[i]->IntAt(0) == job_->rows) {
        inputs_[i].mutable_data<int64_t>()[0] = count;
      }
      frame_.inputs()[i] = inputs_[i].BorrowPart(0, inputs_[i].dims());
    }
  }
  OPFORGE_RETURN_IF_ERROR(
      frame_.Run(absl::MakeSpan(results_), {.result_places = places}));
  for (size_t i = 0; i < results_.size(); ++i) {
    OPFORGE_RETURN_IF_ERROR(CheckResult(i, count));
    const int target = plan_.target_of_result[i];
    if (target >= 0) inputs_[target] = std::exchange(results_[i], Tensor());
  }
  return absl::OkStatus();
}

absl::Status BlockWorker::CheckResult(size_t index, int64_t count) const {
  const Tensor& result = results_[index];
  const Tensor* output = job_->outputs[index];
  const int target = plan_.target_of_result[index];
  const bool fits =
      target >= 0 ? result.data() == job_->inputs[target]->data()
                  : result.rank() > 0 && result.dim(0) == count &&
                        (output == nullptr ||
                         result.dims().subspan(1) == output->dims().subspan(1));
  if (fits) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat("the fused region that ends with ",
                   plan_.blocked.steps.back().node().Describe(),
                   " does not work by rows as the row rules of its ops say"));
}

void BlockWorker::StoreBlock(int64_t first, int64_t count) {
  for (size_t i = 0; i < results_.size(); ++i) {
    Tensor* output = job_->outputs[i];
    if (output == nullptr) continue;
    const int64_t width = BytesInRow(*output);
    std::byte* destination = output->mutable_data() + first * width;
    if (results_[i].data() != destination) {
      std::copy_n(results_[i].data(), count * width, destination);
    }
    workspace_.pool.Recycle(results_[i]);
  }
}

absl::Status BlockWorker::RunRows(int64_t begin, int64_t end) {
  for (int64_t first = begin; first < end; first += job_->block_rows) {
    const int64_t count = std::min(job_->block_rows, end - first);
    OPFORGE_RETURN_IF_ERROR(RunBlock(first, count));
    StoreBlock(first, count);
  }
  return absl::OkStatus();
}

absl::Status BlockWorker::RunOwnedRows(int64_t begin, TargetRange owned) {
  constexpr int64_t kScanned = 1024;
  const Tensor& index = *job_->inputs[plan_.target_index];
  const int target = *std::max_element(plan_.target_of_result.begin(),
                                       plan_.target_of_result.end());
  const RowKeys keys = {index, ElementsInRow(index),
                        job_->inputs[target]->dim(0)};
  const int64_t block = job_->block_rows;
  picked_.resize(block + kMostRowsAhead + kScanned + kPickSlack);
  int64_t count = 0;
  for (int64_t next = begin; next < job_->rows;) {
    const int64_t end = std::min(next + kScanned, job_->rows);
    count += PickRows(keys, next, end, owned.begin, owned.end, &picked_[count]);
    next = end;
    int64_t done = 0;
    while (count - done >= (next < job_->rows ? block + kMostRowsAhead : 1)) {
      const int64_t size = std::min(block, count - done);
      OPFORGE_RETURN_IF_ERROR(RunPickedRows(
          absl::MakeConstSpan(&picked_[done],
                              std::min(size + kMostRowsAhead, count - done)),
          size));
      done += size;
    }
    if (done > 0) {
      std::copy(picked_.begin() + done, picked_.begin() + count,
                picked_.begin());
      count -= done;
    }
  }
  return absl::OkStatus();
}

absl::Status BlockWorker::RunPickedRows(absl::Span<const int64_t> rows,
                                        int64_t count) {
  // Sorted indices pick rows that lie together.
  if (rows[count - 1] - rows[0] == count - 1) {
    return RunRows(rows[0], rows[0] + count);
  }
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (plan_.roles[i] != Role::kRows) continue;
    const Tensor& input = *job_->inputs[i];
    if (!packed_[i].has_value()) {
      OPFORGE_ASSIGN_OR_RETURN(
          packed_[i],
          Tensor::Allocate(input.dtype(),
                           WithRows(input, job_->block_rows + kMostRowsAhead),
                           workspace_.pool));
    }
    PackRows(input.data(), rows, BytesInRow(input), packed_[i].mutable_data());
    frame_.inputs()[i] = RowsOf(packed_[i], 0, count);
  }
  workspace_.rows_after_block = std::ssize(rows) - count;
  OPFORGE_RETURN_IF_ERROR(RunFrame(count, nullptr));
  for (size_t i = 0; i < results_.size(); ++i) {
    Tensor* output = job_->outputs[i];
    if (output == nullptr) continue;
    const int64_t width = BytesInRow(*output);
    for (int64_t row = 0; row < count; ++row) {
      std::copy_n(results_[i].data() + row * width, width,
                  output->mutable_data() + rows[row] * width);
    }
    workspace_.pool.Recycle(results_[i]);
  }
  return absl::OkStatus();
}

}  // namespace opforge
