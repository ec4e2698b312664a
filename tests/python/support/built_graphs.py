"""Graphs that are built from Python, and an independent way to run them."""

import numpy as np
import onnx
import onnxruntime
import opforge

X = np.arange(-3, 3, dtype=np.float32).reshape(2, 3)


def new_graph():
    """Gives a graph and its one input, which X fits."""
    graph = opforge.Graph("test", opsets={"ai.onnx": 18})
    return graph, graph.add_input("x", "float32", ["n", 3])


def chain(*ops):
    """A graph that applies the ops to x in turn, and gives the result as y."""
    graph, value = new_graph()
    for op in ops:
        value = graph.add(op, value)
    graph.add_output(value, "y")
    return graph


def ops_of(graph):
    return [node.op for node in graph.walk()]


def outputs_of(graph, **inputs):
    """What ONNX Runtime gives for the checked model. A Session must agree."""
    inputs = inputs or {"x": X}
    model = opforge.serialize(graph)
    onnx.checker.check_model(model, full_check=True)
    peer = onnxruntime.InferenceSession(model)
    names = [output.name for output in peer.get_outputs()]
    expected = dict(zip(names, peer.run(None, inputs), strict=True))
    ours = opforge.Session(graph).run(inputs)
    assert list(ours) == names
    for name in names:
        np.testing.assert_allclose(ours[name], expected[name], rtol=1e-5)
    return expected
