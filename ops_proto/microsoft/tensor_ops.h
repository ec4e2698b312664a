#ifndef OPFORGE_OPS_PROTO_MICROSOFT_TENSOR_OPS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_TENSOR_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/microsoft/type_sets.h"

namespace opforge::microsoft {

REG_OP(SampleOp)
    .DOC("Copies `X`.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kIeeeFloatTypes | kWideIntegerTypes)
    .SHAPE("X[*s] -> Y[*s]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(SampleOp);

REG_OP(ExpandDims)
    .DOC("Inserts a dim of 1 at `axis`.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(axis, TensorType({DT_INT32}))
    .OUTPUT(Y, "T")
    .DATATYPE(T, kClassicTypes)
    .SHAPE("X[*s], axis=[at] -> Y[*insert(s, at, 1)]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(ExpandDims);

REG_OP(GatherND)
    .DOC("ONNX's GatherND without batch dims, whose indices may also be int32.")
    .TRAITS(pure)
    .INPUT(data, "T")
    .INPUT(indices, "Tind")
    .OUTPUT(output, "T")
    .DATATYPE(T, kClassicTypes)
    .DATATYPE(Tind, kIndexTypes)
    .SHAPE(
        "data[*picked(k), *slice], indices[*lookups, k] "
        "-> output[*lookups, *slice]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(GatherND);

REG_OP(Pad)
    .DOC(
        "ONNX's Pad of version 11, whose `pads` may also be a matrix of one "
        "row.")
    .TRAITS(pure)
    .INPUT(data, "T")
    .INPUT(pads, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(value, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, kIeeeFloatTypes)
    .ATTR(mode, String, "constant")
    .ALLOWED("constant", "reflect", "edge", "wrap")
    .SHAPE(
        "data[*s], pads[2*len(s)] | [1, 2*len(s)], value=[_] "
        "-> output[*(s + drop(pads, front) + drop(pads, front + len(s)))] "
        "where front = range(len(s))")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Pad);

REG_OP(Range)
    .DOC("ONNX's Range, in which `delta` is 1 if it is left out.")
    .TRAITS(pure)
    .INPUT(start, "T")
    .INPUT(limit, "T")
    .OPTIONAL_INPUT(delta, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kIndexTypes | TypeSet{DT_DOUBLE, DT_FLOAT, DT_INT16})
    .FLOPS("0")
    .OP_END_FACTORY_REG(Range);

REG_OP(UnfoldTensor)
    .DOC(
        "Cuts windows of `size` along `dim`, at every `step`. A new last dim "
        "runs through each window.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, kClassicTypes | TypeSet{DT_BF16})
    .ATTR(dim, Int, -1)
    .REQUIRED_ATTR(size, Int)
    .ATTR(step, Int, 1)
    .SHAPE(
        "input[*a(dim), n, *b] "
        "-> output[*a, (n - size)//step + 1, *b, size] "
        "where size >= 1, step >= 1, size <= n: 'the window must fit the dim'")
    .FLOPS("0")
    .OP_END_FACTORY_REG(UnfoldTensor);

REG_OP(Unique)
    .DOC(
        "The distinct elements of `x` in the order they first occur, the place "
        "of each element among those, and how often each occurs.")
    .TRAITS(pure)
    .INPUT(x, "T")
    .OUTPUT(y, "T")
    .OUTPUT(idx, TensorType({DT_INT64}))
    .OUTPUT(counts, TensorType({DT_INT64}))
    .DATATYPE(T, kClassicTypes)
    .SHAPE("x[n] -> y[kept], idx[n], counts[kept] where kept = ?(n)")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Unique);

REG_OP(MurmurHash3)
    .DOC(
        "The 32-bit MurmurHash3 of each element, which is unsigned if "
        "`positive` is set.")
    .TRAITS(pure)
    .INPUT(X, "T1")
    .OUTPUT(Y, "T2")
    .DATATYPE(T1, kWideIntegerTypes | TypeSet{DT_DOUBLE, DT_FLOAT, DT_STRING})
    .DATATYPE(T2, TypeSet{DT_INT32, DT_UINT32})
    .ATTR(positive, Int, 1)
    .ATTR(seed, Int, 0)
    .SHAPE("X[*s] -> Y[*s]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(MurmurHash3);

REG_OP(Tokenizer)
    .DOC(
        "Splits each string at `separators`, or into the matches of "
        "`tokenexp`. A new last dim lists the tokens, padded to the longest "
        "list.")
    .TRAITS(pure)
    .INPUT(X, TensorType({DT_STRING}))
    .OUTPUT(Y, TensorType({DT_STRING}))
    .REQUIRED_ATTR(mark, Int)
    .REQUIRED_ATTR(mincharnum, Int)
    .REQUIRED_ATTR(pad_value, String)
    .OPTIONAL_ATTR(separators, ListString)
    .OPTIONAL_ATTR(tokenexp, String)
    .SHAPE(
        "X[*s] "
        "-> Y[*s, ?] "
        "where 1 <= rank(X) <= 2, mincharnum >= 1, "
        "given(separators) or given(tokenexp): "
        "'either separators or tokenexp must be set'")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Tokenizer);

}  // namespace opforge::microsoft

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_TENSOR_OPS_H_
