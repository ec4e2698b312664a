"""`opforge run --profile`."""

import json
import subprocess

import numpy as np
from one_op import gather_model


def test_each_node_is_listed(tmp_path):
    (tmp_path / "model.onnx").write_bytes(gather_model().SerializeToString())
    np.save(tmp_path / "data.npy", np.ones(3, np.float32))
    np.save(tmp_path / "indices.npy", np.array([1]))
    command = [
        "opforge",
        "run",
        "model.onnx",
        "-i",
        "data=data.npy",
        "-i",
        "indices=indices.npy",
    ]

    def run(*flags):
        return subprocess.check_output([*command, *flags], cwd=tmp_path, text=True)

    assert "lookup" not in run()
    row = run("--profile").splitlines()[-2].split()
    assert (row[0], row[1], row[-1]) == ("lookup", "Gather", "100.0%")
    (entry,) = json.loads(run("--profile", "--json"))["profile"]
    assert (entry["node"], entry["op"], entry["kernel"]) == ("lookup", "Gather", row[2])
