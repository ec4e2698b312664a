"""One random call of each indexing op: most are valid, and some are not."""

from dataclasses import dataclass, field

import numpy as np
from draw import COMPLEX, FLOAT8, FLOATS, INDEX_TYPES, INTEGERS, REALS


@dataclass
class Case:
    op: str
    inputs: list
    attrs: dict = field(default_factory=dict)
    version: int | None = None
    # What is unusual about it, where the inputs do not show that at a glance.
    traits: set = field(default_factory=set)


def index_depth(draw, rank):
    return 0 if draw.chance(0.03) or rank == 0 else draw.integer(1, rank)


def gather_nd_inputs(draw, dtype, index_type, batch_dims=0, **odds):
    shape = draw.shape(batch_dims + 1, 4)
    depth = index_depth(draw, len(shape) - batch_dims)
    sizes = shape[batch_dims : batch_dims + depth]
    if draw.chance(0.03):
        sizes = [*shape[batch_dims:], 1]
    batch = draw.spoiled(shape[:batch_dims], 0.1) if batch_dims else []
    indices = draw.tuples(batch + draw.shape(0, 2), sizes, index_type, **odds)
    return [draw.elements(shape, dtype), indices]


def scatter_nd_inputs(draw, dtype, index_type, **odds):
    shape = draw.shape(1, 4)
    depth = index_depth(draw, len(shape))
    lookups = draw.shape(0 if draw.chance(0.2) else 1, 2)
    return [
        draw.elements(shape, dtype),
        draw.tuples(lookups, shape[:depth], index_type, **odds),
        draw.elements(draw.spoiled(lookups + shape[depth:]), dtype),
    ]


def elements_inputs(draw, dtype, with_updates):
    shape = draw.shape(1, 4)
    axis = draw.axis(len(shape))
    lookups = [draw.integer(0, size) if draw.chance(0.1) else size for size in shape]
    lookups[axis] = draw.integer(0, 6)
    lookups = draw.spoiled(lookups)
    inputs = [
        draw.elements(shape, dtype),
        draw.indices(lookups, shape[axis], draw.choice(INDEX_TYPES)),
    ]
    if with_updates:
        inputs.append(draw.elements(draw.spoiled(lookups), dtype))
    return inputs, len(shape) if draw.chance(0.02) else axis


# --- What ONNX Runtime runs. It has no complex kernels.

ONNX_TYPES = [*REALS, bool, object]


def onnx_type(draw, version):
    # bfloat16 came in 13.
    return draw.choice([t for t in ONNX_TYPES if version >= 13 or t is not FLOATS[1]])


def reduction_attrs(draw, version):
    names = ["none", "add", "mul", "min", "max"][: 5 if version >= 18 else 3]
    return {"reduction": draw.choice(names)} if version >= 16 else {}


def onnx_gather(draw, op):
    version = draw.choice([11, 13, 21])
    shape = draw.shape(1, 4)
    axis = draw.axis(len(shape))
    inputs = [
        draw.elements(shape, onnx_type(draw, version)),
        draw.indices(draw.shape(0, 3), shape[axis], draw.choice(INDEX_TYPES)),
    ]
    return Case(
        op, inputs, {"axis": len(shape) if draw.chance(0.02) else axis}, version
    )


def onnx_gather_nd(draw, op):
    version = draw.choice([11, 12, 13, 21])
    attrs = {"batch_dims": draw.choice([0, 0, 1, 2])} if version >= 12 else {}
    index_type = "int32" if draw.chance(0.02) else "int64"
    inputs = gather_nd_inputs(draw, onnx_type(draw, version), index_type, **attrs)
    return Case(op, inputs, attrs, version)


def onnx_scatter_nd(draw, op):
    version = draw.choice([11, 13, 16, 18, 21])
    inputs = scatter_nd_inputs(draw, onnx_type(draw, version), "int64")
    return Case(op, inputs, reduction_attrs(draw, version), version)


