"""Inferred shapes of random nodes, evaluated, against what ONNX Runtime really gives."""

import dataclasses
import random

import numpy as np
import onnx
import opforge
import pytest
from onnx import helper, numpy_helper
from random_nodes import MAKERS

onnxruntime = pytest.importorskip("onnxruntime")

CASES = 60
FUNCTIONS = {
    "min": min,
    "max": max,
    "broadcast": lambda *dims: np.broadcast_shapes(*dims)[0],
}


def build(node, describe):
    """The model, whose fed inputs have the shapes that `describe(name, sizes)` gives."""
    names = ["" if value is None else f"x{i}" for i, value in enumerate(node.inputs)]
    inputs, constants = [], []
    for name, value in zip(names, node.inputs, strict=True):
        if isinstance(value, list):
            inputs.append(
                helper.make_tensor_value_info(
                    name, onnx.TensorProto.FLOAT, describe(name, value)
                )
            )
        elif value is not None:
            constants.append(numpy_helper.from_array(value, name))
    while not names[-1]:
        names.pop()
    outputs = [f"y{i}" for i in range(node.outputs)]
    nodes = [
        helper.make_node(node.op, names, outputs, domain=node.domain, **node.attrs)
    ]
    graph = helper.make_graph(
        nodes,
        "test",
        inputs,
        list(map(helper.make_empty_tensor_value_info, outputs)),
        constants,
    )
    opsets = [helper.make_opsetid("", node.opset), helper.make_opsetid("ai.onnx.ml", 3)]
    return helper.make_model(
        graph, opset_imports=opsets, ir_version=10
    ).SerializeToString()


def run(node):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # With no sizes to go on, its own inference cannot disagree with its kernels.
    session = onnxruntime.InferenceSession(
        build(node, lambda name, sizes: [None] * len(sizes)), options
    )
    feeds = {
        f"x{i}": np.ones(value, np.float32)
        for i, value in enumerate(node.inputs)
        if isinstance(value, list)
    }
    return session.run(None, feeds)


def evaluate(expression, symbols):
    try:
        return eval(str(expression), FUNCTIONS, symbols)
    except NameError:
        return None


def check(node, results, rng, symbol_share, rankless_share=0.0):
    symbols = {}

    def describe(name, sizes):
        named = {f"{name}_{axis}": size for axis, size in enumerate(sizes)}
        symbols.update(named)
        if rng.random() < rankless_share:
            return None
        return [
            symbol if rng.random() < symbol_share else size
            for symbol, size in named.items()
        ]

    found = opforge.load(build(node, describe)).infer()
    assert found.ok, (node, found.diagnostics)
    for condition in found.conditions:
        assert evaluate(condition.text, symbols) in (True, None), (node, condition)
    may_be_unknown = (None,) if rankless_share or not node.resolves else ()
    for i, result in enumerate(results):
        value = found.values[f"y{i}"]
        assert value.dtype == result.dtype.name, node
        if value.shape is None:
            assert rankless_share, node
            continue
        for dim, size in zip(value.shape, result.shape, strict=True):
            assert evaluate(dim, symbols) in (size, *may_be_unknown), (
                node,
                value,
                result.shape,
            )


@pytest.mark.parametrize("make", MAKERS)
def test_shapes_match_a_run(make):
    for seed in range(CASES):
        rng = random.Random(seed)
        node = make(rng)
        results = run(node)
        for symbol_share in (0, 0.5, 1):
            check(node, results, rng, symbol_share)
        check(node, results, rng, 0.5, rankless_share=0.5)


def extreme_variants(node):
    for name, value in node.attrs.items():
        for extreme in (
            0,
            -1,
            2**31,
            2**62,
            2**63 - 1,
            -(2**63),
            -6_510_000_000_000_000_000,
        ):
            if isinstance(value, int):
                yield node.attrs | {name: extreme}
            elif isinstance(value, list) and isinstance(value[0], int):
                yield node.attrs | {name: [extreme] * len(value)}
                yield node.attrs | {name: [*value, extreme]}


@pytest.mark.parametrize("make", MAKERS)
def test_extreme_attributes_give_an_error_or_valid_sizes(make):
    for seed in range(5):
        node = make(random.Random(seed))
        for attrs in extreme_variants(node):
            for describe in (
                lambda name, sizes: sizes,
                lambda name, sizes: [None] * len(sizes),
            ):
                model = build(dataclasses.replace(node, attrs=attrs), describe)
                found = opforge.load(model, verify=False).infer()
                dims = found.values["y0"].shape or ()
                assert not found.ok or all(
                    dim >= 0 for dim in dims if isinstance(dim, int)
                ), attrs
