"""GraphDefs written by hand, so that no TensorFlow is needed."""

import struct

import command
import numpy as np
import opforge
import pytest

TYPES = {
    "float32": "DT_FLOAT",
    "int32": "DT_INT32",
    "int64": "DT_INT64",
    "bool": "DT_BOOL",
}
VERSIONS = "versions { producer: 1000 }\n"


def node(name, op, *inputs, **attrs):
    """An attribute is an integer, or the text inside its value."""
    text = f'node {{\n  name: "{name}"\n  op: "{op}"\n'
    text += "".join(f'  input: "{each}"\n' for each in inputs)
    for key, value in attrs.items():
        value = f"i: {value}" if isinstance(value, int) else value
        text += f'  attr {{ key: "{key}" value {{ {value} }} }}\n'
    return text + "}\n"


def dims(shape):
    return " ".join(f"dim {{ size: {size} }}" for size in shape)


def placeholder(name, shape, dtype="float32"):
    return node(
        name,
        "Placeholder",
        dtype=f"type: {TYPES[dtype]}",
        shape=f"shape {{ {dims(shape)} }}",
    )


def tensor(name, dtype, shape, values):
    value = f"tensor {{ dtype: {dtype} tensor_shape {{ {dims(shape)} }} {values} }}"
    return node(name, "Const", value=value)


def ints(name, values):
    listed = f"int_val: {np.ravel(values).tolist()}"
    return tensor(name, "DT_INT32", np.shape(values), listed)


def function(name, arguments, result, *nodes, must_run=None):
    text = f'library {{ function {{ signature {{ name: "{name}" output_arg {{ name: "y" }} '
    text += " ".join(f'input_arg {{ name: "{each}" }}' for each in arguments) + " }\n"
    text += "".join(each.replace("node {", "node_def {", 1) for each in nodes)
    if must_run:
        text += f'control_ret {{ key: "effect" value: "{must_run}" }}'
    return text + f' ret {{ key: "y" value: "{result}" }} }} }}\n'


def graph_def(*parts):
    """Joins the libraries, of which a GraphDef has one."""
    functions = [part[9:-2] for part in parts if part.startswith("library")]
    nodes = [part for part in parts if not part.startswith("library")]
    return f"{''.join(nodes)}library {{{''.join(functions)}}}\n{VERSIONS}".encode()


def load(*parts):
    return opforge.load(graph_def(*parts))


def run(graph, **inputs):
    return opforge.Session(graph).run(inputs)


def calling(name):
    return f'func {{ name: "{name}" }}'


DATA = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
GUARDED = (
    placeholder("c", [], "bool"),
    placeholder("ids", [-1], "int32"),
    node(
        "y",
        "If",
        "c",
        "c",
        "ids",
        then_branch=calling("negate"),
        else_branch=calling("refuse"),
        Tout="list { type: DT_INT32 }",
    ),
    function("negate", ["c", "x"], "n:y:0", node("n", "Neg", "x")),
    function(
        "refuse",
        ["c", "x"],
        "x",
        node("check", "Assert", "c", "x"),
        must_run="check",
    ),
)
LOOKUP = graph_def(
    node("rows", "GatherV2", "table", "ids:0", "axis", T="type: DT_FLOAT"),
    placeholder("table", [-1, 3, 4]),
    placeholder("ids", [-1], "int32"),
    ints("axis", 1),
)


@pytest.mark.parametrize(
    "text",
    [
        LOOKUP,
        LOOKUP.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf\n\n# a comment\r\n" + LOOKUP,
        LOOKUP.replace(
            b'op: "Const"',
            b'op: "Const" experimental_type { type_id: TFT_PRODUCT args {} }',
        ),
    ],
)
def test_text_forms(text):
    graph = opforge.load(text)
    assert graph.infer().values["rows"].shape == ("table_0", "ids_0", 4)
    assert np.array_equal(run(graph, table=DATA, ids=[2, 0])["rows"], DATA[:, [2, 0]])


