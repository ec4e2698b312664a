"""What opforge.simplify rewrites, and what it must leave."""

import command
import numpy as np
import onnx
import opforge
import pytest
from before_and_after import check_fully, compare_where_it_runs, simplify_checked
from simplify_models import SIZES, ops, parse, simplified

# The dims of x, each as a vector of one element.
DIMS = "s = Shape(x) a = Shape<end=1>(x) b = Shape<start=1, end=2>(x)"


@pytest.mark.parametrize(
    ("left", "body", "constants"),
    [
        ("Identity", "t = Identity(x) y = Identity(t)", ""),
        ("Relu", "t = Relu(x) u = Dropout(t) y = Cast<to=1>(u) dead = Exp(x)", ""),
        ("Add", "c = Constant<value_float=2.0>() d = Mul(c, c) y = Add(x, d)", ""),
        ("Add Relu", "t = Relu(x) u = Relu(x) y = Add(t, u)", ""),
        ("Add Mul", "t = Mul(x, c) u = Mul(c, x) y = Add(t, u)", "float c = {3}"),
        ("Add Sub Sub", "t = Sub(x, c) u = Sub(c, x) y = Add(t, u)", "float c = {3}"),
        (
            "Add Mul",
            "t = Mul(x, c) u = Mul(x, d) y = Add(t, u)",
            "float c = {3}, float d = {3}",
        ),
        (
            "Add Mul Mul",
            "t = Mul(x, c) u = Mul(x, d) y = Add(t, u)",
            "float c = {0}, float d = {-0.0}",
        ),
        (
            "Add LeakyRelu LeakyRelu",
            "t = LeakyRelu<alpha=0.0>(x) u = LeakyRelu<alpha=-0.0>(x) y = Add(t, u)",
            "",
        ),
        ("Add", "y = Add(x, c)", "float c = {0}"),
        ("Identity", "y = Add(x, c)", "float c = {-0.0}"),
        ("Identity", "y = Sub(x, c)", "float c = {0}"),
        ("Sub", "y = Sub(x, c)", "float c = {-0.0}"),
        ("Mul", "y = Mul(x, c)", "float c = {0}"),
        ("Identity", "y = Mul(c, x)", "float[1] c = {1}"),
        ("Mul", "y = Mul(c, x)", "float[1,1,1,1] c = {1}"),
        ("Mul", "y = Mul(c, x)", "float[6] c = {1,1,1,1,1,1}"),
        ("Pad", "y = Pad(x, p)", "int64[6] p = {0,0,1,0,0,-1}"),
        ("Slice", "y = Slice(x, m, e, m, m)", "int64[1] m = {-1}, int64[1] e = {-100}"),
        ("Identity", f"{DIMS} y = Slice(x, z, a)", "int64[1] z = {0}"),
        (
            "Slice",
            "t = Slice(x, i, e, i) y = Slice(t, i, e, m)",
            "int64[1] i = {1}, int64[1] e = {4}, int64[1] m = {-1}",
        ),
        (
            "Transpose",
            "t = Transpose<perm=[1,0,2]>(x) y = Transpose<perm=[0,2,1]>(t)",
            "",
        ),
        ("Identity", "t = Cast<to=11>(x) y = Cast<to=1>(t)", ""),
        ("Cast Cast", "t = Cast<to=10>(x) y = Cast<to=1>(t)", ""),
        (
            "Unsqueeze",
            "t = Unsqueeze(x, i) y = Unsqueeze(t, j)",
            "int64[1] i = {1}, int64[1] j = {-1}",
        ),
        ("Concat", "t = Concat<axis=1>(x, x) y = Concat<axis=1>(t, x)", ""),
        (
            "Reshape",
            f"{DIMS} t = Concat<axis=0>(a, b, c) y = Reshape(x, t)",
            "int64[2] c = {2,3}",
        ),
        (
            "Reshape",
            f"{DIMS} n = Mul(a, b) t = Concat<axis=0>(n, c) y = Reshape(x, t)",
            "int64[1] c = {6}",
        ),
        (
            "Expand",
            f"{DIMS} t = Concat<axis=0>(c, s) y = Expand(x, t)",
            "int64[1] c = {3}",
        ),
    ],
)
def test_rewrites(left, body, constants):
    result = simplified(parse(body, constants))
    assert ops(result.graph) == left
    used = {name for node in result.graph.node for name in node.input}
    assert {each.name for each in result.graph.initializer} <= used


