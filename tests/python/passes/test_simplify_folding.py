"""Which constants opforge.simplify computes ahead of time, and how it stores them."""

import command
import numpy as np
import onnx
import opforge
import pytest
from before_and_after import (
    assert_same,
    compare_where_it_runs,
    session_for,
    simplify_checked,
)
from numpy import inf, nan
from onnx import numpy_helper
from simplify_models import ops, parse, simplified

INT64_MAX = 2**63 - 1
f32, i32, i64 = np.float32, np.int32, np.int64


def with_constants(model, **constants):
    model.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(array), name)
        for name, array in constants.items()
    )
    return model


def weights(*shape):
    return np.random.default_rng(sum(shape)).uniform(0.5, 2, shape).astype(f32)


# An op, the type of its output, inputs that fold, and inputs that must not.
EDGES = [
    ("Cast<to=2>", "uint8", [f32([0, 255.5])], [f32([-1, 256, 300])]),
    ("Cast<to=6>", "int32", [f32([-(2**31), 7.9])], [f32([2**31])]),
    ("Cast<to=7>", "int64", [f32([-3.5])], [f32([nan])]),
    (
        "Cast<to=10>",
        "float16",
        [np.float64([0.5])],
        [np.float64([1 + 2**-11 + 2**-30])],
    ),
    ("Range", "float", f32([1, 9, 2]), f32([0, 5, 0.1])),
    ("ReduceMax", "float", [f32([1, 2])], [f32([1, nan, 2])]),
    ("ReduceMin", "float", [f32([0, 2])], [f32([0.0, -0.0])]),
    ("ReduceSum", "float", [f32([1, 2])], [f32([-0.0])]),
    ("ReduceSum", "int32", [i32([1, 2])], [i32([2**31 - 1, 2])]),
    ("ReduceProd", "int64", [i64([3, -4])], [i64([2**40, 2**40 + 1])]),
    ("Softmax", "float", [f32([3, 3])], [f32([-inf, -inf])]),
    ("Max", "float", f32([1, 2]), f32([-0.0, 0.0])),
    ("Mod<fmod=1>", "int64", i64([-7, 2]), i64([2**60 + 1, 2])),
    ("NonZero", "int64", [f32([1])], [f32(1)]),
    (
        "Slice",
        "float",
        [f32([1, 2, 3]), *i64([[-1], [-INT64_MAX], [0], [-1]])],
        [f32([1, 2, 3]), *i64([[-1], [INT64_MAX], [0], [-1]])],
    ),
    (
        "ScatterND",
        "float",
        [f32([1, 2, 3]), i64([[0], [-1]]), f32([4, 5])],
        [f32([1, 2, 3]), i64([[2], [-1]]), f32([4, 5])],
    ),
    (
        "ScatterElements<axis=1>",
        "float",
        [f32([[1, 2], [3, 4]]), i64([[0, 1], [0, 1]]), f32([[5, 6], [7, 8]])],
        [f32([[1, 2], [3, 4]]), i64([[0, 1], [1, 1]]), f32([[5, 6], [7, 8]])],
    ),
]


@pytest.mark.parametrize(("op", "dtype", "agreed", "disputed"), EDGES)
def test_only_what_runtimes_agree_on_is_folded(op, dtype, agreed, disputed):
    for inputs, folds in ((agreed, True), (disputed, False)):
        constants = {f"c{i}": array for i, array in enumerate(inputs)}
        body = f"y = {op}({', '.join(constants)}) s = Shape(y)"
        model = parse(body, inputs="", outputs=f"{dtype} y, int64 s")
        result = simplified(with_constants(model, **constants))
        assert (ops(result.graph) == "") == folds


def test_a_disputed_value_decides_nothing_further_on():
    body = "t = Cast<to=2>(c) u = Cast<to=7>(t) y = Greater(u, k)"
    model = parse(body, "float c = {300}, int64 k = {100}", "", "bool y")
    assert ops(simplified(model).graph) == "Cast Cast Greater"


@pytest.mark.parametrize("step", ["Floor(r)", "Cast<to=7>(r)", "Less(r, x)"])
def test_a_last_bit_that_may_decide_the_result_is_left_to_the_runtime(step):
    body = f"s = ReduceSum(c) r = Div(x, s) t = {step} y = Cast<to=1>(t)"
    model = with_constants(parse(body), c=weights(100))
    assert "ReduceSum" in ops(simplified(model).graph)


def test_a_disputed_slice_of_an_input_has_no_known_size():
    constants = f"int64[1] m = {{-1}}, int64[1] e = {{{INT64_MAX}}}"
    simplified(
        parse("t = Slice(x, m, e, m, m) y = Shape(t)", constants, outputs="int64 y")
    )


def test_clip_makes_an_infinity_finite():
    model = parse("y = Clip(c, low)", "float low = {0}", inputs="")
    assert ops(simplified(with_constants(model, c=f32([inf]))).graph) == ""


