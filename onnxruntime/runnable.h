#ifndef OPFORGE_ONNXRUNTIME_RUNNABLE_H_
#define OPFORGE_ONNXRUNTIME_RUNNABLE_H_

#include "graph/ir.h"
#include "graph/kernel.h"

namespace opforge::ort {

// The provider leaves out the kernels of plugins, which ONNX Runtime's results
// say nothing about.
inline bool IsBuiltin(const Kernel& kernel) { return kernel.is_builtin; }

// Whether opforge can take the place of ONNX Runtime for this node, at every
// size. The graph's types must have been inferred.
bool CanRun(const Node& node);

}  // namespace opforge::ort

#endif  // OPFORGE_ONNXRUNTIME_RUNNABLE_H_
