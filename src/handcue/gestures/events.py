"""The graph's `gestures` as events on the caller's clock."""

import math
from collections.abc import Sequence

import numpy as np

from handcue.hand.event import Event
from handcue.hand.motion import Motion
from handcue.hand.skeleton import Hand


class EventMaker:
    """One hand's. `tick` is the time of the outputs, and no gesture goes past `last_seen`."""

    def __init__(self, labels: Sequence[str], hand: Hand, rate: float) -> None:
        self._labels, self._hand, self._rate = labels, hand, rate
        self._starts: dict[int, float] = {}

    def changed(
        self, gestures: Motion, tick: float, now: float, last_seen: float = math.inf
    ) -> list[Event]:
        columns = np.flatnonzero(gestures[0]).tolist()
        return [self._event(column, gestures, tick, now, last_seen) for column in columns]

    def close(
        self, gestures: Motion, tick: float, now: float, last_seen: float = math.inf
    ) -> list[Event]:
        return [self._event(column, gestures, tick, now, last_seen) for column in [*self._starts]]

    def _event(
        self, column: int, gestures: Motion, tick: float, now: float, last_seen: float
    ) -> Event:
        label, (_, began, ended, confidence) = self._labels[column], gestures[:, column].tolist()
        start, end = (min(tick + ticks / self._rate, last_seen) for ticks in (began, ended))
        if column not in self._starts:
            self._starts[column] = start
            return Event(label, "start", self._hand, start, None, now, confidence)
        start = self._starts.pop(column)
        return Event(label, "end", self._hand, start, max(start, end), now, confidence)
