#ifndef OPFORGE_PASSES_SIMPLIFY_H_
#define OPFORGE_PASSES_SIMPLIFY_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/ir.h"
#include "passes/builtin.h"
#include "passes/pass.h"

#pragma GCC visibility push(default)

namespace opforge {

struct SimplifyOptions {
  // Sizes for symbols of the inputs, which become static.
  std::map<std::string, int64_t> dims;
  // See FoldConstantsPass.
  int64_t max_folded_bytes = kDefaultMaxFoldedBytes;
  // Tried on each node after the built-in ones.
  std::vector<Pass> extra_passes;
};

// Rewrites `graph` into a smaller one with the same inputs and outputs, which
// gives the same results wherever the original runs. Fails as RunPasses does.
absl::StatusOr<PassReport> Simplify(Graph& graph,
                                    const SimplifyOptions& options = {});

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PASSES_SIMPLIFY_H_