def test_a_zero_in_a_target_still_copies_a_dim():
    body = f"{DIMS} t = Concat<axis=0>(b, a, c) r = Reshape(x, t) y = Shape(r)"
    inputs = "float[a,b,0] x"
    model = parse(body, "int64[1] c = {0}", inputs, "int64[3] y")
    assert compare_where_it_runs(model, simplify_checked(model), SIZES) == len(SIZES)


def test_no_minus_one_goes_beside_a_size_that_may_be_zero():
    body = f"{DIMS} n = Mul(b, c) t = Concat<axis=0>(a, n) y = Reshape(x, t)"
    model = parse(body, "int64[1] c = {6}")
    assert compare_where_it_runs(model, simplify_checked(model), SIZES) == len(SIZES)


def test_empty_indices_prove_nothing():
    body = """s = Shape(x) a = Gather(s, zero) b = Gather(s, one) end = Add(a, b)
        i = Range(b, end, one) picked = Gather(table, i) y = Less(b, four)"""
    constants = (
        "int64 zero = {0}, int64 one = {1}, int64 four = {4}, float[3] table = {1,2,3}"
    )
    simplified(parse(body, constants, outputs="bool y, float picked"))


def test_a_dead_node_proves_nothing():
    constants = "int64[1] zero = {0}"
    model = parse(
        "dead = Squeeze(x, zero) y = Shape<end=1>(x)", constants, outputs="int64 y"
    )
    assert ops(simplify_checked(model).graph) == "Shape"


def test_integers_from_the_data_may_wrap():
    body = "t = Cast<to=6>(x) y = Cast<to=7>(t) u = Mul(x, c) z = Div(u, c)"
    simplified(parse(body, "int64 c = {4}", "int64[2] x", "int64 y, int64 z"))


def test_a_size_is_computed_once():
    body = """r = Relu(x) s = Shape(x) t = Shape(r) i = Gather(s, k) j = Gather(t, k)
        m = Add(i, i) n = Mul(j, two) f = Cast<to=1>(m) g = Cast<to=1>(n) y = Div(f, g)"""
    result = simplified(parse(body, "int64 k = {1}, int64 two = {2}"))
    assert ops(result.graph) == "Add Cast Div Gather Shape"


@pytest.mark.parametrize(
    "op", ["RandomUniformLike(c)", "other.Op(c)", "Dropout(c, r, on)"]
)
def test_random_and_unknown_ops_stay_apart(op):
    constants = "float[2] c = {1,2}, float r = {0.5}, bool on = {1}"
    result = simplify_checked(parse(f"t = {op} u = {op} y = Add(t, u)", constants))
    assert len(result.graph.node) == 3


def test_outputs_that_become_equal_keep_their_names():
    body = "y = Relu(x) z = Relu(x) w = Shape<start=2>(x)"
    result = simplified(parse(body, outputs="float y, float z, int64 w"))
    assert ops(result.graph) == "Identity Relu"


def test_a_default_is_no_constant():
    model = parse("t = Neg(c) y = Mul(x, t)", inputs="float[a] x, float c = {-1}")
    assert ops(simplified(model, c=np.array(3, np.float32)).graph) == "Mul Neg"


def test_before_ir_version_4_a_default_is_a_constant():
    model = parse(
        "t = Neg(c) y = Mul(x, t)", inputs="float[a] x, float c = {2}", opset=8, ir=3
    )
    result = simplify_checked(model)
    assert ops(result.graph) == "Mul"
    assert compare_where_it_runs(model, result, SIZES) == len(SIZES)


BRANCHES = """y = If(c) <
    then_branch = yes () => (float p) { [same] t = Identity(r) u = Relu(x) [also] p = Add(t, u) },
    else_branch = no () => (float q) { dead = Exp(x) q = Identity(r) }>"""


def test_a_provable_if_is_inlined():
    body = f"[also] r = Relu(x) n = Size(x) c = GreaterOrEqual(n, zero) {BRANCHES}"
    assert ops(simplified(parse(body, "int64 zero = {0}")).graph) == "Add Relu"


def test_branches_are_simplified():
    body = f"r = Relu(x) n = Size(x) c = Greater(n, zero) {BRANCHES}"
    node = simplified(parse(body, "int64 zero = {0}")).graph.node[-1]
    assert {each.name: ops(each.g) for each in node.attribute} == {
        "then_branch": "Add",
        "else_branch": "Identity",
    }


