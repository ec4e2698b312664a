#ifndef OPFORGE_OPS_PROTO_GE_PLUMBING_OPS_H_
#define OPFORGE_OPS_PROTO_GE_PLUMBING_OPS_H_

// The ops with which a GraphEngine program joins the others: they read or
// change a tensor's shape or type.

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/ge/indexing_clauses.h"

// An op that gives the elements of `x` as they are.
#define OPFORGE_KEEPS_ELEMENTS() \
  TRAITS(pure).INPUT(x, "T").OUTPUT(y, "T").DATATYPE(T, kValueTypes).FLOPS("0")

// An op that gives sizes as the type `dtype`.
#define OPFORGE_GIVES_SIZES()        \
  TRAITS(pure)                       \
      .ATTR(dtype, Int, DT_INT32)    \
      .DATATYPE(T, kValueTypes)      \
      .DATATYPE(Tsizes, kIndexTypes) \
      .FROM_ATTR(dtype)              \
      .FLOPS("0")

#define OPFORGE_SQUEEZES(list)                        \
  SHAPE("x[*s], " #list                               \
        "=[*listed] default [] -> y[*drop(s, ones)] " \
        "where ones = find(s == 1) if size(" #list    \
        ") == 0 else listed, s[ones] == 1: 'a squeezed dim must be 1'")

