"""Times each plumbing kernel, and some mathematical ones, beside NumPy, both called from Python.

Where NumPy would give a view, it is timed with the copy that makes it dense.
"""

import argparse
import functools
import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import opforge
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from opforge import ops

Array = NDArray[Any]
Call = Callable[[], Any]
Case = tuple[str, Call, Call]

# The side of a square input: 64, 65 thousand and 4 million elements.
SIDES = {"tiny": 8, "medium": 256, "large": 2048}
CHAIN_LENGTH = 100
onnx = ops.onnx
bind = functools.partial


class Inputs:
    """Seeded arrays of one size."""

    def __init__(self, side: int) -> None:
        self.side = side
        self.rng = np.random.default_rng(side)

    def __call__(self, dtype: str = "float32", *shape: int) -> Array:
        """Square unless `shape` is given, in which -1 makes up as many elements."""
        known = abs(int(np.prod(shape)))
        sizes = [self.side**2 // known if size < 0 else size for size in shape] or [
            self.side
        ] * 2
        if dtype == "bool":
            return self.rng.random(sizes) < 0.5
        return self.rng.uniform(1, 100, sizes).astype(dtype)


def ints(*values: int) -> Array:
    return np.array(values, np.int64)


def paired(
    name: str, ours: Callable[..., Any], theirs: Callable[..., Any], *xs: Array
) -> Case:
    return name, bind(ours, *xs), bind(theirs, *xs)


def elementwise_cases(make: Inputs) -> Iterator[Case]:
    for op, function, dtypes in [
        ("Add", np.add, "float32 float16 int8 int64"),
        ("Sub", np.subtract, "float64"),
        ("Mul", np.multiply, "float32 uint8 int64"),
        ("Div", np.divide, "float32 float64"),
        ("Div", np.floor_divide, "int32 int64"),
        ("Mod", np.mod, "int32 int64"),
        ("Equal", np.equal, "int64 int8"),
        ("Less", np.less, "float32 float64"),
        ("GreaterOrEqual", np.greater_equal, "int32"),
        ("And", np.logical_and, "bool"),
        ("Xor", np.logical_xor, "bool"),
        ("Not", np.logical_not, "bool"),
        ("Neg", np.negative, "float32"),
        ("Abs", np.abs, "float16 int64"),
        ("Floor", np.floor, "float32"),
    ]:
        for dtype in dtypes.split():
            inputs = [make(dtype) for _ in range(function.nin)]
            yield paired(f"{op} {dtype}", getattr(onnx, op), function, *inputs)
    for dtype in ("float32", "int64"):
        x, y, low, high = (
            make(dtype),
            make(dtype),
            np.array(20, dtype),
            np.array(70, dtype),
        )
        yield f"Max {dtype}", bind(onnx.Max, [x, y]), bind(np.maximum, x, y)
        yield paired(f"Clip {dtype}", onnx.Clip, np.ndarray.clip, x, low, high)
        yield paired(f"Mod fmod {dtype}", bind(onnx.Mod, fmod=1), np.fmod, x, y)
        yield paired(f"Where {dtype}", onnx.Where, np.where, make("bool"), x, y)
        yield paired(
            f"Where {dtype} scalar", onnx.Where, np.where, make("bool"), x, low
        )
        yield paired(f"Less {dtype} scalar", onnx.Less, np.less, x, low)
    for dtype in ("int32", "int64"):
        seven = np.array(7, dtype)
        yield paired(
            f"Div {dtype} scalar", onnx.Div, np.floor_divide, make(dtype), seven
        )


