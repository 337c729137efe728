"""Geometric rules that add to a source's own labels. What they give is model-labelled."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from handcue.hand.event import Span
from handcue.hand.motion import Motion
from handcue.hand.skeleton import FINGERS, INDEX, THUMB, TIPS, WRIST, Floats
from handcue.training.clips import CLIP_RATE, Clip, during, with_doubts

_LONGEST_HOLD_S = 1.8


def _distance(motion: Motion, a: int, b: int) -> Floats:
    return np.linalg.norm(motion[:, a] - motion[:, b], axis=-1)


def extension_of(motion: Motion) -> Floats:
    """For each finger, about 2 when straight and under 1.2 when curled."""
    reach = [_distance(motion, f[-1], WRIST) / _distance(motion, f[0], WRIST) for f in FINGERS[1:]]
    return np.stack(reach, axis=1)


def _widen(mask: NDArray[np.bool_], seconds: float) -> NDArray[np.bool_]:
    reach = round(seconds * CLIP_RATE)
    return np.convolve(mask, np.ones(2 * reach + 1))[reach:-reach] > 0


def excuse_lookalikes(clip: Clip) -> Clip:
    """No source labels every time that a hand happens to point, open or close.

    So the optional poses are only taught to stay quiet where they plainly do not apply.
    """
    extension = extension_of(clip.motion)
    tips = clip.motion[:, TIPS, 1].mean(axis=1)
    idle = ~during(clip, clip.spans)
    masks = {
        "point": (extension[:, 0] > 1.45) & (extension[:, 1:].max(axis=1) < 1.35),
        "open_palm": (extension.min(axis=1) > 1.65) & (tips > 0.055) & idle,
        "fist": (extension.max(axis=1) < 1.25) & ~during(clip, clip.spans, "thumbs_up"),
    }
    return with_doubts(clip, {label: _widen(mask, 0.1) for label, mask in masks.items()})


def last_until_release(clip: Clip) -> Clip:
    """Give grabs and pinches one meaning: plain once the hand closes, over once it opens."""
    openings = {
        "grab": extension_of(clip.motion).mean(axis=1),
        "pinch": _distance(clip.motion, THUMB[-1], INDEX[-1]),
    }
    spans, unsure = [], dict(clip.unsure)
    for span in clip.spans:
        if (opening := openings.get(span.label)) is not None:
            first, last = int(span.start * CLIP_RATE), int((span.end + 0.2) * CLIP_RATE)
            widest = first + int(opening[first : (first + last) // 2 + 1].argmax())
            low, high = opening[widest : last + 1].min(), opening[widest]
            closed = widest + int((opening[widest:] <= low + 0.2 * (high - low)).argmax())
            opened = np.append(opening[closed:] > low + 0.45 * (high - low), True).argmax()
            release, due = (closed + int(opened)) / CLIP_RATE, closed / CLIP_RATE + 0.12
            end = max(span.end, min(release, span.start + _LONGEST_HOLD_S))
            held_on = during(clip, [Span(span.label, end, release)]) & (release > end)
            unsure[span.label] = held_on | unsure.get(span.label, False)
            span = replace(span, end=end, announced=min(due, end))
        spans.append(span)
    return replace(clip, spans=tuple(spans), unsure=unsure)
