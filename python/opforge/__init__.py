"""An operator registry with symbolic shape inference and CPU kernels."""

from opforge import ops
from opforge._core import Graph, Node, Pattern, Rewriter, Session, Value, __version__
from opforge._errors import (
    Error,
    FileError,
    InvalidError,
    LimitError,
    UncheckedWarning,
    UnsupportedError,
    UsageError,
)
from opforge._extensions import declare_op, load_plugin, opcheck, plugin_flags
from opforge._ir import Match, Part, Pass, PassReport
from opforge._models import costs, infer_shapes, load, save, serialize, simplify
from opforge._records import (
    AttrInfo,
    Condition,
    Costs,
    Diagnostic,
    Inference,
    NodeCost,
    NodeTime,
    OpCheck,
    OpCost,
    OpInfo,
    PortInfo,
    UncountedNode,
    ValueInfo,
)
from opforge.ops._functions import list_ops

__all__ = [
    "AttrInfo",
    "Condition",
    "Costs",
    "Diagnostic",
    "Error",
    "FileError",
    "Graph",
    "Inference",
    "InvalidError",
    "LimitError",
    "Match",
    "Node",
    "NodeCost",
    "NodeTime",
    "OpCheck",
    "OpCost",
    "OpInfo",
    "Part",
    "Pass",
    "PassReport",
    "Pattern",
    "PortInfo",
    "Rewriter",
    "Session",
    "UncheckedWarning",
    "UncountedNode",
    "UnsupportedError",
    "UsageError",
    "Value",
    "ValueInfo",
    "__version__",
    "costs",
    "declare_op",
    "infer_shapes",
    "list_ops",
    "load",
    "load_plugin",
    "opcheck",
    "ops",
    "plugin_flags",
    "save",
    "serialize",
    "simplify",
]
