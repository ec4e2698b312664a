#ifndef OPFORGE_RUNTIME_HAS_KERNEL_H_
#define OPFORGE_RUNTIME_HAS_KERNEL_H_

#include "graph/evaluate.h"
#include "graph/ir.h"

#pragma GCC visibility push(default)

namespace opforge {

// Whether a Session can run `node` at every size that its inputs' types allow,
// with all that is in its subgraphs, or in the function that it calls. The
// graph's types must have been inferred, or else the answer is no.
bool HasKernel(const Node& node, const KernelFilter& filter = {});

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_RUNTIME_HAS_KERNEL_H_
