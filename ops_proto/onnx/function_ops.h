#ifndef OPFORGE_OPS_PROTO_ONNX_FUNCTION_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_FUNCTION_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/clauses.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

// Mathematical functions, applied element by element.

REG_OP(Acos)
    .SINCE(7)
    .DOC("The angle whose cosine is each element, in radians.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, FloatTypes(22))
    .OP_END_FACTORY_REG(Acos);

REG_OP(Acosh)
    .SINCE(9)
    .DOC("The inverse hyperbolic cosine of each element.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, FloatTypes(22))
    .OP_END_FACTORY_REG(Acosh);

REG_OP(Asin)
    .SINCE(7)
    .DOC("The angle whose sine is each element, in radians.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, FloatTypes(22))
    .OP_END_FACTORY_REG(Asin);

REG_OP(Asinh)
    .SINCE(9)
    .DOC("The inverse hyperbolic sine of each element.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, FloatTypes(22))
    .OP_END_FACTORY_REG(Asinh);

REG_OP(Atan)
    .SINCE(7)
    .DOC("The angle whose tangent is each element, in radians.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, FloatTypes(22))
    .OP_END_FACTORY_REG(Atan);

REG_OP(Atanh)
    .SINCE(9)
    .DOC("The inverse hyperbolic tangent of each element.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, FloatTypes(22))
    .OP_END_FACTORY_REG(Atanh);

REG_OP(Cos)
    .SINCE(7)
    .DOC("The cosine of each angle, given in radians.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, FloatTypes(22))
    .OP_END_FACTORY_REG(Cos);

REG_OP(Cosh)
    .SINCE(9)
    .DOC("The hyperbolic cosine of each element.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, FloatTypes(22))
    .OP_END_FACTORY_REG(Cosh);

REG_OP(Sin)
    .SINCE(7)
    .DOC("The sine of each angle, given in radians.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, FloatTypes(22))
    .OP_END_FACTORY_REG(Sin);

REG_OP(Sinh)
    .SINCE(9)
    .DOC("The hyperbolic sine of each element.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, FloatTypes(22))
    .OP_END_FACTORY_REG(Sinh);

REG_OP(Tan)
    .SINCE(7)
    .DOC("The tangent of each angle, given in radians.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, FloatTypes(22))
    .OP_END_FACTORY_REG(Tan);

REG_OP(Tanh)
    .SINCE(1)
    .DOC("The hyperbolic tangent of each element.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, FloatTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .OP_END_FACTORY_REG(Tanh);

REG_OP(Erf)
    .SINCE(9)
    .DOC("Gauss's error function of each element.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output,
                         FloatTypes() | TensorType(kIntegerTypes).Before(13))
    .OP_END_FACTORY_REG(Erf);

REG_OP(Exp)
    .SINCE(1)
    .DOC("Raises e to each element.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, FloatTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .OP_END_FACTORY_REG(Exp);

REG_OP(Expm1)
    .SINCE(29)
    .DOC("`exp(x) - 1`, without the loss of precision near 0.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, FloatTypes())
    .OP_END_FACTORY_REG(Expm1);

REG_OP(Log)
    .SINCE(1)
    .DOC("The logarithm of each element, to base e.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, FloatTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .OP_END_FACTORY_REG(Log);

REG_OP(Log1p)
    .SINCE(29)
    .DOC("`log(1 + x)`, without the loss of precision near 0.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, FloatTypes())
    .OP_END_FACTORY_REG(Log1p);

REG_OP(Reciprocal)
    .SINCE(1)
    .DOC("Divides 1 by each element.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, FloatTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .OP_END_FACTORY_REG(Reciprocal);

REG_OP(Sqrt)
    .SINCE(1)
    .DOC("The square root of each element; NaN for a negative one.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, FloatTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .OP_END_FACTORY_REG(Sqrt);

REG_OP(Round)
    .SINCE(11)
    .DOC("The nearest whole number to each element. Ties go to the even one.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(X, Y, FloatTypes(22))
    .OP_END_FACTORY_REG(Round);

REG_OP(Sign)
    .SINCE(9)
    .DOC("-1, 0 or 1, as each element is negative, zero or positive.")
    .TRAITS(pure, elementwise)
    .OPFORGE_ELEMENTWISE(input, output, NumberTypes())
    .OP_END_FACTORY_REG(Sign);

REG_OP(IsInf)
    .SINCE(10)
    .DOC("Marks the infinite elements. Either sign can be left out.")
    .TRAITS(pure, elementwise)
    .INPUT(X, "T1")
    .OUTPUT(Y, TensorType({DT_BOOL}))
    .DATATYPE(T1, TypeSet{DT_FLOAT, DT_DOUBLE} |
                      Since(20, FloatTypes() | kFloat8Types))
    .ATTR(detect_negative, Int, 1)
    .ATTR(detect_positive, Int, 1)
    .SHAPE("X[*s] -> Y[*s]")
    .FLOPS("size(Y)")
    .OP_END_FACTORY_REG(IsInf);

REG_OP(IsNaN)
    .SINCE(9)
    .DOC("Marks the elements that are not a number.")
    .TRAITS(pure, elementwise)
    .INPUT(X, "T1")
    .OUTPUT(Y, TensorType({DT_BOOL}))
    .DATATYPE(T1, FloatTypes() | Since(20, kFloat8Types))
    .SHAPE("X[*s] -> Y[*s]")
    .FLOPS("size(Y)")
    .OP_END_FACTORY_REG(IsNaN);

REG_OP(Pow)
    .SINCE(1)
    .DOC("Raises `X` to the power `Y`. The result has the type of `X`.")
    .INPUT(X, "T")
    .INPUT(Y, "T1")
    .TYPES_BEFORE(12, "T")
    .OUTPUT(Z, "T")
    .DATATYPE(T, FloatTypes() | Since(12, kIndexTypes))
    .DATATYPE(T1, NumberTypes(15))
    .OPFORGE_BROADCASTING(X, Y, Z)
    .OP_END_FACTORY_REG(Pow);

REG_OP(Sum)
    .SINCE(1)
    .DOC("Adds any number of tensors.")
    .TRAITS(pure, elementwise)
    .DYNAMIC_INPUT(data_0, "T")
    .AT_LEAST(1)
    .OUTPUT(sum, "T")
    .DATATYPE(T, FloatTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .SHAPE("data_0[*s] -> sum[*s]")
    .REMOVED_IN(8)
    .SHAPE("data_0[~s] -> sum[*s]")
    .ADDED_IN(8)
    .FLOPS("(count(data_0) - 1)*size(sum)")
    .OP_END_FACTORY_REG(Sum);

REG_OP(Mean)
    .SINCE(1)
    .DOC("Averages any number of tensors.")
    .TRAITS(pure, elementwise)
    .DYNAMIC_INPUT(data_0, "T")
    .AT_LEAST(1)
    .OUTPUT(mean, "T")
    .DATATYPE(T, FloatTypes())
    .OPFORGE_CONSUMED_INPUTS()
    .SHAPE("data_0[*s] -> mean[*s]")
    .REMOVED_IN(8)
    .SHAPE("data_0[~s] -> mean[*s]")
    .ADDED_IN(8)
    .FLOPS("count(data_0)*size(mean)")
    .OP_END_FACTORY_REG(Mean);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_FUNCTION_OPS_H_
