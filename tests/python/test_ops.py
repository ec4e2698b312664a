"""Ops called directly, and the examples in their specs."""

import ast
import inspect
from pathlib import Path

import numpy as np
import opforge
import pytest
from numpy.testing import assert_array_equal
from opforge import ops

EXAMPLES = [
    pytest.param(op, text, id=f"{op.domain}.{op.name}-{index}")
    for op in opforge.list_ops()
    if op.kernels
    for index, text in enumerate(op.examples)
]


def keywords(text):
    return {
        k.arg: ast.literal_eval(k.value)
        for k in ast.parse(f"f({text})", mode="eval").body.keywords
    }


def assert_matches(found, expected):
    expected = np.array(expected)
    if expected.size == 0:
        assert found.size == 0
        return
    assert found.shape == expected.shape
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=1e-6)
    else:
        assert_array_equal(found, expected)


@pytest.mark.parametrize(("op", "text"), EXAMPLES)
def test_example(op, text):
    arguments, expected = map(keywords, text.split("->"))
    results = ops.find(op.name, op.domain)(**arguments)
    ports = dict(
        zip(op.outputs, results if len(op.outputs) > 1 else [results], strict=True)
    )
    assert expected
    assert set(expected) <= {port.name for port in ports}
    for port, found in ports.items():
        if port.name not in expected:
            continue
        if port.arity == "dynamic":
            for pair in zip(found, expected[port.name], strict=True):
                assert_matches(*pair)
        else:
            assert_matches(found, expected[port.name])


@pytest.mark.plain_build
def test_every_op_has_a_stub_with_its_signature_and_doc():
    for module in (ops.onnx, ops.onnx_ml, ops.ge, ops.paddle):
        tree = ast.parse(
            Path(module.__file__).with_suffix(".pyi").read_text(encoding="utf-8")
        )
        stubs = {
            node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)
        }
        assert sorted(stubs) == dir(module)
        for name, stub in stubs.items():
            function = getattr(module, name)
            names = [argument.arg for argument in stub.args.args + stub.args.kwonlyargs]
            assert names == list(inspect.signature(function).parameters)
            assert ast.get_docstring(stub) == function.__doc__


def test_calls_differ_in_types_ranks_and_attributes():
    for dtype in (np.float32, np.int8):
        for shape in ((3, 4), (3, 4, 2), (5, 4)):
            data = np.arange(np.prod(shape), dtype=dtype).reshape(shape)
            for axis in (0, 1):
                assert_array_equal(
                    ops.onnx.Gather(data, [2, 0], axis=axis),
                    data.take([2, 0], axis),
                    strict=True,
                )


def test_literals_take_the_type_of_what_they_must_match():
    assert ops.onnx.Add(2, np.ones(2, np.float16)).dtype == np.float16
    assert_array_equal(ops.onnx.Add([1, 2], 0.5), [1.5, 2.5])
    with pytest.raises(opforge.InvalidError, match="float64"):
        ops.onnx.Add(np.ones(2, np.int32), 0.5)


def test_the_number_of_outputs_follows_the_inputs():
    for sizes in ([1, 99], [50, 25, 25], [1] * 100, [1, 99]):
        assert [len(part) for part in ops.onnx.Split(np.arange(100), sizes)] == sizes
    assert len(ops.find("Split", version=13)(np.arange(6), num_outputs=3)) == 3


def test_sequences_and_optionals_come_back_as_lists_and_none():
    data = np.arange(6).reshape(2, 3)
    assert_array_equal(ops.onnx.SplitToSequence(data), np.split(data, 2), strict=True)
    assert ops.onnx.SequenceEmpty() == []
    assert_array_equal(ops.onnx.Optional(data), data, strict=True)


def test_an_older_version():
    assert ops.find("Unsqueeze", version=11)([1, 2], axes=[0]).shape == (1, 2)


def test_donate_and_out():
    data, out = np.zeros(3), np.empty(2)
    assert ops.onnx.ScatterND(data, [[1]], [5], donate="data") is data
    assert ops.onnx.Gather(data, [1, 0], out=out) is out
    assert_array_equal(out, [5, 0])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ops.onnx.Gather([1]), opforge.UsageError, "needs input 'indices'"),
        (lambda: ops.onnx.Gather([1], [0], 0), opforge.UsageError, "takes 2 input"),
        (
            lambda: ops.onnx.Gather([1], [0], data=[1]),
            opforge.UsageError,
            "'data' twice",
        ),
        (
            lambda: ops.onnx.Gather([1], [0], axes=0),
            opforge.UsageError,
            "data, indices, axis",
        ),
        (
            lambda: ops.onnx.Gather([1], [0], axis=0.5),
            opforge.InvalidError,
            "'axis'.*not float",
        ),
        (lambda: ops.onnx.Gather([1], [0], axis=3), opforge.InvalidError, "axis"),
        (
            lambda: ops.onnx.Concat(np.ones(2), axis=0),
            opforge.UsageError,
            "list of arrays",
        ),
        (lambda: ops.onnx.Concat([[1]]), opforge.InvalidError, "'axis'.*missing"),
        (lambda: ops.onnx.Split([1, 2], [1, 2]), opforge.InvalidError, "add up|sum"),
        (lambda: ops.onnx.Det([[1.0]]), opforge.UnsupportedError, "no kernel"),
        (lambda: ops.find("Gathr"), opforge.UnsupportedError, "Gathr"),
        (lambda: ops.onnx.Gathr, AttributeError, "Gathr"),
    ],
)
def test_mistakes_are_explained(call, error, message):
    with pytest.raises(error, match=message):
        call()
