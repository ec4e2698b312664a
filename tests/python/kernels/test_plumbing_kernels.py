"""The plumbing kernels against NumPy and ONNX Runtime, on seeded cases."""

import functools
import math
import zlib

import ml_dtypes
import numpy as np
import opforge
import pytest
from ml_dtypes import bfloat16
from numpy.testing import assert_allclose, assert_array_equal
from onnx import helper, numpy_helper
from plumbing_models import run_node

SIGNED = [np.int8, np.int16, np.int32, np.int64]
INTEGERS = [*SIGNED, np.uint8, np.uint16, np.uint32, np.uint64]
FLOATS = [np.float16, bfloat16, np.float32, np.float64]
NUMBERS = INTEGERS + FLOATS
MOVED = [
    np.bool_,
    np.int8,
    np.float16,
    np.float32,
    np.int64,
    np.complex64,
    np.complex128,
    object,
]
INT64 = np.iinfo(np.int64)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture
def rng(request):
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))


def ints(values):
    return np.array(values, np.int64)


def random_shape(rng, least_rank=0, limit=20_000):
    """Sizes on both sides of the vector, tile and buffer widths."""
    while True:
        sizes = [0, *[1, 2, 3, 4, 5, 8, 9, 17, 33, 70, 130, 1100, 9000] * 3]
        shape = rng.choice(sizes, rng.integers(least_rank, 5)).tolist()
        if math.prod(max(size, 1) for size in shape) <= limit:
            return shape


def random_array(rng, dtype, shape):
    """Ordinary elements, mixed with the ones at the edges of the type."""
    if dtype is object:
        texts = np.array(["", "a", "b", "too long to be stored in place"], object)
        return rng.choice(texts, [1, *shape]).reshape(shape)
    if dtype is np.bool_:
        return np.asarray(rng.random(shape) < 0.5)
    if dtype in INTEGERS:
        info = np.iinfo(dtype)
        edges = np.array([info.min, info.max, 0, 1, 2, 3, max(info.min, -1)], dtype)
        ordinary = rng.integers(info.min, info.max, shape, dtype) >> dtype(
            rng.integers(info.bits)
        )
    else:
        edges = np.array([0.0, -0.0, 1, np.inf, -np.inf, np.nan, 1e-7, 6e4]).astype(
            dtype
        )
        ordinary = np.asarray(rng.normal(0, 100, shape)).astype(dtype)
    return np.where(rng.random(shape) < 0.2, rng.choice(edges, shape), ordinary)


def broadcastable(rng, dtypes):
    shape = random_shape(rng)
    arrays = []
    for dtype in dtypes:
        own = [1 if rng.random() < 0.3 else size for size in shape]
        arrays.append(random_array(rng, dtype, own[rng.choice([0, 0, 1, 2]) :]))
    return arrays


def check(actual, expected):
    expected = np.asarray(expected, object if actual.dtype == object else None)
    assert actual.dtype == expected.dtype
    if actual.dtype == bfloat16:
        actual, expected = actual.astype(np.float32), expected.astype(np.float32)
    assert_array_equal(actual, expected, strict=True)


BINARY = {
    "Add": (np.add, NUMBERS),
    "Sub": (np.subtract, NUMBERS),
    "Mul": (np.multiply, NUMBERS),
    "Div": (np.divide, FLOATS),
    "Equal": (np.equal, [*NUMBERS, np.bool_, object]),
    "Less": (np.less, NUMBERS),
    "LessOrEqual": (np.less_equal, NUMBERS),
    "Greater": (np.greater, NUMBERS),
    "GreaterOrEqual": (np.greater_equal, NUMBERS),
    "And": (np.logical_and, [np.bool_]),
    "Or": (np.logical_or, [np.bool_]),
    "Xor": (np.logical_xor, [np.bool_]),
}
UNARY = {
    "Neg": (np.negative, SIGNED + FLOATS),
    "Abs": (np.abs, NUMBERS),
    "Floor": (np.floor, FLOATS),
    "Ceil": (np.ceil, FLOATS),
    "Not": (np.logical_not, [np.bool_]),
}


