"""Many people's takes of many gestures, in sets within which two names are two gestures."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from handcue.datasets import Stream
from handcue.errors import InputError
from handcue.gestures.model import mirrored_label
from handcue.gestures.taught.timeline import Track, gesturing, other, tracks_of
from handcue.hand.motion import Motion
from handcue.hand.skeleton import Hand
from handcue.hand.synthetic import perform
from handcue.hand.synthetic.invented import act_out, family
from handcue.hand.synthetic.performance import recorded as as_recorded
from handcue.hand.synthetic.performer import Performer
from handcue.hand.trackers import MediaPipe, Tracker
from handcue.training.clips import CLIP_RATE, Clip, clips_of
from handcue.training.corpus import recorded
from handcue.training.corpus.everyday import origins_of
from handcue.training.corpus.variants import held_still, jitter_of

FAMILY, TAKES = 4, 4
"""Of invented gestures: how many belong together, and how often each is performed."""
_TRACKERS: tuple[str | Tracker, ...] = ("webxr", "leap", *[MediaPipe(1280, 720)] * 2)
_BACKGROUNDS = ("conversation", "charades")
_STREAMS = ("shrec21", "shrec22", "webcam")
_ROOM_S, _CONTEXT_S, _STILL_S = 1.5, 2.0, 1.4
_RESPONSE_S = (0.2, 1.8)  # from a prompt
_ONE_WAY = ("swipe_left", "swipe_right", "swipe_up", "swipe_down", "grab", "expand", "rotate")
"""The beginnings of the names of tightly cut classes that leave the hand to come back."""
_NOT_GESTURES = ("idle", "pointing_index")


@dataclass(frozen=True)
class Take:
    """One performance. Times are seconds into the clip."""

    clip: Clip
    person: str = ""
    room: tuple[float, float] | None = None
    """The stretch that holds no other gesture, if not all of it."""
    core: tuple[float, float] | None = None
    """The gesture itself, where that is known."""
    moves: bool = False
    """Whether it is known to be a movement, so that nothing outside the core is the gesture."""
    one_way: bool = False
    """Whether it is cut at the gesture's end, where the hand has yet to come back."""
    partner: Clip | None = None
    offset: Motion | None = None
    """The other hand, and where it is; see `Track`."""


Gesture = list[Take]


@dataclass(frozen=True)
class Corpus:
    one_handed: dict[str, list[Gesture]]
    two_handed: list[Gesture]
    invented: list[list[Gesture]]
    """In families."""
    background: list[Take]
    idle: list[Take]
    """The synthetic hand's."""
    jitter: Motion | None


def corpus_of(
    folder: Path, model: str, left_out: Collection[str], families: int, seed: int
) -> Corpus:
    """`left_out` names sources, or people or gestures of one, such as "webcam/a"."""
    sets: dict[str, dict[str, Gesture]] = defaultdict(lambda: defaultdict(list))
    known, background = set(origins := origins_of(model)), []
    for name, origin in origins.items():
        for item in () if name in (*left_out, "mocap") else origin.read(folder):
            names = {f"{name}/{own}" for own in (item.person, getattr(item, "gesture", ""))}
            known |= names
            if not names.isdisjoint(left_out):
                continue
            if name in _BACKGROUNDS:
                tracks = tracks_of(item.recording, CLIP_RATE)
                background += [_take(tracks, hand) for hand in tracks]
                continue
            for gesture, take in (_in_stream if name in _STREAMS else _in_clip)(name, item):
                sets[name][gesture].append(replace(take, partner=None))
                if take.partner and name == "wlasl":
                    sets["two hands"][gesture].append(take)
    if unknown := set(left_out) - known:
        raise InputError(f"cannot leave out {min(unknown)}, which no source has")
    usable = {name: [g for g in own.values() if len(g) >= TAKES] for name, own in sets.items()}
    invented, idle = _synthetic_takes(families, seed)
    filmed = [take for own in sets["webcam"].values() for take in own[::4]] + background
    jitter = jitter_of([_seen_only(take.clip) for take in filmed])
    return Corpus(usable, usable.pop("two hands", []), invented, background, idle, jitter)


