"""The many ways in which real files store one model, and the ways in which they are broken."""

import io
import os
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import onnx
import pytest
from command import (
    FLOAT,
    INT64,
    constant,
    info,
    model,
    node,
    opforge,
    opforge_json,
    run,
    save,
    shapes,
)
from google.protobuf import json_format
from onnx import AttributeProto, TensorProto, helper, numpy_helper

ELEMENT_TYPES = [number for number in TensorProto.DataType.values() if number]


def returning(tensor):
    """A model whose output is its one initializer."""
    return model([], [], [info(tensor.name, None, tensor.data_type)], [tensor])


def reshaping(shape_nodes=(), initializers=(), **fields):
    nodes = [*shape_nodes, node("Reshape", ["x", "shape"], ["y"])]
    return model(nodes, [info("x", [6])], [info("y")], initializers, **fields)


@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize("number", ELEMENT_TYPES, ids=TensorProto.DataType.Name)
def test_every_element_type(tmp_path, number, raw):
    dtype = helper.tensor_dtype_to_np_dtype(number)
    if number == TensorProto.STRING:
        array = np.array(["", "é", "two words", "a", "b"], dtype)
    else:
        array = np.array([1, 2, -1 if "int" in dtype.name else 0.5, 1, 1]).astype(dtype)
    tensor = (
        numpy_helper.from_array(array, "w")
        if raw
        else helper.make_tensor("w", number, [5], array)
    )
    result = run(save(returning(tensor), tmp_path / "m.onnx"))["w"]
    if result.dtype.kind == "V":
        result = result.view(dtype)
    assert result.tolist() == numpy_helper.to_array(tensor).tolist()


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
@pytest.mark.parametrize("as_attribute", [False, True])
def test_sparse_tensors(tmp_path, indices, as_attribute):
    sparse = helper.make_sparse_tensor(
        constant("w", [7, 8], np.float32), constant("", indices), [2, 3]
    )
    if as_attribute:
        proto = model(
            [node("Constant", [], ["w"], sparse_value=sparse)], [], [info("w")]
        )
    else:
        proto = model([], [], [info("w")], sparse_initializer=[sparse])
    assert run(save(proto, tmp_path / "m.onnx"))["w"].tolist() == [[0, 7, 0], [0, 0, 8]]


def test_initializer_listed_as_input_is_a_default(tmp_path):
    inputs = [info("x", [2]), info("b", [2])]
    proto = model(
        [node("Add", ["x", "b"], ["y"])],
        inputs,
        [info("y")],
        [constant("b", [1, 2], "f")],
    )
    path, x = save(proto, tmp_path / "m.onnx"), np.float32([10, 20])
    assert run(path, x=x)["y"].tolist() == [11, 22]
    assert run(path, x=x, b=x)["y"].tolist() == [20, 40]


def test_unsorted_nodes_and_captured_values(tmp_path):
    def branch(op):
        return helper.make_graph([node(op, ["late"], [op])], op, [], [info(op)])

    nodes = [
        node("If", ["c"], ["y"], then_branch=branch("Relu"), else_branch=branch("Neg")),
        node("Concat", ["x", "x"], ["late"], axis=0),
    ]
    proto = model(
        nodes, [info("x", ["n"]), info("c", [], TensorProto.BOOL)], [info("y")]
    )
    found = shapes(save(proto, tmp_path / "m.onnx"))
    assert found["y"] == found["Relu"] == ["2*n"]


def test_dim_names(tmp_path):
    inputs = [
        info("a", ["past", "batch size", -1, "", "?", "None", "None"]),
        info("b", ["past + 1", "batch-size", "past + other"]),
    ]
    nodes = [node("Concat", ["b", "b"], [f"y{axis}"], axis=axis) for axis in range(3)]
    found = shapes(
        save(model(nodes, inputs, [info("y0")]), tmp_path / "m.onnx"), "--dim", "past=3"
    )
    assert found["a"][:2] == [3, "batch size"]
    assert len(set(found["a"][2:])) == 5
    assert found["y0"] == ["2*past___1", "batch-size", "past + other"]


