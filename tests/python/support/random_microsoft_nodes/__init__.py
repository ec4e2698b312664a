"""Random valid nodes of ONNX Runtime's own ops, made as in random_nodes.py."""

# Importing a module adds its makers to parts.MAKERS.
from . import images, layers, sequences, tensors  # noqa: F401
