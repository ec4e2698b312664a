"""The ops of the domain `ai.onnx`."""

from opforge.ops._functions import expose

DOMAIN = "ai.onnx"
__getattr__, __dir__ = expose(DOMAIN, globals())
