"""Runs a case in ONNX Runtime."""

import ml_dtypes
import numpy as np
import onnxruntime
from onnx import TensorProto, helper
from onnxruntime.capi import onnxruntime_pybind11_state as errors

REFUSALS = (
    errors.Fail,
    errors.InvalidArgument,
    errors.InvalidGraph,
    errors.NotImplemented,
    errors.RuntimeException,
)

OPTIONS = onnxruntime.SessionOptions()
# With more threads, ScatterND loses updates to repeated indices.
OPTIONS.intra_op_num_threads = 1
OPTIONS.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL


def run(case):
    nodes, feeds, names = [], {}, []
    for number, array in enumerate(case.inputs):
        name = f"x{number}"
        feeds[name] = array
        # Its Python module takes no bfloat16, so that travels as float32.
        if array.dtype == ml_dtypes.bfloat16:
            feeds[name] = array.astype(np.float32)
            nodes.append(
                helper.make_node("Cast", [name], [name + "b"], to=TensorProto.BFLOAT16)
            )
            name += "b"
        names.append(name)
    attrs = {
        "axis" if name == "dim" else name: value
        for name, value in case.attrs.items()
        if name != "negative_index_support"
    }
    nodes.append(helper.make_node(case.op, names, ["y"], **attrs))
    if names[0].endswith("b"):
        nodes.append(helper.make_node("Cast", ["y"], ["z"], to=TensorProto.FLOAT))
    inputs = [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
        )
        for name, array in feeds.items()
    ]
    outputs = [helper.make_empty_tensor_value_info(nodes[-1].output[0])]
    model = helper.make_model(
        helper.make_graph(nodes, "case", inputs, outputs),
        opset_imports=[helper.make_opsetid("", case.version or 18)],
        ir_version=10,
    )
    session = onnxruntime.InferenceSession(model.SerializeToString(), OPTIONS)
    (result,) = session.run(None, feeds)
    return [result.astype(case.inputs[0].dtype) if names[0].endswith("b") else result]
