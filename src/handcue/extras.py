"""The optional parts of an install."""

import importlib.util

from handcue.errors import InputError

_MODULES = {
    "train": ("torch", "onnxscript", "safetensors"),
    "video": ("mediapipe", "av", "PIL"),
    "live": ("websockets", "pythonosc"),
    "plot": ("PIL", "av"),
}


def has_extra(extra: str) -> bool:
    return all(map(importlib.util.find_spec, _MODULES[extra]))


def require_extra(extra: str, purpose: str) -> None:
    if not has_extra(extra):
        raise InputError(
            f'{purpose} needs the "{extra}" extra; in a clone: pip install ".[{extra}]"'
        )