def field(number, *parts):
    content = b"".join(parts)
    assert len(content) < 128
    return bytes([number << 3 | 2, len(content)]) + content


def test_binary_form():
    content = field(2, field(2, b"\x08\x02")) + field(4, struct.pack("<2f", 1.5, -2))
    value = field(5, field(1, b"value"), field(2, field(8, b"\x08\x01", content)))
    binary = field(1, field(1, b"c"), field(2, b"Const"), value)
    binary += field(1, field(1, b"y"), field(2, b"Neg"), field(3, b"c"))
    assert run(opforge.load(binary))["y"].tolist() == [-1.5, 2]
    with pytest.raises(opforge.FileError, match="as a TensorFlow graph"):
        opforge.load(binary[:20])


def test_a_saved_model_is_named():
    with pytest.raises(opforge.FileError, match="SavedModel; freeze"):
        opforge.load(b"\x08\x01" + field(2, field(1)))


def test_commands(tmp_path):
    path = tmp_path / "lookup.pbtxt"
    path.write_bytes(LOOKUP)
    command.opforge("check", path)
    assert command.shapes(path, "--dim", "ids_0=5")["rows"] == ["table_0", 5, 4]
    outputs = command.run(path, table=DATA, ids=np.int32([1]))
    assert np.array_equal(outputs["rows"], DATA[:, [1]])


@pytest.mark.parametrize(
    ("verb", "name"),
    [("infer", "out"), ("simplify", "out.opforge"), ("convert", "out.opforge")],
)
def test_a_written_graph_keeps_its_assertions(verb, name, tmp_path):
    source, written = tmp_path / "graph.pbtxt", tmp_path / name
    source.write_bytes(graph_def(*GUARDED))
    command.opforge(verb, source, "-o", written)
    graph = opforge.load(written)
    assert run(graph, c=True, ids=[4])["y"].tolist() == [-4]
    with pytest.raises(opforge.InvalidError, match="assertion failed"):
        run(graph, c=False, ids=[4])


@pytest.mark.parametrize(
    ("dtype", "values", "expected"),
    [
        ("DT_FLOAT", "", np.zeros(3, "float32")),
        ("DT_DOUBLE", "double_val: [1, 2]", np.float64([1, 2, 2])),
        ("DT_INT8", "int_val: -3", np.int8([-3] * 3)),
        ("DT_UINT16", "int_val: 65535", np.uint16([65535] * 3)),
        ("DT_HALF", "half_val: 15360", np.ones(3, "float16")),
        ("DT_BOOL", r'tensor_content: "\000\002\001"', np.array([False, True, True])),
        ("DT_COMPLEX64", "scomplex_val: [1, 2]", np.complex64([1 + 2j] * 3)),
        ("DT_STRING", 'string_val: ["a", "b"]', np.array(["a", "b", "b"], object)),
        (
            "DT_STRING",
            r'tensor_content: "\001\000\002xyz"',
            np.array(["x", "", "yz"], object),
        ),
    ],
)
def test_constants(dtype, values, expected):
    result = run(load(tensor("c", dtype, [3], values)))["c"]
    assert (result.dtype, result.tolist()) == (expected.dtype, expected.tolist())


def test_a_repeated_element_takes_no_memory_until_it_is_needed():
    graph = load(
        tensor("c", "DT_FLOAT", [10**6] * 2, "float_val: 1"), node("y", "Neg", "c")
    )
    assert graph.infer().values["y"].shape == (10**6, 10**6)
    with pytest.raises(opforge.LimitError, match="limit of 4294967296 bytes"):
        run(graph)


def test_a_repeated_default_is_filled_only_by_a_run():
    def with_default(size):
        return load(
            tensor("c", "DT_FLOAT", [size], "float_val: 7"),
            node(
                "x",
                "PlaceholderWithDefault",
                "c",
                dtype="type: DT_FLOAT",
                shape=f"shape {{ {dims([size])} }}",
            ),
            node("y", "Neg", "x"),
        )

    assert with_default(10**12).infer().values["y"].shape == (10**12,)
    assert run(with_default(5000))["y"].tolist() == [-7] * 5000


