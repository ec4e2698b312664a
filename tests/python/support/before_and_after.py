"""Compares a model with its simplified form, by ONNX's checker and ONNX Runtime."""

import functools

import numpy as np
import onnx
import onnxruntime
import opforge
from numpy.testing import assert_array_equal

onnxruntime.set_default_logger_severity(4)


def session_for(model, *, optimize=False):
    options = onnxruntime.SessionOptions()
    if not optimize:
        options.graph_optimization_level = (
            onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        )
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def check_fully(model):
    """The checker wants a rank for each output, so it does not see those that lack one."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    for output in list(copy.graph.output):
        is_tensor = output.type.HasField("tensor_type")
        if is_tensor and not output.type.tensor_type.HasField("shape"):
            copy.graph.output.remove(output)
    onnx.checker.check_model(copy, full_check=True)


def simplify_checked(model, **options):
    """Simplifies a valid model, and checks that it stays valid."""
    check_fully(model)
    result = opforge.simplify(model, **options)
    check_fully(result)
    return result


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


def assert_same(actual, expected, context="", *, signs=True):
    for a, b in zip(actual, expected, strict=True):
        if isinstance(b, list):
            assert_same(a, b, context, signs=signs)
            continue
        assert_array_equal(a, b, err_msg=context, strict=True)
        if signs and b.dtype.kind == "f":
            assert_array_equal(np.signbit(a[b == 0]), np.signbit(b[b == 0]), context)


def compare_where_it_runs(original, simplified, bindings, **given):
    """Gives the number of bindings at which the original runs.

    ONNX Runtime's optimizer drops additions of 0, so with it on, the signs of
    zeros are not compared. Nor are runs of the original that it breaks.
    """
    before, after = session_for(original), session_for(simplified)
    tuned_before = functools.cache(lambda: session_for(original, optimize=True))
    tuned_after = functools.cache(lambda: session_for(simplified, optimize=True))
    runs = 0
    for sizes in bindings:
        inputs = inputs_for(before, sizes) | given
        try:
            expected = before.run(None, inputs)
        except Exception:  # noqa: BLE001, S112
            continue
        assert_same(after.run(None, inputs), expected, f"at {sizes}")
        runs += 1
        try:
            assert_same(tuned_before().run(None, inputs), expected, signs=False)
        except Exception:  # noqa: BLE001, S112
            continue
        actual = tuned_after().run(None, inputs)
        assert_same(actual, expected, f"optimized, at {sizes}", signs=False)
    return runs
