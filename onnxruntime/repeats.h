#ifndef OPFORGE_ONNXRUNTIME_REPEATS_H_
#define OPFORGE_ONNXRUNTIME_REPEATS_H_

// Fusion gains most where it sees the Expand that repeats an index along its
// row, or that fills a scatter's target. A part may lack that node, because it
// is in another part or because ONNX Runtime has folded it into a constant.

#include "absl/status/status.h"
#include "graph/ir.h"
#include "passes/parts.h"

namespace opforge::ort {

// Whether `value` is known not to change along its last dim.
bool RepeatsAlongRows(const Value& value);

// Puts such Expands back into `graph`, which was extracted as `part`.
absl::Status RestoreRepeats(const Part& part, Graph& graph);

}  // namespace opforge::ort

#endif  // OPFORGE_ONNXRUNTIME_REPEATS_H_
