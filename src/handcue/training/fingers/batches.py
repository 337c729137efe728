"""Batches of ticks for finger models, with the changes that ours learns from."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from handcue.fingers import features as layout
from handcue.fingers.curves import averaged, sampled
from handcue.fingers.features import BodyFeatures
from handcue.fingers.guess import WINDOW_S
from handcue.formats.bodies.collection import MocapClip
from handcue.hand.angles import HIGHEST, LOWEST
from handcue.hand.finger_pose import BENDS, ON_HINGES
from handcue.hand.rotation import from_rotation_vectors
from handcue.hand.skeleton import Floats
from handcue.training.fingers.variation import unrest_of

RATE = 30
_OTHER_ARM = slice(layout.POINTS.start + 9, layout.POINTS.start + 18)
_RIG_BATCH, _CAMERA_BATCH = (48, 40), (96, 20)  # rows, ticks
_KEYED_STRENGTH, _KEYED_SWING, _LOOPED_S = 1.0, 0.25, 4
_HELD_SHARE, _HELD_SPEED = 0.04, 0.15
_FIST, _FIST_WEIGHT = np.radians(200), 5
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
            hands[-1][..., layout.UNREST] = unrest_of(hands[-1], RATE, take.track.filmed)
            if take.name and view.loops():  # or its brevity alone would give it away
                rows = np.arange(max(_LOOPED_S * RATE, len(ticks))) % max(len(ticks) - 1, 1)
                inputs[-1], hands[-1] = inputs[-1][rows], hands[-1][rows]
        self.inputs, self.hands = np.concatenate(inputs), np.concatenate(hands)
        self.takes = list(zip(takes, hands, strict=True))
        lengths = [len(part) for part in inputs]
        self.hinged = np.repeat([take.track.hinged for take in takes], lengths)
        self.keyed = np.repeat([take.name is not None for take in takes], lengths)
        stops = np.cumsum(lengths)
        self._first = np.repeat(stops - lengths, lengths)
        self._last = np.repeat(stops - 1, lengths)
        # Fists are rare, and plain to see when they are missing.
        fists = (self.hands[..., layout.POSE[1:, BENDS]].sum(-1) > _FIST).all((1, 2))
        weights = np.where(fists & self.keyed, _FIST_WEIGHT, 1.0)
        # People with little data count for more, so that a minute of one is not drowned.
        people = np.repeat(np.unique([t.person for t in takes], return_inverse=True)[1], lengths)
        weights *= np.bincount(people, weights)[people] ** -0.8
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
    speeds[rng.random(count) < _HELD_SHARE * (not for_cameras)] = 0  # as an animator holds a pose
    rows, sides, inside = ticks.windows(count, (np.arange(length) - length / 2) * speeds, rng)
    body, hands = ticks.inputs[rows, sides[:, None]], ticks.hands[rows, sides[:, None]]
    hands[~inside] = np.nan
    hands[..., layout.UNREST.stop - 1] += np.log(np.abs(speeds * rate / RATE).clip(_HELD_SPEED))
    filmed, known = body[:, 0, layout.FILMED.start] > 0, np.isfinite(hands[..., 0])
    # With a stranger's other arm, a row cannot be recognised by it and answered from memory.
    donors = rng.permutation(count)
    swapped = (rng.random(count) < 0.3) & (filmed == filmed[donors])
    body[swapped, :, _OTHER_ARM] = body[donors[swapped], :, _OTHER_ARM]
    _vary(body, hands, filmed, ticks.keyed[rows[:, 0]], rng)
    body[~filmed & (rng.random(count) < 0.25), :, layout.PALM] = 0
    weights = known * 1.0
    weights[:, -1] *= 2  # live use asks only for the last tick
    angles = hands[..., layout.ANGLES]
    angles[(angles < LOWEST.ravel() - _MARGIN) | (angles > HIGHEST.ravel() + _MARGIN)] = np.nan
    hinged, off_hinges = ticks.hinged[rows[:, 0]], layout.POSE[~ON_HINGES]
    unknown = np.ix_(hinged, range(length), off_hinges)
    hands[unknown] = np.nan
    return tuple(part.astype(np.float32) for part in (body, hands, weights, inside))


def _vary(
    body: Floats,
    hands: Floats,
    filmed: NDArray[np.bool_],
    keyed: NDArray[np.bool_],
    rng: np.random.Generator,
) -> None:
    """Other builds, postures and cameras, in place. Half the rows get little of it."""
    count, length, _ = body.shape
    strength = 0.7 * rng.random((count, 1, 1)) ** 2
    # Or a punch would close only the fists of the character that it was keyed for.
    strength[keyed] = _KEYED_STRENGTH
    points = body[..., layout.POINTS].reshape(count, length, 7, 3)
    for shoulder, arm in ((0, slice(1, 3)), (3, slice(4, 6))):
        swings = from_rotation_vectors(rng.normal(0, _KEYED_SWING, (keyed.sum(), 1, 3)))
        pivots = points[keyed, :, shoulder, None]
        points[keyed, :, arm] = pivots + (points[keyed, :, arm] - pivots) @ swings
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
        rng.normal(0, 0.25, (count, 3))
        * (rng.random(count) + 1.5 * keyed)[:, None]
        * ~filmed[:, None]
    )
    x, y = np.split(body[..., layout.PALM], 2, -1)
    palms = bends[:, None, :2].astype(np.float32) @ np.stack([x, y, np.cross(x, y)], -2)
    body[..., layout.PALM] = palms.reshape(count, length, -1)
    body[rng.random(count) < 0.15, :, layout.IS_LEFT] = rng.integers(2)
