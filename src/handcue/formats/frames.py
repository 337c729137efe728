"""What a file holds, and how the user's options complete it into a recording."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handcue.errors import FrameError, InputError, InputWarning, without_absurd
from handcue.formats.names import MISSING, PALM_KEY, WRIST_KEY, parse_hand
from handcue.formats.rows import Rows
from handcue.hand.handedness import hand_by_shape
from handcue.hand.recording import MAX_GAP_S, Recording
from handcue.hand.skeleton import HANDS, Floats, Hand, checked_hand
from handcue.hand.trackers import TRACKERS, MediaPipe, Tracker, resolve_tracker

MAX_FPS = 2000
_SAMPLED_ROWS = 2000


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file. It overrules what the file says."""

    tracker: str | Tracker | None = None
    fps: float | None = None
    hand: Hand | None = None


@dataclass
class Frames:
    joints: Floats
    """(N, J, 3)"""
    hands: Sequence[str] | NDArray[np.str_] | None = None
    """A side, or any other word that only tells two hands apart; empty where not stated."""
    times: Floats | None = None
    frame_numbers: Floats | None = None
    fps: float | None = None
    tracker: str | Tracker | None = None
    joint_keys: Sequence[tuple[int, ...]] | None = None
    """Given when the joints are named, and so not in a tracker's order."""
    facing: Floats | None = None
    lines: Sequence[int] | NDArray[np.intp] | None = None


def joined(parts: Iterable[Frames]) -> Frames:
    """The parts of one file, which all have the same fields."""
    joints, rest = Rows(), []
    for part in parts:
        joints.add(part.joints)
        rest.append(
            replace(
                part,
                joints=np.empty(0),
                hands=None if part.hands is None else np.asarray(part.hands, np.str_),
            )
        )
    names = ("hands", "times", "frame_numbers", "facing", "lines")
    present = [name for name in names if getattr(rest[0], name) is not None]
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in rest]) for name in present
    }
    return replace(rest[0], joints=joints.array(), **columns)


def stated_hands(words: Sequence[object], lines: Sequence[int] | NDArray[np.intp]) -> list[str]:
    sides = {word: parse_hand(word) or "" for word in set(map(str, words))}
    for word, side in sides.items():
        if not side and word.lower() not in MISSING:
            line = lines[list(map(str, words)).index(word)]
            raise InputError(f"line {line}: the hand is {word[:40]!r}, not left or right")
    return [sides[str(word)] for word in words]


