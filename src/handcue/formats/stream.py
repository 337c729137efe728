"""A recording with its true gestures: the unit of training and of evaluation."""

from dataclasses import dataclass

from handcue.hand.event import Span
from handcue.hand.recording import Recording


@dataclass(frozen=True)
class Stream:
    name: str
    recording: Recording
    spans: tuple[Span, ...]
    """In seconds on the recording's clock. A faulty label may end before it starts."""
    person: str | None = None
