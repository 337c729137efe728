"""Spot hand gestures, live, in skeleton streams from any tracker."""

from handcue.errors import InputError, InputWarning
from handcue.formats.arrays import write
from handcue.formats.reading import read
from handcue.gestures.recognizer import Recognizer, detect
from handcue.gestures.taught.gestures import Gestures, teach
from handcue.hand.event import Event
from handcue.hand.recording import Recording
from handcue.hand.trackers import AppleVision, MediaPipe

__all__ = [
    "AppleVision",
    "Event",
    "Gestures",
    "InputError",
    "InputWarning",
    "MediaPipe",
    "Recognizer",
    "Recording",
    "detect",
    "read",
    "teach",
    "write",
]
