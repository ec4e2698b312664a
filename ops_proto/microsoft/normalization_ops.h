#ifndef OPFORGE_OPS_PROTO_MICROSOFT_NORMALIZATION_OPS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_NORMALIZATION_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/microsoft/type_sets.h"

namespace opforge::microsoft {

// clang-format off
#define OPFORGE_SKIP_PATTERNS                                                  \
  "input[*s], input[t, c] | [b, t, c], skip[t, c] | [skips, t, c], gamma[c], " \
  "bias[c]"

#define OPFORGE_SKIP_RESULTS                                        \
  "output[*s], mean[*put(s, -1, 1)], inv_std_var[*put(s, -1, 1)], " \
  "input_skip_bias_sum[*s] "                                        \
  "where rank(skip) <= rank(input), "                               \
  "skips <= b if not provably(skips == 1): "                        \
  "'skip repeats to fill the batch, so it must not be larger'"
// clang-format on

REG_OP(SkipLayerNormalization)
    .DOC(
        "LayerNormalization of `input + skip + bias` over the last dim. One "
        "`skip` may serve the whole batch.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(skip, "T")
    .INPUT(gamma, "T")
    .OPTIONAL_INPUT(beta, "T")
    .OPTIONAL_INPUT(bias, "T")
    .OUTPUT(output, "T")
    .OPTIONAL_OUTPUT(mean, TensorType({DT_FLOAT}))
    .OPTIONAL_OUTPUT(inv_std_var, TensorType({DT_FLOAT}))
    .OPTIONAL_OUTPUT(input_skip_bias_sum, "T")
    .DATATYPE(T, kModelFloatTypes)
    .ATTR(epsilon, Float, 1e-12F)
    .SHAPE(OPFORGE_SKIP_PATTERNS ", beta[c] -> " OPFORGE_SKIP_RESULTS)
    .FLOPS("8*size(input)")
    .OP_END_FACTORY_REG(SkipLayerNormalization);

REG_OP(SkipSimplifiedLayerNormalization)
    .DOC(
        "RMSNormalization of `input + skip + bias` over the last dim. One "
        "`skip` may serve the whole batch.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(skip, "T")
    .INPUT(gamma, "T")
    .OPTIONAL_INPUT(bias, "T")
    .OUTPUT(output, "T")
    .OPTIONAL_OUTPUT(mean, TensorType({DT_FLOAT}))
    .OPTIONAL_OUTPUT(inv_std_var, TensorType({DT_FLOAT}))
    .OPTIONAL_OUTPUT(input_skip_bias_sum, "T")
    .DATATYPE(T, kModelFloatTypes)
    .ATTR(epsilon, Float, 1e-12F)
    .SHAPE(OPFORGE_SKIP_PATTERNS " -> " OPFORGE_SKIP_RESULTS)
    .FLOPS("5*size(input)")
    .OP_END_FACTORY_REG(SkipSimplifiedLayerNormalization);

// clang-format off
#define OPFORGE_GROUP_PATTERNS \
  "X[*s], X[n, _, _, c] if channels_last else [n, c, _, _], gamma[c], beta[c]"

#define OPFORGE_GROUP_CLAUSES \
  "groups >= 1, c % groups == 0: 'groups must divide the channels'"
// clang-format on

REG_OP(GroupNorm)
    .DOC("GroupNormalization of images, followed by SiLU if `activation` is 1.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(gamma, "M")
    .INPUT(beta, "M")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kFloatAndHalf)
    .DATATYPE(M, kFloatAndHalf)
    .REQUIRED_ATTR(activation, Int)
    .ALLOWED(0, 1)
    .ATTR(channels_last, Int, 1)
    .ATTR(epsilon, Float, 1e-5F)
    .REQUIRED_ATTR(groups, Int)
    .SHAPE(OPFORGE_GROUP_PATTERNS " -> Y[*s] where " OPFORGE_GROUP_CLAUSES)
    .FLOPS("(7 + activation)*size(X)")
    .OP_END_FACTORY_REG(GroupNorm);

REG_OP(SkipGroupNorm)
    .DOC(
        "GroupNorm of the sum `S = X + skip + bias`. One row of `skip` may "
        "serve a whole image.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(gamma, "M")
    .INPUT(beta, "M")
    .INPUT(skip, "T")
    .OPTIONAL_INPUT(bias, "T")
    .OUTPUT(Y, "T")
    .OPTIONAL_OUTPUT(S, "T")
    .DATATYPE(T, kFloatAndHalf)
    .DATATYPE(M, kFloatAndHalf)
    .REQUIRED_ATTR(activation, Int)
    .ALLOWED(0, 1)
    .ATTR(channels_last, Int, 1)
    .ATTR(epsilon, Float, 1e-5F)
    .REQUIRED_ATTR(groups, Int)
    // clang-format off
    .SHAPE(
        OPFORGE_GROUP_PATTERNS ", skip[n, c] | [n, _, _, _], "
        "skip[~s] if rank(skip) == 4, bias[c] "
        "-> Y[*s], S[*s] "
        "where " OPFORGE_GROUP_CLAUSES)
    // clang-format on
    .FLOPS("(8 + activation)*size(X)")
    .OP_END_FACTORY_REG(SkipGroupNorm);

REG_OP(GatedRMSNorm)
    .DOC(
        "RMSNormalization of each run of features as long as `scale`, times "
        "the activation of `gate`.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(scale, "T")
    .INPUT(gate, "T")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kModelFloatTypes)
    .ATTR(activation, String, "silu")
    .ALLOWED("silu", "swish", "sigmoid")
    .ATTR(epsilon, Float, 1e-5F)
    .SHAPE(
        "X[*rows, c], gate[*rows, c] "
        "-> Y[*rows, c] "
        "where run = size(scale), run >= 1, "
        "c % run == 0: 'a row must hold whole runs as long as scale'")
    .FLOPS("6*size(X)")
    .OP_END_FACTORY_REG(GatedRMSNorm);

// clang-format off
// Parallel residual streams have a dim of their own, unless `num_branches` says
// how many lie side by side in a row.
#define OPFORGE_STREAM_DIMS \
  "[*rows(r), num_branches*c] if num_branches else [*rows(r), branches, c]"

#define OPFORGE_STREAM_CLAUSES \
  "num_branches >= 0, branches = num_branches if num_branches"
// clang-format on

REG_OP(BranchwiseRMSNorm)
    .DOC("RMSNormalization of each of several parallel streams.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .OPTIONAL_INPUT(scale, "M")
    .OUTPUT(Y, "T")
    .DATATYPE(T, kModelFloatTypes)
    .DATATYPE(M, kModelFloatTypes)
    .ATTR(epsilon, Float, 1e-5F)
    .ATTR(num_branches, Int, 0)
    // clang-format off
    .SHAPE(
        "X[*s], X" OPFORGE_STREAM_DIMS ", scale[scales] | [branches, c] "
        "-> Y[*s] "
        "where " OPFORGE_STREAM_CLAUSES ", "
        "scales == c or scales == branches*c: "
        "'scale must serve one stream or all'")
    // clang-format on
    .FLOPS("4*size(X)")
    .OP_END_FACTORY_REG(BranchwiseRMSNorm);

REG_OP(HyperConnectionPreMix)
    .DOC("Sums parallel streams into one, with the weights `pre_mix`.")
    .TRAITS(pure)
    .INPUT(streams, "T")
    .INPUT(pre_mix, "M")
    .OUTPUT(output, "T")
    .DATATYPE(T, kModelFloatTypes)
    .DATATYPE(M, kModelFloatTypes)
    .ATTR(num_branches, Int, 0)
    .ATTR(reduction_scale, Float, 1)
    // clang-format off
    .SHAPE(
        "streams" OPFORGE_STREAM_DIMS ", "
        "pre_mix[*rows(r), weights] | [*rows, branches, each] "
        "-> output[*rows, c] "
        "where " OPFORGE_STREAM_CLAUSES ", "
        "weights == branches or weights == branches*c, "
        "each == 1 or each == c: "
        "'pre_mix must weigh each stream or each feature'")
    // clang-format on
    .FLOPS("2*size(streams)")
    .OP_END_FACTORY_REG(HyperConnectionPreMix);

REG_OP(HyperConnectionPostMix)
    .DOC(
        "Mixes parallel streams by the matrices `stream_mix`, and adds "
        "`block_output` to each with the weights `post_mix`.")
    .TRAITS(pure)
    .INPUT(streams, "T")
    .INPUT(block_output, "T")
    .INPUT(post_mix, "M")
    .OPTIONAL_INPUT(stream_mix, "M")
    .OUTPUT(output, "T")
    .DATATYPE(T, kModelFloatTypes)
    .DATATYPE(M, kModelFloatTypes)
    .ATTR(num_branches, Int, 0)
    // clang-format off
    .SHAPE(
        "streams[*s], streams" OPFORGE_STREAM_DIMS ", block_output[*rows, c], "
        "post_mix[*rows(r), weights] | [*rows, branches, each], "
        "stream_mix[*rows, branches, branches] "
        "-> output[*s] "
        "where " OPFORGE_STREAM_CLAUSES ", "
        "weights == branches or weights == branches*c, "
        "each == 1 or each == c: "
        "'post_mix must weigh each stream or each feature'")
    // clang-format on
    .FLOPS("2*size(streams)*(branches + 1 if given(stream_mix) else 1)")
    .OP_END_FACTORY_REG(HyperConnectionPostMix);

#undef OPFORGE_SKIP_PATTERNS
#undef OPFORGE_SKIP_RESULTS
#undef OPFORGE_GROUP_PATTERNS
#undef OPFORGE_GROUP_CLAUSES
#undef OPFORGE_STREAM_DIMS
#undef OPFORGE_STREAM_CLAUSES

}  // namespace opforge::microsoft

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_NORMALIZATION_OPS_H_
