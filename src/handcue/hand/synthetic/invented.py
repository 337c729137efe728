"""Gestures that nobody has named, in families whose members differ in one way.

They are for learning what makes two performances the same gesture.
"""

from dataclasses import dataclass, replace

import numpy as np

from handcue.hand.skeleton import Floats
from handcue.hand.synthetic import gestures
from handcue.hand.synthetic.anatomy import SPREAD
from handcue.hand.synthetic.performer import (
    AIM,
    LEAN,
    PLACE,
    RISE,
    ROLL,
    SHAPE,
    YAW,
    Performer,
    X,
    Y,
    Z,
    ease,
)

Shape = tuple[str, str, float]
"""The fingers and thumb as `Performer.shape` takes them, and how far the fingers spread."""
_USUAL_SHAPES = (
    *[("ssss", "out"), ("ssss", "beside"), ("sccc", "tucked"), ("cccc", "tucked")] * 2,
    *(("sscc", "folded"), ("cccc", "out"), ("psss", "0"), ("pppp", "1"), ("sccc", "out")),
    *(("kkkk", "opposed"), ("pccc", "0"), ("sscc", "out"), ("sccs", "folded"), ("ssss", "folded")),
)
_THUMBS = ("out", "up", "beside", "folded", "forward", "tucked", "opposed", "0", "1", "2")
_AIMS = (
    *[gestures.palm_away, gestures.forward] * 2,
    *(gestures.palm_to_self, gestures.palm_half_away, gestures.side_on, gestures.across),
)
_CHANNELS = PLACE.stop
_DEGREES_A_METRE = 280  # of a wrist that swings the fingertips, in place of an arm


@dataclass(frozen=True)
class Step:
    seconds: float
    change: Floats
    """Of the aim and the place."""
    shape: Shape | None = None
    cycles: float = 0
    """With any, the hand goes there and back so many times."""
    across: Floats | None = None
    """A second change, a quarter of a cycle behind, which makes a loop."""


@dataclass(frozen=True)
class Invented:
    shape: Shape
    aim: Floats
    steps: tuple[Step, ...]
    """With none, it is a pose."""


def family(rng: np.random.Generator, size: int) -> list[Invented]:
    count = rng.choice(5, p=(0.08, 0.52, 0.2, 0.13, 0.07))
    first = Invented(_shape(rng), _aim(rng), ())
    for _ in range(count):
        first = replace(first, steps=(*first.steps, _step(rng, first)))
    changes = [_reshaped, _turned, _longer, _longer]
    if count:
        changes = [_reshaped, _turned, _longer, _shorter, _one_step_changed, _one_step_changed]
    order = [changes[index] for index in rng.permutation(len(changes))]
    if any(
        step.change.any() and (not step.cycles or step.across is not None) for step in first.steps
    ):
        order[:0] = [_opposite, _across, _held][: rng.choice((1, 2, 3))]
    if count == 1 and not first.steps[0].cycles:
        order.insert(0, _reversed)
    members = [first]
    for member in (change(first, rng) for change in order):
        if len(members) < size and not any(_same(member, earlier) for earlier in members):
            members.append(member)
    return members


def _same(first: Invented, second: Invented) -> bool:
    def told(gesture: Invented) -> list[object]:
        steps = [(s.shape, s.cycles, *s.change, s.across is None) for s in gesture.steps]
        return [gesture.shape, *gesture.aim, *steps]

    return told(first) == told(second)


