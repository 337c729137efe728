"""Where the pieces of a training stream are cut: around gestures, anywhere, or where the network
last came near to a false trigger."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handcue.hand.event import Span
from handcue.hand.skeleton import Floats
from handcue.training.clips import Clip

MINING_RATE = 2
"""Bins a second, each of which remembers the highest false reading that it last gave."""
_MINED_BEFORE_S, _MINED_AFTER_S = (1.2, 3.0), (0.5, 0.9)


@dataclass(frozen=True)
class Source:
    """Clips of one origin, and how to draw on them."""

    clips: Sequence[Clip]
    weight: float = 1.0
    gesture_share: float = 0.7
    """The share of pieces cut around a gesture; the rest are cut anywhere."""
    pause_s: float = 3.6
    """The most that is kept around a gesture, before and after together."""
    labels: tuple[str, ...] | None = None
    """The gestures to cut around, if not all."""
    mined_share: float = 0.0
    """The share of pieces cut around hard negatives, before the rest are shared out."""
    restart_share: float = 0.0
    """The share of pieces at which the hand comes into view anew."""
    seam_labels: tuple[str, ...] = ()
    """What the change from one piece's hand shape to the next might fairly be called."""
    near_share: float = 0.0
    """The share of streams that are passed off as near to a camera. Were nearness left as
    recorded, a network would take it for the name of the source."""
    needs_depth: bool = False
    """Whether only depth tells its clips from a gesture, so that none may be taken away."""
    trust: float = 1.0
    """Scales the loss, for a source whose labels are often wrong."""

    @property
    def bins(self) -> list[int]:
        return [int(clip.duration * MINING_RATE) + 1 for clip in self.clips]


class Cutter:
    def __init__(self, source: Source, hardness: Floats) -> None:
        """`hardness` has a value for each of the source's bins, and may change between cuts."""
        self.source, self._hardness = source, hardness
        self.first_bins = np.cumsum([0, *source.bins])
        by_label: dict[str, list[tuple[int, Span]]] = defaultdict(list)
        for index, clip in enumerate(source.clips):
            for span in clip.spans + clip.windows:
                if source.labels is None or span.label in source.labels:
                    by_label[span.label].append((index, span))
        self._examples = list(by_label.values())
        self._ends = np.cumsum([clip.duration for clip in source.clips])

    def cuts(self, count: int, rng: np.random.Generator) -> list[tuple[int, float, float]]:
        """Each is a clip's index and a stretch of it that cuts no gesture in two."""
        mined = np.flatnonzero(rng.random(count) < self.source.mined_share)
        hard = dict(zip(mined, self._hard_bins(len(mined), rng), strict=True))
        return [self._cut(hard.get(np.intp(piece)), rng) for piece in range(count)]

    def _hard_bins(self, count: int, rng: np.random.Generator) -> Sequence[int]:
        if not count:
            return []
        totals = np.cumsum(self._hardness)
        return np.searchsorted(totals, rng.random(count) * totals[-1]).tolist()

    def _cut(self, hard_bin: int | None, rng: np.random.Generator) -> tuple[int, float, float]:
        source = self.source
        if hard_bin is not None:
            index = int(np.searchsorted(self.first_bins, hard_bin, "right")) - 1
            time = (hard_bin - self.first_bins[index]) / MINING_RATE
            start, end = time - rng.uniform(*_MINED_BEFORE_S), time + rng.uniform(*_MINED_AFTER_S)
        elif self._examples and rng.random() < source.gesture_share:
            examples = self._examples[rng.integers(len(self._examples))]
            index, span = examples[rng.integers(len(examples))]
            start = span.start - 0.55 * source.pause_s * rng.random() ** 1.5
            end = span.end + source.pause_s * rng.uniform(0.05, 0.45)
        else:
            index = int(np.searchsorted(self._ends, rng.random() * self._ends[-1]))
            length = rng.uniform(2.5, 6)
            start = rng.uniform(-0.5, max(source.clips[index].duration - length + 0.5, 0))
            end = start + length
        clip = source.clips[index]
        for span in clip.spans + clip.windows:
            start = span.start - 0.2 if span.start < start < span.end else start
            end = span.end + 0.2 if span.start < end < span.end else end
        return index, max(start, 0), min(end, clip.duration)
