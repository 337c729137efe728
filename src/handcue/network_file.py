"""Opening one of handcue's ONNX files, whose metadata says what it is."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from handcue.errors import InputError, check_version

# ONNX Runtime reports usage to its maker unless this is set before it is first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

GESTURE_KEY, FINGER_KEY, EXPORT_KEY = "handcue", "handcue_fingers", "handcue_export"
_KINDS = {GESTURE_KEY: "a gesture model", FINGER_KEY: "a finger model", EXPORT_KEY: "an export"}
BUNDLED_FOLDER = Path(__file__).parent / "models"
_MAX_BYTES = 256 * 2**20


def locate(model: str | Path, bundled: tuple[str, ...]) -> Path:
    path = BUNDLED_FOLDER / f"{model}.onnx" if model in bundled else Path(model)
    if not path.is_file():
        raise InputError(f"{model}: no such model file; bundled: {', '.join(bundled)}")
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{model}: too large for a model; the limit is {_MAX_BYTES >> 20} MB")
    return path


def open_session(content: bytes, small: bool = False) -> Any:
    """For a graph whose tensors are all `small`, sharing their memory only costs time, and it
    runs faster in the order that it was written in."""
    import onnxruntime  # slow to import, and not needed to read or score files

    onnxruntime.disable_telemetry_events()  # in case the app imported it before us
    options = onnxruntime.SessionOptions()
    # A live step is too small to share between threads, and idle ones would spin.
    options.intra_op_num_threads = 1
    if small:
        options.enable_mem_reuse = False
        options.execution_order = onnxruntime.ExecutionOrder.PRIORITY_BASED
    options.log_severity_level = 4
    providers = ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(content, options, providers, enable_fallback=False)


def bind(session: Any, inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> Any:
    """A binding to these float32 arrays' memory. The caller must keep them alive."""
    binding = session.io_binding()
    for arrays, attach in ((inputs, binding.bind_input), (outputs, binding.bind_output)):
        for name, array in arrays.items():
            attach(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
    return binding


@contextmanager
def opened(content: bytes, name: str, key: str, version: int) -> Iterator[tuple[Any, Any]]:
    """A session and its metadata. Whatever fails in the block counts as a fault of the file."""
    try:
        session = open_session(content)
        notes = session.get_modelmeta().custom_metadata_map
        if key not in notes and (others := _KINDS.keys() & notes.keys()):
            raise InputError(f"{_KINDS[others.pop()]}, where {_KINDS[key]} is needed")
        about = json.loads(notes[key])
        check_version(about["version"], version)
        yield session, about
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise InputError(f"{name}: not a handcue model, or a damaged one") from error
