"""The recipe of the `default` and `open` models: many sources, under everyday labels."""

import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from handcue.errors import InputError
from handcue.graph.settings import DecoderSettings
from handcue.hand.motion import Motion
from handcue.hand.synthetic import GESTURES, POSES
from handcue.hand.trackers import MediaPipe, Tracker
from handcue.training.augment import Augmentation
from handcue.training.clips import Clip
from handcue.training.config import TrainingConfig
from handcue.training.corpus import fists, hybrids, keyed, poses, recorded, slides, variants
from handcue.training.corpus.shapes import excuse_lookalikes
from handcue.training.corpus.synthetic import synthetic_clips
from handcue.training.sources import Source
from handcue.training.targets import POSE_WAIT_S, Vocabulary

THRESHOLDS = Path(__file__).with_name("thresholds.json")
"""For each model and label. benchmarks/scorecard.py chooses them on people left out."""
OPTIONAL = ("point", "open_palm", "fist", "swipe_up", "swipe_down")
_SWIPES = ("swipe_left", "swipe_right")
_WAITS_S = {
    **dict.fromkeys(GESTURES, np.inf),
    **dict.fromkeys(POSES, POSE_WAIT_S),
    **dict.fromkeys(("deny", "wave", "knob"), 1.2),
    "menu": 1.0,  # a hand at the face looks the same for a moment
}
_TRACKERS: tuple[str | Tracker, ...] = ("webxr", "webxr", "leap", *[MediaPipe(1280, 720)] * 2)
_BOTH = ("default", "open")
_WIDTH = 128
_PEAK_WEIGHT = 4.0
_SHAPE_EVERY = 20  # ticks of idling, to sample its shapes

# How to draw on each kind of source.
_STREAMS = Source((), gesture_share=0.6, mined_share=0.15, restart_share=0.12, near_share=0.25)
_CLIPS = replace(
    _STREAMS,
    gesture_share=0.92,
    mined_share=0.1,
    restart_share=0.5,
    seam_labels=("grab", "pinch", "expand"),
    near_share=0.4,
)
_STILLS = replace(_CLIPS, gesture_share=0.7, mined_share=0.2)
_TALK = replace(_STREAMS, mined_share=0.7, restart_share=0.3, near_share=0.15)
_SIGNS = replace(_STREAMS, mined_share=0, restart_share=0.7, trust=0.25)
_IN_A_ROW = replace(_STREAMS, gesture_share=1, pause_s=0.3, mined_share=0, restart_share=0)


@dataclass(frozen=True)
class Origin:
    read: Callable[[Path], Iterable[Any]]
    """Gives streams or examples, each of which has a `person`."""
    to_clips: Callable[[Any], Iterable[Clip]]
    drawing: Source
    weight: float
    models: tuple[str, ...] = ("default",)
    """The models that learn from it. For `open`, its terms must allow commercial use."""


@dataclass(frozen=True)
class _Balance:
    """The fewer real people a model may learn from, the more it needs of what is made up."""

    synthetic: float
    idle: float
    """The weights of the synthetic hand's gestures and of its conversation."""
    hybrids: float
    """Scales the weight of synthetic movement with real hand shapes."""
    bend: float
    """See `Augmentation`."""


_BALANCES = {"default": _Balance(9, 2, 0.27, 0.13), "open": _Balance(20, 9, 1, 0.2)}


def _clip_set(name: str) -> Callable[[Path], Iterable[recorded.Example]]:
    return partial(recorded.clip_set, name)


