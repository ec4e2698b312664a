"""Loading models, reading them and inferring their shapes."""

import numpy as np
import onnx
import opforge
import pytest
from one_op import gather_model, info, model
from onnx import helper

MODEL = gather_model(shape=["rows", 4])


def faulty_model():
    nodes = [
        helper.make_node("Add", ["a", "b"], ["x"], name="first"),
        helper.make_node("Mul", ["a", "b"], ["y"], name="second"),
        helper.make_node("Neg", ["a"], ["z"]),
    ]
    return model(
        nodes, [info("a", "f", [2]), info("b", "f", [3])], [info(n, "f") for n in "xyz"]
    )


def dims_of(value):
    return [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]


def test_load_takes_every_form(tmp_path):
    data, path = MODEL.SerializeToString(), tmp_path / "modèle one.onnx"
    path.write_bytes(data)
    for source in (path, str(path), data, bytearray(data), memoryview(data), MODEL):
        (node,) = opforge.load(source).nodes
        assert (node.name, node.domain, node.op) == ("lookup", "ai.onnx", "Gather")
        assert [each.name for each in node.inputs] == ["data", "indices"]


def test_load_errors(tmp_path):
    with pytest.raises(opforge.FileError, match=r"missing\.onnx"):
        opforge.load(tmp_path / "missing.onnx")
    with pytest.raises(opforge.FileError):
        opforge.load(MODEL.SerializeToString()[:40])
    with pytest.raises(opforge.UsageError, match="not int"):
        opforge.load(3)


def test_a_graph_shows_its_declared_and_inferred_types():
    graph = opforge.load(MODEL)
    assert graph.inputs[0].declared == opforge.ValueInfo(
        "data", "float32", ("rows", 4), False
    )
    assert graph.outputs[0].declared == opforge.ValueInfo("out", "float32", None, False)
    assert graph.infer({"count": 7}).values["out"].shape == (7, 4)
    assert graph.infer().values["out"].shape == ("count", 4)


def test_bound_dims_do_not_bind_a_session():
    graph = opforge.load(MODEL)
    earlier = opforge.Session(graph)
    graph.infer({"count": 7})
    for session in (earlier, opforge.Session(graph)):
        inputs = {"data": np.ones((2, 4), np.float32), "indices": [0]}
        assert session.run(inputs)["out"].shape == (1, 4)


def test_infer_reports_every_fault():
    found = opforge.load(faulty_model()).infer()
    assert not found.ok
    assert [(d.severity, d.node) for d in found.diagnostics] == [
        ("error", "first"),
        ("error", "second"),
    ]


def test_infer_reports_conditions():
    node = helper.make_node("Reshape", ["x", "shape"], ["y"], name="fold")
    source = model(
        [node], [info("x", "f", ["n"])], [info("y", "f")], {"shape": np.array([-1, 4])}
    )
    (condition,) = opforge.load(source).infer().conditions
    assert condition.node == "fold"
    assert [n for n in range(1, 10) if eval(condition.text, {"n": n})] == [4, 8]


def test_infer_shapes_gives_the_kind_that_it_took():
    annotated = opforge.infer_shapes(MODEL)
    assert dims_of(annotated.graph.output[0]) == ["count", 4]
    assert (
        onnx.load_from_string(opforge.infer_shapes(MODEL.SerializeToString()))
        == annotated
    )
    assert dims_of(opforge.infer_shapes(MODEL, dims={"count": 3}).graph.output[0]) == [
        3,
        4,
    ]


def test_infer_shapes_raises_faults_unless_told_not_to():
    with pytest.raises(opforge.InvalidError, match=r"(?s)first.*second"):
        opforge.infer_shapes(faulty_model())
    assert dims_of(
        opforge.infer_shapes(faulty_model(), strict=False).graph.output[2]
    ) == [2]
