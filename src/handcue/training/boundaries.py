"""Starts and ends for gestures that are labelled without them, as the network itself sees them.

It learns to time gestures from the sources that have boundaries. What it finds is model-labelled.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from handcue.hand.event import Span
from handcue.hand.skeleton import Floats
from handcue.training.batches import RATE, resampled
from handcue.training.clips import TAIL_S, Clip, during
from handcue.training.network import Network
from handcue.training.sources import Source
from handcue.training.targets import Vocabulary

_LEAST_CONFIDENCE = 0.4
_SHORTEST_S = 0.15


def find_boundaries(network: Network, sources: Sequence[Source], vocabulary: Vocabulary) -> Floats:
    """A start and an end for each window of each source's clips; NaN where nothing was found."""
    found = []
    network.eval()
    for clip in (clip for source in sources for clip in source.clips if clip.windows):
        readings, times = _readings(network, clip)
        for window in clip.windows:
            column = vocabulary.labels.index(window.label)
            found.append(_timed(readings[:, :, column], times, window))
    network.train()
    return np.reshape(found, (-1, 2))


def with_boundaries(sources: Sequence[Source], found: Floats) -> list[Source]:
    """The sources with a span in place of each window in which one was found."""
    rows = iter(found.tolist())

    def bounded(clip: Clip) -> Clip:
        spans, windows, unsure = list(clip.spans), [], dict(clip.unsure)
        for window in clip.windows:
            start, end = next(rows)
            if np.isnan(start):
                windows.append(window)
                continue
            spans.append(Span(window.label, start, end))
            # What follows stays unsure, since people often make a gesture twice.
            unsure[window.label] = unsure[window.label] & ~during(clip, [replace(window, end=end)])
        spans.sort(key=lambda span: span.start)
        return replace(clip, spans=tuple(spans), unsure=unsure, windows=tuple(windows))

    return [replace(source, clips=list(map(bounded, source.clips))) for source in sources]


@torch.no_grad()
def _readings(network: Network, clip: Clip) -> tuple[Floats, Floats]:
    """With the clip's time at each. The hand is taken to leave at the clip's end."""
    ticks, times, absent = resampled(clip, np.arange(0, clip.duration, 1 / RATE), leaves=True)
    ticks[absent] = 0
    inputs = torch.from_numpy(ticks).to(network.scale.device)
    heads, _, _ = network(inputs, inputs.new_zeros(len(ticks), 1), *network.initial_state())
    heads[:, 0].sigmoid_()
    return heads.cpu().numpy(), times


def _timed(readings: Floats, times: Floats, window: Span) -> tuple[float, float]:
    """The first gesture in a window that is nearly as plain as its plainest."""
    confidence = readings[:, 0] * ((times >= window.start) & (times <= window.end + TAIL_S))
    if confidence.max() < _LEAST_CONFIDENCE:
        return np.nan, np.nan
    first = int((confidence >= 0.7 * confidence.max()).argmax())
    length = int(np.append(confidence[first:] < 0.5 * confidence.max(), True).argmax())
    early, late = (
        slice(first, first + min(length, 4)),
        slice(first + max(length - 4, 0), first + length),
    )
    start = float(np.median(times[early] - readings[early, 1]))
    end = float(np.median(times[late] - readings[late, 2].clip(0)))
    start = max(min(start, times[first] - _SHORTEST_S), window.start)
    return start, min(max(end, start + _SHORTEST_S), times[-1])