def act_out(gesture: Invented, p: Performer) -> None:
    """Get ready, make the gesture, and come back or relax. The gesture alone is marked."""
    size, from_wrist = p.scale(0.65, 1.5), p.pick(0, 0, p.between(0, 0.7))
    aim = gesture.aim + p.rng.normal(0, 7, 4)
    changes = [_styled(step.change, size, from_wrist, p) for step in gesture.steps]
    travel = sum(
        (c for c, s in zip(changes, gesture.steps, strict=True) if not s.cycles),
        np.zeros(_CHANNELS),
    )
    winds_up, shape = p.pick(0, 0, 0.5, 1), _made(gesture.shape, p)
    if p.pick(True, False):
        p.begin(shape, aim)
    p.move(p.between(0.1, 0.9))
    place = p.state[PLACE] + p.pick(0, 1) * p.rng.normal((0, 0.08, 0), 0.06)
    p.move(p.between(0.5, 1), shape, aim, place - winds_up * travel[PLACE])
    p.move(p.pick(0, p.between(0, 0.4)))
    start, ready = p.now, p.state
    for step, change in zip(gesture.steps, changes, strict=True):
        if step.shape:
            change[SHAPE] = _made(step.shape, p) - p.state[SHAPE]
        progress = p.progress(step.seconds * p.scale(0.8, 1.25))[:, None]
        if not step.cycles:
            p.play(ease(progress ** np.exp(p.rng.normal(0, 0.12, _CHANNELS))) * change)
            continue
        cycles = step.cycles + (step.cycles > 2) * p.pick(0, 0, 1)
        phase = np.pi * cycles * (progress + ease(progress))
        across = 0 if step.across is None else _styled(step.across, size, from_wrist, p)
        p.play((1 - np.cos(phase)) / 2 * change + np.sin(phase) / 2 * across)
    if not gesture.steps:
        p.move(p.between(0.8, 1.6))
    p.mark("gesture", start)
    p.move(p.pick(0, p.between(0, 0.4), p.between(0.2, 0.9)))
    _finish(p, ready, ready[PLACE] + winds_up * travel[PLACE] * p.pick(0, 1))
    p.move(p.between(0.05, 0.9))


def _finish(p: Performer, ready: Floats, home: Floats) -> None:
    seconds, ending = p.between(0.35, 1), p.pick("back", "back", "relax", "lower")
    if ending == "back":
        p.move(seconds, ready[SHAPE], ready[AIM], home + p.rng.normal(0, 0.015, 3))
    elif ending == "relax":
        gestures.relax(p, seconds)
    else:
        p.move(seconds, p.shape("rrrr", "loose"), gestures.forward(p), home - (0, 0.25, 0))


def _made(shape: Shape, p: Performer) -> Floats:
    made = p.shape(*shape[:2])
    made[SPREAD] = made[SPREAD] * 0.3 + shape[2] * np.array([-12, 0, 11, 25]) * (made[:4] < 35)
    return made


def _styled(change: Floats, size: float, from_wrist: float, p: Performer) -> Floats:
    styled = change * size * p.scale(0.85, 1.2)
    styled[AIM] = change[AIM] * p.scale(0.75, 1.25) + p.rng.normal(0, 4, 4)
    styled[PLACE] += p.rng.normal(0, 0.12 * np.linalg.norm(styled[PLACE]), 3)
    swing = (from_wrist * _DEGREES_A_METRE * styled[[X, Y]]).clip(-50, 50)
    styled[[LEAN if p.state[RISE] > 50 else YAW, RISE]] += swing * (-1, 1)
    styled[[X, Y]] *= 1 - from_wrist
    return styled


def _shape(rng: np.random.Generator) -> Shape:
    fingers, thumb = _USUAL_SHAPES[rng.integers(len(_USUAL_SHAPES))]
    if rng.random() < 0.35:
        fingers = "".join(rng.choice(list("scpk"), 4, p=(0.45, 0.35, 0.12, 0.08)))
        thumb = str(rng.choice(_THUMBS))
    return fingers, thumb, rng.random()


def _aim(rng: np.random.Generator) -> Floats:
    if rng.random() < 0.15:  # straight at a camera, where trackers are least sure
        return rng.normal((0, 5, rng.choice((0, 80)), 0), 12)
    return np.array(_AIMS[rng.integers(len(_AIMS))](Performer(rng)))


def _way(rng: np.random.Generator, metres: float) -> Floats:
    change = np.zeros(_CHANNELS)
    if rng.random() < 0.65:
        change[rng.choice((X, X, Y, Y, Z))] = rng.choice((-metres, metres))
    else:
        way = rng.normal(0, (1, 1, 0.4))
        change[PLACE] = metres * way / np.linalg.norm(way)
    return change


