"""An operator registry with symbolic shape inference and CPU kernels."""

from opforge import ops
from opforge._core import Graph, Session, __version__
from opforge._errors import (
    Error,
    FileError,
    InvalidError,
    LimitError,
    UnsupportedError,
    UsageError,
)
from opforge._models import infer_shapes, load
from opforge._records import (
    AttrInfo,
    Condition,
    Diagnostic,
    Inference,
    NodeInfo,
    NodeTime,
    OpInfo,
    PortInfo,
    ValueInfo,
)
from opforge.ops._functions import list_ops

__all__ = [
    "AttrInfo",
    "Condition",
    "Diagnostic",
    "Error",
    "FileError",
    "Graph",
    "Inference",
    "InvalidError",
    "LimitError",
    "NodeInfo",
    "NodeTime",
    "OpInfo",
    "PortInfo",
    "Session",
    "UnsupportedError",
    "UsageError",
    "ValueInfo",
    "__version__",
    "infer_shapes",
    "list_ops",
    "load",
    "ops",
]
