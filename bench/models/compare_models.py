#!/usr/bin/env python3
"""Times whole models in opforge, ONNX Runtime, OpenVINO, PyTorch and torch.compile.

Each model is exported to ONNX once. Each engine then runs in a process of its own,
so that their threads do not compete, and must agree with PyTorch to count.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

ENGINES = ["opforge", "onnxruntime", "openvino", "torch", "torch.compile"]
# PyTorch would otherwise map fresh pages for every large tensor.
KEEP_HEAP = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=8000000000"


def export(module: Any, inputs: Any, path: Path) -> None:
    import torch

    torch.onnx.export(
        module,
        tuple(torch.from_numpy(array) for array, _ in inputs.values()),
        path,
        input_names=list(inputs),
        opset_version=18,
        external_data=False,
        verbose=False,
        dynamic_shapes=tuple(
            {axis: dim for axis, dim in enumerate(dims) if dim}
            for _, dims in inputs.values()
        ),
    )


def prepare(
    engine: str, module: Any, feeds: Any, path: Path, threads: int
) -> Callable[[], Any]:
    if engine == "opforge":
        import opforge

        session = opforge.Session(opforge.load(path), threads)
        return lambda: next(iter(session.run(feeds).values()))
    if engine == "onnxruntime":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        peer = onnxruntime.InferenceSession(path, options)
        return lambda: peer.run(None, feeds)[0]
    if engine == "openvino":
        # This keeps it from sending usage statistics.
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
        import openvino

        settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
        request = openvino.compile_model(path, "CPU", settings).create_infer_request()
        return lambda: request.infer(feeds, share_inputs=True, share_outputs=True)[0]
    import torch

    torch.set_num_threads(threads)
    function = module if engine == "torch" else torch.compile(module, dynamic=True)
    tensors = [torch.from_numpy(array) for array in feeds.values()]
    return lambda: function(*tensors).numpy()


def time_engine(
    engine: str, threads: int, options: argparse.Namespace
) -> dict[str, float]:
    """Seconds for each workload that the engine gets right."""
    import numpy as np
    import torch
    import workloads

    torch.set_grad_enabled(False)
    seconds = {}
    for name in filter(lambda name: options.only in name, workloads.WORKLOADS):
        module, inputs = workloads.make(name, options.seed)
        feeds = {key: array for key, (array, _) in inputs.items()}
        path = options.folder / f"{name}.onnx"
        if not path.exists():
            export(module, inputs, path)
        expected = prepare("torch", module, feeds, path, 1)()
        try:
            call = prepare(engine, module, feeds, path, threads)
            np.testing.assert_allclose(
                call(), expected, 1e-3, 1e-4 * abs(expected).max()
            )
        except Exception as error:
            # Peers refuse some models, each with an exception of its own.
            if engine == "opforge" or isinstance(error, ImportError):
                raise
            print(f"{engine} fails on {name}", file=sys.stderr)
            continue
        count = max(3, int(options.budget / timeit.timeit(call, number=1)))
        seconds[name] = statistics.median(timeit.repeat(call, number=1, repeat=count))
    return seconds


def time_in_child(engine: str, threads: int) -> dict[str, float]:
    command = [sys.executable, *sys.argv, "--child", engine, str(threads)]
    tuning = {"GLIBC_TUNABLES": KEEP_HEAP} if engine.startswith("torch") else {}
    output = subprocess.check_output(command, env=os.environ | tuning, text=True)
    return json.loads(output.splitlines()[-1])


def compare(options: argparse.Namespace) -> None:
    options.folder.mkdir(parents=True, exist_ok=True)
    # By model, and then by engine and threads.
    best: dict[str, dict[tuple[str, int], float]] = {}
    for _ in range(options.rounds):
        for key in [
            (engine, threads) for threads in options.threads for engine in ENGINES
        ]:
            for name, seconds in time_in_child(*key).items():
                row = best.setdefault(name, {})
                row[key] = min(seconds, row.get(key, math.inf))

    headings = [
        f"{count} thread{'s' * (count > 1)}, ms | Speed-up" for count in options.threads
    ]
    print(f"| Model | {' | '.join(headings)} |\n|---|{'--:|---|' * len(headings)}")
    for name, row in best.items():
        cells = []
        for threads in options.threads:
            # A peer may be faster on fewer threads, and then gets those.
            theirs, peer = min(
                (seconds, engine)
                for (engine, used), seconds in row.items()
                if engine != "opforge" and used <= threads
            )
            ours = row["opforge", threads]
            cells += [f"{ours * 1e3:.2f}", f"{theirs / ours:.1f} ({peer})"]
        print(f"| {name} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=2, help="the best one counts")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="part of a model's name")
    parser.add_argument(
        "--budget", type=float, default=0.2, help="seconds for each timing"
    )
    parser.add_argument(
        "--folder", type=Path, default=Path("build/models"), help="for the exports"
    )
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        print(json.dumps(time_engine(options.child[0], int(options.child[1]), options)))
    else:
        compare(options)


if __name__ == "__main__":
    main()
