#include "runtime/execution/placement.h"

#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "graph/base/hash_table.h"
#include "graph/bind_types.h"
#include "passes/match.h"

namespace opforge {
namespace {

class Placer {
 public:
  explicit Placer(Constants& constants) : constants_(constants) {}

  Program Place(std::vector<UnplacedStep> steps,
                absl::Span<const TensorKey> inputs,
                absl::Span<const Value* const> results) {
    program_.num_inputs = static_cast<int>(inputs.size());
    CountUses(steps, results);
    for (const TensorKey input : inputs) {
      Entry& entry = values_[input];
      entry.place.slot = program_.num_slots++;
      if (entry.uses_left == 0) program_.kept.push_back(entry.place.slot);
    }
    program_.steps.reserve(steps.size());
    for (UnplacedStep& unplaced : steps) {
      Step& step = program_.steps.emplace_back(std::move(unplaced.step));
      PlaceInputs(unplaced.inputs, step);
      PlaceOutputs(unplaced.outputs, step);
    }
    for (const Value* result : results) {
      const Operand& operand = program_.results.emplace_back(Read(result));
      if (operand.spare) program_.kept.push_back(operand.slot);
    }
    TraceResults();
    return std::move(program_);
  }

 private:
  struct Entry {
    Operand place;
    int uses_left = 0;
    int result = -1;
    const Step* last_reader = nullptr;
  };

  void CountUses(absl::Span<const UnplacedStep> steps,
                 absl::Span<const Value* const> results) {
    values_.reserve(steps.size());
    for (const UnplacedStep& step : steps) {
      for (const TensorKey input : step.inputs) {
        if (input.value != nullptr) ++values_[input].uses_left;
      }
    }
    for (int i = static_cast<int>(results.size()) - 1; i >= 0; --i) {
      Entry& entry = values_[results[i]];
      ++entry.uses_left;
      entry.result = i;
    }
  }

  Operand Read(TensorKey key) {
    const Value& value = *key.value;
    Entry& entry = values_[key];
    Operand& place = entry.place;
    if (place.slot < 0 && place.capture < 0 && place.constant == nullptr) {
      if (constants_.Contains(value)) {
        place.constant = &constants_.PlaceOf(value);
      } else {
        place.capture = static_cast<int>(program_.captures.size());
        program_.captures.push_back(&value);
      }
    }
    Operand operand = place;
    operand.spare = --entry.uses_left == 0 && operand.slot >= 0;
    return operand;
  }

  void PlaceInputs(absl::Span<const TensorKey> inputs, Step& step) {
    step.shared = std::make_shared<PrepareContext::Shared>();
    for (const TensorKey input : inputs) {
      Operand& operand = step.inputs.emplace_back();
      if (input.value != nullptr) {
        operand = Read(input);
        if (operand.spare) step.freed.push_back(operand.slot);
        // A kernel must not overwrite what it also reads through another port.
        if (std::exchange(values_[input].last_reader, &step) == &step) {
          operand.spare = false;
        }
      }
      step.shared->constant_inputs.push_back(operand.constant != nullptr);
    }
  }

  void PlaceOutputs(absl::Span<const Value* const> outputs, Step& step) {
    step.first_output_slot = program_.num_slots;
    step.outputs.resize(outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      const int slot = program_.num_slots++;
      if (outputs[i] == nullptr) {
        step.freed.push_back(slot);
        continue;
      }
      Entry& entry = values_[outputs[i]];
      entry.place.slot = slot;
      step.outputs[i].dtype = outputs[i]->type().dtype;
      step.outputs[i].wanted = true;
      step.outputs[i].result = entry.result;
      if (entry.uses_left == 0) step.freed.push_back(slot);
    }
  }

  // A result that a step reshapes or updates in place starts out as that
  // step's input, so the step that makes this input should fill its place.
  void TraceResults() {
    program_.is_reshaped.resize(program_.results.size());
    HashMap<int, int> result_in_slot;
    for (size_t index = program_.steps.size(); index-- > 0;) {
      Step& step = program_.steps[index];
      int slot = step.first_output_slot;
      for (Step::Output& output : step.outputs) {
        const auto found = result_in_slot.find(slot++);
        if (found != result_in_slot.end()) output.result = found->second;
        if (output.result < 0 || output.continued_input < 0) continue;
        const Operand& input = step.inputs[output.continued_input];
        if (!input.spare) continue;
        result_in_slot[input.slot] = output.result;
        if (step.routine == nullptr && OnlyChangesDims(&step.node())) {
          program_.is_reshaped[output.result] = true;
        }
      }
    }
  }

  Constants& constants_;
  HashMap<TensorKey, Entry> values_;
  Program program_;
};

}  // namespace

UnplacedStep UnplacedStep::OfNode(const PlannedNode& planned) {
  const Node& node = *planned.node;
  UnplacedStep unplaced = {
      .step = {.nodes = {planned}, .num_own_inputs = node.num_inputs()},
      .inputs = {node.inputs().begin(), node.inputs().end()},
      .outputs = {node.outputs().begin(), node.outputs().end()}};
  for (const ValueType& type : OutputTypesOf(node)) {
    unplaced.step.outputs.push_back({.dtype = type.dtype});
  }
  const bool updates_first_input =
      planned.kernel != nullptr && planned.kernel->updates_in_place &&
      node.input(0) != nullptr && node.output() != nullptr &&
      SameShape(node.input(0)->type().shape, node.output()->type().shape);
  if (updates_first_input || OnlyChangesDims(&node)) {
    unplaced.step.outputs[0].continued_input = 0;
  }
  return unplaced;
}

absl::InlinedVector<const ValueType*, 4> InputTypesOf(const Node& node) {
  absl::InlinedVector<const ValueType*, 4> types;
  for (const Value* input : node.inputs()) {
    types.push_back(input != nullptr ? &input->type() : nullptr);
  }
  return types;
}

absl::InlinedVector<ValueType, 2> OutputTypesOf(const Node& node) {
  absl::InlinedVector<ValueType, 2> types(node.num_outputs());
  if (absl::c_linear_search(node.outputs(), nullptr)) {
    // Inference has reported any fault.
    BindTypes(node, InputTypesOf(node), absl::MakeSpan(types)).IgnoreError();
  }
  for (int i = 0; i < node.num_outputs(); ++i) {
    if (node.output(i) != nullptr) types[i] = node.output(i)->type();
  }
  return types;
}

Tensor& Constants::PlaceOf(const Value& value) {
  const auto [entry, is_new] = tensors_.try_emplace(&value);
  if (is_new) wanted_.push_back(&value);
  return entry->second;
}

Program PlaceSteps(std::vector<UnplacedStep> steps,
                   absl::Span<const TensorKey> inputs,
                   absl::Span<const Value* const> results,
                   Constants& constants) {
  return Placer(constants).Place(std::move(steps), inputs, results);
}

}  // namespace opforge
