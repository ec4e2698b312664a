#include "runtime/fusion/region_runner.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/cleanup/cleanup.h"
#include "graph/base/out_of_memory.h"
#include "graph/status.h"
#include "runtime/execution/frame.h"
#include "runtime/fusion/block_worker.h"
#include "runtime/fusion/pick_rows.h"

namespace opforge {
namespace {

using Role = RowUse::Role;

// A few tensors of this size fit a core's own cache together.
constexpr int64_t kBlockBytes = int64_t{256} << 10;
// A matrix product works on tiles whose rows divide this.
constexpr int64_t kBlockRowUnit = 48;
constexpr int64_t kMostBlockRows = 4032;
// The first block shows the dims of the outputs, and is then copied to them.
constexpr int64_t kFirstBlockRows = 48;
// A chain is quicker than its nodes even on this few rows.
constexpr int64_t kFewestChainRows = 16;
// Less work than this, in bytes written, is not worth handing to a thread.
constexpr int64_t kLeastTaskWork = int64_t{512} << 10;
// Each thread looks at the index of every row, which is all the work there is
// where rows are narrower than this.
constexpr int64_t kLeastOwnedRowWork = 32;

// One frame's state for one region.
class RegionRunner {
 public:
  RegionRunner(const RegionPlan& plan, Workspace& workspace,
               absl::Span<const Tensor* const> inputs)
      : plan_(plan),
        workspace_(workspace),
        inputs_(inputs),
        targets_(plan.roles.size()),
        results_(plan.target_of_result.size()) {}

  absl::Status Run(KernelContext& context) {
    const absl::Cleanup drop_targets = [this] {
      for (Tensor& target : targets_) workspace_.pool.Recycle(target);
    };
    if (!ChooseBlocks()) return RunUnfused(context);
    absl::Status status = CatchOutOfMemory([&] { return RunBlocks(context); });
    for (const auto& worker : workers_) worker->End(workspace_.keeps_buffers);
    if (status.ok() || absl::IsResourceExhausted(status)) return status;
    // A block's error counts rows from the block's first, so find it again.
    // If there is none, the blocks have still spoilt any target.
    absl::Status exact = RunUnfused(context);
    return exact.ok() && HasTarget() ? status : exact;
  }

 private:
  // The number of rows, if all the inputs that have rows agree on it.
  std::optional<int64_t> CountRows() const {
    std::optional<int64_t> rows;
    for (size_t i = 0; i < plan_.roles.size(); ++i) {
      const Tensor& input = *inputs_[i];
      if (plan_.roles[i] == Role::kTarget) continue;
      if (input.rank() == 0 || input.num_elements() == 0) return std::nullopt;
      const bool is_shape = plan_.roles[i] == Role::kShape;
      const int64_t count = is_shape ? input.IntAt(0) : input.dim(0);
      // A Reshape's 0 or -1 leaves the rows as they are.
      if (count <= 0) continue;
      if (count != rows.value_or(count)) return std::nullopt;
      rows = count;
    }
    return rows;
  }

  // Only a guide to the size of blocks, so it guesses what it cannot find.
  int64_t Estimate(Dim size) const {
    constexpr int64_t kGuess = 64;
    const Dim known = Substitute(size, [&](const DimExpr& symbol) -> Dim {
      const auto found = plan_.symbols.find(&symbol);
      if (found == plan_.symbols.end()) return kGuess;
      const auto [input, axis] = found->second;
      return axis < inputs_[input]->rank() ? inputs_[input]->dim(axis) : kGuess;
    });
    return known.is_constant() ? std::max<int64_t>(known.value(), 1) : kGuess;
  }

