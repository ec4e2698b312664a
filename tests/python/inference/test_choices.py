"""New shapes, values and constraints, on every command and in Python."""

import dataclasses
import itertools

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import opforge
import pytest
from command import opforge as command
from command import opforge_json, save


def parse(text, ir_version=9, **constants):
    header = f'<ir_version: {ir_version}, opset_import: ["": 17, "acme": 1]>\n'
    model = onnx.parser.parse_model(header + text)
    for name, array in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return model


def dims_of(info):
    return [
        dim.dim_param or (dim.dim_value or None)
        for dim in info.type.tensor_type.shape.dim
    ]


def run(model, **inputs):
    onnx.checker.check_model(model, full_check=True)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)


def ones(*shape):
    return np.ones(shape, np.float32)


def constraints_of(model):
    return opforge.load(model).infer().constraints


@pytest.fixture
def file(tmp_path):
    return lambda model: save(model, tmp_path / "model.onnx")


@pytest.fixture
def written(file, tmp_path):
    """Gives a model as each command and each function writes it, given the same choices."""

    def write(model, *flags, **choices):
        for function in (opforge.infer_shapes, opforge.simplify):
            yield function(model, **choices)
        for function in (opforge.load, opforge.infer_shapes, opforge.simplify):
            yield onnx.load_from_string(
                opforge.serialize(function(file(model), **choices))
            )
        for name, out in itertools.product(
            ("infer", "simplify", "convert"), ("out.onnx", "out.opforge")
        ):
            command(name, file(model), *flags, "-o", tmp_path / out)
            if out != "out.onnx":
                command("convert", tmp_path / out, "-o", tmp_path / "out.onnx")
            yield onnx.load(tmp_path / "out.onnx")

    return write


def layer(target=(-1, 24)):
    return onnx.shape_inference.infer_shapes(
        parse(
            """g (float[1, 4, 6] x) => (float[1, 2] y) {
              [flat] rows = Reshape(x, target)  [project] y = MatMul(rows, w) }""",
            target=np.int64(target),
            w=ones(24, 2),
        )
    )


@pytest.mark.parametrize(("text", "dim"), [("batch", "batch"), ("?", None), ("5", 5)])
def test_a_static_batch_gets_another_size(written, text, dim):
    for model in written(layer(), f"--shape=x={text},...", shapes={"x": [dim, ...]}):
        assert dims_of(model.graph.input[0]) == [dim, 4, 6]
        assert dims_of(model.graph.output[0]) in ([dim, 2], ["x_0", 2])
        assert all(1 not in dims_of(info) for info in model.graph.value_info)
        assert run(model, x=ones(5, 4, 6))[0].shape == (5, 2)


@pytest.mark.parametrize(("target", "node"), [((1, 24), "flat"), ((1, -1), "project")])
def test_the_node_that_stops_a_shape_is_named(file, tmp_path, target, node):
    model = layer(target)
    flag = "--shape=x=batch,4,6"
    (fault,) = opforge_json("check", file(model), flag, status=1)["diagnostics"]
    assert fault["node"] == node and "batch, can only be 1" in fault["message"]
    assert fault["notes"][0].startswith("if batch is 2: ")
    for name in ("infer", "simplify", "convert"):
        command(name, file(model), flag, "-o", tmp_path / "out.onnx", status=1)
        assert not (tmp_path / "out.onnx").exists()
    for function in (
        opforge.load,
        opforge.infer_shapes,
        opforge.simplify,
        opforge.costs,
    ):
        for batch in ("batch", 3):
            with pytest.raises(opforge.InvalidError, match=f"node '{node}'"):
                function(model, shapes={"x": [batch, 4, 6]})


def test_a_constant_that_has_the_old_batch_stops_it():
    model = parse(
        "g (float[8, 2] x) => (float[8, 2] y) { [add] y = Add(x, b) }", b=ones(8, 2)
    )
    with pytest.raises(opforge.InvalidError, match="'add'.*can only be 1 or 8"):
        opforge.load(model, shapes={"x": ["batch", 2]})


