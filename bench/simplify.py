"""Runs opforge.simplify, onnxslim and onnxsim side by side on a folder of models.

For each tool it prints the nodes left, those of subgraphs included, and the
time from ModelProto to ModelProto. Each result is run under ONNX Runtime, both
with its optimizer and without. The outputs are "exact" or "close" to the
original's, or else the result "differs". The sizes for those runs are the
"bindings" of NAME.truth.json beside NAME.onnx, if there is one. A tool that
fails counts as leaving every node.

Needs onnx and onnxruntime, and each tool that is compared.
"""

import argparse
import importlib
import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

Arrays = dict[str, np.ndarray]
# A tool's module and the model in, the simplified model out.
TOOLS: dict[str, Callable[[Any, onnx.ModelProto], onnx.ModelProto]] = {
    "opforge": lambda module, model: module.simplify(model),
    "onnxslim": lambda module, model: module.slim(model),
    "onnxsim": lambda module, model: module.simplify(model)[0],
}


@dataclass
class Result:
    nodes: int
    seconds: float
    # "exact", "close", "differs" or "failed".
    verdict: str


def count_nodes(graph: onnx.GraphProto) -> int:
    attributes = [each for node in graph.node for each in node.attribute]
    return len(graph.node) + sum(
        count_nodes(each.g) for each in attributes if each.HasField("g")
    )


def bindings_for(path: Path) -> list[dict[str, int]]:
    truth = path.with_suffix(".truth.json")
    return json.loads(truth.read_text())["bindings"] if truth.exists() else [{}]


def make_inputs(model: onnx.ModelProto, sizes: dict[str, int], size: int) -> Arrays:
    """Integers are 0 or 1, which suits masks and indices alike."""
    rng = np.random.default_rng(0)
    defaults = {each.name for each in model.graph.initializer}
    inputs = {}
    for value in model.graph.input:
        if value.name in defaults:
            continue
        tensor = value.type.tensor_type
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        shape = [
            dim.dim_value
            if dim.HasField("dim_value")
            else sizes.get(dim.dim_param, size)
            for dim in tensor.shape.dim
        ]
        array = rng.random(shape)
        inputs[value.name] = np.asarray(
            array if dtype.kind == "f" else array < 0.8, dtype
        )
    return inputs


def run(model: onnx.ModelProto, cases: list[Arrays]) -> Iterator[np.ndarray]:
    """Gives the outputs with ONNX Runtime's optimizer off, and then with it on."""
    levels = onnxruntime.GraphOptimizationLevel
    for level in (levels.ORT_DISABLE_ALL, levels.ORT_ENABLE_ALL):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = level
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        for inputs in cases:
            yield from session.run(None, inputs)


def compare(actual: list[np.ndarray], expected: list[np.ndarray]) -> str:
    pairs = list(zip(actual, expected, strict=True))
    if any((a.dtype, a.shape) != (b.dtype, b.shape) for a, b in pairs):
        return "differs"
    if all(a.tobytes() == b.tobytes() for a, b in pairs):
        return "exact"
    close = all(
        np.allclose(a, b, rtol=1e-3, atol=1e-4, equal_nan=True) for a, b in pairs
    )
    return "close" if close else "differs"


def give_outputs_a_rank(model: onnx.ModelProto, outputs: list[np.ndarray]) -> None:
    """onnxsim refuses an output that has no shape."""
    for value, array in zip(model.graph.output, outputs, strict=False):
        tensor = value.type.tensor_type
        if not tensor.HasField("shape"):
            tensor.shape.SetInParent()
            tensor.shape.dim.extend([onnx.TensorShapeProto.Dimension()] * array.ndim)


def measure(
    tool: str, model: onnx.ModelProto, cases: list[Arrays], expected: list[np.ndarray]
) -> Result:
    module = importlib.import_module(tool)
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    start = time.perf_counter()
    try:
        simplified = TOOLS[tool](module, copy)
        seconds = time.perf_counter() - start
        verdict = compare(list(run(simplified, cases)), expected)
    except Exception as error:  # noqa: BLE001
        print(f"{tool} failed: {str(error)[:300]}", file=sys.stderr)
        return Result(count_nodes(model.graph), time.perf_counter() - start, "failed")
    return Result(count_nodes(simplified.graph), seconds, verdict)


def print_row(name: str, nodes: int, results: list[Result]) -> None:
    cells = [
        f"{each.nodes:7} {each.seconds * 1e3:9.1f} {each.verdict:8}" for each in results
    ]
    print(f"{name:20} {nodes:7} {''.join(cells)}".rstrip(), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument(
        "--size", type=int, default=32, help="of a dim that has no binding"
    )
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.glob("*.onnx"))
    if not paths:
        parser.error(f"no .onnx file in {arguments.folder}")
    onnxruntime.set_default_logger_severity(4)

    print(
        f"{'':20} {'nodes':>7} "
        + "".join(f"{tool:>8} {'ms':>8} {'':8}" for tool in arguments.tools)
    )
    nodes = 0
    results: dict[str, list[Result]] = {tool: [] for tool in arguments.tools}
    for path in paths:
        model = onnx.load(path)
        cases = [
            make_inputs(model, sizes, arguments.size) for sizes in bindings_for(path)
        ]
        expected = list(run(model, cases))
        give_outputs_a_rank(model, expected)
        for tool, column in results.items():
            column.append(measure(tool, model, cases, expected))
        nodes += count_nodes(model.graph)
        print_row(
            path.stem,
            count_nodes(model.graph),
            [column[-1] for column in results.values()],
        )
    totals = [
        Result(
            sum(each.nodes for each in column), sum(each.seconds for each in column), ""
        )
        for column in results.values()
    ]
    print_row("total", nodes, totals)
    return any(
        each.verdict in ("differs", "failed") for each in results.get("opforge", [])
    )


if __name__ == "__main__":
    sys.exit(main())