def _rotation(rng: np.random.Generator) -> Floats:
    change, channel = np.zeros(_CHANNELS), rng.choice((ROLL, ROLL, RISE, RISE, YAW, LEAN, LEAN))
    change[channel] = rng.choice((-1, 1)) * rng.uniform(40, 140 if channel == ROLL else 80)
    return change


def _step(rng: np.random.Generator, gesture: Invented) -> Step:
    kind = rng.random()
    if kind < 0.15:
        metres, cycles = rng.uniform(0.06, 0.25), rng.choice((1, 1, 2))
        axes = np.eye(_CHANNELS)[rng.permutation([X, Y, Z][: rng.choice((2, 2, 3))])[:2]]
        first, second = axes * metres * rng.choice((-1, 1), (2, 1))
        return Step(cycles * rng.uniform(0.6, 1.1), first, None, cycles, second)
    cycles = rng.choice((1, 2, 3)) * (kind < 0.4)
    moves, turns, reshapes = rng.permutation([True, *(rng.random(2) < 0.2)])
    if rng.random() < 0.25:
        moves, turns, reshapes = True, False, False
    change = _way(rng, rng.uniform(0.06, 0.33)) * moves + _rotation(rng) * turns
    seconds = cycles * rng.uniform(0.35, 0.6) if cycles else rng.uniform(0.2, 0.8)
    shape = _other_shape(rng, gesture) if reshapes else None
    return Step(seconds, change * (0.55 if cycles else 1), shape, cycles)


def _other_shape(rng: np.random.Generator, gesture: Invented) -> Shape:
    used = [gesture.shape[0], *(step.shape[0] for step in gesture.steps if step.shape)]
    while (shape := _shape(rng))[0] in used:
        pass
    return shape


def _opposite(gesture: Invented, rng: np.random.Generator) -> Invented:
    """Each stroke goes the other way, and so does each loop."""
    steps = [replace(step, change=-step.change) for step in gesture.steps]
    return replace(gesture, steps=tuple(steps))


def _reversed(gesture: Invented, rng: np.random.Generator) -> Invented:
    """From where a single stroke ends to where it begins, so each is the other's way back."""
    (step,) = gesture.steps
    back = replace(step, change=-step.change, shape=step.shape and gesture.shape)
    return Invented(step.shape or gesture.shape, gesture.aim + step.change[AIM], (back,))


def _across(gesture: Invented, rng: np.random.Generator) -> Invented:
    """Up and down change places with left and right."""
    order = np.arange(_CHANNELS)
    order[[X, Y, YAW, RISE, ROLL, LEAN]] = Y, X, RISE, YAW, LEAN, ROLL
    steps = [replace(step, change=step.change[order], across=None) for step in gesture.steps]
    return replace(gesture, steps=tuple(steps))


def _held(gesture: Invented, rng: np.random.Generator) -> Invented:
    return replace(gesture, steps=())


def _reshaped(gesture: Invented, rng: np.random.Generator) -> Invented:
    return replace(gesture, shape=_other_shape(rng, gesture))


def _turned(gesture: Invented, rng: np.random.Generator) -> Invented:
    rotation = _rotation(rng)[AIM]
    return replace(gesture, aim=gesture.aim + rotation + 45 * np.sign(rotation))


def _longer(gesture: Invented, rng: np.random.Generator) -> Invented:
    steps = [*gesture.steps]
    steps.insert(rng.choice((0, len(steps), len(steps))), _step(rng, gesture))
    return replace(gesture, steps=tuple(steps))


def _shorter(gesture: Invented, rng: np.random.Generator) -> Invented:
    return replace(gesture, steps=gesture.steps[:-1])


def _one_step_changed(gesture: Invented, rng: np.random.Generator) -> Invented:
    steps = [*gesture.steps]
    steps[rng.integers(len(steps))] = _step(rng, gesture)
    return replace(gesture, steps=tuple(steps))