def onnx_elements(draw, op):
    version = draw.choice([9, 10] if op == "Scatter" else [11, 13, 16, 18, 21])
    inputs, axis = elements_inputs(draw, onnx_type(draw, version), "Scatter" in op)
    attrs = reduction_attrs(draw, version) if "Scatter" in op else {}
    return Case(op, inputs, {"axis": axis, **attrs}, version)


def ge_elements(draw, op):
    inputs, axis = elements_inputs(draw, draw.choice(ONNX_TYPES), "Scatter" in op)
    attrs = (
        {"axis": axis, **reduction_attrs(draw, 18)}
        if "Scatter" in op
        else {"dim": axis}
    )
    return Case(op, inputs, {"negative_index_support": True, **attrs})


def onnx_tensor_scatter(draw, op):
    shape = draw.shape(2, 4)
    axis = 0 if draw.chance(0.02) else draw.integer(1, len(shape) - 1)
    update = list(shape)
    update[axis] = draw.integer(0, shape[axis])
    mode = draw.choice(["linear", "circular"])
    starts = shape[axis] - update[axis] + 1 if mode == "linear" else 3 * shape[axis]
    dtype = draw.choice(ONNX_TYPES)
    inputs = [draw.elements(shape, dtype), draw.elements(draw.spoiled(update), dtype)]
    if draw.chance(0.8):
        inputs.append(
            draw.indices(draw.spoiled(shape[:1]), starts, "int64", negative=0.05)
        )
    axis -= len(shape) * draw.chance(0.5)
    return Case(op, inputs, {"axis": axis, "mode": mode}, 24)


# --- What TensorFlow runs.

TF_TYPES = [*REALS, *COMPLEX, bool, object]
TF_ODDS = {"negative": 0.05}


def policy_attrs(draw):
    policies = ["", "", "DEFAULT", "ERROR", "IGNORE", "IGNORE"]
    return {
        "bad_indices_policy": "ignore" if draw.chance(0.01) else draw.choice(policies)
    }


def tf_gather(draw, op):
    shape = draw.shape(1, 4)
    axis = draw.integer(0, len(shape) - 1) if op == "GatherV2" else 0
    batch_dims = draw.integer(0, axis) if draw.chance(0.6) else 0
    lookups = draw.spoiled(shape[:batch_dims]) + draw.shape(0, 2)
    index_type = draw.choice(INDEX_TYPES + ["int16"] * (op == "GatherV2"))
    inputs = [
        draw.elements(shape, draw.choice(TF_TYPES + FLOAT8)),
        draw.indices(lookups, shape[axis], index_type, **TF_ODDS),
    ]
    if op == "Gather":
        return Case(op, inputs)
    axis = draw.choice([axis, axis - len(shape)] * 20 + [len(shape)])
    if 0 < batch_dims < len(lookups) and draw.chance(0.3):
        batch_dims -= len(lookups)
    inputs.append(np.array(axis, draw.choice(INDEX_TYPES)))
    return Case(op, inputs, {"batch_dims": batch_dims})


def tf_gather_nd(draw, op):
    dtype, index_type = (
        draw.choice(TF_TYPES + FLOAT8),
        draw.choice([*INDEX_TYPES, "int16"]),
    )
    return Case(
        op, gather_nd_inputs(draw, dtype, index_type, **TF_ODDS), policy_attrs(draw)
    )


def tf_scatter(draw, op):
    types = TF_TYPES if op.endswith(("Nd", "Update")) else REALS + COMPLEX
    if op.endswith(("Min", "Max")):
        types = REALS
    data, indices, updates = scatter_nd_inputs(
        draw, draw.choice(types), draw.choice(INDEX_TYPES), **TF_ODDS
    )
    inputs = [data, indices, updates]
    if op == "ScatterNd":
        inputs = [indices, updates, np.array(data.shape, indices.dtype)]
    return Case(op, inputs, policy_attrs(draw))


def ragged_parts(draw, traits):
    nested = draw.nested_splits(draw.integer(1, 3), draw.choice(INDEX_TYPES))
    shape = [int(nested[-1][-1]), *draw.shape(0, 2)]
    level = draw.choice(nested)
    if draw.chance(0.1):
        level[draw.integer(0, len(level) - 1)] += draw.choice([-9, -1, 1, 90])
        traits.add("altered splits")
    return nested, draw.elements(shape, draw.choice(TF_TYPES))


