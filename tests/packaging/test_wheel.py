"""The installed manylinux wheel, which WHEEL names. scripts/test-packaging runs this."""

import ctypes.util
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import opforge
import pytest

WHEEL = os.environ["WHEEL"]
PLUGIN = Path(__file__).parent / "host" / "plugin.cc"
BUNDLED = ["absl_status", "protobuf", "hwy", "sleef", "tbb"]
IS_BUNDLED = re.compile("lib(absl|protobuf|hwy|sleef|tbb)")
OURS = str(Path(opforge.__file__).parent)

# It uses Protobuf, Highway, SLEEF and the threads.
USE = """
import numpy as np, opforge
graph = opforge.Graph(opsets={"ai.onnx": 18})
rows = graph.add("Gather", graph.add_input("x", "float32", ["n", 64]), np.arange(20000) % 100)
graph.add_output(graph.add("Sin", rows), "y")
model = opforge.serialize(graph)
x = np.random.default_rng(0).random((100, 64), np.float32)
y = opforge.Session(opforge.load(model), threads=2).run({"x": x})["y"]
assert np.allclose(y, np.sin(x[np.arange(20000) % 100]))
"""


def call(*command, **environment):
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        env=os.environ | environment,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout + done.stderr


def test_auditwheel_accepts_it():
    tag = re.search(r'"manylinux_2_(\d+)_', call("auditwheel", "show", WHEEL))
    assert int(tag[1]) <= 28


def test_it_holds_the_licences():
    names = zipfile.ZipFile(WHEEL).namelist()
    for package in (
        "libabseil",
        "libprotobuf",
        "libhwy",
        "sleef",
        "tbb",
        "xbyak",
        "nanobind",
    ):
        assert any(re.search(f"licenses/{package}/.", name) for name in names), package


def test_it_looks_for_libraries_only_inside_itself():
    files = [*Path(OURS).parent.glob("opforge*/*.so*"), f"{OURS}/bin/opforge"]
    folders = re.findall(r"R(?:UN)?PATH +(.*)", call("objdump", "-p", *files))
    assert {each[:7] for each in ":".join(folders).split(":")} == {"$ORIGIN"}


def test_no_library_of_the_system_is_opened():
    opened = re.findall(
        r"calling init: (\S+)", call(sys.executable, "-c", USE, LD_DEBUG="files")
    )
    found = [path for path in opened if IS_BUNDLED.search(path)]
    assert len(found) >= len(BUNDLED) and all(path.startswith(OURS) for path in found)


def test_no_symbol_is_shared_with_the_libraries_of_a_host():
    preloaded = " ".join(ctypes.util.find_library(name) for name in BUNDLED)
    log = call(
        sys.executable,
        "-c",
        USE,
        LD_PRELOAD=preloaded,
        LD_DEBUG="bindings",
        LD_BIND_NOW="1",
    )
    bindings = re.findall(r"binding file (\S+) \S+ to (\S+) .*symbol `(\w+)'", log)
    assert any(user.startswith(OURS) for user, _, _ in bindings)
    # Any C++ library may supply an instance of the standard library's templates.
    is_standard = re.compile(r"_Z(T[VIS]|Z|GVZ)?N?K?(S[ta]|9__gnu_cxx)")
    assert [
        symbol
        for user, giver, symbol in bindings
        if user.startswith(OURS)
        and not giver.startswith(OURS)
        and IS_BUNDLED.search(giver)
        and not is_standard.match(symbol)
    ] == []


def test_a_plugin_builds_against_it(tmp_path):
    plugin = tmp_path / "plugin.so"
    call("c++", PLUGIN, "-o", plugin, *opforge.plugin_flags())
    assert "FromPlugin" in call("opforge", "ops", "FromPlugin", "--plugin", plugin)
    opforge.load_plugin(plugin)
    assert opforge.ops.find("FromPlugin", domain="ge").info.outputs[0].name == "y"


def test_a_plugin_with_the_abseil_of_the_system_is_refused(tmp_path):
    (tmp_path / "absl").symlink_to("/usr/include/absl")
    call(
        "c++",
        PLUGIN,
        "-o",
        tmp_path / "plugin.so",
        f"-I{tmp_path}",
        *opforge.plugin_flags(),
    )
    with pytest.raises(opforge.FileError, match="built with the Abseil named"):
        opforge.load_plugin(tmp_path / "plugin.so")


@pytest.mark.parametrize(
    "order", ["opforge, onnx, onnxruntime", "onnxruntime, onnx, opforge"]
)
def test_the_provider_runs(order):
    script = f"""import {order}{USE}
import opforge.onnxruntime
options = onnxruntime.SessionOptions()
options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
opforge.onnxruntime.enable(options)
session = onnxruntime.InferenceSession(model, options)
assert np.allclose(session.run(None, {{"x": x}})[0], y)
print([each.ep_name for each in session.get_provider_graph_assignment_info()])
"""
    from opforge.onnxruntime import get_ep_name

    assert get_ep_name() in call(sys.executable, "-c", script)
