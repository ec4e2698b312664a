#ifndef OPFORGE_RUNTIME_FUSION_REGIONS_H_
#define OPFORGE_RUNTIME_FUSION_REGIONS_H_

#include <vector>

#include "absl/types/span.h"
#include "graph/ir.h"
#include "runtime/execution/placement.h"

namespace opforge {

// Replaces each set of steps that work on the same rows with one step that runs
// them a block at a time, and notes why each other step stays alone. `steps`
// are in order, and compute `results`.
void FuseRegions(std::vector<UnplacedStep>& steps,
                 absl::Span<const Value* const> results, Constants& constants);

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_FUSION_REGIONS_H_
