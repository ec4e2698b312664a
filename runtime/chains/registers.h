#ifndef OPFORGE_RUNTIME_CHAINS_REGISTERS_H_
#define OPFORGE_RUNTIME_CHAINS_REGISTERS_H_

// Gives the values of chain code their registers.

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "runtime/chains/chain_code.h"

namespace opforge {

struct RegisterStep {
  enum class Kind : uint8_t {
    kCompute,
    // These move the value of `instruction` between `result` and the stack.
    kSave,
    kRestore,
  };

  Kind kind;
  const ChainInstruction* instruction;
  // Integer and vector registers are each numbered from 0. The result shares
  // its register with no operand but the first.
  int result = 0;
  ChainOperands operands = {};
  int stack_slot = 0;
};

struct RegisterCode {
  std::vector<RegisterStep> steps;
  int num_stack_slots = 0;
};

// The steps point into `code`.
RegisterCode AssignRegisters(absl::Span<const ChainInstruction> code,
                             int integer_registers, int vector_registers);

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_CHAINS_REGISTERS_H_
