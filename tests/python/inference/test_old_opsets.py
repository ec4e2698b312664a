"""Opsets 1 to 6, the experimental ops, the preview domains, and ONNX Runtime's leeway."""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import opforge
import pytest
from numpy.testing import assert_allclose
from onnx import numpy_helper

EXPORTS = sorted((Path(onnx.__file__).parent / "backend/test/data").glob("pytorch-*/*"))
PREVIEW = '"ai.onnx.preview": 1, "ai.onnx.preview.training": 1'


def model_of(opset, nodes, constants=None, **feeds):
    """The nodes give `y` from the feeds, whose shapes are declared."""
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["": {opset}, {PREVIEW}]> g () => (float y) {{ {nodes} }}'
    )
    model.graph.output[0].ClearField("type")
    for name, array in feeds.items():
        element = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        model.graph.input.append(
            onnx.helper.make_tensor_value_info(name, element, array.shape)
        )
    for name, array in (constants or {}).items():
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    return model


def floats(*shape):
    return np.random.default_rng(shape).uniform(1, 2, shape).astype(np.float32)


def run(model, feeds):
    return list(opforge.Session(opforge.load(model)).run(feeds).values())


def shape_of(model):
    found = opforge.load(model).infer()
    assert found.ok, found.diagnostics
    return found.values[model.graph.output[0].name].shape


def test_exports_at_opset_6_check_and_run():
    ran = 0
    for folder in EXPORTS:
        print(folder.name)
        model = onnx.load(folder / "model.onnx")
        given, wanted = (
            [
                numpy_helper.to_array(onnx.load_tensor(f))
                for f in sorted(folder.glob(f"*/{kind}_*.pb"))
            ]
            for kind in ("input", "output")
        )
        model.graph.output[0].type.tensor_type.ClearField("shape")
        assert shape_of(model) == wanted[0].shape
        feeds = {info.name: array for info, array in zip(model.graph.input, given)}
        for each in (model, opforge.simplify(model)):
            try:
                results = run(each, feeds)
            except opforge.Error as error:
                assert "kernel" in str(error)
                continue
            ran += 1
            for result, want in zip(results, wanted, strict=True):
                assert_allclose(result, want, rtol=1e-3, atol=1e-5, strict=True)
    assert ran > 100


BINARY = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Pow": np.power,
    "Less": np.less,
    "Greater": np.greater,
    "Equal": np.equal,
    "And": np.logical_and,
    "Or": np.logical_or,
    "Xor": np.logical_xor,
}


# The dims are all equal, so that lining them up as NumPy does would go unnoticed.
@pytest.mark.parametrize("op", BINARY)
@pytest.mark.parametrize(
    ("axis", "dims", "aligned"),
    [
        (0, (3,), (3, 1, 1)),
        (1, (3,), (3, 1)),
        (0, (3, 3), (3, 3, 1)),
        (2, (1, 1), ()),
        (None, (3,), (3,)),
    ],
)
def test_an_operand_lines_up_at_the_axis(op, axis, dims, aligned):
    a, b = floats(3, 3, 3), floats(*dims)
    if op in ("Equal", "And", "Or", "Xor"):
        a, b = (
            (np.int32(x * 100) % 2).astype(np.int32 if op == "Equal" else bool)
            for x in (a, b)
        )
    attrs = "broadcast = 1" + ("" if axis is None else f", axis = {axis}")
    nodes = f"h = {op} <{attrs}> (a, b)  y = Identity(h)"
    want = BINARY[op](a, b.reshape(aligned))
    for fed in ({"a": a, "b": b}, {"a": a}, {}):
        constants = {name: x for name, x in (("a", a), ("b", b)) if name not in fed}
        model = model_of(6, nodes, constants, **fed)
        for each in (model, opforge.simplify(model)):
            assert_allclose(run(each, fed)[0], want, rtol=1e-6, strict=True)


