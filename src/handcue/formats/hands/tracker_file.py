"""A tracker that the user describes in a small JSON file. See docs/files.md."""

import json
import re
from pathlib import Path
from typing import Any

from handcue.errors import InputError
from handcue.formats.hands.vocabularies import matching
from handcue.formats.names import parse_joint
from handcue.formats.text import error_context, open_checked, read_text
from handcue.hand.skeleton import JOINT_COUNT
from handcue.hand.trackers import SpatialTracker, Tracker, axes_from, resolve_tracker

_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
_WAYS = ("right", "up", "ahead")
_FIELDS = ("name", "joints", "hand", "unit", "axes", "worn")
_MAX_BYTES, _MAX_JOINTS = 2**20, 1000


def open_tracker(tracker: str | Path | Tracker) -> Tracker:
    """By name, or from a file. Only for what the user says: data must never name a path."""
    if not isinstance(tracker, str | Path) or Path(tracker).suffix.lower() != ".json":
        return resolve_tracker(str(tracker) if isinstance(tracker, Path) else tracker)
    with error_context(tracker), open_checked(tracker, _MAX_BYTES) as file:
        try:
            fields = json.loads(read_text(file))
        except json.JSONDecodeError as error:
            raise InputError(f"line {error.lineno}: broken JSON: {error.msg}") from None
        except RecursionError:
            raise InputError("JSON too deep") from None
        return described(fields, Path(tracker).stem)


def described(fields: Any, name: str = "described") -> SpatialTracker:
    if not isinstance(fields, dict) or not {"joints", "unit", "axes"} <= fields.keys():
        raise InputError('a tracker needs "joints", "unit" and "axes"')
    if unknown := [field for field in fields if field not in _FIELDS]:
        raise InputError(f"a tracker has no {unknown[0]!r:.40}; it has {', '.join(_FIELDS)}")
    joints, axes, worn = fields["joints"], fields["axes"], fields.get("worn", False)
    if not _are_names(joints) or len(set(joints)) != len(joints):
        raise InputError('"joints" must list the name of each joint once, in the tracker\'s order')
    if (metres := _METRES.get(str(fields["unit"]).lower())) is None:
        raise InputError(f'"unit" must be one of {", ".join(_METRES)}')
    ways = [str(axes.get(way)).lower() for way in _WAYS] if isinstance(axes, dict) else []
    if sorted(re.sub("^[-+]", "", way) for way in ways) != list("xyz"):
        raise InputError('"axes" must be like {"right": "x", "up": "y", "ahead": "-z"}')
    if not isinstance(worn, bool):
        raise InputError('"worn" must be true or false')
    right, up, ahead = ways
    name, canonical = str(fields.get("name", name)), _canonical(joints, fields.get("hand"))
    return SpatialTracker(name, tuple(joints), canonical, axes_from(right, up, ahead, metres), worn)


def description(tracker: SpatialTracker) -> dict[str, Any]:
    """What `described` turns back into the same tracker."""
    axes, length = {}, max(map(abs, tracker.axes[0]))
    for way, sign, column in zip(_WAYS, (1, 1, -1), zip(*tracker.axes, strict=True), strict=True):
        axis = next(index for index, value in enumerate(column) if value)
        axes[way] = "-" * (sign * column[axis] < 0) + "xyz"[axis]
    return {
        "name": tracker.name,
        "joints": tracker.joints,
        "hand": [tracker.joints[joint] for joint in tracker.canonical_joints],
        "unit": next(unit for unit, metres in _METRES.items() if metres == length),
        "axes": axes,
        "worn": tracker.worn,
    }


def _are_names(value: object) -> bool:
    fits = isinstance(value, list) and 0 < len(value) <= _MAX_JOINTS
    return fits and all(isinstance(name, str) for name in value)  # type: ignore[attr-defined]


def _canonical(joints: list[str], hand: Any) -> tuple[int, ...]:
    if hand is None:
        keys = [parse_joint(name).key for name in joints]
        try:
            return tuple(map(keys.index, matching(keys)[0].needed))
        except InputError:
            hand = joints  # in the usual order, if there are 21
    if not _are_names(hand) or len(hand) != JOINT_COUNT or not set(hand) <= set(joints):
        raise InputError(
            f'"hand" must pick {JOINT_COUNT} of the joints: the wrist, then four a finger '
            "from the thumb, each from base to tip"
        )
    return tuple(map(joints.index, hand))
