#ifndef OPFORGE_RUNTIME_CHAINS_CHAIN_H_
#define OPFORGE_RUNTIME_CHAINS_CHAIN_H_

// A chain stands for several steps of a region. It is machine code that takes
// one row at a time from the lookups to the scatter, in registers.

#include <cstdint>
#include <memory>
#include <vector>

#include "graph/tensors/shape.h"
#include "runtime/chains/machine_code.h"
#include "runtime/execution/program.h"

namespace opforge {

// A chain looks no more rows ahead than this.
inline constexpr int kMostRowsAhead = 32;

// The code, and where it finds its arguments among the inputs of a step.
//
// The dims of the result are some leading dims and then `row_dims`. The chain
// has a row for each position in the leading dims.
struct Chain {
  struct Argument {
    enum class Kind : uint8_t {
      kNumber,
      // The address of the input's elements.
      kInput,
      kOutput,
      // The input's dim `number`.
      kDim,
      // How many rows may prefetch from the input, `number` rows ahead.
      kPrefetchingRows,
      // The same, where the indices go on past the block.
      kPrefetchingRowsPastBlock,
    };

    friend bool operator==(const Argument&, const Argument&) = default;

    Kind kind;
    int input = 0;
    int64_t number = 0;
  };

  // What the code takes the size of an input to be.
  struct Extent {
    enum class Kind : uint8_t { kEachRow, kInAll, kEachTableRow };

    friend bool operator==(const Extent&, const Extent&) = default;

    Kind kind;
    int input;
    int64_t elements;
    // How many of a table's dims are indexed.
    int depth = 0;
  };

  ChainFunction function;
  std::vector<Argument> arguments;
  std::vector<Extent> extents;
  // The input that a scatter updates. Without one, the result is stored.
  int target = -1;

  // An input that starts with the leading dims, and how many there are.
  int leading_input = -1;
  int num_leading_dims = 0;
  Sizes row_dims;
};

// It leaves the wording of an error to the nodes that it stands for.
std::shared_ptr<const Routine> MakeChainRoutine(Chain chain);

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_CHAINS_CHAIN_H_
