"""Writes the type stubs of the built-in ops into a folder. The build runs it."""

import sys
import textwrap
from pathlib import Path

from opforge._records import OpInfo
from opforge.ops import ge, onnx, onnx_ml, paddle
from opforge.ops._describe import docstring, signature
from opforge.ops._functions import list_ops

_HEADER = """\
# Generated from the registry.
from collections.abc import Iterable, Sequence

from numpy.typing import DTypeLike

from opforge._core import Array, Buffer, Input

DOMAIN: str
"""


def _stub(op: OpInfo) -> str:
    text = docstring(op).replace("\\", "\\\\").replace('"', '\\"')
    body = textwrap.indent(f'"""{text}\n"""', " " * 4)
    return f"def {op.name}{signature(op)}:\n{body}\n"


def main(folder: Path) -> None:
    for module in (ge, onnx, onnx_ml, paddle):
        stubs = "\n".join([_HEADER, *map(_stub, list_ops(module.DOMAIN))])
        name = module.__name__.rpartition(".")[2]
        (folder / f"{name}.pyi").write_text(stubs, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
