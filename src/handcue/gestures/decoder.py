"""The online decoder: a network's readings become start and end events."""

from dataclasses import dataclass

from handcue.hand.event import Event
from handcue.hand.skeleton import Floats, Hand

CONFIDENCE, SINCE_START, SINCE_END = range(3)
"""The rows of one tick's reading, each with a column for every label."""


@dataclass(frozen=True)
class DecoderSettings:
    threshold: float = 0.75
    """The confidence that announces a gesture."""
    confirm_s: float = 0.1
    """How long the confidence must stay there first."""
    release: float = 0.1
    """An open gesture goes on while its confidence is above this."""
    patience_s: float = 0.45
    """It closes once it is released and this long has passed since its estimated end."""
    margin_s: float = 0.03
    """Added at both ends, because the estimates of very short gestures are a frame or two out."""


@dataclass(slots=True)
class _Open:
    start: float
    end: float
    confidence: float


class Decoder:
    """Follows each label of one hand on its own, so leaving a label out changes no other."""

    def __init__(self, labels: dict[int, str], hand: Hand, settings: DecoderSettings) -> None:
        """`labels` names the columns that may fire."""
        self._labels, self._hand, self._settings = labels, hand, settings
        self._open: dict[int, _Open] = {}
        self._confident_since: dict[int, float] = {}
        self._earliest_start: dict[int, float] = {}
        self._first_tick: float | None = None

    def decode(
        self, readings: Floats, ticks: list[float], frames: list[int], times: list[float]
    ) -> list[tuple[int, Event]]:
        """Events, each with its frame. Tick `i` became known at `times[frames[i]]`."""
        if self._first_tick is None:
            self._first_tick = ticks[0]
        threshold = self._settings.threshold
        events: list[tuple[int, Event]] = []
        for index, confidences in enumerate(readings[:, CONFIDENCE].tolist()):
            if max(confidences) < threshold and not self._open and not self._confident_since:
                continue
            frame = frames[index]
            for column in self._labels:
                confidence = confidences[column]
                if column in self._open:
                    step = self._follow
                elif confidence >= threshold:
                    step = self._announce
                else:
                    self._confident_since.pop(column, None)
                    continue
                if event := step(column, readings[index, :, column].tolist(), ticks[index], times[frame]):
                    events.append((frame, event))
        return events

    def close(self, time: float) -> list[Event]:
        """Close what is open, and start afresh."""
        events = [self._close(column, time) for column in list(self._open)]
        self._confident_since.clear()
        self._earliest_start.clear()
        self._first_tick = None
        return events

    def _announce(self, column: int, reading: list[float], tick: float, now: float) -> Event | None:
        settings = self._settings
        if tick - self._confident_since.setdefault(column, tick) < settings.confirm_s - 1e-3:
            return None
        del self._confident_since[column]
        assert self._first_tick is not None
        earliest = self._earliest_start.get(column, self._first_tick)
        start = max(tick - max(reading[SINCE_START], 0) - settings.margin_s, earliest)
        self._open[column] = _Open(start, start, reading[CONFIDENCE])
        self._follow(column, reading, tick, now)
        confidence = reading[CONFIDENCE]
        return Event(self._labels[column], "start", self._hand, start, None, now, confidence)

    def _follow(self, column: int, reading: list[float], tick: float, now: float) -> Event | None:
        settings, gesture = self._settings, self._open[column]
        confidence = reading[CONFIDENCE]
        if confidence < settings.release:
            return self._close(column, now) if tick - gesture.end > settings.patience_s else None
        end = min(tick - reading[SINCE_END] + settings.margin_s, tick)
        # Surer ticks weigh more, but a gesture that goes on always moves its end along.
        trust = 1.0 if end - gesture.end > settings.patience_s / 2 else confidence**2
        gesture.end = min(max(gesture.end + trust * (end - gesture.end), gesture.start + 0.05), tick)
        gesture.confidence = max(gesture.confidence, confidence)
        return None

    def _close(self, column: int, now: float) -> Event:
        gesture = self._open.pop(column)
        self._earliest_start[column] = gesture.end
        label = self._labels[column]
        return Event(label, "end", self._hand, gesture.start, gesture.end, now, gesture.confidence)
