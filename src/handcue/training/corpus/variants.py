"""Each recorded source's clips, with the variants that widen what it can teach."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from handcue.formats.contests import everyday_label
from handcue.formats.datasets import Stream
from handcue.gestures.motion import VELOCITY, Motion
from handcue.hand.event import Span
from handcue.hand.rotation import turn
from handcue.hand.skeleton import KNUCKLES, TIPS, WRIST
from handcue.hand.synthetic import GESTURES, POSES
from handcue.training.batches import RATE
from handcue.training.clips import CLIP_RATE, Clip, clips_of, joint_speed, renamed
from handcue.training.corpus.prompts import prompted_clips
from handcue.training.corpus.shapes import last_until_release

_SMOOTHING = np.array([1, 2, 3, 4, 3, 2, 1], np.float32) / 16


def contest_clips(stream: Stream) -> Iterator[Clip]:
    spans = tuple(replace(span, label=everyday_label(span.label)) for span in stream.spans)
    return map(last_until_release, clips_of(replace(stream, spans=spans)))


def webcam_clips(stream: Stream) -> Iterator[Clip]:
    """As recorded, and a quarter turn clockwise, which makes each swipe into another real one."""
    clockwise = ("swipe_up", "swipe_right", "swipe_down", "swipe_left", "swipe_up")
    names = {label: label for label in GESTURES} | dict(itertools.pairwise(clockwise))
    quarter = turn(np.array([0, 0, -np.pi / 2])).astype(np.float32)
    for clip in map(last_until_release, prompted_clips(stream)):
        yield clip
        yield renamed(replace(clip, motion=clip.motion @ quarter.T), names)


def photo_clips(photo: Stream, rng: np.random.Generator) -> Iterator[Clip]:
    """The photo, and the same hand turned about its own length to face the other way."""
    (clip,) = clips_of(photo)
    yield clip
    if not any(span.label == "ok" for span in clip.spans):
        along = (clip.motion[:, KNUCKLES].mean(1) - clip.motion[:, WRIST]).mean(0)
        about = turn(along / np.linalg.norm(along) * rng.uniform(2.4, 3.3))
        spans = (replace(s, label="menu") if s.label == "open_palm" else s for s in clip.spans)
        yield Clip((clip.motion @ about.T).astype(np.float32), tuple(spans))


def leap_clips(stream: Stream) -> Iterator[Clip]:
    """A tight clip with half a second of stillness on either side."""
    pad = CLIP_RATE // 2
    for clip in clips_of(stream):
        motion = np.pad(clip.motion, ((pad, pad), (0, 0), (0, 0)), mode="edge")
        motion[:pad, VELOCITY] = motion[-pad:, VELOCITY] = 0
        spans = tuple(
            Span(span.label, 0, span.end + 1)
            if span.label in POSES
            else Span(span.label, span.start + 0.5, span.end + 0.5)
            for span in clip.spans
        )
        unsure = {"expand": np.full(len(motion), "pinch_out" in stream.name)}
        yield last_until_release(Clip(motion, spans, unsure))


def conversation_clips(stream: Stream) -> Iterator[Clip]:
    """As recorded and as a steadier tracker would see it, each forwards and backwards."""
    for clip in clips_of(stream):
        for motion in (clip.motion, _smoothed(_smoothed(clip.motion))):
            backwards = motion[::-1].copy()
            backwards[:, VELOCITY] *= -1
            yield from (Clip(motion), Clip(backwards))


def liveliest(clips: list[Clip]) -> list[Clip]:
    """The stretches with raised fingers or much movement. Most talk is hands at rest."""
    length, parts = 4 * CLIP_RATE, []
    for clip in clips:
        speed = joint_speed(_smoothed(clip.motion))
        rise = clip.motion[:, TIPS, 1].max(axis=1)
        for first in range(0, len(speed) - CLIP_RATE, length // 2):
            part = slice(first, first + length)
            if np.mean(speed[part] > 0.6) > 0.25 or np.mean(rise[part] > 0.06) > 0.3:
                unsure = {label: mask[part] for label, mask in clip.unsure.items()}
                parts.append(Clip(clip.motion[part], (), unsure))
    return parts


def jitter_of(clips: list[Clip]) -> Motion | None:
    """What smoothing removes, at the network's rate."""
    residues = [(clip.motion - _smoothed(clip.motion))[:: CLIP_RATE // RATE] for clip in clips]
    return np.concatenate(residues) * np.float32(1.5) if residues else None


def _smoothed(motion: Motion) -> Motion:
    padded = np.pad(motion, ((3, 3), (0, 0), (0, 0)), mode="edge")
    return (sliding_window_view(padded, len(_SMOOTHING), axis=0) @ _SMOOTHING).astype(np.float32)
