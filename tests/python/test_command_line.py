"""The `opforge` command: its reports, tensor files and exit statuses."""

import re

import numpy as np
import onnx
import pytest
from command import (
    INT64,
    NODE_TESTS,
    built_for_tests,
    constant,
    info,
    model,
    node,
    opforge,
    opforge_json,
    run,
    save,
)
from onnx import helper, numpy_helper

INDEXING_TESTS = sorted(
    [*NODE_TESTS.glob("test_gathernd*"), *NODE_TESTS.glob("test_scatternd*")]
)


def identity(tmp_path, dtype=np.float32):
    number = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    proto = model(
        [node("Identity", ["x"], ["y"])],
        [info("x", None, number)],
        [info("y", None, number)],
    )
    return save(proto, tmp_path / "m.onnx")


@pytest.mark.parametrize("case", INDEXING_TESTS, ids=lambda path: path.name)
def test_onnx_own_test_models(tmp_path, case):
    proto, data = onnx.load(case / "model.onnx"), case / "test_data_set_0"
    inputs = {
        each.name: data / f"input_{i}.pb" for i, each in enumerate(proto.graph.input)
    }
    [result] = run(save(proto, tmp_path / "m.onnx"), "--threads", 2, **inputs).values()
    expected = numpy_helper.to_array(onnx.load_tensor(data / "output_0.pb"))
    np.testing.assert_array_equal(result, expected, strict=True)


def test_check_reports_every_fault(tmp_path):
    nodes = [
        node("Add", ["a", "b"], ["sum"], name="first"),
        node("Relu", ["sum"], ["y"]),
        node("Relu", ["nowhere"], ["z"], name="second"),
    ]
    path = save(
        model(nodes, [info("a", [2]), info("b", [3])], [info("y")]), tmp_path / "m.onnx"
    )
    text = opforge("check", path, status=1)
    assert f"{path}: error: node 'first' (Add): " in text
    assert text.endswith(f"{path}: 2 errors\n")
    report = opforge_json("check", path, status=1)
    assert not report["ok"]
    assert [each["node"] for each in report["diagnostics"]] == ["first", "second"]


def test_check_gives_conditions_and_tests_them(tmp_path):
    proto = model(
        [node("Reshape", ["x", "shape"], ["y"], name="fold")],
        [info("x", ["n"])],
        [info("y")],
        [constant("shape", [-1, 4])],
    )
    path = save(proto, tmp_path / "m.onnx")
    assert re.search(
        r"valid; it runs if\n  n % 4 == 0 +node 'fold'", opforge("check", path)
    )
    [condition] = opforge_json("check", path)["conditions"]
    assert (condition["text"], condition["op"]) == ("n % 4 == 0", "Reshape")
    assert opforge_json("check", path, "--dim", "n=8")["conditions"] == []
    assert "node 'fold'" in opforge("check", "--dim", "n=7", path, status=1)
    assert "the names are: n" in opforge("check", path, "--dim", "m=8", status=2)


def test_json_reports_a_file_that_does_not_load(tmp_path):
    [diagnostic] = opforge_json("check", tmp_path / "none", status=2)["diagnostics"]
    assert "No such file" in diagnostic["message"]


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "dance",
        "check",
        "check M --wrong",
        "check M --dim n",
        "check M --dim n=-1",
        "run M",
        "run M --input x",
        "run M --input z=M",
        "run M --input x=M",
        "run M --threads -1",
        "ops NoSuchOp",
        "ops --plugin none.so",
        "infer M -o none/out.onnx",
    ],
)
def test_bad_usage(tmp_path, arguments):
    path = identity(tmp_path)
    assert opforge(
        *(
            path if word == "M" else word.replace("=M", f"={path}")
            for word in arguments.split()
        ),
        status=2,
    )


def test_version_and_help():
    assert re.fullmatch(r"opforge \d+\.\d+\.\d+\n", opforge("--version"))
    assert "--dim NAME=N" in opforge("check", "--help")


def test_run_prints_outputs_and_faults(tmp_path):
    proto = model(
        [node("Gather", ["table", "i"], ["y"], name="pick")],
        [info("i", ["n"], INT64)],
        [info("y", None, INT64)],
        [constant("table", [10, 20, 30])],
    )
    path, indices = save(proto, tmp_path / "m.onnx"), tmp_path / "a=b.npy"
    np.save(indices, [2, 0])
    assert opforge("run", path, "--input", f"i={indices}") == "y  int64[2]  30 10\n"
    np.save(indices, [3])
    assert "'pick'" in opforge(
        "run", path, "--input", f"i={indices}", "-o", tmp_path / "o", status=1
    )
    assert not (tmp_path / "o").exists()


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "dtype", ["?", "i1", ">i2", "<u4", ">f2", ">f8", ">c8", "<c16", ">U3", "S3"]
)
def test_npy_layouts(tmp_path, dtype, order, version):
    array = np.arange(24).reshape(2, 3, 4).astype(dtype, order=order)
    native = array.astype(
        str if array.dtype.kind in "SU" else array.dtype.newbyteorder("=")
    )
    with open(tmp_path / "x.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    path = identity(tmp_path, object if native.dtype.kind == "U" else native.dtype)
    assert run(path, x=tmp_path / "x.npy")["y"].tolist() == native.tolist()


@pytest.mark.parametrize(
    "array",
    [
        np.float32(3),
        np.zeros((0, 2), np.float32),
        np.array(["naïve", "", "😀"]),
        np.array([b"\xff", b"ab"]),
    ],
    ids=["scalar", "empty", "unicode", "bytes"],
)
def test_npy_edges(tmp_path, array):
    path = identity(tmp_path, object if array.dtype.kind in "SU" else array.dtype)
    np.testing.assert_array_equal(run(path, x=array)["y"], array, strict=True)


@pytest.mark.parametrize("number", [onnx.TensorProto.BFLOAT16, onnx.TensorProto.INT4])
def test_npy_of_types_that_numpy_lacks(tmp_path, number):
    dtype = helper.tensor_dtype_to_np_dtype(number)
    result = run(identity(tmp_path, dtype), x=np.array([1, -2, 3]).astype(dtype))["y"]
    assert result.view(dtype).tolist() == [1, -2, 3]


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}]), "pickled"),
        (np.zeros(1, "i4,i4"), "structured"),
        (np.zeros(1, "M8[s]"), "M8"),
        (np.zeros(1, np.int8), "int8"),
    ],
)
def test_npy_that_does_not_fit(tmp_path, array, cause):
    np.save(tmp_path / "x.npy", array)
    text = opforge(
        "run", identity(tmp_path), "--input", f"x={tmp_path / 'x.npy'}", status=1
    )
    assert cause in text.replace(str(tmp_path), "")


