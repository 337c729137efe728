"""Whitening: what the taught gestures share, or their examples disagree on, counts for less.

One user's gestures have much in common, such as the camera's view. Unwhitened, each then comes
close to the others, and to any untaught one.
"""

import numpy as np

from handcue.hand.motion import Motion

_STRENGTH = 1.5
"""A direction that one gesture fills keeps 1 / (1 + this) of its weight."""


def scatter_of(keyframes: Motion) -> Motion:
    """(size, size), from all the keyframes of one gesture's examples."""
    directions = (keyframes / _lengths(keyframes)).reshape(-1, keyframes.shape[-1])
    return directions.T @ directions / len(directions)


def whitening_of(scatter: Motion) -> Motion:
    """A matrix for rows of vectors, from the gestures' summed scatter."""
    identity = np.eye(scatter.shape[-1], dtype=scatter.dtype)
    return np.linalg.inv(np.linalg.cholesky(identity + _STRENGTH * scatter)).mT


def whitened(vectors: Motion, whitening: Motion) -> Motion:
    """Each keeps its length."""
    changed = vectors @ whitening
    return changed * (_lengths(vectors) / _lengths(changed))


def _lengths(vectors: Motion) -> Motion:
    return np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9
