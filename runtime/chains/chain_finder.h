#ifndef OPFORGE_RUNTIME_CHAINS_CHAIN_FINDER_H_
#define OPFORGE_RUNTIME_CHAINS_CHAIN_FINDER_H_

#include <vector>

#include "absl/types/span.h"
#include "graph/ir.h"
#include "runtime/execution/placement.h"

namespace opforge {

// Among the steps of a region's block, replaces each group of lookups and
// arithmetic with one chain. Returns whether it found any.
bool FuseChains(std::vector<UnplacedStep>& steps,
                absl::Span<const Value* const> results);

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_CHAINS_CHAIN_FINDER_H_
