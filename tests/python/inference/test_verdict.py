"""What a verdict rests on: facts and not claims, and only nodes that were checked."""

import warnings

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import opforge
import pytest
from command import constant, opforge_json, save
from command import opforge as command

HEADER = '<ir_version: 9, opset_import: ["": 17, "acme": 1]>\n'


def parse(text):
    return onnx.parser.parse_model(HEADER + text)


def dims_of(info):
    return [dim.dim_param or dim.dim_value for dim in info.type.tensor_type.shape.dim]


def run_in_onnxruntime(model, **inputs):
    onnx.checker.check_model(model, full_check=True)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)


@pytest.fixture
def file(tmp_path):
    return lambda model: save(model, tmp_path / "model.onnx")


@pytest.fixture
def annotators(file, tmp_path):
    """Gives a model annotated by Python, and by the command in both formats."""

    def annotate(model, dims=None, **claims):
        yield opforge.infer_shapes(model, dims=dims, **claims)
        flags = [f"--{claim.replace('_', '-')}" for claim in claims]
        flags += [f"--dim={name}={size}" for name, size in (dims or {}).items()]
        for name in ("out.onnx", "out.opforge"):
            command("infer", file(model), *flags, "-o", tmp_path / name)
            yield onnx.load_from_string(
                opforge.serialize(opforge.load(tmp_path / name))
            )

    return annotate


def reshape_with_default():
    model = parse(
        "g(float[12] x, int64[2] s) => (int64[2] z) { y = Reshape(x, s) z = Shape(y) }"
    )
    model.graph.initializer.append(constant("s", [3, 4]))
    return model


def test_a_default_may_be_replaced_after_annotation(annotators):
    inputs = {"x": np.zeros(12, np.float32), "s": np.array([2, 6])}
    for annotated in annotators(reshape_with_default()):
        assert run_in_onnxruntime(annotated, **inputs)[0].tolist() == [2, 6]


def test_a_frozen_default_is_a_constant_and_no_input(annotators):
    for annotated in annotators(reshape_with_default(), freeze_defaults=True):
        assert [each.name for each in annotated.graph.input] == ["x"]
        assert dims_of(annotated.graph.value_info[0]) == [3, 4]
        (size,) = run_in_onnxruntime(annotated, x=np.zeros(12, np.float32))
        assert size.tolist() == [3, 4]
    small = opforge.simplify(reshape_with_default(), freeze_defaults=True)
    assert not small.graph.node


def test_a_default_is_a_constant_before_ir_version_4():
    model = reshape_with_default()
    model.ir_version = 3
    for freeze in (False, True):
        graph = opforge.infer_shapes(model, freeze_defaults=freeze).graph
        assert (len(graph.input), dims_of(graph.value_info[0])) == (2, [3, 4])


def test_the_shape_of_a_default_is_not_the_inputs():
    model = parse("g(float[n] x) => (float[?] y) { y = Relu(x) }")
    model.graph.initializer.append(constant("x", [1, 2, 3], np.float32))
    assert opforge.load(model).infer().values["y"].shape == ("n",)
    assert opforge.load(model).infer({"n": 5}).values["y"].shape == (5,)


def decoder():
    model = parse(
        """g(float[past] cache, float[1] token, float[?] mask) => (float[?] kept, float[?] seen) {
          joined = Concat<axis = 0>(cache, token)
          kept = Neg(joined)
          negated = Neg(mask)
          seen = Neg(negated)
        }"""
    )
    model.graph.input[2].type.tensor_type.shape.dim[0].dim_param = "past + 1"
    return model


DECODER_INPUTS = {
    name: np.ones(size, np.float32)
    for name, size in {"cache": 4, "token": 1, "mask": 7}.items()
}


def test_a_label_is_a_name_that_no_formula_is_written_as(annotators):
    assert (
        opforge.Session(opforge.load(decoder())).run(DECODER_INPUTS)["seen"].size == 7
    )
    for annotated in annotators(decoder()):
        kept, seen = map(dims_of, annotated.graph.output)
        assert (kept, seen) == (["(past + 1)"], ["past + 1"])
        outputs = run_in_onnxruntime(annotated, **DECODER_INPUTS)
        assert [each.size for each in outputs] == [5, 7]


def test_a_label_is_a_formula_on_request(annotators):
    graph = opforge.load(decoder(), trust_axis_formulas=True)
    assert graph.infer().values["kept"].shape == ("past + 1",)
    with pytest.raises(opforge.InvalidError, match=r"past \+ 1 is 5"):
        opforge.Session(graph).run(DECODER_INPUTS)
    for annotated in annotators(decoder(), {"past": 4}, trust_axis_formulas=True):
        assert dims_of(annotated.graph.input[2]) == [5]


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("x_0", [5, 3, 0, "batch size"]),
        ("x_2", [0, 3, 5, "batch size"]),
        ("batch size", [0, 3, 0, 5]),
        ("batch_size", [0, 3, 0, 5]),
    ],
)
def test_every_printed_name_can_be_given_a_size(annotators, name, sizes):
    model = parse("g(float[?, 3, ?, b] x) => (float[?, ?] y) { y = Flatten(x) }")
    model.graph.input[0].type.tensor_type.shape.dim[3].dim_param = "batch size"
    assert opforge.load(model).infer().values["y"].shape == ("x_0", "3*batch_size*x_2")
    written = [*annotators(model, {name: 5}), opforge.simplify(model, dims={name: 5})]
    for each in written:
        assert dims_of(each.graph.input[0]) == sizes


