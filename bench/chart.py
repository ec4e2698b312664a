#!/usr/bin/env python3
"""Draws the README's chart from the table of indexing kernels in docs/benchmarks.md."""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
# A workload is in the first family whose pattern its name has.
FAMILIES = {
    "RaggedGather": "RaggedGather",
    "Other ragged ops": "Ragged",
    "GatherND": "(?i)gather_?nd",
    "Other gathers": "Gather",
    "Scatters": "(?i)scatter",
}
TINY = "Calls under 10 µs"
TINY_MICROSECONDS = 10
ROWS = [*FAMILIES, TINY]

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
    row: str
    threads: int
    speedup: float


def family_of(workload: str) -> str:
    for family, pattern in FAMILIES.items():
        if re.search(pattern, workload):
            return family
    raise ValueError(f"the workload '{workload}' is in no family")


def read_points(page: str) -> list[Point]:
    table = page[page.index("| Workload |") :].split("\n\n")[0]
    points = []
    for line in table.splitlines()[2:]:
        workload, *cells = (cell.strip() for cell in line.strip("|").split("|"))
        for threads, (time, speedup, _) in ((1, cells[:3]), (2, cells[3:])):
            if time:
                tiny = float(time.replace(",", "")) < TINY_MICROSECONDS
                row = TINY if tiny else family_of(workload)
                points.append(Point(row, threads, float(speedup.split()[0])))
    return points


def heights_of(series: list[Point]) -> list[float]:
    """One thread goes above its row's middle and two below. Equal points pile outward."""
    heights = []
    for index, point in enumerate(series):
        step = min(0.08, 0.33 / series.count(point))
        offset = 0.11 + step * series[:index].count(point)
        heights.append(ROWS.index(point.row) + offset * (2 * point.threads - 3))
    return heights


def draw(points: list[Point]) -> Figure:
    figure = Figure(figsize=(7.6, 4.2), layout="constrained")
    axes = figure.subplots()
    for threads, (label, color, marker) in SERIES.items():
        series = [point for point in points if point.threads == threads]
        axes.plot(
            [point.speedup for point in series],
            heights_of(series),
            marker,
            color=color,
            alpha=0.85,
            markersize=5,
            markeredgewidth=0,
            label=label,
            gid=f"threads-{threads}",
        )

    speedups = [point.speedup for point in points]
    low, high = min(speedups) / 1.3, max(speedups) * 1.3
    ticks = [tick for tick in (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50) if low < tick < high]
    axes.set_xscale("log")
    axes.set_xlim(low, high)
    axes.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    axes.set_xlabel("Speed-up over the fastest peer on each workload (log scale)")
    axes.set_yticks(range(len(ROWS)), ROWS)
    axes.set_ylim(len(ROWS) - 0.5, -0.9)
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
