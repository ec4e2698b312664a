"""Starts the `opforge` executable. It is outside the package, so as not to import NumPy."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "opforge", "bin", "opforge")
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, ["opforge", *sys.argv[1:]])
