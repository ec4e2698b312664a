"""What the provider claims, and what it leaves to ONNX Runtime."""

import collections
import json

import numpy as np
import onnxruntime
import pytest
from fusion_graphs import parse
from with_provider import (
    check,
    floats,
    graph_feeds,
    indices,
    layer,
    needs_loops,
    needs_provider,
    network,
    session_of,
)

pytestmark = needs_provider


def executed_ops(made, claim, feeds, folder):
    """The ops that ONNX Runtime runs itself, after its own fusions."""
    session = session_of(
        made, claim, enable_profiling=True, profile_file_prefix=str(folder / "profile")
    )
    session.run(None, feeds)
    with open(session.end_profiling(), encoding="utf-8") as file:
        events = [event.get("args", {}) for event in json.load(file)]
    return collections.Counter(
        each["op_name"]
        for each in events
        if each.get("provider") == "CPUExecutionProvider"
    )


def test_an_indexing_model_is_one_part(tmp_path):
    made = network(
        f"{layer('x', 'a')} p = MatMul(a, w)  h = Relu(p) {layer('h', 'b')} y = Tanh(b)",
        w=floats(32, 32) / 8,
    )
    feeds = graph_feeds(50, 400)
    assert len(check(made, feeds, graph_feeds(7, 0), graph_feeds(1, 1))) == 1
    assert executed_ops(made, "faster", feeds, tmp_path) == {}


def test_regions_are_claimed_around_a_node_that_has_no_kernel():
    made = network(f"{layer('x', 'a')} h = Hardmax(a) {layer('h', 'y')}")
    first, second = sorted(check(made, graph_feeds(50, 400)), key=lambda p: "y" in p)
    assert {"a_rows", "a_sizes", "a_index", "a_zeros", "a"} <= first
    assert {"y_rows", "y_sizes", "y_index", "y_zeros", "y"} <= second
    assert "h" not in first | second


@pytest.mark.parametrize("edges", [400, 1, 0])
def test_two_parts_share_one_expanded_index(edges):
    made = network(
        f"""{layer("x", "a")} h = Hardmax(a)  rows = Gather(h, src)
        y = ScatterElements <reduction = "max"> (h, a_index, rows)"""
    )
    assert len(check(made, graph_feeds(50, edges))) == 2


@pytest.mark.parametrize("last_differs", [False, True])
def test_a_constant_index_that_repeats_along_its_rows(last_differs):
    index = np.repeat(indices(50, 400, 1), 32, axis=1)
    index[-1, -1] -= last_differs
    made = parse(
        """g (float[400, 32] x) => (float[50, 32] y) {
          y = ScatterElements <reduction = "add"> (ones, index, x) }""",
        ones=np.ones((50, 32), np.float32),
        index=index,
    )
    assert check(made, {"x": floats(400, 32)}) == [{"y"}]


@pytest.mark.parametrize("rows", [100, 20_000], ids=["copied", "read in place"])
def test_pooled_embeddings_are_claimed_before_a_dense_layer(rows):
    made = parse(
        """g (int64[b, s] ids, float[b, s, 1] mask) => (float[b, b] y) {
          rows = Gather(table, ids)  kept = Mul(rows, mask)
          pooled = ReduceSum <keepdims = 0> (kept, one)
          other = Transpose(pooled)  y = MatMul(pooled, other) }""",
        table=floats(rows, 32),
        one=[1],
    )
    feeds = {"ids": indices(rows, 6, 9), "mask": floats(6, 9, 1)}
    assert check(made, feeds) == [{"rows", "kept", "pooled"}]


def test_lookups_that_meet_in_one_table_are_claimed():
    made = network(
        "h = Hardmax(x)  a = Gather(h, src)  b = Gather(h, dst)  y = Sub(a, b)"
    )
    assert check(made, graph_feeds(50, 400)) == [{"a", "b", "y"}]


@needs_loops
def test_a_loop_is_claimed_with_its_sequence():
    made = parse(
        """g (int64[n] ids, int64[k] offsets, int64 bags) => (float[?, ?] y) {
          none = SequenceEmpty()
          all = Loop <body = bag (int64 i, bool go, seq(float) old) => (bool on, seq(float) new) {
            on = Identity(go)  at = Unsqueeze(i, zero)  next = Add(at, one)
            start = Gather(offsets, at)  end = Gather(offsets, next)
            some = Slice(ids, start, end)  rows = Gather(table, some)
            sum = ReduceSum(rows, zero)  new = SequenceInsert(old, sum) }> (bags, yes, none)
          pooled = ConcatFromSequence <axis = 0> (all)
          y = Hardmax(pooled) }""",
        table=floats(20_000, 32),
        zero=[0],
        one=[1],
        yes=True,
    )
    feeds = {"ids": indices(20_000, 9), "offsets": [0, 4, 4, 9], "bags": np.array(3)}
    assert check(made, feeds) == [{"none", "all", "pooled"}]


