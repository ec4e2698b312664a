"""Products, normalizations and searches against NumPy and ONNX Runtime."""

import itertools
import zlib

import numpy as np
import onnx
import opforge
import pytest
from ml_dtypes import bfloat16, finfo
from numpy.testing import assert_allclose, assert_array_equal
from onnx import helper, numpy_helper
from plumbing_models import input_info, make_model, run_node

FLOATS = [np.float16, bfloat16, np.float32, np.float64]
WIDTHS = [1, 2, 3, 4, 7, 16, 17, 40, 47, 64, 100, 256, 300]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture
def rng(request):
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))


def normal(rng, dtype, *shape):
    return np.asarray(rng.standard_normal(shape)).astype(dtype)


def whole(rng, dtype, *shape):
    """Small whole numbers, whose sums and products are exact in any order."""
    return np.asarray(rng.integers(-3, 4, shape)).astype(dtype)


def assert_close(actual, expected, dtype):
    assert (actual.dtype, actual.shape) == (dtype, expected.shape)
    tolerance = float(finfo(dtype).eps) * (1 if actual.itemsize == 2 else 32)
    assert_allclose(actual.astype(np.float64), expected, tolerance, tolerance)


def session_with_weights(op, x, *weights, threads=1, **attrs):
    names = [f"w{i}" for i in range(len(weights))]
    node = helper.make_node(op, ["x", *names], ["y"], **attrs)
    model = onnx.load_from_string(make_model([node], [input_info("x", x.dtype)], ["y"]))
    model.graph.initializer.extend(map(numpy_helper.from_array, weights, names))
    session = opforge.Session(opforge.load(model), threads=threads)
    return lambda x: session.run({"x": x})["y"]


@pytest.mark.parametrize("dtype", [*FLOATS, np.int32, np.uint64])
def test_matmul(rng, dtype):
    stacks = [([], []), ([3], []), ([], [2]), ([2, 1], [3]), ([0], [1]), ([2], [2])]
    for a_stack, b_stack in stacks * 12:
        m, n = rng.choice([0, 1, 2, 5, 9]), rng.choice([0, *WIDTHS[:-2], 128])
        k = rng.choice([0, 1, 4, 33, 530 if m * n < 100 else 8])
        a, b = whole(rng, dtype, *a_stack, m, k), whole(rng, dtype, *b_stack, k, n)
        if rng.random() < 0.3:
            vector = whole(rng, dtype, k)
            a, b = (vector, b) if rng.random() < 0.5 else (a, vector)
        wide = np.float64 if dtype in FLOATS else dtype
        expected = np.asarray(a.astype(wide) @ b.astype(wide)).astype(dtype)
        assert_array_equal(run_node("MatMul", a, b), expected, strict=True)
        assert_array_equal(session_with_weights("MatMul", a, b)(a), expected)


@pytest.mark.parametrize("dtype", [*FLOATS, np.int64])
def test_gemm(rng, dtype):
    for trans_a, trans_b, (alpha, beta), c_kind in itertools.product(
        [0, 1], [0, 1], [(1.0, 1.0), (2.0, -3.0), (1.0, 0.0)], range(5)
    ):
        m, k, n = rng.choice([1, 7]), rng.choice([0, 5, 7]), rng.choice([1, 7, 70])
        a, b = whole(rng, dtype, m, k), whole(rng, dtype, k, n)
        c = whole(rng, dtype, *[[], [], [n], [m, 1], [m, n]][c_kind])
        expected = alpha * (a.astype(float) @ b.astype(float))
        expected += beta * c.astype(float) * (c_kind > 0)
        inputs = [a.T if trans_a else a, b.T if trans_b else b, c][: 3 if c_kind else 2]
        attrs = {"transA": trans_a, "transB": trans_b, "alpha": alpha, "beta": beta}
        for actual in (
            run_node("Gemm", *inputs, **attrs),
            session_with_weights("Gemm", *inputs, **attrs)(inputs[0]),
        ):
            assert_array_equal(actual, expected.astype(dtype), strict=True)


def test_gemm_of_a_stack(rng):
    a, b = whole(rng, np.float32, 2, 5, 3), whole(rng, np.float32, 5, 4)
    assert_array_equal(run_node("Gemm", a, b, transA=1, opset=29), a.mT @ b)


@pytest.mark.parametrize(
    ("m", "k", "n"), [(1500, 40, 47), (3, 530, 1100), (9000, 70, 1)]
)
def test_threads_change_no_bit_of_a_product(rng, m, k, n):
    a, b, c = (normal(rng, np.float32, *s) for s in [(m, k), (k, n), (n,)])
    alone = run_node("Gemm", a, b, c)
    assert_allclose(alone, run_node("Gemm", a, b, c, peer=True), atol=1e-3)
    assert_array_equal(run_node("Gemm", a, b, c, threads=3), alone)
    assert_array_equal(session_with_weights("Gemm", a, b, c, threads=2)(a), alone)


