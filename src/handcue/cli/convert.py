"""`handcue convert`"""

import argparse
from pathlib import Path

from handcue.cli import options
from handcue.cli.console import say
from handcue.errors import InputError
from handcue.formats.arrays import write
from handcue.formats.reading import read


def register(commands: options.Commands) -> None:
    parser = options.add_command(commands, "convert", run)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("-o", "--output", type=Path, metavar="OUT.hands", required=True)
    options.add_input_options(parser)


def run(args: argparse.Namespace) -> None:
    """Save a recording as a .hands file, which needs no input options."""
    options.check_output(args.output, [args.file])
    if args.output.suffix.lower() != ".hands":
        raise InputError(f"{args.output}: only .hands files can be written")
    given = options.read_options(args)
    recording = read(args.file, given.tracker, given.fps, given.hand)
    write(recording, args.output)
    say(f"{args.output}: {options.describe(recording)}")
