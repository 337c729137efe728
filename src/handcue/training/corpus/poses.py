"""Photographed poses, varied into more of the same and into near misses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from handcue.hand.motion import VELOCITY
from handcue.hand.palm import in_palm, palm_axes, palm_centre, unit
from handcue.hand.rotation import from_rotation_vectors
from handcue.hand.skeleton import FINGERS, INDEX, THUMB, Floats
from handcue.hand.synthetic import POSES
from handcue.training.clips import Clip


def showing(stills: Sequence[Clip], *labels: str) -> list[Clip]:
    return [clip for clip in stills if clip.spans and clip.spans[0].label in labels]


def blended(stills: Sequence[Clip], rng: np.random.Generator) -> Iterator[Clip]:
    """Each photographed pose, with fingers partway to those of other photos of it."""
    for label in POSES:
        own = showing(stills, label)
        for clip in own:
            axes, pose = palm_axes(clip.motion[0]), in_palm(clip.motion[0])
            for finger in map(list, FINGERS):
                other = in_palm(own[rng.integers(len(own))].motion[0])
                pose[finger] += rng.uniform(0, 1) * (other[finger] - pose[finger])
            pose[:VELOCITY] -= palm_centre(pose)
            yaw = from_rotation_vectors(
                np.array([0, rng.normal(0, 0.6 if label == "thumbs_up" else 0.15), 0])
            )
            yield _held(clip, pose @ (yaw @ axes).T)


def thumbs_aside(stills: Sequence[Clip], rng: np.random.Generator) -> Iterator[Clip]:
    """A resting hand is often a thumbs-up in all but that its thumb lies level, or lower."""
    for clip in showing(stills, "thumbs_up"):
        pose = clip.motion[0]
        thumb = unit(pose[THUMB[-1]] - pose[THUMB[1]])
        for _ in range(4):
            level = unit(palm_axes(pose)[:, 1] * (1, 0, 1) + rng.normal(0, 0.4, 3) * (1, 0, 1))
            aside = level - (0, rng.exponential(0.5), 0)
            tilt = Rotation.align_vectors(aside, thumb)[0].as_matrix()
            unsure = {"fist": np.ones(len(clip.motion), bool)}
            yield replace(_held(clip, pose @ tilt.T), spans=(), unsure=unsure)


def thumbs_leaning(stills: Sequence[Clip], rng: np.random.Generator) -> Iterator[Clip]:
    """Seen from behind, a thumbs-up is tracked flat, half open and often inside out,
    with its thumb leaning towards the fingers."""
    palms = showing(stills, "open_palm")
    for clip in showing(stills, "thumbs_up") * 6:
        pose, spread = in_palm(clip.motion[0]), in_palm(palms[rng.integers(len(palms))].motion[0])
        pose[INDEX[0] :] += rng.uniform(0, 0.35) * (spread - pose)[INDEX[0] :]
        pose[:, 2] *= rng.choice((1, -1), p=(0.7, 0.3)) * rng.uniform(0.4, 1.1)
        pose[:VELOCITY] -= palm_centre(pose)
        lean = from_rotation_vectors(np.array([0, 0, rng.uniform(-0.3, 0.1)]))
        yield _held(clip, pose @ (palm_axes(clip.motion[0]) @ lean).T)


def wrong_sided(palm: Clip) -> Clip:
    """Trackers often name the wrong hand. An open palm then has the outline of `menu`, and only
    the side that its thumb and fingers lean to gives it away."""
    unsure = {"open_palm": np.ones(len(palm.motion), bool)}
    return replace(_held(palm, palm.motion[0] * (-1, 1, 1)), spans=(), unsure=unsure)


def _held(still: Clip, pose: Floats) -> Clip:
    return replace(still, motion=np.broadcast_to(pose.astype(np.float32), still.motion.shape))
