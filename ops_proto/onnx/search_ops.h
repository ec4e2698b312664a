#ifndef OPFORGE_OPS_PROTO_ONNX_SEARCH_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_SEARCH_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

#define OPFORGE_EXTREMUM_CLAUSES()                                   \
  INPUT(data, "T")                                                   \
      .OUTPUT(reduced, TensorType({DT_INT64}))                       \
      .DATATYPE(T, NumberTypes())                                    \
      .ATTR(axis, Int, 0)                                            \
      .ATTR(keepdims, Int, 1)                                        \
      .ALLOWED(0, 1)                                                 \
      .ATTR(select_last_index, Int, 0)                               \
      .ADDED_IN(12)                                                  \
      .SHAPE(                                                        \
          "data[*a(axis), n, *b] -> reduced[*a, 1 if keepdims, *b] " \
          "where n >= 1: 'the axis to search must not be empty'")

REG_OP(ArgMax)
    .SINCE(1)
    .DOC(
        "Where the largest element lies along `axis`: the first such place, or "
        "with `select_last_index` the last.")
    .TRAITS(pure)
    .OPFORGE_EXTREMUM_CLAUSES()
    .FLOPS("size(data)")
    .OP_END_FACTORY_REG(ArgMax);

REG_OP(ArgMin)
    .SINCE(1)
    .DOC(
        "Where the smallest element lies along `axis`: the first such place, "
        "or with `select_last_index` the last.")
    .TRAITS(pure)
    .OPFORGE_EXTREMUM_CLAUSES()
    .FLOPS("size(data)")
    .OP_END_FACTORY_REG(ArgMin);

#undef OPFORGE_EXTREMUM_CLAUSES

REG_OP(TopK)
    .SINCE(1)
    .DOC("The k largest or smallest elements along `axis`, and where they lie.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(K, TensorType({DT_INT64}))
    .OUTPUT(Values, "T")
    .OUTPUT(Indices, TensorType({DT_INT64}))
    .DATATYPE(T, FloatTypes(24) | Since(11, kIntegerTypes))
    .ATTR(axis, Int, -1)
    .REQUIRED_ATTR(k, Int)
    .BECAME_INPUT(K, 10)
    .ATTR(largest, Int, 1)
    .ADDED_IN(11)
    .ATTR(sorted, Int, 1)
    .ADDED_IN(11)
    .SHAPE(
        "X[*a(axis), n, *b], K=[count] "
        "-> Values[*a, count, *b], Indices[*a, count, *b] "
        "where count <= n: 'k must not exceed the size of the axis'")
    .OP_END_FACTORY_REG(TopK);

REG_OP(Unique)
    .SINCE(11)
    .DOC(
        "The distinct elements of `X`, or its distinct slices along `axis`. It "
        "also tells where each first occurs, which of them each original is, "
        "and how often each occurs.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .OPTIONAL_OUTPUT(indices, TensorType({DT_INT64}))
    .OPTIONAL_OUTPUT(inverse_indices, TensorType({DT_INT64}))
    .OPTIONAL_OUTPUT(counts, TensorType({DT_INT64}))
    .DATATYPE(T, TensorTypes(28))
    .OPTIONAL_ATTR(axis, Int)
    .ATTR(sorted, Int, 1)
    .SHAPE(
        "X[*s] -> Y[*put(s, axis, distinct)] if given(axis) else [distinct], "
        "indices[distinct], inverse_indices[all], counts[distinct] "
        "where all = s[axis] if given(axis) else prod(s), distinct = ?(all)")
    .OP_END_FACTORY_REG(Unique);

REG_OP(OneHot)
    .SINCE(9)
    .DOC(
        "Inserts a dim of size `depth` at `axis`, holding `values[1]` at each "
        "index and `values[0]` elsewhere.")
    .TRAITS(pure)
    .INPUT(indices, "T1")
    .INPUT(depth, "T2")
    .INPUT(values, "T3")
    .OUTPUT(output, "T3")
    .DATATYPE(T1, kIntegerTypes | kIeeeFloatTypes)
    .DATATYPE(T2, kIntegerTypes | kIeeeFloatTypes)
    .DATATYPE(T3, TensorTypes(28))
    .ATTR(axis, Int, -1)
    .SHAPE(
        "indices[*s], depth=[n], values[2] -> output[*insert(s, axis, n)] "
        "where rank(indices) >= 1, n >= 1")
    .FLOPS("0")
    .OP_END_FACTORY_REG(OneHot);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_SEARCH_OPS_H_