X = floats(2, 3, 4)
OLD_FORMS = {
    "y = Reshape <shape = [0, -1]> (x)": X.reshape(2, 12),
    "h = Reshape <shape = [-1]> (x)  y = Reshape <shape = [4, 6]> (h)": X.reshape(4, 6),
    'h = Cast <to = "DOUBLE"> (x)  y = Cast <to = "INT32"> (h)': X.astype(np.int32),
    "y = Concat(x, x)": np.concatenate([X, X], 1),
    "h, y = Split(x)": X[1:],
    "h, y = Split <axis = 2, split = [1, 3]> (x)": X[..., 1:],
    "s = Constant <value = float[2] {1, 3}> ()  h, y = Split <axis = 2> (x, s)": X[
        ..., 1:
    ],
    "t = Constant <value = float {2}> ()  y = Tile(x, t, t)": np.tile(X, (1, 1, 2)),
    "y = Pad <paddings = [0, 0, 1, 0, 0, 2]> (x)": np.pad(X, [(0, 0), (0, 0), (1, 2)]),
    "y = Clip <max = 1.5, consumed_inputs = [0]> (x)": np.minimum(X, 1.5),
    "y = Add(x, x)": X + X,
    "n = Neg(x)  s = Constant <value = float[3] {1, 2, 3}> ()  y = PRelu(n, s)": -X
    * np.float32([[1], [2], [3]]),
}


@pytest.mark.parametrize("nodes", OLD_FORMS)
def test_first_versions_keep_their_meaning(nodes):
    model = model_of(1, nodes, x=X)
    assert shape_of(model) == OLD_FORMS[nodes].shape
    for each in (model, opforge.simplify(model)):
        assert_allclose(run(each, {"x": X})[0], OLD_FORMS[nodes], strict=True)


IMAGE = floats(2, 3, 8, 9)


@pytest.mark.parametrize(
    ("opset", "nodes", "feeds"),
    [
        (8, "y = Affine <alpha = 2.0, beta = 1.0> (x)", {}),
        (8, "y = Scale <scale = 2.0> (x)", {}),
        (8, "y = ScaledTanh <alpha = 2.0, beta = 1.0> (x)", {}),
        (8, "y = ParametricSoftplus <alpha = 2.0, beta = 1.0> (x)", {}),
        (8, "y = ImageScaler <bias = [1.0, 2.0, 3.0]> (x)", {}),
        (8, "y = Crop <border = [1, 2, 3, 0]> (x)", {}),
        (8, "y = Crop <border = [1, 2, 3, 0], scale = [6, 7]> (x)", {}),
        (8, "y = ThresholdedRelu <alpha = 1.5> (x)", {}),
        (8, "y = MeanVarianceNormalization <across_channels = 1> (x)", {}),
        (
            9,
            "s = Constant <value = int64[2] {1, 0}> ()  e = Constant <value = int64[2] {9, -1}> ()  y = DynamicSlice(x, s, e)",
            {},
        ),
        (11, "y = LayerNormalization(x, w)", {"w": floats(9)}),
        (11, 'y = Relu <__origin = "a tool"> (x)', {}),
    ],
)
def test_shapes_are_those_of_onnxruntime(opset, nodes, feeds):
    feeds = {"x": IMAGE, **feeds}
    model = model_of(opset, nodes, **feeds)
    (y,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)
    assert shape_of(model) == y.shape


def test_grid_sample_takes_a_volume_before_opset_20():
    feeds = {"x": floats(1, 2, 3, 4, 5), "grid": floats(1, 6, 7, 8, 3)}
    assert shape_of(model_of(16, "y = GridSample(x, grid)", **feeds)) == (1, 2, 6, 7, 8)


def modifier(nodes):
    return f"score_mod = m (float[?, ?, ?, ?] s) => (float[?, ?, ?, ?] t) {{ {nodes} }}"


