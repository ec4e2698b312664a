// Shape rules of attention and rotary embeddings.

#include <string>

#include "absl/strings/match.h"
#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "shape_infer/rules/operands.h"

namespace opforge::onnx {
namespace {

// The dims of a tensor that is split into heads.
struct Heads {
  Shape Unpacked() const { return {batch, count, length, size}; }
  Shape Packed() const { return {batch, length, count * size}; }

  Dim batch;
  Dim count;
  Dim length;
  Dim size;
};

// Of an input that is [batch, length, count * size].
absl::StatusOr<Heads> ReadPackedHeads(InferContext& context, int index,
                                      const char* count_attr) {
  OPFORGE_ASSIGN_OR_RETURN(const Shape shape, context.ShapeOfRank(index, 3));
  const int64_t count = context.attr(count_attr).AsInt();
  if (count < 1) {
    return Invalid(count_attr,
                   " must be set, to 1 or more, for inputs of rank 3");
  }
  context.RequireDivisible(shape[2], count,
                           "the number of heads must divide the hidden size");
  return Heads{shape[0], count, shape[1], FloorDiv(shape[2], count)};
}

// The same, or at `rank` 4 of one that is [batch, count, length, size].
absl::StatusOr<Heads> ReadHeads(InferContext& context, int index, int rank,
                                const char* count_attr) {
  if (rank == 3) return ReadPackedHeads(context, index, count_attr);
  OPFORGE_ASSIGN_OR_RETURN(const Shape shape, context.ShapeOfRank(index, 4));
  return Heads{shape[0], shape[1], shape[2], shape[3]};
}

void RequireHeadCount(InferContext& context, const char* count_attr,
                      Heads& heads) {
  if (const int64_t count = context.attr(count_attr).AsInt(); count > 0) {
    heads.count = context.Unify(
        count, heads.count,
        "the head counts in the attributes must match the inputs");
  }
}

void RequireWholeGroups(InferContext& context, Dim heads, Dim shared) {
  context.Require(LessEqual(1, shared), "there must be a key head");
  context.RequireDivisible(
      heads, shared, "the heads must share the key heads in equal groups");
}

void RequireSameTokens(InferContext& context, Heads& a, Heads& b,
                       const char* rule) {
  a.batch = b.batch = context.Unify(a.batch, b.batch, rule);
  a.length = b.length = context.Unify(a.length, b.length, rule);
}

// Lengthens `key` and `value` by the caches.
absl::Status PrependCaches(InferContext& context, Heads& key, Heads& value) {
  if (context.has_input(4) != context.has_input(5)) {
    return Invalid("past_key and past_value must be given together");
  }
  if (!context.has_input(4)) return absl::OkStatus();
  const Shape past_key =
      RequireShape(context, 4, {key.batch, key.count, Dim::Unknown(), key.size},
                   "past_key must match K in all but its length");
  const Shape past_value =
      RequireShape(context, 5, {key.batch, key.count, past_key[2], value.size},
                   "past_value must match V, and be as long as past_key");
  key.length = value.length = past_value[2] + key.length;
  return absl::OkStatus();
}

void RequireAttentionMask(InferContext& context, Shape scores) {
  if (!context.has_input(3)) return;
  const Shape& mask = context.shape(3);
  // From version 24, a short mask hides the keys past its end.
  if (context.version() >= 24 && mask.rank() > 0 && DimAt(mask, -1) != 1) {
    context.Require(LessEqual(DimAt(mask, -1), scores[3]),
                    "attn_mask must not be longer than the keys");
    scores[3] = DimAt(mask, -1);
  }
  context.RequireBroadcastsTo(
      mask, scores,
      "attn_mask must broadcast to [batch, heads, queries, keys]");
}

absl::Status InferAttention(InferContext& context) {
  int rank = 0;
  for (const int index : {2, 1, 0}) {
    OPFORGE_RETURN_IF_ERROR(CheckRankBetween(context, index, 3, 4));
    if (context.shape(index).has_rank()) rank = context.shape(index).rank();
  }
  OPFORGE_ASSIGN_OR_RETURN(Heads query,
                           ReadHeads(context, 0, rank, "q_num_heads"));
  OPFORGE_ASSIGN_OR_RETURN(Heads key,
                           ReadHeads(context, 1, rank, "kv_num_heads"));
  OPFORGE_ASSIGN_OR_RETURN(Heads value,
                           ReadHeads(context, 2, rank, "kv_num_heads"));
  RequireHeadCount(context, "q_num_heads", query);
  RequireHeadCount(context, "kv_num_heads", key);
  query.batch = key.batch = context.Unify(
      query.batch, key.batch, "Q and K must have the same batch size");
  key.size = context.Unify(query.size, key.size,
                           "Q and K must have the same head size");
  RequireSameTokens(context, key, value,
                    "K and V must have the same batch size and length");
  key.count = value.count = context.Unify(
      key.count, value.count, "K and V must have the same number of heads");
  RequireWholeGroups(context, query.count, key.count);
  OPFORGE_RETURN_IF_ERROR(PrependCaches(context, key, value));
  RequireShape(context, 6, {query.batch},
               "nonpad_kv_seqlen must have an entry for each sample");

  const Shape scores = {query.batch, query.count, query.length, key.length};
  RequireAttentionMask(context, scores);
  query.size = value.size;
  if (rank != 0)
    context.SetShape(0, rank == 3 ? query.Packed() : query.Unpacked());
  context.SetShape(1, key.Unpacked());
  context.SetShape(2, value.Unpacked());
  context.SetShape(3, scores);
  return absl::OkStatus();
}

// A gate of LinearAttention is [batch, length, heads or `other_width`].
absl::Status CheckGate(InferContext& context, int index, bool is_used,
                       const Heads& value, Dim other_width) {
  if (context.has_input(index) != is_used) {
    return Invalid("update_rule '", context.attr("update_rule").AsString(),
                   is_used ? "' needs " : "' takes no ",
                   context.node().op().inputs[index].name);
  }
  if (!is_used) return absl::OkStatus();
  const Dim width =
      RequireShape(context, index, {value.batch, value.length, Dim::Unknown()},
                   "decay and beta must have a row for each token")[2];
  if (Prove(Equal(width, other_width)) == Truth::kNo) {
    context.Unify(width, value.count,
                  "decay must have an entry for each head or each key element, "
                  "and beta one for each head or one for all");
  }
  return absl::OkStatus();
}

absl::Status InferLinearAttention(InferContext& context) {
  const bool shares_queries = context.attr("v_num_heads").AsInt() != 0;
  OPFORGE_ASSIGN_OR_RETURN(Heads query,
                           ReadPackedHeads(context, 0, "q_num_heads"));
  OPFORGE_ASSIGN_OR_RETURN(Heads key,
                           ReadPackedHeads(context, 1, "kv_num_heads"));
  OPFORGE_ASSIGN_OR_RETURN(
      Heads value,
      ReadPackedHeads(context, 2,
                      shares_queries ? "v_num_heads" : "kv_num_heads"));
  constexpr char kTokensRule[] =
      "query, key and value must have the same batch size and length";
  RequireSameTokens(context, query, key, kTokensRule);
  RequireSameTokens(context, key, value, kTokensRule);
  key.size = context.Unify(query.size, key.size,
                           "query and key must have the same head size");
  if (shares_queries) {
    context.Unify(query.count, key.count,
                  "with v_num_heads, q_num_heads must equal kv_num_heads");
  }
  const Dim heads = shares_queries ? value.count : query.count;
  RequireWholeGroups(context, heads, key.count);
  const std::string& update = context.attr("update_rule").AsString();
  OPFORGE_RETURN_IF_ERROR(CheckGate(context, 4,
                                    absl::StartsWith(update, "gated"), value,
                                    value.count * key.size));
  OPFORGE_RETURN_IF_ERROR(
      CheckGate(context, 5, absl::EndsWith(update, "delta"), value, 1));

  const Shape state =
      RequireShape(context, 3, {value.batch, value.count, key.size, value.size},
                   "past_state must be [batch, heads, key size, value size]");
  context.SetShape(0, {value.batch, value.length, heads * value.size});
  context.SetShape(1, state);
  context.SetShape(2, {state[0], value.length, state[1], state[2], state[3]});
  return absl::OkStatus();
}

absl::Status InferRotaryEmbedding(InferContext& context) {
  OPFORGE_RETURN_IF_ERROR(CheckRankBetween(context, 0, 3, 4));
  OPFORGE_ASSIGN_OR_RETURN(
      const Heads heads,
      ReadHeads(context, 0, context.shape(0).rank(), "num_heads"));
  const int64_t partial = context.attr("rotary_embedding_dim").AsInt();
  if (partial < 0)
    return Invalid("rotary_embedding_dim must not be negative, but is ",
                   partial);
  const Dim rotated = partial == 0 ? heads.size : partial;
  context.Require(LessEqual(rotated, heads.size),
                  "rotary_embedding_dim must not exceed the head size");
  context.RequireDivisible(rotated, 2,
                           "the rotated features must come in pairs");

  const bool has_positions = context.has_input(3);
  OPFORGE_ASSIGN_OR_RETURN(Shape cache,
                           context.ShapeOfRank(1, has_positions ? 2 : 3));
  cache = RequireShape(context, 2, cache,
                       "cos_cache and sin_cache must have the same shape");
  context.Unify(DimAt(cache, -1), FloorDiv(rotated, 2),
                "the caches must have an angle for each rotated pair");
  Shape tokens = {cache[0], cache[1]};
  if (has_positions) {
    OPFORGE_ASSIGN_OR_RETURN(tokens, context.ShapeOfRank(3, 2));
  }
  context.RequireBroadcastsTo(tokens, {heads.batch, heads.length},
                              "there must be angles for each token");
  context.SetShape(0, context.shape(0));
  return absl::OkStatus();
}

REG_SHAPE_RULE(Attention, InferAttention);
REG_SHAPE_RULE(LinearAttention, InferLinearAttention);
REG_SHAPE_RULE(RotaryEmbedding, InferRotaryEmbedding);

}  // namespace
}  // namespace opforge::onnx
