"""Programs for tf.function to trace, each with a way to draw its inputs.

`inputs(draw, form)` takes from `form` all that a trace fixes: types, ranks and
options. Sizes and elements come from `draw`, so one trace runs on several.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from draw import INDEX_TYPES

TYPES = ["float32", "float32", "int64", "float16", "uint8", "complex64", bool, object]
NUMBERS = ["float32", "float64", "int32", "int64"]
ODDS = {"negative": 0.03, "bad": 0.1, "extremes": False}


@dataclass
class Ragged:
    values: np.ndarray
    splits: list

    def components(self):
        return [self.values, *self.splits]


@dataclass
class Program:
    body: Callable
    inputs: Callable
    # Whether the second input holds index tuples.
    tuples: bool = False
    # Whether it gets a variable of six rows, as the option `table`.
    reads_table: bool = False
    # Whether its floats may differ from TensorFlow's in their last bits.
    rounds: bool = False


def dims(draw, rank):
    return [draw.integer(1, 4) for _ in range(rank)]


def ragged(draw, form, depth=None, shortest=0):
    depth = depth or form.integer(1, 2)
    splits_type = form.choice(INDEX_TYPES)
    splits = draw.nested_splits(depth, splits_type, draw.integer(1, 5), shortest)
    shape = [int(splits[-1][-1]), *dims(form, form.integer(0, 1))]
    return Ragged(draw.elements(shape, form.choice(TYPES)), splits)


def gather_inputs(draw, form):
    shape = dims(draw, form.integer(1, 4))
    axis = form.integer(0, len(shape) - 1)
    batch_dims = form.integer(0, axis)
    lookups = shape[:batch_dims] + dims(draw, form.integer(0, 2))
    return [
        draw.elements(shape, form.choice(TYPES)),
        draw.indices(lookups, shape[axis], form.choice(INDEX_TYPES), **ODDS),
    ], {"axis": axis - len(shape) * form.chance(0.3), "batch_dims": batch_dims}


def gather_nd_inputs(draw, form):
    batch_dims = form.integer(0, 2)
    shape = dims(draw, form.integer(batch_dims + 1, 4))
    sizes = shape[batch_dims : form.integer(batch_dims + 1, len(shape))]
    lookups = shape[:batch_dims] + dims(draw, form.integer(0, 2))
    return [
        draw.elements(shape, form.choice(TYPES)),
        draw.tuples(lookups, sizes, form.choice(INDEX_TYPES), **ODDS),
    ], {"batch_dims": batch_dims}


def scatter_inputs(draw, form):
    shape, dtype = dims(draw, form.integer(1, 3)), form.choice(NUMBERS)
    depth, lookups = form.integer(1, len(shape)), dims(draw, form.integer(1, 2))
    return [
        draw.rng.integers(-9, 9, shape).astype(dtype),
        draw.tuples(lookups, shape[:depth], form.choice(INDEX_TYPES), **ODDS),
        draw.rng.integers(-9, 9, lookups + shape[depth:]).astype(dtype),
    ], {}


def ragged_rows_inputs(draw, form):
    data = ragged(draw, form)
    lookups, rows = dims(draw, form.integer(0, 3)), len(data.splits[0]) - 1
    return [data, draw.indices(lookups, rows, form.choice(INDEX_TYPES), **ODDS)], {}


def ragged_axis_inputs(draw, form):
    data = ragged(draw, form, shortest=2)
    axis = form.integer(1, len(data.splits))
    batch_dims = form.integer(0, 1)
    lookups = [len(data.splits[0]) - 1] * batch_dims + dims(draw, form.integer(1, 2))
    indices = draw.indices(lookups, 2, form.choice(INDEX_TYPES), negative=0, bad=0)
    return [data, indices], {"axis": axis, "batch_dims": batch_dims}


def ragged_indices_inputs(draw, form):
    if form.chance(0.5):
        data = ragged(draw, form, shortest=2)
        rows, splits_type = len(data.splits[0]) - 1, data.splits[0].dtype
    else:
        rows, splits_type = draw.integer(1, 4), "int64"
        data = draw.elements([rows, draw.integer(2, 4)], form.choice(TYPES))
    axis = form.integer(0, 1)
    splits = draw.splits(rows, splits_type)
    values = draw.indices(
        [splits[-1]], 2 if axis else rows, form.choice(INDEX_TYPES), negative=0, bad=0
    )
    options = {"axis": axis, "batch_dims": form.integer(0, axis)}
    return [data, Ragged(values, [splits])], options


def ragged_nd_inputs(draw, form):
    data = ragged(draw, form, shortest=2)
    sizes = [len(data.splits[0]) - 1] + [2] * form.integer(0, len(data.splits))
    lookups = dims(draw, form.integer(0, 2))
    return [
        data,
        draw.tuples(lookups, sizes, form.choice(INDEX_TYPES), negative=0, bad=0),
    ], {}


def row_splits_inputs(draw, form):
    (data, indices), _ = ragged_rows_inputs(draw, form)
    validate = form.chance(0.8)
    if validate and draw.chance(0.25):
        level = draw.choice(data.splits)
        level[draw.integer(0, len(level) - 1)] += draw.choice([-7, 1, 7])
    return [indices, *data.components()], {"validate": validate}


def gather_from_splits(tf, indices, values, *splits, validate):
    for level in reversed(splits):
        values = tf.RaggedTensor.from_row_splits(values, level, validate=validate)
    return tf.gather(values, indices)


def partition_inputs(draw, form):
    data = ragged(draw, form, depth=1)
    lengths = np.diff(data.splits[0])
    row_ids = np.repeat(np.arange(len(lengths)), lengths).astype(lengths.dtype)
    kind = form.choice(["row_splits", "row_lengths", "value_rowids"])
    partition = {"row_splits": data.splits[0], "row_lengths": lengths}.get(
        kind, row_ids
    )
    return [data.values, partition], {"kind": kind}


def partition_to_tensor(tf, values, partition, kind):
    return getattr(tf.RaggedTensor, "from_" + kind)(values, partition).to_tensor()


def to_tensor_inputs(draw, form):
    data = ragged(draw, form)
    shape = [
        form.choice([None, form.integer(1, 5)]) for _ in range(len(data.splits) + 1)
    ]
    shape += [None] * (data.values.ndim - 1)
    default = draw.elements([], data.values.dtype)
    return [data, default], {"shape": form.choice([None, shape])}


def range_inputs(draw, form):
    rows, dtype = draw.integer(0, 4), form.choice(NUMBERS)
    return [
        np.asarray(draw.rng.uniform(-3, 9, [rows] * form.chance(0.7)), dtype)
        for _ in range(form.integer(1, 3))
    ], {"row_splits_dtype": form.choice(INDEX_TYPES)}


def subscript_inputs(draw, form):
    """A bound of "n" stands for a tensor."""
    rank, items = form.integer(1, 4), []
    for _ in range(form.integer(1, rank)):
        start, stop = (form.choice([None, "n", form.integer(-6, 6)]) for _ in range(2))
        step = form.choice([None, None, 2, -1, -2])
        items.append(
            form.choice([(start, stop, step)] * 2 + ["n", form.integer(-2, 1)])
        )
    for extra in (None, None, Ellipsis):
        if form.chance(0.4):
            items.insert(form.integer(0, len(items)), extra)
    data = draw.elements(dims(draw, rank), form.choice(TYPES))
    return [data, np.array(draw.integer(-5, 4), "int32")], {"items": items}


def subscript(tf, data, n, items):
    def fill(item):
        if isinstance(item, tuple):
            return slice(*map(fill, item))
        return n if item == "n" else item

    return data[tuple(map(fill, items))]


def pair_inputs(draw, form):
    shape, dtype = dims(draw, 2), form.choice(NUMBERS)
    divisors = draw.rng.choice([-4, -3, -1, 2, 5], shape)
    return [draw.rng.integers(-9, 9, shape).astype(dtype), divisors.astype(dtype)], {}


def helper_ops(tf, a, b):
    nested = tf.function(lambda x: (tf.abs(x), -x), autograph=False)
    return [
        a // b,
        a % b,
        *nested(a),
        tf.cond(a[0, 0] > 0, lambda: a[1:], lambda: tf.concat([a, b], 0)),
        tf.compat.v1.where(a[:, 0] != b[:, 0], a, tf.zeros_like(a)),
        tf.where(~(a <= b) & (a >= -3) | (a < -7), tf.ones_like(a), tf.minimum(a, b)),
        tf.where(a > b),
        tf.reduce_sum(a, [], keepdims=True) + tf.reduce_min(a, -1, keepdims=True),
        tf.reduce_any(a > 5, 0),
        tf.math.cumprod(b, 1, exclusive=True, reverse=True),
        tf.slice(a, [0, 1], [1, -1]),
        tf.squeeze(tf.expand_dims(a, -1), [2]),
        tf.unstack(tf.stack([a, b], -1), axis=-1)[1],
        tf.broadcast_to(a[0], tf.shape(a, tf.int64)),
        tf.raw_ops.Rank(input=a),
    ]


def float_range_inputs(draw, form):
    dtype = form.choice(["float16", "float32", "float32", "float64"])
    start, delta = draw.choice([0, 0.3, -1]), draw.choice([0.01, 0.1, 0.3, -0.7])
    limit = start + delta * draw.integer(0, 100)
    return [np.array(each, dtype) for each in (start, limit, delta)], {}


def slice_inputs(draw, form):
    shape = dims(draw, 2)
    begin = [draw.integer(-draw.chance(0.3), size - 1) for size in shape]
    sizes = [draw.choice([-1, 0, 1]) for _ in shape]
    data = draw.elements(shape, form.choice(TYPES))
    return [data, np.int32(begin), np.int32(sizes)], {}


def ragged_numbers(draw, form, depth=None, types=NUMBERS):
    data = ragged(draw, form, depth)
    data.values = draw.rng.integers(-3, 4, data.values.shape).astype(form.choice(types))
    return data


def reduction_inputs(draw, form):
    data = ragged_numbers(draw, form)
    axis = form.integer(0, len(data.splits) + data.values.ndim - 1)
    axis = form.choice([axis, axis, axis, [0, 1], None])
    return [data], {"axis": axis, "keepdims": form.chance(0.3)}


def ragged_reductions(tf, data, **options):
    reductions = tf.reduce_sum, tf.reduce_prod, tf.reduce_min, tf.reduce_max
    return [
        *(reduce(data, **options) for reduce in (*reductions, tf.reduce_mean)),
        tf.reduce_any(data > 0, **options),
        tf.reduce_all(data > 0, **options),
    ]


def float_rows_inputs(draw, form):
    splits = draw.splits(draw.integer(1, 5), form.choice(INDEX_TYPES))
    return [Ragged(draw.rng.normal(size=splits[-1]).astype("float32"), [splits])], {}


def ragged_masks(tf, data):
    return [
        tf.ragged.boolean_mask(data, data > 0),
        tf.ragged.boolean_mask(data, data.row_lengths() > 1),
        tf.ragged.boolean_mask(data.to_tensor(), tf.sequence_mask(data.row_lengths())),
        tf.where(data > 0, data, -data),
        tf.concat([data, data], 1),
    ]


def ragged_statistics(tf, data):
    return [
        data - tf.reduce_mean(data, 1, keepdims=True),
        tf.math.reduce_variance(data, 1),
        tf.nn.softmax(data),
        tf.math.rsqrt(tf.math.log(tf.square(data) + 2)),
    ]


def bag_inputs(draw, form):
    splits = draw.splits(draw.integer(1, 5))
    ids = draw.indices([splits[-1]], 6, form.choice(INDEX_TYPES), **ODDS)
    weights = draw.rng.uniform(0.5, 2, ids.shape).astype("float32")
    options = {"combiner": form.choice(["sum", "mean", "sqrtn"])}
    return [Ragged(ids, [splits]), weights], options


def embedding_bags(tf, ids, weights, table, combiner):
    lookup = tf.nn.embedding_lookup_sparse
    return [
        lookup(table, ids, None, combiner),
        lookup(table, ids.to_sparse(), None, combiner, max_norm=9.0),
        lookup(table, ids, ids.with_values(weights), combiner),
        tf.reduce_mean(tf.nn.embedding_lookup(table, ids), 1),
    ]


def call(name):
    return lambda tf, *inputs, **options: getattr(tf, name)(*inputs, **options)


def scatter_nd(tf, data, indices, updates):
    return tf.scatter_nd(indices, updates, tf.shape(data, indices.dtype))


PROGRAMS = {
    "gather": Program(call("gather"), gather_inputs),
    "gather_nd": Program(call("gather_nd"), gather_nd_inputs, tuples=True),
    "scatter_nd": Program(scatter_nd, scatter_inputs, tuples=True),
    **{
        f"tensor_scatter_nd_{name}": Program(
            call(f"tensor_scatter_nd_{name}"), scatter_inputs
        )
        for name in ("update", "add", "sub", "min", "max")
    },
    "gather_ragged_rows": Program(call("gather"), ragged_rows_inputs),
    "gather_ragged_axis": Program(call("gather"), ragged_axis_inputs),
    "gather_ragged_indices": Program(call("gather"), ragged_indices_inputs),
    "gather_nd_ragged": Program(call("gather_nd"), ragged_nd_inputs, tuples=True),
    "gather_from_row_splits": Program(gather_from_splits, row_splits_inputs),
    "partition_to_tensor": Program(partition_to_tensor, partition_inputs),
    "to_tensor": Program(
        lambda tf, data, default, shape: data.to_tensor(default, shape=shape),
        to_tensor_inputs,
    ),
    "ragged_range": Program(
        lambda tf, *inputs, **options: tf.ragged.range(*inputs, **options), range_inputs
    ),
    "ragged_reductions": Program(ragged_reductions, reduction_inputs),
    "ragged_masks": Program(ragged_masks, float_rows_inputs),
    "ragged_statistics": Program(ragged_statistics, float_rows_inputs, rounds=True),
    "embedding_bags": Program(
        embedding_bags, bag_inputs, reads_table=True, rounds=True
    ),
    "float_range": Program(call("range"), float_range_inputs),
    "slice": Program(
        lambda tf, data, *bounds: tf.slice(data, *(tf.reshape(b, [2]) for b in bounds)),
        slice_inputs,
    ),
    "subscript": Program(subscript, subscript_inputs),
    "helper_ops": Program(helper_ops, pair_inputs),
}
