"""Moves as many bytes as a case must, in order and with no indexing at all."""

from concurrent.futures import ThreadPoolExecutor
from math import prod

import numpy as np
from cases import Case
from graph_engines import Call


def plain_traffic(case: Case, output_bytes: int, threads: int) -> Call:
    """Copies or fills an output's worth, and reads the inputs that steer it."""
    sizes = {name: array.nbytes for name, array in case.inputs.items()}
    sizes.pop("data", None)
    if case.in_place:
        output_bytes = sizes.pop("updates")
    if case.kind in ("RaggedTensorToTensor", "RaggedTensorToSparse"):
        sizes["splits"] = sum(level.nbytes for level in case.splits)
    if case.kind.startswith("gather"):
        # Short rows are read in whole cache lines.
        indices = case.inputs["indices"]
        rows = indices.size // (indices.shape[-1] if case.kind == "gather_nd" else 1)
        if case.kind == "gather":
            rows *= prod(case.inputs["data"].shape[case.batch_dims : case.axis])
        touched = min(case.inputs["data"].nbytes, rows * 64)
        sizes["unwanted"] = max(touched - output_bytes, 0)
    fills = case.kind in ("scatter_zeros", "RaggedRange", "RaggedTensorToSparse")

    def share() -> Call:
        source, target = (np.ones(output_bytes // threads, np.uint8) for _ in range(2))
        steering = np.ones(sum(sizes.values()) // threads + 1, np.uint8)

        def move() -> None:
            if fills:
                target.fill(0)
            else:
                np.copyto(target, source)
            steering.max()

        return move

    own, *others = (share() for _ in range(threads))
    pool = ThreadPoolExecutor(threads)

    def run() -> None:
        started = [pool.submit(other) for other in others]
        own()
        for future in started:
            future.result()

    return run