def _synthetic_takes(families: int, seed: int) -> tuple[list[list[Gesture]], list[Take]]:
    with ProcessPoolExecutor() as pool:
        invented = pool.map(_invented, [(seed, n) for n in range(families)], chunksize=16)
        idle = pool.map(_idle, range(seed, seed + families // 10 + 1), chunksize=16)
        return list(invented), list(idle)


def _clip(track: Track) -> Clip:
    return Clip(track.motion, absent=None if track.seen.all() else ~track.seen)


def _seen_only(clip: Clip) -> Clip:
    return clip if clip.absent is None else Clip(clip.motion[~clip.absent])


def _take(tracks: dict[Hand, Track], hand: Hand, person: str = "") -> Take:
    """From when the hand is first seen to when it is last."""
    first, last = np.flatnonzero(tracks[hand].seen)[[0, -1]]
    cut = {h: t.at(slice(first, last + 1)) for h, t in tracks.items()}
    partner = _clip(cut[other(hand)]) if len(cut) > 1 else None
    return Take(_clip(cut[hand]), person, partner=partner, offset=cut[hand].offset)


def _in_clip(source: str, example: recorded.Example) -> Iterable[tuple[str, Take]]:
    recording, core = example.recording, None
    if len(recording) == 1:
        recording = held_still(recording)
    tracks = tracks_of(recording, CLIP_RATE)
    if not tracks or example.gesture in _NOT_GESTURES:
        return
    lead, *others = gesturing(tracks, CLIP_RATE)
    take = _take({hand: tracks[hand] for hand in (lead, *others)}, lead, example.person)
    if len(example.recording) == 1:
        held = take.clip.motion[0]
        motion = np.broadcast_to(held, (round(_STILL_S * CLIP_RATE), *held.shape))
        take, core = replace(take, clip=Clip(motion), offset=None), (0.0, _STILL_S)
    if source != "wlasl" and example.gesture.startswith(_ONE_WAY):
        take = replace(take, one_way=True)
    if take.clip.duration > 0.25:
        # The words say which way a swipe goes, but a sign is mirrored whole.
        mirrored = lead == "left" and source != "wlasl"
        gesture = mirrored_label(example.gesture) if mirrored else example.gesture
        yield (
            gesture.replace("pinch_out", "pinch_in") if source == "gesto" else gesture,
            replace(take, core=core),
        )


def _in_stream(source: str, stream: Stream) -> Iterator[tuple[str, Take]]:
    if source == "webcam":
        early, late = _RESPONSE_S
        spans = (replace(s, start=s.start + early, end=s.start + late) for s in stream.spans)
        stream = replace(stream, spans=tuple(spans))
    for clip in clips_of(stream, gap_s=_CONTEXT_S):
        ends = [0.0, *(span.end + 0.6 for span in clip.spans)]
        starts = [*(span.start - 0.3 for span in clip.spans), clip.duration]
        for span, after, before in zip(clip.spans, ends, starts[1:], strict=False):
            if span.end - span.start < 4:
                first = min(max(span.start - _ROOM_S, after), span.start)
                last = max(min(span.end + _ROOM_S, before), span.end)
                yield (
                    span.label,
                    Take(
                        clip,
                        stream.person or "",
                        (first, last),
                        (span.start, span.end),
                        source == "webcam",
                    ),
                )


def _invented(seed: tuple[int, int]) -> list[Gesture]:
    rng = np.random.default_rng(seed)
    takes = []
    for gesture, _ in itertools.product(family(rng, FAMILY), range(TAKES)):
        act_out(gesture, performer := Performer(rng))
        act = as_recorded(performer, performer.pick(*_TRACKERS), performer.pick(15, 20, 30, 30))
        clip = _clip(tracks_of(act.recording, CLIP_RATE)["right"])
        takes.append(
            Take(clip, core=(act.spans[0].start, act.spans[0].end), moves=bool(gesture.steps))
        )
    return [takes[first : first + TAKES] for first in range(0, len(takes), TAKES)]


def _idle(seed: int) -> Take:
    tracker = _TRACKERS[seed % len(_TRACKERS)]
    act = perform([None] * 8, tracker, seed=seed, fps=20, variety=1, talking=True)
    return Take(_clip(tracks_of(act.recording, CLIP_RATE)["right"]))
