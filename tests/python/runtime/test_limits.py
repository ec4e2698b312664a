"""Past each limit of docs/limits.md, and with too little memory, under a cap on both."""

import resource
import subprocess

import numpy as np
import onnx
import onnx.parser
import pytest
from command import constant, info, model, node, save
from onnx import helper
from test_session import run_in_new_process

pytestmark = pytest.mark.plain_build


def capped(*arguments, megabytes=512, seconds=10):
    """Gives the exit status, and all that it printed."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (int(megabytes * 2**20),) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    command = ["opforge", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, preexec_fn=cap, check=False)
    return result.returncode, (result.stdout + result.stderr).decode()


def chain(count, op, *others, shape=("n",), constants=(), **attrs):
    """An input that is "" is the value so far, a second time."""
    nodes = [
        node(
            op, [f"v{i}", *(name or f"v{i}" for name in others)], [f"v{i + 1}"], **attrs
        )
        for i in range(count)
    ]
    return model(nodes, [info("v0", shape)], [info(f"v{count}")], constants)


def calls(levels, width):
    """Each function calls the next `width` times."""

    def function(level):
        callee = (
            {"op_type": "Relu"}
            if level == levels
            else {"op_type": f"F{level + 1}", "domain": "local"}
        )
        body = [
            node(inputs=[f"v{i}"], outputs=[f"v{i + 1}"], **callee)
            for i in range(width)
        ]
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("local", 1)]
        return helper.make_function(
            "local", f"F{level}", ["v0"], [f"v{width}"], body, opsets
        )

    return model(
        [node("F0", ["x"], ["y"], domain="local")],
        [info("x", ["n"])],
        [info("y")],
        domains=["local"],
        functions=[function(level) for level in range(levels + 1)],
    )


def nested_branches(depth):
    """As bytes, since Protobuf itself would refuse the depth."""

    def field(number, payload):
        size, length = len(payload), b""
        while size >= 128:
            size, length = size >> 7, length + bytes([size & 127 | 128])
        return bytes([number << 3 | 2]) + length + bytes([size]) + payload

    graph = b""
    for _ in range(depth):
        graph = field(1, field(4, b"If") + field(5, field(1, b"g") + field(6, graph)))
    return field(7, graph) + field(8, b"\x10\x15")


def huge_constant():
    nodes = [node("ConstantOfShape", ["shape"], ["c"]), node("Add", ["x", "c"], ["y"])]
    return model(nodes, [info("x", [1])], [info("y")], [constant("shape", [2**36])])


def sparse(size):
    values = helper.make_tensor("w", onnx.TensorProto.FLOAT, [1], [1])
    tensor = helper.make_sparse_tensor(values, constant("", [0]), [size])
    return model([], [], [info("w")], sparse_initializer=[tensor])


REFUSED = {
    "rank 100000 is above the limit of 64": lambda: model(
        [], [info("x", [1] * 100_000)], []
    ),
    "(Unsqueeze): rank 65 is above the limit of 64": lambda: chain(
        1000, "Unsqueeze", "axis", constants=[constant("axis", [0])]
    ),
    "subgraphs nest more than 64 deep": lambda: nested_branches(10_000),
    "function calls nest more than 64 deep": lambda: calls(10_000, 1),
    "expand to more than the limit": lambda: calls(60, 2),
    "more than 1024 attributes": lambda: chain(
        1, "Relu", **{f"a{i}": 0 for i in range(100_000)}
    ),
    "size overflows": lambda: chain(100, "Concat", "", shape=[3], axis=0),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_model_past_a_limit_is_refused(tmp_path, message):
    made = REFUSED[message]()
    path = tmp_path / "m.onnx"
    path.write_bytes(made if isinstance(made, bytes) else made.SerializeToString())
    status, text = capped("check", path)
    assert status == 1 and message in text, text[:1000]


def test_a_sparse_tensor_is_not_made_dense_past_the_limit(tmp_path):
    path = save(sparse(2**40), tmp_path / "m.onnx")
    assert capped("check", path)[0] == 0
    status, text = capped("run", path)
    assert status == 1 and "limit" in text, text


def test_an_expression_that_grows_too_large_gets_a_symbol(tmp_path):
    # Each step squares the size and adds one, which doubles its terms.
    steps = "".join(
        f"""wide{i} = Unsqueeze(v{i}, one) square{i} = Add(v{i}, wide{i})
            flat{i} = Reshape(square{i}, all) v{i + 1} = Concat<axis=0>(flat{i}, last)"""
        for i in range(200)
    )
    proto = onnx.parser.parse_model(
        f"""<ir_version: 10, opset_import: ["": 21]>
        g(float[n] v0, float[1] last) => (float[?] v200)
        <int64[1] one = {{1}}, int64[1] all = {{-1}}> {{ {steps} }}"""
    )
    status, text = capped("infer", save(proto, tmp_path / "m.onnx"))
    assert status == 0 and "float32[n*n + 1]" in text and "reshape_0" in text
    assert max(map(len, text.splitlines())) < 10_000


def test_a_deeply_nested_dim_is_just_a_name(tmp_path):
    name = "(" * 100_000 + "n" + ")" * 100_000
    proto = model([], [info("x", ["n"]), info("y", [name])], [])
    status, text = capped("infer", save(proto, tmp_path / "m.onnx"))
    assert status == 0 and name in text


def test_a_huge_constant_is_not_folded_and_cannot_be_allocated(tmp_path):
    path = save(huge_constant(), tmp_path / "m.onnx")
    status, text = capped("simplify", path)
    assert status == 0 and "2 -> 2 nodes" in text
    np.save(tmp_path / "x.npy", np.zeros(1, np.float32))
    status, text = capped("run", path, "--input", f"x={tmp_path / 'x.npy'}")
    assert status == 1 and "out of memory" in text


@pytest.mark.parametrize(
    "arguments",
    ["check", "infer --json", "convert -o out.opforge", "simplify -o out.onnx"],
)
def test_too_little_memory_is_an_error_and_leaves_no_file(
    tmp_path, monkeypatch, arguments
):
    monkeypatch.chdir(tmp_path)
    path = save(chain(20_000, "Add", "v0"), tmp_path / "m.onnx")
    # Below this, the system cannot load the program.
    floor = next(
        size
        for size in range(8, 512, 2)
        if capped("ops", "Add", megabytes=size)[0] == 0
    )
    for failures, megabytes in enumerate(np.arange(floor, 512, 1.3)):
        status, text = capped(*arguments.split(), path, megabytes=megabytes)
        if status == 0:
            assert failures > 3
            return
        assert status == 1 and "out of memory" in text, (megabytes, text[-300:])
        assert list(tmp_path.iterdir()) == [path]
    pytest.fail("it never had enough memory")


CAP_MEMORY = """
import resource
def megabytes(column):
    return int(Path("/proc/self/statm").read_text().split()[column]) * resource.getpagesize() / 2**20
