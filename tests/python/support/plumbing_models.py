"""One-node models of the plumbing ops, and the two runtimes that run them."""

import numpy as np
import onnx
import onnxruntime
import opforge
from onnx import helper

onnxruntime.set_default_logger_severity(4)


def input_info(name, dtype, shape=None):
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, element, shape)


def make_model(nodes, inputs, outputs, opset=21):
    graph = helper.make_graph(
        nodes, "g", inputs, [onnx.ValueInfoProto(name=n) for n in outputs]
    )
    opsets = [helper.make_opsetid("", opset)]
    return helper.make_model(
        graph, opset_imports=opsets, ir_version=10
    ).SerializeToString()


def onnxruntime_session(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    )
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options)


def run_node(op, *inputs, outputs=1, opset=21, threads=1, peer=False, **attrs):
    """Runs in opforge, or with `peer` in ONNX Runtime. An input of None is left out."""
    names = ["" if value is None else f"x{i}" for i, value in enumerate(inputs)]
    feeds = {
        name: np.asarray(value)
        for name, value in zip(names, inputs, strict=True)
        if name
    }
    results = [f"y{i}" for i in range(outputs)]
    node = helper.make_node(op, names, results, **attrs)
    model = make_model(
        [node], [input_info(n, x.dtype) for n, x in feeds.items()], results, opset
    )
    if peer:
        arrays = onnxruntime_session(model).run(None, feeds)
    else:
        found = opforge.Session(opforge.load(model), threads=threads).run(feeds)
        arrays = [found[name] for name in results]
    return arrays[0] if outputs == 1 else arrays
