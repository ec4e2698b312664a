"""Loading, annotating, simplifying and costing models, in each form that callers hold them."""

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from types import EllipsisType
from typing import (
    TYPE_CHECKING,
    Any,
    Literal,
    Protocol,
    TypedDict,
    TypeVar,
    overload,
    runtime_checkable,
)

from numpy.typing import ArrayLike

from opforge import _core
from opforge._errors import UsageError
from opforge._records import Costs

if TYPE_CHECKING:
    from typing_extensions import Unpack


@runtime_checkable
class Message(Protocol):
    """A Protobuf message, such as an `onnx.ModelProto`."""

    def SerializeToString(self) -> bytes: ...

    def ParseFromString(self, serialized: bytes, /) -> Any: ...


Bytes = bytes | bytearray | memoryview
Format = Literal["onnx", "opforge", "text"]
MessageT = TypeVar("MessageT", bound=Message)
Path = str | os.PathLike[str]
Model = Path | Bytes | Message | _core.Graph
Dims = Mapping[str, int] | None
Shapes = Mapping[str, Sequence[int | str | EllipsisType | None]] | None
Values = Mapping[str, ArrayLike] | None
Constraints = str | Iterable[str]


class _Choices(TypedDict, total=False):
    dims: Dims
    shapes: Shapes
    values: Values
    constraints: Constraints
    freeze_defaults: bool
    trust_axis_formulas: bool


class _InferOptions(_Choices, total=False):
    strict: bool


class _SimplifyOptions(_Choices, total=False):
    max_folded_bytes: int | None
    skip: Iterable[str]
    trust_axis_names: bool
    store_shapes: bool


class _Source:
    """A model and the choices about its inputs, as python/model_source.cc reads them."""

    def __init__(
        self,
        model: object,
        dims: Dims,
        shapes: Shapes,
        values: Values,
        constraints: Constraints,
        freeze_defaults: bool,
        trust_axis_formulas: bool,
    ) -> None:
        self.is_path = isinstance(model, str) or hasattr(model, "__fspath__")
        self.model = _encoded(model) if self.is_path else _in_memory(model)
        self.dims = dims
        self.shapes = [
            (name, _dim_texts(new)) for name, new in _items(shapes, "shapes")
        ]
        self.values = _items(values, "values")
        if not hasattr(constraints, "__iter__"):
            raise UsageError(
                f"constraints must be a list of tests, not {constraints!r}"
            )
        self.constraints = (
            [constraints] if isinstance(constraints, str) else list(constraints)
        )
        self.freeze_defaults = bool(freeze_defaults)
        self.trust_axis_formulas = bool(trust_axis_formulas)


def _items(mapping: object, argument: str) -> list[tuple[str, Any]]:
    if mapping is None:
        return []
    if not isinstance(mapping, Mapping):
        raise UsageError(
            f"`{argument}` must be a mapping, not {type(mapping).__name__}"
        )
    return list(mapping.items())


def _dim_texts(shape: object) -> list[str]:
    if isinstance(shape, str | bytes) or not isinstance(shape, Iterable):
        raise UsageError(f"a shape is a list of dims, not {shape!r}")
    return [_dim_text(dim) for dim in shape]


def _dim_text(dim: Any) -> str:
    if dim is None or dim is ...:
        return "?" if dim is None else "..."
    try:
        return dim if isinstance(dim, str) else str(operator.index(dim))
    except TypeError:
        raise UsageError(f"a dim is an int, a str, None or ..., not {dim!r}") from None


def _in_memory(model: object) -> bytes | _core.Graph:
    if isinstance(model, _core.Graph):
        return model
    if isinstance(model, Bytes):
        return bytes(model)
    if isinstance(model, Message):
        return model.SerializeToString()
    raise UsageError(
        "expected a model as a path, a Graph, bytes or an onnx.ModelProto, "
        f"not {type(model).__name__}"
    )


def _in_form_of(
    model: Any, result: bytes | _core.Graph | None, output: Path | None
) -> Any:
    if isinstance(result, _core.Graph) and output is not None:
        save(result, output)
        return None
    if not isinstance(result, bytes) or isinstance(model, Bytes):
        return result
    if type(model).__name__ == "GraphDef":
        raise UsageError(
            "opforge writes no GraphDef; pass its bytes to get the stored format"
        )
    message = type(model)()
    message.ParseFromString(result)
    return message


def _encoded(path: object) -> bytes:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"expected a path, not {type(path).__name__}")
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise UsageError("a path cannot hold a null character")
    return encoded


def load(
    model: Model,
    *,
    verify: bool = True,
    dims: Dims = None,
    shapes: Shapes = None,
    values: Values = None,
    constraints: Constraints = (),
    freeze_defaults: bool = False,
    trust_axis_formulas: bool = False,
) -> _core.Graph:
    """Reads a model from a path, from bytes or from an `onnx.ModelProto`, or copies a Graph.

    The first fault in the graph's structure is raised. With `verify` off,
    `Graph.infer` reports them all instead.

    `dims` gives sizes to named dims. `shapes` gives inputs other shapes, such as
    `["batch", ...]`, and `values` makes inputs constants. `constraints` state ranges
    and relations, such as "seq <= 2048". `freeze_defaults` makes each input that
    has a default a constant. `trust_axis_formulas` reads the label of an input
    axis, such as "past + 1", as a formula rather than as a name.
    """
    source = _Source(
        model, dims, shapes, values, constraints, freeze_defaults, trust_axis_formulas
    )
    return _core.load(source, verify)


