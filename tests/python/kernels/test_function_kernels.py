"""Functions and activations, held to the bounds that docs/math-ops.md states."""

import math

import numpy as np
import pytest
from ml_dtypes import bfloat16, finfo
from numpy.testing import assert_allclose, assert_array_equal
from plumbing_models import run_node

FLOATS = [np.float16, bfloat16, np.float32, np.float64]
WIDE = np.longdouble

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def arguments(dtype):
    """Every half float, or a sample of all magnitudes with more of the usual ones."""
    if np.dtype(dtype).itemsize == 2:
        return np.arange(1 << 16, dtype=np.uint16).view(dtype)
    rng = np.random.default_rng(0)
    info = finfo(dtype)
    edges = [0, 0.5, 1, 2, 3, info.smallest_subnormal, info.tiny, info.max, np.inf]
    anything = np.frombuffer(rng.bytes(8000 * info.dtype.itemsize), dtype)
    usual = [rng.uniform(-limit, limit, 2000) for limit in (1, 6, 110, 750, 1e5)]
    parts = [edges, np.negative(edges), [np.nan], anything, *usual]
    return np.concatenate([np.asarray(part, dtype) for part in parts])


def widened(x):
    return x.astype(np.float64).astype(WIDE)


def assert_within_ulps(actual, exact, ulps, slack=0):
    dtype, info = actual.dtype, finfo(actual.dtype)
    if dtype.itemsize == 2:
        ulps = min(ulps, 1)
    rounded = widened(exact.astype(np.float64).astype(dtype))
    actual = widened(actual)
    special = ~np.isfinite(rounded)
    assert_array_equal(actual[special], rounded[special])
    power = np.floor(np.log2(np.maximum(np.abs(exact), WIDE(float(info.tiny)))))
    errors = np.abs(actual - exact) / (np.exp2(power - info.nmant) + slack)
    assert errors[~special].max(initial=0) <= ulps


def by_double(function):
    return lambda x: np.vectorize(function)(x.astype(np.float64)).astype(WIDE)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softplus(x):
    return np.logaddexp(0, x)


def gated(gate):
    return lambda x: np.where(gate(x) == 0, 0, x * gate(x))


def elu(x, alpha, scale=1):
    return np.where(x < 0, alpha * np.expm1(x / scale), x)


# Each op's exact function, its bound, and the attributes that it is tested with.
FUNCTIONS = {
    "Sqrt": (np.sqrt, 0.501),
    "Reciprocal": (np.reciprocal, 0.501),
    "Round": (np.rint, 0),
    "Sign": (np.sign, 0),
    "Relu": (lambda x: np.maximum(x, 0), 0),
    "LeakyRelu": (lambda x: np.where(x < 0, x * 0.375, x), 0.501, {"alpha": 0.375}),
    "ThresholdedRelu": (lambda x: np.where(x <= 2, 0, x), 0, {"alpha": 2.0}),
    "Exp": (np.exp, 1),
    "Expm1": (np.expm1, 1),
    "Erf": (by_double(math.erf), 2),
    "Log": (np.log, 3.5),
    "Sin": (np.sin, 3.5),
    "Cos": (np.cos, 3.5),
    "Tanh": (np.tanh, 3.5),
    "Tan": (np.tan, 2),
    "Asin": (np.arcsin, 2),
    "Acos": (np.arccos, 2),
    "Atan": (np.arctan, 2),
    "Sinh": (np.sinh, 2),
    "Cosh": (np.cosh, 2),
    "Asinh": (np.arcsinh, 2),
    "Acosh": (np.arccosh, 2),
    "Atanh": (np.arctanh, 2),
    "Log1p": (np.log1p, 2),
    "Sigmoid": (sigmoid, 4),
    "Softplus": (softplus, 4),
    "Softsign": (lambda x: np.where(np.isinf(x), np.sign(x), x / (1 + abs(x))), 4),
    "Elu": (lambda x: elu(x, 1.5), 4, {"alpha": 1.5}),
    "Celu": (lambda x: elu(x, 1.5, 1.5), 4, {"alpha": 1.5}),
    "Selu": (lambda x: 0.75 * elu(x, 1.5), 4, {"alpha": 1.5, "gamma": 0.75}),
}
# These are allowed what a change of the argument by as many ULPs would do, too.
GATES = [
    ("Swish", lambda x: sigmoid(1.5 * x), {"alpha": 1.5}),
    ("Mish", lambda x: np.tanh(softplus(x)), {}),
    ("HardSwish", lambda x: np.clip(x / 6 + 0.5, 0, 1), {}),
    ("Gelu", lambda x: by_double(math.erfc)(-x / np.sqrt(WIDE(2))) / 2, {}),
    (
        "Gelu",
        lambda x: sigmoid(np.sqrt(8 / WIDE(np.pi)) * (x + 0.044715 * x**3)),
        {"approximate": "tanh"},
    ),
]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("op", FUNCTIONS)
def test_function(op, dtype):
    function, ulps, attrs = (*FUNCTIONS[op], {})[:3]
    x = arguments(dtype)
    assert_within_ulps(run_node(op, x, opset=29, **attrs), function(widened(x)), ulps)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("op", "gate", "attrs"), GATES)
