"""`handcue train`"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from handcue.cli import jobs, options
from handcue.cli.console import say
from handcue.errors import InputError
from handcue.formats.datasets import open_dataset
from handcue.formats.outputs import Kind
from handcue.scoring.evaluate import judge, summary
from handcue.training.methods import METHODS

if TYPE_CHECKING:
    from handcue.training.job import Stage
    from handcue.training.loop import Job

_STEPS = {"own": 3000, "shrec21": 6000, "shrec22": 12_000, "everyday": 24_000}
_VALIDATION_SHARE = 0.4


def register(commands: options.Commands) -> None:
    parser = options.add_command(commands, "train", run)
    jobs.add_options(parser, ", ".join(f"{n} for {data} data" for data, n in _STEPS.items()))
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
    if args.open and not args.everyday:
        raise InputError("--open goes with --everyday")
    if args.method in METHODS and (args.everyday or args.also):
        raise InputError("--everyday and --also are for handcue's own method")
    if args.method not in METHODS and (args.preset or args.variant):
        raise InputError("--preset and --variant go with --method")
    with jobs.started(args, Kind.GESTURE_MODEL) as job:
        if args.method in METHODS:
            _train_method(args, job)
        else:
            from handcue.training.job import train

            stages, data = _everyday_stages(args) if args.everyday else _dataset_stages(args)
            train(stages, job, data)


def _train_method(args: argparse.Namespace, job: "Job") -> None:
    """On every stream, as the contest's entrants did, unless someone is held out by name."""
    from handcue.training.lessons import hold_out
    from handcue.training.methods.baseline import train_baseline

    dataset = open_dataset(args.dataset, "training", args.labels, options.read_options(args))
    say(f"{args.dataset}: {dataset.description}")
    parts = None if args.validate_on in (None, "none") else hold_out(dataset, args.validate_on)
    kept = parts[0] if parts else dataset
    model = train_baseline(args.method, kept, job, args.preset or "cpu", args.variant, args.steps)
    if parts:
        say(
            f"validation on {parts[1].description} {summary(judge(parts[1], model.detect).figures)}"
        )


def _dataset_stages(args: argparse.Namespace) -> tuple[list["Stage"], str]:
    from handcue.training.job import Stage
    from handcue.training.lessons import hold_out, lesson_of, vocabulary_of

    dataset = open_dataset(args.dataset, "training", args.labels, options.read_options(args))
    say(f"{args.dataset}: {dataset.description}")
    extra = open_dataset(args.also, "training") if args.also else None
    steps = args.steps or _STEPS[dataset.contest.name if dataset.contest else "own"]
    parts = None if args.validate_on == "none" else hold_out(dataset, args.validate_on)
    vocabulary = vocabulary_of(dataset)
    stages = []
    if parts:
        share = steps if args.keep_out else max(round(_VALIDATION_SHARE * steps), 1)
        stages.append(
            Stage(lesson_of(parts[0], vocabulary, args.seed, steps, extra), share, parts[1])
        )
    elif args.validate_on != "none":
        say("too few labelled recordings to hold any out, so there is no validation")
    if remaining := steps - sum(stage.steps for stage in stages):
        stages.append(Stage(lesson_of(dataset, vocabulary, args.seed, steps, extra), remaining))
    return stages, "; also ".join(part.description for part in (dataset, extra) if part)


def _everyday_stages(args: argparse.Namespace) -> tuple[list["Stage"], str]:
    from handcue.training.corpus.everyday import everyday_lesson
    from handcue.training.job import Stage

    say(f"{args.dataset}: reading every source")
    steps = args.steps or _STEPS["everyday"]
    model, sources = ("open", "open sources") if args.open else ("default", "everyday sources")
    lesson = everyday_lesson(Path(args.dataset), args.seed, steps // 6 + 1, args.leave_out, model)
    data = " without ".join(filter(None, (sources, ", ".join(args.leave_out))))
    return [Stage(lesson, steps)], data
