"""Folders of motion with hands, to train and test finger models on."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

import numpy as np

from handcue.body.animation import Animation
from handcue.body.posing import moves, track_of
from handcue.body.rig import Rig
from handcue.body.track import BodyTrack
from handcue.errors import InputError, InputWarning
from handcue.formats.bodies import BodyOptions, parse_body
from handcue.formats.bodies.landmarks import Landmarks
from handcue.formats.folders import list_files
from handcue.formats.text import error_context
from handcue.hand.trackers import MediaPipe


@dataclass(frozen=True)
class MocapClip:
    path: Path
    track: BodyTrack
    camera: MediaPipe | None

    @property
    def person(self) -> str:
        """The name of its folder or archive."""
        return self.path.parent.stem

    @property
    def trial(self) -> str:
        """Two cameras' views of one performance share it."""
        return re.sub(r"[_-]?cam(era)?\d+$", "", self.path.stem, flags=re.IGNORECASE)


def read_clips(folders: Iterable[Path], options: BodyOptions) -> list[MocapClip]:
    """Every `.npz` and `.bvh` with hands that move, in the folders and their zip archives."""
    clips, bare = [], []
    for folder in folders:
        for path, content in _files(folder):
            with error_context(path):
                body = parse_body(io.BytesIO(content), options, str(path))
                filmed = isinstance(body, Landmarks)
                track = body.track() if isinstance(body, Landmarks) else _moving_hands(body)
            if not filmed and (track.hands is None or np.isnan(track.hands).all()):
                bare.append(path)
            elif track.hands is not None and np.isfinite(track.hands).any():
                clips.append(MocapClip(path, track, body.camera if filmed else None))  # type: ignore[union-attr]
        if not clips:
            raise InputError(f"{folder}: holds no .npz or .bvh file with hands that move")
    if bare:
        message = f"left out {len(bare)} files without hands that move, such as {bare[0]}"
        warnings.warn(message, InputWarning, stacklevel=2)
    return clips


def _moving_hands(animation: Animation) -> BodyTrack:
    track = track_of(animation, hands=True)
    assert track.hands is not None
    still = [not moves(animation, arm.finger_joints) for arm in Rig(animation).arms]
    track.hands[:, still] = np.nan
    return track


def split_clips(clips: list[MocapClip], held_out: str) -> tuple[list[MocapClip], list[MocapClip]]:
    """Those to train on, and those held out: "trials", "none", or people and name patterns."""
    if held_out == "trials":
        chosen = _every_fifth_trial(clips)
        held = [(clip.person, clip.trial) in chosen for clip in clips]
    else:
        patterns = [] if held_out == "none" else held_out.split(",")
        held = [any(t.person == p or fnmatch(t.trial, p) for p in patterns) for t in clips]
        if patterns and not any(held):
            people = ", ".join(dict.fromkeys(clip.person for clip in clips))
            raise InputError(f"no person or take is named {held_out!r}; the people are: {people}")
    kept = [clip for clip, out in zip(clips, held, strict=True) if not out]
    return kept, [clip for clip, out in zip(clips, held, strict=True) if out]


def _every_fifth_trial(clips: list[MocapClip]) -> set[tuple[str, str]]:
    """By the numbers that their names begin with, or else in order of name from the last."""
    chosen: set[tuple[str, str]] = set()
    for person in {clip.person for clip in clips}:
        trials = sorted({clip.trial for clip in clips if clip.person == person})
        numbers = {int(m[0]): trial for trial in trials if (m := re.match(r"\d{1,9}", trial))}
        fifths = [trial for number, trial in numbers.items() if number % 5 == 0]
        if len(numbers) < len(trials) or not fifths:
            fifths = trials[:0:-5]
        chosen |= {(person, trial) for trial in fifths}
    return chosen


def _files(folder: Path) -> Iterator[tuple[Path, bytes]]:
    files = list_files(folder)
    for name, content in files.items():
        ending = name.suffix.lower()
        # A take that is there in both formats counts once.
        twin = ending == ".bvh" and PurePosixPath(name).with_suffix(".npz") in files
        if ending == ".zip" and folder.is_dir():
            yield from _files(folder / name)
        elif ending in (".npz", ".bvh") and not twin and not name.name.startswith("."):
            yield folder / name, content()
