"""Frames of the Leap Motion WebSocket service."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from handcue.errors import InputError
from handcue.formats.hands.frames import Frames
from handcue.hand.skeleton import HANDS, JOINT_COUNT, Floats

# The service gives the thumb a metacarpal of no length, so these four suit every finger.
_FINGER_FIELDS = ("mcpPosition", "pipPosition", "dipPosition", "btipPosition")


def is_leap_message(message: dict[str, Any]) -> bool:
    return "pointables" in message or "serviceVersion" in message


def parse_leap(*messages: Iterable[tuple[int, dict[str, Any]]]) -> Frames:
    joints, times, lines = [], [], []
    for line, message in itertools.chain(*messages):
        if "pointables" not in message:
            continue  # the greeting, or news of a device
        try:
            joints += [_joints(message, side) for side in HANDS]
            times += [message["timestamp"] / 1e6] * len(HANDS)
        except KeyError, TypeError, ValueError, AttributeError, OverflowError:
            frame = len(times) // len(HANDS) + 1
            raise InputError(f"line {line}: Leap frame {frame} is incomplete") from None
        lines += [line] * len(HANDS)
    hands = HANDS * (len(times) // len(HANDS))
    return Frames(np.array(joints), hands, np.array(times), tracker="leap", lines=lines)


def _joints(frame: dict[str, Any], side: str) -> Floats:
    hand = next((hand for hand in frame["hands"] if hand["type"] == side), None)
    if hand is None:
        return np.full((JOINT_COUNT, 3), np.nan)
    fingers = {p.get("type"): p for p in frame["pointables"] if p["handId"] == hand["id"]}
    points = [fingers[finger][field] for finger in range(5) for field in _FINGER_FIELDS]
    return np.array([hand["wrist"], *points], dtype=np.float64).reshape(JOINT_COUNT, 3)
