#include "runtime/execution/step_plans.h"

#include <algorithm>

#include "graph/evaluate.h"
#include "graph/status.h"

namespace opforge {
namespace {

constexpr size_t kMaxEarlierPlans = 7;
// Comparing more than this costs about as much as planning again.
constexpr size_t kMaxComparedBytes = 4096;

absl::Status RememberInputs(const Step& step,
                            absl::Span<const Tensor* const> inputs,
                            InputSet read, StepPlan& plan) {
  for (int i = 0; i < static_cast<int>(inputs.size()); ++i) {
    if (inputs[i] == nullptr) continue;
    const Tensor& input = *inputs[i];
    plan.shapes.push_back(StepPlan::RankAndForm(input));
    plan.shapes.insert(plan.shapes.end(), input.dims().begin(),
                       input.dims().end());
    if (!read.Contains(i) || step.inputs[i].constant != nullptr) continue;
    Tensor& copy = plan.elements.emplace_back(i, Tensor()).second;
    if (input.is_array() && input.num_bytes() <= kMaxComparedBytes) {
      OPFORGE_ASSIGN_OR_RETURN(copy, input.Clone());
    }
  }
  return absl::OkStatus();
}

absl::Status MakePlan(const Step& step, absl::Span<const Tensor* const> inputs,
                      int num_threads, StepPlan& plan) {
  const Node& node = step.node();
  for (int i = 0; i < node.num_outputs(); ++i) {
    ValueType& type = plan.output_types.emplace_back();
    type.dtype = step.outputs[i].dtype;
    if (node.output(i) != nullptr) type.form = node.output(i)->type().form;
  }
  OPFORGE_ASSIGN_OR_RETURN(InputSet read,
                           SizeOutputs(node, node.op().shape_rules, inputs,
                                       absl::MakeSpan(plan.output_types)));
  const Kernel& kernel = step.kernel();
  if (kernel.prepare) {
    PrepareContext context(node, inputs, plan.output_types, num_threads,
                           step.shared.get());
    OPFORGE_ASSIGN_OR_RETURN(plan.run, kernel.prepare(context));
    read.Add(context.read());
  } else {
    plan.run = std::cref(kernel.run);
  }
  return RememberInputs(step, inputs, read, plan);
}

}  // namespace

absl::StatusOr<const StepPlan*> StepPlans::FindOrMake(
    const Step& step, absl::Span<const Tensor* const> inputs, int num_threads) {
  const auto found =
      std::find_if(earlier_.begin(), earlier_.end(),
                   [&](const auto& plan) { return plan->Serves(inputs); });
  std::unique_ptr<StepPlan> plan;
  if (found != earlier_.end()) {
    plan = std::move(*found);
    earlier_.erase(found);
  } else {
    plan = std::make_unique<StepPlan>();
    OPFORGE_RETURN_IF_ERROR(MakePlan(step, inputs, num_threads, *plan));
  }
  if (earlier_.size() == kMaxEarlierPlans) earlier_.erase(earlier_.begin());
  if (current_ != nullptr) earlier_.push_back(std::move(current_));
  current_ = std::move(plan);
  return current_.get();
}

}  // namespace opforge
