"""Which tracker a file's joints are from, and their order."""

from dataclasses import replace

import numpy as np

from handcue.errors import InputError
from handcue.formats.hands.frames import Frames, sampled, seen_rows, unnamed_rows, with_depth
from handcue.formats.hands.plausibility import checked_hands
from handcue.formats.hands.vocabularies import Vocabulary, matching, vocabulary_of
from handcue.formats.names import parse_joint
from handcue.formats.text import warn
from handcue.hand.handedness import PLAIN, rightness, sign_of
from handcue.hand.skeleton import HANDS, JOINT_COUNT, WRIST, Floats
from handcue.hand.trackers import (
    CAMERAS,
    TRACKERS,
    AppleVision,
    Camera,
    Tracker,
    resolve_tracker,
    to_canonical,
)

_WHICH_21 = (
    "21 joints: for MediaPipe landmarks give --image-size WxH, and --mirrored if the image "
    "was; for a Leap give --tracker leap (in Python, tracker=)"
)


def laid_out(frames: Frames, given: str | Tracker | None) -> tuple[Frames, Tracker]:
    """The frames in their tracker's own order and unit."""
    stated = resolve_tracker(name) if (name := given or frames.tracker) else None
    frames = _by_number(frames, stated)
    if frames.joints.shape[2] == 2 and stated and not isinstance(stated, Camera):
        raise InputError(f"the joints have no z, and {stated.name} gives one; check --tracker")
    frames = replace(frames, joints=with_depth(frames.joints))
    options = _by_name(frames, stated) if frames.joint_names else _by_count(frames, stated)
    fitting = [option for option in options if not _is_mirror_image(frames, *option[:2])]
    if not (fitting or stated):
        raise InputError(_mirror_image(options[0][0]))
    fitting = [option for option in fitting if option[2]] or fitting or options
    if len({tracker.axes for tracker, _, _ in fitting}) > 1:
        names = " or ".join(dict.fromkeys(tracker.name for tracker, _, _ in fitting))
        raise InputError(f"these joints could be {names}: give --tracker")
    tracker, order, _ = fitting[0]
    if stated and _is_mirror_image(frames, tracker, order):
        warn(_mirror_image(tracker))
    in_order = order == list(range(frames.joints.shape[1]))
    joints = checked_hands(frames.joints if in_order else frames.joints[:, order], tracker)
    return replace(frames, joints=joints), tracker


def in_tracker_order(points: Floats, names: list[str] | None, tracker: Tracker) -> Floats:
    """One live frame, whose points may be flat, named or without depth."""
    if points.ndim == 1 and len(points) == 3 * tracker.joint_count:
        points = points.reshape(-1, 3)
    if points.ndim == 2 and (points.shape[1] > 2 or isinstance(tracker, Camera)):
        points = with_depth(points)
    if not names or parse_joint(names[0]).key.isdecimal():
        return points
    columns = {parse_joint(name).key: index for index, name in enumerate(names)}
    return points[_order(tracker, matching(columns, vocabulary_of(tracker))[0], columns)]


_Option = tuple[Tracker, list[int], bool]
"""A tracker, the file's index of each of its joints, and whether the names are spelt its way."""


def _by_number(frames: Frames, stated: Tracker | None) -> Frames:
    """Joints that are numbered, rather than named, go into the order of their numbers."""
    names = frames.joint_names or ()
    keys = [parse_joint(name).key for name in names]
    numbered = {int(key): index for index, key in enumerate(keys) if key.isdecimal()}
    if names and (len(numbered) < JOINT_COUNT - 1 or _names_these(stated, keys)):
        return frames
    if numbered:
        if max(numbered) - min(numbered) >= len(numbered):
            raise InputError("the joints' numbers have gaps")
        _warn_of_unread([n for n, key in zip(names, keys, strict=True) if not key.isdecimal()])
        order = [index for _, index in sorted(numbered.items())]
        joints = frames.joints if order == list(range(len(keys))) else frames.joints[:, order]
        frames = replace(frames, joints=joints, joint_names=None)
    if stated and frames.joints[0].size == 3 * stated.joint_count:
        return replace(frames, joints=frames.joints.reshape(len(frames.joints), -1, 3))
    return unnamed_rows(frames)


