"""The hands, or the whole person, in a video file."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from handcue.errors import InputError, InputWarning
from handcue.extras import require_extra
from handcue.formats.bodies.landmarks import HANDS_SHAPE, Landmarks
from handcue.formats.hands.sides import kept_rows, named_hands
from handcue.hand.recording import Recording
from handcue.hand.skeleton import HANDS, Floats
from handcue.hand.trackers import MediaPipe
from handcue.video.landmarker import Landmarker, as_array, hands_of
from handcue.video.movie import WHOLE, Picture, Viewing, read_movie
from handcue.video.tracking import HandTracker, Sighting

_BODY_POINTS = np.array([11, 12, 13, 14, 15, 16, 23, 24])
_WRIST_REACH = 0.6  # in shoulder widths: a hand further from a wrist is someone else's


def recording_of(sightings: list[Sighting]) -> Recording:
    """With rows for each hand that was ever seen."""
    sides = [h for h in HANDS if any(s.hands[h] is not None for s in sightings)] or ["right"]
    joints = np.array([_both(sighting) for sighting in sightings])[
        :, [HANDS.index(h) for h in sides]
    ]
    times = np.repeat([sighting.time for sighting in sightings], len(sides))
    return Recording(joints.reshape(-1, 21, 3), times, sightings[0].tracker, sides * len(sightings))


def read_video(
    path: Path, model: Path | None = None, mirrored: bool = False, viewing: Viewing = WHOLE
) -> Recording:
    """In hindsight each hand keeps one name for as long as it is seen."""
    frames = _frames(path, viewing)
    with HandTracker(model, mirrored) as tracker:
        live = recording_of([tracker.track(picture, time) for time, picture in frames])
    if np.isnan(live.joints).all():
        warnings.warn(f"{path}: no hand is seen in it", InputWarning, stacklevel=2)
    sides = named_hands(live.joints, live.times, live.hand, live.tracker, labels_are_ours=True)
    rows, hands = kept_rows(live.joints, live.times, sides, None)
    return Recording(live.joints[rows], live.times[rows], live.tracker, hands)


def read_person(
    path: Path,
    hand_model: Path | None,
    pose_model: Path | None,
    mirrored: bool = False,
    viewing: Viewing = WHOLE,
) -> Landmarks:
    """The body and hands of one person. Each hand goes to the wrist that it is nearest."""
    frames, times, bodies, hands = _frames(path, viewing), [], [], []
    with (
        closing(Landmarker("hand", hand_model)) as landmarker,
        closing(Landmarker("pose", pose_model)) as poses,
    ):
        for time, picture in frames:
            seen = hands_of(landmarker.detect(picture, time), mirrored)
            people = poses.detect(picture, time).pose_landmarks
            body = as_array(people[0])[_BODY_POINTS] if people else np.full((8, 3), np.nan)
            # The pose model takes every picture to be unmirrored.
            bodies.append(body[np.arange(8) ^ 1] if mirrored else body)
            hands.append(by_wrist(_by_label(seen), bodies[-1]))
            times.append(time)
    if np.isnan(np.array(bodies)).all():
        raise InputError(f"{path}: no person is seen in it")
    camera = MediaPipe(picture.shape[1], picture.shape[0], mirrored)
    return Landmarks(
        np.array(times), np.array(bodies, np.float32), np.array(hands, np.float32), camera
    )


def by_wrist(hands: Floats, body: Floats) -> Floats:
    if np.isnan(body).any():
        return hands
    reach = _WRIST_REACH * np.linalg.norm(body[0, :2] - body[1, :2])
    gaps = [np.linalg.norm(own[:, 0, :2] - body[4:6, :2], axis=1) for own in (hands, hands[::-1])]
    swap = int(np.fmin(gaps[1], reach).sum() < np.fmin(gaps[0], reach).sum() - 0.2 * reach)
    return np.where(gaps[swap][:, None, None] < reach, hands[::-1] if swap else hands, np.nan)


def _by_label(seen: list[tuple[Floats, float]]) -> Floats:
    """The left hand and the right, where there are up to two."""
    padded = [*seen, *[(np.full(HANDS_SHAPE[1:], np.nan), 0.0)] * (len(HANDS) - len(seen))]
    return np.array([joints for joints, _ in sorted(padded, key=lambda hand: hand[1])])


def _both(sighting: Sighting) -> Floats:
    lost = np.full(HANDS_SHAPE[1:], np.nan)
    return np.array([lost if joints is None else joints for joints in sighting.hands.values()])


def _frames(path: Path, viewing: Viewing) -> Iterator[tuple[float, Picture]]:
    """The file is checked at once, before any model is fetched."""
    require_extra("video", "video input")
    with closing(read_movie(path)) as frames:
        if next(frames, None) is None:
            raise InputError(f"{path}: holds no frames")
    return ((time, picture()) for time, picture in read_movie(path, viewing))
