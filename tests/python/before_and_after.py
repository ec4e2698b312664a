"""Compares a model with its simplified form under ONNX Runtime."""

import numpy as np
import onnxruntime
from numpy.testing import assert_array_equal

onnxruntime.set_default_logger_severity(4)


def session_for(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    )
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def inputs_for(session, sizes):
    """Floats include both zeros and NaN."""
    rng = np.random.default_rng(0)
    choices = {
        "tensor(float)": np.float32([-0.0, 0.0, np.nan, 1.5, -2, 3, 4, 5.25, -7, 300]),
        "tensor(int64)": np.int64([2**40 + 3, -(2**62) - 1]),
        "tensor(bool)": np.array([False, True]),
    }
    return {
        each.name: np.asarray(
            rng.choice(choices[each.type], [sizes.get(dim, dim) for dim in each.shape])
        )
        for each in session.get_inputs()
    }


def assert_same(actual, expected, context=""):
    for a, b in zip(actual, expected, strict=True):
        assert_array_equal(a, b, err_msg=context, strict=True)
        if b.dtype.kind == "f":
            assert_array_equal(np.signbit(a[b == 0]), np.signbit(b[b == 0]), context)


def compare_where_it_runs(original, simplified, bindings, **given):
    """Gives the number of bindings at which the original runs."""
    before, after = session_for(original), session_for(simplified)
    runs = 0
    for sizes in bindings:
        inputs = inputs_for(before, sizes) | given
        try:
            expected = before.run(None, inputs)
        except Exception:  # noqa: BLE001, S112
            continue
        assert_same(after.run(None, inputs), expected, f"at {sizes}")
        runs += 1
    return runs
