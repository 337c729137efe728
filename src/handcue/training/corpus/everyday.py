"""The `default` model's lesson: every source, under labels that mean what people expect."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path

import numpy as np

from handcue.errors import InputError
from handcue.formats.datasets import Stream
from handcue.gestures.decoder import DecoderSettings
from handcue.hand.synthetic import GESTURES, POSES
from handcue.hand.trackers import MediaPipe, Tracker
from handcue.training.augment import Augmentation
from handcue.training.batches import Source
from handcue.training.clips import Clip
from handcue.training.corpus import recorded, variants
from handcue.training.corpus.shapes import excuse_lookalikes
from handcue.training.corpus.synthetic import synthetic_clips
from handcue.training.lessons import Lesson
from handcue.training.targets import POSE_WAIT_S, Vocabulary

OPTIONAL = ("point", "open_palm", "fist", "swipe_up", "swipe_down")
_SWIPES = ("swipe_left", "swipe_right")
_WAITS_S = {
    **dict.fromkeys(GESTURES, np.inf),
    **dict.fromkeys(POSES, POSE_WAIT_S),
    **dict.fromkeys(("deny", "wave", "knob"), 1.2),
}
# Chosen on left-out people: swipes are brief, and talking hands often make the others.
_DECODER = DecoderSettings(
    threshold=0.8,
    label_thresholds={
        **dict.fromkeys((*_SWIPES, "swipe_up", "swipe_down"), 0.6),
        **dict.fromkeys(("grab", "pinch"), 0.9),
        **dict.fromkeys(("ok", "menu", "wave"), 0.94),
    },
)
_TRACKERS: tuple[str | Tracker, ...] = ("webxr", "webxr", "leap", *[MediaPipe(1280, 720)] * 2)
_WEIGHTS = {
    "shrec21": 16,
    "shrec22": 15,
    "synthetic": 28,
    "webcam": 7,
    "photos": 4,
    "leap": 2,
    "conversation": 10,
}
_LIVELY_WEIGHT = 9
_IN_A_ROW_WEIGHT = 2.5


def everyday_lesson(folder: Path, seed: int, takes: int, left_out: Collection[str] = ()) -> Lesson:
    """`takes` counts synthetic takes. `left_out` names sources, or people such as "webcam/a"."""
    clips = _recorded_clips(folder, np.random.default_rng(seed), left_out)
    # Swipes, circles and taps vary the most from person to person.
    labels = [*GESTURES, *_SWIPES * 2, "circle", "tap"]
    clips["synthetic"] = list(synthetic_clips(labels, _TRACKERS, takes, seed))
    clips = {name: list(map(excuse_lookalikes, group)) for name, group in clips.items()}
    sources = [Source(group, _WEIGHTS[name], gesture_share=0.55) for name, group in clips.items()]
    sources.append(Source(variants.liveliest(clips["conversation"]), _LIVELY_WEIGHT))
    sources += [
        Source(clips[name], _IN_A_ROW_WEIGHT, gesture_share=1, pause_s=0.3, labels=labels)
        for labels, names in (
            (None, ("shrec21", "shrec22", "synthetic")),
            (_SWIPES, ("shrec21", "shrec22", "synthetic", "webcam")),
        )
        for name in names
    ]
    jitter = variants.jitter_of(clips["webcam"] + clips["conversation"])
    return Lesson(
        [source for source in sources if source.clips],
        Vocabulary(_WAITS_S, POSES, OPTIONAL),
        Augmentation(webcam_share=0.3, jitter_bank=jitter),
        _DECODER,
    )


def _recorded_clips(
    folder: Path, rng: np.random.Generator, left_out: Collection[str]
) -> dict[str, list[Clip]]:
    sources: dict[
        str, tuple[Callable[[Path], Iterable[Stream]], Callable[[Stream], Iterable[Clip]]]
    ] = {
        "shrec21": (recorded.shrec21, variants.contest_clips),
        "shrec22": (recorded.shrec22, variants.contest_clips),
        "webcam": (recorded.webcam_prompts, variants.webcam_clips),
        "photos": (
            partial(recorded.held_photos, seconds=2.5, rng=rng),
            partial(variants.photo_clips, rng=rng),
        ),
        "leap": (recorded.leap_clips, variants.leap_clips),
        "conversation": (recorded.conversation, variants.conversation_clips),
    }
    known = set(sources)
    clips: dict[str, list[Clip]] = {name: [] for name in sources}
    for name, (streams, to_clips) in sources.items():
        for stream in () if name in left_out else streams(folder):
            known.add(person := f"{name}/{stream.person}")
            if person not in left_out:
                clips[name] += to_clips(stream)
    if unknown := set(left_out) - known:
        raise InputError(f"cannot leave out {min(unknown)}; there are: {', '.join(sorted(known))}")
    return clips