@pytest.mark.parametrize(
    ("dtype", "count", "values"),
    [
        ("DT_INT32", 2**32, "int_val: 1"),
        ("DT_STRING", 999, f'string_val: "{"x" * 2000}"'),
    ],
    ids=["numbers", "strings"],
)
def test_an_attribute_of_repeated_elements_has_a_limit(dtype, count, values):
    value = f"tensor {{ dtype: {dtype} tensor_shape {{ {dims([count])} }} {values} }}"
    with pytest.raises(opforge.LimitError, match="limit of 1048576 bytes"):
        load(node("x", "Placeholder", dtype="type: DT_FLOAT", shape=value))


@pytest.mark.parametrize("fed", [False, True])
@pytest.mark.parametrize(
    ("begin", "end", "strides", "masks", "subscript"),
    [
        ([1, 0], [0, -1], [1, 1], {"shrink_axis_mask": 1}, np.s_[1, 0:-1]),
        ([0, 1], [0, 0], [-1, 2], {"begin_mask": 1, "end_mask": 3}, np.s_[::-1, 1::2]),
        ([-5], [0], [-1], {"end_mask": 1}, np.s_[-5::-1]),
        (
            [0, 0, -1, 0, 2],
            [0] * 5,
            [1] * 5,
            {"new_axis_mask": 9, "ellipsis_mask": 2, "shrink_axis_mask": 20},
            np.s_[None, ..., -1, None, 2],
        ),
    ],
)
def test_strided_slice(begin, end, strides, masks, subscript, fed):
    graph = load(
        placeholder("x", [-1, 3, -1]),
        placeholder("begin", [len(begin)], "int32") if fed else ints("begin", begin),
        ints("end", end),
        ints("strides", strides),
        node("y", "StridedSlice", "x", "begin", "end", "strides", **masks),
    )
    result = run(graph, x=DATA, **({"begin": begin} if fed else {}))["y"]
    assert np.array_equal(result, DATA[subscript])


def test_sizes_stay_symbolic():
    graph = load(
        placeholder("x", [-1, -1, 4]),
        node("shape", "Shape", "x"),
        ints("zero", 0),
        node("products", "Cumprod", "shape", "zero"),
        node("sizes", "Unpack", "products", num=3),
        node("flat", "Pack", "sizes:1", "sizes:0"),
        node("y", "Fill", "flat", "zero"),
    )
    assert graph.infer().values["y"].shape == ("x_0*x_1", "x_0")
    assert run(graph, x=DATA)["y"].shape == (6, 2)


def test_ragged_ops_in_a_function():
    splits = "g:output_nested_splits:0"
    graph = load(
        placeholder("limits", [-1], "int32"),
        node("y", "PartitionedCall", "limits", f=calling("pad")),
        function(
            "pad",
            ["limits"],
            "dense:result:0",
            *(
                ints(name, value)
                for name, value in {"o": 0, "i": 1, "m": -1, "p": [1, 0]}.items()
            ),
            node("r", "RaggedRange", "o:output:0", "limits", "i:output:0"),
            node(
                "g",
                "RaggedGather",
                "r:rt_nested_splits:0",
                "r:rt_dense_values:0",
                "p:output:0",
                OUTPUT_RAGGED_RANK=1,
            ),
            node(
                "dense",
                "RaggedTensorToTensor",
                "m:output:0",
                "g:output_dense_values:0",
                "m:output:0",
                splits,
                row_partition_types='list { s: "ROW_SPLITS" }',
            ),
        ),
    )
    assert run(graph, limits=[1, 3])["y"].tolist() == [[0, 1, 2], [0, -1, -1]]