def test_a_loop_keeps_the_sizes_that_change():
    body = """y, sizes = Loop(three, on, x) <body = step (int64 i, bool go, float[?,?,?] v)
        => (bool more, float next, int64 size) {
        more = Identity(go) t = Identity(v) next = Concat<axis=0>(t, x) size = Shape(t) }>"""
    model = parse(
        body, "int64 three = {3}, bool on = {1}", outputs="float y, int64 sizes"
    )
    assert ops(simplified(model).graph.node[0].attribute[0].g) == "Concat Shape"


def test_metadata_and_axis_names_stay():
    model = parse(
        "t = Identity(x) y = Concat<axis=0>(t, t)", outputs="float[rows,b,6] y"
    )
    model.doc_string = "A model."
    model.graph.output[0].doc_string = "An output."
    onnx.helper.set_model_props(model, {"key": "value"})
    result = onnx.load_from_string(opforge.simplify(model.SerializeToString()))
    assert (result.graph.input, result.graph.output) == (
        model.graph.input,
        model.graph.output,
    )
    assert (result.doc_string, result.metadata_props) == (
        model.doc_string,
        model.metadata_props,
    )


def test_a_stale_stored_shape_decides_nothing():
    model = parse("t = Squeeze(x) y = Shape(t)", "float[2,5,6] t", outputs="int64 y")
    assert ops(simplified(model).graph) == "Shape Squeeze"


def test_a_stale_stored_shape_is_corrected():
    # The checker sees the shape of u only once the Reshape is gone.
    body = "r = Shape(x) s = Abs(r) t = Reshape(x, s) u = Relu(t) v = Neg(u) y = Abs(v)"
    model = parse(body, "float[2,b,7] u, float[2,b,7] v")
    stored = simplify_checked(model).graph.value_info
    assert [onnx.helper.printable_type(each.type) for each in stored] == [
        "FLOAT, axbx6"
    ] * 2


def test_a_stored_shape_behind_an_unknown_op_is_only_a_claim():
    model = parse("t = other.Op(x) y = Shape(t)", "float[1,4] t", outputs="int64[2] y")
    result = simplify_checked(model).graph
    assert ops(result) == "Op Shape"
    assert result.value_info == model.graph.value_info


def test_two_axes_of_one_name_may_differ():
    body = "s = Shape(x) t = Gather(s, order) y = Reshape(x, t)"
    model = parse(body, "int64[2] order = {1, 0}", "float[a,a] x")
    simplified(model, x=np.ones((2, 5), np.float32))
    assert ops(simplify_checked(model, trust_axis_names=True).graph) == "Identity"


def test_an_equality_that_an_op_forces_counts():
    body = "t = MatMul(x, w) s = Shape(w) y = Reshape(x, s)"
    model = parse(body, inputs="float[a] x, float[b] w", outputs="float t, float y")
    assert ops(simplified(model).graph) == "Identity MatMul"


def test_shapes_are_stored_only_on_request():
    body = f"r = Relu(x) {BRANCHES.replace('y = If', 'v = If')} y = Neg(v)"
    model = parse(body, "bool c = {1}")
    assert not simplified(model).graph.value_info
    stored = simplify_checked(model, store_shapes=True).graph.value_info
    assert [onnx.helper.printable_type(each.type) for each in stored] == [
        "FLOAT, axbx6"
    ] * 2


def test_a_pool_that_onnx_sizes_otherwise_stays_valid():
    body = """p = MaxPool<kernel_shape=[2,2], strides=[2,2], pads=[1,1,1,1], ceil_mode=1>(x)
        s = Shape(p) z = ConstantOfShape(s) y = Sub(p, z)"""
    simplified(parse(body, inputs="float[1,1,5,5] x", outputs="float[?,?,?,?] y"))


@pytest.mark.parametrize(
    ("opset", "left"), [(13, "If"), (14, "Identity SequenceConstruct")]
)
def test_a_branch_gives_one_sequence_twice(opset, left):
    body = """y, z = If(c) <
        then_branch = yes () => (seq(float[a]) p, seq(float[a]) p) { p = SequenceConstruct(x) },
        else_branch = no () => (seq(float[a]) q, seq(float[a]) q) { q = SequenceConstruct(x, x) }>"""
    outputs = "seq(float[a]) y, seq(float[a]) z"
    model = parse(body, "bool c = {1}", "float[a] x", outputs, opset=opset)
    assert ops(simplify_checked(model).graph) == left


