"""Choosing among the matches of taught movements as a stream goes by."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from handcue.gestures.taught.dtw import Templates
from handcue.gestures.taught.features import CHANGE, extent
from handcue.gestures.taught.learning import Learned
from handcue.hand.motion import Motion
from handcue.hand.palm import unit
from handcue.hand.skeleton import Floats

# All in ticks.
_WAIT = 3  # for a better match, before the best so far is announced
_REST = 3
_RETURN, _QUICK_RETURN = 40, 12  # in which the way back may begin, if examples show one or not
_LONGEST_WAIT, _LONGEST_MATCH = 30, 240
_MARGIN, _DIRECT = 0.15, 0.25
_SMALLEST = 0.5  # of an example's extent


@dataclass(frozen=True)
class Match:
    template: int
    first: int
    last: int
    distance: float


def _way(template: Motion) -> Floats:
    """Where a movement leads. A wave or a circle leads nowhere, so nothing is its way back."""
    change = template[:, CHANGE]
    net = change.sum(0)
    return unit(net) * (np.linalg.norm(net) > _DIRECT * np.linalg.norm(change, axis=1).sum())


class Movements:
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
        ways = np.array([_way(template) for _, _, template in own])
        self._undoes = (ways @ ways.T < -0.2) & np.not_equal.outer(self.labels, self.labels)
        self._extents = [extent(template) for _, _, template in own]
        self._return_ticks = [
            _RETURN if gesture.returns else _QUICK_RETURN for _, gesture, _ in own
        ]
        self.reset()

    def reset(self) -> None:
        self._paths, self.costs = self._templates.unmatched(), np.full(len(self.labels), np.inf)
        self._recent: deque[Motion] = deque(maxlen=_LONGEST_MATCH)
        self._best: Match | None = None
        self._last: Match | None = None
        self._returned_at: int | None = None

    def ratios(self) -> Floats:
        return self.costs / self._limits

    def step(self, features: Motion, tick: int) -> Match | None:
        templates, paths = self._templates, self._paths
        templates.step(paths, templates.costs(features), tick)
        self._recent.append(features)
        ends = paths.take(templates.ends)
        self.costs = ends.real
        for template in (self.costs < self._limits).nonzero()[0].tolist():
            distance = self.costs[template] / self._efforts[template]
            self._consider(Match(template, int(ends[template].imag), tick, float(distance)))
        best = self._best
        if best and tick - best.last >= _WAIT and not self._may_grow(best, tick):
            return self.decide()
        return None

    def decide(self) -> Match | None:
        best, self._best = self._best, None
        if best:
            self._last, self._returned_at = best, None
        return best

    def _consider(self, match: Match) -> None:
        if self._follows_on(match) or (self._best and not self._beats(match, self._best)):
            return
        ticks = np.array(list(self._recent)[match.first - match.last - 1 :])
        if extent(ticks) >= _SMALLEST * self._extents[match.template]:
            self._best = match

    def _follows_on(self, match: Match) -> bool:
        """Whether it is more of the last gesture, or the way back from it."""
        if not (last := self._last):
            return False
        if match.first <= last.last + _REST:
            same = self.labels[match.template] == self.labels[last.template]
            # Against the best so far, or a match that lingers on an idle hand would never end.
            if same and match.distance < 1.2 * last.distance:
                self._last = replace(
                    last, last=match.last, distance=min(match.distance, last.distance)
                )
            return True
        until = last.last + self._return_ticks[last.template]
        in_time = match.first <= min(until, self._returned_at or until)
        if returning := bool(in_time and self._undoes[last.template, match.template]):
            self._returned_at = self._returned_at or match.last + _WAIT
        return returning

    def _beats(self, match: Match, best: Match) -> bool:
        """A match that explains much more of the movement may be a little less exact."""
        share = self._efforts[match.template] / self._efforts[best.template]
        allowance = _MARGIN if share > 1.6 else -_MARGIN if share < 1 / 1.6 else 0
        return match.first < best.last and bool(match.distance < best.distance + allowance)

    def _may_grow(self, best: Match, tick: int) -> bool:
        """Whether this could be the opening of a longer gesture, as a swipe is of a zigzag."""
        paths, efforts = self._paths, self._templates.efforts
        ahead = efforts > self._efforts[best.template] + 0.35 * (tick - best.last)
        fitting = paths.real < np.minimum(self._cell_limits, (best.distance + _MARGIN) * efforts)
        other = self._owners != self._owners[self._templates.ends[best.template]]
        rivals = ahead & fitting & other & self._unfinished & (paths.imag <= best.first + 2)
        return tick - best.last < _LONGEST_WAIT and bool(rivals.any())
