"""The segment ops and GatherReduce against plain loops in NumPy, bit for bit."""

import ml_dtypes
import numpy as np
import opforge
import pytest
from command import FLOAT, INT64, info, model, node
from opforge.ops import ge

TYPES = ["float32", "float64", "float16", ml_dtypes.bfloat16, "int32", "uint8"]
# Around the sizes of the vector tiles.
WIDTHS = [1, 2, 3, 4, 7, 8, 9, 16, 17, 33, 64, 100, 128, 129, 300]
UFUNCS = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}


def random_rows(rng, count, width, dtype):
    if np.dtype(dtype).kind in "iu":
        return rng.integers(0, 9, (count, width)).astype(dtype)
    return rng.normal(size=(count, width)).astype(dtype)


def reduce_in_order(rows, reduction):
    if len(rows) == 0:
        return np.full(rows.shape[1:], reduction == "prod", rows.dtype)
    is_integer = rows.dtype.kind in "iu"
    wide = rows if is_integer or rows.itemsize > 2 else rows.astype("float32")
    total = UFUNCS.get(reduction, np.add).accumulate(wide, dtype=wide.dtype)[-1]
    count = wide.dtype.type(len(rows))
    if reduction == "mean":
        total = total // count if is_integer else total / count
    if reduction == "sqrtn":
        total = total / np.sqrt(count)
    return total.astype(rows.dtype)


def reduce_bags(rows, splits, reduction):
    bags = np.split(rows, splits[1:-1])
    return np.array([reduce_in_order(bag, reduction) for bag in bags])


