"""Models survive opforge's own format, and every front end takes it."""

import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
import opforge as module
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
    shapes,
)
from onnx import TensorProto, numpy_helper
from test_onnx_output import decorated, normalized

both_kinds = pytest.mark.parametrize("suffix", [".opforge", ".opforge.txt"])


def folding():
    return model(
        [node("Reshape", ["x", "shape"], ["y"], name="fold")],
        [info("x", ["batch size"])],
        [info("y")],
        [constant("shape", [-1, 4])],
    )


def converted(path, suffix):
    out = path.with_name("converted" + suffix)
    opforge("convert", path, "-o", out)
    return out


@both_kinds
def test_every_field_survives(tmp_path, suffix):
    stored = converted(save(decorated(), tmp_path / "é m.onnx"), suffix)
    result = normalized(onnx.load(converted(stored, ".onnx")))
    assert result.SerializeToString() == normalized(decorated()).SerializeToString()


@both_kinds
def test_onnx_node_tests_survive(tmp_path, suffix):
    paths = sorted(NODE_TESTS.glob("*/model.onnx"))
    assert len(paths) > 1000
    stored = tmp_path / f"m{suffix}"
    copies = [tmp_path / f"{i}.onnx" for i in range(len(paths))]
    pairs = list(zip(paths, copies, strict=True))
    steps = [each for path, copy in pairs for each in (path, stored, stored, copy)]
    subprocess.run([built_for_tests("onnx_round_trip"), *steps], check=True)
    assert [
        a for a, b in pairs if normalized(onnx.load(a)) != normalized(onnx.load(b))
    ] == []


@both_kinds
def test_every_command_takes_it_by_content(tmp_path, suffix):
    source = save(folding(), tmp_path / "m.onnx")
    path = converted(source, suffix).rename(tmp_path / "no extension")
    assert shapes(path) == shapes(source)
    assert "batch_size % 4 == 0" in opforge("check", path)
    x = np.arange(8, dtype=np.float32)
    assert run(path, x=x)["y"].tolist() == x.reshape(2, 4).tolist()
    opforge("infer", path, "--dim", "batch size=8", "-o", tmp_path / "out.onnx")
    graph = onnx.load(tmp_path / "out.onnx").graph
    assert [
        [dim.dim_value for dim in each.type.tensor_type.shape.dim]
        for each in (*graph.input, *graph.output)
    ] == [[8], [2, 4]]


def test_infer_stores_types_and_conditions_and_convert_keeps_them(tmp_path):
    proto = folding()
    proto.doc_string = "Folds a vector."
    inferred = tmp_path / "inferred.opforge"
    opforge("infer", save(proto, tmp_path / "m.onnx"), "-o", inferred)
    text = converted(inferred, ".txt").read_text()
    assert 'id: "batch_size//4"' in text
    assert "relation: EQUAL" in text
    result = onnx.load(converted(inferred, ".onnx"))
    assert result.doc_string == proto.doc_string
    assert result.graph.output[0].type.tensor_type.shape.dim[1].dim_value == 4


def test_external_data_comes_inside_and_goes_out_again(tmp_path):
    weights = np.arange(5000)
    proto = model([], [], [info("w", None, INT64)], [constant("w", weights)])
    path = tmp_path / "m.onnx"
    onnx.save(proto, path, save_as_external_data=True, location="weights")
    stored = converted(path, ".opforge")
    (tmp_path / "weights").unlink()
    copy = converted(stored, ".onnx")
    assert copy.stat().st_size < 1000
    tensor = onnx.load(copy).graph.initializer[0]
    assert numpy_helper.to_array(tensor).tolist() == weights.tolist()
    assert "'weights'" not in opforge("check", stored)
    assert "value 'w'" in opforge("convert", path, "-o", stored, status=2)
    assert run(stored)["w"].tolist() == weights.tolist()


