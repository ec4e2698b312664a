#!/usr/bin/env python3
"""Draws the README's chart from the table of whole models in docs/benchmarks.md."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"

# The background is clear, and each of these shows on white and on near-black.
INK = "#767d86"
SERIES = {1: ("1 thread", "#2f81f7", "o"), 2: ("2 threads", "#d9730d", "D")}
STYLE: dict[Any, Any] = {
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 10,
    "svg.fonttype": "none",
    "svg.hashsalt": "opforge",
    "text.color": INK,
    "axes.labelcolor": INK,
    "xtick.color": INK,
    "ytick.color": INK,
}


@dataclass(frozen=True)
class Point:
    model: str
    threads: int
    speedup: float


def read_points(page: str) -> list[Point]:
    table = page[page.index("| Model |") :].split("\n\n")[0]
    points = []
    for line in table.splitlines()[2:]:
        model, _, one, _, two = (cell.strip() for cell in line.strip("|").split("|"))
        for threads, speedup in ((1, one), (2, two)):
            points.append(Point(model, threads, float(speedup.split()[0])))
    return points


def draw(points: list[Point]) -> Figure:
    figure = Figure(figsize=(7.6, 4.2), layout="constrained")
    axes = figure.subplots()
    models = list(dict.fromkeys(point.model for point in points))
    for threads, (label, color, marker) in SERIES.items():
        series = [point for point in points if point.threads == threads]
        axes.plot(
            [point.speedup for point in series],
            [models.index(point.model) + 0.12 * (2 * threads - 3) for point in series],
            marker,
            color=color,
            alpha=0.85,
            markersize=7,
            markeredgewidth=0,
            label=label,
            gid=f"threads-{threads}",
        )

    speedups = [point.speedup for point in points]
    low, high = min(0.6, *speedups) / 1.3, max(speedups) * 1.3
    ticks = [tick for tick in (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50) if low < tick < high]
    axes.set_xscale("log")
    axes.set_xlim(low, high)
    axes.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    axes.set_xlabel("Speed-up over the fastest peer on each model (log scale)")
    axes.set_yticks(range(len(models)), models)
    axes.set_ylim(len(models) - 0.5, -0.9)
    axes.minorticks_off()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(axis="x", color=INK, alpha=0.2)

    axes.axvspan(low, 1, color=INK, alpha=0.12, linewidth=0)
    axes.axvline(1, color=INK, linewidth=1, zorder=1)
    axes.text(0.93, -0.55, "a peer is faster", ha="right")
    axes.text(1.07, -0.55, "opforge is faster")
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=DOCS / "speedups.svg")
    output = parser.parse_args().output
    points = read_points((DOCS / "benchmarks.md").read_text(encoding="utf-8"))
    with matplotlib.rc_context(STYLE):
        # With no date, the same table gives the same file.
        metadata = {"Date": None, "Creator": None}
        draw(points).savefig(output, transparent=True, metadata=metadata)


if __name__ == "__main__":
    main()
