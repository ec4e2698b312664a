"""The deliberate differences, by their names in docs/differences.md.

Each takes the case, opforge's outcome and the peer's, and is as narrow as it can
be: both the inputs and the way in which the outcomes differ must fit.
"""

import ml_dtypes
import numpy as np
from peer import same_array


def only_peer_refuses(ours, theirs, *reasons):
    return (
        ours.kind == "gave"
        and theirs.kind == "refused"
        and any(reason in theirs.value for reason in reasons)
    )


def only_we_refuse(ours, theirs, reason):
    return ours.kind == "refused" and theirs.kind == "gave" and reason in ours.value


def indices_of(case):
    return case.inputs[0 if case.op in ("ScatterNd", "scatter_nd") else 1]


def unchecked_when_empty(case, ours, theirs):
    """The peer skips a check, since there is nothing to read or nothing to write."""
    if case.op.startswith("Ragged"):
        return only_we_refuse(ours, theirs, "ROW_LENGTHS") and theirs.value[0].size == 0
    reasons = ("out of range", "is not defined for string")
    return any(only_we_refuse(ours, theirs, reason) for reason in reasons) and (
        theirs.value[0].size == 0 or any(each.size == 0 for each in case.inputs)
    )


def nan_or_zero_in_min_max(case, ours, theirs):
    reduction = case.attrs.get("reduction", case.op[-3:].lower())
    if reduction not in ("min", "max") or not ours.kind == theirs.kind == "gave":
        return False
    a, b = ours.value[0], theirs.value[0]
    fed_nan = any(np.isnan(each).any() for each in case.inputs)
    return a.shape == b.shape and np.all((a == b) | (np.isnan(a) & fed_nan))


def ort_missing_reduction(case, ours, theirs):
    return (
        only_peer_refuses(ours, theirs, "CPU execution provider")
        and case.inputs[0].dtype.name in ("bool", "float16", "bfloat16")
        and case.attrs.get("reduction", "none") != "none"
    )


def ort_batch_mismatch(case, ours, theirs):
    return case.op == "GatherND" and only_we_refuse(ours, theirs, "must agree")


def ort_string_slices(case, ours, theirs):
    return (
        case.op == "Gather"
        and ours.kind == theirs.kind == "gave"
        and case.inputs[0].dtype == object
        and same_array(ours.value[0], np.take(*case.inputs, **case.attrs))
    )


def ort_string_cache(case, ours, theirs):
    return (
        case.op == "TensorScatter"
        and case.inputs[0].dtype == object
        and only_peer_refuses(ours, theirs, "NOT_IMPLEMENTED")
    )


def ort_negative_circular(case, ours, theirs):
    return (
        case.attrs.get("mode") == "circular"
        and only_peer_refuses(ours, theirs, "negative")
        and case.inputs[-1].min() < 0
    )


def tf_scatter_one_tuple(case, ours, theirs):
    return (
        "Scatter" in case.op
        and indices_of(case).ndim == 1
        and only_peer_refuses(ours, theirs, "must match dimensions", "at least one")
    )


def tf_scatter_depth_zero(case, ours, theirs):
    return (
        "Scatter" in case.op
        and indices_of(case).shape[-1] == 0
        and only_peer_refuses(ours, theirs, "for empty output", "values between 1")
    )


def tf_empty_data(case, ours, theirs):
    if not only_peer_refuses(ours, theirs, "params is empty", "for empty output"):
        return False
    return (case.inputs[0] if case.op == "GatherNd" else ours.value[0]).size == 0


def tf_lenient_splits(case, ours, theirs):
    return "altered splits" in case.traits and only_peer_refuses(
        ours, theirs, "agged splits"
    )


def tf_narrowed_index(case, ours, theirs):
    return (
        case.op == "RaggedGather"
        and only_we_refuse(ours, theirs, "out of range")
        and case.inputs[0][0].dtype == np.int32
        and (case.inputs[2] != case.inputs[2].astype(np.int32)).any()
    )


def tf_default_broadcast(case, ours, theirs):
    if case.op != "RaggedTensorToTensor":
        return False
    default, value = case.inputs[2].shape, case.inputs[1].shape[1:]
    if not 0 < len(default) < len(value):
        return False
    if ours.kind == "refused" and theirs.kind == "gave":
        fitted = zip(default, value[-len(default) :], strict=True)
        return any(size not in (1, wanted) for size, wanted in fitted)
    return only_peer_refuses(ours, theirs, "default_value.shape")


def tf_sparse_division(case, ours, theirs):
    if not case.op.startswith(("SparseSegmentMean", "SparseSegmentSqrtN")):
        return False
    if not ours.kind == theirs.kind == "gave":
        return False
    a, b = ours.value[0], theirs.value[0]
    last_bit = float(ml_dtypes.finfo(a.dtype).eps)
    return a.shape == b.shape and np.allclose(
        a.astype(float), b.astype(float), rtol=2 * last_bit, atol=0
    )


def paddle_no_indices(case, ours, theirs):
    if case.op == "gather_nd" or indices_of(case).size > 0 or theirs.kind == "crashed":
        return False
    if ours.kind == "refused":
        misfits = ("updates must hold", "must agree", "x must have rank")
        return any(misfit in ours.value for misfit in misfits)
    expected = case.inputs[0].copy()
    if case.op == "scatter_nd":
        expected = np.zeros(case.attrs["shape"], case.inputs[1].dtype)
    if indices_of(case).shape[-1] == 0:
        for position in np.ndindex(indices_of(case).shape[:-1]):
            with np.errstate(invalid="ignore"):
                expected += case.inputs[-1][position]
    return same_array(ours.value[0], expected)


DIFFERENCES = {
    "onnxruntime": {
        "ort-unchecked-when-empty": unchecked_when_empty,
        "ort-batch-mismatch": ort_batch_mismatch,
        "ort-min-max": nan_or_zero_in_min_max,
        "ort-missing-reduction": ort_missing_reduction,
        "ort-string-slices": ort_string_slices,
        "ort-string-cache": ort_string_cache,
        "ort-negative-circular": ort_negative_circular,
    },
    "tensorflow": {
        "tf-unchecked-when-empty": unchecked_when_empty,
        "tf-min-max": nan_or_zero_in_min_max,
        "tf-one-tuple": tf_scatter_one_tuple,
        "tf-depth-zero": tf_scatter_depth_zero,
        "tf-empty-data": tf_empty_data,
        "tf-lenient-splits": tf_lenient_splits,
        "tf-narrowed-index": tf_narrowed_index,
        "tf-default-broadcast": tf_default_broadcast,
        "tf-sparse-division": tf_sparse_division,
    },
    "paddle": {
        "paddle-unchecked-when-empty": unchecked_when_empty,
        "paddle-no-indices": paddle_no_indices,
    },
}
