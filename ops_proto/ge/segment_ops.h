#ifndef OPFORGE_OPS_PROTO_GE_SEGMENT_OPS_H_
#define OPFORGE_OPS_PROTO_GE_SEGMENT_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/ge/indexing_clauses.h"

// A segment is the rows of `x` that share a segment id. Each op here reduces
// every segment to one row, taking its rows in order.

// clang-format off
#define OPFORGE_UNSORTED_SEGMENT_PORTS()                              \
  INPUT(x, "T")                                                       \
  .INPUT(segment_ids, TensorType({DT_INT32, DT_INT64}))               \
  .INPUT(num_segments, TensorType({DT_INT32, DT_INT64}))              \
  .OUTPUT(y, "T")                                                     \
  .FLOPS("size(x)") \
      .SHAPE("x[*ids, *row], segment_ids[*ids], num_segments=[segments] " \
         "-> y[segments, *row]")

#define OPFORGE_SORTED_SEGMENT_PORTS()                  \
  INPUT(x, "T")                                         \
  .INPUT(segment_ids, TensorType({DT_INT32, DT_INT64})) \
  .OUTPUT(y, "T")                                       \
  .FLOPS("size(x)") \
      .SHAPE("x[n, *row], segment_ids[n] -> y[?, *row]")

#define OPFORGE_SPARSE_SEGMENT_INPUTS()             \
  INPUT(x, "T")                                     \
  .INPUT(indices, TensorType({DT_INT32, DT_INT64})) \
  .INPUT(segment_ids, TensorType({DT_INT32, DT_INT64}))

#define OPFORGE_SPARSE_SEGMENT_PORTS() \
  OPFORGE_SPARSE_SEGMENT_INPUTS()      \
  .OUTPUT(y, "T")                      \
  .FLOPS("n*prod(row)") \
      .SHAPE("x[_, *row], indices[n], segment_ids[n] -> y[?, *row]")

#define OPFORGE_COUNTED_SPARSE_SEGMENT_PORTS()                              \
  OPFORGE_SPARSE_SEGMENT_INPUTS()                                           \
  .INPUT(num_segments, TensorType({DT_INT32, DT_INT64}))                    \
  .OUTPUT(y, "T")                                                           \
  .FLOPS("n*prod(row)") \
      .SHAPE("x[_, *row], indices[n], segment_ids[n], num_segments=[segments] " \
         "-> y[segments, *row]")
// clang-format on