@pytest.mark.filterwarnings("ignore::opforge.UncheckedWarning")
@pytest.mark.parametrize(
    ("old", "new", "expected"), [("1", "n", None), ("b", "n", "n"), ("b", 7, 7)]
)
def test_stored_shapes_follow_a_new_name_or_are_dropped(written, old, new, expected):
    model = parse(
        f"""g (float[{old}, 4] x, float[3] other) => (float[{old}, 4] y, float[3] z) {{
          y = acme.Twice(x)  z = acme.Twice(other) }}"""
    )
    for edited in written(model, f"--shape=x={new},4", shapes={"x": [new, 4]}):
        y, z = edited.graph.output
        assert dims_of(z) == [3]
        if expected is None:
            assert not any(isinstance(dim, int) for dim in dims_of(y))
        else:
            assert dims_of(y) == [expected, 4]


def test_stale_shapes_in_a_loop_are_dropped(written):
    model = parse(
        """g (float[1, 4] x) => (float[1, 4] y) {
          y = Loop <body = b (int64 i, bool go, float[1, 4] v) => (bool again, float[1, 4] w) {
            again = Identity(go)  w = Add(v, v) }> (three, "", x) }""",
        three=np.array(3),
    )
    for edited in written(model, "--shape=x=5,4", shapes={"x": [5, 4]}):
        np.testing.assert_array_equal(run(edited, x=ones(5, 4))[0], 8 * ones(5, 4))


def decoder():
    return parse(
        """g (float[b, past] cache, float[b, seq] x, float[b, total] mask) => (float[b, ?] y) {
          all = Concat <axis = 1> (cache, x)  y = Mul(all, mask) }"""
    )


def test_a_pattern_renames_a_dim_in_constraints_too():
    graph = opforge.load(decoder(), constraints="b <= 8")
    found = opforge.load(graph, shapes={"*": ["batch", "_"]}).infer()
    assert found.constraints == ["batch <= 8"]
    assert found.values["cache"].shape == ("batch", "past")
    assert graph.infer().constraints == ["b <= 8"]


def test_a_formula_in_a_shape_survives_saving(written):
    for model in written(
        decoder(), "--shape=mask=b,past + seq", shapes={"mask": ["b", "past + seq"]}
    ):
        found = opforge.load(model).infer()
        assert found.constraints == ["mask_1 == past + seq"]
        assert (found.values["y"].shape, found.conditions) == (("b", "past + seq"), [])


def merged(**options):
    return parse(
        """g (float[n] x, bool[1] cached) => (float[?] y) {
          y = If <then_branch = a () => (float[?] p) { p = Concat <axis = 0> (x, x) },
                  else_branch = b () => (float[?] q) { q = Neg(x) }> (cached) }""",
        **options,
    )


@pytest.mark.parametrize("default", [{}, {"cached": np.array([False])}])
def test_a_value_decides_a_branch(written, default):
    for model in written(
        merged(**default), "--value=cached=true", values={"cached": True}
    ):
        assert [each.name for each in model.graph.input] == ["x"]
        assert opforge.load(model).infer().values["y"].shape == ("2*n",)
        assert run(model, x=ones(2))[0].tolist() == [1, 1, 1, 1]
    small = opforge.simplify(merged(**default), values={"cached": [False]})
    assert [node.op_type for node in small.graph.node] == ["Neg"]


def test_a_value_in_a_model_that_lists_its_constants_as_inputs(written):
    text = "g (float[4] x, int64[2] s) => (float[?, ?] y) { y = Reshape(x, s) }"
    for model in written(parse(text, 3), "--value=s=[2,2]", values={"s": [2, 2]}):
        assert dims_of(model.graph.output[0]) == [2, 2]
        assert run(model, x=ones(4))[0].shape == (2, 2)


def test_a_value_from_a_file_sizes_the_other_inputs(written, tmp_path):
    model = parse("g (float[n] x, float[n] w) => (float[n] y) { y = Mul(x, w) }")
    np.save(tmp_path / "w.npy", np.float64([0.5, 2]))
    for edited in written(model, f"--value=w={tmp_path}/w.npy", values={"w": [0.5, 2]}):
        assert dims_of(edited.graph.input[0]) == [2]
        assert run(edited, x=ones(2))[0].tolist() == [0.5, 2]


