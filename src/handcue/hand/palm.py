"""The palm's centre and axes.

In the palm's frame the fingers point along y, the little finger is towards x and the palm faces
-z, so a left palm's axes are a mirror image.
"""

import numpy as np

from handcue.hand.skeleton import INDEX, KNUCKLES, LITTLE, WRIST, Floats


def unit(vectors: Floats) -> Floats:
    return vectors / (np.sqrt(np.vecdot(vectors, vectors))[..., None] + 1e-12)


def axes_of(along: Floats, across: Floats, left: bool = False) -> Floats:
    """Columns x, y and z, with y along `along` and x as near to `across` as it can be."""
    y = unit(along)
    x = unit(across - np.vecdot(across, y)[..., None] * y)
    return np.stack([x, y, np.cross(y, x) if left else np.cross(x, y)], -1)


def palm_centre(joints: Floats) -> Floats:
    return joints[..., (WRIST, *KNUCKLES), :].mean(axis=-2)


def palm_vectors(joints: Floats) -> tuple[Floats, Floats]:
    """From the wrist to the middle of the knuckles, and from the index's to the little one's."""
    along = joints[..., KNUCKLES, :].mean(axis=-2) - joints[..., WRIST, :]
    return along, joints[..., LITTLE[0], :] - joints[..., INDEX[0], :]


def palm_axes(joints: Floats, left: bool = False) -> Floats:
    return axes_of(*palm_vectors(joints), left)


def in_palm(joints: Floats, left: bool = False) -> Floats:
    return (joints - joints[..., :1, :]) @ palm_axes(joints, left)
