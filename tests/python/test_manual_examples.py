"""Every fenced block of README.md and docs/, taken from the page. Its language says how.

python      Run, with the page's other Python blocks, among the files of manual_files.py.
console     Each `$` line is run there, and must print what follows it.
sh          Run there if it calls opforge; else checked by manual_slow_commands.py.
textproto   Loaded as a model.
cpp, cmake  Built and run in the slot that manual_project/ has for its section.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import manual_slow_commands as slow
import pytest
from command import opforge, opforge_json
from manual import BLOCKS, ROOT, SLOT, blocks, blocks_of, fill, python_program
from manual_files import write_files
from test_example_compiler import built, call, prefix  # noqa: F401
from with_provider import IS_TESTED

pytestmark = pytest.mark.plain_build

TEMPLATES = {
    path: "cpp" if path.stem.endswith(".cc") else "cmake"
    for path in Path(__file__).with_name("manual_project").glob("*.in")
}
USAGE = "command-line.md#command-line"
EQUATION = "shape-equations.md#shape-equations"


def is_covered(block):
    if block.language in ("python", "console", "sh", "textproto"):
        return True
    if block.language == "text":
        return block.section in (USAGE, EQUATION)
    # test_generated_docs.py finds the tutorial's in examples/compiler, and
    # provider/test_hosting.py builds the provider's.
    if block.page.name in ("tutorial.md", "onnx-runtime.md"):
        return block.language in ("cpp", "cmake")
    return any(
        language == block.language and block.section in SLOT.findall(path.read_text())
        for path, language in TEMPLATES.items()
    )


def test_every_block_is_covered():
    uncovered = [str(block) for block in BLOCKS if not is_covered(block)]
    assert uncovered == [], "the top of this file says how to cover a block"


@pytest.mark.parametrize(
    "text",
    [
        "```cpp\nint x;\n```\n",
        "```text\nerror: so they say\n```\n",
        "```\nno language\n```\n",
        "- In a list:\n\n  ~~~bash\n  ls\n  ~~~\n",
        "```cmake\nnever(closed)\n",
    ],
)
def test_a_new_block_is_noticed(tmp_path, text):
    page = tmp_path / "kernels.md"
    page.write_text(f"## A new section\n\n{text}")
    assert [is_covered(block) for block in blocks_of(page)] == [False]


def pages_with(*languages):
    return sorted({block.page.name for each in languages for block in blocks(each)})


@pytest.fixture(scope="module")
def project(built):  # noqa: F811
    """Builds manual_project/, in a folder that is kept so that a second run is quick."""
    folder = built.with_name("manual")
    folder.mkdir(exist_ok=True)
    for template, language in TEMPLATES.items():
        path, text = folder / template.stem, fill(template, language)
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.write_text(text, encoding="utf-8")
    search = f"-DCMAKE_PREFIX_PATH={built / 'prefix'}"
    call("cmake", "-GNinja", "-S", folder, "-B", folder / "build", search)
    call("cmake", "--build", folder / "build")
    return folder / "build"


@pytest.fixture
def folder_for(request, tmp_path):
    """Gives a folder of the files that a text may name. Only some need a compiler."""

    def prepare(text):
        write_files(tmp_path)
        for name in {"libacme.so", "libfaulty.so"} & set(re.findall(r"\w+\.so", text)):
            plugin = request.getfixturevalue("project") / "libacme.so"
            (tmp_path / name).symlink_to(plugin)
        if "build/minicc" in text:
            example = request.getfixturevalue("built")
            (tmp_path / "build/minicc").mkdir(parents=True)
            (tmp_path / "build/prefix").symlink_to(example / "prefix")
            (tmp_path / "examples").symlink_to(ROOT / "examples")
            for name in ("minicc", "libacme_plugin.so"):
                shutil.copy(example / name, tmp_path / "build/minicc")
        return tmp_path

    return prepare


def test_cpp_and_cmake(project, folder_for):
    printed = call(project / "host", project / "libacme.so", cwd=folder_for(""))
    assert re.search(r"PASSED +\] [1-9]", printed)


@pytest.mark.parametrize("page", pages_with("python"))
def test_python(page, folder_for):
    program = python_program(page)
    if page == "tensorflow.md":
        pytest.skip("scripts/test-peers runs it")
    if "opforge.onnxruntime" in program and not IS_TESTED:
        pytest.skip("the provider is not built")
    # In a process of its own, since an example may add to the registry.
    call(sys.executable, "-c", program, cwd=folder_for(program))


def shell(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=60,
        check=False,
    )


QUICK = [
    block
    for block in BLOCKS
    if block.language == "console"
    or (block.language == "sh" and not slow.is_slow(block.text))
]


@pytest.mark.parametrize("page", sorted({block.page.name for block in QUICK}))
def test_commands(page, folder_for):
    """A page's commands run in order, and a `cd` holds for the later ones."""
    found = [block for block in QUICK if block.page.name == page]
    folder = folder_for("".join(block.text for block in found))
    for block in found:
        if block.language == "sh":
            result = shell(block.text, folder)
            assert result.returncode == 0, f"{block}: {result.stdout}"
            continue
        before, *steps = re.split(r"^\$ ", block.text, flags=re.MULTILINE)
        assert steps and not before, f"{block} must start with `$ `"
        for step in steps:
            command, _, shown = step.partition("\n")
            result = shell(command, folder)
            assert result.stdout == shown, f"{block}: {command}"
            fails = re.search(r"\b(error|failed):", shown) is not None
            assert (result.returncode != 0) == fails, f"{block}: {command}"
            if command.startswith("cd "):
                folder /= command.removeprefix("cd ")


