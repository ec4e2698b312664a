"""Pages that repeat what the code says."""

import re
from pathlib import Path

from command import opforge

ROOT = Path(__file__).parents[2]


def test_the_operator_reference_is_fresh():
    stored = (ROOT / "docs" / "operators.md").read_text(encoding="utf-8")
    is_fresh = stored == opforge("ops", "--markdown")
    assert is_fresh, "it is stale; run `opforge ops --markdown > docs/operators.md`"


def test_the_tutorial_quotes_the_example():
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    sources = [path.read_text() for path in (ROOT / "examples/compiler").glob("*.*")]
    snippets = re.findall(r"```(?:cpp|cmake)\n(.*?)```", page, re.DOTALL)
    assert snippets
    for snippet in snippets:
        assert any(snippet in source for source in sources), snippet
