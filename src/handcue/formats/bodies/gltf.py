"""glTF, GLB and VRM Animation files. Writing changes only the tracks that were set."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from handcue.body.animation import ALL, Animation, Joint, Rows
from handcue.errors import InputError
from handcue.formats.bodies.gltf_file import GltfFile, GltfWriter, Json, faults_named
from handcue.formats.bodies.gltf_skeleton import Bone, add_to_humanoid, parts_of, skeleton_of
from handcue.formats.bodies.gltf_tracks import Clip, Track, clips_of
from handcue.hand.rotation import from_quaternions, quaternions, relative_channels
from handcue.hand.skeleton import Floats

ENDINGS = (".glb", ".gltf", ".vrma", ".vrm")


@dataclass(frozen=True)
class Gltf(Animation):
    rests_posed = True
    file: GltfFile
    joints: Sequence[Joint]
    bones: Sequence[Bone]
    chosen: Sequence[Clip]
    mapping: Mapping[str, str]
    current: int = 0
    edited: frozenset[tuple[int, int]] = field(default_factory=frozenset)
    """Each changed track's animation and node."""

    @classmethod
    def parse(
        cls, content: bytes, folder: Path, mapping: Mapping[str, str], names: Sequence[str]
    ) -> Gltf:
        """With no `names`, every clip is chosen."""
        file = GltfFile.parse(content, folder)
        with faults_named("its list of nodes"):
            clips = clips_of(file)
            if not clips:
                raise InputError("it has no animation that turns a bone")
            joints, bones = skeleton_of(file.json)
        known = [clip.name for clip in clips]
        if unknown := [name for name in names if name not in known]:
            raise InputError(f"no clip is named {unknown[0]!r}; there are: {', '.join(known)}")
        return cls(file, joints, bones, [c for c in clips if c.name in (names or known)], mapping)

    @property
    def times(self) -> Floats:  # type: ignore[override]
        return self.chosen[self.current].times

    @property
    def endings(self) -> list[str]:
        """Those that it may be saved under. VRM's are only for a file that has its extension."""
        used = self.file.json.get("extensions", {}).keys()
        fits = True, True, "VRMC_vrm_animation" in used, bool({"VRM", "VRMC_vrm"} & used)
        return list(itertools.compress(ENDINGS, fits))

    @property
    def skinned(self) -> bool:
        return bool(self.file.json.get("skins"))

    @property
    def clips(self) -> list[str]:
        return [clip.name for clip in self.chosen]

    def with_clip(self, index: int, alone: bool = False) -> Self:
        if alone:
            return replace(self, current=0, chosen=[self.chosen[index]])
        return replace(self, current=index)

    def rotations(self, joint: int, rows: Rows) -> Floats:
        if track := self._track(joint, "rotation"):
            return from_quaternions(track.at(self.times[rows]))
        return np.broadcast_to(self.joints[joint].rest, (len(self.times[rows]), 3, 3))

    def channels(self, joint: int) -> Floats:
        return relative_channels(self.rotations(joint, ALL), self.joints[joint].rest)

    def offsets(self, joint: int, rows: Rows) -> Floats:
        if track := self._track(joint, "translation"):
            return track.at(self.times[rows]) * self.bones[joint].scale
        return self.joints[joint].offset

    def with_fingers(self, parent: int, fingers: Sequence[Sequence[Joint]]) -> Self:
        joints, bones, scale = list(self.joints), list(self.bones), self.bones[parent].inner_scale
        for finger in fingers:
            for index, joint in enumerate(finger):
                joints.append(replace(joint, parent=len(joints) - 1 if index else parent))
                node = max(len(self.file.json["nodes"]), bones[-1].node + 1)
                bones.append(Bone(node, scale, scale))
        return replace(self, joints=joints, bones=bones)

    def with_rotations(self, rotations: Mapping[int, Floats], rows: Rows) -> Self:
        clip, chosen = self.chosen[self.current], list(self.chosen)
        tracks = {}
        for joint, matrices in rotations.items():
            whole = self.rotations(joint, ALL).copy()
            whole[rows] = matrices
            xyzw = quaternions(whole)
            # Some players take the long way round between keys of opposite sign.
            cosines = np.vecdot(xyzw[1:], xyzw[:-1])
            signs = np.copysign(1, cosines).cumprod()
            xyzw[1:] *= signs[:, None]
            tracks[self.bones[joint].node, "rotation"] = Track(clip.times, xyzw[:, None])
        chosen[self.current] = replace(clip, tracks=clip.tracks | tracks)
        edited = self.edited | {(clip.index, node) for node, _ in tracks}
        return replace(self, chosen=chosen, edited=edited)

    def encode(self, path: Path) -> Iterator[bytes]:
        with faults_named(f"{path}: the file that it is made from"):
            writer = GltfWriter(self.file, path)
            self._add_nodes(writer.json)
            for clip in self.chosen:
                nodes = sorted(node for index, node in self.edited if index == clip.index)
                times = writer.append(clip.times) if nodes else None
                for node in nodes:
                    _make_movable(writer.json["nodes"][node])
                    values = writer.append(clip.tracks[node, "rotation"].values)
                    sampler = {"input": times, "output": values, "interpolation": "LINEAR"}
                    _set_rotation(writer.json["animations"][clip.index], node, sampler)
            yield from writer.encode()

    def _track(self, joint: int, path: str) -> Track | None:
        return self.chosen[self.current].tracks.get((self.bones[joint].node, path))

    def _add_nodes(self, document: Json) -> None:
        nodes = document["nodes"]
        for joint, bone in zip(self.joints, self.bones, strict=True):
            if bone.node == len(nodes):
                translation = (joint.offset / bone.scale).tolist()
                nodes.append({"name": joint.name, "translation": translation})
                nodes[self.bones[joint.parent].node].setdefault("children", []).append(bone.node)
                add_to_humanoid(document, joint.name, bone.node)


def _make_movable(node: Json) -> None:
    """A node that has a matrix may not be animated."""
    if "matrix" in node:
        translation, rotation, scales = parts_of(node)
        parts = {"translation": translation, "rotation": quaternions(rotation), "scale": scales}
        node |= {key: values.tolist() for key, values in parts.items()}
        del node["matrix"]


def _set_rotation(animation: Json, node: int, sampler: Json) -> None:
    channels, samplers = animation["channels"], animation["samplers"]
    target = {"node": node, "path": "rotation"}
    own = next((c for c in channels if target.items() <= c["target"].items()), None)
    if own and sum(channel["sampler"] == own["sampler"] for channel in channels) == 1:
        samplers[own["sampler"]] = sampler
        return
    if not own:
        channels.append(own := {"target": target})
    own["sampler"] = len(samplers)
    samplers.append(sampler)
