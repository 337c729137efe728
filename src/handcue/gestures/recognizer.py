"""Gestures from live frames or whole recordings, by one path."""

import contextlib
import math
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from handcue.errors import InputError, InputWarning, checked_array, checked_time
from handcue.formats.frames import with_depth
from handcue.formats.tracker_file import open_tracker
from handcue.gestures.clock import Run
from handcue.gestures.decoder import Decoder, DecoderSettings
from handcue.gestures.model import REMEMBERED_S, Model, load_model, mirrored_label
from handcue.gestures.motion import MOTION_SHAPE, MotionStream
from handcue.gestures.shape_check import ShapeCheck
from handcue.gestures.taught.gestures import Gestures
from handcue.gestures.taught.spotter import TaughtSpotter
from handcue.hand.event import Event
from handcue.hand.recording import MAX_GAP_S, Recording
from handcue.hand.skeleton import HANDS, Floats, Hand, checked_hand
from handcue.hand.trackers import Camera, Tracker

_CHUNK_FRAMES = 1024  # small enough to stay in cache, and to keep memory flat
_LONE_FRAMES_TO_WARN = 20


class _HandSpotter:
    """One hand's door, network state and decoder."""

    def __init__(
        self,
        model: Model,
        tracker: Tracker,
        hand: Hand,
        labels: tuple[str, ...],
        settings: DecoderSettings,
        taught: TaughtSpotter | None,
    ) -> None:
        names = model.info.labels
        if hand == "left":
            # The network sees a mirror image.
            names = tuple(mirrored_label(name) for name in names)
        columns = {column: name for column, name in enumerate(names) if name in labels}
        self._model, self._state = model, model.initial_state
        self._door = MotionStream(tracker, hand, model.info.rate)
        self._decoder = Decoder(columns, hand, settings, model.info.rate)
        self._columns, self._taught, self._lone_frames = columns, taught, 0
        self._readings: Floats | None = None
        self._last_seen, self._shape_check = -math.inf, ShapeCheck(hand, tracker)
        self.run_ticks = 0
        """Zero while the hand is lost."""
        self.time = -math.inf
        self.unheard_since: float | None = None
        """The other hand's first frame since this hand's last."""

    def feed(
        self, joints: Floats, times: list[float], facing: Floats | None
    ) -> list[tuple[int, Event]]:
        """The events that these frames cause, each with the index of its frame."""
        events = []
        for run, motion, nearness in self._door.feed(joints, times, facing):
            if run.times:
                if not self.run_ticks and run.times[0] - self._last_seen > REMEMBERED_S:
                    self._state = self._model.initial_state
                self._readings, self._state = self._model.run(motion, nearness, self._state)
                clock = run.times, run.frames[1::2], times
                events += self._decoder.decode(self._readings, *clock)
                if self._taught:
                    events += self._taught.spot(motion, *clock)
                self.run_ticks += len(run.times)
                self._shape_check.feed(motion)
            if (frame := run.lost_at) is not None:
                events += [(frame, event) for event in self._lose(run, times[frame])]
                self._count_run()
        return events

    def _lose(self, run: Run, now: float) -> list[Event]:
        info, events = self._model.info, []
        self._last_seen = -math.inf
        if info.absent_ticks and not run.jumped:
            zeros = np.zeros((info.absent_ticks, *MOTION_SHAPE), np.float32)
            readings, self._state = self._model.run(zeros, zeros[:, 0, :1], self._state)
            ticks = run.last_seen + np.arange(1, len(zeros) + 1) / info.rate
            decoded = self._decoder.decode(readings, ticks.tolist(), [0] * len(zeros), [now])
            events, self._last_seen = [event for _, event in decoded], run.last_seen
        return [
            replace(e, end=max(min(e.end, run.last_seen), e.start)) if e.end is not None else e
            for e in events + self.close(now)
        ]

    def _count_run(self) -> None:
        self._lone_frames = self._lone_frames + 1 if self.run_ticks == 1 else 0
        self.run_ticks = 0
        if self._lone_frames == _LONE_FRAMES_TO_WARN:
            message = (
                f"frames come over {MAX_GAP_S} s apart, so nothing can fire; is time in seconds?"
            )
            warnings.warn(message, InputWarning, stacklevel=4)

    def close(self, time: float) -> list[Event]:
        return self._decoder.close(time) + (self._taught.close(time) if self._taught else [])

    def confidences(self) -> dict[str, float]:
        if not self.run_ticks or self._readings is None:
            return {}
        latest = self._readings[-1, 0].tolist()
        own = {label: latest[column] for column, label in self._columns.items()}
        return own | (self._taught.confidences() if self._taught else {})