@pytest.mark.parametrize("op", [*BINARY, *UNARY])
def test_elementwise(rng, op):
    function, dtypes = (BINARY | UNARY)[op]
    for dtype in dtypes * (120 // len(dtypes)):
        inputs = broadcastable(rng, [dtype] * function.nin)
        check(run_node(op, *inputs), function(*inputs))


@pytest.mark.parametrize("dtype", NUMBERS)
def test_extrema_and_clip(rng, dtype):
    for count in [1, 2, 3, 4] * 3:
        inputs = broadcastable(rng, [dtype] * count)
        check(run_node("Min", *inputs), functools.reduce(np.minimum, inputs))
        check(run_node("Max", *inputs), functools.reduce(np.maximum, inputs))
        x, low, high = (
            inputs[0],
            random_array(rng, dtype, []),
            random_array(rng, dtype, []),
        )
        check(run_node("Clip", x, low, high), np.minimum(np.maximum(x, low), high))
        # A missing bound is the type's lowest or greatest finite value.
        limits = (np.iinfo if dtype in INTEGERS else ml_dtypes.finfo)(dtype)
        least, greatest = np.array([limits.min, limits.max], dtype)
        check(run_node("Clip", x, None, high), np.minimum(np.maximum(x, least), high))
        check(
            run_node("Clip", x, low.reshape(1)),
            np.minimum(np.maximum(x, low), greatest),
        )


@pytest.mark.parametrize("dtype", NUMBERS)
def test_division_and_remainders(rng, dtype):
    for _ in range(30):
        a, b = broadcastable(rng, [dtype] * 2)
        if dtype in INTEGERS:
            b[b == 0] = 7
            check(run_node("Div", a, b), (a - np.fmod(a, b)) // b)
            check(run_node("Mod", a, b), np.mod(a, b))
        else:
            check(run_node("Mod", a, b, opset=28), np.mod(a, b))
        check(run_node("Mod", a, b, fmod=1), np.fmod(a, b))


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_division_is_exact_beside_a_multiple(rng, dtype):
    for bits in [8, 30, 46, 47, 48, 52, 53, 54, 62][: 2 if dtype is np.int32 else None]:
        for b in [
            1,
            -1,
            3,
            -7,
            49,
            *rng.integers(1, 2 ** rng.integers(1, bits, 8)).tolist(),
        ]:
            multiples = rng.integers(-(2**bits), 2**bits, [500, 1]) // b * b
            a = (multiples + [-1, 0, 1]).astype(dtype)
            for divisor in (dtype(b), np.full_like(a, b)):
                check(run_node("Div", a, divisor), (a - np.fmod(a, divisor)) // divisor)


@pytest.mark.parametrize("op", ["Div", "Mod"])
def test_integer_division_by_zero_is_an_error(op):
    with pytest.raises(opforge.Error, match="by 0.*position 1"):
        run_node(op, [1, 2, 3], [1, 0, 0])


def saturated(x, dtype):
    info = np.iinfo(dtype)
    numbers = np.nan_to_num(x.astype(np.float64)).tolist()
    return np.array(
        [min(max(int(number), info.min), info.max) for number in numbers], dtype
    )


@pytest.mark.parametrize("source", [*NUMBERS, np.bool_])
def test_cast(rng, source):
    x = random_array(rng, source, [1100])
    if source in FLOATS:
        powers = np.ldexp(1.0, [7, 8, 15, 16, 31, 32, 63, 64])
        x = np.concatenate(
            [x, np.outer([1, -1, 1 - 1e-7], powers).ravel().astype(source)]
        )
    for target in [*NUMBERS, np.bool_]:
        to_integer = source in FLOATS and target in INTEGERS
        expected = saturated(x, target) if to_integer else x.astype(target)
        check(
            run_node("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(target))),
            expected,
        )
        check(run_node("CastLike", x, np.zeros(0, target)), expected)


@pytest.mark.parametrize("half", [np.float16, bfloat16])
def test_every_half_float_survives_a_round_trip(half):
    x = np.arange(1 << 16, dtype=np.uint16).view(half)
    wide = run_node("CastLike", x, np.float32(0))
    check(wide, x.astype(np.float32))
    check(run_node("CastLike", wide, x), x)


def test_a_double_is_rounded_to_half_once():
    x = 1 + 2.0**-11 + np.array([0, 2.0**-40, -(2.0**-40)])
    check(run_node("CastLike", x, np.float16(0)), np.float16([1, 1 + 2.0**-10, 1]))


@pytest.mark.parametrize("dtype", MOVED)
def test_layout(rng, dtype):
    for _ in range(40):
        x = random_array(rng, dtype, random_shape(rng, 1))
        perm, axis = (
            rng.permutation(x.ndim).tolist(),
            int(rng.integers(-x.ndim, x.ndim)),
        )
        check(run_node("Transpose", x, perm=perm), x.transpose(perm))
        check(run_node("Transpose", x), x.T)
        repeats = rng.choice([0, 1, 1, 1, 1, 2, 2, 3], x.ndim)
        check(run_node("Tile", x, repeats), np.tile(x, repeats))
        cuts = np.sort(rng.integers(0, x.shape[axis] + 1, 2))
        parts = np.split(x, cuts, axis)
        sizes = ints([part.shape[axis] for part in parts])
        for found, part in zip(
            run_node("Split", x, sizes, axis=axis, outputs=3), parts, strict=True
        ):
            check(found, part)
        check(run_node("Concat", *parts, axis=axis), x)
        small, other = broadcastable(rng, [dtype, np.bool_])
        check(
            run_node("Expand", small, ints(other.shape)),
            np.broadcast_arrays(small, other)[0],
        )


@pytest.mark.parametrize("dtype", MOVED)
def test_slice(rng, dtype):
    for _ in range(80):
        x = random_array(rng, dtype, random_shape(rng, 1))
        axes = rng.permutation(x.ndim)[: rng.integers(1, x.ndim + 1)]
        index, bounds = [slice(None)] * x.ndim, []
        for axis in axes:
            size = x.shape[axis]
            # NumPy and ONNX differ on a backward slice that starts before the first element.
            start = rng.choice([0, -1, rng.integers(-size, size + 2), INT64.max])
            end = rng.choice(
                [INT64.min, INT64.max, rng.integers(-size - 2, size + 2), -65 * 10**17]
            )
            step = rng.choice([1, 1, 1, -1, -1, 2, -2, 3, INT64.max, INT64.min])
            index[axis] = slice(start, end, step)
            bounds.append((start, end, axis - x.ndim * rng.integers(2), step))
        check(run_node("Slice", x, *ints(bounds).T.copy()), x[tuple(index)])


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
def test_pad(rng, mode):
    for dtype in MOVED * 25:
        x = random_array(rng, dtype, random_shape(rng, 1, limit=500))
        pads = rng.choice([0, 0, 1, 2, -1, 11], [2, x.ndim])
        kept = x[tuple(slice(int(a < 0), -1 if b < 0 else None) for a, b in pads.T)]
        if (pads.sum(0) + x.shape < 0).any() or kept.size == 0:
            continue
        value = random_array(rng, dtype, [])
        options = {"constant_values": value} if mode == "constant" else {}
        expected = np.pad(kept, np.maximum(pads.T, 0), mode, **options)
        check(run_node("Pad", x, pads.ravel(), value, mode=mode), expected)


@pytest.mark.parametrize("dtype", MOVED)
def test_selection(rng, dtype):
    for _ in range(40):
        inputs = broadcastable(rng, [np.bool_, dtype, dtype])
        check(run_node("Where", *inputs), np.where(*inputs))
        x = random_array(rng, dtype, random_shape(rng, 1))
        x[rng.random(x.shape) < rng.choice([0, 0.5, 0.99])] = (
            "" if dtype is object else 0
        )
        check(run_node("NonZero", x), np.nonzero(x))
        axis = int(rng.integers(-x.ndim, x.ndim))
        mask = rng.random(rng.integers(x.shape[axis] + 1)) < rng.random()
        check(run_node("Compress", x, mask, axis=axis), np.compress(mask, x, axis))
        check(run_node("Compress", x, mask[: x.size]), np.compress(mask[: x.size], x))


def test_any_byte_but_zero_is_true():
    x = np.array([[0, 2], [128, 1]], np.uint8).view(np.bool_)
    for found, expected in [
        (run_node("And", x, x[1]), [[0, 1], [1, 1]]),
        (run_node("Equal", x, True), [[0, 1], [1, 1]]),
        (run_node("ReduceMin", x, [1]), [[0], [1]]),
    ]:
        assert found.view(np.uint8).tolist() == expected


def random_axes(rng, rank):
    return tuple(rng.permutation(rank)[: rng.integers(1, rank + 1)].tolist())


@pytest.mark.parametrize("dtype", [np.int32, np.uint64, *FLOATS])
def test_sums_and_products(rng, dtype):
    wide = dtype if dtype in INTEGERS else np.float64
    for _ in range(50):
        shape = random_shape(rng, 1, limit=60_000)
        # Sums and products of these floats are exact in any order.
        x = rng.choice([1, -1], shape).astype(dtype)
        if dtype in INTEGERS:
            x = random_array(rng, dtype, shape) | 1
        axes, keep = random_axes(rng, x.ndim), int(rng.integers(2))
        for op, fold in [("ReduceSum", np.sum), ("ReduceProd", np.prod)]:
            expected = fold(x, axes, wide, keepdims=bool(keep)).astype(dtype)
            check(run_node(op, x, ints(axes), keepdims=keep), expected)
        axis, exclusive, reverse = axes[0], int(rng.integers(2)), int(rng.integers(2))
        flip = functools.partial(np.flip, axis=axis if reverse else ())
        sums = flip(np.cumsum(flip(x), axis, wide)) - (
            x.astype(wide) if exclusive else 0
        )
        check(
            run_node("CumSum", x, axis, exclusive=exclusive, reverse=reverse),
            sums.astype(dtype),
        )


@pytest.mark.parametrize(
    "dtype", [np.bool_, np.int8, np.uint8, np.uint32, np.int64, *FLOATS]
)
def test_least_and_greatest(rng, dtype):
    for _ in range(50):
        x = random_array(rng, dtype, [max(size, 1) for size in random_shape(rng, 1)])
        if dtype in FLOATS:
            x[~np.isfinite(x)] = 0
            x.flat[rng.integers(x.size, size=rng.integers(2))] = np.nan
        axes = random_axes(rng, x.ndim)
        check(run_node("ReduceMin", x, ints(axes)), x.min(axes, keepdims=True))
        check(run_node("ReduceMax", x, ints(axes), keepdims=0), x.max(axes))


@pytest.mark.parametrize("position", [0, 127, 128, 1151, 1152, 19_999])
def test_one_bool_settles_a_long_run(position):
    x = np.zeros([2, 20_000], np.bool_)
    x[1, position] = True
    check(run_node("ReduceMax", x, [1], keepdims=0), [False, True])
    check(run_node("ReduceMin", ~x, [1], keepdims=0), [True, False])


def test_a_long_sum_stays_accurate():
    x = np.full(5_000_000, 0.1, np.float32)
    assert_allclose(run_node("ReduceSum", x), x.sum(dtype=np.float64), rtol=1e-5)


@pytest.mark.parametrize(
    "shape", [(1201, 1003), (3, 400_001), (400_001, 3), (2, 601, 999)]
)
def test_threads_change_no_bit(rng, shape):
    x = rng.normal(size=shape).astype(np.float32)
    for op, inputs, attrs in [
        *[("ReduceSum", [x, ints(axes)], {}) for axes in ([], [0], [-1])],
        *[("CumSum", [x, axis], {}) for axis in (0, -1)],
        *[("Sub", [x, other], {}) for other in (x[0], x[..., :1], x[::-1])],
        ("Transpose", [x], {}),
        ("Concat", [x, x], {"axis": -1}),
        ("Pad", [x, [2] * 2 * x.ndim], {"mode": "wrap"}),
        ("NonZero", [x > 0], {}),
        ("Compress", [x, x.ravel() > 0], {}),
        ("CastLike", [x, np.float16(0)], {}),
        ("Range", [0, x.size, 1], {}),
    ]:
        check(run_node(op, *inputs, threads=3, **attrs), run_node(op, *inputs, **attrs))


X = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs"),
    [
        ("Slice", [X, [-9], [-99], [1], [-1]], {}),
        ("Slice", [X], {"starts": [1], "ends": [9], "axes": [1], "opset": 9}),
        ("Pad", [X, [0, -4, 0, 6]], {}),
        ("Pad", [X, [1, 2], None, np.int32([-1])], {}),
        ("Pad", [X[:0], [1, 0, 1, 0], np.float32(7)], {}),
        ("Pad", [X], {"pads": [1, 0, 0, 2], "value": 0.5, "opset": 10}),
        ("Clip", [X], {"max": 2.5, "opset": 10}),
        ("Squeeze", [X[None], ints([])], {}),
        ("Unsqueeze", [X], {"axes": [-1], "opset": 11}),
        ("Reshape", [X[:0], [0, -1]], {"allowzero": 1}),
        ("Compress", [X, [True, False, True, True]], {"axis": 1}),
        ("ReduceMax", [X[:0], [0]], {}),
        ("ReduceMin", [X[:0].astype(np.int32), [0]], {}),
        ("ReduceProd", [X + 1], {"axes": [0], "opset": 17}),
        ("Range", [np.float32(0), np.float32(0.3), np.float32(0.1)], {}),
        ("Range", [np.int16(30000), np.int16(-30000), np.int16(-7)], {}),
        ("Shape", [X], {"start": 9, "end": -9}),
        ("ConstantOfShape", [[2, 9]], {"value": numpy_helper.from_array(np.int8([3]))}),
    ],
)
def test_edges_agree_with_onnxruntime(op, inputs, attrs):
    check(run_node(op, *inputs, **attrs), run_node(op, *inputs, peer=True, **attrs))


def test_range_spans_all_of_int64():
    check(run_node("Range", INT64.min, INT64.max, 2**62), ints([-2, -1, 0, 1]) * 2**62)
