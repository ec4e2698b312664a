"""Builds examples/compiler against the installed package, as the tutorial does."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

pytestmark = pytest.mark.plain_build

EXAMPLE = Path(__file__).parents[2] / "examples" / "compiler"


def call(*command, cwd=None):
    result = subprocess.run(
        command, cwd=cwd, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix():
    """Where the build under test has been installed."""
    build = Path(shutil.which("opforge")).parents[1]
    if not (build / "opforgeConfig.cmake").exists():
        pytest.skip("the opforge on PATH is not that of a build folder")
    installed = build / "example-compiler/prefix"
    shutil.rmtree(installed, ignore_errors=True)
    call("cmake", "--install", build, "--prefix", installed)
    return installed


@pytest.fixture(scope="module")
def built(prefix):
    # Kept between runs, so that only what changed is compiled again.
    folder = prefix.parent
    call(
        "cmake", "-GNinja", "-S", EXAMPLE, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}"
    )
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count()))
    call("cmake", "--build", folder, "--parallel", jobs)
    return folder


def test_it_fuses_and_runs_the_model_as_onnx_runtime_does(built, tmp_path):
    call(sys.executable, EXAMPLE / "make_model.py", cwd=tmp_path)
    printed = call(built / "minicc", "cell.onnx", "x.npy", "h.npy", cwd=tmp_path)
    tutorial = (EXAMPLE.parents[1] / "docs/tutorial.md").read_text(encoding="utf-8")
    assert f"h.npy\n{printed}```" in tutorial
    feeds = {name: np.load(tmp_path / f"{name}.npy") for name in "xh"}
    (expected,) = onnxruntime.InferenceSession(tmp_path / "cell.onnx").run(None, feeds)
    assert expected.min() == 0 < expected.max()
    np.testing.assert_allclose(np.load(tmp_path / "output.npy"), expected, atol=1e-4)


def test_its_own_tests_pass(built):
    assert "PASSED" in call(built / "acme_test")


def test_the_installed_command_loads_its_plugin(built):
    plugin = built / "libacme_plugin.so"
    printed = call(
        built / "prefix/bin/opforge", "opcheck", "SumRelu", "--plugin", plugin
    )
    assert "SumRelu: passed" in printed
