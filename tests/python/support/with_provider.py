"""ONNX Runtime's sessions with and without opforge's provider, and models for them."""

import os

import numpy as np
import onnx
import onnxruntime
import opforge.onnxruntime
import pytest
from fusion_graphs import parse


def is_built():
    try:
        return bool(opforge.onnxruntime.get_library_path())
    except opforge.UnsupportedError:
        return False


IS_TESTED = is_built() or "OPFORGE_REQUIRE_PROVIDER" in os.environ
needs_provider = pytest.mark.skipif(
    not IS_TESTED,
    reason="the provider is not built, for want of ONNX Runtime's headers",
)
RELEASE = int(onnxruntime.__version__.split(".")[1])
needs_loops = pytest.mark.skipif(RELEASE < 27, reason="Loops are claimed from 1.27 on")


def session_of(made, claim="faster", threads=1, **settings):
    """With no `claim`, it has no provider."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    for name, value in settings.items():
        setattr(options, name, value)
    if claim:
        opforge.onnxruntime.enable(options, claim)
    model = made.SerializeToString() if isinstance(made, onnx.ModelProto) else made
    return onnxruntime.InferenceSession(model, options)


def parts_of(session):
    return [{name for name, _ in part} for part in opforge.onnxruntime.claimed(session)]


def check(made, *runs, claim="faster", threads=1):
    """Compares the runs with ONNX Runtime's own, and gives the parts that were claimed."""
    ours, theirs = session_of(made, claim, threads), session_of(made, None)
    for feeds in runs:
        for found, expected in zip(
            ours.run(None, feeds), theirs.run(None, feeds), strict=True
        ):
            np.testing.assert_allclose(
                found, expected, rtol=1e-4, atol=1e-4, strict=True
            )
    return parts_of(ours)


def floats(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32)


def indices(limit, *shape):
    return np.random.default_rng(limit + sum(shape)).integers(0, limit, shape)


def layer(table, result):
    """Sums the neighbours of each row. It needs `src`, and a `column` of targets."""
    return f"""
      {result}_rows = Gather({table}, src)
      {result}_sizes = Shape({result}_rows)
      {result}_index = Expand(column, {result}_sizes)
      {result}_count = Shape({table})
      {result}_zeros = ConstantOfShape({result}_count)
      {result} = ScatterElements <reduction = "add"> ({result}_zeros, {result}_index, {result}_rows)
    """


def network(body, nodes="nodes", edges="edges", **constants):
    return parse(
        f"""g (float[{nodes}, 32] x, int64[{edges}] src, int64[{edges}] dst) => (float[?, ?] y) {{
          column = Unsqueeze(dst, one) {body} }}""",
        one=[1],
        **constants,
    )


def graph_feeds(nodes, edges):
    src, dst = indices(nodes, 2, edges)
    return {"x": floats(nodes, 32), "src": src, "dst": dst}
