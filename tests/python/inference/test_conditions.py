"""The printed conditions allow just the sizes at which ONNX Runtime runs a model."""

import itertools

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import opforge
import pytest

FUNCTIONS = {"min": min, "max": max, "broadcast": lambda *d: np.broadcast_shapes(*d)[0]}
# Every model may use these.
PRELUDE = """
  zero = Constant <value_int = 0> ()  one = Constant <value_int = 1> ()
  two = Constant <value_int = 2> ()  three = Constant <value_int = 3> ()
  first = Constant <value_ints = [0]> ()  last = Constant <value_ints = [-1]> ()
  threes = Constant <value_ints = [-1, 3]> ()  yes = Cast <to = 9> (one)
  n = Size(x)  m = Size(z)  ns = Shape(x)  ms = Shape(z)  count = Range(zero, n, one)
"""
REGROUP = "r = Reshape(v, threes)  w = Reshape(r, last)"


def model_of(nodes):
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 18]>'
        f"g (float[n_] x, float[m_] z) => (float[?] y) {{ {PRELUDE} {nodes} }}"
    )
    for given in model.graph.input:
        dim = given.type.tensor_type.shape.dim[0]
        dim.dim_param = dim.dim_param[0]
    model.graph.output[0].type.tensor_type.ClearField("shape")
    return model


def session_of(model):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    )
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def shape_of_run(session, n, m):
    try:
        (y,) = session.run(None, {"x": np.zeros(n, "f"), "z": np.zeros(m, "f")})
    except Exception:  # noqa: BLE001
        return None
    return y.shape


def loop(trips, body):
    return f"""y = Loop <body = b (int64 i, bool go, float[?] v) => (bool on, float[?] w)
        {{ on = Identity(go)  {body} }}> ({trips}, yes, x)"""


def branch(test, then, otherwise="e = Identity(x)"):
    return f"""c = {test}  y = If (c) <then_branch = a () => (float[?] w)
        {{ v = Identity(x)  {then} }}, else_branch = b () => (float[?] e) {{ {otherwise} }}>"""