@pytest.mark.parametrize(
    "block", [block for block in blocks("sh") if block not in QUICK], ids=str
)
def test_slow_commands_name_what_exists(block):
    slow.check(block.text)


@pytest.mark.parametrize(
    ("command", "fault"),
    [
        ("scripts/tset", "no scripts/tset"),
        ("scripts/common.sh", "not executable"),
        ("bench/inference.py --di n=1", "no option --di"),
        ("pip install --requirment x", "no option --requirment"),
        ("A=1 pytest tests/pyhton", "no tests/pyhton"),
        ("cmake --preset relaese", "no configure preset"),
        ("cmake -B b -DOPFORGE_TESTS=OFF", "no option -DOPFORGE_TESTS"),
        ("cmake -B b && cmake --build b --target nothing", "no target"),
        ("ctest --preset fast", "no test preset"),
        ("build/unity/tests/graph_test --gtest_filter=Nonesuch.*", "matches nothing"),
        ("scripts/demo\nopforge ops", "block of its own"),
        ("make install", "neither in QUICK nor in SLOW"),
    ],
)
def test_a_wrong_slow_command_is_noticed(command, fault):
    with pytest.raises(AssertionError, match=fault):
        slow.check(command)


@pytest.mark.parametrize("block", blocks("textproto"), ids=str)
def test_text_models(block, tmp_path):
    (tmp_path / "model.txt").write_text(block.text)
    assert opforge_json("check", tmp_path / "model.txt")["diagnostics"] == []


def test_the_usage_lists_what_the_command_takes():
    def options(text):
        return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))

    lines = "".join(block.text for block in blocks("text", section=USAGE))
    lines, choices = lines.split("\nCHOICES: ")
    lines = lines.replace("[CHOICES]", choices.strip())
    listed = dict(re.findall(r"^opforge (\S+)(.*)", lines, re.MULTILINE))
    assert len(listed) == len(lines.splitlines())
    assert opforge("--version").strip() and listed.pop("--version") == ""
    subcommands = opforge("--help").lower().split("subcommands:")[1]
    assert set(listed) == set(re.findall(r"^  (\w+)", subcommands, re.MULTILINE))
    for name, usage in listed.items():
        printed = opforge(name, "--help")
        taken = re.findall(r"^ +(-[a-z-]+(?:, *-[a-z-]+)*)", printed, re.MULTILINE)
        shown = options(usage) | {"--help", "--plugin"}
        assert shown <= options(" ".join(taken)), name
        assert [each for each in taken if not options(each) & shown] == [], name


def equations():
    """The block of shape-equations.md, and the whole equations in its tables and text."""
    page = (ROOT / "docs/shape-equations.md").read_text(encoding="utf-8")
    inline = re.findall(r"`(\w+\[[^`\n]* -> [^`\n]*)`", page)
    return [block.text for block in blocks("text", section=EQUATION)] + inline


@pytest.mark.parametrize("equation", equations(), ids=lambda text: text.split("\n")[0])
def test_equations_parse(equation):
    inputs, outputs = (
        {port + "*" * (plus == "+"): "int64" for port, plus in ports}
        for side in equation.split("->")
        for ports in [re.findall(r"(\w+)=?\[[^]+]*(\+?)", side)]
    )
    attrs = {"axis": 0, "batch_dims": 0, "keepdims": 1}
    arguments = {"inputs": inputs, "outputs": outputs, "attrs": attrs}
    declare = f"declare_op('Op', domain='manual', shape={equation!r}, **{arguments})"
    call(sys.executable, "-c", f"import opforge; opforge.{declare}")
