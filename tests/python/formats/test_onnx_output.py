"""Annotating changes only shapes, and import followed by export changes nothing."""

import subprocess

import numpy as np
import onnx
from command import (
    FLOAT,
    INT64,
    NODE_TESTS,
    built_for_tests,
    constant,
    info,
    model,
    node,
    opforge,
    save,
)
from onnx import AttributeProto, TensorProto, helper, numpy_helper

# Field 99, holding 7.
UNKNOWN_FIELD = b"\x98\x06\x07"


def messages_in(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if hasattr(value, "ListFields") else value:
                yield from messages_in(child)


def decorated():
    """A model with a doc string, metadata and an unknown field wherever they fit."""
    body = helper.make_graph(
        [node("Neg", ["r"], ["t"]), node("Abs", ["t"], ["u"])],
        "then",
        [],
        [info("u", ["n", 3])],
    )
    other = helper.make_graph([], "else", [], [info("r", ["n", 3])])
    cast = node("Cast", ["a"], ["b"])
    cast.attribute.append(
        AttributeProto(name="to", ref_attr_name="k", type=AttributeProto.INT)
    )
    function = helper.make_function(
        "local",
        "F",
        ["a"],
        ["b"],
        [cast],
        [helper.make_opsetid("", 21)],
        overload="v2",
        attribute_protos=[helper.make_attribute("k", INT64)],
    )
    nodes = [
        node("Relu", ["x"], ["r"], name="relu", domain="ai.onnx"),
        node("If", ["c"], ["y"], else_branch=other, then_branch=body),
        node("F", ["y"], ["f"], domain="local", overload="v2", k=FLOAT),
        node("Constant", [], ["k"], value=constant("inner name", [1, 2])),
        node(
            "Mystery", ["w", "s", ""], ["m"], domain="local", words=["a"], reals=[0.5]
        ),
    ]
    sparse = helper.make_sparse_tensor(constant("s", [1.5]), constant("", [2]), [4])
    proto = model(
        nodes,
        [info("x", ["n", 3]), info("c", [], TensorProto.BOOL), info("z", ["n+1", -1])],
        [info("f", [None, None])],
        [constant("w", [1, 2])],
        domains=["local"],
        functions=[function],
        value_info=[info("r", ["?", 3]), info("m", ["k"]), info("gone", [1])],
        sparse_initializer=[sparse],
    )
    for message in list(messages_in(proto)):
        fields = message.DESCRIPTOR.fields_by_name
        for name in {"doc_string", "denotation"} & set(fields):
            setattr(message, name, "text")
        if "metadata_props" in fields:
            message.metadata_props.add(key="key", value="value")
        message.MergeFromString(UNKNOWN_FIELD)
    return proto


def annotate(tmp_path, proto, *arguments):
    path = save(proto, tmp_path / "m.onnx")
    opforge("infer", path, *arguments, "-o", path)
    return onnx.load(path)


def dims(value):
    return [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]


def test_annotating_changes_only_shapes(tmp_path):
    expected = decorated()
    result = annotate(tmp_path, expected)
    branch = result.graph.node[1].attribute[1].g
    assert [(each.name, dims(each)) for each in branch.value_info] == [("t", ["n", 3])]
    assert [(each.name, dims(each)) for each in result.graph.value_info[3:]] == [
        ("y", ["n", 3]),
        ("k", [2]),
    ]
    del branch.value_info[:], result.graph.value_info[3:]
    for value in (expected.graph.value_info[0], expected.graph.output[0]):
        first, second = value.type.tensor_type.shape.dim
        first.dim_param, second.dim_value = "n", 3
    assert result.SerializeToString() == expected.SerializeToString()


def test_annotating_twice_changes_nothing_more(tmp_path):
    once = annotate(tmp_path, decorated())
    assert annotate(tmp_path, once) == once


def test_inputs_change_only_where_dims_are_given(tmp_path):
    inputs = [info("a", ["n", "k"]), info("b", ["j", "m"]), info("c", ["n + m", None])]
    proto = model([node("MatMul", ["a", "b"], ["y"])], inputs, [info("y")])
    assert annotate(tmp_path, proto).graph.input == proto.graph.input
    graph = annotate(tmp_path, proto, "--dim", "n=4").graph
    assert [dims(each) for each in graph.input] == [[4, "k"], ["j", "m"], ["n + m", 0]]
    assert dims(graph.output[0]) == [4, "m"]


def test_stale_shapes_are_replaced(tmp_path):
    nodes = [node("Relu", ["x"], ["r"]), node("Relu", ["r"], ["y"])]
    proto = model(
        nodes, [info("x", [2])], [info("y", [3])], value_info=[info("r", [1, 1])]
    )
    graph = annotate(tmp_path, proto).graph
    assert [dims(each) for each in (*graph.value_info, *graph.output)] == [[2], [2]]


def test_sequences_optionals_and_maps_agree_with_onnx(tmp_path):
    nodes = [
        node("SequenceConstruct", ["x", "x"], ["sequence"]),
        node("Optional", ["sequence"], ["optional"]),
        node(
            "ZipMap",
            ["x"],
            ["maps"],
            domain="ai.onnx.ml",
            classlabels_strings=["a", "b"],
        ),
    ]
    proto = model(nodes, [info("x", [1, 2])], [], domains=["ai.onnx.ml"])
    expected = onnx.shape_inference.infer_shapes(proto).graph.value_info
    assert annotate(tmp_path, proto).graph.value_info == expected


def test_a_faulty_model_leaves_the_output_alone(tmp_path):
    proto = model(
        [node("Add", ["a", "b"], ["y"])], [info("a", [2]), info("b", [3])], [info("y")]
    )
    path = save(proto, tmp_path / "m.onnx")
    opforge("infer", path, "-o", path, status=1)
    assert onnx.load(path) == proto
    assert list(tmp_path.iterdir()) == [path]


def normalized(proto):
    """Without what has no meaning: the order of some lists, and how elements are encoded."""
    for message in list(messages_in(proto)):
        if isinstance(message, TensorProto) and message.data_type != TensorProto.STRING:
            raw = numpy_helper.from_array(numpy_helper.to_array(message)).raw_data
            for name in ("float", "double", "int32", "int64", "uint64"):
                message.ClearField(f"{name}_data")
            message.raw_data = raw
        elif isinstance(message, onnx.GraphProto):
            message.value_info.sort(key=lambda each: each.name)
        elif isinstance(message, onnx.NodeProto):
            message.attribute.sort(key=lambda each: each.name)
        if isinstance(message, onnx.NodeProto | onnx.FunctionProto):
            for name in ("name", "domain"):
                setattr(message, name, getattr(message, name))
    return proto


def round_trip(paths, folder):
    copies = [folder / f"{i}.onnx" for i in range(len(paths))]
    pairs = [path for pair in zip(paths, copies, strict=True) for path in pair]
    subprocess.run([built_for_tests("onnx_round_trip"), *pairs], check=True)
    return copies


def changed_by_round_trip(paths, folder):
    pairs = zip(paths, round_trip(paths, folder), strict=True)
    return [a for a, b in pairs if normalized(onnx.load(a)) != normalized(onnx.load(b))]


def test_round_trip_keeps_every_field(tmp_path):
    [copy] = round_trip([save(decorated(), tmp_path / "m.onnx")], tmp_path)
    result, expected = normalized(onnx.load(copy)), normalized(decorated())
    assert str(result) == str(expected)
    assert result.SerializeToString() == expected.SerializeToString()


def test_round_trip_of_a_value_with_several_roles(tmp_path):
    x = info("x", ["n", -1])
    proto = model([], [x], [x, x], value_info=[info("x", ["n", 2])])
    assert changed_by_round_trip([save(proto, tmp_path / "m.onnx")], tmp_path) == []


def test_round_trip_of_onnx_node_tests(tmp_path):
    paths = sorted(NODE_TESTS.glob("*/model.onnx"))
    assert len(paths) > 1000
    assert changed_by_round_trip(paths, tmp_path) == []


def test_round_trip_keeps_external_data_external(tmp_path):
    weights = np.arange(5000)
    path = tmp_path / "from" / "m.onnx"
    path.parent.mkdir()
    proto = model([], [], [info("w", None, INT64)], [constant("w", weights)])
    onnx.save(proto, path, save_as_external_data=True, location="weights")
    [copy] = round_trip([path], tmp_path)
    assert copy.stat().st_size < 1000
    assert (
        numpy_helper.to_array(onnx.load(copy).graph.initializer[0]).tolist()
        == weights.tolist()
    )
