"""What each contest asks of training. It was all chosen on held-out training streams."""

from dataclasses import replace
from typing import Any

from handcue.formats.labels.contests import everyday_label
from handcue.graph.settings import DecoderSettings
from handcue.hand.event import Span
from handcue.hand.synthetic import GESTURES
from handcue.training.clips import Clip, renamed
from handcue.training.corpus.synthetic import synthetic_clips
from handcue.training.targets import Vocabulary

_SHREC21_TAIL_S = 0.7  # its briefest gestures are often plain only from what follows them
_POINTING_WAIT_S = 1.0  # a hand points for a moment before and after many other gestures
_THRUST_S, _POINTING_HOLD_S = 0.2, 2.5


DECODERS = {
    "shrec21": DecoderSettings(threshold=0.85, release=0.03, patience_s=0.8),
    "shrec22": DecoderSettings(threshold=0.85, release=0.03, margin_s=-0.04),
}
"""SHREC'22 has no brief gestures, and rejects overlong spans."""
TUNING: dict[str, dict[str, Any]] = {
    "shrec21": {"peak_weight": 2, "tuning_rate": 1e-3},
    "shrec22": {"peak_weight": 1, "coverage": 0.5},
}
"""Fields of `TrainingConfig`, for training that starts from a model."""


def shrec21_vocabulary(vocabulary: Vocabulary) -> Vocabulary:
    waits = {k: _POINTING_WAIT_S if k == "POINTING" else v for k, v in vocabulary.waits.items()}
    return replace(vocabulary, waits=waits, tail_s=_SHREC21_TAIL_S)


def with_whole_pointing(clip: Clip) -> Clip:
    """A SHREC'21 performer thrusts a finger out and holds it. The Leap often loses that finger, and
    then the label has only the thrust, which by itself looks like a tap."""

    def whole(span: Span) -> Span:
        hold = _POINTING_HOLD_S * (span.end - span.start < _POINTING_WAIT_S)
        return Span(span.label, span.start - _THRUST_S, min(span.end + hold, clip.duration))

    return replace(clip, spans=tuple(whole(s) if s.label == "POINTING" else s for s in clip.spans))


def closing_only(clip: Clip) -> Clip:
    """SHREC'21 labels the closing or the press alone, without the hold or the way back."""
    spans = tuple(
        Span(span.label, max(span.start, span.announced - 0.6), span.announced - 0.1)
        if span.label in ("grab", "pinch", "tap") and span.announced
        else span
        for span in clip.spans
    )
    return replace(clip, spans=spans)


def synthetic_twins(vocabulary: Vocabulary, contest: str, seed: int, takes: int) -> list[Clip]:
    names = {everyday_label(label): label for label in vocabulary.labels}
    if not names.keys() <= GESTURES.keys():
        return []
    return [
        renamed(closing_only(clip) if contest == "shrec21" else clip, names)
        for clip in synthetic_clips(list(names), ["webxr"], takes, seed)
    ]