def test_an_assertion_runs_before_what_waits_for_it():
    graph = load(
        placeholder("ok", [], "bool"),
        placeholder("ids", [-1], "int32"),
        node("y", "Gather", "ids", "ids", "^check"),
        node("check", "Assert", "ok", "text", "ids", summarize=2),
        tensor("text", "DT_STRING", [], 'string_val: "bad ids"'),
    )
    assert run(graph, ok=True, ids=[1, 0])["y"].tolist() == [0, 1]
    with pytest.raises(opforge.InvalidError, match=r"failed: bad ids \[7, 8, \.\.\.\]"):
        run(graph, ok=False, ids=[7, 8, 9])
    with pytest.raises(opforge.UnsupportedError, match="would no longer run"):
        opforge.serialize(graph, format="onnx")


def test_only_the_chosen_branch_runs():
    graph = load(*GUARDED)
    assert graph.infer().values["y"].shape == ("ids_0",)
    assert run(graph, c=True, ids=[4])["y"].tolist() == [-4]
    with pytest.raises(opforge.InvalidError, match=r"assertion failed: \[4\]"):
        run(graph, c=False, ids=[4])


def test_outputs_of_a_traced_function_are_its_identities():
    graph = load(
        placeholder("x", [2]),
        node("unused", "Shape", "x"),
        node("Identity_1", "Identity", "x"),
        node("Identity", "Identity", "x"),
    )
    assert [output.name for output in graph.outputs] == ["Identity", "Identity_1"]


def test_a_result_may_be_read_by_nodes_that_tracing_left_behind():
    graph = load(
        placeholder("x", [2]),
        node("Identity", "Identity", "x"),
        node("unused", "Neg", "Identity"),
        node("Identity_1", "Identity", "x"),
        node("Identity_2", "Identity", "x"),
        node("Size", "Size", "Identity_2"),
        node("Neg", "Neg", "Size"),
    )
    assert [output.name for output in graph.outputs] == ["Identity_1", "Identity_2"]


@pytest.mark.parametrize(("last", "others"), [("y", []), ("Identity_2", ["Identity"])])
def test_an_identity_on_the_way_to_an_output_is_no_output(last, others):
    graph = load(
        placeholder("x", [2]),
        *(node(name, "Identity", "x") for name in others),
        node("Identity_1", "Identity", "x"),
        node("Neg", "Neg", "Identity_1"),
        node(last, "Identity", "Neg"),
    )
    assert [output.name for output in graph.outputs] == [*others, last]


def test_unsupported_ops_are_unknown_ops(tmp_path):
    path = tmp_path / "graph.pbtxt"
    path.write_bytes(
        graph_def(
            placeholder("x", [2, 2]),
            placeholder("order", [2], "int32"),
            node("top", "TopKV2", "x"),
            node("best", "Identity", "top:1"),
            node("turned", "Transpose", "x", "order"),
        )
    )
    report = command.opforge("check", path)
    assert "TopKV2" in report and "supported only as an integer constant" in report
    with pytest.raises(opforge.UnsupportedError, match="(?s)TopKV2.*Transpose"):
        opforge.Session(opforge.load(path))


def doubling_calls(depth):
    return [node("y", "f0", "x"), function(f"f{depth}", ["x"], "x")] + [
        function(
            f"f{i}",
            ["x"],
            "b:y:0",
            node("a", f"f{i + 1}", "x"),
            node("b", f"f{i + 1}", "a:y:0"),
        )
        for i in range(depth)
    ]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([node("y", "Neg", "z")], "'z' names no node"),
        ([node("y", "Neg", "x:1")], "reads output 1"),
        ([node("y", "Neg", "x:-1")], "an output's number"),
        ([node("x", "Neg", "x")], "two nodes are named 'x'"),
        ([node("y", "Neg", "y")], "cycle"),
        ([node("y", "Reshape", "x")], "the op takes 2"),
        ([node("y", "Const")], "needs attribute 'value'"),
        ([node("y", "Unpack", "x", num=2**40)], "num must be"),
        ([tensor("y", "DT_FLOAT", [2], 'tensor_content: "abc"')], "3 bytes"),
        ([tensor("y", "DT_FLOAT", [1], "float_val: [1, 2]")], "lists 2 values"),
        ([node("y", "PartitionedCall", f=calling("f"))], "no function 'f'"),
        (
            [node("y", "f", "x"), function("f", ["x"], "a:y:0", node("a", "f", "x"))],
            "calls itself",
        ),
        (doubling_calls(40), "too large"),
        (
            [
                node("y", "f", "x"),
                function("f", ["x"], "x").replace('key: "y"', 'key: "z"'),
            ],
            "no value for 'y'",
        ),
        (['node { name: "y" inputs: "x" }'], 'line 7.*no field named "inputs"'),
        (["node {"], "line"),
    ],
)
def test_faults(parts, message):
    with pytest.raises(opforge.Error, match=message):
        load(placeholder("x", [2]), *parts)