@pytest.mark.parametrize(
    ("dtype", "to", "factor"),
    [("int32", 6, 1103515245), ("int64", 7, 6364136223846793005)],
)
def test_arithmetic_on_a_size_may_wrap(dtype, to, factor):
    body = f"s = Shape(x) c = Cast<to={to}>(s) p = Mul(c, k) y = Mod(p, k)"
    simplified(parse(body, f"{dtype} k = {{{factor}}}", "float[a] x", f"{dtype} y"))


def test_a_size_need_not_fit_32_bits():
    body = "s = Shape(x) c = Cast<to=6>(s) y = Less(c, zero)"
    model = parse(body, "int32 zero = {0}", "float[a,0] x", "bool y")
    assert compare_where_it_runs(model, simplify_checked(model), [{"a": 2**31}]) == 1


def test_a_weight_normalization_is_folded():
    body = """square = Mul(v, v) total = ReduceSum(square, axes) norm = Sqrt(total)
        unit = Div(v, norm) w = Mul(unit, g) y = MatMul(x, w)"""
    model = parse(body, "int64[1] axes = {0}", "float[3,64] x")
    with_constants(model, v=weights(64, 48), g=weights(48))
    result = simplify_checked(model)
    assert ops(result.graph) == "MatMul"
    feed = {"x": weights(3, 64)}
    actual, expected = (
        session_for(m, optimize=True).run(None, feed) for m in (result, model)
    )
    np.testing.assert_allclose(actual, expected, rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.int8, np.float16])
@pytest.mark.parametrize("side", [8, 128])
def test_narrow_weights_stay_narrow(dtype, side):
    model = parse("t = Cast<to=1>(w) y = MatMul(x, t)", inputs=f"float[a,{side}] x")
    with_constants(model, w=weights(side, side).astype(dtype))
    assert ops(simplified(model).graph) == "Cast MatMul"


def test_the_limit_on_folding_can_be_raised():
    model = parse("y = ConstantOfShape(s)", "int64[2] s = {1000, 1000}")
    assert ops(simplify_checked(model).graph) == "ConstantOfShape"
    assert ops(simplify_checked(model, max_folded_bytes=4_000_000).graph) == ""
    with pytest.raises(opforge.UsageError, match="max_folded_bytes"):
        opforge.simplify(model, max_folded_bytes=-1)


@pytest.mark.parametrize("dtype", ["float", "int64"])
def test_many_small_folds_do_not_grow_the_file(dtype):
    body = " ".join(
        f"t{i} = ConstantOfShape<value={dtype}[1]{{{i}}}>(s)" for i in range(200)
    )
    parts = ", ".join(f"t{i}" for i in range(200))
    model = parse(
        f"{body} y = Concat<axis=0>(x, {parts})",
        "int64[1] s = {200}",
        f"{dtype}[a] x",
        f"{dtype} y",
    )
    assert simplified(model).ByteSize() <= model.ByteSize() + 1024


def test_a_weight_that_is_also_an_output_is_stored_once():
    body = "u = Identity(w) v = Identity(w) y = MatMul(x, w)"
    model = parse(body, inputs="float[a,64] x", outputs="float u, float v, float y")
    with_constants(model, w=weights(64, 64))
    assert simplified(model).ByteSize() <= model.ByteSize() + 1024


def test_a_sparse_weight_does_not_become_dense():
    model = parse("t = Transpose(w) y = MatMul(x, t)", inputs="float[a,200] x")
    values = numpy_helper.from_array(f32([1, 2]), "w")
    indices = numpy_helper.from_array(i64([3, 777]))
    model.graph.sparse_initializer.append(
        onnx.helper.make_sparse_tensor(values, indices, [200, 200])
    )
    assert opforge.simplify(model).ByteSize() < 1000


@pytest.mark.parametrize("in_nodes", [False, True])
def test_external_weights_stay_external(tmp_path, in_nodes):
    body = """t = Transpose(w) u = Mul(t, two) p, q = Split<num_outputs=2>(u)
        h = MatMul(x, p) k = MatMul(h, q) y = MatMul(k, v)"""
    model = parse(body, "float two = {2}", "float[3,100] x")
    for name, array in {"w": weights(100, 200), "v": weights(100, 50)}.items():
        tensor = numpy_helper.from_array(array, name)
        if in_nodes:
            model.graph.node.insert(
                0, onnx.helper.make_node("Constant", [], [name], value=tensor)
            )
        else:
            model.graph.initializer.append(tensor)
    feed = {"x": weights(3, 100)}
    expected = session_for(model, optimize=True).run(None, feed)
    path, out = tmp_path / "in.onnx", tmp_path / "out.onnx"
    onnx.save(model, path, save_as_external_data=True, convert_attribute=True)

    command.opforge("simplify", path, "-o", out)
    assert out.stat().st_size < 1000
    onnx.checker.check_model(out, full_check=True)
    result = onnx.load(out)
    assert ops(result.graph) == "MatMul MatMul MatMul"
    assert_same(session_for(result, optimize=True).run(None, feed), expected)