ORIGINS = {
    "shrec21": Origin(recorded.shrec21, variants.contest_clips, _STREAMS, 11),
    "shrec22": Origin(recorded.shrec22, variants.contest_clips, _STREAMS, 10),
    "webcam": Origin(recorded.webcam_prompts, variants.webcam_clips, _STREAMS, 4, _BOTH),
    "nvgesture": Origin(_clip_set("nvgesture"), variants.loose_clips, _CLIPS, 15),
    "shrec17": Origin(_clip_set("shrec17"), variants.tight_clips, _CLIPS, 12),
    "gesto": Origin(_clip_set("gesto"), variants.tight_clips, _CLIPS, 3),
    "oil": Origin(_clip_set("oil"), variants.tight_clips, _CLIPS, 3, _BOTH),
    "leap": Origin(_clip_set("leap"), variants.tight_clips, _CLIPS, 1.5),
    "photos": Origin(recorded.photos, variants.still_clips, _STILLS, 2, _BOTH),
    "hagrid": Origin(_clip_set("hagrid"), variants.still_clips, _STILLS, 4),
    "conversation": Origin(recorded.conversation, variants.conversation_clips, _TALK, 13),
    "mocap": Origin(recorded.mocap, variants.conversation_clips, _TALK, 2),
    "wlasl": Origin(_clip_set("wlasl"), variants.sign_clips, _SIGNS, 3),
    "charades": Origin(recorded.charades, variants.conversation_clips, _TALK, 7, ("open",)),
}


def origins_of(model: str) -> dict[str, Origin]:
    return {name: o for name, o in ORIGINS.items() if model in o.models}


