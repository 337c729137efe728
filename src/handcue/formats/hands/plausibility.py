"""Refusing, by cause, numbers that were read as a hand and are none."""

import numpy as np

from handcue.errors import InputError
from handcue.formats.hands.frames import sampled, seen_rows
from handcue.hand.proportions import is_hand, palm_size
from handcue.hand.skeleton import KNUCKLES, Floats
from handcue.hand.trackers import Camera, Tracker, to_canonical

_PALM_M = (0.03, 0.25)
_OUTSIDE = 0.5  # of the picture; no tracker follows a hand whose middle is this far beyond it


def checked_hands(joints: Floats, tracker: Tracker) -> Floats:
    """The joints, which are in the tracker's order, with pixels turned into shares of the image."""
    sample = sampled(joints, np.flatnonzero(seen_rows(joints)))
    sample = sample[np.isfinite(sample[:, tracker.canonical_joints]).all(axis=(1, 2))]
    if not len(sample):
        return joints
    scale = _picture_scale(sample, tracker) if isinstance(tracker, Camera) else None
    hand = to_canonical(sample if scale is None else sample / scale, tracker)
    if not is_hand(hand, rigid=tracker.worn):
        raise InputError(
            f"read as {tracker.name}, these are no hand's proportions; the numbers must run "
            "x, y, z for one joint after another, in the tracker's order; check --tracker"
        )
    if isinstance(tracker, Camera):
        _check_in_picture(sample if scale is None else sample / scale, tracker)
        return joints if scale is None else joints / scale
    if not _PALM_M[0] < (size := palm_size(hand)) < _PALM_M[1]:
        raise InputError(
            f"read as {tracker.name}, the palm is {size:.2g} m long, so the unit is wrong, as when "
            "millimetres are taken for metres; check --tracker"
        )
    if "palm" in tracker.joints and "wrist" in tracker.joints:
        knuckles = sample[:, np.take(tracker.canonical_joints, KNUCKLES)].mean(axis=1)
        palm, wrist = (
            sample[:, tracker.joints.index(name)] - knuckles for name in ("palm", "wrist")
        )
        if np.median(np.vecdot(palm, palm) - 2 * np.vecdot(wrist, wrist)) > 0:
            raise InputError(
                f"read as {tracker.name}, the wrist and the palm are swapped; check --tracker"
            )
    return joints


def _picture_scale(sample: Floats, camera: Camera) -> Floats | None:
    """What to divide by, if the landmarks are in pixels. Their depth may or may not be."""
    if np.median(np.ptp(sample[..., :2], axis=1).max(axis=1)) < 3:
        return None
    depth_in_pixels = np.median(np.ptp(sample[..., 2], axis=1)) > 1
    return np.array(
        [camera.width, camera.height, camera.width if depth_in_pixels else 1], np.float32
    )


def _check_in_picture(sample: Floats, camera: Camera) -> None:
    middles = sample[..., :2].mean(axis=1)
    if (np.abs(middles - 0.5).max(axis=1) > 0.5 + _OUTSIDE).mean() > 0.1:
        raise InputError(
            f"the landmarks lie outside a picture of {camera.width}x{camera.height}; "
            "check --image-size and --tracker"
        )
    if (np.abs(sample[..., :2]).max(axis=2).min(axis=1) < 0.04).mean() > 0.9:
        raise InputError(
            "the landmarks are centred on the hand, as world landmarks are, so its path is lost; "
            "save the image landmarks"
        )