def test_a_sequence_that_leaves_the_graph_is_not_claimed():
    made = parse(
        """g (float[n] x) => (seq(float) y) { a = Relu(x)  y = SequenceConstruct(a, a) }"""
    )
    assert check(made, {"x": floats(3)}, claim="all") == [{"a"}]


ENCODER = """
  words = Gather(vocabulary, ids)  kinds = Gather(types, type_ids)
  sum = Add(words, kinds)  h = LayerNormalization(sum, bias, bias)
  q = MatMul(h, w)  k = Transpose <perm = [0, 2, 1]> (h)  scores = MatMul(q, k)
  weights = Softmax(scores)  mixed = MatMul(weights, h)
  wide = MatMul(mixed, w)  biased = Add(wide, bias)
  scaled = Div(biased, root)  erf = Erf(scaled)  gate = Add(erf, unit)
  gated = Mul(biased, gate)  gelu = Mul(gated, half)
  residual = Add(gelu, h)  z = LayerNormalization(residual, bias, bias)
"""


@pytest.mark.parametrize(
    ("ending", "claimed"),
    [
        ("y = ReduceMean(z, one)", []),
        (
            """shape = Shape(z)  column = Unsqueeze(type_ids, two)  index = Expand(column, shape)
            y = ScatterElements <axis = 1, reduction = "add"> (z, index, z)""",
            [{"shape", "column", "index", "y"}],
        ),
    ],
    ids=["mean", "scatter"],
)
def test_a_transformer_keeps_its_fusions(ending, claimed, tmp_path):
    made = parse(
        f"g (int64[b, s] ids, int64[b, s] type_ids) => (float[?, ?, ?] y) {{ {ENCODER} {ending} }}",
        vocabulary=floats(100, 32),
        types=floats(2, 32),
        bias=floats(32),
        w=floats(32, 32) / 8,
        root=np.float32(2**0.5),
        unit=np.float32(1),
        half=np.float32(0.5),
        one=[1],
        two=[2],
    )
    feeds = {"ids": indices(100, 2, 9), "type_ids": indices(2, 2, 9)}
    assert check(made, feeds) == claimed
    ours, theirs = (executed_ops(made, c, feeds, tmp_path) for c in ("faster", None))
    assert theirs["BiasGelu"] == 1
    assert set(theirs - ours) <= {"Shape", "Unsqueeze", "Expand", "ScatterElements"}
    assert not ours - theirs


def test_the_activation_stays_with_its_convolution(tmp_path):
    made = parse(
        """g (float[n, 8, 4, 4] x, int64[n, 1] to) => (float[n, 8, 4, 4] y) {
          c = Conv(x, w)  r = Relu(c)  y = ScatterND <reduction = "add"> (x, to, r) }""",
        w=floats(8, 8, 1, 1),
    )
    feeds = {"x": floats(5, 8, 4, 4), "to": indices(5, 5, 1)}
    assert check(made, feeds) == [{"y"}]
    assert "Relu" not in executed_ops(made, "faster", feeds, tmp_path)


@pytest.mark.parametrize(
    "body",
    [
        "a = Relu(x)  y = Add(a, x)",
        "first = Gather(x, one)  y = Add(first, x)",
        """d = QuantizeLinear(x, scale)  e = DequantizeLinear(d, scale)  g = Gather(e, src)
        q = QuantizeLinear(g, scale)  y = DequantizeLinear(q, scale)""",
    ],
    ids=["no indexing", "one row", "quantized"],
)
def test_nothing_is_claimed_where_nothing_is_gained(body):
    made = network(body, scale=np.float32(0.1))
    assert check(made, graph_feeds(50, 400)) == []


@pytest.mark.parametrize(
    "level", ["ORT_DISABLE_ALL", "ORT_ENABLE_BASIC", "ORT_ENABLE_ALL"]
)
def test_constant_nodes_and_every_level_of_optimization(level):
    made = network(
        f"k = Constant <value = float {{2}}> ()  h = Mul(x, k) {layer('h', 'y')}"
    )
    feeds = graph_feeds(50, 400)
    level = getattr(onnxruntime.GraphOptimizationLevel, level)
    ours = session_of(made, graph_optimization_level=level).run(None, feeds)
    np.testing.assert_array_equal(ours, session_of(made, None).run(None, feeds))
