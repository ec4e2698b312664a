"""Graphs are pickled and copied whole."""

import copy
import pickle
import stat

import numpy as np
import onnx
import opforge
import pytest
from built_graphs import chain
from command import INT64, constant, info, model, node
from onnx import helper

WEIGHTS = np.arange(3000, dtype=np.float32).reshape(3, 1000)


def pickled(graph):
    return pickle.loads(pickle.dumps(graph))


WAYS = pytest.mark.parametrize("duplicate", [pickled, copy.copy, copy.deepcopy])


def sample_model():
    """It has a function, conditions, a size that only a run tells, and documentation."""
    twice = helper.make_function(
        "local",
        "Twice",
        ["a"],
        ["b"],
        [node("Add", ["a", "a"], ["b"])],
        [helper.make_opsetid("", 21)],
    )
    return model(
        [
            node("MatMul", ["x", "w"], ["product"], doc_string="Dense."),
            node("Twice", ["product"], ["y"], domain="local"),
            node("NonZero", ["x"], ["found"]),
            node("Reshape", ["found", "target"], ["z"]),
        ],
        [info("x", ["n", "k"])],
        [info("y"), info("z", dtype=INT64)],
        [constant("w", WEIGHTS), constant("target", [-1, 4])],
        domains=["local"],
        functions=[twice],
    )


@WAYS
@pytest.mark.parametrize("is_inferred", [False, True])
def test_nothing_is_lost(duplicate, is_inferred):
    graph = opforge.load(sample_model())
    graph.nodes[0].metadata["device"] = "npu"
    if is_inferred:
        assert "k == 3" in [each.text for each in graph.infer().conditions]
    other = duplicate(graph)
    for format in ("onnx", "text"):
        assert opforge.serialize(other, format=format) == opforge.serialize(
            graph, format=format
        )
    assert other.infer() == graph.infer()
    other.nodes[0].name = "renamed"
    assert graph.find_node("renamed") is None


def test_a_pickle_holds_external_weights_and_keeps_them_private(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(sample_model(), path, save_as_external_data=True, location="weights")
    (tmp_path / "weights").chmod(0o600)
    data = pickle.dumps(opforge.load(path))
    for each in tmp_path.iterdir():
        each.unlink()
    graph = pickle.loads(data)
    assert np.array_equal(graph.find_value("w").constant, WEIGHTS)
    opforge.save(graph, tmp_path / "again.opforge")
    assert stat.S_IMODE((tmp_path / "again.opforge").stat().st_mode) == 0o600


@WAYS
@pytest.mark.filterwarnings("ignore::opforge.UncheckedWarning")
def test_faults_and_warnings_are_kept(duplicate):
    nodes = [node("Neg", ["later"], ["y"]), node("Add", ["x", "missing"], ["later"])]
    faulty = model(nodes, [info("x", [2])], [info("y")], opset=99)
    graph = opforge.load(faulty, verify=False)
    found = graph.infer()
    assert {each.severity for each in found.diagnostics} == {"error", "warning"}
    assert duplicate(graph).infer() == found


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_graph_is_pickled_but_not_its_parts(protocol):
    graph = chain("Relu")
    assert str(pickle.loads(pickle.dumps(graph, protocol))) == str(graph)
    for part in (graph.nodes[0], graph.inputs[0]):
        with pytest.raises(TypeError):
            pickle.dumps(part, protocol)
