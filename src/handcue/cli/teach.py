"""`handcue teach` and `handcue gestures`"""

import argparse
from collections.abc import Callable
from pathlib import Path

from handcue.cli import options, recordings
from handcue.cli.console import say
from handcue.errors import InputError
from handcue.formats.labels.events import aligned
from handcue.formats.outputs import Kind
from handcue.formats.text import error_context
from handcue.gestures.model import load_model
from handcue.gestures.taught.embedding import EMBEDDINGS
from handcue.gestures.taught.examples import checked_tracks
from handcue.gestures.taught.gestures import Gestures
from handcue.hand.recording import Recording
from handcue.reading import read


def register(commands: options.Commands) -> None:
    parser = options.add_command(commands, "teach", run_teach)
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="one example each")
    parser.add_argument("-o", "--output", type=Path, metavar="GESTURES", required=True)
    parser.add_argument(
        "--between",
        action="append",
        type=_stretch,
        metavar="START:END",
        help="take an example from these seconds of the file; may be repeated",
    )
    parser.add_argument(
        "--background",
        action="extend",
        nargs="+",
        type=Path,
        default=[],
        metavar="FILE",
        help="movement that must set nothing off",
    )
    parser.add_argument(
        "--embedding",
        choices=EMBEDDINGS,
        help="open is for commercial use (default: the file's own, or else default)",
    )
    recordings.add_options(parser)

    group = commands.add_parser("gestures", help="List, rename or remove taught gestures.")
    actions = group.add_subparsers(metavar="ACTION", required=True)
    parsers = [options.add_command(actions, *pair) for pair in _ACTIONS.items()]
    for parser in parsers:
        parser.add_argument("file", type=Path, metavar="GESTURES")
    for parser in parsers[1:3]:
        parser.add_argument("name", metavar="NAME")
    parsers[1].add_argument("new_name", metavar="NEW_NAME")
    parsers[2].add_argument("--example", type=int, metavar="N", help="only this one, from 1")


def _stretch(text: str) -> tuple[float, float]:
    try:
        start, end = map(float, text.split(":"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected seconds, such as 4.5:7, not {text!r}") from None
    return start, end


def run_teach(args: argparse.Namespace) -> None:
    """Teach a gesture from examples. An existing gesture file is added to."""
    options.check_output(args.output, [*args.files, *args.background], Kind.GESTURES)
    if args.between and len(args.files) > 1:
        raise InputError("--between cuts examples from one file")
    if Path(args.name).suffix and Path(args.name).is_file():
        raise InputError(f"{args.name} is a file; the gesture's name comes first")
    recordings.check_readable([*args.files, *args.background])
    examples = [example for path in args.files for example in _examples_in(path, args)]
    # The options describe the examples. A .hands file describes itself.
    background = [
        read(path) if path.suffix.lower() == ".hands" else recordings.open_recording(path, args)
        for path in args.background
    ]

    def added(before: Gestures) -> Gestures:
        before = before.with_embedding(args.embedding) if args.embedding else before
        return before.add(args.name, examples, background)

    _show(Gestures.edit(args.output, added))


def _examples_in(path: Path, args: argparse.Namespace) -> list[Recording]:
    whole, examples = recordings.open_recording(path, args), []
    for stretch in args.between or [None]:
        examples.append(whole.between(*stretch) if stretch else whole)
        with error_context(
            f"{path}, {stretch[0]:.10g} to {stretch[1]:.10g} s" if stretch else path
        ):
            if not len(examples[-1]):
                first, last = whole.times.min(), whole.times.max()
                raise InputError(f"no frames; the file runs from {first:.1f} to {last:.1f} s")
            checked_tracks(examples[-1])
    say(f"{path}: {options.describe(whole)}")
    return examples


def run_list(args: argparse.Namespace) -> None:
    """Show the gestures in a file, and what may spoil their recognition."""
    _show(Gestures.load(args.file))


def run_rename(args: argparse.Namespace) -> None:
    """Give a gesture another name."""
    _edit(args.file, lambda gestures: gestures.rename(args.name, args.new_name))


def run_remove(args: argparse.Namespace) -> None:
    """Remove a gesture, or one of its examples."""
    _edit(args.file, lambda gestures: gestures.remove(args.name, args.example))


def run_clear_background(args: argparse.Namespace) -> None:
    """Remove the movement that was given as --background."""
    _edit(args.file, Gestures.without_background)


def _edit(path: Path, change: Callable[[Gestures], Gestures]) -> None:
    path.stat()  # these commands begin no file
    Gestures.edit(path, change)


_ACTIONS = {
    "list": run_list,
    "rename": run_rename,
    "remove": run_remove,
    "clear-background": run_clear_background,
}


def _show(gestures: Gestures) -> None:
    model = load_model(gestures.embedding)
    rows = [("gesture", "kind", "replaces", "examples")]
    for name, examples in gestures.items():
        labels = gestures.stands_in_for(name, model)
        kind = "pose" if gestures.is_pose(name) else "movement"
        kind = f"two-handed {kind}" if gestures.is_two_handed(name) else kind
        rows.append((name, kind, ", ".join(labels) or "-", str(len(examples))))
    print(aligned(rows, text_columns=3), end="")
    if gestures.background:
        print(f"background: {sum(recording.duration for recording in gestures.background):.0f} s")
    for note in gestures.notes:
        say(f"warning: {note}")
