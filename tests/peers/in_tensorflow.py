"""Runs a case in TensorFlow, and traces graphs."""

import numpy as np
import tensorflow as tf
from peer import flatten
from tensorflow.python.framework.convert_to_constants import (
    convert_variables_to_constants_v2,
)
from traced import PROGRAMS, Ragged

REFUSALS = (tf.errors.OpError, ValueError, TypeError, IndexError)

tf.config.threading.set_intra_op_parallelism_threads(1)
tf.config.threading.set_inter_op_parallelism_threads(1)

PORTS = {
    "Gather": "params indices",
    "GatherV2": "params indices axis",
    "GatherNd": "params indices",
    "ScatterNd": "indices updates shape",
    "RaggedGather": "params_nested_splits params_dense_values indices",
    "RaggedRange": "starts limits deltas",
    "RaggedTensorToTensor": "shape values default_value row_partition_tensors",
    "RaggedTensorToSparse": "rt_nested_splits rt_dense_values",
}


def to_tensor(value):
    if isinstance(value, Ragged):
        return tf.RaggedTensor.from_nested_row_splits(
            to_tensor(value.values), value.splits
        )
    if isinstance(value, list):
        return [to_tensor(item) for item in value]
    return tf.constant(value, tf.string if value.dtype == object else None, value.shape)


def to_array(tensor):
    if tensor.dtype != tf.string:
        return np.asarray(tensor.numpy())
    texts = [item.decode() for item in tf.reshape(tensor, [-1]).numpy()]
    return np.array(texts, object).reshape(tensor.shape)


def run(case):
    inputs = to_tensor(case.inputs)
    if case.op.startswith("ScatterNd") and case.op != "ScatterNd":
        variable = tf.Variable(inputs[0])
        getattr(tf.raw_ops, "Resource" + case.op)(
            ref=variable.handle, indices=inputs[1], updates=inputs[2], **case.attrs
        )
        return [to_array(variable.read_value())]
    ports = PORTS.get(case.op, "tensor indices updates").split()
    if "Segment" in case.op:
        ports = ["data", "indices", "segment_ids", "num_segments"]
        if not case.op.startswith("Sparse"):
            ports.remove("indices")
    result = getattr(tf.raw_ops, case.op)(**dict(zip(ports, inputs)), **case.attrs)
    return [to_array(tensor) for tensor in flatten(result)]


def spec_of(value, static):
    if not isinstance(value, Ragged):
        tensor = to_tensor(value)
        shape = tensor.shape if static else [None] * tensor.shape.rank
        return tf.TensorSpec(shape, tensor.dtype)
    tensor = to_tensor(value)
    shape = tensor.shape if static else [None] * tensor.shape.rank
    return tf.RaggedTensorSpec(
        shape, tensor.dtype, tensor.ragged_rank, tensor.row_splits.dtype
    )


latest = {}


def trace(name, inputs, options, static):
    """Gives the inputs' names and the GraphDef in both forms.

    It keeps the function for `run_traced`. The text form is of the frozen function, and so is the binary form where the
    function reads a variable.
    """
    program = PROGRAMS[name]
    specs = [spec_of(value, static) for value in inputs]
    if program.tuples and not static:
        # TensorFlow needs the index depth to know the result's rank.
        specs[1] = tf.TensorSpec(
            [*specs[1].shape[:-1], inputs[1].shape[-1]], specs[1].dtype
        )
    if program.reads_table:
        latest["table"] = tf.Variable(np.arange(30, dtype="float32").reshape(6, 5) - 9)
        options = {**options, "table": latest["table"]}
    function = tf.function(
        lambda *tensors: program.body(tf, *tensors, **options), autograph=False
    ).get_concrete_function(*specs)
    latest["function"] = function
    frozen = convert_variables_to_constants_v2(function).graph.as_graph_def()
    graph = frozen if function.variables else function.graph.as_graph_def()
    names = [each.op.name for each in function.inputs if each.dtype != tf.resource]
    return names, graph.SerializeToString(), str(frozen).encode()


def run_traced(inputs):
    result = latest["function"](*to_tensor(inputs))
    return [to_array(each) for each in tf.nest.flatten(result, expand_composites=True)]
