"""What the name of a column or field means."""

import functools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from handcue.errors import InputError
from handcue.hand.skeleton import HANDS, Hand

_JOINT_WORDS = {"wrist", "palm", "forearm", "arm", "root", "stub", "thumb", "index", "middle"}
_JOINT_WORDS |= {"ring", "little", "metacarpal", "phalanx", "proximal", "intermediate", "distal"}
_JOINT_WORDS |= {"cmc", "mcp", "mp", "pip", "dip", "ip", "base", "knuckle", "first", "second"}
_JOINT_WORDS |= {"tip", *"abc"}
_SYNONYMS = {"pinky": "little", "end": "tip", "btip": "tip"}
_FILLER = {"hand", "joint", "joints", "landmark", "landmarks", "lm", "j", "p", "pt", "point"}
_FILLER |= {"kp", "keypoint", "pos", "position", "finger", "xr", "ext", "id", "bone", "m", "mm"}
_NOT_PLACES = {"rot", "rotation", "quat", "quaternion", "q", "orientation", "euler", "world"}
_NOT_PLACES |= {"vel", "velocity", "acc", "normal", "direction", "forward", "facing"}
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
    {*_JOINT_WORDS, *_SYNONYMS, *_FILLER, *HANDS, *_SIDE_PREFIXES, *"xyz"}, key=len
)[::-1]
_KNOWN_WORD = re.compile("|".join(_KNOWN_WORDS) + r"|\d+")
_JOINT_WORD = re.compile("wrist|palm|forearm|thumb|index|middle|ring|little")
_SHAPES: tuple[frozenset[int | None], ...] = tuple(map(frozenset, ((0, 1, 2), (0, 1), (None,))))
_NUMBER = "(id|idx|index|number|num|no)"
_ROLES = {
    "hand": f"handedness|side|handside|hand(label|type|name)?|hand{_NUMBER}",
    "frame": f"frame{_NUMBER}?",
    "joint": f"(joint|landmark|lm|bone|keypoint|point)(name|{_NUMBER})?|name",
}

NOT_HANDS = ("pose", "face", "body")
MISSING = ["", "nan", "na", "n/a", "#n/a", "null", "none", "-", "<na>"]


@functools.lru_cache(maxsize=1024)
def words_of(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name))


def unit_of(name: str) -> float | None:
    """Seconds for each unit of a time named such as "Timestamp (ms)", if the name says."""
    return next((SECONDS_PER[word] for word in words_of(name) if word in SECONDS_PER), None)


def time_names(names: Iterable[str]) -> list[str]:
    """Those that may hold a frame's time, the plainest first and dates last."""
    ranks = {}
    for name in names:
        words = set(words_of(name))
        others = words - _TIME_WORDS - SECONDS_PER.keys()
        if words and (not others or words & {"time", "timestamp"}) and not others & _NOT_TIMES:
            ranks[name] = (bool(words & {"date", "datetime"}), len(others))
    return sorted(ranks, key=ranks.__getitem__)


def role_of(name: str) -> str | None:
    """Whether a column says which "hand", "frame" or "joint" its row is."""
    plain = "".join(words_of(name))
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, plain)), None)


def parse_hand(word: object) -> Hand | None:
    """Understands "Left", "R" and "right_hand"."""
    plain = "".join(words_of(str(word))).replace("hand", "")
    return next((hand for hand in HANDS if plain in (hand, hand[0])), None)


@dataclass(frozen=True)
class JointName:
    group: str
    """Tells the hands of one row apart: "left", "right", or a mark such as ".1"."""
    key: str
    """The same for every spelling of one name, such as "8" or "littletip"."""
    axis: int | None


@functools.lru_cache(maxsize=4096)
def parse_joint(name: str) -> JointName:
    """Understands "x0", "lm_8_z", "Wrist_x", "INDEX_FINGER_TIP.y", "LeftRingKnuckle" and so on."""
    name, group = name.strip(), ""
    if repeat := re.fullmatch(r"(?i)(.*[a-z]{2}|.*[_. ][xyz]|[xyz]_?\d+)(\.\d)", name):
        name, group = repeat.groups()
    words = _KNOWN_WORD.findall(name.lower())
    if "".join(words) != re.sub(r"[\W_]", "", name.lower()):
        words = [*words_of(name), *re.findall(r"[^\0-\x7f]+", name)]
    axes = [word for word in words if word in ("x", "y", "z")]
    group = next((word for word in words if word in HANDS), group)
    if words and words[0] in _SIDE_PREFIXES:
        group = words.pop(0)[0]
    words = [_SYNONYMS.get(w, w) for w in words if w not in (*_FILLER, *HANDS, *axes)]
    key = "".join(word.lstrip("0") or "0" for word in words)
    return JointName(group, key, "xyz".index(axes[0]) if axes else None)


@functools.lru_cache(maxsize=16)
def joint_columns(names: tuple[str, ...]) -> dict[str, dict[str, list[int]]]:
    """For each hand, its joints' columns by key: x, y and perhaps z, or one that holds them all."""
    found: dict[str, dict[str, dict[int | None, int]]] = {}
    for column, name in enumerate(names):
        joint = parse_joint(name)
        whole = _JOINT_WORD.match(joint.key) and not role_of(name)
        if (joint.axis is not None or whole) and _NOT_PLACES.isdisjoint(words_of(name)):
            group = joint.group
            while joint.axis in found.setdefault(group, {}).setdefault(joint.key, {}):
                group += "+"  # the same name again is the other hand
            found[group][joint.key][joint.axis] = column
    shapes = Counter(frozenset(axes) for joints in found.values() for axes in joints.values())
    usual = max(_SHAPES, key=shapes.__getitem__)
    columns: dict[str, dict[str, list[int]]] = {}
    for group, joints in found.items():
        for key, axes in joints.items():
            if axes.keys() >= usual:
                columns.setdefault(group, {})[key] = [axes[axis] for axis in sorted(usual, key=str)]
            elif None not in {*axes, *usual} and (key.isdigit() or _JOINT_WORD.match(key)):
                name = names[next(iter(axes.values()))]
                raise InputError(f"the joint of column {name!r} lacks one of x, y and z")
    if list(columns) == ["l"]:
        return {"": columns["l"]}  # with no "r" beside it, the letter may stand for "landmark"
    return columns


def column_for(role: str, names: Sequence[str]) -> int | None:
    """A word beats a number, since "hand_id" may stand beside "handedness"."""
    fitting = [column for column, name in enumerate(names) if role_of(name) == role]
    return min(fitting, key=lambda c: bool(re.search(f"(?i){_NUMBER}$", names[c])), default=None)
