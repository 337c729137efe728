"""Spot hand gestures, live, in skeleton streams from any tracker."""

from handcue.errors import InputError, InputWarning
from handcue.formats.hands.arrays import write
from handcue.gestures.controls import Controls, PairControls
from handcue.gestures.recognizer import Recognizer, detect
from handcue.gestures.taught.gestures import Gestures, teach
from handcue.hand.event import Event
from handcue.hand.recording import Recording
from handcue.hand.trackers import AppleVision, MediaPipe
from handcue.reading import read

__all__ = [
    "AppleVision",
    "Controls",
    "Event",
    "Gestures",
    "InputError",
    "InputWarning",
    "MediaPipe",
    "PairControls",
    "Recognizer",
    "Recording",
    "detect",
    "read",
    "teach",
    "write",
]
