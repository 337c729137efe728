"""Batches of ticks for finger models, with the changes that ours learns from."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from handcue.fingers import features as layout
from handcue.fingers.curves import averaged, sampled
from handcue.fingers.features import BodyFeatures
from handcue.fingers.guess import WINDOW_S
from handcue.formats.bodies.collection import MocapClip
from handcue.hand.angles import HIGHEST, LOWEST
from handcue.hand.rotation import from_rotation_vectors
from handcue.hand.skeleton import Floats

RATE = 30
_OTHER_ARM = slice(layout.POINTS.start + 9, layout.POINTS.start + 18)
_RIG_BATCH, _CAMERA_BATCH = (48, 40), (96, 20)  # rows, ticks
_MARGIN = np.radians(25)  # a filmed finger beyond the limits by this much is mistracked


class Ticks:
    """Every take at one rate, end to end."""

    def __init__(self, takes: Sequence[MocapClip], images: Sequence[Floats] | None = None) -> None:
        inputs, hands = [], []
        for index, take in enumerate(takes):
            view, times = BodyFeatures(take.track), take.track.times
            ticks = np.arange(times[0], times[-1] + 1e-6, 1 / RATE)
            inputs.append(averaged(view.body_inputs(), times, ticks, WINDOW_S))
            if images:
                inputs[-1] = np.concatenate([inputs[-1], sampled(images[index], times, ticks)], -1)
            nearest = np.interp(ticks, times, range(len(times))).round().astype(np.intp)
            hands.append(np.where(view.present[..., None], view.hands(), np.nan)[nearest])
        self.inputs, self.hands = np.concatenate(inputs), np.concatenate(hands)
        lengths = [len(part) for part in inputs]
        stops = np.cumsum(lengths)
        self._first = np.repeat(stops - lengths, lengths)
        self._last = np.repeat(stops - 1, lengths)
        # People with little data count for more, so that a minute of one is not drowned.
        totals = Counter[str]()
        for take, length in zip(takes, lengths, strict=True):
            totals[take.person] += length
        weights = np.repeat([totals[take.person] ** -0.5 for take in takes], lengths)
        self._chances = np.cumsum(weights[:, None] * np.isfinite(self.hands[..., 0]))

    def windows(
        self, count: int, offsets: Floats, rng: np.random.Generator
    ) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.bool_]]:
        """Rows around ticks with a hand, that hand's side, and which rows lie within the take."""
        anchors, sides = np.divmod(
            self._chances.searchsorted(rng.random(count) * self._chances[-1]), 2
        )
        wanted = anchors[:, None] + np.rint(offsets).astype(np.intp)
        rows = wanted.clip(self._first[anchors, None], self._last[anchors, None])
        return rows, sides, rows == wanted


def own_batch(
    ticks: Ticks, rate: float, for_cameras: bool, rng: np.random.Generator
) -> tuple[Floats, ...]:
    """Inputs, true hands, the weight of each tick's error, and which ticks are in the take."""
    count, length = _CAMERA_BATCH if for_cameras else _RIG_BATCH
    speeds = np.exp(rng.uniform(-0.25, 0.25, (count, 1))) * RATE / rate
    speeds[rng.random(count) < 0.3] *= -1  # played backwards
    rows, sides, inside = ticks.windows(count, (np.arange(length) - length / 2) * speeds, rng)
    body, hands = ticks.inputs[rows, sides[:, None]], ticks.hands[rows, sides[:, None]]
    hands[~inside] = np.nan
    filmed, known = body[:, 0, layout.FILMED.start] > 0, np.isfinite(hands[..., 0])
    # With a stranger's other arm, a row cannot be recognised by it and answered from memory.
    donors = rng.permutation(count)
    swapped = (rng.random(count) < 0.3) & (filmed == filmed[donors])
    body[swapped, :, _OTHER_ARM] = body[donors[swapped], :, _OTHER_ARM]
    _vary(body, hands, filmed, rng)
    body[~filmed & (rng.random(count) < 0.25), :, layout.PALM] = 0
    weights = known * 1.0
    weights[:, -1] *= 2  # live use asks only for the last tick
    angles = hands[..., layout.ANGLES]
    angles[(angles < LOWEST.ravel() - _MARGIN) | (angles > HIGHEST.ravel() + _MARGIN)] = np.nan
    return tuple(part.astype(np.float32) for part in (body, hands, weights, inside))


def _vary(body: Floats, hands: Floats, filmed: NDArray[np.bool_], rng: np.random.Generator) -> None:
    """Other builds, postures and cameras, in place. Half the rows get little of it."""
    count, length, _ = body.shape
    strength = 0.7 * rng.random((count, 1, 1)) ** 2
    points = body[..., layout.POINTS].reshape(count, length, 7, 3)
    rotations = from_rotation_vectors(
        rng.normal(0, (0.1, 0.15, 0.06), (count, 3)) * strength[:, 0]
    ).astype(np.float32)
    warps = rotations * np.exp(rng.normal(0, 0.1, (count, 1, 3)) * strength)
    warps[filmed, :, 2] += (rng.normal(0, (0.5, 0.4, 0.3), (count, 3)) * strength[:, 0])[filmed]
    shifts = rng.normal(0, 0.04, (count, 1, 7, 3)) * strength[..., None]
    # A rig's shoulders and pelvis lie wherever its maker put them.
    shifts[~filmed, :, :3, 0] += rng.normal(0, 0.04, (count, 1, 1))[~filmed]
    shifts[~filmed, :, 6] += rng.normal(0, 0.12, (count, 1, 3))[~filmed] * (0.2, 1, 0.3)
    body[..., layout.POINTS] = (points @ warps[:, None] + shifts).reshape(count, length, -1)
    for array, part in ((body, layout.PALM), (hands, layout.ROTATION)):
        axes = array[..., part].reshape(count, -1, 3) @ rotations
        array[..., part] = axes.reshape(count, length, -1)
    # Many a rig's wrist is bent by a fixed angle that its performer's was not.
    bends = from_rotation_vectors(
        rng.normal(0, 0.25, (count, 3)) * rng.random((count, 1)) * ~filmed[:, None]
    )
    x, y = np.split(body[..., layout.PALM], 2, -1)
    palms = bends[:, None, :2].astype(np.float32) @ np.stack([x, y, np.cross(x, y)], -2)
    body[..., layout.PALM] = palms.reshape(count, length, -1)
    body[rng.random(count) < 0.15, :, layout.IS_LEFT] = rng.integers(2)
