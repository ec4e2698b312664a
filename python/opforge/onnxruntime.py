"""Runs the indexing in a model on opforge, inside ONNX Runtime.

options = onnxruntime.SessionOptions()
opforge.onnxruntime.enable(options)
session = onnxruntime.InferenceSession("gnn.onnx", options)
"""

import threading
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from opforge._errors import UnsupportedError, UsageError

__all__ = ["claimed", "enable", "get_ep_name", "get_ep_names", "get_library_path"]

_NAME = "OpforgeExecutionProvider"
_OLDEST = (1, 24)
_CLAIM = f"ep.{_NAME.lower()}.claim"
_RECORD = "session.record_ep_graph_assignment_info"
_registering = threading.Lock()


def get_ep_name() -> str:
    """The name by which ONNX Runtime knows the provider."""
    return _NAME


def get_ep_names() -> list[str]:
    """The names of the providers in the library, of which there is one."""
    return [_NAME]


def get_library_path() -> str:
    """The library to give to `onnxruntime.register_execution_provider_library`."""
    path = Path(__file__).with_name("libopforge_onnxruntime.so")
    if not path.exists():
        raise UnsupportedError(
            "this opforge was built without its provider, because ONNX Runtime's "
            "C headers (onnxruntime_c_api.h and onnxruntime_ep_c_api.h, of 1.24 or "
            "later) were not found; put their prefix in CMAKE_PREFIX_PATH and "
            "install opforge again"
        )
    return str(path)


def enable(options: Any, claim: Literal["faster", "all"] = "faster") -> None:
    """Adds the provider to an `onnxruntime.SessionOptions`. It is safe to call again.

    The provider claims the nodes that it runs faster or, with `claim="all"`, every
    node that it can run. Pass no `providers` to the session, or they take its place.
    """
    ort = _import_onnxruntime()
    if not isinstance(options, ort.SessionOptions):
        raise UsageError(
            f"enable takes an onnxruntime.SessionOptions, not {type(options).__name__}"
        )
    if claim not in ("faster", "all"):
        raise UsageError(f"claim is {claim!r}, but must be 'faster' or 'all'")
    before = _config_entry(options, _CLAIM)
    if before is None:
        options.add_provider_for_devices(_devices(ort), {"claim": claim})
    elif before != claim:
        options.add_session_config_entry(_CLAIM, claim)
    if _config_entry(options, _RECORD) is None:
        options.add_session_config_entry(_RECORD, "1")


def claimed(session: Any) -> list[list[tuple[str, str]]]:
    """For each part of an `InferenceSession` that opforge runs, its nodes' names and ops."""
    if _NAME not in session.get_providers():
        return []
    return [
        [(node.name, node.op_type) for node in part.get_nodes()]
        for part in session.get_provider_graph_assignment_info()
        if part.ep_name == _NAME
    ]


def _import_onnxruntime() -> ModuleType:
    need = "opforge's provider needs ONNX Runtime {}.{} or later".format(*_OLDEST)
    try:
        import onnxruntime as ort
    except ImportError as error:
        raise UnsupportedError(f"{need}, which is not installed") from error
    if tuple(map(int, ort.__version__.split(".")[:2])) < _OLDEST:
        raise UnsupportedError(f"{need}, but this is {ort.__version__}")
    return ort


def _devices(ort: ModuleType) -> list[Any]:
    def ours() -> list[Any]:
        return [device for device in ort.get_ep_devices() if device.ep_name == _NAME]

    with _registering:
        if not ours():
            ort.register_execution_provider_library(_NAME, get_library_path())
        return ours()


def _config_entry(options: Any, key: str) -> str | None:
    try:
        return str(options.get_session_config_entry(key))
    except RuntimeError:
        return None
