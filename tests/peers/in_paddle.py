"""Runs a case in Paddle."""

import paddle

REFUSALS = (ValueError, IndexError, RuntimeError, OSError, NotImplementedError)


def run(case):
    inputs = [paddle.to_tensor(array) for array in case.inputs]
    return [getattr(paddle, case.op)(*inputs, **case.attrs).numpy()]
