"""Labelled streams as clips of motion, through the same door as live frames."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from handcue.formats.datasets import Stream
from handcue.gestures.model import mirrored_label
from handcue.gestures.motion import Motion, MotionStream
from handcue.hand.event import Span

CLIP_RATE = 40
"""Twice the network's rate, so that changing a clip's speed blurs it little."""
TAIL_S = 0.35
"""Confidence lasts this long past a gesture's end, so the decoder sees the end in hindsight."""


@dataclass(frozen=True)
class Clip:
    """Unbroken tracking of one hand. Spans are seconds from its first tick."""

    motion: Motion
    spans: tuple[Span, ...] = ()
    """A span's `announced`, if given, is when the network should be sure of it."""
    unsure: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    """The ticks where a label may or may not apply, so that neither answer is penalised."""

    @property
    def duration(self) -> float:
        return (len(self.motion) - 1) / CLIP_RATE


def clips_of(stream: Stream, unsure: Iterable[Span] = ()) -> Iterator[Clip]:
    spans = [span for span in stream.spans if span.end > span.start]
    unsure = list(unsure)
    for hand in stream.recording.hands:
        recording = stream.recording.of_hand(hand)
        door = MotionStream(recording.tracker, hand, CLIP_RATE)
        for run, motion in door.feed(recording.joints, recording.times.tolist(), recording.facing):
            if len(motion) < CLIP_RATE // 4:
                continue
            first, last = run.times[0], run.times[-1]
            known: list[Span] = []
            doubtful: list[Span] = []
            for span in spans + unsure:
                start, end = max(span.start, first), min(span.end, last)
                if end <= start or span.hand not in (None, hand):
                    continue
                label = mirrored_label(span.label) if hand == "left" else span.label
                due = None if span.announced is None else span.announced - first
                moved = Span(label, start - first, end - first, due)
                mostly_seen = end - start > 0.7 * (span.end - span.start)
                (known if mostly_seen and span not in unsure else doubtful).append(moved)
            clip = Clip(motion, tuple(sorted(known, key=lambda span: span.start)))
            doubtful = [replace(span, end=span.end + TAIL_S) for span in doubtful]
            yield replace(clip, unsure=ticks_by_label(clip, doubtful))


def during(clip: Clip, spans: Iterable[Span], label: str | None = None) -> NDArray[np.bool_]:
    """The clip's ticks that lie in any of the spans, or in those with one label."""
    mask = np.zeros(len(clip.motion), bool)
    for span in spans:
        if label in (None, span.label):
            mask[max(int(span.start * CLIP_RATE), 0) : max(int(span.end * CLIP_RATE) + 1, 0)] = True
    return mask


def ticks_by_label(clip: Clip, spans: Sequence[Span]) -> dict[str, NDArray[np.bool_]]:
    return {label: during(clip, spans, label) for label in dict.fromkeys(s.label for s in spans)}


def joint_speed(motion: Motion) -> Motion:
    """The speed of the fastest joint at each tick, in m/s, over a tenth of a second."""
    lag = min(CLIP_RATE // 10, len(motion) - 1)
    positions = motion[:, :-1] + np.cumsum(motion[:, -1:], axis=0) / CLIP_RATE
    distance = np.linalg.norm(positions[lag:] - positions[:-lag], axis=-1).max(axis=-1)
    return np.pad(distance * CLIP_RATE / lag, (lag // 2, lag - lag // 2), mode="edge")


def renamed(clip: Clip, names: dict[str, str]) -> Clip:
    """The clip under another set of labels, without those that `names` lacks."""
    spans = tuple(replace(s, label=names[s.label]) for s in clip.spans if s.label in names)
    unsure = {names[label]: mask for label, mask in clip.unsure.items() if label in names}
    return Clip(clip.motion, spans, unsure)