def test_old_attributes_without_a_type(tmp_path):
    nodes = [
        node("Transpose", ["x"], ["t"], perm=[1, 0]),
        node("Cast", ["t"], ["y"], to=INT64),
    ]
    for each in nodes:
        each.attribute[0].ClearField("type")
    proto = model(nodes, [info("x", [2, 3])], [info("y", None, INT64)])
    values = opforge_json("infer", save(proto, tmp_path / "m.onnx"))["values"]
    assert (values[-1]["dtype"], values[-1]["shape"]) == ("int64", [3, 2])


def reference(each, name, target, kind=AttributeProto.INT):
    each.attribute.append(AttributeProto(name=name, ref_attr_name=target, type=kind))
    return each


def function(name, nodes, **fields):
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("local", 1)]
    return helper.make_function("local", name, ["x"], ["y"], nodes, opsets, **fields)


def test_function_attribute_is_a_type_and_a_number(tmp_path):
    inner = function(
        "Inner",
        [
            reference(node("Constant", [], ["n"]), "value_int", "k"),
            node("Unsqueeze", ["n", "axes"], ["shape"]),
            node("Constant", [], ["axes"], value_ints=[0]),
            node("Expand", ["x", "shape"], ["wide"]),
            reference(node("Cast", ["wide"], ["y"]), "to", "k"),
        ],
        attributes=["k"],
    )
    outer = function(
        "Outer",
        [reference(node("Inner", ["x"], ["y"], domain="local"), "k", "j")],
        attribute_protos=[helper.make_attribute("j", TensorProto.INT32)],
    )
    nodes = [
        node("Outer", ["x"], ["given"], domain="local", j=INT64),
        node("Outer", ["x"], ["default"], domain="local"),
    ]
    proto = model(
        nodes, [info("x", [1])], [], domains=["local"], functions=[inner, outer]
    )
    values = opforge_json("infer", save(proto, tmp_path / "m.onnx"))["values"]
    assert [(v["dtype"], v["shape"]) for v in values[1:]] == [
        ("int64", [7]),
        ("int32", [6]),
    ]


def test_function_overloads(tmp_path):
    functions = [
        function("F", [node("Concat", ["x"] * n, ["y"], axis=0)], overload=f"by{n}")
        for n in (2, 3)
    ]
    nodes = [
        node("F", ["x"], [f"y{n}"], domain="local", overload=f"by{n}") for n in (2, 3)
    ]
    proto = model(nodes, [info("x", [5])], [], domains=["local"], functions=functions)
    assert shapes(save(proto, tmp_path / "m.onnx")) == {
        "x": [5],
        "y2": [10],
        "y3": [15],
    }


def test_newer_versions_are_warnings(tmp_path):
    proto = model(
        [node("Relu", ["x"], ["y"])], [info("x", [1])], [info("y", [1])], opset=999
    )
    proto.ir_version = 99
    text = opforge("check", save(proto, tmp_path / "m.onnx"))
    assert "warning: the model has IR version 99" in text
    assert "warning: the model uses opset 999" in text


def with_fields(tensor, **fields):
    for name in fields:
        tensor.ClearField(name)
    tensor.MergeFrom(TensorProto(**fields))
    return returning(tensor)


def relus(*wiring, inputs=("x",)):
    nodes = [node("Relu", [source], [target]) for source, target in wiring]
    return model(nodes, [info(name, [1]) for name in inputs], [info("y")])


def nested(depth):
    proto = relus(("x", "y"))
    graph = proto.graph
    for _ in range(depth):
        graph = graph.node.add(op_type="Loop").attribute.add(name="body", type=5).g
    return proto


def twice(each):
    each.attribute.append(each.attribute[0])
    return each