class Recognizer:
    """Spots gestures in a live stream, one frame at a time, for either hand or both.

    `model` is a bundled name or a file. `tracker` is a name, a JSON file or a camera. `gestures`
    adds taught ones. `only` names the labels that may fire; without it, all do but the model's
    optional ones and those that a taught gesture replaces. `sensitivity` runs from 0 to 1: higher
    finds more gestures and fires more often by accident.
    """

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
        self._settings = self._model.info.decoder.with_sensitivity(sensitivity)
        self._shape = (self.tracker.joint_count, 3)
        self._lost = np.zeros((1, *self._shape))
        self._hands: dict[Hand, _HandSpotter] = {}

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
        spotter = self._hands.get(hand) or self._add_hand(hand)
        frame = self._lost if joints is None else self._checked(joints)[None]
        ahead = None if facing is None else checked_array(facing, (3,), "facing")[None]
        time = checked_time(time, spotter.time)
        events = spotter.feed(frame, [time], ahead)
        spotter.time, spotter.unheard_since = time, None
        # Many trackers say nothing at all of a hand that they have lost.
        for other in self._hands.values():
            if other is not spotter and other.run_ticks:
                if other.unheard_since is None:
                    other.unheard_since = time
                elif time - max(other.unheard_since, other.time) > MAX_GAP_S:
                    events += other.feed(self._lost, [time], None)
        return [event for _, event in events]

    def flush(self) -> list[Event]:
        """Close what is still open and return those events. A new stream may follow."""
        hands, self._hands = self._hands, {}
        return [
            event
            for hand in HANDS
            if hand in hands
            for event in hands[hand].close(hands[hand].time)
        ]

    def confidences(self, hand: Hand = "right") -> dict[str, float]:
        """The evidence for each label at this hand's latest frame; empty while it is lost."""
        spotter = self._hands.get(checked_hand(hand))
        return spotter.confidences() if spotter else {}

    def _checked(self, joints: ArrayLike) -> Floats:
        try:
            return checked_array(joints, self._shape, "joints")
        except InputError:
            if isinstance(self.tracker, Camera):
                with contextlib.suppress(InputError):
                    return with_depth(checked_array(joints, (self._shape[0], 2), "joints"))
            raise

    def _add_hand(self, hand: Hand) -> _HandSpotter:
        hand = checked_hand(hand)
        if hand not in self._hands:
            own = tuple(label for label in self.labels if label not in (self._gestures or ()))
            taught = None
            if own != self.labels and self._gestures:
                taught = TaughtSpotter(
                    self._gestures.for_hand(hand), self.labels, hand, self._sensitivity
                )
            self._hands[hand] = _HandSpotter(
                self._model, self.tracker, hand, own, self._settings, taught
            )
        return self._hands[hand]

    def _replay(self, recording: Recording) -> list[Event]:
        events = []
        for hand in recording.hands:
            spotter, own = self._add_hand(hand), recording.hand == hand
            rows = np.flatnonzero(own | _given_up(own, recording.times))
            spotter.time = float(recording.times[own][-1])
            for first in range(0, len(rows), _CHUNK_FRAMES):
                chunk = rows[first : first + _CHUNK_FRAMES]
                joints = recording.joints[chunk]
                joints[~own[chunk]] = 0
                facing = None if recording.facing is None else recording.facing[chunk]
                caused = spotter.feed(joints, recording.times[chunk].tolist(), facing)
                events += [
                    ((chunk[frame], not own[chunk[frame]]), event) for frame, event in caused
                ]
        events.sort(key=lambda pair: pair[0])
        return [event for _, event in events] + self.flush()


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
    recognizer = Recognizer(model, recording.tracker, gestures, only, sensitivity=sensitivity)
    return recognizer._replay(recording)


def _given_up(own: NDArray[np.bool_], times: Floats) -> NDArray[np.bool_]:
    """The other hand's rows at which `update` would take this hand for lost."""
    last = np.maximum.accumulate(np.where(own, np.arange(len(own)), -1))
    unheard_since = times.take(last + 1, mode="clip")
    return ~own & (last >= 0) & (times - np.maximum(unheard_since, times[last]) > MAX_GAP_S)


def _chosen_labels(model: Model, gestures: Gestures, only: Iterable[str] | None) -> tuple[str, ...]:
    info = model.info
    known = dict.fromkeys((*info.labels, *map(mirrored_label, info.labels), *gestures))
    if only is None:
        silent = {*info.optional, *gestures.replaced(model)}.difference(gestures)
        return tuple(label for label in known if label not in silent)
    chosen = tuple(dict.fromkeys([only] if isinstance(only, str) else only))
    if unknown := [label for label in chosen or [""] if label not in known]:
        raise InputError(f"the model has no label {unknown[0]!r}; it has {', '.join(known)}")
    return chosen
