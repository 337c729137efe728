"""A set of taught gestures."""

import itertools
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

import numpy as np

from handcue.errors import InputError, InputWarning
from handcue.formats.atomic import locked
from handcue.formats.hands.gesture_file import read_gestures, write_gestures
from handcue.formats.outputs import Kind, check_replaceable
from handcue.formats.text import error_context
from handcue.gestures.events import EventMaker
from handcue.gestures.model import Model, mirrored_label
from handcue.gestures.runners import BatchDecoder
from handcue.gestures.taught.dictionary import alike_notes, example_notes, for_other_hand, learn_all
from handcue.gestures.taught.examples import (
    bundled_background,
    checked_name,
    examples_of,
    runs_of,
)
from handcue.gestures.taught.features import RATE
from handcue.gestures.taught.learning import Learned, Sample, guarded
from handcue.hand.recording import Recording
from handcue.hand.skeleton import Hand

MAX_GESTURES, MAX_EXAMPLES = 200, 100
_MAX_BACKGROUND_S = 2 * 3600


class Gestures(Mapping[str, tuple[Recording, ...]]):
    """Each name's examples. It never changes: `add`, `rename` and `remove` return a new set."""

    def __init__(
        self,
        examples: Mapping[str, Iterable[Recording] | Recording] | None = None,
        background: Iterable[Recording] | Recording = (),
    ) -> None:
        if not isinstance(examples, Mapping | None):
            raise InputError("examples must map each gesture's name to its recordings")
        self._examples = {checked_name(n): _several(r) for n, r in (examples or {}).items()}
        self.background = _several(background)
        if len(self) > MAX_GESTURES or any(len(own) > MAX_EXAMPLES for own in self.values()):
            raise InputError(f"the limits are {MAX_GESTURES} gestures of {MAX_EXAMPLES} examples")
        if sum(recording.duration for recording in self.background) > _MAX_BACKGROUND_S:
            raise InputError(
                f"the background is over the limit of {_MAX_BACKGROUND_S // 3600} hours"
            )
        self._prepared = {name: examples_of(name, own) for name, own in self.items()}
        self._hands = {name: own.hand for name, own in self._prepared.items()}
        self._learned = learn_all(self._prepared)
        self._by_hand: dict[Hand, dict[str, Learned]] = {}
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
    def load(cls, path: str | Path) -> "Gestures":
        examples, background = read_gestures(path)
        with error_context(path):
            return cls(examples, background)

    def save(self, path: str | Path) -> None:
        write_gestures(path, self, self.background)

    @classmethod
    def edit(cls, path: str | Path, change: Callable[["Gestures"], "Gestures"]) -> "Gestures":
        """Change a file, or begin one, and return the result. Other editors wait their turn."""
        check_replaceable(path, Kind.GESTURES)
        with locked(path):
            gestures = change(cls.load(path) if Path(path).exists() else cls())
            gestures.save(path)
        return gestures

    def add(
        self,
        name: str,
        examples: Iterable[Recording] | Recording,
        background: Iterable[Recording] | Recording = (),
    ) -> "Gestures":
        """With a new gesture, or with more examples of one that it has."""
        more = {name: self.get(checked_name(name), ()) + _several(examples)}
        return Gestures(self._examples | more, self.background + _several(background))

    def rename(self, name: str, new_name: str) -> "Gestures":
        self._check_has(name)
        if checked_name(new_name) in self and new_name != name:
            raise InputError(f"there is already a gesture named {new_name!r}")
        return Gestures({new_name if n == name else n: r for n, r in self.items()}, self.background)

    def remove(self, name: str, example: int | None = None) -> "Gestures":
        """Without a gesture, or without one of its examples, counted from 1."""
        self._check_has(name)
        if example is not None and not 1 <= example <= len(self[name]):
            raise InputError(f"{name!r} has no example {example}; it has {len(self[name])}")
        left = () if example is None else self[name][: example - 1] + self[name][example:]
        return Gestures(
            {n: r for n, r in (self._examples | {name: left}).items() if r}, self.background
        )

    def same_as(self, other: "Gestures") -> bool:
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

    def is_pose(self, name: str) -> bool:
        return bool(self._learned[name].hold)

    @cached_property
    def notes(self) -> list[str]:
        """What may spoil recognition: odd examples, gestures too alike, everyday movements."""
        own = (example_notes(n, g, self._prepared[n]) for n, g in self._guarded.items())
        return [*itertools.chain(*own), *alike_notes(self.for_hand("right"))]

    def for_hand(self, hand: Hand) -> dict[str, Learned]:
        if hand not in self._by_hand:
            self._by_hand[hand] = {name: self._for_hand(name, hand) for name in self}
        return self._by_hand[hand]

    def stands_in_for(self, name: str, model: Model) -> list[str]:
        replaced = self.replaced(model)
        return [label for label in model.info.labels if name in (label, replaced.get(label))]

    def replaced(self, model: Model) -> dict[str, str]:
        """The model's labels that most of a gesture's examples set off, with that gesture."""
        if self and model.info.rate != RATE:
            raise InputError(f"taught gestures need a model of {RATE} ticks a second")
        if model not in self._replaced:
            self._replaced[model] = {
                label if self._hands[name] == "right" else mirrored_label(label): name
                for name, gesture in self._learned.items()
                for label, count in Counter(
                    label for sample in gesture.samples for label in _labels_in(sample, model)
                ).items()
                if 2 * count > len(gesture.samples)
            }
        return self._replaced[model]

    @cached_property
    def _guarded(self) -> dict[str, Learned]:
        runs = [run for r in self.background for hand in r.hands for run in runs_of(r, hand)]
        return (
            guarded(guarded(self._learned, bundled_background(), 0.85), runs, 0.5) if self else {}
        )

    def _for_hand(self, name: str, hand: Hand) -> Learned:
        own, twin = self._hands[name], mirrored_label(name)
        if hand == own:
            return self._guarded[name]
        if twin != name and self._hands.get(twin) == own:
            return self._guarded[twin]
        return for_other_hand(name, self._guarded)

    def _check_has(self, name: str) -> None:
        if name not in self:
            raise InputError(
                f"no gesture is named {name!r}; there are: {', '.join(self) or 'none'}"
            )


