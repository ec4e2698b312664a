"""Fused runs give the bits and the errors of unfused ones, on any number of threads."""

import numpy as np
import onnxruntime
import opforge
import pytest
from command import opforge as command
from command import opforge_json, save
from fusion_graphs import MessagePassing, parse

RNG = np.random.default_rng(0)


def floats(*shape):
    return RNG.standard_normal(shape, np.float32)


def sessions(made):
    graph = opforge.load(made)
    fused = [opforge.Session(graph, threads) for threads in (1, 2, 5)]
    return opforge.Session(graph, 1, fuse=False), fused


def assert_same_bits(found, expected):
    assert list(found) == list(expected)
    for name, array in expected.items():
        assert (found[name].shape, found[name].dtype) == (array.shape, array.dtype)
        unsigned = f"u{array.itemsize}"
        np.testing.assert_array_equal(
            found[name].view(unsigned), array.view(unsigned), name
        )


def check(made, **feeds):
    """Compares with an unfused run and with ONNX Runtime. Gives the ops of each step."""
    plain, fused = sessions(made)
    expected = plain.run(feeds)
    peer = onnxruntime.InferenceSession(made.SerializeToString()).run(None, feeds)
    for ours, theirs in zip(expected.values(), peer, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-4)
    for session in fused:
        assert_same_bits(session.run(feeds), expected)
    steps = {}
    for time in fused[0].profile(feeds):
        steps.setdefault(time.region or time.node, []).append(time.op)
    return list(steps.values())


def error_of(session, feeds, **options):
    with pytest.raises(opforge.InvalidError) as error:
        session.run(feeds, **options)
    return str(error.value)


@pytest.mark.parametrize("seed", range(120))
def test_random_graphs_keep_their_bits_and_errors(seed):
    graph = MessagePassing(seed)
    plain, fused = sessions(graph.model())
    for feeds in (
        graph.feeds(300, 2500),
        graph.feeds(37, 1111, specials=True),
        graph.feeds(90, 2100, in_order=True),
        graph.feeds(4, 19),
        graph.feeds(5, 1),
        graph.feeds(5, 0),
        graph.feeds(0, 0),
    ):
        expected = plain.run(feeds)
        for session in fused:
            assert_same_bits(session.run(feeds), expected)

    feeds = graph.feeds(50, 1500)
    feeds["src"][[1400, 700]] = [-51, 50]
    feeds["dst"][900] = np.iinfo(graph.index_type).max
    before = {name: array.copy() for name, array in feeds.items()}
    for session in fused:
        assert error_of(session, feeds) == error_of(plain, feeds)
    assert_same_bits(feeds, before)


def test_most_random_graphs_have_a_region():
    def has_region(seed):
        graph = MessagePassing(seed)
        session = opforge.Session(opforge.load(graph.model()))
        return any(time.region for time in session.profile(graph.feeds(9, 40)))

    assert sum(map(has_region, range(40))) >= 25


CONVOLUTION = """g (float[n, 32] x, int64[2, e] edges, float[e] w) => (float[n, 32] y) {
  src = Gather(edges, zero)  dst = Gather(edges, one)
  rows = Gather(x, src)  weights = Unsqueeze(w, last)  messages = Mul(rows, weights)
  column = Unsqueeze(dst, last)  size = Shape(messages)  index = Expand(column, size)
  y = ScatterElements <reduction = "add"> (x, index, messages) }"""


def convolution():
    return parse(CONVOLUTION, zero=0, one=1, last=[-1])


def convolution_feeds(nodes=60, edges=3000):
    return {
        "x": floats(nodes, 32),
        "edges": RNG.integers(0, nodes, (2, edges)),
        "w": floats(edges),
    }


def test_a_message_passing_layer_is_one_region_with_no_expanded_index():
    steps = check(convolution(), **convolution_feeds())
    assert ["Gather", "Unsqueeze", "Mul", "ScatterND"] in steps
    assert ["Expand"] not in steps


def test_rows_that_are_measured_need_not_be_stored():
    made = parse(
        """g (float[n, 32] x, int64[2, e] edges) => (float[n, 32] y, int64[2] size) {
      src = Gather(edges, zero)  dst = Gather(edges, one)
      rows = Gather(x, src)  size = Shape(rows)  index = Unsqueeze(dst, last)
      y = ScatterND <reduction = "add"> (x, index, rows) }""",
        zero=0,
        one=1,
        last=[-1],
    )
    steps = check(made, x=floats(60, 32), edges=RNG.integers(0, 60, (2, 3000)))
    assert any(
        step[0] != step[-1] == "ScatterND" and "Gather" in step for step in steps
    )