FAULTS = {
    "duplicate name: 'y'": relus(("x", "y"), ("x", "y")),
    "duplicate name: 'x'": relus(("x", "y"), inputs="xx"),
    "duplicate name: 'w'": model([], [], [], [constant("w", 1)] * 2),
    "duplicate name: attribute 'axis'": model(
        [twice(node("Concat", [], ["y"], axis=0))], [], []
    ),
    "duplicate name: function": model([], [], [], functions=[function("F", [])] * 2),
    "input 'nowhere' is not defined": relus(("nowhere", "y")),
    "cycle": relus(("z", "y"), ("y", "z")),
    "takes 16 bytes, but 3 are stored": with_fields(
        constant("w", [1, 2]), raw_data=b"abc"
    ),
    "takes 2 values, but 1 are": with_fields(
        constant("w", [1, 2]), raw_data=b"", int64_data=[1]
    ),
    "negative dim": with_fields(constant("w", [1]), dims=[-1]),
    "overflows": with_fields(constant("w", [1]), dims=[2**40, 2**40]),
    "tensor 'w': element type 99": with_fields(constant("w", [1]), data_type=99),
    "'x': element type 99": model([], [info("x", [1], 99)], []),
    "dim -2 is negative": model([], [info("x", [-2])], []),
    "rank 65": model([], [info("x", [1] * 65)], []),
    "no attribute 'axes'": model(
        [node("Relu", ["x"], ["y"], axes=1)], [info("x", [1])], []
    ),
    "sparse index 9": model(
        [],
        [],
        [],
        sparse_initializer=[
            helper.make_sparse_tensor(constant("w", [1]), constant("", [9]), [3])
        ],
    ),
    "nest more than 64": nested(70),
}


@pytest.mark.parametrize("message", FAULTS)
def test_faults_have_their_own_messages(tmp_path, message):
    assert message in opforge(
        "check", save(FAULTS[message], tmp_path / "m.onnx"), status=1
    )


def zipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("data.pkl", "weights")
    return buffer.getvalue()


OTHER_FILES = {
    "empty": b"",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
    "zip archive": zipped(),
    "pickle": pickle.dumps({"weight": [1.0]}),
    "safetensors": (2).to_bytes(8, "little") + b"{}",
    "web page": b"<!DOCTYPE html><title>Not found</title>",
    "ONNX's text form": onnx.printer.to_text(relus(("x", "y"))).encode(),
    "in ONNX's text": str(relus(("x", "y"))).encode(),
    "ONNX's JSON form": json_format.MessageToJson(relus(("x", "y"))).encode(),
    ".ort format": b"\x14\0\0\0ORTM\0\0",
    "GraphEngine model (.air)": b"\n\x01m:\x0e\n\x01g2\t\n\x01x\x12\x04Data",
    "GraphEngine dump": b'graph {\n  name: "g"\n  op {\n    name: "x"\n  }\n}',
    "a GraphEngine dump": b'ir_version: 6\ngraph {\n  node { op_type: "ge:Data" }\n}',
    "it is text": b'<?xml version="1.0"?><net name="m"/>',
    "cut off": relus(("x", "y")).SerializeToString()[:20],
    "no graph": constant("w", [1]).SerializeToString(),
}


@pytest.mark.parametrize("cause", OTHER_FILES)
def test_other_files_are_named(tmp_path, cause):
    path = tmp_path / "m.onnx"
    path.write_bytes(OTHER_FILES[cause])
    assert cause in opforge("check", path, status=2).replace(str(path), "")


def test_missing_file_and_folder(tmp_path):
    assert "No such file" in opforge("check", tmp_path / "m.onnx", status=2)
    assert "it is a folder" in opforge("check", tmp_path, status=2)


def test_truncation_at_every_byte(tmp_path):
    whole = reshaping([], [constant("shape", [2, 3])]).SerializeToString()
    for size in range(len(whole)):
        (tmp_path / "m.onnx").write_bytes(whole[:size])
        opforge("check", tmp_path / "m.onnx", status=2)


WEIGHTS = np.arange(3000, dtype=np.float32)


def save_external(path):
    """The shape is a Constant node's attribute, and is external too."""
    shape = node("Constant", [], ["shape"], value=constant("", [2, 3]))
    proto = reshaping([shape], [constant("w", WEIGHTS)])
    proto.graph.output.append(info("w"))
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(
        proto,
        path,
        save_as_external_data=True,
        location="m.data",
        size_threshold=0,
        convert_attribute=True,
    )
    return path


def assert_whole(path):
    outputs = run(path, x=np.zeros(6, np.float32))
    assert outputs["y"].shape == (2, 3)
    np.testing.assert_array_equal(outputs["w"], WEIGHTS)


def test_external_data_with_accents_in_the_path(tmp_path):
    path = save_external(tmp_path / "modèle à moi" / "m.onnx")
    assert shapes(path)["y"] == [2, 3]
    assert_whole(path)


