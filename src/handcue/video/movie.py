"""The pictures of a video file."""

import warnings
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handcue.errors import InputError, InputWarning

ENDINGS = {".mp4", ".mov", ".m4v", ".3gp", ".avi", ".mkv", ".webm", ".wmv"}
ENDINGS |= {".mpg", ".mpeg", ".mts", ".m2ts", ".ts"}
Picture = NDArray[np.uint8]
"""RGB, (height, width, 3)."""
# FFmpeg also reads playlists, which could make it open other files or addresses.
_SAFE = {"format_whitelist": "mov,avi,matroska,mpeg,mpegts,asf", "protocol_whitelist": "none"}


@dataclass(frozen=True)
class Viewing:
    seconds: float | None = None
    """Where to stop."""
    fps: float | None = None
    """Overrules the file's clock, as for slow motion."""
    go_on: Callable[[float, float | None], bool] = lambda time, length: True
    """Is told each frame's time and, if known, the whole length. False ends the video there."""


WHOLE = Viewing()


def read_movie(
    path: Path, viewing: Viewing = WHOLE
) -> Generator[tuple[float, Callable[[], Picture]]]:
    """Each frame's time from the first, and a way to get it upright, which is the costly part."""
    import av

    with path.open("rb") as file:
        try:
            with av.open(file, "r", container_options=_SAFE) as movie:
                if not movie.streams.video:
                    raise InputError(f"{path}: holds no video")
                stream = movie.streams.video[0]
                rate, shape = (
                    float(stream.guessed_rate or 30),
                    float(stream.sample_aspect_ratio or 1),
                )
                whole = movie.duration and movie.duration / av.time_base * rate / (
                    viewing.fps or rate
                )
                length = min(filter(None, (whole, viewing.seconds)), default=None)
                first, time = None, -1 / rate
                for index, frame in enumerate(_decoded(movie, stream, path)):
                    if viewing.fps:
                        time = index / viewing.fps
                    elif frame.time is None:
                        time += 1 / rate
                    else:
                        first = frame.time if first is None else first
                        time = max(frame.time - first, time)
                    if time > (viewing.seconds or np.inf):
                        return
                    yield time, partial(_upright, frame, shape)
                    if not viewing.go_on(time, length):
                        return
        except av.FFmpegError as error:
            raise InputError(f"{path}: not a video, or a damaged one ({error.strerror})") from None


def _decoded(movie: Any, stream: Any, path: Path) -> Iterator[Any]:
    """Every frame that can be had. Damage is passed over, unless there is nothing else."""
    import av

    faults: list[tuple[float | None, av.FFmpegError]] = []
    time = None
    try:
        for packet in movie.demux(stream):
            try:
                for frame in packet.decode():
                    time = frame.time or 0.0
                    yield frame
            except av.FFmpegError as error:
                faults.append((time, error))
    except av.FFmpegError as error:
        faults.append((time, error))
    if faults and time is None:
        raise faults[0][1]
    if faults:
        place = f"the first at {faults[0][0] or 0:.1f} s"
        message = f"{path}: skipped {len(faults)} damaged packets, {place}"
        warnings.warn(message, InputWarning, stacklevel=2)


def _upright(frame: Any, pixel_shape: float) -> Picture:
    """As a player shows it. Phones store a video turned or flipped, with a matrix to undo that."""
    picture = frame.to_ndarray(format="rgb24", width=round(frame.width * pixel_shape))
    if matrix := frame.side_data.get("DISPLAYMATRIX"):
        # A stored point (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        if abs(b) > abs(a):
            picture, a, d = picture.swapaxes(0, 1), c, b
        picture = picture[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
    return np.ascontiguousarray(picture)
