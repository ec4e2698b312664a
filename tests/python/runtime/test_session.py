"""Running graphs: errors, lent memory, threads and processes."""

import os
import signal
import subprocess
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import opforge
import pytest
from numpy.testing import assert_array_equal
from one_op import gather_session, info, model, scatter_session
from onnx import helper


def scatter_inputs(row=1):
    return {
        "data": np.zeros((3, 2), np.float32),
        "indices": [[0], [row]],
        "updates": [[1, 2], [3, 4]],
    }


SCATTERED = np.array([[1, 2], [3, 4], [0, 0]], np.float32)


def large_gather(seed=0):
    rng = np.random.default_rng(seed)
    return {
        "data": rng.random((1000, 64), np.float32),
        "indices": rng.integers(1000, size=20000),
    }


def is_right(session, inputs):
    return np.array_equal(session.run(inputs)["out"], inputs["data"][inputs["indices"]])


def test_errors_name_the_input_or_the_node():
    session, data = gather_session(), np.zeros(3, np.float32)
    with pytest.raises(
        opforge.InvalidError, match=r"input 'indices' \(int64\[count\]\) is missing"
    ):
        session.run({"data": data})
    with pytest.raises(
        opforge.InvalidError, match="no input 'rows'; it has 'data', 'indices'"
    ):
        session.run({"data": data, "rows": [0]})
    with pytest.raises(opforge.InvalidError, match=r"node 'lookup' \(Gather\)"):
        session.run({"data": data, "indices": [3]})
    with pytest.raises(opforge.UsageError, match="mapping"):
        session.run([data, [0]])
    with pytest.raises(opforge.InvalidError, match="threads is -1"):
        gather_session(threads=-1)
    with pytest.raises(opforge.UsageError, match=r"opforge\.load, not str"):
        opforge.Session("model.onnx")
    with pytest.raises(opforge.InvalidError, match="surrogates"):
        session.run({"\ud800": data})


def test_any_mapping_will_do():
    inputs = types.MappingProxyType({"data": [5, 6], "indices": [1]})
    assert gather_session().run(inputs)["out"] == 6


def test_ops_without_kernels_are_listed():
    nodes = [
        helper.make_node("Hardmax", ["x"], ["y"]),
        helper.make_node("Det", ["y"], ["z"]),
    ]
    graph = opforge.load(model(nodes, [info("x", "f", [2, 2])], [info("z", "f")]))
    with pytest.raises(opforge.UnsupportedError, match=r"(?s)Det.*Hardmax"):
        opforge.Session(graph)


def test_a_donated_array_is_updated_in_place():
    inputs = scatter_inputs()
    assert scatter_session().run(inputs, donate=["data"])["out"] is inputs["data"]
    assert_array_equal(inputs["data"], SCATTERED)


def test_a_bad_index_leaves_a_donated_array_alone():
    inputs = scatter_inputs(row=3)
    with pytest.raises(opforge.InvalidError) as caught:
        scatter_session().run(inputs, donate="data")
    assert "unspecified" not in str(caught.value)
    assert not inputs["data"].any()


def test_donating_what_cannot_be_written_in_place():
    inputs = scatter_inputs() | {"data": np.zeros((2, 3), np.float32).T}
    assert_array_equal(scatter_session().run(inputs, donate="data")["out"], SCATTERED)
    inputs["data"].flags.writeable = False
    with pytest.raises(opforge.InvalidError, match="'data', which is read-only"):
        scatter_session().run(inputs, donate="data")


def test_updates_may_lie_in_the_donated_array():
    data = np.arange(6, dtype=np.float32).reshape(3, 2)
    inputs = {"data": data, "indices": [[1], [2]], "updates": data[:2]}
    assert_array_equal(
        scatter_session().run(inputs, donate="data")["out"], [[0, 1], [0, 1], [2, 3]]
    )


def test_a_supplied_output_is_filled():
    out = np.empty((3, 2), np.float32)
    assert scatter_session().run(scatter_inputs(), out={"out": out})["out"] is out
    assert_array_equal(out, SCATTERED)


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (np.zeros((3, 3), np.float32), r"its buffer is float32\[3, 3\]"),
        (np.zeros((3, 2)), "its buffer is float64"),
        (np.zeros((2, 3), np.float32).T, "C-contiguous"),
        (np.frombuffer(bytes(24), np.float32).reshape(3, 2), "read-only"),
        ([[0, 0]] * 3, "must be an array"),
    ],
)
def test_a_supplied_output_must_fit(out, message):
    with pytest.raises(opforge.InvalidError, match=f"output 'out'.*{message}"):
        scatter_session().run(scatter_inputs(), out={"out": out})


def test_reshapes_around_a_scatter_copy_nothing():
    nodes = [
        helper.make_node("Reshape", ["x", "flat"], ["a"]),
        helper.make_node("Unsqueeze", ["a", "axes"], ["b"]),
        helper.make_node("Flatten", ["b"], ["c"]),
        helper.make_node("Identity", ["c"], ["d"]),
        helper.make_node("Squeeze", ["d", "axes"], ["e"]),
        helper.make_node("ScatterND", ["e", "at", "new"], ["y"]),
    ]
    constants = {
        "flat": np.array([-1]),
        "axes": np.array([0]),
        "at": np.array([[1]]),
        "new": np.array([9]),
    }
    graph = model(nodes, [info("x", np.int64)], [info("y", np.int64)], constants)
    x = np.zeros((2, 2), np.int64)
    y = opforge.Session(opforge.load(graph)).run({"x": x}, donate="x")["y"]
    assert y.base is x
    assert_array_equal(y, [0, 9, 0, 0])


def test_profile_has_a_row_for_each_node():
    (row,) = scatter_session().profile(scatter_inputs())
    assert (row.node, row.op) == ("write", "ScatterND")
    assert row.kernel in opforge.ops.onnx.ScatterND.info.kernels


def test_many_threads_share_a_session(capfd):
    session = gather_session(threads=7)
    with ThreadPoolExecutor(4) as pool:
        assert all(
            pool.map(lambda seed: is_right(session, large_gather(seed)), range(16))
        )
    assert capfd.readouterr() == ("", "")


def test_the_gil_is_released():
    session, inputs = gather_session(threads=1), large_gather()
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: go.wait() and ran.append(True))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(session.run(inputs) and ran for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_run():
    session, inputs = gather_session(threads=2), large_gather()
    assert is_right(session, inputs)
    child = os.fork()
    if child == 0:
        status = 1
        try:
            signal.alarm(60)
            right = is_right(session, inputs) and is_right(gather_session(), inputs)
            del session
            status = int(not right)
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0


def run_in_new_process(script):
    prelude = "from test_session import *\n"
    command = [
        sys.executable,
        "-c",
        f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n{prelude}{script}",
    ]
    subprocess.run(command, check=True, timeout=120)


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_no_threads_start_until_needed():
    run_in_new_process("""
before = os.listdir("/proc/self/task")
session = gather_session(threads=4)
session.run({"data": [1, 2], "indices": [1]})
assert os.listdir("/proc/self/task") == before
""")


def test_python_can_exit_while_a_daemon_thread_runs():
    run_in_new_process("""
session, inputs, running = gather_session(threads=2), large_gather(), threading.Event()
def serve():
    while session.run(inputs):
        running.set()
threading.Thread(target=serve, daemon=True).start()
running.wait()
""")
