"""Each recorded source's clips, with the variants that widen what it can teach."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from handcue.datasets import Stream
from handcue.formats.labels.contests import everyday_label
from handcue.gestures.clock import REMEMBERED_S
from handcue.hand.event import Span
from handcue.hand.motion import VELOCITY, Motion
from handcue.hand.palm import palm_axes
from handcue.hand.recording import Recording
from handcue.hand.rotation import from_rotation_vectors
from handcue.hand.synthetic import GESTURES, POSES
from handcue.training.batches import RATE
from handcue.training.clips import (
    CLIP_RATE,
    Clip,
    backwards,
    clips_of,
    during,
    loosely_labelled,
    positions_of,
    renamed,
    with_doubts,
)
from handcue.training.corpus.recorded import Example
from handcue.training.corpus.shapes import last_until_release
from handcue.training.corpus.slides import WAYS

_SMOOTHING = np.array([1, 2, 3, 4, 3, 2, 1], np.float32) / 16
_RESPONSE_S = (-0.3, 1.8)  # from a prompt; the gesture is over by then
_STILL_S, _PADDING_S = 2.5, 0.8
_TURNED_RADIANS = 2.85
_SHORTEST_SWIPE_M = 0.06  # of the joint that goes furthest
# What a performer was asked for, and what else they may fairly be said to have done.
_PROMPTS = {
    "swipe_left": (("swipe_left",), ()),
    "swipe_right": (("swipe_right",), ()),
    "swipe_up": (("swipe_up",), ("two", "three")),
    "swipe_down": (("swipe_down",), ("two", "three")),
    "fist": (("fist",), ("grab", "expand")),
    "turn_left": ((), ("knob",)),
    "turn_right": ((), ("knob",)),
}


def contest_clips(stream: Stream) -> Iterator[Clip]:
    spans = tuple(replace(span, label=everyday_label(span.label)) for span in stream.spans)
    return map(last_until_release, clips_of(replace(stream, spans=spans)))


def webcam_clips(stream: Stream) -> Iterator[Clip]:
    """As recorded, and a quarter turn clockwise, which makes each swipe into another real one."""
    windows, doubts = [], []
    for prompt in stream.spans:
        (asked, fair), (start, end) = _PROMPTS[prompt.label], np.add(prompt.start, _RESPONSE_S)
        windows += [Span(label, start, end) for label in asked]
        doubts += [Span(label, start - 0.8, end + 1.2) for label in fair]
    clockwise = ("swipe_up", "swipe_right", "swipe_down", "swipe_left", "swipe_up")
    names = {label: label for label in GESTURES} | dict(itertools.pairwise(clockwise))
    quarter = from_rotation_vectors(np.array([0, 0, -np.pi / 2])).astype(np.float32)
    for clip in map(
        loosely_labelled, clips_of(replace(stream, spans=tuple(windows)), doubts, REMEMBERED_S)
    ):
        yield clip
        yield renamed(replace(clip, motion=clip.motion @ quarter.T), names)


def loose_clips(example: Example) -> Iterator[Clip]:
    """A clip of a known class, whose label holds somewhere in the time that the hand is seen."""
    recording = example.recording
    seen = recording.times[np.isfinite(recording.joints).all(axis=(1, 2))]
    if example.label is not None and len(seen):
        windows = (Span(example.label, seen[0], seen[-1]),) if example.label else ()
        doubts = [Span(label, seen[0], seen[-1]) for label in example.fair]
        clips = clips_of(Stream("clip", recording, windows), doubts, REMEMBERED_S)
        yield from map(loosely_labelled, filter(_could_swipe_as_labelled, clips))


def _could_swipe_as_labelled(clip: Clip) -> bool:
    """The tracker may have followed the resting hand, which would teach that jitter is a swipe."""
    swipes = [span for span in clip.spans if span.label in WAYS]
    if not swipes:
        return True
    extents = np.ptp(positions_of(clip.motion)[during(clip, swipes), :, :2], axis=0)
    return bool(np.linalg.norm(extents, axis=1).max() >= _SHORTEST_SWIPE_M)


def tight_clips(example: Example) -> Iterator[Clip]:
    """A clip that was cut at the gesture's ends, with stillness on either side."""
    pad = round(_PADDING_S * CLIP_RATE)
    for clip in loose_clips(example):
        motion = np.pad(clip.motion, ((pad, pad), (0, 0), (0, 0)), mode="edge")
        motion[:pad, VELOCITY] = motion[-pad:, VELOCITY] = 0
        unsure = {label: np.pad(mask, pad, mode="edge") for label, mask in clip.unsure.items()}
        windows = (Span(w.label, w.start + _PADDING_S, w.end + _PADDING_S) for w in clip.windows)
        absent = None if clip.absent is None else np.pad(clip.absent, pad)
        yield Clip(motion, (), unsure, tuple(windows), absent)


def held_still(photo: Recording) -> Recording:
    """Its one frame, for long enough to give some ticks."""
    return replace(photo.select(np.zeros(2, int)), times=np.array([0, 0.3]))


def still_clips(example: Example) -> Iterator[Clip]:
    """A photo held still, and the same hand turned about its own length to face the other way."""
    if example.label is None:
        return
    for clip in clips_of(Stream("still", held_still(example.recording), ())):
        motion = np.broadcast_to(
            clip.motion[0], (round(_STILL_S * CLIP_RATE), *clip.motion.shape[1:])
        )
        spans = (Span(example.label, 0, _STILL_S),) if example.label else ()
        still = Clip(motion, spans, {label: np.ones(len(motion), bool) for label in example.fair})
        yield still
        if example.label in ("two", "three", "four", "open_palm") and not example.fair:
            along = palm_axes(motion[0])[:, 1]
            about = from_rotation_vectors(along * _TURNED_RADIANS).astype(np.float32)
            turned = replace(still, motion=np.broadcast_to(motion[0] @ about.T, motion.shape))
            yield renamed(turned, {label: label for label in POSES} | {"open_palm": "menu"})


def sign_clips(example: Example) -> Iterator[Clip]:
    """Signs hold many of our poses, but few are one of our movements."""
    for clip in clips_of(Stream("sign", example.recording, ())):
        yield with_doubts(clip, dict.fromkeys(POSES, np.ones(len(clip.motion), bool)))


def conversation_clips(stream: Stream) -> Iterator[Clip]:
    """As recorded and as a steadier tracker would see it, each forwards and backwards."""
    for clip in clips_of(stream, gap_s=REMEMBERED_S):
        for seen in (clip, replace(clip, motion=_smoothed(_smoothed(clip.motion)))):
            yield from (seen, backwards(seen))


def jitter_of(clips: list[Clip]) -> Motion | None:
    """What smoothing removes, at the network's rate."""
    residues = [(clip.motion - _smoothed(clip.motion))[:: CLIP_RATE // RATE] for clip in clips]
    return np.concatenate(residues) * np.float32(1.5) if residues else None


def _smoothed(motion: Motion) -> Motion:
    padded = np.pad(motion, ((3, 3), (0, 0), (0, 0)), mode="edge")
    return (sliding_window_view(padded, len(_SMOOTHING), axis=0) @ _SMOOTHING).astype(np.float32)
