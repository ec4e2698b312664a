#ifndef OPFORGE_ONNXRUNTIME_RUNNABLE_H_
#define OPFORGE_ONNXRUNTIME_RUNNABLE_H_

#include "graph/base/hash_table.h"
#include "graph/ir.h"
#include "graph/kernel.h"
#include "onnxruntime/host.h"
#include "shape_infer/shape_inference.h"

namespace opforge::ort {

// The provider leaves out the kernels of plugins, which ONNX Runtime's results
// say nothing about.
inline bool IsBuiltin(const Kernel& kernel) { return kernel.is_builtin; }

// Tells for which nodes opforge can take the place of ONNX Runtime, at every
// size.
class RunnableNodes {
 public:
  // `report` is of the exact inference of the nodes' graph.
  RunnableNodes(const Host& host, const InferenceReport& report);

  bool Contains(const Node& node) const;

 private:
  bool MayDiffer(const Node& node) const;

  bool hands_over_captures_;
  // Those that need something of the sizes which inference could not prove.
  HashSet<const Node*> conditional_;
};

}  // namespace opforge::ort

#endif  // OPFORGE_ONNXRUNTIME_RUNNABLE_H_
