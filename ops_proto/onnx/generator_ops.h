#ifndef OPFORGE_OPS_PROTO_ONNX_GENERATOR_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_GENERATOR_OPS_H_

// Ops that make a tensor from attributes, a few numbers or a shape.

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

// Its rule gives the element type, which goes unchecked: exporters wrote
// integer constants before version 9 allowed them.
REG_OP(Constant)
    .SINCE(1)
    .DOC(
        "Gives the value of its one attribute. A single number or string "
        "becomes a scalar, and a list becomes a vector.")
    .TRAITS(pure)
    .OUTPUT(output, "T")
    .DATATYPE(T, kIeeeFloatTypes | Since(9, AllTensorTypes()))
    .OPTIONAL_ATTR(value, Tensor)
    .REQUIRED_BEFORE(11)
    .OPTIONAL_ATTR(sparse_value, Tensor)
    .ADDED_IN(11)
    .OPTIONAL_ATTR(value_float, Float)
    .ADDED_IN(12)
    .OPTIONAL_ATTR(value_floats, ListFloat)
    .ADDED_IN(12)
    .OPTIONAL_ATTR(value_int, Int)
    .ADDED_IN(12)
    .OPTIONAL_ATTR(value_ints, ListInt)
    .ADDED_IN(12)
    .OPTIONAL_ATTR(value_string, String)
    .ADDED_IN(12)
    .OPTIONAL_ATTR(value_strings, ListString)
    .ADDED_IN(12)
    .EXAMPLE("value_ints=[2, 3] -> output=[2, 3]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Constant);

REG_OP(ConstantOfShape)
    .SINCE(9)
    .DOC(
        "Fills a tensor whose dims are `input` with the one element of "
        "`value`, or else with float32 zeros.")
    .TRAITS(pure)
    .INPUT(input, TensorType({DT_INT64}))
    .OUTPUT(output, "T2")
    .DATATYPE(T2, NumberTypes(20) | TypeSet{DT_BOOL} | QuantizedTypes(20))
    .FROM_ATTR(value)
    .OR_TYPE(DT_FLOAT)
    .OPTIONAL_ATTR(value, Tensor)
    .SHAPE("input=[*s] -> output[*s] where size(value) == 1 if given(value)")
    .EXAMPLE("input=[2, 1] -> output=[[0.0], [0.0]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(ConstantOfShape);

REG_OP(Range)
    .SINCE(11)
    .DOC(
        "Counts from `start` in steps of `delta`, and stops short of `limit`. "
        "`stash_type` is the type that half floats count in.")
    .TRAITS(pure)
    .INPUT(start, "T")
    .INPUT(limit, "T")
    .INPUT(delta, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, TypeSet{DT_INT16, DT_INT32, DT_INT64, DT_FLOAT, DT_DOUBLE} |
                     Since(27, {DT_FLOAT16, DT_BF16}))
    .ATTR(stash_type, Type, DT_FLOAT)
    .ADDED_IN(27)
    .EXAMPLE("start=7, limit=0, delta=-3 -> output=[7, 4, 1]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Range);

REG_OP(Shape)
    .SINCE(1)
    .DOC(
        "Lists the dims of `data` from `start` up to `end`, which work like "
        "the bounds of a Python slice.")
    .TRAITS(pure)
    .INPUT(data, "T")
    .OUTPUT(shape, TensorType({DT_INT64}))
    .DATATYPE(T, AllTensorTypes())
    .ATTR(start, Int, 0)
    .ADDED_IN(15)
    .OPTIONAL_ATTR(end, Int)
    .ADDED_IN(15)
    .EXAMPLE("data=[[1, 2, 3], [4, 5, 6]] -> shape=[2, 3]")
    .EXAMPLE("data=[[1, 2, 3], [4, 5, 6]], start=-1 -> shape=[3]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Shape);

REG_OP(Size)
    .SINCE(1)
    .DOC("Counts the elements of `data`.")
    .TRAITS(pure)
    .INPUT(data, "T")
    .OUTPUT(size, TensorType({DT_INT64}))
    .DATATYPE(T, AllTensorTypes())
    .SHAPE("data[*_] -> size[]")
    .EXAMPLE("data=[[1, 2, 3], [4, 5, 6]] -> size=6")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Size);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_GENERATOR_OPS_H_
