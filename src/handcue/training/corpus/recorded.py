"""The recorded sources as labelled streams. See docs/training.md."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from handcue.body.track import SHOULDERS
from handcue.datasets import Stream, open_dataset
from handcue.formats.bodies import BodyOptions
from handcue.formats.bodies.collection import read_clips
from handcue.formats.hands.frames import ReadOptions
from handcue.hand.recording import Recording
from handcue.hand.skeleton import HANDS, JOINT_COUNT, Floats
from handcue.hand.trackers import TRACKERS, MediaPipe, Tracker
from handcue.reading import read

_DIGITS = {1: "point", 2: "two", 3: "three", 4: "four", 5: "open_palm", 6: "three", 9: "ok"}
_SWIPES = ("left", "right", "up", "down")
# Classes that clips/labels.csv lacks, as a label and what else is fair. Model-labelled.
_MORE_CLASSES = {
    ("nvgesture", "shake_hand"): ("wave", ("knob", "deny")),
    ("oil", "pointing_index"): ("", ("point", "tap", "grab", "pinch")),
    ("oil", "rotate_clockwise"): ("knob", ()),
    ("oil", "rotate_counterclockwise"): ("knob", ()),
    **{("leap", f"open_hand_{way}"): (f"swipe_{way}", ()) for way in _SWIPES},
    **{("leap", f"swipe_{way}"): (f"swipe_{way}", ()) for way in _SWIPES},
    ("leap", "pinch_in"): ("pinch", ()),
    ("leap", "tap"): ("tap", ()),
    ("leap", "thumbs_up"): ("thumbs_up", ()),
    ("leap", "thumbs_down"): ("", ()),
    ("leap", "turn_clockwise"): ("knob", ()),
    ("leap", "turn_counter_clockwise"): ("knob", ()),
}
_RIG = replace(TRACKERS["leap"], name="rig", axes=TRACKERS["webxr"].axes, worn=True)


@dataclass(frozen=True)
class Example:
    """A clip or a still of one gesture, with no boundaries."""

    recording: Recording
    person: str
    gesture: str
    """The source's own name for it."""
    label: str | None
    """Ours: empty if nothing should fire, and None if that is not known."""
    fair: tuple[str, ...] = ()
    """What else may fire."""


def shrec21(folder: Path) -> Iterator[Stream]:
    """The revised labels, and the held POINTING that only the contest labels have."""
    revised, original = (
        open_dataset(folder / "shrec21", "training", labels).streams
        for labels in ("revised", "contest")
    )
    for stream, old in zip(revised, original, strict=True):
        points = [s for s in old.spans if s.label == "POINTING" and s.end - s.start > 1]
        yield replace(stream, spans=(*stream.spans, *points))


def shrec22(folder: Path) -> list[Stream]:
    return open_dataset(folder / "shrec22", "training").streams


def webcam_prompts(folder: Path) -> list[Stream]:
    """Streams whose spans say when a gesture was asked for, not when it was made."""
    camera = MediaPipe(1280, 720, mirrored=True)
    streams = open_dataset(folder / "webcam", "training", options=ReadOptions(camera)).streams
    return [replace(stream, person=stream.name[0]) for stream in streams]


def photos(folder: Path) -> Iterator[Example]:
    path = folder / "photos" / "landmarks.csv"
    with path.open(encoding="utf-8-sig") as file:
        digits = [int(row["digit"]) for row in csv.DictReader(file)]
    stills = read(path, MediaPipe(100, 100), fps=30)
    for row, (digit, part) in enumerate(zip(digits, _parts(digits, "ab"), strict=True)):
        yield Example(stills.select(slice(row, row + 1)), part, str(digit), _DIGITS.get(digit, ""))


def class_labels(folder: Path) -> dict[tuple[str, str], tuple[str, tuple[str, ...]]]:
    """For a set and a class of it, our label and what else is fair."""
    with (folder / "clips" / "labels.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    return {(r["set"], r["gesture"]): (r["label"], tuple(r["also fair"].split())) for r in rows}


def clip_set(name: str, folder: Path) -> Iterator[Example]:
    labels = _MORE_CLASSES | class_labels(folder)
    for path in sorted((folder / "clips" / name).glob("*.npz")):
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        tracker: str | Tracker = str(arrays["tracker"])
        if tracker == MediaPipe.name:
            width, height = arrays["image_size"].tolist()
            tracker = MediaPipe(width, height, bool(arrays["mirrored"]))
        gestures = arrays["gesture"].tolist()
        people = _parts(gestures, "abc") if path.stem == "all" else [path.stem] * len(gestures)
        for number, (gesture, person) in enumerate(zip(gestures, people, strict=True)):
            rows = arrays["clip"] == number
            joints, times, hands = (arrays[key][rows] for key in ("joints", "time", "hand"))
            label, fair = labels.get((name, gesture.partition("#")[0]), (None, ()))
            yield Example(Recording(joints, times, tracker, hands), person, gesture, label, fair)


def conversation(folder: Path) -> Iterator[Stream]:
    """Gesticulation with no commands in it, both hands."""
    for path in sorted((folder / "conversation").glob("*/*.npz")):
        with np.load(path, allow_pickle=False) as trial:
            recording = _both_hands(trial["hands"], trial["time"], MediaPipe(1920, 1080))
        yield Stream(path.stem, recording, (), path.parent.name)


def charades(folder: Path) -> Iterator[Stream]:
    """People who mime words, tracked in video."""
    for path in sorted((folder / "charades").glob("*/*.mp4")):
        yield Stream(path.stem, read(path), (), path.parent.name)


def mocap(folder: Path) -> Iterator[Stream]:
    """The hands of captured and keyed speakers, who stand with y up."""
    for take in read_clips([folder / "mocap" / s for s in ("beat", "smartbody")], BodyOptions()):
        track = take.track
        assert track.hands is not None
        facing = np.cross((0, 1, 0), np.diff(track.body[:, SHOULDERS], axis=1)).repeat(2, axis=1)
        recording = _both_hands(track.hands, track.times, _RIG, facing.reshape(-1, 3))
        yield Stream(take.path.stem, recording, (), take.person)


def _both_hands(
    hands: Floats, times: Floats, tracker: Tracker, facing: Floats | None = None
) -> Recording:
    joints = hands.reshape(-1, JOINT_COUNT, 3)
    return Recording(joints, np.repeat(times, 2), tracker, HANDS * len(times), facing)


def _parts(classes: list[int] | list[str], names: str) -> list[str]:
    """Where a source does not say who is who, equal runs of each class stand in for people."""
    same = np.equal.outer(*[np.unique(classes, return_inverse=True)[1]] * 2)
    return [names[part] for part in np.tril(same, -1).sum(1) * len(names) // same.sum(1)]
