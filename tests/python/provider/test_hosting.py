"""How the provider lives in ONNX Runtime: loading, threads, memory and errors."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import opforge.onnxruntime
import pytest
from fusion_graphs import parse
from manual import blocks
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument
from test_example_compiler import call, prefix  # noqa: F401
from with_provider import (
    floats,
    graph_feeds,
    layer,
    needs_provider,
    network,
    parts_of,
    session_of,
)

pytestmark = needs_provider

NAME = opforge.onnxruntime.get_ep_name()
TWO_PARTS = network(f"{layer('x', 'a')} h = Hardmax(a) {layer('h', 'y')}")


def test_enable_may_be_called_again():
    options = onnxruntime.SessionOptions()
    made = parse("g (float[n] x) => (float[n] y) { y = Relu(x) }").SerializeToString()
    for claim, parts in [("faster", []), ("faster", []), ("all", [{"y"}])]:
        opforge.onnxruntime.enable(options, claim)
        session = onnxruntime.InferenceSession(made, options)
        assert session.get_providers() == [NAME, "CPUExecutionProvider"]
        assert parts_of(session) == parts
    assert parts_of(onnxruntime.InferenceSession(made)) == []


def test_wrong_arguments():
    with pytest.raises(opforge.UsageError, match="SessionOptions, not dict"):
        opforge.onnxruntime.enable({})
    options = onnxruntime.SessionOptions()
    with pytest.raises(opforge.UsageError, match="'faster' or 'all'"):
        opforge.onnxruntime.enable(options, "most")
    # The library checks it too, for a caller in another language.
    opforge.onnxruntime.enable(options)
    options.add_session_config_entry(f"ep.{NAME.lower()}.claim", "most")
    with pytest.raises(InvalidArgument, match="'claim' is 'most'"):
        onnxruntime.InferenceSession(TWO_PARTS.SerializeToString(), options)


def test_a_missing_library_is_explained(monkeypatch, tmp_path):
    monkeypatch.setattr(opforge.onnxruntime, "__file__", str(tmp_path / "module.py"))
    with pytest.raises(opforge.UnsupportedError, match="headers.*CMAKE_PREFIX_PATH"):
        opforge.onnxruntime.get_library_path()


def test_python_refuses_an_old_release(monkeypatch):
    monkeypatch.setattr(onnxruntime, "__version__", "1.23.2")
    with pytest.raises(opforge.UnsupportedError, match=r"1\.24 or later.* is 1\.23\.2"):
        opforge.onnxruntime.enable(onnxruntime.SessionOptions())


OLD_HOST = """
import ctypes as c, sys
said = []
version = c.create_string_buffer(b"1.23.2")
create_status = c.CFUNCTYPE(c.c_void_p, c.c_int, c.c_char_p)(lambda _, text: said.append(text) or 1)
api = (c.c_void_p * 1)(c.cast(create_status, c.c_void_p))
get_api = c.CFUNCTYPE(c.c_void_p, c.c_uint32)(lambda n: c.addressof(api) if n <= 23 else None)
get_version = c.CFUNCTYPE(c.c_void_p)(lambda: c.addressof(version))
base = (c.c_void_p * 2)(c.cast(get_api, c.c_void_p), c.cast(get_version, c.c_void_p))
assert c.CDLL(sys.argv[1]).CreateEpFactories(b"", base, None, None, 0, None) == 1
print(said[0].decode())
"""


def test_the_library_refuses_an_old_release():
    printed = call(
        sys.executable, "-c", OLD_HOST, opforge.onnxruntime.get_library_path()
    )
    assert "needs ONNX Runtime 1.24 or later, but this is 1.23.2" in printed


def test_it_exports_only_its_entry_points():
    path = opforge.onnxruntime.get_library_path()
    symbols = call("nm", "-D", "--defined-only", "-j", path).split()
    assert sorted(symbols) == ["CreateEpFactories", "ReleaseEpFactory"]


def test_a_bad_index_names_its_node_and_the_session_goes_on():
    session, feeds = session_of(TWO_PARTS, threads=2), graph_feeds(500, 40_000)
    (expected,) = session.run(None, feeds)
    for name, node in [("src", "a_rows"), ("dst", "a")]:
        bad = feeds[name].copy()
        bad[-1] = 500
        with pytest.raises(InvalidArgument, match=f"node '{node}' .*500"):
            session.run(None, feeds | {name: bad})
    assert NAME in session.get_providers()
    np.testing.assert_array_equal(session.run(None, feeds)[0], expected)


def test_concurrent_runs():
    made = network(f"{layer('x', 'a')} h = Hardmax(a) {layer('h', 'y')}", "n", "n")
    runs = [graph_feeds(*sizes) for sizes in [(500, 20_000), (30, 30), (900, 9000)]]
    expected = [session_of(made, None).run(None, feeds) for feeds in runs]
    session = session_of(made, threads=2)
    with ThreadPoolExecutor(6) as pool:
        found = pool.map(lambda feeds: session.run(None, feeds), runs * 12)
        for ours, theirs in zip(found, expected * 12, strict=True):
            np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("threads", [1, 2])
def test_it_starts_no_thread(threads):
    program = f"""
