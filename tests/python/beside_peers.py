"""opforge beside its peers: their tensors, and importing them in every order.

They bring their own Protobuf, Abseil and thread pools, whose symbols can clash
with ours. This needs them all installed, so pytest runs it only by name.
"""

import itertools
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGES = ["opforge", "onnx", "onnxruntime", "torch", "tensorflow"]

USE_ALL = """
import numpy as np
from one_op import gather_model

model = gather_model(shape=["rows", 64])
model.ir_version, model.opset_import[0].version = 10, 18
data = np.arange(6400, dtype=np.float32).reshape(100, 64)
indices = np.arange(20000) % 100
inputs, expected = {"data": data, "indices": indices}, data[indices]

annotated = opforge.infer_shapes(model)
onnx.checker.check_model(annotated, full_check=True)
session = opforge.Session(opforge.load(annotated), threads=2)
for result in (
    onnxruntime.InferenceSession(annotated.SerializeToString()).run(None, inputs)[0],
    torch.tensor(data)[torch.tensor(indices)],
    tensorflow.function(tensorflow.gather)(data, indices),
    session.run(inputs)["out"],
    session.run({"data": torch.tensor(data), "indices": tensorflow.constant(indices)})["out"],
):
    assert np.array_equal(result, expected)
"""


def test_torch_tensors():
    import opforge
    import torch

    data = torch.arange(4, dtype=torch.bfloat16).reshape(2, 2)
    assert opforge.ops.onnx.Gather(data.T, 1).tolist() == [1, 3]
    opforge.ops.onnx.ScatterND(data, [[0, 0]], [9], donate="data")
    assert data[0, 0] == 9
    with pytest.raises(opforge.InvalidError, match="resolve_neg"):
        opforge.ops.onnx.Identity(torch.tensor([1j]).conj().imag)


@pytest.mark.parametrize("order", list(itertools.permutations(PACKAGES)), ids="-".join)
def test_import_order(order):
    script = (
        f"import sys; sys.path.append({str(Path(__file__).parent / 'support')!r})\n"
    )
    script += f"import {', '.join(order)}\n{USE_ALL}"
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)
