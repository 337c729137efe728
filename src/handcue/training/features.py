"""What the network sees of each tick. Exported with it, so it is written only here."""

import itertools

import torch
from torch import Tensor, nn

from handcue.hand.motion import MOTION_SHAPE, VELOCITY
from handcue.hand.palm import palm_vectors
from handcue.hand.skeleton import FINGERS, INDEX, LITTLE, THUMB, TIPS, WRIST

# The thumb's base is left out: trackers disagree on it, and some have none.
_BONES = (
    (WRIST, THUMB[1]),
    *itertools.pairwise(THUMB[1:]),
    *(bone for finger in FINGERS[1:] for bone in itertools.pairwise(finger)),
)
_REACHES = (
    *((finger[0], finger[-1]) for finger in FINGERS[1:]),
    *((THUMB[-1], tip) for tip in TIPS[1:]),
    *itertools.pairwise(TIPS[1:]),
    (LITTLE[0], THUMB[-1]),
    (INDEX[0], THUMB[-1]),
)
_VECTORS = 3 + len(_REACHES) + len(_BONES)
FEATURE_COUNT = 3 * _VECTORS + len(_REACHES) + 9 + 3 * (len(TIPS) + 1) + 1


class Features(nn.Module):
    """Directions in the palm's frame, fingertip distances, the palm's axes, its velocity and
    its nearness.

    A live step pays for each operator, so everything linear is one matrix product.
    """

    linear: Tensor
    cross_terms: Tensor

    def __init__(self) -> None:
        super().__init__()
        size = MOTION_SHAPE[0] * 3
        basis = torch.eye(size).reshape(size, *MOTION_SHAPE)
        along, to_little = (torch.tensor(part) for part in palm_vectors(basis.numpy()))
        across = -to_little
        parts = [
            along[:, [1, 2, 0, 2, 0, 1]],
            across[:, [2, 0, 1, 1, 2, 0]],
            torch.cat(
                [along, across, *(basis[:, b] - basis[:, a] for a, b in _REACHES + _BONES)], 1
            ),
            basis[:, (*TIPS, VELOCITY)].flatten(1),
        ]
        self.part_sizes = [part.shape[1] for part in parts]
        self.register_buffer("linear", torch.cat(parts, 1), persistent=False)
        cross_terms = torch.cat([torch.eye(3), -torch.eye(3)])
        self.register_buffer("cross_terms", cross_terms, persistent=False)

    def forward(self, motion: Tensor, nearness: Tensor) -> Tensor:
        along, across, vectors, room = torch.split(
            motion.flatten(-2) @ self.linear, self.part_sizes, -1
        )
        normal = (along * across) @ self.cross_terms
        vectors = torch.cat([normal, vectors], -1).unflatten(-1, (_VECTORS, 3))
        lengths = torch.linalg.vector_norm(vectors, dim=-1, keepdim=True) + 1e-6
        directions = vectors / lengths
        axes = directions[..., :3, :]
        parts = (directions @ axes.mT, lengths[..., 3 : 3 + len(_REACHES), :], axes)
        return torch.cat([*(part.flatten(-2) for part in parts), room, nearness], -1)
