"""Taught gestures in one hand's stream, as the same events that the network gives."""

import math
from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from handcue.gestures.motion import Motion
from handcue.gestures.taught.features import CHANGE, RATE, Features, extent
from handcue.gestures.taught.learning import Learned, pose_distances
from handcue.gestures.taught.warping import Templates
from handcue.hand.angles import unit
from handcue.hand.event import Event
from handcue.hand.skeleton import Floats, Hand

# All in ticks.
_WAIT = 3  # for a better match, before the best so far is announced
_REST = 3
_RETURN, _QUICK_RETURN = 40, 12  # in which the way back may begin, if examples show one or not
_LONGEST_WAIT, _LONGEST_MATCH = 30, 240
_MARGIN = 0.15
_SMALLEST = 0.5  # of an example's extent
_RELEASE, _RELEASE_TICKS = 1.6, 4


@dataclass(frozen=True)
class _Match:
    template: int
    first: int
    last: int
    distance: float


class _Movements:
    """Gives the best of overlapping matches, and lets the hand come back unremarked."""

    def __init__(self, gestures: Mapping[str, Learned]) -> None:
        own = [(name, g, t) for name, g in gestures.items() for t in g.templates()]
        self.labels = [name for name, _, _ in own]
        self._templates = templates = Templates([template for _, _, template in own])
        self.thresholds = np.array([gesture.threshold for _, gesture, _ in own])
        self._efforts = templates.efforts[templates.ends]
        self._limits = self.thresholds * self._efforts
        self._cell_limits = np.repeat(self.thresholds, templates.lengths + 2) * templates.efforts
        self._owners = np.repeat(
            [list(gestures).index(n) for n in self.labels], templates.lengths + 2
        )
        self._unfinished = np.ones(len(templates.efforts), bool)
        self._unfinished[[*templates.ends, *templates.ends - 1]] = False
        ways = unit(np.array([template[:, CHANGE].sum(0) for _, _, template in own]))
        self._undoes = ways @ ways.T < -0.2
        self._extents = [extent(template) for _, _, template in own]
        self._return_ticks = [
            _RETURN if gesture.returns else _QUICK_RETURN for _, gesture, _ in own
        ]
        self.reset()

    def reset(self) -> None:
        self._paths, self.costs = self._templates.unmatched(), np.full(len(self.labels), np.inf)
        self._recent: deque[Motion] = deque(maxlen=_LONGEST_MATCH)
        self._best: _Match | None = None
        self._last: _Match | None = None
        self._returned_at: int | None = None

    def ratios(self) -> Floats:
        return self.costs / self._limits

    def step(self, features: Motion, tick: int) -> _Match | None:
        templates, paths = self._templates, self._paths
        templates.step(paths, templates.costs(features), tick)
        self._recent.append(features)
        ends = paths.take(templates.ends)
        self.costs = ends.real
        for template in (self.costs < self._limits).nonzero()[0].tolist():
            distance = self.costs[template] / self._efforts[template]
            self._consider(_Match(template, int(ends[template].imag), tick, float(distance)))
        best = self._best
        if best and tick - best.last >= _WAIT and not self._may_grow(best, tick):
            return self.decide()
        return None

    def decide(self) -> _Match | None:
        best, self._best = self._best, None
        if best:
            self._last, self._returned_at = best, None
        return best

    def _consider(self, match: _Match) -> None:
        if self._follows_on(match) or (self._best and not self._beats(match, self._best)):
            return
        ticks = np.array(list(self._recent)[match.first - match.last - 1 :])
        if extent(ticks) >= _SMALLEST * self._extents[match.template]:
            self._best = match

    def _follows_on(self, match: _Match) -> bool:
        """Whether it is more of the last gesture, or the way back from it."""
        if not (last := self._last):
            return False
        if match.first <= last.last + _REST:
            same = self.labels[match.template] == self.labels[last.template]
            if same and match.distance < 1.2 * last.distance:
                self._last = replace(last, last=match.last)
            return True
        until = last.last + self._return_ticks[last.template]
        in_time = match.first <= min(until, self._returned_at or until)
        if returning := bool(in_time and self._undoes[last.template, match.template]):
            self._returned_at = self._returned_at or match.last + _WAIT
        return returning

    def _beats(self, match: _Match, best: _Match) -> bool:
        """A match that explains much more of the movement may be a little less exact."""
        share = self._efforts[match.template] / self._efforts[best.template]
        allowance = _MARGIN if share > 1.6 else -_MARGIN if share < 1 / 1.6 else 0
        return match.first < best.last and bool(match.distance < best.distance + allowance)

    def _may_grow(self, best: _Match, tick: int) -> bool:
        """Whether this could be the opening of a longer gesture, as a swipe is of a zigzag."""
        paths, efforts = self._paths, self._templates.efforts
        ahead = efforts > self._efforts[best.template] + 0.35 * (tick - best.last)
        fitting = paths.real < np.minimum(self._cell_limits, (best.distance + _MARGIN) * efforts)
        other = self._owners != self._owners[self._templates.ends[best.template]]
        rivals = ahead & fitting & other & self._unfinished & (paths.imag <= best.first + 2)
        return tick - best.last < _LONGEST_WAIT and bool(rivals.any())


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
        self._movements = _Movements(moving) if moving else None
        self._poses = [(name, g) for name, g in gestures.items() if g.hold for _ in g.samples]
        if self._poses:
            self._shapes = np.concatenate(
                [t for g in gestures.values() if g.hold for t in g.templates()]
            )
        self._labels, self._hand = set(labels), hand
        self._open: Event | None = None
        self._restart()

    def spot(
        self, motion: Motion, ticks: list[float], frames: list[int], times: list[float]
    ) -> list[tuple[int, Event]]:
        """As `Decoder.decode`."""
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

    def _movement_events(self, match: _Match, now: float) -> list[Event]:
        assert self._movements is not None
        confidence = _confidence(match.distance / self._movements.thresholds[match.template])
        label, start = (
            self._movements.labels[match.template],
            self._time(max(match.first - 1, 0), now),
        )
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
