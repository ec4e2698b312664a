"""Random valid nodes of ONNX Runtime's own ops, made as in random_nodes.py."""

import math

import numpy as np
import opforge
from onnx import TensorProto, helper
from random_nodes import Fed, Node, broadcast_from, ints, maybe, sizes, window

MAKERS = []
SCALE = np.float32(0.5)
ZERO = np.uint8(1)


def maker(make):
    MAKERS.append(make)
    return make


def node(op, attrs=None, outputs=1, domain="com.microsoft", resolves=True, **inputs):
    """Puts the inputs, which are given by name, in their places."""
    info = opforge._core.OpFunction(domain or "ai.onnx", op, 1).info
    ordered = [inputs.pop(port.name, None) for port in info.inputs]
    assert not inputs
    return Node(op, ordered, attrs or {}, outputs, domain=domain, resolves=resolves)


def fed(shape, dtype=np.uint8, value=1):
    return Fed(np.full(shape, value, dtype))


def floats(shape):
    """A constant, for where ONNX Runtime must know the shape when it loads."""
    return np.ones(shape, np.float32)


def ids(shape, value=0):
    return fed(shape, np.int32, value)


def flags(rng, *names):
    return {name: rng.randint(0, 1) for name in names}


def scaled(*prefixes):
    """One scale and one zero point for each of these ports."""
    return {f"{p}_scale": SCALE for p in prefixes} | {
        f"{p}_zero_point": ZERO for p in prefixes
    }


def per_column(rng, columns):
    shape = rng.choice([[], [1], [columns]])
    return np.ones(shape, np.float32), np.ones(shape, np.uint8)


def starts(lengths):
    return Fed(np.cumsum([0, *lengths], dtype=np.int32))


def turned(shape, transpose):
    return [*shape[:-2], shape[-1], shape[-2]] if transpose else shape


def image(n, c, spatial, channels_last):
    return [n, *spatial, c] if channels_last else [n, c, *spatial]


# --- Activations and normalization.


@maker
def activation(rng):
    s = sizes(rng, rng.randint(1, 4))
    return [
        node("Gelu", X=s),
        node("QuickGelu", X=s),
        node("SampleOp", X=s),
        node("MemcpyToHost", domain="", X=s),
        node("MemcpyFromHost", domain="", X=s),
        node("FastGelu", X=s, bias=maybe(rng, s[-1:])),
        node("BiasGelu", A=s, B=s[-1:]),
        node("ScaledSiLU", X=s, scale=maybe(rng, SCALE)),
        node("GatedAdd", X=s, Y=s, gate=[*s[:-1], 1]),
    ]


@maker
def normalization(rng):
    s = sizes(rng, rng.randint(2, 3))
    c = s[-1:]
    skip = rng.choice([s, s[-2:], [1, *s[-2:]][-len(s) :]])
    shared = {"input": s, "skip": skip, "gamma": c, "bias": maybe(rng, c)}
    axis = rng.randrange(-len(s), len(s))
    wide = [*s[:-1], 2 * s[-1]]
    return [
        node("SkipLayerNormalization", outputs=4, beta=maybe(rng, c), **shared),
        node("SkipSimplifiedLayerNormalization", outputs=4, **shared),
        node(
            "SimplifiedLayerNormalization", {"axis": axis}, 2, "", X=s, scale=s[axis:]
        ),
        node("GatedRMSNorm", X=wide, scale=c, gate=wide),
    ]


@maker
def streams(rng):
    *rows, branches, c = sizes(rng, rng.randint(3, 4), 2)
    is_flat = rng.random() < 0.5
    attrs = {"num_branches": branches * is_flat}
    s = [*rows, branches * c] if is_flat else [*rows, branches, c]
    mix = rows + rng.choice([[branches], [branches, 1], [branches, c]])
    scale = rng.choice([None, [c], [branches * c], [branches, c]])
    return [
        node("BranchwiseRMSNorm", attrs, X=s, scale=scale),
        node("HyperConnectionPreMix", attrs, streams=s, pre_mix=mix),
        node(
            "HyperConnectionPostMix",
            attrs,
            streams=s,
            block_output=[*rows, c],
            post_mix=mix,
            stream_mix=maybe(rng, [*rows, branches, branches]),
        ),
    ]


# --- Embeddings and positions.


