"""The commands that the manual's test does not run: builds, installs, tests and benchmarks.

Each is checked instead: the files, presets, targets and options that it names exist.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from manual import ROOT

PRESETS = json.loads((ROOT / "CMakePresets.json").read_text())
SOURCE_PATH = re.compile(r"(\.ci|scripts|bench|tests|examples)/.*|requirements.*\.txt")


def commands_of(text):
    """Each simple command as a list of words, less the variables set before it."""
    for line in text.replace("\\\n", " ").splitlines():
        words = []
        for word in [*shlex.split(line, comments=True), "&&"]:
            if word in ("&&", "|"):
                if words:
                    yield words
                words = []
            elif words or not re.match(r"\w+=", word):
                words.append(word)


def options_of(words):
    return [word.split("=")[0] for word in words if re.match(r"--?[a-zA-Z]", word)]


def values_of(option, words):
    return [words[i + 1] for i, word in enumerate(words) if word == option]


def expect_options(options, text):
    for option in options:
        known = re.search(rf"(?<![\w-]){re.escape(option)}(?![\w-])", text)
        assert known, f"there is no option {option}"


def expect_preset(name, kind):
    names = [preset["name"] for preset in PRESETS[f"{kind}Presets"]]
    assert name in names, f"there is no {kind} preset {name}"


def expect_target(name):
    """Benchmarks and tests are named after a source file or a folder."""
    sources = [*ROOT.glob(f"*/{name}.cc"), *ROOT.glob(f"tests/*/{name}.cc")]
    if name.endswith("_test"):
        sources += ROOT.glob(f"tests/{name.removesuffix('_test')}/*.cc")
    assert sources, f"there is no target {name}"
    return "".join(path.read_text() for path in sources)


def help_of(*command):
    return subprocess.check_output([*command, "--help"], text=True)


def check_script(words):
    assert os.access(ROOT / words[0], os.X_OK), f"{words[0]} is not executable"
    check_python(["python", *words])


def check_python(words):
    """Asking a script for --help could start it, or import a peer, so this reads it."""
    expect_options(options_of(words), (ROOT / words[1]).read_text())


def check_pip(words):
    expect_options(options_of(words), help_of(sys.executable, "-m", "pip", words[1]))


def check_pytest(words):
    expect_options(options_of(words), help_of(sys.executable, "-m", "pytest"))


def check_ctest(words):
    expect_options(options_of(words), help_of("ctest"))
    for name in values_of("--preset", words):
        expect_preset(name, "test")


def check_cmake(words):
    mode = words[1] if words[1] in ("--build", "--install") else None
    # With no folder, `cmake --build` prints its own options and fails.
    usage = subprocess.run(
        ["cmake", mode or "--help"], capture_output=True, text=True, check=False
    )
    options = options_of(words)
    expect_options(
        [option for option in options if option[:2] not in ("-D", "-G")],
        usage.stdout + usage.stderr,
    )
    declared = re.findall(r"option\((\w+)", (ROOT / "CMakeLists.txt").read_text())
    for option in options:
        if option.startswith("-D") and not option.startswith("-DCMAKE_"):
            assert option[2:] in declared, f"there is no option {option}"
    for name in values_of("--preset", words):
        expect_preset(name, "build" if mode else "configure")
    for name in values_of("--target", words):
        expect_target(name)


def check_compiler(words):
    """Its flags come from `$(python -c CODE)`, which is run."""
    (code,) = values_of("-c", words)
    assert "-shared" in subprocess.check_output(
        [sys.executable, "-c", code.removesuffix(")")], text=True
    )


def check_built_program(words):
    """A GoogleTest, Google Benchmark or libFuzzer program in build/PRESET/."""
    path = Path(words[0])
    expect_preset(path.parts[1], "configure")
    sources = expect_target(path.name)
    for first_word in re.findall(r"_filter=(\w+)", " ".join(words)):
        assert first_word in sources, f"the filter {first_word} matches nothing"


QUICK = ("opforge", "dot")
SLOW = {
    r"(scripts|bench|\.ci)/\S+": check_script,
    r"python3? (scripts|bench)/\S+": check_python,
    r"pip": check_pip,
    r"pytest": check_pytest,
    r"cmake": check_cmake,
    r"ctest": check_ctest,
    r"g\+\+": check_compiler,
    r"build/\w+/(tests|bench|fuzz)/\S+": check_built_program,
}


def checker_of(words):
    for pattern, checker in SLOW.items():
        if re.match(rf"{pattern}( |$)", " ".join(words)):
            return checker
    return None


def is_slow(text):
    """Only opforge and Graphviz are run, so that no page installs or builds by mishap."""
    return any(Path(words[0]).name not in QUICK for words in commands_of(text))


def check(text):
    for words in commands_of(text):
        assert words[0] not in QUICK, f"give `{words[0]}` a block of its own, to be run"
        words[0] = words[0].removeprefix(".venv/bin/")
        checker = checker_of(words)
        assert checker, f"`{words[0]}` is neither in QUICK nor in SLOW"
        for word in filter(SOURCE_PATH.fullmatch, words):
            assert any(ROOT.glob(word.split("::")[0])), f"there is no {word}"
        checker(words)
