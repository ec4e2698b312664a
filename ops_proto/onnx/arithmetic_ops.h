#ifndef OPFORGE_OPS_PROTO_ONNX_ARITHMETIC_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_ARITHMETIC_OPS_H_

// Exact elementwise arithmetic and casts. Inputs broadcast as in NumPy.

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/clauses.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

inline TensorType ArithmeticTypes() {
  return FloatTypes() | Since(6, kWideIntegerTypes) | Since(14, kIntegerTypes);
}

inline TensorType ExtremumTypes() {
  return FloatTypes() | Since(12, kIntegerTypes);
}

inline TensorType CastTypes() {
  return NumberTypes() | TypeSet{DT_BOOL} | Since(9, {DT_STRING}) |
         QuantizedTypes();
}

REG_OP(Add)
    .SINCE(1)
    .DOC("Adds `A` and `B`. Integers wrap around.")
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OUTPUT(C, "T")
    .DATATYPE(T, ArithmeticTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .OPFORGE_BROADCASTING(A, B, C, commutative)
    .EXAMPLE("A=[[1], [2]], B=[10, 20] -> C=[[11, 21], [12, 22]]")
    .OP_END_FACTORY_REG(Add);

REG_OP(Sub)
    .SINCE(1)
    .DOC("Subtracts `B` from `A`. Integers wrap around.")
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OUTPUT(C, "T")
    .DATATYPE(T, ArithmeticTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .OPFORGE_BROADCASTING(A, B, C)
    .EXAMPLE("A=[5, 3], B=4 -> C=[1, -1]")
    .OP_END_FACTORY_REG(Sub);

REG_OP(Mul)
    .SINCE(1)
    .DOC("Multiplies `A` by `B`. Integers wrap around.")
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OUTPUT(C, "T")
    .DATATYPE(T, ArithmeticTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .OPFORGE_BROADCASTING(A, B, C, commutative)
    .EXAMPLE("A=[2, -3], B=4 -> C=[8, -12]")
    .OP_END_FACTORY_REG(Mul);

REG_OP(Div)
    .SINCE(1)
    .DOC(
        "Divides `A` by `B`. An integer quotient is rounded toward zero, and "
        "an integer divisor of 0 is an error.")
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OUTPUT(C, "T")
    .DATATYPE(T, ArithmeticTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .OPFORGE_BROADCASTING(A, B, C)
    .EXAMPLE("A=[7, -7], B=2 -> C=[3, -3]")
    .OP_END_FACTORY_REG(Div);

REG_OP(Mod)
    .SINCE(10)
    .DOC(
        "Gives the remainder of `A` divided by `B`. It has the sign of `B`, or "
        "with `fmod`, which floats require before version 28, that of `A`. An "
        "integer divisor of 0 is an error.")
    .TRAITS(pure, elementwise)
    .INPUT(A, "T")
    .INPUT(B, "T")
    .OUTPUT(C, "T")
    .DATATYPE(T, NumberTypes())
    .ATTR(fmod, Int, 0)
    .ALLOWED(int64_t{0}, int64_t{1})
    .SHAPE("A[~s], B[~s] -> C[*s]")
    .EXAMPLE("A=[7, -7], B=3 -> C=[1, 2]")
    .EXAMPLE("A=[7, -7], B=3, fmod=1 -> C=[1, -1]")
    .FLOPS("size(C)")
    .OP_END_FACTORY_REG(Mod);

REG_OP(Neg)
    .SINCE(1)
    .DOC("Flips the sign of each element. The lowest integer stays as it is.")
    .TRAITS(pure, elementwise)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, Since(6, kSignedTypes) | FloatTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .SHAPE("X[*s] -> Y[*s]")
    .EXAMPLE("X=[2, -3] -> Y=[-2, 3]")
    .FLOPS("size(Y)")
    .OP_END_FACTORY_REG(Neg);

REG_OP(Abs)
    .SINCE(1)
    .DOC("Drops the sign of each element. The lowest integer stays as it is.")
    .TRAITS(pure, elementwise)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, Since(6, kIntegerTypes) | FloatTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .SHAPE("X[*s] -> Y[*s]")
    .EXAMPLE("X=[2, -3] -> Y=[2, 3]")
    .FLOPS("size(Y)")
    .OP_END_FACTORY_REG(Abs);

REG_OP(Floor)
    .SINCE(1)
    .DOC("Rounds each element down to a whole number.")
    .TRAITS(pure, elementwise)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .SHAPE("X[*s] -> Y[*s]")
    .EXAMPLE("X=[1.5, -1.5] -> Y=[1.0, -2.0]")
    .FLOPS("size(Y)")
    .OP_END_FACTORY_REG(Floor);

REG_OP(Ceil)
    .SINCE(1)
    .DOC("Rounds each element up to a whole number.")
    .TRAITS(pure, elementwise)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .SHAPE("X[*s] -> Y[*s]")
    .EXAMPLE("X=[1.5, -1.5] -> Y=[2.0, -1.0]")
    .FLOPS("size(Y)")
    .OP_END_FACTORY_REG(Ceil);

REG_OP(Min)
    .SINCE(1)
    .DOC(
        "Takes the least of its inputs at each position, or NaN if any is NaN.")
    .TRAITS(pure, elementwise)
    .DYNAMIC_INPUT(data_0, "T")
    .AT_LEAST(1)
    .OUTPUT(min, "T")
    .DATATYPE(T, ExtremumTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .SHAPE("data_0[*s] -> min[*s]")
    .REMOVED_IN(8)
    .SHAPE("data_0[~s] -> min[*s]")
    .ADDED_IN(8)
    .EXAMPLE("data_0=[[1, 4], [2, 3]] -> min=[1, 3]")
    .FLOPS("(count(data_0) - 1)*size(min)")
    .OP_END_FACTORY_REG(Min);

REG_OP(Max)
    .SINCE(1)
    .DOC(
        "Takes the greatest of its inputs at each position, or NaN if any is "
        "NaN.")
    .TRAITS(pure, elementwise)
    .DYNAMIC_INPUT(data_0, "T")
    .AT_LEAST(1)
    .OUTPUT(max, "T")
    .DATATYPE(T, ExtremumTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .SHAPE("data_0[*s] -> max[*s]")
    .REMOVED_IN(8)
    .SHAPE("data_0[~s] -> max[*s]")
    .ADDED_IN(8)
    .EXAMPLE("data_0=[[1, 4], [2, 3]] -> max=[2, 4]")
    .FLOPS("(count(data_0) - 1)*size(max)")
    .OP_END_FACTORY_REG(Max);

REG_OP(Clip)
    .SINCE(1)
    .DOC(
        "Raises each element to at least `min`, and then lowers it to at most "
        "`max`. Each bound is one number, and may be left out.")
    .TRAITS(pure, elementwise)
    .INPUT(input, "T")
    .OPTIONAL_INPUT(min, "T")
    .OPTIONAL_INPUT(max, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, ExtremumTypes())
    .ATTR(min, Float, -3.402823466e+38F)
    .BECAME_INPUT(min, 11)
    .ATTR(max, Float, 3.402823466e+38F)
    .BECAME_INPUT(max, 11)
    .OPFORGE_CONSUMED_INPUTS()
    .SHAPE("input[*s], min=[_], max=[_] -> output[*s]")
    .EXAMPLE("input=[-5, 1, 5], min=0, max=2 -> output=[0, 1, 2]")
    .FLOPS("2*size(output)")
    .OP_END_FACTORY_REG(Clip);

REG_OP(Cast)
    .SINCE(1)
    .DOC(
        "Converts each element to the type `to`. A float becomes an integer by "
        "rounding toward zero and saturating, and NaN becomes 0. An integer "
        "keeps its low bits. `saturate` and `round_mode` concern 8-bit floats "
        "only.")
    .TRAITS(pure, elementwise)
    .TRAITS(legacy)
    .REMOVED_IN(6)
    .INPUT(input, "T1")
    .OUTPUT(output, "T2")
    .DATATYPE(T1, CastTypes() | Since(28, kFloat6Types))
    .DATATYPE(T2, CastTypes() | Since(28, kFloat6Types))
    .FROM_ATTR(to)
    .REQUIRED_ATTR(to, Type)
    .ADDED_IN(6)
    .REQUIRED_ATTR(to_name, String)
    .NAMED_BEFORE(6, to)
    .REMOVED_IN(6)
    .ALLOWED("FLOAT16", "FLOAT", "DOUBLE", "BOOL", "INT8", "INT16", "INT32",
             "INT64", "UINT8", "UINT16", "UINT32", "UINT64")
    .ATTR(saturate, Int, 1)
    .ADDED_IN(19)
    .ATTR(round_mode, String, "up")
    .ADDED_IN(24)
    .ALLOWED("up", "down", "nearest")
    .SHAPE("input[*s] -> output[*s]")
    .EXAMPLE("input=[1.7, -1.7], to='int64' -> output=[1, -1]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Cast);

REG_OP(CastLike)
    .SINCE(15)
    .DOC(
        "Casts `input` to the element type of `target_type`, whose elements "
        "are not read.")
    .TRAITS(pure)
    .INPUT(input, "T1")
    .INPUT(target_type, "T2")
    .OUTPUT(output, "T2")
    .DATATYPE(T1, CastTypes())
    .DATATYPE(T2, CastTypes())
    .ATTR(saturate, Int, 1)
    .ADDED_IN(19)
    .ATTR(round_mode, String, "up")
    .ADDED_IN(24)
    .ALLOWED("up", "down", "nearest")
    .SHAPE("input[*s] -> output[*s]")
    .EXAMPLE("input=[1, 2], target_type=0.5 -> output=[1.0, 2.0]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(CastLike);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_ARITHMETIC_OPS_H_
