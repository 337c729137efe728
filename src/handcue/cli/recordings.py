"""Opening whatever a command's FILE names: landmarks, a video, or a camera."""

import argparse
import re
from pathlib import Path

from handcue.cli import options
from handcue.cli.console import say
from handcue.errors import InputError
from handcue.formats.reading import read
from handcue.formats.video.movie import ENDINGS
from handcue.hand.recording import Recording


def add_options(parser: argparse.ArgumentParser) -> None:
    options.add_input_options(parser)
    group = parser.add_argument_group("video files, and cameras named camera or camera:N")
    group.add_argument("--hand-model", type=Path, metavar="TASK", help="default: fetched once")
    group.add_argument(
        "--seconds", type=options.positive, metavar="S", help="to film for (default: until Ctrl-C)"
    )


def camera_index(path: Path) -> int | None:
    named = re.fullmatch(r"camera(?::(\d{1,3}))?", str(path))
    return int(named[1] or 0) if named and not path.is_file() else None


def open_recording(path: Path, args: argparse.Namespace) -> Recording:
    if (index := camera_index(path)) is not None:
        recording = _film(index, args)
    elif path.suffix.lower() in ENDINGS:
        from handcue.formats.video.tracking import read_video

        recording = read_video(path, args.hand_model, args.mirrored)
    else:
        given = options.read_options(args)
        return read(path, given.tracker, given.fps, given.hand)
    if args.hand and args.hand not in recording.hands:
        raise InputError(
            f"{path}: no {args.hand} hand is seen; if it is a mirror image, give --mirrored"
        )
    return recording.of_hand(args.hand) if args.hand else recording


def _film(index: int, args: argparse.Namespace) -> Recording:
    """Stopping, or a camera that fails, keeps what was filmed."""
    from handcue.formats.video.tracking import recording_of, webcam

    sightings = []
    try:
        for sighting in webcam(index, args.hand_model):
            sightings.append(sighting)
            if len(sightings) == 1:
                say(f"camera {index}: filming; Ctrl-C ends it")
            if args.seconds and sighting.time >= args.seconds:
                break
    except (KeyboardInterrupt, InputError) as error:
        if not sightings:
            raise
        say(str(error) or "stopped")
    return recording_of(sightings)
