#ifndef OPFORGE_RUNTIME_EXECUTION_FRAME_H_
#define OPFORGE_RUNTIME_EXECUTION_FRAME_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/kernel.h"
#include "graph/tensors/dense_tensor.h"
#include "runtime/execution/buffer_pool.h"
#include "runtime/execution/program.h"
#include "runtime/execution/step_plans.h"
#include "runtime/profile.h"

namespace opforge {

// What a frame shares with the frames nested in it.
struct Workspace {
  Workspace(Allocator& allocator, ThreadPool& threads, size_t largest_pooled)
      : allocator(allocator),
        threads(threads),
        pool(allocator, largest_pooled) {}

  // Whether `tensor` lies in an input that the caller has donated.
  bool IsDonated(const Tensor& tensor) const;

  Allocator& allocator;
  ThreadPool& threads;
  BufferPool pool;
  // Whether pools may keep their buffers from one run to the next.
  bool keeps_buffers = true;

  // The rest is of the run at hand.

  // In a fused region: how many more rows follow the block's in the memory of
  // each input, for a step to look ahead at.
  int64_t rows_after_block = 0;
  // Null, or asked between steps whether to give up.
  const std::function<bool()>* should_stop = nullptr;
  absl::InlinedVector<const Tensor*, 2> donated;
  // Whether a kernel has updated one of those in place.
  bool wrote_donated = false;
};

// The tensors and plans with which one thread runs a program, again and again.
class Frame final : private OutputPlaces {
 public:
  // `captures` are where those of the program will be in every run. All the
  // arguments outlive the frame.
  Frame(const Program& program, Workspace& workspace,
        absl::Span<const Tensor* const> captures = {});
  ~Frame() override;

  const Program& program() const { return program_; }

  // Fill these before each run. Kernels may overwrite a tensor that the frame
  // alone holds.
  absl::Span<Tensor> inputs() {
    return absl::MakeSpan(slots_).first(program_.num_inputs);
  }

  struct Options {
    // Null, or memory for the kernels to write results to.
    OutputPlaces* result_places = nullptr;
    Profile* profile = nullptr;
  };
  // Fills `results`, which may share memory with inputs, constants and each
  // other. An error names the node. Either way the frame is left empty.
  absl::Status Run(absl::Span<Tensor> results, const Options& options);
  absl::Status Run(absl::Span<Tensor> results) { return Run(results, {}); }
  // Drops the inputs of a run that will not take place.
  void Clear();

 private:
  class NestedFrames;
  // What this frame keeps for one step.
  struct StepState {
    absl::InlinedVector<const Tensor*, 3> inputs;
    absl::InlinedVector<bool, 8> spare;
    StepPlans plans;
    // Made when the step is first reached, if it has a routine or subgraphs.
    std::unique_ptr<StepPlan> routine;
    std::unique_ptr<NestedFrames> nested;
  };

  const Tensor* Find(const Operand& operand) const;
  absl::Status RunSteps(const Options& options, size_t& reached);
  absl::Status RunStep(const Step& step, StepState& state);
  absl::StatusOr<const StepPlan*> PlanStep(const Step& step, StepState& state);
  void OfferPlaces(const Step& step, const StepPlan& plan);
  // These give the step at hand the places of the results.
  bool Has(int index) const override;
  absl::StatusOr<Tensor> Take(int index, DataType dtype,
                              absl::Span<const int64_t> dims) override;
  void NoteWrites(const Step& step, const StepState& state);

  const Program& program_;
  Workspace& workspace_;
  absl::InlinedVector<const Tensor*, 4> captures_;
  std::vector<Tensor> slots_;
  std::vector<StepState> states_;
  OutputPlaces* result_places_ = nullptr;
  // For each output of the step at hand, the result that it may fill, or -1.
  absl::InlinedVector<int, 2> offered_;
  KernelResources resources_;
};

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_EXECUTION_FRAME_H_
