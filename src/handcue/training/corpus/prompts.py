"""Finding the gestures in prompted streams, by rule. The result is model-labelled."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from handcue.formats.datasets import Stream
from handcue.gestures.motion import VELOCITY
from handcue.hand.event import Span
from handcue.hand.skeleton import INDEX, MIDDLE
from handcue.training.clips import CLIP_RATE, Clip, clips_of, ticks_by_label
from handcue.training.corpus.shapes import extension_of

RESPONSE_S = 2.2
"""A prompted movement and its return stroke are over by then."""
_DIRECTIONS = {
    "swipe_left": (0, -1),
    "swipe_right": (0, 1),
    "swipe_up": (1, 1),
    "swipe_down": (1, -1),
}
_SHORTEST_SWIPE_M = 0.05
# What else a performer may fairly be said to have done, in answer to each prompt.
_ALSO_FAIR = {
    "swipe_up": ("two", "three"),
    "swipe_down": ("two", "three"),
    "fist": ("fist", "grab"),
    "turn_left": ("knob",),
    "turn_right": ("knob",),
}


def prompted_clips(stream: Stream) -> Iterator[Clip]:
    windows = tuple(replace(s, start=s.start - 0.3, end=s.start + RESPONSE_S) for s in stream.spans)
    for clip in clips_of(replace(stream, spans=windows)):
        found, doubts = [], []
        for window in clip.spans:
            if window.label in _DIRECTIONS:
                stroke = _first_stroke(clip, window)
                found += [stroke] if stroke else []
                doubts += [] if stroke else [replace(window, label=label) for label in _DIRECTIONS]
            elif window.label == "fist":
                found += _clench(clip, window)
            doubts += [
                Span(label, window.start - 0.8, window.end + 0.8)
                for label in _ALSO_FAIR.get(window.label, ())
            ]
        unsure = ticks_by_label(clip, doubts)
        # Where tracking broke during a prompt, what is left of it could be anything.
        for mask in clip.unsure.values():
            unsure |= {label: mask | unsure.get(label, False) for label in _DIRECTIONS}
        yield Clip(clip.motion, tuple(found), unsure)


def _clench(clip: Clip, window: Span) -> list[Span]:
    """A grab if the hand was open before, and a fist for as long as it stays closed."""
    first = int(window.start * CLIP_RATE)
    extension = extension_of(clip.motion[first : int(window.end * CLIP_RATE)]).mean(axis=1)
    closed = np.flatnonzero(extension < 1.1)
    if len(closed) < 0.3 * CLIP_RATE:
        return []
    start, end = (first + closed[[0, -1]]) / CLIP_RATE
    opened = np.flatnonzero(extension[: closed[0]] > 1.65)
    grab = [Span("grab", (first + opened[-1] - 2) / CLIP_RATE, end)] if len(opened) else []
    return [*grab, Span("fist", start, end)]


def _first_stroke(clip: Clip, window: Span) -> Span | None:
    """The fingertips' way out in the prompted direction, unless they first went the other way."""
    axis, sign = _DIRECTIONS[window.label]
    first = int(window.start * CLIP_RATE)
    motion = clip.motion[first : int(window.end * CLIP_RATE), :, axis]
    path = motion[:, (INDEX[-1], MIDDLE[-1])].mean(1) + np.cumsum(motion[:, VELOCITY]) / CLIP_RATE
    path = sign * (path - np.median(path[: CLIP_RATE // 4]))
    peak = int(path.argmax())
    if path[peak] < _SHORTEST_SWIPE_M or -path[: peak + 1].min() > 0.6 * path[peak]:
        return None
    end = int((path > 0.88 * path[peak]).argmax())
    start = int(np.flatnonzero(np.append(True, path[1:end] < 0.15 * path[peak]))[-1])
    return Span(window.label, (first + start - 2) / CLIP_RATE, (first + end + 2) / CLIP_RATE)
