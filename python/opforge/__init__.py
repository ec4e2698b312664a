"""An operator registry with symbolic shape inference and CPU kernels."""

from opforge import ops
from opforge._core import Graph, Session, __version__
from opforge._errors import (
    Error,
    FileError,
    InvalidError,
    LimitError,
    UncheckedWarning,
    UnsupportedError,
    UsageError,
)
from opforge._extensions import declare_op, load_plugin, opcheck
from opforge._models import infer_shapes, load, save, serialize, simplify
from opforge._records import (
    AttrInfo,
    Condition,
    Diagnostic,
    Inference,
    NodeInfo,
    NodeTime,
    OpCheck,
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
    "OpCheck",
    "OpInfo",
    "PortInfo",
    "Session",
    "UncheckedWarning",
    "UnsupportedError",
    "UsageError",
    "ValueInfo",
    "__version__",
    "declare_op",
    "infer_shapes",
    "list_ops",
    "load",
    "load_plugin",
    "opcheck",
    "ops",
    "save",
    "serialize",
    "simplify",
]
