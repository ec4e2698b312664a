#ifndef OPFORGE_RUNTIME_FUSION_CHAIN_H_
#define OPFORGE_RUNTIME_FUSION_CHAIN_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "graph/tensors/shape.h"
#include "runtime/execution/program.h"
#include "runtime/fusion/chain_code.h"

namespace opforge {

// How many rows a chain can keep saved at once.
inline constexpr int kMaxSavedRows = 4;

// Chain code, and where its operands are among the inputs of a step.
//
// The dims of the result are some leading dims and then `row_dims`. The chain
// has a row for each position in the leading dims.
struct Chain {
  struct Source {
    // The tensor that has the elements, or -1 if there is none.
    int input = -1;
    // For a lookup, the indices, and how many of the tensor's dims they index.
    int index = -1;
    int depth = 0;
    // Whether every row reads the same elements.
    bool is_shared = false;
    // The elements that one row reads.
    int64_t row_size = 0;
    // Which saved row it is, if it is one.
    int saved = -1;
    // Whether the indices are an input of the region, and so go on past a
    // block.
    bool sees_past_block = false;
  };

  std::vector<ChainInstruction> code;
  // Of each instruction's operand, and of its scale.
  std::vector<Source> sources;
  std::vector<Source> scales;
  ChainSink sink = ChainSink::kStore;
  // The target and the indices of a scatter. Without one, the result is stored.
  Source target;

  // An input that starts with the leading dims, and how many there are.
  int leading_input = -1;
  int num_leading_dims = 0;
  Sizes row_dims;
};

// It leaves the wording of an error to the nodes that it stands for.
std::shared_ptr<const Routine> MakeChainRoutine(Chain chain);

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_FUSION_CHAIN_H_
