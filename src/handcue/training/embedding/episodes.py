"""A training batch: groups of gestures, each taken several times, and background movement."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from handcue.hand.motion import MOTION_SHAPE, VELOCITY, Motion
from handcue.hand.rotation import from_rotation_vectors
from handcue.hand.skeleton import Floats
from handcue.training.augment import Augmentation, augment
from handcue.training.batches import Streams
from handcue.training.clips import CLIP_RATE
from handcue.training.embedding import pairs
from handcue.training.embedding.corpus import FAMILY, TAKES, Corpus, Gesture, Take
from handcue.training.embedding.mixtures import mixed, sometimes_backwards
from handcue.training.embedding.rows import TICKS, Row, partner_of, row_of, stretch_of

GROUP = 8
"""Gestures that are told apart from each other."""
BACKGROUND = 8
"""Rows of it in an episode, for each hand."""
Pair = tuple[Row, Row, Motion]
"""The lead, the partner and its offset."""
_SET_WEIGHTS = {"nvgesture": 4, "shrec17": 4, "shrec21": 2, "shrec22": 1.5, "webcam": 2}
_OTHER_SETS_WEIGHT = 0.7
_DISGUISED_SHARE = 0.3
_MIXED_SHARE = 0.6  # of the groups of signs
_ONE_DESK_SHARE = 0.3  # of episodes, whose takes differ little, as a user's own examples do
_REPEATED_SHARE = 0.4  # of takes, which follow the same gesture


class Episode(NamedTuple):
    """Rows are one-handed takes, two-handed takes and background, then the partners of those two.

    Takes are in the order (gesture, take).
    """

    motion: Motion
    offset: Motion
    seen: Motion
    inside: Motion
    """Ones at a take's own ticks."""
    timely: Motion
    """Ones at those at which a match is not too late."""
    aside: Motion
    """Ones at those that are known to be no part of the gesture."""
    groups: NDArray[np.int64]
    teachable: Motion
    """Zero for a gesture that only shows what the others are not."""
    examples: Motion
    """For each gesture and take, the weights of the other takes that teach it."""


@dataclass(frozen=True)
class _Disguise:
    """The same change to every take of a group, which makes new gestures of them."""

    pose: Floats
    path: Floats

    def __call__(self, row: Row) -> Row:
        motion = row.motion @ self.pose.astype(np.float32)
        motion[:, VELOCITY] = row.motion[:, VELOCITY] @ self.path
        return replace(row, motion=motion)


