"""Causal resampling of an irregular stream to a steady rate."""

import math

from handcue.errors import LARGEST
from handcue.hand.recording import MAX_GAP_S

_SLACK_S = 1e-5  # so that rounding in the caller's clock cannot put a tick off by a frame
_LIVE_FRAMES = 5  # a hand that has changed this often is a tracker's, not a photo or an emulator's
_JUMP_SIZES_S = 18.5  # 3 m/s, which no hand gains from one frame to the next
_SHORTEST_STEP_S = 1 / 30  # frames may arrive in bunches


class Run:
    """Ticks of unbroken tracking. Frames are indices into one call's frames; -1 is the last
    tracked frame of the calls before."""

    __slots__ = ("frames", "jumped", "last_seen", "lost_at", "times", "weights")

    def __init__(self) -> None:
        self.times: list[float] = []
        self.frames: list[int] = []
        """Two for each tick: the frame before it, and the frame after, which made it known."""
        self.weights: list[float] = []
        """The share of each of those frames in its tick."""
        self.lost_at: int | None = None
        """The frame that ended the run, if one did."""
        self.last_seen = math.inf
        """The time of the hand's last new frame before that."""
        self.jumped = False
        """Whether it ended because the tracker's space moved, rather than the hand being gone."""


class Clock:
    """Lays ticks between tracked frames, counting from the first frame of each run.

    A run ends when the hand has been gone too long, or frozen, which is how some trackers report
    a lost hand. In a space that `may_jump`, as a headset's does on recentring, a jump ends it too.
    """

    def __init__(self, rate: float, may_jump: bool) -> None:
        self._period, self._may_jump = 1 / rate, may_jump
        self._origin = self._next_tick = self._changed_at = self._speed = 0.0
        self._tick_count = self._changes = 0
        self._last_seen: float | None = None
        self._content, self._place = b"", [0.0] * 3

    def advance(
        self, times: list[float], places: list[list[float]], contents: list[bytes]
    ) -> tuple[list[Run], int]:
        """The runs in these frames, and the last tracked frame (-1 if none of them is).

        A place is x, y, z and the squared size, which is above zero if the frame is tracked.
        """
        runs: list[Run] = []
        run = None
        previous, seen = -1, self._last_seen
        for frame, (time, (*place, squared_size), content) in enumerate(
            zip(times, places, contents, strict=True)
        ):
            tracked, changed = 0 < squared_size < LARGEST, content != self._content
            live = self._changes >= _LIVE_FRAMES
            if seen is not None:
                since = self._changed_at if live else seen
                gone = time - since > MAX_GAP_S + _SLACK_S
                moved = tracked and changed and self._may_jump
                if gone or (moved and self._jumps(place, squared_size, time)):
                    if run is None:
                        runs.append(run := Run())
                    run.lost_at, run.last_seen, run.jumped = frame, since, not gone
                    run = seen = None
            if not tracked or (seen is None and live and not changed):
                continue
            if seen is None:
                self._origin = self._next_tick = seen = time
                self._tick_count, self._changes, self._speed, previous = 0, 0, math.inf, frame
            if changed:
                self._content, self._place, self._changed_at = content, place, time
                self._changes += 1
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

    def _jumps(self, place: list[float], squared_size: float, time: float) -> bool:
        seconds = max(time - self._changed_at, _SHORTEST_STEP_S)
        before = self._speed
        self._speed = math.dist(place, self._place) / (math.sqrt(squared_size) * seconds)
        return self._speed > _JUMP_SIZES_S + 2 * before
