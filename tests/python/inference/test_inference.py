"""Inferred shapes against those of a real ONNX Runtime run, at small sizes too."""

import itertools
import re

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import opforge
import pytest
from onnxruntime.capi import onnxruntime_pybind11_state as runtime_errors

HEADER = '<ir_version: 10, opset_import: ["": 18, "local": 1]>\n'
FUNCTIONS = {"min": min, "max": max, "broadcast": lambda *d: np.broadcast_shapes(*d)[0]}


def parse(text):
    model = onnx.parser.parse_model(HEADER + text)
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    return model


def dims_of(info):
    return [d.dim_param or str(d.dim_value) for d in info.type.tensor_type.shape.dim]


def evaluate(text, sizes):
    return eval(text, FUNCTIONS, dict(sizes))


def agrees_with_runs(model, inferred, sizes):
    """Counts the bindings that ran; each must give the inferred shape."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    )
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    names = sorted(
        {d for i in model.graph.input for d in dims_of(i) if d.isidentifier()}
    )
    ran = 0
    for values in itertools.product(sizes, repeat=len(names)):
        binding = dict(zip(names, values, strict=True))
        feeds = {
            i.name: np.ones(
                [evaluate(d, binding) for d in dims_of(i)],
                onnx.helper.tensor_dtype_to_np_dtype(i.type.tensor_type.elem_type),
            )
            for i in model.graph.input
        }
        try:
            (result,) = session.run(None, feeds)
        except (
            runtime_errors.Fail,
            runtime_errors.InvalidArgument,
            runtime_errors.RuntimeException,
        ):
            continue
        ran += 1
        for text, size in zip(inferred, result.shape, strict=True):
            if text.isidentifier():
                binding.setdefault(text, size)
            assert evaluate(text, binding) == size, (text, binding)
    return ran


CASES = {
    "pad amounts through a transpose": (
        "a + 1, 4*((b + 3)//4)",
        """g(float[a, b] x) => (float[] y)
        <int64[1] zero = {0}, int64[1] one = {1}, int64[1] four = {4}, int64[2] square = {2, 2},
         int64[1] flat = {-1}> {
          b = Shape<start = 1>(x)
          over = Mod(b, four)
          short = Sub(four, over)
          amount = Mod(short, four)
          pairs = Concat<axis = 0>(one, zero, zero, amount)
          table = Reshape(pairs, square)
          turned = Transpose(table)
          pads = Reshape(turned, flat)
          y = Pad(x, pads)
        }""",
    ),
    "expand target through equal and where": (
        "a, 3, b",
        """g(float[a, b] x, float[1, 3, 1] z) => (float[] y)
        <int64[1] keep = {-1}, int64[1] one = {1}> {
          a = Shape<end = 1>(x)
          b = Shape<start = -1>(x)
          wanted = Concat<axis = 0>(a, keep, b)
          kept = Equal(wanted, keep)
          target = Where(kept, one, wanted)
          y = Expand(z, target)
        }""",
    ),
    "exact float arithmetic": (
        "3*a//2, (a + 2)//3",
        """g(float[a] x) => (float[] y) <float[1] scale = {1.5}, float[1] three = {3}> {
          size = Shape(x)
          real = Cast<to = 1>(size)
          scaled = Mul(real, scale)
          third = Div(real, three)
          up = Ceil(third)
          both = Concat<axis = 0>(scaled, up)
          target = Cast<to = 7>(both)
          y = ConstantOfShape(target)
        }""",
    ),
    "inexact float arithmetic is not followed": (
        "cast_0",
        """g(float[a] x) => (float[] y) <float[1] scale = {0.7}> {
          size = Shape(x)
          real = Cast<to = 1>(size)
          scaled = Mul(real, scale)
          target = Cast<to = 7>(scaled)
          y = ConstantOfShape(target)
        }""",
    ),
    "division rounds toward zero": (
        None,
        """g(float[a] x) => (float[] y) <int64[1] two = {2}, int64[1] three = {3}> {
          size = Shape(x)
          less = Sub(size, three)
          half = Div(less, two)
          target = Add(half, two)
          y = ConstantOfShape(target)
        }""",
    ),
    "an undecided comparison selects exactly": (
        None,
        """g(float[a] x, float[b] z) => (float[] y) <int64[1] seven = {7}> {
          a = Shape(x)
          b = Shape(z)
          less = Less(a, b)
          target = Where(less, seven, a)
          y = ConstantOfShape(target)
        }""",
    ),
    "a product of sizes": (
        "3*a*b",
        """g(float[a, 3, b] x) => (float[] y) {
          sizes = Shape(x)
          count = ReduceProd(sizes)
          y = ConstantOfShape(count)
        }""",
    ),
    "a provable if takes its branch": (
        "a, a",
        """g(float[a, 2] x) => (float[] y) <int64[1] two = {2}> {
          width = Shape<start = 1>(x)
          is_two = Equal(width, two)
          y = If(is_two) <
            then_branch = t() => (float[] p) { turned = Transpose(x)  p = MatMul(x, turned) },
            else_branch = e() => (float[] q) { q = Identity(x) }>
        }""",
    ),
    "another if joins its branches": (
        "a, if_0",
        """g(float[a, 2] x, bool c) => (float[] y) {
          y = If(c) <then_branch = t() => (float[] p) { p = Concat<axis = 1>(x, x) },
                     else_branch = e() => (float[] q) { q = Relu(x) }>
        }""",
    ),
    "a branch may reshape to a size of 0, which copies": (
        None,
        """g(float[a, b, 0] x, bool c) => (float[] y) <int64[3] order = {1, 0, 2}> {
          sizes = Shape(x)
          target = Gather(sizes, order)
          y = If(c) <then_branch = t() => (float[] p) { p = Reshape(x, target) },
                     else_branch = e() => (float[] q) { q = Reshape(x, target) }>
        }""",
    ),
    "a loop grows a carried value": (
        "a + a*b",
        """g(float[a] x, float[b] z) => (float[] y) <bool yes = {1}> {
          trips = Size(z)
          y = Loop(trips, yes, x) <body = b(int64 i, bool c, float[] v) => (bool d, float[] w) {
            d = Identity(c)
            w = Concat<axis = 0>(v, x)
          }>
        }""",
    ),
    "a loop that doubles is not guessed at": (
        "loop_3",
        """g(float[a] x, float[b] z) => (float[] y) <bool yes = {1}> {
          trips = Size(z)
          y = Loop(trips, yes, x) <body = b(int64 i, bool c, float[] v) => (bool d, float[] w) {
            d = Identity(c)
            w = Concat<axis = 0>(v, v)
          }>
        }""",
    ),
    "a scan output has the trip count": (
        "a, 3",
        """g(float[a, 3] x) => (float[] y) <bool yes = {1}, int64 zero = {0}> {
          sizes = Shape(x)
          trips = Gather(sizes, zero)
          y = Loop(trips, yes) <body = b(int64 i, bool c) => (bool d, float[3] row) {
            d = Identity(c)
            row = Gather(x, i)
          }>
        }""",
    ),
    "a loop that stops itself has a count": (
        "min(3*a, 2), 3",
        """g(float[a, 3] x) => (float[] y) <bool yes = {1}, int64 one = {1}> {
          trips = Size(x)
          y = Loop(trips, yes) <body = b(int64 i, bool c) => (bool d, float[3] row) {
            d = Less(i, one)
            row = Gather(x, i)
          }>
        }""",
    ),
    "a loop that may stop has an unknown count": (
        "loop_1, 3",
        """g(float[a, 3] x) => (float[] y) <bool yes = {1}, int64 zero = {0}> {
          trips = Size(x)
          y = Loop(trips, yes) <body = b(int64 i, bool c) => (bool d, float[3] row) {
            row = Gather(x, zero)
            most = ReduceMax<keepdims = 0>(row)
            d = Cast<to = 9>(most)
          }>
        }""",
    ),
    "a loop appends to a sequence": (
        "2, a*b",
        """g(float[2, a] x, float[b] z) => (float[] y) <bool yes = {1}> {
          trips = Size(z)
          empty = SequenceEmpty()
          all = Loop(trips, yes, empty) <
            body = b(int64 i, bool c, seq(float[]) s) => (bool d, seq(float[]) t) {
              d = Identity(c)
              t = SequenceInsert(s, x)
            }>
          y = ConcatFromSequence<axis = 1>(all)
        }""",
    ),
    "a loop that needs an empty sequence may not run": (
        "sequenceat_0",
        """g(float[a] x, float[b] z, float[2] w) => (float[] y)
        <int64 first = {0}, int64[1] one = {1}, int64[2] single = {1, 1}> {
          trips = Size(z)
          items = SplitToSequence(x)
          all = Loop(trips, "", items) <
            body = b(int64 i, bool c, seq(float[]) s) => (bool d, seq(float[]) t) {
              d = Identity(c)
              length = SequenceLength(s)
              more = Add(length, one)
              filled = ConstantOfShape(more)
              only_if_empty = Reshape(filled, single)
              t = SequenceInsert(s, w)
            }>
          y = SequenceAt(all, first)
        }""",
    ),
    "a sequence keeps each item's shape": (
        "b",
        """g(float[a] x, float[b] z) => (float[] y) <int64 first = {0}> {
          both = SequenceConstruct(x, z, x)
          rest = SequenceErase(both, first)
          y = SequenceAt(rest, first)
        }""",
    ),
    "scan moves the axis": (
        "b, a",
        """g(float[a, b] x, float[b] start) => (float[] y) {
          last, y = Scan(start, x) <num_scan_inputs = 1, scan_output_axes = [1],
            body = b(float[] sum, float[] row) => (float[] next, float[] out) {
              next = Add(sum, row)
              out = Identity(next)
            }>
        }""",
    ),
    "a function is inferred at each call": (
        "2*a, 2*b",
        """g(float[a, b] x) => (float[] y) {
          tall = local.Twice<along = 0>(x)
          y = local.Twice<along = 1>(tall)
        }
        <domain: "local", opset_import: ["": 18]>
        Twice<along>(v) => (w) { w = Concat<axis: int = @along>(v, v) }""",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_shape_is_resolved_and_right(name):
    expected, text = CASES[name]
    model = parse(text)
    inferred = dims_of(opforge.infer_shapes(model).graph.output[0])
    if expected is None:
        evaluate(", ".join(inferred), {"a": 1, "b": 1})
    else:
        assert ", ".join(inferred) == expected
    # ONNX Runtime crashes on an empty Scan.
    sizes = (1, 2, 5) if "Scan(" in text else (0, 1, 2, 5)
    assert agrees_with_runs(model, inferred, sizes) >= 3


def test_annotating_twice_changes_nothing():
    model = parse(
        "g(float[a] x) => (int64[] y) { n = NonZero(x)  y = Concat<axis = 1>(n, n) }"
    )
    once = opforge.infer_shapes(model.SerializeToString())
    assert dims_of(onnx.load_from_string(once).graph.output[0]) == ["1", "2*nonzero_0"]
    assert opforge.infer_shapes(once) == once


def test_the_authors_name_for_a_count_is_kept():
    model = onnx.parser.parse_model(
        HEADER + "g(float[a] x) => (int64[1, hits] y) { y = NonZero(x) }"
    )
    assert dims_of(opforge.infer_shapes(model).graph.output[0]) == ["1", "hits"]


def test_inference_goes_on_from_an_unknown_ops_stored_shape():
    model = parse(
        """g(float[a] x) => (float[] y) <float[a, 5] made> {
          made = local.Mystery(x)
          y = Transpose(made)
        }"""
    )
    assert dims_of(opforge.infer_shapes(model).graph.output[0]) == ["5", "a"]


def loop_over_mystery(stored):
    return parse(
        f"""g(float[a] x) => (float[] y, float[] all) <int64 three = {{3}}> {{
          y, all = Loop(three, , x) <body = b(int64 i, bool c, float[?] grown)
              => (bool go, float[?] next, float[?] both)
              <float[{stored}] made, float[{stored}] twin> {{
            go = Identity(c)
            made, twin = local.Mystery(grown)
            both = Add(made, twin)
            next = Concat<axis=0>(grown, made)
          }}>
        }}"""
    )


def test_an_unknown_ops_stored_size_may_change_with_the_iteration():
    # If Mystery copies its input, y has 8*a elements, and n is a, 2*a and 4*a in turn.
    once = opforge.infer_shapes(loop_over_mystery("n").SerializeToString())
    graph = onnx.load_from_string(once).graph
    [length], [trips, width] = map(dims_of, graph.output)
    assert trips == "3" and length != width
    assert all(re.fullmatch(r"loop_\d+", dim) for dim in (length, width))
    # Within one iteration, one name is still one size.
    [both] = (v for v in graph.node[0].attribute[0].g.output if v.name == "both")
    assert re.fullmatch(r"mystery_\d+", *dims_of(both))
    assert opforge.infer_shapes(once) == once


def test_an_inputs_size_is_the_same_in_every_iteration():
    outputs = opforge.infer_shapes(loop_over_mystery("a")).graph.output
    assert [dims_of(output) for output in outputs] == [["4*a"], ["3", "a"]]


def function(name, body):
    return f'<domain: "local", opset_import: ["": 18, "local": 1]>\n{name}(v) => (w) {{ {body} }}\n'


CALL = "g(float[a] x) => (float[] y) { y = local.F0(x) }\n"


def test_a_recursive_function_is_refused():
    model = parse(
        CALL + function("F0", "w = local.F1(v)") + function("F1", "w = local.F0(v)")
    )
    with pytest.raises(opforge.Error, match="function 'F0' calls itself"):
        opforge.infer_shapes(model)


def doubling_calls(depth, innermost):
    levels = [
        function(f"F{i}", f"u = local.F{i + 1}(v) w = local.F{i + 1}(v)")
        for i in range(depth)
    ]
    return opforge.load(
        parse(CALL + "".join(levels) + function(f"F{depth}", innermost))
    )


def test_functions_that_double_at_each_level_are_refused_alike_each_time():
    graph = doubling_calls(40, "w = Relu(v)")
    [first], [second] = (graph.infer().diagnostics for _ in range(2))
    assert "expand to more than the limit" in first.message
    assert second.message == first.message


def test_a_fault_that_many_nested_calls_reach_is_reported_once():
    graph = doubling_calls(10, "[a] u = local.F0(v) [b] w = Transpose<perm=[1, 0]>(v)")
    recursion, rank = graph.infer().diagnostics
    assert recursion.message == "function 'F0' calls itself"
    for fault, name in (recursion, "a"), (rank, "b"):
        path = [note for note in fault.notes if note.startswith("at node")]
        assert path[0].startswith(f"at node '{name}'")
        assert [note.split()[-1] for note in path] == [
            f"'F{level}'" for level in range(10, -1, -1)
        ]
        assert fault.op == "local::F0"


def test_nested_calls_that_fail_differently_are_each_reported():
    model = parse(
        "g(float[3] x) => (float[] y) { y = local.F0(x) }\n"
        + function("F0", "u = local.F1(v) t = Concat<axis=0>(v, v) w = local.F1(t)")
        + function("F1", "c = Constant<value_floats=[1.0, 2.0]>() w = MatMul(v, c)")
    )
    found = opforge.load(model).infer().diagnostics
    assert len(found) == 2
    assert "3 != 2" in found[0].message
    assert "6 != 2" in found[1].message