@pytest.mark.parametrize("width", WIDTHS)
def test_a_row_does_not_depend_on_the_other_rows(rng, width):
    """Fusion counts on this, since it runs a kernel on a block of rows at a time."""
    x = normal(rng, np.float32, 37, 2, width)
    x.flat[rng.integers(x.size, size=6)] = [np.nan, -np.nan, np.inf, -np.inf, 1e9, -0.0]
    row = normal(rng, np.float32, width)
    row[0] = -np.nan
    last, middle = np.array([-1]), np.array([1])
    for op, *weights in [
        *[
            (op, row)
            for op in ("Add", "Mul", "Div", "Max", "Pow", "LayerNormalization")
        ],
        *[(op,) for op in ("Cos", "Exp", "Sigmoid", "Gelu", "Softmax")],
        *itertools.product(["ReduceSum", "ReduceMax", "ReduceL2"], [last, middle]),
        ("MatMul", normal(rng, np.float32, width, 1)),
        ("MatMul", normal(rng, np.float32, width, 20)),
    ]:
        run = session_with_weights(op, x, *weights)
        together = run(x)
        in_blocks = np.concatenate([run(part) for part in np.split(x, [1, 4, 21])])
        if op in ("MatMul", "LayerNormalization", "Softmax"):
            assert_array_equal(in_blocks, together, op)
        else:
            assert in_blocks.tobytes() == together.tobytes(), op


def log_sum_exp(x, axis):
    top = x.max(axis, keepdims=True)
    return np.log(np.exp(x - top).sum(axis, keepdims=True)) + top


@pytest.mark.parametrize("dtype", FLOATS)
def test_along_an_axis(rng, dtype):
    shapes = [[5, w] for w in WIDTHS] + [[3, 4, w] for w in (3, 70, 1100)] + [[1200, 2]]
    for shape in shapes:
        x = normal(rng, dtype, *shape)
        wide = x.astype(np.float64)
        logs = wide - log_sum_exp(wide, 1)
        squares = (wide**2).sum(1, keepdims=True)
        assert_close(run_node("Softmax", x, axis=1), np.exp(logs), dtype)
        assert_close(run_node("LogSoftmax", x, axis=1), logs, dtype)
        unit = run_node("LpNormalization", x, axis=1, opset=22)
        assert_close(unit, wide / np.sqrt(squares), dtype)
        for op, expected in {
            "ReduceMean": wide.mean(1, keepdims=True),
            "ReduceL1": np.abs(wide).sum(1, keepdims=True),
            "ReduceL2": np.sqrt(squares),
            "ReduceSumSquare": squares,
            "ReduceLogSumExp": log_sum_exp(wide, 1),
        }.items():
            assert_close(run_node(op, x, np.array([1])), expected, dtype)


def test_extremes_of_softmax_and_log_sums():
    x = np.array([[1e4, 1e4, -np.inf], [-1e4, -np.inf, -np.inf]], np.float32)
    assert_array_equal(run_node("Softmax", x), [[0.5, 0.5, 0], [1, 0, 0]])
    sums = run_node("ReduceLogSumExp", x, np.array([0]), keepdims=0)
    assert_array_equal(sums, [1e4, 1e4, -np.inf])
    assert run_node("ReduceLogSumExp", x[:0], keepdims=0) == -np.inf
    assert run_node("ReduceLogSum", np.float32([0.25, 0.75]), keepdims=0) == 0
    assert_allclose(run_node("Softmax", np.zeros((2, 2, 3), "f4"), opset=11), 1 / 6)


@pytest.mark.parametrize(
    "op", ["ReduceMean", "ReduceL1", "ReduceL2", "ReduceSumSquare"]
)
def test_integer_reductions(rng, op):
    x = whole(rng, np.int32, 4, 9, 5) * 7
    for axes in map(np.array, [[0], [2], [0, 2]]):
        assert_array_equal(run_node(op, x, axes), run_node(op, x, axes, peer=True))


@pytest.mark.parametrize("dtype", FLOATS)
def test_sum_and_mean(rng, dtype):
    for count in range(1, 5):
        inputs = [normal(rng, dtype, *s) for s in [(3, 1), (20,), (3, 20), ()][:count]]
        total = sum(x.astype(np.float64) for x in inputs)
        assert_close(run_node("Sum", *inputs), total, dtype)
        assert_close(run_node("Mean", *inputs), total / count, dtype)


