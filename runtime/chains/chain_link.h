#ifndef OPFORGE_RUNTIME_CHAINS_CHAIN_LINK_H_
#define OPFORGE_RUNTIME_CHAINS_CHAIN_LINK_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/chains/formulas.h"
#include "runtime/chains/row_layout.h"
#include "runtime/execution/placement.h"

namespace opforge {

// One step of a block, in the terms of a chain.
struct ChainLink {
  // A lookup and a scatter have their table and their indices as first inputs.
  enum class Kind : uint8_t { kMove, kLookup, kElementwise, kSum, kScatter };

  // Nothing if no chain with this layout can do the step.
  static std::optional<ChainLink> Of(const UnplacedStep& step,
                                     const RowLayout& layout);

  bool has_table() const {
    return kind == Kind::kLookup || kind == Kind::kScatter;
  }

  Kind kind;
  const UnplacedStep* step;
  // A move has one for each output. An elementwise step has one for each input,
  // which is empty where that is left out.
  std::vector<ColumnMap> maps;
  // Of an elementwise step, of a sum's terms, or of a scatter's reduction.
  ChainFormula formula;
  ChainFormula finish_sum;
  // The elements in a row of the table, or the terms in a sum.
  int length = 0;
  // How many of the table's dims an index tuple names.
  int depth = 0;
};

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_CHAINS_CHAIN_LINK_H_
