"""Labelled streams as clips of motion, through the same door as live frames."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from handcue.formats.stream import Stream
from handcue.gestures.model import mirrored_label
from handcue.gestures.motion import Motion, MotionStream
from handcue.hand.event import Span

CLIP_RATE = 40
"""Twice the network's rate, so that changing a clip's speed blurs it little."""


@dataclass(frozen=True)
class Clip:
    """Unbroken tracking of one hand. Spans are seconds from its first tick."""

    motion: Motion
    spans: tuple[Span, ...] = ()
    unsure: tuple[Span, ...] = ()
    """Where a label may or may not apply, so that neither answer is penalised."""

    @property
    def duration(self) -> float:
        return (len(self.motion) - 1) / CLIP_RATE


def clips_of(stream: Stream, unsure: Iterable[Span] = ()) -> Iterator[Clip]:
    spans = [span for span in stream.spans if span.end > span.start]
    unsure = list(unsure)
    for hand in stream.recording.hands:
        recording = stream.recording.of_hand(hand)
        door = MotionStream(recording.tracker, hand, CLIP_RATE)
        joints = recording.joints.reshape(len(recording), -1)
        for run, motion in door.feed(joints, recording.times.tolist(), recording.facing):
            if len(motion) < CLIP_RATE // 4:
                continue
            first, last = run.times[0], run.times[-1]
            known, doubtful = [], []
            for span in spans + unsure:
                start, end = max(span.start, first), min(span.end, last)
                if end <= start or span.hand not in (None, hand):
                    continue
                label = mirrored_label(span.label) if hand == "left" else span.label
                moved = replace(span, label=label, start=start - first, end=end - first)
                mostly_seen = end - start > 0.7 * (span.end - span.start)
                (known if mostly_seen and span not in unsure else doubtful).append(moved)
            yield Clip(motion, tuple(sorted(known, key=lambda span: span.start)), tuple(doubtful))


def joint_speed(motion: Motion) -> Motion:
    """The mean speed of the joints at each tick, in m/s, over a fifth of a second."""
    lag = min(CLIP_RATE // 5, len(motion) - 1)
    positions = motion[:, :-1] + np.cumsum(motion[:, -1:], axis=0) / CLIP_RATE
    distance = np.linalg.norm(positions[lag:] - positions[:-lag], axis=-1).mean(axis=-1)
    return np.pad(distance * CLIP_RATE / lag, (lag // 2, lag - lag // 2), mode="edge")