@pytest.mark.parametrize(
    ("flag", "choices", "message"),
    [
        ("--shape=z=1", {"shapes": {"z": [1]}}, "no input 'z'; the inputs are: x, k"),
        ("--shape=x=-3", {"shapes": {"x": [-3]}}, "'-3' is no size"),
        ("--shape=x=_,_", {"shapes": {"x": ["_", "_"]}}, "keeps dim 1"),
        ("--shape=x=1,2,...", {"shapes": {"x": [1, 2, ...]}}, "cannot stand for"),
        ("--shape=x=m+1", {"shapes": {"x": ["m+1"]}}, "no input has a dim named 'm'"),
        ("--value=k=300", {"values": {"k": 300}}, "300 does not fit int8"),
        ("--value=k=0.5", {"values": {"k": 0.5}}, "0.5 does not fit int8"),
        ("--value=k=[1,2]", {"values": {"k": [1, 2]}}, "the graph takes int8"),
        ("--constraint=m<4", {"constraints": "m<4"}, "the names are: n"),
        ("--constraint=n", {"constraints": "n"}, "expected a comparison"),
        ("--constraint=n<0", {"constraints": "n<0"}, "holds at no size"),
        ("--constraint=9<n<4", {"constraints": "9<n<4"}, "contradicts"),
    ],
)
def test_a_choice_that_does_not_fit_is_refused(file, flag, choices, message):
    model = parse("g (float[n] x, int8 k) => (float[n] y) { y = Neg(x) }")
    for name in ("check", "simplify"):
        assert message in command(name, file(model), flag, status=2)
    with pytest.raises(opforge.InvalidError, match=message):
        opforge.infer_shapes(model, strict=False, **choices)


STATED = ["total == past + seq", "total <= 64", "b <= 4"]


def test_constraints_are_saved_and_enforced(written):
    flags = [f"--constraint={each}" for each in STATED]
    for model in written(decoder(), *flags, constraints=STATED):
        assert constraints_of(model) == STATED
        assert len(model.metadata_props) == 1
        inputs = {"cache": ones(2, 3), "x": ones(2, 1), "mask": ones(2, 4)}
        session = opforge.Session(opforge.load(model))
        np.testing.assert_array_equal(session.run(inputs)["y"], run(model, **inputs)[0])
        with pytest.raises(
            opforge.InvalidError, match="total == past . seq, but .*total is 1 in dim 1"
        ):
            session.run(inputs | {"mask": ones(2, 1)})


def test_given_sizes_go_into_the_constraints(written):
    model = opforge.infer_shapes(decoder(), constraints=STATED)
    for edited in written(model, "--dim=seq=1", dims={"seq": 1}):
        assert constraints_of(edited) == ["total == past + 1", *STATED[1:]]
    for edited in written(
        model, "--dim=seq=1", "--dim=past=4", dims={"seq": 1, "past": 4}
    ):
        assert (dims_of(edited.graph.input[2]), constraints_of(edited)) == (
            ["b", 5],
            ["b <= 4"],
        )
    for function in (
        opforge.load,
        opforge.infer_shapes,
        opforge.simplify,
        opforge.costs,
    ):
        with pytest.raises(opforge.InvalidError, match="the constraint b <= 4 fails"):
            function(model, dims={"b": 5})


def test_a_constraint_names_an_unnamed_axis(written):
    model = parse("g (float[?, ?] x) => (float[?, ?] y) { y = Neg(x) }")
    for edited in written(model, "--constraint=x_1%4==0", constraints="x_1%4==0"):
        assert dims_of(edited.graph.input[0]) == [None, "x_1"]
        assert constraints_of(edited) == ["x_1 % 4 == 0"]


def test_constraints_that_another_tool_outdated_are_ignored():
    model = opforge.infer_shapes(decoder(), constraints="seq <= 4")
    model.graph.input[1].type.tensor_type.shape.dim[1].dim_value = 9
    found = opforge.load(model).infer()
    assert (
        found.ok
        and found.constraints == []
        and "is ignored" in found.diagnostics[0].message
    )


def test_passes_rely_on_a_range():
    model = parse(
        "g (float[n] x) => (float[?] y) { cut = Slice(x, zero, most)  y = Neg(cut) }",
        zero=np.int64([0]),
        most=np.int64([512]),
    )
    assert len(opforge.simplify(model).graph.node) == 2
    assert len(opforge.simplify(model, constraints="n <= 512").graph.node) == 1


