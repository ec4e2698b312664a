"""Adds ops to the registry, and checks them."""

import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from opforge import _core
from opforge._errors import UsageError
from opforge._records import OpCheck
from opforge.ops._functions import forget_functions

Types: TypeAlias = DTypeLike | list[DTypeLike] | tuple[DTypeLike, ...]

# The values of the C++ enum Arity.
_ARITIES = {"?": 1, "*": 2}
_KINDS: dict[object, str] = {
    bool: "Bool",
    int: "Int",
    float: "Float",
    str: "String",
    np.dtype: "Type",
    list[bool]: "ListBool",
    list[int]: "ListInt",
    list[float]: "ListFloat",
    list[str]: "ListString",
}


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Loads a shared library of ops, rules, kernels and parser hooks.

    Graphs and functions that exist already keep the ops that they have.
    """
    if not isinstance(path, str | bytes | os.PathLike):
        raise UsageError(f"`path` must be a path, not {type(path).__name__}")
    _core.load_plugin(os.fsencode(path))
    forget_functions()


def plugin_flags() -> list[str]:
    """The compiler's arguments for a plugin of this package. They go after its sources."""
    package = Path(__file__).parent
    include = package / "include"
    return [
        "-std=c++20",
        "-shared",
        "-fPIC",
        f"-I{include}",
        f"-I{include / 'ge' / 'bare_names'}",
        *map(str, package.glob("libopforge.so*")),
    ]


def declare_op(
    name: str,
    *,
    domain: str,
    inputs: Mapping[str, Types],
    outputs: Mapping[str, Types],
    shape: str,
    types: Mapping[str, Types] | None = None,
    attrs: Mapping[str, object] | None = None,
    doc: str = "",
    examples: Iterable[str] = (),
    traits: Iterable[str] = (),
    flops: str = "",
) -> None:
    """Declares an op, so that models that use it are checked and inferred.

    A port's name ends in "?" if it is optional and in "*" if it is dynamic. Its
    value is a key of `types`, an element type, or a list of those. An attribute's
    value is its default, or a class such as `int` or `list[int]` if it is required.
    `shape` is the op's shape equation. `traits` are promises that passes may rely
    on: any of "pure", "random", "elementwise" and "commutative". `flops` is a formula
    over the names of the equation, for `costs`.
    """
    if not name or not domain:
        raise UsageError("an op needs a name and a domain; ONNX's own is 'ai.onnx'")
    variables = {key: _as_list(value) for key, value in (types or {}).items()}
    input_ports = [_port(*item, variables) for item in inputs.items()]
    output_ports = [_port(*item, variables) for item in outputs.items()]
    _core.declare_op(
        domain,
        name,
        input_ports,
        output_ports,
        list(variables.items()),
        [_attr(*item) for item in (attrs or {}).items()],
        shape,
        doc,
        _as_texts(examples),
        _as_texts(traits),
        flops,
    )
    forget_functions()


def opcheck(
    name: str = "",
    *,
    seed: int = 0,
    cases: int = 200,
    version: int | None = None,
    tolerance: float = 1e-4,
) -> list[OpCheck]:
    """Tests the rules and kernels of "Name", "domain::Name", "domain::*" or all ops."""
    if not (0 <= seed < 2**64 and 0 < cases < 2**31 and 0 <= tolerance < math.inf):
        raise UsageError(
            "`seed` and `tolerance` must be 0 or more, and `cases` 1 or more"
        )
    return _core.opcheck(name, seed, cases, version, tolerance)


def _as_texts(texts: Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _as_list(types: Types) -> list[Any]:
    return list(types) if isinstance(types, list | tuple) else [types]


def _port(
    label: str, types: Types, variables: dict[str, list[Any]]
) -> tuple[str, str, int]:
    """A port that lists its own types gets a variable of its own."""
    arity = _ARITIES.get(label[-1:], 0)
    name = _identifier(label[:-1] if arity else label)
    if isinstance(types, str) and types in variables:
        return name, types, arity
    variable = f"T_{name}"
    while variable in variables:
        variable += "_"
    variables[variable] = _as_list(types)
    return name, variable, arity


def _attr(name: str, value: object) -> tuple[str, str, object]:
    for python_type, kind in _KINDS.items():
        if type(value) is type(python_type) and value == python_type:
            return _identifier(name), kind, None
    found = _kind_of(value)
    if found is None:
        raise UsageError(
            f"attribute '{name}' must be a default or a class, not {value!r}"
        )
    return _identifier(name), found, value


def _kind_of(default: object) -> str | None:
    if isinstance(default, np.dtype):
        return "Type"
    if not isinstance(default, list | tuple):
        return _KINDS.get(type(default))
    kinds = {_kind_of(item) for item in default} or {"Int"}
    if kinds == {"Int", "Float"}:
        return "ListFloat"
    kind = f"List{kinds.pop()}"
    return kind if not kinds and kind in _KINDS.values() else None


def _identifier(name: str) -> str:
    if not (name.isascii() and name.isidentifier()):
        raise UsageError(
            f"a port or an attribute needs an identifier as its name, not {name!r}"
        )
    return name