  // False where the nodes are better run whole.
  bool ChooseBlocks() {
    job_.rows = CountRows().value_or(0);
    if (job_.rows < 2) return false;
    int64_t widest = 1;
    for (const Dim bytes : plan_.block_row_bytes) {
      widest = std::max(widest, Estimate(bytes));
    }
    job_.block_rows = std::min(kBlockBytes / widest, kMostBlockRows);
    if (job_.block_rows > kBlockRowUnit) {
      job_.block_rows -= job_.block_rows % kBlockRowUnit;
    }
    work_per_row_ = Estimate(plan_.work_per_row);
    const int64_t fewest = plan_.has_chain
                               ? std::min(kFewestChainRows, job_.block_rows)
                               : job_.block_rows;
    if (job_.block_rows == 0 || job_.rows <= fewest) return false;
    // Blocks would write to a donated input before all indices are checked.
    for (size_t i = 0; i < plan_.roles.size(); ++i) {
      if (plan_.roles[i] == Role::kTarget &&
          workspace_.IsDonated(*inputs_[i])) {
        return false;
      }
    }
    return true;
  }

  absl::Status RunUnfused(KernelContext& context) {
    if (unfused_ == nullptr) {
      unfused_ = std::make_unique<Frame>(plan_.unfused, workspace_);
    }
    for (size_t i = 0; i < plan_.unfused_inputs.size(); ++i) {
      const size_t input = plan_.unfused_inputs[i];
      const bool is_taken =
          input < targets_.size() && targets_[input].has_value();
      unfused_->inputs()[i] = is_taken
                                  ? targets_[input]
                                  : context.TakeInput(static_cast<int>(input));
    }
    OPFORGE_RETURN_IF_ERROR(unfused_->Run(
        absl::MakeSpan(results_), {.result_places = context.output_places()}));
    for (size_t i = 0; i < results_.size(); ++i) {
      context.SetOutput(static_cast<int>(i), std::move(results_[i]));
    }
    return absl::OkStatus();
  }

  absl::Status RunBlocks(KernelContext& context) {
    OPFORGE_RETURN_IF_ERROR(TakeTargets(context));
    OPFORGE_RETURN_IF_ERROR(StartWorker(0));
    OPFORGE_ASSIGN_OR_RETURN(const int64_t begin, AllocateOutputs(context));
    const int tasks = CountTasks();
    OPFORGE_RETURN_IF_ERROR(tasks == 1 ? workers_[0]->RunRows(begin, job_.rows)
                                       : RunInParallel(begin, tasks));
    for (size_t i = 0; i < results_.size(); ++i) {
      const int target = plan_.target_of_result[i];
      if (target >= 0) context.SetOutput(static_cast<int>(i), targets_[target]);
    }
    return absl::OkStatus();
  }

  absl::Status TakeTargets(KernelContext& context) {
    job_.inputs.assign(inputs_.begin(), inputs_.end());
    job_.outputs.assign(results_.size(), nullptr);
    for (int i = 0; i < std::ssize(results_); ++i) {
      const int index = plan_.target_of_result[i];
      if (index < 0) continue;
      Tensor& target = targets_[index] = context.TakeInput(index);
      if (!target.is_exclusive()) {
        OPFORGE_ASSIGN_OR_RETURN(Tensor * copy,
                                 context.Allocate(i, target.dims()));
        std::copy_n(target.data(), target.num_bytes(), copy->mutable_data());
        target = std::move(*copy);
      }
      job_.inputs[index] = &target;
    }
    return absl::OkStatus();
  }

  absl::Status StartWorker(size_t index) {
    if (index == workers_.size()) {
      workers_.push_back(std::make_unique<BlockWorker>(
          plan_, workspace_.allocator, inputs_.subspan(plan_.roles.size())));
    }
    return workers_[index]->Begin(job_);
  }

  // Runs the first block to learn their dims, and gives the number of its rows.
  absl::StatusOr<int64_t> AllocateOutputs(KernelContext& context) {
    if (!absl::c_linear_search(plan_.target_of_result, -1)) return 0;
    const int64_t count =
        std::min({kFirstBlockRows, job_.block_rows, job_.rows});
    BlockWorker& worker = *workers_[0];
    OPFORGE_RETURN_IF_ERROR(worker.RunBlock(0, count));
    for (size_t i = 0; i < results_.size(); ++i) {
      if (plan_.target_of_result[i] >= 0) continue;
      const absl::Span<const int64_t> block = worker.results()[i].dims();
      Sizes dims(block.begin(), block.end());
      dims[0] = job_.rows;
      OPFORGE_ASSIGN_OR_RETURN(job_.outputs[i],
                               context.Allocate(static_cast<int>(i), dims));
    }
    worker.StoreBlock(0, count);
    return count;
  }