def test_gated_activation(op, gate, attrs, dtype):
    x, info = arguments(dtype), finfo(dtype)
    exact = gated(gate)(widened(x))
    moved = gated(gate)(widened(x) * (1 + WIDE(info.eps)))
    # A gate that is a denormal has lost some of its digits.
    slack = np.abs(moved - exact) + np.abs(widened(x)) * info.smallest_subnormal
    actual = run_node(op, x, opset=29, **attrs)
    assert_within_ulps(actual, exact, 4, np.nan_to_num(slack, posinf=0))


@pytest.mark.parametrize(
    "op",
    [
        "Celu",
        "Elu",
        "Gelu",
        "HardSigmoid",
        "HardSwish",
        "LeakyRelu",
        "Mish",
        "Selu",
        "Shrink",
        "Sigmoid",
        "Softplus",
        "Softsign",
        "ThresholdedRelu",
    ],
)
def test_defaults_agree_with_onnxruntime(op):
    x = np.linspace(-7, 7, 1001, dtype=np.float32)
    assert_allclose(run_node(op, x), run_node(op, x, peer=True), 1e-5, 1e-6)


@pytest.mark.parametrize("dtype", FLOATS)
def test_marks(dtype):
    x = arguments(dtype)
    assert_array_equal(run_node("IsNaN", x), np.isnan(x))
    assert_array_equal(run_node("IsInf", x), np.isinf(x))
    assert_array_equal(run_node("IsInf", x, detect_negative=0), x == np.inf)
    assert_array_equal(run_node("IsInf", x, detect_positive=0), x == -np.inf)


@pytest.mark.parametrize("dtype", FLOATS)
def test_powers_of_floats(dtype):
    x = arguments(dtype)[::3]
    for y in [np.roll(x, 1), *np.array([2, 3, -0.5, 0, np.inf, np.nan], dtype)]:
        exact = np.power(widened(x), widened(np.asarray(y)))
        assert_within_ulps(run_node("Pow", x, y), exact, 1)
    odd = np.array([2**24 + 1, 2**24 + 2], np.int64)
    assert_array_equal(run_node("Pow", np.array(-1, dtype), odd), [-1, 1])


def test_integers():
    x = np.array([-3, -1, 0, 1, 2, 7], np.int64)
    assert_array_equal(run_node("Pow", x, np.int32(39)), x**39)
    assert_array_equal(run_node("Pow", x, np.int8(-3)), [0, -1, 0, 1, 0, 0])
    assert_array_equal(run_node("Pow", x[2:], np.float32(1.5)), [0, 1, 2, 18])
    assert_array_equal(run_node("Relu", x.astype(np.int8)), np.maximum(x, 0))
    assert_array_equal(run_node("Sign", x), np.sign(x))
    assert_array_equal(run_node("Sign", x.astype(np.uint8)), x != 0)
    assert_array_equal(run_node("PRelu", x, np.int64(5)), np.where(x < 0, 5 * x, x))


def test_broadcasting_before_version_7():
    x = np.linspace(-2, 2, 18, dtype=np.float32).reshape(2, 3, 3)
    y = np.array([1, 2, 3], np.float32)
    by_channel = y[:, None]
    assert_allclose(
        run_node("PRelu", x, y, opset=6), np.where(x < 0, x * by_channel, x)
    )
    assert_allclose(run_node("PRelu", x, y, opset=7), np.where(x < 0, x * y, x))
    powers = run_node("Pow", x, y, opset=6, broadcast=1, axis=1)
    assert_allclose(powers, x**by_channel, 1e-6)
