"""Every inferred dim of random graphs against ONNX Runtime, at sizes down to 0."""

import contextlib
import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import numpy as np
import onnxruntime
import opforge
import pytest
from random_graphs import INPUTS, RandomGraph

FUNCTIONS = {"min": min, "max": max, "broadcast": lambda *d: np.broadcast_shapes(*d)[0]}
GRAPHS_IN_BATCH = 25
# ONNX Runtime checks no index of a lookup that gives nothing.
UNCHECKED_WHEN_EMPTY = "every index must be within its dim"


def output_shapes(serialized, bindings):
    """For each binding, the shapes, or None where the run fails."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    )
    rng = np.random.default_rng(0)
    shapes = [None] * len(bindings)
    with contextlib.suppress(Exception):
        session = onnxruntime.InferenceSession(serialized, options)
        for i, binding in enumerate(bindings):
            feeds = {
                name: rng.integers(0, 2, [binding.get(d, d) for d in dims]).astype("f")
                for name, dims in INPUTS.items()
            }
            with contextlib.suppress(Exception):
                shapes[i] = [each.shape for each in session.run(None, feeds)]
    return shapes


@pytest.fixture(scope="module")
def run_apart():
    """Runs in another process, as ONNX Runtime can crash on an empty tensor."""
    context = multiprocessing.get_context("spawn")
    pools = [ProcessPoolExecutor(1, context)]

    def run(model, bindings):
        try:
            job = pools[-1].submit(output_shapes, model.SerializeToString(), bindings)
            return job.result()
        except BrokenProcessPool:
            pools.append(ProcessPoolExecutor(1, context))
            return [None] * len(bindings)

    yield run
    for pool in pools:
        pool.shutdown()


def holds(condition, binding):
    try:
        return eval(condition.text, FUNCTIONS, dict(binding))
    except ZeroDivisionError:
        return False


def count_right_dims(model, found, binding, shapes):
    """A symbol that inference made up must stand for one size throughout."""
    pairs = []
    for output, shape in zip(model.graph.output, shapes, strict=True):
        if (inferred := found.values[output.name].shape) is not None:
            pairs += zip(map(str, inferred), shape, strict=True)
    sizes = {text: size for text, size in pairs if text.isidentifier()} | binding
    count = 0
    for text, size in pairs:
        # A symbol may occur only within expressions.
        with contextlib.suppress(NameError):
            assert eval(text, FUNCTIONS, sizes) == size, (model.doc_string, text, sizes)
            count += 1
    return count


def is_excused(found):
    """Whether ONNX Runtime may run a model in which inference finds this fault."""
    fault = next(each for each in found.diagnostics if each.severity == "error")
    return UNCHECKED_WHEN_EMPTY in fault.message


@pytest.mark.parametrize("batch", range(6))
def test_inferred_dims_are_those_of_a_run(batch, run_apart):
    checked = 0
    for seed in range(batch * GRAPHS_IN_BATCH, (batch + 1) * GRAPHS_IN_BATCH):
        model = RandomGraph(seed).build()
        model.doc_string = f"seed {seed}"
        rng = random.Random(seed)
        bindings = [
            {name: rng.choice([0, 1, 1, 2, 2, 3, 5]) for name in "abc"}
            for _ in range(8)
        ]
        graph = opforge.load(model)
        general = graph.infer()
        for binding, shapes in zip(bindings, run_apart(model, bindings), strict=True):
            if shapes is None:
                continue
            given = graph.infer(binding)
            if not given.ok:
                assert is_excused(given), (seed, binding, given.diagnostics)
                continue
            checked += count_right_dims(model, given, binding, shapes)
            if not general.ok:
                # A loop whose body cannot run at any size is a fault.
                in_loop = "(Loop)" in str(general.diagnostics)
                assert in_loop or is_excused(general), (seed, general.diagnostics)
            elif all(holds(each, binding) for each in general.conditions):
                checked += count_right_dims(model, general, binding, shapes)
    assert checked > 500