@pytest.mark.parametrize(
    "content",
    [b"\x89OPFORGE\x07" + bytes(7), b"opforge_version: 7\nsomething_new { }"],
)
def test_a_newer_file_is_refused_by_name(tmp_path, content):
    path = tmp_path / "future.opforge"
    path.write_bytes(content)
    message = opforge("check", path, status=2)
    assert f"'{path}'" in message
    assert "format version 7, but this opforge reads up to version 2" in message


def test_convert_needs_a_format(tmp_path):
    path = save(folding(), tmp_path / "m.onnx")
    out = tmp_path / "m.bin"
    assert "-o OUT" in opforge("convert", path, status=2)
    assert "--to" in opforge("convert", path, "-o", out, status=2)
    assert "no format 'x'" in opforge("convert", path, "-o", out, "--to=x", status=2)
    opforge("convert", path, "-o", out, "--to", "text")
    assert out.read_text().startswith("opforge_version: 2\n")


def test_ops_writes_specs(tmp_path):
    opforge("ops", "-o", tmp_path / "all.txt")
    count = (tmp_path / "all.txt").read_text().count("\n  specs {")
    assert count == len(opforge_json("ops"))


def test_a_model_is_checked_by_the_specs_that_it_carries(tmp_path):
    path = tmp_path / "m.txt"
    path.write_text(
        """opforge_version: 1
        contents {
          specs {
            domain: "acme" name: "Pad2"
            inputs { clause { name: "x" } types: "DT_FLOAT" }
            outputs { clause { name: "y" } types: "DT_FLOAT" }
            equations { text: "x[n] -> y[n + 2]" }
          }
          graph {
            inputs: "a" outputs: "b"
            values { id: "a" declared { element: FLOAT32 shape { dims { size: 3 } } } }
            values { id: "b" }
            nodes { domain: "acme" op: "Pad2" inputs: "a" outputs: "b" }
          }
        }"""
    )
    assert shapes(converted(path, ".opforge"))["b"] == [5]


def test_python_saves_in_every_format(tmp_path):
    graph = module.load(folding())
    graph.infer()
    for name, kind in [("m.onnx", "onnx"), ("m.opforge", "opforge"), ("m.txt", "text")]:
        module.save(graph, tmp_path / name)
        assert (tmp_path / name).read_bytes() == module.serialize(graph, format=kind)
        session = module.Session(module.load(tmp_path / name))
        assert session.run({"x": np.ones(8, np.float32)})["y"].shape == (2, 4)
    text = module.serialize(module.load(tmp_path / "m.opforge"), format="text")
    assert text == (tmp_path / "m.txt").read_bytes()
    assert b"relation: EQUAL" in text
    assert module.infer_shapes(text).startswith(b"opforge_version")
    assert module.simplify(text).startswith(b"opforge_version")
    with pytest.raises(module.UsageError, match="no format 'zip'"):
        module.save(graph, tmp_path / "m", format="zip")
    with pytest.raises(module.FileError, match="cannot write"):
        module.save(graph, tmp_path / "missing" / "m.opforge")


def test_a_missing_kernel_names_the_output_type():
    cast = node("Cast", ["x"], ["y"], to=TensorProto.FLOAT8E5M2)
    proto = model([cast], [info("x", [1])], [info("y", [1], TensorProto.FLOAT8E5M2)])
    with pytest.raises(module.UnsupportedError, match="float32 giving float8_e5m2"):
        module.Session(module.load(proto))


def test_a_bad_payload_names_its_value(tmp_path):
    short = TensorProto(data_type=INT64, dims=[2], raw_data=b"x")
    proto = model([node("Constant", [], ["k"], value=short)], [], [info("k")])
    message = opforge("check", save(proto, tmp_path / "m.onnx"), status=1)
    assert "'k'" in message
    assert "wrong length" in message


def test_the_manuals_text_example_loads(tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "stored-format.md").read_text()
    path = tmp_path / "m.txt"
    path.write_text(re.search(r"opforge_version: 2\n[^`]*", page)[0])
    assert shapes(path)["y"] == ["batch", 3]
