"""A training batch: groups of gestures, each taken several times, and background movement."""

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
from handcue.training.embedding.corpus import TAKES, Corpus, Gesture, Take
from handcue.training.embedding.rows import TICKS, Row, partner_of, row_of, stretch_of

GROUP = 8
"""Gestures that are told apart from each other."""
ONE_HANDED, TWO_HANDED, BACKGROUND = 3 * GROUP, GROUP, 8
_SET_WEIGHTS = {"nvgesture": 4, "shrec17": 4, "shrec21": 2, "shrec22": 1.5, "webcam": 2}
_OTHER_SETS_WEIGHT = 0.7
_DISGUISED_SHARE = 0.3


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
        corpus, rows, groups = self._corpus, list[Row](), list[int]()
        signs = corpus.one_handed.get("wlasl", [])
        other = corpus.one_handed[rng.choice(self._sets, p=self._set_shares)]
        chosen = [_some(signs, GROUP, rng), _some(other, GROUP, rng)]
        chosen.append(self._invented(ONE_HANDED - sum(map(len, chosen)), rng))
        for number, group in enumerate(chosen):
            own = [row for _, row in _rows(group, rng)]
            disguised = number < len(chosen) - 1 and rng.random() < _DISGUISED_SHARE
            rows += map(_disguise(rng), own) if disguised else own
            groups += [number] * len(group)

        signed = _rows(_some(corpus.two_handed, GROUP // 2, rng), rng)
        rows += [row for _, row in signed]
        partners = [partner_of(*pair) for pair in signed]
        groups += [len(chosen)] * (len(signed) // TAKES)
        teachable = [1] * len(groups)
        while len(groups) < ONE_HANDED + TWO_HANDED:
            source = corpus.one_handed[rng.choice(self._sets, p=self._set_shares)]
            two = _some(source, 2, rng) if rng.random() < 0.3 else self._invented(2, rng)
            near, far = pairs.relations(2, two[1][0], rng)
            for gesture, relation in ((0, near), (0, far), (1, near), (0, None)):
                for _, row in _rows([two[gesture]], rng):
                    rows.append(row)
                    partners.append(
                        pairs.partnered(row, relation, rng)
                        if relation
                        else pairs.alone(row, self._background(rng)[1], rng)
                    )
                groups.append(len(chosen) + 1)
                teachable.append(relation is not None)
        for take, row in (self._background(rng) for _ in range(BACKGROUND)):
            rows.append(row)
            idle = None if take.partner else self._background(rng)[1]
            partners.append(pairs.alone(row, idle, rng) if idle else partner_of(take, row))
        return self._packed(rows, partners, groups, teachable, rng)

    def _invented(self, count: int, rng: np.random.Generator) -> list[Gesture]:
        families = self._corpus.invented
        return [g for i in rng.integers(len(families), size=count // 4 + 1) for g in families[i]][
            :count
        ]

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
        partners: list[tuple[Row, Motion]],
        groups: list[int],
        teachable: list[int],
        rng: np.random.Generator,
    ) -> Episode:
        rows = rows + [row for row, _ in partners]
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
        for index, (_, own) in enumerate(partners):
            offset[index, : len(own)] = own
        # A camera gives no depth between hands.
        offset *= np.exp(rng.normal(0, 0.15, (len(offset), 1, 3)))
        offset[..., 2] *= rng.random((len(offset), 1)) < 0.6
        offset[absent[-len(offset) :]] = 0
        age = np.broadcast_to(np.arange(TICKS), absent.shape)
        streams = Streams(motion, np.zeros((len(rows), 1, 1), np.float32), age, absent)
        counts = rng.choice((1, 2, 3, 3), (len(groups), 1, 1))
        lags = (np.arange(TAKES) - np.arange(TAKES)[:, None]) % TAKES
        return Episode(
            augment(streams, self._augmentation, rng),
            offset.astype(np.float32),
            (~absent).astype(np.float32),
            inside,
            timely,
            aside,
            np.array(groups),
            np.array(teachable, np.float32),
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
    return [(take, row_of(take, takes[rng.integers(len(takes))], rng)) for take in takes]


def _disguise(rng: np.random.Generator) -> _Disguise:
    about_sight = from_rotation_vectors(np.array([0, 0, rng.choice((-1, 0, 0, 1)) * np.pi / 2]))
    pose = about_sight @ from_rotation_vectors(rng.normal(0, (0.4, 0.7, 0.3)))
    return _Disguise(pose, about_sight * rng.choice((-1, 1, 1), 3))