def assert_same(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(found.astype(float), expected.astype(float))


def random_splits(rng):
    return np.cumsum([0, 3, 0, *rng.integers(0, 25, 4), 1])


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("reduction", ["sum", "mean", "min", "max"])
def test_gather_reduce(dtype, reduction):
    rng = np.random.default_rng(1)
    for width in WIDTHS:
        table, splits = random_rows(rng, 20, width, dtype), random_splits(rng)
        ids = rng.integers(-20, 20, splits[-1]).astype(rng.choice(["int32", "int64"]))
        weights = random_rows(rng, len(ids), 1, dtype)
        attrs = {"reduction": reduction, "negative_index_support": True}
        assert_same(
            ge.GatherReduce(table, ids, splits[:-1], **attrs),
            reduce_bags(table[ids], splits, reduction),
        )
        attrs["include_last_offset"] = True
        assert_same(
            ge.GatherReduce(table, ids, splits, weights[:, 0], **attrs),
            reduce_bags(table[ids] * weights, splits, reduction),
        )


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", ["Sum", "Prod", "Min", "Max", "Mean"])
def test_sorted_segments(dtype, name):
    rng = np.random.default_rng(2)
    for width in WIDTHS:
        splits = random_splits(rng)
        x = random_rows(rng, splits[-1], width, dtype)
        ids = np.repeat(np.arange(len(splits) - 1), np.diff(splits))
        found = getattr(ge, f"Segment{name}")(x, ids)
        assert_same(found, reduce_bags(x, splits, name.lower()))


@pytest.mark.parametrize("dtype", TYPES[:4])
@pytest.mark.parametrize("name", ["Sum", "Mean", "SqrtN"])
def test_sparse_segments(dtype, name):
    rng = np.random.default_rng(3)
    x, splits = random_rows(rng, 20, 24, dtype), random_splits(rng)
    indices = rng.integers(0, 20, splits[-1])
    ids = np.repeat(np.arange(len(splits) - 1), np.diff(splits))
    expected = reduce_bags(x[indices], [*splits, splits[-1]], name.lower())
    assert_same(getattr(ge, f"SparseSegment{name}")(x, indices, ids), expected[:-1])
    counted = getattr(ge, f"SparseSegment{name}WithNumSegments")
    assert_same(counted(x, indices, ids, len(splits)), expected)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", ["Sum", "Prod", "Min", "Max"])
def test_unsorted_segments(dtype, name):
    rng = np.random.default_rng(4)
    limits = (np.iinfo if np.dtype(dtype).kind in "iu" else ml_dtypes.finfo)(dtype)
    start = {"Sum": 0, "Prod": 1, "Min": limits.max, "Max": limits.min}[name]
    for width in (1, 5, 40):
        x, mixed = random_rows(rng, 30, width, dtype), rng.integers(-1, 6, 30)
        for ids in (mixed, abs(mixed), np.sort(mixed), np.sort(abs(mixed))):
            expected = np.full((7, width), start, dtype)
            UFUNCS[name.lower()].at(expected, ids[ids >= 0], x[ids >= 0])
            found = getattr(ge, f"UnsortedSegment{name}")(x, ids, 7)
            assert_same(found, expected)


@pytest.mark.parametrize("reduction", ["sum", "min", "max"])
def test_the_first_nan_of_a_bag_wins(reduction):
    nans = np.uint32([0x7FC00001, 0xFFC00002]).view("float32")
    table = np.repeat(np.float32([1, *nans])[:, None], 32, 1)
    y = ge.GatherReduce(table, [0, 1, 2, 2, 1, 0], [0, 3], reduction=reduction)
    assert y.tobytes() == table[1:].tobytes()


def test_offsets_may_be_slice_bounds():
    table, offsets = np.float32([1, 2, 4, 8]), [1, -1, 0, 2**62]
    attrs = {"clamp_offsets": True, "zero_empty_bags": False, "reduction": "max"}
    y = ge.GatherReduce(table, [0, 1, 2, 3], offsets, **attrs)
    assert y.tolist() == [4, -np.inf, 8, -np.inf]


ROWS = np.zeros((3, 16), "float32")


@pytest.mark.parametrize(
    ("op", "inputs", "message"),
    [
        ("GatherReduce", ([0, 3, 4], [0, 1]), r"ids\[1\] = 3 is out of range"),
        ("GatherReduce", ([-1], [0]), r"ids\[0\] = -1 is out of range"),
        ("GatherReduce", ([0, 1], [1, 0]), r"offsets\[1\] = 0 must be from 1 to 2"),
        ("GatherReduce", ([0, 1], [3]), r"offsets\[0\] = 3 must be from 0 to 2"),
        ("SegmentSum", ([0, 2, 1],), r"segment_ids\[2\] = 1 comes after 2"),
        ("SegmentSum", ([-1, 0, 1],), r"segment_ids\[0\] = -1 is negative"),
        ("SparseSegmentSum", ([0, 3], [0, 0]), r"indices\[1\] = 3 is out of range"),
        ("SparseSegmentSumWithNumSegments", ([0], [2], 2), "range for 2 segment"),
        ("UnsortedSegmentMax", ([0, 2, -1], 2), r"segment_ids\[1\] = 2 is out of"),
    ],
)
def test_bad_ids_are_named(op, inputs, message):
    with pytest.raises(opforge.InvalidError, match=message):
        getattr(ge, op)(ROWS, *inputs)


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_threads_change_no_bit(threads):
    rng = np.random.default_rng(5)
    table = random_rows(rng, 5000, 64, "float32")
    splits = np.cumsum([0, *rng.integers(0, 60, 200)])
    feeds = {"t": table, "i": rng.integers(0, 5000, splits[-1]), "o": splits[:-1]}
    proto = model(
        [node("GatherReduce", ["t", "i", "o"], ["y"], domain="ge")],
        [info("t", ["r", 64], FLOAT), info("i", ["n"], INT64), info("o", ["b"], INT64)],
        [info("y")],
        domains=["ge"],
    )
    graph = opforge.load(proto)
    assert graph.infer().values["y"].shape == ("b", 64)
    y = opforge.Session(graph, threads=threads).run(feeds)["y"]
    assert_same(y, reduce_bags(table[feeds["i"]], splits, "sum"))
