"""Corners of ONNX's IR.md and of Protobuf's encoding."""

import onnx.parser
import pytest
from command import FLOAT, info, model, opforge, save
from onnx import helper


def parse(text, opsets='"": 18, "local": 1'):
    return onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{opsets}]> {text}")


@pytest.fixture
def check(tmp_path):
    return lambda proto, status=0: opforge(
        "check", save(proto, tmp_path / "m.onnx"), status=status
    )


@pytest.mark.parametrize(
    ("name", "hides"), [("x", True), ("early", True), ("y", False), ("late", False)]
)
def test_a_subgraph_may_reuse_only_later_names(check, name, hides):
    proto = parse(f"""g(bool c, float[2] x) => (float[2] late) {{
        early = Neg(x)
        y = If(c) <then_branch = t() => (float[2] {name}) {{ {name} = Constant<value_floats = [1.0, 2.0]>() }},
                   else_branch = e() => (float[2] other) {{ other = Abs(x) }}>
        late = Add(y, early) }}""")
    assert (f"defines '{name}', which hides" in check(proto)) == hides
    if not hides:
        onnx.checker.check_model(proto)


def test_a_reference_outside_a_function_is_a_fault(check):
    proto = parse(
        "g(float[2] x) => (float[2] y) { y = LeakyRelu<alpha: float = @a>(x) }"
    )
    assert "the node is in no function" in check(proto, status=1)


def test_a_graph_as_an_attribute_of_a_function_is_named_as_unsupported(check):
    proto = parse("""g(bool c) => (bool y) { y = local.F(c) }
        <domain: "local", opset_import: ["": 18]>
        F<b>(c) => (y) { y = If<then_branch: graph = @b, else_branch: graph = @b>(c) }""")
    assert "'b' of a function is a graph, which is not supported" in check(proto, 1)


def test_two_opsets_of_one_domain_draw_a_warning(check):
    proto = parse(
        "g(float[2] x) => (float[2] y) { y = Relu(x) }", '"": 18, "ai.onnx": 11'
    )
    assert "listed at opset 18 and then at 11; the last is used" in check(proto)


def test_a_type_in_two_parts_is_refused(tmp_path):
    # An unknown field of the same size is renumbered to be `type` again.
    shape = helper.make_tensor_type_proto(FLOAT, [7]).SerializeToString()
    value = info("x")
    value.MergeFromString(bytes([15 << 3 | 2, len(shape)]) + shape)
    data = model([], [value], []).SerializeToString()
    path = tmp_path / "m.onnx"
    path.write_bytes(
        data.replace(bytes([15 << 3 | 2, len(shape)]), bytes([2 << 3 | 2, len(shape)]))
    )
    assert onnx.load(path).graph.input[0].type.tensor_type.shape.dim[0].dim_value == 7
    assert "stored in several parts" in opforge("check", path, status=2)
