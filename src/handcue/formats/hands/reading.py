"""Telling the format of a recording by its content."""

import io
import itertools
from dataclasses import replace
from typing import BinaryIO

from handcue.formats.archive import ZIP_MAGIC
from handcue.formats.hands.arrays import NPY_MAGIC, parse_npy, parse_saved
from handcue.formats.hands.assembly import to_recording
from handcue.formats.hands.delimited import parse_delimited
from handcue.formats.hands.frames import Frames, ReadOptions
from handcue.formats.hands.json_frames import parse_json
from handcue.formats.json_values import looks_like_json
from handcue.formats.text import peek, text_blocks
from handcue.hand.recording import Recording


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