def to_recording(frames: Frames, options: ReadOptions) -> Recording:
    if not len(frames.joints):
        raise InputError("the file holds no frames")
    tracker = _choose_tracker(frames, options)
    joints = without_absurd(_in_tracker_order(frames, tracker))
    sample = np.abs(joints[:: len(joints) // _SAMPLED_ROWS + 1])
    if isinstance(tracker, MediaPipe) and (sample[..., :2] > 5).mean() > 0.25:
        raise InputError(
            "MediaPipe landmarks lie between 0 and 1, and these do not: "
            "divide x and z by the image's width and y by its height, or check --tracker"
        )
    if tracker.name == "leap" and 0 < np.nanmax(sample, initial=0) < 5:
        raise InputError("a Leap gives millimetres, and these are not; check --tracker")
    rows, hands = _assign_hands(
        frames, joints, tracker, options.hand and checked_hand(options.hand)
    )
    times = _times(frames, rows, hands, options.fps)
    facing = None if frames.facing is None else without_absurd(frames.facing[rows])
    if len(rows) != len(joints) or (np.diff(rows) != 1).any():
        joints = joints[rows]
    try:
        recording = Recording(joints, times, tracker, hands, facing)
    except FrameError as error:
        if frames.lines is None:
            raise
        raise InputError(f"line {frames.lines[rows[error.row]]}: {error.cause}") from None
    _check_one_hand_at_a_time(recording)
    _check_pace(recording.frame_times)
    return recording


def _choose_tracker(frames: Frames, options: ReadOptions) -> Tracker:
    if stated := options.tracker or frames.tracker:
        return resolve_tracker(stated)
    count = frames.joints.shape[1]
    fitting = [name for name, tracker in TRACKERS.items() if tracker.joint_count == count]
    if count == MediaPipe.joint_count:
        raise InputError(
            "21 joints: for MediaPipe landmarks give --image-size WxH, and --mirrored if the image "
            "was; for a Leap give --tracker leap (in Python, tracker=)"
        )
    if len(fitting) > 1:
        raise InputError(f"{count} joints could be {' or '.join(fitting)}: give --tracker")
    if not fitting:
        raise InputError(f"no known tracker has {count} joints")
    return TRACKERS[fitting[0]]


def _in_tracker_order(frames: Frames, tracker: Tracker) -> Floats:
    joints, keys = frames.joints, list(frames.joint_keys or ())
    roots = {key: index for index, key in enumerate(keys) if key in (WRIST_KEY, PALM_KEY)}
    if roots:
        # Every tracker puts its wrist and palm first, and then the fingers from the thumb.
        order = [roots.get(PALM_KEY, 0)] * max(tracker.canonical_joints[1], 1)
        order[tracker.canonical_joints[0]] = roots.get(WRIST_KEY, 0)
        order += range(len(roots), len(keys))
        joints = joints if order == list(range(len(keys))) else joints[:, order]
    if joints.shape[1] != tracker.joint_count:
        raise InputError(
            f"the file has {frames.joints.shape[1]} joints, but {tracker.name} has "
            f"{tracker.joint_count}; check --tracker"
        )
    return joints


def _assign_hands(
    frames: Frames, joints: Floats, tracker: Tracker, chosen: Hand | None
) -> tuple[NDArray[np.intp], NDArray[np.str_]]:
    """The rows to keep, and each one's hand."""
    marks = np.asarray([""] * len(joints) if frames.hands is None else frames.hands, dtype=np.str_)
    seen = np.isfinite(joints[:, -1, 0]) & joints.any(axis=(1, 2))
    groups = [str(mark) for mark in np.unique(marks[seen] if seen.any() else marks)]
    sides: dict[str, Hand | None] = {group: parse_hand(group) for group in groups}
    for group in groups:
        own = np.flatnonzero(seen & (marks == group))
        sample = own[:: len(own) // _SAMPLED_ROWS + 1]
        sides[group] = sides[group] or hand_by_shape(joints[sample], tracker)
    if len(groups) == 1:
        if chosen and parse_hand(groups[0]) not in (None, chosen):
            message = f"a file has only a {groups[0]} hand; it is read as the {chosen}, as asked"
            warnings.warn(message, InputWarning, stacklevel=2)
        sides = {groups[0]: chosen or sides[groups[0]] or "right"}
    elif None in sides.values() or ("" not in groups and len(set(sides.values())) < len(groups)):
        raise InputError("cannot tell which hand is which: name them left and right in the file")
    elif chosen:
        sides = {group: side for group, side in sides.items() if side == chosen}
    # A row with no hand in it says that every hand is lost.
    nobody = (marks == "") & ~seen
    rows, hands = [], []
    for side in HANDS:
        if mine := [group for group in sides if sides[group] == side]:
            rows.append(np.flatnonzero(np.isin(marks, mine) | nobody))
            hands.append(np.full(len(rows[-1]), side))
    if not rows:
        raise InputError(f"the file has no {chosen} hand")
    order = np.argsort(np.concatenate(rows), kind="stable")
    return np.concatenate(rows)[order], np.concatenate(hands)[order]


def _times(
    frames: Frames, rows: NDArray[np.intp], hands: NDArray[np.str_], fps: float | None
) -> Floats:
    if fps is None and frames.times is not None:
        return frames.times[rows]
    fps = frames.fps if fps is None else fps
    if fps is None:
        raise InputError("the file has no times: give its frame rate with --fps (in Python, fps=)")
    if not 1 / MAX_GAP_S <= fps <= MAX_FPS:
        raise InputError(f"the frame rate must be from {1 / MAX_GAP_S} to {MAX_FPS}, not {fps}")
    if frames.frame_numbers is not None:
        return (frames.frame_numbers[rows] - frames.frame_numbers[0]) / fps
    left = hands == "left"
    if left.sum() in (0, len(left), len(left) / 2):
        return (np.where(left, np.cumsum(left), np.cumsum(~left)) - 1) / fps
    # A frame has at most one row of each hand, so a hand that repeats begins the next.
    numbers, frame, in_frame = [], 0, set[bool]()
    for hand in left.tolist():
        if hand in in_frame:
            frame, in_frame = frame + 1, set()
        in_frame.add(hand)
        numbers.append(frame)
    return np.array(numbers) / fps


def _check_one_hand_at_a_time(recording: Recording) -> None:
    for hand in recording.hands:
        rows = np.flatnonzero(recording.hand == hand)
        twins = np.flatnonzero(np.diff(recording.times[rows]) == 0)
        first, second = recording.joints[rows[twins]], recording.joints[rows[twins + 1]]
        apart = np.abs(first - second).mean(axis=(1, 2)) > 0.3 * np.ptp(first, axis=1).max(axis=1)
        if apart.sum() > 0.05 * len(rows) + 2:
            raise InputError(
                f"two hands share the time {recording.times[rows[twins[apart][0]]]:g}: "
                'add a column "hand" that says left or right'
            )


def _check_pace(times: Floats) -> None:
    """Times in another unit, or rounded to seconds, would give no events and no reason."""
    steps = np.diff(times)
    step = float(np.median(steps[steps > 0])) if steps.any() else 0.0
    if len(steps) > 1 and not 0.99 / MAX_FPS <= step <= 1.01 * MAX_GAP_S:
        raise InputError(
            f"times advance by {step:g} a frame, which cannot be seconds: "
            "put the unit in the name, as in time_ms, or give --fps"
        )
