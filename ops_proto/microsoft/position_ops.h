#ifndef OPFORGE_OPS_PROTO_MICROSOFT_POSITION_OPS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_POSITION_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/microsoft/type_sets.h"

namespace opforge::microsoft {

// clang-format off
// Without `rotary_embedding_dim`, the caches tell the size of a head.
#define OPFORGE_ROTARY_PATTERNS                       \
  "input[*s], input[b, t, width] | [b, _, t, size], " \
  "cos_cache[positions, pairs], sin_cache[positions, pairs]"

#define OPFORGE_ROTARY_CLAUSES                              \
  "rotary_embedding_dim >= 0, "                             \
  "provably(num_heads >= 1) if rotary_embedding_dim: "      \
  "'rotary_embedding_dim needs num_heads', "                \
  "size = (width//num_heads if rotary_embedding_dim "       \
  "else 2*pairs) if rank(input) == 3, "                     \
  "width % size == 0: 'a token must hold whole heads', "    \
  "rotary_embedding_dim <= size: "                          \
  "'rotary_embedding_dim must not exceed the head size', "  \
  "pairs == size//2 or provably(rotary_embedding_dim > 0) " \
  "and pairs == rotary_embedding_dim//2: "                  \
  "'the caches must have an angle for each rotated pair', " \
  "t <= positions if not is_packed_batching: "              \
  "'the caches must have a row for each token'"
// clang-format on

REG_OP(RotaryEmbedding)
    .DOC(
        "Rotates pairs of features in each head by the angles of the token's "
        "position. `position_ids` has each token's position, or just the "
        "first.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(position_ids, TensorType({DT_INT64}))
    .INPUT(cos_cache, "T")
    .INPUT(sin_cache, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, kModelFloatTypes)
    .OPTIONAL_ATTR(interleaved, Int)
    .OPTIONAL_ATTR(is_packed_batching, Int)
    .OPTIONAL_ATTR(num_heads, Int)
    .OPTIONAL_ATTR(rotary_embedding_dim, Int)
    .OPTIONAL_ATTR(scale, Float)
    // clang-format off
    .SHAPE(
        OPFORGE_ROTARY_PATTERNS ", position_ids[] | [1] | [b, t] "
        "-> output[*s] "
        "where " OPFORGE_ROTARY_CLAUSES)
    // clang-format on
    .FLOPS(
        "3*(rotary_embedding_dim if rotary_embedding_dim "
        "else size)*(size(input)//size)")
    .OP_END_FACTORY_REG(RotaryEmbedding);

REG_OP(MRotaryEmbedding)
    .DOC(
        "RotaryEmbedding in which a token has three positions, for time, "
        "height and width. `mrope_section` says how many pairs each of them "
        "rotates.")
    .TRAITS(pure)
    .INPUT(input, "T")
    .INPUT(position_ids, TensorType({DT_INT64}))
    .INPUT(cos_cache, "T")
    .INPUT(sin_cache, "T")
    .OUTPUT(output, "T")
    .DATATYPE(T, kModelFloatTypes)
    .OPTIONAL_ATTR(interleaved, Int)
    .OPTIONAL_ATTR(is_packed_batching, Int)
    .OPTIONAL_ATTR(mrope_layout, Int)
    .REQUIRED_ATTR(mrope_section, ListInt)
    .OPTIONAL_ATTR(num_heads, Int)
    .OPTIONAL_ATTR(rotary_embedding_dim, Int)
    .OPTIONAL_ATTR(scale, Float)
    // clang-format off
    .SHAPE(
        OPFORGE_ROTARY_PATTERNS ", position_ids[3, b, t], "
        "mrope_section=[_, _, _] "
        "-> output[*s] "
        "where " OPFORGE_ROTARY_CLAUSES ", mrope_section >= 0, "
        "2*sum(mrope_section) == (rotary_embedding_dim "
        "if rotary_embedding_dim else size): "
        "'mrope_section must share out all the rotated pairs'")
    // clang-format on
    .FLOPS(
        "3*(rotary_embedding_dim if rotary_embedding_dim "
        "else size)*(size(input)//size)")
    .EXAMPLE(
        "input=[[[[1.0, 2.0]]]], position_ids=[[[0]], [[0]], [[0]]], "
        "cos_cache=[[0.0]], sin_cache=[[1.0]], mrope_section=[1, 0, 0] "
        "-> output=[[[[-2.0, 1.0]]]]")
    .OP_END_FACTORY_REG(MRotaryEmbedding);

REG_OP(RelativePositionBias)
    .DOC(
        "T5's attention bias: each head's entry for the bucket that the "
        "distance from a query to a key falls in.")
    .TRAITS(pure)
    .INPUT(bias_table, "T")
    .INPUT(query_length, TensorType({DT_INT64}))
    .INPUT(key_length, TensorType({DT_INT64}))
    .OUTPUT(output, "T")
    .DATATYPE(T, kFloatAndHalf)
    .ATTR(is_bidirectional, Int, 0)
    .REQUIRED_ATTR(max_distance, Int)
    .SHAPE(
        "bias_table[_, heads], query_length=[queries], key_length=[keys] "
        "-> output[1, heads, queries, keys]")
    .FLOPS("0")
    .OP_END_FACTORY_REG(RelativePositionBias);

REG_OP(GatedRelativePositionBias)
    .DOC(
        "Scales the attention bias `rel_pos` by gates that are computed from "
        "the queries. With `token_offset`, the queries have no padding.")
    .TRAITS(pure)
    .INPUT(query_layer, "T")
    .INPUT(query_bias, "T")
    .INPUT(rel_pos, "T")
    .INPUT(weight, "T")
    .INPUT(bias, "T")
    .INPUT(eco_a, "T")
    .OPTIONAL_INPUT(token_offset, TensorType({DT_INT32}))
    .OUTPUT(output, "T")
    .DATATYPE(T, kFloatAndHalf)
    .REQUIRED_ATTR(num_heads, Int)
    .SHAPE(
        "query_layer[_, num_heads*size] if given(token_offset) "
        "else [b, t, num_heads*size], "
        "token_offset[b, t], query_bias[num_heads*size], "
        "rel_pos[1, num_heads, t, t], weight[size, gates], bias[gates], "
        "eco_a[1, num_heads, 1, 1] "
        "-> output[b, num_heads, t, t] "
        "where num_heads >= 1, gates % 2 == 0")
    .FLOPS("2*b*t*num_heads*size*gates + size(output)")
    .OP_END_FACTORY_REG(GatedRelativePositionBias);

#undef OPFORGE_ROTARY_PATTERNS
#undef OPFORGE_ROTARY_CLAUSES

}  // namespace opforge::microsoft

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_POSITION_OPS_H_
