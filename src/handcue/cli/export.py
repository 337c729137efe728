"""`handcue export`"""

import argparse
import json
from pathlib import Path

from handcue.cli import options
from handcue.cli.console import say
from handcue.errors import InputError
from handcue.formats.atomic import write_atomically
from handcue.formats.hands.tracker_file import open_tracker
from handcue.formats.outputs import Kind
from handcue.gestures.model import load_model
from handcue.gestures.selection import select
from handcue.gestures.taught.gestures import Gestures
from handcue.hand.trackers import CAMERAS, SpatialTracker


def register(commands: options.Commands) -> None:
    parser = options.add_command(commands, "export", run)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="APP.onnx")
    options.add_model_options(parser)
    parser.add_argument(
        "--tracker",
        default="webxr",
        metavar="T",
        help="the tracker that the app need not name, or a JSON file that describes your own",
    )
    parser.add_argument(
        "--reference",
        type=Path,
        metavar="FILE.json",
        help="also write synthetic streams and their events, to test a host of your own",
    )


def run(args: argparse.Namespace) -> None:
    """Write the recognizer as one ONNX file, for browsers, Node and other hosts."""
    from handcue.export.file import exported  # no other command should wait for these imports
    from handcue.export.reference import reference

    if args.tracker.lower() in CAMERAS:
        raise InputError("every export takes cameras; the app gives the size, so omit --tracker")
    options.check_output(args.output, [Path(args.model)], Kind.EXPORT)
    if args.reference:
        if args.reference.resolve() == args.output.resolve():
            raise InputError(f"{args.reference}: is also the output; choose another name")
        options.check_output(args.reference, [], Kind.REFERENCE)
    model = load_model(args.model)
    gestures = Gestures.load(args.gestures) if args.gestures else Gestures()
    chosen = select(model, gestures, args.only, args.sensitivity, args.wake, args.pointing)
    tracker = open_tracker(args.tracker)
    assert isinstance(tracker, SpatialTracker)
    content = exported(Path(args.model).stem, chosen, tracker)
    write_atomically(args.output, content)
    say(f"{args.output}: {len(content) / 1e6:.1f} MB, for {', '.join(chosen.labels)}")
    if args.reference:
        write_atomically(args.reference, json.dumps(reference(chosen, gestures)).encode())
