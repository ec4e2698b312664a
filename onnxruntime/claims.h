#ifndef OPFORGE_ONNXRUNTIME_CLAIMS_H_
#define OPFORGE_ONNXRUNTIME_CLAIMS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/ir.h"
#include "onnxruntime/runnable.h"
#include "passes/parts.h"

namespace opforge::ort {

enum class Claim : uint8_t {
  // The nodes that opforge runs faster than ONNX Runtime does.
  kFaster,
  // Every node that it can run.
  kAll,
};

// Whether the graph may have anything to claim. It needs no types.
bool MayHaveClaims(const Graph& graph, Claim claim);

// The parts to run in opforge, of a graph whose types are inferred and whose
// nodes are in order. Only tensors cross their boundaries.
// docs/onnx-runtime.md gives the rules.
absl::StatusOr<std::vector<Part>> ChooseParts(const Graph& graph, Claim claim,
                                              const RunnableNodes& runnable);

}  // namespace opforge::ort

#endif  // OPFORGE_ONNXRUNTIME_CLAIMS_H_
