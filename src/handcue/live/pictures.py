"""A client's camera pictures, tracked away from the event loop."""

import asyncio
import io
import struct
from typing import TYPE_CHECKING

import numpy as np

from handcue.errors import InputError, checked_time
from handcue.extras import require_extra
from handcue.live.hub import Hub

if TYPE_CHECKING:
    from handcue.video.tracking import HandTracker, Sighting

_MAX_CAMERAS = 4
_MAX_SIDE = 2048
_TIME = struct.Struct("<d")


class Pictures:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._tracker: HandTracker | None = None

    async def track(self, message: bytes) -> Sighting:
        """The message is a time and then a JPEG, as the camera saw it."""
        require_extra("video", "tracking a camera")
        time, picture = await asyncio.to_thread(_decoded, message)
        if not self._tracker:
            from handcue.video.tracking import HandTracker

            if self._hub.cameras >= _MAX_CAMERAS:
                raise InputError(f"the server is at its limit of {_MAX_CAMERAS} cameras")
            self._hub.cameras += 1
            try:
                self._tracker = await asyncio.to_thread(HandTracker, self._hub.hand_model)
            finally:
                self._hub.cameras -= self._tracker is None
        return await asyncio.to_thread(self._tracker.track, picture, time)

    async def close(self) -> None:
        if tracker := self._tracker:
            self._tracker, self._hub.cameras = None, self._hub.cameras - 1
            await asyncio.to_thread(tracker.close)


def _decoded(message: bytes) -> tuple[float, np.ndarray]:
    from PIL import Image

    try:
        time = checked_time(_TIME.unpack_from(message)[0], 0)
        image = Image.open(io.BytesIO(message[_TIME.size :]), formats=["JPEG"])
        if max(image.size) > _MAX_SIDE:
            raise InputError(f"a picture may be up to {_MAX_SIDE} pixels a side")
        return time, np.array(image.convert("RGB"))
    except struct.error, OSError, Image.DecompressionBombError:
        raise InputError("a picture must be its time, as 8 bytes, and then a JPEG") from None
