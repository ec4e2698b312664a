#!/usr/bin/env python3
"""Times opforge beside other libraries, and beside plain memory traffic.

Each engine runs in a process of its own, so that their threads do not compete.
A result that differs from NumPy's, or from TensorFlow's where NumPy has none, is
marked and does not count.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
import zlib
from pathlib import Path
from typing import Any

import eager_engines
import graph_engines
import numpy as np
from cases import WORKLOADS, Case, Inputs
from graph_engines import Call
from traffic import plain_traffic

ENGINES = {
    "opforge": graph_engines.opforge,
    "onnxruntime": graph_engines.onnxruntime,
    "openvino": graph_engines.openvino,
    "tensorflow": eager_engines.tensorflow,
    "torch": eager_engines.torch,
    "paddle": eager_engines.paddle,
    "numpy": eager_engines.numpy,
    "pyarrow": eager_engines.pyarrow,
}

# By workload, and then by engine.
Results = dict[str, dict[str, dict[str, Any]]]


def typical_seconds(call: Call, budget: float) -> float:
    call()
    times: list[float] = []
    spent = 0.0
    while len(times) < 3 or spent < budget:
        before = time.perf_counter()
        call()
        times.append(time.perf_counter() - before)
        spent += times[-1]
    return statistics.median(times)


def measure(
    engine: str, case: Case, threads: int, budget: float
) -> dict[str, Any] | None:
    try:
        if (call := ENGINES[engine](case, threads)) is None:
            return None
        output = np.ascontiguousarray(call())
    except Exception as error:
        # Peers refuse some types and ops, each with an exception of its own.
        if engine == "opforge" or isinstance(error, ImportError):
            raise
        return None
    size, digest = output.nbytes, zlib.crc32(output.data)
    del output
    result = {"seconds": typical_seconds(call, budget), "digest": digest}
    if engine == "opforge":
        result["traffic"] = min(
            typical_seconds(plain_traffic(case, size, count), budget)
            for count in {1, threads}
        )
    return result


def run_engine(options: argparse.Namespace) -> None:
    results = {}
    for name, make in WORKLOADS.items():
        if any(part in name for part in options.only) and not any(
            part in name for part in options.skip
        ):
            case = make(Inputs(options.seed))
            results[name] = measure(
                options.child, case, options.threads, options.budget
            )
    print(json.dumps(results))


def format_row(name: str, row: dict[str, dict[str, Any]]) -> str:
    ours = row["opforge"]
    truth = (row.get("numpy") or row.get("tensorflow") or ours)["digest"]
    wrong = [engine for engine, result in row.items() if result["digest"] != truth]
    peers = [(row[e]["seconds"], e) for e in row if e != "opforge" and e not in wrong]
    seconds, peer = min(peers, default=(float("nan"), "none"))
    cells = [
        name + (f" (differs: {', '.join(wrong)})" if wrong else ""),
        f"{ours['seconds'] * 1e6:.1f}",
        f"{seconds * 1e6:.1f}",
        peer,
        f"{seconds / ours['seconds']:.2f}",
        f"{ours['traffic'] * 1e6:.1f}",
        f"{ours['seconds'] / ours['traffic']:.2f}",
    ]
    return "| " + " | ".join(cells) + " |"


def compare(options: argparse.Namespace) -> None:
    store: Path | None = options.results
    results: Results = json.loads(store.read_text()) if store and store.exists() else {}
    measured: Results = {}
    for entry in options.engines * options.rounds:
        engine, _, python = entry.partition("=")
        command = [python or sys.executable, *sys.argv, "--child", engine]
        child = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
        for name, result in json.loads(child.stdout.splitlines()[-1]).items():
            if result is None:
                continue
            best = measured.setdefault(name, {}).setdefault(engine, result)
            for key in best.keys() & {"seconds", "traffic"}:
                best[key] = min(best[key], result[key])
    for name, row in measured.items():
        results.setdefault(name, {}).update(row)
    if store:
        store.write_text(json.dumps(results))
    print(
        "| Workload | opforge, µs | Fastest peer, µs | Peer | Speed-up | Traffic, µs | Over traffic |"
    )
    print("|---|--:|--:|---|--:|--:|--:|")
    for name in filter(measured.__contains__, WORKLOADS):
        if "opforge" in results.get(name, {}):
            print(format_row(name, results[name]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--engines", nargs="+", default=list(ENGINES), metavar="NAME[=PYTHON]"
    )
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=2, help="the best one counts")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--only", nargs="+", default=[""], help="parts of workload names"
    )
    parser.add_argument("--skip", nargs="+", default=[], help="parts of workload names")
    parser.add_argument(
        "--budget", type=float, default=0.2, help="seconds for each timing"
    )
    parser.add_argument(
        "--results",
        type=Path,
        help="a JSON file that keeps times between runs of one seed and thread count",
    )
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    (run_engine if options.child else compare)(options)


if __name__ == "__main__":
    main()
