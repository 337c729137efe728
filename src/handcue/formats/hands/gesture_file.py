"""The `.gestures` file. It keeps examples as they were recorded, so they outlive any method."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from handcue.formats.archive import Archive, damage_named, pack
from handcue.formats.atomic import write_atomically
from handcue.formats.hands.arrays import recording_from, recording_parts, version_for
from handcue.formats.outputs import Kind, check_replaceable
from handcue.formats.text import error_context, open_checked
from handcue.hand.recording import Recording

FORMAT_VERSION = 2
_HEADER = "handcue_gestures"


def write_gestures(
    path: str | Path, examples: Mapping[str, Sequence[Recording]], background: Sequence[Recording]
) -> None:
    """Members are numbered, so that no name ever becomes a path."""
    named = [(name, recording) for name, group in examples.items() for recording in group]
    listing, members = [], dict[str, Any]()
    for number, (name, recording) in enumerate([*named, *((None, r) for r in background)]):
        about, arrays = recording_parts(recording, f"{number}_")
        listing.append({"gesture": name, **about})
        members |= arrays
    header = json.dumps({"version": version_for(listing), "recordings": listing})
    check_replaceable(path, Kind.GESTURES)
    with error_context(path):
        write_atomically(path, pack({_HEADER: header, **members}, compressed=True))


def read_gestures(path: str | Path) -> tuple[dict[str, list[Recording]], list[Recording]]:
    examples: dict[str, list[Recording]] = {}
    background: list[Recording] = []
    with error_context(path), open_checked(path) as file:
        archive = Archive(file)
        listing = archive.header(_HEADER, "a gesture file", FORMAT_VERSION)
        with damage_named():
            for number, about in enumerate(listing["recordings"]):
                name = about["gesture"]
                group = background if name is None else examples.setdefault(name, [])
                group.append(recording_from(about, archive, f"{number}_"))
    return examples, background
