#ifndef OPFORGE_OPS_PROTO_ONNX_LOGIC_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_LOGIC_OPS_H_

// Comparisons and boolean logic. Inputs broadcast as in NumPy.

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/clauses.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

REG_OP(Equal)
    .SINCE(1)
    .DOC("Tells where `A` equals `B`. NaN equals nothing.")
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OUTPUT(C, TensorType({DT_BOOL}))
    .DATATYPE(T, kIndexTypes | TypeSet{DT_BOOL} | Since(11, NumberTypes()) |
                     Since(19, {DT_STRING}))
    .OPFORGE_BROADCASTING(A, B, C, commutative)
    .EXAMPLE("A=[1, 2, 3], B=2 -> C=[False, True, False]")
    .OP_END_FACTORY_REG(Equal);

REG_OP(Less)
    .SINCE(1)
    .DOC("Tells where `A` is below `B`.")
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OUTPUT(C, TensorType({DT_BOOL}))
    .DATATYPE(T, FloatTypes() | Since(9, kIntegerTypes))
    .OPFORGE_BROADCASTING(A, B, C)
    .EXAMPLE("A=[1, 2, 3], B=2 -> C=[True, False, False]")
    .OP_END_FACTORY_REG(Less);

REG_OP(LessOrEqual)
    .SINCE(12)
    .DOC("Tells where `A` is at most `B`.")
    .TRAITS(pure, elementwise)
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OUTPUT(C, TensorType({DT_BOOL}))
    .DATATYPE(T, NumberTypes(16))
    .SHAPE("A[~s], B[~s] -> C[*s]")
    .EXAMPLE("A=[1, 2, 3], B=2 -> C=[True, True, False]")
    .FLOPS("size(C)")
    .OP_END_FACTORY_REG(LessOrEqual);

REG_OP(Greater)
    .SINCE(1)
    .DOC("Tells where `A` is above `B`.")
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OUTPUT(C, TensorType({DT_BOOL}))
    .DATATYPE(T, FloatTypes() | Since(9, kIntegerTypes))
    .OPFORGE_BROADCASTING(A, B, C)
    .EXAMPLE("A=[1, 2, 3], B=2 -> C=[False, False, True]")
    .OP_END_FACTORY_REG(Greater);

REG_OP(GreaterOrEqual)
    .SINCE(12)
    .DOC("Tells where `A` is at least `B`.")
    .TRAITS(pure, elementwise)
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OUTPUT(C, TensorType({DT_BOOL}))
    .DATATYPE(T, NumberTypes(16))
    .SHAPE("A[~s], B[~s] -> C[*s]")
    .EXAMPLE("A=[1, 2, 3], B=2 -> C=[False, True, True]")
    .FLOPS("size(C)")
    .OP_END_FACTORY_REG(GreaterOrEqual);

REG_OP(And)
    .SINCE(1)
    .DOC("Tells where both `A` and `B` are true.")
    .INPUT(A, TensorType({DT_BOOL}))
    .INPUT(B, TensorType({DT_BOOL}))
    .OUTPUT(C, TensorType({DT_BOOL}))
    .OPFORGE_BROADCASTING(A, B, C, commutative)
    .EXAMPLE("A=[True, False], B=True -> C=[True, False]")
    .OP_END_FACTORY_REG(And);

REG_OP(Or)
    .SINCE(1)
    .DOC("Tells where `A`, `B` or both are true.")
    .INPUT(A, TensorType({DT_BOOL}))
    .INPUT(B, TensorType({DT_BOOL}))
    .OUTPUT(C, TensorType({DT_BOOL}))
    .OPFORGE_BROADCASTING(A, B, C, commutative)
    .EXAMPLE("A=[True, False], B=False -> C=[True, False]")
    .OP_END_FACTORY_REG(Or);

REG_OP(Xor)
    .SINCE(1)
    .DOC("Tells where just one of `A` and `B` is true.")
    .INPUT(A, TensorType({DT_BOOL}))
    .INPUT(B, TensorType({DT_BOOL}))
    .OUTPUT(C, TensorType({DT_BOOL}))
    .OPFORGE_BROADCASTING(A, B, C, commutative)
    .EXAMPLE("A=[True, False], B=True -> C=[False, True]")
    .OP_END_FACTORY_REG(Xor);

REG_OP(Not)
    .SINCE(1)
    .DOC("Tells where `X` is false.")
    .TRAITS(pure, elementwise)
    .INPUT(X, TensorType({DT_BOOL}))
    .OUTPUT(Y, TensorType({DT_BOOL}))
    .SHAPE("X[*s] -> Y[*s]")
    .EXAMPLE("X=[True, False] -> Y=[False, True]")
    .FLOPS("size(Y)")
    .OP_END_FACTORY_REG(Not);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_LOGIC_OPS_H_
