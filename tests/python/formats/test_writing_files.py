"""No command and no call of `save` destroys an input, leaks it or leaves litter."""

import os
import resource
import shutil
import signal
import stat
import subprocess

import numpy as np
import onnx
import onnxruntime
import opforge as library
import pytest
from command import constant, info, model, node, opforge
from onnx import external_data_helper, helper, numpy_helper

X = np.ones((1, 40), np.float32)
GRAPH_DEF = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "y" op: "Neg" input: "x" }
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = os.umask(0o022)
    yield
    os.umask(before)


def write_model(path, data, seed=0):
    """The data file's order is not the one that opforge writes, so a mix-up shows."""
    a, b = np.random.default_rng(seed).random((2, 40, 40), np.float32)
    nodes = [node("Mul", ["x", "a"], ["h"]), node("Add", ["h", "b"], ["y"])]
    weights = [constant("b", b), constant("a", a)]
    proto = model(nodes, [info("x", [1, 40])], [info("y", [40, 40])], weights)
    onnx.save(proto, path, save_as_external_data=True, location=data)
    proto.graph.initializer.reverse()
    onnx.save(proto, path)
    return output_of(path)


def output_of(path):
    return onnxruntime.InferenceSession(path).run(None, {"x": X})[0].tolist()


def write(writer, source, target):
    if writer == "save":
        library.save(library.load(source), target)
    else:
        opforge(writer, source, "-o", target)


def permissions(path):
    return stat.S_IMODE(os.stat(path).st_mode)


writers = pytest.mark.parametrize("writer", ["simplify", "convert", "infer", "save"])


@writers
def test_the_input_keeps_its_data(writer):
    expected = write_model("model.onnx", "model.onnx.data")
    shutil.move("model.onnx", "original")
    for _ in range(3):
        write(writer, "original", "model.onnx")
        assert output_of("original") == output_of("model.onnx") == expected
    assert len(os.listdir()) <= 4


@writers
def test_another_model_keeps_its_data(writer):
    others = write_model("other.onnx", "out.onnx.data", seed=1)
    os.mkdir("from")
    expected = write_model("from/m.onnx", "weights")
    write(writer, "from/m.onnx", "out.onnx")
    assert (output_of("other.onnx"), output_of("out.onnx")) == (others, expected)


@writers
@pytest.mark.parametrize("backup", ["m.onnx.bak", "m.bak", "old.data"])
def test_a_backup_keeps_its_data(writer, backup):
    expected = write_model("m.onnx", "m.onnx.data")
    shutil.copy("m.onnx", backup)
    write(writer, "m.onnx", "m.onnx")
    assert output_of(backup) == output_of("m.onnx") == expected


@writers
def test_a_model_replaces_its_own_data(writer):
    expected = write_model("m.onnx", "m.onnx.data")
    write(writer, "m.onnx", "m.onnx")
    assert output_of("m.onnx") == expected
    assert sorted(os.listdir()) == ["m.onnx", "m.onnx.data"]


@pytest.mark.parametrize(
    "arguments",
    [
        "simplify m.onnx -o y.npy",
        "convert m.onnx -o y.npy --to opforge",
        "convert m.onnx -o m.onnx --to text",
        "infer m.onnx -o link",
        "draw m.onnx -o y.npy",
        "draw m.onnx -o m.onnx",
        "run m.onnx --input x=x.npy -o .",
        "simplify g.txt -o g.txt",
        "infer g.txt -o g.txt",
        "convert g.txt -o ./g.txt --to onnx",
    ],
)
def test_an_input_is_not_replaced_by_something_else(tmp_path, arguments):
    write_model("m.onnx", "y.npy")
    os.symlink("y.npy", "link")
    np.save("x.npy", X)
    (tmp_path / "g.txt").write_text(GRAPH_DEF)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "it is an input" in opforge(*arguments.split(), status=2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@writers
@pytest.mark.parametrize(
    ("private", "mode"), [("m.onnx", 0o600), ("weights", 0o640), ("weights", 0o644)]
)
def test_outputs_are_as_private_as_inputs(writer, private, mode):
    write_model("m.onnx", "weights")
    os.chmod("weights", 0o644)
    os.chmod(private, mode)
    os.mkdir("to")
    write(writer, "m.onnx", "to/m.onnx")
    assert permissions("to/m.onnx") == permissions("to/m.onnx.data") == mode


def test_results_and_drawings_are_as_private_as_inputs():
    write_model("m.onnx", "weights")
    os.chmod("weights", 0o640)
    np.save("x.npy", X)
    os.chmod("x.npy", 0o600)
    opforge("run", "m.onnx", "--input", "x=x.npy", "-o", ".")
    opforge("draw", "m.onnx", "-o", "m.dot")
    assert (permissions("y.npy"), permissions("m.dot")) == (0o600, 0o640)


def test_a_replaced_file_stays_private():
    write_model("m.onnx", "weights")
    os.chmod("weights", 0o644)
    os.close(os.open("out.onnx", os.O_CREAT, 0o600))
    write("convert", "m.onnx", "out.onnx")
    assert permissions("out.onnx") == permissions("out.onnx.data") == 0o600


def test_a_signal_leaves_no_file_behind():
    """Passing the limit on a file's size sends one in the middle of a write."""
    write_model("m.onnx", "weights")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    command = ["opforge", "convert", "m.onnx", "-o", "out.onnx"]
    ended = subprocess.run(command, preexec_fn=limit, check=False)
    assert ended.returncode in (-signal.SIGXFSZ, 2)
    assert sorted(os.listdir()) == ["m.onnx", "weights"]


@pytest.mark.parametrize("command", ["simplify", "infer --json"])
def test_a_link_to_standard_output_is_written_through(command):
    onnx.save(
        model([node("Neg", ["x"], ["y"])], [info("x", [1])], [info("y", [1])]), "m.onnx"
    )
    os.symlink("/dev/stdout", "link")
    with open("captured", "wb") as captured:
        arguments = ["opforge", *command.split(), "m.onnx", "-o", "link"]
        subprocess.run(arguments, stdout=captured, check=True)
    assert os.path.islink("link")
    onnx.checker.check_model(onnx.load("captured"), full_check=True)


def write_trained_model():
    state = constant("state", np.arange(2000, dtype=np.float32))
    external_data_helper.set_external_data(state, "state.bin")
    external_data_helper.save_external_data(state, ".")
    state.ClearField("raw_data")
    proto = model([node("Neg", ["x"], ["y"])], [info("x", [1])], [info("y", [1])])
    proto.training_info.add(algorithm=helper.make_graph([], "step", [], [], [state]))
    onnx.save(proto, "m.onnx")


@writers
def test_external_data_of_training_info_follows_the_model(writer):
    write_trained_model()
    os.mkdir("to")
    write(writer, "m.onnx", "to/m.onnx")
    [state] = onnx.load("to/m.onnx").training_info[0].algorithm.initializer
    assert numpy_helper.to_array(state, "to").tolist() == list(range(2000))


def test_missing_data_of_training_info_fails_only_the_save():
    write_trained_model()
    os.remove("state.bin")
    graph = library.load("m.onnx")
    with pytest.raises(library.FileError, match=r"training_info.*state\.bin"):
        library.save(graph, "out.opforge")
