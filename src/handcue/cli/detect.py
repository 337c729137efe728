"""`handcue detect`"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from handcue.cli import options, recordings
from handcue.cli.console import say
from handcue.cli.detectors import open_detector
from handcue.formats.atomic import write_atomically
from handcue.formats.contests import CONTESTS
from handcue.formats.events import Detection, render


def register(commands: options.Commands) -> None:
    parser = options.add_command(commands, "detect", run)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    options.add_model_options(parser)
    parser.add_argument(
        "--format",
        choices=["table", "jsonl", "csv", *CONTESTS],
        help="default: table, or csv or jsonl if OUT ends so",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="OUT")
    recordings.add_options(parser)


def run(args: argparse.Namespace) -> None:
    """Find the gestures in recordings or videos."""
    ending = ""
    if args.output:
        options.check_output(
            args.output, [*args.files, Path(args.model), Path(args.gestures or "")]
        )
        ending = args.output.suffix[1:].lower()
    text = render(
        _detections(args), args.format or (ending if ending in ("csv", "jsonl") else "table")
    )
    if args.output:
        write_atomically(args.output, text.encode())
    else:
        sys.stdout.write(text)


def _detections(args: argparse.Namespace) -> Iterator[Detection]:
    detect = open_detector(args.model, args).detect
    for path in args.files:
        recording = recordings.open_recording(path, args)
        say(f"{path}: {options.describe(recording)}")
        yield Detection(str(path), detect(recording), recording.frame_times)
