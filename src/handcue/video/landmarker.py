"""MediaPipe's hand and pose landmarkers, with their model files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import numpy as np

from handcue.errors import InputError
from handcue.extras import require_extra, require_private_mediapipe
from handcue.formats.download import cache_folder, fetch
from handcue.formats.text import MAX_WHOLE_BYTES, error_context, read_bytes
from handcue.hand.skeleton import Floats
from handcue.video.movie import Picture

_SITE = "https://storage.googleapis.com/mediapipe-models"
_LIBRARIES = "On Debian or Ubuntu it needs libgl1, libegl1, libgles2 and libglib2.0-0"
_FILES = {
    "hand": "hand_landmarker/hand_landmarker/float16/1/hand_landmarker.task",
    "pose": "pose_landmarker/pose_landmarker_full/float16/1/pose_landmarker_full.task",
}
_SHA256 = {
    "hand": "fbc2a30080c3c557093b5ddfc334698132eb341044ccee322ccf8bcf3607cde1",
    "pose": "5134a3aad27a58b93da0088d431f366da362b44e3ccfbe3462b3827a839011b1",
}


def model_file(kind: str, given: Path | None = None) -> Path:
    """The one given, or else the cached one, which is fetched the first time."""
    if given:
        return given
    path = cache_folder("mediapipe") / Path(_FILES[kind]).name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            fetch(f"{_SITE}/{_FILES[kind]}", path, sha256=_SHA256[kind])
        except InputError as error:
            raise InputError(
                f"{error}; get the file some other way and give --{kind}-model"
            ) from None
    return path


class Landmarker:
    """Follows one video. Close it when done."""

    def __init__(
        self, kind: Literal["hand", "pose"], model: Path | None = None, most_hands: int = 2
    ) -> None:
        require_extra("video", "video input")
        require_private_mediapipe()
        path = model_file(kind, model)
        with error_context(path):
            content = read_bytes(path, MAX_WHOLE_BYTES)
        self._milliseconds = -1
        try:
            with _quiet():
                self._task = _task(kind, content, most_hands)
                # Its models load, and announce themselves, on the first picture.
                self.detect(np.zeros((64, 96, 3), np.uint8), 0)
        except (ImportError, OSError) as error:
            raise InputError(f"MediaPipe cannot start: {error}. {_LIBRARIES}") from None
        except RuntimeError, ValueError:
            raise InputError(f"{path}: not a MediaPipe {kind} model, or a damaged one") from None

    def detect(self, picture: Picture, time: float) -> Any:
        from mediapipe import Image, ImageFormat

        self._milliseconds = max(round(time * 1000), self._milliseconds + 1)
        return self._task.detect_for_video(Image(ImageFormat.SRGB, picture), self._milliseconds)

    def close(self) -> None:
        self._task.close()


def _task(kind: str, content: bytes, most_hands: int) -> Any:
    from mediapipe.tasks.python import BaseOptions, vision

    model, mode = BaseOptions(model_asset_buffer=content), vision.RunningMode.VIDEO
    if kind == "hand":
        options = vision.HandLandmarkerOptions(model, mode, num_hands=most_hands)
        return vision.HandLandmarker.create_from_options(options)
    return vision.PoseLandmarker.create_from_options(vision.PoseLandmarkerOptions(model, mode))


def as_array(landmarks: Any) -> Floats:
    return np.array([(point.x, point.y, point.z) for point in landmarks])


def hands_of(result: Any, mirrored: bool) -> list[tuple[Floats, float]]:
    """Each hand's landmarks, and its label from -1, surely left, to 1."""
    # In this release of MediaPipe the label is true of a picture that is not mirrored.
    labels = (label for label, *_ in result.handedness)
    votes = (
        (2 * c.score - 1) * (-1 if (c.category_name == "Right") == mirrored else 1) for c in labels
    )
    return list(zip(map(as_array, result.hand_landmarks), votes, strict=True))


@contextmanager
def _quiet() -> Iterator[None]:
    """MediaPipe's native code logs its start-up straight to standard error."""
    saved, null = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(null)
