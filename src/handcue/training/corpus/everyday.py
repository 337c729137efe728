"""The `default` model's lesson: every source, under labels that mean what people expect."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from handcue.formats.contests import everyday_label
from handcue.formats.datasets import Stream, open_dataset
from handcue.gestures.motion import VELOCITY
from handcue.hand.event import Span
from handcue.hand.rotation import turn
from handcue.hand.skeleton import KNUCKLES, WRIST
from handcue.hand.synthetic import GESTURES, POSES
from handcue.hand.trackers import MediaPipe
from handcue.training.augment import Augmentation
from handcue.training.batches import Source
from handcue.training.clips import CLIP_RATE, Clip, clips_of, during
from handcue.training.corpus import recorded
from handcue.training.corpus.prompts import prompted_clips
from handcue.training.corpus.shapes import excuse_lookalikes, last_until_release
from handcue.training.corpus.synthetic import synthetic_clips
from handcue.training.loop import Lesson
from handcue.training.targets import POSE_WAIT_S, Vocabulary

OPTIONAL = ("point", "open_palm", "fist", "swipe_up", "swipe_down")
_REPEATING_WAIT_S = 1.2
_SWIPES = ("swipe_left", "swipe_right")
_TRACKERS = ("webxr", MediaPipe(1280, 720), "leap")
_WEIGHTS = {
    "shrec21": 0.19,
    "shrec22": 0.19,
    "synthetic": 0.27,
    "webcam": 0.07,
    "photos": 0.05,
    "leap": 0.02,
    "conversation": 0.14,
    "quick swipes": 0.07,
}


def everyday_lesson(folder: Path, seed: int, left_out: Iterable[str] = ()) -> Lesson:
    """`left_out` names sources, or people in them such as "webcam/a"."""
    left_out, rng = set(left_out), np.random.default_rng(seed)

    def kept(source: str, streams: Callable[[], Iterable[Stream]]) -> Iterator[Stream]:
        if source not in left_out:
            yield from (s for s in streams() if f"{source}/{s.person}" not in left_out)

    labels = [*GESTURES, *_SWIPES, "circle", "tap"]
    groups = {
        "shrec21": map(_contest_clips, kept("shrec21", lambda: _shrec21(folder))),
        "shrec22": map(_contest_clips, kept("shrec22", lambda: _shrec22(folder))),
        "synthetic": [synthetic_clips(labels, _TRACKERS, 1500, seed)],
        "webcam": map(prompted_clips, kept("webcam", lambda: recorded.webcam_prompts(folder))),
        "photos": (
            _photo_clips(photo, rng) for photo in kept("photos", lambda: recorded.held_photos(folder, 2.5, rng))
        ),
        "leap": map(_leap_clips, kept("leap", lambda: recorded.leap_clips(folder))),
        "conversation": map(clips_of, kept("conversation", lambda: recorded.conversation(folder))),
    }
    clips = {
        name: [excuse_lookalikes(clip) for part in group for clip in part]
        for name, group in groups.items()
    }
    sources = [
        Source(group, _WEIGHTS[name], gesture_share=0.55) for name, group in clips.items() if group
    ]
    sources += [
        Source(clips[name], _WEIGHTS["quick swipes"] / 4, 1.0, pause_s=0.5, labels=_SWIPES)
        for name in ("shrec21", "shrec22", "synthetic", "webcam")
        if clips[name]
    ]
    waits = dict.fromkeys(GESTURES, np.inf) | dict.fromkeys(POSES, POSE_WAIT_S)
    waits |= dict.fromkeys(("deny", "wave", "knob"), _REPEATING_WAIT_S)
    return Lesson(sources, Vocabulary(waits, POSES, OPTIONAL), Augmentation(webcam_share=0.25))


def _shrec21(folder: Path) -> Iterator[Stream]:
    """The revised labels, and the held POINTING that only the contest labels have."""
    revised, original = (
        open_dataset(folder / "shrec21", "training", labels).streams for labels in ("revised", "contest")
    )
    for stream, old in zip(revised, original, strict=True):
        points = [s for s in old.spans if s.label == "POINTING" and s.end - s.start > 1]
        yield replace(stream, spans=(*stream.spans, *points))


def _shrec22(folder: Path) -> list[Stream]:
    return open_dataset(folder / "shrec22", "training").streams


def _contest_clips(stream: Stream) -> Iterator[Clip]:
    spans = tuple(replace(span, label=everyday_label(span.label)) for span in stream.spans)
    return map(last_until_release, clips_of(replace(stream, spans=spans)))


def _photo_clips(photo: Stream, rng: np.random.Generator) -> Iterator[Clip]:
    """The photo, and the same hand turned about its own length to face the other way."""
    (clip,) = clips_of(photo)
    yield clip
    if photo.name != "9":
        along = (clip.motion[:, KNUCKLES].mean(1) - clip.motion[:, WRIST]).mean(0)
        about = turn(along / np.linalg.norm(along) * rng.uniform(2.4, 3.3))
        spans = (replace(s, label="menu") if s.label == "open_palm" else s for s in clip.spans)
        yield Clip((clip.motion @ about.T).astype(np.float32), tuple(spans))


def _leap_clips(stream: Stream) -> Iterator[Clip]:
    """A tight clip with a moment of stillness on either side."""
    pad = CLIP_RATE // 2
    for clip in clips_of(stream):
        motion = np.pad(clip.motion, ((pad, pad), (0, 0), (0, 0)), mode="edge")
        motion[:pad, VELOCITY] = motion[-pad:, VELOCITY] = 0
        padded = Clip(motion)
        spans = tuple(
            Span(s.label, 0, padded.duration) if s.label in POSES else Span(s.label, s.start + 0.5, s.end + 0.5)
            for s in clip.spans
        )
        unsure = {"expand": during(padded, [Span("", 0, padded.duration)])} if "pinch_out" in stream.name else {}
        yield last_until_release(Clip(motion, spans, unsure))
