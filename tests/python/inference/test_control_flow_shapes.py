"""Loops that count and branches that their readers decide, against real runs."""

import itertools

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import opforge
import pytest

NUMBERS = {"zero": 0, "one": 1, "two": 2, "three": 3, "back": -1, "endless": 2**63 - 1}


def model_of(inputs, nodes, outputs=("y",)):
    constants = " ".join(
        f"{k} = Constant <value_int = {v}> ()" for k, v in NUMBERS.items()
    )
    model = onnx.parser.parse_model(
        f"""<ir_version: 10, opset_import: ["": 18]> g ({inputs}) => () {{ {constants}
        yes = Cast <to = 9> (one)  first = Constant <value_ints = [0]> ()
        second = Constant <value_ints = [1]> ()  {nodes} }}"""
    )
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
    return model


def check_against_runs(model, least=0):
    """Gives the shape of `y`, which is right wherever the conditions hold."""
    found = opforge.load(model).infer()
    assert found.ok, found.diagnostics
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    for n, m in itertools.product(range(least, 7), repeat=2):
        sizes = {"n": n, "m": m}
        feeds = {
            each.name: np.ones([sizes.get(dim, dim) for dim in each.shape], "f")
            for each in session.get_inputs()
        }
        allowed = all(eval(each.text, {}, sizes) for each in found.conditions)
        try:
            results = session.run(None, feeds)
        except Exception:  # noqa: BLE001
            assert not allowed, sizes
            continue
        assert allowed, sizes
        for output, result in zip(model.graph.output, results):
            shape = found.values[output.name].shape
            for dim, size in zip(shape, result.shape, strict=True):
                if "_" not in str(dim):
                    assert eval(str(dim), {}, sizes) == size, (sizes, shape)
    return found.values["y"].shape, [each.text for each in found.conditions]


def counting(
    start, advance, test, starts=None, limit='""', dtype="int64", row="Identity(z)"
):
    """`y` has a row for each iteration, and `filled` is as long as the counter ends."""
    to = {"int64": 7, "int32": 6}[dtype]
    casts = " ".join(
        f"{k}_ = Cast <to = {to}> ({k})"
        for k in ("zero", "one", "two", "back", "n", "m")
    )
    return model_of(
        "float[n] x, float[m] z",
        f"""n = Size(x)  m = Size(z)  {casts}
        starts = {starts or test.replace("next", start)}
        last, y = Loop ({limit}, starts, {start}) <body = b (int64 i, bool go, {dtype} at)
          => (bool on, {dtype} next, float[] row) {{
          {advance}  on = {test}  whole = {row}  row = ReduceSum <keepdims = 0> (whole) }}>
        wide = Cast <to = 7> (last)  size = Abs(wide)  shape = Unsqueeze(size, first)
        filled = ConstantOfShape(shape)""",
        ("y", "filled"),
    )


UP = "next = Add(at, one_)"
LOOPS = {
    "up": (("zero_", UP, "Less(next, n_)"), "n"),
    "up to and with": (("one_", UP, "LessOrEqual(next, n_)"), "n"),
    "by twos": (("zero_", "next = Add(at, two_)", "Less(next, n_)"), "(n + 1)//2"),
    "down": (("n_", "next = Add(at, back_)", "Greater(next, zero_)"), "n"),
    "between sizes": (("m_", UP, "Less(next, n_)"), "max(n - m, 0)"),
    "at least once": (("zero_", UP, "Less(next, n_)", "Identity(yes)"), "max(n, 1)"),
    "under a limit": (("zero_", UP, "Less(next, n_)", None, "m"), "min(n, m)"),
    "under the same limit": (("zero_", UP, "Less(next, n_)", None, "n"), "n"),
    "under no real limit": (("zero_", UP, "Less(next, n_)", None, "endless"), "n"),
    "under two tests": (
        (
            "zero_",
            f"{UP}  a = Less(next, n_)  c = Less(next, m_)",
            "And(a, c)",
            "Identity(yes)",
        ),
        "",
    ),
    "under either test": (
        (
            "zero_",
            f"{UP}  a = Less(next, n_)  c = Less(next, m_)",
            "Or(a, c)",
            "Identity(yes)",
        ),
        "",
    ),
    "if another size says so": (("zero_", UP, "Less(next, n_)", "Less(two, m)"), ""),
    "by the iteration's number": (
        ("zero_", f"{UP}  after = Add(i, one)", "Less(after, n)", "Less(zero, n)"),
        "n",
    ),
    "by doubling": (("one_", "next = Add(at, at)", "Less(next, n_)"), None),
    "by a growing step": (
        (
            "zero_",
            "k = CastLike(i, at)  more = Add(at, k)  next = Add(more, one_)",
            "Less(next, n_)",
        ),
        None,
    ),
}


@pytest.mark.parametrize("dtype", ["int64", "int32"])
@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_that_counts_has_a_length(name, dtype):
    arguments, length = LOOPS[name]
    (found,), _ = check_against_runs(counting(*arguments, dtype=dtype))
    assert ("loop_" in str(found)) == (length is None)
    assert not length or str(found) == length


def test_a_counter_is_checked_as_an_index():
    model = counting("zero_", UP, "Less(next, n_)", row="Gather(z, at)")
    assert check_against_runs(model, least=1) == (("n",), ["n <= m"])


def squeezed_if_one(readers):
    return model_of(
        "float[n, m, 4] x",
        f"""size = Shape <start = 1, end = 2> (x)  single = Equal(size, second)
        h = If (single) <then_branch = a () => (float[] p) {{ p = Squeeze(x, second) }},
                         else_branch = b () => (float[] q) {{ q = Identity(x) }}>  {readers}""",
    )


@pytest.mark.parametrize(
    ("readers", "shape", "condition"),
    [
        ("y = Transpose <perm = [1, 0]> (h)", (4, "n"), "m == 1"),
        ("y = Transpose <perm = [1, 0, 2]> (h)", ("m", "n", 4), "m != 1"),
        (
            "r = Relu(h)  s = Add(r, h)  y = Transpose <perm = [1, 0]> (s)",
            (4, "n"),
            "m == 1",
        ),
        ("other = Neg(x)  y = Concat <axis = 0> (h, other)", ("2*n", "m", 4), "m != 1"),
    ],
)
def test_a_reader_decides_a_branch(readers, shape, condition):
    assert check_against_runs(squeezed_if_one(readers), least=1) == (shape, [condition])


def test_a_reader_that_takes_both_branches_decides_nothing():
    found = opforge.load(squeezed_if_one("y = Relu(h)")).infer()
    assert (found.ok, found.values["y"].shape, found.conditions) == (True, None, [])


def test_a_slice_with_at_most_one_bound_cuts_one_axis():
    model = model_of(
        "float[n, 8] x, float[m] z",
        """i = Cast <to = 7> (z)  bound = Slice(i, first, second)  y = Slice(x, bound, bound)""",
    )
    assert check_against_runs(model, least=1)[0][1] == 8