namespace opforge::ge_ops {

REG_OP(Identity)
    .DOC("Passes on a tensor as it is.")
    .OPFORGE_KEEPS_ELEMENTS()
    .SHAPE("x[*s] -> y[*s]")
    .EXAMPLE("x=[1, 2] -> y=[1, 2]")
    .OP_END_FACTORY_REG(Identity);

REG_OP(IdentityN)
    .DOC("Passes on each of several tensors as it is.")
    .TRAITS(pure)
    .DYNAMIC_INPUT(x, "T")
    .MIXED_TYPES()
    .DYNAMIC_OUTPUT(y, "T")
    .MIXED_TYPES()
    .DATATYPE(T, kValueTypes)
    .EXAMPLE("x=[[1, 2], [3]] -> y=[[1, 2], [3]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(IdentityN);

REG_OP(Reshape)
    .DOC(
        "Gives the elements of `x` the dims in `shape`. One of them may be -1, "
        "which stands for what is left over. If `allowzero` is 0, a 0 keeps "
        "the dim that `x` has in that place. `axis` and `num_axes` must keep "
        "their defaults.")
    .OPFORGE_KEEPS_ELEMENTS()
    .INPUT(shape, "Tshape")
    .DATATYPE(Tshape, kIndexTypes)
    .ATTR(axis, Int, 0)
    .ATTR(num_axes, Int, -1)
    .ATTR(allowzero, Int, 1)
    .SHAPE(
        "x[*_] -> y[*_] where axis == 0 and num_axes == -1: "
        "'only a whole tensor can be reshaped, with axis 0 and num_axes -1'")
    .EXAMPLE("x=[1, 2, 3, 4, 5, 6], shape=[-1, 3] -> y=[[1, 2, 3], [4, 5, 6]]")
    .OP_END_FACTORY_REG(Reshape);

REG_OP(Squeeze)
    .DOC(
        "Drops the dims that `axis` lists, each of which must be 1. With none "
        "listed, it drops every dim that is 1.")
    .OPFORGE_KEEPS_ELEMENTS()
    .ATTR(axis, ListInt, {})
    .OPFORGE_SQUEEZES(axis)
    .EXAMPLE("x=[[[1], [2]]], axis=[-1] -> y=[[1, 2]]")
    .OP_END_FACTORY_REG(Squeeze);

REG_OP(SqueezeV2)
    .DOC("The same as Squeeze.")
    .OPFORGE_KEEPS_ELEMENTS()
    .ATTR(axis, ListInt, {})
    .OPFORGE_SQUEEZES(axis)
    .EXAMPLE("x=[[[1], [2]]] -> y=[1, 2]")
    .OP_END_FACTORY_REG(SqueezeV2);

REG_OP(SqueezeV3)
    .DOC("Squeeze, with the axes as an input.")
    .OPFORGE_KEEPS_ELEMENTS()
    .OPTIONAL_INPUT(axes, TensorType({DT_INT64}))
    .OPFORGE_SQUEEZES(axes)
    .EXAMPLE("x=[[[1], [2]]], axes=[0] -> y=[[1], [2]]")
    .OP_END_FACTORY_REG(SqueezeV3);

REG_OP(Unsqueeze)
    .DOC("Inserts dims of 1 at `axes`, which are positions in the output.")
    .OPFORGE_KEEPS_ELEMENTS()
    .ATTR(axes, ListInt, {})
    .SHAPE("x[*s] -> y[*insert(s, axes, 1)]")
    .EXAMPLE("x=[1, 2], axes=[0, -1] -> y=[[[1], [2]]]")
    .OP_END_FACTORY_REG(Unsqueeze);

REG_OP(UnsqueezeV2)
    .DOC("Unsqueeze, with the axes under the name `axis`.")
    .OPFORGE_KEEPS_ELEMENTS()
    .ATTR(axis, ListInt, {})
    .SHAPE("x[*s] -> y[*insert(s, axis, 1)]")
    .EXAMPLE("x=[1, 2], axis=[1] -> y=[[1], [2]]")
    .OP_END_FACTORY_REG(UnsqueezeV2);

REG_OP(UnsqueezeV3)
    .DOC("Unsqueeze, with the axes as an input.")
    .OPFORGE_KEEPS_ELEMENTS()
    .INPUT(axes, TensorType({DT_INT64}))
    .SHAPE("x[*s] -> y[*insert(s, axes, 1)] where rank(axes) <= 1")
    .EXAMPLE("x=[1, 2], axes=[0] -> y=[[1, 2]]")
    .OP_END_FACTORY_REG(UnsqueezeV3);

REG_OP(ExpandDims)
    .DOC("Inserts a dim of 1 at `axis`, which is a position in the output.")
    .OPFORGE_KEEPS_ELEMENTS()
    .INPUT(axis, "Taxis")
    .DATATYPE(Taxis, kIndexTypes)
    .SHAPE("x[*s], axis=[at] -> y[*insert(s, at, 1)]")
    .EXAMPLE("x=[1, 2], axis=-1 -> y=[[1], [2]]")
    .OP_END_FACTORY_REG(ExpandDims);

REG_OP(Shape)
    .DOC("Lists the dims of `x`.")
    .INPUT(x, "T")
    .OUTPUT(y, "Tsizes")
    .OPFORGE_GIVES_SIZES()
    .SHAPE("x[*s] -> y[len(s)]")
    .EXAMPLE("x=[[1, 2, 3], [4, 5, 6]] -> y=[2, 3]")
    .OP_END_FACTORY_REG(Shape);

REG_OP(ShapeN)
    .DOC("Lists the dims of each of several tensors.")
    .DYNAMIC_INPUT(x, "T")
    .MIXED_TYPES()
    .DYNAMIC_OUTPUT(y, "Tsizes")
    .OPFORGE_GIVES_SIZES()
    .EXAMPLE("x=[[[1, 2, 3]], [4, 5]] -> y=[[1, 3], [2]]")
    .OP_END_FACTORY_REG(ShapeN);

REG_OP(GetShape)
    .DOC("Lists the dims of several tensors, one tensor after the other.")
    .TRAITS(pure)
    .DYNAMIC_INPUT(x, "T")
    .MIXED_TYPES()
    .AT_LEAST(1)
    .OUTPUT(y, TensorType({DT_INT32}))
    .DATATYPE(T, kValueTypes)
    .EXAMPLE("x=[[[1, 2, 3]], [4, 5]] -> y=[1, 3, 2]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(GetShape);

REG_OP(Size)
    .DOC("Counts the elements of `x`.")
    .INPUT(x, "T")
    .OUTPUT(y, "Tsizes")
    .OPFORGE_GIVES_SIZES()
    .SHAPE("x[*_] -> y[]")
    .EXAMPLE("x=[[1, 2, 3], [4, 5, 6]] -> y=6")
    .OP_END_FACTORY_REG(Size);

REG_OP(Rank)
    .DOC("Counts the dims of `x`.")
    .TRAITS(pure)
    .INPUT(x, "T")
    .OUTPUT(y, TensorType({DT_INT32}))
    .DATATYPE(T, kValueTypes)
    .SHAPE("x[*_] -> y[]")
    .EXAMPLE("x=[[1, 2, 3], [4, 5, 6]] -> y=2")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Rank);

REG_OP(Cast)
    .DOC(
        "Converts each element as ONNX's Cast does. `dst_type` is a DataType, "
        "such as DT_FLOAT.")
    .TRAITS(pure, elementwise)
    .INPUT(x, "Tx")
    .OUTPUT(y, "Ty")
    .DATATYPE(Tx, kOrderedTypes | kNumberTypes)
    .DATATYPE(Ty, kOrderedTypes | kNumberTypes)
    .FROM_ATTR(dst_type)
    .REQUIRED_ATTR(dst_type, Int)
    .SHAPE("x[*s] -> y[*s]")
    .EXAMPLE("x=[1.5, -2.5], dst_type=3 -> y=[1, -2]")
    .OP_END_FACTORY_REG(Cast);

}  // namespace opforge::ge_ops

#undef OPFORGE_KEEPS_ELEMENTS
#undef OPFORGE_GIVES_SIZES
#undef OPFORGE_SQUEEZES

#endif  // OPFORGE_OPS_PROTO_GE_PLUMBING_OPS_H_
