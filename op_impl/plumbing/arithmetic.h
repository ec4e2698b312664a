#ifndef OPFORGE_OP_IMPL_PLUMBING_ARITHMETIC_H_
#define OPFORGE_OP_IMPL_PLUMBING_ARITHMETIC_H_

// Arithmetic on float32 that reads a broadcast operand where it lies.

#include "op_impl/common/combine.h"
#include "op_impl/common/element_loop.h"

namespace opforge::inline kernels {

// `nest` is the BroadcastNest of two float32 inputs. Null if no loop suits it.
BlockLoop FindCombiningBlockLoop(Reduction reduction, const LoopNest& nest);
BlockLoop FindDividingBlockLoop(const LoopNest& nest);

}  // namespace opforge::inline kernels

#endif  // OPFORGE_OP_IMPL_PLUMBING_ARITHMETIC_H_
