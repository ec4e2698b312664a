#ifndef OPFORGE_TESTS_GE_USER_OPS_H_
#define OPFORGE_TESTS_GE_USER_OPS_H_

// A user's declarations, written as GraphEngine's are: in namespace ge, and
// with no semicolon after them.

#include "graph/operator.h"
#include "graph/operator_reg.h"

// clang-format off
namespace ge {

REG_OP(RaggedGather)
    .DYNAMIC_INPUT(params_nested_splits, TensorType({DT_INT32, DT_INT64}))
    .INPUT(params_dense_values, TensorType({DT_INT32, DT_INT64}))
    .INPUT(indices, TensorType({DT_INT32, DT_INT64}))
    .DYNAMIC_OUTPUT(output_nested_splits, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(output_dense_values, TensorType({DT_INT32, DT_INT64}))
    .REQUIRED_ATTR(Tsplits, Type)
    .ATTR(PARAMS_RAGGED_RANK, Int, 1)
    .ATTR(OUTPUT_RAGGED_RANK, Int, 0)
    .OP_END_FACTORY_REG(RaggedGather)

REG_OP(Pass)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .OP_END_FACTORY_REG(Pass)

REG_OP(Fork)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(left, TensorType::ALL())
    .OUTPUT(right, TensorType::ALL())
    .OP_END_FACTORY_REG(Fork)

REG_OP(Weave)
    .DYNAMIC_INPUT(warp, TensorType::ALL())
    .OPTIONAL_INPUT(pattern, TensorType::ALL())
    .INPUT(warp1_tension, TensorType::ALL())
    .DYNAMIC_INPUT(weft, TensorType::ALL())
    .DYNAMIC_OUTPUT(cloth, TensorType::ALL())
    .OUTPUT(waste, TensorType::ALL())
    .OP_END_FACTORY_REG(Weave)

REG_OP(Switchboard)
    .INPUT(x, TensorType::ALL())
    .OUTPUT(y, TensorType::ALL())
    .GRAPH(fallback)
    .DYNAMIC_GRAPH(lines)
    .OP_END_FACTORY_REG(Switchboard)

REG_OP(EveryKind)
    .OUTPUT(y, TensorType::ALL())
    .ATTR(count, Int, 0x10)
    .ATTR(type_number, Int, DT_INT32)
    .ATTR(scale, Float, 1E-8)
    .ATTR(flag, Bool, 0)  // NOLINT(modernize-use-bool-literals)
    .ATTR(mode, String, "same")
    .ATTR(label, AscendString, "tag")
    .ATTR(type, Type, DT_UNDEFINED)
    .ATTR(weights, Tensor, Tensor())
    .ATTR(blob, Bytes, {1, 2})
    .ATTR(group, NamedAttrs, NamedAttrs())
    .ATTR(axes, ListInt, {-1})
    .ATTR(shape, ListInt, ge::UNKNOWN_RANK)
    .ATTR(ratios, ListFloat, {8, 0.5, 1.f / 4})
    .ATTR(flags, ListBool, {true, false})
    .ATTR(names, ListString, {"only"})
    .ATTR(labels, ListAscendString, {})
    .ATTR(types, ListType, {})
    .ATTR(tensors, ListTensor, {})
    .ATTR(pads, ListListInt, {{}, {}})
    .ATTR(groups, ListNamedAttrs, {})
    .OP_END_FACTORY_REG(EveryKind)

// From here on, op::Shape hides ge::Shape.
REG_OP(Shape)
    .OP_END_FACTORY_REG(Shape)

REG_OP(_Awkward)  // NOLINT(bugprone-reserved-identifier)
    .REQUIRED_ATTR(template, String)
    .INPUT(else, TensorType::ALL())
    .INPUT(var, TensorType::ALL())
    .OUTPUT(var, TensorType::ALL())
    .OUTPUT(new, TensorType::ALL())
    .ATTR(var, Int, 3)
    .ATTR(_kernel, String, "cpu")
    .OP_END_FACTORY_REG(_Awkward)

}  // namespace ge
// clang-format on

#endif  // OPFORGE_TESTS_GE_USER_OPS_H_
