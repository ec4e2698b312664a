#ifndef OPFORGE_PASSES_SIMPLIFY_H_
#define OPFORGE_PASSES_SIMPLIFY_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/ir.h"
#include "passes/builtin.h"
#include "passes/pass.h"

#pragma GCC visibility push(default)

namespace opforge {

struct SimplifyOptions {
  // Sizes for named dims of the inputs, which become static.
  std::map<std::string, int64_t> dims;
  // The most that all folds together may add; see FoldConstantsPass.
  std::optional<int64_t> max_folded_bytes;
  // These are tried on each node after the built-in passes.
  std::vector<Pass> extra_passes;
  // The names of passes to leave out. A name that no pass has is an error.
  std::vector<std::string> skip;
  // Whether input axes that have one name may be taken to have one size.
  bool trust_axis_names = false;
  // Whether computed values keep their inferred types, which a saved model then
  // stores. Otherwise Value::type() is only what the model declared.
  bool store_shapes = false;
  FoldPolicy fold_policy;
  PassPrinting printing;
};

// The passes that Simplify runs with these options, in order.
absl::StatusOr<std::vector<Pass>> SimplifyPasses(
    const SimplifyOptions& options = {});

// Rewrites `graph` into a smaller one with the same inputs and outputs, which
// gives the same results wherever the original runs. Fails as RunPasses does.
absl::StatusOr<PassReport> Simplify(Graph& graph,
                                    const SimplifyOptions& options = {});

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PASSES_SIMPLIFY_H_
