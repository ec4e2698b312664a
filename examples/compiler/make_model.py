"""Writes cell.onnx, which is Relu(x @ W + h @ U + h) * gain, and inputs for it."""

import numpy as np
import onnx
import onnx.parser

CELL = """
<ir_version: 8, opset_import: ["": 18]>
cell (float[batch, 24] x, float[batch, 32] h) => (float[batch, 32] y) {
    from_input = MatMul(x, W)
    from_state = MatMul(h, U)
    mixed = Add(from_input, from_state)
    residual = Add(mixed, h)
    active = Relu(residual)
    y = Mul(active, gain)
}
"""

random = np.random.default_rng(0)
model = onnx.parser.parse_model(CELL)
for name, shape in {"W": (24, 32), "U": (32, 32), "gain": (32,)}.items():
    weights = random.random(shape, np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, name))
onnx.save(model, "cell.onnx")
np.save("x.npy", random.standard_normal((5, 24), np.float32))
np.save("h.npy", random.standard_normal((5, 32), np.float32))
