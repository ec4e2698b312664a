#ifndef OPFORGE_OPS_PROTO_MICROSOFT_CLAUSES_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_CLAUSES_H_

// Runs of clauses, and pieces of equations, that several families share.

#include "graph/operator_reg.h"
#include "ops_proto/onnx/equation_parts.h"

// The activation that a convolution ends in.
#define OPFORGE_ACTIVATION_ATTRS() \
  OPTIONAL_ATTR(activation, String).OPTIONAL_ATTR(activation_params, ListFloat)

// clang-format off
#define OPFORGE_ACTIVATION_CLAUSES                                          \
  "size(activation_params) == (2 if activation in ('Clip', 'HardSigmoid') " \
  "else 1) if activation in ('Clip', 'HardSigmoid', 'LeakyRelu'): "         \
  "'activation_params must hold the parameters of the activation'"

// Patterns and clauses of a convolution that adds `addend` before its
// activation. Its result has the dims [n, m, *places].
#define OPFORGE_FUSED_CONVOLUTION(addend)                  \
  OPFORGE_CONVOLUTION_PATTERNS(X, W) ", "                  \
  "B[m]: 'the bias must have one entry for each filter', " \
  #addend "[n, m, *places]: "                              \
  "'what is added must have the shape of the result', "    \
  OPFORGE_WINDOW_PATTERNS(OPFORGE_UNLESS_AUTO_PAD) " "     \
  "-> Y[n, m, *places] "                                   \
  "where " OPFORGE_CONVOLUTION_CLAUSES ", " OPFORGE_ACTIVATION_CLAUSES

// The dims of an image whose channels come second or last.
#define OPFORGE_IMAGE_DIMS(channels, spatial)                         \
  "[n, " channels " if not channels_last, " spatial ", " channels " " \
  "if channels_last]"

// The pattern of what is added to the scores of `t` queries for `total` keys.
#define OPFORGE_SCORE_BIAS                                       \
  "attention_bias[_, _, t, total]: "                             \
  "'attention_bias must have an entry for each query and key', " \
  "attention_bias[~[b, num_heads, t, total]]"

// Weights that project tokens of `width` to queries, keys and values at once.
// The last are `v_hidden` wide.
#define OPFORGE_PROJECTION_PATTERNS(weights)                                   \
  #weights "[width, merged]: 'the weights must have a row for each feature', " \
  "bias[merged]: 'the bias must have an entry for each column of the weights'"

#define OPFORGE_PROJECTION_CLAUSES                                          \
  "merged == 2*hidden + v_hidden: "                                         \
  "'the weights must have columns for just the queries, keys and values', " \
  "hidden % num_heads == 0 and v_hidden % num_heads == 0: "                 \
  "'num_heads must divide the widths of the queries and the values'"

#define OPFORGE_STATED_WIDTHS \
  "qkv_hidden_sizes=[hidden, hidden, v_hidden] default merged//3"

// Query heads of `size` that share key and value heads. Without `key`, all
// three lie side by side in `query`.
#define OPFORGE_GROUPED_HEADS                              \
  "num_heads >= 1, kv_num_heads >= 1, "                    \
  "num_heads % kv_num_heads == 0: "                        \
  "'the heads must share the key heads in equal groups', " \
  "heads = num_heads if given(key) else num_heads + 2*kv_num_heads"

// A speculative decoder may ask for the state's first updates, to replay them.
#define OPFORGE_CAPTURE_CLAUSES                           \
  "0 <= state_update_capacity <= 8, "                     \
  "given(capture_count) == (state_update_capacity > 0): " \
  "'capture_count must be given just if state_update_capacity is set'"
// clang-format on

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_CLAUSES_H_