def test_a_bad_index_names_the_models_node_and_spares_a_donated_input():
    plain, fused = sessions(convolution())
    feeds = convolution_feeds()
    feeds["edges"][1, 2900] = 60
    x = feeds["x"].copy()
    for session in fused:
        message = error_of(session, feeds, donate="x")
        assert message == error_of(plain, feeds)
        assert message.startswith("node 'y' (ScatterElements): indices[2900, 0] = 60")
        np.testing.assert_array_equal(feeds["x"], x)


def test_a_donated_target_is_updated_in_place():
    made = parse("""g (float[n, 16] cache, int64[k, 1] at, float[k, 16] new) => (float[n, 16] y) {
      twice = Add(new, new)  y = ScatterND(cache, at, twice) }""")
    cache, new = floats(500, 16), floats(100, 16)
    expected = cache.copy()
    expected[:100] = 2 * new
    feeds = {"cache": cache, "at": np.arange(100)[:, None], "new": new}
    assert opforge.Session(opforge.load(made)).run(feeds, donate="cache")["y"] is cache
    np.testing.assert_array_equal(cache, expected)


def test_a_region_fills_a_supplied_output():
    made = parse("g (float[n, 16] x) => (float[n, 16] y) { a = Neg(x)  y = Relu(a) }")
    x, out = floats(2000, 16), np.empty((2000, 16), np.float32)
    assert opforge.Session(opforge.load(made)).run({"x": x}, out={"y": out})["y"] is out
    np.testing.assert_array_equal(out, np.maximum(-x, 0))


def test_a_lookup_that_is_only_measured_still_checks_its_indices():
    made = parse("""g (float[n, 4] x, int64[k] i) => (int64[2] y) {
      rows = Gather(x, i)  y = Shape(rows) }""")
    plain, fused = sessions(made)
    feeds = {"x": floats(3, 4), "i": np.array([0, 3])}
    assert error_of(fused[0], feeds) == error_of(plain, feeds)


def test_sizes_that_a_removed_node_requires_are_still_checked():
    made = parse("""g (float[n, 4] a, float[m, 4] b) => (int64[2] y) {
      joined = Concat <axis = 1> (a, b)  y = Shape(joined) }""")
    plain, fused = sessions(made)
    assert fused[0].run({"a": floats(3, 4), "b": floats(3, 4)})["y"].tolist() == [3, 8]
    feeds = {"a": floats(3, 4), "b": floats(2, 4)}
    assert error_of(fused[0], feeds) == error_of(plain, feeds)


@pytest.mark.parametrize("rows", [(900, 900), (1, 900), (900, 1)])
def test_rows_with_two_names_may_broadcast(rows):
    made = parse("""g (float[n, 16] a, float[m, 16] b) => (float[?, 16] y) {
      c = Neg(a)  d = Mul(c, b)  y = Relu(d) }""")
    steps = check(made, a=floats(rows[0], 16), b=floats(rows[1], 16))
    assert len(steps) == (1 if rows[0] == rows[1] else 3)


@pytest.mark.parametrize("names", ["abc", "???"])
def test_axes_that_meet_in_a_broadcast_need_not_share_a_name(names):
    a, b, c = names
    made = parse(
        f"""g (float[n, 16] x, int64[{a}] src, int64[{b}, 1] dst, float[{c}, 1] w) => (float[n, 16] y) {{
      rows = Gather(x, src)  messages = Mul(rows, w)
      size = Shape(messages)  index = Expand(dst, size)
      y = ScatterElements <reduction = "add"> (x, index, messages) }}"""
    )
    feeds = {"x": floats(9, 16), "src": RNG.integers(0, 9, 300)}
    feeds["dst"] = RNG.integers(0, 9, (300, 1))
    assert check(made, w=floats(300, 1), **feeds)[-1][-1] == "ScatterND"
    assert check(made, w=floats(1, 1), **feeds)[-1] == ["ScatterElements"]


