"""Building, reading and editing graphs from Python."""

import ast
from pathlib import Path

import numpy as np
import onnx
import opforge
import pytest
from built_graphs import X, chain, new_graph, ops_of, outputs_of
from command import constant, info, model, node


def test_a_built_graph_has_shapes_and_runs():
    graph, x = new_graph()
    weights = np.arange(12, dtype=np.float32).reshape(3, 4)
    product = graph.add("MatMul", x, weights)
    joined = graph.add(
        "Concat", (graph.add("Mul", product, k) for k in (2, 0.5)), axis=0
    )
    split = graph.add_node("Split", [joined, [1, 3]], {"axis": 1}, outputs=["a", "b"])
    assert (joined.dtype, joined.shape) == ("float32", ("2*n", 4))
    graph.outputs = split.outputs
    whole = np.concatenate([X @ weights * 2, X @ weights / 2])
    found = outputs_of(graph)
    assert np.array_equal(found["a"], whole[:, :1])
    assert np.array_equal(found["b"], whole[:, 1:])
    assert "float32[2*n, 4] = Concat(" in str(graph)
    assert str(joined.producer) in str(graph)


def test_a_subgraph_reads_outer_values():
    graph, x = new_graph()
    choice = graph.add_node("If", [graph.add_input("flag", bool, [])])
    for name, op in (("then_branch", "Relu"), ("else_branch", "Neg")):
        branch = choice.add_subgraph(name)
        branch.add_output(branch.add(op, x))
    graph.add_output(choice.output, "y")
    assert np.array_equal(outputs_of(graph, x=X, flag=np.array(False))["y"], -X)
    assert ops_of(graph) == ["If", "Relu", "Neg"]
    assert choice.subgraph("else_branch") == branch and branch.parent == choice
    assert [user.graph for user in x.users] == list(choice.subgraphs)
    with pytest.raises(opforge.InvalidError, match="not defined in graph 'test'"):
        graph.add("Abs", branch.outputs[0])
    with pytest.raises(opforge.UsageError, match="top-level"):
        opforge.Session(branch)


def test_attributes_and_constants_are_read_and_changed():
    graph = opforge.load(
        model(
            [
                node("Constant", [], ["half"], value_float=0.5),
                node("Gemm", ["x", "w", "half"], ["y"], name="dense", transB=1),
            ],
            [info("x", ["n", 3])],
            [info("y", ["n", 3])],
            [constant("w", np.tri(3), np.float32)],
        )
    )
    dense = graph.find_node("dense")
    assert dense.attrs == {"transB": 1} and dense.attr("alpha") == 1
    assert dense.input("C").constant == np.float32(0.5)
    assert dense.input("A").constant is None
    (weights,) = graph.constants
    before, session = weights.constant, opforge.Session(graph)
    with pytest.raises(ValueError, match="WRITEABLE"):
        before.setflags(write=True)

    weights.constant = before * 2
    dense.attrs["alpha"] = 3
    del dense.attrs["transB"]
    dense.set_input("C", None)
    assert np.array_equal(outputs_of(graph)["y"], 6 * X @ np.tri(3))
    assert np.array_equal(before, np.tri(3))
    assert np.array_equal(session.run({"x": X})["y"], X @ np.tri(3).T + 0.5)


def test_types_follow_an_edit():
    graph, x = new_graph()
    moved = graph.add("Transpose", x, perm=[1, 0])
    graph.add_output(graph.add("Relu", moved), "y")
    assert graph.outputs[0].shape == (3, "n") and not moved.has_shape_of(x)
    moved.producer.attrs["perm"] = [0, 1]
    assert outputs_of(graph)["y"].shape == X.shape and moved.has_shape_of(x)
    x.declare("float32", [5, None])
    assert graph.outputs[0].shape[0] == 5


def test_a_literal_takes_the_type_that_its_neighbour_has_now():
    graph, x = new_graph()
    cast = graph.add("Cast", graph.add("Add", x, 1), to="int32")
    total = graph.add("Add", cast, 1)
    assert total.producer.input(1).constant.dtype == np.int32
    cast.producer.attrs["to"] = "float64"
    assert graph.add("Mul", cast, 2).producer.input(1).constant.dtype == np.float64


def test_a_node_is_inserted_and_another_removed():
    graph = chain("Neg", "Relu")
    neg, relu = graph.nodes
    neg.output.replace_uses(graph.add("Exp", neg.output))
    assert ops_of(graph) == ["Neg", "Exp", "Relu"]
    with pytest.raises(opforge.InvalidError, match="'y' is still in use"):
        graph.remove(relu)
    spare = graph.add_constant(2, "float32")
    relu.output.replace_uses(relu.input(0))
    graph.remove(relu)
    np.testing.assert_allclose(outputs_of(graph)["y"], np.exp(-X), rtol=1e-6)
    assert relu.is_removed and spare.constant == 2


