"""Joint rotations, worked out from positions so that any tracker can supply them."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from handcue.baselines.frames import INDEX_BASE, LITTLE_BASE, PALM, PARENTS, TIPS
from handcue.hand.rotation import quaternions

_CHILDREN = [joint if joint in TIPS else joint + 1 for joint in range(1, len(PARENTS))]


def joint_rotations(frames: Tensor) -> Tensor:
    """Quaternions (..., 20, 4): the palm's in the room, then each joint's bend in the palm."""
    index, little = (
        frames[..., base, :] - frames[..., PALM, :] for base in (INDEX_BASE, LITTLE_BASE)
    )
    # At rest the thumb is up and the fingers ahead, which keeps usual poses from the sign flip.
    back = normalize(-index - little, dim=-1)
    out = normalize(little.cross(index, -1), dim=-1)
    axes = torch.stack([out, back.cross(out, -1), back], -1)
    palm = quaternions(axes.reshape(-1, 3, 3).cpu().numpy())
    bones = normalize((frames - frames[..., PARENTS, :]) @ axes, dim=-1)
    before, after = bones[..., 1:, :], bones[..., _CHILDREN, :]
    bends = torch.cat([before.cross(after, -1), 1 + (before * after).sum(-1, keepdim=True)], -1)
    return torch.cat(
        [torch.tensor(palm).to(frames).view_as(bends[..., :1, :]), normalize(bends, dim=-1)], -2
    )