# Each has the least size that is tried, and the conditions that are printed.
CASES = {
    "a loop that must run": (loop("three", REGROUP), 0, ["n % 3 == 0"]),
    "a loop that may run": (loop("m", REGROUP), 0, ["m == 0 or n % 3 == 0"]),
    "a loop's counter as an index": (
        loop("m", "g = Gather(x, i)  w = Add(v, g)"),
        1,
        ["m <= n"],
    ),
    "a size that shrinks in a loop": (
        loop("three", "g = Gather(v, one)  s = Slice(v, first, last)  w = Add(s, g)"),
        0,
        ["n >= 4"],
    ),
    "a branch": (branch("Greater(m, two)", REGROUP), 0, ["m <= 2 or n % 3 == 0"]),
    "both branches": (
        branch("Equal(m, two)", REGROUP, "g = Gather(x, three)  e = Add(x, g)"),
        0,
        ["m != 2 or n % 3 == 0", "m == 2 or n >= 4"],
    ),
    "a branch that needs what selects it": (
        branch("Equal(n, m)", "w = Add(x, z)"),
        0,
        [],
    ),
    "a lookup in a branch": (
        branch("Less(m, three)", "w = Gather(z, count)"),
        1,
        None,
    ),
    "an arg max": ("a = ArgMax(x)  y = Cast <to = 1> (a)", 0, ["n >= 1"]),
    "a divided range": ("i = Div(count, two)  y = Gather(z, i)", 1, None),
    "a negated range": (
        "i = Neg(count)  y = Gather(z, i)",
        1,
        ["m >= 1", "n <= m + 1"],
    ),
    "a range times a negative": (
        "k = Neg(two)  i = Mul(count, k)  y = Gather(z, i)",
        1,
        None,
    ),
    "a clipped range": ("i = Clip(count, zero, three)  y = Gather(z, i)", 1, None),
    "joined ranges": (
        "s = Add(count, two)  i = Concat <axis = 0> (count, s)  y = Gather(z, i)",
        1,
        ["n + 2 <= m"],
    ),
    "a filled index": (
        "i = ConstantOfShape <value = int64[1] {4}> (ns)  y = Gather(z, i)",
        1,
        ["m >= 5"],
    ),
    "index tuples": (
        """column = Unsqueeze(x, last)  table = Add(column, z)
        c = Unsqueeze(count, last)  i = Concat <axis = -1> (c, c)  y = GatherND(table, i)""",
        1,
        ["n <= m"],
    ),
    "a new size that may be negative": (
        "s = Sub(ms, three)  t = Concat <axis = 0> (s, last)  y = Reshape(x, t)",
        1,
        None,
    ),
    "a new size that may be -1": (
        "s = Sub(ms, three)  c = Max(s, last)  y = Reshape(x, c)",
        1,
        None,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_conditions_hold_just_where_the_model_runs(name):
    nodes, least, texts = CASES[name]
    model = model_of(nodes)
    session = session_of(model)
    graph = opforge.load(model)
    found = graph.infer()
    assert found.ok, found.diagnostics
    printed = [condition.text for condition in found.conditions]
    assert texts is None or printed == texts
    for n, m in itertools.product(range(least, 8), repeat=2):
        sizes = {"n": n, "m": m}
        runs = shape_of_run(session, n, m) is not None
        assert graph.infer(sizes).ok == runs, sizes
        # There, the Reshape reads the size as "keep", which may be ruled out.
        if name == "a new size that may be negative" and m == 3:
            continue
        assert all(eval(text, FUNCTIONS, sizes) for text in printed) == runs, printed


def image_model(nodes):
    return onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["": 18]>
        g (float[b, h, w] x) => (float[] y) {{
          first = Constant <value_ints = [0]> ()  second = Constant <value_ints = [1]> ()
          open = Constant <value_ints = [-1]> ()  four = Constant <value_ints = [4]> ()
          far = Constant <value_ints = [1000000000]> ()
          bs = Shape <end = 1> (x)  hs = Shape <start = 1, end = 2> (x)  ws = Shape <start = 2> (x)
          rows = Div(hs, four)  columns = Div(ws, four)  {nodes} }}""")


def reshaped(source, result, *sizes):
    target = f"{result}_shape"
    return f"{target} = Concat <axis = 0> ({', '.join(sizes)})  {result} = Reshape({source}, {target}) "


BLOCKS = ("rows", "four", "columns", "four")
BY_FOURS = ["h >= 4", "h % 4 == 0", "w >= 4", "w % 4 == 0"]
PLAIN_CASES = {
    "windows": (reshaped("x", "y", "bs", *BLOCKS), BY_FOURS),
    "a pixel unshuffle": (
        reshaped("x", "r", "open", *BLOCKS) + reshaped("r", "y", "bs", *BLOCKS),
        ["b >= 1", *BY_FOURS],
    ),
    "a fixed count": (reshaped("x", "y", "bs", "four", "four"), ["h*w == 16"]),
    "a count that divides": (
        reshaped("x", "y", "bs", "open", "four"),
        ["b >= 1", "h*w % 4 == 0"],
    ),
    "a size that divides": (
        "s = Add(hs, second) " + reshaped("x", "y", "open", "s"),
        ["b*h*w % (h + 1) == 0"],
    ),
    "a slice to the end": ("s = Slice(x, first, far, second)  y = Add(s, x)", []),
    "halves": (
        """a, c = Split <axis = 1, num_outputs = 2> (x)  y = Mul(a, c)""",
        ["h % 2 == 0 or h in (1, 3)"],
    ),
}


@pytest.mark.parametrize("name", PLAIN_CASES)
def test_conditions_read_as_a_person_would_write_them(name):
    nodes, texts = PLAIN_CASES[name]
    model = image_model(nodes)
    model.graph.output[0].type.tensor_type.ClearField("shape")
    assert [each.text for each in opforge.load(model).infer().conditions] == texts
    session = session_of(model)
    for b, h, w in itertools.product((1, 4), range(2, 10), range(2, 10)):
        try:
            runs = bool(session.run(None, {"x": np.zeros((b, h, w), "f")}))
        except Exception:  # noqa: BLE001
            runs = False
        assert all(eval(text, {"b": b, "h": h, "w": w}) for text in texts) == runs


@pytest.mark.parametrize("pairs", list(itertools.permutations(["bh", "hw", "bw"])))
def test_a_condition_that_a_chain_implies_is_left_out(pairs):
    nodes = "zero = Squeeze(first)  one = Squeeze(second)  y = Identity(x)"
    for index, table in pairs:
        nodes += f"""
        {index}{table}0 = Squeeze({index}s)  {index}{table}1 = Range(zero, {index}{table}0, one)
        {index}{table}2 = ConstantOfShape({table}s)
        {index}{table}3 = Gather({index}{table}2, {index}{table}1)"""
    found = opforge.load(image_model(nodes)).infer()
    assert {each.text for each in found.conditions} - {"b >= 1", "h >= 1"} == {
        "b <= h",
        "h <= w",
    }


def narrow_model(nodes):
    """Its tensors are empty, so it runs at any size."""
    return onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["": 18]>
        g (float[0, n] x) => (float[?, ?] y) {{
          s = Shape(x)  {nodes}  t = Cast <to = 7> (narrow)  y = ConstantOfShape(t) }}""")


@pytest.mark.parametrize(
    ("nodes", "condition"),
    [
        ("narrow = Cast <to = 1> (s)", "n <= 16777216"),
        (
            """f = Cast <to = 1> (s)  k = Constant <value_float = 1.5> ()
            p = Mul(f, k)  narrow = Floor(p)""",
            "3*n <= 16777216",
        ),
        (
            """f = Cast <to = 1> (s)  k = Constant <value_float = 1000.0> ()
            p = Add(f, k)  narrow = Sub(p, k)""",
            "n + 1000 <= 16777216",
        ),
        ("narrow = Cast <to = 6> (s)", "n <= 2147483647"),
        ("i = Cast <to = 6> (s)  narrow = Mul(i, i)", "max(n, n*n) <= 2147483647"),
    ],
)
def test_sizes_in_narrow_types_are_right_wherever_the_conditions_hold(nodes, condition):
    model = narrow_model(nodes)
    session = session_of(model)
    found = opforge.load(model).infer()
    assert [each.text for each in found.conditions] == [condition]
    size = str(found.values["y"].shape[1])
    edges = [46340, 2**24 // 3, 2**24 - 1000, 2**24, 2**31 - 1]
    for n in [7] + [edge + step for edge in edges for step in (-1, 0, 1, 2)]:
        if eval(condition, FUNCTIONS, {"n": n}):
            (y,) = session.run(None, {"x": np.zeros((0, n), "f")})
            assert y.shape[1] == eval(size, FUNCTIONS, {"n": n})


def test_a_float_that_becomes_no_size_gives_no_condition():
    model = model_of("f = Cast <to = 1> (n)  y = Div(x, f)")
    assert opforge.load(model).infer().conditions == []


@pytest.mark.parametrize("width", [2**24, 2**25])
def test_a_size_may_be_forced_past_what_a_float_holds(width):
    model = narrow_model(
        f"""narrow = Cast <to = 1> (s)  wide = Constant <value_ints = [0, {width}]> ()
        other = ConstantOfShape(wide)  joined = Concat <axis = 0> (x, other)"""
    )
    session_of(model).run(None, {"x": np.zeros((0, width), "f")})
    found = opforge.load(model).infer()
    assert found.ok, found.diagnostics
    assert [each.text for each in found.conditions] == [f"n == {width}"]
