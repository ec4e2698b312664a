#ifndef OPFORGE_OPS_PROTO_ONNX_CUMULATIVE_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_CUMULATIVE_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

REG_OP(CumProd)
    .SINCE(26)
    .DOC(
        "Running products along `axis`. `exclusive` leaves out the element "
        "itself, and `reverse` runs from the end.")
    .TRAITS(pure)
    .INPUT(x, "T")
    .INPUT(axis, "T2")
    .OUTPUT(y, "T")
    .DATATYPE(T, WideNumberTypes())
    .DATATYPE(T2, kIndexTypes)
    .ATTR(exclusive, Int, 0)
    .ALLOWED(0, 1)
    .ATTR(reverse, Int, 0)
    .ALLOWED(0, 1)
    .SHAPE("x[*s], axis=[a] -> y[*s] where a + len(s) >= 0, a < len(s)")
    .FLOPS("size(x)")
    .OP_END_FACTORY_REG(CumProd);

REG_OP(LogCumSumExp)
    .SINCE(29)
    .DOC("The logarithm of the running sums of `exp(X)` along `axis`.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes())
    .ATTR(axis, Int, 0)
    .SHAPE("X[*a(axis), n, *b] -> Y[*a, n, *b]")
    .FLOPS("3*size(X)")
    .OP_END_FACTORY_REG(LogCumSumExp);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_CUMULATIVE_OPS_H_
