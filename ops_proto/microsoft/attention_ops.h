#ifndef OPFORGE_OPS_PROTO_MICROSOFT_ATTENTION_OPS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_ATTENTION_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/microsoft/clauses.h"
#include "ops_proto/microsoft/type_sets.h"

namespace opforge::microsoft {

// clang-format off
// A mask is a list of lengths, or has an entry for each key. A mask with one
// column keeps all the keys, and one of rank 4 is cut to size.
#define OPFORGE_MASK_PATTERNS                                     \
  "mask_index[lengths] | [mask_rows, mask_keys] | [b, t, total] " \
  "| [b, 1, longest, longest], "                                  \
  "mask_index[~[b, total]] if rank(mask_index) == 2: "            \
  "'the mask must have an entry for each key'"

#define OPFORGE_MASK_CLAUSES                                    \
  "lengths == b or lengths == 2*b or lengths == 3*b + 2: "      \
  "'a mask of rank 1 must have the lengths of each sequence', " \
  "mask_rows == b if mask_keys != 1: "                          \
  "'the mask must have a row for each sequence', "              \
  "total <= longest: 'the mask must cover all the keys'"

// Attention with its own projection, and one cache for both keys and values.
#define OPFORGE_SELF_ATTENTION_PATTERNS(weights)                   \
  "input[b, t, width], " OPFORGE_PROJECTION_PATTERNS(weights) ", " \
  OPFORGE_MASK_PATTERNS ", past[2, b, num_heads, cached, hidden//num_heads]"

#define OPFORGE_SELF_ATTENTION_OUTPUTS \
  "output[b, t, v_hidden], present[2, b, num_heads, kept, hidden//num_heads]"

#define OPFORGE_SELF_ATTENTION_CLAUSES                                         \
  "num_heads >= 1, " OPFORGE_PROJECTION_CLAUSES ", " OPFORGE_MASK_CLAUSES ", " \
  "hidden == v_hidden if given(past): "                                        \
  "'with a cache, the keys and values must be equally wide'"
// clang-format on

REG_OP(Attention)
    .DOC(
        "Projects `input` to queries, keys and values, and applies attention "
        "with `num_heads` heads. The cache `past` holds keys and values, and "
        "grows unless `past_present_share_buffer` is set.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(weights, "T")
    .OPTIONAL_INPUT(bias, "T")
    .OPTIONAL_INPUT(mask_index, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(past, "T")
    .OPTIONAL_INPUT(attention_bias, "T")
    .OPTIONAL_INPUT(past_sequence_length, TensorType({DT_INT32}))
    .OUTPUT(output, "T")
    .OPTIONAL_OUTPUT(present, "T")
    .DATATYPE(T, kModelFloatTypes)
    .OPTIONAL_ATTR(do_rotary, Int)
    .OPTIONAL_ATTR(mask_filter_value, Float)
    .REQUIRED_ATTR(num_heads, Int)
    .OPTIONAL_ATTR(past_present_share_buffer, Int)
    .OPTIONAL_ATTR(qkv_hidden_sizes, ListInt)
    .OPTIONAL_ATTR(rotary_embedding_dim, Int)
    .OPTIONAL_ATTR(scale, Float)
    .ATTR(unidirectional, Int, 0)
    // clang-format off
    .SHAPE(
        OPFORGE_SELF_ATTENTION_PATTERNS(weights) ", "
        OPFORGE_STATED_WIDTHS ", " OPFORGE_SCORE_BIAS ", "
        "past_sequence_length=[filled] "
        "-> " OPFORGE_SELF_ATTENTION_OUTPUTS " "
        "where total = t if not given(past) "
        "else filled + t if past_present_share_buffer else cached + t, "
        "kept = cached if given(past) and past_present_share_buffer "
        "else total, " OPFORGE_SELF_ATTENTION_CLAUSES)
    // clang-format on
    .FLOPS("2*b*t*(width*merged + total*(hidden + v_hidden))")
    .OP_END_FACTORY_REG(Attention);

REG_OP(QAttention)
    .DOC(
        "Attention whose `input` and `weight` are quantized. Each column of "
        "the weights may have its own scale and zero point.")
    .TRAITS(pure)
    .INPUT(input, "T1")
    .INPUT(weight, "T2")
    .INPUT(bias, "T3")
    .INPUT(input_scale, "T3")
    .INPUT(weight_scale, "T3")
    .OPTIONAL_INPUT(mask_index, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(input_zero_point, "T1")
    .OPTIONAL_INPUT(weight_zero_point, "T2")
    .OPTIONAL_INPUT(past, "T3")
    .OUTPUT(output, "T3")
    .OPTIONAL_OUTPUT(present, "T3")
    .DATATYPE(T1, kByteTypes)
    .DATATYPE(T2, kByteTypes)
    .DATATYPE(T3, kFloatAndHalf)
    .OPTIONAL_ATTR(do_rotary, Int)
    .OPTIONAL_ATTR(mask_filter_value, Float)
    .REQUIRED_ATTR(num_heads, Int)
    .OPTIONAL_ATTR(past_present_share_buffer, Int)
    .OPTIONAL_ATTR(scale, Float)
    .ATTR(unidirectional, Int, 0)
    // clang-format off
    .SHAPE(
        OPFORGE_SELF_ATTENTION_PATTERNS(weight) ", input_scale=[_], "
        "input_zero_point=[_], weight_scale[~[merged]], "
        "weight_zero_point[~[merged]] "
        "-> " OPFORGE_SELF_ATTENTION_OUTPUTS " "
        "where hidden = merged//3, v_hidden = hidden, "
        "total = cached + t if given(past) else t, kept = total, "
        OPFORGE_SELF_ATTENTION_CLAUSES)
    // clang-format on
    .FLOPS("2*b*t*(width*merged + total*(hidden + v_hidden))")
    .OP_END_FACTORY_REG(QAttention);

REG_OP(DecoderMaskedSelfAttention)
    .DOC(
        "Attention of one new token, which is written into a cache of fixed "
        "length. `cache_indirection` says from which beam each earlier token "
        "came.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(weights, "T")
    .INPUT(bias, "T")
    .OPTIONAL_INPUT(mask_index, TensorType({DT_INT32}))
    .INPUT(past, "T")
    .OPTIONAL_INPUT(attention_bias, "T")
    .INPUT(past_sequence_length, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(beam_width, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(cache_indirection, TensorType({DT_INT32}))
    .OUTPUT(output, "T")
    .OUTPUT(present, "T")
    .DATATYPE(T, kFloatAndHalf)
    .OPTIONAL_ATTR(do_rotary, Int)
    .OPTIONAL_ATTR(mask_filter_value, Float)
    .REQUIRED_ATTR(num_heads, Int)
    .OPTIONAL_ATTR(past_present_share_buffer, Int)
    .OPTIONAL_ATTR(scale, Float)
    // clang-format off
    .SHAPE(
        "input[b, 1, width], " OPFORGE_PROJECTION_PATTERNS(weights) ", "
        "mask_index[b, _], past[2, b, num_heads, kept, hidden//num_heads], "
        "attention_bias[_, _, 1, _], past_sequence_length=[_], "
        "beam_width=[_], cache_indirection[_, _, _] "
        "-> " OPFORGE_SELF_ATTENTION_OUTPUTS " "
        "where num_heads >= 1, t = 1, hidden = merged//3, v_hidden = hidden, "
        OPFORGE_PROJECTION_CLAUSES)
    // clang-format on
    .FLOPS("2*b*(width*merged + 2*kept*hidden)")
    .OP_END_FACTORY_REG(DecoderMaskedSelfAttention);

// clang-format off
// Attention of queries, keys and values that were projected already.
#define OPFORGE_HEAD_PATTERNS                                                 \
  "key[b, keys, num_heads*size] | [b, num_heads, keys, size] "                \
  "| [b, keys, num_heads, 2, size], "                                         \
  "value[b, keys, num_heads*v_size] | [b, num_heads, keys, v_size], "         \
  "bias[num_heads*(2*size + v_size)], past_key[b, num_heads, cached, size], " \
  "past_value[b, num_heads, cached, v_size], past_sequence_length=[filled], " \
  "cache_indirection[sources, beams, cached]"

#define OPFORGE_HEAD_OUTPUTS                                                \
  "output[b, t, num_heads*v_size], present_key[b, num_heads, kept, size], " \
  "present_value[b, num_heads, kept, v_size], qk[b, num_heads, t, total]"

#define OPFORGE_HEAD_CLAUSES                                                \
  "num_heads >= 1, "                                                        \
  "given(past_key) == given(past_value): "                                  \
  "'past_key and past_value must be given together', "                      \
  "keys = t if not given(key), v_size = size if not given(value), "         \
  "total = keys if not given(past_key) else filled + keys if is_shared "    \
  "else cached + keys, "                                                    \
  "kept = cached if given(past_key) and is_shared else total, "             \
  "total <= cached if given(past_key) and is_shared and constant(filled): " \
  "'the cache must have room for the new keys', "                           \
  "v_size == size if rank(value) == 4: "                                    \
  "'keys and values that are split by head must be equally wide', "         \
  "sources*beams == b: 'cache_indirection must have a row for each beam'"
// clang-format on

REG_OP(MultiHeadAttention)
    .DOC(
        "Attention with `num_heads` heads. `query` may hold the keys and "
        "values too, and `key` the values. The caches grow, unless "
        "`past_sequence_length` says how far they are filled.")
    .TRAITS(pure)
    .INPUT(query, "T")
    .OPTIONAL_INPUT(key, "T")
    .OPTIONAL_INPUT(value, "T")
    .OPTIONAL_INPUT(bias, "T")
    .OPTIONAL_INPUT(key_padding_mask, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(attention_bias, "T")
    .OPTIONAL_INPUT(past_key, "T")
    .OPTIONAL_INPUT(past_value, "T")
    .OPTIONAL_INPUT(past_sequence_length, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(cache_indirection, TensorType({DT_INT32}))
    .OUTPUT(output, "T")
    .OPTIONAL_OUTPUT(present_key, "T")
    .OPTIONAL_OUTPUT(present_value, "T")
    .OPTIONAL_OUTPUT(qk, "QK")
    .DATATYPE(T, kModelFloatTypes)
    .DATATYPE(QK, kModelFloatTypes)
    .OPTIONAL_ATTR(mask_filter_value, Float)
    .REQUIRED_ATTR(num_heads, Int)
    .OPTIONAL_ATTR(scale, Float)
    .ATTR(unidirectional, Int, 0)
    // clang-format off
    .SHAPE(
        "query[b, t, num_heads*size] | [b, t, num_heads, 3, size], "
        OPFORGE_HEAD_PATTERNS ", "
        "key_padding_mask[lengths] | [b, mask_keys] | [b, t, total], "
        OPFORGE_SCORE_BIAS " "
        "-> " OPFORGE_HEAD_OUTPUTS " "
        "where is_shared = given(past_sequence_length), "
        OPFORGE_HEAD_CLAUSES ", "
        "rank(query) == (3 if given(key) else 5): "
        "'query must hold the keys and values just if key is left out', "
        "given(value) == (rank(key) < 5) if given(key): "
        "'key must hold the values just if value is left out', "
        "rank(value) == rank(key), "
        "lengths == b or lengths == 3*b + 2: "
        "'a mask of rank 1 must have the lengths of each sequence', "
        "mask_keys == total: 'the mask must have an entry for each key'")
    // clang-format on
    .FLOPS("2*b*num_heads*t*total*(size + v_size)")
    .OP_END_FACTORY_REG(MultiHeadAttention);

REG_OP(DecoderMaskedMultiHeadAttention)
    .DOC(
        "MultiHeadAttention of one new token. `cache_indirection` says from "
        "which beam each earlier token came.")
    .TRAITS(pure)
    .INPUT(query, "T")
    .OPTIONAL_INPUT(key, "T")
    .OPTIONAL_INPUT(value, "T")
    .OPTIONAL_INPUT(mask_index, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(attention_bias, "T")
    .OPTIONAL_INPUT(past_key, "T")
    .OPTIONAL_INPUT(past_value, "T")
    .OPTIONAL_INPUT(past_sequence_length, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(beam_width, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(cache_indirection, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(bias, "T")
    .OUTPUT(output, "T")
    .OPTIONAL_OUTPUT(present_key, "T")
    .OPTIONAL_OUTPUT(present_value, "T")
    .OPTIONAL_OUTPUT(qk, "QK")
    .DATATYPE(T, kFloatAndHalf)
    .DATATYPE(QK, kFloatAndHalf)
    .OPTIONAL_ATTR(mask_filter_value, Float)
    .REQUIRED_ATTR(num_heads, Int)
    .OPTIONAL_ATTR(output_qk, Int)
    .OPTIONAL_ATTR(past_present_share_buffer, Int)
    .OPTIONAL_ATTR(scale, Float)
    // clang-format off
    .SHAPE(
        "query[b, t, parts*size], " OPFORGE_HEAD_PATTERNS ", "
        "mask_index[b, _], attention_bias[_, _, t, _], beam_width=[_] "
        "-> " OPFORGE_HEAD_OUTPUTS " "
        "where parts = num_heads if given(key) else 3*num_heads, "
        "is_shared = past_present_share_buffer, " OPFORGE_HEAD_CLAUSES ", "
        "t == 1: 'there must be one new token', "
        "given(key) == given(value): 'key and value must be given together', "
        "given(past_sequence_length) and is_shared if given(past_key): "
        "'a cache needs past_present_share_buffer and past_sequence_length'")
    // clang-format on
    .FLOPS("2*b*num_heads*t*total*(size + v_size)")
    .OP_END_FACTORY_REG(DecoderMaskedMultiHeadAttention);

// clang-format off
#define OPFORGE_GROUPED_PATTERNS                                       \
  "query[b, t, heads*size], key[b, keys, kv_num_heads*size], "         \
  "value[b, keys, kv_num_heads*size], total_sequence_length=[total], " \
  "cos_cache[positions, pairs], sin_cache[positions, pairs]"

#define OPFORGE_GROUPED_CLAUSES                                          \
  OPFORGE_GROUPED_HEADS ", "                                             \
  "given(key) == given(value): 'key and value must be given together', " \
  "keys = t if not given(key), "                                         \
  "size % 8 == 0: 'the size of a head must be a multiple of 8', "        \
  "given(cos_cache) and given(sin_cache) if do_rotary: "                 \
  "'do_rotary needs cos_cache and sin_cache', "                          \
  "2*pairs <= size: 'a head must have a pair of features for each angle'"
// clang-format on

REG_OP(GroupQueryAttention)
    .DOC(
        "Attention in which query heads share key and value heads. Without "
        "`key`, `query` holds all three. The caches grow to "
        "`total_sequence_length` if they are shorter, unless they are a "
        "sliding window.")
    .TRAITS(pure)
    .INPUT(query, "T")
    .OPTIONAL_INPUT(key, "T")
    .OPTIONAL_INPUT(value, "T")
    .OPTIONAL_INPUT(past_key, "T_CACHE")
    .OPTIONAL_INPUT(past_value, "T_CACHE")
    .INPUT(seqlens_k, TensorType({DT_INT32}))
    .INPUT(total_sequence_length, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(cos_cache, "T")
    .OPTIONAL_INPUT(sin_cache, "T")
    .OPTIONAL_INPUT(position_ids, TensorType({DT_INT64}))
    .OPTIONAL_INPUT(attention_bias, "T")
    .OPTIONAL_INPUT(head_sink, "T")
    .OPTIONAL_INPUT(k_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(v_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(q_norm_weight, "T")
    .OPTIONAL_INPUT(k_norm_weight, "T")
    .OPTIONAL_INPUT(query_seqlens, TensorType({DT_INT32}))
    .OUTPUT(output, "T")
    .OPTIONAL_OUTPUT(present_key, "T_CACHE")
    .OPTIONAL_OUTPUT(present_value, "T_CACHE")
    .OPTIONAL_OUTPUT(output_qk, "T")
    .DATATYPE(T, kModelFloatTypes)
    .DATATYPE(T_CACHE,
              kModelFloatTypes | kByteTypes | TypeSet{DT_FLOAT8_E4M3FN})
    .OR_LIKE(T)
    .ATTR(causal, Int, 1)
    .OPTIONAL_ATTR(do_rotary, Int)
    .OPTIONAL_ATTR(k_norm_epsilon, Float)
    .ATTR(k_quant_type, String, "NONE")
    .ALLOWED("NONE", "PER_TENSOR", "PER_CHANNEL")
    .OPTIONAL_ATTR(kv_cache_bit_width, Int)
    .REQUIRED_ATTR(kv_num_heads, Int)
    .ATTR(local_window_size, Int, -1)
    .REQUIRED_ATTR(num_heads, Int)
    .OPTIONAL_ATTR(q_norm_epsilon, Float)
    .ATTR(qk_norm_epsilon, Float, 1e-6F)
    .ATTR(qk_output, Int, 0)
    .OPTIONAL_ATTR(rotary_interleaved, Int)
    .OPTIONAL_ATTR(scale, Float)
    .ATTR(sliding_window_cache, Int, 0)
    .ATTR(smooth_softmax, Int, -1)
    .OPTIONAL_ATTR(softcap, Float)
    .ATTR(v_quant_type, String, "NONE")
    .ALLOWED("NONE", "PER_TENSOR", "PER_CHANNEL")
    // clang-format off
    .SHAPE(
        OPFORGE_GROUPED_PATTERNS ", "
        "past_key[b, kv_num_heads, cached, stored], "
        "past_value[b, kv_num_heads, cached, stored], "
        "position_ids[b, numbered, *_], " OPFORGE_SCORE_BIAS ", "
        "head_sink[num_heads], q_norm_weight[size], k_norm_weight[size], "
        "query_seqlens[b] "
        "-> output[b, t, num_heads*size], "
        "present_key[b, kv_num_heads, kept, stored], "
        "present_value[b, kv_num_heads, kept, stored], "
        "output_qk[b, num_heads, t, total] "
        "where " OPFORGE_GROUPED_CLAUSES ", "
        "given(past_key) == given(past_value): "
        "'past_key and past_value must be given together', "
        "stored = ceildiv(size, 2) if provably(kv_cache_bit_width == 4) "
        "else size, "
        "size(seqlens_k) == b: "
        "'seqlens_k must have a length for each sequence', "
        "total <= positions: 'cos_cache must have a row for each position', "
        "pairs % 8 == 0: 'the angles must come in groups of 8', "
        "t <= numbered: 'there must be a position for each token', "
        "keys == t or keys == 0 if given(past_key): "
        "'with a cache, each query must bring a key, or none may', "
        "given(k_scale) if k_quant_type != 'NONE': "
        "'k_quant_type needs k_scale', "
        "given(v_scale) if v_quant_type != 'NONE': "
        "'v_quant_type needs v_scale', "
        "qk_output != 0 if given(output_qk): 'output_qk needs qk_output', "
        "slides = sliding_window_cache == 1, "
        "1 <= local_window_size <= cached if slides: "
        "'a sliding cache must hold the window', "
        "keys <= total if not slides: "
        "'total_sequence_length must count the new keys', "
        "total == cached + keys or total <= cached if not (slides "
        "or given(query_seqlens)): "
        "'total_sequence_length must count the cached and the new keys, "
        "or fit the cache', "
        "b == 1 or t == 1 or t == total if not given(query_seqlens): "
        "'several new tokens after a cache need a batch of 1', "
        "kept = total if not given(past_key) else cached if slides "
        "else max(cached, total)")
    // clang-format on
    .FLOPS("4*b*num_heads*t*total*size")
    .EXAMPLE(
        "query=[[[1.0, 0, 0, 0, 0, 0, 0, 0]]], "
        "key=[[[1.0, 0, 0, 0, 0, 0, 0, 0]]], "
        "value=[[[1.0, 2, 3, 4, 5, 6, 7, 8]]], seqlens_k=[0], "
        "total_sequence_length=1, num_heads=1, kv_num_heads=1 "
        "-> output=[[[1.0, 2, 3, 4, 5, 6, 7, 8]]]")
    .OP_END_FACTORY_REG(GroupQueryAttention);

REG_OP(SparseAttention)
    .DOC(
        "GroupQueryAttention that looks only at the blocks of scores which a "
        "layout lists, as compressed sparse rows. The caches keep their "
        "length.")
    .TRAITS(pure)
    .INPUT(query, "T")
    .OPTIONAL_INPUT(key, "T")
    .OPTIONAL_INPUT(value, "T")
    .INPUT(past_key, "T")
    .INPUT(past_value, "T")
    .INPUT(block_row_indices, TensorType({DT_INT32}))
    .INPUT(block_col_indices, TensorType({DT_INT32}))
    .INPUT(total_sequence_length, TensorType({DT_INT32}))
    .INPUT(key_total_sequence_lengths, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(cos_cache, "T")
    .OPTIONAL_INPUT(sin_cache, "T")
    .OUTPUT(output, "T")
    .OUTPUT(present_key, "T")
    .OUTPUT(present_value, "T")
    .DATATYPE(T, kModelFloatTypes)
    .OPTIONAL_ATTR(do_rotary, Int)
    .REQUIRED_ATTR(kv_num_heads, Int)
    .REQUIRED_ATTR(num_heads, Int)
    .OPTIONAL_ATTR(rotary_interleaved, Int)
    .OPTIONAL_ATTR(scale, Float)
    .REQUIRED_ATTR(sparse_block_size, Int)
    // clang-format off
    .SHAPE(
        OPFORGE_GROUPED_PATTERNS ", past_key[b, kv_num_heads, cached, size], "
        "past_value[b, kv_num_heads, cached, size], "
        "block_row_indices[layouts, bounds], block_col_indices[layouts, _] "
        "-> output[b, t, num_heads*size], "
        "present_key[b, kv_num_heads, cached, size], "
        "present_value[b, kv_num_heads, cached, size] "
        "where " OPFORGE_GROUPED_CLAUSES ", keys == t, "
        "num_heads % layouts == 0: "
        "'the heads must share the layouts in equal groups', "
        "size(key_total_sequence_lengths) == b, "
        "total <= (bounds - 1)*sparse_block_size: "
        "'the layouts must cover all the keys'")
    // clang-format on
    .FLOPS("4*b*num_heads*t*total*size")
    .OP_END_FACTORY_REG(SparseAttention);

REG_OP(LongformerAttention)
    .DOC(
        "Attention in which a token sees `window` tokens on each side, and "
        "those that `global` marks.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(weight, "T")
    .INPUT(bias, "T")
    .INPUT(mask, "T")
    .INPUT(global_weight, "T")
    .INPUT(global_bias, "T")
    .INPUT(global, TensorType({DT_INT32}))
    .OUTPUT(output, "T")
    .DATATYPE(T, kFloatAndHalf)
    .REQUIRED_ATTR(num_heads, Int)
    .REQUIRED_ATTR(window, Int)
    .SHAPE(
        "input[b, t, c], weight[c, 3*c] | [3, c, c], "
        "global_weight[c, 3*c] | [3, c, c], bias[_], global_bias[_], "
        "mask[b, t], global[b, t] "
        "-> output[b, t, c] "
        "where num_heads >= 1, window >= 1, c % num_heads == 0, "
        "t % (2*window) == 0: 'a sequence must hold whole windows'")
    .FLOPS("2*b*t*c*(3*c + 4*window)")
    .OP_END_FACTORY_REG(LongformerAttention);

#undef OPFORGE_MASK_PATTERNS
#undef OPFORGE_MASK_CLAUSES
#undef OPFORGE_SELF_ATTENTION_PATTERNS
#undef OPFORGE_SELF_ATTENTION_OUTPUTS
#undef OPFORGE_SELF_ATTENTION_CLAUSES
#undef OPFORGE_HEAD_PATTERNS
#undef OPFORGE_HEAD_OUTPUTS
#undef OPFORGE_HEAD_CLAUSES
#undef OPFORGE_GROUPED_PATTERNS
#undef OPFORGE_GROUPED_CLAUSES

}  // namespace opforge::microsoft

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_ATTENTION_OPS_H_
