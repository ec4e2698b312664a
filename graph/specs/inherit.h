#ifndef OPFORGE_GRAPH_SPECS_INHERIT_H_
#define OPFORGE_GRAPH_SPECS_INHERIT_H_

// What an op takes over from the layers below it.

#include <deque>

#include "graph/kernel.h"
#include "graph/specs/op.h"

namespace opforge {

// Whether `op` redeclares `base` closely enough for the code of `base` to serve
// it: the ports are the same, and no attribute has changed its kind.
bool CanInherit(const Op& op, const Op& base);

// Gives `op` the rules, kernels and traits of `base`, and all that those rely
// on. `kernel_store` keeps the kernels that this makes.
void Inherit(const Op& base, Op& op, std::deque<Kernel>& kernel_store);

// Takes the op's rules away, so that others can replace them. Its kernels rely
// on what those rules check, so from now on each runs them itself.
void RetireRules(Op& op, std::deque<Kernel>& kernel_store);

}  // namespace opforge

#endif  // OPFORGE_GRAPH_SPECS_INHERIT_H_