def _write(graph: _core.Graph, path: bytes | None, format: Format | None) -> bytes:
    if not isinstance(graph, _core.Graph):
        raise UsageError(f"expected a Graph from `load`, not {type(graph).__name__}")
    if not isinstance(format, str | None):
        raise UsageError(f"format must be a name, not {type(format).__name__}")
    return _core.save(graph, path, format)


def save(
    graph: _core.Graph, path: str | os.PathLike[str], *, format: Format | None = None
) -> None:
    """Writes a graph, with what `Graph.infer` last found, whole or not at all.

    By default `.opforge` gives the stored format, `.txt` its text, and any other
    extension ONNX.
    """
    _write(graph, _encoded(path), format)


def serialize(graph: _core.Graph, *, format: Format = "onnx") -> bytes:
    """Gives the bytes of the model that `save` writes, with all weights inside."""
    return _write(graph, None, format)


@overload
def infer_shapes(
    model: Model, *, output: Path, **options: "Unpack[_InferOptions]"
) -> None: ...
@overload
def infer_shapes(
    model: Path | _core.Graph, **options: "Unpack[_InferOptions]"
) -> _core.Graph: ...
@overload
def infer_shapes(model: Bytes, **options: "Unpack[_InferOptions]") -> bytes: ...
@overload
def infer_shapes(model: MessageT, **options: "Unpack[_InferOptions]") -> MessageT: ...
def infer_shapes(
    model: Model,
    *,
    output: Path | None = None,
    strict: bool = True,
    dims: Dims = None,
    shapes: Shapes = None,
    values: Values = None,
    constraints: Constraints = (),
    freeze_defaults: bool = False,
    trust_axis_formulas: bool = False,
) -> Any:
    """Gives a model back with every value's type and shape.

    Bytes give bytes, an `onnx.ModelProto` gives another, and a path or a Graph
    gives a new Graph. With `output`, the model is written there instead.

    A model with faults raises them all; with `strict` off, it gets the shapes that
    can still be inferred. Nodes that could not be checked give an
    `UncheckedWarning`. `load` explains the other arguments.
    """
    source = _Source(
        model, dims, shapes, values, constraints, freeze_defaults, trust_axis_formulas
    )
    path = None if output is None else _encoded(output)
    return _in_form_of(model, _core.infer_shapes(source, strict, path), output)


@overload
def simplify(
    model: Model, *, output: Path, **options: "Unpack[_SimplifyOptions]"
) -> None: ...
@overload
def simplify(
    model: Path | _core.Graph, **options: "Unpack[_SimplifyOptions]"
) -> _core.Graph: ...
@overload
def simplify(model: Bytes, **options: "Unpack[_SimplifyOptions]") -> bytes: ...
@overload
def simplify(model: MessageT, **options: "Unpack[_SimplifyOptions]") -> MessageT: ...
def simplify(
    model: Model,
    *,
    output: Path | None = None,
    max_folded_bytes: int | None = None,
    skip: Iterable[str] = (),
    trust_axis_names: bool = False,
    store_shapes: bool = False,
    dims: Dims = None,
    shapes: Shapes = None,
    values: Values = None,
    constraints: Constraints = (),
    freeze_defaults: bool = False,
    trust_axis_formulas: bool = False,
) -> Any:
    """Gives a model back with fewer nodes and the same outputs, in the form that `infer_shapes` does.

    Folding adds at most `max_folded_bytes` to the model, or by default 1 KiB and 1%
    of its weights. `skip` names passes to leave out. With `trust_axis_names`, input
    axes of one name are taken to have one size. `store_shapes` adds `value_info`.
    `load` explains the other arguments; `trust_axis_formulas` implies
    `trust_axis_names`.
    """
    if max_folded_bytes is not None and not (
        isinstance(max_folded_bytes, int) and 0 <= max_folded_bytes < 2**63
    ):
        raise UsageError(
            f"max_folded_bytes must be a count of bytes, not {max_folded_bytes!r}"
        )
    if isinstance(skip, str) or not isinstance(skip, Iterable):
        raise UsageError(f"skip must be a list of pass names, not {skip!r}")
    source = _Source(
        model, dims, shapes, values, constraints, freeze_defaults, trust_axis_formulas
    )
    simplified = _core.simplify(
        source,
        max_folded_bytes,
        [str(name) for name in skip],
        bool(trust_axis_names or trust_axis_formulas),
        bool(store_shapes),
        as_bytes=output is None and isinstance(model, Bytes | Message),
    )
    return _in_form_of(model, simplified, output)


def costs(
    model: Model,
    *,
    at_bounds: bool = False,
    top: int = 10,
    by: Literal["flops", "parameters", "output_bytes"] = "flops",
    dims: Dims = None,
    shapes: Shapes = None,
    values: Values = None,
    constraints: Constraints = (),
    freeze_defaults: bool = False,
    trust_axis_formulas: bool = False,
) -> Costs:
    """Counts a model's parameters, FLOPs and peak activation memory.

    A cost is a formula over the dims that `dims` gives no size. With `at_bounds`, it
    is a number that no size within the constraints exceeds. The `top` nodes with
    the most of `by` are listed. `load` explains the other arguments.
    """
    if not (isinstance(top, int) and top >= 0):
        raise UsageError(f"top must be a count of nodes, not {top!r}")
    source = _Source(
        model, dims, shapes, values, constraints, freeze_defaults, trust_axis_formulas
    )
    return _core.costs(source, bool(at_bounds), min(top, 2**31 - 1), by)
