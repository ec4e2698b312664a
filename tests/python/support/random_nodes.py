"""Random valid nodes of the ops whose shapes take more than a copy.

Each maker takes a `random.Random`. An input is a list of sizes (a float tensor that is fed),
a `Fed` array, a plain array (a constant) or None (left out).
"""

from dataclasses import dataclass, field

import numpy as np


@dataclass
class Fed:
    array: np.ndarray


@dataclass
class Node:
    op: str
    inputs: list
    attrs: dict = field(default_factory=dict)
    outputs: int = 1
    opset: int = 21
    domain: str = ""
    # False where inference may leave a size unknown.
    resolves: bool = True


def sizes(rng, count, low=1, high=4):
    return [rng.randint(low, high) for _ in range(count)]


def ints(values):
    return np.array(values, np.int64)


def maybe(rng, value):
    return rng.choice([value, None])


def broadcast_from(rng, shape):
    return [rng.choice([size, size, 1]) for size in shape[rng.randint(0, len(shape)) :]]


def window(rng, dilate_same=False):
    """A kernel, the attributes that move it, and spatial sizes that it fits."""
    rank = rng.randint(1, 3)
    kernel = sizes(rng, rank, 1, 3)
    auto_pad = rng.choice(["NOTSET"] * 4 + ["VALID", "SAME_UPPER", "SAME_LOWER"])
    attrs = {"auto_pad": auto_pad, "strides": sizes(rng, rank, 1, 3)}
    attrs["dilations"] = sizes(
        rng, rank, 1, 2 if dilate_same or "SAME" not in auto_pad else 1
    )
    if auto_pad == "NOTSET":
        attrs["pads"] = [rng.randrange(size) for size in kernel * 2]
    extents = [(k - 1) * d + 1 for k, d in zip(kernel, attrs["dilations"], strict=True)]
    return kernel, attrs, [extent + rng.randint(0, 6) for extent in extents]


def conv(rng):
    kernel, attrs, spatial = window(rng)
    batch, group, channels, filters = sizes(rng, 4, 1, 3)
    weights = [filters * group, channels, *kernel]
    attrs |= {"group": group, "kernel_shape": maybe(rng, kernel)}
    return Node(
        "Conv",
        [[batch, channels * group, *spatial], weights, maybe(rng, weights[:1])],
        attrs,
    )


def conv_transpose(rng):
    kernel, attrs, spatial = window(rng)
    batch, group, channels, filters = sizes(rng, 4, 1, 3)
    attrs |= {
        "group": group,
        "output_padding": [rng.randrange(s) for s in attrs["strides"]],
    }
    if attrs["auto_pad"] == "NOTSET" and rng.random() < 0.3:
        attrs["output_shape"] = [
            size * s - s + 1 for size, s in zip(spatial, attrs["strides"], strict=True)
        ]
    inputs = [
        [batch, channels * group, *spatial],
        [channels * group, filters, *kernel],
        maybe(rng, [filters * group]),
    ]
    return Node(
        "ConvTranspose", inputs, attrs, resolves="SAME" not in attrs["auto_pad"]
    )


def pool(rng):
    kernel, attrs, spatial = window(rng, dilate_same=True)
    attrs |= {"kernel_shape": kernel, "ceil_mode": rng.randint(0, 1)}
    if "SAME" in attrs["auto_pad"]:
        attrs["strides"] = [rng.randint(1, size) for size in kernel]
    op = rng.choice(["MaxPool", "AveragePool", "LpPool"])
    outputs = rng.randint(1, 2) if op == "MaxPool" else 1
    return Node(
        op,
        [sizes(rng, 2) + spatial],
        attrs,
        outputs,
        rng.choice([19, 22]),
        resolves=attrs["auto_pad"] == "NOTSET",
    )


