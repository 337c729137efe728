"""One hand's way from its clock, through the graph, to events."""

import math
import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from handcue.errors import InputWarning
from handcue.gestures.clock import Clock, Run
from handcue.gestures.events import EventMaker
from handcue.gestures.inputs import sensitivity_input, tracker_inputs
from handcue.gestures.model import Model
from handcue.gestures.runners import BatchRunner, Runner, TickRunner
from handcue.gestures.shape_check import ShapeCheck
from handcue.gestures.taught.spotter import TaughtSpotter
from handcue.graph.settings import FRAME_SHAPE
from handcue.hand.event import Event
from handcue.hand.recording import MAX_GAP_S
from handcue.hand.skeleton import Hand
from handcue.hand.trackers import Tracker

LONE_FRAMES_TO_WARN = 20
_NO_FRAME = np.zeros(math.prod(FRAME_SHAPE))


class HandStream:
    def __init__(
        self,
        model: Model,
        tracker: Tracker,
        hand: Hand,
        labels: Collection[str],
        sensitivity: float,
        taught: TaughtSpotter | None,
        runner: type[TickRunner | BatchRunner],
    ) -> None:
        self.hand = hand
        self._info, names = model.info, model.info.labels_for(hand)
        self._columns = {column: name for column, name in enumerate(names) if name in labels}
        chosen = sensitivity_input(names, labels, sensitivity)
        self.clock = Clock(model.info.rate, may_jump=tracker.worn)
        self._runner: Runner = runner(
            model, tracker_inputs(tracker, hand) | {"sensitivity": chosen}
        )
        self._maker, self._taught = EventMaker(names, hand, model.info.rate), taught
        self._shape_check = ShapeCheck(hand, tracker)
        self._tick, self._run_ticks, self._lone_frames = 0.0, 0, 0

    def advance(self, times: Sequence[float]) -> list[tuple[int, Event]]:
        """The events of the clock's new ticks, each with its row. `times` has each row's."""
        events: list[tuple[int, Event]] = []
        runs, self.clock.runs = self.clock.runs, []
        for run in runs:
            if run.restart:
                self._runner.restart(run.restart)
            if run.times:
                motion, changes = self._runner.run(run.frames, run.weights)
                for index, gestures in changes:
                    row, tick = run.rows[index], run.times[index]
                    events += [(row, e) for e in self._maker.changed(gestures, tick, times[row])]
                if self._taught:
                    events += self._taught.spot(np.asarray(motion), run.times, run.rows, times)
                self._shape_check.feed(motion)
                self._tick = run.times[-1]
                self._run_ticks += len(run.times)
            if (lost := run.lost_at) is not None:
                events += [(lost, event) for event in self._lose(run, times[lost])]
        return events

    def close(self, now: float, last_seen: float = math.inf) -> list[Event]:
        events = self._maker.close(self._runner.gestures, self._tick, now, last_seen)
        for event in self._taught.close(now) if self._taught else ():
            end = None if event.end is None else max(min(event.end, last_seen), event.start)
            events.append(replace(event, end=end))
        return events

    def confidences(self) -> dict[str, float]:
        if not self.clock.tracking:
            return {}
        latest = self._runner.readings[0].tolist()
        own = {label: latest[column] for column, label in self._columns.items()}
        return own | (self._taught.confidences() if self._taught else {})

    def _lose(self, run: Run, now: float) -> list[Event]:
        """Leaving may be how a swipe ends, so the network is told of it by ticks with no frames."""
        events, rate = [], self._info.rate
        if count := self._info.absent_ticks * (not run.jumped):
            for index, gestures in self._runner.run([_NO_FRAME] * 2 * count, [0] * 2 * count)[1]:
                tick = self._tick + (index + 1) / rate
                events += self._maker.changed(gestures, tick, now, run.last_seen)
            self._tick += count / rate
        self._warn_of_lone_frames()
        return events + self.close(now, run.last_seen)

    def _warn_of_lone_frames(self) -> None:
        self._lone_frames = self._lone_frames + 1 if self._run_ticks == 1 else 0
        self._run_ticks = 0
        if self._lone_frames == LONE_FRAMES_TO_WARN:
            message = (
                f"frames come over {MAX_GAP_S} s apart, so nothing can fire; is time in seconds?"
            )
            warnings.warn(message, InputWarning, stacklevel=6)
