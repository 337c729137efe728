"""Landmarks in JSON Lines, or in one JSON array of frames."""

import functools
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from handcue.errors import InputError
from handcue.formats import names
from handcue.formats.frames import Frames, stated_hands
from handcue.formats.leap import is_leap_message, parse_leap
from handcue.formats.rows import Rows
from handcue.formats.text import MAX_WHOLE_BYTES
from handcue.formats.times import parse_times
from handcue.hand.skeleton import HANDS, Floats

_JOINT_FIELDS = ("joints", "landmarks", "keypoints", "points", "positions", "hand_landmarks")
_BETWEEN_VALUES = re.compile(r"(?:[\s,\x1e\ufeff]+|(?:#|//).*)*")


def looks_like_json(text: str) -> bool:
    return (
        re.match(r"\s*(?:[\x1e\ufeff]|(?:#|//).*\s*)*(?:\{|\[\s*[\[\]{])", text[:4096]) is not None
    )


def json_objects(blocks: Iterator[tuple[int, str]]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with the line where it, or the list around it, begins."""
    decoder = json.JSONDecoder()
    for first, text in blocks:
        position, line = 0, first
        while (gap := _BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
            try:
                value, position = decoder.raw_decode(text, gap.end())
            except json.JSONDecodeError as error:
                if error.pos >= len(text.rstrip()) and (more := _doubling(text, blocks)):
                    text += more  # the value goes on past this block
                    continue
                raise InputError(
                    f"line {first + error.lineno - 1}: broken JSON: {error.msg}"
                ) from None
            except (RecursionError, ValueError):
                raise InputError(f"line {line}: JSON too deep or too large") from None
            line += gap[0].count("\n")
            if not isinstance(value, dict | list):
                raise InputError(f"line {line}: expected a JSON object for each row")
            yield from zip(itertools.repeat(line), _rows(value))
            line += text.count("\n", gap.end(), position)


def _doubling(text: str, blocks: Iterator[tuple[int, str]]) -> str:
    """About as much again, so that parsing a long value afresh each time stays linear."""
    more = ""
    while len(more) < len(text) and (block := next(blocks, None)):
        more += block[1]
    if more and len(text) > MAX_WHOLE_BYTES:
        raise InputError(f"one JSON value is over {MAX_WHOLE_BYTES >> 20} MB; write JSON Lines")
    return more


def _rows(value: Any) -> Iterator[dict[str, Any]]:
    """One object for each hand of each frame. What an outer object says holds for those in it."""
    if not isinstance(value, dict):
        inner = next((item for item in value if item), None) if isinstance(value, list) else None
        if isinstance(inner, dict) or (isinstance(inner, list) and isinstance(inner[0], list)):
            for item in value:
                yield from _rows(item) if isinstance(item, dict) else [{"joints": item}]
        elif value:
            yield {"joints": value}
        return
    key = next((k for k in ("data", "frames", "hands") if isinstance(value.get(k), list)), None)
    if key and not is_leap_message(value):
        outer = {name: item for name, item in value.items() if name != key}
        yield from (outer | row for row in _rows(value[key] or [{"joints": None}]))
    elif sides := [hand for hand in HANDS if hand in value]:
        yield from (value | {"hand": hand, "joints": value[hand]} for hand in sides)
    else:
        yield value


def parse_json(blocks: Iterator[tuple[int, str]]) -> Frames:
    lines, joints, facings = [], Rows(), Rows()
    times: list[object] = []
    hands: list[object] = []
    numbers: list[object] = []
    keys, unit, about = None, 1.0, dict[str, Any]()
    objects = json_objects(blocks)
    for line, row in objects:
        if is_leap_message(row):
            return parse_leap([(line, row)], objects)
        roles, named = _roles(tuple(row))
        about |= {role: row[roles[role]] for role in ("tracker", "fps") if role in roles}
        if not named and not roles.keys() & {"joints", "time", "frame"}:
            continue  # a header or a note
        try:
            value = row.get(roles.get("joints", ""))
            if isinstance(value, dict):
                named = _roles(tuple(value))[1]
            if named:
                source = value if isinstance(value, dict) else row
                keys = list(named)
                value = [source[name] for axes in named.values() for name in axes]
            points, facing = _points(value), _points(row.get(roles.get("facing", "")))
        except (TypeError, ValueError, KeyError, OverflowError):
            raise InputError(f"line {line}: each joint must be three numbers") from None
        _add(joints, points, line)
        _add(facings, facing, line)
        unit = names.unit_of(roles["time"]) if "time" in roles else unit
        for values, role in ((times, "time"), (hands, "hand"), (numbers, "frame")):
            values.append(row.get(roles.get(role, "")))
        lines.append(line)
    if joints.shape is None:
        raise InputError('no row has joints, such as "joints": [[x, y, z], ...]')
    frames = Frames(joints.array(), stated_hands(hands, lines), tracker=about.get("tracker"))
    frames.fps = fps if isinstance(fps := about.get("fps"), int | float) else None
    frames.joint_keys, frames.lines = keys, lines
    if any(time is not None for time in times):
        frames.times = parse_times(times, unit, lambda row: f"line {lines[row]}")
    elif None not in numbers:
        frames.frame_numbers = parse_times(numbers, 1, lambda row: f"line {lines[row]}")
    if facings.shape:
        frames.facing = facings.array()[:, 0]
    return frames


@functools.lru_cache(maxsize=64)
def _roles(fields: tuple[str, ...]) -> tuple[dict[str, str], dict[tuple[int, ...], list[str]]]:
    """The field that plays each role, and the fields that are single joints or coordinates."""
    roles, time_field = {}, names.time_name(fields)
    for field in reversed(fields):
        plain = field.strip().lower()
        for role, fits in (
            ("time", field == time_field),
            ("hand", names.is_hand_name(field)),
            ("frame", names.is_frame_name(field)),
            ("joints", plain in _JOINT_FIELDS),
            (plain, plain in ("tracker", "facing", "fps")),
        ):
            if fits:
                roles[role] = field
    hands = list(names.joint_columns(fields).values())
    if len(hands) > 1:
        raise InputError("a JSON row holds two hands; write one row for each")
    joints = hands[0] if hands else {}
    return roles, {key: [fields[column] for column in axes] for key, axes in joints.items()}


def _points(value: Any) -> Floats | None:
    if not value:
        return None
    if isinstance(value, dict):
        value = [value]
    if isinstance(value[0], dict):
        value = [
            [{k.lower(): v for k, v in point.items()}[axis] for axis in "xyz"] for point in value
        ]
    points = np.array(value, dtype=np.float64)
    if points.ndim > 1 and points.shape[-1] != 3:
        raise ValueError
    return points.reshape(-1, 3)


def _add(rows: Rows, points: Floats | None, line: int) -> None:
    if points is None:
        rows.add_gaps(1)
    elif rows.shape in (None, points.shape):
        rows.add(points[None])
    else:
        raise InputError(f"line {line}: has {len(points)} points, not {(rows.shape or [0])[0]}")