def tf_ragged_gather(draw, op):
    traits = set()
    nested, values = ragged_parts(draw, traits)
    indices = draw.indices(
        draw.shape(0, 3), len(nested[0]) - 1, draw.choice(INDEX_TYPES), **TF_ODDS
    )
    attrs = {"OUTPUT_RAGGED_RANK": len(nested) + indices.ndim - 1}
    return Case(op, [nested, values, indices], attrs, traits=traits)


def tf_ragged_range(draw, op):
    dtype = np.dtype(draw.choice([*INDEX_TYPES, "float32", "float64"]))
    rows = draw.integer(0, 5)
    inputs = []
    for scale in (20, 20, 4):
        shape = [] if draw.chance(0.3) else draw.spoiled([rows], 0.02)
        magnitudes = draw.rng.uniform(0.2 if draw.chance(0.3) else 1, scale, shape)
        inputs.append(np.asarray(magnitudes * draw.rng.choice([-1, 1], shape), dtype))
    if dtype.kind == "f" and inputs[1].size and draw.chance(0.05):
        inputs[1].flat[0] = draw.choice([np.nan, np.inf, -np.inf])
    return Case(op, inputs, {"Tsplits": draw.choice(INDEX_TYPES)})


def row_ids(splits):
    return np.repeat(np.arange(len(splits) - 1), np.diff(splits)).astype(splits.dtype)


def tf_ragged_to_tensor(draw, op):
    nested = draw.nested_splits(draw.integer(1, 3), draw.choice(INDEX_TYPES))
    inner, dtype = draw.shape(0, 2), draw.choice(TF_TYPES)
    values = draw.elements([int(nested[-1][-1]), *inner], dtype)
    shape = [draw.choice([-1, draw.integer(0, 6)]) for _ in range(len(nested) + 1)]
    shape += [draw.choice([-1, size]) for size in inner]
    shape = -1 if draw.chance(0.3) else draw.spoiled(shape)
    default = [draw.choice([1, size]) for size in inner[draw.integer(0, len(inner)) :]]
    partitions, types = nested, ["ROW_SPLITS"] * len(nested)
    if draw.chance(0.4):
        rows = np.array(len(nested[0]) - 1, nested[0].dtype)
        partitions = [rows, *map(row_ids, nested)]
        types = ["FIRST_DIM_SIZE"] + ["VALUE_ROWIDS"] * len(nested)
    if draw.chance(0.02):
        types[-1] = "ROW_LENGTHS"
    inputs = [
        np.array(shape, draw.choice(INDEX_TYPES)),
        values,
        draw.elements(draw.spoiled(default), dtype),
        partitions,
    ]
    return Case(op, inputs, {"row_partition_types": types})


def tf_ragged_to_sparse(draw, op):
    traits = set()
    return Case(op, list(ragged_parts(draw, traits)), traits=traits)


def segment_data(draw, op, shape):
    types = REALS + COMPLEX * op.endswith(("Sum", "Prod"))
    if op.startswith("Sparse"):
        types = REALS if "Sum" in op else FLOATS
    dtype = np.dtype(draw.choice(types))
    if op.startswith("Unsorted") or op.endswith(("Min", "Max")):
        return draw.elements(shape, dtype)
    # TensorFlow reduces these in an order of its own, so no step may round.
    if "Prod" in op:
        return draw.rng.choice([1, 1, 1, 2], shape).astype(dtype)
    return draw.rng.integers(0, 4, shape).astype(dtype)


def tf_unsorted_segment(draw, op):
    lookups, count = draw.shape(0, 2), draw.integer(0, 6)
    ids = draw.indices(lookups, count, draw.choice(INDEX_TYPES), negative=0.2)
    if draw.chance(0.4):
        ids = np.sort(ids, None).reshape(lookups)
    data = segment_data(draw, op, draw.spoiled(lookups) + draw.shape(0, 2))
    return Case(op, [data, ids, np.array(count, draw.choice(INDEX_TYPES))])