def test_inputs_and_outputs_are_reordered_and_dropped():
    graph, x = new_graph()
    unused = graph.add_input("unused", np.int64)
    bias = graph.add_input("bias", "float32", [], default=1)
    graph.add_output(graph.add("Add", x, bias), "sum")
    graph.add_output(graph.add("Neg", x), "minus")
    assert bias.default == 1 and bias.constant is None
    with pytest.raises(opforge.InvalidError, match="'x' is still in use"):
        graph.inputs = [bias]
    graph.inputs, graph.outputs = [x], reversed(graph.outputs)
    assert unused.is_removed and graph.constants == (bias,)
    found = outputs_of(graph)
    assert list(found) == ["minus", "sum"] and np.array_equal(found["sum"], X + 1)


@pytest.mark.parametrize(
    ("words", "edit"),
    [
        ("Rleu", lambda g, x: g.add("Rleu", x)),
        ("no attribute 'axes'", lambda g, x: g.add("Softmax", x, axes=1)),
        ("expected a 64-bit integer", lambda g, x: g.add("Softmax", x, axis="1")),
        ("'B' is missing", lambda g, x: g.add("Add", np.ones(3))),
        ("must be a list", lambda g, x: g.add("Concat", x, x, axis=0)),
        ("another graph", lambda g, x: g.add("Add", x, new_graph()[1])),
        ("expected a Value, not Node", lambda g, x: g.add("Neg", g.nodes[0])),
        ("from 0 to", lambda g, x: g.add_node("Split", [x], outputs=10**9)),
        ("no input 7", lambda g, x: g.nodes[0].set_input(7, x)),
        ("no subgraph 'body'", lambda g, x: g.nodes[0].add_subgraph("body")),
        ("an input 'x' already", lambda g, x: g.add_input("x", "int64")),
        ("not -1", lambda g, x: g.add_input("z", "int64", [-1])),
        ("add an Identity", lambda g, x: g.outputs[0].replace_uses(x)),
        ("listed twice", lambda g, x: setattr(g, "inputs", [x, x])),
        ("not an input or a constant", lambda g, x: setattr(g, "inputs", g.outputs)),
    ],
)
def test_a_refused_edit_changes_nothing(words, edit):
    graph = chain("Relu")
    before = opforge.serialize(graph, format="text")
    with pytest.raises(opforge.Error, match=words):
        edit(graph, graph.inputs[0])
    assert opforge.serialize(graph, format="text") == before


def test_an_op_can_be_declared_after_a_failed_use():
    graph, x = new_graph()
    with pytest.raises(opforge.UnsupportedError):
        graph.add("com.late::Twice", x)
    opforge.declare_op(
        "Twice",
        domain="com.late",
        inputs={"x": "float32"},
        outputs={"y": "float32"},
        shape="x[n, k] -> y[2*n, k]",
    )
    assert graph.add("com.late::Twice", x).shape == ("2*n", 3)


def test_metadata_is_a_mapping_that_files_keep():
    graph = chain("Relu")
    for each in (graph, graph.nodes[0], graph.outputs[0]):
        each.metadata.update(device="npu", offset="64")
        del each.metadata["offset"]
    with pytest.raises(opforge.UsageError, match="not int"):
        graph.metadata["offset"] = 64
    saved = onnx.load_from_string(opforge.serialize(graph))
    assert [(each.key, each.value) for each in saved.graph.node[0].metadata_props] == [
        ("device", "npu")
    ]
    loaded = opforge.load(saved)
    for each in (loaded, loaded.nodes[0], loaded.outputs[0]):
        assert each.metadata == {"device": "npu"}


def test_parts_give_what_the_whole_gives():
    graph = chain("Neg", "Exp", "Sqrt", "Neg")
    parts = graph.partition(lambda each: "cpu" if each.op == "Neg" else "npu")
    assert [(part.label, len(part.nodes)) for part in parts] == [
        ("cpu", 1),
        ("npu", 2),
        ("cpu", 1),
    ]
    values = {"x": X}
    for piece in graph.extract_parts(parts):
        assert piece.outputs[0].shape == ("n", 3)
        values = outputs_of(piece, **values)
    assert np.array_equal(values["y"], outputs_of(graph)["y"])

    assert graph.part_of(parts[1].nodes).outputs == parts[1].outputs
    assert ops_of(graph.extract(parts[1].inputs, ["y"])) == ["Exp", "Sqrt", "Neg"]
    with pytest.raises(opforge.InvalidError, match="path"):
        graph.part_of([graph.nodes[0], graph.nodes[2]])


@pytest.mark.parametrize("name", ["Graph", "Node", "Value", "Rewriter", "Pattern"])
def test_the_stubs_list_what_a_class_has(name):
    stubs = ast.parse(Path(opforge.__file__).with_name("_core.pyi").read_text())
    classes = {each.name: each for each in stubs.body if isinstance(each, ast.ClassDef)}
    listed = {
        member.name if isinstance(member, ast.FunctionDef) else member.target.id
        for owner in (name, *(base.id for base in classes[name].bases))
        for member in classes[owner].body
    }
    public = {each for each in dir(getattr(opforge, name)) if each[0] != "_"}
    assert listed - {"__init__"} == public
