"""A performer who builds up a timeline, one movement after another."""

import numpy as np
from numpy.typing import ArrayLike

from handcue.hand.event import Span
from handcue.hand.rotation import from_rotation_vectors
from handcue.hand.skeleton import Floats
from handcue.hand.synthetic.anatomy import SHAPE_SIZE, Anatomy

FPS = 60
SHAPE = slice(0, SHAPE_SIZE)
AIM = slice(SHAPE_SIZE, SHAPE_SIZE + 4)
"""Degrees: yaw to the left, rise of the fingers above level, roll from palm down to palm up,
and lean to the left about the line of sight."""
PLACE = slice(AIM.stop, AIM.stop + 3)
"""The wrist, in metres from where it rests."""
YAW, RISE, ROLL, LEAN, X, Y, Z = range(AIM.start, PLACE.stop)

_THUMB_TIPS_MM = {
    "out": ((-98, 80, -22), 10),
    "up": ((-80, 95, -28), 10),
    "loose": ((-62, 100, -44), 12),
    "beside": ((-48, 113, -20), 7),
    "folded": ((18, 80, -52), 9),
    "forward": ((0, 72, -80), 8),
    "tucked": ((-10, 94, -58), 8),
    "opposed": ((-52, 78, -84), 9),
}
_SWAY = np.array([*(2.0,) * 8, *(0.8,) * 4, *(1.5,) * 3, *(2.0,) * 4, *(0.003,) * 3])


def ease(progress: Floats) -> Floats:
    """The minimum-jerk profile that reaching movements follow."""
    return progress**3 * (10 - 15 * progress + 6 * progress**2)


class Performer:
    def __init__(self, rng: np.random.Generator, variety: float = 1.0) -> None:
        """With less `variety` than 1, choices stay nearer to the textbook form."""
        self.rng, self._variety = rng, variety
        self.anatomy = Anatomy.random(rng)
        self.spans: list[Span] = []
        self.doubts: list[Span] = []
        """Where a movement made in passing could fairly be given a label."""
        self._frames = 1
        self._states = [
            np.concatenate([self.shape("rrrr", "loose"), (20, 30, 30, 0, 0, 0, 0)])[None]
        ]

    @property
    def now(self) -> float:
        return (self._frames - 1) / FPS

    @property
    def state(self) -> Floats:
        return self._states[-1][-1].copy()

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * (0.5 + self._variety * (self.rng.random() - 0.5))

    def scale(self, low: float, high: float) -> float:
        """For sizes and durations, where halving is as likely as doubling."""
        return low * (high / low) ** self.between(0, 1)

    def pick[Option](self, *options: Option) -> Option:
        """One of the options, of which the first is the textbook one."""
        return options[self.rng.integers(len(options)) if self._variety >= 1 else 0]

    def shape(self, fingers: str, thumb: str) -> Floats:
        """A letter a finger from the index: straight, relaxed, curled, claw (k) or pinching.

        `thumb` is a place, or the digit of the finger that it touches.
        """
        between = self.between
        angles = {
            "s": (between(-10, 16), between(0, 14)),
            "r": (between(8, 40), between(15, 45)),
            "c": (between(50, 88), between(75, 105)),
            "k": (between(0, 35), between(28, 55)),
            "p": (between(38, 62), between(28, 58)),
        }
        bends = np.array([angles[finger] for finger in fingers]).T
        bends += self.rng.normal(0, 5 * self._variety, (2, 4))
        spread = np.array([-9, 0, 9, 22]) * between(0, 1.5) + self.rng.normal(0, 2, 4)
        shape = np.concatenate([*bends, spread * np.clip(1 - bends[0] / 70, 0, 1), np.zeros(3)])
        if thumb.isdigit():
            tip, scatter = self.anatomy.fingertip(shape, int(thumb)) + (-3, -6, -5), 4
        else:
            place, scatter = _THUMB_TIPS_MM[thumb]
            tip = np.array(place)
        shape[-3:] = tip + self.rng.normal(0, scatter * self._variety, 3)
        return shape

    def begin(self, shape: Floats, aim: Floats) -> None:
        """Be like this from the first frame, before any movement."""
        self._states[0][0, SHAPE], self._states[0][0, AIM] = shape, aim

    def move(
        self,
        seconds: float,
        shape: Floats | None = None,
        aim: ArrayLike | None = None,
        place: ArrayLike | None = None,
    ) -> None:
        """Ease into whatever is given, and keep the rest."""
        target = self.state
        for part, value in ((SHAPE, shape), (AIM, aim), (PLACE, place)):
            if value is not None:
                target[part] = value
        # Fingers, wrist and arm never move quite in step.
        pace = np.exp(self.rng.normal(0, 0.13 * self._variety, len(target)))
        self.play(ease(self.progress(seconds)[:, None] ** pace) * (target - self.state))

    def progress(self, seconds: float) -> Floats:
        """Rises to 1 over the frames of the next movement."""
        frames = max(round(seconds * FPS), 1)
        return np.arange(1, frames + 1) / frames

    def play(self, changes: Floats) -> None:
        """Append frames, given as changes from the present state."""
        self._states.append(self.state + changes)
        self._frames += len(changes)

    def play_channels(self, changes: dict[int, Floats]) -> None:
        frames = np.zeros((len(next(iter(changes.values()))), PLACE.stop))
        for channel, values in changes.items():
            frames[:, channel] = values
        self.play(frames)

    def mark(self, label: str, start: float, due: float | None = None) -> None:
        """Label the time from `start` to now. `due` is when the gesture became plain."""
        self.spans.append(Span(label, start, self.now, due))

    def doubt(self, start: float, *labels: str) -> None:
        self.doubts += [Span(label, start, self.now) for label in labels]

    def joints(self) -> Floats:
        """The whole timeline as canonical joints at `FPS`."""
        states = np.concatenate(self._states)
        states += self._sway(len(states))
        yaw, rise, roll, lean = np.radians(states[:, AIM]).T[..., None]
        x, y, z = np.eye(3)
        rotations = (
            from_rotation_vectors(lean * z)
            @ from_rotation_vectors(yaw * y)
            @ from_rotation_vectors((rise - np.pi / 2) * x)
            @ from_rotation_vectors(roll * y)
        )
        local = self.anatomy.joints(states[:, SHAPE]) / 1000
        return local @ rotations.transpose(0, 2, 1) + states[:, None, PLACE]

    def _sway(self, frames: int) -> Floats:
        rng, times = self.rng, np.arange(frames)[:, None, None] / FPS
        hertz = rng.uniform(0.5, 1.5, (len(_SWAY), 4)) * (0.15, 0.5, 1.3, 4.0)
        waves = np.sin(2 * np.pi * (times * hertz + rng.random(hertz.shape))) @ (
            1.5,
            0.7,
            0.3,
            0.08,
        )
        return waves * _SWAY * self.between(0, 1.4)
