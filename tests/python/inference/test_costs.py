"""Parameters, FLOPs and peak memory, against counts that are made from real runs."""

import itertools

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import opforge
import pytest
from command import opforge as command
from command import save


def parse(text, **constants):
    header = '<ir_version: 10, opset_import: ["": 23, "acme": 1, "costed": 1]>\n'
    model = onnx.parser.parse_model(header + text)
    for name, array in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return model


def ones(*shape):
    return np.ones(shape, np.float32)


def at(amount, **sizes):
    return eval(str(amount), sizes)


def run(model, **inputs):
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)


@pytest.mark.parametrize(
    ("call", "x", "w"),
    [
        ("MatMul", (2, 1, 3, 5), (4, 5, 7)),
        ("MatMul", (5,), (4, 5, 7)),
        ("Gemm <transA = 1, transB = 1>", (5, 3), (7, 5)),
        ('Einsum <equation = "...ij,kj->...ik">', (2, 3, 5), (7, 5)),
        (
            "Conv <group = 2, strides = [2, 1], dilations = [1, 2]>",
            (2, 6, 9, 8),
            (4, 3, 3, 2),
        ),
        ("ConvTranspose <group = 2, strides = [2, 3]>", (2, 6, 5, 4), (6, 2, 3, 2)),
    ],
)
def test_a_product_has_two_flops_for_each_term(call, x, w):
    """Where all the elements are 1, the sum of the outputs counts the terms."""
    sizes = {f"d{axis}": size for axis, size in enumerate(x)}
    model = parse(
        f"g (float[{', '.join(sizes)}] x) => (float[] y) {{ y = {call} (x, w) }}",
        w=ones(*w),
    )
    terms = int(run(model, x=ones(*x))[0].sum())
    assert opforge.costs(model, dims=sizes).flops == 2 * terms
    assert at(opforge.costs(model).flops, **sizes) == 2 * terms


def test_attention_costs_as_much_as_its_two_products():
    ports = "g (float[b, 4, s, 8] q, float[b, 4, t, 8] k, float[b, 4, t, 6] v) => (float[] y)"
    fused = parse(ports + "{ y = Attention(q, k, v) }")
    plain = parse(
        ports
        + "{ keys = Transpose <perm = [0, 1, 3, 2]> (k)  p = MatMul(q, keys)  y = MatMul(p, v) }"
    )
    assert opforge.costs(fused).flops == opforge.costs(plain).flops == "112*b*s*t"


def decoder_layer():
    return parse(
        """g (float[b, seq, 8] x, float[b, past, 8] cache) => (float[] y, float[] present) {
          weights = Transpose(w)  q = MatMul(x, weights)
          present = Concat <axis = 1> (cache, q)  keys = Transpose <perm = [0, 2, 1]> (present)
          [score] scores = MatMul(q, keys)  chances = Softmax(scores)  mixed = MatMul(chances, present)
          half = Cast <to = 10> (mixed)  back = Cast <to = 1> (half)  sum = Add(back, x)
          [widen] wide = MatMul(sum, up)  y = ReduceMax(wide, last) }""",
        w=ones(8, 8),
        up=ones(8, 50),
        last=np.int64([-1]),
    )


def measured_peak(model, **inputs):
    """Runs the model for the size of every value, and adds up those that are still needed."""
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    nodes = model.graph.node
    names = [name for node in nodes for name in node.output]
    del exposed.graph.output[:]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    arrays = inputs | dict(zip(names, run(exposed, **inputs), strict=True))
    made = dict(inputs)
    peak = 0
    for step, node in enumerate(nodes):
        if any(name in made for name in node.input):
            made |= {name: arrays[name] for name in node.output}
        needed = {name for later in nodes[step:] for name in later.input}
        needed |= {*node.output, *(each.name for each in model.graph.output)}
        peak = max(peak, sum(made[name].nbytes for name in needed & made.keys()))
    return peak


@pytest.mark.parametrize(
    ("b", "seq", "past"), [(1, 1, 1), (2, 1, 300), (3, 90, 2), (1, 9, 4)]
)
def test_formulas_and_numbers_agree_with_a_run(b, seq, past):
    model = decoder_layer()
    sizes = {"b": b, "seq": seq, "past": past}
    formulas, numbers = opforge.costs(model), opforge.costs(model, dims=sizes)
    peak = measured_peak(model, x=ones(b, seq, 8), cache=ones(b, past, 8))
    assert at(formulas.peak_bytes, **sizes) == numbers.peak_bytes == peak
    assert (
        at(formulas.flops, **sizes)
        == numbers.flops
        == sum(op.flops for op in numbers.ops)
    )
    assert (numbers.parameters, numbers.parameter_bytes) == (464, 4 * 464)
    assert numbers.uncounted == numbers.unsized == []


