"""Two ways to run the graph for one hand: a tick at a time, and its pieces on many ticks."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from handcue.gestures.clock import Restart
from handcue.gestures.model import Model, TickGraph
from handcue.gestures.motion import Preprocessor
from handcue.graph.settings import FRAME_SHAPE
from handcue.hand.motion import Motion
from handcue.hand.skeleton import Floats
from handcue.network_file import bind

type Changes = list[tuple[int, Motion]]
"""The ticks at which a gesture starts or ends, each with the graph's `gestures`."""


class Runner(Protocol):
    gestures: Motion
    readings: Motion
    """The graph's outputs at the latest tick."""

    def restart(self, restart: Restart) -> None: ...

    def run(
        self, frames: Sequence[Floats], weights: Sequence[float]
    ) -> tuple[Sequence[Motion] | Motion, Changes]:
        """The motion and the changes of the ticks of a `Run`."""


class TickRunner:
    """The graph reads and writes arrays that stay in place, which saves a quarter of a tick's time.
    It has two sets of state, and each tick writes the one that the next will read."""

    def __init__(self, graph: TickGraph, constants: dict[str, Motion]) -> None:
        self._session, self._cleared_by = graph.session, graph.cleared_by
        frames, weights = (np.zeros((1, *s), np.float32) for s in ((2, *FRAME_SHAPE), (1, 2)))
        self._frames, self._weights = frames.reshape(2, -1), weights.reshape(2)
        outputs = {o.name: np.zeros(o.shape, np.float32) for o in self._session.get_outputs()[:3]}
        self.gestures, self.readings = outputs["gestures"], outputs["readings"]
        self._motion, self._change = outputs["motion"][0], self.gestures[0]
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

    def run(
        self, frames: Sequence[Floats], weights: Sequence[float]
    ) -> tuple[list[Motion], Changes]:
        motion, changes = [], []
        for first in range(0, len(frames), 2):
            self._frames[0], self._frames[1] = frames[first], frames[first + 1]
            self._weights[0], self._weights[1] = weights[first], weights[first + 1]
            self._session.run_with_iobinding(self._bindings[0])
            self._bindings.reverse()
            self._states.reverse()
            motion.append(self._motion.copy())
            if np.count_nonzero(self._change):
                changes.append((first // 2, self.gestures.copy()))
        return motion, changes


class BatchDecoder:
    """Skips the ticks at which nothing can happen, which in most recordings are most."""

    def __init__(self, model: Model, sensitivity: Motion) -> None:
        settings, rate = model.info.decoder, model.info.rate
        self._session, self._sensitivity = model.decoder_session, sensitivity
        # Under half of what the decoder ignores, any smoothed confidence soon falls to zero.
        self._quiet = settings.gain(rate) * settings.release / 2
        fading_s = -math.log(self._quiet) * settings.smoothing_s
        self._settling = math.ceil(max(fading_s, settings.patience_s) * rate) + 2
        self._state = model.tick_graph.zero_state()["decoder"]
        self.gestures = self._state[:4]

    def restart(self) -> None:
        self._state = np.zeros_like(self._state)

    def run(self, readings: Motion) -> Changes:
        busy = (readings[:, 0, self._sensitivity >= 0] > self._quiet).any(axis=1)
        every = np.arange(len(readings))
        ticks = every[every - np.maximum.accumulate(every * busy) <= self._settling]
        waits = np.diff(np.append(ticks, len(readings)).astype(np.float32))
        feed = {"readings": readings[ticks], "waits": waits, "decoder": self._state}
        gestures, self._state = self._session.run(None, feed | {"sensitivity": self._sensitivity})
        self.gestures = gestures[-1]
        return [(int(ticks[i]), gestures[i]) for i in np.flatnonzero(gestures[:, 0].any(axis=1))]


class BatchRunner:
    """For a graph with no taught gestures."""

    def __init__(self, graph: TickGraph, constants: dict[str, Motion]) -> None:
        self._model = model = graph.model
        self._state = model.initial_state
        self._preprocessor = Preprocessor(constants, model.info.rate)
        self._decoder = BatchDecoder(model, constants["sensitivity"])
        self.gestures = self.readings = self._decoder.gestures

    def restart(self, restart: Restart) -> None:
        self._preprocessor.restart(restart)
        self._decoder.restart()
        if restart >= self._model.tick_graph.cleared_by["history"]:
            self._state = self._model.initial_state

    def run(self, frames: Sequence[Floats], weights: Sequence[float]) -> tuple[Motion, Changes]:
        motion, nearness, *_ = self._preprocessor.run(frames, weights)
        readings, self._state = self._model.run(motion, nearness, self._state)
        changes = self._decoder.run(readings)
        self.gestures, self.readings = self._decoder.gestures, readings[-1]
        return motion, changes
