"""A set of taught gestures."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Self

import numpy as np

from handcue.errors import InputError, InputWarning
from handcue.formats.atomic import locked
from handcue.formats.hands.gesture_file import Stored, read_gestures, write_gestures
from handcue.formats.outputs import Kind, check_replaceable
from handcue.formats.text import error_context, is_plain
from handcue.gestures.model import Model, TickGraph, mirrored_label
from handcue.gestures.taught import templates
from handcue.gestures.taught.embedding import EMBEDDINGS, RATE, Embedding, load_embedding
from handcue.gestures.taught.examples import Learnt, checked_tracks, learn, learnt_type, sets_off
from handcue.gestures.taught.manners import Gesture, gesture_of
from handcue.graph.settings import Taught
from handcue.hand.recording import Recording

MAX_GESTURES, MAX_EXAMPLES, MAX_NAME_LENGTH = 500, 100, 64
_MAX_BACKGROUND_S = 2 * 3600
_EXAMPLES_TRIED = 3  # on a model whose results were not stored
Recordings = Iterable[Recording] | Recording


class Gestures(Mapping[str, tuple[Recording, ...]]):
    """Each name's examples. It never changes: `add`, `rename` and `remove` return a new set.

    `embedding` is "default", or "open" for commercial use.

    Example:
        gestures = handcue.Gestures().add("stir", handcue.read("clips/stir/p1/1.hands"))
        gestures.rename("stir", "mix").save("mine.gestures")
    """

    def __init__(
        self,
        examples: Mapping[str, Recordings] | None = None,
        background: Recordings = (),
        *,
        embedding: str | Embedding = "default",
        _known: Mapping[Recording, Learnt] | None = None,
        _needed: list[float] | None = None,
        _settled: Mapping[str, Gesture] | None = None,
    ) -> None:
        if not isinstance(examples, Mapping | None):
            raise InputError("examples must map each gesture's name to its recordings")
        self._examples = {checked_name(n): _several(r) for n, r in (examples or {}).items()}
        self.background, self._embedding = _several(background), load_embedding(embedding)
        if len(self) > MAX_GESTURES or any(len(own) > MAX_EXAMPLES for own in self.values()):
            raise InputError(f"the limits are {MAX_GESTURES} gestures of {MAX_EXAMPLES} examples")
        if sum(recording.duration for recording in self.background) > _MAX_BACKGROUND_S:
            raise InputError(
                f"the background is over the limit of {_MAX_BACKGROUND_S // 3600} hours"
            )
        self._learnt: dict[Recording, Learnt] = {}
        self._gestures: dict[str, Gesture] = {}
        for name in self:
            rows = self._rows(name, _known or {})
            self._gestures[name] = (_settled or {}).get(name) or gesture_of(rows, self._gestures)
        self._needed = _needed or [0.0] * len(self)
        """How far the background asks each gesture's threshold to rise."""
        if self and self.background and not _needed:
            self._needed = templates.needed_for(
                self.background, self._plain, self._embedding
            ).tolist()
        self._graphs: dict[Model, TickGraph] = {}
        self._replaced: dict[Model, dict[str, str]] = {}

    def __getitem__(self, name: str) -> tuple[Recording, ...]:
        return self._examples[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._examples)

    def __len__(self) -> int:
        return len(self._examples)

    def __repr__(self) -> str:
        return f"<Gestures: {', '.join(self) or 'none'}>"

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Open a `.gestures` file. One from another release is learnt again from its examples."""
        stored = read_gestures(path)
        embedding = load_embedding(
            stored.embedding if stored.embedding in EMBEDDINGS else "default"
        )
        known, needed = None, None
        if stored.fingerprint == embedding.fingerprint and stored.rows.dtype == learnt_type(
            embedding
        ):
            recordings = (example for own in stored.examples.values() for example in own)
            known, needed = dict(zip(recordings, stored.rows, strict=True)), stored.needed
        with error_context(path):
            return cls(
                stored.examples,
                stored.background,
                embedding=embedding,
                _known=known,
                _needed=needed,
            )

    def save(self, path: str | Path) -> None:
        """Write a `.gestures` file, with the examples and what was learnt from them."""
        embedding = self._embedding
        rows = [self._learnt[example] for own in self.values() for example in own]
        learnt = embedding.name, embedding.fingerprint, np.array(rows, learnt_type(embedding))
        write_gestures(path, Stored(self, self.background, *learnt, self._needed))

    @classmethod
    def edit(cls, path: str | Path, change: Callable[[Gestures], Gestures]) -> Gestures:
        """Change a file, or begin one, and return the result. Other editors wait their turn."""
        check_replaceable(path, Kind.GESTURES)
        with locked(path):
            gestures = change(cls.load(path) if Path(path).exists() else cls())
            gestures.save(path)
        return gestures

    def add(self, name: str, examples: Recordings, background: Recordings = ()) -> Gestures:
        """With a new gesture, or with more examples of one that it has."""
        more = {name: self.get(checked_name(name), ()) + _several(examples)}
        return self._changed(self._examples | more, self.background + _several(background))

    def rename(self, name: str, new_name: str) -> Gestures:
        """With another name for one gesture."""
        self._check_has(name)
        if checked_name(new_name) in self and new_name != name:
            raise InputError(f"there is already a gesture named {new_name!r}")
        renamed = {new_name if n == name else n: own for n, own in self.items()}
        return self._changed(renamed, self.background)

    def remove(self, name: str, example: int | None = None) -> Gestures:
        """Without a gesture, or without one of its examples, counted from 1."""
        self._check_has(name)
        if example is not None and not 1 <= example <= len(self[name]):
            raise InputError(f"{name!r} has no example {example}; it has {len(self[name])}")
        left = () if example is None else self[name][: example - 1] + self[name][example:]
        kept = {n: own for n, own in (self._examples | {name: left}).items() if own}
        return self._changed(kept, self.background)

    def without_background(self) -> Gestures:
        """With the same examples, and none of the movement that must not fire."""
        return self._changed(self, ())

    def with_embedding(self, embedding: str) -> Gestures:
        """The same examples, as learnt by "default" or "open"."""
        if self.embedding == embedding:
            return self
        return Gestures(self, self.background, embedding=embedding)

    def same_as(self, other: Gestures) -> bool:
        """Whether both have the same names, examples and background."""
        mine, theirs = (
            [
                (name, r.times.tobytes(), r.joints.tobytes())
                for name, own in (*g.items(), (None, g.background))
                for r in own
            ]
            for g in (self, other)
        )
        return mine == theirs

    @property
    def embedding(self) -> str:
        """The name of the network that compares gestures: "default" or "open"."""
        return self._embedding.name

    def is_pose(self, name: str) -> bool:
        """Whether the gesture is held still, and so stays open for as long as it is held."""
        return self._gestures[name].pose

    def is_two_handed(self, name: str) -> bool:
        """Whether the gesture takes both hands, so that its events have the hand "both"."""
        return self._gestures[name].both

    @cached_property
    def notes(self) -> list[str]:
        """What may spoil recognition: odd examples, gestures too alike, everyday movements."""
        if not self:
            return []
        notes = [
            f"{name!r}: example {index + 1} {fault}, and is not used"
            for name, gesture in self._gestures.items()
            for index, fault in sorted(gesture.faults.items())
        ]
        notes += [
            f"{name!r} is like idling or the background, so it may fire by accident or be missed"
            for name, needed, room in zip(self, self._needed, self._room, strict=True)
            if needed > room
        ]
        alike = templates.alike(self._gestures)
        return notes + [f"{a!r} and {b!r} are too alike to tell apart reliably" for a, b in alike]

    def for_model(self, model: Model) -> Gestures:
        """The `open` model never runs beside an embedding whose terms are stricter."""
        return self._open if model.name == "open" else self

    def graph_for(self, model: Model) -> TickGraph:
        if not self:
            return model.tick_graph
        self._check_rate(model)
        if model not in self._graphs:
            raised = np.minimum(self._needed, self._room).astype(np.float32)
            taught = replace(self._plain, bias=self._plain.bias - self._plain.gestures @ raised)
            self._graphs[model] = TickGraph(model, taught, {n: self.is_two_handed(n) for n in self})
        return self._graphs[model]

    def stands_in_for(self, name: str, model: Model) -> list[str]:
        replaced = self.replaced(model)
        return [label for label in model.info.labels if name in (label, replaced.get(label))]

    def replaced(self, model: Model) -> dict[str, str]:
        """Each label that most of a one-handed gesture's examples set off, with that gesture."""
        self._check_rate(model)
        if model not in self._replaced:
            self._replaced[model] = {
                label: name
                for name, gesture in self._gestures.items()
                for label in (() if gesture.both else self._set_off(name, model))
            }
        return self._replaced[model]

    @cached_property
    def _open(self) -> Gestures:
        return self.with_embedding("open")

    @cached_property
    def _plain(self) -> Taught:
        """As if there were no background."""
        return templates.taught_of(self._gestures, self._embedding)

    @cached_property
    def _room(self) -> list[float]:
        return templates.headroom(self._plain).tolist()

    def _rows(self, name: str, known: Mapping[Recording, Learnt]) -> Learnt:
        if not self[name]:
            raise InputError(f"{name!r} has no examples")
        for number, example in enumerate(self[name], 1):
            with error_context(f"{name!r}, example {number}"):
                self._learnt[example] = (
                    known[example] if example in known else learn(example, self._embedding)
                )
        rows = np.array([self._learnt[e] for e in self[name]], learnt_type(self._embedding))
        if not rows["hands"].any():
            with error_context(f"{name!r}, example 1"):
                checked_tracks(self[name][0])
        return rows

    def _set_off(self, name: str, model: Model) -> list[str]:
        indices = {index for manner in self._gestures[name].manners for index in manner.examples}
        used = [self[name][index] for index in sorted(indices)]
        stored, labels = model.name == self.embedding, list[str]()
        used = used if stored else used[:_EXAMPLES_TRIED]
        for example, row in ((example, self._learnt[example]) for example in used):
            fired = row["sets_off"] if stored else sets_off(example, row, model)
            own = [label for label, on in zip(model.info.labels, fired, strict=True) if on]
            labels += map(mirrored_label, own) if row["left_leads"] else own
        return [label for label in dict.fromkeys(labels) if 2 * labels.count(label) > len(used)]

    def _changed(self, examples: Mapping[str, Recordings], background: Recordings) -> Gestures:
        """A gesture depends on no later one, so those before the first change stay as they are."""
        same = takewhile(
            lambda pair: pair[0] == pair[1], zip(self.items(), examples.items(), strict=False)
        )
        settled = {name: self._gestures[name] for (name, _), _ in same}
        return Gestures(
            examples, background, embedding=self._embedding, _known=self._learnt, _settled=settled
        )

    def _check_rate(self, model: Model) -> None:
        if self and model.info.rate != RATE:
            raise InputError(f"taught gestures need a model of {RATE} ticks a second")

    def _check_has(self, name: str) -> None:
        if name not in self:
            raise InputError(
                f"no gesture is named {name!r}; there are: {', '.join(self) or 'none'}"
            )


