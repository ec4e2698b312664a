"""A child process can use a graph that another thread was busy with at the fork."""

import os
import signal
import threading

import opforge
import pytest
from command import info, model, node


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_during_inference_does_not_hang():
    nodes = [node("Relu", [f"v{i}"], [f"v{i + 1}"]) for i in range(500)]
    graph = opforge.load(model(nodes, [info("v0", ["n"])], [info("v500")]))
    started, done = threading.Event(), threading.Event()

    def keep_inferring():
        while not done.is_set():
            graph.infer()
            started.set()

    thread = threading.Thread(target=keep_inferring)
    thread.start()
    try:
        started.wait()
        for _ in range(5):
            if (child := os.fork()) == 0:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(30)
                os._exit(graph.infer().values["v500"].shape != ("n",))
            assert os.waitpid(child, 0)[1] == 0
    finally:
        done.set()
        thread.join()
