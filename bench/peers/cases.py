"""The workloads: what each computes, on which seeded inputs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]


@dataclass
class Case:
    """One operation, which each engine runs in its own way."""

    kind: str
    # The op that opforge runs, as "domain::name".
    op: str
    inputs: dict[str, Array]
    axis: int = 0
    batch_dims: int = 0
    reduction: str = "none"
    shape: Shape = ()
    # Whether the engine may overwrite `data`.
    in_place: bool = False
    splits: list[Array] = field(default_factory=list)


class Inputs:
    """Makes cases. Values are small whole numbers, so sums are exact in any order."""

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def values(self, shape: Shape, dtype: str = "float32") -> Array:
        return self.rng.integers(0, 4, shape, dtype=np.int8).astype(dtype)

    def indices(self, bound: int, shape: Shape, pattern: str = "uniform") -> Array:
        if pattern == "distinct":
            return self.rng.choice(bound, shape, replace=False)
        if pattern == "skewed":
            return (self.rng.zipf(1.2, shape) - 1) * 7919 % bound
        drawn = self.rng.integers(
            0, bound, shape, dtype="int32" if pattern == "int32" else "int64"
        )
        return np.sort(drawn) if pattern == "sorted" else drawn

    def tuples(self, bounds: Shape, count: int, pattern: str) -> Array:
        flat = self.indices(prod(bounds), (count,), pattern)
        return np.stack(np.unravel_index(flat, bounds), axis=-1).astype(flat.dtype)

    def row_splits(self, rows: int, mean: int) -> Array:
        return np.append(0, np.cumsum(self.rng.integers(0, 2 * mean + 1, rows)))

    def gather(
        self,
        shape: Shape,
        count: int,
        *,
        op: str = "Gather",
        axis: int = 0,
        batch_dims: int = 0,
        dtype: str = "float32",
        pattern: str = "uniform",
    ) -> Case:
        indices = self.indices(shape[axis], (*shape[:batch_dims], count), pattern)
        inputs = {"data": self.values(shape, dtype), "indices": indices}
        return Case("gather", op, inputs, axis=axis, batch_dims=batch_dims)

    def gather_nd(
        self, op: str, shape: Shape, depth: int, count: int, pattern: str = "uniform"
    ) -> Case:
        indices = self.tuples(shape[:depth], count, pattern)
        return Case("gather_nd", op, {"data": self.values(shape), "indices": indices})

    def scatter_nd(
        self,
        op: str,
        shape: Shape,
        depth: int,
        count: int,
        reduction: str = "none",
        *,
        dtype: str = "float32",
        pattern: str = "uniform",
    ) -> Case:
        inputs = {
            "data": self.values(shape, dtype),
            "indices": self.tuples(
                shape[:depth], count, "distinct" if reduction == "none" else pattern
            ),
            "updates": self.values((count, *shape[depth:]), dtype),
        }
        return Case("scatter_nd", op, inputs, reduction=reduction)

    def scatter_zeros(self, op: str, shape: Shape, depth: int, count: int) -> Case:
        inputs = self.scatter_nd(op, shape, depth, count, "add").inputs
        del inputs["data"]
        return Case("scatter_zeros", op, inputs, reduction="add", shape=shape)

    def gather_elements(self, op: str, shape: Shape, axis: int, count: int) -> Case:
        indices = self.indices(shape[axis], (*shape[:axis], count, *shape[axis + 1 :]))
        inputs = {"data": self.values(shape), "indices": indices}
        return Case("gather_elements", op, inputs, axis=axis)

    def scatter_elements(
        self, op: str, shape: Shape, axis: int, count: int, reduction: str = "none"
    ) -> Case:
        inputs = self.gather_elements(op, shape, axis, count).inputs
        if reduction == "none":
            order = self.rng.random(shape, dtype=np.float32).argsort(axis)
            inputs["indices"] = order.take(range(count), axis)
        inputs["updates"] = self.values(inputs["indices"].shape)
        return Case("scatter_elements", op, inputs, axis=axis, reduction=reduction)

    def cache_update(self, shape: Shape, length: int, in_place: bool = False) -> Case:
        inputs = {
            "data": self.values(shape, "float16"),
            "updates": self.values((*shape[:2], length, shape[3]), "float16"),
            "indices": self.indices(shape[2] - length + 1, shape[:1]),
        }
        return Case("cache_update", "TensorScatter", inputs, in_place=in_place)

    def ragged(self, name: str, rows: int, means: Shape, inner: Shape = ()) -> Case:
        splits = []
        for mean in means:
            splits.append(self.row_splits(rows, mean))
            rows = int(splits[-1][-1])
        inputs = {"data": self.values((rows, *inner), "int32")}
        return Case(name, f"ge::{name}", inputs, splits=splits)

    def ragged_gather(
        self, rows: int, means: Shape, count: int, pattern: str = "uniform"
    ) -> Case:
        case = self.ragged("RaggedGather", rows, means)
        case.inputs["indices"] = self.indices(rows, (count,), pattern)
        return case

    def ragged_range(self, rows: int, mean: int, dtype: str) -> Case:
        starts = self.indices(1000, (rows,))
        limits = starts + np.diff(self.row_splits(rows, mean))
        inputs = {"starts": starts, "limits": limits, "deltas": np.array(1)}
        typed = {name: array.astype(dtype) for name, array in inputs.items()}
        return Case("RaggedRange", "ge::RaggedRange", typed)


def _make(
    method: Callable[..., Case], *args: Any, **options: Any
) -> Callable[[Inputs], Case]:
    return lambda inputs: method(inputs, *args, **options)


_gather = partial(_make, Inputs.gather)
_gather_nd = partial(_make, Inputs.gather_nd)
_gather_elements = partial(_make, Inputs.gather_elements)
_scatter = partial(_make, Inputs.scatter_nd)
_scatter_zeros = partial(_make, Inputs.scatter_zeros)
_scatter_elements = partial(_make, Inputs.scatter_elements)
_cache = partial(_make, Inputs.cache_update)
_ragged = partial(_make, Inputs.ragged)

_TABLE = (200_000, 64)
_NODES = (30_000, 32)
_CACHE = (4, 8, 2048, 128)

WORKLOADS: dict[str, Callable[[Inputs], Case]] = {
    "Gather/10 elements": _gather((10,), 10),
    "Gather/64 KB": _gather((1000, 64), 256),
    "Gather/embeddings": _gather(_TABLE, 30_000),
    "Gather/sorted": _gather(_TABLE, 30_000, pattern="sorted"),
    "Gather/skewed": _gather(_TABLE, 30_000, pattern="skewed"),
    "Gather/1 GB": _gather((1_000_000, 256), 1_000_000),
    "Gather/1-byte items": _gather((50_000,), 500_000, dtype="uint8"),
    "Gather/2-byte items": _gather((50_000,), 500_000, dtype="float16"),
    "Gather/4-byte items, int32": _gather((50_000,), 500_000, pattern="int32"),
    "Gather/8-byte items": _gather((50_000,), 500_000, dtype="float64"),
    "Gather/16-byte items": _gather((50_000,), 500_000, dtype="complex128"),
    "Gather/3-byte rows": _gather((100_000, 3), 500_000, dtype="uint8"),
    "Gather/28-byte rows": _gather((100_000, 7), 200_000),
    "Gather/404-byte rows": _gather((100_000, 101), 20_000),
    "Gather/columns": _gather((2000, 1000), 300, axis=1),
    "Gather/channels": _gather((300_000, 4), 3, axis=1),
    "ge::Gather/int32": _gather(
        (100_000, 16), 100_000, op="ge::Gather", pattern="int32"
    ),
    "ge::GatherV2/batches": _gather(
        (32, 4000, 8), 4000, op="ge::GatherV2", axis=1, batch_dims=1
    ),
    "GatherND/pixels": _gather_nd("GatherND", (1080, 1920, 3), 2, 300_000),
    "ge::GatherNd/int32": _gather_nd(
        "ge::GatherNd", (100, 100, 100), 3, 300_000, "int32"
    ),
    "paddle::gather_nd/sorted": _gather_nd(
        "paddle::gather_nd", (500, 500, 9), 2, 200_000, "sorted"
    ),
    "GatherElements/top-k": _gather_elements("GatherElements", (2000, 1000), 1, 200),
    "GatherElements/rows": _gather_elements("GatherElements", (4000, 128), 0, 4000),
    "ge::GatherElements/middle": _gather_elements(
        "ge::GatherElements", (64, 300, 30), 1, 300
    ),
    "ScatterND/10 elements": _scatter("ScatterND", (10,), 1, 3),
    "ScatterND/28-byte rows": _scatter("ScatterND", (300_000, 7), 1, 200_000),
    "ScatterND/add, skewed": _scatter(
        "ScatterND", _NODES, 1, 150_000, "add", pattern="skewed"
    ),
    "ScatterND/add, sorted": _scatter(
        "ScatterND", _NODES, 1, 150_000, "add", pattern="sorted"
    ),
    "ScatterND/add, float16": _scatter(
        "ScatterND", _NODES, 1, 100_000, "add", dtype="float16"
    ),
    "ScatterND/add, 1 GB": _scatter("ScatterND", (1_000_000, 256), 1, 200_000, "add"),
    "ScatterND/mul": _scatter("ScatterND", _NODES, 1, 100_000, "mul"),
    "ge::TensorScatterUpdate": _scatter(
        "ge::TensorScatterUpdate", (1000, 1000), 2, 300_000
    ),
    "ge::TensorScatterAdd/counts": _scatter(
        "ge::TensorScatterAdd",
        (10_000,),
        1,
        1_000_000,
        "add",
        dtype="int32",
        pattern="int32",
    ),
    "ge::TensorScatterSub": _scatter(
        "ge::TensorScatterSub", (30_000, 13), 1, 200_000, "sub"
    ),
    "ge::TensorScatterMin": _scatter(
        "ge::TensorScatterMin", (480, 640), 2, 500_000, "min"
    ),
    "ge::TensorScatterMax": _scatter("ge::TensorScatterMax", _NODES, 1, 150_000, "max"),
    "ge::ScatterNdUpdate": _scatter(
        "ge::ScatterNdUpdate", (200_000, 16), 1, 100_000, dtype="uint8"
    ),
    "ge::ScatterNdAdd": _scatter(
        "ge::ScatterNdAdd", (100_000, 3), 1, 400_000, "add", dtype="float64"
    ),
    "ge::ScatterNdSub": _scatter("ge::ScatterNdSub", (2000, 1024), 1, 4000, "sub"),
    "ge::ScatterNdMin": _scatter(
        "ge::ScatterNdMin", _NODES, 1, 100_000, "min", dtype="int32"
    ),
    "ge::ScatterNdMax": _scatter(
        "ge::ScatterNdMax", (5000,), 1, 500_000, "max", dtype="int64"
    ),
    "ge::ScatterNd/pillars": _scatter_zeros("ge::ScatterNd", (250, 250, 64), 2, 12_000),
    "paddle::scatter_nd": _scatter_zeros(
        "paddle::scatter_nd", (100, 100, 100), 3, 300_000
    ),
    "paddle::scatter_nd_add": _scatter(
        "paddle::scatter_nd_add", _NODES, 1, 150_000, "add"
    ),
    "Scatter/top-k": _scatter_elements("Scatter", (2000, 1000), 1, 100),
    "ScatterElements/permute": _scatter_elements(
        "ScatterElements", (1000, 500), 1, 500
    ),
    "ScatterElements/add rows": _scatter_elements(
        "ScatterElements", (4000, 64), 0, 16_000, "add"
    ),
    "ge::ScatterElements/max": _scatter_elements(
        "ge::ScatterElements", (64, 500), 1, 10_000, "max"
    ),
    "TensorScatter/prefill": _cache(_CACHE, 512),
    "TensorScatter/decode": _cache(_CACHE, 1),
    "TensorScatter/decode in place": _cache(_CACHE, 1, in_place=True),
    "ge::RaggedGather/10 elements": _make(Inputs.ragged_gather, 5, (2,), 5),
    "ge::RaggedGather/skewed": _make(
        Inputs.ragged_gather, 500_000, (10,), 100_000, "skewed"
    ),
    "ge::RaggedGather/3 levels": _make(
        Inputs.ragged_gather, 50_000, (3, 4, 5), 20_000, "int32"
    ),
    "ge::RaggedRange/short": _make(Inputs.ragged_range, 200_000, 5, "int32"),
    "ge::RaggedRange/long": _make(Inputs.ragged_range, 5000, 200, "int64"),
    "ge::RaggedRange/float": _make(Inputs.ragged_range, 50_000, 30, "float32"),
    "ge::RaggedTensorToTensor/tokens": _ragged("RaggedTensorToTensor", 50_000, (16,)),
    "ge::RaggedTensorToTensor/nested": _ragged(
        "RaggedTensorToTensor", 5000, (4, 6), (3,)
    ),
    "ge::RaggedTensorToSparse/tokens": _ragged("RaggedTensorToSparse", 50_000, (10,)),
    "ge::RaggedTensorToSparse/nested": _ragged(
        "RaggedTensorToSparse", 5000, (4, 6), (3,)
    ),
}
