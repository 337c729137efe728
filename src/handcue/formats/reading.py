"""One `read` in front of every recording format."""

import io
import itertools
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from handcue.formats.archive import ZIP_MAGIC
from handcue.formats.arrays import NPY_MAGIC, parse_npy, parse_saved
from handcue.formats.assembly import to_recording
from handcue.formats.delimited import parse_delimited
from handcue.formats.frames import Frames, ReadOptions
from handcue.formats.json_frames import parse_json
from handcue.formats.json_values import looks_like_json
from handcue.formats.text import naming, open_checked, peek, text_blocks
from handcue.formats.tracker_file import open_tracker
from handcue.formats.video.movie import ENDINGS, Viewing
from handcue.hand.recording import Recording
from handcue.hand.skeleton import Hand
from handcue.hand.trackers import Camera, Tracker


def read(
    path: str | Path,
    tracker: str | Path | Tracker | None = None,
    fps: float | None = None,
    hand: Hand | None = None,
) -> Recording:
    """Open a recording. A video is told by its name, and any other format by its content.

    `tracker` and `fps` are needed where the file does not settle them, and overrule it where it
    does. `hand` names the hand of a one-handed file, or picks one from a two-handed file.
    """
    tracker = None if tracker is None else open_tracker(tracker)
    if Path(path).suffix.lower() in ENDINGS:
        from handcue.formats.video.tracking import read_video

        recording = read_video(
            Path(path),
            mirrored=isinstance(tracker, Camera) and tracker.mirrored,
            viewing=Viewing(fps=fps),
        )
        return recording.of_hand(hand) if hand else recording
    with naming(path), open_checked(path) as file:
        return parse_recording(file, ReadOptions(tracker, fps, hand))


def parse_recording(content: bytes | BinaryIO, options: ReadOptions) -> Recording:
    file = io.BytesIO(content) if isinstance(content, bytes) else content
    start = peek(file)
    if start.startswith(ZIP_MAGIC):
        saved = parse_saved(file)
        if options == ReadOptions():
            return saved
        frames = Frames(saved.joints, saved.hand, saved.times, facing=saved.facing)
        return to_recording(replace(frames, tracker=saved.tracker), options, labels_are_sure=True)
    if start.startswith(NPY_MAGIC):
        return to_recording(parse_npy(file), options)
    blocks = text_blocks(file)
    first = next(blocks)
    parse = parse_json if looks_like_json(first[1]) else parse_delimited
    return to_recording(parse(itertools.chain([first], blocks), options.fps is None), options)
