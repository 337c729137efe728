"""Time warping of many templates against a stream, one tick at a time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from handcue.gestures.taught.features import CHANGE, PLACE
from handcue.hand.motion import Motion
from handcue.hand.skeleton import Floats

_LINGERING = 0.6  # the share of its cost that a tick pays to stay on a cell
_OFF_PACE = 0.02  # what it costs to use up no cell, or two
_RESTING_EFFORT = 0.15
_JITTER_PENALTY, _FOCUS = 900, 0.3


def _weights(template: Motion) -> Motion:
    """A feature counts for more where the gesture moves it, and for less where it jitters."""
    padded = np.pad(template, ((1, 1), (0, 0)), "edge")
    jitter = np.square(template - np.median([padded[:-2], template, padded[2:]], 0)).mean(0)
    weights, used = 1 / (1 + _JITTER_PENALTY * jitter), np.square(template[:, CHANGE]).mean(0)
    weights[CHANGE] *= 1 + _FOCUS * np.sqrt(used / (used.mean() + 1e-9))
    weights[PLACE] = 0
    return weights


class Templates:
    """Laid end to end, each behind two cells from which a match may begin at any tick."""

    def __init__(self, templates: Sequence[Motion]) -> None:
        cells = np.concatenate([np.pad(template, ((2, 0), (0, 0))) for template in templates])
        self.ends = np.cumsum([len(template) + 2 for template in templates]) - 1
        self.entries = self.ends - [len(template) for template in templates]
        self.lengths = self.ends - self.entries
        own = list(map(_weights, templates))
        weights = np.repeat(own, self.lengths + 2, axis=0)
        efforts = [
            np.cumsum(t[:, CHANGE] ** 2 @ w[CHANGE] + _RESTING_EFFORT)
            for t, w in zip(templates, own, strict=True)
        ]
        self.efforts = np.concatenate(
            [np.pad(effort, (2, 0), constant_values=1e-9) for effort in efforts]
        )
        """What a still hand costs up to each cell. A match's distance is its cost over this."""
        self._cells = np.ascontiguousarray(np.hstack([-2 * weights * cells, weights]).T)
        self._norms = np.vecdot(weights * cells, cells)
        self._norms[self.entries - 1] = 1e9  # no match runs on from one template into the next

    def costs(self, features: Motion) -> Floats:
        return np.concatenate((features, features * features), -1) @ self._cells + self._norms

    def unmatched(self, *batch: int) -> NDArray[np.complex128]:
        return np.full((*batch, len(self._norms)), 1e9 + 0j)

    def step(self, paths: NDArray[np.complex128], costs: Floats, tick: int) -> None:
        """Each cell's cheapest path so far: its cost as the real part, and its first tick as the
        imaginary part, which a minimum then carries along. A tick uses up 0, 1 or 2 cells."""
        paths[..., self.entries] = tick * 1j
        own = costs[..., 2:]
        moved = np.minimum(paths[..., 1:-1], paths[..., :-2] + costs[..., 1:-1] + _OFF_PACE) + own
        np.minimum(moved, paths[..., 2:] + (_LINGERING * own + _OFF_PACE), out=paths[..., 2:])

    def scan(self, runs: Sequence[Motion]) -> tuple[Floats, NDArray[np.intp]]:
        """For each run, tick and template: the distance of the match that ends there, and its
        first tick. The runs go side by side, which is much quicker than one after another."""
        longest = max(map(len, runs))
        features = np.stack([np.pad(run, ((0, longest - len(run)), (0, 0))) for run in runs], 1)
        paths, ends = self.unmatched(len(runs)), []
        for tick, row in enumerate(features):
            self.step(paths, self.costs(row), tick)
            ends.append(paths[:, self.ends])
        matches = np.stack(ends, 1)
        distances = matches.real / self.efforts[self.ends]
        distances[np.arange(longest) >= np.array([len(run) for run in runs])[:, None]] = np.inf
        return distances, matches.imag.astype(np.intp)