def test_a_loop_may_turn_an_optional_into_a_plain_value():
    body = """y = Loop(n, on, start) <body = step (int64 i, bool go, optional(seq(float[2])) v)
        => (bool more, seq(float[2]) next) { more = Identity(go) next = SequenceConstruct(x) }>"""
    inputs = "float[2] x, int64 n, bool on, optional(seq(float[2])) start"
    model = parse(body, inputs=inputs, outputs="seq(float[2]) y")
    model.graph.output[0].type.sequence_type.elem_type.tensor_type.ClearField("shape")
    assert simplify_checked(model).graph.output == model.graph.output


def test_each_quantized_node_keeps_its_own_pair():
    body = """q = QuantizeLinear(x, s) r = QuantizeLinear(x, s)
        t = DequantizeLinear(q, s) u = DequantizeLinear(q, s) v = DequantizeLinear(r, s)
        y = Sum(t, u, v)"""
    assert len(simplified(parse(body, "float s = {0.5}")).graph.node) == 6


def annotate(model):
    note = model.graph.quantization_annotation.add(tensor_name="t")
    note.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="spare")
    return {"t", "spare"}


def shard(model):
    model.configuration.add(name="pair", num_devices=2)
    configuration = model.graph.node[-1].device_configurations.add()
    configuration.configuration_id = "pair"
    configuration.sharding_spec.add(tensor_name="t", device=[0, 1])
    return {"t"}


def train(model):
    training = model.training_info.add()
    training.algorithm.CopyFrom(
        onnx.parser.parse_graph("step () => (int64 next) { next = Add(k, dead) }")
    )
    training.update_binding.add(key="k", value="next")
    return {"k", "dead", "minus"}


@pytest.mark.parametrize("refer", [annotate, shard, train])
@pytest.mark.parametrize("form", ["onnx", "opforge"])
def test_tensors_that_other_parts_of_the_model_name_stay(refer, form):
    body = """dead = Size(x) minus = Neg(k) f = Cast<to=1>(minus) unused = Exp(x)
        t = Identity(x) y = Mul(t, f)"""
    model = parse(body, "int64 k = {3}, float spare = {0.5}", ir=11)
    named = refer(model)
    stored = opforge.serialize(opforge.load(model), format=form)
    result = onnx.load_from_string(
        opforge.serialize(opforge.load(opforge.simplify(stored)))
    )
    check_fully(result)
    defined = {name for node in result.graph.node for name in node.output}
    defined |= {each.name for each in result.graph.initializer}
    assert named <= defined
    assert "unused" not in defined
    assert compare_where_it_runs(model, result, SIZES) == len(SIZES)


def test_passes_can_be_skipped(tmp_path):
    model = parse("t = Identity(x) u = Relu(t) v = Relu(t) y = Add(u, v)")
    result = simplify_checked(model, skip=["remove-no-ops"])
    assert ops(result.graph) == "Add Identity Relu"
    with pytest.raises(opforge.UsageError, match="no pass 'fold'.*fold-constants"):
        opforge.simplify(model, skip=["fold"])
    path = command.save(model, tmp_path / "in.onnx")
    assert "4 -> 3 nodes" in command.opforge(
        "simplify", path, "--skip", "merge-duplicates"
    )
    assert "no pass 'fold'" in command.opforge(
        "simplify", path, "--skip", "fold", status=2
    )


def test_the_command(tmp_path):
    model = parse(
        "s = Shape(x) t = Relu(x) y = Reshape(t, s) z = Size(x)",
        outputs="float y, int64 z",
    )
    path, out = command.save(model, tmp_path / "in.onnx"), tmp_path / "out.onnx"
    assert "4 -> 2 nodes" in command.opforge("simplify", path, "-o", out)
    check_fully(onnx.load(out))
    assert compare_where_it_runs(model, onnx.load(out), SIZES) == len(SIZES)

    report = command.opforge_json(
        "simplify", path, "-o", out, "--dim", "a=2", "--dim", "b=5"
    )
    assert report["nodes_after"] == 1
    assert command.shapes(out)["x"] == [2, 5, 6]
    assert compare_where_it_runs(model, onnx.load(out), [{"a": 2, "b": 5}]) == 1
    assert "no input has a dim named 'c'" in command.opforge(
        "simplify", path, "--dim", "c=1", status=2
    )


def test_a_faulty_model_is_not_written(tmp_path):
    model = parse("y = Add(x, c)", "float[2] c = {1,2}")
    path = command.save(model, tmp_path / "in.onnx")
    assert "(Add)" in command.opforge(
        "simplify", path, "-o", tmp_path / "out.onnx", status=1
    )
    assert not (tmp_path / "out.onnx").exists()
    with pytest.raises(opforge.InvalidError, match="Add"):
        opforge.simplify(model)
