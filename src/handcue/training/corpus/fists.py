"""Closed hands, put together from photos of other poses. No open source has photos of them."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

from handcue.hand.motion import VELOCITY, Motion
from handcue.hand.palm import in_palm, palm_axes, palm_centre
from handcue.hand.rotation import from_rotation_vectors
from handcue.hand.skeleton import FINGERS, INDEX, MIDDLE, THUMB, Floats
from handcue.training.clips import Clip, renamed
from handcue.training.corpus.hybrids import Photos
from handcue.training.corpus.poses import showing

_THUMB, _INDEX, _MIDDLE = map(list, (THUMB, INDEX, MIDDLE))


def fist_of(pointing: Motion) -> Floats:
    """In the palm's frame, with the index curled as the middle finger is."""
    pose = in_palm(pointing)
    pose[_INDEX] = pose[_MIDDLE] - pose[MIDDLE[0]] + pose[INDEX[0]]
    return pose


def closed_hands(
    stills: Sequence[Clip], photos: Photos, rng: np.random.Generator
) -> Iterator[Clip]:
    """Stills of `fist` and `thumbs_up`, from those of `point`."""
    for still, label in itertools.product(showing(stills, "point"), ("fist", *["thumbs_up"] * 3)):
        pose = fist_of(still.motion[0])
        if label == "fist":
            beside = pose[INDEX[1]] + rng.normal((0, -0.012, -0.01), 0.008) - pose[THUMB[-1]]
            pose[_THUMB] += rng.random() * np.outer((0, 0.4, 0.75, 1), beside)
            pose[:, 2] *= rng.uniform(0.3, 1.1)
            pose = pose @ palm_axes(still.motion[0]).T
            pose = pose @ from_rotation_vectors(rng.normal(0, (0.25, 0.5, 0.2)))
        else:
            pose = _thumbs_up(pose, in_palm(rng.choice(photos["open_palm"])), rng)
        pose[:VELOCITY] -= palm_centre(pose)
        motion = np.broadcast_to(pose.astype(np.float32), still.motion.shape)
        yield renamed(replace(still, motion=motion), {"point": label})


def _thumbs_up(pose: Floats, spread: Floats, rng: np.random.Generator) -> Floats:
    """From a fist and an open hand, both in the palm's frame."""
    # Seen from behind, hidden fingers are guessed flat against the palm, and only half curled.
    pose[:VELOCITY] += rng.choice((0, 0.45)) * rng.random() * (spread - pose)[:VELOCITY]
    out = from_rotation_vectors(np.array([0, 0, rng.uniform(-0.1, 0.5)]))
    pose[_THUMB] = pose[THUMB[0]] + (spread[_THUMB] - spread[THUMB[0]]) @ out.T
    pose[:, 2] *= rng.uniform(0.3, 1.1)
    yaw = rng.uniform(-1.7, 1.9)
    ways = np.array([rng.normal((0, 1, 0), 0.2), (-np.sin(yaw), 0, -np.cos(yaw))])
    own = np.array([pose[THUMB[-1]] - pose[THUMB[1]], (0, 1, 0)])
    return pose @ Rotation.align_vectors(ways, own, (np.inf, 1))[0].as_matrix().T


def crumpled(clips: Iterable[Clip], photos: Photos, rng: np.random.Generator) -> Iterator[Clip]:
    """A tracker often takes some fingers of a moving hand for curled."""
    for clip in clips:
        if clip.spans[0].label in ("wave", "deny", "tap") or rng.random() < 0.4:
            yield clip
            continue
        pose, fist = in_palm(clip.motion), fist_of(rng.choice(photos["point"]))
        count = len(pose) // rng.integers(5, 40) + 2
        keys = (rng.random((count, 5)) + rng.normal(-0.1, 0.3, 5)).clip(0, 1) * rng.uniform(0.5, 1)
        shares = make_interp_spline(np.linspace(0, len(pose), count), keys, 1)(np.arange(len(pose)))
        for finger, share in zip(map(list, FINGERS), shares.T[..., None, None], strict=True):
            pose[:, finger[1:]] += share * (fist[finger[1:]] - pose[:, finger[1:]])
        motion = clip.motion.copy()
        motion[:, :VELOCITY] = (pose @ palm_axes(motion).mT)[:, :VELOCITY]
        motion[:, :VELOCITY] -= palm_centre(motion)[:, None]
        yield replace(clip, motion=motion)
