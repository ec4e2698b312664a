"""Passes that are written in Python."""

import io

import numpy as np
import opforge
import pytest
from built_graphs import X, chain, new_graph, ops_of, outputs_of


def drop_double_negation(neg, rewriter):
    inner = neg.input(0).producer
    if inner is not None and inner.op == "Neg":
        rewriter.replace(neg, inner.input(0))


DOUBLE_NEGATION = opforge.Pass("double-negation", ["Neg"], drop_double_negation)


def test_a_pass_rewrites_until_nothing_changes():
    graph = chain("Abs", "Neg", "Neg", "Neg", "Neg", "Relu")
    first = graph.nodes[1]
    before, log = str(graph), io.StringIO()
    report = graph.run_passes([DOUBLE_NEGATION], log=log)
    assert all(
        text in log.getvalue() for text in (before, "double-negation", str(graph))
    )
    assert report.rewrites == {"double-negation": 2}
    assert (report.nodes_before, report.nodes_after) == (6, 2)
    assert first.is_removed and np.array_equal(outputs_of(graph)["y"], abs(X))


def test_a_pass_runs_with_the_built_in_ones():
    def lower(neg, rewriter):
        rewriter.replace(
            neg,
            rewriter.add("Mul", neg.input(0), rewriter.add("Sub", np.float32(0), 1)),
        )

    graph = chain("Identity", "Neg")
    graph.simplify([opforge.Pass("lower", ["Neg"], lower)])
    assert ops_of(graph) == ["Mul"] and graph.nodes[0].input(1).constant == -1
    assert np.array_equal(outputs_of(graph)["y"], -X)


def test_a_pass_sees_what_inference_knows_and_may_annotate():
    def note(shape, rewriter):
        shape.metadata["holds"] = str(rewriter.elements_of(shape.output))

    graph = chain("Transpose", "Shape")
    assert graph.run_passes([opforge.Pass("note", ["Shape"], note)]).rounds == 1
    assert graph.nodes[1].metadata == {"holds": "[3, 'n']"}


def test_an_exception_leaves_a_whole_graph():
    def fail(neg, rewriter):
        drop_double_negation(neg, rewriter)
        if neg.is_removed:
            raise KeyboardInterrupt

    graph = chain("Abs", "Neg", "Neg")
    with pytest.raises(KeyboardInterrupt):
        graph.run_passes([opforge.Pass("fail", ["Neg"], fail)])
    assert ops_of(graph) == ["Abs"] and np.array_equal(outputs_of(graph)["y"], abs(X))


@pytest.mark.parametrize(
    ("words", "rewrite"),
    [
        ("its replacement is", lambda n, r: r.replace(n, r.add("Shape", n.input(0)))),
        ("still in use", lambda n, r: r.remove(n)),
        ("pass is running", lambda n, r: n.graph.remove(n)),
        ("pass is running", lambda n, r: n.graph.infer()),
        ("pass is running", lambda n, r: n.graph.run_passes([])),
    ],
)
def test_a_pass_at_fault_gets_an_error(words, rewrite):
    graph = chain("Neg")
    with pytest.raises(opforge.Error, match=words):
        graph.run_passes([opforge.Pass("faulty", ["Neg"], rewrite)])
    assert np.array_equal(outputs_of(graph)["y"], -X)


def test_what_a_pass_keeps_goes_stale():
    graph, x = new_graph()
    graph.add_output(graph.add("Neg", graph.add("Mul", x, 1)), "y")
    kept = []

    def keep(node, rewriter):
        if node.op == "Mul":
            kept.extend([rewriter, node.input(1)])
            rewriter.replace(node, x)
        else:
            # The constant is emptied in this round, and freed before the next.
            with pytest.raises(opforge.InvalidError, match="value was removed"):
                rewriter.add("Neg", kept[1])

    assert graph.run_passes([opforge.Pass("keep", [], keep)]).rounds == 2
    with pytest.raises(opforge.UsageError, match="only while its pass runs"):
        kept[0].add("Neg", x)


def test_a_pattern_fits_commuted_operands():
    graph, x = new_graph()
    scale = graph.add_constant([1, 2, 3], "float32")
    graph.add_output(graph.add("Mul", scale, graph.add("Add", 0.5, x)), "y")
    pattern = opforge.Pattern("Mul(sum: Add(a, b), scale)")
    assert pattern.match(graph.nodes[0]) is None
    ways = pattern.matches(graph.nodes[1])
    assert [each.numbers for each in ways] == [{"a": 0.5}, {"b": 0.5}]
    assert ways[0]["scale"] == scale and ways[0].nodes == graph.nodes[::-1]

    def distribute(match, rewriter):
        if "b" not in match.numbers:
            return None
        product = rewriter.add("Mul", match["a"], match["scale"])
        return rewriter.add(
            "Add", product, match["scale"].constant * match.numbers["b"]
        )

    graph.run_passes(
        [opforge.Pass.for_pattern("distribute", "Mul(Add(a, b), scale)", distribute)]
    )
    assert ops_of(graph) == ["Mul", "Add"]
    assert np.array_equal(outputs_of(graph)["y"], (X + 0.5) * [1, 2, 3])
    with pytest.raises(opforge.Error, match="Rleu"):
        opforge.Pattern("Rleu(x)")
