"""Two ways to run the graph for one hand: a tick at a time, and its pieces on many ticks."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from handcue.gestures.clock import Restart
from handcue.gestures.decoding import BatchDecoder, Changes, changes_in
from handcue.gestures.model import TickGraph
from handcue.gestures.motion import Preprocessed, Preprocessor
from handcue.graph.settings import FRAME_SHAPE
from handcue.hand.motion import Motion
from handcue.hand.skeleton import Floats
from handcue.network_file import bind


class Runner(Protocol):
    gestures: Motion
    readings: Motion
    """The graph's outputs at the latest tick."""

    def restart(self, restart: Restart) -> None: ...

    def run(self, frames: Sequence[Floats], weights: Sequence[float]) -> tuple[Motion, Changes]:
        """The motion of a `Run`'s latest ticks, good until the next call, and all its changes."""


class TickRunner:
    """The graph reads and writes arrays that stay in place, which saves a quarter of a tick's time.
    It has two sets of state, and each tick writes the one that the next will read."""

    def __init__(self, graph: TickGraph, constants: dict[str, Motion]) -> None:
        self._session, self._cleared_by = graph.session, graph.cleared_by
        frames, weights = (np.zeros((1, *s), np.float32) for s in ((2, *FRAME_SHAPE), (1, 2)))
        self._before, self._after = frames.reshape(2, -1)
        self._weights = weights.data.cast("B").cast("f")  # quicker to write than an array
        outputs = {o.name: np.zeros(o.shape, np.float32) for o in self._session.get_outputs()[:3]}
        self.gestures, self.readings = outputs["gestures"], outputs["readings"]
        self._motion, self._change = outputs["motion"], self.gestures[0].data
        self._no_change = self._change.tobytes()
        self._states = [graph.zero_state(), graph.zero_state()]
        self._bindings = [
            bind(
                self._session,
                {"frames": frames, "weights": weights, **constants, **read},
                outputs | {f"next_{name}": array for name, array in written.items()},
            )
            for read, written in (self._states, self._states[::-1])
        ]
        self._arrays = constants, outputs  # a binding keeps none of them alive

    @property
    def state(self) -> dict[str, Motion]:
        """What the next tick will read."""
        return self._states[0]

    def restart(self, restart: Restart) -> None:
        for state in self._states:
            for name, array in state.items():
                if restart >= self._cleared_by[name]:
                    array.fill(0)

    def run(self, frames: Sequence[Floats], weights: Sequence[float]) -> tuple[Motion, Changes]:
        changes = []
        for first in range(0, len(frames), 2):
            self._before[...], self._after[...] = frames[first], frames[first + 1]
            self._weights[0], self._weights[1] = weights[first], weights[first + 1]
            self._session.run_with_iobinding(self._bindings[0])
            self._bindings.reverse()
            self._states.reverse()
            if self._change.tobytes() != self._no_change:
                changes.append((first // 2, self.gestures.copy()))
        return self._motion, changes


class BatchRunner:
    """For a graph with no gestures of both hands."""

    def __init__(self, graph: TickGraph, constants: dict[str, Motion]) -> None:
        self._model = model = graph.model
        self._state, built_in = model.initial_state, len(model.info.labels)
        self._preprocessor = Preprocessor(constants, model.info.rate)
        self._decoder = BatchDecoder(model, constants["sensitivity"][:built_in])
        self._taught = _TaughtBatches(graph, constants) if graph.taught else None
        self.gestures = self.readings = np.zeros((4, len(constants["sensitivity"])), np.float32)

    def restart(self, restart: Restart) -> None:
        self._preprocessor.restart(restart)
        self._decoder.restart()
        if restart >= self._model.tick_graph.cleared_by["history"]:
            self._state = self._model.initial_state
        if self._taught:
            self._taught.restart(restart)

    def run(self, frames: Sequence[Floats], weights: Sequence[float]) -> tuple[Motion, Changes]:
        ticks = self._preprocessor.run(frames, weights)
        readings, self._state = self._model.run(ticks.motion, ticks.nearness, self._state)
        gestures = self._decoder.run(readings)
        if self._taught:
            gestures = np.concatenate([gestures, self._taught.run(ticks)], -1)
        self.gestures, self.readings = gestures[-1], readings[-1]
        return ticks.motion, changes_in(gestures)


class _TaughtBatches:
    def __init__(self, graph: TickGraph, constants: dict[str, Motion]) -> None:
        assert graph.taught
        self._graph, self._names = graph, graph.taught.batch_state
        sensitivity = constants["sensitivity"][len(graph.model.info.labels) :]
        self._feed = {"sensitivity": sensitivity, "side": constants["side"]}
        self.restart(Restart.NEW_SPACE)

    def restart(self, restart: Restart) -> None:
        for name in self._names:
            if restart >= self._graph.cleared_by[name]:
                self._feed[name] = np.zeros(self._graph.state[name], np.float32)

    def run(self, ticks: Preprocessed) -> Motion:
        present = ticks.to_standard.any((1, 2), keepdims=True).astype(np.float32)
        feed = self._feed | {"motion": ticks.motion, "present": present}
        gestures, *state = self._graph.taught_session.run(None, feed)
        self._feed.update(zip(self._names, state, strict=True))
        return gestures
