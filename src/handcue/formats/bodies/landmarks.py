"""A camera's landmarks of a whole person: `time`, `body` and `hands` in one `.npz`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from handcue.body.track import BODY_SHAPE, BodyTrack
from handcue.errors import InputError, check_version
from handcue.formats.archive import Archive, pack
from handcue.formats.bodies.timing import checked_times, steady_times
from handcue.hand.skeleton import JOINT_COUNT, Floats
from handcue.hand.trackers import MediaPipe

FORMAT_VERSION = 1
HANDS_SHAPE = (2, JOINT_COUNT, 3)


@dataclass(frozen=True)
class Landmarks:
    """Image-normalised, as MediaPipe gives them, and NaN where unseen."""

    ending = ".npz"
    times: Floats
    body: Floats
    hands: Floats
    camera: MediaPipe
    source: Archive | None = None

    @classmethod
    def parse(cls, archive: Archive, camera: MediaPipe | None, fps: float | None) -> Landmarks:
        if "handcue_version" in archive:
            check_version(float(archive.numbers("handcue_version")), FORMAT_VERSION)
            width, height = archive.numbers("image_size", 2).tolist()
            camera = camera or MediaPipe(width, height, bool(archive.numbers("mirrored")))
        if camera is None:
            raise InputError("landmarks need the size of their images: give --image-size WxH")
        body = archive.numbers("body", None, *BODY_SHAPE)
        if fps is None and "time" in archive:
            times = checked_times(archive.numbers("time", len(body)))
        else:
            times = steady_times(len(body), fps)
        if (np.abs(body[..., :2]) > 5).mean() > 0.25:
            raise InputError("landmarks lie between 0 and 1, and these do not; are they pixels?")
        hands = np.full((len(body), *HANDS_SHAPE), np.nan, body.dtype)
        if "hands" in archive:
            hands = archive.numbers("hands", len(body), *HANDS_SHAPE)
        return cls(times, body, hands, camera, archive)

    @property
    def _to_figure(self) -> Floats:
        return (np.array(self.camera.axis_scale) * (-1, 1, -1)).astype(np.float32)

    def track(self) -> BodyTrack:
        """Trackers also write a lost point as zeros."""
        body, hands = (
            np.multiply(a, self._to_figure, dtype=np.float32) for a in (self.body, self.hands)
        )
        body[~(np.isfinite(body).all(-1) & body.any(-1))] = np.nan
        flat = hands.reshape(len(hands), 2, -1)
        hands[~(np.isfinite(flat).all(-1) & (flat[..., 3:] != flat[..., :-3]).any(-1))] = np.nan
        track = BodyTrack(self.times, body, True, hands=hands)
        if not track.arms_seen().any():
            raise InputError("no frame has both shoulders and a whole arm")
        return track

    def with_hands(self, hands: Floats, where: np.typing.NDArray[np.bool_]) -> Landmarks:
        """A copy that takes a figure's `hands` in the frames and sides of `where`."""
        changed = self.hands.copy()
        changed[where] = hands[where] / self._to_figure
        return replace(self, hands=changed)

    def encode(self) -> Iterator[bytes]:
        if self.source:
            yield self.source.with_arrays({"hands": self.hands})
        else:
            camera = self.camera
            about = {"image_size": [camera.width, camera.height], "mirrored": int(camera.mirrored)}
            arrays = {"time": self.times, "body": self.body, "hands": self.hands}
            yield pack({**arrays, **about, "handcue_version": FORMAT_VERSION}, compressed=True)  # type: ignore[dict-item]
