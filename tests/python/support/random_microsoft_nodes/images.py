"""Convolutions and pools."""

import numpy as np
from random_nodes import ints, maybe, sizes, window

from .parts import fed, flags, ids, image, maker, node, per_column, scaled, starts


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