def test_a_float_range_counts_in_its_own_type():
    scalars = [placeholder(name, []) for name in "abc"]
    graph = load(*scalars, node("y", "Range", *"abc", Tidx="type: DT_FLOAT"))
    expected = np.arange(100, dtype=np.float32) * np.float32(0.01)
    np.testing.assert_array_equal(run(graph, a=0, b=1, c=0.01)["y"], expected)
    with pytest.raises(opforge.InvalidError, match="no finite length"):
        run(graph, a=0, b=1, c=0)


def test_slice_refuses_a_negative_start():
    inputs = placeholder("x", [3]), placeholder("begin", [1], "int32"), ints("n", [1])
    graph = load(*inputs, node("y", "Slice", "x", "begin", "n"))
    assert run(graph, x=[5, 6, 7], begin=[1])["y"].tolist() == [6]
    with pytest.raises(opforge.InvalidError, match="begin must not be negative"):
        run(graph, x=[5, 6, 7], begin=[-2])


def switch(name, value, predicate):
    return node(name, "Switch", value, predicate)


def test_switch_and_merge_become_branches():
    """`(x[i] if q else -x[0]) if p else x[0]`, and then a second branch on `p`."""
    graph = load(
        placeholder("x", [2]),
        placeholder("i", [], "int32"),
        placeholder("p", [], "bool"),
        placeholder("q", [], "bool"),
        ints("zero", 0),
        switch("xp", "x", "p"),
        switch("qp", "q", "p"),
        switch("xq", "xp:1", "qp:1"),
        node("picked", "Gather", "xq:1", "i"),
        node("first", "Gather", "xq", "zero"),
        node("negated", "Neg", "first"),
        node("inner", "Merge", "picked", "negated"),
        node("plain", "Gather", "xp", "zero"),
        node("outer", "Merge", "plain", "inner"),
        switch("again", "outer", "p"),
        node("squared", "Square", "again"),
        node("y", "Merge", "squared", "again:1"),
    )
    # The index is bad wherever its branch must not run.
    for p, q, i, y in [(1, 1, 1, 7), (1, 0, 9, -5), (0, 1, 9, 25), (0, 0, 9, 25)]:
        assert run(graph, x=[5, 7], i=i, p=bool(p), q=bool(q)) == {"y": y}


def test_a_merge_of_unrelated_switches_stays_an_unknown_op():
    graph = load(
        placeholder("p", [], "bool"),
        placeholder("q", [], "bool"),
        switch("a", "p", "p"),
        switch("b", "q", "q"),
        node("y", "Merge", "a", "b:1"),
    )
    with pytest.raises(opforge.UnsupportedError, match="Merge"):
        opforge.Session(graph)


def test_strides_that_wait_for_an_assertion_are_still_constant():
    graph = load(
        placeholder("x", [4]),
        placeholder("ok", [], "bool"),
        node("check", "Assert", "ok"),
        node("two", "Const", "^check", value="tensor { dtype: DT_INT32 int_val: 2 }"),
        node("strides", "Pack", "two"),
        ints("begin", [0]),
        ints("end", [4]),
        node("y", "StridedSlice", "x", "begin", "end", "strides"),
    )
    assert run(graph, x=[1, 2, 3, 4], ok=True)["y"].tolist() == [1, 3]
    with pytest.raises(opforge.InvalidError, match="check"):
        run(graph, x=[1, 2, 3, 4], ok=False)