def broadcast_cases(make: Inputs) -> Iterator[Case]:
    n = make.side
    for name, left, right in [
        ("scalar", (n, n), (1,)),
        ("row", (n, n), (n,)),
        ("column", (n, n), (n, 1)),
        ("outer", (n, 1), (1, n)),
        ("short rows", (-1, 3), (3,)),
        ("short columns", (n * n // 4, 4), (n * n // 4, 1)),
        ("short blocks", (n * n // 4, 2, 2), (n * n // 4, 1, 2)),
    ]:
        yield paired(
            f"Add {name}", onnx.Add, np.add, make("f4", *left), make("f4", *right)
        )


def cast_cases(make: Inputs) -> Iterator[Case]:
    for source, targets in [
        ("float32", "float16 float64 int32 int64 uint8 bool"),
        ("float64", "float32 float16 int64"),
        ("float16", "float32"),
        ("int64", "int32 float32 float64 bool"),
        ("int32", "int64 float32"),
        ("uint8", "float32"),
        ("bool", "float32 int64"),
    ]:
        x = make(source)
        for to in map(np.dtype, targets.split()):
            yield (
                f"Cast {source} to {to}",
                bind(onnx.Cast, x, to=to),
                bind(x.astype, to),
            )


def layout_cases(make: Inputs) -> Iterator[Case]:
    n, x = make.side, make()
    for name, y, perm in [
        *[(dtype, make(dtype), [1, 0]) for dtype in ("uint8", "float32", "float64")],
        ("heads", make("f4", -1, 4, n // 8), [1, 0, 2]),
        ("channels last", make("f4", 3, -1), [1, 0]),
        ("channels first", make("uint8", -1, 3), [1, 0]),
        ("reversed", make("f4", -1, 4, n // 4), [2, 1, 0]),
    ]:
        yield (
            f"Transpose {name}",
            bind(onnx.Transpose, y, perm=perm),
            y.transpose(perm).copy,
        )
    for name, start, end, step in [
        ("half", 0, n // 2, 1),
        ("step", 0, n, 2),
        ("back", n, -n, -1),
    ]:
        bounds = [ints(value) for value in (start, end, 1, step)]
        yield f"Slice {name}", bind(onnx.Slice, x, *bounds), x[:, start:end:step].copy
    for name, y, axis in [
        ("rows", x, 0),
        ("columns", x, 1),
        ("pairs", make("f4", -1, 1), 1),
    ]:
        parts = [y, y.copy()]
        yield (
            f"Concat {name}",
            bind(onnx.Concat, parts, axis=axis),
            bind(np.concatenate, parts, axis),
        )
    halves = np.split(x, 2, 1)
    yield (
        "Split",
        bind(onnx.Split, x, axis=1, num_outputs=2),
        lambda: [h.copy() for h in halves],
    )
    for name, y in [("row", make("f4", n)), ("column", make("f4", n, 1))]:
        yield (
            f"Expand {name}",
            bind(onnx.Expand, y, ints(n, n)),
            np.broadcast_to(y, (n, n)).copy,
        )
    yield paired("Tile", onnx.Tile, np.tile, make("f4", n // 2, n // 2), ints(2, 2))
    for mode in ("constant", "reflect", "edge"):
        ours = bind(onnx.Pad, x, ints(2, 2, 2, 2), mode=mode)
        yield f"Pad {mode}", ours, bind(np.pad, x, 2, mode=mode)
    one = np.ones(1, np.float32)
    yield (
        "ConstantOfShape",
        bind(onnx.ConstantOfShape, ints(n, n), value=one),
        bind(np.ones, (n, n), "f4"),
    )
    for dtype in ("int64", "int32", "float32"):
        bounds = [np.array(value, dtype) for value in (0, n * n, 1)]
        yield (
            f"Range {dtype}",
            bind(onnx.Range, *bounds),
            bind(np.arange, n * n, dtype=dtype),
        )


def selection_cases(make: Inputs) -> Iterator[Case]:
    x = make()
    for name, y in [
        ("dense", make("bool")),
        ("dense flat", make("bool", -1)),
        ("sparse flat", make("f4", -1) < 1.1),
        ("float32", np.floor(x / 50)),
    ]:
        yield paired(f"NonZero {name}", onnx.NonZero, np.ndarray.nonzero, y)
    for axis, mask in [
        (None, make("bool", -1)),
        *[(a, make("bool", make.side)) for a in (0, 1)],
    ]:
        ours = bind(onnx.Compress, x, mask, axis=axis)
        yield f"Compress axis {axis}", ours, bind(x.compress, mask, axis)


def reduction_cases(make: Inputs) -> Iterator[Case]:
    for op, function, dtypes in [
        ("ReduceSum", np.add, "float32 float16 int64"),
        ("ReduceProd", np.multiply, "int64"),
        ("ReduceMax", np.maximum, "float32 uint8 bool"),
        ("ReduceMin", np.minimum, "float64 int64"),
    ]:
        for dtype in dtypes.split():
            x = make(dtype) if dtype != "float16" else make(dtype) / 8192
            for axes in [(0,), (1,), (0, 1)]:
                ours = bind(getattr(onnx, op), x, ints(*axes), keepdims=0)
                yield f"{op} {dtype} axes {axes}", ours, bind(function.reduce, x, axes)
    for axis in (0, 1):
        x = make("f4", -1, 3)
        yield (
            f"ReduceSum short rows axis {axis}",
            bind(onnx.ReduceSum, x, ints(axis), keepdims=0),
            bind(x.sum, axis),
        )
        for x in (make(), make("int64")):
            yield (
                f"CumSum {x.dtype} axis {axis}",
                bind(onnx.CumSum, x, np.array(axis)),
                bind(x.cumsum, axis),
            )


def math_cases(make: Inputs) -> Iterator[Case]:
    x = make() / 25
    for op, function in [
        ("Exp", np.exp),
        ("Log", np.log),
        ("Cos", np.cos),
        ("Tanh", np.tanh),
        ("Sqrt", np.sqrt),
    ]:
        yield paired(op, getattr(onnx, op), function, x)
    yield paired("Pow", onnx.Pow, np.power, x, x)
    yield paired("Sigmoid", onnx.Sigmoid, lambda y: 1 / (1 + np.exp(-y)), x)
    yield "ArgMax", bind(onnx.ArgMax, x, axis=1, keepdims=0), bind(x.argmax, 1)
    yield paired(
        "MatMul", onnx.MatMul, np.matmul, make("f4", -1, 64), make("f4", 64, 40)
    )


def chain_cases(make: Inputs) -> Iterator[Case]:
    """Many nodes in one run, which leaves out the cost of a call from Python."""
    x = make()
    for op, inputs, function in [
        ("Add", ["x"], lambda y: y + x),
        ("Neg", [], np.negative),
        ("Transpose", [], lambda y: y.T.copy()),
        ("Slice", ["last", "before", "last", "last"], lambda y: y[:, ::-1].copy()),
        ("ReduceMax", ["last"], lambda y: y.max(-1, keepdims=True)),
    ]:
        names = ["x", *(f"y{i}" for i in range(CHAIN_LENGTH))]
        nodes = [
            helper.make_node(op, [a, *inputs], [b])
            for a, b in itertools.pairwise(names)
        ]
        graph = helper.make_graph(
            nodes,
            "chain",
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, x.shape)],
            [helper.make_tensor_value_info(names[-1], TensorProto.FLOAT, None)],
            [
                numpy_helper.from_array(ints(-1), "last"),
                numpy_helper.from_array(ints(-9999), "before"),
            ],
        )
        session = opforge.Session(opforge.load(helper.make_model(graph)), threads=1)
        yield f"Chain of {op}", bind(run_chain, session, x), bind(repeat, function, x)


def run_chain(session: opforge.Session, x: Array) -> Any:
    return session.run({"x": x}).popitem()[1]


def repeat(function: Any, x: Array) -> Array:
    for _ in range(CHAIN_LENGTH):
        x = function(x)
    return x


FAMILIES = [
    elementwise_cases,
    broadcast_cases,
    cast_cases,
    layout_cases,
    selection_cases,
    reduction_cases,
    math_cases,
]


def seconds_per_call(call: Call, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def best_seconds(calls: tuple[Call, Call], rounds: int) -> list[float]:
    """The calls take turns of about a millisecond, so that noise falls on both."""
    repeats = [1 + int(1e-3 / seconds_per_call(call, 2)) for call in calls]
    samples = [list(map(seconds_per_call, calls, repeats)) for _ in range(rounds)]
    return [min(column) for column in zip(*samples, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="part of a case's name")
    args = parser.parse_args()
    ops.set_threads(args.threads)
    rows: dict[str, list[list[float]]] = {}
    for side in SIDES.values():
        for family in FAMILIES:
            for name, ours, theirs in family(Inputs(side)):
                if args.only in name:
                    np.testing.assert_allclose(
                        ours(), theirs(), rtol=0.1 if "float16" in name else 0.01
                    )
                    rows.setdefault(name, []).append(
                        best_seconds((ours, theirs), args.rounds)
                    )

    print(
        f"{'microseconds':34}"
        + "".join(f"{size:>10}{'NumPy':>10}{'ratio':>7}" for size in SIDES)
    )
    for name, row in rows.items():
        print(
            f"{name:34}"
            + "".join(f"{a * 1e6:10.2f}{b * 1e6:10.2f}{b / a:7.2f}" for a, b in row)
        )
    for column, size in enumerate(SIDES):
        ratios = [row[column][1] / row[column][0] for row in rows.values()]
        print(
            f"{size}: geometric mean {statistics.geometric_mean(ratios):.2f}x NumPy, "
            f"worst {min(ratios):.2f}x, {sum(r < 1 for r in ratios)} of {len(ratios)} slower"
        )
    print(f"\nnanoseconds a node, in a chain of {CHAIN_LENGTH} on tiny inputs")
    for name, ours, theirs in chain_cases(Inputs(SIDES["tiny"])):
        np.testing.assert_allclose(ours(), theirs(), rtol=1e-5)
        a, b = (
            t * 1e9 / CHAIN_LENGTH for t in best_seconds((ours, theirs), args.rounds)
        )
        print(f"{name:34}{a:10.0f}{b:10.0f}{b / a:7.2f}")


if __name__ == "__main__":
    main()
