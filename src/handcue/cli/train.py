"""`handcue train`"""

import argparse
import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING

from handcue.cli import options
from handcue.cli.console import progress_bar, say
from handcue.errors import InputError
from handcue.formats.datasets import open_dataset
from handcue.gestures.model import load_model

if TYPE_CHECKING:
    from handcue.training.job import Stage

_STEPS = {"own": 3000, "shrec21": 6000, "shrec22": 12_000, "everyday": 30_000}
_VALIDATION_SHARE = 0.4


def register(commands: options.Commands) -> None:
    parser = options.add_command(commands, "train", run)
    parser.add_argument("-o", "--output", type=Path, metavar="MODEL", required=True)
    parser.add_argument(
        "--steps",
        type=int,
        metavar="N",
        help="default: " + ", ".join(f"{steps} for {data} data" for data, steps in _STEPS.items()),
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda, mps, ...")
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
        "--leave-out",
        type=lambda text: text.split(","),
        default=[],
        metavar="A,B",
        help="with --everyday: sources or people, such as leap,webcam/a",
    )
    options.add_dataset_options(parser)


def run(args: argparse.Namespace) -> None:
    """Train a model. After an interruption, the same command resumes."""
    options.check_output(args.output)
    if args.output.is_file() and args.output.suffix != ".onnx":
        try:
            load_model(args.output)
        except InputError:
            raise InputError(
                f"{args.output}: exists and is no model; choose another name"
            ) from None
    if args.seed < 0 or (args.steps is not None and args.steps < 1):
        raise InputError("--steps must be at least 1, and --seed at least 0")
    if args.everyday and (args.also or args.labels or args.validate_on or args.keep_out):
        raise InputError("--everyday picks its own sources and labels; see --leave-out")
    if args.leave_out and not args.everyday:
        raise InputError("--leave-out goes with --everyday; here, use --validate-on and --keep-out")
    if not all(map(importlib.util.find_spec, ("torch", "onnxscript", "safetensors"))):
        raise InputError('training needs the "train" extra; in a clone: pip install ".[train]"')
    from handcue.training.job import train

    stages, data = _everyday_stages(args) if args.everyday else _dataset_stages(args)
    steps = sum(stage.steps for stage in stages)
    with progress_bar("{task.completed}/{task.total}", "{task.fields[loss]}") as progress:
        task = progress.add_task("training", total=steps, loss="")

        def on_step(step: int, loss: float) -> None:
            progress.update(task, completed=step, loss=f"loss {loss:.3f}")
            if not progress.console.is_terminal and step % max(steps // 20, 1) == 0:
                say(f"step {step}/{steps}, loss {loss:.3f}")

        about = {"data": data}
        train(
            stages,
            args.output,
            seed=args.seed,
            device=args.device,
            about=about,
            on_step=on_step,
            say=say,
        )
    say(f"wrote {args.output}")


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
    lesson = everyday_lesson(Path(args.dataset), args.seed, steps // 6 + 1, args.leave_out)
    data = " without ".join(filter(None, ("everyday sources", ", ".join(args.leave_out))))
    return [Stage(lesson, steps)], data
