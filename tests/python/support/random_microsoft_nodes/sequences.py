"""Attention and recurrent layers."""

import numpy as np
from random_nodes import maybe, sizes

from .parts import fed, flags, ids, maker, node, per_column, scaled, starts


@maker
def projected_attention(rng):
    b, t, width, heads, size, cached = sizes(rng, 6)
    past = maybe(rng, [2, b, heads, cached, size])
    total = t + cached if past else t
    merged = 3 * heads * size
    mask = rng.choice([[b], [2 * b], [b, total], [b, 1], [1, 1], [b, t, total]])
    shared = {"mask_index": maybe(rng, ids(mask, 1)), "past": past}
    score_bias = None if past else [rng.choice([b, 1]), rng.choice([heads, 1]), t, t]
    attrs = {"num_heads": heads}
    widths = [heads * size, heads * size, 2 * heads]
    scale, zero = per_column(rng, merged)
    return [
        node(
            "Attention",
            attrs,
            2,
            input=[b, t, width],
            weights=[width, merged],
            bias=[merged],
            attention_bias=score_bias,
            **shared,
        ),
        node(
            "Attention",
            attrs | {"qkv_hidden_sizes": widths},
            input=[b, t, width],
            weights=[width, sum(widths)],
            bias=[sum(widths)],
        ),
        node(
            "QAttention",
            attrs,
            2,
            input=fed([b, t, width]),
            weight=fed([width, merged]),
            bias=[merged],
            weight_scale=scale,
            weight_zero_point=zero,
            **scaled("input"),
            **shared,
        ),
    ]


@maker
def multi_head_attention(rng):
    b, t, keys, heads, size, v_size, cached = sizes(rng, 7)
    attrs = {"num_heads": heads}
    query = [b, t, heads * size]
    mask = rng.choice([[b], [b, keys], [b, t, keys]])
    cache = [b, heads, cached + 1, size]
    caches = {"past_key": cache, "past_value": cache}
    split = {"key": [b, heads, keys, size], "value": [b, heads, keys, size]}
    token = {key: [b, 1, heads * size] for key in ["query", "key", "value"]}
    filled = np.array([cached], np.int32)
    shares = {"past_present_share_buffer": 1, "output_qk": 1}
    return [
        node(
            "MultiHeadAttention",
            attrs,
            rng.choice([1, 3]),
            query=query,
            key=[b, keys, heads * size],
            value=[b, keys, heads * v_size],
            bias=maybe(rng, [heads * (2 * size + v_size)]),
            key_padding_mask=maybe(rng, ids(mask, 1)),
            attention_bias=maybe(rng, [1, heads, t, keys]),
        ),
        node("MultiHeadAttention", attrs, query=query, **split),
        node(
            "MultiHeadAttention",
            attrs,
            4,
            query=query,
            key=query,
            value=query,
            key_padding_mask=maybe(rng, ids([b, cached + 1 + t], 1)),
            **caches,
        ),
        node(
            "MultiHeadAttention",
            attrs,
            3,
            **token,
            **caches,
            past_sequence_length=filled,
            cache_indirection=ids([b, 1, cached + 1]),
        ),
        node(
            "DecoderMaskedMultiHeadAttention",
            attrs | shares,
            4,
            **token,
            **caches,
            past_sequence_length=filled,
            mask_index=maybe(rng, ids([b, cached + 1], 1)),
        ),
        node("DecoderMaskedMultiHeadAttention", attrs, query=token["query"], **split),
    ]