def _names_these(tracker: Tracker | None, keys: list[str]) -> bool:
    return tracker is not None and set(vocabulary_of(tracker).needed) <= set(keys)


def _by_count(frames: Frames, stated: Tracker | None) -> list[_Option]:
    count = frames.joints.shape[1]
    fitting = [t for t in ([stated] if stated else TRACKERS.values()) if t.joint_count == count]
    if stated and not fitting:
        raise InputError(
            f"the file has {count} joints, but {stated.name} has {stated.joint_count}; "
            "check --tracker"
        )
    if not stated and count == JOINT_COUNT:
        raise InputError(_WHICH_21)
    if len(fitting) > 1:
        names = " or ".join(tracker.name for tracker in fitting)
        raise InputError(f"{count} joints could be {names}: give --tracker")
    if not fitting:
        raise InputError(f"no known tracker has {count} joints; give --tracker FILE.json")
    return [(fitting[0], list(range(count)), False)]


def _by_name(frames: Frames, stated: Tracker | None) -> list[_Option]:
    names = frames.joint_names or ()
    columns = {parse_joint(name).key: index for index, name in enumerate(names)}
    found = matching(columns, *([vocabulary_of(stated)] if stated else []))
    known = {key for vocabulary in found for key in vocabulary.keys}
    _warn_of_unread([names[index] for key, index in columns.items() if key not in known])
    if isinstance(stated, Camera) and found[0].tracker == AppleVision.name:
        stated = AppleVision(stated.width, stated.height, stated.mirrored)
    if stated:
        return [(stated, _order(stated, found[0], columns), False)]
    if found[0].tracker in (None, *CAMERAS):
        raise InputError(_WHICH_21)
    # Trackers that differ only in whether the wrist or the palm comes first go by the file's order.
    found.sort(key=lambda vocabulary: columns.get(vocabulary.keys[0], len(names)))
    trackers = [(TRACKERS[v.tracker], v) for v in found if v.tracker]
    return [(t, _order(t, v, columns), v.is_spelt(names)) for t, v in trackers]


def _order(tracker: Tracker, vocabulary: Vocabulary, columns: dict[str, int]) -> list[int]:
    """The wrist stands in for a joint that the file lacks and that handcue does not use."""
    needed = [columns[key] for key in vocabulary.needed]
    order = [columns.get(key, needed[WRIST]) for key in vocabulary_of(tracker).keys]
    for joint, column in reversed(list(zip(tracker.canonical_joints, needed, strict=True))):
        order[joint] = column
    return order


def _warn_of_unread(names: list[str]) -> None:
    if names:
        listed = ", ".join(name[:40] for name in names[:4]) + ", ..." * (len(names) > 4)
        warn(f"not joints of the hand, so not read: {listed}")


def _is_mirror_image(frames: Frames, tracker: Tracker, order: list[int]) -> bool:
    """A headset knows its left hand from its right, so if the shapes say otherwise, the axes are
    wrong. A camera's labels are another matter."""
    if isinstance(tracker, Camera) or frames.hands is None:
        return False
    seen, marks, votes = seen_rows(frames.joints), np.asarray(frames.hands), []
    for hand in HANDS:
        if len(rows := np.flatnonzero(seen & (marks == hand))):
            joints = to_canonical(sampled(frames.joints, rows)[:, order], tracker)
            votes.append(sign_of(hand) * rightness(joints))
    return bool(votes) and max(votes) < -PLAIN


def _mirror_image(tracker: Tracker) -> str:
    return (
        f"read as {tracker.name}, each hand is the mirror image of the one that it is named; "
        "if the axes are another tracker's, such as Unity's, give --tracker; "
        "if the name is wrong, give --hand"
    )
