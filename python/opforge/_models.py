"""Loading, annotating and simplifying models, in each form that callers hold them."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Protocol, TypeVar, overload, runtime_checkable

from opforge import _core
from opforge._errors import UsageError


@runtime_checkable
class Message(Protocol):
    """A Protobuf message, such as an `onnx.ModelProto`."""

    def SerializeToString(self) -> bytes: ...

    def ParseFromString(self, serialized: bytes, /) -> Any: ...


Bytes = bytes | bytearray | memoryview
Format = Literal["onnx", "opforge", "text"]
MessageT = TypeVar("MessageT", bound=Message)


def _serialized(model: object) -> bytes:
    if isinstance(model, Bytes):
        return bytes(model)
    if isinstance(model, Message):
        return model.SerializeToString()
    raise UsageError(
        f"expected a model as bytes or an onnx.ModelProto, not {type(model).__name__}"
    )


def _in_form_of(model: Bytes | Message, serialized: bytes) -> bytes | Message:
    if isinstance(model, Bytes):
        return serialized
    if type(model).__name__ == "GraphDef":
        raise UsageError(
            "opforge writes no GraphDef; pass its bytes to get the stored format"
        )
    message = type(model)()
    message.ParseFromString(serialized)
    return message


def _encoded(path: object) -> bytes:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"expected a path, not {type(path).__name__}")
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise UsageError("a path cannot hold a null character")
    return encoded


def load(
    model: str | os.PathLike[str] | Bytes | Message,
    *,
    verify: bool = True,
    freeze_defaults: bool = False,
    trust_axis_formulas: bool = False,
) -> _core.Graph:
    """Reads a model from a path, from bytes or from an `onnx.ModelProto`.

    The first fault in the graph's structure is raised. With `verify` off,
    `Graph.infer` reports them all instead. `freeze_defaults` makes each input that
    has a default a constant. `trust_axis_formulas` reads the label of an input
    axis, such as "past + 1", as a formula rather than as a name.
    """
    claims = bool(freeze_defaults), bool(trust_axis_formulas)
    if not isinstance(model, str | os.PathLike):
        return _core.load(_serialized(model), False, verify, claims)
    return _core.load(_encoded(model), True, verify, claims)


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
    model: Bytes,
    *,
    dims: Mapping[str, int] | None = None,
    strict: bool = True,
    freeze_defaults: bool = False,
    trust_axis_formulas: bool = False,
) -> bytes: ...
@overload
def infer_shapes(
    model: MessageT,
    *,
    dims: Mapping[str, int] | None = None,
    strict: bool = True,
    freeze_defaults: bool = False,
    trust_axis_formulas: bool = False,
) -> MessageT: ...
def infer_shapes(
    model: Bytes | Message,
    *,
    dims: Mapping[str, int] | None = None,
    strict: bool = True,
    freeze_defaults: bool = False,
    trust_axis_formulas: bool = False,
) -> bytes | Message:
    """Gives an ONNX model back, in the form that it came in, with every value's type and shape.

    `dims` gives sizes to named dims. A model with faults raises them all; with
    `strict` off, it gets the shapes that can still be inferred. Nodes that could
    not be checked give an `UncheckedWarning`. `load` explains the other flags.
    """
    claims = bool(freeze_defaults), bool(trust_axis_formulas)
    annotated = _core.infer_shapes(_serialized(model), dims, strict, claims)
    return _in_form_of(model, annotated)


@overload
def simplify(
    model: Bytes,
    *,
    dims: Mapping[str, int] | None = None,
    max_folded_bytes: int | None = None,
    skip: Iterable[str] = (),
    trust_axis_names: bool = False,
    store_shapes: bool = False,
    freeze_defaults: bool = False,
    trust_axis_formulas: bool = False,
) -> bytes: ...
@overload
def simplify(
    model: MessageT,
    *,
    dims: Mapping[str, int] | None = None,
    max_folded_bytes: int | None = None,
    skip: Iterable[str] = (),
    trust_axis_names: bool = False,
    store_shapes: bool = False,
    freeze_defaults: bool = False,
    trust_axis_formulas: bool = False,
) -> MessageT: ...
def simplify(
    model: Bytes | Message,
    *,
    dims: Mapping[str, int] | None = None,
    max_folded_bytes: int | None = None,
    skip: Iterable[str] = (),
    trust_axis_names: bool = False,
    store_shapes: bool = False,
    freeze_defaults: bool = False,
    trust_axis_formulas: bool = False,
) -> bytes | Message:
    """Gives an ONNX model back, in the form that it came in, with fewer nodes and the same outputs.

    Axes stay dynamic unless `dims` gives them sizes. Folding adds at most
    `max_folded_bytes` to the model, or by default 1 KiB and 1% of its weights.
    `skip` names passes to leave out. With `trust_axis_names`, input axes of one
    name are taken to have one size. `store_shapes` adds `value_info`. `load`
    explains the other flags; `trust_axis_formulas` implies `trust_axis_names`.
    """
    if max_folded_bytes is not None and not (
        isinstance(max_folded_bytes, int) and 0 <= max_folded_bytes < 2**63
    ):
        raise UsageError(
            f"max_folded_bytes must be a count of bytes, not {max_folded_bytes!r}"
        )
    if isinstance(skip, str) or not isinstance(skip, Iterable):
        raise UsageError(f"skip must be a list of pass names, not {skip!r}")
    simplified = _core.simplify(
        _serialized(model),
        dims,
        max_folded_bytes,
        [str(name) for name in skip],
        bool(trust_axis_names or trust_axis_formulas),
        bool(store_shapes),
        (bool(freeze_defaults), bool(trust_axis_formulas)),
    )
    return _in_form_of(model, simplified)
