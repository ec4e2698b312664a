#ifndef OPFORGE_OPS_PROTO_PADDLE_INDEXING_OPS_H_
#define OPFORGE_OPS_PROTO_PADDLE_INDEXING_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/type_sets.h"

// NOLINTBEGIN(readability-identifier-naming): these are Paddle's names.
namespace opforge::paddle {

REG_OP(gather_nd)
    .DOC("Picks one slice of `x` for each index tuple.")
    .TRAITS(pure)
    .INPUT(x, "T")
    .INPUT(index, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(out, "T")
    .DATATYPE(T, onnx::TensorTypes(0))
    .SHAPE("x[*picked(k), *slice], index[*lookups, k] -> out[*lookups, *slice]")
    .EXAMPLE("x=[[1, 2], [3, 4]], index=[[1, 0], [0, -1]] -> out=[3, 2]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(gather_nd);

REG_OP(scatter_nd)
    .DOC(
        "Starts from zeros of the given `shape`, and adds one slice of "
        "`updates` at each index tuple.")
    .TRAITS(pure)
    .INPUT(index, TensorType({DT_INT32, DT_INT64}))
    .INPUT(updates, "T")
    .OUTPUT(out, "T")
    .DATATYPE(T, onnx::TensorTypes(0))
    .REQUIRED_ATTR(shape, ListInt)
    .SHAPE(
        "index[*lookups, k], updates[*lookups, *slice], "
        "shape=[*picked(k), *slice]: "
        "'updates must hold one slice for each tuple' "
        "-> out[*shape] where k <= len(shape): "
        "'a tuple must not have more coordinates than shape has dims'")
    .EXAMPLE(
        "index=[[2], [0], [2]], updates=[1, 7, 3], shape=[4] -> out=[7, 0, 4, "
        "0]")
    .FLOPS("size(updates)")
    .OP_END_FACTORY_REG(scatter_nd);

REG_OP(scatter_nd_add)
    .DOC("Copies `x`, and adds one slice of `updates` at each index tuple.")
    .TRAITS(pure)
    .INPUT(x, "T")
    .INPUT(index, TensorType({DT_INT32, DT_INT64}))
    .INPUT(updates, "T")
    .OUTPUT(out, "T")
    .DATATYPE(T, onnx::TensorTypes(0))
    .SHAPE(
        "x[*picked(k), *slice], index[*lookups, k], updates[*lookups, *slice] "
        "-> out[*picked, *slice]")
    .EXAMPLE(
        "x=[5, 5, 5], index=[[2], [0], [-1]], updates=[1, 7, 3] -> out=[12, 5, "
        "9]")
    .FLOPS("size(updates)")
    .OP_END_FACTORY_REG(scatter_nd_add);

}  // namespace opforge::paddle
// NOLINTEND(readability-identifier-naming)

#endif  // OPFORGE_OPS_PROTO_PADDLE_INDEXING_OPS_H_
