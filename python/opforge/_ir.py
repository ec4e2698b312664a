"""The parts of the IR's interface that are written in Python."""

from collections.abc import Callable, Hashable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass
from typing import Any

from opforge import _core
from opforge._errors import UsageError


class Entries(MutableMapping[str, Any]):
    """The attributes or the metadata of something in a graph. Changes go to the graph."""

    def __init__(self, owner: object, name: str) -> None:
        self._read = getattr(owner, f"_read_{name}")
        self._write = getattr(owner, f"_write_{name}")

    def __getitem__(self, key: str) -> Any:
        return self._read()[key]

    def __setitem__(self, key: str, value: Any) -> None:
        if value is None:
            raise UsageError(f"{key!r} cannot be None; use `del` to remove it")
        self._write(key, value)

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        self._write(key, None)

    def __iter__(self) -> Iterator[str]:
        return iter(self._read())

    def __len__(self) -> int:
        return len(self._read())

    def __repr__(self) -> str:
        return repr(self._read())


@dataclass(frozen=True)
class Match:
    """One way in which a pattern fits. `match["x"]` is the value that it calls x.

    The outermost node is the first of `nodes`. `numbers` has the names whose values are
    constants of one element. It `is_fusable` if nothing else needs the inner nodes.
    """

    nodes: tuple[_core.Node, ...]
    values: dict[str, _core.Value | None]
    numbers: dict[str, float]
    is_fusable: bool

    def __getitem__(self, name: str) -> _core.Value | None:
        return self.values[name]


@dataclass(frozen=True)
class Pass:
    """A rewrite, and the ops that it is tried on. With no `ops`, it is tried on every node.

    An op is named as in "MatMul" or "ge::GatherNd". `rewrite` returns without an edit
    where it does not apply.
    """

    name: str
    ops: Sequence[str]
    rewrite: Callable[[_core.Node, _core.Rewriter], object]

    @staticmethod
    def for_pattern(
        name: str,
        pattern: str,
        replace: Callable[[Match, _core.Rewriter], _core.Value | None],
    ) -> "Pass":
        """A pass that calls `replace` wherever `pattern` fits a node with one output.

        That returns the value to take the node's place or else, without an edit, None.
        """
        parsed = _core.Pattern(pattern)

        def rewrite(node: _core.Node, rewriter: _core.Rewriter) -> None:
            for match in parsed.matches(node) if len(node.outputs) == 1 else []:
                if (replacement := replace(match, rewriter)) is not None:
                    rewriter.replace(node, replacement)
                    return

        return Pass(name, parsed.ops, rewrite)


@dataclass(frozen=True)
class PassReport:
    """What passes did. `rewrites` counts the nodes that each pass changed, by its name."""

    rewrites: dict[str, int]
    nodes_before: int
    nodes_after: int
    rounds: int


@dataclass(frozen=True)
class Part:
    """Some nodes of a graph, and the values that cross their boundary, constants aside."""

    nodes: Sequence[_core.Node]
    inputs: Sequence[_core.Value]
    outputs: Sequence[_core.Value]
    label: Hashable


def restore_graph(stored: bytes, warnings: list[Any], files: list[Any]) -> _core.Graph:
    """Pickles refer to this function by its name, so neither may change."""
    return _core.restore_graph(stored, warnings, files)
