"""Each folder includes only the folders that docs/architecture.md allows it."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ROWS = re.findall(
    r"^\| `(\w+)/` \|[^|]*\|([^|]*)\|$",
    (ROOT / "docs/architecture.md").read_text(),
    re.MULTILINE,
)
ALLOWED = {folder: set(re.findall(r"\w+", others)) for folder, others in ROWS}


def includes_of(folder):
    for path in (ROOT / folder).rglob("*"):
        if path.suffix in (".h", ".cc"):
            for included in re.findall(r'#include ["<](.+)[">]', path.read_text()):
                yield path, included


def test_every_layer_is_in_the_table():
    layers = {
        path.parent.name
        for path in ROOT.glob("*/CMakeLists.txt")
        if "opforge_add_layer" in path.read_text()
    }
    assert "graph" in layers
    assert layers <= set(ALLOWED)


@pytest.mark.parametrize("folder", ALLOWED)
def test_a_folder_keeps_to_its_layer(folder):
    if "all" not in ALLOWED[folder]:
        forbidden = set(ALLOWED) - ALLOWED[folder] - {folder}
        assert [
            (path, included)
            for path, included in includes_of(folder)
            if included.split("/")[0] in forbidden
        ] == []
    if folder != "parser":
        assert [
            (path, included)
            for path, included in includes_of(folder)
            if included.startswith("google/protobuf") or included.endswith(".pb.h")
        ] == []


def test_hash_tables_are_those_that_survive_a_failed_allocation():
    assert {
        path.relative_to(ROOT).as_posix()
        for folder in ALLOWED
        for path, included in includes_of(folder)
        if "flat_hash_" in included
    } == {"graph/base/hash_table.h"}
