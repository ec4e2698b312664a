#!/usr/bin/env python3
"""Time each feature, from Python and the command line, as a graph grows tenfold.

A cell has the milliseconds at the larger size, and how many times the smaller size's
that is. Linear work gives 10, or up to about 25 where it outgrows the caches.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import opforge
from scale_graphs import FAMILIES, Family

Jobs = dict[str, Callable[[], object]]


def best_milliseconds(job: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return 1e3 * min(times)


def command(*words: object, status: int = 0) -> None:
    arguments = [str(word) for word in words]
    result = subprocess.run(arguments, capture_output=True, check=False)
    if result.returncode != status:
        raise RuntimeError(f"{arguments[:3]}: {result.stderr[:300]!r}")


def jobs_for(family: Family, size: int, folder: Path) -> Jobs:
    data = family.make(size).SerializeToString()
    path, stored = folder / "model.onnx", folder / "model.opforge"
    path.write_bytes(data)
    graph = opforge.load(data)
    opforge.save(graph, stored)
    cli = partial(command, "opforge", status=0 if family.valid else 1)
    jobs: Jobs = {
        "load": lambda: opforge.load(data),
        "infer_shapes": lambda: opforge.infer_shapes(data, strict=False),
        "Graph.infer": graph.infer,
        "serialize": lambda: opforge.serialize(graph),
        "check": lambda: cli("check", path),
        "check stored": lambda: cli("check", stored),
        "infer": lambda: cli("infer", path),
        "infer --json": lambda: cli("infer", path, "--json"),
        "draw": lambda: cli("draw", path),
        "convert": lambda: cli("convert", path, "-o", stored, status=0),
    }
    if family.valid:
        sizes = {
            dim: 2
            for each in graph.inputs
            for dim in each.shape or ()
            if isinstance(dim, str)
        }
        jobs["with dims"] = lambda: opforge.infer_shapes(data, dims=sizes)
        jobs["simplify"] = lambda: cli("simplify", path, "-o", folder / "small.onnx")
    if family.runs:
        session = opforge.Session(graph)
        feeds = {each.name: np.zeros((2, 4), np.float32) for each in graph.inputs}
        jobs["Session"] = lambda: opforge.Session(graph)
        jobs["run"] = lambda: session.run(feeds)
    return jobs


def time_jobs(family: Family, size: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        jobs = jobs_for(family, size, Path(folder))
        return {name: best_milliseconds(job) for name, job in jobs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", help=", ".join(FAMILIES))
    parser.add_argument("--shrink", type=int, default=1, help="divides every size")
    arguments = parser.parse_args()
    for words in (
        ["opforge", "--version"],
        [sys.executable, "-c", "import numpy"],
        [sys.executable, "-c", "import opforge"],
    ):
        print(f"{words[-1]}: {best_milliseconds(partial(command, *words)):.1f}")
    for name in arguments.families or FAMILIES:
        size = FAMILIES[name].largest // arguments.shrink
        small, large = (time_jobs(FAMILIES[name], n) for n in (size // 10, size))
        cells = (
            f"{job} {ms:.0f} ({ms / small[job]:.0f}x)" for job, ms in large.items()
        )
        print(f"{name}, {size:,}: {'; '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
