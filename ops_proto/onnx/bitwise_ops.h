#ifndef OPFORGE_OPS_PROTO_ONNX_BITWISE_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_BITWISE_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/clauses.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

REG_OP(BitwiseAnd)
    .SINCE(18)
    .DOC("Keeps the bits that are set in both `A` and `B`.")
    .TRAITS(pure, elementwise, commutative)
    .OPFORGE_PAIRWISE(A, B, C, kIntegerTypes)
    .OP_END_FACTORY_REG(BitwiseAnd);

REG_OP(BitwiseOr)
    .SINCE(18)
    .DOC("Keeps the bits that are set in `A`, in `B` or in both.")
    .TRAITS(pure, elementwise, commutative)
    .OPFORGE_PAIRWISE(A, B, C, kIntegerTypes)
    .OP_END_FACTORY_REG(BitwiseOr);

REG_OP(BitwiseXor)
    .SINCE(18)
    .DOC("Sets the bits in which `A` and `B` differ.")
    .TRAITS(pure, elementwise, commutative)
    .OPFORGE_PAIRWISE(A, B, C, kIntegerTypes)
    .OP_END_FACTORY_REG(BitwiseXor);

REG_OP(BitwiseNot)
    .SINCE(18)
    .DOC("Flips every bit.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, kIntegerTypes)
    .OP_END_FACTORY_REG(BitwiseNot);

REG_OP(BitShift)
    .SINCE(11)
    .DOC("Moves the bits of `X` by `Y` places in `direction`.")
    .TRAITS(pure, elementwise)
    .OPFORGE_PAIRWISE(X, Y, Z, kUnsignedTypes | Since(28, kSignedTypes))
    .REQUIRED_ATTR(direction, String)
    .ALLOWED("LEFT", "RIGHT")
    .OP_END_FACTORY_REG(BitShift);

inline TensorType BitCastTypes() {
  return NumberTypes() | kComplexTypes | QuantizedTypes() | TypeSet{DT_BOOL};
}

REG_OP(BitCast)
    .SINCE(26)
    .DOC(
        "Reads the bits of each element as the type `to`, which must be as "
        "wide.")
    .TRAITS(pure, elementwise)
    .INPUT(input, "T1")
    .OUTPUT(output, "T2")
    .DATATYPE(T1, BitCastTypes())
    .DATATYPE(T2, BitCastTypes())
    .FROM_ATTR(to)
    .REQUIRED_ATTR(to, Type)
    .SHAPE("input[*s] -> output[*s]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(BitCast);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_BITWISE_OPS_H_