class Episodes:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._augmentation = Augmentation(
            (8, 12, 7), 6, 0.1, webcam_share=0.15, jitter_bank=corpus.jitter, glitch_share=0.12
        )
        self._at_one_desk = replace(
            self._augmentation,
            view_degrees=(3, 4, 3),
            wrist_degrees=3,
            bend=0.03,
            webcam_share=0.03,
        )
        self._sets = [name for name, own in corpus.one_handed.items() if name != "wlasl" and own]
        weights = np.array([_SET_WEIGHTS.get(name, _OTHER_SETS_WEIGHT) for name in self._sets])
        self._set_shares = weights / weights.sum()
        # Background is drawn where the hand is busy, since that is where matches happen.
        speeds = [
            np.abs(np.diff(take.clip.motion[:: CLIP_RATE // 4], axis=0)).mean((1, 2)).clip(max=0.03)
            for take in corpus.background
        ]
        self._first_bins = np.cumsum([0, *map(len, speeds)])
        self._busy = np.concatenate([[], *speeds]).cumsum()

    def draw(self, rng: np.random.Generator) -> Episode:
        alone = self._one_handed(rng)
        both = _some(self._corpus.two_handed, GROUP // 2, rng)
        signs = _rows([sometimes_backwards(sign, rng) for sign in both], rng)
        signed = [(row, *partner_of(take, row)) for take, row in signs]
        families = range((GROUP - len(signs) // TAKES) // FAMILY)
        made_up = [pair for _ in families for pair in self._two_handed(rng)]
        idle = [self._idle_pair(rng) for _ in range(BACKGROUND)]
        sizes = np.array([*map(len, alone), len(signed), len(made_up)]) // TAKES
        teachable = np.ones(sum(sizes), np.float32)
        teachable[sum(sizes[:-1]) + FAMILY - 1 :: FAMILY] = 0
        rows = [row for group in alone for row in group]
        groups = np.arange(len(sizes)).repeat(sizes)
        return self._packed(rows, signed + made_up + idle, groups, teachable, rng)

    def _one_handed(self, rng: np.random.Generator) -> list[list[Row]]:
        """A group of signs, one from another set, and invented gestures for the rest."""
        signs = self._corpus.one_handed.get("wlasl", [])
        if signs and rng.random() < _MIXED_SHARE:
            signs = mixed(signs + self._corpus.one_handed.get("shrec17", []) * 2, GROUP, rng)
        sets = signs, self._some_set(rng)
        groups = [[row for _, row in _rows(_some(own, GROUP, rng), rng)] for own in sets]
        groups = [
            list(map(_disguise(rng), g)) if rng.random() < _DISGUISED_SHARE else g for g in groups
        ]
        invented = self._invented(3 * GROUP - sum(map(len, groups)) // TAKES, rng)
        return [*groups, [row for _, row in _rows(invented, rng)]]

    def _two_handed(self, rng: np.random.Generator) -> Iterator[Pair]:
        """A family: a gesture with the hands placed in two ways, another, and the first's half."""
        two = _some(self._some_set(rng), 2, rng) if rng.random() < 0.3 else self._invented(2, rng)
        first, second = pairs.relations(2, two[1][0], rng)
        for gesture, relation in ((two[0], first), (two[0], second), (two[1], first)):
            yield from (
                (row, *pairs.partnered(row, relation, rng)) for _, row in _rows([gesture], rng)
            )
        for _, row in _rows(two[:1], rng):
            yield row, *pairs.alone(row, self._background(rng)[1], rng)

    def _idle_pair(self, rng: np.random.Generator) -> Pair:
        take, row = self._background(rng)
        if take.partner:
            return row, *partner_of(take, row)
        return row, *pairs.alone(row, self._background(rng)[1], rng)

    def _some_set(self, rng: np.random.Generator) -> list[Gesture]:
        return self._corpus.one_handed[rng.choice(self._sets, p=self._set_shares)]

    def _invented(self, count: int, rng: np.random.Generator) -> list[Gesture]:
        chosen = rng.integers(len(self._corpus.invented), size=count // FAMILY + 1)
        return [gesture for index in chosen for gesture in self._corpus.invented[index]][:count]

    def _background(self, rng: np.random.Generator) -> tuple[Take, Row]:
        if len(self._busy) and rng.random() < 0.8:
            place = int(np.searchsorted(self._busy, rng.random() * self._busy[-1]))
            index = int(np.searchsorted(self._first_bins, place, "right")) - 1
            take = self._corpus.background[index]
            start = max((place - self._first_bins[index]) / 4 - rng.uniform(1, 4), 0)
        else:
            take = self._corpus.idle[rng.integers(len(self._corpus.idle))]
            start = rng.uniform(0, take.clip.duration - 5)
        return take, stretch_of(take, start, rng)

    def _packed(
        self,
        rows: list[Row],
        partners: list[Pair],
        groups: NDArray[np.int64],
        teachable: Motion,
        rng: np.random.Generator,
    ) -> Episode:
        rows = rows + [pair[0] for pair in partners] + [pair[1] for pair in partners]
        motion = np.zeros((len(rows), TICKS, *MOTION_SHAPE), np.float32)
        absent, offset = np.ones((len(rows), TICKS), bool), np.zeros((len(partners), TICKS, 3))
        inside, timely, aside = np.zeros((3, len(rows), TICKS), np.float32)
        for index, row in enumerate(rows):
            motion[index, : len(row.motion)], absent[index, : len(row.motion)] = (
                row.motion,
                row.absent,
            )
            inside[index, row.first : len(row.motion)] = 1
            timely[index, row.first : min(max(row.due, row.first + 6), len(row.motion))] = 1
            if row.early is not None:
                aside[index] = inside[index] - timely[index]
                aside[index, row.first : row.early] = 1
        for index, (*_, own) in enumerate(partners):
            offset[index, : len(own)] = own
        # A camera gives no depth between hands.
        offset *= np.exp(rng.normal(0, 0.15, (len(offset), 1, 3)))
        offset[..., 2] *= rng.random((len(offset), 1)) < 0.6
        offset[absent[-len(offset) :]] = 0
        age = np.broadcast_to(np.arange(TICKS), absent.shape)
        far = np.zeros((len(rows), 1, 1), np.float32)
        streams = Streams(motion, far, age, absent, needs_depth=np.zeros(len(rows), bool))
        counts = rng.choice((1, 2, 3, 3), (len(groups), 1, 1))
        lags = (np.arange(TAKES) - np.arange(TAKES)[:, None]) % TAKES
        changes = self._at_one_desk if rng.random() < _ONE_DESK_SHARE else self._augmentation
        return Episode(
            augment(streams, changes, rng),
            offset.astype(np.float32),
            (~absent).astype(np.float32),
            inside,
            timely,
            aside,
            groups,
            teachable,
            (((lags > 0) & (lags <= counts)) / counts).astype(np.float32),
        )


def _some(gestures: list[Gesture], count: int, rng: np.random.Generator) -> list[Gesture]:
    return [gestures[index] for index in rng.permutation(len(gestures))[:count]]


def _rows(group: list[Gesture], rng: np.random.Generator) -> list[tuple[Take, Row]]:
    """Now and then all by one person, whose gestures differ in nothing but the gesture."""
    takes: list[Take] = []
    person = group[0][rng.integers(len(group[0]))].person if group and rng.random() < 0.4 else None
    for gesture in group:
        order = rng.permutation(len(gesture))
        if person:
            order = order[np.argsort([gesture[i].person != person for i in order], kind="stable")]
        takes += [gesture[index] for index in order[:TAKES]]
    numbers = np.arange(len(takes))
    again = numbers - numbers % TAKES + rng.integers(TAKES, size=len(takes))
    before = np.where(rng.random(len(takes)) < _REPEATED_SHARE, again, rng.permutation(numbers))
    return [(take, row_of(take, takes[n], rng)) for take, n in zip(takes, before, strict=True)]


def _disguise(rng: np.random.Generator) -> _Disguise:
    about_sight = from_rotation_vectors(np.array([0, 0, rng.choice((-1, 0, 0, 1)) * np.pi / 2]))
    pose = about_sight @ from_rotation_vectors(rng.normal(0, (0.4, 0.7, 0.3)))
    return _Disguise(pose, about_sight * rng.choice((-1, 1, 1), 3))
