"""The pictures of a video file."""

from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handcue.errors import InputError

ENDINGS = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv")
Picture = NDArray[np.uint8]
"""RGB, (height, width, 3)."""
# FFmpeg also reads playlists, which could make it open other files or addresses.
_SAFE = {"format_whitelist": "mov,avi,matroska,mpeg,mpegts,asf", "protocol_whitelist": "none"}


def read_movie(path: Path) -> Generator[tuple[float, Callable[[], Picture]]]:
    """Each frame's time from the first, and a way to get it upright, which is the costly part."""
    import av

    with path.open("rb") as file:
        try:
            with av.open(file, "r", container_options=_SAFE) as movie:
                if not movie.streams.video:
                    raise InputError(f"{path}: holds no video")
                stream, first = movie.streams.video[0], None
                for index, frame in enumerate(movie.decode(stream)):
                    if (time := frame.time) is None:
                        time = index / float(stream.guessed_rate or 30)
                    first = time if first is None else first
                    yield time - first, partial(_upright, frame)
        except av.FFmpegError as error:
            raise InputError(f"{path}: not a video, or a damaged one ({error.strerror})") from None


def _upright(frame: Any) -> Picture:
    """Phones store a portrait video on its side, with a note to turn it."""
    return np.ascontiguousarray(
        np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
    )
