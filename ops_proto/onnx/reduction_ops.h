#ifndef OPFORGE_OPS_PROTO_ONNX_REDUCTION_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_REDUCTION_OPS_H_

// Ops that fold a tensor along some of its dims.

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

// A reduction folds the dims at `axes`, and leaves a 1 for each if `keepdims`.
// With no axes it folds every dim, or none if `noop_with_empty_axes`. The axes
// are an attribute until version `axes_input_since`.
#define OPFORGE_REDUCTION(axes_input_since, types)                       \
  INPUT(data, "T")                                                       \
      .OPTIONAL_INPUT(axes, TensorType({DT_INT64}))                      \
      .OUTPUT(reduced, "T")                                              \
      .DATATYPE(T, types)                                                \
      .OPTIONAL_ATTR(axes, ListInt)                                      \
      .BECAME_INPUT(axes, axes_input_since)                              \
      .ATTR(keepdims, Int, 1)                                            \
      .ATTR(noop_with_empty_axes, Int, 0)                                \
      .ADDED_IN(axes_input_since)                                        \
      .SHAPE(                                                            \
          "data[*s], axes=[*listed] default [] "                         \
          "-> reduced[*put(s, folded, 1)] if keepdims "                  \
          "else [] if whole else [*drop(s, folded)] "                    \
          "where whole = size(axes) == 0 and not noop_with_empty_axes, " \
          "folded = range(len(s)) if whole else listed")

inline TensorType OrderedReductionTypes() {
  return WideNumberTypes() | Since(12, kByteTypes) | Since(20, {DT_BOOL});
}

REG_OP(ReduceSum)
    .SINCE(1)
    .DOC(
        "Adds up the elements along `axes`, or all of them. A sum of nothing "
        "is 0.")
    .TRAITS(pure)
    .OPFORGE_REDUCTION(13, WideNumberTypes())
    .EXAMPLE("data=[[1, 2], [3, 4]], axes=[1], keepdims=0 -> reduced=[3, 7]")
    .FLOPS("size(data)")
    .OP_END_FACTORY_REG(ReduceSum);

REG_OP(ReduceProd)
    .SINCE(1)
    .DOC(
        "Multiplies the elements along `axes`, or all of them. A product of "
        "nothing is 1.")
    .TRAITS(pure)
    .OPFORGE_REDUCTION(18, WideNumberTypes())
    .EXAMPLE("data=[[1, 2], [3, 4]], axes=[1], keepdims=0 -> reduced=[2, 12]")
    .FLOPS("size(data)")
    .OP_END_FACTORY_REG(ReduceProd);

REG_OP(ReduceMin)
    .SINCE(1)
    .DOC(
        "Takes the least element along `axes`, or of all; NaN if any is NaN. "
        "The least of nothing is the highest value of the type.")
    .TRAITS(pure)
    .OPFORGE_REDUCTION(18, OrderedReductionTypes())
    .EXAMPLE("data=[[1, 2], [3, 4]], axes=[1], keepdims=0 -> reduced=[1, 3]")
    .FLOPS("size(data)")
    .OP_END_FACTORY_REG(ReduceMin);

REG_OP(ReduceMax)
    .SINCE(1)
    .DOC(
        "Takes the greatest element along `axes`, or of all; NaN if any is "
        "NaN. The greatest of nothing is the lowest value of the type.")
    .TRAITS(pure)
    .OPFORGE_REDUCTION(18, OrderedReductionTypes())
    .EXAMPLE("data=[[1, 2], [3, 4]], axes=[1], keepdims=0 -> reduced=[2, 4]")
    .FLOPS("size(data)")
    .OP_END_FACTORY_REG(ReduceMax);

REG_OP(ReduceMean)
    .SINCE(1)
    .DOC("Averages the elements along `axes`, or all of them.")
    .TRAITS(pure)
    .OPFORGE_REDUCTION(18, WideNumberTypes())
    .FLOPS("size(data)")
    .OP_END_FACTORY_REG(ReduceMean);

REG_OP(ReduceL1)
    .SINCE(1)
    .DOC("Computes `sum(abs(x))` along `axes`, or over all elements.")
    .TRAITS(pure)
    .OPFORGE_REDUCTION(18, WideNumberTypes())
    .FLOPS("2*size(data)")
    .OP_END_FACTORY_REG(ReduceL1);

REG_OP(ReduceL2)
    .SINCE(1)
    .DOC("Computes `sqrt(sum(x*x))` along `axes`, or over all elements.")
    .TRAITS(pure)
    .OPFORGE_REDUCTION(18, WideNumberTypes())
    .FLOPS("2*size(data)")
    .OP_END_FACTORY_REG(ReduceL2);

REG_OP(ReduceSumSquare)
    .SINCE(1)
    .DOC("Computes `sum(x*x)` along `axes`, or over all elements.")
    .TRAITS(pure)
    .OPFORGE_REDUCTION(18, WideNumberTypes())
    .FLOPS("2*size(data)")
    .OP_END_FACTORY_REG(ReduceSumSquare);

REG_OP(ReduceLogSum)
    .SINCE(1)
    .DOC("Computes `log(sum(x))` along `axes`, or over all elements.")
    .TRAITS(pure)
    .OPFORGE_REDUCTION(18,
                       FloatTypes() | TensorType(kWideIntegerTypes).Before(28))
    .FLOPS("size(data)")
    .OP_END_FACTORY_REG(ReduceLogSum);

REG_OP(ReduceLogSumExp)
    .SINCE(1)
    .DOC("Computes `log(sum(exp(x)))` along `axes`, or over all elements.")
    .TRAITS(pure)
    .OPFORGE_REDUCTION(18,
                       FloatTypes() | TensorType(kWideIntegerTypes).Before(28))
    .FLOPS("2*size(data)")
    .OP_END_FACTORY_REG(ReduceLogSumExp);

#undef OPFORGE_REDUCTION

REG_OP(CumSum)
    .SINCE(11)
    .DOC(
        "Gives the running sum along `axis`. `exclusive` leaves each element "
        "out of its own sum, and `reverse` runs from the end.")
    .TRAITS(pure)
    .INPUT(x, "T")
    .INPUT(axis, "T2")
    .OUTPUT(y, "T")
    .DATATYPE(T, kWideIntegerTypes | TypeSet{DT_FLOAT, DT_DOUBLE} |
                     Since(14, {DT_FLOAT16, DT_BF16}))
    .DATATYPE(T2, kIndexTypes)
    .ATTR(exclusive, Int, 0)
    .ATTR(reverse, Int, 0)
    .SHAPE("x[*s], axis=[a], x[*_(a), _, *_] -> y[*s]")
    .EXAMPLE("x=[1, 2, 3], axis=0 -> y=[1, 3, 6]")
    .EXAMPLE("x=[1, 2, 3], axis=0, exclusive=1, reverse=1 -> y=[5, 3, 0]")
    .FLOPS("size(x)")
    .OP_END_FACTORY_REG(CumSum);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_REDUCTION_OPS_H_
