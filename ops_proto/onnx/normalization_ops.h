#ifndef OPFORGE_OPS_PROTO_ONNX_NORMALIZATION_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_NORMALIZATION_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/clauses.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

REG_OP(BatchNormalization)
    .SINCE(1)
    .DOC(
        "Standardizes each channel of `X` [batch, channels, ...] with a given "
        "mean and variance, then scales and shifts it. In training it uses the "
        "batch's own, and updates the running ones.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(scale, "T1")
    .TYPES_BEFORE(15, "T")
    .INPUT(B, "T1")
    .TYPES_BEFORE(15, "T")
    .INPUT(input_mean, "T2")
    .TYPES_BEFORE(14, "T")
    .NAMED_BEFORE(14, mean)
    .INPUT(input_var, "T2")
    .TYPES_BEFORE(14, "T")
    .NAMED_BEFORE(14, var)
    .OUTPUT(Y, "T")
    .OPTIONAL_OUTPUT(running_mean, "T2")
    .TYPES_BEFORE(14, "T")
    .NAMED_BEFORE(14, mean)
    .OPTIONAL_OUTPUT(running_var, "T2")
    .TYPES_BEFORE(14, "T")
    .NAMED_BEFORE(14, var)
    .OPTIONAL_OUTPUT(saved_mean, "T")
    .REMOVED_IN(14)
    .OPTIONAL_OUTPUT(saved_var, "T")
    .REMOVED_IN(14)
    .DATATYPE(T, FloatTypes(14))
    .DATATYPE(T1, FloatTypes())
    .DATATYPE(T2, FloatTypes())
    .ATTR(epsilon, Float, 1e-5F)
    .ATTR(momentum, Float, 0.9F)
    .ATTR(training_mode, Int, 0)
    .ALLOWED(0, 1)
    .ADDED_IN(14)
    .ATTR(spatial, Int, 1)
    .REMOVED_IN(9)
    .ATTR(is_test, Int, 0)
    .REMOVED_IN(7)
    .OPFORGE_CONSUMED_INPUTS()
    .REQUIRED_BEFORE(6)
    .SHAPE(
        "X[*s], X[_] | [_, c, *rest], scale[*each], B[*each], "
        "input_mean[*each], "
        "input_var[*each] -> Y[*s], running_mean[*each], running_var[*each], "
        "saved_mean[*each], saved_var[*each] "
        "where training_mode or version < 14 "
        "or not (given(running_mean) or given(running_var)): "
        "'the running statistics are outputs only in training_mode', "
        "each = [1] if rank(X) == 1 else [c] if spatial else [c, *rest]: "
        "'the scale, bias, "
        "mean and variance must have an entry for each channel'")
    .FLOPS("(7 if training_mode else 2)*size(X)")
    .OP_END_FACTORY_REG(BatchNormalization);

REG_OP(InstanceNormalization)
    .SINCE(1)
    .DOC("Standardizes each channel of each sample, then scales and shifts it.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(scale, "T")
    .INPUT(B, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, FloatTypes(22))
    .ATTR(epsilon, Float, 1e-5F)
    .OPFORGE_CONSUMED_INPUTS()
    .SHAPE("input[n, c, d, *rest], scale[c], B[c] -> output[n, c, d, *rest]")
    .FLOPS("7*size(input)")
    .OP_END_FACTORY_REG(InstanceNormalization);

REG_OP(GroupNormalization)
    .SINCE(18)
    .DOC(
        "Standardizes each group of channels of each sample, then scales and "
        "shifts each channel, or before version 21 each group.")
    .DEPRECATED_IN(18, "GroupNormalization from version 21", 21)
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(scale, "T")
    .INPUT(bias, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes())
    .ATTR(epsilon, Float, 1e-5F)
    .REQUIRED_ATTR(num_groups, Int)
    .ATTR(stash_type, Type, DT_FLOAT)
    .ADDED_IN(21)
    .SHAPE(
        "X[n, c, *rest], scale[num_groups], bias[num_groups] -> Y[n, c, *rest] "
        "where num_groups > 0, c % num_groups == 0")
    .REMOVED_IN(21)
    .SHAPE(
        "X[n, c, *rest], scale[c], bias[c] -> Y[n, c, *rest] where num_groups "
        "> 0, c % num_groups == 0")
    .ADDED_IN(21)
    .FLOPS("7*size(X)")
    .OP_END_FACTORY_REG(GroupNormalization);

// ONNX has it from version 17. ONNX Runtime's optimizer also writes it into
// older models, where the weights may have a type of their own.
REG_OP(LayerNormalization)
    .SINCE(1)
    .DOC(
        "Standardizes `X` over the dims from `axis` on, then applies `Scale` "
        "and `B`, which broadcast to it. The statistics have 1 in those dims.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(Scale, "T")
    .TYPES_BEFORE(17, "V")
    .OPTIONAL_INPUT(B, "T")
    .TYPES_BEFORE(17, "V")
    .OUTPUT(Y, "T")
    .TYPES_BEFORE(17, "V")
    .OPTIONAL_OUTPUT(Mean, "U")
    .OPTIONAL_OUTPUT(InvStdDev, "U")
    .DATATYPE(T, FloatTypes(1))
    .DATATYPE(V, FloatTypes(1))
    .DATATYPE(U, TensorType(DT_FLOAT) | Since(17, {DT_BF16}) |
                     TensorType(DT_DOUBLE).Before(17))
    .FROM_ATTR(stash_type)
    .ATTR(axis, Int, -1)
    .ATTR(epsilon, Float, 1e-5F)
    .ATTR(stash_type, Type, DT_FLOAT)
    .SHAPE(
        "X[*s], X[*outer(axis), _, *_], Scale[~s], B[~s] -> Y[*s], "
        "Mean[*outer, *repeat(1, len(s) - len(outer))], "
        "InvStdDev[*outer, *repeat(1, len(s) - len(outer))]")
    .FLOPS("7*size(X)")
    .OP_END_FACTORY_REG(LayerNormalization);

REG_OP(RMSNormalization)
    .SINCE(23)
    .DOC(
        "Divides `X` by its root mean square over the dims from `axis` on, "
        "then applies `scale`, which broadcasts to it.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(scale, "V")
    .OUTPUT(Y, "V")
    .DATATYPE(T, FloatTypes())
    .DATATYPE(V, FloatTypes())
    .ATTR(axis, Int, -1)
    .ATTR(epsilon, Float, 1e-5F)
    .ATTR(stash_type, Type, DT_FLOAT)
    .SHAPE("X[*s], X[*_(axis), _, *_], scale[~s] -> Y[*s]")
    .FLOPS("4*size(X)")
    .OP_END_FACTORY_REG(RMSNormalization);

REG_OP(LpNormalization)
    .SINCE(1)
    .DOC("Scales each vector along `axis` to a `p`-norm of 1.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, FloatTypes(22))
    .ATTR(axis, Int, -1)
    .ATTR(p, Int, 2)
    .ALLOWED(1, 2)
    .SHAPE("input[*a(axis), n, *b] -> output[*a, n, *b]")
    .FLOPS("3*size(input)")
    .OP_END_FACTORY_REG(LpNormalization);

// It was experimental before version 9, and ONNX Runtime runs it there too.
REG_OP(MeanVarianceNormalization)
    .SINCE(1)
    .DOC(
        "Shifts and scales `X` to mean 0 and variance 1 over `axes`. Before "
        "version 9, it does so over each channel of each image, or over all of "
        "them.")
    .TRAITS(pure)
    .TRAITS(legacy)
    .REMOVED_IN(9)
    .INPUT(X, "T")
    .NAMED_BEFORE(9, input)
    .OUTPUT(Y, "T")
    .NAMED_BEFORE(9, output)
    .DATATYPE(T, FloatTypes())
    .ATTR(across_channels, Int, 0)
    .REMOVED_IN(9)
    .ATTR(normalize_variance, Int, 1)
    .REMOVED_IN(9)
    .ATTR(axes, ListInt, {0, 2, 3})
    .ADDED_IN(9)
    .ATTR(epsilon, Float, 1e-9F)
    .ADDED_IN(29)
    .SHAPE("X[*s] -> Y[*s]")
    .FLOPS("5*size(X)")
    .OP_END_FACTORY_REG(MeanVarianceNormalization);

REG_OP(LRN)
    .SINCE(1)
    .DOC("Damps each element by the energy of the `size` channels around it.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, FloatTypes())
    .ATTR(alpha, Float, 1e-4F)
    .ATTR(beta, Float, 0.75F)
    .ATTR(bias, Float, 1)
    .REQUIRED_ATTR(size, Int)
    .SHAPE("X[n, c, *rest] -> Y[n, c, *rest] where size > 0")
    .FLOPS("(size + 5)*size(X)")
    .OP_END_FACTORY_REG(LRN);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_NORMALIZATION_OPS_H_
