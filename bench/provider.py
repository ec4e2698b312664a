#!/usr/bin/env python3
"""Times ONNX Runtime on models, with and without opforge's provider.

A model's inputs are read from the .npz file of the same name. Where there is none,
they are random, with zeros and ones for integers. It fails if the outputs disagree.
"""

import argparse
import functools
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import opforge.onnxruntime

TYPES = {"float": "float32", "double": "float64"}


def create(path: Path, threads: int, with_provider: bool) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    # Otherwise the idle session's threads would spin through the other's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if with_provider:
        opforge.onnxruntime.enable(options)
    return onnxruntime.InferenceSession(path, options)


def feeds_for(path: Path, session: Any, size: int) -> dict[str, np.ndarray]:
    if path.with_suffix(".npz").exists():
        return dict(np.load(path.with_suffix(".npz")))
    rng, feeds = np.random.default_rng(0), {}
    for value in session.get_inputs():
        name = value.type.removeprefix("tensor(").removesuffix(")")
        shape = [dim if isinstance(dim, int) else size for dim in value.shape]
        feeds[value.name] = rng.uniform(0, 2, shape).astype(TYPES.get(name, name))
    return feeds


def agree(found: list[Any], expected: list[Any]) -> bool:
    return all(
        ours.shape == theirs.shape
        and np.allclose(
            ours, theirs, 1e-4, 1e-5 * np.abs(theirs * 1.0).max(initial=0), True
        )
        for ours, theirs in zip(found, expected, strict=True)
    )


def time_in_turns(calls: list[Callable[[], Any]], budget: float) -> list[float]:
    """The median milliseconds of each. Taking turns spreads any noise evenly."""
    times: list[list[float]] = [[] for _ in calls]
    end = time.perf_counter() + budget
    while time.perf_counter() < end or len(times[0]) < 6:
        for call, found in zip(calls, times, strict=True):
            for _ in range(3):
                start = time.perf_counter()
                call()
                found.append(time.perf_counter() - start)
    return [1e3 * statistics.median(found) for found in times]


def measure(path: Path, options: argparse.Namespace) -> bool:
    makers: list[Callable[[], Any]] = [
        functools.partial(create, path, options.threads, each) for each in (False, True)
    ]
    sessions = [make() for make in makers]
    feeds = feeds_for(path, sessions[0], options.size)
    # On several threads, ONNX Runtime's own ScatterND can lose updates.
    expected = create(path, 1, False).run(None, feeds)
    agrees = agree(sessions[1].run(None, feeds), expected)
    parts = opforge.onnxruntime.claimed(sessions[1])
    created = time_in_turns(makers, options.budget)
    ran = time_in_turns(
        [functools.partial(each.run, None, feeds) for each in sessions], options.budget
    )
    print(
        f"| {path.stem} | {sum(map(len, parts))} in {len(parts)} | {created[0]:.1f} "
        f"| {created[1] - created[0]:+.1f} | {ran[0]:.3f} | {ran[1]:.3f} "
        f"| {ran[0] / ran[1]:.2f}{'' if agrees else ', but outputs differ'} |",
        flush=True,
    )
    return agrees


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument(
        "--size", type=int, default=16, help="of each open dim of random inputs"
    )
    parser.add_argument(
        "--budget", type=float, default=0.5, help="seconds for each timing"
    )
    options = parser.parse_args()
    print(
        "| Model | Nodes claimed, in parts | Creation, ms | Added | Run, ms "
        "| With the provider | Speed-up |\n|---|--:|--:|--:|--:|--:|--:|"
    )
    results = [measure(path, options) for path in options.models]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
