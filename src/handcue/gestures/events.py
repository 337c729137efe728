"""The graph's `gestures` as events on the caller's clock."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from handcue.hand.event import Event, Hands
from handcue.hand.motion import Motion
from handcue.hand.skeleton import Hand


class EventMaker:
    """One hand's. `tick` is the time of the outputs, and no gesture goes past `last_seen`."""

    def __init__(
        self, labels: Sequence[str], hand: Hand, rate: float, both: Collection[str] = ()
    ) -> None:
        self.labels, self._hand, self._rate, self._both = labels, hand, rate, both
        self.starts: dict[int, float] = {}
        """Those of the open gestures, by column."""

    def changed(
        self, gestures: Motion, tick: float, now: float, last_seen: float = math.inf
    ) -> list[Event]:
        columns = np.flatnonzero(gestures[0]).tolist()
        return [self._event(column, gestures, tick, now, last_seen) for column in columns]

    def close(
        self,
        gestures: Motion,
        tick: float,
        now: float,
        last_seen: float = math.inf,
        sparing: Collection[int] = (),
    ) -> list[Event]:
        columns = [column for column in self.starts if column not in sparing]
        return [self._event(column, gestures, tick, now, last_seen) for column in columns]

    def _event(
        self, column: int, gestures: Motion, tick: float, now: float, last_seen: float
    ) -> Event:
        label, (_, began, ended, confidence) = self.labels[column], gestures[:, column].tolist()
        start, end = (min(tick + ticks / self._rate, last_seen) for ticks in (began, ended))
        hand: Hands = "both" if label in self._both else self._hand
        if column not in self.starts:
            self.starts[column] = start
            return Event(label, "start", hand, start, None, now, confidence)
        start = self.starts.pop(column)
        return Event(label, "end", hand, start, max(start, end), now, confidence)
