"""GraphEngine's ops that read or change a shape or a type, against NumPy."""

import numpy as np
import opforge
import pytest

ge = opforge.ops.ge
X = np.arange(6, dtype=np.float32).reshape(1, 3, 1, 2) - 2.5
WORDS = np.array(["a", "bc"], object)
DT_INT8, DT_INT64 = 2, 9

CASES = {
    "Identity": (lambda: ge.Identity(WORDS), WORDS),
    "Reshape": (lambda: ge.Reshape(X, np.int32([-1, 2])), X.reshape(-1, 2)),
    "Reshape to nothing": (lambda: ge.Reshape(X[:0], [5, 0]), X[:0].reshape(5, 0)),
    "Reshape with a copied dim": (
        lambda: ge.Reshape(X, [0, 0, -1], allowzero=0),
        X.reshape(1, 3, 2),
    ),
    "Squeeze": (lambda: ge.Squeeze(X), X.squeeze()),
    "SqueezeV2": (lambda: ge.SqueezeV2(X, axis=[-2]), X.squeeze(-2)),
    "SqueezeV3": (lambda: ge.SqueezeV3(X, [2, 0]), X.squeeze((2, 0))),
    "Unsqueeze": (lambda: ge.Unsqueeze(X, axes=[-1, 2]), np.expand_dims(X, (-1, 2))),
    "UnsqueezeV2": (lambda: ge.UnsqueezeV2(X), X),
    "UnsqueezeV3": (lambda: ge.UnsqueezeV3(X, [4]), np.expand_dims(X, 4)),
    "ExpandDims": (lambda: ge.ExpandDims(X, -5), np.expand_dims(X, -5)),
    "Shape": (lambda: ge.Shape(X), np.int32(X.shape)),
    "Shape as int64": (lambda: ge.Shape(X, dtype=DT_INT64), np.int64(X.shape)),
    "GetShape": (lambda: ge.GetShape([X, WORDS]), np.int32(X.shape + WORDS.shape)),
    "Rank": (lambda: ge.Rank(X), np.int32(X.ndim)),
    "Size": (lambda: ge.Size(X), np.int32(X.size)),
    "Cast": (lambda: ge.Cast(X, dst_type=DT_INT8), X.astype(np.int8)),
}


@pytest.mark.parametrize("name", CASES)
def test_the_result_is_numpys(name):
    call, expected = CASES[name]
    np.testing.assert_array_equal(call(), expected, strict=True)


def test_a_size_that_int32_cannot_hold_is_refused():
    wide = np.empty((0, 2**31), np.float32)
    assert ge.Shape(wide, dtype=DT_INT64).tolist() == [0, 2**31]
    with pytest.raises(opforge.InvalidError, match="2147483648 does not fit"):
        ge.Shape(wide)
