"""Runs a peer in a process of its own, so that a crash costs only one case."""

import importlib
import multiprocessing
import os
from dataclasses import dataclass

import numpy as np
import opforge

PATIENCE_SECONDS = 300


@dataclass
class Outcome:
    """`kind` is "gave" with a list of arrays, or "refused" or "crashed" with a reason."""

    kind: str
    value: object


def outcome_of(function, *arguments, refusal=opforge.Error):
    try:
        return Outcome("gave", function(*arguments))
    except refusal as error:
        return Outcome("refused", str(error))


def flatten(result):
    if isinstance(result, list | tuple):
        return [array for item in result for array in flatten(item)]
    return [result]


def same_array(ours, theirs):
    """The same type, shape and bits, but that any NaN equals any other."""
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    if ours.dtype != theirs.dtype or ours.shape != theirs.shape:
        return False
    if ours.dtype == object:
        return ours.tolist() == theirs.tolist()
    if ours.dtype.kind in "biuc":
        return np.array_equal(ours, theirs, equal_nan=ours.dtype.kind == "c")
    numbers = ~np.isnan(ours)
    return (
        np.array_equal(numbers, ~np.isnan(theirs))
        and ours[numbers].tobytes() == theirs[numbers].tobytes()
    )


def agree(ours, theirs):
    if ours.kind != theirs.kind:
        return False
    return ours.kind == "refused" or (
        len(ours.value) == len(theirs.value)
        and all(map(same_array, ours.value, theirs.value))
    )


def serve(module_name, connection):
    # Peers log each refusal.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    try:
        module = importlib.import_module(module_name)
    except ImportError as error:
        connection.send(str(error))
        return
    connection.send(None)
    while True:
        name, arguments = connection.recv()
        function = getattr(module, name)
        connection.send(outcome_of(function, *arguments, refusal=module.REFUSALS))


class Peer:
    def __init__(self, name):
        self.name = name
        self.process = None

    def start(self):
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(
            target=serve, args=(f"in_{self.name}", theirs), daemon=True
        )
        self.process.start()
        theirs.close()
        failure = self.connection.recv()
        assert failure is None, f"{self.name} does not start: {failure}"

    def stop(self):
        if self.process is not None:
            self.process.kill()
            self.process.join()
        process, self.process = self.process, None
        return process and process.exitcode

    def call(self, function, *arguments):
        """Calls a function of the module `in_<name>`."""
        if self.process is None:
            self.start()
        try:
            self.connection.send((function, arguments))
            if self.connection.poll(PATIENCE_SECONDS):
                return self.connection.recv()
        except (EOFError, ConnectionError):
            self.process.join(10)
        status = self.stop()
        assert status != 1, f"in_{self.name}.{function} raised what is no refusal"
        return Outcome("crashed", f"exit status {status}")
