"""What opforge reports about graphs, runs and ops."""

from dataclasses import dataclass, field
from typing import Literal

Arity = Literal["single", "optional", "dynamic"]
# A number, a Python expression over dims, or None if it is too large to work out.
Amount = int | str | None


@dataclass(frozen=True)
class ValueInfo:
    """A value's type. A dim is a size, an expression over symbols, or None if unknown.

    `max_shape` has the upper bound of each dim, or None where it has none.
    """

    name: str
    dtype: str | None
    shape: tuple[int | str | None, ...] | None
    is_constant: bool
    max_shape: tuple[int | None, ...] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Diagnostic:
    """One finding about a graph. `node` and `op` are empty unless it is about a node."""

    severity: Literal["error", "warning"]
    node: str
    op: str
    message: str
    notes: tuple[str, ...]
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Condition:
    """A Python expression that the input sizes must satisfy, a node that needs it, and why."""

    text: str
    node: str
    rule: str
    op: str


@dataclass(frozen=True)
class Inference:
    """What `Graph.infer` found. `unchecked` names the nodes that it could not check."""

    values: dict[str, ValueInfo]
    diagnostics: list[Diagnostic]
    conditions: list[Condition]
    unchecked: list[str]
    constraints: list[str]

    @property
    def ok(self) -> bool:
        """Whether no diagnostic is an error."""
        return all(found.severity != "error" for found in self.diagnostics)


@dataclass(frozen=True)
class NodeCost:
    """What one node costs, with its subgraphs. `parameters` are the weights that it reads."""

    node: str
    op: str
    flops: Amount
    parameters: int
    output_bytes: Amount


@dataclass(frozen=True)
class OpCost:
    """What the `count` nodes of one op cost together."""

    op: str
    count: int
    flops: Amount


@dataclass(frozen=True)
class UncountedNode:
    """A node whose FLOPs are not in the total, and why."""

    node: str
    op: str
    reason: str


@dataclass(frozen=True)
class Costs:
    """What `costs` found. `nodes` and `ops` have the costliest first.

    `flops` leaves out the nodes in `uncounted`, and `peak_bytes` the values in `unsized`.
    """

    parameters: int
    parameter_bytes: int
    flops: Amount
    peak_bytes: Amount
    peak_node: str | None
    bounds: dict[str, int]
    nodes: list[NodeCost]
    ops: list[OpCost]
    uncounted: list[UncountedNode]
    unsized: list[str]


@dataclass(frozen=True)
class NodeTime:
    """What one node took in one run.

    The nodes of a fused region run together, so the last of them has the time of
    them all. `region` is None for a node that ran alone, and `unfused_because`
    then says why.
    """

    node: str
    op: str
    kernel: str
    seconds: float
    region: int | None
    unfused_because: str


@dataclass(frozen=True)
class PortInfo:
    """An input or an output of an op. Ports with one `type_variable` have one type."""

    name: str
    arity: Arity
    types: str
    type_variable: str | None
    min_count: int


@dataclass(frozen=True)
class AttrInfo:
    """An attribute of an op. `kind` is spelled as in `REG_OP`: "Int", "ListFloat"."""

    name: str
    kind: str
    required: bool
    default: object
    allowed: tuple[object, ...]


@dataclass(frozen=True)
class OpInfo:
    """An op at one version of its domain."""

    domain: str
    name: str
    doc: str
    inputs: tuple[PortInfo, ...]
    outputs: tuple[PortInfo, ...]
    attrs: tuple[AttrInfo, ...]
    subgraphs: tuple[str, ...]
    equation: str
    examples: tuple[str, ...]
    kernels: tuple[str, ...]
    replaced_by: str | None
    traits: tuple[str, ...]
    flops: str


@dataclass(frozen=True)
class OpCheck:
    """What `opcheck` found for one op. `message` says why it did not pass."""

    op: str
    outcome: Literal["passed", "failed", "unchecked", "skipped"]
    message: str
    failing_case: str
    valid_cases: int
    invalid_cases: int
    kernels: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return self.outcome == "passed"
