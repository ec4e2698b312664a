"""What opsets 28 and 29 added to the ops that have kernels."""

import numpy as np
import onnx
import opforge
import pytest
from onnx import helper, numpy_helper


def run(op, *inputs, opset=29, **attrs):
    feeds = {f"x{i}": array for i, array in enumerate(inputs)}
    infos = [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape
        )
        for name, a in feeds.items()
    ]
    node = helper.make_node(op, list(feeds), ["y"], **attrs)
    graph = helper.make_graph(
        [node], "test", infos, [helper.make_empty_tensor_value_info("y")]
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
    return opforge.Session(opforge.load(model)).run(feeds)["y"]


@pytest.mark.parametrize(
    "dtype", [np.int8, np.int64, np.float16, np.float32, np.float64]
)
def test_scatter_mean_counts_the_data_once(dtype):
    rng = np.random.default_rng(0)
    data = rng.integers(-128, 128, (9, 3)).astype(dtype)
    updates = rng.integers(-128, 128, (12, 3)).astype(dtype)
    rows = rng.integers(-9, 9, (12, 1), np.int32)
    sums, counts = data.astype(np.float64), np.ones(data.shape)
    np.add.at(sums, rows[:, 0], updates)
    np.add.at(counts, rows[:, 0], 1)
    wanted = (
        sums // counts if np.issubdtype(dtype, np.integer) else sums / counts
    ).astype(dtype)
    for op, indices in ("ScatterND", rows), ("ScatterElements", rows.repeat(3, axis=1)):
        np.testing.assert_array_equal(
            run(op, data, indices, updates, reduction="mean"), wanted
        )


@pytest.mark.parametrize("largest", [np.uint64(2**64 - 1), np.finfo(np.float32).max])
def test_scatter_mean_does_not_overflow(largest):
    data = np.array([largest])
    assert run("ScatterND", data, np.array([[0]]), data, reduction="mean") == data


def test_scatter_mean_needs_numbers_and_opset_29():
    indices = np.array([[0]])
    with pytest.raises(opforge.Error, match="not defined for bool"):
        run("ScatterND", np.ones(1, bool), indices, np.ones(1, bool), reduction="mean")
    with pytest.raises(opforge.Error, match="must be one of"):
        run("ScatterND", np.ones(1), indices, np.ones(1), reduction="mean", opset=28)


def test_gather_nd_takes_int32_indices_from_opset_29():
    data, indices = np.arange(4), np.array([[2]], np.int32)
    assert run("GatherND", data, indices) == [2]
    with pytest.raises(opforge.Error, match="int32"):
        run("GatherND", data, indices, opset=28)


def test_float_mod_follows_the_divisor_from_opset_28():
    values = np.array(
        [0.0, -0.0, 2.5, -2.5, 5.0, -7.25, np.inf, -np.inf, np.nan], np.float32
    )
    a, b = values[:, None], values[None, :]
    with np.errstate(invalid="ignore"):
        wanted = np.mod(a, b)
    found = run("Mod", a, b)
    np.testing.assert_array_equal(found, wanted)
    np.testing.assert_array_equal(
        np.signbit(found[wanted == 0]), np.signbit(wanted[wanted == 0])
    )
    with pytest.raises(opforge.Error, match="fmod must be 1"):
        run("Mod", a, b, opset=27)


@pytest.mark.skipif(
    not hasattr(onnx.TensorProto, "FLOAT6E2M3"), reason="needs onnx 1.23"
)
@pytest.mark.parametrize("raw", [False, True])
def test_six_bit_constants_load(raw):
    number = onnx.TensorProto.FLOAT6E2M3
    values = np.array(
        [0.5, -1, 7.5, 0.125, -3], helper.tensor_dtype_to_np_dtype(number)
    )
    stored = (
        numpy_helper.from_array(values)
        if raw
        else helper.make_tensor("", number, [5], values)
    )
    np.testing.assert_array_equal(run("Constant", value=stored), values)
