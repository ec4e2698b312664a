#ifndef OPFORGE_OPS_PROTO_MICROSOFT_RECURRENT_OPS_H_
#define OPFORGE_OPS_PROTO_MICROSOFT_RECURRENT_OPS_H_

#include "graph/operator_reg.h"
#include "ops_proto/domains.h"
#include "ops_proto/microsoft/clauses.h"
#include "ops_proto/microsoft/type_sets.h"

namespace opforge::microsoft {

#define OPFORGE_LSTM_ATTRS()                          \
  OPTIONAL_ATTR(activation_alpha, ListFloat)          \
      .OPTIONAL_ATTR(activation_beta, ListFloat)      \
      .OPTIONAL_ATTR(activations, ListString)         \
      .OPTIONAL_ATTR(clip, Float)                     \
      .ATTR(direction, String, "forward")             \
      .ALLOWED("forward", "reverse", "bidirectional") \
      .OPTIONAL_ATTR(hidden_size, Int)                \
      .ATTR(input_forget, Int, 0)

// clang-format off
#define OPFORGE_LSTM_EQUATION                                            \
  "X[steps, b, features], B[directions, 8*hidden], sequence_lens[b], "   \
  "initial_h[directions, b, hidden], initial_c[directions, b, hidden], " \
  "P[directions, 3*hidden] "                                             \
  "-> Y[steps, directions, b, hidden], Y_h[directions, b, hidden], "     \
  "Y_c[directions, b, hidden] "                                          \
  "where directions = 2 if direction == 'bidirectional' else 1, "        \
  "provably(hidden_size >= 1): 'hidden_size must be 1 or more', "        \
  "hidden = hidden_size, "                                               \
  "size(activations) in (0, 3*directions): "                             \
  "'activations must name each function for each direction'"

#define OPFORGE_FOR_EACH_GATE(port) \
  #port "[directions] | [directions, 4*hidden]"
// clang-format on

REG_OP(DynamicQuantizeLSTM)
    .DOC("LSTM whose weights are quantized, and stored transposed. Each "
        "direction, or each of its columns, has a scale and a zero point.")
    .TRAITS(pure)
    .INPUT(X, TensorType({DT_FLOAT}))
    .INPUT(W, "T2")
    .INPUT(R, "T2")
    .OPTIONAL_INPUT(B, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(sequence_lens, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(initial_h, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(initial_c, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(P, TensorType({DT_FLOAT}))
    .INPUT(W_scale, TensorType({DT_FLOAT}))
    .INPUT(W_zero_point, "T2")
    .INPUT(R_scale, TensorType({DT_FLOAT}))
    .INPUT(R_zero_point, "T2")
    .OPTIONAL_OUTPUT(Y, TensorType({DT_FLOAT}))
    .OPTIONAL_OUTPUT(Y_h, TensorType({DT_FLOAT}))
    .OPTIONAL_OUTPUT(Y_c, TensorType({DT_FLOAT}))
    .DATATYPE(T2, kByteTypes)
    .OPFORGE_LSTM_ATTRS()
    // clang-format off
    .SHAPE(
        "W[directions, features, 4*hidden], R[directions, hidden, 4*hidden], "
        OPFORGE_FOR_EACH_GATE(W_scale) ", "
        OPFORGE_FOR_EACH_GATE(W_zero_point) ", "
        OPFORGE_FOR_EACH_GATE(R_scale) ", "
        OPFORGE_FOR_EACH_GATE(R_zero_point) ", " OPFORGE_LSTM_EQUATION)
    // clang-format on
    .FLOPS("2*steps*b*(size(W) + size(R))")
    .OP_END_FACTORY_REG(DynamicQuantizeLSTM);

REG_OP(AttnLSTM)
    .DOC(
        "LSTM that also reads, at each step, what additive attention picked "
        "from the memory `M` at the step before.")
    .TRAITS(pure)
    .INPUT(X, "T")
    .INPUT(W, "T")
    .INPUT(R, "T")
    .OPTIONAL_INPUT(B, "T")
    .OPTIONAL_INPUT(sequence_lens, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(initial_h, "T")
    .OPTIONAL_INPUT(initial_c, "T")
    .OPTIONAL_INPUT(P, "T")
    .OPTIONAL_INPUT(QW, "T")
    .OPTIONAL_INPUT(MW, "T")
    .OPTIONAL_INPUT(V, "T")
    .OPTIONAL_INPUT(M, "T")
    .OPTIONAL_INPUT(memory_seq_lens, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(AW, "T")
    .OPTIONAL_OUTPUT(Y, "T")
    .OPTIONAL_OUTPUT(Y_h, "T")
    .OPTIONAL_OUTPUT(Y_c, "T")
    .DATATYPE(T, TypeSet{DT_DOUBLE, DT_FLOAT})
    .OPFORGE_LSTM_ATTRS()
    // clang-format off
    .SHAPE(
        "W[directions, 4*hidden, inputs], R[directions, 4*hidden, hidden], "
        "M[b, _, depth], memory_seq_lens[b], QW[directions, hidden, inner], "
        "MW[directions, depth, inner], V[directions, inner], "
        "AW[directions, depth + hidden, context], " OPFORGE_LSTM_EQUATION ", "
        "inputs == features + (context if given(AW) else depth): "
        "'W must have a column for each feature and for the attention', "
        "given(QW) and given(MW) and given(V) and given(M): "
        "'the attention needs QW, MW, V and M'")
    // clang-format on
    .FLOPS(
        "2*steps*b*(size(W) + size(R) + size(QW) + size(AW)) + "
        "2*(size(M)//depth)*(size(MW) + steps*directions*(inner + depth))")
    .OP_END_FACTORY_REG(AttnLSTM);

// clang-format off
#define OPFORGE_UPDATE_RULE_CLAUSES                           \
  "given(decay) if update_rule in ('gated', 'gated_delta'): " \
  "'a gated update_rule needs decay', "                       \
  "given(beta) if update_rule in ('delta', 'gated_delta'): "  \
  "'a delta update_rule needs beta'"
// clang-format on

REG_OP(LinearAttention)
    .DOC(
        "Attention through a running state that each token updates by "
        "`update_rule`. With a `state_window`, the states after that many last "
        "tokens are kept.")
    .TRAITS(pure)
    .INPUT(query, "T")
    .INPUT(key, "T")
    .INPUT(value, "T")
    .OPTIONAL_INPUT(past_state, "S")
    .OPTIONAL_INPUT(decay, "T")
    .OPTIONAL_INPUT(beta, "T")
    .OUTPUT(output, "T")
    .OUTPUT(present_state, "S")
    .DATATYPE(T, kModelFloatTypes)
    .DATATYPE(S, kModelFloatTypes)
    .OR_LIKE(T)
    .ATTR(chunk_size, Int, 64)
    .REQUIRED_ATTR(kv_num_heads, Int)
    .REQUIRED_ATTR(q_num_heads, Int)
    .ATTR(scale, Float, 0)
    .ATTR(state_window, Int, 0)
    .ATTR(update_rule, String, "gated_delta")
    .ALLOWED("linear", "gated", "delta", "gated_delta")
    // clang-format off
    .SHAPE(
        "query[b, t, q_num_heads*size], key[b, t, key_heads*size], "
        "value[b, t, kv_num_heads*v_size], "
        "past_state[state_window "
        "if state_window, b, kv_num_heads, size, v_size], "
        "decay[b, t, decays], beta[b, t, betas] "
        "-> output[b, t, heads*v_size], "
        "present_state[state_window "
        "if state_window, b, kv_num_heads, size, v_size] "
        "where q_num_heads >= 1, kv_num_heads >= 1, 0 <= state_window <= 8, "
        "heads = max(q_num_heads, kv_num_heads), "
        "heads % min(q_num_heads, kv_num_heads) == 0, "
        "kv_num_heads % key_heads == 0: "
        "'the value heads must share the key heads in equal groups', "
        OPFORGE_UPDATE_RULE_CLAUSES ", "
        "decays == kv_num_heads or decays == kv_num_heads*size: "
        "'decay must have an entry for each head or for each key element', "
        "betas == kv_num_heads or betas == 1: "
        "'beta must have an entry for each head or one for all'")
    // clang-format on
    .FLOPS("2*b*t*size*v_size*(heads + kv_num_heads*(2 if given(beta) else 1))")
    .OP_END_FACTORY_REG(LinearAttention);

REG_OP(LinearAttentionGate)
    .DOC(
        "The gates of LinearAttention: `decay_scale * softplus(a + dt_bias)` "
        "and `sigmoid(b)`.")
    .TRAITS(pure)
    .INPUT(a, "T")
    .INPUT(dt_bias, TensorType({DT_FLOAT}))
    .INPUT(decay_scale, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(b, "T")
    .OUTPUT(decay, "T")
    .OPTIONAL_OUTPUT(beta, "T")
    .DATATYPE(T, kModelFloatTypes)
    .SHAPE(
        "a[*rows, heads], b[*rows, heads] "
        "-> decay[*rows, heads], beta[*rows, heads] "
        "where size(dt_bias) == heads, size(decay_scale) == heads, "
        "given(b) if given(beta): 'the output beta needs the input b'")
    .FLOPS("3*size(a) + size(b)")
    .OP_END_FACTORY_REG(LinearAttentionGate);

REG_OP(GatedDeltaNet)
    .DOC(
        "LinearAttention whose heads have a dim of their own. Without `key`, "
        "`query` holds all three projections side by side. With `cu_seqlens`, "
        "sequences of several lengths lie end to end.")
    .TRAITS(pure)
    .INPUT(query, "T")
    .OPTIONAL_INPUT(key, "T")
    .OPTIONAL_INPUT(value, "T")
    .OPTIONAL_INPUT(cu_seqlens, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(decay, "TG")
    .OPTIONAL_INPUT(beta, "TG")
    .OPTIONAL_INPUT(initial_state, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(a_log, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(dt_bias, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(capture_count, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(state_update_active, TensorType({DT_INT32}))
    .OUTPUT(output, "T")
    .OPTIONAL_OUTPUT(final_state, TensorType({DT_FLOAT}))
    .OPTIONAL_OUTPUT(state_update, TensorType({DT_FLOAT}))
    .DATATYPE(T, kModelFloatTypes)
    .DATATYPE(TG, kModelFloatTypes)
    .ATTR(beta_activation, String, "none")
    .ALLOWED("none", "sigmoid")
    .ATTR(chunk_size, Int, 64)
    .ATTR(gate_activation, String, "none")
    .ALLOWED("none", "softplus", "qwen", "sigmoid", "kda")
    .ATTR(gate_lower_bound, Float, -5)
    .ATTR(qk_l2_norm, Int, 0)
    .ATTR(scale, Float, 0)
    .ATTR(state_update_capacity, Int, 0)
    .ATTR(update_rule, String, "gated_delta")
    .ALLOWED("linear", "gated", "delta", "gated_delta")
    // clang-format off
    .SHAPE(
        "query[*tokens(r), heads, size] if given(key) "
        "else [*tokens(r), width], "
        "key[*tokens, heads, size], value[*tokens, v_heads, v_size], "
        "cu_seqlens[bounds], "
        "decay[*tokens(r), v_heads] | [*tokens, v_heads, size], "
        "beta[*tokens, v_heads], initial_state[b, v_heads, v_size, size], "
        "a_log[v_heads], capture_count[b], state_update_active[1] "
        "-> output[*tokens, v_heads, v_size], "
        "final_state[b, v_heads, v_size, size], "
        "state_update[b, "
        "state_update_capacity*(decays + heads*size + v_heads*v_size)] "
        "where " OPFORGE_CAPTURE_CLAUSES ", "
        "given(key) == given(value): 'key and value must be given together', "
        "given(key) or given(initial_state): "
        "'without key, initial_state must tell the sizes of the heads', "
        OPFORGE_UPDATE_RULE_CLAUSES ", 1 <= len(tokens) <= 2, "
        "b = tokens[0] if len(tokens) == 2, "
        "b = bounds - 1 if given(cu_seqlens), "
        "given(cu_seqlens) or given(initial_state) if len(tokens) == 1: "
        "'cu_seqlens or initial_state must tell the size of the batch', "
        "tokens[0] % b == 0 if len(tokens) == 1 and not given(cu_seqlens): "
        "'without cu_seqlens, the sequences must be equally long', "
        "heads = (width - v_heads*v_size)//(2*size) if not given(key), "
        "width == 2*heads*size + v_heads*v_size: "
        "'query must hold whole heads', "
        "v_heads % heads == 0: "
        "'the value heads must share the key heads in equal groups', "
        "decays = v_heads*size if given(decay) "
        "and rank(decay) == len(tokens) + 2 else v_heads")
    // clang-format on
    .FLOPS("2*size(output)*size*(3 if given(beta) else 2)")
    .OP_END_FACTORY_REG(GatedDeltaNet);

#undef OPFORGE_LSTM_ATTRS
#undef OPFORGE_LSTM_EQUATION
#undef OPFORGE_FOR_EACH_GATE
#undef OPFORGE_UPDATE_RULE_CLAUSES

}  // namespace opforge::microsoft

#endif  // OPFORGE_OPS_PROTO_MICROSOFT_RECURRENT_OPS_H_
