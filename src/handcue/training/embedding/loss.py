"""The embedding's loss: teach each gesture from some takes, and spot it in another."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from handcue.graph.matching import FADING
from handcue.training.embedding.corpus import TAKES
from handcue.training.embedding.episodes import BACKGROUND
from handcue.training.embedding.network import Embedding, OneHand

_NEVER = -1e4  # log odds
_TAUGHT = 10  # false matches count as if so many gestures were taught
_BACKGROUND_WEIGHT, _ATTENTION_WEIGHT, _CROWDING_WEIGHT = 2.0, 3.0, 15.0
_BUCKETS = 8


class _Takes(NamedTuple):
    """The first two axes are the gesture and the take."""

    vectors: Tensor
    inside: Tensor
    timely: Tensor
    aside: Tensor
    examples: Tensor


def episode_loss(network: Embedding, episode: list[Tensor], dtype: torch.dtype) -> Tensor:
    """`episode` has the fields of an `Episode`."""
    motion, offset, seen, inside, timely, aside, groups, teachable, examples = episode
    vectors, hidden = _embedded(network.one_hand, motion, inside, dtype)
    count, pairs = len(groups) * TAKES, len(offset)
    alone = count + BACKGROUND - pairs
    partners = (hidden * seen[..., None])[-pairs:]
    both = network.two_hands(hidden[alone:-pairs], partners, offset)
    idle, hands = inside[count:-pairs], torch.cat([vectors[count:-pairs], vectors[-BACKGROUND:]])

    def part(rows: slice, own: Tensor, background: Tensor, idle: Tensor) -> Tensor:
        gestures = slice(rows.start // TAKES, rows.stop // TAKES)
        parts = (own, inside[rows], timely[rows], aside[rows])
        takes = _Takes._make([*(p.unflatten(0, (-1, TAKES)) for p in parts), examples[gestures]])
        templates, bias, penalty = _taught(network, takes)
        bias = bias + _NEVER * (1 - teachable[gestures, None])
        errors = _spotting_errors(takes, templates, bias, groups[gestures], teachable[gestures])
        false = _false_matches(background, idle, templates[:, 0], bias[:, 0])
        return errors + _BACKGROUND_WEIGHT * false + penalty

    one = part(slice(0, alone), vectors[:alone], hands, idle.repeat(2, 1))
    two = part(slice(alone, count), both[:-BACKGROUND], both[-BACKGROUND:], idle)
    return (one + two) / count


def _taught(network: Embedding, takes: _Takes) -> tuple[Tensor, Tensor, Tensor]:
    """For each take, a template and bias from the gesture's other takes, and what they cost."""
    attention = network.attention(takes.vectors, takes.inside[..., None])
    directions = functional.normalize(takes.vectors, dim=-1)
    keyframes = attention @ directions
    ticks = (attention[..., -1, :] - attention[..., 0, :]).detach() @ _numbers(attention)
    keyframes = torch.einsum("gnm,gmkd->gnkd", takes.examples, keyframes)
    count = takes.examples.sign().sum(-1, keepdim=True)
    templates, bias = network.calibration(keyframes, takes.examples @ ticks[..., None], count)
    stray = (attention.mean(-2) * takes.aside).sum()
    crowding = _crowding(attention.detach() @ directions) * count.numel()
    return templates, bias[..., 0], _ATTENTION_WEIGHT * stray + _CROWDING_WEIGHT * crowding


def _crowding(keyframes: Tensor) -> Tensor:
    """The mean squared cosine between them. Left alone, they use only the few directions that
    tell the training gestures apart, and a new gesture's differences are lost."""
    directions = functional.normalize(keyframes.flatten(0, -2), dim=-1)
    return (directions.T @ directions / len(directions)).square().sum()


def _spotting_errors(
    takes: _Takes, templates: Tensor, bias: Tensor, groups: Tensor, teachable: Tensor
) -> Tensor:
    # Axes: the keyframe, the take, the gesture made, the gesture looked for, the tick.
    directions = functional.normalize(takes.vectors, dim=-1)
    matches = torch.einsum("gntd,hnkd->knght", directions, templates)
    inside, timely, aside = (_NEVER * (1 - mask.transpose(0, 1)) for mask in takes[1:4])
    scores = best_paths(matches + inside[:, :, None]) + bias.T[:, None, :, None]
    right = (scores.diagonal(dim1=1, dim2=2).mT + timely).amax(-1).clamp(min=-30)
    again = best_paths(matches.diagonal(dim1=2, dim2=3).mT + aside).amax(-1) + bias.T
    itself = torch.eye(len(groups), dtype=torch.bool, device=groups.device)
    rivals = (groups[:, None] == groups) & ~itself
    wrong = (scores.amax(-1) + _NEVER * ~rivals).logsumexp(-1)
    wrong = wrong + (_TAUGHT / rivals.sum(1).clamp(min=_TAUGHT)).log()
    missed = functional.softplus(-right) + functional.softplus(wrong - right)
    return (missed * teachable + functional.softplus(wrong) + functional.softplus(again)).sum()


def _false_matches(vectors: Tensor, inside: Tensor, templates: Tensor, bias: Tensor) -> Tensor:
    matches = torch.einsum("btd,hkd->kbht", functional.normalize(vectors, dim=-1), templates)
    scores = best_paths(matches + _NEVER * (1 - inside[:, None])).amax(-1) + bias
    return functional.softplus(scores.logsumexp(-1)).sum()


def _embedded(network: OneHand, motion: Tensor, inside: Tensor, dtype: torch.dtype) -> list[Tensor]:
    """Half of an episode is padding. Taking rows of like length together saves that time."""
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