TRAINING = "r = Constant <value_float = 0.1> ()  t = Constant <value_int = 1> ()"
ADAM = "ai.onnx.preview.training.Adam"
FLEX = "ai.onnx.preview.FlexAttention"


@pytest.mark.parametrize(
    ("opset", "nodes", "shape"),
    [
        (1, "y = Upsample <height_scale = 2.0, width_scale = 1.5> (x)", (2, 3, 16, 13)),
        (1, "y = LpPool <p = 1.5, kernel_shape = [2, 2]> (x)", (2, 3, 7, 8)),
        (1, "y = GlobalLpPool <p = 1.5> (x)", (2, 3, 1, 1)),
        (8, "y = ConstantFill <shape = [5, 6]> ()", (5, 6)),
        (8, "y = ConstantFill <extra_shape = [5]> (x)", (2, 3, 8, 9, 5)),
        (8, "s = Shape(x)  y = ConstantFill <input_as_shape = 1> (s)", (2, 3, 8, 9)),
        (8, "y = GivenTensorFill <shape = [2], values = [1.0, 2.0]> ()", (2,)),
        (8, "g = Concat <axis = 3> (x, x, x)  y = GRUUnit(x, g, x, x)", (2, 3, 8, 9)),
        (18, f"{TRAINING} a, b, c, d, e, y = {ADAM}(r, t, x, r, x, r, x, r, x, r)", ()),
        (
            18,
            f"{TRAINING} a, b, c, d, y, f = {ADAM}(r, t, x, r, x, r, x, r, x, r)",
            (2, 3, 8, 9),
        ),
        (18, f"y = {FLEX}(x, x, x)", (2, 3, 8, 9)),
        (18, f"y = {FLEX} <{modifier('t = Tanh(s)')}> (x, x, x)", (2, 3, 8, 9)),
    ],
)
def test_shapes_are_those_of_the_specification(opset, nodes, shape):
    assert shape_of(model_of(opset, nodes, x=IMAGE)) == shape


@pytest.mark.parametrize(
    ("opset", "nodes"),
    [
        (6, "y = Add(x, w)"),
        (6, "y = Add <broadcast = 1> (w, x)"),
        (6, "y = Add <broadcast = 1, axis = 1> (x, w)"),
        (6, "y = Add <broadcast = 1, axis = 4> (x, w)"),
        (7, "y = Add <broadcast = 1> (x, w)"),
        (6, "y = PRelu(w, x)"),
        (6, "t = Transpose(x)  y = PRelu(t, w)"),
        (5, "y = Cast <to = 1> (x)"),
        (8, "y = ImageScaler <bias = [1.0, 2.0]> (x)"),
        (8, "y = Crop <border = [5, 0, 5, 0]> (x)"),
        (8, "y = Crop <border = [1, 2, 0, 0], scale = [7, 7]> (x)"),
        (18, f"{TRAINING} a, y = {ADAM}(r, t, x, x, x)"),
        (18, f"y = {FLEX} <{modifier('t = Transpose(s)')}> (x, x, x)"),
        (18, f"y = {FLEX} <{modifier('t = Add(s, w)')}> (x, x, x)"),
    ],
)
def test_faults_are_found(opset, nodes):
    with pytest.raises(opforge.InvalidError):
        opforge.infer_shapes(model_of(opset, nodes, x=IMAGE, w=floats(9)))


def test_a_fractional_count_of_tiles_does_not_run():
    with pytest.raises(opforge.Error):
        run(
            model_of(1, "y = Tile(x, t, t)", x=X, t=np.float32(1.5)),
            {"x": X, "t": np.array(1.5, "f")},
        )


def test_simplify_keeps_what_a_gradient_names():
    nodes = 'loss = Relu(x)  y = ai.onnx.preview.training.Gradient <xs = ["x"], y = "loss"> (x)'
    model = model_of(18, nodes, x=X)
    assert shape_of(model) == X.shape
    assert [node.output[0] for node in opforge.simplify(model).graph.node] == [
        "loss",
        "y",
    ]
