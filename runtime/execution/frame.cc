#include "runtime/execution/frame.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <utility>

#include "graph/base/mistake.h"
#include "graph/base/out_of_memory.h"
#include "graph/evaluate.h"
#include "graph/status.h"

namespace opforge {
namespace {

using Clock = std::chrono::steady_clock;

void Record(const Step& step, Clock::duration elapsed, Profile& profile) {
  for (const PlannedNode& planned : step.nodes) {
    profile.push_back({.node = planned.node,
                       .kernel = planned.kernel,
                       .region = step.region,
                       .unfused_because = planned.unfused_because});
  }
  profile.back().elapsed = elapsed;
}

}  // namespace

bool Workspace::IsDonated(const Tensor& tensor) const {
  return std::any_of(donated.begin(), donated.end(), [&](const Tensor* input) {
    const auto offset = reinterpret_cast<uintptr_t>(tensor.data()) -
                        reinterpret_cast<uintptr_t>(input->data());
    return offset < input->num_bytes();
  });
}

// Runs the subgraphs of one step, each in a frame of its own.
class Frame::NestedFrames final : public SubgraphRunner {
 public:
  NestedFrames(const Step& step, absl::Span<const Tensor* const> inputs,
               Workspace& workspace) {
    inputs.remove_prefix(step.num_own_inputs);
    for (const auto& program : step.subgraphs) {
      const size_t count = program->captures.size();
      frames_.push_back(
          std::make_unique<Frame>(*program, workspace, inputs.first(count)));
      inputs.remove_prefix(count);
    }
  }

  absl::Status Run(int index, absl::Span<Tensor> inputs,
                   absl::Span<Tensor> outputs) override {
    if (index < 0 || index >= static_cast<int>(frames_.size())) {
      return Invalid("the node has no subgraph ", index);
    }
    Frame& frame = *frames_[index];
    const absl::Span<Tensor> slots = frame.inputs();
    if (inputs.size() != slots.size() ||
        outputs.size() != frame.program_.results.size()) {
      return Invalid("its subgraph has ", slots.size(), " input(s) and ",
                     frame.program_.results.size(), " output(s), not ",
                     inputs.size(), " and ", outputs.size());
    }
    std::move(inputs.begin(), inputs.end(), slots.begin());
    return frame.Run(outputs);
  }

 private:
  std::vector<std::unique_ptr<Frame>> frames_;
};

Frame::Frame(const Program& program, Workspace& workspace,
             absl::Span<const Tensor* const> captures)
    : program_(program),
      workspace_(workspace),
      captures_(captures.begin(), captures.end()),
      slots_(program.num_slots),
      states_(program.steps.size()),
      resources_{.allocator = &workspace.allocator,
                 .threads = &workspace.threads,
                 .output_allocator = &workspace.pool} {
  for (size_t i = 0; i < states_.size(); ++i) {
    for (const Operand& operand : program.steps[i].inputs) {
      states_[i].inputs.push_back(Find(operand));
      states_[i].spare.push_back(operand.spare);
    }
  }
}

Frame::~Frame() = default;

const Tensor* Frame::Find(const Operand& operand) const {
  if (operand.slot >= 0) return &slots_[operand.slot];
  return operand.capture >= 0 ? captures_[operand.capture] : operand.constant;
}

absl::Status Frame::Run(absl::Span<Tensor> results, const Options& options) {
  result_places_ = options.result_places;
  size_t reached = 0;
  absl::Status status;
  const auto to_error = [&](const Mistake& mistake) {
    const Step& step = program_.steps[reached];
    if (step.routine != nullptr) return absl::InternalError(mistake.message);
    return MistakeError(
        absl::StrCat("kernel '", step.kernel().name, "'"), mistake, step.node(),
        absl::MakeSpan(states_[reached].inputs).first(step.num_own_inputs),
        absl::MakeSpan(slots_).subspan(step.first_output_slot,
                                       step.outputs.size()));
  };
  try {
    status =
        CatchMistakes([&] { return RunSteps(options, reached); }, to_error);
  } catch (const std::bad_alloc&) {
    status = OutOfMemory();
  } catch (const std::exception& error) {
    // From a host's kernel, or from a pool that cannot start a thread.
    status = absl::InternalError(error.what());
  }
  if (!status.ok()) {
    Clear();
    // A routine names the node itself, and no node is to blame for a stop.
    if (absl::IsCancelled(status) || program_.steps[reached].routine) {
      return status;
    }
    return WithContext(program_.steps[reached].node().Describe(), status);
  }
  for (size_t i = 0; i < results.size(); ++i) {
    const Operand& result = program_.results[i];
    if (result.spare) {
      results[i] = std::move(slots_[result.slot]);
    } else {
      results[i] = *Find(result);
    }
  }
  for (const int slot : program_.kept) workspace_.pool.Recycle(slots_[slot]);
  return status;
}

void Frame::Clear() {
  for (Tensor& slot : slots_) slot = Tensor();
}

absl::Status Frame::RunSteps(const Options& options, size_t& reached) {
  // It is asked before the first step too, as a loop's body may have none.
  for (;; ++reached) {
    if (workspace_.should_stop != nullptr && (*workspace_.should_stop)()) {
      return absl::CancelledError("the run was stopped");
    }
    if (reached == states_.size()) return absl::OkStatus();
    const Step& step = program_.steps[reached];
    if (options.profile == nullptr) {
      OPFORGE_RETURN_IF_ERROR(RunStep(step, states_[reached]));
    } else {
      const Clock::time_point start = Clock::now();
      OPFORGE_RETURN_IF_ERROR(RunStep(step, states_[reached]));
      Record(step, Clock::now() - start, *options.profile);
    }
  }
}

absl::Status Frame::RunStep(const Step& step, StepState& state) {
  const absl::Span<const Tensor* const> inputs(state.inputs.data(),
                                               step.num_own_inputs);
  const StepPlan* plan = state.plans.Current(inputs);
  if (plan == nullptr) {
    OPFORGE_ASSIGN_OR_RETURN(plan, PlanStep(step, state));
  }
  bool* const spare = state.spare.data();
  const Operand* const operands = step.inputs.data();
  for (size_t i = 0; i < inputs.size(); ++i) spare[i] = operands[i].spare;
  resources_.spare_inputs = {spare, inputs.size()};
  resources_.subgraphs = state.nested.get();
  resources_.output_places = nullptr;
  if (result_places_ != nullptr) OfferPlaces(step, *plan);

  const absl::Span<Tensor> outputs(slots_.data() + step.first_output_slot,
                                   step.outputs.size());
  KernelContext context(step.node(), inputs, plan->output_types, outputs,
                        resources_);
  OPFORGE_RETURN_IF_ERROR(plan->run(context));
  if (!workspace_.donated.empty()) NoteWrites(step, state);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (step.outputs[i].wanted && !Fits(outputs[i], plan->output_types[i])) {
      return Misfit(step.kernel(), static_cast<int>(i), outputs[i],
                    plan->output_types[i]);
    }
  }
  for (const int slot : step.freed) workspace_.pool.Recycle(slots_[slot]);
  return absl::OkStatus();
}

