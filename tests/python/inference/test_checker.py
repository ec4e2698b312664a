"""What `opforge check` and `opforge draw` say of valid and broken models."""

import json
import subprocess
from xml.etree import ElementTree

import onnx
import onnx.parser
import pytest

HEADER = '<ir_version: 10, opset_import: ["": 18]>\n'


@pytest.fixture
def command(tmp_path):
    def run(subcommand, model, *arguments):
        if isinstance(model, str):
            model = onnx.parser.parse_model(HEADER + model)
        for node in model.graph.node:
            node.name = node.name or node.output[0]
        onnx.save(model, tmp_path / "model.onnx")
        line = ["opforge", subcommand, tmp_path / "model.onnx", *arguments]
        return subprocess.run(line, capture_output=True, text=True, check=False)

    return run


@pytest.fixture
def report(command):
    return lambda *arguments: json.loads(command("check", *arguments, "--json").stdout)


UNET = """g(float[1, 1, height] x) => (float[] y) <float[3] twice = {1, 1, 2}> {
  half = MaxPool<kernel_shape = [2], strides = [2]>(x)
  quarter = MaxPool<kernel_shape = [2], strides = [2]>(half)
  up = Resize(quarter, , twice)
  joined = Concat<axis = 1>(up, half)
  again = Resize(joined, , twice)
  y = Concat<axis = 1>(again, x)
}"""

BROKEN = """g(float[batch, 6, 4] x, float[23, 2] w, float[2] z) => (float[] y) {
  flat = Flatten(x)
  hidden = MatMul(flat, w)
  y = Add(hidden, z)
}"""


def test_conditions_are_what_dim_tests(report):
    texts = [each["text"] for each in report(UNET)["conditions"]]
    assert "height % 4 == 0" in texts
    for height in range(4, 14):
        expected = all(eval(text, {"height": height}) for text in texts)
        assert report(UNET, "--dim", f"height={height}")["ok"] == expected, height


def test_a_computed_dim_is_traced_to_its_sources(report):
    (fault,) = report(BROKEN)["diagnostics"]
    assert fault["node"] == "hidden"
    assert fault["notes"] == [
        "A is float32[batch, 24], B is float32[23, 2]",
        "dim 1 of A, 24, is computed by node 'flat' (Flatten) from dim 1 of input 'x' and dim 2 of input 'x'",
        "dim 0 of B, 23, comes from dim 0 of input 'w'",
        (
            "the equation is A[~batch, m if rank(A) > 1, k], B[~batch, k, n if rank(B) > 1] "
            "-> Y[*batch, m if rank(A) > 1, n if rank(B) > 1]"
        ),
    ]


def test_a_dim_is_traced_through_shape_arithmetic(report):
    (fault,) = report(
        """g(float[2, 5] x, float[4] z) => (float[] y) <int64[1] second = {1}> {
          sizes = Shape(x)
          width = Gather(sizes, second)
          zeros = ConstantOfShape(width)
          y = Add(zeros, z)
        }"""
    )["diagnostics"]
    assert "dim 0 of A, 5, comes from dim 1 of input 'x'" in fault["notes"]


def test_one_bad_value_is_one_fault(report):
    (fault,) = report(
        """g(float[2, 5] x, float[4, 4] w) => (float[] p, float[] q) {
          shared = Relu(x)
          p = MatMul(shared, w)
          q = MatMul(shared, w)
        }"""
    )["diagnostics"]
    assert "node 'q'" in fault["notes"][-1]


def test_a_stale_stored_shape_is_reported(report):
    found = report("g(float[a, 3] x) => (float[a, 4] y) { y = Relu(x) }")
    assert found["ok"]
    assert (
        "float32[a, 4], is replaced with float32[a, 3]"
        in found["diagnostics"][0]["message"]
    )


BRANCHES = """g(float[n, 2] x, bool given) => (float[] y) <int64[1] one = {1}> {
  n = Shape<end = 1>(x)
  sized = Equal(n, one)
  y = If(%s) <then_branch = t() => (float[] p) { p = Squeeze(x, one) },
              else_branch = e() => (float[] q) { q = Relu(x) }>
}"""


def test_a_broken_branch_is_a_fault_unless_sizes_can_avoid_it(report):
    assert not report(BRANCHES % "given")["ok"]
    assert [each["text"] for each in report(BRANCHES % "sized")["conditions"]] == [
        "n != 1"
    ]


