#ifndef OPFORGE_OPS_PROTO_ONNX_INDEXING_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_INDEXING_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

REG_OP(Gather)
    .SINCE(1)
    .DOC("Picks slices of `data` along `axis`, one for each index.")
    .INPUT(data, "T")
    .INPUT(indices, "Tind")
    .OUTPUT(output, "T")
    .DATATYPE(T, TensorTypes())
    .DATATYPE(Tind, kIndexTypes)
    .ATTR(axis, Int, 0)
    .SHAPE(
        "data[*outer(axis), _, *inner], indices[*lookups]"
        " -> output[*outer, *lookups, *inner]")
    .EXAMPLE(
        "data=[[1, 2], [3, 4], [5, 6]], indices=[2, 0]"
        " -> output=[[5, 6], [1, 2]]")
    .OP_END_FACTORY_REG(Gather);

REG_OP(GatherND)
    .SINCE(11)
    .DOC(
        "Picks one slice of `data` for each index tuple. The first "
        "`batch_dims` dims pair each batch of `data` with its own indices. "
        "ScatterND is its inverse.")
    .INPUT(data, "T")
    .INPUT(indices, TensorType({DT_INT64}))
    .OUTPUT(output, "T")
    .DATATYPE(T, TensorTypes())
    .ATTR(batch_dims, Int, 0)
    .ADDED_IN(12)
    .SHAPE(
        "data[*batch(batch_dims), *picked(k), *slice],"
        " indices[*batch, *lookups, k] -> output[*batch, *lookups, *slice]"
        " where batch_dims >= 0")
    .EXAMPLE(
        "data=[[0, 1], [2, 3]], indices=[[1, 0], [0, -1]] -> output=[2, 1]")
    .EXAMPLE(
        "data=[[0, 1], [2, 3]], indices=[[1], [0]], batch_dims=1"
        " -> output=[1, 2]")
    .OP_END_FACTORY_REG(GatherND);

REG_OP(ScatterND)
    .SINCE(11)
    .DOC(
        "Copies `data`, and writes one slice of `updates` at each index tuple. "
        "Repeated tuples are applied in order, combined by `reduction`.")
    .INPUT(data, "T")
    .INPUT(indices, TensorType({DT_INT64}))
    .INPUT(updates, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, TensorTypes())
    .ATTR(reduction, String, "none")
    .ADDED_IN(16)
    .ALLOWED("none", "add", "mul")
    .ALLOWED_SINCE(18, "max", "min")
    .SHAPE(
        "data[*picked(k), *slice], indices[*lookups, k],"
        " updates[*lookups, *slice] -> output[*picked, *slice]")
    .EXAMPLE(
        "data=[1, 2, 3], indices=[[2], [0], [2]], updates=[10, 20, 30],"
        " reduction='add' -> output=[21, 2, 43]")
    .OP_END_FACTORY_REG(ScatterND);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_INDEXING_OPS_H_
