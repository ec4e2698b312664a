"""ONNX's metadata_props are the IR's metadata, which both formats keep."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from command import constant, info, model, node, opforge, save
from onnx import helper

SAMPLES = Path(__file__).parents[2] / "parser" / "samples"


def noted(proto, text):
    proto.metadata_props.add(key="of", value=text)
    return proto


def noted_model():
    """samples/v1_metadata.opforge is what version 1 wrote for this model."""
    function = helper.make_function(
        "local",
        "F",
        ["a"],
        ["b"],
        [noted(node("Abs", ["a"], ["b"]), "abs")],
        [helper.make_opsetid("", 21)],
        value_info=[noted(info("b"), "b")],
    )
    proto = model(
        [
            noted(node("Add", ["x", "w"], ["sum"]), "add"),
            node("F", ["sum"], ["y"], domain="local"),
        ],
        [noted(info("x", [2]), "x")],
        [noted(info("y", [2]), "y")],
        [noted(constant("w", [1, 2], np.float32), "w")],
        domains=["local"],
        functions=[noted(function, "function")],
        value_info=[noted(info("sum", [2]), "sum")],
    )
    noted(proto.graph, "graph")
    return noted(proto, "model")


PRINTED = """\
graph test {of: "graph"}:
  opset ai.onnx 21
  opset local 1
  input %x: float32[2] {of: "x"}
  constant %w: float32[2] = [1.0, 2.0] {of: "w"}
  %sum: float32[2] {of: "sum"} = Add(%x, %w) {of: "add"}
  %y: float32[2] {of: "y"} = local::F(%sum)
  return %y
function local::F() {of: "function"}:
  opset ai.onnx 21
  opset local 1
  input %a
  %b {of: "b"} = Abs(%a) {of: "abs"}
  return %b
"""


def converted(source, target):
    opforge("convert", source, "-o", target)
    return target


@pytest.mark.parametrize("name", ["m.onnx", "m.opforge", "m.txt"])
def test_each_format_keeps_it(tmp_path, name):
    original = save(noted_model(), tmp_path / "original.onnx")
    path = converted(original, tmp_path / name)
    assert opforge("print", path) == PRINTED
    assert "{" not in opforge("print", path, "--no-metadata")
    assert onnx.load(converted(path, tmp_path / "back.onnx")) == noted_model()


def test_version_1_has_it_among_its_foreign_fields(tmp_path):
    path = SAMPLES / "v1_metadata.opforge"
    assert opforge("print", path) == PRINTED
    assert onnx.load(converted(path, tmp_path / "back.onnx")) == noted_model()


def edited(tmp_path, proto, old, new):
    """Changes the IR, by way of the stored format's text."""
    text = converted(save(proto, tmp_path / "m.onnx"), tmp_path / "m.txt")
    text.write_text(text.read_text().replace(old, new))
    path = converted(text, tmp_path / "edited.onnx")
    onnx.checker.check_model(path, full_check=True)
    onnxruntime.InferenceSession(path)
    return path


def test_a_change_replaces_what_the_file_had(tmp_path):
    path = edited(tmp_path, noted_model(), 'key: "of"', 'key: "new"')
    assert opforge("print", path) == PRINTED.replace("{of:", "{new:")
    assert path.read_bytes().count(b"\x02of") == 1  # The model's own.


def test_a_value_needs_no_type_to_keep_it(tmp_path):
    nodes = [node("Abs", ["x"], ["mid"]), node("Neg", ["mid"], ["y"])]
    proto = model(nodes, [info("x", [2])], [info("y", [2])])
    entry = ' metadata { key: "offset" text: "64" }'
    path = edited(tmp_path, proto, 'id: "mid"', 'id: "mid"' + entry)
    assert '%mid: float32[2] {offset: "64"}' in opforge("print", path)


def test_a_model_with_a_fault_is_printed_too(tmp_path):
    inputs = [info("x", [2]), info("w", [3])]
    proto = model([node("Add", ["x", "w"], ["y"])], inputs, [info("y")])
    printed = opforge("print", save(proto, tmp_path / "m.onnx"), status=1)
    assert "= Add(%x, %w)" in printed and "error:" in printed
    opforge("print", tmp_path / "missing.onnx", status=2)
