from collections import Counter

import pytest
from peer import Peer

TALLY = Counter()


def pytest_addoption(parser):
    parser.addoption("--seed", type=int, default=0, help="draws other cases")
    parser.addoption("--scale", type=float, default=1, help="multiplies their number")


@pytest.fixture(scope="session")
def peers():
    """By name. Each starts when it is first called."""
    peers = {name: Peer(name) for name in ("onnxruntime", "tensorflow", "paddle")}
    yield peers
    for peer in peers.values():
        peer.stop()


@pytest.fixture
def seeds(request):
    """Gives the seeds of a test that has `count` cases at scale 1."""
    seed, scale = map(request.config.getoption, ("--seed", "--scale"))
    salt = int.from_bytes(request.node.name.encode(), "little")
    return lambda count: [(seed, salt, n) for n in range(max(1, int(count * scale)))]


@pytest.fixture
def tally():
    """Counts cases by group and verdict."""
    return TALLY


def pytest_terminal_summary(terminalreporter):
    for (group, verdict), count in sorted(TALLY.items()):
        terminalreporter.write_line(f"{count:7} {group}: {verdict}")
