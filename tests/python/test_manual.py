"""The examples in docs/python.md."""

import re
from pathlib import Path

from numpy.testing import assert_array_equal
from one_op import gather_model


def test_the_examples_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text(
        encoding="utf-8"
    )
    (tmp_path / "model.onnx").write_bytes(
        gather_model(shape=["rows", 3]).SerializeToString()
    )
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)  # noqa: S102
    assert_array_equal(names["data"], [[1, 0, 0], [0, 0, 1], [0, 0, 1]])
