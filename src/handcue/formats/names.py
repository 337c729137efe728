"""What the name of a column or field means."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from handcue.errors import InputError
from handcue.hand.skeleton import HANDS, Hand

_FINGERS = {"thumb": 0, "index": 1, "middle": 2, "ring": 3, "little": 4, "pinky": 4}
_FROM_BASE_TO_TIP = (
    ("metacarpal", "cmc"),
    ("base", "mcp", "knuckle", "proximal", "a"),
    ("pip", "intermediate", "middle", "first", "b"),
    ("ip", "dip", "distal", "second", "c"),
    ("tip", "end"),
)
_RANKS = {word: rank for rank, words in enumerate(_FROM_BASE_TO_TIP) for word in words}
_FILLER = {"hand", "joint", "joints", "landmark", "landmarks", "lm", "j", "p", "pt", "point"}
_FILLER |= {"kp", "keypoint", "pos", "position", "finger", "phalanx", "xr", "ext", "m", "mm"}
_SIDE_PREFIXES = ("l", "r", "lh", "rh")
_TIME_WORDS = {"time", "timestamp", "t", "ts", "datetime", "elapsed"}
_NOT_TIMES = {"delta", "diff", "since", "visible", "inference", "processing", "zone"}
SECONDS_PER = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "usec", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanos", "nanoseconds"), 1e-9),
}
_KNOWN_WORDS = sorted(
    {*_FINGERS, *_RANKS, *_FILLER, *HANDS, *_SIDE_PREFIXES, "wrist", "palm", *"xyz"}, key=len
)[::-1]
_KNOWN_WORD = re.compile("|".join(_KNOWN_WORDS) + r"|\d+")

MISSING = ["", "nan", "na", "n/a", "#n/a", "null", "none", "-", "<na>"]
WRIST_KEY, PALM_KEY = (-1, 0), (-1, 1)


@functools.lru_cache(maxsize=1024)
def words_of(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name))


def unit_of(name: str) -> float:
    """Seconds for each unit of a time named such as "start" or "Timestamp (ms)"."""
    return next((SECONDS_PER[word] for word in words_of(name) if word in SECONDS_PER), 1.0)


def time_name(names: Iterable[str]) -> str | None:
    """The likeliest name for a frame's time: the plainest, and a date only if nothing else."""
    ranks = {}
    for name in names:
        words = set(words_of(name))
        others = words - _TIME_WORDS - SECONDS_PER.keys()
        if words and (not others or words & {"time", "timestamp"}) and not others & _NOT_TIMES:
            ranks[name] = (bool(words & {"date", "datetime"}), len(others))
    return min(ranks, key=ranks.__getitem__, default=None)


def is_hand_name(name: str) -> bool:
    return "".join(words_of(name)) in ("hand", "handedness", "side", "handlabel", "handtype")


def is_frame_name(name: str) -> bool:
    return "".join(words_of(name)) in ("frame", "frameindex", "frameidx", "frameid", "framenumber")


def parse_hand(word: object) -> Hand | None:
    word = str(word).strip().lower()
    return next((hand for hand in HANDS if word in (hand, hand[0])), None)


@dataclass(frozen=True)
class JointName:
    group: str
    """Tells the hands of one row apart: "left", "right", or a mark such as ".1"."""
    key: tuple[int, ...]
    """Sorts joints into order: (number,), or (finger, rank) for a named joint."""
    axis: int | None


def parse_joint(name: str) -> JointName | None:
    """Understands "x0", "lm_8_z", "Wrist_x", "INDEX_FINGER_TIP.y", "LeftRingKnuckle" and so on."""
    name, group = name.strip().lower(), ""
    if repeat := re.fullmatch(r"(.*[a-z]{2}|.*[_. ][xyz]|[xyz]_?\d+)(\.\d)", name):
        name, group = repeat.groups()
    words = _KNOWN_WORD.findall(name)
    if "".join(words) != re.sub(r"[\W_]", "", name):
        return None
    axes = [word for word in words if word in ("x", "y", "z")]
    group = next((word for word in words if word in HANDS), group)
    if words and words[0] in _SIDE_PREFIXES:
        group = words.pop(0)[0]
    words = [word for word in words if word not in (*_FILLER, *HANDS, *axes)]
    key: tuple[int, ...]
    match words:
        case [number] if number.isdigit() and axes:
            key = (int(number),)
        case ["wrist"]:
            key = WRIST_KEY
        case ["palm"]:
            key = PALM_KEY
        case [finger, rank] if finger in _FINGERS and (rank in _RANKS or rank.isdigit()):
            key = (_FINGERS[finger], _RANKS[rank] if rank in _RANKS else int(rank))
        case _:
            return None
    return JointName(group, key, "xyz".index(axes[0]) if axes else None)


@functools.lru_cache(maxsize=16)
def joint_columns(names: tuple[str, ...]) -> dict[str, dict[tuple[int, ...], list[int]]]:
    """For each hand's joints in order, their columns: x, y and z, or one that holds all three."""
    found: dict[str, dict[tuple[int, ...], dict[int | None, int]]] = {}
    for column, name in enumerate(names):
        if joint := parse_joint(name):
            group = joint.group
            while joint.axis in found.setdefault(group, {}).setdefault(joint.key, {}):
                group += "+"  # the same name again is the other hand
            found[group][joint.key][joint.axis] = column
    columns: dict[str, dict[tuple[int, ...], list[int]]] = {}
    for group, joints in found.items():
        for key, axes in sorted(joints.items()):
            if set(axes) == {None} and any(None not in other for other in joints.values()):
                continue  # a plain column that only happens to be called "palm"
            if set(axes) not in ({0, 1, 2}, {None}):
                name = names[next(iter(axes.values()))]
                raise InputError(f"the joint of column {name!r} lacks one of x, y and z")
            columns.setdefault(group, {})[key] = [axes[a] for a in (None, 0, 1, 2) if a in axes]
    if list(columns) == ["l"]:
        return {"": columns["l"]}  # with no "r" beside it, the letter may stand for "landmark"
    return columns