  // The rows that every target has, if threads can divide them. Otherwise 0.
  int64_t OwnableTargetRows() const {
    if (plan_.target_index < 0 || work_per_row_ < kLeastOwnedRowWork ||
        !CanPickRows(*inputs_[plan_.target_index])) {
      return 0;
    }
    std::optional<int64_t> rows;
    for (const Tensor& target : targets_) {
      if (!target.has_value()) continue;
      if (target.dim(0) != rows.value_or(target.dim(0))) return 0;
      rows = target.dim(0);
    }
    return rows.value_or(0);
  }

  bool HasTarget() const {
    return absl::c_linear_search(plan_.roles, Role::kTarget);
  }

  int CountTasks() const {
    if (HasTarget() && OwnableTargetRows() == 0) return 1;
    const int64_t rows_each =
        std::max(kLeastTaskWork / work_per_row_, job_.block_rows / 4 + 1);
    return static_cast<int>(std::clamp<int64_t>(
        job_.rows / rows_each, 1, workspace_.threads.num_threads()));
  }

  // Without a target, each task takes a stretch of the rows. With one, each
  // owns a range of the target and takes the rows that update it, in order.
  absl::Status RunInParallel(int64_t begin, int tasks) {
    for (int task = 1; task < tasks; ++task) {
      OPFORGE_RETURN_IF_ERROR(StartWorker(task));
    }
    const bool owns = HasTarget();
    if (owns) {
      const Tensor& index = *inputs_[plan_.target_index];
      BalanceRanges(
          {index, index.num_elements() / job_.rows, OwnableTargetRows()}, tasks,
          cuts_);
    } else {
      const int64_t unit = std::min(kFirstBlockRows, job_.block_rows);
      const int64_t units = (job_.rows - begin) / unit;
      cuts_.resize(tasks + 1);
      for (int task = 0; task < tasks; ++task) {
        cuts_[task] = begin + units * task / tasks * unit;
      }
      cuts_[tasks] = job_.rows;
    }
    statuses_.resize(tasks);
    workspace_.threads.Run(tasks, [&](int task) {
      BlockWorker& worker = *workers_[task];
      statuses_[task] = CatchOutOfMemory([&] {
        return owns ? worker.RunOwnedRows(begin, {cuts_[task], cuts_[task + 1]})
                    : worker.RunRows(cuts_[task], cuts_[task + 1]);
      });
    });
    for (const absl::Status& status : statuses_)
      OPFORGE_RETURN_IF_ERROR(status);
    return absl::OkStatus();
  }

  const RegionPlan& plan_;
  Workspace& workspace_;
  absl::Span<const Tensor* const> inputs_;
  std::unique_ptr<Frame> unfused_;
  std::vector<std::unique_ptr<BlockWorker>> workers_;

  // The rest is of the run at hand, and is kept only to spare allocations.
  RegionJob job_;
  int64_t work_per_row_ = 0;
  // By input.
  std::vector<Tensor> targets_;
  std::vector<Tensor> results_;
  std::vector<int64_t> cuts_;
  std::vector<absl::Status> statuses_;
};

class RegionRoutine final : public Routine {
 public:
  explicit RegionRoutine(RegionPlan plan) : plan_(std::move(plan)) {}

  Kernel::Function Start(
      Workspace& workspace,
      absl::Span<const Tensor* const> inputs) const override {
    return [runner = std::make_shared<RegionRunner>(plan_, workspace, inputs)](
               KernelContext& context) { return runner->Run(context); };
  }

 private:
  RegionPlan plan_;
};

}  // namespace

std::shared_ptr<const Routine> MakeRegionRoutine(RegionPlan plan) {
  return std::make_shared<RegionRoutine>(std::move(plan));
}

}  // namespace opforge
