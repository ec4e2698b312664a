#!/usr/bin/env python3
"""Compare shape inference with its peers, and time it on graphs of growing size.

A tensor counts as resolved when every dim is a number, or an expression over the input
symbols, that gives the size that it has under ONNX Runtime at two bindings. It is wrong when
its rank or any such dim differs. Times are bytes in to bytes out, and the best of several.
"""

import argparse
import contextlib
import logging
import signal
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import opforge
from onnx import helper, numpy_helper

PATIENCE_SECONDS = 10

Engine = Callable[[bytes], bytes]
Sizes = dict[str, int]
# The peers write some functions as SymPy does.
FUNCTIONS = {
    "__builtins__": {},
    "broadcast": lambda *dims: np.broadcast_shapes(*dims)[0],
    "min": min,
    "max": max,
    "Min": min,
    "Max": max,
    "floor": np.floor,
    "ceiling": np.ceil,
    "Mod": np.mod,
}


def infer_with_onnx(model: bytes) -> bytes:
    return onnx.onnx_cpp2py_export.shape_inference.infer_shapes(
        model, False, False, True
    )


def infer_with_onnxruntime(model: bytes) -> bytes:
    from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

    # It leaves files behind when it fails.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        parsed = onnx.load_from_string(model)
        return SymbolicShapeInference.infer_shapes(
            parsed, auto_merge=True
        ).SerializeToString()


def infer_with_package(model: bytes) -> bytes:
    import onnx_ir
    from onnx_shape_inference import infer_symbolic_shapes

    parsed = onnx_ir.from_proto(onnx.load_from_string(model))
    return onnx_ir.to_proto(infer_symbolic_shapes(parsed)).SerializeToString()


ENGINES: dict[str, Engine] = {
    "opforge": opforge.infer_shapes,
    "onnx": infer_with_onnx,
    "onnxruntime": infer_with_onnxruntime,
    "onnx-shape-inference": infer_with_package,
}


def evaluate(text: str, sizes: Sizes) -> int | None:
    try:
        return int(eval(text, FUNCTIONS, dict(sizes)))
    except (NameError, SyntaxError, ValueError, ZeroDivisionError):
        return None


def dims_of(info: onnx.ValueInfoProto) -> list[str]:
    dims = info.type.tensor_type.shape.dim
    return [str(d.dim_value) if d.HasField("dim_value") else d.dim_param for d in dims]


def choose_sizes(model: onnx.ModelProto, turn: int, formulas: dict[str, str]) -> Sizes:
    names = sorted(
        {d for i in model.graph.input for d in dims_of(i) if d.isidentifier()}
    )
    sizes = {
        name: (2 + turn if "batch" in name else 33 + 2 * place + 14 * turn)
        for place, name in enumerate(names)
    }
    return sizes | {name: evaluate(text, sizes) or 0 for name, text in formulas.items()}


def true_shapes(
    model: onnx.ModelProto, bindings: list[Sizes]
) -> dict[str, list[list[int]]]:
    graph = model.graph
    names = [
        n for node in graph.node if node.op_type != "Constant" for n in node.output if n
    ]
    del graph.output[:]
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    )
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    shapes: dict[str, list[list[int]]] = {}
    for sizes in bindings:
        feeds = {
            i.name: np.ones(
                [evaluate(d, sizes) or 1 for d in dims_of(i)],
                helper.tensor_dtype_to_np_dtype(i.type.tensor_type.elem_type),
            )
            for i in graph.input
        }
        for name, result in zip(names, session.run(names, feeds), strict=True):
            if isinstance(result, np.ndarray):
                shapes.setdefault(name, []).append(list(result.shape))
    return shapes


def judge(
    info: onnx.ValueInfoProto | None, shapes: list[list[int]], bindings: list[Sizes]
) -> str:
    if info is None or not info.type.tensor_type.HasField("shape"):
        return "unknown"
    claims = [[evaluate(d, sizes) for d in dims_of(info)] for sizes in bindings]
    for claim, shape in zip(claims, shapes, strict=True):
        if len(claim) != len(shape) or any(
            c not in (None, s) for c, s in zip(claim, shape, strict=True)
        ):
            return "wrong"
    return "resolved" if claims == shapes else "unknown"


def best_seconds(engine: Engine, model: bytes, budget: float = 0.05) -> float:
    times: list[float] = []
    while sum(times) < budget:
        start = time.perf_counter()
        engine(model)
        times.append(time.perf_counter() - start)
    return min(times)


def give_up(*_: object) -> None:
    raise KeyboardInterrupt  # The peers catch every Exception.


