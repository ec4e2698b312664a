#ifndef OPFORGE_OPS_PROTO_ONNX_ATTENTION_OPS_H_
#define OPFORGE_OPS_PROTO_ONNX_ATTENTION_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/onnx/type_sets.h"

namespace opforge::onnx {

// From version 24, a short mask hides the keys past its end.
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
    .SHAPE(
        "Q[b, heads, queries, size] | [b, queries, heads*size], "
        "K[b, kv_heads, keys, size] | [b, keys, kv_heads*size], "
        "V[b, kv_heads, keys, v_size] | [b, keys, kv_heads*v_size], "
        "Q[*_(r)], K[*_(r)], V[*_(r)], "
        "past_key[b, kv_heads, past, size], "
        "past_value[b, kv_heads, past, v_size], nonpad_kv_seqlen[b], "
        "attn_mask[] | [*_, width], attn_mask[~[b, heads, queries, masked]]: "
        "'attn_mask must broadcast to [batch, heads, queries, keys]' "
        "-> Y[b, heads, queries, v_size] if r == 4 "
        "else [b, queries, heads*v_size], "
        "present_key[b, kv_heads, total, size], "
        "present_value[b, kv_heads, total, v_size], "
        "qk_matmul_output[b, heads, queries, total] "
        "where heads = q_num_heads if q_num_heads > 0, "
        "kv_heads = kv_num_heads if kv_num_heads > 0, "
        "provably(q_num_heads > 0 and kv_num_heads > 0) if r == 3: "
        "'q_num_heads and kv_num_heads must be 1 or more for inputs of rank "
        "3', "
        "given(past_key) == given(past_value): "
        "'past_key and past_value must be given together', "
        "kv_heads >= 1: 'there must be a key head', heads % kv_heads == 0: "
        "'the heads must share the key heads in equal groups', "
        "total = past + keys if given(past_key) else keys, "
        "width <= max(total, 1) if version >= 24: "
        "'attn_mask must not be longer than the keys', "
        "masked = width if version >= 24 else total")
    .FLOPS("2*b*heads*queries*total*(size + v_size)")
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
    .SHAPE(
        "query[b, t, q_num_heads*size], key[b, t, kv_num_heads*size], "
        "value[b, t, v_heads*v_size], past_state[b, v_heads, size, v_size], "
        "decay[b, t, decays], beta[b, t, betas] "
        "-> output[b, t, heads*v_size], "
        "present_state[b, v_heads, size, v_size], "
        "states[b, t, v_heads, size, v_size] "
        "where q_num_heads >= 1, kv_num_heads >= 1, v_num_heads >= 0, "
        "q_num_heads == kv_num_heads if v_num_heads: "
        "'with v_num_heads, q_num_heads must equal kv_num_heads', "
        "v_heads = v_num_heads if v_num_heads else kv_num_heads, "
        "heads = v_num_heads if v_num_heads else q_num_heads, "
        "heads % kv_num_heads == 0: "
        "'the heads must share the key heads in equal groups', "
        "given(decay) == (update_rule in ('gated', 'gated_delta')): "
        "'a gated update_rule needs decay, and the others take none', "
        "given(beta) == (update_rule in ('delta', 'gated_delta')): "
        "'a delta update_rule needs beta, and the others take none', "
        "decays == v_heads or decays == v_heads*size: "
        "'decay must have an entry for each head or for each key element', "
        "betas == v_heads or betas == 1: "
        "'beta must have an entry for each head or one for all'")
    .FLOPS("2*b*t*size*v_size*(heads + v_heads*(2 if given(beta) else 1))")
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
    .SHAPE(
        "X[*s], X[b, _, t, size] | [b, t, num_heads*size], "
        "cos_cache[*rows(1 if given(position_ids) else 2), pairs], "
        "sin_cache[*rows, pairs], "
        "position_ids[_, _], position_ids[~[b, t]]: "
        "'there must be a position for each token', "
        "cos_cache[~[b, t, pairs]] if not given(position_ids): "
        "'there must be angles for each token' -> Y[*s] "
        "where provably(num_heads >= 1) if rank(X) == 3: "
        "'num_heads must be 1 or more for an input of rank 3', "
        "rotary_embedding_dim >= 0, "
        "rotated = rotary_embedding_dim if rotary_embedding_dim else size, "
        "rotated <= size: "
        "'rotary_embedding_dim must not exceed the head size', "
        "rotated % 2 == 0: 'the rotated features must come in pairs', "
        "pairs = rotated//2: "
        "'the caches must have an angle for each rotated pair'")
    .FLOPS("3*rotated*(size(X)//size)")
    .OP_END_FACTORY_REG(RotaryEmbedding);

}  // namespace opforge::onnx

#endif  // OPFORGE_OPS_PROTO_ONNX_ATTENTION_OPS_H_
