"""Opening whatever a command's FILE names: landmarks, a video, or a camera."""

import argparse
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from handcue.cli import options, stopping
from handcue.cli.console import progress_bar, say
from handcue.errors import InputError
from handcue.hand.recording import Recording
from handcue.reading import read
from handcue.video.movie import ENDINGS, Viewing

_REPORTS = 10  # of progress through a video, where there is no terminal to draw a bar in
_LONG_VIDEO_S = 10


def add_options(parser: argparse.ArgumentParser) -> None:
    options.add_input_options(parser)
    group = parser.add_argument_group("video files, and cameras named camera or camera:N")
    group.add_argument("--hand-model", type=Path, metavar="TASK", help="default: fetched once")
    group.add_argument("--seconds", type=options.positive, metavar="S", help="stop after this long")


def camera_index(path: Path) -> int | None:
    named = re.fullmatch(r"camera(?::(\d{1,3}))?", str(path))
    return int(named[1] or 0) if named and not path.is_file() else None


def check_readable(paths: Iterable[Path]) -> None:
    """Before the work starts, so that a mistyped name wastes none. A pipe is not opened twice."""
    for path in paths:
        if camera_index(path) is None and (path.is_file() or path.is_dir() or not path.exists()):
            path.open("rb").close()


def open_recording(path: Path, args: argparse.Namespace) -> Recording:
    if (index := camera_index(path)) is not None:
        recording = _film(index, args)
    elif path.suffix.lower() in ENDINGS:
        from handcue.video.files import read_video

        with viewing(path, args) as settings:
            recording = read_video(path, args.hand_model, args.mirrored, settings)
    else:
        given = options.read_options(args)
        return read(path, given.tracker, given.fps, given.hand)
    if args.hand and args.hand not in recording.hands:
        raise InputError(
            f"{path}: no {args.hand} hand is seen; if it is a mirror image, give --mirrored"
        )
    return recording.of_hand(args.hand) if args.hand else recording


@contextmanager
def viewing(path: Path, args: argparse.Namespace) -> Iterator[Viewing]:
    """Shows the progress through a video, and ends it early on request."""
    with progress_bar("{task.completed:.0f} s", transient=True) as progress:
        task, reported = progress.add_task("tracking", total=None), 0

        def go_on(time: float, length: float | None) -> bool:
            nonlocal reported
            progress.update(task, completed=time, total=length)
            step = max((length or 0) / _REPORTS, _LONG_VIDEO_S)
            if not progress.console.is_terminal and time // step > reported:
                reported = int(time // step)
                say(f"{path}: tracked {time:.0f} s" + (f" of {length:.0f}" if length else ""))
            if stopping.requested.is_set():
                say(f"{path}: stopped at {time:.1f} s; what came before is kept")
            return not stopping.requested.is_set()

        yield Viewing(args.seconds, args.fps, go_on)


def _film(index: int, args: argparse.Namespace) -> Recording:
    """Stopping is how filming ends. A camera that fails keeps what was filmed, too."""
    from handcue.video.files import recording_of
    from handcue.video.tracking import webcam

    sightings = []
    try:
        for sighting in webcam(index, args.hand_model):
            sightings.append(sighting)
            if len(sightings) == 1:
                say(f"camera {index}: filming; Ctrl-C ends it")
            if stopping.requested.is_set() or (args.seconds and sighting.time >= args.seconds):
                break
    except (KeyboardInterrupt, InputError) as error:
        if not sightings:
            raise
        say(str(error) or "stopped")
    stopping.requested.clear()
    return recording_of(sightings)
