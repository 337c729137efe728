"""`handcue train`"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from handcue.baselines import METHODS
from handcue.cli import jobs, options
from handcue.cli.console import say
from handcue.datasets import open_dataset
from handcue.errors import InputError
from handcue.experiments.training import Recipe
from handcue.formats.outputs import Kind
from handcue.gestures.model import load_model
from handcue.scoring.lineage import is_open
from handcue.training import EMBEDDING_STEPS, GESTURE_STEPS

if TYPE_CHECKING:
    from handcue.training.loop import Job


def register(commands: options.Commands) -> None:
    parser = options.add_command(commands, "train", run)
    jobs.add_options(parser, ", ".join(f"{n} for {data}" for data, n in GESTURE_STEPS.items()))
    group = parser.add_argument_group("the methods of the SHREC'21 paper")
    group.add_argument("--method", type=str.lower, choices=["handcue", *METHODS], default="handcue")
    group.add_argument("--preset", choices=["cpu", "paper"], help="its sizes (default: cpu)")
    group.add_argument("--variant", metavar="NAME", help="such as ensemble; see docs/methods.md")
    parser.add_argument(
        "--validate-on",
        metavar="PERSON",
        help='who is held out and scored first (default: the last person), or "none"',
    )
    parser.add_argument(
        "--keep-out", action="store_true", help="never train on those held out, even afterwards"
    )
    parser.add_argument(
        "--also", metavar="DATASET", help="a contest whose training split is added as extra data"
    )
    parser.add_argument(
        "--everyday",
        action="store_true",
        help="train as for the default model, from a folder of all its sources",
    )
    parser.add_argument(
        "--open",
        action="store_true",
        help="with --everyday: only from the sources whose terms allow commercial use",
    )
    parser.add_argument(
        "--embedding",
        action="store_true",
        help="with --everyday: train the embedding that taught gestures are matched by",
    )
    parser.add_argument(
        "--from",
        dest="start",
        metavar="MODEL",
        help="a model to fine-tune, such as default",
    )
    parser.add_argument(
        "--leave-out",
        type=lambda text: text.split(","),
        default=[],
        metavar="A,B",
        help="with --everyday: sources or people, such as leap,webcam/a",
    )
    options.add_dataset_options(parser)


def run(args: argparse.Namespace) -> None:
    """Train a model. After an interruption, the same command resumes."""
    if args.everyday and (args.also or args.labels or args.validate_on or args.keep_out):
        raise InputError("--everyday picks its own sources and labels; see --leave-out")
    if args.leave_out and not args.everyday:
        raise InputError("--leave-out goes with --everyday; here, use --validate-on and --keep-out")
    if args.open and args.start and not is_open(load_model(args.start)):
        raise InputError(f"--open cannot start from {args.start}, which learnt from other data")
    for option in ("open", "embedding"):
        if getattr(args, option) and not args.everyday:
            raise InputError(f"--{option} goes with --everyday")
    if args.method in METHODS and args.everyday:
        raise InputError("--everyday is for handcue's own method")
    held = args.validate_on, args.keep_out
    recipe = Recipe(
        args.method, args.start, args.steps, *held, args.also, args.preset, args.variant
    )
    with jobs.started(args, Kind.EMBEDDING if args.embedding else Kind.GESTURE_MODEL) as job:
        if args.everyday:
            return _train_bundled(args, job)
        dataset = open_dataset(args.dataset, "training", args.labels, options.read_options(args))
        say(f"{args.dataset}: {dataset.description}")
        recipe.run(dataset, job)


def _train_bundled(args: argparse.Namespace, job: Job) -> None:
    from handcue.training.embedding.job import train_embedding
    from handcue.training.recipes import train_bundled

    say(f"{args.dataset}: reading every source")
    model = "open" if args.open else "default"
    if args.embedding:
        steps = args.steps or EMBEDDING_STEPS
        train_embedding(Path(args.dataset), model, job, steps, args.leave_out, args.start)
    else:
        train_bundled(Path(args.dataset), model, job, args.steps, args.leave_out, args.start)