def test_no_size_within_the_bounds_costs_more():
    model = decoder_layer()
    formulas = opforge.costs(model)
    most = opforge.costs(
        model,
        constraints=["b*seq <= 12", "b >= 1", "seq >= 1", "past + seq <= 16"],
        at_bounds=True,
    )
    assert most.bounds == {"b": 12, "seq": 12, "past": 15}
    for b, seq, past in itertools.product(range(1, 17), repeat=3):
        if b * seq <= 12 and past + seq <= 16:
            assert at(formulas.flops, b=b, seq=seq, past=past) <= most.flops
            assert at(formulas.peak_bytes, b=b, seq=seq, past=past) <= most.peak_bytes
    assert (
        next(node.flops for node in most.nodes if node.node == "score")
        == 2 * 12 * 16 * 8
    )

    sizes = {"b": 2, "seq": 5, "past": 7}
    corner = opforge.costs(model, dims=sizes)
    most = opforge.costs(
        model,
        constraints=[f"{name} <= {size}" for name, size in sizes.items()],
        at_bounds=True,
    )
    assert (most.flops, most.peak_bytes) == (corner.flops, corner.peak_bytes)
    with pytest.raises(opforge.InvalidError, match="no upper bound on seq, past"):
        opforge.costs(model, dims={"b": 1}, at_bounds=True)


def test_the_costliest_nodes_come_first():
    def first(**options):
        (node,) = opforge.costs(decoder_layer(), top=1, **options).nodes
        return node.node

    assert (
        first(dims={"b": 1, "seq": 1, "past": 1}) == first(by="parameters") == "widen"
    )
    assert first(by="output_bytes") == first() == "score"


def test_loops_branches_and_functions():
    model = parse(
        """g (float[n, 4] x, float[m] steps, bool c) => (float[] y) {
          trips = Size(steps)
          looped = Loop <body = body (int64 i, bool go, float[] v) => (bool again, float[] next) {
            again = Identity(go)  next = acme.Square(v) }> (trips, "", x)
          y = If <then_branch = a () => (float[] p) { p = MatMul(looped, w) },
                  else_branch = b () => (float[] q) { q = Neg(looped) }> (c) }
        <domain: "acme", opset_import: ["": 23]>
        Square (a) => (b) { b = Mul(a, a) }""",
        w=ones(4, 4),
    )
    assert at(opforge.costs(model).flops, n=3, m=5) == 5 * 12 + 2 * 12 * 4
    assert at(opforge.costs(model, values={"c": False}).flops, n=3, m=5) == 5 * 12 + 12


def test_what_is_left_out_is_named(tmp_path):
    model = parse(
        "g (float[n] x) => (float[] y) { [best] top, where = TopK(x, k)  [twice] y = acme.Twice(top) }",
        k=np.int64([2]),
    )
    path = save(model, tmp_path / "model.onnx")
    costs = opforge.costs(path)
    assert [(each.node, each.reason) for each in costs.uncounted] == [
        ("best", "the op has no FLOPS clause"),
        ("twice", "the op is unknown"),
    ]
    assert costs.unsized == ["y"]
    assert "The FLOPs leave out 2 nodes" in command("costs", path)
    command("costs", path, "--strict", status=1)


def test_a_clause_reads_a_size_out_of_an_input():
    ports = {"inputs": {"x": "float32", "length": "int64"}, "outputs": {"y": "float32"}}
    equation = "x[n], length=[total] -> y[n]"
    opforge.declare_op(
        "Attend", domain="costed", shape=equation, flops="n*total", **ports
    )
    model = parse(
        "g (float[n] x, float[m] mask) => (float[] y) { length = Size(mask)  y = costed.Attend(x, length) }"
    )
    assert opforge.costs(model).flops == "n*m"


def test_a_declared_op_has_its_own_clause():
    ports = {
        "domain": "costed",
        "inputs": {"x": "float32"},
        "outputs": {"y": "float32"},
    }
    equation = "x[*rows, k] -> y[*rows, k, k]"
    with pytest.raises(opforge.InvalidError, match="FLOPS clause.*'kk'"):
        opforge.declare_op("Outer", shape=equation, flops="kk", **ports)
    opforge.declare_op("Outer", shape=equation, flops="k + size(y)", **ports)
    model = parse("g (float[n, 3] x) => (float[] y) { y = costed.Outer(x) }")
    assert opforge.costs(model).flops == "9*n + 3"
