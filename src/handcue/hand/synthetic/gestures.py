"""How the synthetic performer does each gesture, in the many ways that people do."""

import itertools
from collections.abc import Callable
from functools import partial

import numpy as np

from handcue.hand.skeleton import Floats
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

_Aim = tuple[float, float, float, float]
_FINGER_REACH_M = 0.16


def palm_away(p: Performer) -> _Aim:
    return p.between(-15, 30), p.between(50, 100), p.between(-25, 30), p.between(-15, 25)


def palm_to_self(p: Performer) -> _Aim:
    return p.between(-10, 30), p.between(45, 95), p.between(140, 185), p.between(-10, 45)


def back_to_camera(p: Performer) -> _Aim:
    return p.between(-10, 10), p.between(72, 95), p.between(155, 185), p.between(-8, 15)


def palm_half_away(p: Performer) -> _Aim:
    return p.between(-15, 30), p.between(45, 90), p.between(25, 75), p.between(-15, 25)


def either_way(p: Performer) -> _Aim:
    return p.pick(palm_away, palm_to_self)(p)


def side_on(p: Performer) -> _Aim:
    return p.between(-10, 65), p.between(-10, 35), p.between(70, 110), p.between(-12, 12)


def across(p: Performer) -> _Aim:
    """Thumb up, with the fingers towards the other shoulder or, as in a selfie, away from it."""
    yaw = p.pick(p.between(55, 105), p.between(-95, -10))
    return yaw, p.between(-5, 35), p.between(70, 110), p.between(-12, 12)


def upright(p: Performer) -> _Aim:
    return p.between(-10, 20), p.between(60, 95), p.between(-15, 30), p.between(-10, 25)


def forward(p: Performer) -> _Aim:
    return p.between(-5, 35), p.between(5, 65), p.between(-15, 50), p.between(-10, 10)


def pointing(p: Performer) -> Floats:
    shape = p.shape("sccc", p.pick("tucked", "folded", "1", "loose"))
    shape[0] += p.between(0, 25)
    return shape


def somewhere(p: Performer) -> Floats:
    return np.array([p.between(-0.05, 0.05), p.between(-0.03, 0.14), p.between(-0.08, 0.05)])


def relax(p: Performer, seconds: float) -> None:
    p.move(seconds, p.shape("rrrr", "loose"), forward(p), somewhere(p) - (0, 0.07, 0))


def _prepare(p: Performer, shape: Floats, aim: _Aim | Floats, place: Floats | None = None) -> None:
    p.move(p.between(0.35, 0.9), shape, aim, somewhere(p) if place is None else place)


def _pose(
    label: str,
    shapes: tuple[tuple[str, str], ...],
    aims: tuple[Callable[[Performer], _Aim], ...],
    p: Performer,
) -> None:
    arrival = p.now
    _prepare(p, p.shape(*p.pick(*shapes)), p.pick(*aims)(p))
    start = p.now - 0.08
    p.move(p.between(0.9, 2.6) * p.pick(1, 1, 1, 2))
    p.mark(label, start)
    if label == "fist":
        p.doubt(arrival, "grab")


def _swipe_shape(p: Performer) -> Floats:
    flat = p.shape("ssss", p.pick("beside", "out", "out", "loose"))
    flat[:4] += p.between(0, 20)
    two_fingers = p.shape(p.pick("sscc", "sspp", "sskk"), p.pick("out", "loose", "folded"))
    two_fingers[8:10] *= 0.3
    return p.pick(flat, flat, flat, pointing(p), pointing(p), two_fingers, two_fingers)


