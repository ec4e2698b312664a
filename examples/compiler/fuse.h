#ifndef OPFORGE_EXAMPLES_COMPILER_FUSE_H_
#define OPFORGE_EXAMPLES_COMPILER_FUSE_H_

#include "passes/rewriter.h"

namespace acme {

// Turns Relu(a + b + ...) into SumRelu(a, b, ...).
void FuseSumRelu(opforge::Node& relu, opforge::Rewriter& rewriter);

}  // namespace acme

#endif  // OPFORGE_EXAMPLES_COMPILER_FUSE_H_
