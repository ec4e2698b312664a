#ifndef OPFORGE_OPS_PROTO_MICROSOFT_EMBEDDING_OPS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_EMBEDDING_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/microsoft/clauses.h"
#include "ops_proto/microsoft/type_sets.h"

namespace opforge::microsoft {

// clang-format off
#define OPFORGE_EMBEDDING_PATTERNS(suffix)                                \
  "input_ids[b, t], segment_ids[b, t], mask[b, t], "                      \
  "word_embedding" suffix "[_, c], "                                      \
  "position_embedding" suffix "[positions, c], segment_embedding[_, c], " \
  "gamma" suffix "[c], beta" suffix "[c]"

#define OPFORGE_POSITION_LIMIT \
  "'the table of positions must have a row for each token'"
// clang-format on

REG_OP(EmbedLayerNormalization)
    .DOC(
        "Sums the embeddings of each token's word, position and segment, and "
        "applies LayerNormalization. `mask_index` counts the tokens that "
        "`mask` keeps.")
    .TRAITS(pure)
    .INPUT(input_ids, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(segment_ids, TensorType({DT_INT32}))
    .INPUT(word_embedding, "T")
    .INPUT(position_embedding, "T")
    .OPTIONAL_INPUT(segment_embedding, "T")
    .INPUT(gamma, "T")
    .INPUT(beta, "T")
    .OPTIONAL_INPUT(mask, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(position_ids, TensorType({DT_INT32}))
    .OUTPUT(output, "T")
    .OPTIONAL_OUTPUT(mask_index, TensorType({DT_INT32}))
    .OPTIONAL_OUTPUT(embedding_sum, "T")
    .DATATYPE(T, kFloatAndHalf)
    .ATTR(epsilon, Float, 1e-12F)
    .OPTIONAL_ATTR(mask_index_type, Int)
    // clang-format off
    .SHAPE(
        OPFORGE_EMBEDDING_PATTERNS("") ", position_ids[_, t], "
        "position_ids[~[b, t]] "
        "-> output[b, t, c], mask_index[b], embedding_sum[b, t, c] "
        "where t <= positions "
        "if not given(position_ids): " OPFORGE_POSITION_LIMIT ", "
        "given(segment_embedding) if given(segment_ids): "
        "'segment_ids needs segment_embedding'")
    // clang-format on
    .FLOPS("9*b*t*c")
    .OP_END_FACTORY_REG(EmbedLayerNormalization);

REG_OP(QEmbedLayerNormalization)
    .DOC("EmbedLayerNormalization whose tables, `gamma` and `beta` are "
        "quantized, each with one scale and zero point.")
    .TRAITS(pure)
    .INPUT(input_ids, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(segment_ids, TensorType({DT_INT32}))
    .INPUT(word_embedding_quant, "T2")
    .INPUT(position_embedding_quant, "T2")
    .OPTIONAL_INPUT(segment_embedding, "T2")
    .INPUT(gamma_quant, "T2")
    .INPUT(beta_quant, "T2")
    .OPTIONAL_INPUT(mask, TensorType({DT_INT32}))
    .INPUT(word_embedding_scale, TensorType({DT_FLOAT}))
    .INPUT(position_embedding_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(segment_embedding_scale, TensorType({DT_FLOAT}))
    .INPUT(gamma_scale, TensorType({DT_FLOAT}))
    .INPUT(beta_scale, TensorType({DT_FLOAT}))
    .INPUT(word_embedding_zero_point, "T2")
    .INPUT(position_embedding_zero_point, "T2")
    .OPTIONAL_INPUT(segment_embedding_zero_point, "T2")
    .INPUT(gamma_zero_point, "T2")
    .INPUT(beta_zero_point, "T2")
    .OUTPUT(layernorm_out, TensorType({DT_FLOAT}))
    .OUTPUT(mask_index_out, TensorType({DT_INT32}))
    .DATATYPE(T2, kByteTypes)
    .ATTR(epsilon, Float, 1e-12F)
    // clang-format off
    .SHAPE(
        OPFORGE_EMBEDDING_PATTERNS("_quant") ", word_embedding_scale=[_], "
        "word_embedding_zero_point=[_], position_embedding_scale=[_], "
        "position_embedding_zero_point=[_], segment_embedding_scale=[_], "
        "segment_embedding_zero_point=[_], gamma_scale=[_], "
        "gamma_zero_point=[_], beta_scale=[_], beta_zero_point=[_] "
        "-> layernorm_out[b, t, c], mask_index_out[b] "
        "where t <= positions: " OPFORGE_POSITION_LIMIT ", "
        "given(segment_ids) == given(segment_embedding) == "
        "given(segment_embedding_scale) == "
        "given(segment_embedding_zero_point): "
        "'the four inputs about segments must be given together'")
    // clang-format on
    .FLOPS("15*b*t*c")
    .OP_END_FACTORY_REG(QEmbedLayerNormalization);

// How many codes an element of `data` holds depends on its type, so a C++ rule
// does all.
REG_OP(GatherBlockQuantized)
    .DOC(
        "Gather from a table that is quantized in blocks along "
        "`quantize_axis`. A uint8 table packs codes of `bits` bits along its "
        "last dim.")
    .TRAITS(pure)
    .INPUT(data, "T1")
    .INPUT(indices, "Tind")
    .INPUT(scales, "T2")
    .OPTIONAL_INPUT(zero_points, "T1")
    .OUTPUT(output, "T2")
    .DATATYPE(T1, kFloat8Types | kInt4Types | TypeSet{DT_FLOAT4_E2M1, DT_UINT8})
    .DATATYPE(Tind, kIndexTypes)
    .DATATYPE(T2, kModelFloatTypes)
    .ATTR(bits, Int, 4)
    .ATTR(block_size, Int, 128)
    .ATTR(gather_axis, Int, 0)
    .ATTR(quantize_axis, Int, 1)
    .FLOPS("2*size(output)")
    .OP_END_FACTORY_REG(GatherBlockQuantized);

REG_OP(GatherPacked)
    .DOC(
        "Picks rows from a table of bytes, and decodes each to `K` features in "
        "the block format `packed_type`.")
    .TRAITS(pure)
    .INPUT(data, TensorType({DT_UINT8}))
    .INPUT(indices, "Tind")
    .OUTPUT(output, "T2")
    .DATATYPE(Tind, kIndexTypes)
    .DATATYPE(T2, kModelFloatTypes)
    .REQUIRED_ATTR(K, Int)
    .ATTR(output_dtype, Int, 16)
    .ALLOWED(1, 10, 16)
    .REQUIRED_ATTR(packed_type, Int)
    .SHAPE("data[_, _], indices[*lookups] -> output[*lookups, K] where K >= 1")
    .FLOPS("2*size(output)")
    .OP_END_FACTORY_REG(GatherPacked);

REG_OP(WordConvEmbedding)
    .DOC(
        "Embeds each word: looks its characters up in `C`, slides the filters "
        "`W` over them, and keeps the largest activation of each.")
    .TRAITS(pure)
    .INPUT(Sequence, TensorType({DT_INT32}))
    .INPUT(W, TensorType({DT_FLOAT}))
    .INPUT(B, TensorType({DT_FLOAT}))
    .INPUT(C, TensorType({DT_FLOAT}))
    .OUTPUT(Y, TensorType({DT_FLOAT}))
    .OPTIONAL_ATTR(char_embedding_size, Int)
    .OPTIONAL_ATTR(conv_window_size, Int)
    .OPTIONAL_ATTR(embedding_size, Int)
    .SHAPE(
        "Sequence[words, letters, *_], W[m, _, window, c, *_], B[m], "
        "C[_, c, *_] "
        "-> Y[words, m] "
        "where m == embedding_size if embedding_size > 0, "
        "window == conv_window_size if conv_window_size > 0, "
        "c == char_embedding_size if char_embedding_size > 0, "
        "window <= letters: 'the window must fit a word'")
    .FLOPS("2*words*(letters - window + 1)*size(W)")
    .OP_END_FACTORY_REG(WordConvEmbedding);

// clang-format off
#define OPFORGE_HASH_PATTERNS                                       \
  "multipliers[factors], vocab_sizes[heads], head_offsets[heads], " \
  "past_ids[b, max_ngram_size - 1], eos_token_id[]"

#define OPFORGE_HASH_CLAUSES                        \
  "max_ngram_size >= 2, n_head_per_ngram >= 1, "    \
  "heads = (max_ngram_size - 1)*n_head_per_ngram, " \
  "factors >= max_ngram_size: "                     \
  "'there must be a multiplier for each token of an n-gram'"
// clang-format on

REG_OP(NGramHashMapping)
    .DOC(
        "Hashes the n-grams that end at each token, of 2 to `max_ngram_size` "
        "tokens, into rows of tables. `present_ids` carries the last tokens to "
        "the next call.")
    .TRAITS(pure)
    .INPUT(input_ids, "M")
    .INPUT(multipliers, "M")
    .INPUT(vocab_sizes, "M")
    .OPTIONAL_INPUT(past_ids, "M")
    .OPTIONAL_INPUT(head_offsets, "M")
    .OPTIONAL_INPUT(eos_token_id, "M")
    .OPTIONAL_INPUT(segment_ids, TensorType({DT_INT32}))
    .OUTPUT(hash_ids, "M")
    .OPTIONAL_OUTPUT(present_ids, "M")
    .DATATYPE(M, kIndexTypes)
    .REQUIRED_ATTR(max_ngram_size, Int)
    .REQUIRED_ATTR(n_head_per_ngram, Int)
    .REQUIRED_ATTR(pad_id, Int)
    .ATTR(reset_on_eos, Int, 0)
    // clang-format off
    .SHAPE(
        "input_ids[b, t], segment_ids[b, t], " OPFORGE_HASH_PATTERNS " "
        "-> hash_ids[b, t, heads], present_ids[b, max_ngram_size - 1] "
        "where " OPFORGE_HASH_CLAUSES)
    // clang-format on
    .FLOPS("0")
    .OP_END_FACTORY_REG(NGramHashMapping);

REG_OP(VarlenNGramHashMapping)
    .DOC(
        "NGramHashMapping of sequences that lie end to end, and start where "
        "`cumulative_sequence_length` says.")
    .TRAITS(pure)
    .INPUT(input_ids, "M")
    .INPUT(multipliers, "M")
    .INPUT(vocab_sizes, "M")
    .INPUT(cumulative_sequence_length, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(past_ids, "M")
    .OPTIONAL_INPUT(head_offsets, "M")
    .OPTIONAL_INPUT(eos_token_id, "M")
    .OPTIONAL_INPUT(segment_ids, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(past_segment_ids, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(capture_count, TensorType({DT_INT32}))
    .OUTPUT(hash_ids, "M")
    .OPTIONAL_OUTPUT(present_ids, "M")
    .OPTIONAL_OUTPUT(present_segment_ids, TensorType({DT_INT32}))
    .OPTIONAL_OUTPUT(state_update, "M")
    .DATATYPE(M, kIndexTypes)
    .REQUIRED_ATTR(max_ngram_size, Int)
    .REQUIRED_ATTR(n_head_per_ngram, Int)
    .REQUIRED_ATTR(pad_id, Int)
    .ATTR(reset_on_eos, Int, 0)
    .ATTR(state_update_capacity, Int, 0)
    // clang-format off
    .SHAPE(
        "input_ids[tokens], segment_ids[tokens], "
        "cumulative_sequence_length[bounds], " OPFORGE_HASH_PATTERNS ", "
        "past_segment_ids[b, max_ngram_size - 1], capture_count[b] "
        "-> hash_ids[tokens, heads], present_ids[b, max_ngram_size - 1], "
        "present_segment_ids[b, max_ngram_size - 1], "
        "state_update[b, state_update_capacity, max_ngram_size - 1] "
        "where " OPFORGE_HASH_CLAUSES ", " OPFORGE_CAPTURE_CLAUSES ", "
        "b = bounds - 1, "
        "given(segment_ids) if given(present_segment_ids): "
        "'present_segment_ids needs segment_ids'")
    // clang-format on
    .FLOPS("0")
    .OP_END_FACTORY_REG(VarlenNGramHashMapping);

REG_OP(EngramGate)
    .DOC(
        "Scales `value`, for each parallel stream, by a gate that grows with "
        "the agreement of the normalized `key` and `query`.")
    .TRAITS(pure)
    .INPUT(key, "T")
    .INPUT(query, "T")
    .INPUT(value, "T")
    .INPUT(key_norm_scale, "T")
    .INPUT(query_norm_scale, "T")
    .OPTIONAL_INPUT(conv_norm_scale, "T")
    .OUTPUT(output, "T")
    .OPTIONAL_OUTPUT(gated_value_normed, "T")
    .DATATYPE(T, kModelFloatTypes)
    .ATTR(epsilon, Float, 1e-5F)
    .SHAPE(
        "key[b, t, streams, c], query[b, t, streams, c], value[b, t, c], "
        "key_norm_scale[streams, c], query_norm_scale[streams, c], "
        "conv_norm_scale[streams, c] "
        "-> output[b, t, streams, c], gated_value_normed[b, t, streams, c] "
        "where given(conv_norm_scale) if given(gated_value_normed): "
        "'gated_value_normed needs conv_norm_scale'")
    .FLOPS("11*size(key)")
    .OP_END_FACTORY_REG(EngramGate);

#undef OPFORGE_EMBEDDING_PATTERNS
#undef OPFORGE_POSITION_LIMIT
#undef OPFORGE_HASH_PATTERNS
#undef OPFORGE_HASH_CLAUSES

}  // namespace opforge::microsoft

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_EMBEDDING_OPS_H_
