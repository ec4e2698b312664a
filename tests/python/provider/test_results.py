"""With the provider, a session gives what it gives without."""

import numpy as np
import onnx
import onnxruntime
import opforge.onnxruntime
import pytest
from command import NODE_TESTS
from fusion_graphs import MessagePassing, parse
from onnx import numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as errors
from with_provider import (
    check,
    floats,
    graph_feeds,
    indices,
    layer,
    needs_loops,
    needs_provider,
    network,
    parts_of,
    session_of,
)

pytestmark = needs_provider

# ONNX Runtime lacks the newest opsets, and kernels for some types.
CANNOT_LOAD = (errors.Fail, errors.InvalidGraph, errors.NotImplemented)


def tensors_in(folder, kind, declared):
    paths = [folder / f"test_data_set_0/{kind}_{i}.pb" for i in range(len(declared))]
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def is_of_numpy_tensors(graph):
    return all(
        value.type.tensor_type.elem_type in {*range(1, 14)} - {onnx.TensorProto.STRING}
        for value in (*graph.input, *graph.output)
    )


def test_onnx_node_tests():
    """Those that have a kernel in opforge, and that ONNX Runtime can load."""
    passed, failed, ops = 0, [], set()
    for folder in sorted(NODE_TESTS.iterdir()):
        made = onnx.load(folder / "model.onnx")
        if "expanded" in folder.name or not is_of_numpy_tensors(made.graph):
            continue
        try:
            session = session_of(made, "all")
        except CANNOT_LOAD:
            with pytest.raises(CANNOT_LOAD):
                session_of(made, None)
            continue
        claimed = {
            op for part in opforge.onnxruntime.claimed(session) for _, op in part
        }
        if not claimed:
            continue
        names = [value.name for value in made.graph.input]
        feeds = dict(zip(names, tensors_in(folder, "input", names), strict=True))
        expected = tensors_in(folder, "output", made.graph.output)
        try:
            for ours, theirs in zip(session.run(None, feeds), expected, strict=True):
                np.testing.assert_allclose(ours, theirs, 1e-3, 1e-7, strict=True)
        except AssertionError:
            failed.append(folder.name)
        passed += 1
        ops |= claimed
    assert failed == []
    assert passed > 500
    assert {
        "Gather",
        "GatherND",
        "GatherElements",
        "ScatterND",
        "ScatterElements",
    } <= ops


