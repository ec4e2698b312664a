"""Graphs that each grow in one way, for scale.py. All inputs are float32 matrices."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSETS = [helper.make_opsetid("", 21), helper.make_opsetid("local", 1)]
node = helper.make_node


def matrix(name: str, rows: str | int = "rows") -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [rows, 4])


def model(
    nodes: Iterable[onnx.NodeProto],
    outputs: Sequence[str],
    inputs: Sequence[onnx.ValueInfoProto] = (matrix("v0"),),
    constants: dict[str, np.ndarray] | None = None,
    functions: Sequence[onnx.FunctionProto] = (),
) -> onnx.ModelProto:
    graph = helper.make_graph(
        list(nodes),
        "scale",
        inputs,
        [onnx.ValueInfoProto(name=name) for name in outputs],
        [numpy_helper.from_array(a, name) for name, a in (constants or {}).items()],
    )
    return helper.make_model(
        graph, opset_imports=OPSETS, functions=functions, ir_version=10
    )


def link(i: int, op: str, *others: str, domain: str = "") -> onnx.NodeProto:
    return node(op, [f"v{i}", *others], [f"v{i + 1}"], domain=domain)


def names(stem: str, n: int) -> list[str]:
    return [f"{stem}{i}" for i in range(n)]


def own_symbols(n: int) -> list[onnx.ValueInfoProto]:
    return [matrix(f"x{i}", f"rows{i}") for i in range(n)]


def chain(n: int) -> onnx.ModelProto:
    steps = [("Add", "v0"), ("Gather", "order"), ("Transpose",), ("Transpose",)]
    nodes = (link(i, *steps[i % 4]) for i in range(n))
    return model(nodes, [f"v{n}"], [matrix("v0", 2)], {"order": np.array([1, 0])})


def unsorted(n: int) -> onnx.ModelProto:
    return model((link(i, "Max", "v0") for i in reversed(range(n))), [f"v{n}"])


def wide_input(n: int) -> onnx.ModelProto:
    inputs = [matrix(name) for name in names("x", n)]
    return model([node("Concat", names("x", n), ["y"], axis=0)], ["y"], inputs)


def wide_output(n: int) -> onnx.ModelProto:
    nodes = [
        node("Tile", ["v0", "repeats"], ["tall"]),
        node("Split", ["tall"], names("y", n), num_outputs=n),
    ]
    return model(nodes, names("y", n), constants={"repeats": np.array([n, 1])})


def fan_out(n: int) -> onnx.ModelProto:
    nodes = [node("Neg", ["v0"], [name]) for name in names("y", n)]
    return model([*nodes, node("Max", names("y", n), ["most"])], ["most"])


def constants(n: int) -> onnx.ModelProto:
    weights = {f"w{i}": np.full(4, i + 1, np.float32) for i in range(n)}
    nodes = (link(i, "Add", f"w{i}") for i in range(n))
    return model(nodes, [f"v{n}"], constants=weights)


def summed_symbols(n: int) -> onnx.ModelProto:
    nodes = (
        node("Concat", [f"x{i}", f"x{(i + 1) % n}"], [f"y{i}"], axis=0)
        for i in range(n)
    )
    return model(nodes, names("y", n), own_symbols(n))


def equal_symbols(n: int) -> onnx.ModelProto:
    nodes = (
        node("Concat", [f"x{i}", f"x{(i + 1) % n}"], [f"y{i}"], axis=1)
        for i in range(n)
    )
    return model(nodes, names("y", n), own_symbols(n))


def broadcast_symbols(n: int) -> onnx.ModelProto:
    nodes = (link(i, "Add", f"x{i}") for i in range(n))
    return model(nodes, [f"v{n}"], [matrix("v0"), *own_symbols(n)])


def data_dependent(n: int) -> onnx.ModelProto:
    return model((link(i, "NonZero") for i in range(n)), [f"v{n}"])


def branches(n: int) -> onnx.ModelProto:
    def branch(i: int, op: str) -> onnx.GraphProto:
        result = onnx.ValueInfoProto(name=f"{op}{i}")
        return helper.make_graph([node(op, [f"v{i}"], [result.name])], op, [], [result])

    nodes = [
        node("ReduceMax", ["v0"], ["most"], keepdims=0),
        node("Cast", ["most"], ["choice"], to=onnx.TensorProto.BOOL),
    ]
    for i in range(n):
        ways = {"then_branch": branch(i, "Neg"), "else_branch": branch(i, "Abs")}
        nodes.append(node("If", ["choice"], [f"v{i + 1}"], **ways))
    return model(nodes, [f"v{n}"])


def functions(n: int) -> onnx.ModelProto:
    bodies = [
        helper.make_function("local", name, ["v0"], ["v1"], [link(0, "Neg")], OPSETS)
        for name in names("F", n)
    ]
    nodes = (link(i, f"F{i}", domain="local") for i in range(n))
    return model(nodes, [f"v{n}"], functions=bodies)


def faults(n: int) -> onnx.ModelProto:
    weights = {f"w{i}": np.ones((5, 1), np.float32) for i in range(n)}
    nodes = (node("MatMul", ["v0", f"w{i}"], [f"y{i}"]) for i in range(n))
    return model(nodes, names("y", n), constants=weights)


@dataclass(frozen=True)
class Family:
    make: Callable[[int], onnx.ModelProto]
    largest: int
    runs: bool = True
    valid: bool = True


FAMILIES = {
    family.make.__name__: family
    for family in (
        Family(chain, 1_000_000),
        Family(unsorted, 100_000),
        Family(wide_input, 100_000),
        Family(wide_output, 100_000),
        Family(fan_out, 100_000),
        Family(constants, 100_000),
        Family(summed_symbols, 10_000),
        Family(equal_symbols, 10_000),
        Family(broadcast_symbols, 10_000),
        Family(data_dependent, 10_000, runs=False),
        Family(branches, 100_000, runs=False),
        Family(functions, 100_000, runs=False),
        Family(faults, 100_000, runs=False, valid=False),
    )
}
