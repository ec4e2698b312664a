#ifndef OPFORGE_OPS_PROTO_ONNX_LAYOUT_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_LAYOUT_OPS_H_

// Ops that rearrange, repeat or select elements, and compute nothing.

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

REG_OP(Identity)
    .SINCE(1)
    .DOC("Passes on a tensor, a sequence or an optional as it is.")
    .TRAITS(pure, elementwise)
    .INPUT(input, "V")
    .OUTPUT(output, "V")
    .DATATYPE(V, AllTensorTypes() | Since(14, kSequenceTypes) |
                     Since(16, kOptionalTypes))
    .EXAMPLE("input=[1, 2] -> output=[1, 2]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Identity);

REG_OP(Reshape)
    .SINCE(1)
    .DOC(
        "Gives the elements of `data` the dims in `shape`. One of them may be "
        "-1, which stands for what is left over. A 0 keeps the dim that `data` "
        "has in that place, unless `allowzero` is set.")
    .TRAITS(pure)
    .TRAITS(legacy)
    .REMOVED_IN(5)
    .INPUT(data, "T")
    .INPUT(shape, TensorType({DT_INT64}))
    .OUTPUT(reshaped, "T")
    .DATATYPE(T, kIeeeFloatTypes | Since(5, AllTensorTypes()))
    .REQUIRED_ATTR(shape, ListInt)
    .BECAME_INPUT(shape, 5)
    .OPTIONAL_ATTR(consumed_inputs, ListInt)
    .REMOVED_IN(5)
    .ATTR(allowzero, Int, 0)
    .ADDED_IN(14)
    .EXAMPLE(
        "data=[1, 2, 3, 4, 5, 6], shape=[-1, 3] -> reshaped=[[1, 2, 3], [4, 5, "
        "6]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Reshape);

REG_OP(Flatten)
    .SINCE(1)
    .DOC(
        "Makes a matrix: the dims before `axis` become its rows, and the rest "
        "its columns.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, kIeeeFloatTypes | Since(9, AllTensorTypes(21)))
    .ATTR(axis, Int, 1)
    .SHAPE("input[*rows(axis), *columns] -> output[prod(rows), prod(columns)]")
    .EXAMPLE("input=[[[1, 2], [3, 4]]] -> output=[[1, 2, 3, 4]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Flatten);

REG_OP(Squeeze)
    .SINCE(1)
    .DOC(
        "Drops the dims at `axes`, each of which must be 1. With no axes, it "
        "drops every dim that is 1.")
    .TRAITS(pure)
    .INPUT(data, "T")
    .OPTIONAL_INPUT(axes, TensorType({DT_INT64}))
    .OUTPUT(squeezed, "T")
    .DATATYPE(T, AllTensorTypes(21))
    .OPTIONAL_ATTR(axes, ListInt)
    .BECAME_INPUT(axes, 13)
    .SHAPE(
        "data[*s], axes=[*listed] default [] -> squeezed[*drop(s, ones)] "
        "where ones = find(s == 1) if size(axes) == 0 else listed, "
        "s[ones] == 1: 'a squeezed dim must be 1'")
    .EXAMPLE("data=[[[1], [2]]], axes=[-1] -> squeezed=[[1, 2]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Squeeze);

REG_OP(Unsqueeze)
    .SINCE(1)
    .DOC("Inserts dims of 1 at `axes`, which are positions in the output.")
    .TRAITS(pure)
    .INPUT(data, "T")
    .INPUT(axes, TensorType({DT_INT64}))
    .OUTPUT(expanded, "T")
    .DATATYPE(T, AllTensorTypes(21))
    .REQUIRED_ATTR(axes, ListInt)
    .BECAME_INPUT(axes, 13)
    .SHAPE(
        "data[*s] -> expanded[*insert(s, axes, 1)] "
        "where rank(axes) <= 1")
    .EXAMPLE("data=[1, 2], axes=[0, -1] -> expanded=[[[1], [2]]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Unsqueeze);

REG_OP(Concat)
    .SINCE(1)
    .DOC("Joins `inputs` end to end along `axis`.")
    .TRAITS(pure)
    .DYNAMIC_INPUT(inputs, "T")
    .AT_LEAST(1)
    .OUTPUT(concat_result, "T")
    .DATATYPE(T, kIeeeFloatTypes | Since(4, TensorTypes()))
    .REQUIRED_ATTR(axis, Int)
    .REQUIRED_SINCE(4)
    .DEFAULT_BEFORE(4, Int, 1)
    .SHAPE(
        "inputs[*outer(axis), +n, *inner] -> concat_result[*outer, n, *inner]")
    .EXAMPLE("inputs=[[1, 2], [3]], axis=0 -> concat_result=[1, 2, 3]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Concat);

REG_OP(Split)
    .SINCE(1)
    .DOC(
        "Cuts `input` along `axis` into parts of the sizes in `split`, or else "
        "into equal parts. With `num_outputs`, the last part may be shorter.")
    .TRAITS(pure)
    .TRAITS(legacy)
    .REMOVED_IN(2)
    .INPUT(input, "T")
    .OPTIONAL_INPUT(split, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(float_split, "T")
    .NAMED_BEFORE(2, split)
    .REMOVED_IN(2)
    .DYNAMIC_OUTPUT(outputs, "T")
    .AT_LEAST(1)
    .DATATYPE(T, kIeeeFloatTypes | Since(2, TensorTypes()))
    .ATTR(axis, Int, 0)
    .OPTIONAL_ATTR(split, ListInt)
    .ADDED_IN(2)
    .BECAME_INPUT(split, 13)
    .OPTIONAL_ATTR(lengths, ListInt)
    .NAMED_BEFORE(2, split)
    .REMOVED_IN(2)
    .OPTIONAL_ATTR(num_outputs, Int)
    .ADDED_IN(18)
    .SHAPE(
        "input[*outer(axis), n, *inner], split=[*fed] default [], "
        "lengths=[*fixed] default [] -> outputs[*outer, +sizes, *inner] "
        "where parts = count(outputs), listed = [*fed, *fixed], "
        "len(listed) in (0, parts): 'split must have a size for each output', "
        "sizes = listed if len(listed) > 0 else repeat(n//parts, parts), "
        "sum(sizes) == n: 'the parts must add up to the dim'")
    .REMOVED_IN(2)
    .SHAPE(
        "input[*outer(axis), n, *inner], split=[*listed] default [] "
        "-> outputs[*outer, +sizes, *inner] "
        "where parts = count(outputs), is_listed = size(split) > 0, "
        "not provably(is_listed) if given(num_outputs): "
        "'give split or num_outputs, not both', "
        "num_outputs == parts: 'num_outputs must be the number of outputs', "
        "size(split) == parts if is_listed: "
        "'split must have a size for each output', "
        "listed >= 0: 'split must not be negative', "
        "sum(listed) == n if is_listed: 'split must add up to the dim', "
        "n % parts == 0 if not (is_listed or given(num_outputs)): "
        "'the dim must split into equal parts with no remainder', "
        "chunk = ceildiv(n, parts) if given(num_outputs), "
        "last = n - chunk*(parts - 1), "
        "last >= 0: 'the dim must be long enough for that many parts', "
        "sizes = [*repeat(chunk, parts - 1), last] if given(num_outputs) "
        "else listed if is_listed else n//parts")
    .ADDED_IN(2)
    .EXAMPLE(
        "input=[1, 2, 3, 4, 5], num_outputs=2 -> outputs=[[1, 2, 3], [4, 5]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Split);

REG_OP(Slice)
    .SINCE(1)
    .DOC(
        "Keeps `start:end:step` of each of `axes`, which default to the first "
        "few. A negative bound counts from the end, and one that is out of "
        "range is clamped.")
    .TRAITS(pure)
    .INPUT(data, "T")
    .INPUT(starts, "Tind")
    .INPUT(ends, "Tind")
    .OPTIONAL_INPUT(axes, "Tind")
    .OPTIONAL_INPUT(steps, "Tind")
    .ADDED_IN(10)
    .OUTPUT(output, "T")
    .DATATYPE(T, TensorTypes())
    .DATATYPE(Tind, kIndexTypes)
    .REQUIRED_ATTR(starts, ListInt)
    .BECAME_INPUT(starts, 10)
    .REQUIRED_ATTR(ends, ListInt)
    .BECAME_INPUT(ends, 10)
    .OPTIONAL_ATTR(axes, ListInt)
    .BECAME_INPUT(axes, 10)
    .EXAMPLE(
        "data=[1, 2, 3, 4, 5], starts=[-1], ends=[0], axes=[0], steps=[-2] -> "
        "output=[5, 3]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Slice);

REG_OP(Transpose)
    .SINCE(1)
    .DOC(
        "Reorders the dims: dim `i` of the output is dim `perm[i]` of `data`. "
        "With no `perm`, it reverses them.")
    .TRAITS(pure)
    .INPUT(data, "T")
    .OUTPUT(transposed, "T")
    .DATATYPE(T, AllTensorTypes(21))
    .OPTIONAL_ATTR(perm, ListInt)
    .SHAPE(
        "data[*s(r)], perm=[*order(r)] -> transposed[*permute(s, order)] "
        "where order = r - 1 - range(r) if not given(perm), order >= 0")
    .EXAMPLE(
        "data=[[1, 2, 3], [4, 5, 6]] -> transposed=[[1, 4], [2, 5], [3, 6]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Transpose);

REG_OP(Expand)
    .SINCE(8)
    .DOC(
        "Broadcasts `input` against `shape`. A 1 on either side takes the "
        "other's size.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(shape, TensorType({DT_INT64}))
    .OUTPUT(output, "T")
    .DATATYPE(T, TensorTypes())
    .SHAPE("input[~s], shape=[~s] -> output[*s]")
    .EXAMPLE("input=[[1], [2]], shape=[1, 3] -> output=[[1, 1, 1], [2, 2, 2]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Expand);

REG_OP(Tile)
    .SINCE(1)
    .DOC(
        "Lays `repeats[i]` copies of `input` side by side along each dim `i`. "
        "Before version 6, it lays `tiles` copies along `axis`.")
    .TRAITS(pure)
    .TRAITS(legacy)
    .REMOVED_IN(6)
    .INPUT(input, "T")
    .INPUT(repeats, TensorType({DT_INT64}))
    .NAMED_BEFORE(6, tiles)
    .TYPES_BEFORE(6, "T")
    .INPUT(axis, "T")
    .REMOVED_IN(6)
    .OUTPUT(output, "T")
    .DATATYPE(T, kIeeeFloatTypes | Since(6, TensorTypes()))
    .SHAPE(
        "input[*s], tiles=[times], axis=[at] -> output[*put(s, at, "
        "s[at]*times)] "
        "where times >= 0: 'tiles must not be negative'")
    .REMOVED_IN(6)
    .SHAPE(
        "input[*s(r)], repeats=[*times(r)] -> output[*(s*times)] "
        "where times >= 0: 'repeats must not be negative'")
    .ADDED_IN(6)
    .EXAMPLE(
        "input=[[1, 2]], repeats=[2, 2] -> output=[[1, 2, 1, 2], [1, 2, 1, 2]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Tile);

// "wrap" came in version 19, but exporters write it at 18 and runtimes take it.
REG_OP(Pad)
    .SINCE(1)
    .DOC(
        "Adds elements at both ends of each of `axes`, or of every dim. `pads` "
        "lists how many go before each, and then how many go after; a negative "
        "count first removes that many. `mode` fills them with a constant "
        "(zero by default), the mirror image, the nearest element or the "
        "opposite end.")
    .TRAITS(pure)
    .INPUT(data, "T")
    .INPUT(pads, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(constant_value, "T")
    .OPTIONAL_INPUT(axes, "Tind")
    .ADDED_IN(18)
    .OUTPUT(output, "T")
    .DATATYPE(T, kIeeeFloatTypes | Since(11, kIntegerTypes) |
                     Since(13, AllTensorTypes(21)))
    .DATATYPE(Tind, kIndexTypes)
    .ATTR(mode, String, "constant")
    .ALLOWED("constant", "reflect", "edge", "wrap")
    .REQUIRED_ATTR(pads, ListInt)
    .NAMED_BEFORE(2, paddings)
    .BECAME_INPUT(pads, 11)
    .ATTR(value, Float, 0.0F)
    .BECAME_INPUT(constant_value, 11)
    .SHAPE(
        "data[*s], pads=[*before(r), *after(r)], axes=[*listed], "
        "constant_value=[_] if mode == 'constant' "
        "-> output[*put(s, listed, padded)] if given(axes) else [*padded] "
        "where size(pads) == 2*(size(axes) if given(axes) else rank(data)): "
        "'pads must have two counts for each axis', "
        "r = size(pads)//2, old = s[listed] if given(axes) else s, "
        "old + min(before, 0) + min(after, 0) >= 1 "
        "if mode != 'constant' and max(before, after) >= 1: "
        "'this mode needs an element to pad with', "
        "padded = old + before + after")
    .EXAMPLE("data=[1, 2, 3], pads=[2, -1] -> output=[0, 0, 1, 2]")
    .EXAMPLE(
        "data=[1, 2, 3], pads=[2, 1], mode='reflect' -> output=[3, 2, 1, 2, 3, "
        "2]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Pad);

REG_OP(Where)
    .SINCE(9)
    .DOC(
        "Takes each element from `X` where `condition` holds, and else from "
        "`Y`.")
    .TRAITS(pure, elementwise)
    .INPUT(condition, TensorType({DT_BOOL}))
    .INPUT(X, "T")
    .INPUT(Y, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, TensorTypes(16))
    .SHAPE("condition[~s], X[~s], Y[~s] -> output[*s]")
    .EXAMPLE("condition=[True, False], X=[1, 2], Y=9 -> output=[1, 9]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Where);

REG_OP(NonZero)
    .SINCE(9)
    .DOC(
        "Lists where `X` is not zero, false or empty, in row-major order. Each "
        "column of `Y` holds one element's coordinates.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OUTPUT(Y, TensorType({DT_INT64}))
    .DATATYPE(T, TensorTypes())
    .SHAPE("X[*s] -> Y[len(s), ?(prod(s))]")
    .EXAMPLE("X=[[0, 5], [7, 8]] -> Y=[[0, 1, 1], [1, 0, 1]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(NonZero);

REG_OP(Compress)
    .SINCE(9)
    .DOC(
        "Keeps the slices along `axis` whose entry in `condition` is true; "
        "those past its end are dropped. With no `axis`, `input` is flattened "
        "first.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(condition, TensorType({DT_BOOL}))
    .OUTPUT(output, "T")
    .DATATYPE(T, TensorTypes(28))
    .OPTIONAL_ATTR(axis, Int)
    .EXAMPLE(
        "input=[[1, 2], [3, 4], [5, 6]], condition=[False, True], axis=0 -> "
        "output=[[3, 4]]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(Compress);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_LAYOUT_OPS_H_
