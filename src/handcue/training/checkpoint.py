"""A run's progress, saved beside its output so that the same command can resume it."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
from torch import Tensor

from handcue.errors import InputError
from handcue.formats.atomic import write_atomically

_EVERY_S = 10.0
_QUICK_SAVE_S = 0.5  # a network that takes longer is saved less often


def fingerprint(parts: Iterable[object]) -> str:
    """Tells one run's data and options from another's."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return digest.hexdigest()


class Checkpoint:
    def __init__(self, output: Path, fingerprint: str) -> None:
        self.path = output.with_name(output.name + ".checkpoint")
        self._fingerprint = fingerprint
        self._due = 0.0

    def save_if_due(self, tensors: Callable[[], dict[str, Tensor]], about: dict[str, Any]) -> None:
        if (began := time.monotonic()) >= self._due:
            notes = {"fingerprint": self._fingerprint, "about": json.dumps(about)}
            write_atomically(self.path, safetensors.torch.save(tensors(), notes))
            self._due = began + _EVERY_S * max(1, (time.monotonic() - began) / _QUICK_SAVE_S)

    def load(self) -> tuple[dict[str, Tensor], dict[str, Any]] | None:
        if not self.path.exists():
            return None
        try:
            with safetensors.safe_open(self.path, "pt") as file:
                notes = file.metadata() or {}
        except safetensors.SafetensorError:
            notes = {}
        if notes.get("fingerprint") != self._fingerprint:
            raise InputError(
                f"{self.path}: is damaged, or from a run with other data or options; "
                "repeat that run's command, or delete this file to start afresh"
            )
        return safetensors.torch.load(self.path.read_bytes()), json.loads(notes["about"])
