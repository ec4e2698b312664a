"""An op's Python signature and docstring, from its spec."""

import keyword
import textwrap
from collections.abc import Iterator
from inspect import Parameter, Signature

from opforge._records import AttrInfo, OpInfo, PortInfo

_ATTR_TYPES = {
    "Int": "int",
    "Float": "float",
    "Bool": "bool",
    "String": "str",
    "Bytes": "bytes",
    "Type": "DTypeLike",
    "Tensor": "Input",
}


class _Source(str):
    """An annotation that prints without quotes."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def _identifier(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def _attr_type(kind: str) -> str:
    if kind.startswith("List"):
        return f"Sequence[{_attr_type(kind.removeprefix('List'))}]"
    return _ATTR_TYPES.get(kind, "object")


def _keyword(name: str, annotation: str, default: object) -> Parameter:
    if default is None:
        annotation += " | None"
    return Parameter(
        _identifier(name),
        Parameter.KEYWORD_ONLY,
        default=default,
        annotation=_Source(annotation),
    )


def _inputs(ports: tuple[PortInfo, ...]) -> Iterator[Parameter]:
    for position, port in enumerate(ports):
        annotation = "Sequence[Input]" if port.arity == "dynamic" else "Input"
        if port.arity == "optional":
            annotation += " | None"
        may_omit = all(later.arity == "optional" for later in ports[position:])
        yield Parameter(
            _identifier(port.name),
            Parameter.POSITIONAL_OR_KEYWORD,
            default=None if may_omit else Parameter.empty,
            annotation=_Source(annotation),
        )


def _keywords(op: OpInfo) -> Iterator[Parameter]:
    for attr in op.attrs:
        default = Parameter.empty if attr.required else attr.default
        yield _keyword(attr.name, _attr_type(attr.kind), default)
    if any(port.arity == "dynamic" for port in op.outputs):
        yield _keyword("num_outputs", "int", None)
    yield _keyword("donate", "str | Iterable[str]", None)
    yield _keyword("out", "Buffer | Sequence[Buffer | None]", None)


def _result_type(ports: tuple[PortInfo, ...]) -> str:
    types = ["list[Array]" if port.arity == "dynamic" else "Array" for port in ports]
    return types[0] if len(types) == 1 else f"tuple[{', '.join(types) or '()'}]"


def signature(op: OpInfo) -> Signature:
    # An op's own names hide the keywords that every op takes.
    parameters: dict[str, Parameter] = {}
    for parameter in (*_inputs(op.inputs), *_keywords(op)):
        parameters.setdefault(parameter.name, parameter)
    return Signature(
        list(parameters.values()), return_annotation=_Source(_result_type(op.outputs))
    )


def _port_line(port: PortInfo) -> str:
    arity = {"single": "", "optional": " (optional)", "dynamic": " (a list)"}[
        port.arity
    ]
    return f"{port.name}{arity}: {port.types}"


def _attr_line(attr: AttrInfo) -> str:
    line = f"{attr.name}: {attr.kind}"
    if attr.allowed:
        line += f", one of {', '.join(map(repr, attr.allowed))}"
    if attr.default is not None:
        line += f"; default {attr.default!r}"
    return line


def _section(title: str, lines: list[str]) -> str:
    wrapped = (
        textwrap.fill(line, 88, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for line in lines
    )
    return "\n".join([f"{title}:", *wrapped]) if lines else ""


def docstring(op: OpInfo) -> str:
    paragraphs = [
        textwrap.fill(op.doc or f"The op {op.name} of the domain {op.domain}.", 88),
        f"Deprecated: use {op.replaced_by}." if op.replaced_by else "",
        "" if op.kernels else "It has no kernel, so a call raises UnsupportedError.",
        _section("Inputs", [_port_line(port) for port in op.inputs]),
        _section("Attributes", [_attr_line(attr) for attr in op.attrs]),
        _section("Outputs", [_port_line(port) for port in op.outputs]),
        _section("Shapes", [op.equation] if op.equation else []),
        _section("Examples", list(op.examples)),
    ]
    return "\n\n".join(filter(None, paragraphs))
