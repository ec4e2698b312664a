"""Plugins, ops that are declared from Python, and the op checker's front ends."""

import os
import pty
import re
import subprocess
import sys
import textwrap

import numpy as np
import opforge
import pytest
from command import built_for_tests, info, model, node, opforge_json, run, save
from command import opforge as command
from onnx import TensorProto

VERSION = ".".join(opforge.__version__.split(".")[:2])


@pytest.fixture
def plugin():
    return built_for_tests("libsample_plugin.so")


def head_model():
    head = node("Head", ["x"], ["y"], domain="com.sample", n=2)
    return model([head], [info("x", ["n"])], [info("y")], domains=["com.sample"])


def in_new_python(code, *arguments):
    """A plugin stays loaded, so it is kept out of this process."""
    prelude = "import sys, numpy as np, opforge, pytest\n"
    subprocess.run(
        [sys.executable, "-c", prelude + textwrap.dedent(code), *arguments], check=True
    )


def test_a_plugin_adds_an_op_a_rule_a_kernel_and_a_hook(tmp_path, plugin):
    path = save(head_model(), tmp_path / "head.onnx")
    assert "min(n, 2)" in command("infer", path, "--plugin", plugin).replace(
        "(2, n)", "(n, 2)"
    )
    found = run(path, "--plugin", plugin, "--plugin", plugin, x=np.float32([5, 6, 7]))
    assert found["y"].tolist() == [5, 6]


def test_a_plugin_kernel_outranks_a_builtin_one_for_its_types(tmp_path, plugin):
    def floor(dtype, number, *arguments):
        ports = [info("x", [1], number)], [info("y", [1], number)]
        path = save(model([node("Floor", ["x"], ["y"])], *ports), tmp_path / "m.onnx")
        return run(path, *arguments, x=dtype([1.5]))["y"].item()

    assert floor(np.float64, TensorProto.DOUBLE) == 1
    assert floor(np.float64, TensorProto.DOUBLE, "--plugin", plugin) == 7
    assert floor(np.float32, TensorProto.FLOAT, "--plugin", plugin) == 1


def test_python_loads_a_plugin(tmp_path, plugin):
    code = """
        assert opforge.ops.onnx.Floor(np.float64([1.5])) == 1
        opforge.load_plugin(sys.argv[1])
        assert opforge.ops.onnx.Floor(np.float64([1.5])) == 7
        session = opforge.Session(opforge.load(sys.argv[2]))
        assert session.run({"x": [5, 6, 7]})["y"].tolist() == [5, 6]
        assert [each.outcome for each in opforge.opcheck("Floor")] == ["failed"]
    """
    in_new_python(code, plugin, save(head_model(), tmp_path / "head.onnx"))


def test_lint_finds_the_mistakes_in_a_plugins_code():
    plugin = built_for_tests("libmistaken_plugin.so")
    findings = opforge_json("ops", "--lint", "--plugin", plugin, status=1)
    messages = {finding["name"]: finding["message"] for finding in findings}
    assert set(messages) == {"Rleu", "Abs", "Sqrt", "Elu"}
    assert "has no such op" in messages["Rleu"]
    assert "names 'x' in Types" in messages["Abs"]
    assert "a tensor of float64 is read as float32" in messages["Sqrt"]
    assert "has no attribute 'alpah'" in messages["Elu"]
    assert "'Rleu'" in command("opcheck", "Neg", "--plugin", plugin, status=1)


def test_a_plugin_for_another_version_registers_nothing(tmp_path, plugin):
    stamp = b"opforge\0" + VERSION.encode()
    other = "9" * len(VERSION)
    assert stamp in plugin.read_bytes()
    path = tmp_path / "other.so"
    path.write_bytes(plugin.read_bytes().replace(stamp, b"opforge\0" + other.encode()))
    words = f"built for opforge {other}, but this is opforge {VERSION}"
    assert words in command("ops", "--plugin", path, status=2)
    with pytest.raises(opforge.FileError, match=words):
        opforge.load_plugin(path)
    assert opforge.list_ops("com.sample") == []
    assert "sevens" not in opforge.ops.find("Floor", version=13).info.kernels


def test_a_plugin_for_another_abseil_registers_nothing(tmp_path, plugin):
    note = b"\3\0\0\0opforge\0"
    other, count = re.subn(re.escape(note) + b"...", note + b"xyz", plugin.read_bytes())
    assert count > 0
    (tmp_path / "other.so").write_bytes(other)
    with pytest.raises(opforge.FileError, match="built with the Abseil named 'xyz"):
        opforge.load_plugin(tmp_path / "other.so")
    assert opforge.list_ops("com.sample") == []


