"""Symbolic shapes of the plumbing ops, evaluated against ONNX Runtime's runs."""

import itertools
import random

import numpy as np
import opforge
import pytest
from onnx import helper
from onnxruntime.capi import onnxruntime_pybind11_state as ort_state
from plumbing_models import input_info, make_model, onnxruntime_session

FUNCTIONS = {
    "min": min,
    "max": max,
    "broadcast": lambda *dims: np.broadcast_shapes(*dims)[0],
}
PEER_ERRORS = (ort_state.Fail, ort_state.InvalidArgument, ort_state.RuntimeException)
FAR = 2**63 - 1


class Builder:
    """A graph over `x[a, b, 4]` and `z[c]`, whose integer arguments come from those dims."""

    def __init__(self, rng):
        self.rng, self.nodes = rng, []
        x_dims = [self.add("Shape", "x", start=i, end=i + 1) for i in range(2)]
        self.dims = [*x_dims, self.add("Shape", "z")]

    def add(self, op, *inputs, **attrs):
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], **attrs))
        return name

    def ints(self, *values):
        return self.add("Constant", value_ints=values)

    def item(self, constants, ops=("", "", "Neg", "Add", "Sub", "Mul")):
        """One of `constants`, a dim, or some arithmetic on a dim."""
        if self.rng.random() < 0.45:
            return self.ints(self.rng.choice(constants))
        dim, op = self.rng.choice(self.dims), self.rng.choice(ops)
        if op in ("", "Neg"):
            return self.add(op, dim) if op else dim
        return self.add(
            op, dim, self.rng.choice([*self.dims, *map(self.ints, (1, 2, 3))])
        )

    def items(self, count, *choices):
        return self.add("Concat", *[self.item(*choices) for _ in range(count)], axis=0)


def slice_node(g):
    bounds = [0, 0, 1, 2, -1, -3, -FAR]
    step = g.rng.choice([1, 1, 1, 2, 3, -1, -2])
    # ONNX Runtime departs from the spec on a backward slice that ends at FAR.
    start, end = g.item([*bounds, FAR]), g.item(bounds + [FAR] * 3 * (step > 0))
    return g.add("Slice", "x", start, end, g.ints(g.rng.randrange(3)), g.ints(step))


def reshape_node(g):
    target = g.items(g.rng.randint(1, 3), [-1, -1, -1, 0, 1, 2, 4], ["", "", "", "Mul"])
    return g.add("Reshape", "x", target)


def counted_reshape_node(g):
    """Sizes that depend on the data, which are 0 where `z` is empty."""
    found = g.add("NonZero", "z")
    count = g.add("Shape", found, start=1)
    items = [count, g.ints(g.rng.choice([-1, 1])), *g.rng.choice([[], [g.ints(1)]])]
    g.rng.shuffle(items)
    return g.add("Reshape", found, g.add("Concat", *items, axis=0))


def range_node(g):
    to = g.rng.choice([helper.TensorProto.INT64, helper.TensorProto.FLOAT])
    items = [g.item([0, 1, -2]), g.item([0, 5]), g.ints(g.rng.choice([1, 2, -1, -3]))]
    return g.add(
        "Range", *[g.add("Cast", g.add("Squeeze", item), to=to) for item in items]
    )


def split_node(g):
    parts = [f"part{i}" for i in range(g.rng.randint(2, 4))]
    axis = g.rng.randrange(3)
    g.nodes.append(
        helper.make_node("Split", ["x"], parts, axis=axis, num_outputs=len(parts))
    )
    return g.rng.choice(parts)


NODES = {
    "Slice": slice_node,
    "Reshape": reshape_node,
    "counted Reshape": counted_reshape_node,
    "Range": range_node,
    "Split": split_node,
    "Pad": lambda g: g.add(
        "Pad", "x", g.items(2, [0, 1, -1]), "", g.ints(g.rng.randrange(3))
    ),
    "Tile": lambda g: g.add("Tile", "x", g.items(3, [0, 1, 2], ["", "Add"])),
    "Expand": lambda g: g.add("Expand", "z", g.items(2, [1, 3], ["", "Mul"])),
    "Flatten": lambda g: g.add("Flatten", "x", axis=g.rng.randint(-3, 3)),
    "Squeeze": lambda g: g.add("Squeeze", "x", g.ints(g.rng.randrange(2))),
}


def evaluate(dim, sizes):
    """None for a symbol that inference invented."""
    try:
        return eval(str(dim), dict(FUNCTIONS), dict(sizes))
    except NameError:
        return None


def true_shape(session, sizes):
    x, z = (
        np.ones((sizes["a"], sizes["b"], 4), np.float32),
        np.ones(sizes["c"], np.float32),
    )
    try:
        return session.run(None, {"x": x, "z": z})[0].shape
    except PEER_ERRORS:
        return None


@pytest.mark.parametrize("op", NODES)
def test_dims_are_right_wherever_the_conditions_hold(op):
    rng, compared = random.Random(op), 0
    inputs = [
        input_info("x", np.float32, ["a", "b", 4]),
        input_info("z", np.float32, ["c"]),
    ]
    for _ in range(200 if op in ("Slice", "Reshape") else 25):
        builder = Builder(rng)
        name = NODES[op](builder)
        model = make_model(builder.nodes, inputs, [name])
        inference = opforge.load(model).infer()
        try:
            session = onnxruntime_session(model)
        except PEER_ERRORS:
            continue
        for values in itertools.product([0, 1, 2, 5], repeat=3):
            sizes = dict(zip("abc", values, strict=True))
            if "counted" in op:
                sizes["nonzero_0"] = sizes["c"]
            truth = true_shape(session, sizes)
            case = (sizes, truth, inference)
            if not inference.ok or any(
                not evaluate(c.text, sizes) for c in inference.conditions
            ):
                # A size of 0 that Reshape would read as a copy is ruled out, though it may run.
                assert truth is None or (0 in values and op != "counted Reshape"), case
            elif truth is not None:
                shape = [evaluate(dim, sizes) for dim in inference.values[name].shape]
                assert shape == list(truth), case
                compared += 1
    assert compared > 100


def test_a_size_is_followed_through_a_clip_whose_bound_is_a_list():
    graph = opforge.Graph("clip")
    size = graph.add("Size", graph.add_input("x", "float32", ["n"]))
    counted = graph.add("Range", 0, graph.add("Clip", size, [5]), 1)
    assert counted.shape == ("max(n, 5)",)
