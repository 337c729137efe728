"""Trackers as data: which joints each one gives, and in what space."""

from dataclasses import dataclass
from numbers import Real
from typing import TypeAlias

import numpy as np

from handcue.errors import InputError
from handcue.hand.skeleton import JOINT_COUNT, Floats


@dataclass(frozen=True)
class SpatialTracker:
    """A tracker that measures joints in the room."""

    name: str
    joint_count: int
    canonical_joints: tuple[int, ...]
    """The tracker's own index of each canonical joint."""
    axis_scale: tuple[float, float, float]
    """What turns its x, y and z into canonical metres."""
    worn: bool
    """Whether the user may face any way in its space, as with a headset."""


@dataclass(frozen=True)
class MediaPipe:
    """MediaPipe's image landmarks, from a camera that faces the user.

    `width` and `height` are the image's, in pixels. `mirrored` says that the image was flipped
    like a mirror before tracking.
    """

    width: int
    height: int
    mirrored: bool = False

    name = "mediapipe"
    joint_count = JOINT_COUNT
    canonical_joints = tuple(range(JOINT_COUNT))
    worn = False

    def __post_init__(self) -> None:
        if not all(isinstance(n, Real) and 1 <= n <= 1e5 for n in (self.width, self.height)):
            size = f"{self.width!s:.12}x{self.height!s:.12}"
            raise InputError(f"an image's width and height must be in pixels, not {size}")
        if self.mirrored not in (False, True):
            raise InputError(f"mirrored must be true or false, not {self.mirrored!r:.40}")

    @property
    def axis_scale(self) -> tuple[float, float, float]:
        """Gives image widths, not metres: the hand's own size is the only ruler in the image."""
        return (1.0 if self.mirrored else -1.0, -self.height / self.width, 1.0)


Tracker: TypeAlias = SpatialTracker | MediaPipe


def _xr_joints(wrist: int, thumb: int) -> tuple[int, ...]:
    """Four thumb joints, then five a finger, of which the metacarpal is dropped."""
    fingers = (thumb + 5 * finger + joint for finger in range(1, 5) for joint in range(4))
    return (wrist, *range(thumb, thumb + 4), *fingers)


TRACKERS = {
    tracker.name: tracker
    for tracker in (
        SpatialTracker("webxr", 25, _xr_joints(wrist=0, thumb=1), (1, 1, 1), worn=True),
        SpatialTracker("openxr", 26, _xr_joints(wrist=1, thumb=2), (1, 1, 1), worn=True),
        SpatialTracker("mrtk", 26, _xr_joints(wrist=0, thumb=2), (1, 1, -1), worn=True),
        # The "palm" of these rigs sits at the wrist, and also stands in for the thumb's base.
        SpatialTracker("leap-unity", 20, (0, *range(20)), (1, 1, -1), worn=True),
        SpatialTracker("leap", 21, tuple(range(21)), (0.001, 0.001, 0.001), worn=False),
        SpatialTracker("realsense", 22, (0, *range(2, 22)), (1, 1, 1), worn=False),
    )
}


def resolve_tracker(tracker: str | Tracker) -> Tracker:
    if isinstance(tracker, SpatialTracker | MediaPipe):
        return tracker
    name = str(tracker).lower()
    if name == MediaPipe.name:
        raise InputError(
            "MediaPipe landmarks need the image size: "
            "give --image-size WxH, or tracker=handcue.MediaPipe(width, height)"
        )
    if name not in TRACKERS:
        known = f"{', '.join(TRACKERS)} or mediapipe"
        raise InputError(f"unknown tracker {tracker!r:.40}; choose {known}")
    return TRACKERS[name]


def to_canonical(joints: Floats, tracker: Tracker) -> Floats:
    """Canonical joints and axes, (..., 21, 3), from a tracker's own. Mirrors no left hand."""
    return joints[..., tracker.canonical_joints, :] * np.array(tracker.axis_scale)
