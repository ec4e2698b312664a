"""Small ONNX models for the tests."""

import numpy as np
import opforge
from onnx import helper, numpy_helper


def info(name, dtype, shape=None):
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, element, shape)


def model(nodes, inputs, outputs, constants=None):
    initializers = [
        numpy_helper.from_array(a, name) for name, a in (constants or {}).items()
    ]
    graph = helper.make_graph(nodes, "test", inputs, outputs, initializers)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 25)])


def gather_model(dtype=np.float32, shape=None):
    node = helper.make_node("Gather", ["data", "indices"], ["out"], name="lookup")
    inputs = [info("data", dtype, shape), info("indices", np.int64, ["count"])]
    return model([node], inputs, [info("out", dtype)])


def gather_session(dtype=np.float32, **options):
    return opforge.Session(opforge.load(gather_model(dtype)), **options)


def scatter_session():
    node = helper.make_node(
        "ScatterND", ["data", "indices", "updates"], ["out"], name="write"
    )
    inputs = [
        info("data", np.float32),
        info("indices", np.int64),
        info("updates", np.float32),
    ]
    return opforge.Session(
        opforge.load(model([node], inputs, [info("out", np.float32)]))
    )
