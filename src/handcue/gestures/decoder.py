"""The online decoder: a network's readings become start and end events."""

import math
from dataclasses import dataclass, field, replace

from handcue.hand.event import Event
from handcue.hand.skeleton import Floats, Hand

_CONFIDENCE, _SINCE_START, _SINCE_END = range(3)  # the rows of one tick's reading
_SHORTEST_S = 0.05


@dataclass(frozen=True)
class DecoderSettings:
    threshold: float = 0.7
    """The smoothed confidence that announces a gesture."""
    label_thresholds: dict[str, float] = field(default_factory=dict)
    """For the labels that have their own."""
    smoothing_s: float = 0.07
    """The time constant of that smoothing, which keeps one stray tick from firing."""
    release: float = 0.1
    """Below this confidence a tick is no evidence of the gesture."""
    patience_s: float = 0.45
    """A released gesture closes once this long has passed since its estimated end."""
    margin_s: float = 0.02
    """Added at both ends, because the estimates of very short gestures are a frame out."""

    def __post_init__(self) -> None:
        levels = (self.threshold, self.release, *self.label_thresholds.values())
        if not all(0 < level < 1 for level in levels) or not self.smoothing_s > 0:
            raise ValueError("decoder settings out of range")

    def with_sensitivity(self, sensitivity: float) -> "DecoderSettings":
        """0.5 changes nothing; 0 and 1 move every threshold's log-odds by two."""

        def moved(threshold: float) -> float:
            odds = threshold / (1 - threshold) * math.exp(4 * (0.5 - sensitivity))
            return odds / (1 + odds)

        own = {label: moved(threshold) for label, threshold in self.label_thresholds.items()}
        return replace(self, threshold=moved(self.threshold), label_thresholds=own)


@dataclass(slots=True)
class _Gesture:
    start: float
    end: float
    confidence: float


class Decoder:
    """Follows each label of one hand on its own, so leaving a label out changes no other."""

    def __init__(
        self, labels: dict[int, str], hand: Hand, settings: DecoderSettings, rate: float
    ) -> None:
        """`labels` names the columns that may fire."""
        self._thresholds = {
            column: settings.label_thresholds.get(label, settings.threshold)
            for column, label in labels.items()
        }
        self._labels, self._hand, self._settings = labels, hand, settings
        self._gain = 1 - math.exp(-1 / (rate * settings.smoothing_s))
        self._rising: dict[int, float] = {}
        self._open: dict[int, _Gesture] = {}
        self._earliest_start: dict[int, float] = {}

    def decode(
        self, readings: Floats, ticks: list[float], frames: list[int], times: list[float]
    ) -> list[tuple[int, Event]]:
        """Events, each with its frame. Tick `i` became known at `times[frames[i]]`."""
        if not self._earliest_start:
            self._earliest_start = dict.fromkeys(self._labels, ticks[0])
        release, rising, opened = self._settings.release, self._rising, self._open
        events: list[tuple[int, Event]] = []
        for index, confidences in enumerate(readings[:, _CONFIDENCE].tolist()):
            if not rising and not opened and max(confidences) < release:
                continue
            for column in self._labels:
                if column in opened:
                    step = self._follow
                elif column in rising or confidences[column] >= release:
                    step = self._weigh
                else:
                    continue
                reading, frame = readings[index, :, column].tolist(), frames[index]
                if event := step(column, reading, ticks[index], times[frame]):
                    events.append((frame, event))
        return events

    def close(self, time: float) -> list[Event]:
        """Close what is open, and start afresh."""
        events = [self._close(column, time) for column in list(self._open)]
        self._rising.clear()
        self._earliest_start.clear()
        return events

    def _weigh(self, column: int, reading: list[float], tick: float, now: float) -> Event | None:
        settings = self._settings
        level = self._rising.pop(column, 0.0)
        level += self._gain * (reading[_CONFIDENCE] - level)
        if not level >= self._thresholds[column]:
            if level >= self._gain * settings.release:
                self._rising[column] = level
            return None
        start = tick - max(reading[_SINCE_START], 0) - settings.margin_s
        start = max(start, self._earliest_start[column])
        self._open[column] = _Gesture(start, start, level)
        self._move_end(self._open[column], reading, tick, trust=1.0)
        return Event(self._labels[column], "start", self._hand, start, None, now, level)

    def _follow(self, column: int, reading: list[float], tick: float, now: float) -> Event | None:
        settings, gesture, confidence = self._settings, self._open[column], reading[_CONFIDENCE]
        if confidence >= settings.release:
            gesture.confidence = max(gesture.confidence, confidence)
            # Surer ticks weigh more, but a gesture that goes on always moves its end along.
            going_on = tick - reading[_SINCE_END] - gesture.end > settings.patience_s / 2
            self._move_end(gesture, reading, tick, trust=1.0 if going_on else confidence**2)
        elif tick - gesture.end > settings.patience_s:
            return self._close(column, now)
        return None

    def _move_end(self, gesture: _Gesture, reading: list[float], tick: float, trust: float) -> None:
        estimate = min(tick - reading[_SINCE_END] + self._settings.margin_s, tick)
        end = gesture.end + trust * (estimate - gesture.end)
        gesture.end = min(max(end, gesture.start + _SHORTEST_S), tick)

    def _close(self, column: int, now: float) -> Event:
        gesture = self._open.pop(column)
        self._earliest_start[column] = gesture.end
        label = self._labels[column]
        return Event(label, "end", self._hand, gesture.start, gesture.end, now, gesture.confidence)
