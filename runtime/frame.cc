#include "runtime/frame.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <utility>

#include "graph/base/out_of_memory.h"
#include "graph/evaluate.h"
#include "graph/status.h"

namespace opforge {

absl::Status Frame::Run(Profile* profile) {
  using Clock = std::chrono::steady_clock;
  for (const Step& step : program_.steps) {
    const auto start = profile != nullptr ? Clock::now() : Clock::time_point();
    absl::Status status;
    try {
      status = CatchOutOfMemory([&] { return RunStep(step); });
    } catch (const std::exception& error) {
      // From a host's kernel, or from a pool that cannot start a thread.
      status = absl::InternalError(error.what());
    }
    if (!status.ok()) return WithContext(step.node->Describe(), status);
    if (profile != nullptr) {
      profile->push_back({step.node, step.kernel, Clock::now() - start});
    }
  }
  return absl::OkStatus();
}

absl::Status Frame::RunStep(const Step& step) {
  absl::InlinedVector<const Tensor*, 8> inputs;
  absl::InlinedVector<bool, 8> spare;
  for (const Operand& operand : step.inputs) {
    inputs.push_back(Find(operand));
    spare.push_back(operand.spare);
  }
  const absl::InlinedVector<const Tensor*, 2> buffers = OfferBuffers(step);
  resources_.spare_inputs = absl::MakeSpan(spare);
  resources_.output_buffers = buffers;

  absl::InlinedVector<Tensor, 2> outputs(step.outputs.size());
  OPFORGE_RETURN_IF_ERROR(EvaluateNode(*step.node, *step.kernel, inputs,
                                       step.output_dtypes,
                                       absl::MakeSpan(outputs), resources_));
  if (!watched_.empty()) NoteWrites(step, spare);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const int slot = step.outputs[i].slot;
    if (slot >= 0) slots_[slot] = std::move(outputs[i]);
  }
  for (const int slot : step.freed) slots_[slot] = Tensor();
  return absl::OkStatus();
}

const Tensor* Frame::Find(const Operand& operand) const {
  if (operand.slot >= 0) return &slots_[operand.slot];
  return operand.constant >= 0 ? &program_.constants[operand.constant]
                               : nullptr;
}

absl::InlinedVector<const Tensor*, 2> Frame::OfferBuffers(const Step& step) {
  absl::InlinedVector<const Tensor*, 2> buffers;
  if (result_buffers_.empty()) return buffers;
  for (const Step::Output& output : step.outputs) {
    buffers.push_back(output.result >= 0 ? result_buffers_[output.result]
                                         : nullptr);
    offered_buffer_ |= buffers.back() != nullptr;
  }
  return buffers;
}

void Frame::NoteWrites(const Step& step, absl::Span<const bool> still_spare) {
  for (size_t i = 0; i < still_spare.size(); ++i) {
    if (!step.inputs[i].spare || still_spare[i]) continue;
    const void* elements = Find(step.inputs[i])->data();
    wrote_watched_ |=
        std::find(watched_.begin(), watched_.end(), elements) != watched_.end();
  }
}

std::vector<Tensor> Frame::TakeResults() {
  std::vector<Tensor> results;
  results.reserve(program_.results.size());
  for (const Operand& result : program_.results) {
    if (result.spare) {
      results.push_back(std::move(slots_[result.slot]));
    } else {
      results.push_back(*Find(result));
    }
  }
  return results;
}

}  // namespace opforge