@maker
def embedding(rng):
    b, t, c = sizes(rng, 3)
    tables = {
        "word_embedding": [5, c],
        "position_embedding": [t + rng.randint(0, 2), c],
        "gamma": [c],
        "beta": [c],
    }
    shared = {
        "input_ids": ids([b, t]),
        "segment_ids": ids([b, t]),
        "mask": maybe(rng, ids([b, t], 1)),
    }
    quantized = {
        f"{name}_quant": np.ones(shape, np.uint8) for name, shape in tables.items()
    }
    weights = {name: floats(shape) for name, shape in tables.items()}
    positions = maybe(rng, ids([rng.choice([b, 1]), t]))
    return [
        node(
            "EmbedLayerNormalization",
            outputs=3,
            segment_embedding=floats([2, c]),
            position_ids=positions,
            **shared,
            **weights,
        ),
        node(
            "QEmbedLayerNormalization",
            outputs=2,
            segment_embedding=np.ones([2, c], np.uint8),
            **shared,
            **quantized,
            **scaled(*tables, "segment_embedding"),
        ),
        node(
            "WordConvEmbedding",
            Sequence=ids([b, t + 1], 1),
            W=[3, 1, 2, c],
            B=[3],
            C=[5, c],
        ),
        node(
            "EngramGate",
            outputs=2,
            key=[b, t, 2, c],
            query=[b, t, 2, c],
            value=[b, t, c],
            key_norm_scale=[2, c],
            query_norm_scale=[2, c],
            conv_norm_scale=[2, c],
        ),
    ]


@maker
def quantized_table(rng):
    rows, blocks = sizes(rng, 2)
    bits = rng.choice([2, 4, 8])
    indices = fed(sizes(rng, rng.randint(0, 2)), np.int64, 0)
    int4 = helper.tensor_dtype_to_np_dtype(TensorProto.INT4)
    width = 16 * blocks - rng.randint(0, 3)
    shared = {"indices": indices, "scales": floats([rows, blocks])}
    return [
        node(
            "GatherBlockQuantized",
            {"block_size": 16, "bits": bits},
            data=np.ones([rows, 2 * bits * blocks], np.uint8),
            zero_points=maybe(
                rng, np.ones([rows, math.ceil(blocks * bits / 8)], np.uint8)
            ),
            **shared,
        ),
        node(
            "GatherBlockQuantized",
            {"block_size": 16, "gather_axis": rng.randint(-2, 1)},
            data=np.ones([rows, width], int4),
            zero_points=maybe(rng, np.ones([rows, blocks], int4)),
            **shared,
        ),
        node(
            "GatherPacked",
            {"K": 32 * blocks, "packed_type": 8, "output_dtype": rng.choice([1, 10])},
            data=fed([rows, 34 * blocks]),
            indices=indices,
        ),
    ]


@maker
def hashed_ngrams(rng):
    b, t, history, each = sizes(rng, 4)
    attrs = {"max_ngram_size": history + 1, "n_head_per_ngram": each, "pad_id": 0}
    shared = {
        "multipliers": ids([history + rng.randint(1, 2)], 3),
        "vocab_sizes": ids([history * each], 7),
        "head_offsets": maybe(rng, ids([history * each])),
        "past_ids": maybe(rng, ids([b, history])),
        "eos_token_id": maybe(rng, np.int32(2)),
    }
    return [
        node(
            "NGramHashMapping",
            attrs,
            2,
            input_ids=ids([b, t]),
            segment_ids=maybe(rng, ids([b, t])),
            **shared,
        ),
        node(
            "VarlenNGramHashMapping",
            attrs | {"state_update_capacity": 2},
            4,
            input_ids=ids([b * t]),
            cumulative_sequence_length=starts([t] * b),
            segment_ids=ids([b * t]),
            past_segment_ids=shared["past_ids"],
            capture_count=ids([b]),
            **shared,
        ),
    ]


@maker
def rotary(rng):
    b, t, heads, pairs = sizes(rng, 4)
    is_partial = rng.randint(0, 1)
    size = 2 * pairs + 2 * is_partial
    attrs = (
        {"num_heads": heads, "rotary_embedding_dim": 2 * pairs} if is_partial else {}
    )
    shared = {
        "input": rng.choice([[b, t, heads * size], [b, heads, t, size]]),
        "cos_cache": [t + 1, pairs],
        "sin_cache": [t + 1, pairs],
    }
    positions = fed(rng.choice([[], [1], [b, t]]), np.int64)
    return [
        node("RotaryEmbedding", attrs, position_ids=positions, **shared),
        node(
            "MRotaryEmbedding",
            attrs | {"num_heads": heads, "mrope_section": [pairs - 1, 1, 0]},
            position_ids=fed([3, b, t], np.int64),
            **shared,
        ),
    ]


# --- Attention.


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


# --- Recurrent layers.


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


# --- Convolutions and pools.