def _swipe(label: str, axis: int, sign: int, p: Performer) -> None:
    """From the arm, from the wrist, or both; then back, or on to something else."""
    from_wrist = p.pick(*[p.between(0, 0.7)] * 3, 1.0, 1.0)
    flick = from_wrist == 1
    stroke = np.zeros(PLACE.stop)
    stroke[axis] = sign * (p.between(0.17, 0.5) * (1 - from_wrist) + p.between(-0.01, 0.06))
    stroke[axis] *= 1 if axis == X else 0.75
    stroke[PLACE] += p.rng.normal(0, 0.12 * abs(stroke[axis]), 3)
    swing = sign * from_wrist * p.between(42, 100)
    aim: _Aim
    if axis == Y:
        aim = (
            p.between(-10, 25),
            p.between(10, 45) - 0.3 * swing,
            p.pick(0, 0, 170 * (sign > 0)),
            0,
        )
        stroke[RISE] = swing
        if not flick and p.pick(False, False, True):
            aim, stroke[RISE] = upright(p), 0.3 * swing
    elif p.pick(True, True, False):
        aim = (
            p.between(-15, 35),
            p.between(-5, 40 if flick else 55),
            p.pick(90, 90, 70, 20),
            p.between(-10, 10),
        )
        stroke[YAW], stroke[ROLL] = -swing, p.rng.normal(0, 15)
    else:
        aim = (p.between(-10, 20), p.between(55, 90), p.pick(0, 45, 90), 0)
        stroke[LEAN] = -0.75 * swing
    if flick:
        towards_palm = stroke[YAW] > 0 or stroke[RISE] < 0
        stroke[:4] = p.between(0, 40) * (1 if towards_palm else -0.8)
    wind_up = p.between(0, 0.15) if flick else p.between(0.1, 0.5)
    shape, aim_before = _swipe_shape(p), np.array(aim) - wind_up * stroke[AIM]
    p.move(p.between(0.55, 1.1), shape, aim_before, somewhere(p) - wind_up * stroke[PLACE])
    slap = not flick and p.pick(False, False, False, True)
    for _ in range(p.pick(1, 1, 2, 3)):
        p.move(p.between(0.1, 1.4) if flick else p.between(0.03, 0.6))
        ready = p.state
        seconds = p.between(0.16, 0.5) if flick else p.scale(0.22, 0.95)
        if slap:  # drawn back, and at once thrown the other way
            p.play(ease(p.progress(p.between(0.25, 0.55)))[:, None] * -stroke * p.between(0.2, 0.6))
            seconds = p.between(0.16, 0.4)
        start = p.now
        progress = ease(p.progress(seconds))
        changes = progress[:, None] * stroke
        changes[:, Z] -= np.sin(np.pi * progress) * abs(stroke[axis]) * p.between(0, 0.25)
        changes[:, X + Y - axis] += np.sin(np.pi * progress) * stroke[axis] * p.between(-0.15, 0.15)
        p.play(changes)
        p.mark(label, start)
        p.move(p.between(0, 0.8))
        if flick:
            p.move(seconds * p.between(0.9, 2.2), ready[SHAPE], ready[AIM], ready[PLACE])
        elif p.pick(False, True):
            p.move(seconds * p.between(1.3, 2.2), ready[SHAPE], ready[AIM], ready[PLACE])
        else:
            relax(p, p.between(0.5, 1.1))
            return
    p.move(p.between(0.2, 1.0))


def _draw(label: str, path: Floats, p: Performer, plain_at: float = 1) -> None:
    """Trace x + iy, in metres, with a fingertip. The label is due at the share `plain_at`."""
    path = (path - path[0]) * np.exp(1j * p.between(-0.2, 0.2))
    x, y = path.real * p.between(0.8, 1.2), path.imag
    from_wrist = p.between(0, 1) * min(0.16 / np.abs(path).max(), 0.8)
    shape = p.pick(pointing(p), _swipe_shape(p), _swipe_shape(p))
    degrees = np.degrees(from_wrist / _FINGER_REACH_M)
    raised = p.pick(False, True)
    aim = np.array(upright(p) if raised else forward(p)) + (
        degrees * x.mean(),
        -degrees * y.mean(),
        0,
        0,
    )
    _prepare(p, shape, aim, somewhere(p) - 0.5 * np.array([x.mean(), y.mean(), 0]))
    p.move(p.between(0.02, 0.4))
    start, arm = p.now, 1 - from_wrist
    depth = x * p.between(-0.2, 0.2) + y * p.between(-0.3, 0.3)
    if raised:  # an upright hand leans to go sideways, and bends its fingers to go down
        dip = degrees * (y[0] - y)
        angles = {LEAN: -degrees * x, RISE: -0.6 * dip, 0: 0.6 * dip, 1: 0.6 * dip}
    else:
        angles = {YAW: -degrees * x, RISE: degrees * y}
    p.play_channels({X: arm * x, Y: arm * y, Z: depth, **angles})
    p.mark(label, start, start + (p.now - start) * plain_at if plain_at < 1 else None)
    p.move(p.between(0.05, 0.6))


def _strokes(p: Performer, corners: list[complex], seconds: float) -> Floats:
    points = np.array(corners) + p.rng.normal(0, 0.07, (len(corners), 2)) @ (1, 1j)
    points *= p.between(0.12, 0.34)
    points = p.pick(points, points, points, -points.conj())
    legs = [
        begin + (end - begin) * ease(p.progress(seconds * p.between(0.8, 1.2)))
        for begin, end in itertools.pairwise(points)
    ]
    return np.concatenate(legs)


