"""Subgraphs, sequences, optionals and functions in a Session, beside ONNX Runtime."""

import signal

import numpy as np
import onnx
import onnxruntime
import opforge
import pytest
from command import NODE_TESTS
from onnx import numpy_helper
from test_fusion import floats, parse


def assert_same(ours, theirs):
    if isinstance(theirs, list):
        assert isinstance(ours, list)
        for mine, other in zip(ours, theirs, strict=True):
            assert_same(mine, other)
    elif theirs is None:
        assert ours is None
    else:
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6, strict=True)


def check(made, **feeds):
    expected = onnxruntime.InferenceSession(made.SerializeToString()).run(None, feeds)
    for fuse in (False, True):
        session = opforge.Session(opforge.load(made), fuse=fuse)
        for _ in range(2):
            assert_same(list(session.run(feeds).values()), expected)


def read_value(path, declared):
    kind = declared.type.WhichOneof("value")
    proto, convert = {
        "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
        "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
        "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
    }[kind]
    return convert(proto.FromString(path.read_bytes()))


@pytest.mark.parametrize(
    "folder",
    [
        folder
        for stem in (
            "if",
            "loop",
            "scan",
            "sequence",
            "optional",
            "split_to",
            "identity",
        )
        for folder in sorted(NODE_TESTS.glob(f"test_{stem}*"))
    ],
    ids=lambda folder: folder.name,
)
def test_onnx_node_tests(folder):
    made = onnx.load(folder / "model.onnx")
    data = folder / "test_data_set_0"
    feeds = {
        each.name: read_value(data / f"input_{i}.pb", each)
        for i, each in enumerate(made.graph.input)
    }
    outputs = opforge.Session(opforge.load(made)).run(feeds)
    for i, each in enumerate(made.graph.output):
        assert_same(outputs[each.name], read_value(data / f"output_{i}.pb", each))


@pytest.mark.parametrize("trips", [0, 1, 4])
def test_nested_loops_read_values_from_around_them(trips):
    made = parse(
        """g (float[3] x, int64 trips) => (float[?] y, float[?, 3] steps) {
      twice = Add(x, x)
      y, steps = Loop <body = outer (int64 i, bool go, float[?] v) => (bool on, float[?] w, float[3] s) {
        on = Identity(go)
        s = Loop <body = inner (int64 j, bool go2, float[3] a) => (bool on2, float[3] b) {
          on2 = Identity(go2)  b = Add(a, twice) }> (i, yes, x)
        w = Concat <axis = 0> (v, s) }> (trips, yes, x) }""",
        yes=True,
    )
    check(made, x=floats(3), trips=np.array(trips))


def test_a_loop_ends_when_its_condition_fails_and_may_swap_what_it_carries():
    made = parse(
        """g (float a, float b) => (float p, float q, int64[?] seen) {
      p, q, seen = Loop <body = body (int64 i, bool go, float u, float v) => (bool on, float v2, float sum, int64 k) {
        v2 = Identity(v)  sum = Add(u, v)  on = Less(sum, limit)  k = Identity(i) }> ("", yes, a, b) }""",
        yes=True,
        limit=np.float32(100),
    )
    check(made, a=np.array(1, "f"), b=np.array(1, "f"))


def test_a_scan_follows_its_axes_and_directions():
    made = parse("""g (float[2] start, float[2, t] xs) => (float[2] total, float[2, t] sums) {
      total, sums = Scan <num_scan_inputs = 1, scan_input_axes = [-1], scan_input_directions = [1],
                          scan_output_axes = [1], scan_output_directions = [1],
        body = body (float[2] s, float[2] x) => (float[2] next, float[2] out) {
          next = Add(s, x)  out = Neg(next) }> (start, xs) }""")
    check(made, start=floats(2), xs=floats(2, 5))


def test_changing_a_sequence_leaves_its_other_readers_alone():
    made = parse(
        """g (seq(float[]) s, float[2] x) => (seq(float[]) longer, seq(float[]) shorter, int64 length) {
      longer = SequenceInsert(s, x, before_last)  shorter = SequenceErase(s)
      length = SequenceLength(s) }""",
        before_last=-1,
    )
    check(made, s=[floats(1), floats(3, 2)], x=floats(2))


