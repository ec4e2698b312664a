#ifndef OPFORGE_OPS_PROTO_ONNX_ONNXRUNTIME_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_ONNXRUNTIME_OPS_H_

// Ops that ONNX lacks, and that ONNX Runtime writes into its domain anyway.

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

REG_OP(SimplifiedLayerNormalization)
    .SINCE(1)
    .DOC(
        "ONNX Runtime's name for RMSNormalization. `inv_std_var` is what `X` "
        "was multiplied by.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(scale, "V")
    .OUTPUT(Y, "V")
    .OPTIONAL_OUTPUT(inv_std_var, "U")
    .DATATYPE(T, FloatTypes(1))
    .DATATYPE(V, FloatTypes(1))
    .DATATYPE(U, TypeSet{DT_FLOAT, DT_DOUBLE})
    .ATTR(axis, Int, -1)
    .ATTR(epsilon, Float, 1e-5F)
    .ATTR(stash_type, Int, 1)
    .SHAPE(
        "X[*s], X[*outer(axis), _, *_], scale[~s] -> Y[*s], "
        "inv_std_var[*outer, *repeat(1, len(s) - len(outer))]")
    .FLOPS("4*size(X)")
    .OP_END_FACTORY_REG(SimplifiedLayerNormalization);

inline constexpr TypeSet kCopiedTypes =
    kIntegerTypes | kIeeeFloatTypes | kComplexTypes | TypeSet{DT_BF16, DT_BOOL};

#define OPFORGE_DEVICE_COPY()                                                \
  INPUT(X, "T")                                                              \
      .OUTPUT(Y, "T")                                                        \
      .DATATYPE(                                                             \
          T, kCopiedTypes | kFloat8Types | kCopiedTypes.As(Form::kSequence)) \
      .FLOPS("0")

REG_OP(MemcpyFromHost)
    .SINCE(1)
    .DOC("Copies `X` from the CPU's memory to a device's.")
    .TRAITS(pure)
    .OPFORGE_DEVICE_COPY()
    .OP_END_FACTORY_REG(MemcpyFromHost);

REG_OP(MemcpyToHost)
    .SINCE(1)
    .DOC("Copies `X` from a device's memory to the CPU's.")
    .TRAITS(pure)
    .OPFORGE_DEVICE_COPY()
    .OP_END_FACTORY_REG(MemcpyToHost);

#undef OPFORGE_DEVICE_COPY

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_ONNXRUNTIME_OPS_H_
