"""NumPy arrays of landmarks, and handcue's own `.hands` file, which is an archive of them."""

import io
import json
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path

import numpy as np

from handcue.errors import InputError
from handcue.formats.atomic import write_atomically
from handcue.formats.frames import Frames
from handcue.formats.text import check_size
from handcue.hand.recording import Recording
from handcue.hand.trackers import MediaPipe

NPY_MAGIC, ZIP_MAGIC = b"\x93NUMPY", b"PK\x03\x04"
FORMAT_VERSION = 1
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


def parse_npy(content: bytes) -> Frames:
    try:
        array = np.load(io.BytesIO(content), allow_pickle=False)
    except (ValueError, EOFError, MemoryError, SyntaxError):
        raise InputError("a damaged array, or one of Python objects, which is not loaded") from None
    fits = array.ndim == 2 and array.shape[1] % 3 == 0
    fits = fits or (array.ndim == 3 and array.shape[2] == 3)
    if not fits or not array.size or array.dtype.kind not in "fiu":
        raise InputError(
            f"expected numbers in shape (frames, joints, 3), not {array.dtype} in {array.shape}"
        )
    return Frames(array.reshape(len(array), -1, 3).astype(np.float64))


def write(recording: Recording, path: str | Path) -> None:
    """Save a recording, exactly and with its tracker, for `read` to open without options."""
    tracker = recording.tracker
    about = {"version": FORMAT_VERSION, "tracker": tracker.name}
    if isinstance(tracker, MediaPipe):
        about["camera"] = asdict(tracker)
    arrays = {"joints": recording.joints, "times": recording.times, "hand": recording.hand}
    if recording.facing is not None:
        arrays["facing"] = recording.facing
    content = io.BytesIO()
    header = json.dumps(about, default=lambda number: number.item())
    np.savez_compressed(content, handcue_recording=header, **arrays)  # type: ignore[arg-type]
    write_atomically(path, content.getvalue())


def parse_saved(content: bytes) -> Recording:
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            check_size(sum(member.file_size for member in archive.zip.infolist()))
            if "handcue_recording" not in archive:
                raise InputError("an archive, but not a recording that handcue saved")
            about = json.loads(str(archive["handcue_recording"]))
            if about["version"] > FORMAT_VERSION:
                raise InputError(f"it has format version {about['version']}; upgrade handcue")
            tracker = MediaPipe(**about["camera"]) if "camera" in about else about["tracker"]
            joints, times, hand = (archive[name] for name in ("joints", "times", "hand"))
            return Recording(joints, times, tracker, hand, archive.get("facing"))
    except InputError:
        raise
    except (*ZIP_ERRORS, ValueError, KeyError, TypeError, MemoryError):
        raise InputError("a damaged archive") from None
