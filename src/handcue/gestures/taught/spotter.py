"""Taught gestures in one hand's stream, as the same events that the network gives."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from handcue.gestures.taught.features import RATE, Features
from handcue.gestures.taught.learning import Learned, pose_distances
from handcue.gestures.taught.movements import Match, Movements
from handcue.hand.event import Event
from handcue.hand.motion import Motion
from handcue.hand.skeleton import Hand

_RELEASE, _RELEASE_TICKS = 1.6, 4  # a pose ends after so many ticks so far past its threshold


class TaughtSpotter:
    def __init__(
        self,
        gestures: Mapping[str, Learned],
        labels: Collection[str],
        hand: Hand,
        sensitivity: float,
    ) -> None:
        """Every gesture competes, but only `labels` fire, so leaving one out changes no other."""
        scale = math.exp(0.8 * (sensitivity - 0.5))
        gestures = {name: replace(g, threshold=g.threshold * scale) for name, g in gestures.items()}
        moving = {name: gesture for name, gesture in gestures.items() if not gesture.hold}
        self._movements = Movements(moving) if moving else None
        self._poses = [(name, g) for name, g in gestures.items() if g.hold for _ in g.samples]
        if self._poses:
            self._shapes = np.concatenate(
                [t for g in gestures.values() if g.hold for t in g.templates()]
            )
        self._labels, self._hand = set(labels), hand
        self._open: Event | None = None
        self._restart()

    def spot(
        self, motion: Motion, ticks: list[float], frames: list[int], times: Sequence[float]
    ) -> list[tuple[int, Event]]:
        """Events, each with its row. Tick `i` became known at `times[frames[i]]`."""
        features, events = self._features.feed(motion), []
        if self._poses:
            self._apart = pose_distances(features, self._shapes)
        if not self._tick:
            self._origin = ticks[0]
        for index, frame in enumerate(frames):
            caused = self._follow_pose(self._apart[index], times[frame]) if self._poses else []
            if self._movements and (match := self._movements.step(features[index], self._tick)):
                caused += self._movement_events(match, times[frame])
            events += [(frame, event) for event in caused if event.label in self._labels]
            self._tick += 1
        return events

    def close(self, time: float) -> list[Event]:
        events = self._close_pose(time)
        if self._movements and (match := self._movements.decide()):
            events += self._movement_events(match, time)
        self._restart()
        return [event for event in events if event.label in self._labels]

    def confidences(self) -> dict[str, float]:
        ratios = [
            (name, d / g.threshold)
            for (name, g), d in zip(self._poses, self._apart[-1], strict=True)
        ]
        if self._movements:
            ratios += zip(self._movements.labels, self._movements.ratios(), strict=True)
        ratios.sort(key=lambda pair: -pair[1])
        return {name: _confidence(ratio) for name, ratio in ratios if name in self._labels}

    def _restart(self) -> None:
        self._features, self._apart = Features(), np.full((1, len(self._poses)), np.inf, np.float32)
        self._tick = self._held_since = self._held_until = 0
        self._origin, self._holding = 0.0, ""
        if self._movements:
            self._movements.reset()

    def _time(self, tick: int, now: float) -> float:
        return min(self._origin + tick / RATE, now)

    def _movement_events(self, match: Match, now: float) -> list[Event]:
        assert self._movements is not None
        confidence = _confidence(match.distance / self._movements.thresholds[match.template])
        label = self._movements.labels[match.template]
        start = self._time(max(match.first - 1, 0), now)
        event = Event(label, "start", self._hand, start, None, now, confidence)
        return [event, replace(event, phase="end", end=self._time(match.last, now))]

    def _follow_pose(self, apart: Motion, now: float) -> list[Event]:
        nearest = int(apart.argmin())
        name, gesture = self._poses[nearest]
        ratio = float(apart[nearest]) / gesture.threshold
        if self._open:
            if name == self._open.label and ratio < _RELEASE:
                self._held_until = self._tick
            return self._close_pose(now) if self._tick - self._held_until >= _RELEASE_TICKS else []
        if (held := name if ratio < 1 else "") != self._holding:
            self._holding, self._held_since = held, self._tick
        if not held or self._tick - self._held_since + 1 < gesture.hold:
            return []
        start, self._held_until = self._time(self._held_since, now), self._tick
        self._open = Event(name, "start", self._hand, start, None, now, _confidence(ratio))
        return [self._open]

    def _close_pose(self, now: float) -> list[Event]:
        opened, self._open, self._holding = self._open, None, ""
        end = self._time(self._held_until, now)
        return [replace(opened, phase="end", end=end, time=now)] if opened else []


def _confidence(ratio: float) -> float:
    """A half at the threshold."""
    return 1 / (1 + min(float(ratio), 1e3) ** 4)
