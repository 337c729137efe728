"""What a file holds: the common form that every layout is brought to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handcue.errors import InputError
from handcue.formats.hands.rows import Rows
from handcue.formats.names import MISSING, NOT_HANDS, parse_hand
from handcue.hand.proportions import is_hand
from handcue.hand.skeleton import HANDS, JOINT_COUNT, Floats, Hand
from handcue.hand.trackers import Tracker

type Lines = Sequence[int] | NDArray[np.intp]
_SAMPLED_ROWS = 2000
_POSE_AND_FACE = (0, 33, 33 + 468, 33 + 478)
HOLISTIC_WIDTHS = {
    3 * (2 * JOINT_COUNT + points) + visibilities
    for points in _POSE_AND_FACE
    for visibilities in {0, 33 if points else 0}
}
"""Rows of MediaPipe Holistic: perhaps the pose and the face, and then the left and right hands."""
_AFTER_THE_FACE = slice(3 * 468, 3 * (468 + JOINT_COUNT))


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file. It overrules what the file says."""

    tracker: str | Tracker | None = None
    fps: float | None = None
    hand: Hand | None = None


@dataclass
class Frames:
    joints: Floats
    """(N, J, 3), or (N, J, 2) without depth."""
    hands: Sequence[str] | NDArray[np.str_] | None = None
    """A side, or any other word that only tells two hands apart; empty where not stated."""
    times: Floats | None = None
    frame_numbers: Floats | None = None
    fps: float | None = None
    tracker: str | Tracker | None = None
    joint_names: Sequence[str] | None = None
    """Given when the joints are named or numbered, and so perhaps not in a tracker's order."""
    facing: Floats | None = None
    lines: Lines | None = None

    def select(self, rows: NDArray[np.intp], joints: Floats) -> Frames:
        """These joints, with everything else taken from these rows."""
        columns: dict[str, Any] = {
            name: np.asarray(values)[rows] for name, values in self._columns().items()
        }
        return replace(self, joints=joints, **columns)

    def _columns(self) -> dict[str, Any]:
        names = ("hands", "times", "frame_numbers", "facing", "lines")
        return {name: values for name in names if (values := getattr(self, name)) is not None}


def joined(parts: Iterable[Frames]) -> Frames:
    """The parts of one file, which all have the same fields."""
    joints, columns = Rows(), []
    for part in parts:
        joints.add(part.joints)
        columns.append({name: np.asarray(values) for name, values in part._columns().items()})
    whole: dict[str, Any] = {
        name: np.concatenate([own[name] for own in columns]) for name in columns[0]
    }
    return replace(part, joints=joints.array(), **whole)


def stated_hands(cells: Sequence[object], lines: Lines) -> list[str]:
    """A number is kept, since it tells two hands apart though it names neither."""
    words = list(map(str, cells))
    kept = {w for w in set(words) if w.removesuffix(".0").isdecimal() or w.lower() in NOT_HANDS}
    marks = {word: parse_hand(word) or word.lower() * (word in kept) for word in set(words)}
    for word, mark in marks.items():
        if not mark and word.lower() not in (*MISSING, "unknown"):
            line = lines[words.index(word)]
            raise InputError(f"line {line}: the hand is {word[:40]!r}, not left or right")
    return [marks[word] for word in words]


def seen_rows(joints: Floats) -> NDArray[np.bool_]:
    """A lost hand is all zeros or NaN."""
    return np.logical_or((joints > 0).any(axis=(1, 2)), (joints < 0).any(axis=(1, 2)))


def sampled(joints: Floats, rows: NDArray[np.intp]) -> Floats:
    return joints[rows[:: len(rows) // _SAMPLED_ROWS + 1]].astype(np.float64)


def with_depth(points: Floats) -> Floats:
    """Three numbers a point, from two, or from more such as a visibility."""
    if points.shape[-1] == 2:
        return np.concatenate([points, points[..., :1] * 0], axis=-1)
    return points[..., :3]


def unnamed_rows(frames: Frames) -> Frames:
    """For joints that are only numbers in a row: one hand's, or Holistic's two."""
    count, width = len(frames.joints), frames.joints[0].size
    values = frames.joints.reshape(count, width)
    if width in HOLISTIC_WIDTHS:
        hands = values[:, -6 * JOINT_COUNT :].reshape(count, 2, JOINT_COUNT, 3).copy()
        if width == 3 * 543:  # some order these as face, left hand, pose, right hand
            left = values[:, _AFTER_THE_FACE].reshape(count, JOINT_COUNT, 3)
            hands[:, 0] = hands[:, 0] if _is_hand_or_lost(hands[:, 0]) else left
        both = frames.select(np.arange(count).repeat(2), hands.reshape(-1, JOINT_COUNT, 3))
        return replace(both, hands=HANDS * count, joint_names=None)
    if frames.joints.ndim == 2:
        axes = {2 * JOINT_COUNT: 2, 4 * JOINT_COUNT: 4}.get(width, 3)
        if width % axes:
            raise InputError(f"rows of {width} numbers fit no known layout")
        return replace(frames, joints=values.reshape(count, -1, axes))
    return frames


def _is_hand_or_lost(joints: Floats) -> bool:
    seen = np.flatnonzero(seen_rows(joints))
    return not len(seen) or is_hand(sampled(joints, seen))