@maker
def grouped_attention(rng):
    b, t, kv_heads, share = sizes(rng, 4, 1, 3)
    cached = rng.randint(0, 3) if b == 1 or t == 1 else 0
    heads, size, total = kv_heads * share, 16, cached + t
    attrs = {"num_heads": heads, "kv_num_heads": kv_heads} | flags(rng, "do_rotary")
    inputs = {"total_sequence_length": np.int32(total)}
    if rng.random() < 0.5:
        inputs["query"] = [b, t, (heads + 2 * kv_heads) * size]
    else:
        inputs["query"] = [b, t, heads * size]
        inputs["key"] = inputs["value"] = [b, t, kv_heads * size]
    if attrs["do_rotary"]:
        inputs["cos_cache"] = inputs["sin_cache"] = [total + rng.randint(0, 1), 8]
    cache = [b, kv_heads, rng.choice([cached, total + 2]), size]
    inputs |= {"seqlens_k": ids([b], total - 1), "head_sink": maybe(rng, [heads])}
    window = [b, kv_heads, 2, size]
    slides = {"sliding_window_cache": 1, "local_window_size": 2}
    bits = rng.choice([4, 8])
    quantizes = {
        "k_quant_type": "PER_TENSOR",
        "v_quant_type": "PER_TENSOR",
        "kv_cache_bit_width": bits,
    }
    codes = fed([*cache[:3], 2 * bits], np.int8 if bits == 8 else np.uint8)
    return [
        node(
            "GroupQueryAttention",
            attrs | {"qk_output": 1},
            4,
            past_key=cache,
            past_value=cache,
            attention_bias=maybe(rng, [1, heads, t, total]),
            **inputs,
        ),
        node(
            "GroupQueryAttention",
            attrs | slides,
            3,
            past_key=window,
            past_value=window,
            **inputs,
        ),
        node(
            "GroupQueryAttention",
            attrs,
            3,
            past_key=cache,
            past_value=cache,
            position_ids=fed([b, t], np.int64, 0),
            query_seqlens=maybe(rng, ids([b], t)) if cache[2] > cached else None,
            **inputs,
        ),
        node(
            "GroupQueryAttention",
            attrs,
            3,
            **inputs
            | {"total_sequence_length": np.int32(t), "seqlens_k": ids([b], t - 1)},
        ),
        node(
            "GroupQueryAttention",
            attrs | quantizes,
            3,
            past_key=codes,
            past_value=codes,
            k_scale=[1],
            v_scale=[1],
            **inputs,
        ),
    ]


@maker
def lstm(rng):
    steps, b, features, hidden, depth, inner = sizes(rng, 6)
    d = rng.randint(1, 2)
    attrs = {
        "hidden_size": hidden,
        "direction": "bidirectional" if d == 2 else "forward",
    }
    shared = {
        "X": [steps, b, features],
        "B": maybe(rng, [d, 8 * hidden]),
        "sequence_lens": maybe(rng, ids([b], steps)),
        "initial_h": maybe(rng, [d, b, hidden]),
        "initial_c": maybe(rng, [d, b, hidden]),
        "P": maybe(rng, [d, 3 * hidden]),
    }
    each = rng.choice([[d], [d, 4 * hidden]])
    layer = maybe(rng, [d, depth + hidden, 3])
    zero = fed(each, value=0)
    return [
        node(
            "DynamicQuantizeLSTM",
            attrs,
            3,
            W=fed([d, features, 4 * hidden]),
            R=fed([d, hidden, 4 * hidden]),
            W_scale=each,
            R_scale=each,
            W_zero_point=zero,
            R_zero_point=zero,
            **shared,
        ),
        node(
            "AttnLSTM",
            attrs,
            3,
            W=[d, 4 * hidden, features + (3 if layer else depth)],
            R=[d, 4 * hidden, hidden],
            QW=[d, hidden, inner],
            MW=[d, depth, inner],
            V=[d, inner],
            M=[b, 2, depth],
            memory_seq_lens=ids([b], 2),
            AW=layer,
            **shared,
        ),
    ]


@maker
def linear_attention(rng):
    b, t, heads, share, size, v_size = sizes(rng, 6, 1, 3)
    v_heads = heads * share
    q_heads, kv_heads = rng.sample([heads, v_heads], 2)
    tokens = rng.choice([[b, t], [b * t]])
    gates = {
        "decay": [*tokens, v_heads, *rng.choice([[], [size]])],
        "beta": [*tokens, v_heads],
        "initial_state": [b, v_heads, v_size, size],
    }
    return [
        node(
            "LinearAttention",
            {"q_num_heads": q_heads, "kv_num_heads": kv_heads},
            2,
            query=[b, t, q_heads * size],
            key=[b, t, rng.choice([1, kv_heads]) * size],
            value=[b, t, kv_heads * v_size],
            past_state=maybe(rng, [b, kv_heads, size, v_size]),
            decay=[b, t, kv_heads * rng.choice([1, size])],
            beta=[b, t, rng.choice([1, kv_heads])],
        ),
        node(
            "LinearAttentionGate",
            outputs=2,
            a=[b, t, heads],
            dt_bias=[heads],
            decay_scale=[heads],
            b=[b, t, heads],
        ),
        node(
            "GatedDeltaNet",
            {"state_update_capacity": 2},
            3,
            query=[*tokens, heads, size],
            key=[*tokens, heads, size],
            value=[*tokens, v_heads, v_size],
            cu_seqlens=maybe(rng, starts([t] * b)) if len(tokens) == 1 else None,
            capture_count=ids([b]),
            **gates,
        ),
        node(
            "GatedDeltaNet",
            outputs=2,
            query=[*tokens, 2 * heads * size + v_heads * v_size],
            **gates,
        ),
    ]
