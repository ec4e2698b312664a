"""What an installed opforge shows its users: its headers and its symbols."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from manual import ROOT
from test_example_compiler import call, prefix  # noqa: F401

pytestmark = pytest.mark.plain_build

PRAGMA = "#pragma GCC visibility push(default)"
# The manual of the first release shows these paths, so they work for good.
PROMISED = """
    ge/array_ops.h ge/ge_api.h graph/bind_types.h graph/evaluate.h graph/graph.h
    graph/infer_context.h graph/ir.h graph/kernel.h graph/op_spec.h
    graph/operator_factory.h graph/operator_reg.h graph/registry.h graph/status.h
    graph/tensor.h graph/types.h graph/verify.h ops_proto/domains.h
    ops_proto/ge/ragged_ops.h ops_proto/onnx/indexing_ops.h parser/model_file.h
    parser/onnx_hook.h parser/spec_file.h parser/tensor_file.h parser/tensorflow_hook.h
    passes/builtin.h passes/match.h passes/pass.h passes/rewriter.h passes/simplify.h
    register/op_impl_registry.h runtime/opcheck.h runtime/plugin.h runtime/session.h
    shape_infer/shape_inference.h testing/matchers.h
"""


@pytest.fixture(scope="module")
def headers(prefix):  # noqa: F811
    """The text of each installed header, by the path that includes it."""
    folder = prefix / "include/opforge"
    return {
        path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(folder.rglob("*.h"))
        # Each of these is one line that includes another header.
        if "bare_names" not in path.parts
    }


@pytest.fixture(scope="module")
def pkg_config(prefix):  # noqa: F811
    (file,) = prefix.rglob("opforge.pc")
    return lambda *options: call("pkg-config", *options, file).split()


@pytest.fixture(scope="module")
def compile_each(headers, pkg_config):
    """Gives what the compiler makes of each header alone, with some options."""
    flags = pkg_config("--cflags")

    def compile_one(header, options):
        return subprocess.run(
            ["c++", *options, *flags, "-xc++", "-"],
            input=f'#include "{header}"\n',
            capture_output=True,
            text=True,
            check=False,
        )

    def compile_all(*options):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = pool.map(lambda header: compile_one(header, options), headers)
            return dict(zip(headers, results, strict=True))

    return compile_all


def test_the_paths_of_the_manual_are_installed(headers, prefix):  # noqa: F811
    shown = {
        included
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
        for included in re.findall(r'#include "(\w+/.*)"', page.read_text("utf-8"))
    }
    generic = prefix / "include/opforge/ge/bare_names"
    missing = {*PROMISED.split(), *shown} - set(headers)
    assert [path for path in missing if not (generic / path).exists()] == []


def test_each_header_compiles_alone_and_without_protobuf(compile_each):
    # -H lists every file that is included, at any depth.
    for header, result in compile_each("-std=c++20", "-fsyntax-only", "-H").items():
        assert result.returncode == 0, f"{header}: {result.stderr[-2000:]}"
        assert header in result.stderr
        assert "google/protobuf" not in result.stderr, header


def test_an_older_standard_gets_one_error(compile_each):
    for header, result in compile_each("-std=c++17", "-fsyntax-only").items():
        errors = re.findall(r"error: .*", result.stderr)
        assert len(errors) == 1 and "needs C++20" in errors[0], header


def test_exactly_the_installed_headers_export(headers):
    exporting = {
        re.sub(r"^\w+/include/", "", path.relative_to(ROOT).as_posix())
        for build_file in ROOT.glob("*/CMakeLists.txt")
        for path in build_file.parent.rglob("*.h")
        if PRAGMA in path.read_text(encoding="utf-8")
    }
    declaring = {
        header
        for header, text in headers.items()
        if re.search(r"^namespace ", text, re.MULTILINE)
        and not header.startswith("ops_proto/")
    }
    assert exporting == declaring, "see cmake/PublicHeaders.cmake"


def test_friend_functions_are_exported(headers):
    """g++ exports one only if it is also declared outside its class."""
    for header, text in headers.items():
        code = " ".join(text.split())
        for declaration in re.findall(r"\bfriend ([^;{}]*\));", code):
            assert code.count(declaration) > 1, f"{header}: {declaration}"


def test_no_private_file_declares_a_public_class(headers):
    """g++ hides a class if the first declaration that it sees is outside the pragma."""
    defined = r"^(?:class|struct) (\w+)[^;{]*\{"
    public = set(re.findall(defined, "\n".join(headers.values()), re.MULTILINE))
    assert "Graph" in public
    for build_file in ROOT.glob("*/CMakeLists.txt"):
        for path in build_file.parent.rglob("*.h"):
            text = path.read_text(encoding="utf-8").split(PRAGMA)[0]
            declared = re.findall(r"^(?:class|struct) (\w+);", text, re.MULTILINE)
            assert public.isdisjoint(declared), f"{path} should include its header"


def test_the_library_exports_only_what_its_headers_declare(prefix, headers):  # noqa: F811
    (library,) = prefix.rglob("libopforge.so")
    words = set(re.findall(r"\w+", re.sub(r"//.*", "", "\n".join(headers.values()))))
    symbols = call("nm", "-DC", "--defined-only", "-j", library).splitlines()
    assert any(symbol.startswith("opforge::LoadModel") for symbol in symbols)
    for symbol in symbols:
        assert "protobuf" not in symbol
        # An optional return type or "vtable for", and then the name itself.
        name = re.search(r"(?:^| )(?:opforge|ge|gert|ops|aicpu)::([\w:]+)", symbol)
        assert name and set(name[1].split("::")[:2]) - {""} <= words | {"operator"}, (
            symbol
        )


def test_the_provider_uses_only_installed_headers(headers):
    text = "".join(path.read_text("utf-8") for path in ROOT.glob("onnxruntime/*.[ch]*"))
    included = set(re.findall(r'#include "(?!absl/|onnxruntime/)(.*)"', text))
    assert included and included <= set(headers)


def test_compiled_declarations_call_nothing_in_ge(prefix):  # noqa: F811
    objects = list(prefix.parents[1].glob("ops_proto/**/*.o"))
    needed = call("nm", "-C", "--undefined-only", *objects)
    assert "opforge::OpRegistrar" in needed
    assert re.findall(r"\bge::.*", needed) == []


def test_pkg_config_builds_a_program(pkg_config, tmp_path):
    program = tmp_path / "write_lookup_model"
    (libdir,) = pkg_config("--variable=libdir")
    source = ROOT / "examples/write_lookup_model.cc"
    flags = pkg_config("--cflags", "--libs")
    call("c++", "-std=c++20", source, "-o", program, *flags, f"-Wl,-rpath,{libdir}")
    call(program, tmp_path)
    assert "valid" in call("opforge", "check", tmp_path / "lookup.onnx")
