"""Builds small ONNX models, and runs the `opforge` on PATH on them."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

FLOAT = TensorProto.FLOAT
INT64 = TensorProto.INT64
NODE_TESTS = Path(onnx.__file__).parent / "backend" / "test" / "data" / "node"

node = helper.make_node


def info(name, shape=None, dtype=FLOAT):
    return helper.make_tensor_value_info(name, dtype, shape)


def constant(name, values, dtype=None):
    return numpy_helper.from_array(np.asarray(values, dtype), name)


def model(
    nodes,
    inputs,
    outputs,
    initializers=(),
    *,
    opset=21,
    domains=(),
    functions=(),
    **fields,
):
    graph = helper.make_graph(
        nodes, "test", inputs, outputs, list(initializers), **fields
    )
    opsets = [helper.make_opsetid("", opset)] + [
        helper.make_opsetid(each, 1) for each in domains
    ]
    return helper.make_model(
        graph, opset_imports=opsets, functions=functions, ir_version=10
    )


def save(proto, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(proto.SerializeToString())
    return path


def opforge(*arguments, status=0):
    """Gives all that it printed."""
    command = ["opforge", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, timeout=60, check=False)
    text = (result.stdout + result.stderr).decode()
    assert result.returncode == status, text
    return text


def opforge_json(*arguments, status=0):
    return json.loads(opforge(*arguments, "--json", status=status))


def shapes(path, *arguments):
    values = opforge_json("infer", path, *arguments)["values"]
    return {value["name"]: value["shape"] for value in values}


def run(path, *arguments, **inputs):
    """Gives the outputs by name. An input is an array or a file."""
    for name, value in inputs.items():
        file = value
        if not isinstance(value, Path):
            file = path.with_name(f"input {name}.npy")
            np.save(file, value)
        arguments += ("--input", f"{name}={file}")
    listed = opforge_json("run", path, *arguments, "-o", path.with_name("outputs"))[
        "outputs"
    ]
    return {output["name"]: np.load(output["file"]) for output in listed}


def built_for_tests(name):
    """A file from tests/parser/tools, which an installed opforge lacks."""
    path = Path(shutil.which("opforge")).with_name(name)
    if not path.exists():
        pytest.skip(f"{name} is not built")
    return path