def drawn_texts(dot):
    svg = subprocess.run(
        ["dot", "-Tsvg"], input=dot, capture_output=True, text=True, check=True
    )
    texts = ElementTree.fromstring(svg.stdout).iter("{http://www.w3.org/2000/svg}text")
    return [text.text.strip() for text in texts]


def test_a_drawing_has_shapes_and_faults(command):
    result = command("draw", BROKEN)
    assert result.returncode == 1
    assert result.stdout.count("color=red") == 1
    texts = drawn_texts(result.stdout)
    assert "float32[batch, 24]" in texts
    assert any("24 != 23" in text for text in texts)


def test_around_draws_only_the_neighbours(command):
    texts = drawn_texts(
        command("draw", UNET, "--around", "half", "--steps", "1").stdout
    )
    assert (texts.count("MaxPool"), texts.count("Concat"), texts.count("Resize")) == (
        2,
        1,
        0,
    )
    assert command("draw", UNET, "--around", "nowhere").returncode == 2


def test_subgraphs_are_drawn_and_names_stay_text(command):
    model = onnx.parser.parse_model(HEADER + BRANCHES % "sized")
    name = model.graph.node[0].name = 'a"]; b -> c \\N &lt; <i>'
    texts = drawn_texts(command("draw", model).stdout)
    assert name in texts
    assert "Squeeze" in texts


ONE_BAD_BRANCH = """g(float[a] x) => (float[] y) <int64 limit = {%d}> {
  size = Size(x)
  small = Less(size, limit)
  y = If(small) <then_branch = t() => (float[] p) { p = %s },
                 else_branch = e() => (float[] q) { q = Relu(x) }>
}"""


@pytest.mark.parametrize(
    ("limit", "body", "cause"),
    [
        (0, "Relu(nowhere)", "'nowhere' is not defined"),
        (0, "Relu<slope = 1>(x)", "slope"),
        (2, "Relu(nowhere)", "'nowhere' is not defined"),
        (2, "Add(x, size)", "must be float32"),
    ],
)
def test_no_size_excuses_a_malformed_branch(report, limit, body, cause):
    found = report(ONE_BAD_BRANCH % (limit, body))
    (fault,) = found["diagnostics"]
    assert not found["ok"]
    assert cause in fault["message"]


def test_the_subgraph_of_an_unknown_op_is_verified(report):
    found = report(
        """g(float[a] x) => (float[] y) {
          y = Mystery(x) <body = b() => (float[] p) { p = Relu(nowhere) }>
        }"""
    )
    assert not found["ok"]
    assert "'nowhere' is not defined" in found["diagnostics"][-1]["message"]


LOOP = """g(float[3] x, float[a] z, float[b] w) => (float[] y) {
  trips = Size(w)
  y = Loop(trips, , x) <body = b(int64 i, bool c, float[] v) => (%s d, float[] u) {
    d = %s
    u = Add(v, z)
  }>
}"""


@pytest.mark.parametrize(("trips", "valid"), [(0, True), (1, False)])
def test_a_body_need_fit_only_if_it_runs(report, trips, valid):
    model = LOOP % ("bool", "Identity(c)")
    assert report(model, "--dim", "a=2", "--dim", f"b={trips}")["ok"] == valid


def test_a_loops_condition_must_be_bool(report):
    (fault,) = report(LOOP % ("float[]", "Relu(x)"))["diagnostics"]
    assert "the condition, must be bool" in fault["message"]


def test_a_scan_output_must_be_a_tensor(report):
    (fault,) = report(
        """g(float[3] x, int64 n) => (float[] y) {
          y = Loop(n, "") <body = b(int64 i, bool c) => (bool d, seq(float[]) s) {
            d = Identity(c)
            s = SequenceConstruct(x)
          }>
        }"""
    )["diagnostics"]
    assert "a scan output must be a tensor" in fault["message"]


def test_a_falling_range_gives_a_condition(report):
    found = report(
        """g(float[n] x, float[8] table) => (float[] y) <int64 end = {0}, int64 step = {-2}> {
          start = Size(x)
          indices = Range(start, end, step)
          y = Gather(table, indices)
        }"""
    )
    assert [each["text"] for each in found["conditions"]] == ["n <= 7"]