def test_a_wide_lookup_is_done_again_for_a_second_pass():
    made = parse(
        """g (float[n, 32] x, int64[e] src, int64[e, 1] dst, float[n, 1] zeros) => (float[n, 32] y) {
      rows = Gather(x, src)  score = ReduceSum(rows, last)  weight = Sigmoid(score)
      total = ScatterND <reduction = "add"> (zeros, dst, weight)
      back = GatherND(total, dst)  messages = Div(rows, back)
      y = ScatterND <reduction = "add"> (x, dst, messages) }""",
        last=[-1],
    )
    src, dst = RNG.integers(0, 50, 999), RNG.integers(0, 50, (999, 1))
    steps = check(made, x=floats(50, 32), src=src, dst=dst, zeros=np.ones((50, 1), "f"))
    assert ["Gather", "ReduceSum", "Sigmoid", "ScatterND"] in steps
    assert ["Gather", "Reshape", "Gather", "Div", "ScatterND"] in steps


@pytest.mark.parametrize("width", [16, 24, 32, 80, 144, 240, 256])
def test_sums_of_looked_up_rows_keep_their_bits(width):
    made = parse(
        f"""g (float[n, {width}] x, int64[e] from, int64[e] to) => (float[e] y) {{
      a = Gather(x, from)  b = Gather(x, to)  both = Mul(a, b)
      y = ReduceSum <keepdims = 0> (both, last) }}""",
        last=[-1],
    )
    x = floats(90, width)
    x[3], x[4, 1], x[5, -1] = -0.0, np.nan, np.inf
    ends = {name: RNG.integers(-90, 90, 5003) for name in ("from", "to")}
    assert check(made, x=x, **ends) == [["Gather", "Gather", "Mul", "ReduceSum"]]


@pytest.mark.parametrize("width", [3, 32, 100, 300, 1024, 1025])
@pytest.mark.parametrize(
    "distance",
    [
        "y = ReduceL1(apart, last)",
        "y = ReduceL2(apart, last)",
        "y = ReduceMean(apart, last)",
        "p = Pow(apart, two)  y = ReduceSum(p, last)",
        "p = Pow(apart, four)  y = ReduceSum(p, last)",
    ],
)
def test_distances_keep_their_bits(width, distance):
    made = parse(
        f"""g (float[n, {width}] x, int64[e] from, int64[e] to) => (float[e, 1] y) {{
      a = Gather(x, from)  b = Gather(x, to)  apart = Sub(a, b)  {distance} }}""",
        last=[1],
        two=2,
        four=np.float32(4),
    )
    x = floats(90, width)
    x[3], x[4, 1], x[5, -1] = -0.0, np.nan, np.inf
    ends = {name: RNG.integers(0, 90, 4500) for name in ("from", "to")}
    assert len(check(made, x=x, **ends)) == 1


@pytest.mark.parametrize("place", [9.0, -10.0, 1e30, -1e30])
def test_a_computed_index_is_checked_even_if_its_row_is_dropped(place):
    made = parse(
        """g (float[n, 16] x, float[e, 16] own, float[e] places) => (float[e, 16] y) {
      whole = Cast <to = 7> (places)  rows = Gather(x, whole)
      both = Concat <axis = 1> (own, rows)  kept = Slice(both, zero, width, one)
      y = Relu(kept) }""",
        zero=[0],
        width=[16],
        one=[1],
    )
    feeds = {"x": floats(9, 16), "own": floats(500, 16), "places": floats(500)}
    check(made, **feeds)
    feeds["places"][321] = place
    plain, fused = sessions(made)
    assert error_of(fused[0], feeds) == error_of(plain, feeds)


def test_a_product_with_constant_weights_joins_a_region():
    made = parse(
        """g (float[n, 3] x, int64[e] src, int64[e, 1] dst, float[n, 24] start) => (float[n, 24] y) {
      rows = Gather(x, src)  h = Gemm(rows, weights, bias)  r = Relu(h)
      y = ScatterND <reduction = "max"> (start, dst, r) }""",
        weights=floats(3, 24),
        bias=floats(24),
    )
    src, dst = RNG.integers(0, 50, 4000), RNG.integers(0, 50, (4000, 1))
    steps = check(made, x=floats(50, 3), src=src, dst=dst, start=floats(50, 24))
    assert steps == [["Gather", "Gemm", "Relu", "ScatterND"]]


def test_a_masked_mean_of_embeddings_is_one_region():
    made = parse(
        """g (int64[b, t] ids, float[b, t, 1] mask) => (float[b, 48] y) {
      rows = Gather(table, ids)  kept = Mul(rows, mask)
      y = ReduceMean <keepdims = 0> (kept, middle) }""",
        table=floats(99, 48),
        middle=[1],
    )
    steps = check(made, ids=RNG.integers(-99, 99, (70, 45)), mask=floats(70, 45, 1))
    assert steps == [["Gather", "Mul", "ReduceMean"]]