namespace opforge::ge_ops {

inline constexpr TypeSet kAveragedTypes = {DT_FLOAT16, DT_BF16, DT_FLOAT,
                                           DT_DOUBLE};

REG_OP(UnsortedSegmentSum)
    .DOC(
        "Adds up the rows of `x` that share a segment id. The ids may come in "
        "any order, and a row with a negative id is dropped. An empty segment "
        "gives 0.")
    .TRAITS(pure)
    .OPFORGE_UNSORTED_SEGMENT_PORTS()
    .DATATYPE(T, kNumberTypes)
    .EXAMPLE(
        "x=[2, 3, 4, 5], segment_ids=[1, 0, 1, -1], num_segments=3 -> y=[3, 6, "
        "0]")
    .OP_END_FACTORY_REG(UnsortedSegmentSum);

REG_OP(UnsortedSegmentProd)
    .DOC(
        "Multiplies the rows of `x` that share a segment id. The ids may come "
        "in any order, and a row with a negative id is dropped. An empty "
        "segment gives 1.")
    .TRAITS(pure)
    .OPFORGE_UNSORTED_SEGMENT_PORTS()
    .DATATYPE(T, kNumberTypes)
    .EXAMPLE(
        "x=[2, 3, 4, 5], segment_ids=[1, 0, 1, -1], num_segments=3 -> y=[3, 8, "
        "1]")
    .OP_END_FACTORY_REG(UnsortedSegmentProd);

REG_OP(UnsortedSegmentMin)
    .DOC(
        "The minimum of the rows of `x` that share a segment id. The ids may "
        "come in any order, and a row with a negative id is dropped. Each "
        "segment starts from the type's greatest finite value.")
    .TRAITS(pure)
    .OPFORGE_UNSORTED_SEGMENT_PORTS()
    .DATATYPE(T, kRealTypes)
    .EXAMPLE(
        "x=[2, 3, 4, 5], segment_ids=[1, 0, 1, -1], num_segments=2 -> y=[3, 2]")
    .OP_END_FACTORY_REG(UnsortedSegmentMin);

REG_OP(UnsortedSegmentMax)
    .DOC(
        "The maximum of the rows of `x` that share a segment id. The ids may "
        "come in any order, and a row with a negative id is dropped. Each "
        "segment starts from the type's lowest finite value.")
    .TRAITS(pure)
    .OPFORGE_UNSORTED_SEGMENT_PORTS()
    .DATATYPE(T, kRealTypes)
    .EXAMPLE(
        "x=[2, 3, 4, 5], segment_ids=[1, 0, 1, -1], num_segments=2 -> y=[3, 4]")
    .OP_END_FACTORY_REG(UnsortedSegmentMax);

REG_OP(SegmentSum)
    .DOC(
        "Adds up the rows of `x` that share a segment id. The ids are sorted, "
        "and the last one tells how many segments there are. An empty segment "
        "gives 0.")
    .TRAITS(pure)
    .OPFORGE_SORTED_SEGMENT_PORTS()
    .DATATYPE(T, kNumberTypes)
    .EXAMPLE("x=[2, 4, 5], segment_ids=[0, 0, 2] -> y=[6, 0, 5]")
    .OP_END_FACTORY_REG(SegmentSum);

REG_OP(SegmentProd)
    .DOC(
        "Multiplies the rows of `x` that share a segment id. The ids are "
        "sorted, and the last one tells how many segments there are. An empty "
        "segment gives 1.")
    .TRAITS(pure)
    .OPFORGE_SORTED_SEGMENT_PORTS()
    .DATATYPE(T, kNumberTypes)
    .EXAMPLE("x=[2, 4, 5], segment_ids=[0, 0, 2] -> y=[8, 1, 5]")
    .OP_END_FACTORY_REG(SegmentProd);

REG_OP(SegmentMin)
    .DOC(
        "The minimum of the rows of `x` that share a segment id. The ids are "
        "sorted, and the last one tells how many segments there are. An empty "
        "segment gives 0.")
    .TRAITS(pure)
    .OPFORGE_SORTED_SEGMENT_PORTS()
    .DATATYPE(T, kRealTypes)
    .EXAMPLE("x=[2, 4, 5], segment_ids=[0, 0, 2] -> y=[2, 0, 5]")
    .OP_END_FACTORY_REG(SegmentMin);

REG_OP(SegmentMax)
    .DOC(
        "The maximum of the rows of `x` that share a segment id. The ids are "
        "sorted, and the last one tells how many segments there are. An empty "
        "segment gives 0.")
    .TRAITS(pure)
    .OPFORGE_SORTED_SEGMENT_PORTS()
    .DATATYPE(T, kRealTypes)
    .EXAMPLE("x=[2, 4, 5], segment_ids=[0, 0, 2] -> y=[4, 0, 5]")
    .OP_END_FACTORY_REG(SegmentMax);

REG_OP(SegmentMean)
    .DOC(
        "The mean of the rows of `x` that share a segment id. The ids are "
        "sorted, and the last one tells how many segments there are. An empty "
        "segment gives 0.")
    .TRAITS(pure)
    .OPFORGE_SORTED_SEGMENT_PORTS()
    .DATATYPE(T, kRealTypes)
    .EXAMPLE("x=[2, 4, 5], segment_ids=[0, 0, 2] -> y=[3, 0, 5]")
    .OP_END_FACTORY_REG(SegmentMean);

REG_OP(SparseSegmentSum)
    .DOC(
        "Picks rows of `x` by `indices`, and then reduces them as SegmentSum "
        "does.")
    .TRAITS(pure)
    .OPFORGE_SPARSE_SEGMENT_PORTS()
    .DATATYPE(T, kRealTypes)
    .EXAMPLE(
        "x=[1.0, 3.0, 8.0], indices=[1, 0, 0, 1, 2], segment_ids=[0, 0, 0, 0, "
        "2] -> y=[8.0, 0.0, 8.0]")
    .OP_END_FACTORY_REG(SparseSegmentSum);

REG_OP(SparseSegmentSumWithNumSegments)
    .DOC("Like SparseSegmentSum, but told how many segments there are.")
    .TRAITS(pure)
    .OPFORGE_COUNTED_SPARSE_SEGMENT_PORTS()
    .DATATYPE(T, kRealTypes)
    .EXAMPLE(
        "x=[1.0, 3.0, 8.0], indices=[1, 0, 0, 1, 2], segment_ids=[0, 0, 0, 0, "
        "2], num_segments=4 -> y=[8.0, 0.0, 8.0, 0.0]")
    .OP_END_FACTORY_REG(SparseSegmentSumWithNumSegments);

REG_OP(SparseSegmentMean)
    .DOC(
        "Picks rows of `x` by `indices`, and then reduces them as SegmentMean "
        "does.")
    .TRAITS(pure)
    .OPFORGE_SPARSE_SEGMENT_PORTS()
    .DATATYPE(T, kAveragedTypes)
    .EXAMPLE(
        "x=[1.0, 3.0, 8.0], indices=[1, 0, 0, 1, 2], segment_ids=[0, 0, 0, 0, "
        "2] -> y=[2.0, 0.0, 8.0]")
    .OP_END_FACTORY_REG(SparseSegmentMean);

REG_OP(SparseSegmentMeanWithNumSegments)
    .DOC("Like SparseSegmentMean, but told how many segments there are.")
    .TRAITS(pure)
    .OPFORGE_COUNTED_SPARSE_SEGMENT_PORTS()
    .DATATYPE(T, kAveragedTypes)
    .EXAMPLE(
        "x=[1.0, 3.0, 8.0], indices=[1, 0, 0, 1, 2], segment_ids=[0, 0, 0, 0, "
        "2], num_segments=4 -> y=[2.0, 0.0, 8.0, 0.0]")
    .OP_END_FACTORY_REG(SparseSegmentMeanWithNumSegments);

REG_OP(SparseSegmentSqrtN)
    .DOC(
        "Like SparseSegmentSum, but divides each sum by the square root of the "
        "number of its rows.")
    .TRAITS(pure)
    .OPFORGE_SPARSE_SEGMENT_PORTS()
    .DATATYPE(T, kAveragedTypes)
    .EXAMPLE(
        "x=[1.0, 3.0, 8.0], indices=[1, 0, 0, 1, 2], segment_ids=[0, 0, 0, 0, "
        "2] -> y=[4.0, 0.0, 8.0]")
    .OP_END_FACTORY_REG(SparseSegmentSqrtN);

REG_OP(SparseSegmentSqrtNWithNumSegments)
    .DOC("Like SparseSegmentSqrtN, but told how many segments there are.")
    .TRAITS(pure)
    .OPFORGE_COUNTED_SPARSE_SEGMENT_PORTS()
    .DATATYPE(T, kAveragedTypes)
    .EXAMPLE(
        "x=[1.0, 3.0, 8.0], indices=[1, 0, 0, 1, 2], segment_ids=[0, 0, 0, 0, "
        "2], num_segments=4 -> y=[4.0, 0.0, 8.0, 0.0]")
    .OP_END_FACTORY_REG(SparseSegmentSqrtNWithNumSegments);

REG_OP(GatherReduce)
    .DOC(
        "Picks rows of `table` by `ids`, and reduces each bag of them to one "
        "row, as PyTorch's EmbeddingBag does. Bag i has the ids from "
        "`offsets[i]` up to `offsets[i + 1]`. The last bag goes on to the end "
        "of the ids, unless `include_last_offset` makes the offsets row "
        "splits. Each row is first multiplied by its id's weight. With "
        "`clamp_offsets`, offsets are read as the bounds of a Python slice, so "
        "none is an error. An empty bag gives zeros. With `zero_empty_bags` "
        "off it gives what the Reduce ops give for no elements.")
    .TRAITS(pure)
    .INPUT(table, "T")
    .INPUT(ids, TensorType({DT_INT32, DT_INT64}))
    .INPUT(offsets, TensorType({DT_INT32, DT_INT64}))
    .OPTIONAL_INPUT(weights, "T")
    .OUTPUT(y, "T")
    .DATATYPE(T, kRealTypes)
    .ATTR(reduction, String, "sum")
    .ALLOWED("sum", "mean", "max", "min")
    .ATTR(include_last_offset, Bool, false)
    .ATTR(clamp_offsets, Bool, false)
    .ATTR(zero_empty_bags, Bool, true)
    .ATTR(negative_index_support, Bool, false)
    .SHAPE(
        "table[_, *row], ids[n], offsets[m], weights[n] -> y[m - "
        "include_last_offset, *row]")
    .EXAMPLE(
        "table=[[1, 2], [30, 40]], ids=[0, 1, 1], offsets=[0, 2, 2], "
        "weights=[1, 1, 2] -> y=[[31, 42], [0, 0], [60, 80]]")
    .FLOPS("n*prod(row)*(2 if given(weights) else 1)")
    .OP_END_FACTORY_REG(GatherReduce);

}  // namespace opforge::ge_ops

#endif  // OPFORGE_OPS_PROTO_GE_SEGMENT_OPS_H_
