"""The README's chart and headline figures agree with the tables that they come from."""

import math
import re
import statistics
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from manual import ROOT

TINY = "Calls under 10 µs"


def table(page, first_heading):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    lines = text[text.index(first_heading) :].split("\n\n")[0].splitlines()[2:]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def number(cell):
    return float(re.match(r"[\d.,]+", cell)[0].replace(",", ""))


def speedups(threads):
    """Each workload's name, whether its call is tiny, and its speed-up."""
    time = 3 * threads - 2
    return [
        (row[0], number(row[time]) < 10, number(row[time + 1]))
        for row in table("benchmarks.md", "| Workload |")
        if row[time]
    ]


def plotted(path, threads):
    """Each mark's row and value, read off the axes as a person would."""
    svg = ElementTree.parse(path)

    def labels(axis):
        return [
            group.find(".//{*}text")
            for group in svg.findall(".//{*}g[@id]")
            if group.get("id").startswith(f"{axis}tick_")
        ]

    slope, intercept = statistics.linear_regression(
        [float(label.get("x")) for label in labels("x")],
        [math.log(number(label.text)) for label in labels("x")],
    )
    # A label's y is its baseline, a little below the middle of its row.
    rows = {label.text: float(label.get("y")) - 3 for label in labels("y")}
    return [
        (
            min(rows, key=lambda row: abs(rows[row] - float(mark.get("y")))),
            math.exp(slope * float(mark.get("x")) + intercept),
        )
        for mark in svg.findall(f".//*[@id='threads-{threads}']//{{*}}use")
    ]


def test_the_chart_shows_every_workload_at_its_speed_up():
    for threads in (1, 2):
        marks = plotted(ROOT / "docs/speedups.svg", threads)
        expected = [(tiny, pytest.approx(x, 1e-3)) for _, tiny, x in speedups(threads)]
        shown = [(row == TINY, value) for row, value in marks]
        assert shown == expected, "it is stale; run bench/chart.py"
        for (row, _), (name, tiny, _) in zip(marks, speedups(threads), strict=True):
            family = re.sub(r"other |s$| ops$", "", row.lower())
            assert tiny or family in name.lower().replace("_", ""), name


def test_the_script_draws_the_stored_chart(tmp_path):
    fresh = tmp_path / "fresh.svg"
    subprocess.run([sys.executable, ROOT / "bench/chart.py", "-o", fresh], check=True)
    for threads in (1, 2):
        stored = plotted(ROOT / "docs/speedups.svg", threads)
        assert plotted(fresh, threads) == [
            (row, pytest.approx(value, 1e-3)) for row, value in stored
        ]


def test_the_headline_figures():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    one, two = (
        statistics.geometric_mean(x for _, tiny, x in speedups(threads) if not tiny)
        for threads in (1, 2)
    )
    assert f"{one:.1f} times as fast on one thread and {two:.1f} on two" in readme

    ours, onnx, *_ = table("benchmarks.md", "| Tool | Resolved")
    assert ours[2] == "0"
    assert (
        f"{number(ours[1]):.0f}% of tensors resolved and none wrong, "
        f"against onnx's {number(onnx[1]):.0f}%, at {onnx[4]} times its speed"
    ) in readme

    # "Fewer nodes in all, in under a tenth of the time."
    ours, *peers = table("rewrites.md", "| Tool | Nodes left")
    assert number(ours[1]) < min(number(peer[1]) for peer in peers)
    assert number(ours[2]) < min(number(peer[2]) for peer in peers) / 10