def allow_only(more):
    resource.setrlimit(resource.RLIMIT_AS, (int((megabytes(0) + more) * 2**20), -1))
"""


def test_python_raises_a_limit_error_without_memory(tmp_path):
    path = save(chain(100_000, "Add", "v0"), tmp_path / "m.onnx")
    run_in_new_process(f"""{CAP_MEMORY}
data = Path({str(path)!r}).read_bytes()
allow_only(8)
for job in opforge.load, opforge.infer_shapes, opforge.simplify:
    with pytest.raises(opforge.LimitError, match="out of memory"):
        job(data)
""")


def test_a_run_does_without_threads_that_cannot_start():
    run_in_new_process("""
import resource
session, inputs = gather_session(threads=2), large_gather()
assert is_right(gather_session(threads=1), inputs)
if os.getuid() == 0:
    os.setuid(65534)  # No limit binds root.
resource.setrlimit(resource.RLIMIT_NPROC, (1, 1))
before = os.listdir("/proc/self/task")
assert is_right(session, inputs) and is_right(session, inputs)
assert os.listdir("/proc/self/task") == before
""")


def test_memory_stays_flat_over_many_inferences_of_one_graph(tmp_path):
    nodes = [helper.make_node("NonZero", ["x"], [f"y{i}"]) for i in range(100)]
    path = save(model(nodes, [info("x", ["n", None])], []), tmp_path / "m.onnx")
    run_in_new_process(f"""{CAP_MEMORY}
graph = opforge.load({str(path)!r})
def infer(count):
    for step in range(count):
        assert graph.infer({{"n": step % 7}} if step % 2 else None).ok
infer(50)
before = megabytes(1)
infer(1000)
assert megabytes(1) - before < 2
""")


def test_memory_stays_flat_over_a_million_runs_of_changing_shape():
    run_in_new_process(f"""{CAP_MEMORY}
from one_op import gather_model
session = opforge.Session(opforge.load(gather_model(shape=["rows", "columns"])))
cells, zeros = np.zeros(2**16, np.float32), np.zeros(2**10, np.int64)
def run(steps):
    for step in steps:
        rows, columns, count = 1 + step % 251, 1 + step % 61, step % 67
        data = cells[: rows * columns].reshape(rows, columns)
        assert session.run({{"data": data, "indices": zeros[:count]}})["out"].shape == (count, columns)
        if step % 8 == 0:
            opforge.ops.onnx.Gather(data, zeros[:count], axis=step // 8 % 2)
run(range(50_000))
before = megabytes(1)
run(range(50_000, 1_050_000))
assert megabytes(1) - before < 2
""")