def _circle(p: Performer) -> None:
    progress = p.progress(p.scale(0.65, 2.5))
    turns = (0.6 * progress + 0.4 * ease(progress)) * p.between(0.92, 1.2) * p.pick(-1, 1)
    radius = p.scale(0.045, 0.18) * (1 + p.between(-0.2, 0.2) * progress)
    laps = p.pick(1, 1, 2)
    path = radius / laps**1.3 * np.exp(2j * np.pi * (laps * turns + p.rng.random()))
    _draw("circle", path, p, plain_at=1 if laps == 1 else 0.6)


def _v(p: Performer) -> None:
    half = p.between(0.3, 0.65)
    _draw("v", _strokes(p, [-half + 1j, 0, half + 1j], p.scale(0.16, 0.9)), p)


def _cross(p: Performer) -> None:
    corners = p.pick([1j, 1, 0, 1 + 1j], [1j, 1, 0, 1 + 1j], [1j, 1, 1 + 1j, 0], [1j, 1, 1 + 1j, 0])
    _draw("cross", _strokes(p, [0.85 * corner for corner in corners], p.scale(0.2, 0.8)), p)


def _close(label: str, p: Performer, opened: Floats, closed: Floats) -> None:
    _prepare(p, opened, p.pick(forward, palm_away, upright)(p))
    p.move(p.between(0.1, 0.6) * p.pick(1, 0.2))
    start, state = p.now, p.state
    reach = p.pick(0, 1) * np.array([0, p.between(-0.05, 0.01), p.between(-0.1, 0.05)])
    p.move(
        p.between(0.15, 0.55),
        closed,
        state[AIM] - (0, p.between(0, 25), 0, 0),
        state[PLACE] + reach,
    )
    due = p.now + 0.1
    p.move(p.scale(0.1, 1.8))
    p.mark(label, start, due)
    p.doubt(start, "fist")
    release = p.now
    p.move(p.between(0.3, 0.7), p.pick(p.shape("rrrr", "loose"), opened))
    p.move(p.pick(0, 0.4))
    p.doubt(release, "expand")


def _grab(p: Performer) -> None:
    opened = p.shape(p.pick("ssss", "ssss", "kkkk"), p.pick("out", "opposed"))
    _close("grab", p, opened, p.shape("cccc", p.pick("tucked", "beside")))


def _pinch(p: Performer) -> None:
    # With the other fingers straight, a held pinch would be "ok".
    closed = p.shape(p.pick("pccc", "pccc", "pppp", "pkkk"), "0")
    closed[1:4] = np.maximum(closed[1:4], 35)
    opened = p.shape(p.pick("sccc", "rccc"), p.pick("opposed", "opposed", "out"))
    if p.pick(True, True, False):
        opened[1:4], opened[5:8] = closed[1:4], closed[5:8]
    _close("pinch", p, opened, closed)


def _tap(p: Performer) -> None:
    """A press with the finger, a nod of the wrist or a poke of the arm."""
    _prepare(p, pointing(p), p.pick(palm_away, forward, upright)(p))
    p.move(p.between(0.1, 0.7) * p.pick(1, 0.3))
    press = np.zeros(PLACE.stop)
    finger, wrist, arm = p.pick(
        (1, 0.5, 0.4), (1, 0.1, 0), (0.2, 1, 0.3), (0.1, 0.2, 1), (0.6, 0.6, 1)
    )
    press[0], press[4] = finger * p.between(35, 60), finger * p.between(0, 20)
    press[RISE], press[Z] = -wrist * p.between(25, 50), -arm * p.between(0.06, 0.15)
    press[Y] = press[Z] * p.between(0, 0.4)
    start = p.now
    p.play(ease(p.progress(p.between(0.12, 0.32)))[:, None] * press)
    p.move(p.between(0.01, 0.12))
    due = p.now + 0.08
    p.play(ease(p.progress(p.between(0.14, 0.35)))[:, None] * -press * p.between(0.6, 1))
    for _ in range(p.pick(0, 0, 1)):
        p.play(np.sin(np.pi * p.progress(p.between(0.3, 0.6)))[:, None] ** 2 * press)
    p.mark("tap", start, due)
    p.move(p.between(0.1, 0.6))


