"""NumPy arrays of landmarks, and handcue's own `.hands` file, which is an archive of them."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from handcue.errors import InputError
from handcue.formats.archive import NPY_ERRORS, Archive, damage_named, pack
from handcue.formats.atomic import write_atomically
from handcue.formats.frames import Frames
from handcue.formats.text import naming
from handcue.hand.recording import Recording
from handcue.hand.trackers import MediaPipe

NPY_MAGIC = b"\x93NUMPY"
FORMAT_VERSION = 1
_HEADER = "handcue_recording"


def parse_npy(file: BinaryIO) -> Frames:
    try:
        array = np.load(file, allow_pickle=False)
    except NPY_ERRORS:
        raise InputError("a damaged array, or one of Python objects, which is not loaded") from None
    fits = array.ndim == 2 and array.shape[1] % 3 == 0
    fits = fits or (array.ndim == 3 and array.shape[2] == 3)
    if not fits or not array.size or array.dtype.kind not in "fiu":
        raise InputError(
            f"expected numbers in shape (frames, joints, 3), not {array.dtype} in {array.shape}"
        )
    return Frames(array.reshape(len(array), -1, 3))


def write(recording: Recording, path: str | Path) -> None:
    """Save a recording, exactly and with its tracker, for `read` to open without options."""
    about, arrays = recording_parts(recording)
    header = json.dumps({"version": FORMAT_VERSION, **about})
    with naming(path):
        write_atomically(path, pack({_HEADER: header, **arrays}, compressed=True))


def parse_saved(file: BinaryIO) -> Recording:
    archive = Archive(file)
    return recording_from(archive.header(_HEADER, "a recording", FORMAT_VERSION), archive)


def recording_parts(
    recording: Recording, prefix: str = ""
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """What goes into an archive's header, and its members."""
    tracker = recording.tracker
    about: dict[str, Any] = {"tracker": tracker.name}
    if isinstance(tracker, MediaPipe):
        about["camera"] = {key: np.array(value).item() for key, value in asdict(tracker).items()}
    arrays = {name: getattr(recording, name) for name in ("joints", "times", "hand", "facing")}
    return about, {prefix + name: array for name, array in arrays.items() if array is not None}


def recording_from(about: dict[str, Any], archive: Archive, prefix: str = "") -> Recording:
    joints = archive.numbers(f"{prefix}joints", None, None, 3)
    times, hand = archive.numbers(f"{prefix}times", None), archive[f"{prefix}hand"]
    facing = archive.numbers(f"{prefix}facing", None, 3) if f"{prefix}facing" in archive else None
    with damage_named():
        tracker = MediaPipe(**about["camera"]) if "camera" in about else about["tracker"]
        return Recording(joints, times, tracker, hand, facing)
