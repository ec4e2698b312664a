#ifndef OPFORGE_PASSES_INDEXING_PATTERNS_H_
#define OPFORGE_PASSES_INDEXING_PATTERNS_H_

// What the indexing passes have in common.

#include <cstdint>

#include "absl/types/span.h"
#include "graph/ir.h"
#include "passes/rewriter.h"

namespace opforge {

// The value whose elements `value` has, from before any change of dims.
Value* BeforeReshapes(Value* value);

// The same, from before any Expand too. All the elements of `value` are copies
// of the result's.
Value* BeforeBroadcasts(Value* value);

Value* AddReshape(Value* value, absl::Span<const int64_t> target,
                  Rewriter& rewriter);

// Replaces `node` with the producer of `value`, which takes its name, so that
// errors and profiles still name the model's own node.
void ReplaceUnderItsName(Node& node, Value* value, Rewriter& rewriter);

}  // namespace opforge

#endif  // OPFORGE_PASSES_INDEXING_PATTERNS_H_
