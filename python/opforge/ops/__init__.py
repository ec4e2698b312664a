"""Every registered op as a function: `ops.onnx.GatherND(data, indices, batch_dims=1)`."""

from opforge._core import release_cache, set_threads
from opforge.ops import ge, onnx, onnx_ml, paddle
from opforge.ops._functions import find

__all__ = ["find", "ge", "onnx", "onnx_ml", "paddle", "release_cache", "set_threads"]
