"""The folders keep to the table in docs/architecture.md, and stay small."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MAX_FILES = 40
# Where the compiler looks for an included file.
INCLUDE_ROOTS = ["", "ge/include", "testing/include"]

ROWS = re.findall(
    r"^\| `(\w+)/` \|[^|]*\|([^|]*)\|$",
    (ROOT / "docs/architecture.md").read_text(encoding="utf-8"),
    re.MULTILINE,
)
# For each folder, the other folders and the single headers that it may include.
ALLOWED = {folder: set(re.findall(r"[\w/.]+", others)) for folder, others in ROWS}


def includes_of(folder):
    """Each source file under the folder, with each path that it includes."""
    for path in sorted((ROOT / folder).rglob("*")):
        if path.suffix in (".h", ".cc"):
            text = path.read_text(encoding="utf-8")
            for included in re.findall(
                r'^#\s*include ["<](.+?)[">]', text, re.MULTILINE
            ):
                yield path, included


def locate(included, includer):
    """The file that an include names, from the root. None if it is not ours."""
    for folder in [includer.parent, *(ROOT / root for root in INCLUDE_ROOTS)]:
        if (folder / included).is_file():
            return (folder / included).resolve().relative_to(ROOT)
    return None


def forbidden_includes(folder, allowed):
    return [
        f"{path.relative_to(ROOT)} includes {found}"
        for path, included in includes_of(folder)
        if (found := locate(included, path))
        and included not in allowed
        and not any(found.is_relative_to(each) for each in {folder, *allowed})
    ]


def test_every_folder_of_the_library_is_in_the_table():
    folders = {
        path.parent.name
        for path in ROOT.glob("*/CMakeLists.txt")
        if "opforge_add_" in path.read_text()
    }
    assert "graph" in folders
    assert folders <= set(ALLOWED)


@pytest.mark.parametrize("folder", [f for f in ALLOWED if "all" not in ALLOWED[f]])
def test_a_folder_includes_only_what_the_table_allows(folder):
    assert forbidden_includes(folder, ALLOWED[folder]) == []


def test_an_include_counts_by_where_its_file_lives():
    found = forbidden_includes("ops_proto", {"graph"})
    assert found
    assert all(each.endswith(" ge/include/graph/operator_reg.h") for each in found)


def test_the_headers_behind_reg_op_depend_on_graph_alone():
    assert forbidden_includes("ge/include", {"graph"}) == []


def test_protobuf_stays_in_the_parser():
    assert {
        folder
        for folder in ALLOWED
        for _, included in includes_of(folder)
        if included.startswith("google/protobuf") or included.endswith(".pb.h")
    } == {"parser"}


def test_hash_tables_are_those_that_survive_a_failed_allocation():
    assert {
        path.relative_to(ROOT).as_posix()
        for folder in ALLOWED
        for path, included in includes_of(folder)
        if "flat_hash_" in included
    } == {"graph/base/hash_table.h"}


@pytest.mark.parametrize(
    "top", [*ALLOWED, "bench", "cmake", "examples", "scripts", "tests"]
)
def test_no_folder_holds_too_many_files(top):
    counts = {
        folder.relative_to(ROOT).as_posix(): sum(f.is_file() for f in folder.iterdir())
        for folder in (ROOT / top).glob("**/")
        if folder.name != "__pycache__"
    }
    assert counts
    assert {name: count for name, count in counts.items() if count > MAX_FILES} == {}