def attempt(engine: Engine, model: bytes) -> tuple[onnx.GraphProto, float] | None:
    """The annotated graph and its time, unless the engine fails or takes too long."""
    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE_SECONDS)
    start = time.perf_counter()
    try:
        annotated = engine(model)
    except ImportError:
        raise
    except BaseException:  # noqa: BLE001 - a peer may fail in any way.
        return None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    seconds = time.perf_counter() - start
    if seconds < 1:
        seconds = best_seconds(engine, model)
    return onnx.load_from_string(annotated).graph, seconds


def compare(paths: list[Path], formulas: dict[str, str]) -> None:
    shares: dict[str, list[float]] = {name: [] for name in ENGINES}
    ratios: dict[str, list[float]] = {name: [] for name in ENGINES}
    faults: dict[str, Counter[str]] = {name: Counter() for name in ENGINES}
    for path in paths:
        data = path.read_bytes()
        model = onnx.load_from_string(data)
        bindings = [choose_sizes(model, turn, formulas) for turn in range(2)]
        try:
            truth = true_shapes(model, bindings)
        except Exception as error:  # noqa: BLE001 - its errors share no other base.
            print(f"skipped {path.name}, which did not run: {str(error)[-80:]}")
            continue
        times: dict[str, float] = {}
        for name, engine in ENGINES.items():
            result = attempt(engine, data)
            if result is None:
                faults[name]["refused"] += 1
                shares[name].append(0)
                continue
            graph, times[name] = result
            infos = {info.name: info for info in (*graph.value_info, *graph.output)}
            verdicts = Counter(
                judge(infos.get(v), shapes, bindings) for v, shapes in truth.items()
            )
            shares[name].append(100 * verdicts["resolved"] / len(truth))
            faults[name]["wrong"] += verdicts["wrong"]
            ratios[name].append(times[name] / times["opforge"])
    print(
        f"{len(shares['opforge'])} models{'resolved':>21}{'wrong':>8}{'refused':>9}{'time':>9}"
    )
    for name, counts in faults.items():
        print(
            f"{name:22}{statistics.mean(shares[name]):7.1f}%{counts['wrong']:8}{counts['refused']:9}"
            f"{statistics.geometric_mean(ratios[name] or [float('nan')]):8.1f}x"
        )


def layered_model(num_nodes: int) -> bytes:
    """Layers that split and merge attention heads by shape arithmetic, as exporters write it."""
    layer: list[tuple[str, list[str], str, dict[str, Any]]] = [
        ("Shape", ["x"], "lead", {"end": 2}),
        ("Concat", ["lead", "heads"], "target", {"axis": 0}),
        ("MatMul", ["x", "weight"], "mixed", {}),
        ("Reshape", ["mixed", "target"], "split", {}),
        ("Transpose", ["split"], "turned", {"perm": [0, 2, 1, 3]}),
        ("Softmax", ["turned"], "scores", {}),
        ("Transpose", ["scores"], "back", {"perm": [0, 2, 1, 3]}),
        ("Shape", ["x"], "sizes", {}),
        ("Reshape", ["back", "sizes"], "merged", {}),
        ("Add", ["merged", "x"], "y", {}),
    ]
    constants = {"heads": np.array([4, 8]), "weight": np.ones((32, 32), np.float32)}
    graph = helper.make_graph(
        [],
        "layers",
        [
            helper.make_tensor_value_info(
                "y0", onnx.TensorProto.FLOAT, ["batch", "seq", 32]
            )
        ],
        [onnx.ValueInfoProto(name=f"y{num_nodes // len(layer)}")],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    templates = [
        helper.make_node(op, ins, [out], **attrs) for op, ins, out, attrs in layer
    ]
    for depth in range(1, num_nodes // len(layer) + 1):
        names = {"x": f"y{depth - 1}"} | {name: name for name in constants}
        for template in templates:
            graph.node.add(
                op_type=template.op_type,
                input=[names.get(name, f"{name}{depth}") for name in template.input],
                output=[f"{template.output[0]}{depth}"],
                attribute=template.attribute,
            )
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", 18)]
    ).SerializeToString()


def scale() -> None:
    print(f"{'nodes':>9}{'opforge':>10}{'onnx':>10}   microseconds a node")
    for num_nodes in (1_000, 10_000, 100_000, 1_000_000):
        model = layered_model(num_nodes)
        times = [best_seconds(ENGINES[name], model, 2) for name in ("opforge", "onnx")]
        print(
            f"{num_nodes:9}"
            + "".join(f"{1e6 * each / num_nodes:10.2f}" for each in times)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models", nargs="*", type=Path, help="without any, the growing graphs"
    )
    parser.add_argument(
        "--dim",
        action="append",
        default=[],
        metavar="NAME=EXPR",
        help="such as total=past+seq",
    )
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    if arguments.models:
        compare(arguments.models, dict(each.split("=", 1) for each in arguments.dim))
    else:
        scale()


if __name__ == "__main__":
    main()
