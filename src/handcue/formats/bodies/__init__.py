"""Files of whole-body motion, behind one `read_body`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from handcue.body.animation import Animation
from handcue.errors import InputError
from handcue.formats.archive import ZIP_MAGIC, Archive
from handcue.formats.bodies.bvh import Bvh
from handcue.formats.bodies.landmarks import Landmarks
from handcue.formats.bodies.quaternions import QuaternionRig
from handcue.formats.bodies.smpl import Smpl
from handcue.formats.outputs import Kind, kind_of_archive
from handcue.formats.text import error_context, open_checked, peek, read_text
from handcue.hand.trackers import MediaPipe

type Body = Animation | Landmarks
_KINDS = {
    Bvh: Kind.BVH,
    Smpl: Kind.SMPL,
    QuaternionRig: Kind.QUATERNIONS,
    Landmarks: Kind.LANDMARKS,
}


@dataclass(frozen=True)
class BodyOptions:
    """What the user says about a file. It overrules what the file says."""

    camera: MediaPipe | None = None
    fps: float | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)


def kind_of(body: Body) -> Kind:
    return _KINDS[type(body)]


def read_body(path: str | Path, options: BodyOptions) -> Body:
    with error_context(path), open_checked(path) as file:
        return parse_body(file, options, str(path))


def parse_body(file: BinaryIO, options: BodyOptions, name: str) -> Body:
    if not peek(file).startswith(ZIP_MAGIC):
        return Bvh.parse(read_text(file), options.fps, options.mapping, name)
    archive = Archive(file.read())  # kept, so that writing can copy the other members
    match kind_of_archive(archive.members):
        case Kind.LANDMARKS:
            return Landmarks.parse(archive, options.camera, options.fps)
        case Kind.QUATERNIONS:
            return QuaternionRig.parse(archive, options.fps, options.mapping)
        case Kind.SMPL:
            return Smpl.parse(archive, options.fps)
    raise InputError('an archive with neither SMPL "poses" nor landmarks named "body"')
