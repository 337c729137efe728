"""Files of whole-body motion, behind one `read_body`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, TypeAlias

from handcue.body.animation import Animation
from handcue.errors import InputError
from handcue.formats.archive import ZIP_MAGIC, Archive
from handcue.formats.bodies.bvh import Bvh
from handcue.formats.bodies.landmarks import Landmarks
from handcue.formats.bodies.quaternions import QuaternionRig
from handcue.formats.bodies.smpl import Smpl
from handcue.formats.text import naming, open_checked, peek, read_text
from handcue.hand.trackers import MediaPipe

Body: TypeAlias = Animation | Landmarks


@dataclass(frozen=True)
class BodyOptions:
    """What the user says about a file. It overrules what the file says."""

    camera: MediaPipe | None = None
    fps: float | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)


def read_body(path: str | Path, options: BodyOptions) -> Body:
    with naming(path), open_checked(path) as file:
        return parse_body(file, options, str(path))


def parse_body(file: BinaryIO, options: BodyOptions, name: str) -> Body:
    if not peek(file).startswith(ZIP_MAGIC):
        return Bvh.parse(read_text(file), options.fps, options.mapping, name)
    archive = Archive(file.read())  # kept, so that writing can copy the other members
    if "body" in archive:
        return Landmarks.parse(archive, options.camera, options.fps)
    if "quats_xyzw" in archive:
        return QuaternionRig.parse(archive, options.fps, options.mapping)
    if any(key in archive for key in ("poses", "body_pose", "pose_body")):
        return Smpl.parse(archive, options.fps)
    raise InputError('an archive with neither SMPL "poses" nor landmarks named "body"')
