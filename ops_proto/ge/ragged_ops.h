#ifndef OPFORGE_OPS_PROTO_GE_RAGGED_OPS_H_
#define OPFORGE_OPS_PROTO_GE_RAGGED_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/ge/indexing_clauses.h"

// A ragged tensor is its flat values and, outermost first, one vector of splits
// for each ragged dim: row i is entries splits[i] to splits[i + 1] of the next
// level.

namespace opforge::ge_ops {

REG_OP(RaggedGather)
    .DOC(
        "Picks rows of a ragged tensor, one for each index. With P vectors of "
        "splits and indices of rank q, it gives P + q - 1 vectors of splits. "
        "The two rank attributes are derived when 0, and checked otherwise.")
    .TRAITS(pure)
    .DYNAMIC_INPUT(params_nested_splits, "Tsplits")
    .AT_LEAST(1)
    .INPUT(params_dense_values, "Tvalues")
    .INPUT(indices, "Tindices")
    .DYNAMIC_OUTPUT(output_nested_splits, "Tsplits")
    .OUTPUT(output_dense_values, "Tvalues")
    .DATATYPE(Tvalues, kValueTypes)
    .DATATYPE(Tindices, kIndexTypes)
    .DATATYPE(Tsplits, kIndexTypes)
    .ATTR(Tsplits, Type, DT_UNDEFINED)
    .ATTR(PARAMS_RAGGED_RANK, Int, 0)
    .ATTR(OUTPUT_RAGGED_RANK, Int, 0)
    .OPFORGE_INDEX_POLICY_ATTRS()
    .SHAPE(
        "params_nested_splits[_], params_dense_values[_, *inner] -> "
        "output_dense_values[?, *inner]")
    .EXAMPLE(
        "params_nested_splits=[[0, 2, 2, 5]], params_dense_values=[1, 2, 3, 4, "
        "5], indices=[2, 1, 0] -> output_nested_splits=[[0, 3, 3, 5]], "
        "output_dense_values=[3, 4, 5, 1, 2]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(RaggedGather);

REG_OP(RaggedRange)
    .DOC(
        "Makes a ragged tensor with one row for each start, limit and delta: "
        "the numbers from the start up to, but not including, the limit. Each "
        "input is a vector, or a scalar that serves every row. Floats are "
        "found by repeated addition.")
    .TRAITS(pure)
    .INPUT(starts, "T")
    .INPUT(limits, "T")
    .INPUT(deltas, "T")
    .OUTPUT(rt_nested_splits, "Tsplits")
    .OUTPUT(rt_dense_values, "T")
    .DATATYPE(T, TensorType({DT_INT32, DT_INT64, DT_FLOAT, DT_DOUBLE}))
    .DATATYPE(Tsplits, kIndexTypes)
    .ATTR(Tsplits, Type, DT_INT64)
    .SHAPE(
        "starts[] | [rows], limits[] | [rows], deltas[] | [rows] "
        "-> rt_nested_splits[rows + 1], rt_dense_values[?] "
        "where rows = 1 if rank(starts) + rank(limits) + rank(deltas) == 0")
    .EXAMPLE(
        "starts=[2, 5, 8], limits=[3, 5, 12], deltas=1 -> rt_nested_splits=[0, "
        "1, 1, 5], rt_dense_values=[2, 8, 9, 10, 11]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(RaggedRange);

REG_OP(RaggedTensorToTensor)
    .DOC(
        "Makes a ragged tensor dense: rows are cut to `shape`, or padded with "
        "`default_value`. A size of -1 means that of the longest row, and a "
        "scalar -1 stands for all. Each partition is ROW_SPLITS or "
        "VALUE_ROWIDS; if the first is VALUE_ROWIDS, FIRST_DIM_SIZE comes "
        "before it.")
    .TRAITS(pure)
    .INPUT(shape, "Tshape")
    .INPUT(values, "T")
    .INPUT(default_value, "T")
    .DYNAMIC_INPUT(row_partition_tensors, "Tindex")
    .AT_LEAST(1)
    .OUTPUT(result, "T")
    .DATATYPE(T, kValueTypes)
    .DATATYPE(Tindex, kIndexTypes)
    .DATATYPE(Tshape, kIndexTypes)
    .ATTR(num_row_partition_tensors, Int, 0)
    .REQUIRED_ATTR(row_partition_types, ListString)
    .EXAMPLE(
        "shape=-1, values=[1, 2, 3, 4, 5], default_value=0, "
        "row_partition_tensors=[[0, 2, 2, 5]], "
        "row_partition_types=['ROW_SPLITS'] -> result=[[1, 2, 0], [0, 0, 0], "
        "[3, 4, 5]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(RaggedTensorToTensor);

// The splits need not cover all the values.
REG_OP(RaggedTensorToSparse)
    .DOC(
        "Lists the elements of a ragged tensor in order, with the coordinates "
        "of each and the shape that bounds them. `RAGGED_RANK` is derived when "
        "0, and checked otherwise.")
    .TRAITS(pure)
    .DYNAMIC_INPUT(rt_nested_splits, "Tsplits")
    .AT_LEAST(1)
    .INPUT(rt_dense_values, "T")
    .OUTPUT(sparse_indices, TensorType({DT_INT64}))
    .OUTPUT(sparse_values, "T")
    .OUTPUT(sparse_dense_shape, TensorType({DT_INT64}))
    .DATATYPE(T, kValueTypes)
    .DATATYPE(Tsplits, kIndexTypes)
    .ATTR(RAGGED_RANK, Int, 0)
    .ATTR(Tsplits, Type, DT_UNDEFINED)
    .SHAPE(
        "rt_nested_splits[_], rt_dense_values[_, *inner] "
        "-> sparse_indices[n, r], sparse_values[n], sparse_dense_shape[r] "
        "where r = count(rt_nested_splits) + 1 + len(inner) "
        "if constant(len(inner)) "
        "else ?, n = ?(size(rt_dense_values))")
    .EXAMPLE(
        "rt_nested_splits=[[0, 2, 2, 3]], rt_dense_values=[7, 8, 9] -> "
        "sparse_indices=[[0, 0], [0, 1], [2, 0]], sparse_values=[7, 8, 9], "
        "sparse_dense_shape=[3, 2]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(RaggedTensorToSparse);

}  // namespace opforge::ge_ops

#endif  // OPFORGE_OPS_PROTO_GE_RAGGED_OPS_H_
