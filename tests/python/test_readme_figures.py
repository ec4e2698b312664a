"""The README's headline figures agree with the tables that they come from."""

import re
import statistics

from manual import ROOT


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


def test_the_headline_figures():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    models = table("benchmarks.md", "| Model |")
    one, two = (
        statistics.geometric_mean(number(row[column]) for row in models)
        for column in (2, 4)
    )
    assert (
        f"each | {one:.1f} times as fast on one thread and {two:.1f} on two" in readme
    )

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