def test_columns_chosen_by_a_mask_become_a_compress():
    made = parse("""g (int64[2, e] edges, bool[e] mask) => (int64[2, ?] y) {
      places = NonZero(mask)  tuples = Transpose(places)  pairs = Transpose(edges)
      kept = GatherND(pairs, tuples)  y = Transpose(kept) }""")
    edges = RNG.integers(0, 9, (2, 200))
    assert check(made, edges=edges, mask=edges[0] != edges[1]) == [["Compress"]]


def test_a_batch_of_expanded_indices_becomes_one_lookup():
    made = parse(
        """g (float[b, n, 8] x, int64[b, k, 1] i) => (float[b, k, 8] y) {
      index = Tile(i, repeats)  y = GatherElements <axis = 1> (x, index) }""",
        repeats=[1, 1, 8],
    )
    assert check(made, x=floats(5, 7, 8), i=RNG.integers(-7, 7, (5, 30, 1))) == [
        ["GatherND"]
    ]


@pytest.mark.parametrize(
    "nodes",
    [
        """across = Transpose(x)  new = Transpose(u)  tuples = Unsqueeze(i, last)
        done = ScatterND <reduction = "add"> (across, tuples, new)  y = Transpose(done)""",
        """size = Shape(u)  rows = Expand(counted, size)  columns = Expand(i, size)
        first = Unsqueeze(rows, last)  second = Unsqueeze(columns, last)
        tuples = Concat <axis = -1> (first, second)
        y = ScatterND <reduction = "add"> (x, tuples, u)""",
    ],
)
def test_a_scatter_of_columns_works_a_row_at_a_time(nodes):
    made = parse(
        f"g (float[6, n] x, int64[k] i, float[6, k] u) => (float[6, n] y) {{ {nodes} }}",
        last=[-1],
        counted=np.arange(6)[:, None],
    )
    steps = check(
        made, x=floats(6, 90), i=RNG.permutation(90)[:40] - 45, u=floats(6, 40)
    )
    assert steps[-1] == ["Expand", "ScatterElements"]


SCANNED_BAGS = """g (int64[n] ids, int64[b] offsets, float[n] w) => (float[b, 20] y) {{
  count = Shape(ids)  splits = Concat <axis = 0> (offsets, count)
  ends = Slice(splits, one, end)  bags = Size(ends)
  y = Loop <body = body (int64 i, bool go) => (bool again, float[20] bag) {{
    again = Identity(go)
    first = Gather(splits, i)  last = Gather(ends, i)
    from = Unsqueeze(first, zero)  to = Unsqueeze(last, zero)
    some = Slice(ids, from, to, zero)  rows = Gather(table, some)
    some_w = Slice(w, from, to, zero)  column = Unsqueeze(some_w, one)
    weighted = Mul(rows, column)
    bag = {op} <keepdims = 0> ({rows}, zero) }}> (bags, yes) }}"""

APPENDED_BAGS = """g (int64[n] ids, int64[b] offsets, float[n] w) => (float[b, 20] y) {{
  rows = Gather(table, ids)  column = Unsqueeze(w, one)  weighted = Mul(rows, column)
  squared = Mul(rows, rows)  unit = Constant <value = float {{1}}> ()
  many = Shape(ids)  units = Expand(unit, many)  unit_column = Unsqueeze(units, one)
  unweighted = Mul(rows, unit_column)
  count = Shape(ids)  splits = Concat <axis = 0> (offsets, count)
  bags = Size(offsets)  none = SequenceEmpty()
  done, items = Loop <body = body (int64 i, bool go, int64 at, seq(float[]) before)
      => (bool again, int64 next, seq(float[]) after) {{
    here = Reshape(at, one)  second = Add(here, one)  third = Add(second, one)
    from = Slice(splits, here, second)  to = Slice(splits, second, third)
    empty = Equal(from, to)
    bag = If <then_branch = a () => (float[1, 20] z) {{ z = Identity(zeros) }},
              else_branch = c () => (float[1, 20] r) {{
                some = Slice({rows}, from, to)  r = {op}(some, zero) }}> (empty)
    after = SequenceInsert(before, bag)
    next = Add(at, step)  again = Less(next, bags) }}> ("", yes, start, none)
  y = ConcatFromSequence <axis = 0> (items) }}"""


