"""Small models in ONNX's text format, for the tests of simplify."""

import itertools

from before_and_after import compare_where_it_runs, simplify_checked
from onnx import parser

SIZES = [
    dict(zip("ab", each, strict=True))
    for each in itertools.product((0, 1, 2, 5), repeat=2)
]


def parse(
    body, constants="", inputs="float[a,b,6] x", outputs="float y", *, opset=18, ir=8
):
    model = parser.parse_model(
        f'<ir_version: {ir}, opset_import: ["": {opset}, "other": 1]>'
        f"g ({inputs}) => ({outputs}) {f'<{constants}>' if constants else ''} {{ {body} }}"
    )
    forget_scalar_shapes(model.graph)
    return model


def forget_scalar_shapes(graph):
    """The text format reads an output with no dims as a scalar."""
    for output in graph.output:
        if (
            output.type.HasField("tensor_type")
            and not output.type.tensor_type.shape.dim
        ):
            output.type.tensor_type.ClearField("shape")
    for node in graph.node:
        for attribute in node.attribute:
            forget_scalar_shapes(attribute.g)


def ops(graph):
    return " ".join(sorted(node.op_type for node in graph.node))


def simplified(model, **given):
    result = simplify_checked(model)
    assert compare_where_it_runs(model, result, SIZES, **given) > 0
    for ports in ("input", "output"):
        before, after = (getattr(each.graph, ports) for each in (model, result))
        assert [each.name for each in after] == [each.name for each in before]
    return result