@maker
def convolution(rng):
    kernel, attrs, spatial = window(rng)
    n, group, c, each = sizes(rng, 4, 1, 3)
    m = each * group
    attrs |= {"group": group, "kernel_shape": maybe(rng, kernel)}
    last = flags(rng, "channels_last")
    scale, zero = per_column(rng, m)
    clip = {"activation": "Clip", "activation_params": [0.0, 6.0]}
    point = [1] * len(kernel)
    return [
        node(
            "FusedConv",
            attrs | clip,
            X=[n, c * group, *spatial],
            W=[m, c, *kernel],
            B=maybe(rng, [m]),
        ),
        node(
            "FusedConv",
            {"activation": "Relu"},
            X=[n, c, *spatial],
            W=[m, c, *point],
            B=[m],
            Z=[n, m, *spatial],
        ),
        node(
            "QLinearConv",
            attrs | last,
            x=fed(image(n, c * group, spatial, **last)),
            w=np.ones([m, c, *kernel], np.uint8),
            w_scale=scale,
            w_zero_point=zero,
            B=maybe(rng, ids([m])),
            **scaled("x", "y"),
        ),
        node(
            "ConvTransposeWithDynamicPads",
            {
                "group": group,
                "strides": attrs["strides"],
                "dilations": attrs["dilations"],
            },
            X=[n, c * group, *[size + 2 for size in spatial]],
            W=[c * group, each, *kernel],
            Pads=ints(sizes(rng, 2 * len(kernel), 0, 1)),
            B=maybe(rng, [m]),
        ),
    ]


@maker
def causal_convolution(rng):
    b, c, t, k, dilation = sizes(rng, 5, 1, 3)
    history = (k - 1) * dilation
    attrs = {"dilation": dilation}
    shared = {"weight": [c, 1, k], "bias": maybe(rng, [c])}
    features = rng.choice([[c], [1, c]])
    return [
        node(
            "CausalConvWithState",
            attrs,
            2,
            input=[b, c, t],
            past_state=maybe(rng, [b, c, history]),
            **shared,
        ),
        node(
            "CausalConvWithState",
            attrs | {"channels_last": 1},
            2,
            input=[b, t, *features],
            past_state=maybe(rng, [b, history, *features]),
            **shared,
        ),
        node(
            "VarlenCausalConvWithState",
            attrs | {"state_update_capacity": 2},
            3,
            input=[b * t, c],
            cumulative_sequence_length=starts([t] * b),
            initial_state=[b, c, history],
            capture_count=ids([b]),
            **shared,
        ),
    ]


def pool_window(rng):
    kernel, attrs, spatial = window(rng)
    if "SAME" in attrs["auto_pad"]:
        attrs["strides"] = [rng.randint(1, size) for size in kernel]
    ceil_mode = rng.randint(0, 1) if attrs["auto_pad"] == "NOTSET" else None
    return attrs | {"kernel_shape": kernel, "ceil_mode": ceil_mode}, spatial


@maker
def pool(rng):
    attrs, spatial = pool_window(rng)
    n, c = sizes(rng, 2)
    last = flags(rng, "channels_last")
    plain = attrs | {"dilations": None}
    quantized = {"X": fed(image(n, c, spatial, **last))} | scaled("x", "y")
    return [
        node("NhwcMaxPool", attrs, x=fed([n, *spatial, c])),
        node("QLinearAveragePool", plain | last, **quantized),
        node("QLinearGlobalAveragePool", last, **quantized),
        node(
            "MaxpoolWithMask",
            plain | {"ceil_mode": None},
            X=[n, c, *spatial],
            M=ids([n, c, *spatial], 1),
        ),
        node(
            "CropAndResize",
            X=[n, c, 3, 4],
            rois=[2, 4],
            batch_indices=ids([2]),
            crop_size=np.int32(sizes(rng, 2)),
        ),
        node("GridSample", X=[n, c, 3, 4], Grid=[n, *sizes(rng, 2), 2]),
    ]


@maker
def blocked(rng):
    attrs, spatial = pool_window(rng)
    while len(spatial) != 2:
        attrs, spatial = pool_window(rng)
    n, c, m = rng.randint(1, 2), 16 * rng.randint(1, 2), 16 * rng.randint(1, 2)
    last = flags(rng, "channels_last")
    shared = {"domain": "com.microsoft.nchwc", "X": [n, c, *spatial]}
    return [
        node(
            "ReorderInput",
            last,
            domain=shared["domain"],
            resolves=False,
            X=image(n, 4 * rng.randint(1, 8), spatial, **last),
        ),
        node("ReorderOutput", last | {"channels": c - rng.randint(0, 3)}, **shared),
        node(
            "Conv",
            attrs | {"ceil_mode": None},
            W=[m, c, *attrs["kernel_shape"]],
            B=maybe(rng, [m]),
            **shared,
        ),
        node("Conv", W=[m, c, 1, 1], B=[m], Sum=[n, m, *spatial], **shared),
        node("MaxPool", attrs, **shared),
        node("AveragePool", attrs, **shared),
        node("GlobalMaxPool", **shared),
        node("GlobalAveragePool", **shared),
        node("Upsample", {"scales": [1, 1, *sizes(rng, 2)]}, **shared),
    ]


