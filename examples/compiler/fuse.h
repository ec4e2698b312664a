#ifndef OPFORGE_EXAMPLES_COMPILER_FUSE_H_
#define OPFORGE_EXAMPLES_COMPILER_FUSE_H_

#include "passes/pass.h"

namespace acme {

// Turns the Relu of a sum of two or three tensors into one SumRelu.
opforge::Pass FuseSumRelu();

}  // namespace acme

#endif  // OPFORGE_EXAMPLES_COMPILER_FUSE_H_
