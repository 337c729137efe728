"""Gestures from live frames or whole recordings, by one path."""

import contextlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from handcue.errors import InputError, checked_array, checked_time
from handcue.formats.hands.frames import with_depth
from handcue.formats.hands.tracker_file import open_tracker
from handcue.gestures.hand_stream import HandStream
from handcue.gestures.inputs import Framer
from handcue.gestures.model import Model, load_model
from handcue.gestures.runners import BatchRunner, TickRunner
from handcue.gestures.taught.gestures import Gestures
from handcue.gestures.taught.spotter import TaughtSpotter
from handcue.hand.event import Event
from handcue.hand.recording import Recording
from handcue.hand.skeleton import HANDS, Floats, Hand, checked_hand
from handcue.hand.trackers import Camera, Tracker

_CHUNK_FRAMES = 1024  # small enough to stay in cache, and to keep memory flat


class Recognizer:
    """Spots gestures in a live stream, one frame at a time, for either hand or both.

    `model` is a bundled name or a file. `tracker` is a name, a JSON file or a camera. `gestures`
    adds taught ones. `only` names the labels that may fire; without it, all do but the model's
    optional ones and those that a taught gesture replaces. `sensitivity` runs from 0 to 1: higher
    finds more gestures and fires more often by accident.
    """

    _runner: type[TickRunner | BatchRunner] = TickRunner

    def __init__(
        self,
        model: str | Path | Model = "default",
        tracker: str | Path | Tracker = "webxr",
        gestures: Gestures | str | Path | None = None,
        only: Iterable[str] | None = None,
        *,
        sensitivity: float = 0.5,
    ) -> None:
        self._model = load_model(model)
        self.tracker = open_tracker(tracker)
        self._gestures = Gestures.load(gestures) if isinstance(gestures, str | Path) else gestures
        if not isinstance(self._gestures, Gestures | None):
            raise InputError("gestures must be a file, or what handcue.teach returns")
        self._sensitivity = sensitivity
        self.labels = _chosen_labels(self._model, self._gestures or Gestures(), only)
        """The labels that may fire."""
        if not 0 <= sensitivity <= 1:
            raise InputError(f"sensitivity must be between 0 and 1, not {sensitivity}")
        self._shape = (self.tracker.joint_count, 3)
        self._lost = np.zeros(self._shape)
        self._framer = Framer(self.tracker)
        self._hands: dict[Hand, HandStream] = {}
        if self._runner is TickRunner:
            _ = self._model.tick_session  # built now, so that the first frame does not wait

    def update(
        self,
        joints: ArrayLike | None,
        time: float,
        hand: Hand = "right",
        facing: ArrayLike | None = None,
    ) -> list[Event]:
        """Take one frame of one hand, and return the events that it causes.

        `joints` is (J, 3) in the tracker's own order and space, or None while the hand is lost.
        `time` is in seconds. `hand` is the person's own hand. `facing` is the head's forward
        vector in the tracker's space. A frame that raises `InputError` changes nothing.
        """
        stream = self._hands.get(hand) or self._add_hand(hand)
        points = self._lost if joints is None else self._checked(joints)
        ahead = None if facing is None else checked_array(facing, (3,), "facing")
        time = checked_time(time, stream.clock.time)
        return self._feed([stream], [time], [self._framer(points, ahead)])

    def flush(self) -> list[Event]:
        """Close what is still open and return those events. A new stream may follow."""
        hands, self._hands = self._hands, {}
        return [
            event
            for hand in HANDS
            if hand in hands
            for event in hands[hand].close(hands[hand].clock.time)
        ]

    def confidences(self, hand: Hand = "right") -> dict[str, float]:
        """The evidence for each label at this hand's latest frame; empty while it is lost."""
        stream = self._hands.get(checked_hand(hand))
        return stream.confidences() if stream else {}

    def _checked(self, joints: ArrayLike) -> Floats:
        try:
            return checked_array(joints, self._shape, "joints")
        except InputError:
            if isinstance(self.tracker, Camera):
                with contextlib.suppress(InputError):
                    return with_depth(checked_array(joints, (self._shape[0], 2), "joints"))
            raise

    def _add_hand(self, hand: Hand) -> HandStream:
        hand = checked_hand(hand)
        if hand not in self._hands:
            own = tuple(label for label in self.labels if label not in (self._gestures or ()))
            taught = None
            if own != self.labels and self._gestures:
                taught = TaughtSpotter(
                    self._gestures.for_hand(hand), self.labels, hand, self._sensitivity
                )
            self._hands[hand] = HandStream(
                self._model, self.tracker, hand, own, self._sensitivity, taught, self._runner
            )
        return self._hands[hand]

    def _feed(
        self, streams: Sequence[HandStream], times: list[float], frames: Sequence[Floats] | Floats
    ) -> list[Event]:
        """Any number of frames, each with its hand's stream. A frame's own hand comes first."""
        hands = self._hands.values()
        for row, own in enumerate(streams):
            for stream in hands:
                if stream is own:
                    stream.clock.see(row, times[row], frames[row])
                else:
                    stream.clock.overhear(row, times[row])
        caused = []
        for stream in hands:
            for row, event in stream.advance(times) if stream.clock.runs else ():
                caused.append(((row, stream is not streams[row]), event))
        return [event for _, event in sorted(caused, key=lambda pair: pair[0])] if caused else []


class _FileRecognizer(Recognizer):
    _runner = BatchRunner

    def replay(self, recording: Recording) -> list[Event]:
        events, streams = [], {hand: self._add_hand(hand) for hand in recording.hands}
        for first in range(0, len(recording), _CHUNK_FRAMES):
            rows = slice(first, first + _CHUNK_FRAMES)
            facing = None if recording.facing is None else recording.facing[rows]
            frames = self._framer(recording.joints[rows], facing)
            own = [streams[hand] for hand in recording.hand[rows].tolist()]
            events += self._feed(own, recording.times[rows].tolist(), frames)
        return events + self.flush()


def detect(
    recording: Recording,
    model: str | Path | Model = "default",
    gestures: Gestures | str | Path | None = None,
    only: Iterable[str] | None = None,
    *,
    sensitivity: float = 0.5,
) -> list[Event]:
    """The events that a `Recognizer` gives for each frame of a recording and then its flush."""
    if not isinstance(recording, Recording):
        raise TypeError("detect takes a Recording; open a file with handcue.read")
    options = model, recording.tracker, gestures, only
    return _FileRecognizer(*options, sensitivity=sensitivity).replay(recording)


def _chosen_labels(model: Model, gestures: Gestures, only: Iterable[str] | None) -> tuple[str, ...]:
    info = model.info
    known = dict.fromkeys((*info.labels, *info.labels_for("left"), *gestures))
    if only is None:
        silent = {*info.optional, *gestures.replaced(model)}.difference(gestures)
        return tuple(label for label in known if label not in silent)
    chosen = tuple(dict.fromkeys([only] if isinstance(only, str) else only))
    if unknown := [label for label in chosen or [""] if label not in known]:
        raise InputError(f"the model has no label {unknown[0]!r}; it has {', '.join(known)}")
    return chosen
