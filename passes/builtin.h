#ifndef OPFORGE_PASSES_BUILTIN_H_
#define OPFORGE_PASSES_BUILTIN_H_

// The passes that Simplify runs. docs/rewrites.md lists what each does.

#include <cstdint>
#include <optional>

#include "passes/pass.h"

#pragma GCC visibility push(default)

namespace opforge {

// What folding owes to a model that is written for another runtime. A caller
// that runs the graph itself, on opforge's kernels, may turn both off.
struct FoldPolicy {
  // Leaves a node whose result ONNX does not define, or runtimes disagree on.
  bool only_where_runtimes_agree = true;
  // Gives no weight a wider element type. A weight that is on disk stays there:
  // what is folded from it is computed when the model is written.
  bool keep_weights_as_stored = true;
};

// Runs pure kernels on constants. All its folds together add at most
// `max_bytes` to the model, or by default 1 KiB and 1% of the weights. The pass
// keeps that count, so make a new one for each graph.
Pass FoldConstantsPass(std::optional<int64_t> max_bytes = std::nullopt,
                       FoldPolicy policy = {});
Pass InlineBranchesPass();

// These use what inference knows of the elements of shape tensors.
Pass FoldSizesPass();
Pass ShareSizesPass();
Pass ConstantArgumentsPass();

Pass RemoveNoOpsPass();

Pass MergeReshapesPass();
Pass MergeTransposesPass();
Pass MergeCastsPass();
Pass ResolveCastLikePass();
Pass MergeSlicesPass();
Pass MergeConcatsPass();

Pass MergeConstantsPass();
Pass MergeDuplicatesPass();

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PASSES_BUILTIN_H_
