"""Runs a node of random_nodes.py in ONNX Runtime, and holds inference to the result."""

import numpy as np
import opforge
import pytest
from onnx import TensorProto, helper, numpy_helper
from random_nodes import Fed

onnxruntime = pytest.importorskip("onnxruntime")

FUNCTIONS = {
    "min": min,
    "max": max,
    "broadcast": lambda *dims: np.broadcast_shapes(*dims)[0],
}


def feeds_of(node):
    return {
        f"x{i}": value.array if isinstance(value, Fed) else np.ones(value, np.float32)
        for i, value in enumerate(node.inputs)
        if isinstance(value, list | Fed)
    }


def build(node, describe):
    """The model, whose fed inputs have the shapes that `describe(name, sizes)` gives."""
    names = ["" if value is None else f"x{i}" for i, value in enumerate(node.inputs)]
    inputs, constants, feeds = [], [], feeds_of(node)
    for name, value in zip(names, node.inputs, strict=True):
        if name in feeds:
            element = helper.np_dtype_to_tensor_dtype(feeds[name].dtype)
            shape = describe(name, list(feeds[name].shape))
            inputs.append(helper.make_tensor_value_info(name, element, shape))
        elif value is not None:
            constants.append(numpy_helper.from_array(value, name))
    while not names[-1]:
        names.pop()
    outputs = [f"y{i}" for i in range(node.outputs)]
    nodes = [
        helper.make_node(node.op, names, outputs, domain=node.domain, **node.attrs)
    ]
    results = list(map(helper.make_empty_tensor_value_info, outputs))
    if "MultiHeadAttention" in node.op:
        # Only the model says what type its scores have.
        results[-1].type.tensor_type.elem_type = TensorProto.FLOAT
    graph = helper.make_graph(nodes, "test", inputs, results, constants)
    versions = {node.domain: 1, "": node.opset, "ai.onnx.ml": 3}
    opsets = [helper.make_opsetid(*each) for each in versions.items()]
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
    return session.run(None, feeds_of(node))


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
        assert value.dtype == result.dtype.name.replace("object", "string"), node
        if value.shape is None:
            assert rankless_share, node
            continue
        for dim, size in zip(value.shape, result.shape, strict=True):
            assert evaluate(dim, symbols) in (size, *may_be_unknown), (
                node,
                value,
                result.shape,
            )