def col2im(rng):
    kernel, attrs, image = window(rng)
    del attrs["auto_pad"]
    pads = np.reshape(attrs.get("pads", [0] * 2 * len(kernel)), (2, -1)).sum(0)
    places = (image + pads - (ints(kernel) - 1) * attrs["dilations"] - 1) // attrs[
        "strides"
    ] + 1
    columns = [
        rng.randint(1, 3),
        rng.randint(1, 3) * int(np.prod(kernel)),
        int(places.prod()),
    ]
    return Node("Col2Im", [columns, ints(image), ints(kernel)], attrs)


def resize(rng):
    shape = sizes(rng, rng.randint(1, 4), 4, 11)
    axes = maybe(rng, rng.sample(range(len(shape)), rng.randint(1, len(shape))))
    count = len(axes or shape)
    if rng.random() < 0.5:
        scales = rng.choices([1, 2, 3, 0.5, 0.25, 1.5, 0.75, 0.7, 1.1], k=count)
        inputs = [shape, None, np.array(scales, np.float32)]
        return Node(
            "Resize", inputs, {"axes": axes}, resolves=not {0.7, 1.1} & set(scales)
        )
    policy = rng.choice(["stretch", "not_larger", "not_smaller"])
    attrs = {"axes": axes, "keep_aspect_ratio_policy": policy}
    return Node(
        "Resize",
        [shape, None, None, ints(sizes(rng, count, 3, 12))],
        attrs,
        resolves=policy == "stretch",
    )


def matmul(rng):
    batch = sizes(rng, 3)
    rows, inner, columns = sizes(rng, 3)
    a = [inner] if rng.random() < 0.2 else [*broadcast_from(rng, batch), rows, inner]
    b = [inner] if rng.random() < 0.2 else [*broadcast_from(rng, batch), inner, columns]
    return Node("MatMul", [a, b])


def gemm(rng):
    rows, inner, columns = sizes(rng, 3)
    flip_a, flip_b = sizes(rng, 2, 0, 1)
    a = [inner, rows] if flip_a else [rows, inner]
    b = [columns, inner] if flip_b else [inner, columns]
    bias = maybe(rng, broadcast_from(rng, [rows, columns]))
    return Node("Gemm", [a, b, bias], {"transA": flip_a, "transB": flip_b})


def einsum(rng):
    size_of = dict(zip("abcd", sizes(rng, 4), strict=True))
    unnamed = maybe(rng, sizes(rng, rng.randint(0, 2)))
    terms = [rng.sample("abcd", rng.randint(1, 3)) for _ in range(rng.randint(1, 3))]
    labels = sorted({label for term in terms for label in term})
    result = rng.sample(labels, rng.randint(0, len(labels)))
    if unnamed is not None:
        for term in (*terms, result):
            term.insert(rng.randint(0, len(term)), "...")
    shapes = [
        [
            size
            for label in term
            for size in (unnamed if label == "..." else [size_of[label]])
        ]
        for term in terms
    ]
    equation = ",".join(map("".join, terms)) + rng.choice(["", "->" + "".join(result)])
    return Node("Einsum", shapes, {"equation": equation})


def recurrent(rng):
    op, gates = rng.choice([("RNN", 1), ("GRU", 3), ("LSTM", 4)])
    direction, count = rng.choice(
        [("forward", 1), ("reverse", 1), ("bidirectional", 2)]
    )
    steps, batch, features, hidden = sizes(rng, 4)
    rows, state = gates * hidden, [count, batch, hidden]
    inputs = [[steps, batch, features], [count, rows, features], [count, rows, hidden]]
    inputs += [
        maybe(rng, x) for x in ([count, 2 * rows], np.ones(batch, np.int32), state)
    ]
    if op == "LSTM":
        inputs += [maybe(rng, state), maybe(rng, [count, 3 * hidden])]
    return Node(
        op,
        inputs,
        {"direction": direction, "hidden_size": hidden},
        3 if op == "LSTM" else 2,
    )


