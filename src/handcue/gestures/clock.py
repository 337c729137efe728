"""Causal resampling of an irregular stream to a steady rate."""

from handcue.errors import LARGEST
from handcue.hand.recording import MAX_GAP_S

_SLACK_S = 1e-5  # so that rounding in the caller's clock cannot put a tick off by a frame


class Run:
    """Ticks of unbroken tracking. Frames are indices into one call's frames; -1 is the last
    tracked frame of the calls before."""

    __slots__ = ("frames", "lost_at", "times", "weights")

    def __init__(self) -> None:
        self.times: list[float] = []
        self.frames: list[int] = []
        """Two for each tick: the frame before it, and the frame after, which made it known."""
        self.weights: list[float] = []
        """The share of each of those frames in its tick."""
        self.lost_at: int | None = None
        """The frame at which the hand had been gone too long, if that ended the run."""


class Clock:
    """Lays ticks between tracked frames, counting from the first frame of each run."""

    def __init__(self, rate: float) -> None:
        self._period = 1 / rate
        self._origin = 0.0
        self._tick_count = 0
        self._next_tick = 0.0
        self._last_seen: float | None = None

    def advance(self, times: list[float], sizes: list[float]) -> tuple[list[Run], int]:
        """The runs in these frames, and the last tracked frame (-1 if none of them is).

        A frame is tracked if its hand has a size above zero that is not absurd.
        """
        runs: list[Run] = []
        run = None
        previous, seen = -1, self._last_seen
        for frame, time in enumerate(times):
            if seen is not None and time - seen > MAX_GAP_S + _SLACK_S:
                if run is None:
                    runs.append(run := Run())
                run.lost_at = frame
                run = seen = None
            if not 0 < sizes[frame] < LARGEST:
                continue
            if seen is None:
                self._origin = self._next_tick = seen = time
                self._tick_count, previous = 0, frame
            while (tick := self._next_tick) <= time + _SLACK_S:
                if run is None:
                    runs.append(run := Run())
                share = (tick - seen) / (time - seen) if tick < time else 1.0
                run.times.append(tick if tick < time else time)
                run.frames += (previous, frame)
                run.weights += (1 - share, share)
                self._tick_count += 1
                self._next_tick = self._origin + self._tick_count * self._period
            previous, seen = frame, time
        self._last_seen = seen
        return runs, previous
