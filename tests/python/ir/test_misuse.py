"""No use of the IR from Python may crash it."""

import contextlib
import gc
import os
import pickle
import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import opforge
import pytest
from built_graphs import X, chain, new_graph


def test_a_node_keeps_its_graph_alive():
    node = chain("Neg", "Relu").nodes[1]
    gc.collect()
    assert node.input(0).producer.op == "Neg" and node.graph.name == "test"


def test_all_that_a_removed_node_held_is_stale():
    graph, x = new_graph()
    choice = graph.add_node("If", [True])
    branch = choice.add_subgraph("then_branch")
    inner = branch.add("Neg", x)
    stale, attrs = [choice, choice.output, branch, inner, inner.producer], choice.attrs
    graph.remove(choice)
    assert x.uses == ()
    for each in stale:
        assert each.is_removed and repr(each).startswith("<removed")
        with pytest.raises(opforge.InvalidError, match="was removed"):
            each.metadata["key"] = "text"
    with pytest.raises(opforge.InvalidError, match="was removed"):
        len(attrs)


def test_code_that_interrupts_a_call_cannot_edit():
    graph, x = new_graph()
    doomed = graph.add("Neg", x)

    class Meddler:
        def __index__(self):
            with pytest.raises(opforge.UsageError, match="only be read"):
                graph.remove(doomed.producer)
            return len(doomed.shape) - 1

    assert doomed.shape == ("n", 3)
    assert graph.add("Softmax", doomed, axis=Meddler()).producer.attrs == {"axis": 1}


def test_another_thread_waits_for_a_pass():
    graph = chain("Neg")
    editor = threading.Thread(target=graph.add, args=("Abs", graph.inputs[0]))

    def start_editor(node, rewriter):
        editor.start()
        editor.join(0.05)
        assert len(graph.nodes) == 1

    graph.run_passes([opforge.Pass("wait", [], start_editor)])
    editor.join()
    assert len(graph.nodes) == 2


class RandomUser:
    """Uses a graph at random, through all that it has ever seen of it."""

    def __init__(self, graph, seed):
        self.graph, self.rng = graph, random.Random(seed)
        self.graphs, self.nodes, self.values = [graph], list(graph.nodes), []

    def pick(self, seen):
        return self.rng.choice(seen[-self.rng.choice([3, 10, 1000]) :])

    def add(self, builder):
        op, count = self.rng.choice(
            [("Neg", 1), ("Add", 2), ("Shape", 1), ("Identity", 1)]
        )
        inputs = [self.pick(self.values) for _ in range(count)]
        if count == 2 and self.rng.random() < 0.5:
            inputs[1] = 1
        self.values.append(builder.add(op, *inputs))
        return self.values[-1]

    def add_branches(self, graph):
        choice = graph.add_node("If", [self.rng.random() < 0.5])
        for name in ("then_branch", "else_branch"):
            self.graphs.append(choice.add_subgraph(name))
            self.graphs[-1].add_output(self.pick(self.graph.inputs))

    def rewrite(self, node, rewriter):
        node = self.rng.choice([node, self.pick(self.nodes)])
        with contextlib.suppress(opforge.Error):
            self.rng.choice(
                [
                    lambda: rewriter.replace(node, self.add(rewriter)),
                    lambda: rewriter.replace(node, self.pick(self.values)),
                    lambda: node.set_input(0, self.pick(self.values)),
                    lambda: rewriter.elements_of(self.pick(self.values)),
                    lambda: (str(self.graph), self.graph.walk(), node.has_kernel),
                ]
            )()

    def step(self):
        whole, graph = self.graph, self.pick(self.graphs)
        self.nodes += whole.walk()[-4:]
        self.values += whole.values[-4:]
        node, value, other = (
            self.pick(self.nodes),
            self.pick(self.values),
            self.pick(self.values),
        )
        rewrite = opforge.Pass("random", [], self.rewrite)
        actions = [
            *[lambda: self.add(graph), lambda: graph.remove(node)] * 3,
            lambda: self.add_branches(graph),
            lambda: graph.add_output(value),
            lambda: setattr(graph, "outputs", [value]),
            lambda: setattr(graph, "inputs", [*graph.inputs[:1], value]),
            lambda: setattr(value, "constant", [1]),
            lambda: value.declare(None),
            lambda: value.replace_uses(other),
            lambda: node.set_input(0, value),
            lambda: (
                value.shape,
                value.constant,
                value.uses,
                str(node),
                node.has_kernel,
            ),
            lambda: whole.run_passes([rewrite], max_rounds=2),
            lambda: whole.simplify(),
            lambda: graph.extract([value], [other]),
            lambda: graph.extract_parts(graph.partition(lambda each: each.op)),
            lambda: pickle.loads(pickle.dumps(whole)),
            lambda: opforge.serialize(whole),
            lambda: opforge.Session(whole, threads=1).run({"x": X}),
            whole.infer,
        ]
        with contextlib.suppress(opforge.Error):
            self.rng.choice(actions)()

    def run(self, steps):
        for _ in range(steps):
            self.step()


def types_of(values):
    """The sizes that inference makes up may be numbered differently."""
    return {
        each.name: re.sub(r"_\d+", "_", f"{each.dtype} {each.shape}") for each in values
    }


@pytest.mark.filterwarnings("ignore::opforge.UncheckedWarning")
@pytest.mark.parametrize("threads", [1, 3])
def test_random_use_gives_only_errors_and_right_types(threads):
    for seed in range(int(os.environ.get("OPFORGE_TEST_SEEDS", "20"))):
        graph = chain("Neg", "Relu")
        users = [RandomUser(graph, seed * 3 + i) for i in range(threads)]
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda user: user.run(60 // threads), users))
        # The types that were kept up to date are those of a fresh inference.
        kept, fresh = types_of(graph.values), graph.copy().infer()
        assert not fresh.ok or kept == types_of(fresh.values.values())
