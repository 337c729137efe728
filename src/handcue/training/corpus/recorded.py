"""The recorded sources as labelled streams. See docs/training.md."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from handcue.formats.datasets import Stream, list_files, open_dataset
from handcue.formats.frames import ReadOptions
from handcue.formats.reading import parse_recording, read
from handcue.formats.table import Table
from handcue.hand.event import Span
from handcue.hand.recording import Recording
from handcue.hand.skeleton import HANDS
from handcue.hand.trackers import MediaPipe

DIGIT_LABELS = {1: "point", 2: "two", 3: "three", 4: "four", 5: "open_palm", 6: "three", 9: "ok"}
_PHOTO_FPS = 30
_LEAP_LABELS = {
    **{f"open_hand_{way}": f"swipe_{way}" for way in ("left", "right", "up", "down")},
    **{f"swipe_{way}": f"swipe_{way}" for way in ("left", "right", "up", "down")},
    "pinch_in": "pinch",
    "tap": "tap",
    "thumbs_up": "thumbs_up",
    "turn_clockwise": "knob",
    "turn_counter_clockwise": "knob",
}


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


def held_photos(folder: Path, seconds: float, rng: np.random.Generator) -> Iterator[Stream]:
    """Each photo's hand held still with slight jitter, named by its digit.

    The file does not say who signed, so the halves of each digit's rows stand in for people.
    """
    path, camera = folder / "photos" / "landmarks.csv", MediaPipe(100, 100)
    digits = Table.parse(path.read_text("utf-8-sig"), 20).read([0])[0][:, 0].astype(int)
    times = np.arange(round(seconds * _PHOTO_FPS)) / _PHOTO_FPS
    for row, joints in enumerate(read(path, camera, _PHOTO_FPS).joints):
        digit = digits[row]
        frames = joints + rng.normal(0, 0.002, (len(times), *joints.shape))
        spans = (Span(DIGIT_LABELS[digit], 0, times[-1]),) if digit in DIGIT_LABELS else ()
        half = "a" if row < np.median(np.flatnonzero(digits == digit)) else "b"
        yield Stream(str(digit), Recording(frames, times, camera), spans, half)


def leap_clips(folder: Path) -> Iterator[Stream]:
    """The one-handed clips. They are cut tight, so a label covers a whole clip."""
    for file, content in list_files(folder / "leap" / "person_01.zip").items():
        name = file.stem.rpartition("-")[0].partition("#")[0]
        recording = parse_recording(content(), ReadOptions())
        if not name.startswith("C_swipe"):
            start, end = recording.times[[0, -1]]
            spans = (Span(_LEAP_LABELS[name], start, end),) if name in _LEAP_LABELS else ()
            yield Stream(file.stem, recording, spans, "a")


def conversation(folder: Path) -> Iterator[Stream]:
    """Gesticulation with no commands in it, both hands."""
    for path in sorted((folder / "conversation").glob("*/*.npz")):
        with np.load(path, allow_pickle=False) as trial:
            joints = trial["hands"].reshape(-1, 21, 3)
            times = np.repeat(trial["time"], 2)
        recording = Recording(joints, times, MediaPipe(1920, 1080), HANDS * (len(times) // 2))
        yield Stream(path.stem, recording, (), path.parent.name)
