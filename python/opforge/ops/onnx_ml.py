"""The ops of the domain `ai.onnx.ml`."""

from opforge.ops._functions import expose

DOMAIN = "ai.onnx.ml"
__getattr__, __dir__ = expose(DOMAIN, globals())
