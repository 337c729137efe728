"""The optional parts of an install."""

import importlib.util
import platform
import re
import sys

from handcue.errors import InputError

_MODULES = {
    "train": ("torch", "onnxscript", "safetensors"),
    "video": ("mediapipe", "av", "PIL"),
    "live": ("websockets", "pythonosc"),
    "desktop": ("pynput", "screeninfo"),
    "plot": ("PIL", "av"),
}
_MEDIAPIPE_MACHINES = {("linux", "x86_64"), ("darwin", "arm64"), ("win32", "AMD64")}
_LAST_PRIVATE_MEDIAPIPE = {"linux": (0, 10, 35)}, (0, 10, 33)


def has_extra(extra: str) -> bool:
    return all(map(importlib.util.find_spec, _MODULES[extra]))


def require_extra(extra: str, purpose: str) -> None:
    if has_extra(extra):
        return
    machine = sys.platform, platform.machine()
    if extra == "video" and has_extra("plot") and machine not in _MEDIAPIPE_MACHINES:
        raise InputError(
            f'{purpose} needs MediaPipe, which the "video" extra cannot install on {machine[1]} '
            f'{machine[0]}; see "Intel Macs and Arm Linux" in docs/live.md'
        )
    raise InputError(f'{purpose} needs the "{extra}" extra; in a clone: pip install ".[{extra}]"')


def require_private_mediapipe() -> None:
    """Something else may have installed a release that sends usage logs to Google."""
    from importlib.metadata import version  # slow to import

    installed, (by_platform, elsewhere) = version("mediapipe"), _LAST_PRIVATE_MEDIAPIPE
    if tuple(map(int, re.findall(r"\d+", installed)[:3])) > by_platform.get(
        sys.platform, elsewhere
    ):
        raise InputError(
            f"MediaPipe {installed} sends usage logs to Google, so handcue does not run it; "
            'in a clone: pip install ".[video]"'
        )
