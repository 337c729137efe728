"""`handcue convert`"""

import argparse
from pathlib import Path

import numpy as np

from handcue.cli import options, recordings
from handcue.cli.console import say
from handcue.errors import InputError
from handcue.formats.arrays import write
from handcue.formats.atomic import write_atomically
from handcue.formats.video.movie import ENDINGS


def register(commands: options.Commands) -> None:
    parser = options.add_command(commands, "convert", run)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="OUT",
        required=True,
        help=".hands, or .npz for the body and hands in a video of a whole person",
    )
    parser.add_argument("--pose-model", type=Path, metavar="TASK", help="default: fetched once")
    recordings.add_options(parser)


def run(args: argparse.Namespace) -> None:
    """Save the landmarks of a recording, a video or a camera, to open later without options."""
    options.check_output(args.output, [args.file])
    ending = args.output.suffix.lower()
    if ending == ".hands":
        recording = recordings.open_recording(args.file, args)
        write(recording, args.output)
        say(f"{args.output}: {options.describe(recording)}")
    elif ending == ".npz" and args.file.suffix.lower() in ENDINGS:
        from handcue.formats.video.tracking import read_person

        person = read_person(args.file, args.hand_model, args.pose_model, args.mirrored)
        write_atomically(args.output, person.encode())
        seen = np.isfinite(person.hands).any((1, 2, 3)).sum()
        say(f"{args.output}: {len(person.times)} frames, {seen} with a hand at a wrist")
    else:
        raise InputError(f"{args.output}: only .hands files can be written, or .npz from a video")
