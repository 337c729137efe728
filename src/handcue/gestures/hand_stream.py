"""One hand's way from its clock, through the graph, to events."""

import math
import warnings
from collections.abc import Sequence

import numpy as np

from handcue.errors import InputWarning
from handcue.gestures.clock import Clock, Run
from handcue.gestures.decoding import Changes
from handcue.gestures.events import EventMaker
from handcue.gestures.inputs import tracker_inputs
from handcue.gestures.runners import BatchRunner, Runner, TickRunner
from handcue.gestures.selection import Selection
from handcue.gestures.shape_check import ShapeCheck
from handcue.graph.settings import ABSENT_TICKS, FOLLOWING_STATE, FRAME_SHAPE
from handcue.hand.event import Event
from handcue.hand.motion import Motion
from handcue.hand.recording import MAX_GAP_S
from handcue.hand.skeleton import Floats, Hand
from handcue.hand.trackers import Tracker

LONE_FRAMES_TO_WARN = 20
_NO_FRAME = np.zeros(math.prod(FRAME_SHAPE))


def graph_inputs(chosen: Selection, tracker: Tracker, hand: Hand) -> dict[str, Motion]:
    """Those that are not a tick's frames or state."""
    graph = chosen.graph
    on = np.isin(graph.labels_for(hand), chosen.spotted)
    inputs = {"sensitivity": np.where(on, chosen.sensitivity, -1).astype(np.float32)}
    if graph.taught:
        inputs["side"] = np.array([[hand == "right", hand == "left"]], np.float32)
        inputs["other"] = np.zeros(graph.state["shared"], np.float32)
    return tracker_inputs(tracker, hand) | inputs


class HandStream:
    def __init__(
        self,
        tracker: Tracker,
        hand: Hand,
        chosen: Selection,
        runner: type[TickRunner | BatchRunner],
    ) -> None:
        self.hand, self._tracker, self._info = hand, tracker, chosen.graph.model.info
        self.clock = Clock(self._info.rate, may_jump=tracker.worn)
        self.partner: HandStream | None = None
        self._shape_check = ShapeCheck(hand, tracker)
        self._tick, self._run_ticks, self._lone_frames = 0.0, 0, 0
        self._use(chosen, runner)

    def advance(self, times: Sequence[float]) -> list[tuple[int, Event]]:
        """The events of the clock's new ticks, each with its row. `times` has each row's."""
        events: list[tuple[int, Event]] = []
        runs, self.clock.runs = self.clock.runs, []
        for run in runs:
            if run.restart:
                self._runner.restart(run.restart)
            if run.times:
                motion, changes = self._run(run.frames, run.weights)
                for index, gestures in changes:
                    row, tick = run.rows[index], run.times[index]
                    events += [(row, e) for e in self._maker.changed(gestures, tick, times[row])]
                self._shape_check.feed(motion)
                self._tick = run.times[-1]
                self._run_ticks += len(run.times)
            if (lost := run.lost_at) is not None:
                events += [(lost, event) for event in self._lose(run, times[lost])]
        return events

    def close(self, now: float, last_seen: float = math.inf, told: int = 0) -> list[Event]:
        """Taught gestures are decided by a whole absence, of which `told` ticks have been run."""
        events = self._maker.close(self._runner.gestures, self._tick, now, last_seen, self._taught)
        if self._taught and self._run_ticks:
            last_seen = min(last_seen, now)
            events += self._absent(ABSENT_TICKS - told, now, last_seen, self._taught.start)
        return events + self._maker.close(self._runner.gestures, self._tick, now, last_seen)

    def confidences(self) -> dict[str, float]:
        latest = self._runner.readings[0].tolist() if self.clock.tracking else []
        return dict(zip(self._maker.labels, latest, strict=False))

    def change(self, chosen: Selection) -> list[Event]:
        """Go on with other taught gestures. Whatever is open stays so, if it may still fire."""
        maker, runner, graph = self._maker, self._runner, self._graph
        self._use(chosen, TickRunner)
        assert isinstance(runner, TickRunner) and isinstance(self._runner, TickRunner)
        labels, state, kept = self._maker.labels, self._runner.state, []
        for name in (state.keys() & runner.state.keys()) - {*FOLLOWING_STATE}:
            state[name][:] = runner.state[name]
        for column, start in maker.starts.items():
            label, built_in = maker.labels[column], column < self._taught.start
            new = labels.index(label) if label in chosen.spotted else None
            same_hands = (label in graph.both) == (label in self._graph.both)
            if new is None or built_in == (new in self._taught) or not same_hands:
                if built_in:
                    state["decoder"][:, column] = 0
                continue
            kept.append(column)
            self._maker.starts[new], self._runner.gestures[:, new] = (
                start,
                runner.gestures[:, column],
            )
            if (taught := self._graph.taught) and not built_in:
                own = taught.gestures[:, new - self._taught.start] > 0
                template = np.where(own, taught.bias[int(self.hand == "left")], -np.inf).argmax()
                state["choice"][0, template], state["decision"][:] = 1, runner.state["decision"]
        return maker.close(runner.gestures, self._tick, self.clock.time, sparing=kept)

    def _use(self, chosen: Selection, runner: type[TickRunner | BatchRunner]) -> None:
        self._graph = graph = chosen.graph
        labels = graph.labels_for(self.hand)
        self._inputs = graph_inputs(chosen, self._tracker, self.hand)
        self._runner: Runner = runner(graph, self._inputs)
        self._maker = EventMaker(labels, self.hand, self._info.rate, graph.both)
        self._taught = range(len(self._info.labels), len(labels))

    def _run(self, frames: Sequence[Floats], weights: Sequence[float]) -> tuple[Motion, Changes]:
        if self._graph.both and self.partner:
            assert isinstance(self.partner._runner, TickRunner)
            self._inputs["other"][:] = self.partner._runner.state["shared"]
        return self._runner.run(frames, weights)

    def _lose(self, run: Run, now: float) -> list[Event]:
        """Leaving may be how a swipe ends, so the network is told of it by ticks with no frames."""
        told = self._info.absent_ticks * (not run.jumped)
        events = self._absent(told, now, run.last_seen) + self.close(now, run.last_seen, told)
        self._warn_of_lone_frames()
        return events

    def _absent(
        self, count: int, now: float, last_seen: float, first_column: int = 0
    ) -> list[Event]:
        if count <= 0:
            return []
        events, rate = [], self._info.rate
        for index, gestures in self._run([_NO_FRAME] * 2 * count, [0] * 2 * count)[1]:
            gestures[0, :first_column] = 0
            events += self._maker.changed(gestures, self._tick + (index + 1) / rate, now, last_seen)
        self._tick += count / rate
        return events

    def _warn_of_lone_frames(self) -> None:
        self._lone_frames = self._lone_frames + 1 if self._run_ticks == 1 else 0
        self._run_ticks = 0
        if self._lone_frames == LONE_FRAMES_TO_WARN:
            message = (
                f"frames come over {MAX_GAP_S} s apart, so nothing can fire; is time in seconds?"
            )
            warnings.warn(message, InputWarning, stacklevel=6)