import os
from with_provider import *
made, feeds = network(layer("x", "y")), graph_feeds(2000, 40_000)
plain = session_of(made, None, {threads})
plain.run(None, feeds)
before = len(os.listdir("/proc/self/task"))
session = session_of(made, threads={threads})
session.run(None, feeds)
print(len(parts_of(session)), len(os.listdir("/proc/self/task")) - before)
"""
    # The new session's own pool has one thread fewer than it was asked for.
    assert call(sys.executable, "-c", program).split() == ["1", str(threads - 1)]


@pytest.mark.parametrize("is_shared", [False, True], ids=["apart", "one buffer"])
def test_bound_inputs_and_outputs(is_shared):
    made, feeds = network(layer("x", "y")), graph_feeds(500, 9000)
    (expected,) = session_of(made, None).run(None, feeds)
    session = session_of(made, threads=2)
    output = feeds["x"] if is_shared else floats(500, 32)
    binding = session.io_binding()
    for name, array in feeds.items():
        binding.bind_cpu_input(name, array)
    binding.bind_output("y", "cpu", 0, np.float32, output.shape, output.ctypes.data)
    session.run_with_iobinding(binding)
    np.testing.assert_array_equal(output, expected)


def test_a_bound_output_of_the_wrong_shape_is_an_error():
    session, output = session_of(network(layer("x", "y"))), floats(3, 32)
    binding = session.io_binding()
    for name, array in graph_feeds(50, 400).items():
        binding.bind_cpu_input(name, array)
    binding.bind_output("y", "cpu", 0, np.float32, output.shape, output.ctypes.data)
    with pytest.raises(RuntimeError, match="(?i)shape"):
        session.run_with_iobinding(binding)
    np.testing.assert_array_equal(output, floats(3, 32))


MEASURE_MEMORY = """
import re
from with_provider import *
made = parse('''g (float[n, 256] x, int64[k] i) => (float[k, 256] y) { y = Gather(x, i) }''')
session, x = session_of(made), np.ones((65536, 256), np.float32)
feeds = {"x": x, "i": np.arange(len(x))}
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before = peak()
session.run(None, feeds)
grown = peak() - before
print(len(parts_of(session)), grown * 1024 / x.nbytes)
"""


@pytest.mark.plain_build
def test_it_copies_no_input_or_output():
    parts, outputs = call(sys.executable, "-c", MEASURE_MEMORY).split()
    assert parts == "1" and 0.5 < float(outputs) < 1.5


@pytest.mark.plain_build
def test_the_manuals_cpp(prefix, tmp_path):  # noqa: F811
    """Against the installed provider, and the library in ONNX Runtime's wheel."""
    cache = (prefix.parents[1] / "CMakeCache.txt").read_text()
    headers = re.search(r"OPFORGE_ONNXRUNTIME_HEADERS:PATH=(.*)", cache)[1]
    (runtime,) = Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so.*")
    (tmp_path / "libonnxruntime.so.1").symlink_to(runtime)
    (provider,) = prefix.rglob("libopforge_onnxruntime.so")
    onnx.save(TWO_PARTS, tmp_path / "gnn.onnx")
    (block,) = blocks("cpp", page="onnx-runtime.md")
    includes, _, body = block.text.partition("\n\n")
    body = body.replace("/opt/opforge/lib", str(provider.parent))
    (tmp_path / "host.cc").write_text(f"{includes}\nint main() {{\n{body}}}\n")
    call(
        "c++",
        "-std=c++20",
        f"-I{headers}",
        "host.cc",
        runtime,
        "-o",
        "host",
        cwd=tmp_path,
    )
    result = subprocess.run(
        ["./host"],
        cwd=tmp_path,
        env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stderr.count("opforge claims") == 2
    assert "node 'y' (ScatterElements)" in result.stderr
