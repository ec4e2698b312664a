#ifndef OPFORGE_OPS_PROTO_ONNX_INDEXING_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_INDEXING_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

REG_OP(Gather)
    .SINCE(1)
    .DOC("Picks slices of `data` along `axis`, one for each index.")
    .TRAITS(pure)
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
    .FLOPS("0")
    .OP_END_FACTORY_REG(Gather);

REG_OP(GatherND)
    .SINCE(11)
    .DOC(
        "Picks one slice of `data` for each index tuple. The first "
        "`batch_dims` dims pair each batch of `data` with its own indices. "
        "ScatterND is its inverse.")
    .TRAITS(pure)
    .INPUT(data, "T")
    .INPUT(indices, "Tind")
    .OUTPUT(output, "T")
    .DATATYPE(T, TensorTypes())
    .DATATYPE(Tind, TypeSet{DT_INT64} | Since(29, kIndexTypes))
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
    .FLOPS("0")
    .OP_END_FACTORY_REG(GatherND);

REG_OP(ScatterND)
    .SINCE(11)
    .DOC(
        "Copies `data`, and writes one slice of `updates` at each index tuple. "
        "Repeated tuples are applied in order, combined by `reduction`.")
    .TRAITS(pure)
    .INPUT(data, "T")
    .INPUT(indices, "Tind")
    .INPUT(updates, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, TensorTypes())
    .DATATYPE(Tind, TypeSet{DT_INT64} | Since(29, kIndexTypes))
    .ATTR(reduction, String, "none")
    .ADDED_IN(16)
    .ALLOWED("none", "add", "mul")
    .ALLOWED_SINCE(18, "max", "min")
    .ALLOWED_SINCE(29, "mean")
    .SHAPE(
        "data[*picked(k), *slice], indices[*lookups, k],"
        " updates[*lookups, *slice] -> output[*picked, *slice]")
    .EXAMPLE(
        "data=[1, 2, 3], indices=[[2], [0], [2]], updates=[10, 20, 30],"
        " reduction='add' -> output=[21, 2, 43]")
    .FLOPS("0 if reduction == 'none' else size(updates)")
    .OP_END_FACTORY_REG(ScatterND);

REG_OP(GatherElements)
    .SINCE(11)
    .DOC(
        "Picks one element of `data` for each index: the one at the index's "
        "own position, except along `axis`. Off that axis, `indices` may be "
        "smaller than `data`.")
    .TRAITS(pure)
    .INPUT(data, "T")
    .INPUT(indices, "Tind")
    .OUTPUT(output, "T")
    .DATATYPE(T, TensorTypes())
    .DATATYPE(Tind, kIndexTypes)
    .ATTR(axis, Int, 0)
    .SHAPE(
        "data[*shape(r)], indices[*lookups(r)] -> output[*lookups] "
        "where drop(lookups, axis) <= drop(shape, axis): "
        "'off the axis, the indices must not exceed the data'")
    .EXAMPLE(
        "data=[[1, 2], [3, 4]], indices=[[0, 0], [1, 0]], axis=1 -> "
        "output=[[1, 1], [4, 3]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(GatherElements);

REG_OP(ScatterElements)
    .SINCE(11)
    .DOC(
        "Copies `data`, and writes each update at its own position, except "
        "along `axis`, where its index says. Updates to one element are "
        "applied in order, combined by `reduction`.")
    .TRAITS(pure)
    .INPUT(data, "T")
    .INPUT(indices, "Tind")
    .INPUT(updates, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, TensorTypes())
    .DATATYPE(Tind, kIndexTypes)
    .ATTR(axis, Int, 0)
    .ATTR(reduction, String, "none")
    .ADDED_IN(16)
    .ALLOWED("none", "add", "mul")
    .ALLOWED_SINCE(18, "max", "min")
    .ALLOWED_SINCE(29, "mean")
    .SHAPE(
        "data[*shape(r)], indices[*lookups(r)], updates[*lookups] "
        "-> output[*shape] where drop(lookups, axis) <= drop(shape, axis): "
        "'off the axis, the indices must not exceed the data'")
    .EXAMPLE(
        "data=[[1, 2, 3]], indices=[[2, 2]], updates=[[10, 20]], axis=1, "
        "reduction='add' -> output=[[1, 2, 33]]")
    .FLOPS("0 if reduction == 'none' else size(updates)")
    .OP_END_FACTORY_REG(ScatterElements);

REG_OP(Scatter)
    .SINCE(9)
    .DEPRECATED_IN(11, "ScatterElements")
    .DOC("ScatterElements, with no reduction.")
    .TRAITS(pure)
    .INPUT(data, "T")
    .INPUT(indices, "Tind")
    .INPUT(updates, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, kClassicTypes)
    .DATATYPE(Tind, kIndexTypes)
    .ATTR(axis, Int, 0)
    .SHAPE(
        "data[*shape(r)], indices[*lookups(r)], updates[*lookups] "
        "-> output[*shape] where drop(lookups, axis) <= drop(shape, axis): "
        "'off the axis, the indices must not exceed the data'")
    .EXAMPLE(
        "data=[1, 2, 3], indices=[2, 0], updates=[10, 20] -> output=[20, 2, "
        "10]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Scatter);

REG_OP(TensorScatter)
    .SINCE(24)
    .DOC(
        "Updates a key or value cache: writes `update` along `axis`, starting "
        "for each batch entry at its write index, or at 0. In 'linear' mode it "
        "must fit from there; in 'circular' mode it wraps around.")
    .TRAITS(pure)
    .INPUT(past_cache, "T")
    .INPUT(update, "T")
    .OPTIONAL_INPUT(write_indices, TensorType({DT_INT64}))
    .OUTPUT(present_cache, "T")
    .DATATYPE(T, TensorTypes() | kFloat8Types | kInt4Types |
                     TypeSet{DT_FLOAT4_E2M1, DT_FLOAT8_E8M0})
    .ATTR(axis, Int, -2)
    .ATTR(mode, String, "linear")
    .ALLOWED("linear", "circular")
    .SHAPE(
        "past_cache[*outer(axis), capacity, *inner], "
        "update[*outer, length, *inner], past_cache[batch, *_], "
        "write_indices[batch] -> present_cache[*outer, capacity, *inner] "
        "where len(outer) >= 1: 'axis must not be the batch dim', "
        "length <= capacity: 'the update must fit the cache'")
    .EXAMPLE(
        "past_cache=[[1, 2, 3], [4, 5, 6]], update=[[7, 8], [9, 0]], "
        "write_indices=[0, 2], axis=1, mode='circular' -> present_cache=[[7, "
        "8, 3], [0, 5, 9]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(TensorScatter);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_INDEXING_OPS_H_