def test_external_data_in_a_download_cache(tmp_path):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshots" / "main"
    save_external(blobs / "m.onnx")
    snapshot.mkdir(parents=True)
    for name, digest in (("m.onnx", "1a"), ("m.data", "2b")):
        (blobs / name).rename(blobs / digest)
        (snapshot / name).symlink_to(f"../../blobs/{digest}")
    assert_whole(snapshot / "m.onnx")
    before = (blobs / "1a").read_bytes()
    for name in ("copy.onnx", "m.onnx"):
        opforge("infer", snapshot / "m.onnx", "-o", snapshot / name)
        assert_whole(snapshot / name)
    assert (blobs / "1a").read_bytes() == before


def test_external_data_follows_the_output(tmp_path):
    path = save_external(tmp_path / "from" / "m.onnx")
    opforge("infer", path, "-o", path.with_name("same.onnx"))
    assert sorted(os.listdir(path.parent)) == ["m.data", "m.onnx", "same.onnx"]
    assert "external data" in opforge(
        "infer", path, "-o", path.with_name("m.data"), status=2
    )
    opforge("infer", path, "-o", tmp_path / "moved.onnx")
    path.with_name("m.data").unlink()
    assert_whole(tmp_path / "moved.onnx")
    loaded = onnx.load(tmp_path / "moved.onnx")
    np.testing.assert_array_equal(
        numpy_helper.to_array(loaded.graph.initializer[0]), WEIGHTS
    )


def external(location, dims, offset=0, name="w"):
    tensor = TensorProto(
        name=name, data_type=FLOAT, dims=dims, data_location=TensorProto.EXTERNAL
    )
    tensor.external_data.add(key="location", value=location)
    tensor.external_data.add(key="offset", value=str(offset))
    return tensor


@pytest.mark.parametrize(
    "location", ["../other.data", "link.data", "{folder}/other.data"]
)
def test_external_data_stays_in_the_folder(tmp_path, location):
    (tmp_path / "other.data").write_bytes(bytes(4))
    tensor = external(location.format(folder=tmp_path), [1])
    path = save(returning(tensor), tmp_path / "model" / "m.onnx")
    path.with_name("link.data").symlink_to("../other.data")
    assert "outside the model's folder" in opforge("check", path, status=1)


def test_external_data_missing_or_cut_off(tmp_path):
    path, x = save_external(tmp_path / "m.onnx"), tmp_path / "x.npy"
    np.save(x, np.zeros(6, np.float32))
    data = path.with_name("m.data")
    data.write_bytes(bytes(100))
    assert "'m.data' is cut off" in opforge("check", path, status=2)
    data.write_bytes(OTHER_FILES["Git LFS"])
    assert "Git LFS" in opforge("check", path)
    data.unlink()
    assert "warning: external data is missing" in opforge("check", path)
    assert "m.data" in opforge("run", path, "--input", f"x={x}", status=2)


def peak_megabytes(*arguments):
    """Measured by a small parent, since a child starts with its parent's peak."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=2);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    )
    return int(
        subprocess.check_output([sys.executable, "-c", script, "opforge", *arguments])
    )


@pytest.mark.plain_build
def test_external_weights_are_not_read(tmp_path):
    tensors = [external("m.data", [2**28], i * 2**30, f"w{i}") for i in range(10)]
    with open(tmp_path / "m.data", "wb") as file:
        file.truncate(10 * 2**30)
    proto = model(
        [node("Sum", [t.name for t in tensors], ["y"])], [], [info("y")], tensors
    )
    assert peak_megabytes("check", save(proto, tmp_path / "m.onnx")) < 100


@pytest.mark.plain_build
def test_weights_inside_the_model_are_not_read(tmp_path):
    weight = np.zeros(2**14 + 1, np.float32)
    nodes = [
        node("Constant", [], [f"c{i}"], value=constant("", weight)) for i in range(1500)
    ]
    tensors = [constant(f"w{i}", weight) for i in range(1500)]
    path = save(model(nodes, [], [info("c0")], tensors), tmp_path / "m.onnx")
    assert peak_megabytes("infer", path, "-o", path) < 100
    assert shapes(path)["c0"] == [weight.size]