# --- Matrix products.


@maker
def product(rng):
    m, k, n = sizes(rng, 3)
    batch = sizes(rng, rng.randint(1, 2))
    turns = flags(rng, "transA", "transB")
    moves = flags(rng, "transBatchA", "transBatchB")
    a, b = turned([m, k], turns["transA"]), turned([k, n], turns["transB"])

    def stack(matrix, is_moved):
        return [matrix[0], *batch, matrix[1]] if is_moved else batch + matrix

    left = rng.choice([[k], broadcast_from(rng, batch) + a])
    right = rng.choice([[k], broadcast_from(rng, batch) + b])
    return [
        node(
            "FusedMatMul",
            turns | moves,
            A=stack(a, moves["transBatchA"]),
            B=stack(b, moves["transBatchB"]),
        ),
        node("FusedMatMul", turns, A=left, B=right),
        node("TransposeMatMul", turns, A=left, B=right),
        node(
            "FusedGemm",
            turns | {"activation": "Relu"},
            A=a,
            B=b,
            C=maybe(rng, broadcast_from(rng, [m, n])),
        ),
        node(
            "MatMulInteger16", A=fed([*batch, m, k], np.int16), B=fed([k, n], np.int16)
        ),
        node("CDist", {"metric": "euclidean"}, A=[m, k], B=[n, k]),
        node("Inverse", X=[*batch, n, n]),
        node("Trilu", X=[*batch, m, n], k=maybe(rng, ints(1))),
        node(
            "DynamicTimeWarping", resolves=False, input=rng.choice([[m, n], [1, m, n]])
        ),
    ]


@maker
def quantized_product(rng):
    m, k, n = sizes(rng, 3)
    a = [*sizes(rng, rng.randint(0, 2)), k]
    turns = flags(rng, "transA", "transB")
    scale, zero = per_column(rng, n)
    columns = {"b_scale": scale, "b_zero_point": zero}
    shared = {"B": fed([k, n]), "bias": maybe(rng, [n])} | columns
    result = scaled("y") if rng.random() < 0.5 else {}
    return [
        node("DynamicQuantizeMatMul", A=a, **shared),
        node("MatMulIntegerToFloat", A=fed(a), **scaled("a"), **shared),
        node(
            "QGemm",
            turns,
            A=fed(turned([m, k], turns["transA"])),
            B=fed(turned([k, n], turns["transB"])),
            C=maybe(rng, ids(broadcast_from(rng, [m, n]))),
            **scaled("a"),
            **columns,
            **result,
        ),
    ]


