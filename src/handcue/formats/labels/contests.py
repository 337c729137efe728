"""The two SHREC contests: how they count frames and what they call their gestures."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from handcue.hand.event import Span
from handcue.hand.skeleton import Floats

STREAMS_PER_PERSON = 36
"""Both contests list their streams in whole sets of 12 with three gestures, 12 with four and 12
with five. Neither says who performed which stream, so each set stands in for a person."""

LONGEST_GESTURE_S = 7.0
"""The few contest labels that last longer are slips."""

_RENAMED = {"ONE": "thumbs_up", "LEFT": "swipe_left", "RIGHT": "swipe_right", "POINTING": "point"}
_STATIC = ("ONE", "TWO", "THREE", "FOUR", "OK", "MENU", "POINTING")


def everyday_label(label: str) -> str:
    """The `default` model's name for a contest's label."""
    return _RENAMED.get(label, label.lower())


STATIC_LABELS = frozenset((*_STATIC, *map(everyday_label, _STATIC)))
_TYPES = {
    "static": _STATIC,
    "dynamic, coarse": ("LEFT", "RIGHT", "CIRCLE", "V", "CROSS"),
    "dynamic, fine": ("GRAB", "PINCH", "TAP", "DENY", "KNOB", "EXPAND", "WAVE"),
}


def gesture_type(label: str) -> str | None:
    """The organisers' group for one of their labels."""
    return next((kind for kind, labels in _TYPES.items() if label in labels), None)


@dataclass(frozen=True)
class Contest:
    name: str
    tracker: str
    first_frame: int
    site: str
    files: tuple[str, ...]

    def to_seconds(self, spans: Iterable[Span], times: Floats) -> list[Span]:
        def time(frame: float) -> float:
            return float(times[min(max(round(frame) - self.first_frame, 0), len(times) - 1)])

        return [replace(span, start=time(span.start), end=time(span.end)) for span in spans]

    def to_frames(self, spans: Iterable[Span], times: Floats) -> list[Span]:
        midpoints = (times[1:] + times[:-1]) / 2

        def frame(time: float) -> int:
            return int(np.searchsorted(midpoints, time)) + self.first_frame

        return [
            replace(
                span,
                start=frame(span.start),
                end=frame(span.end),
                announced=None if span.announced is None else frame(span.announced),
            )
            for span in spans
        ]


_SPLITS = ("training_set.zip", "test_set.zip")
CONTESTS = {
    contest.name: contest
    for contest in (
        Contest(
            "shrec21",
            "leap-unity",
            1,
            "https://univr-vips.github.io/Shrec21/",
            (*_SPLITS, "annotations_training_old.txt", "annotations_test_old.txt"),
        ),
        Contest(
            "shrec22",
            "mrtk",
            0,
            "https://univr-vips.github.io/Shrec22/",
            (*_SPLITS, "test_annotations_fixed.txt"),
        ),
    )
}