@pytest.mark.parametrize("seed", range(40))
def test_random_graph_networks(seed):
    graph = MessagePassing(seed)
    while graph.dtype != np.float32:
        graph = MessagePassing(seed := seed + 1000)
    made = graph.model()
    # Another node in the middle cuts the graph into parts.
    middle = made.graph.node[len(made.graph.node) // 2]
    cut = onnx.helper.make_node("Dropout", ["uncut"], [middle.output[0]])
    if middle.op_type in ("Add", "Sub", "Mul", "Gather", "Relu", "ScatterND"):
        middle.output[0] = "uncut"
        made.graph.node.insert(len(made.graph.node) // 2 + 1, cut)
    plain = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    ours = session_of(made, threads=2, graph_optimization_level=plain)
    theirs = session_of(made, None, graph_optimization_level=plain)
    for sizes in [(40, 700), (3, 0)]:
        feeds = graph.feeds(*sizes)
        for found, expected in zip(
            ours.run(None, feeds), theirs.run(None, feeds), strict=True
        ):
            # Rounding may tip a huge number, and the two treat NaN differently.
            tame = (np.abs(expected) < 1e3) & ~np.isnan(found)
            assert found.shape == expected.shape
            np.testing.assert_allclose(found[tame], expected[tame], 1e-2, 1e-3)


@pytest.mark.parametrize("middle", ["Relu", "Hardmax"], ids=["one part", "two parts"])
def test_axes_of_one_name_may_differ(middle):
    body = f"{layer('x', 'a')} h = {middle}(a) {layer('h', 'y')}"
    runs = [graph_feeds(50, 400), graph_feeds(50, 50), graph_feeds(9, 2)]
    runs.append(runs[0] | {"dst": [3]})
    assert check(network(body, nodes="n", edges="n"), *runs)


def test_a_shape_that_crosses_a_boundary_may_belie_the_names():
    made = parse(
        """g (float[n, 4] x, float[n, 4] u, int64[?, 1] to) => (float[?, ?] y, float[?, ?] z) {
          shape = Shape(x)  zeros = ConstantOfShape(shape)  z = Hardmax(zeros)
          ones = Expand(unit, shape)  v = Hardmax(u)
          y = ScatterND <reduction = "add"> (ones, to, v) }""",
        unit=np.float32(1),
    )
    runs = [
        {"x": floats(rows, 4), "u": floats(6, 4), "to": indices(3, 6, 1)}
        for rows in (6, 3, 11)
    ]
    assert check(made, *runs) == [{"ones", "y"}]


def test_a_name_that_one_axis_needs_to_be_1_does_not_make_an_index_repeat():
    made = parse(
        """g (float[e, 4] u, int64[e, n] i, float[n] s) => (float[] y, int64[] z, float[] t) {
          t = Squeeze(s, zero)  shape = Shape(u)  index = Expand(i, shape)
          z = BitwiseNot(index)
          y = ScatterElements <reduction = "add"> (table, index, u) }""",
        table=floats(70_000, 4),
        zero=[0],
    )
    assert check(made, {"u": floats(6, 4), "i": indices(9, 6, 4), "s": floats(1)}) == [
        {"y"}
    ]


@pytest.mark.parametrize("stale", [[7, 32], ["a", "b", "c"]])
def test_a_stored_shape_may_be_stale(stale):
    made = parse(
        """g (float[n, 32] x, int64[?] shape, int64[e, 1] to) => (float[?, ?] y) {
          r = Reshape(x, shape)  h = com.microsoft.QuickGelu(r)  rows = GatherND(h, to)
          y = ScatterND <reduction = "add"> (h, to, rows) }"""
    )
    made.opset_import.add(domain="com.microsoft", version=1)
    made.graph.output[0].type.tensor_type.ClearField("shape")
    made.graph.value_info.append(onnx.helper.make_tensor_value_info("h", 1, stale))
    assert check(made, {"x": floats(5, 32), "shape": [5, 32], "to": indices(5, 9, 1)})


def test_an_input_replaces_its_default():
    made = network(layer("x", "y"), x=floats(50, 32))
    feeds = graph_feeds(50, 400)
    assert check(made, feeds | {"x": -feeds["x"]}, {"src": [1], "dst": [2]})


def test_weights_in_another_file(tmp_path):
    made = parse(
        """g (int64[b, s] ids) => (float[b, 32] y) {
          rows = Gather(table, ids)  sum = ReduceSum <keepdims = 0> (rows, one)  y = MatMul(sum, w) }""",
        table=floats(20_000, 32),
        w=floats(32, 32),
        one=[1],
    )
    onnx.save(made, tmp_path / "m.onnx", save_as_external_data=True)
    assert check(tmp_path / "m.onnx", {"ids": indices(20_000, 4, 9)})


def test_a_misaligned_input():
    feeds = graph_feeds(50, 400)
    bytes_after_one = b"\0" + feeds["x"].tobytes()
    feeds["x"] = np.frombuffer(bytes_after_one, np.float32, offset=1).reshape(50, 32)
    assert check(network(layer("x", "y")), feeds)


@pytest.mark.parametrize("opset", [11, 18])
def test_the_mean_of_nothing_is_zero(opset):
    mean = "<axes = [1]> (rows)" if opset < 18 else "(rows, one)"
    made = parse(
        f"""g (int64[b, s] ids) => (float[b, 1, 32] y) {{
          rows = Gather(table, ids)  y = ReduceMean {mean} }}""",
        opset,
        table=floats(100, 32),
        one=[1],
    )
    runs = [{"ids": indices(100, *shape)} for shape in [(3, 5), (3, 0)]]
    assert check(made, *runs) == [{"rows", "y"}]


@needs_loops
def test_the_mean_of_an_empty_bag_is_zero():
    made = parse(
        """g (int64[n] ids, int64[5] offsets) => (float[4, 32] y) {
          y = Loop <body = bag (int64 i, bool go) => (bool on, float[32] mean) {
            on = Identity(go)  at = Unsqueeze(i, zero)  next = Add(at, one)
            start = Gather(offsets, at)  end = Gather(offsets, next)
            some = Slice(ids, start, end)  rows = Gather(table, some)
            mean = ReduceMean <keepdims = 0> (rows, zero) }> (bags, yes) }""",
        table=floats(100, 32),
        zero=[0],
        one=[1],
        bags=4,
        yes=True,
    )
    runs = [
        {"ids": indices(100, 9), "offsets": offsets}
        for offsets in ([0, 4, 4, 9, 9], [0, 6, 2, 3, 20])
    ]
    assert check(made, *runs) == [{"y"}]


@pytest.mark.parametrize(
    ("node", "x"),
    [
        ("y = Slice(x, last, far, zero, last)", floats(5)),
        ("a = NonZero(x)  y = Cast <to = 1> (a)", np.ones((), np.float32)),
        ("a = Cast <to = 2> (x)  y = Cast <to = 1> (a)", np.float32([-1, 300])),
        ("y, at = TopK <sorted = 0> (x, four)", np.float32([1, 5, 2, 9, 7, 3])),
        (
            "a = Cast <to = 6> (x)  b = ReduceMean(a)  y = Cast <to = 1> (b)",
            np.float32([2**30] * 4),
        ),
        ("y = Clip(x)", np.float32([np.inf, 1])),
        ("y = Relu(x)", np.float32([np.nan, -1])),
    ],
)
def test_where_opforge_and_onnx_runtime_might_differ(node, x):
    made = parse(
        f"g (float{list(x.shape) or ''} x) => (float[] y) {{ {node} }}",
        last=[-1],
        four=[4],
        far=[2**63 - 1],
        zero=[0],
    )
    check(made, {"x": x}, claim="all")


@pytest.mark.parametrize(
    ("node", "a", "b"),
    [
        ("y = Concat <axis = 0> (a, b)", floats(0, 0), floats(2, 4)),
        (
            "i = Cast <to = 7> (b)  y = GatherND <batch_dims = 1> (a, i)",
            floats(1, 3),
            np.ones((4, 1), np.float32),
        ),
    ],
)
def test_sizes_that_only_onnx_runtime_accepts(node, a, b):
    made = parse(f"g (float[p, q] a, float[r, s] b) => (float[] y) {{ {node} }}")
    check(made, {"a": a, "b": b}, claim="all")


def test_a_local_function():
    made = network("y = local.Layer(x, src, column)")
    made.opset_import.add(domain="local", version=1)
    made.functions.append(
        onnx.parser.parse_function(
            f"""<domain: "local", opset_import: ["": 18]>
            Layer (x, src, column) => (y) {{ {layer("x", "y")} }}"""
        )
    )
    assert len(check(made, graph_feeds(50, 400))) == 1


def test_strings_are_left_to_onnx_runtime():
    made = parse(
        "g (string[n] x, int64[k] i) => (string[k] y) { j = Abs(i)  y = Gather(x, j) }"
    )
    session = session_of(made, "all")
    assert parts_of(session) == [{"j"}]
    feeds = {"x": np.array(["a", "bc"], object), "i": [-1, 0]}
    assert session.run(None, feeds)[0].tolist() == ["bc", "a"]
