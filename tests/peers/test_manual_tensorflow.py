"""The example of docs/tensorflow.md, which the ordinary tests lack TensorFlow for."""

import subprocess
import sys
from pathlib import Path

MANUAL = Path(__file__).parents[1] / "python" / "support" / "manual.py"


def test_the_tensorflow_example_runs():
    program = subprocess.check_output(
        [sys.executable, MANUAL, "tensorflow.md"], text=True
    )
    assert "import tensorflow" in program
    subprocess.run([sys.executable, "-c", program], check=True)