def everyday_config(
    folder: Path, seed: int, takes: int, left_out: Collection[str] = (), model: str = "default"
) -> TrainingConfig:
    """`takes` counts synthetic takes. `left_out` names sources, or people such as "webcam/a"."""
    origins, balance = origins_of(model), _BALANCES[model]
    clips = _recorded_clips(folder, origins, left_out)
    # Swipes, circles and taps vary the most from person to person.
    labels = [*GESTURES, *_SWIPES * 2, "swipe_up", "swipe_down", "circle", "tap"]
    clips["synthetic"] = list(synthetic_clips(labels, _TRACKERS, takes, seed))
    clips["idle"] = list(synthetic_clips([], _TRACKERS[2:], takes // 3 + 1, seed + 1))
    clips = {name: list(map(excuse_lookalikes, group)) for name, group in clips.items()}
    sources = [
        replace(o.drawing, clips=clips[name], weight=o.weight) for name, o in origins.items()
    ]
    sources.append(replace(_STREAMS, clips=clips["synthetic"], weight=balance.synthetic))
    sources.append(replace(_TALK, clips=clips["idle"], weight=balance.idle))
    sources += [
        replace(_IN_A_ROW, clips=clips.get(name, ()), weight=1.3, labels=labels)
        for labels in (None, _SWIPES)
        for name in ("shrec21", "shrec22", "synthetic")
    ]
    rng, stills = np.random.default_rng(seed), clips["photos"] + clips.get("hagrid", [])
    if stills:
        photos = {label: _shapes(clips["photos"], label) for label in hybrids.PHOTOGRAPHED}
        sources += _still_sources(stills, photos, takes, rng)
        made = _hybrid_sources(clips, photos, takes, rng)
        sources += [replace(source, weight=source.weight * balance.hybrids) for source in made]
    leaps = list(hybrids.leaping(clips.get("conversation", []), takes * 2, rng))
    sources.append(replace(_TALK, clips=leaps, weight=4, mined_share=0.4))
    filmed = ("webcam", "conversation", "charades")
    jitter = variants.jitter_of([clip for name in filmed for clip in clips.get(name, ())])
    return TrainingConfig(
        [source for source in sources if source.clips],
        Vocabulary(_WAITS_S, POSES, OPTIONAL),
        Augmentation(
            webcam_share=0.3,
            bend=balance.bend,
            jitter_bank=jitter,
            glitch_share=0.25,
            walking_share=0.1,
        ),
        DecoderSettings(label_thresholds=json.loads(THRESHOLDS.read_text())[model]),
        _WIDTH,
        _PEAK_WEIGHT,
        muon=True,
    )


def _still_sources(
    stills: list[Clip], photos: hybrids.Photos, takes: int, rng: np.random.Generator
) -> list[Source]:
    """Photographed hands, varied and set moving."""
    close, few = replace(_STREAMS, near_share=1, pause_s=9), takes // 3 + 1
    # A still in which `four` is fair has its fingers together, as a real `menu` mostly has.
    palms = [clip for clip in poses.showing(stills, "open_palm") if "four" not in clip.unsure]
    backs = [clip for clip in poses.showing(stills, "menu") if "four" in clip.unsure]
    palms += poses.blended(palms * 4, rng)
    parts = [
        (close, 5, slides.close_swipes(_shapes(stills, "open_palm"), few, rng)),
        (replace(_CLIPS, near_share=0.8), 3, keyed.flicks(photos, 4 * few, rng)),
        (_STREAMS, 1.5, slides.cursor_moves(_shapes(stills, "point"), few // 2 + 1, rng)),
        (_STREAMS, 1.5, slides.beats(_shapes(stills, *POSES), few, rng)),
        (_STILLS, 3, poses.blended(stills, rng)),
        (_STILLS, 2.5, [*poses.thumbs_leaning(stills, rng), *backs]),
        (_TALK, 1.5, poses.thumbs_aside(stills, rng)),
        (replace(_TALK, mined_share=0.3, needs_depth=True), 2, map(poses.wrong_sided, palms)),
    ]
    return [replace(drawing, clips=list(own), weight=weight) for drawing, weight, own in parts]


def _hybrid_sources(
    clips: dict[str, list[Clip]], photos: hybrids.Photos, takes: int, rng: np.random.Generator
) -> list[Source]:
    talk = clips.get("conversation", []) + clips.get("charades", [])
    made = clips["synthetic"][::2] + clips["idle"][::2]
    made = list(hybrids.with_real_fingers(made, photos, rng))
    gestures, idle = [c for c in made if c.spans], [c for c in made if not c.spans]
    traced = list(fists.crumpled(hybrids.traced(clips["synthetic"], photos, rng), photos, rng))
    closed = list(fists.closed_hands(clips["photos"], photos, rng))
    darts = list(keyed.darting(closed, idle, rng))
    hands = np.concatenate([*photos.values(), *(c.motion[::_SHAPE_EVERY] for c in idle + talk)])
    parts = [
        (replace(_CLIPS, restart_share=0.3), 25, gestures),
        (_CLIPS, 18, traced),
        (_CLIPS, 14, fists.crumpled(keyed.hasty(photos, 4 * takes, rng), photos, rng)),
        (replace(_CLIPS, pause_s=5), 16, keyed.darting(gestures + traced[::3], idle, rng)),
        (_STILLS, 6, closed + darts),
        (_TALK, 2, poses.thumbs_aside(closed, rng)),
        (_TALK, 10, hybrids.expansive(idle, rng)),
        (_TALK, 6, hybrids.lowered([*gestures[::4], *clips["webcam"], *clips["oil"]], rng)),
        (_TALK, 7, hybrids.swept(talk, made, rng)),
        (replace(_TALK, mined_share=0.4), 9, keyed.wandering(hands, 3 * takes, rng)),
        (replace(_TALK, mined_share=0.4), 11, keyed.presenting(photos, 2 * takes, rng)),
    ]
    return [
        replace(drawing, clips=list(map(excuse_lookalikes, own)), weight=weight)
        for drawing, weight, own in parts
    ]


def _shapes(stills: list[Clip], *labels: str) -> Motion:
    return np.array([clip.motion[0] for clip in poses.showing(stills, *labels)])


def _recorded_clips(
    folder: Path, origins: dict[str, Origin], left_out: Collection[str]
) -> dict[str, list[Clip]]:
    known = set(origins)
    clips: dict[str, list[Clip]] = {name: [] for name in origins}
    for name, origin in origins.items():
        for stream in () if name in left_out else origin.read(folder):
            known.add(person := f"{name}/{stream.person}")
            if person not in left_out:
                clips[name] += origin.to_clips(stream)
    if unknown := set(left_out) - known:
        raise InputError(f"cannot leave out {min(unknown)}; there are: {', '.join(sorted(known))}")
    return clips