def _expand(p: Performer) -> None:
    _prepare(p, p.shape(p.pick("pppp", "pppp", "cccc"), "1"), p.pick(forward, palm_away)(p))
    p.move(p.between(0.15, 0.7))
    p.doubt(p.now - 1.2, "fist")  # but getting ready is no grab
    start, spread = p.now, p.shape("ssss", "out")
    spread[8:12] = np.array([-10, 0, 10, 24]) * p.between(0.9, 1.6)
    p.move(
        p.between(0.14, 0.42) * p.pick(1, 1, 1.6),
        spread,
        p.state[AIM] + (0, p.between(0, 25), 0, 0),
    )
    p.move(0.05)
    p.mark("expand", start)
    p.move(p.between(0.25, 1.0))


def _rock(label: str, p: Performer, sizes: dict[int, float], hertz: float, swings: int) -> None:
    start, progress = p.now, p.progress(swings / 2 / hertz)
    phase = np.pi * swings * progress ** p.between(0.9, 1.1)
    swing = np.sin(phase) * np.minimum(np.sin(np.pi * progress) * swings, 1) * p.pick(1, -1)
    p.play_channels({channel: size * swing for channel, size in sizes.items()})
    p.mark(label, start, min(start + 1.7 / hertz, p.now))
    p.move(p.between(0.03, 0.3))


def _deny(p: Performer) -> None:
    _prepare(p, p.shape("sccc", p.pick("tucked", "folded", "1")), palm_away(p))
    sizes = {LEAN: p.between(10, 28), X: -p.between(0, 0.025), YAW: p.between(0, 12)}
    _rock("deny", p, sizes, p.between(1.6, 3.8), p.pick(6, 4, 5, 8, 12))


def _wave(p: Performer) -> None:
    _prepare(p, p.shape("ssss", p.pick("out", "out", "beside")), palm_away(p))
    sizes = {LEAN: p.between(12, 35), X: -p.between(0, 0.08), ROLL: p.between(-12, 12)}
    _rock("wave", p, sizes, p.between(1.3, 3.0), p.pick(6, 4, 5, 8, 10))


def _knob(p: Performer) -> None:
    """A clawed hand turning about the line of sight, to and fro or once."""
    aim = (p.between(0, 25), p.between(25, 65), p.between(-5, 30), p.between(0, 15))
    aim = p.pick(aim, aim, upright(p))
    _prepare(p, p.shape(p.pick("kkkk", "kkkk", "rrrr"), "opposed"), aim)
    p.move(p.between(0.05, 0.5))
    if p.pick(True, True, False):
        _rock("knob", p, {LEAN: p.between(25, 45)}, p.between(1.0, 2.6), p.pick(5, 4, 6, 8))
        return
    start, twist = p.now, p.pick(-1, -1, 0.7) * p.between(55, 95)
    p.play_channels({LEAN: twist * ease(p.progress(p.between(0.25, 0.7)))})
    p.mark("knob", start)
    p.move(p.between(0.3, 1.0))
    relax(p, p.between(0.7, 1.1))


# Trackers guess at hidden digits, and often leave them only half folded.
_POSES = {
    "thumbs_up": ((("cccc", "out"), ("cccc", "up")), (side_on, across)),
    "two": ((("sscc", "folded"), ("sscc", "2"), ("sspp", "forward")), (either_way,)),
    "three": ((("sscc", "out"), ("sssc", "folded"), ("sssp", "3"), ("sspp", "out")), (either_way,)),
    "four": ((("ssss", "folded"), ("ssss", "folded"), ("ssss", "forward")), (either_way,)),
    "ok": ((("psss", "0"),), (palm_away, palm_half_away)),
    "menu": ((("ssss", "out"), ("ssss", "beside")), (palm_to_self, palm_to_self, back_to_camera)),
    "point": ((("sccc", "tucked"), ("sccc", "1"), ("sccc", "folded")), (forward, palm_away)),
    "open_palm": ((("ssss", "out"), ("ssss", "out"), ("ssss", "beside")), (palm_away,)),
    "fist": (
        (("cccc", "tucked"), ("cccc", "beside")),
        (palm_away, upright, palm_to_self, forward, side_on),
    ),
}
POSES = tuple(_POSES)

GESTURES: dict[str, Callable[[Performer], None]] = {
    **{label: partial(_pose, label, *style) for label, style in _POSES.items()},
    "swipe_left": partial(_swipe, "swipe_left", X, -1),
    "swipe_right": partial(_swipe, "swipe_right", X, 1),
    "swipe_up": partial(_swipe, "swipe_up", Y, 1),
    "swipe_down": partial(_swipe, "swipe_down", Y, -1),
    "circle": _circle,
    "v": _v,
    "cross": _cross,
    "grab": _grab,
    "pinch": _pinch,
    "tap": _tap,
    "deny": _deny,
    "knob": _knob,
    "expand": _expand,
    "wave": _wave,
}
