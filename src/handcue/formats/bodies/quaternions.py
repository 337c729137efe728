"""A rig in an `.npz`: `joint_names`, `parents`, `offsets`, `quats_xyzw` and `fps`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from handcue.body.animation import Animation, Joint, Rows
from handcue.errors import InputError
from handcue.formats.archive import Archive
from handcue.formats.bodies.timing import steady_times
from handcue.hand.rotation import from_quaternions, quaternions
from handcue.hand.skeleton import Floats


@dataclass(frozen=True)
class QuaternionRig(Animation):
    joints: Sequence[Joint]
    xyzw: Floats
    times: Floats
    mapping: Mapping[str, str]
    source: Archive

    @classmethod
    def parse(
        cls, archive: Archive, fps: float | None, mapping: Mapping[str, str]
    ) -> QuaternionRig:
        names = archive["joint_names"].ravel().tolist()
        parents = archive.numbers("parents", len(names))
        offsets = archive.numbers("offsets", len(names), 3)
        if not ((parents >= -1) & (parents < np.arange(len(names)))).all():
            raise InputError("each joint must come after its parent")
        if np.isnan(offsets).any():
            raise InputError('its "offsets" are not all numbers')
        rotations = archive.numbers("quats_xyzw", None, len(names), 4)
        times = steady_times(len(rotations), fps or float(archive.numbers("fps")))
        joints = list(
            map(Joint, map(str, names), parents.astype(int).tolist(), offsets, strict=True)
        )
        return cls(joints, rotations, times, mapping, archive)

    def rotations(self, joint: int, rows: Rows) -> Floats:
        return from_quaternions(self.xyzw[rows, joint])

    def channels(self, joint: int) -> Floats:
        return self.xyzw[:, joint, :3]

    def with_fingers(self, parent: int, fingers: Sequence[Sequence[Joint]]) -> Self:
        joints = list(self.joints)
        for finger in fingers:
            for index, joint in enumerate(finger):
                joints.append(replace(joint, parent=len(joints) - 1 if index else parent))
        unturned = np.zeros((len(self.times), len(joints) - len(self.joints), 4), np.float32)
        unturned[..., 3] = 1
        return replace(self, joints=joints, xyzw=np.hstack([self.xyzw, unturned]))

    def with_rotations(self, rotations: Mapping[int, Floats], rows: Rows) -> Self:
        xyzw = self.xyzw.copy()
        for joint, matrices in rotations.items():
            xyzw[rows, joint] = quaternions(matrices)
        return replace(self, xyzw=xyzw)

    def encode(self) -> Iterator[bytes]:
        yield self.source.with_arrays(
            {
                "joint_names": [joint.name for joint in self.joints],
                "parents": [joint.parent for joint in self.joints],
                "offsets": np.array([joint.offset for joint in self.joints]),
                "quats_xyzw": self.xyzw,
            }
        )