def teach(
    examples: Mapping[str, Recordings],
    background: Recordings | None = None,
    *,
    embedding: str | Embedding = "default",
) -> Gestures:
    """Learn each name from its examples. `background` is movement that must set nothing off.

    `embedding` is "default", or "open" for commercial use. Each of the result's `notes` is also
    given as an `InputWarning`.

    Example:
        examples = [handcue.read(f"clips/stir/p1/{number}.hands") for number in (1, 2, 3)]
        handcue.Recognizer(gestures=handcue.teach({"stir": examples}))
    """
    gestures = Gestures(examples, () if background is None else background, embedding=embedding)
    for note in gestures.notes:
        warnings.warn(note, InputWarning, stacklevel=2)
    return gestures


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not 0 < len(name.strip()) <= MAX_NAME_LENGTH:
        raise InputError(f"a gesture's name must be text of 1 to {MAX_NAME_LENGTH} characters")
    if not all(map(is_plain, name)):
        raise InputError(f"a gesture's name must be one line of plain text, not {name!r}")
    return name


def _several(recordings: Recordings) -> tuple[Recording, ...]:
    several = tuple(recordings) if isinstance(recordings, Iterable) else (recordings,)
    if not all(isinstance(recording, Recording) for recording in several):
        raise InputError("examples and background must be Recordings; open files with handcue.read")
    return several
