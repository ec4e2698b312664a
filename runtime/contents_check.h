#ifndef OPFORGE_RUNTIME_CONTENTS_CHECK_H_
#define OPFORGE_RUNTIME_CONTENTS_CHECK_H_

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/ir.h"
#include "graph/tensors/dense_tensor.h"

namespace opforge {

// Whether an input is declared with more than a type and dims: with contents,
// or as a sequence with a length or the shapes of its items.
bool DeclaresContents(const Graph& graph);

// Checks all that against tensors that have the inputs' types and ranks. It
// writes to no table of dims, so many threads may call it at once.
absl::Status CheckContents(const Graph& graph,
                           absl::Span<const Tensor> tensors);

}  // namespace opforge

#endif  // OPFORGE_RUNTIME_CONTENTS_CHECK_H_
