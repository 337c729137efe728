"""`handcue demo`"""

import argparse
import sys
import time

from handcue.cli import options
from handcue.gestures.recognizer import Recognizer
from handcue.hand.event import Event

SCRIPT = ("thumbs_up", "swipe_left", "circle", "ok", "pinch", "wave")


def register(commands: options.Commands) -> None:
    parser = options.add_command(commands, "demo", run)
    parser.add_argument("--seed", type=int, default=0, help="another synthetic hand")
    parser.add_argument("--fast", action="store_true", help="do not play in real time")


def run(args: argparse.Namespace) -> None:
    """Watch the recognizer spot the gestures of a synthetic hand."""
    from handcue.hand.synthetic import perform  # no other command should wait for this import

    performance = perform([step for label in SCRIPT for step in (None, label)], seed=abs(args.seed))
    recording, upcoming = performance.recording, list(performance.spans)
    recognizer = Recognizer("default", recording.tracker)
    print(f"A synthetic hand makes {len(SCRIPT)} gestures, idling between them.")
    print("The recognizer is given only its joints, one frame at a time.\n")
    paced, began = sys.stdout.isatty() and not args.fast, time.monotonic()
    for joints, now in zip(recording.joints, recording.times.tolist(), strict=True):
        if paced:
            time.sleep(max(began + now - time.monotonic(), 0))
        if upcoming and upcoming[0].start <= now:
            print(f"{now:6.2f} s  (the hand begins {upcoming.pop(0).label})", flush=True)
        for event in recognizer.update(joints, now):
            _show(event)
    for event in recognizer.flush():
        _show(event)


def _show(event: Event) -> None:
    if event.end is None:
        detail = f"confidence {event.confidence:.2f}"
    else:
        detail = f"from {event.start:.2f} to {event.end:.2f} s"
    print(f"{event.time:6.2f} s  {event.phase:<5}  {event.label:<11} {detail}", flush=True)
