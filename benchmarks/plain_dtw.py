"""The method to beat in teaching: nearest-neighbour time warping of whole examples, on joints."""

import functools

import numpy as np

from handcue.gestures.motion import motion_runs

RATE = 20
QUIET_S = 1.5
VELOCITY_WEIGHT = 0.3


@functools.cache
def described(recording):
    weights = np.append(np.ones(21), VELOCITY_WEIGHT)[:, None].astype(np.float32)
    runs = (run for hand in recording.hands for run in motion_runs(recording, hand, RATE))
    return [(run.times, (m * weights).reshape(len(m), -1)) for run, m in runs if len(m) > 3]


def plain_events(examples):
    """A detector. It gives the best match in each neighbourhood as (time, name, distance)."""
    named = [
        (name, max((features for _, features in described(example)), key=len))
        for name, own in examples.items()
        for example in own
        if described(example)
    ]
    cells = np.concatenate([np.pad(template, ((2, 0), (0, 0))) for _, template in named])
    lengths = np.array([len(template) for _, template in named])
    ends = np.cumsum(lengths + 2) - 1

    def events(recording):
        found = []
        for times, features in described(recording):
            squares = (features**2).sum(1)[:, None] - 2 * features @ cells.T + (cells**2).sum(1)
            paths, distances = np.full(len(cells), np.inf), []
            for costs in np.sqrt(squares.clip(0)):
                paths[ends - lengths], paths[ends - lengths - 1] = 0, np.inf
                steps = np.minimum(np.minimum(paths[2:], paths[1:-1]), paths[:-2] + costs[1:-1])
                paths[2:] = costs[2:] + steps
                distances.append(paths[ends] / lengths)
            best, reach = np.min(distances, 1), round(RATE * QUIET_S)
            for tick in np.flatnonzero(np.isfinite(best)):
                if best[tick] == best[max(tick - reach, 0) : tick + reach].min():
                    # A whole example ends well after its gesture, so the event is dated back.
                    name = named[np.argmin(distances[tick])][0]
                    found.append((times[tick] - 1, name, best[tick]))
        return sorted(found)

    return events
