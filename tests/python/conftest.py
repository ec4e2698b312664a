"""Lets the tests, and the Python processes that they start, import from support/."""

import os
import sys
from pathlib import Path

SUPPORT = str(Path(__file__).with_name("support"))
sys.path.insert(0, SUPPORT)
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [os.environ.get("PYTHONPATH"), SUPPORT])
)
