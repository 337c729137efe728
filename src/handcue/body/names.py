"""What joints are called in the usual rigs, and what to call new ones."""

import re
from collections.abc import Collection

from handcue.hand.skeleton import Hand

FINGER_NAMES = ("thumb", "index", "middle", "ring", "little")
_FINGER_PATTERNS = (
    r"\b(thumb|first)\b",
    r"\b(index|second)\b",
    r"\b(middle|mid|third)\b",
    r"\b(ring|fourth)\b",
    r"\b(little|pinky|pinkie|small|fifth)\b",
)
_PARTS = {
    "wrist": r"\b(hand|wrist)\b",
    "elbow": r"\b(fore ?arm|elbow|low(er)? ?arm|arm lower|radius)\b",
    "pelvis": r"\b(hips?|pelvis)\b",
    "palm": r"\b(finger base|hand|carpus)\b",
    "link": r"\b(link|offset|dummy|null)\b",
    "helper": r"\b(twist|roll|ik|pole|target|helper|correctives?)\b",
}
_SIDES: dict[Hand, str] = {"left": r"\b(left|l|lf|lt)\b", "right": r"\b(right|r|rt)\b"}
_JOINED = re.compile(
    r"^(left|right|l|r)(?=hand|wrist|fore|elbow|low|radius|thumb|index|middle|ring|pinky)"
)
_FUSED = re.compile(r"(hand)(?=thumb|index|middle|ring|pinky|little)")


def words_of(name: str) -> str:
    """`mixamorig:LeftHandIndex1` gives "left hand index 1"."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name.rpartition(":")[2])
    return " ".join(_FUSED.sub(r"\1 ", _JOINED.sub(r"\1 ", word.lower())) for word in words)


def is_part(name: str, part: str) -> bool:
    return re.search(_PARTS[part], words_of(name)) is not None


def side_of(name: str) -> Hand | None:
    return next((side for side, mark in _SIDES.items() if re.search(mark, words_of(name))), None)


def finger_of(name: str, thumb: int = 0) -> int | None:
    """From the thumb. Where fingers are numbered, `thumb` is the thumb's number."""
    words = words_of(name)
    number = re.search(r"\bfinger ([0-5])\d?\b", words)
    named = (i for i, mark in enumerate(_FINGER_PATTERNS) if re.search(mark, words))
    return next(named, int(number[1]) - thumb if number else None)


def new_finger_names(wrist: str, side: Hand, taken: Collection[str]) -> list[list[str]]:
    """Three names for each finger, in the rig's own style, so that retargeting tools know them."""
    usual = ("Thumb", "Index", "Middle", "Ring", "Pinky")
    if re.fullmatch(r"hand_[lr]", wrist):  # Unreal
        names = [[f"{f.lower()}_0{n}_{wrist[-1]}" for n in "123"] for f in usual]
    elif wrist == f"{side}Hand":  # VRM 1
        parts = ("Metacarpal", "Proximal", "Distal"), ("Proximal", "Intermediate", "Distal")
        names = [[f"{side}{f.title()}{p}" for p in parts[f != "thumb"]] for f in FINGER_NAMES]
    elif wrist.endswith("_Hand") and not wrist.startswith("Bip"):  # VRoid
        names = [[f"{wrist[:-4]}{f.title()}{n}" for n in "123"] for f in FINGER_NAMES]
    elif re.fullmatch(r"Bip.*[LR][ _]Hand", wrist):  # Biped
        names = [[f"{wrist[:-4]}Finger{f}{n}" for n in ("", 1, 2)] for f in range(5)]
    else:
        prefix = re.match(r"(.*[:_](?=Left|Right)|.*:)?", wrist)
        names = [[f"{prefix and prefix[0]}{side.title()}Hand{f}{n}" for n in "123"] for f in usual]
    for finger in names:
        while any(name in taken for name in finger):
            finger[:] = [f"{name[:-1]}_{name[-1]}" for name in finger]
    return names