@pytest.mark.parametrize("dtype", FLOATS)
def test_layer_normalization(rng, dtype):
    for width, weights in itertools.product(WIDTHS, [(2, -1), (-1,), (5, 1, 1)]):
        x = normal(rng, dtype, 5, 2, width)
        shape = [width if size < 0 else size for size in weights]
        scale, bias = normal(rng, dtype, *shape), normal(rng, dtype, *shape)
        wide = x.astype(np.float64)
        mean = wide.mean((1, 2), keepdims=True)
        factor = 1 / np.sqrt(wide.var((1, 2), keepdims=True) + 0.25)
        expected = (wide - mean) * factor * scale.astype(float) + bias.astype(float)
        actual = run_node(
            "LayerNormalization", x, scale, bias, outputs=3, axis=1, epsilon=0.25
        )
        assert_close(actual[0], expected, dtype)
        assert_close(actual[1], mean, np.float32)
        assert_close(actual[2], factor, np.float32)


def test_a_large_mean_does_not_swamp_the_variance():
    x = np.float32([[1e6 - 1, 1e6 + 1] * 4])
    assert_allclose(run_node("LayerNormalization", x, x * 0 + 1), x - 1e6, 1e-4)


@pytest.mark.parametrize("shape", [(9, 6), (2, 6, 5), (2, 6, 3, 40)])
def test_normalizations_agree_with_onnxruntime(rng, shape):
    x = normal(rng, np.float32, *shape)
    weights = list(np.abs(normal(rng, np.float32, 4, 6)))
    for op, inputs, attrs in [
        ("BatchNormalization", weights, {}),
        ("BatchNormalization", weights, {"training_mode": 1, "outputs": 3}),
        ("GroupNormalization", weights[:2], {"num_groups": 2}),
        ("RMSNormalization", [x[0]], {"axis": 1, "opset": 23}),
        ("LpNormalization", [], {"p": 1}),
        *[("InstanceNormalization", weights[:2], {})] * (len(shape) > 2),
    ]:
        ours = run_node(op, x, *inputs, **attrs)
        theirs = run_node(op, x, *inputs, peer=True, **attrs)
        for actual, expected in zip(ours, theirs, strict=True):
            assert_allclose(actual, expected, 1e-4, 1e-4, err_msg=op)


@pytest.mark.parametrize("dtype", [*FLOATS, np.int8, np.uint16, np.int32, np.uint64])
def test_searches(rng, dtype):
    for shape in [(4, 1), (3, 300), (2, 40, 3), (2, 3, 1100), (0, 5)]:
        x = np.asarray(rng.integers(-20, 20, shape)).astype(dtype)
        if dtype in FLOATS and x.size:
            x.flat[rng.integers(x.size, size=4)] = [np.nan, np.inf, -np.inf, -0.0]
        wide = x.astype(np.float64) if dtype in FLOATS else x
        for op, function in [("ArgMax", np.argmax), ("ArgMin", np.argmin)]:
            assert_array_equal(run_node(op, x, axis=1, keepdims=0), function(wide, 1))
            last = run_node(op, x, axis=1, keepdims=0, select_last_index=1)
            assert_array_equal(last, shape[1] - 1 - function(wide[:, ::-1], 1))
        ranks = np.unique(wide, return_inverse=True)[1].reshape(shape)
        for k, largest in itertools.product({0, 1, shape[1] // 7, shape[1]}, [0, 1]):
            order = np.argsort(-ranks if largest else ranks, 1, kind="stable")[:, :k]
            values, positions = run_node(
                "TopK", x, np.array([k]), outputs=2, axis=1, largest=largest, opset=24
            )
            assert_array_equal(positions, order)
            assert values.tobytes() == np.take_along_axis(x, order, 1).tobytes()


@pytest.mark.parametrize("values", [np.float16([2, 5]), np.array(["", "on"], object)])
def test_one_hot(values):
    indices = np.array([[0, 2, -1], [3, -4, 1]])
    hot = np.where(indices < 0, indices + 3, indices)[..., None] == np.arange(3)
    for axis, dtype in itertools.product([0, 1, -1], [np.int64, np.float32]):
        actual = run_node(
            "OneHot", indices.astype(dtype), np.int64(3), values, axis=axis
        )
        assert_array_equal(actual, values[np.moveaxis(hot, -1, axis).astype(int)])


@pytest.mark.parametrize("k", [-(2**63), -3, -1, 0, 2, 5, 2**63 - 1])
def test_trilu(rng, k):
    x, near = normal(rng, np.float16, 2, 3, 5), max(-9, min(k, 9))
    assert_array_equal(run_node("Trilu", x, np.int64(k)), np.triu(x, near))
    assert_array_equal(run_node("Trilu", x, np.int64(k), upper=0), np.tril(x, near))