def teach(
    examples: Mapping[str, Iterable[Recording] | Recording],
    background: Iterable[Recording] | Recording | None = None,
) -> Gestures:
    """Learn each name from its examples. `background` is movement that must set nothing off.

    Each of the result's `notes` is also given as an `InputWarning`.
    """
    gestures = Gestures(examples, () if background is None else background)
    for note in gestures.notes:
        warnings.warn(note, InputWarning, stacklevel=2)
    return gestures


def _several(recordings: Iterable[Recording] | Recording) -> tuple[Recording, ...]:
    several = tuple(recordings) if isinstance(recordings, Iterable) else (recordings,)
    if not all(isinstance(recording, Recording) for recording in several):
        raise InputError("examples and background must be Recordings; open files with handcue.read")
    return several


def _labels_in(sample: Sample, model: Model) -> set[str]:
    """A tight example is held at both ends, because the network expects time to look."""
    still = sample.motion[[0, -1]].repeat(RATE, axis=0)
    still[:, -1] = 0
    motion = np.concatenate([still[:RATE], sample.motion, still[RATE:]])
    labels = model.info.labels
    decoder = BatchDecoder(model, np.full(len(labels), 0.5, np.float32))
    maker, ticks = EventMaker(labels, "right", RATE), np.arange(len(motion)) / RATE - 1
    readings, _ = model.run(motion, np.zeros((len(motion), 1), np.float32), model.initial_state)
    events = [e for i, found in decoder.run(readings) for e in maker.changed(found, ticks[i], 0)]
    first, last = sample.ticks.start / RATE, sample.ticks.stop / RATE
    return {
        event.label
        for event in events + maker.close(decoder.gestures, ticks[-1], 0)
        if event.end is not None
        and min(event.end, last) - max(event.start, first) > 0.3 * (last - first)
    }