absl::StatusOr<const StepPlan*> Frame::PlanStep(const Step& step,
                                                StepState& state) {
  if (step.routine != nullptr) {
    if (state.routine == nullptr) {
      auto plan = std::make_unique<StepPlan>();
      for (const Step::Output& output : step.outputs) {
        plan->output_types.emplace_back(output.dtype, Shape());
      }
      plan->run = step.routine->Start(workspace_, state.inputs);
      state.routine = std::move(plan);
    }
    return state.routine.get();
  }
  if (step.nodes.back().kernel == nullptr) {
    return Invalid("it has a fault, which inference gave as a warning");
  }
  if (!step.subgraphs.empty() && state.nested == nullptr) {
    state.nested =
        std::make_unique<NestedFrames>(step, state.inputs, workspace_);
  }
  return state.plans.FindOrMake(
      step, absl::MakeSpan(state.inputs).first(step.num_own_inputs),
      workspace_.threads.num_threads());
}

void Frame::OfferPlaces(const Step& step, const StepPlan& plan) {
  offered_.assign(step.outputs.size(), -1);
  for (size_t i = 0; i < offered_.size(); ++i) {
    const Step::Output& output = step.outputs[i];
    if (output.result < 0 || !result_places_->Has(output.result)) continue;
    const bool is_kernel = step.routine == nullptr;
    // A host's kernel might allocate more than it ends up giving.
    if (is_kernel && !step.kernel().is_builtin &&
        !plan.output_types[i].shape.is_static()) {
      continue;
    }
    offered_[i] = output.result;
    resources_.output_places = this;
    // A result that took over an input's buffer would have to be copied.
    if (is_kernel && output.continued_input < 0 && step.subgraphs.empty()) {
      resources_.spare_inputs = {};
    }
  }
}

bool Frame::Has(int index) const { return offered_[index] >= 0; }

absl::StatusOr<Tensor> Frame::Take(int index, DataType dtype,
                                   absl::Span<const int64_t> dims) {
  return result_places_->Take(offered_[index], dtype, dims);
}

void Frame::NoteWrites(const Step& step, const StepState& state) {
  for (int i = 0; i < step.num_own_inputs; ++i) {
    // KernelContext::ReuseInput has cleared the flag.
    if (step.inputs[i].spare && !state.spare[i]) {
      workspace_.wrote_donated |= workspace_.IsDonated(*state.inputs[i]);
    }
  }
}

}  // namespace opforge
