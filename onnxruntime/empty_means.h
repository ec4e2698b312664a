#ifndef OPFORGE_ONNXRUNTIME_EMPTY_MEANS_H_
#define OPFORGE_ONNXRUNTIME_EMPTY_MEANS_H_

#include "absl/status/status.h"
#include "graph/ir.h"

namespace opforge::ort {

// ONNX leaves the mean of no floats open. It is NaN in opforge and 0 in ONNX
// Runtime, which an exported EmbeddingBag counts on for an empty bag. This
// rewrites each ReduceMean that may meet the case, to give 0.
absl::Status MakeEmptyMeansZero(Graph& graph);

}  // namespace opforge::ort

#endif  // OPFORGE_ONNXRUNTIME_EMPTY_MEANS_H_
