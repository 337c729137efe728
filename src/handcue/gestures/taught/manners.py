"""A gesture's examples, sorted into the ways in which it is made."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from handcue.gestures.taught.examples import ALONE, LEADING, Learnt, likeness
from handcue.gestures.taught.whitening import scatter_of
from handcue.hand.motion import Motion
from handcue.hand.skeleton import Hand

_SAME_MANNER = 0.15
"""Examples whose keyframes are less alike than this are not averaged."""
_COVERED = 0.77
"""An example that is less like every mean would be missed, so it also stands by itself."""
_SLIP = 0.1
"""An example that is this much more like an earlier gesture than like any other is left out."""
_MOST_MANNERS = 8
TOO_ALIKE = 0.85


@dataclass(frozen=True)
class Manner:
    """The mean of some examples."""

    examples: list[int]
    keyframes: Motion
    other_view: Motion
    """The path reversed, or the other hand leading."""
    ticks: float
    """From the first keyframe to the last."""
    spare: bool = False
    """Whether it is one example that is also part of another manner."""


@dataclass(frozen=True)
class Gesture:
    manners: list[Manner]
    hand: Hand
    """The one that leads most of its examples."""
    both: bool
    pose: bool
    sideways: bool
    turn: int
    """1 or -1 for the way that it rolls or circles, the same for either hand; otherwise 0."""
    axis: Motion
    rests: Motion
    """How the hand was in each example once it had come back; zeros if it did not."""
    scatter: Motion
    """See `whitening.py`."""
    faults: dict[int, str]
    """Why each example that is not used is not."""

    @cached_property
    def directions(self) -> Motion:
        return _directions(_keyframes_of(self.manners))


def gesture_of(rows: Learnt, earlier: Mapping[str, Gesture]) -> Gesture:
    """It depends on no later gesture, and an example that is given twice counts once."""
    faults = {int(index): "has no tracked hand" for index in np.flatnonzero(rows["hands"] == 0)}
    distinct = {
        rows["keyframes"][i].tobytes(): i for i in range(len(rows))[::-1] if i not in faults
    }
    used = np.array(sorted(distinct.values()))
    both = bool(np.mean(rows["hands"][used] == 2) >= 0.5)
    view = LEADING if both else ALONE
    if both:
        lone = ~rows["keyframes"][used, view].any((1, 2))
        faults |= dict.fromkeys(used[lone].tolist(), "shows only one hand")
        used = used[~lone]
    left = bool(np.mean(rows["left_leads"][used]) > 0.5)
    views = rows["keyframes"][used, view : view + 2].astype(np.float32)
    # An example that the other hand made or led is taken in whichever view is like the rest.
    usual = rows["left_leads"][used] == left
    fit = likeness(views, views[usual.argmax(), 0] if both else views[usual, 0].mean(0))
    swapped = (fit[:, 1] > fit[:, 0]) & (both | ~usual)
    turns = rows["turn"][used] * np.where(rows["left_leads"][used], -1, 1)
    # A pose may be reached by a roll, as a thumbs-down is.
    turn = 0 if both or rows["pose"][used, view].all() else int(np.round(turns.mean()))
    swapped |= ~usual & (turns * turn > 0)
    views[swapped] = views[swapped, ::-1]
    ticks = np.diff(rows["span"][used, view])[:, 0]

    def mean_of(group: list[int]) -> Manner:
        keyframes, other_view = views[group].mean(0)
        return Manner(used[group].tolist(), keyframes, other_view, ticks[group].mean())

    rivals = {name: gesture for name, gesture in earlier.items() if gesture.both == both}
    groups, unused = _sound(views[:, 0], rivals)
    faults |= {int(used[place]): fault for place, fault in unused.items()}
    manners, places = list(map(mean_of, groups)), [place for group in groups for place in group]
    kept, own = used[places], views[places, 0]
    covered = likeness(_keyframes_of(manners)[:, None], own).max(0) >= _COVERED
    while not covered.all() and len(manners) < _MOST_MANNERS:
        manners.append(replace(mean_of([places[covered.argmin()]]), spare=True))
        covered |= likeness(manners[-1].keyframes, own) >= _COVERED
    pose, sideways = (np.mean(v) > 0.5 for v in (rows["pose"][kept, view], rows["sideways"][kept]))
    hand: Hand = "left" if left else "right"
    axis = np.linalg.svd(rows["axis"][kept].astype(np.float32), False)[2][0]
    rests = rows["rest"][kept, view].astype(np.float32)
    kind = hand, both, bool(pose), bool(sideways), turn
    return Gesture(manners, *kind, axis, rests, scatter_of(own), faults)


def _sound(
    keyframes: Motion, rivals: Mapping[str, Gesture]
) -> tuple[list[list[int]], dict[int, str]]:
    """The examples in groups, and why others are in none: they show an earlier gesture, or are
    unlike a group of several."""
    faults: dict[int, str] = {}
    own = _directions(keyframes)
    theirs = np.concatenate([own[:0], *(gesture.directions for gesture in rivals.values())])

    def blame(examples: list[int], limit: float) -> None:
        fits = theirs @ _directions(keyframes[examples].sum(0))
        if fits.max(initial=-1) > limit:
            names = [name for name, gesture in rivals.items() for _ in gesture.manners]
            faults.update(dict.fromkeys(examples, f"looks like {names[fits.argmax()]!r}"))

    fellows = (own @ own.T - 2 * np.eye(len(own))).max(1)
    for odd in np.flatnonzero(fellows < min(fellows.max() - 1e-3, _COVERED)).tolist():
        blame([odd], fellows[odd] + _SLIP)
    groups = _grouped(keyframes, [n for n in range(len(keyframes)) if n not in faults])
    slips = dict(faults)
    for group in groups if len(groups) > 1 else ():
        blame(group, TOO_ALIKE)
    if not (kept := [group for group in groups if group[0] not in faults]):
        kept, faults = groups, slips
    if shared := [group for group in kept if len(group) > 1]:
        lone = (group[0] for group in kept if len(group) == 1)
        return shared, faults | dict.fromkeys(lone, "is an outlier, unlike the others")
    return kept, faults


def _grouped(keyframes: Motion, examples: list[int]) -> list[list[int]]:
    """Each example joins the group whose mean it is most like, or begins one."""
    groups, sums = [examples[:1]], keyframes[examples]
    for index in examples[1:]:
        fits = likeness(sums[: len(groups)], keyframes[index])
        if fits.max() < _SAME_MANNER:
            sums[len(groups)] = keyframes[index]
            groups.append([index])
        else:
            sums[fits.argmax()] += keyframes[index]
            groups[fits.argmax()].append(index)
    return groups


def _directions(keyframes: Motion) -> Motion:
    """The last two axes as one, scaled so that the product of two is their `likeness`."""
    lengths = np.sqrt(np.vecdot(keyframes, keyframes) * keyframes.shape[-2])
    return (keyframes / lengths[..., None]).reshape(*keyframes.shape[:-2], -1)


def _keyframes_of(manners: Iterable[Manner]) -> Motion:
    return np.array([manner.keyframes for manner in manners])
