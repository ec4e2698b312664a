#ifndef OPFORGE_OPS_PROTO_MICROSOFT_PACKED_ATTENTION_OPS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_PACKED_ATTENTION_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/microsoft/clauses.h"
#include "ops_proto/microsoft/type_sets.h"

namespace opforge::microsoft {

// Attention on batches whose padding was removed, so that the tokens of all the
// sequences lie end to end.

REG_OP(RemovePadding)
    .DOC(
        "Keeps the first `sequence_token_count` tokens of each sequence. The "
        "other outputs tell where they were.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(sequence_token_count, TensorType({DT_INT32}))
    .OUTPUT(output, "T")
    .OUTPUT(token_offset, TensorType({DT_INT32}))
    .OUTPUT(cumulated_seq_len, TensorType({DT_INT32}))
    .OUTPUT(max_seq_len, TensorType({DT_INT32}))
    .DATATYPE(T, kFloatAndHalf)
    .SHAPE(
        "input[b, t, c], sequence_token_count[b] "
        "-> output[?(b*t), c], token_offset[b, t], cumulated_seq_len[b + 1], "
        "max_seq_len[1]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(RemovePadding);

REG_OP(RestorePadding)
    .DOC("Undoes RemovePadding, and pads with zeros.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(token_offset, TensorType({DT_INT32}))
    .OUTPUT(output, "T")
    .DATATYPE(T, kFloatAndHalf)
    .SHAPE("input[_, c], token_offset[b, t] -> output[b, t, c]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(RestorePadding);

// clang-format off
#define OPFORGE_OFFSET_PATTERNS \
  "token_offset[b, t], cumulative_sequence_length[b + 1], " OPFORGE_SCORE_BIAS
// clang-format on

REG_OP(PackedAttention)
    .DOC("Attention of the tokens that RemovePadding kept.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(weights, "T")
    .INPUT(bias, "T")
    .INPUT(token_offset, TensorType({DT_INT32}))
    .INPUT(cumulative_sequence_length, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(attention_bias, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, kFloatAndHalf)
    .REQUIRED_ATTR(num_heads, Int)
    .OPTIONAL_ATTR(qkv_hidden_sizes, ListInt)
    .OPTIONAL_ATTR(scale, Float)
    // clang-format off
    .SHAPE(
        "input[tokens, width], " OPFORGE_PROJECTION_PATTERNS(weights) ", "
        OPFORGE_STATED_WIDTHS ", " OPFORGE_OFFSET_PATTERNS " "
        "-> output[tokens, v_hidden] "
        "where num_heads >= 1, total = t, " OPFORGE_PROJECTION_CLAUSES)
    // clang-format on
    .FLOPS("2*tokens*width*merged + 2*b*t*t*(hidden + v_hidden)")
    .OP_END_FACTORY_REG(PackedAttention);

REG_OP(PackedMultiHeadAttention)
    .DOC("MultiHeadAttention of the tokens that RemovePadding kept.")
    .TRAITS(pure)
    .INPUT(query, "T")
    .OPTIONAL_INPUT(key, "T")
    .OPTIONAL_INPUT(value, "T")
    .OPTIONAL_INPUT(bias, "T")
    .INPUT(token_offset, TensorType({DT_INT32}))
    .INPUT(cumulative_sequence_length, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(attention_bias, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, kFloatAndHalf)
    .OPTIONAL_ATTR(mask_filter_value, Float)
    .REQUIRED_ATTR(num_heads, Int)
    .OPTIONAL_ATTR(scale, Float)
    // clang-format off
    .SHAPE(
        "query[tokens, num_heads*size] | [tokens, num_heads, 3, size], "
        "key[tokens, num_heads*size], value[tokens, num_heads*v_size], "
        "bias[num_heads*(2*size + v_size)], " OPFORGE_OFFSET_PATTERNS " "
        "-> output[tokens, num_heads*v_size] "
        "where num_heads >= 1, total = t, v_size = size if not given(value)")
    // clang-format on
    .FLOPS("2*b*num_heads*t*total*(size + v_size)")
    .OP_END_FACTORY_REG(PackedMultiHeadAttention);

REG_OP(PagedAttention)
    .DOC(
        "GroupQueryAttention of sequences that lie end to end. Their caches "
        "are blocks of a shared pool, which `block_table` lists.")
    .TRAITS(pure)
    .INPUT(query, "T")
    .OPTIONAL_INPUT(key, "T")
    .OPTIONAL_INPUT(value, "T")
    .INPUT(key_cache, "T_CACHE")
    .OPTIONAL_INPUT(value_cache, "T_CACHE")
    .INPUT(cumulative_sequence_length, TensorType({DT_INT32}))
    .INPUT(past_seqlens, TensorType({DT_INT32}))
    .INPUT(block_table, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(cos_cache, "T")
    .OPTIONAL_INPUT(sin_cache, "T")
    .OPTIONAL_INPUT(slot_mapping, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(head_sink, "T")
    .OPTIONAL_INPUT(q_norm_weight, "T")
    .OPTIONAL_INPUT(k_norm_weight, "T")
    .OPTIONAL_INPUT(k_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(v_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(attention_metadata, TensorType({DT_INT32}))
    .OUTPUT(output, "T")
    .OPTIONAL_OUTPUT(key_cache_out, "T_CACHE")
    .OPTIONAL_OUTPUT(value_cache_out, "T_CACHE")
    .DATATYPE(T, TypeSet{DT_BF16, DT_FLOAT16})
    .DATATYPE(T_CACHE,
              kByteTypes | TypeSet{DT_BF16, DT_FLOAT16, DT_FLOAT8_E4M3FN})
    .OPTIONAL_ATTR(do_rotary, Int)
    .ATTR(is_causal, Int, 1)
    .ATTR(k_cache_dtype, String, "")
    .ATTR(k_quant_type, String, "NONE")
    .ALLOWED("NONE", "PER_TENSOR", "PER_CHANNEL")
    .ATTR(kv_cache_layout, String, "SEPARATE")
    .ALLOWED("SEPARATE", "LATENT")
    .REQUIRED_ATTR(kv_num_heads, Int)
    .ATTR(local_window_size, Int, -1)
    .REQUIRED_ATTR(num_heads, Int)
    .OPTIONAL_ATTR(qk_norm_epsilon, Float)
    .OPTIONAL_ATTR(rotary_interleaved, Int)
    .OPTIONAL_ATTR(rotary_offset, Int)
    .OPTIONAL_ATTR(scale, Float)
    .OPTIONAL_ATTR(softcap, Float)
    .ATTR(v_cache_dtype, String, "")
    .OPTIONAL_ATTR(v_head_size, Int)
    .ATTR(v_quant_type, String, "NONE")
    .ALLOWED("NONE", "PER_TENSOR", "PER_CHANNEL")
    // clang-format off
    .SHAPE(
        "query[tokens, heads*size], key[tokens, kv_num_heads*size], "
        "value[tokens, kv_num_heads*size], "
        "key_cache[blocks, slots, kv_num_heads, k_stored], "
        "value_cache[blocks, slots, kv_num_heads, v_stored], past_seqlens[b], "
        "cumulative_sequence_length[b + 1], block_table[b, _], "
        "cos_cache[_, pairs], sin_cache[_, pairs], slot_mapping[tokens], "
        "head_sink[num_heads], q_norm_weight[size], k_norm_weight[size] "
        "-> output[tokens, num_heads*(v_head_size if v_head_size else size)], "
        "key_cache_out[blocks, slots, kv_num_heads, k_stored], "
        "value_cache_out[blocks, slots, kv_num_heads, v_stored] "
        "where " OPFORGE_GROUPED_HEADS)
    // clang-format on
    .OP_END_FACTORY_REG(PagedAttention);

#undef OPFORGE_OFFSET_PATTERNS

}  // namespace opforge::microsoft

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_PACKED_ATTENTION_OPS_H_
