"""Landmarks in JSON: our own rows, MediaPipe's results, and what people make of either."""

import functools
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from handcue.errors import InputError
from handcue.formats import names
from handcue.formats.hands.frames import Frames, stated_hands
from handcue.formats.hands.leap import is_leap_message, parse_leap
from handcue.formats.hands.long_form import Points, pivoted
from handcue.formats.hands.rows import Rows
from handcue.formats.json_values import json_values
from handcue.formats.times import parse_times, usable_clock
from handcue.hand.skeleton import HANDS, Floats

_FIELDS: dict[str, str] = {
    "joints": "joints|keypoints|points|positions|bones|(multi)?(hand)?landmarks?",
    "hand": "(multi)?handedness(es)?",
    **{hand: f"{hand}(hand(landmarks)?)?" for hand in HANDS},
    **{name: name for name in ("tracker", "facing", "fps")},
}
_LABELS = ("categoryName", "category_name", "label", "classification")


def json_objects(blocks: Iterator[tuple[int, str]]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row with the line where it, or the list around it, begins."""
    return ((line, row) for line, value in json_values(blocks) for row in _rows(value))


def _rows(value: Any) -> Iterator[dict[str, Any]]:
    """One object for each hand of each frame. What an outer object says holds for those in it."""
    if not isinstance(value, dict):
        inner = next((item for item in value if item), None) if isinstance(value, list) else None
        if isinstance(inner, dict) or (
            isinstance(inner, list) and isinstance(inner[0], list | dict)
        ):
            for item in value:
                yield from _rows(item) if isinstance(item, dict) else [{"joints": item}]
        elif value:
            yield {"joints": value}
        return
    key = next((k for k in ("data", "frames", "hands") if isinstance(value.get(k), list)), None)
    roles, _ = _roles(tuple(value))
    joints, labels = (value.get(roles.get(role, "")) for role in ("joints", "hand"))
    if key and not is_leap_message(value):
        outer = {name: item for name, item in value.items() if name != key}
        yield from (outer | row for row in _rows(value[key] or [{"joints": None}]))
    elif sides := [hand for hand in HANDS if hand in roles]:
        yield from (value | {"hand": hand, "joints": value[roles[hand]]} for hand in sides)
    elif isinstance(joints, list) and (isinstance(labels, list) or _holds_hands(joints)):
        labels = [*labels, *joints] if isinstance(labels, list) else range(len(joints) + 1)
        for hand, label in zip(joints or [None], [*labels, None], strict=False):
            yield value | {
                roles["joints"]: hand,
                roles.get("hand", "hand"): _label(label) if hand else None,
            }
    else:
        yield value


def _holds_hands(joints: list[Any]) -> bool:
    return bool(
        joints
        and isinstance(first := joints[0], list)
        and first
        and isinstance(first[0], dict | list)
    )


def _label(label: Any) -> Any:
    """MediaPipe wraps it in lists and objects, which differ from one API to the next."""
    while label and isinstance(label, list | dict):
        label = (
            label[0]
            if isinstance(label, list)
            else next(filter(None, map(label.get, _LABELS)), None)
        )
    return None if label in ([], {}) else label


def parse_json(blocks: Iterator[tuple[int, str]], timed: bool) -> Frames:
    lines, joints, facings = [], Rows(), Rows()
    columns: dict[str, list[Any]] = {role: [] for role in ("time", "hand", "frame", "joint")}
    order: list[str] | None = None
    clock, about = None, dict[str, Any]()
    objects = json_objects(blocks)
    for line, row in objects:
        if is_leap_message(row):
            return parse_leap([(line, row)], objects)
        roles, loose = _roles(tuple(row))
        about |= {role: row[roles[role]] for role in ("tracker", "fps") if role in roles}
        if not loose and not roles.keys() & {"joints", "time", "frame"}:
            continue  # a header or a note
        try:
            points, named = points_of(row[roles["joints"]] if "joints" in roles else loose and row)
            facing, _ = points_of(row.get(roles.get("facing", "")))
            if points is not None and named != (order := order or named):
                points = points[[named.index(name) for name in order]]  # type: ignore[union-attr]
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        except AttributeError, ValueError:
            raise InputError(f"line {line}: its joints are not named as those before it") from None
        _add(joints, points, line)
        _add(facings, facing, line)
        if clock is None and "time" in roles:
            clock = usable_clock({name: [row[name]] for name in names.time_names(row)}, timed)
        for role, values in columns.items():
            values.append(row.get(clock or "" if role == "time" else roles.get(role, "")))
        lines.append(line)
    if joints.shape is None:
        raise InputError('no row has joints, such as "joints": [[x, y, z], ...]')
    frames = Frames(
        joints.array(), stated_hands(columns["hand"], lines), tracker=about.get("tracker")
    )
    frames.fps = fps if isinstance(fps := about.get("fps"), int | float) else None
    frames.joint_names, frames.lines = order, lines
    if clock and any(time is not None for time in columns["time"]):
        frames.times = parse_times(
            columns["time"], names.unit_of(clock), lambda row: f"line {lines[row]}"
        )
    elif None not in columns["frame"]:
        frames.frame_numbers = parse_times(columns["frame"], 1, lambda row: f"line {lines[row]}")
    if facings.shape:
        frames.facing = facings.array().reshape(len(lines), -1)
    if joints.shape[0] == 1 and None not in columns["joint"]:
        frames.joints = frames.joints[:, 0]
        return pivoted([Points(frames, list(map(str, columns["joint"])))])
    return frames


@functools.lru_cache(maxsize=64)
def _roles(fields: tuple[str, ...]) -> tuple[dict[str, str], dict[str, list[str]]]:
    """The field that plays each role, and the fields of each joint that has its own."""
    roles = {
        r: fields[c]
        for r in ("hand", "frame", "joint")
        if (c := names.column_for(r, fields)) is not None
    }
    roles |= dict(zip(["time"], names.time_names(fields), strict=False))
    hands = list(names.joint_columns(fields).values())
    if len(hands) > 1:
        raise InputError("a JSON row holds two hands; write one row for each")
    joints = {fields[axes[0]]: [fields[c] for c in axes] for own in hands for axes in own.values()}
    for field in reversed(fields):
        plain = "".join(names.words_of(field))
        roles |= {role: field for role, pattern in _FIELDS.items() if re.fullmatch(pattern, plain)}
    if any(names.parse_joint(name).key == "" for name in joints) and "joint" in roles:
        roles = {
            role: field
            for role, field in roles.items()
            if (role, field) != ("joints", roles["joint"])
        }
    return roles, joints


def points_of(value: Any) -> tuple[Floats | None, list[str] | None]:
    """Points in any of the forms that people write, and their names if they have any."""
    named = None
    try:
        if isinstance(value, dict):
            roles, loose = _roles(tuple(value))
            if "joints" in roles and not loose:
                return points_of(value[roles["joints"]])
            loose = (
                loose if any(len(own) > 1 for own in loose.values()) else {n: [n] for n in value}
            )
            named = list(loose)
            value = [
                value[own[0]] if len(own) == 1 else [value[f] for f in own]
                for own in loose.values()
            ]
        if not value:
            return None, None
        if isinstance(value[0], dict):
            if not named and (field := _roles(tuple(value[0]))[0].get("joint")) and value[0][field]:
                named = [str(point[field]) for point in value]
            value = [_point(point.get("position", point)) for point in value]
        points = np.array(value, dtype=np.float64)
    except TypeError, ValueError, KeyError, AttributeError, OverflowError:
        raise InputError("each joint must be three numbers") from None
    if points.ndim > 2 or (points.ndim == 2 and not 2 <= points.shape[1] <= 7):
        raise InputError("each joint must be three numbers")
    return points, named


def _point(point: Any) -> Any:
    if not isinstance(point, dict):
        return point
    return [point[field] for axes in _roles(tuple(point))[1].values() for field in axes][:3]


def _add(rows: Rows, points: Floats | None, line: int) -> None:
    if points is None:
        rows.add_gaps(1)
    elif rows.shape in (None, points.shape):
        rows.add(points[None])
    elif len(points) == (expected := (rows.shape or [0])[0]) or points.shape[1:] != rows.shape[1:]:
        raise InputError(f"line {line}: each joint must have as many numbers as those before it")
    else:
        raise InputError(f"line {line}: has {len(points)} points, not {expected}")
