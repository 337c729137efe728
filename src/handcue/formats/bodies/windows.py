"""The `.npy` windows that the authors of Body2Hands published."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from handcue.errors import InputError
from handcue.formats.archive import NPY_ERRORS
from handcue.hand.skeleton import Floats

_ARMS = slice(12 * 6, 18 * 6)  # in their files of whole bodies
_BODY, _HANDS, _IMAGES = 36, 252, 1024


@dataclass(frozen=True)
class Windows:
    """(N, frames, C), left on disk until used."""

    body: Floats
    hands: Floats
    images: Floats | None

    def inputs(self, rows: Any) -> Floats:
        parts = [self.body[rows], *([] if self.images is None else [self.images[rows]])]
        return np.concatenate(parts, -1, dtype=np.float32)[..., None, :]

    def split(self) -> tuple[Windows, Windows]:
        """Those to train on, and the last fifth to test on. Too few serve for both."""
        if not (held := len(self.body) // 5):
            return self, self
        return self.select(slice(-held)), self.select(slice(-held, None))

    def select(self, rows: slice) -> Windows:
        images = None if self.images is None else self.images[rows]
        return Windows(self.body[rows], self.hands[rows], images)


def window_files(paths: list[Path]) -> list[Path]:
    """Their folders also hold `filepaths.npy`, a pickle that nothing here needs."""
    files = [
        file for path in paths for file in (sorted(path.glob("*")) if path.is_dir() else [path])
    ]
    return [file for file in files if file.suffix.lower() == ".npy" and file.stem != "filepaths"]


def read_windows(files: list[Path], images: bool) -> Windows:
    """The files are told apart by their widths."""
    found: dict[int, Floats] = {}
    for file in files:
        array = _opened(file)
        if found.setdefault(array.shape[2], array) is not array:
            raise InputError(f"{file}: a second array of {array.shape[2]} values a frame")
    needed = [_BODY, _HANDS, *[_IMAGES] * images]
    if not found.keys() >= set(needed) or len({found[size].shape[:2] for size in needed}) > 1:
        shapes = " and ".join(f"(N, 64, {size})" for size in needed)
        raise InputError(f"{files[0].parent}: expected arrays of shapes {shapes}")
    return Windows(found[_BODY], found[_HANDS], found[_IMAGES] if images else None)


def body_windows(file: Path) -> Floats:
    if (array := _opened(file)).shape[2] != _BODY:
        raise InputError(f"{file}: expected shape (N, 64, {_BODY}), not {array.shape}")
    return array


def _opened(file: Path) -> Floats:
    try:
        array = np.lib.format.open_memmap(file, "r")
    except NPY_ERRORS:
        raise InputError(f"{file}: a damaged array, or one of Python objects") from None
    if array.ndim != 3 or array.dtype.kind != "f" or not array.size:
        raise InputError(f"{file}: expected numbers in shape (windows, frames, values)")
    whole_body = array.shape[2] not in (_HANDS, _IMAGES) and array.shape[2] >= _ARMS.stop
    return array[..., _ARMS] if whole_body else array