def test_names_stay_text(tmp_path):
    name = "a\x1b[2J\nb\x9b\u202eé##"
    proto = model([node("Relu", [name], ["y"], name=name)], [], [info("y")])
    path = tmp_path / "m.onnx"
    path.write_bytes(proto.SerializeToString().replace(b"##", b"\xff\x00"))
    text = opforge("check", path, status=1)
    assert r"node 'a\u001b[2J\nb\u009b\u202eé" in text
    assert all(line.isprintable() for line in text.split("\n"))
    [diagnostic] = opforge_json("check", path, status=1)["diagnostics"]
    assert diagnostic["node"] == name.replace("##", "\ufffd\0")


def test_names_cannot_steer_or_share_output_files(tmp_path):
    names = [
        "../up",
        "a/b",
        "a_b",
        "A_B",
        ".hidden",
        "-flag",
        "x" * 300,
        "x" * 301,
        "é",
    ]
    tensors = [constant(name, i) for i, name in enumerate(names)]
    proto = model([], [], [info(name, None, INT64) for name in names], tensors)
    outputs = run(save(proto, tmp_path / "m.onnx"))
    assert {name: int(value) for name, value in outputs.items()} == {
        n: i for i, n in enumerate(names)
    }
    files = {path.name.lower() for path in (tmp_path / "outputs").iterdir()}
    assert len(files) == len(names)
    assert not any(file[0] in ".-" for file in files)
    assert np.load(tmp_path / "outputs" / "a_b.npy") == 2


def test_ops_lists_and_describes():
    assert re.search(
        r"^ai.onnx +GatherND +11 +yes +Picks", opforge("ops"), re.MULTILINE
    )
    page = opforge("ops", "ScatterND")
    for part in (
        "Inputs",
        "Outputs",
        "Attributes",
        "Types",
        "Shape equation",
        "Examples",
        "Kernels",
    ):
        assert f"\n{part}\n" in page
    assert "GatherND" in opforge("ops", "gathernd", status=2)
    assert re.search(
        "Deprecated since version 10; use .*Resize", opforge("ops", "Upsample")
    )


@pytest.mark.parametrize("opset", [11, 18])
def test_ops_json_agrees_with_onnx(opset):
    [entry] = opforge_json("ops", "ai.onnx::ScatterND", "--opset", opset)
    schema = onnx.defs.get_schema("ScatterND", opset)
    assert [port["name"] for port in entry["inputs"]] == [
        port.name for port in schema.inputs
    ]
    assert [attr["name"] for attr in entry["attrs"]] == list(schema.attributes)


def test_plugin(tmp_path):
    plugin = ("--plugin", built_for_tests("libtwice_plugin.so"))
    nodes = [node("Twice", ["x"], ["y"], domain="com.acme")]
    proto = model(nodes, [info("x", ["n"])], [info("y")], domains=["com.acme"])
    path = save(proto, tmp_path / "m.onnx")
    assert "warning" in opforge("check", path)
    assert "float32[2*n]" in opforge("infer", path, *plugin)
    assert "Repeats a vector" in opforge("ops", "Twice", *plugin)
    assert run(path, *plugin, x=np.float32([1, 2]))["y"].tolist() == [1, 2, 1, 2]


def test_lint():
    assert opforge_json("ops", "--lint") == []
    assert opforge("ops", "ai.onnx::Gather", "--lint") == "0 finding(s) in 1 op(s)\n"
    opforge("ops", "NoSuchOp", "--lint", status=2)


def test_run_says_why_an_op_of_a_newer_opset_has_no_kernel(tmp_path):
    nodes = [node("Identity", ["x"], ["y"])]
    path = save(model(nodes, [info("x")], [info("y")], opset=999), tmp_path / "m.onnx")
    np.save(tmp_path / "x.npy", np.ones(2, np.float32))
    text = opforge("run", path, "--input", f"x={tmp_path / 'x.npy'}", status=1)
    assert "Identity may have changed by version 999" in text
