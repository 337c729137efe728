"""New gestures put together from real ones, so that they vary as people's takes do.

A long run would otherwise learn a few hundred signs by heart.
"""

from dataclasses import replace
from itertools import batched

import numpy as np

from handcue.hand.motion import VELOCITY, Motion
from handcue.hand.palm import palm_axes
from handcue.training.batches import ease_from
from handcue.training.clips import Clip, backwards
from handcue.training.embedding.corpus import TAKES, Gesture, Take

_CHAINED_SHARE, _BACKWARDS_SHARE, _SIBLING_SHARE = 0.25, 0.35, 0.6
_SEAM_TICKS = 10


def mixed(tight: list[Gesture], count: int, rng: np.random.Generator) -> list[Gesture]:
    """From gestures that are cut at their ends. Neighbours often share one of their two parts."""
    join = _chained if rng.random() < _CHAINED_SHARE else _with_fingers_of
    parts = [sometimes_backwards(tight[n], rng) for n in rng.choice(len(tight), 2 * count)]
    for later in range(2, 2 * count, 4):
        if rng.random() < _SIBLING_SHARE:
            shared = later + rng.integers(2)
            parts[shared] = parts[shared - 2]
    takes = [[part[n] for n in rng.permutation(len(part))[:TAKES]] for part in parts]
    return [list(map(join, *pair, strict=True)) for pair in batched(takes, 2, strict=True)]


def sometimes_backwards(gesture: Gesture, rng: np.random.Generator) -> Gesture:
    return list(map(_backwards, gesture)) if rng.random() < _BACKWARDS_SHARE else gesture


def _backwards(take: Take) -> Take:
    offset = None if take.offset is None else take.offset[::-1]
    partner = take.partner and backwards(take.partner)
    return replace(take, clip=backwards(take.clip), partner=partner, offset=offset)


def _with_fingers_of(take: Take, other: Take) -> Take:
    """The palm moves and turns as before."""
    own, theirs = take.clip.motion, other.clip.motion
    theirs = theirs[np.linspace(0, len(theirs) - 1, len(own)).round().astype(int)]
    motion: Motion = (theirs @ (palm_axes(theirs) @ palm_axes(own).mT)).astype(np.float32)
    motion[:, VELOCITY] = own[:, VELOCITY]
    return Take(replace(take.clip, motion=motion))


def _chained(first: Take, second: Take) -> Take:
    motion = second.clip.motion.copy()
    ease_from(first.clip.motion[-1], motion, _SEAM_TICKS)
    return Take(Clip(np.concatenate([first.clip.motion, motion])))
