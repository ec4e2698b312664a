"""Each indexing op against its peer, on seeded cases."""

import re
from collections import Counter
from pathlib import Path

import opforge
import pytest
from cases import GENERATORS
from differences import DIFFERENCES
from draw import Draw
from peer import Peer, agree, flatten, outcome_of

CASES_PER_OP = 400


def run_in_opforge(domain, case):
    function = opforge.ops.find(case.op, domain=domain, version=case.version)
    counts = {}
    if case.op == "RaggedGather":
        counts["num_outputs"] = case.attrs["OUTPUT_RAGGED_RANK"]
    return flatten(function(*case.inputs, **case.attrs, **counts))


def verdict_on(peer, case, ours, theirs):
    if agree(ours, theirs):
        return f"both {ours.kind}"
    for name, applies in DIFFERENCES[peer].items():
        if applies(case, ours, theirs):
            return f"listed as {name}"
    return None


@pytest.mark.parametrize(
    ("domain", "op"),
    GENERATORS,
    ids=[f"{peer}-{domain}-{op}" for (domain, op), (peer, _) in GENERATORS.items()],
)
def test_op(domain, op, peers, seeds, tally):
    peer, generate = GENERATORS[domain, op]
    verdicts, unlisted = Counter(), []
    for seed in seeds(CASES_PER_OP):
        case = generate(Draw(*seed), op)
        ours = outcome_of(run_in_opforge, domain, case)
        theirs = peers[peer].call("run", case)
        verdict = verdict_on(peer, case, ours, theirs)
        verdicts[verdict] += 1
        tally[peer, verdict or "UNLISTED"] += 1
        if verdict is None:
            unlisted.append(f"case {seed[-1]}: {case}\nopforge {ours}\n{peer} {theirs}")
    assert not unlisted, f"{len(unlisted)} differ, such as\n{min(unlisted, key=len)}"
    # Or else the cases, or the listed differences, would test little.
    assert verdicts["both gave"] > verdicts.total() / 3
    assert verdicts["both refused"] > 0


def test_every_indexing_op_that_runs_has_cases():
    indexing = {
        (op.domain, op.name)
        for op in opforge.list_ops()
        if op.kernels
        and re.search("gather|scatter|ragged|segment", op.name, re.IGNORECASE)
    }
    # No peer here has GatherReduce. The ordinary tests compare it with NumPy.
    assert indexing == {*GENERATORS, ("ge", "GatherReduce")}


def test_the_manual_lists_the_same_differences():
    page = (Path(__file__).parents[2] / "docs" / "differences.md").read_text()
    listed = re.findall(r"^\| `([a-z-]+)` \|", page, re.MULTILINE)
    assert sorted(listed) == sorted(
        name for each in DIFFERENCES.values() for name in each
    )


def test_a_crash_costs_one_case(tmp_path, monkeypatch):
    (tmp_path / "in_fragile.py").write_text(
        "import os\nREFUSALS = ()\n"
        "def run(fatal): return os.kill(os.getpid(), 9) if fatal else 'fine'\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    peer = Peer("fragile")
    assert peer.call("run", True).kind == "crashed"
    assert peer.call("run", False).value == "fine"
    peer.stop()
