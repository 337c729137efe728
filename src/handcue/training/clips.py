"""Labelled streams as clips of motion, preprocessed as live frames are."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from handcue.datasets import Stream
from handcue.gestures.model import mirrored_label
from handcue.gestures.motion import motion_runs
from handcue.hand.event import Span
from handcue.hand.motion import VELOCITY, Motion
from handcue.hand.recording import Recording
from handcue.hand.skeleton import Floats, Hand

CLIP_RATE = 40
"""Twice the network's rate, so that changing a clip's speed blurs it little."""
TAIL_S = 0.35
"""Confidence lasts this long past a gesture's end, so the decoder sees the end in hindsight."""


@dataclass(frozen=True)
class Clip:
    """Tracking of one hand. Spans are seconds from its first tick."""

    motion: Motion
    spans: tuple[Span, ...] = ()
    """A span's `announced`, if given, is when the network should be sure of it."""
    unsure: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    """The ticks where a label may or may not apply, so that neither answer is penalised."""
    windows: tuple[Span, ...] = ()
    """Each holds a gesture somewhere, whose start and end are not known."""
    absent: NDArray[np.bool_] | None = None
    """The ticks at which the hand is lost, if there are any. It stands still meanwhile."""

    @property
    def duration(self) -> float:
        return (len(self.motion) - 1) / CLIP_RATE


def clips_of(stream: Stream, unsure: Iterable[Span] = (), gap_s: float = 0) -> Iterator[Clip]:
    """A clip goes on through an absence of up to `gap_s`."""
    spans = [span for span in stream.spans if span.end > span.start]
    unsure = list(unsure)
    for hand in stream.recording.hands:
        for first, clip in _stretches(stream.recording, hand, gap_s):
            last = first + clip.duration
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
            clip = replace(clip, spans=tuple(sorted(known, key=lambda span: span.start)))
            doubtful = [replace(span, end=span.end + TAIL_S) for span in doubtful]
            yield replace(clip, unsure=ticks_by_label(clip, doubtful))


def _stretches(recording: Recording, hand: Hand, gap_s: float) -> Iterator[tuple[float, Clip]]:
    """Each with the time of its first tick."""
    groups: list[list[tuple[float, Motion]]] = []
    reach = -np.inf
    for run, motion in motion_runs(recording, hand, CLIP_RATE):
        groups += [[]] * (run.times[0] > reach)
        groups[-1].append((run.times[0], motion))
        reach = -np.inf if run.jumped else run.times[-1] + gap_s
    for group in groups:
        first, parts, absent = group[0][0], [group[0][1]], [False] * len(group[0][1])
        for start, motion in group[1:]:
            gap = parts[-1][-1:].repeat(round((start - first) * CLIP_RATE) - len(absent), axis=0)
            gap[:, VELOCITY] = 0
            parts += [gap, motion]
            absent += [True] * len(gap) + [False] * len(motion)
        if len(absent) >= CLIP_RATE // 4:
            yield (
                first,
                Clip(np.concatenate(parts), absent=np.array(absent) if any(absent) else None),
            )


def during(clip: Clip, spans: Iterable[Span], label: str | None = None) -> NDArray[np.bool_]:
    """The clip's ticks that lie in any of the spans, or in those with one label."""
    mask = np.zeros(len(clip.motion), bool)
    for span in spans:
        if label in (None, span.label):
            mask[max(int(span.start * CLIP_RATE), 0) : max(int(span.end * CLIP_RATE) + 1, 0)] = True
    return mask


def ticks_by_label(clip: Clip, spans: Sequence[Span]) -> dict[str, NDArray[np.bool_]]:
    return {label: during(clip, spans, label) for label in dict.fromkeys(s.label for s in spans)}


def positions_of(motion: Motion) -> Motion:
    """Where the joints are, from where the palm began."""
    return motion[:, :VELOCITY] + np.cumsum(motion[:, VELOCITY:], axis=0) / CLIP_RATE


def backwards(clip: Clip) -> Clip:
    """The movement alone, since labels do not hold in reverse."""
    motion = clip.motion[::-1].copy()
    motion[:, VELOCITY] *= -1
    return Clip(motion, absent=None if clip.absent is None else clip.absent[::-1])


def velocity_along(path: Floats) -> Floats:
    return np.diff(path, axis=0, prepend=path[:1]) * CLIP_RATE


def joint_speed(positions: Motion) -> Motion:
    """The speed of the fastest joint at each tick, in m/s, over a tenth of a second."""
    lag = min(CLIP_RATE // 10, len(positions) - 1)
    distance = np.linalg.norm(positions[lag:] - positions[:-lag], axis=-1).max(axis=-1)
    return np.pad(distance * CLIP_RATE / lag, (lag // 2, lag - lag // 2), mode="edge")


def renamed(clip: Clip, names: dict[str, str]) -> Clip:
    """The clip under another set of labels, without those that `names` lacks."""
    spans, windows = (
        tuple(replace(s, label=names[s.label]) for s in group if s.label in names)
        for group in (clip.spans, clip.windows)
    )
    unsure = {names[label]: mask for label, mask in clip.unsure.items() if label in names}
    return replace(clip, spans=spans, unsure=unsure, windows=windows)


def with_doubts(clip: Clip, masks: dict[str, NDArray[np.bool_]]) -> Clip:
    more = {label: mask | clip.unsure.get(label, False) for label, mask in masks.items()}
    return replace(clip, unsure=clip.unsure | more)


def loosely_labelled(clip: Clip) -> Clip:
    """The clip with its spans taken as windows."""
    around = [replace(span, end=span.end + TAIL_S) for span in clip.spans]
    return replace(with_doubts(clip, ticks_by_label(clip, around)), spans=(), windows=clip.spans)
