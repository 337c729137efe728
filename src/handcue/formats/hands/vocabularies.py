"""What each tracker calls its joints. Where a file names its joints, this table decides."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from handcue.errors import InputError
from handcue.formats.names import parse_joint
from handcue.hand.trackers import CAMERAS, TRACKERS, XR_PARTS, Tracker, joint_names, last_four


@dataclass(frozen=True)
class Vocabulary:
    tracker: str | None
    """None if the names give the joints' order but not their space."""
    joints: tuple[str, ...]
    canonical_joints: tuple[int, ...]
    spelling: str = ""
    """A pattern that tells this tracker's names from the same words in another's spelling."""

    @cached_property
    def keys(self) -> list[str]:
        return [parse_joint(name).key for name in self.joints]

    @property
    def needed(self) -> list[str]:
        """The key of each canonical joint."""
        return [self.keys[joint] for joint in self.canonical_joints]

    def is_spelt(self, names: Collection[str]) -> bool:
        return bool(self.spelling) and any(re.search(self.spelling, name) for name in names)


def _row(tracker: str | None, joints: tuple[str, ...] = (), spelling: str = "") -> Vocabulary:
    joints = joints or (CAMERAS | TRACKERS)[str(tracker)].joints
    return Vocabulary(tracker, joints, last_four(joints), spelling)


def vocabulary_of(tracker: Tracker) -> Vocabulary:
    return Vocabulary(tracker.name, tracker.joints, tracker.canonical_joints)


_MRTK2_PARTS = XR_PARTS[0], "metacarpal knuckle middle distal tip"
_ANY_WORDS = (
    *(("1 2 3 4",) * 2, ("0 1 2 3",) * 2, ("1 2 3 tip",) * 2, ("0 1 2 tip",) * 2),
    *(("base pip dip tip",) * 2, ("cmc mcp dip tip", "mcp pip dip tip")),
)
VOCABULARIES = (
    _row("mediapipe"),
    _row("apple-vision"),
    _row("webxr"),
    _row("meta-xr", spelling="XRHand_"),
    _row("openxr", spelling="(?i)xr_hand_joint|_ext"),
    _row("mrtk", spelling="ThumbMetacarpal"),
    _row("mrtk3", spelling="ThumbMetacarpal"),
    _row("mrtk", joint_names("wrist palm", *_MRTK2_PARTS)),
    _row("meta-ovr"),
    _row("visionos"),
    _row("leap-unity"),
    _row("realsense"),
    _row(None, TRACKERS["leap"].joints),  # people also put these words on MediaPipe's landmarks
    *(_row(None, joint_names("wrist", *parts)) for parts in _ANY_WORDS),
)


def matching(keys: Collection[str], *more: Vocabulary) -> list[Vocabulary]:
    """Those whose canonical joints are all there."""
    lacking = [(v, [key for key in v.needed if key not in keys]) for v in (*more, *VOCABULARIES)]
    if found := [vocabulary for vocabulary, absent in lacking if not absent]:
        return found
    nearest, absent = min(lacking, key=lambda pair: len(pair[1]))
    name = nearest.joints[nearest.keys.index(absent[0])]
    cause = f"lack {name}" if len(absent) < len(nearest.needed) / 2 else "are no known tracker's"
    raise InputError(
        f"the joints' names {cause}; rename them, or describe the tracker in a JSON file "
        "and give --tracker FILE.json"
    )
