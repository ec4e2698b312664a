"""What tf.function traces, run in TensorFlow and in opforge."""

import numpy as np
import opforge
import pytest
from draw import Draw
from peer import agree, outcome_of
from traced import PROGRAMS, Ragged

TRACES = 10
RUNS_PER_TRACE = 5


def feeds_of(names, inputs):
    arrays = [
        array
        for value in inputs
        for array in (value.components() if isinstance(value, Ragged) else [value])
    ]
    return dict(zip(names, arrays, strict=True))


def run_in_opforge(graph, feeds):
    outputs = opforge.Session(graph, threads=1).run(feeds)
    return [outputs[info.name] for info in graph.outputs]


def check_shapes(graph, feeds, results):
    """Each rank is inferred, and each dim that the input sizes settle is right."""
    values = graph.infer().values
    sizes = {
        dim: size
        for info in graph.inputs
        for dim, size in zip(info.shape, feeds[info.name].shape, strict=True)
        if isinstance(dim, str)
    }
    scope = {"__builtins__": {}, "min": min, "max": max}
    scope["broadcast"] = lambda *dims: next((dim for dim in dims if dim != 1), 1)
    for info, result in zip(graph.outputs, results, strict=True):
        for dim, size in zip(values[info.name].shape, result.shape, strict=True):
            try:
                assert eval(str(dim), scope, sizes) == size, (info.name, dim, sizes)
            except NameError:
                continue  # It depends on the data.


@pytest.mark.parametrize("static", [True, False], ids=["static", "unknown_dims"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_tensorflow_trace(name, static, peers, seeds, tally):
    tensorflow, program, compared = peers["tensorflow"], PROGRAMS[name], 0
    for seed in seeds(TRACES):
        draws = [
            program.inputs(Draw(*seed, 1 + run), Draw(*seed, 99))
            for run in range(1 if static else RUNS_PER_TRACE)
        ]
        traced = tensorflow.call("trace", name, *draws[0], static)
        if traced.kind == "refused" and "out of bounds" in traced.value:
            continue  # A constant subscript does not fit the static shape.
        assert traced.kind == "gave", traced.value
        tally["traced graphs", "loaded in both forms"] += 1
        names, *forms = traced.value
        graphs = [opforge.load(form) for form in forms]
        for inputs, options in draws:
            theirs = tensorflow.call("run_traced", inputs)
            for graph in graphs:
                feeds = feeds_of(names, inputs)
                ours = outcome_of(run_in_opforge, graph, feeds)
                if program.rounds and ours.kind == theirs.kind == "gave":
                    for a, b in zip(ours.value, theirs.value, strict=True):
                        np.testing.assert_allclose(a, b, 1e-5, 1e-5, strict=True)
                else:
                    assert agree(ours, theirs), f"{inputs} {options}\n{ours}\n{theirs}"
            if ours.kind == "gave":
                check_shapes(graph, feeds, ours.value)
                compared += 1
            tally["traced runs", f"both {ours.kind}"] += 1
    assert compared > 0