def attention(rng):
    batch, shared, group, queries, keys, past, size, value_size = sizes(rng, 8, 1, 3)
    heads = shared * group
    inputs = [
        [batch, heads, queries, size],
        [batch, shared, keys, size],
        [batch, shared, keys, value_size],
    ]
    attrs = {}
    if rng.random() < 0.5:
        inputs = [[b, length, count * width] for b, count, length, width in inputs]
        attrs = {"q_num_heads": heads, "kv_num_heads": shared}
    inputs.append(
        maybe(rng, [*broadcast_from(rng, [batch, heads]), queries, past + keys])
    )
    inputs += [[batch, shared, past, size], [batch, shared, past, value_size]]
    return Node("Attention", inputs, attrs, 4, opset=23)


def normalization(rng):
    shape = sizes(rng, rng.randint(3, 4))
    channels = shape[1:2]
    axis = rng.randrange(-len(shape), len(shape))
    return rng.choice(
        [
            Node(
                "LayerNormalization",
                [shape, shape[axis:], maybe(rng, shape[axis:])],
                {"axis": axis},
                3,
            ),
            Node("BatchNormalization", [shape, *[channels] * 4]),
            Node("InstanceNormalization", [shape, channels, channels]),
        ]
    )


def fourier(rng):
    batch, samples, onesided = rng.randint(1, 3), rng.randint(8, 20), rng.randint(0, 1)
    length = ints(rng.randint(2, 8))
    signal = [batch, samples, 1]
    if rng.random() < 0.5:
        return Node(
            "DFT",
            [signal, maybe(rng, length), maybe(rng, ints(1))],
            {"onesided": onesided},
        )
    frame = rng.choice([[[int(length)]], [None, length], [[int(length)], length]])
    return Node(
        "STFT", [signal, ints(rng.randint(1, 5)), *frame], {"onesided": onesided}
    )


def search(rng):
    shape = sizes(rng, rng.randint(1, 3))
    axis = rng.randrange(-len(shape), len(shape))
    return rng.choice(
        [
            Node(
                "TopK", [shape, ints([rng.randint(0, shape[axis])])], {"axis": axis}, 2
            ),
            Node("ArgMax", [shape], {"axis": axis, "keepdims": rng.randint(0, 1)}),
            Node("OneHot", [shape, np.array(3, np.float32), [2]], {"axis": axis}),
            Node("Unique", [shape], {"axis": maybe(rng, axis)}, 4, resolves=False),
        ]
    )


def quantize(rng):
    shape = sizes(rng, rng.randint(1, 3), 4, 9)
    axis, block = rng.randrange(len(shape)), rng.randint(0, 3)
    scales = rng.choice([[], [shape[axis]]])
    if block:
        scales = [
            -(-size // block) if i == axis else size for i, size in enumerate(shape)
        ]
    return Node(
        "QuantizeLinear",
        [shape, scales, np.zeros(scales, np.uint8)],
        {"axis": axis, "block_size": block},
    )


def classifier(rng):
    samples, features, classes = sizes(rng, 3, 2, 5)
    pairs = classes * (classes - 1) // 2
    attrs = {"classlabels_ints": list(range(classes))}
    if rng.random() < 0.3:
        op = "LinearClassifier"
        attrs |= {
            "coefficients": [1.0] * classes * features,
            "intercepts": [0.0] * classes,
        }
    else:
        op, probabilities = "SVMClassifier", maybe(rng, [1.0] * pairs)
        attrs |= {
            "coefficients": [1.0] * 2 * pairs,
            "support_vectors": [1.0] * classes * features,
            "vectors_per_class": [1] * classes,
            "rho": [0.0] * pairs,
            "kernel_params": [0.0] * 3,
            "prob_a": probabilities,
            "prob_b": probabilities,
        }
    return Node(
        op,
        [rng.choice([[features], [samples, features]])],
        attrs,
        2,
        domain="ai.onnx.ml",
    )


MAKERS = [
    conv,
    conv_transpose,
    pool,
    col2im,
    resize,
    matmul,
    gemm,
    einsum,
    recurrent,
    attention,
    normalization,
    fourier,
    search,
    quantize,
    classifier,
]
