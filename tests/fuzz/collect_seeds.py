"""A pytest plugin that keeps the models and arrays that the tests make, as seeds.

They go into a folder for each fuzzer under $OPFORGE_CORPUS, beside texts that are
taken from the registry and from the C++ tests.
"""

import contextlib
import hashlib
import os
import random
import re
import subprocess
from pathlib import Path

import onnx.helper
import opforge
import pytest

ROOT = Path(__file__).parents[2]
CORPUS = Path(os.environ["OPFORGE_CORPUS"])
MAX_BYTES = 1 << 14
OPERANDS = ("int64[n, 4, 2]", "int64[2] = [n, -1]", "int64[n, 2]", "int64[...]")

load = opforge.load


def keep(fuzzer, data):
    if len(data) <= MAX_BYTES:
        (CORPUS / fuzzer).mkdir(parents=True, exist_ok=True)
        (CORPUS / fuzzer / hashlib.sha1(data).hexdigest()).write_bytes(data)


def is_seed(model):
    """Calls that expand, or soon would, up to a limit take most of a fuzzer's time."""
    if len(model) > MAX_BYTES or model.count(b"signature") > 8:
        return False
    try:
        opforge.infer_shapes(model)
    except opforge.Error as error:
        return not isinstance(error, opforge.LimitError)
    return True


def keep_model(fuzzer, data):
    if not is_seed(data):
        return
    keep(fuzzer, data)
    with contextlib.suppress(opforge.Error):
        graph = load(data)
        graph.infer()
        keep("stored", opforge.serialize(graph, format="opforge"))
        # Only a model that has all its kernels gets past this.
        opforge.Session(graph, threads=1)
        keep("run", data)


def keep_graph_def(text):
    if not is_seed(text):
        return
    keep_model("graph_def", text)
    message = "--encode=opforge.tensorflow_schema.GraphDef"
    command = ["protoc", message, "parser/tensorflow/schema.proto"]
    encoded = subprocess.run(
        command, input=text, cwd=ROOT, capture_output=True, check=False
    )
    keep("graph_def", encoded.stdout)


@pytest.fixture(autouse=True)
def collect(monkeypatch, tmp_path):
    models, texts = [], []
    make_model = onnx.helper.make_model

    def make_and_note(*arguments, **named):
        models.append(make_model(*arguments, **named))
        return models[-1]

    def note_and_load(model, **named):
        if isinstance(model, bytes) and model.startswith(b"node {"):
            texts.append(model)
        return load(model, **named)

    monkeypatch.setattr(onnx.helper, "make_model", make_and_note)
    monkeypatch.setattr(opforge, "load", note_and_load)
    yield
    for model in models[:20]:
        keep_model("onnx", model.SerializeToString())
    for text in texts:
        keep_graph_def(text)
    for path in tmp_path.rglob("*.npy"):
        keep("npy", path.read_bytes())


def keep_equation(equation, op):
    """Gives it the ports of the fuzzer's op."""
    names = dict(zip((port.name for port in op.inputs), "abc", strict=False))
    names |= zip((port.name for port in op.outputs), "yz", strict=False)
    equation = re.sub(r"\w+(?==?\[)", lambda port: names.get(port[0], "c"), equation)
    for attr in op.attrs:
        ours = "sizes" if attr.kind == "ListInt" else "axis"
        equation = re.sub(rf"\b{attr.name}\b", ours, equation)
    keep("equation", "\n".join([equation, *OPERANDS]).encode())


def one_node_model(op):
    """With inputs of no stated type, so that any op gets as far as its rule."""
    inputs = [
        onnx.helper.make_tensor_value_info(port.name, 0, ["n", 4]) for port in op.inputs
    ]
    attrs = {
        a.name: a.default for a in op.attrs if isinstance(a.default, int | float | str)
    }
    attrs |= {a.name: [2, 2] for a in op.attrs if a.kind == "ListInt" and a.required}
    attrs |= {a.name: 1 for a in op.attrs if a.kind == "Int" and a.required}
    node = onnx.helper.make_node(
        op.name,
        [port.name for port in op.inputs],
        [f"out_{port.name}" for port in op.outputs],
        domain=op.domain,
        **attrs,
    )
    outputs = [onnx.helper.make_empty_tensor_value_info(name) for name in node.output]
    opsets = [("", 25), ("ai.onnx.ml", 4), ("ge", 1), ("paddle", 1)]
    return onnx.helper.make_model(
        onnx.helper.make_graph([node], "seed", inputs, outputs),
        opset_imports=[onnx.helper.make_opsetid(*opset) for opset in opsets],
    )


def pytest_sessionfinish():
    words = set()
    for op in opforge.list_ops():
        keep_equation(op.equation, op)
        keep_model("onnx", one_node_model(op).SerializeToString())
        words |= {op.name, *(attr.name for attr in op.attrs)}
        words |= {str(value) for attr in op.attrs for value in attr.allowed}
    (CORPUS / "words").write_text("".join(f'"{word}"\n' for word in words if word))
    for path in (ROOT / "tests/parser/samples").glob("*.opforge*"):
        (CORPUS / "stored" / path.name).write_bytes(path.read_bytes())
    for path in ROOT.glob("ops_proto/*/*.h"):
        for types in re.findall(rb"PUT\(\w+, (.*)\)", path.read_bytes()):
            keep("type_set", types)
    patterns = (ROOT / "tests/passes/pattern_test.cc").read_bytes()
    for pattern in re.findall(rb'"([A-Z]\w*\(.*?)"', patterns):
        keep("pattern", pattern)
    for seed in range(20):
        keep("fusion", random.Random(seed).randbytes(400))
    for path in ROOT.glob("tests/shape_infer/*.cc"):
        for shape in re.findall(r"\[([^\[\]\"]*[*/%(][^\[\]\"]*)\]", path.read_text()):
            sizes = re.sub(
                r"\b[a-z]\w*\b(?!\()", lambda n: "abc"[ord(n[0][0]) % 3], shape
            )
            keep("dim", f"max({sizes})".encode())
            keep("constraints", f"1 <= a and max({sizes}) <= 96 + b".encode())
