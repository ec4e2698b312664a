"""Activations, normalization, embeddings and positions."""

import math

import numpy as np
from onnx import TensorProto, helper
from random_nodes import maybe, sizes

from .parts import (
    SCALE,
    fed,
    floats,
    ids,
    maker,
    node,
    scaled,
    starts,
)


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
