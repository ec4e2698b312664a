from collections.abc import Iterable, Mapping
from inspect import Signature
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike, NDArray

from opforge._records import Inference, NodeInfo, NodeTime, OpCheck, OpInfo, ValueInfo

class SupportsDLPack(Protocol):
    def __dlpack__(self) -> object: ...

Array: TypeAlias = NDArray[Any]
Input: TypeAlias = ArrayLike | SupportsDLPack
Buffer: TypeAlias = Array | SupportsDLPack
# Whether to freeze defaults, and whether to trust axis formulas.
Claims: TypeAlias = tuple[bool, bool]

__version__: str

class Graph:
    @property
    def name(self) -> str: ...
    @property
    def inputs(self) -> list[ValueInfo]: ...
    @property
    def outputs(self) -> list[ValueInfo]: ...
    @property
    def nodes(self) -> list[NodeInfo]: ...
    def infer(self, dims: Mapping[str, int] | None = None) -> Inference: ...

class Session:
    def __init__(
        self,
        graph: Graph,
        threads: int = 0,
        *,
        cache_bytes: int = ...,
        fuse: bool = True,
    ) -> None: ...
    def run(
        self,
        inputs: Mapping[str, Input],
        *,
        donate: str | Iterable[str] | None = None,
        out: Mapping[str, Buffer] | None = None,
    ) -> dict[str, Any]: ...
    def profile(
        self,
        inputs: Mapping[str, Input],
        *,
        donate: str | Iterable[str] | None = None,
        out: Mapping[str, Buffer] | None = None,
    ) -> list[NodeTime]: ...
    def release_cache(self) -> None: ...

class OpFunction:
    __name__: str
    __signature__: Signature
    def __init__(self, domain: str, name: str, version: int | None) -> None: ...
    def __call__(self, *inputs: Any, **named: Any) -> Any: ...
    @property
    def info(self) -> OpInfo: ...

def load(source: bytes, is_path: bool, verify: bool, claims: Claims, /) -> Graph: ...
def save(graph: Graph, path: bytes | None, format: str | None) -> bytes: ...
def infer_shapes(
    model: bytes, dims: Mapping[str, int] | None, strict: bool, claims: Claims
) -> bytes: ...
def load_plugin(path: bytes, /) -> None: ...
def declare_op(
    domain: str,
    name: str,
    inputs: list[tuple[str, str, int]],
    outputs: list[tuple[str, str, int]],
    variables: list[tuple[str, list[Any]]],
    attrs: list[tuple[str, str, object]],
    equation: str,
    doc: str,
    examples: list[str],
    traits: list[str],
    /,
) -> None: ...
def opcheck(
    pattern: str, seed: int, cases: int, version: int | None, tolerance: float, /
) -> list[OpCheck]: ...
def simplify(
    model: bytes,
    dims: Mapping[str, int] | None,
    max_folded_bytes: int | None,
    skip: list[str],
    trust_axis_names: bool,
    store_shapes: bool,
    claims: Claims,
) -> bytes: ...
def op_names() -> list[tuple[str, str]]: ...
def set_threads(threads: int) -> None: ...
def release_cache() -> None: ...
