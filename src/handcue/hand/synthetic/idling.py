"""What the synthetic performer does between gestures: movements that mean nothing."""

import numpy as np

from handcue.hand.synthetic import gestures
from handcue.hand.synthetic.anatomy import SPREAD
from handcue.hand.synthetic.performer import AIM, PLACE, RISE, ROLL, SHAPE, Performer, X, Y, Z

# Shapes that are close to a gesture's, yet none of them.
_OTHER_SHAPES = (
    ("sccs", "folded"),
    ("sccs", "out"),
    ("cccs", "out"),
    ("cccs", "tucked"),
    ("ssps", "2"),
    ("spss", "1"),
    ("sccc", "out"),
    ("pppp", "1"),
    ("kkkk", "opposed"),
    ("cscc", "tucked"),
    ("prrr", "0"),
    ("pkkk", "0"),
    ("rrrr", "0"),
    ("rsss", "opposed"),
)


def _drift(p: Performer) -> None:
    gestures.relax(p, p.between(0.6, 1.3))
    p.move(p.between(0.1, 1.2))


def _rest(p: Performer) -> None:
    """Lying on a desk or a lap, or hanging down."""
    rise, roll = p.pick((0, 0), (0, 80), (0, 160), (-70, 80))
    aim = (p.between(-10, 70), rise + p.between(-20, 15), roll + p.between(-20, 20), 0)
    shape = p.pick(p.shape("rrrr", "loose"), p.shape("rrrr", "beside"), p.shape("ssss", "loose"))
    p.move(p.between(0.6, 1.2), shape, aim, gestures.somewhere(p) - (0, 0.2, 0))
    p.move(p.between(0.8, 3.5))


def _oscillate(
    p: Performer, seconds: float, hertz: float, sizes: dict[int, float], lag: float
) -> None:
    """Swell and fade, with the channels up to `lag` radians out of step."""
    progress = p.progress(seconds)
    phase, fade = 2 * np.pi * progress * seconds * hertz, np.sin(np.pi * progress)
    p.play_channels({c: s * fade * np.sin(phase + p.between(0, lag)) for c, s in sizes.items()})


def _wiggle(p: Performer) -> None:
    gestures.relax(p, p.between(0.4, 0.8))
    seconds = p.between(0.8, 2.2)
    channels = p.pick((0, 1, 2, 3), (4, 5, 6, 7), (RISE,), (ROLL,), (Y,), (Z,), (X, Y, Z))
    hertz = p.between(0.8, 2.8)
    size = p.between(0.01, 0.04) if channels[0] >= X else p.between(8, 25)
    _oscillate(p, seconds, hertz, dict.fromkeys(channels, size), lag=3)


def _gesticulate(p: Performer) -> None:
    for _ in range(p.pick(2, 3, 4)):
        aim = (p.between(-15, 60), p.between(-15, 50), p.between(0, 170), p.between(-15, 15))
        place = gestures.somewhere(p) * p.between(1, 2.2)
        p.move(p.between(0.35, 0.9), p.shape("rrrr", p.pick("loose", "out")), aim, place)
        p.move(p.between(0.01, 0.3))


def _talk(p: Performer) -> None:
    """Quick beats, sweeps and mimes, made low down with the fingers anywhere but up."""

    def beat(seconds: float, reach: float) -> None:
        aim = (p.between(-30, 110), p.between(-75, 45), p.between(-20, 190), p.between(-25, 25))
        fingers = p.pick("rrrr", "rrrr", "rrrr", "ssss", "ssss", "kkkk", "pppp", "srrr", "rpcc")
        shape = p.shape(fingers, p.pick("loose", "out", "beside", "opposed", "0"))
        change, state = p.between(0.2, 1), p.state
        p.move(
            seconds,
            state[SHAPE] + change * (shape - state[SHAPE]),
            state[AIM] + change * (aim - state[AIM]),
            0.6 * state[PLACE] + p.rng.normal((0, -0.05, 0), reach),
        )

    _rest(p)
    reach = p.scale(0.03, 0.16)
    for _ in range(p.pick(4, 7, 10)):
        beat(p.between(0.2, 0.7), reach)
        if p.pick(False, False, False, True):
            seconds, hertz = p.between(0.6, 2), p.between(1, 3.5)
            sizes = {
                c: p.rng.normal(0, 0.03 if c >= X else 18) for c in range(AIM.start, PLACE.stop)
            }
            _oscillate(p, seconds, hertz, sizes, lag=2)
        p.move(p.pick(0, 0, 0.15, 0.7) * p.between(0.5, 1.5))
    _rest(p)


def _steer(p: Performer) -> None:
    """Aiming at things, as with a cursor: the shape of a swipe, but slow or short."""
    shape = p.pick(gestures.pointing(p), p.shape("ssss", "out"))
    p.move(p.between(0.5, 0.9), shape, p.pick(gestures.forward, gestures.palm_away)(p))
    for _ in range(p.pick(2, 3, 4)):
        step = p.rng.normal(0, (0.07, 0.05, 0.015))
        seconds = 0.45 + float(np.linalg.norm(step)) * p.between(6, 12)
        p.move(seconds, aim=p.state[AIM] + p.rng.normal(0, 5, 4), place=p.state[PLACE] * 0.8 + step)
        p.move(p.between(0.05, 0.7))


def _other_pose(p: Performer) -> None:
    thumbs_down = (p.between(20, 70), p.between(-15, 20), p.between(-100, -60), 0)
    other = p.shape(*p.pick(*_OTHER_SHAPES)), p.pick(gestures.either_way, gestures.forward)(p)
    on_the_cheek = p.shape("rrrr", "beside"), gestures.palm_to_self(p)
    on_the_cheek[0][SPREAD] *= 0.25
    shape, aim = p.pick(*[other] * 6, on_the_cheek, (p.shape("cccc", "out"), thumbs_down))
    p.move(p.between(0.6, 1.0), shape, aim, gestures.somewhere(p))
    p.move(p.between(0.8, 2.5))
    gestures.relax(p, p.between(0.6, 1.0))


def idle(p: Performer, talking: bool) -> None:
    calm = _drift, _drift, _rest, _wiggle, _gesticulate, _steer, _other_pose
    p.pick(*calm, *[_talk] * talking)(p)
