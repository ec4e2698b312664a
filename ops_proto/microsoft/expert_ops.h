#ifndef OPFORGE_OPS_PROTO_MICROSOFT_EXPERT_OPS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_EXPERT_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/microsoft/type_sets.h"

namespace opforge::microsoft {

#define OPFORGE_EXPERT_ATTRS()                     \
  ATTR(activation_alpha, Float, 1)                 \
      .ATTR(activation_beta, Float, 0)             \
      .ATTR(activation_type, String, "relu")       \
      .ATTR(k, Int, 1)                             \
      .ATTR(normalize_routing_weights, Int, 0)     \
      .ATTR(swiglu_fusion, Int, 0)                 \
      .OPTIONAL_ATTR(swiglu_limit, Float)          \
      .ATTR(swiglu_limit_after_activation, Int, 0) \
      .ATTR(use_sparse_mixer, Int, 0)

// clang-format off
// Weights may also come transposed, so only their sizes are checked. The first
// layer is `gated` if it holds its gate too.
#define OPFORGE_EXPERT_PATTERNS                                              \
  "input[*s], input[_, c] | [_, _, c], router_probs[tokens, experts], "      \
  "fc1_experts_weights[experts, _, _], fc2_experts_weights[experts, _, _], " \
  "fc3_experts_weights[experts, _, _], fc1_experts_bias[experts, first], "   \
  "fc2_experts_bias[experts, c], fc3_experts_bias[experts, inner]"

#define OPFORGE_EXPERT_CLAUSES                      \
  "tokens = prod(drop(s, -1)): "                    \
  "'router_probs must have a row for each token', " \
  "1 <= k <= experts, "                             \
  "first == inner or first == 2*inner: 'the first layer must feed the second'"
// clang-format on

REG_OP(MoE)
    .DOC(
        "A mixture of experts: sends each token through the `k` small networks "
        "that `router_probs` rates best, and sums their results.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(router_probs, "T")
    .INPUT(fc1_experts_weights, "T")
    .OPTIONAL_INPUT(fc1_experts_bias, "T")
    .INPUT(fc2_experts_weights, "T")
    .OPTIONAL_INPUT(fc2_experts_bias, "T")
    .OPTIONAL_INPUT(fc3_experts_weights, "T")
    .OPTIONAL_INPUT(fc3_experts_bias, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, kModelFloatTypes)
    .OPFORGE_EXPERT_ATTRS()
    // clang-format off
    .SHAPE(
        OPFORGE_EXPERT_PATTERNS " "
        "-> output[*s] "
        "where inner = size(fc2_experts_weights)//(experts*c), "
        "first = size(fc1_experts_weights)//(experts*c), "
        "size(fc1_experts_weights) == experts*c*first, "
        "size(fc2_experts_weights) == experts*c*inner, " OPFORGE_EXPERT_CLAUSES)
    // clang-format on
    .FLOPS("2*tokens*k*c*(first + inner*(1 + given(fc3_experts_weights)))")
    .OP_END_FACTORY_REG(MoE);

// clang-format off
#define OPFORGE_EXPERT_SCALES(port, rows, columns)                        \
  #port "[experts, *_] if not is_integer else [experts, " rows "] "       \
  "| [experts, " rows ", ceildiv(" columns ", block_size) if block_size " \
  "else _]"
// clang-format on

REG_OP(QMoE)
    .DOC("MoE whose weights are quantized, with a scale for each row or for "
        "each block of one.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(router_probs, "T")
    .INPUT(fc1_experts_weights, "T1")
    .OPTIONAL_INPUT(fc1_scales, "T2")
    .OPTIONAL_INPUT(fc1_experts_bias, "T")
    .INPUT(fc2_experts_weights, "T1")
    .OPTIONAL_INPUT(fc2_scales, "T2")
    .OPTIONAL_INPUT(fc2_experts_bias, "T")
    .OPTIONAL_INPUT(fc3_experts_weights, "T1")
    .OPTIONAL_INPUT(fc3_scales, "T2")
    .OPTIONAL_INPUT(fc3_experts_bias, "T")
    .OPTIONAL_INPUT(fc1_zero_points, "T1")
    .OPTIONAL_INPUT(fc2_zero_points, "T1")
    .OPTIONAL_INPUT(fc3_zero_points, "T1")
    .OPTIONAL_INPUT(router_weights, "T")
    .OPTIONAL_INPUT(fc1_global_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(fc2_global_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(fc1_act_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(fc2_act_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(fc1_act_block_scale, "T2")
    .OPTIONAL_INPUT(fc2_act_block_scale, "T2")
    .OUTPUT(output, "T")
    .DATATYPE(T, kModelFloatTypes)
    .DATATYPE(T1, TypeSet{DT_FLOAT8_E4M3FN, DT_UINT8})
    .DATATYPE(T2, kModelFloatTypes | TypeSet{DT_FLOAT8_E4M3FN, DT_FLOAT8_E8M0})
    .ATTR(accuracy_level, Int, 0)
    .OPFORGE_EXPERT_ATTRS()
    .OPTIONAL_ATTR(block_size, Int)
    .ATTR(expert_weight_bits, Int, 4).ALLOWED(2, 3, 4, 8)
    .OPTIONAL_ATTR(fc1_expert_weight_bits, Int)
    .OPTIONAL_ATTR(fc2_expert_weight_bits, Int)
    .OPTIONAL_ATTR(fc3_expert_weight_bits, Int)
    .ATTR(quant_type, String, "int")
    .ATTR(weights_prepacked, Int, -1)
    // clang-format off
    .SHAPE(
        OPFORGE_EXPERT_PATTERNS ", router_weights[tokens, experts], "
        OPFORGE_EXPERT_SCALES(fc1_scales, "first", "c") ", "
        OPFORGE_EXPERT_SCALES(fc2_scales, "c", "inner") ", "
        OPFORGE_EXPERT_SCALES(fc3_scales, "inner", "c") ", "
        "fc1_global_scale[experts], fc2_global_scale[experts] "
        "-> output[*s] "
        "where is_integer = quant_type == 'int', "
        "given(fc1_scales) and given(fc2_scales) if is_integer: "
        "'integer weights need scales', "
        "first_bits = fc1_expert_weight_bits if given(fc1_expert_weight_bits) "
        "else expert_weight_bits, "
        "second_bits = fc2_expert_weight_bits "
        "if given(fc2_expert_weight_bits) else expert_weight_bits, "
        "inner = 8*size(fc2_experts_weights)//(second_bits*experts*c) "
        "if is_integer, "
        "first = 8*size(fc1_experts_weights)//(first_bits*experts*c) "
        "if is_integer, "
        "8*size(fc1_experts_weights) == first_bits*experts*c*first, "
        "8*size(fc2_experts_weights) == second_bits*experts*c*inner, "
        OPFORGE_EXPERT_CLAUSES)
    // clang-format on
    .FLOPS("2*tokens*k*c*(first + inner*(1 + given(fc3_experts_weights)))")
    .OP_END_FACTORY_REG(QMoE);

REG_OP(MoEGroupRouter)
    .DOC(
        "Rates the experts for MoE: picks the best `topk_group` of `n_group` "
        "groups, and the best `top_k` experts in those.")
    .TRAITS(pure)
    .INPUT(logits, "T")
    .INPUT(expert_bias, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(projection_weight, "T")
    .OPTIONAL_OUTPUT(router_probs, "T")
    .OPTIONAL_OUTPUT(selection_scores, TensorType({DT_FLOAT}))
    .OPTIONAL_OUTPUT(router_weights, TensorType({DT_FLOAT}))
    .DATATYPE(T, kModelFloatTypes)
    .ATTR(group_topk, Int, 2)
    .ATTR(n_group, Int, 1)
    .ATTR(router_sentinel, Float, -10000)
    .REQUIRED_ATTR(top_k, Int)
    .ATTR(topk_group, Int, 1)
    .SHAPE(
        "logits[*rows, width], projection_weight[experts, width] "
        "-> router_probs[prod(rows), experts], "
        "selection_scores[prod(rows), experts], "
        "router_weights[prod(rows), experts] "
        "where rank(logits) >= 2, experts = size(expert_bias), "
        "width == experts if not given(projection_weight): "
        "'there must be a logit for each expert', "
        "1 <= topk_group <= n_group, "
        "experts % n_group == 0: 'n_group must divide the experts', "
        "1 <= top_k <= experts")
    .FLOPS("2*prod(rows)*(experts + size(projection_weight))")
    .OP_END_FACTORY_REG(MoEGroupRouter);

#undef OPFORGE_EXPERT_ATTRS
#undef OPFORGE_EXPERT_PATTERNS
#undef OPFORGE_EXPERT_CLAUSES
#undef OPFORGE_EXPERT_SCALES

}  // namespace opforge::microsoft

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_EXPERT_OPS_H_