@maker
def block_product(rng):
    k, n, block = rng.randint(1, 70), rng.randint(1, 4), rng.choice([16, 32])
    bits, blocks = rng.choice([2, 4, 8]), math.ceil(k / block)
    attrs = {"K": k, "N": n, "block_size": block}
    a = [*sizes(rng, rng.randint(0, 2)), k]
    zeros = fed([n, math.ceil(blocks * bits / 8)])
    weights = np.ones([n, blocks, block * bits // 8], np.uint8)
    return [
        node(
            "MatMulNBits",
            attrs | {"bits": bits},
            A=a,
            B=rng.choice([weights, Fed(weights)]),
            scales=rng.choice([[n, blocks], [n * blocks]]),
            zero_points=rng.choice(
                [
                    None,
                    zeros,
                    Fed(zeros.array.ravel()),
                    [n, blocks] if bits == 4 else None,
                ]
            ),
            bias=maybe(rng, floats([n])),
        ),
        node(
            "MatMulFpQ4", A=a, B=fed([n * math.ceil(k / 32) * 21]), B_shape=ints([k, n])
        ),
        node(
            "MatMulBnb4",
            attrs | {"quant_type": 1},
            A=a,
            B=fed([math.ceil(n * k / 2)]),
            absmax=[math.ceil(n * k / block)],
        ),
    ]


@maker
def experts(rng):
    tokens = sizes(rng, rng.randint(1, 2))
    e, c, inner = rng.randint(2, 3), 32 * rng.randint(1, 2), 32 * rng.randint(1, 2)
    first, per_byte = 2 * inner, rng.randint(1, 2)
    attrs = {"activation_type": "swiglu", "swiglu_fusion": 1, "k": 2}
    shared = {
        "input": [*tokens, c],
        "router_probs": [math.prod(tokens), e],
        "fc1_experts_bias": maybe(rng, [e, first]),
        "fc2_experts_bias": maybe(rng, [e, c]),
    }
    block = maybe(rng, 32)
    return [
        node(
            "MoE",
            attrs,
            fc1_experts_weights=[e, first, c],
            fc2_experts_weights=[e, c, inner],
            **shared,
        ),
        node(
            "QMoE",
            attrs | {"expert_weight_bits": 8 // per_byte, "block_size": block},
            fc1_experts_weights=fed([e, first, c // per_byte]),
            fc2_experts_weights=fed([e, c, inner // per_byte]),
            fc1_scales=[e, first, c // 32] if block else [e, first],
            fc2_scales=[e, c, inner // 32] if block else [e, c],
            **shared,
        ),
        node(
            "MoEGroupRouter",
            {"top_k": 2, "n_group": 2},
            logits=[*tokens, 2 * e],
            expert_bias=[2 * e],
        ),
    ]


# --- The rest.


@maker
def quantized(rng):
    s = sizes(rng, rng.randint(2, 4))
    axis = rng.randrange(-len(s), len(s))
    scale, zero = per_column(rng, s[axis])
    zero = zero.astype(rng.choice([np.uint8, np.int16]))
    x, other = fed(s), fed(broadcast_from(rng, s))
    longer = np.concatenate([x.array, x.array], axis)
    joined = [SCALE, ZERO, x, SCALE, ZERO, Fed(longer), SCALE, ZERO]
    return [
        node("QuantizeLinear", {"axis": axis}, x=s, y_scale=scale, y_zero_point=zero),
        node(
            "DequantizeLinear",
            {"axis": axis},
            x=fed(s, zero.dtype),
            x_scale=scale,
            x_zero_point=maybe(rng, zero),
        ),
        node("QLinearAdd", A=x, B=other, **scaled("A", "B", "C")),
        node("QLinearMul", A=other, B=x, **scaled("A", "B", "C")),
        node("QLinearSigmoid", X=x, **scaled("X", "Y")),
        node("QLinearLeakyRelu", X=x, **scaled("X", "Y")),
        node(
            "QLinearSoftmax",
            {"axis": axis, "opset": 13},
            X=x,
            X_scale=SCALE,
            x_zero_point=ZERO,
            **scaled("y"),
        ),
        node(
            "QLinearWhere",
            condition=fed(broadcast_from(rng, s), bool),
            X=x,
            Y=other,
            **scaled("x", "y", "z"),
        ),
        Node("QLinearConcat", joined, {"axis": axis}, domain="com.microsoft"),
    ]


@maker
def tensor(rng):
    s = sizes(rng, rng.randint(1, 3), 2)
    axis, pads = rng.randrange(-len(s), len(s)), sizes(rng, 2 * len(s), 0, 2)
    words = Fed(np.full(s[:2], "a b", object))
    splits = {
        "mark": rng.randint(0, 1),
        "mincharnum": 1,
        "pad_value": "",
        "separators": [" "],
    }
    dtype = rng.choice([np.int32, np.float32])
    return [
        node("ExpandDims", X=s, axis=np.int32(rng.randint(-len(s) - 1, len(s)))),
        node(
            "GatherND", data=s, indices=np.zeros([2, rng.randint(1, len(s))], np.int32)
        ),
        node("Pad", data=s, pads=ints(rng.choice([pads, [pads]]))),
        node("Range", start=dtype(1), limit=dtype(sum(s)), delta=maybe(rng, dtype(2))),
        node(
            "UnfoldTensor", {"dim": axis, "size": 2, "step": rng.randint(1, 2)}, input=s
        ),
        node("Unique", outputs=3, resolves=False, x=s[:1]),
        node("MurmurHash3", flags(rng, "positive"), X=ids(s)),
        node("Tokenizer", splits, resolves=False, X=words),
        node(
            "NGramRepeatBlock",
            {"ngram_size": 2},
            input_ids=fed([s[0], 3], np.int64),
            scores=[s[0], 5],
        ),
        node(
            "BifurcationDetector",
            outputs=2,
            resolves=False,
            src_tokens=fed([4], np.int64),
            cur_tokens=fed(s[:1], np.int64),
            prev_suffix_match_idx=fed([], np.int64, 0),
            pred_tokens=maybe(rng, fed([5], np.int64)),
        ),
    ]
