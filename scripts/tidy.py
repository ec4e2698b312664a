"""Runs clang-tidy on source files and on the project's headers that they include.

Most of clang-tidy's time goes to system headers, so the files of each CMake
target are joined into one unit.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Unit:
    name: str
    flags: list[str]
    sources: list[Path] = field(default_factory=list)


def parsing_flags(command: str) -> list[str]:
    """Those that change what the code means. clang refuses some of the others."""
    words = shlex.split(command)
    return [
        word
        for before, word in zip(["", *words], words, strict=False)
        if word.startswith(("-D", "-I", "-march=", "-maes", "-std=", "-isystem"))
        or before == "-isystem"
    ]


def sources_in(file: Path) -> list[Path]:
    """The files that a unity build has joined, or else the file itself."""
    paths = [str(file)]
    if file.parent.name == "Unity":
        paths = re.findall(r'#include "(.+)"', file.read_text())
    return [Path(path).resolve() for path in paths]


def find_units(build: Path, wanted: set[Path]) -> list[Unit]:
    units: dict[str, Unit] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        flags = parsing_flags(entry["command"])
        target = re.findall(r"CMakeFiles/([^/]+)\.dir/", entry["command"])[0]
        for source in sources_in(Path(entry["file"])):
            # The generated *_ops.cc files include every built-in declaration.
            generated_ops = source.parent == build / "ops_proto"
            if source not in wanted and not generated_ops:
                continue
            if source.name.endswith("_simd.cc"):
                # It chooses its own SIMD targets. One will do.
                unit = Unit(source.stem, [*flags, "-DHWY_COMPILE_ONLY_STATIC"])
            else:
                unit = Unit(target, flags)
            units.setdefault(unit.name, unit).sources.append(source)
    # Largest first, so that the cores finish together.
    return sorted(
        units.values(), key=lambda unit: -sum(s.stat().st_size for s in unit.sources)
    )


def passes(unit: Unit, build: Path) -> bool:
    joined = build / "tidy" / f"{unit.name}.cc"
    joined.parent.mkdir(exist_ok=True)
    joined.write_text("".join(f'#include "{source}"\n' for source in unit.sources))
    folders = "|".join(p.name for p in ROOT.glob("[a-z]*/") if p.name != "build")
    start = time.monotonic()
    result = subprocess.run(
        [
            "clang-tidy",
            "--quiet",
            f"--config-file={ROOT / '.clang-tidy'}",
            f"--header-filter=^{re.escape(str(ROOT))}/({folders})/",
            joined,
            "--",
            *unit.flags,
        ],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    findings = result.stdout if result.returncode else ""
    print(
        f"{findings}clang-tidy {unit.name}: {time.monotonic() - start:.0f} s",
        flush=True,
    )
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="holds compile_commands.json")
    parser.add_argument("sources", type=Path, nargs="+")
    args = parser.parse_args()
    build = args.build.resolve()
    wanted = {source.resolve() for source in args.sources}

    units = find_units(build, wanted)
    unbuilt = wanted.difference(*(unit.sources for unit in units))
    for source in sorted(unbuilt):
        print(f"{source}: no target compiles it, so it cannot be checked")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: passes(unit, build), units))
    return 0 if all(results) and not unbuilt else 1


if __name__ == "__main__":
    sys.exit(main())