def tf_sorted_segment(draw, op):
    ids = row_ids(draw.splits(draw.integer(0, 6), draw.choice(INDEX_TYPES)))
    if ids.size and draw.chance(0.1):
        ids[draw.integer(0, ids.size - 1)] += draw.choice([-9, -1, 2])
    lookups = draw.spoiled([ids.size])
    if not op.startswith("Sparse"):
        return Case(op, [segment_data(draw, op, lookups + draw.shape(0, 2)), ids])
    data = segment_data(draw, op, draw.shape(1, 3))
    indices = draw.indices(lookups, len(data), draw.choice(INDEX_TYPES), **TF_ODDS)
    count = np.array(ids.max(initial=0) + draw.choice([0, 1, 1, 1, 4]), "int32")
    return Case(op, [data, indices, ids] + [count] * op.endswith("Segments"))


# --- What Paddle runs.


def paddle_gather_nd(draw, op):
    dtype = draw.choice([*INTEGERS[:5], "float32", "float64", *COMPLEX, bool])
    return Case(op, gather_nd_inputs(draw, dtype, draw.choice(INDEX_TYPES)))


def paddle_scatter(draw, op):
    dtype = draw.choice(["uint8", "int32", "int64", "float32", "float64"])
    inputs = scatter_nd_inputs(draw, dtype, draw.choice(INDEX_TYPES))
    if op == "scatter_nd":
        return Case(op, inputs[1:], {"shape": list(inputs[0].shape)})
    return Case(op, inputs)


# By opforge's domain and op: the peer that judges it, and what draws its cases.
GENERATORS = {
    ("ai.onnx", "Gather"): ("onnxruntime", onnx_gather),
    ("ai.onnx", "GatherND"): ("onnxruntime", onnx_gather_nd),
    ("ai.onnx", "GatherElements"): ("onnxruntime", onnx_elements),
    ("ai.onnx", "Scatter"): ("onnxruntime", onnx_elements),
    ("ai.onnx", "ScatterElements"): ("onnxruntime", onnx_elements),
    ("ai.onnx", "ScatterND"): ("onnxruntime", onnx_scatter_nd),
    ("ai.onnx", "TensorScatter"): ("onnxruntime", onnx_tensor_scatter),
    ("ge", "GatherElements"): ("onnxruntime", ge_elements),
    ("ge", "ScatterElements"): ("onnxruntime", ge_elements),
    ("ge", "Gather"): ("tensorflow", tf_gather),
    ("ge", "GatherV2"): ("tensorflow", tf_gather),
    ("ge", "GatherNd"): ("tensorflow", tf_gather_nd),
    ("ge", "ScatterNd"): ("tensorflow", tf_scatter),
    **{
        ("ge", family + reduction): ("tensorflow", tf_scatter)
        for family in ("TensorScatter", "ScatterNd")
        for reduction in ("Update", "Add", "Sub", "Min", "Max")
    },
    ("ge", "RaggedGather"): ("tensorflow", tf_ragged_gather),
    ("ge", "RaggedRange"): ("tensorflow", tf_ragged_range),
    ("ge", "RaggedTensorToTensor"): ("tensorflow", tf_ragged_to_tensor),
    ("ge", "RaggedTensorToSparse"): ("tensorflow", tf_ragged_to_sparse),
    **{
        ("ge", "UnsortedSegment" + reduction): ("tensorflow", tf_unsorted_segment)
        for reduction in ("Sum", "Prod", "Min", "Max")
    },
    **{
        ("ge", "Segment" + reduction): ("tensorflow", tf_sorted_segment)
        for reduction in ("Sum", "Prod", "Min", "Max", "Mean")
    },
    **{
        ("ge", "SparseSegment" + reduction + form): ("tensorflow", tf_sorted_segment)
        for reduction in ("Sum", "Mean", "SqrtN")
        for form in ("", "WithNumSegments")
    },
    ("paddle", "gather_nd"): ("paddle", paddle_gather_nd),
    ("paddle", "scatter_nd"): ("paddle", paddle_scatter),
    ("paddle", "scatter_nd_add"): ("paddle", paddle_scatter),
}
