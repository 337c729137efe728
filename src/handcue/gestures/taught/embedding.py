"""The bundled networks by which gestures are compared. docs/teaching.md has the method."""

import functools
import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from handcue.errors import InputError
from handcue.formats.archive import Archive
from handcue.gestures.model import Model, load_model
from handcue.gestures.taught.timeline import Track
from handcue.graph.settings import TAUGHT_RATE
from handcue.hand.motion import Motion
from handcue.network_file import BUNDLED_FOLDER, open_session

RATE = TAUGHT_RATE
EMBEDDINGS = ("default", "open")
"""Each learnt from the sources of the model of the same name."""


class Embedding:
    def __init__(self, path: Path, model: str = "default") -> None:
        """Nothing is read until it is needed, since most apps teach nothing."""
        self._path, self.name = path, model
        self._sessions: dict[str, Any] = {}

    @functools.cached_property
    def model(self) -> Model:
        """The model that it is usually run beside."""
        return load_model(self.name)

    @functools.cached_property
    def _content(self) -> bytes:
        return self._path.read_bytes()

    @functools.cached_property
    def fingerprint(self) -> str:
        """What was learnt under another fingerprint is learnt again."""
        return hashlib.sha256(self._content + self.model.network.file).hexdigest()[:16]

    @functools.cached_property
    def memory(self) -> dict[str, tuple[int, ...]]:
        return {v.name: tuple(v.shape) for v in self._session("one_hand").get_inputs()[1:]}

    @functools.cached_property
    def keyframes_shape(self) -> tuple[int, ...]:
        return tuple(self._session("calibration").get_inputs()[0].shape[1:])

    def file(self, part: str) -> bytes:
        return Archive(self._content)[part].tobytes()

    def vectors(self, lead: Track, partner: Track | None = None) -> Motion:
        """One for each tick, as a live stream would give them. See `timeline.as_live`."""
        vectors, hidden = self._one_hand(lead)
        if partner is None:
            return vectors
        others = self._one_hand(partner)[1] * partner.seen[:, None]
        return self._run("two_hands", hidden=hidden, partner=others, offset=lead.offset)[0]

    def keyframes(self, vectors: Motion, ticks: slice) -> tuple[Motion, Motion]:
        """An example's keyframes from among these ticks, and the tick of each."""
        inside = np.zeros_like(vectors[:, :1])
        inside[ticks] = 1
        (attention,) = self._run("attention", vectors=vectors, inside=inside)
        directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return attention @ directions, attention @ np.arange(len(vectors), dtype=np.float32)

    def templates(self, keyframes: Motion, ticks: Motion, count: Motion) -> tuple[Motion, Motion]:
        """A template and its bias for each row: the mean keyframes and span of `count` examples."""
        given = {"keyframes": keyframes, "ticks": ticks[:, None], "count": count[:, None]}
        templates, bias = self._run("calibration", **given)
        return templates, bias[:, 0]

    def _one_hand(self, track: Track) -> list[Motion]:
        state = {name: np.zeros(shape, np.float32) for name, shape in self.memory.items()}
        return self._run("one_hand", motion=track.motion * track.seen[:, None, None], **state)[:2]

    def _run(self, part: str, **inputs: Motion) -> list[Motion]:
        return self._session(part).run(None, inputs)

    def _session(self, part: str) -> Any:
        if part not in self._sessions:
            self._sessions[part] = open_session(self.file(part))
        return self._sessions[part]


def load_embedding(embedding: str | Embedding) -> Embedding:
    if isinstance(embedding, Embedding):
        return embedding
    if embedding not in EMBEDDINGS:
        raise InputError(f"there is no embedding {embedding!r:.40}; there are: default, open")
    return _bundled(embedding)


@functools.cache
def _bundled(name: str) -> Embedding:
    return Embedding(BUNDLED_FOLDER / f"{name}.embedding", name)
