"""Matrix products, quantization and plain tensor ops."""

import math

import numpy as np
from random_nodes import Fed, Node, broadcast_from, ints, maybe, sizes

from .parts import (
    SCALE,
    ZERO,
    fed,
    flags,
    floats,
    ids,
    maker,
    node,
    per_column,
    scaled,
    turned,
)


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
            "MatMulBnb4",
            attrs | {"quant_type": 1},
            A=a,
            B=fed([math.ceil(n * k / 2)]),
            absmax=[math.ceil(n * k / block)],
        ),
    ]


@maker
def packed_product(rng):
    k, n = rng.randint(1, 70), rng.randint(1, 4)
    a = [*sizes(rng, rng.randint(0, 2)), k]
    weights = fed([n * math.ceil(k / 32) * 21])
    return [node("MatMulFpQ4", A=a, B=weights, B_shape=ints([k, n]))]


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
