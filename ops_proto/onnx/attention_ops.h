#ifndef OPFORGE_OPS_PROTO_ONNX_ATTENTION_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_ATTENTION_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

REG_OP(Attention)
    .SINCE(23)
    .DOC(
        "Scaled dot-product attention, in which query heads may share key and "
        "value heads. `Q`, `K` and `V` are [batch, heads, sequence, size] or "
        "[batch, sequence, heads * size]; the caches are always the former, "
        "and grow along the sequence.")
    .TRAITS(pure)
    .INPUT(Q, "T1")
    .INPUT(K, "T1")
    .INPUT(V, "T2")
    .OPTIONAL_INPUT(attn_mask, "U")
    .OPTIONAL_INPUT(past_key, "T1")
    .OPTIONAL_INPUT(past_value, "T2")
    .OPTIONAL_INPUT(nonpad_kv_seqlen, TensorType({DT_INT64}))
    .ADDED_IN(24)
    .OUTPUT(Y, "T1")
    .OPTIONAL_OUTPUT(present_key, "T1")
    .OPTIONAL_OUTPUT(present_value, "T2")
    .OPTIONAL_OUTPUT(qk_matmul_output, "T1")
    .DATATYPE(T1, FloatTypes())
    .DATATYPE(T2, FloatTypes())
    .DATATYPE(U, NumberTypes() | TypeSet{DT_BOOL})
    .ATTR(is_causal, Int, 0)
    .OPTIONAL_ATTR(kv_num_heads, Int)
    .OPTIONAL_ATTR(q_num_heads, Int)
    .ATTR(qk_matmul_output_mode, Int, 0)
    .ALLOWED(0, 1, 2, 3)
    .OPTIONAL_ATTR(scale, Float)
    .ATTR(softcap, Float, 0)
    .OPTIONAL_ATTR(softmax_precision, Type)
    .ATTR(left_window_size, Int, -1)
    .ADDED_IN(25)
    .ATTR(right_window_size, Int, -1)
    .ADDED_IN(25)
    .OP_END_FACTORY_REG(Attention);

REG_OP(LinearAttention)
    .SINCE(27)
    .DOC(
        "Attention through a running state [batch, heads, key size, value "
        "size] that each token updates by `update_rule`. The other tensors are "
        "[batch, sequence, heads * size].")
    .TRAITS(pure)
    .INPUT(query, "T")
    .INPUT(key, "T")
    .INPUT(value, "T")
    .OPTIONAL_INPUT(past_state, "S")
    .OPTIONAL_INPUT(decay, "T")
    .OPTIONAL_INPUT(beta, "T")
    .OUTPUT(output, "T")
    .OUTPUT(present_state, "S")
    .OPTIONAL_OUTPUT(states, "S")
    .ADDED_IN(29)
    .DATATYPE(T, kModelFloatTypes)
    .DATATYPE(S, kModelFloatTypes)
    .OR_LIKE(T)
    .ATTR(chunk_size, Int, 64)
    .REQUIRED_ATTR(kv_num_heads, Int)
    .REQUIRED_ATTR(q_num_heads, Int)
    .ATTR(v_num_heads, Int, 0)
    .ADDED_IN(29)
    .ATTR(scale, Float, 0)
    .ATTR(update_rule, String, "gated_delta")
    .ALLOWED("linear", "gated", "delta", "gated_delta")
    .OP_END_FACTORY_REG(LinearAttention);

REG_OP(RotaryEmbedding)
    .SINCE(23)
    .DOC(
        "Rotates pairs of features in each head by the token's angles. The "
        "caches have a row for each position if there are `position_ids`, and "
        "otherwise for each token.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(cos_cache, "T")
    .INPUT(sin_cache, "T")
    .OPTIONAL_INPUT(position_ids, TensorType({DT_INT64}))
    .OUTPUT(Y, "T")
    .DATATYPE(T, kModelFloatTypes)
    .ATTR(interleaved, Int, 0)
    .OPTIONAL_ATTR(num_heads, Int)
    .ATTR(rotary_embedding_dim, Int, 0)
    .OP_END_FACTORY_REG(RotaryEmbedding);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_ATTENTION_OPS_H_