@pytest.mark.parametrize(
    "stated",
    [
        ["a <= b", "b <= c", "c <= 9"],
        ["c <= 9", "b <= c", "a < b"],
        ["c == a + b", "c <= 9", "a >= 2"],
        ["a*b*c <= 12", "a >= 1 and b >= 2 and c >= 1"],
        ["2*a + b + c <= 11"],
    ],
)
def test_bounds_are_those_found_by_trying_every_size(stated):
    model = parse("g (float[a, b, c] x) => (float[a, b, c] y) { y = Neg(x) }")
    allowed = [
        sizes
        for sizes in itertools.product(range(14), repeat=3)
        if eval(" and ".join(stated), dict(zip("abc", sizes, strict=True)))
    ]
    values = opforge.load(model, constraints=stated).infer().values
    assert values["x"].max_shape == values["y"].max_shape == tuple(np.max(allowed, 0))


def test_sizes_that_depend_on_the_data_have_bounds():
    model = parse(
        """g (float[n, 3] x, bool c) => (int64[2, ?] y) {
          y = If <then_branch = a () => (int64[2, ?] p) { p = NonZero(x) },
                  else_branch = b () => (int64[2, ?] q) { twice = Concat <axis = 0> (x, x)  q = NonZero(twice) }> (c) }"""
    )
    assert opforge.load(model).infer().values["y"].max_shape == (2, None)
    assert opforge.load(model, constraints="n <= 10").infer().values["y"].max_shape == (
        2,
        60,
    )


@pytest.mark.parametrize("function", [opforge.infer_shapes, opforge.simplify])
def test_paths_and_graphs_keep_their_external_data(tmp_path, function):
    weights = np.random.default_rng(0).random((64, 64), np.float32)
    model = parse(
        "g (float[n, 64] x) => (float[?, ?] y) { same = Identity(x)  y = MatMul(same, w) }",
        w=weights,
    )
    path = tmp_path / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, location="weights")
    (tmp_path / "out").mkdir()
    out = tmp_path / "out/model.onnx"
    graph = opforge.load(path)
    for source, is_direct in itertools.product((path, graph), (True, False)):
        if is_direct:
            assert function(source, dims={"n": 64}, output=out) is None
        else:
            opforge.save(function(source, dims={"n": 64}), out)
        assert out.stat().st_size < 1000
        assert dims_of(onnx.load(out).graph.input[0]) == [64, 64]
        np.testing.assert_array_equal(
            run(onnx.load(out), x=np.eye(64, dtype=np.float32))[0], weights
        )
    assert len(graph.nodes) == 2 and graph.inputs[0].shape == ("n", 64)


def test_json_and_python_have_the_same_names(file, tmp_path):
    def expect_same(entry, record, but=()):
        for key in entry.keys() - set(but):
            field = getattr(record, key)
            assert entry[key] == (list(field) if isinstance(field, tuple) else field), (
                key
            )

    path = file(
        parse(
            "g (float[n] x) => (float[?, 4] y) { y = Reshape(x, s) }",
            s=np.int64([-1, 4]),
        )
    )
    found = opforge.load(path, constraints="n <= 8").infer()
    checked = opforge_json("check", path, "--constraint=n <= 8")
    expect_same(checked, found, but=["model", "conditions"])
    expect_same(checked["conditions"][0], found.conditions[0])
    for entry in opforge_json("infer", path, "--constraint=n <= 8")["values"]:
        expect_same(entry, found.values[entry["name"]], but=["role", "inside"])
    assert opforge_json("costs", path) == dataclasses.asdict(opforge.costs(path)) | {
        "model": str(path)
    }

    np.save(tmp_path / "x.npy", ones(4))
    (timed,) = opforge_json("run", path, f"--input=x={tmp_path}/x.npy", "--profile")[
        "profile"
    ]
    assert list(timed) == [field.name for field in dataclasses.fields(opforge.NodeTime)]
    (entry,) = opforge_json("ops", "ai.onnx::Gemm")
    assert {field.name for field in dataclasses.fields(opforge.OpInfo)} <= set(entry)
