"""The `.gestures` file. It keeps examples as they were recorded, so they outlive any method.

Beside them is what was learnt, so that it loads at once. docs/teaching.md has the layout.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handcue.formats.archive import Archive, damage_named, pack_joined
from handcue.formats.atomic import replacing
from handcue.formats.hands.arrays import recording_fields, recording_parts
from handcue.formats.outputs import Kind, check_replaceable
from handcue.formats.text import error_context, open_checked
from handcue.hand.recording import Recording

FORMAT_VERSION = 3
_HEADER = "handcue_gestures"


@dataclass(frozen=True)
class Stored:
    examples: Mapping[str, Sequence[Recording]]
    background: Sequence[Recording]
    embedding: str = "default"
    fingerprint: str = ""
    rows: NDArray[Any] = field(default_factory=lambda: np.empty(0))
    """What the embedding with that fingerprint learnt from each example."""
    needed: list[float] = field(default_factory=list)
    """How far the background asks each gesture's threshold to rise."""


def write_gestures(path: str | Path, stored: Stored) -> None:
    """Like recordings share their members, since thousands of small ones are slow to open."""
    named = [(name, recording) for name, own in stored.examples.items() for recording in own]
    listing, kinds = [], dict[str, list[dict[str, NDArray[Any]]]]()
    for name, recording in [*named, *((None, r) for r in stored.background)]:
        about, arrays = recording_parts(recording)
        kind = json.dumps([about, recording.joints.dtype.name, [*arrays]])
        kinds.setdefault(kind, []).append(arrays)
        listing.append({"gesture": name, "kind": [*kinds].index(kind), "frames": len(recording)})
    members = {
        f"{number}_{key}": [arrays[key] for arrays in own]
        for number, own in enumerate(kinds.values())
        for key in own[0]
    }
    header = {"version": FORMAT_VERSION, "kinds": [json.loads(kind)[0] for kind in kinds]}
    header |= {"recordings": listing, "embedding": stored.embedding}
    header |= {"fingerprint": stored.fingerprint, "needed": stored.needed}
    check_replaceable(path, Kind.GESTURES)
    with error_context(path), replacing(path) as file:
        pack_joined(
            file, {_HEADER: [np.array(json.dumps(header))], "learnt": [stored.rows], **members}
        )


def read_gestures(path: str | Path) -> Stored:
    examples: dict[str, list[Recording]] = {}
    background: list[Recording] = []
    with error_context(path), open_checked(path) as file:
        archive = Archive(file)
        header = archive.header(_HEADER, "a gesture file", FORMAT_VERSION)
        with damage_named():
            for about, recording in zip(
                header["recordings"], _recordings(header, archive), strict=True
            ):
                name = about["gesture"]
                (background if name is None else examples.setdefault(name, [])).append(recording)
            if header["version"] < 3:
                return Stored(examples, background)
            rows, needed = archive["learnt"], list(map(float, header["needed"]))
            if (len(rows), len(needed)) != (sum(map(len, examples.values())), len(examples)):
                return Stored(examples, background, header["embedding"])
            return Stored(
                examples, background, header["embedding"], header["fingerprint"], rows, needed
            )


def _recordings(header: dict[str, Any], archive: Archive) -> Iterator[Recording]:
    if header["version"] < 3:
        for number, about in enumerate(header["recordings"]):
            yield Recording(*recording_fields(about, archive, f"{number}_"))
        return
    kinds = {
        n: recording_fields(about, archive, f"{n}_") for n, about in enumerate(header["kinds"])
    }
    taken = dict.fromkeys(kinds, 0)
    for about in header["recordings"]:
        kind, (joints, times, tracker, hand, facing) = about["kind"], kinds[about["kind"]]
        rows = slice(taken[kind], taken[kind] + about["frames"])
        taken[kind] = rows.stop
        yield Recording(
            joints[rows], times[rows], tracker, hand[rows], None if facing is None else facing[rows]
        )
