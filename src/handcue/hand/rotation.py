"""Rotation matrices, without the import time and size of SciPy."""

import numpy as np

from handcue.hand.skeleton import Floats


def turn(vectors: Floats) -> Floats:
    """Matrices (..., 3, 3) that turn about each vector by its length in radians."""
    angle = np.linalg.norm(vectors, axis=-1)[..., None, None]
    cross = np.cross(np.eye(3), vectors[..., None, :])
    first, second = np.sinc(angle / np.pi), 0.5 * np.sinc(angle / (2 * np.pi)) ** 2
    matrices: Floats = np.eye(3) + first * cross + second * cross @ cross
    return matrices