def test_items_that_come_out_share_no_memory_with_inputs():
    made = parse("g (float[2] x) => (seq(float[]) y) { y = SequenceConstruct(x, x) }")
    x = floats(2)
    first, second = opforge.Session(opforge.load(made)).run({"x": x})["y"]
    assert not np.shares_memory(first, x)
    assert not np.shares_memory(first, second)


def test_functions_take_attributes_and_call_each_other():
    made = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 18, "my": 1]>
      g (float[n, 2] x, bool c) => (float[?, ?] y, float[n, 2] same, float[n, 2] z) {
        y, same = my.Join <along = 1> (x, c)  z = my.Twice(same) }
      <domain: "my", opset_import: ["": 18, "my": 1]>
      Join <along> (a, c) => (joined, b) {
        b = Identity(a)
        d = If <then_branch = t () => (float[?, ?] p) { p = my.Twice(a) },
                else_branch = e () => (float[?, ?] q) { q = Neg(a) }> (c)
        joined = Concat <axis: int = @along> (a, d) }
      <domain: "my", opset_import: ["": 18]> Twice (a) => (b) { b = Add(a, a) }""")
    for c in (True, False):
        check(made, x=floats(3, 2), c=np.array(c))


@pytest.mark.parametrize(
    ("text", "feeds", "message"),
    [
        (
            "g (seq(float[]) s, int64 i) => (float y) { y = SequenceAt(s, i) }",
            {"s": [floats(1)], "i": 1},
            "position 1 is out of range for a sequence of 1 item",
        ),
        (
            "g (seq(float[]) s) => (float[?] y) { y = ConcatFromSequence <axis = 0> (s) }",
            {"s": [floats(1, 2), floats(1, 3)]},
            r"item 1 is \[1, 3\] and item 0 is \[1, 2\]",
        ),
        (
            "g (optional(float[1]) o) => (float[1] y) { y = OptionalGetElement(o) }",
            {"o": None},
            "the optional is empty",
        ),
        (
            "g (seq(float[2]) s) => (int64 y) { y = SequenceLength(s) }",
            {"s": [floats(2), floats(3)]},
            "input 's' is sequence",
        ),
        (
            """g (float[2] x, int64 n) => (float[?] y) {
              y = Loop <body = b (int64 i, bool go) => (bool on, float e) {
                on = Identity(go)  e = Gather(x, i) }> (n, "") }""",
            {"x": floats(2), "n": 3},
            r"node 'y' \(Loop\): iteration 2: node .* \(Gather\): indices = 2 is out of range",
        ),
    ],
)
def test_an_error_names_its_cause(text, feeds, message):
    with pytest.raises(opforge.InvalidError, match=message):
        opforge.Session(opforge.load(parse(text))).run(feeds)


def test_an_op_without_a_kernel_is_found_inside_a_subgraph():
    made = parse("""g (float[1, 1, 3, 3] x, bool c) => (float[?, ?, ?, ?] y) {
      y = If <then_branch = t () => (float[?, ?, ?, ?] p) { p = Conv(x, x) },
              else_branch = e () => (float[?, ?, ?, ?] q) { q = Neg(x) }> (c) }""")
    with pytest.raises(opforge.UnsupportedError, match="Conv"):
        opforge.Session(opforge.load(made))


def test_a_signal_ends_a_loop_that_would_never_end():
    made = parse("""g (float x, bool c) => (float y) {
      y = Loop <body = b (int64 i, bool go, float v) => (bool on, float w) {
        on = Identity(go)  w = Neg(v) }> ("", c, x) }""")
    session = opforge.Session(opforge.load(made))
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        with pytest.raises(KeyboardInterrupt):
            session.run({"x": 1.0, "c": True})
    finally:
        signal.signal(signal.SIGALRM, before)
    assert session.run({"x": 1.0, "c": False})["y"] == 1