def test_files_that_are_no_plugins_are_refused_unopened(tmp_path, plugin):
    (tmp_path / "text.so").write_text("hello " * 100)
    (tmp_path / "cut.so").write_bytes(plugin.read_bytes()[:5000])
    causes = {
        tmp_path / "missing.so": "No such file",
        tmp_path: "directory",
        tmp_path / "text.so": "not a shared library",
        tmp_path / "cut.so": "cut off",
        built_for_tests("libno_plugin.so"): "not an opforge plugin",
        plugin.parents[1] / "libopforge.so": "a copy of opforge",
    }
    for path, cause in causes.items():
        assert cause in command("ops", "--plugin", path, status=2)


def declare(name, **changes):
    spec = {
        "domain": "com.python",
        "inputs": {"parts*": "T", "bias?": np.float32},
        "outputs": {"y": "T"},
        "types": {"T": ["float32", "int64"]},
        "attrs": {"times": int, "pad": 1, "scales": [1, 0.5]},
        "shape": "parts[+n, k], bias[k] -> y[n*times + pad, k]",
    }
    opforge.declare_op(name, **spec | changes)


def stack_model(width):
    stack = node("Stack", ["a", "b", ""], ["y"], domain="com.python", times=2)
    inputs = [info("a", ["n", 3]), info("b", [4, width])]
    return model(
        [stack], inputs, [info("y")], domains=["com.python"]
    ).SerializeToString()


def test_an_op_declared_from_python_is_inferred_and_checked():
    code = """
        sys.path.insert(0, sys.argv[1])
        from test_plugins import declare, stack_model
        declare("Stack")
        declare("Stack")
        with pytest.raises(opforge.InvalidError, match="already declared"):
            declare("Stack", doc="Another.")
        found = opforge.load(stack_model(3)).infer()
        assert found.ok and found.values["y"].shape == ("2*n + 9", 3)
        assert not opforge.load(stack_model(5)).infer().ok
        assert [each.passed for each in opforge.opcheck("com.python::*")] == [True]
    """
    in_new_python(code, os.path.dirname(__file__))


def test_traits_travel_with_a_stored_model(tmp_path):
    path = tmp_path / "stack.opforge"
    save_it = """
        sys.path.insert(0, sys.argv[1])
        from test_plugins import declare, stack_model
        declare("Stack", traits=["pure"])
        assert opforge.ops.find("Stack", domain="com.python").info.traits == ("pure",)
        opforge.save(opforge.load(stack_model(3)), sys.argv[2])
    """
    in_new_python(save_it, os.path.dirname(__file__), path)
    command("convert", path, "-o", tmp_path / "again.opforge.txt")
    assert 'names: "pure"' in (tmp_path / "again.opforge.txt").read_text()


def test_the_command_shows_traits():
    assert "pure, elementwise, commutative" in command("ops", "ai.onnx::Add")
    assert opforge_json("ops", "Dropout")[0]["traits"] == ["random"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"shape": "nothing[n] -> y[n]"}, "nothing"),
        ({"types": {"T": ["flaot"]}}, "flaot"),
        ({"attrs": {"times": object()}}, "times"),
        ({"inputs": {"a b": "T"}}, "identifier"),
        ({"traits": ["pur"]}, "no trait 'pur'"),
        ({"traits": "commutative"}, "exactly two required inputs"),
    ],
)
def test_a_bad_declaration_leaves_nothing_behind(changes, cause):
    with pytest.raises(opforge.Error, match=cause):
        declare("Bad", **changes)
    assert opforge.list_ops("com.python") == []


def test_opcheck_in_python():
    (result,) = opforge.opcheck("ai.onnx::GatherND", seed=3, cases=20)
    assert result.passed and result.valid_cases >= 20 and len(result.kernels) > 1
    with pytest.raises(opforge.UsageError, match="did you mean"):
        opforge.opcheck("gathernd")


def test_opcheck_command(plugin):
    assert "1 passed" in command("opcheck", "com.sample::*", "--plugin", plugin)
    (failure,) = opforge_json("opcheck", "Floor", "--plugin", plugin, status=1)
    assert "'sevens'" in failure["message"]
    assert failure["failing_case"].startswith("Floor(X: float64[] = [0])")
    assert "If: skipped" in command("opcheck", "If", status=1)
    command("opcheck", "--tolerance", "-1", status=2)


def test_opcheck_shows_progress_only_on_a_terminal():
    assert "[1/1]" not in command("opcheck", "Abs")
    screen, terminal = pty.openpty()
    subprocess.run(["opforge", "opcheck", "Abs"], stderr=terminal, check=True)
    assert b"[1/1] Abs" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
