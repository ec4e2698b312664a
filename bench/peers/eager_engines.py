"""The engines that run a case as a function call; see graph_engines.py.

Inputs become the engine's own tensors before the clock starts.
"""

from functools import cache
from typing import Any

import numpy as np
from cases import Array, Case
from graph_engines import Call


def _coordinates(case: Case) -> tuple[Array, ...]:
    """The case's indices, as one index array for each axis that they address."""
    indices = case.inputs["indices"]
    if case.kind == "cache_update":
        batch, head, step = np.ix_(*map(range, case.inputs["updates"].shape[:3]))
        return batch, head, step + indices[batch]
    if case.kind.endswith("elements"):
        own = np.indices(indices.shape, sparse=True)
        return (*own[: case.axis], indices, *own[case.axis + 1 :])
    if case.batch_dims:
        return (*np.indices(indices.shape, sparse=True)[: case.batch_dims], indices)
    return tuple(np.ascontiguousarray(indices.T))


def _ports(case: Case, convert: Any) -> list[Any]:
    names = ("data", "indices", "updates")
    return [
        convert(case.inputs[name]) if name in case.inputs else None for name in names
    ]


def numpy(case: Case, threads: int) -> Call | None:
    if case.kind.startswith("Ragged"):
        return None
    data, indices, updates = _ports(case, np.asarray)
    if case.kind == "gather" and not case.batch_dims:
        return lambda: data.take(indices, case.axis)
    where = _coordinates(case)
    if updates is None:
        return lambda: data[where]
    functions: dict[str, Any] = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
    functions |= {"min": np.minimum, "max": np.maximum}

    def scatter() -> Any:
        if data is None:
            out = np.zeros(case.shape, updates.dtype)
        else:
            out = data if case.in_place else data.copy()
        if case.reduction == "none":
            out[where] = updates
        else:
            functions[case.reduction].at(out, where, updates)
        return out

    return scatter


def torch(case: Case, threads: int) -> Call | None:
    import torch

    if case.kind.startswith("Ragged"):
        return None
    torch.set_num_threads(threads)
    data, indices, updates = _ports(case, torch.tensor)
    axis = case.axis
    if case.kind == "gather" and not case.batch_dims:
        return lambda: data.index_select(axis, indices)
    if case.kind == "gather_elements":
        return lambda: data.gather(axis, indices)
    where = tuple(map(torch.tensor, _coordinates(case)))
    if updates is None:
        return lambda: data[where]
    if data is None:
        return lambda: updates.new_zeros(case.shape).index_put_(
            where, updates, accumulate=True
        )
    if case.in_place:
        return lambda: data.index_put_(where, updates)
    if case.reduction == "none":
        if case.kind == "scatter_elements":
            return lambda: data.scatter(axis, indices, updates)
        return lambda: data.index_put(where, updates)
    flat = data
    if case.kind == "scatter_nd":
        # It reduces along one axis only, so the tuples become row numbers.
        rows = np.ravel_multi_index(_coordinates(case), data.shape[: len(where)])
        flat = data.flatten(0, len(where) - 1)
        indices = torch.tensor(rows).view(-1, *[1] * (flat.ndim - 1)).expand_as(updates)
    updates = -updates if case.reduction == "sub" else updates
    name = {"mul": "prod", "min": "amin", "max": "amax"}.get(case.reduction, "sum")
    return lambda: flat.scatter_reduce(axis, indices, updates, name)


@cache
def _tensorflow(threads: int) -> Any:
    import tensorflow

    tensorflow.config.threading.set_intra_op_parallelism_threads(threads)
    return tensorflow


def tensorflow(case: Case, threads: int) -> Call | None:
    tf = _tensorflow(threads)
    ops = tf.raw_ops
    data, indices, updates = _ports(case, tf.constant)
    splits = [tf.constant(level) for level in case.splits]
    match case.kind:
        case "gather":
            axis = tf.constant(case.axis)
            return lambda: ops.GatherV2(
                params=data, indices=indices, axis=axis, batch_dims=case.batch_dims
            )
        case "gather_nd":
            return lambda: ops.GatherNd(params=data, indices=indices)
        case "scatter_zeros":
            shape = tf.constant(case.shape, indices.dtype)
            return lambda: ops.ScatterNd(indices=indices, updates=updates, shape=shape)
        case "scatter_nd" if case.reduction != "mul":
            scatter = getattr(
                ops, "TensorScatter" + case.reduction.replace("none", "update").title()
            )
            return lambda: scatter(tensor=data, indices=indices, updates=updates)
        case "RaggedGather":
            return lambda: ops.RaggedGather(
                params_nested_splits=splits,
                params_dense_values=data,
                indices=indices,
                OUTPUT_RAGGED_RANK=len(splits),
            )[1]
        case "RaggedRange":
            bounds = {name: tf.constant(array) for name, array in case.inputs.items()}
            return lambda: ops.RaggedRange(**bounds)[1]
        case "RaggedTensorToSparse":
            return lambda: ops.RaggedTensorToSparse(
                rt_nested_splits=splits, rt_dense_values=data
            )[0]
        case "RaggedTensorToTensor":
            shape, fill = tf.constant(-1, tf.int64), tf.zeros((), data.dtype)
            return lambda: ops.RaggedTensorToTensor(
                shape=shape,
                values=data,
                default_value=fill,
                row_partition_tensors=splits,
                row_partition_types=["ROW_SPLITS"] * len(splits),
            )
    return None


def paddle(case: Case, threads: int) -> Call | None:
    import paddle

    paddle.base.core.set_num_threads(threads)
    data, indices, updates = _ports(case, paddle.to_tensor)
    match case.kind:
        case "gather" if not case.batch_dims:
            return lambda: paddle.gather(data, indices, case.axis)
        case "gather_nd":
            return lambda: paddle.gather_nd(data, indices)
        case "gather_elements":
            return lambda: paddle.take_along_axis(
                data, indices, case.axis, broadcast=False
            )
        case "scatter_zeros":
            return lambda: paddle.scatter_nd(indices, updates, case.shape)
        case "scatter_nd" if case.reduction == "add":
            return lambda: paddle.scatter_nd_add(data, indices, updates)
        case "scatter_elements":
            name = {"none": "assign", "max": "amax"}.get(case.reduction, case.reduction)
            return lambda: paddle.put_along_axis(
                data, indices, updates, case.axis, name, broadcast=False
            )
    return None


def pyarrow(case: Case, threads: int) -> Call | None:
    import pyarrow

    if case.kind not in ("gather", "RaggedGather") or case.axis:
        return None
    data = case.inputs["data"]
    table, indices = pyarrow.array(data.ravel()), pyarrow.array(case.inputs["indices"])
    if data.ndim > 1:
        table = pyarrow.FixedSizeListArray.from_arrays(table, data[0].size)
    for level in reversed(case.splits):
        table = pyarrow.LargeListArray.from_arrays(level, table)

    def take() -> Any:
        picked = table.take(indices)
        while hasattr(picked, "values"):
            picked = picked.values
        return picked

    return take
