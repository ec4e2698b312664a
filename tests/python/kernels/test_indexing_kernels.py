"""The dense indexing ops against NumPy, on seeded random shapes."""

import numpy as np
import pytest
from opforge import ops

SEEDS = range(60)
REDUCTIONS = {"add": np.add, "mul": np.multiply, "min": np.minimum, "max": np.maximum}


def dims(rng, low, high, largest=5):
    return tuple(rng.integers(1, largest + 1, rng.integers(low, high + 1)))


def numbers(rng, shape):
    return rng.integers(-9, 10, shape).astype(
        rng.choice(["int8", "int64", "float16", "float32"])
    )


def tuples(rng, lookups, bounds):
    bounds = np.array(bounds)
    return rng.integers(-bounds, bounds, (*lookups, len(bounds)))


def element_case(rng):
    data = numbers(rng, dims(rng, 1, 4, 11))
    axis = rng.integers(data.ndim)
    shape = [rng.choice([size, rng.integers(1, size + 1)]) for size in data.shape]
    shape[axis] = rng.integers(1, 20)
    indices = rng.integers(-data.shape[axis], data.shape[axis], shape)
    where = list(np.indices(shape))
    where[axis] = indices
    return data, indices, int(axis), tuple(where)


def reduced(data, where, updates, reduction):
    expected = data.copy()
    with np.errstate(all="ignore"):
        REDUCTIONS[reduction].at(expected, where, updates)
    return expected


@pytest.mark.parametrize("seed", SEEDS)
def test_gather_along_an_axis_in_batches(seed):
    rng = np.random.default_rng(seed)
    batch, rest = dims(rng, 0, 2), dims(rng, 1, 3)
    axis = int(rng.integers(len(rest)))
    data = numbers(rng, batch + rest)
    indices = rng.integers(0, rest[axis], batch + dims(rng, 0, 2))
    result = ops.ge.GatherV2(data, indices, len(batch) + axis, batch_dims=len(batch))
    for b in np.ndindex(batch):
        np.testing.assert_array_equal(
            result[b], data[b].take(indices[b], axis), strict=True
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_gather_by_tuples_in_batches(seed):
    rng = np.random.default_rng(seed)
    batch, picked = dims(rng, 0, 2), dims(rng, 1, 5)
    data = numbers(rng, batch + picked + dims(rng, 0, 2))
    indices = tuples(rng, batch + dims(rng, 0, 2), picked)
    result = ops.onnx.GatherND(data, indices, batch_dims=len(batch))
    for b in np.ndindex(batch):
        expected = data[b][tuple(np.moveaxis(indices[b], -1, 0))]
        np.testing.assert_array_equal(result[b], expected, strict=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_gather_elements(seed):
    data, indices, axis, where = element_case(np.random.default_rng(seed))
    result = ops.onnx.GatherElements(data, indices, axis=axis)
    np.testing.assert_array_equal(result, data[where], strict=True)


@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_scatters_reduce_in_order(reduction):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        data, indices, axis, where = element_case(rng)
        updates = numbers(rng, indices.shape).astype(data.dtype)
        np.testing.assert_array_equal(
            ops.onnx.ScatterElements(
                data, indices, updates, axis=axis, reduction=reduction
            ),
            reduced(data, where, updates, reduction),
            strict=True,
        )

        indices = tuples(rng, (30,), data.shape[: axis + 1])
        updates = numbers(rng, (30, *data.shape[axis + 1 :])).astype(data.dtype)
        np.testing.assert_array_equal(
            ops.onnx.ScatterND(data, indices, updates, reduction=reduction),
            reduced(data, tuple(indices.T), updates, reduction),
            strict=True,
        )
