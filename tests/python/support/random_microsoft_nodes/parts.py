"""What the makers of nodes share."""

import numpy as np
import opforge
from random_nodes import Fed, Node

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
