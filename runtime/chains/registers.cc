#include "runtime/chains/registers.h"

#include <limits>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"

namespace opforge {
namespace {

// When registers run out, the value that is needed last goes to the stack.
class RegisterAssigner {
 public:
  RegisterAssigner(absl::Span<const ChainInstruction> code, int integers,
                   int vectors)
      : code_(code),
        values_(code.size()),
        integers_(integers, kNoValue),
        vectors_(vectors, kNoValue) {
    for (int position = std::ssize(code) - 1; position >= 0; --position) {
      for (const int operand : code[position].operands) {
        if (operand != kNoValue) values_[operand].readers.push_back(position);
      }
    }
  }

  RegisterCode Assign() {
    for (int value = 0; value < std::ssize(code_); ++value) Compute(value);
    return std::move(assigned_);
  }

 private:
  struct ValueState {
    // Those that are yet to come, with the next one last.
    absl::InlinedVector<int, 2> readers;
    int in_register = -1;
    int stack_slot = -1;
  };

  std::vector<int>& RegistersFor(int value) {
    return GivesInteger(code_[value].op) ? integers_ : vectors_;
  }

  void Compute(int value) {
    const ChainInstruction& instruction = code_[value];
    RegisterStep step = {RegisterStep::Kind::kCompute, &instruction};
    for (size_t i = 0; i < step.operands.size(); ++i) {
      const int operand = instruction.operands[i];
      if (operand != kNoValue) step.operands[i] = Fetch(operand);
    }
    const int first = instruction.operands[0];
    if (first != kNoValue && GivesValue(instruction.op) &&
        values_[first].readers.front() == value &&
        &RegistersFor(first) == &RegistersFor(value)) {
      step.result = std::exchange(values_[first].in_register, -1);
      Occupy(value, step.result);
    } else if (GivesValue(instruction.op)) {
      step.result = TakeRegister(value);
    }
    assigned_.steps.push_back(step);
    for (const int operand : instruction.operands) {
      if (operand == kNoValue) continue;
      values_[operand].readers.pop_back();
      FreeIfDead(operand);
    }
    FreeIfDead(value);
  }

  int Fetch(int value) {
    const ValueState& state = values_[value];
    if (state.in_register < 0) {
      TakeRegister(value);
      Move(RegisterStep::Kind::kRestore, value);
    }
    return state.in_register;
  }

  // It spares the operands of the instruction at hand, which are needed first.
  int TakeRegister(int value) {
    const std::vector<int>& registers = RegistersFor(value);
    const auto next_read = [&](int holder) {
      return holder == kNoValue ? std::numeric_limits<int>::max()
                                : values_[holder].readers.back();
    };
    const auto chosen = absl::c_max_element(
        registers, [&](int a, int b) { return next_read(a) < next_read(b); });
    if (*chosen != kNoValue) Evict(*chosen);
    const auto index = static_cast<int>(chosen - registers.begin());
    Occupy(value, index);
    return index;
  }

  void Occupy(int value, int index) {
    RegistersFor(value)[index] = value;
    values_[value].in_register = index;
  }

  void Evict(int value) {
    ValueState& state = values_[value];
    if (state.stack_slot < 0) {
      if (free_slots_.empty())
        free_slots_.push_back(assigned_.num_stack_slots++);
      state.stack_slot = free_slots_.back();
      free_slots_.pop_back();
      Move(RegisterStep::Kind::kSave, value);
    }
    state.in_register = -1;
  }

  void Move(RegisterStep::Kind kind, int value) {
    assigned_.steps.push_back({.kind = kind,
                               .instruction = &code_[value],
                               .result = values_[value].in_register,
                               .stack_slot = values_[value].stack_slot});
  }

  void FreeIfDead(int value) {
    ValueState& state = values_[value];
    if (!state.readers.empty()) return;
    if (state.in_register >= 0)
      RegistersFor(value)[state.in_register] = kNoValue;
    if (state.stack_slot >= 0) free_slots_.push_back(state.stack_slot);
  }

  absl::Span<const ChainInstruction> code_;
  std::vector<ValueState> values_;
  // The value in each register.
  std::vector<int> integers_;
  std::vector<int> vectors_;
  std::vector<int> free_slots_;
  RegisterCode assigned_;
};

}  // namespace

RegisterCode AssignRegisters(absl::Span<const ChainInstruction> code,
                             int integer_registers, int vector_registers) {
  return RegisterAssigner(code, integer_registers, vector_registers).Assign();
}

}  // namespace opforge
