"""Reads the fenced blocks of README.md and docs/, for test_manual_examples.py."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[3]
# operators.md is the command's own output, which test_generated_docs.py compares.
PAGES = [ROOT / "README.md"] + [
    path for path in sorted(ROOT.glob("docs/*.md")) if path.name != "operators.md"
]

FENCE_OR_HEADING = re.compile(
    r"^[ >]*(?P<fence>`{3,}|~{3,})(?P<language>[^`\n]*)\n(?P<text>(?s:.*?))"
    r"(?:^[ >]*(?P=fence)$|\Z)"
    r"|^#+ (?P<heading>.*)",
    re.MULTILINE,
)
SLOT = re.compile(r"^ *@(\S+#\S+)@$", re.MULTILINE)
INCLUDE = re.compile(r"^#include .*", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    page: Path
    line: int  # Of the first line inside the fence.
    section: str  # Such as "kernels.md#writing-a-kernel".
    language: str
    text: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def anchor(heading):
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")


def blocks_of(page):
    text, heading = page.read_text(encoding="utf-8"), ""
    for found in FENCE_OR_HEADING.finditer(text):
        if found["heading"]:
            heading = found["heading"]
            continue
        yield Block(
            page,
            text.count("\n", 0, found.start("text")) + 1,
            f"{page.name}#{anchor(heading)}",
            found["language"].strip(),
            textwrap.dedent(found["text"]),
        )


BLOCKS = [block for page in PAGES for block in blocks_of(page)]


def blocks(language, *, page=None, section=None):
    return [
        block
        for block in BLOCKS
        if block.language == language
        and page in (None, block.page.name)
        and section in (None, block.section)
    ]


def fill(template, language):
    """Puts a section's blocks in place of each line of the form @PAGE#SECTION@.

    In C++, their includes go to the top, and an error names the page's line.
    """
    includes = []

    def quote(slot):
        found = blocks(language, section=slot[1])
        assert found, f"{slot[1]} has no {language} block"
        if language != "cpp":
            return "".join(block.text for block in found)
        text = "".join(f'#line {b.line} "{b.page}"\n{b.text}' for b in found)
        includes.extend(INCLUDE.findall(text))
        next_line = source.count("\n", 0, slot.end()) + 2
        return f'{INCLUDE.sub("", text)}#line {next_line} "{template}"'

    source = template.read_text(encoding="utf-8")
    body = SLOT.sub(quote, source)
    return "\n".join([*includes, body])


def python_program(page):
    """A page's Python blocks as one program, each on the lines that it has there."""
    text = ""
    for block in blocks("python", page=page):
        text += "\n" * (block.line - 1 - text.count("\n")) + block.text
    return text


if __name__ == "__main__":
    import sys

    print(python_program(sys.argv[1]))
