#ifndef OPFORGE_PASSES_BUILTIN_H_
#define OPFORGE_PASSES_BUILTIN_H_

// The passes that Simplify runs. docs/rewrites.md lists what each does.

#include <cstdint>

#include "passes/pass.h"

#pragma GCC visibility push(default)

namespace opforge {

inline constexpr int64_t kDefaultMaxFoldedBytes = int64_t{1} << 20;
// All folds together may add this many times as much as one.
inline constexpr int64_t kFoldBudgetFactor = 64;

// Runs pure kernels on constants. One fold creates, and reads, at most
// `max_bytes` more than the constants that it makes unused.
Pass FoldConstantsPass(int64_t max_bytes = kDefaultMaxFoldedBytes);
Pass InlineBranchesPass();

// On the symbolic elements of shape tensors.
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