def test_an_unknown_name_is_never_ignored(file):
    model = parse("g(float[n] x) => (float[?] y) { y = Relu(x) }")
    message = "no input has a dim named 'm'; the names are: n"
    for subcommand in ("check", "infer", "draw", "simplify"):
        assert message in command(subcommand, file(model), "--dim", "m=1", status=2)
    for call in (
        lambda dims: opforge.infer_shapes(model, dims=dims),
        lambda dims: opforge.infer_shapes(model, dims=dims, strict=False),
        lambda dims: opforge.simplify(model, dims=dims),
    ):
        with pytest.raises(opforge.InvalidError, match=message):
            call({"m": 1})
    with pytest.raises(opforge.InvalidError, match="cannot be -1"):
        opforge.infer_shapes(model, dims={"n": -1}, strict=False)
    assert not opforge.load(model).infer({"m": 1}).ok


def one_node(op):
    return parse(f"g(float[n] x) => (float[n] y) {{ y = {op}(x) }}")


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("Reluu", "Relu"),
        ("relu", "Relu"),
        ("Rleu", "Relu"),
        ("Matmul", "MatMul"),
        ("Sigmod", "Sigmoid"),
        ("ReduceMaxx", "ReduceMax"),
        ("BatchNormalisaton", "BatchNormalization"),
    ],
)
def test_a_near_miss_is_a_fault_that_suggests_the_op(file, given, meant):
    assert f"did you mean '{meant}'?" in command(
        "check", file(one_node(given)), status=1
    )
    with pytest.raises(opforge.InvalidError, match=meant):
        opforge.infer_shapes(one_node(given))


@pytest.mark.parametrize(
    "op",
    ["BatchedNMS_TRT", "Clip_TRT", "Relu6", "Rsqrt", "SiLU", "Sort", "acme.Reluu"],
)
def test_a_plugins_op_is_unchecked(file, op):
    assert len(opforge_json("check", file(one_node(op)))["unchecked"]) == 1


def test_the_verdict_counts_what_was_not_checked(file):
    model = parse(
        """g(float[n] x) => (float[n] y) {
          once = acme.Local(x)
          twice = acme.Local(once)
          y = acme.Apply(twice) <body = b() => (float[] p) { p = Relu(x) }>
        }
        <domain: "acme", opset_import: ["": 17, "acme": 1]>
        Local(v) => (w) { w = acme.Twice(v) }"""
    )
    unchecked = "3 nodes not checked (acme::Apply, acme::Twice)"
    verdict = command("check", file(model)).splitlines()[-1]
    assert verdict.endswith(f"model.onnx: {unchecked}, 2 warnings")
    for subcommand in ("check", "infer", "draw"):
        assert unchecked in command(subcommand, file(model), "--strict", status=1)
    with pytest.warns(opforge.UncheckedWarning, match="3 nodes") as caught:
        opforge.infer_shapes(model)
    assert caught[0].filename == __file__
    with pytest.warns(opforge.UncheckedWarning, match="3 nodes"):
        assert len(opforge.load(model).infer().unchecked) == 3


def test_a_checked_model_is_valid_and_gets_no_warning(file):
    assert command("check", file(one_node("Relu")), "--strict").endswith(": valid\n")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        opforge.infer_shapes(one_node("Relu"))


@pytest.mark.parametrize(
    "text",
    [
        "g(float[n] x) => (int64[n] y) { y = Relu(x) }",
        "g() => (int64[1] y) <float[1] y = {1}> {}",
    ],
)
def test_an_output_of_another_element_type_is_a_fault(file, text):
    message = "output 'y' is declared as int64, but is float32"
    assert message in command("check", file(parse(text)), status=1)
    with pytest.raises(opforge.InvalidError, match=message):
        opforge.infer_shapes(parse(text))


def test_a_wrong_type_inside_is_a_fault_that_annotation_mends(file, annotators):
    model = parse(
        "g(float[n] x) => (float[n] y) <int64[n] h> { h = Relu(x) y = Neg(h) }"
    )
    assert "'h' is declared as int64" in command("check", file(model), status=1)
    assert not opforge.load(model).infer().ok
    for annotated in annotators(model):
        assert run_in_onnxruntime(annotated, x=np.float32([2]))[0] == -2
