"""Makes a function of an op when it is first asked for."""

import functools
from collections.abc import Callable
from typing import Any

from opforge import _core
from opforge._errors import Error
from opforge._records import OpInfo
from opforge.ops._describe import docstring, signature

# The globals of the modules that hold a domain's functions.
_namespaces: list[dict[str, Any]] = []


@functools.cache
def find(
    name: str, domain: str = "ai.onnx", version: int | None = None
) -> _core.OpFunction:
    """Gives any op as a function, at a version of its domain or at the newest."""
    function = _core.OpFunction(domain, name, version)
    info = function.info
    function.__name__ = name
    function.__doc__ = docstring(info)
    function.__signature__ = signature(info)
    return function


def forget_functions() -> None:
    """Lets later look-ups see what the registry has gained."""
    find.cache_clear()
    for namespace in _namespaces:
        for name, value in list(namespace.items()):
            if isinstance(value, _core.OpFunction):
                del namespace[name]


def list_ops(domain: str | None = None) -> list[OpInfo]:
    """Describes the registered ops at their newest versions, by domain and name."""
    return [
        _core.OpFunction(*key, None).info
        for key in _core.op_names()
        if domain in (None, key[0])
    ]


def expose(
    domain: str, namespace: dict[str, Any]
) -> tuple[Callable[[str], _core.OpFunction], Callable[[], list[str]]]:
    """Gives the `__getattr__` and `__dir__` of a module that holds a domain's ops."""
    _namespaces.append(namespace)

    def get(name: str) -> _core.OpFunction:
        try:
            function = namespace[name] = find(name, domain)
        except Error as error:
            raise AttributeError(str(error)) from None
        return function

    def names() -> list[str]:
        return [name for owner, name in _core.op_names() if owner == domain]

    return get, names
