"""One `read` in front of every recording format."""

from dataclasses import replace
from pathlib import Path

from handcue.formats.arrays import NPY_MAGIC, ZIP_MAGIC, parse_npy, parse_saved
from handcue.formats.delimited import parse_delimited
from handcue.formats.frames import Frames, ReadOptions, to_recording
from handcue.formats.json_frames import looks_like_json, parse_json
from handcue.formats.text import decode, naming, read_bytes
from handcue.hand.recording import Recording
from handcue.hand.skeleton import Hand
from handcue.hand.trackers import Tracker


def read(
    path: str | Path,
    tracker: str | Tracker | None = None,
    fps: float | None = None,
    hand: Hand | None = None,
) -> Recording:
    """Open a recording. The format is told from the content, not the name.

    `tracker` and `fps` are needed where the file does not settle them, and overrule it where it
    does. `hand` names the hand of a one-handed file, or picks one from a two-handed file.
    """
    with naming(path):
        return parse_recording(read_bytes(path), ReadOptions(tracker, fps, hand))


def parse_recording(content: bytes, options: ReadOptions) -> Recording:
    if content.startswith(ZIP_MAGIC):
        saved = parse_saved(content)
        if options == ReadOptions():
            return saved
        frames = Frames(saved.joints, saved.hand, saved.times, facing=saved.facing)
        return to_recording(replace(frames, tracker=saved.tracker), options)
    if content.startswith(NPY_MAGIC):
        return to_recording(parse_npy(content), options)
    text = decode(content)
    return to_recording(
        parse_json(text) if looks_like_json(text) else parse_delimited(text), options
    )
