"""The files that the manual's examples name."""

import subprocess

import numpy as np
import onnx.parser
from command import INT64, constant, info, model, node, opforge, save
from one_op import gather_model
from with_provider import layer, network

SQUARE = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "six" op: "Const" attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: 6 } } } }
node { name: "y" op: "SquaredDifference" input: "x" input: "six" }
"""

RMS_NORM = """
<ir_version: 11, opset_import: ["": 23]>
norm (float[n, 8] x, float[8] scale) => (float[n, 8] y) {
  two = Constant <value_float = 2.0> ()  squares = Pow(x, two)
  last = Constant <value_ints = [-1]> ()  mean = ReduceMean(squares, last)
  epsilon = Constant <value_float = 0.25> ()  raised = Add(epsilon, mean)
  root = Sqrt(raised)  unit = Div(x, root)  y = Mul(unit, scale)
}
"""


def one_output(nodes, inputs, constants=(), **options):
    return model(nodes, inputs, [info("y")], constants, **options)


def perceptron(rows):
    return model(
        [
            node("Reshape", ["x", "shape"], ["rows"], name="flat"),
            node("MatMul", ["rows", "w"], ["hidden"], name="project"),
            node("Relu", ["hidden"], ["y"], name="relu"),
        ],
        [info("x", [1, 4, 6])],
        [info("y", [1, 16])],
        [constant("shape", [rows, 24]), constant("w", np.ones((24, 16), np.float32))],
    )


MODELS = {
    "mlp": perceptron(rows=-1),
    "fixed": perceptron(rows=1),
    "model": gather_model(shape=["rows", 3]),
    "gnn": network(layer("x", "y")),
    "broken": one_output(
        [
            node("Flatten", ["x"], ["rows"], name="flat"),
            node("MatMul", ["rows", "w"], ["y"], name="hidden"),
        ],
        [info("x", ["batch", 4, 6]), info("w", [23, 2])],
    ),
    "fold": one_output(
        [node("Reshape", ["x", "shape"], ["y"], name="fold")],
        [info("x", ["n"])],
        [constant("shape", [-1, 4])],
    ),
    "same": one_output(
        [
            node("Abs", ["x"], ["a"]),
            node("Identity", ["a"], ["b"]),
            node("Identity", ["b"], ["c"]),
            node("Relu", ["c"], ["y"]),
        ],
        [info("x", ["n"])],
    ),
    "pick": one_output(
        [node("GatherND", ["data", "indices"], ["y"], name="pick")],
        [info("data", [2, 3]), info("indices", ["n", 2], INT64)],
    ),
    "scatter": one_output(
        [node("ScatterND", ["cache", "positions", "update"], ["y"])],
        [info("cache"), info("positions", None, INT64), info("update")],
    ),
    "split": model(
        [node("Split", ["x"], ["y", "z"], num_outputs=2)],
        [info("x")],
        [info("y"), info("z")],
    ),
    "linear": one_output(
        [node("MatMul", ["x", "w"], ["p"]), node("Add", ["p", "b"], ["y"])],
        [info("x", ["n", 3]), info("w", [3, 2]), info("b", [2])],
    ),
    "rms_norm": onnx.parser.parse_model(RMS_NORM),
    "relu": one_output([node("Relu", ["x"], ["y"])], [info("x")]),
    "pair": one_output(
        [node("Pair", ["x"] * 4, ["y"], domain="com.acme")],
        [info("x", ["n"])],
        domains=["com.acme"],
    ),
}


def write_files(folder):
    for name, proto in MODELS.items():
        save(proto, folder / f"{name}.onnx")
    subprocess.run(["write_lookup_model", folder], check=True, capture_output=True)
    np.save(folder / "data.npy", np.zeros((2, 3), np.float32))
    np.save(folder / "indices.npy", np.int64([[1, -3], [0, 3], [2, 0]]))
    (folder / "docs").mkdir()  # For `opforge ops --markdown > docs/operators.md`.
    (folder / "square.pbtxt").write_text(SQUARE)

    newer = folder / "next.opforge"
    opforge("convert", folder / "fold.onnx", "-o", newer)
    stored = newer.read_bytes()
    version = int.from_bytes(stored[8:16], "little")
    newer.write_bytes(stored[:8] + (version + 1).to_bytes(8, "little") + stored[16:])
