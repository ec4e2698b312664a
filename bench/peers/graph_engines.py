"""The engines that run a case as an ONNX model of one node.

Each takes a case and a thread count, and gives a call that returns the values
of the main output, or None if it has no such operation.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from cases import Array, Case

Call = Callable[[], Any]

_ONNX_OPS = {
    "gather": "Gather",
    "gather_nd": "GatherND",
    "gather_elements": "GatherElements",
    "scatter_nd": "ScatterND",
    "scatter_zeros": "ScatterND",
    "scatter_elements": "ScatterElements",
    "cache_update": "TensorScatter",
}
_OPSETS = {"Scatter": 10, "TensorScatter": 24}


def _signature(
    op: str, case: Case
) -> tuple[dict[str, Array], dict[str, Any], list[str]]:
    """The inputs, attributes and outputs that `op` has for the case."""
    splits = {f"splits{i}": level for i, level in enumerate(case.splits)}
    inputs, attrs, outputs = splits | case.inputs, dict[str, Any](), ["out"]
    if op in ("Gather", "GatherElements", "Scatter") or op.endswith("ScatterElements"):
        attrs["axis"] = case.axis
    if op == "ScatterND" or op.endswith("ScatterElements"):
        attrs["reduction"] = case.reduction
    match op:
        case "ge::GatherElements":
            attrs["dim"] = case.axis
        case "ge::GatherV2":
            inputs["axis"] = np.array(case.axis)
            attrs["batch_dims"] = case.batch_dims
        case "ge::ScatterNd":
            inputs["shape"] = np.array(case.shape)
        case "paddle::scatter_nd":
            attrs["shape"] = case.shape
        case "ge::RaggedGather":
            outputs = [f"out_{name}" for name in splits] + outputs
        case "ge::RaggedRange":
            outputs = ["out_splits", "out"]
        case "ge::RaggedTensorToSparse":
            outputs = ["out", "out_values", "out_shape"]
        case "ge::RaggedTensorToTensor":
            data = case.inputs["data"]
            inputs = {
                "shape": np.array(-1),
                "data": data,
                "fill": np.zeros((), data.dtype),
            } | splits
            attrs["row_partition_types"] = ["ROW_SPLITS"] * len(splits)
    return inputs, attrs, outputs


def _model(op: str, case: Case) -> tuple[bytes, dict[str, Array]]:
    import onnx

    inputs, attrs, outputs = _signature(op, case)
    domain, _, name = op.rpartition("::")
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node(name, list(inputs), outputs, domain=domain, **attrs)],
        name,
        [
            onnx.helper.make_tensor_value_info(
                key, onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
            )
            for key, array in inputs.items()
        ],
        [onnx.helper.make_empty_tensor_value_info(key) for key in outputs],
    )
    versions = {"": _OPSETS.get(op, 18)} | ({domain: 1} if domain else {})
    opsets = [onnx.helper.make_opsetid(*entry) for entry in versions.items()]
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10)
    return model.SerializeToString(), inputs


def _standard_model(case: Case) -> tuple[bytes, dict[str, Array]] | None:
    """The same operation in ONNX's own domain, with inputs converted to suit."""
    if (
        case.kind not in _ONNX_OPS
        or case.batch_dims
        or case.reduction == "sub"
        or case.in_place
    ):
        return None
    inputs = dict(case.inputs)
    if _ONNX_OPS[case.kind].endswith("ND"):
        inputs["indices"] = inputs["indices"].astype(np.int64)
    if case.kind == "scatter_zeros":
        inputs = {"data": np.zeros(case.shape, inputs["updates"].dtype)} | inputs
    return _model(_ONNX_OPS[case.kind], replace(case, inputs=inputs))


def opforge(case: Case, threads: int) -> Call | None:
    import opforge

    model, inputs = _model(case.op, case)
    session = opforge.Session(opforge.load(model), threads=threads)
    donate = "data" if case.in_place else None
    return lambda: session.run(inputs, donate=donate)["out"]


def onnxruntime(case: Case, threads: int) -> Call | None:
    import onnxruntime

    if (standard := _standard_model(case)) is None:
        return None
    model, inputs = standard
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    # With more, its ScatterND can lose updates to a repeated index.
    races = case.reduction != "none" and case.kind != "scatter_elements"
    options.intra_op_num_threads = 1 if races else threads
    session = onnxruntime.InferenceSession(model, options)
    return lambda: session.run(None, inputs)[0]


def openvino(case: Case, threads: int) -> Call | None:
    import openvino

    if (standard := _standard_model(case)) is None:
        return None
    model, inputs = standard
    core = openvino.Core()
    settings = {"INFERENCE_NUM_THREADS": threads, "EXECUTION_MODE_HINT": "ACCURACY"}
    request = core.compile_model(
        core.read_model(model), "CPU", settings
    ).create_infer_request()
    return lambda: request.infer(inputs, share_inputs=True, share_outputs=True)[0]
