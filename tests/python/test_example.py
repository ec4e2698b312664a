"""The models that scripts/demo runs."""

import subprocess

import numpy as np
import onnx
import opforge
from numpy.testing import assert_array_equal


def test_the_lookup_model_embeds_the_sentences_that_are_asked_for(tmp_path):
    inputs = "--input table=table.npy --input sentences=sentences.npy"
    for command in (
        "write_lookup_model .",
        "opforge check lookup.onnx",
        f"opforge run lookup.onnx {inputs} -o out",
    ):
        subprocess.run(command.split(), cwd=tmp_path, check=True)

    nodes = onnx.load(tmp_path / "lookup.onnx").graph.node
    assert {node.op_type for node in nodes} == {"GatherND", "ScatterND", "RaggedGather"}
    corpus = [[1, 2], [], [3, 0, 1]]
    picked = [corpus[i] for i in np.load(tmp_path / "sentences.npy")]
    table = np.load(tmp_path / "table.npy")
    table[0] = 0
    assert_array_equal(
        np.load(tmp_path / "out/row_splits.npy"), np.cumsum([0, *map(len, picked)])
    )
    assert_array_equal(
        np.load(tmp_path / "out/embeddings.npy"),
        table[[token for sentence in picked for token in sentence]],
    )


def test_the_graph_network_runs_fused(tmp_path):
    subprocess.run(["write_graph_network", tmp_path], check=True)
    onnx.checker.check_model(tmp_path / "network.onnx", full_check=True)
    feeds = {
        name: np.load(tmp_path / f"{name}.npy")
        for name in ("x", "source", "target", "weight")
    }
    session = opforge.Session(opforge.load(tmp_path / "network.onnx"))

    x = feeds["x"]
    expected = np.maximum(x + (np.roll(x, 1, 0) + np.roll(x, -1, 0)) / 2, 0)
    assert_array_equal(session.run(feeds)["y"], expected)
    fused = [time.node for time in session.profile(feeds) if time.region]
    assert fused == ["neighbours", "messages", "sums"]
