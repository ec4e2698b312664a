#include "runtime/chains/chain_code.h"

namespace opforge {

int ChainCode::Add(const ChainInstruction& instruction) {
  const auto [entry, is_new] = positions_.try_emplace(instruction, size());
  if (is_new) code_.push_back(instruction);
  return entry->second;
}

std::vector<ChainInstruction> ChainCode::Needed() const {
  std::vector<bool> is_needed(code_.size());
  for (int i = size() - 1; i >= 0; --i) {
    const ChainOp op = code_[i].op;
    if (!GivesValue(op) || op == ChainOp::kCheckIndex) is_needed[i] = true;
    if (!is_needed[i]) continue;
    for (const int operand : code_[i].operands) {
      if (operand != kNoValue) is_needed[operand] = true;
    }
  }
  std::vector<ChainInstruction> needed;
  std::vector<int> new_positions(code_.size());
  for (int i = 0; i < size(); ++i) {
    if (!is_needed[i]) continue;
    new_positions[i] = static_cast<int>(needed.size());
    for (int& operand : needed.emplace_back(code_[i]).operands) {
      if (operand != kNoValue) operand = new_positions[operand];
    }
  }
  return needed;
}

}  // namespace opforge
