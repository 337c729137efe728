"""The embedding's loss: teach each gesture from some takes, and spot it in another."""

import torch
from torch import Tensor
from torch.nn import functional

from handcue.graph.matching import FADING
from handcue.training.embedding.corpus import TAKES
from handcue.training.embedding.episodes import BACKGROUND, ONE_HANDED, TWO_HANDED
from handcue.training.embedding.network import Embedding, OneHand

_NEVER = -1e4  # log odds
_TAUGHT = 10  # false matches count as if so many gestures were taught
_BACKGROUND_WEIGHT, _ATTENTION_WEIGHT = 2.0, 3.0
_BUCKETS = 8


def episode_loss(network: Embedding, episode: list[Tensor], dtype: torch.dtype) -> Tensor:
    """`episode` has the fields of an `Episode`."""
    motion, offset, seen, inside, timely, aside, groups, teachable, examples = episode
    vectors, hidden = _embedded(network.one_hand, motion, inside, dtype)
    one, two = ONE_HANDED * TAKES, TWO_HANDED * TAKES
    leads, partners = slice(one, one + two + BACKGROUND), slice(one + two + BACKGROUND, None)
    both = network.two_hands(hidden[leads], (hidden * seen[..., None])[partners], offset)
    takes = torch.cat([vectors[:one], both[:two]])
    idling, inside, timely = (
        inside[one + two : leads.stop],
        inside[: one + two],
        timely[: one + two],
    )

    attention = network.attention(takes, inside[..., None])
    takes = functional.normalize(takes, dim=-1)
    ticks = (attention[:, -1] - attention[:, 0]) @ _numbers(takes.mT)
    parts = (attention @ takes).flatten(1), ticks[:, None].detach()
    keyframes, ticks = (examples @ part.unflatten(0, (-1, TAKES)) for part in parts)
    templates, bias = network.calibration(keyframes.unflatten(-1, (attention.shape[1], -1)), ticks)
    bias = bias[..., 0] + _NEVER * (1 - teachable[:, None])

    total = _ATTENTION_WEIGHT * (attention.mean(1) * aside[: one + two]).sum()
    hands = vectors[one + two : leads.stop], vectors[-BACKGROUND:]
    for own, background, idle in (
        (slice(ONE_HANDED), torch.cat(hands), idling.repeat(2, 1)),
        (slice(ONE_HANDED, None), both[two:], idling),
    ):
        streams, valid, prompt, beside = (
            part.unflatten(0, (-1, TAKES))[own]
            for part in (takes, inside, timely, aside[: one + two])
        )
        # Axes: the take, the gesture that is made, the gesture that is looked for, the tick.
        matches = torch.einsum("gntd,hnkd->knght", streams, templates[own])
        valid, prompt = (mask.transpose(0, 1)[:, :, None] for mask in (valid, prompt))
        scores = best_paths(matches + _NEVER * (1 - valid)) + bias[own].T[:, None, :, None]
        right = (scores.diagonal(dim1=1, dim2=2).mT + _NEVER * (1 - prompt[:, :, 0])).amax(-1)
        rest = matches.diagonal(dim1=2, dim2=3).mT + _NEVER * (1 - beside.transpose(0, 1))
        again = best_paths(rest).amax(-1) + bias[own].T
        rivals = groups[own, None] == groups[own]
        rivals = rivals & ~torch.eye(len(rivals), dtype=torch.bool, device=rivals.device)
        wrong = (scores.amax(-1) + _NEVER * ~rivals).logsumexp(-1)
        wrong = wrong + (_TAUGHT / rivals.sum(1).clamp(min=_TAUGHT)).log()
        missed = functional.softplus(-right.clamp(min=-30)) + functional.softplus(
            wrong - right.clamp(min=-30)
        )
        total = (
            total
            + (
                missed * teachable[own] + functional.softplus(wrong) + functional.softplus(again)
            ).sum()
        )

        background = functional.normalize(background, dim=-1)
        matches = torch.einsum("btd,hkd->kbht", background, templates[own, 0])
        false = (
            best_paths(matches + _NEVER * (1 - idle[:, None])).amax(-1) + bias[own, 0]
        ).logsumexp(-1)
        total = total + _BACKGROUND_WEIGHT * functional.softplus(false).sum()
    return total / (one + two)


def _embedded(network: OneHand, motion: Tensor, inside: Tensor, dtype: torch.dtype) -> list[Tensor]:
    """Half of an episode is padding. A processor saves time by taking rows of like length."""
    if motion.is_cuda:
        return list(network(motion, *network.trunk.initial_state(len(motion)), dtype)[:2])
    lengths, order = (inside * (_numbers(inside) + 1)).amax(1).sort()
    parts = []
    for own, rows in zip(lengths.chunk(_BUCKETS), order.chunk(_BUCKETS), strict=True):
        ticks = int(own[-1])
        outputs = network(motion[rows, :ticks], *network.trunk.initial_state(len(rows)), dtype)
        parts.append([functional.pad(o, (0, 0, 0, motion.shape[1] - ticks)) for o in outputs[:2]])
    return [torch.cat(own)[order.argsort()] for own in zip(*parts, strict=True)]


def best_paths(matches: Tensor) -> Tensor:
    """For each tick, the best sum of one match for each keyframe, in order and ending there.

    Keyframes are the first axis and ticks the last. The graph does this a tick at a time.
    """
    fade, total = FADING * _numbers(matches), matches[0]
    for match in matches[1:]:
        earlier = (total + fade).cummax(-1).values[..., :-1] - fade[1:]
        total = match + functional.pad(earlier, (1, 0), value=_NEVER)
    return total


def _numbers(values: Tensor) -> Tensor:
    """Counts along the last axis."""
    return torch.arange(values.shape[-1], dtype=values.dtype, device=values.device)