def bags(text, op, rows):
    return parse(
        text.format(op=op, rows=rows),
        table=floats(50, 20),
        zeros=np.zeros((1, 20), np.float32),
        zero=[0],
        one=[1],
        end=[2**63 - 1],
        start=0,
        step=1,
        yes=True,
    )


@pytest.mark.parametrize("op", ["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin"])
@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (SCANNED_BAGS, "rows"),
        (SCANNED_BAGS, "weighted"),
        (APPENDED_BAGS, "rows"),
        (APPENDED_BAGS, "weighted"),
        (APPENDED_BAGS, "unweighted"),
        (APPENDED_BAGS, "squared"),
    ],
    ids=[
        "scanned",
        "scanned weighted",
        "appended",
        "appended weighted",
        "appended times ones",
        "appended other",
    ],
)
def test_a_loop_over_bags_becomes_one_node(text, rows, op):
    made = bags(text, op, rows)
    feeds = {"ids": RNG.integers(-50, 50, 300), "w": floats(300)}
    steps = check(made, offsets=np.array([0, 1, 40, 47, 290]), **feeds)
    assert ["ge::GatherReduce"] in steps
    assert ["Loop"] not in steps
    assert rows == "squared" or not any("Gather" in step for step in steps)

    plain, fused = sessions(made)
    for offsets in ([0, 0, 9, 300], [7, 20, 3, 100], [5, -20, 400]):
        odd = feeds | {"offsets": np.array(offsets)}
        np.testing.assert_array_equal(fused[1].run(odd)["y"], plain.run(odd)["y"])
    feeds["offsets"] = np.array([4, 100])
    for position in (200, 2) if text == APPENDED_BAGS else (200,):
        bad = feeds | {"ids": np.where(np.arange(300) == position, 50, feeds["ids"])}
        assert error_of(fused[1], bad) == error_of(plain, bad)


@pytest.mark.parametrize(("measured", "fuses"), [("rows", True), ("ids", False)])
def test_a_mean_that_is_zero_for_no_rows(measured, fuses):
    guarded = f"""mean = {{op}} <keepdims = 0> (rows, zero)  dims = Shape({measured})
      size = ReduceProd <keepdims = 0> (dims)  empty = Equal(size, start)
      nothing = Constant <value_float = 0.0> ()  bag = Where(empty, nothing, mean)"""
    text = SCANNED_BAGS.replace("bag = {op} <keepdims = 0> ({rows}, zero)", guarded)
    plain, fused = sessions(bags(text, "ReduceMean", "rows"))
    feeds = {"ids": np.arange(9), "offsets": np.array([0, 4, 4, 2]), "w": floats(9)}
    np.testing.assert_array_equal(fused[0].run(feeds)["y"], plain.run(feeds)["y"])
    assert ("Loop" not in [time.op for time in fused[0].profile(feeds)]) == fuses


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("third = Add(second, one)", "third = Add(second, second)"),
        ("next = Add(at, step)", "half = Add(at, step)  next = Add(half, step)"),
        ("z = Identity(zeros)", "z = Exp(zeros)"),
        ("SequenceInsert(before, bag)", "SequenceInsert(before, bag, start)"),
    ],
)
def test_a_loop_that_does_something_else_stays(old, new):
    made = bags(APPENDED_BAGS.replace(old, new), "ReduceSum", "rows")
    session = opforge.Session(opforge.load(made))
    feeds = {"ids": np.arange(9), "offsets": np.array([0]), "w": floats(9)}
    assert "Loop" in [time.op for time in session.profile(feeds)]


def test_the_profile_shows_regions_and_why_a_node_is_in_none(tmp_path):
    path = save(convolution(), tmp_path / "m.onnx")
    arguments = ["run", path, "--profile"]
    for name, array in convolution_feeds().items():
        np.save(tmp_path / f"{name}.npy", array)
        arguments += ["--input", f"{name}={tmp_path / name}.npy"]
    lines = command(*arguments).splitlines()
    start = next(i for i, line in enumerate(lines) if line.startswith("region 1"))
    assert [line.split()[0] for line in lines[start + 1 : -1]] == [
        "rows",
        "weights",
        "messages",
        "y",
    ]
    assert any(
        line.startswith("src") and "it picks a single row" in line for line in lines
    )

    unfused = opforge_json(*arguments, "--no-fusion")["profile"]
    assert [each["node"] for each in unfused] == [
        node.name for node in convolution().graph.node
    ]
    assert {each["region"] for each in unfused} == {None}
