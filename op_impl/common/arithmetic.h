#ifndef OPFORGE_OP_IMPL_COMMON_ARITHMETIC_H_
#define OPFORGE_OP_IMPL_COMMON_ARITHMETIC_H_

// Combine() on tensors that broadcast.

#include "op_impl/common/combine.h"
#include "op_impl/common/element_loop.h"

namespace opforge {
inline namespace kernels {

// Computes in `ComputedType(c.dtype)`, and converts operands of other types.
ElementLoop CombiningLoop(Reduction reduction, const Operand& a,
                          const Operand& b, const Operand& c);

// The same on contiguous elements. It sees half floats as floats.
RowLoop CombiningRow(Reduction reduction, DataType type);

// Divides sums of `length` elements by it. Integers round toward zero, and
// their mean of nothing is 0.
ElementRow DividingRow(DataType type, int64_t length);

// These read a broadcast operand where it lies. `nest` is the BroadcastNest of
// two float32 inputs. Null if no loop suits it.
BlockLoop FindCombiningBlockLoop(Reduction reduction, const LoopNest& nest);
BlockLoop FindDividingBlockLoop(const LoopNest& nest);

}  // namespace kernels
}  // namespace opforge

#endif  // OPFORGE_OP_IMPL_COMMON_ARITHMETIC_H_
