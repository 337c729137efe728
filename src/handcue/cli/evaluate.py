"""`handcue score` and `handcue evaluate`"""

import argparse
import json
from pathlib import Path
from typing import Any

from handcue.cli import options
from handcue.cli.console import say
from handcue.cli.detectors import open_detector
from handcue.datasets import has_contest_labels, open_dataset
from handcue.formats.atomic import write_atomically
from handcue.formats.labels.events import aligned, printable
from handcue.formats.outputs import Kind
from handcue.scoring.evaluate import evaluate
from handcue.scoring.files import score_files
from handcue.scoring.protocols import PROTOCOLS

_CLASS_COLUMNS = {
    "gestures": "gestures",
    "hits": "hits",
    "false_positives": "false",
    "detection_rate": "detection",
    "false_positive_rate": "false rate",
    "jaccard": "jaccard",
}
_EXTRAS = {
    "false_triggers_per_hour": "false triggers an hour",
    "dynamic_latency_s": "median seconds after a movement's end",
    "static_latency_s": "median seconds after a pose's start",
    "delay_frames": "delay in frames",
}


def register(commands: options.Commands) -> None:
    parser = options.add_command(commands, "score", run_score)
    parser.add_argument("truth", type=Path, metavar="TRUTH")
    parser.add_argument("predicted", type=Path, metavar="PREDICTED")
    parser.add_argument("--protocol", choices=PROTOCOLS, required=True)
    parser.add_argument(
        "--fps", type=options.positive, help="for latency, if the files count frames"
    )
    parser.add_argument(
        "--duration",
        type=options.positive,
        metavar="SECONDS",
        help="of all the streams, for false triggers an hour",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")

    parser = options.add_command(commands, "evaluate", run_evaluate)
    options.add_model_options(parser, several=True)
    parser.add_argument("--report", type=Path, metavar="DIR", help="write DIR/index.html")
    parser.add_argument("--protocol", choices=PROTOCOLS, help="default: the data set's own")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options.add_dataset_options(parser)


def run_score(args: argparse.Namespace) -> None:
    """Score a file of predictions against the true gestures."""
    _show(
        score_files(args.truth, args.predicted, args.protocol, args.fps, args.duration), args.json
    )


def run_evaluate(args: argparse.Namespace) -> None:
    """Score models' live events on a data set's test streams."""
    names, labels = list(dict.fromkeys(args.model or ["default"])), args.labels
    # Only SHREC'21's contest labels have this class, so such a model belongs with them.
    pointing = any("POINTING" in open_detector(name, args).labels for name in names)
    if labels is None and pointing and has_contest_labels(args.dataset):
        labels = "contest"
    if args.report:
        args.report.mkdir(parents=True, exist_ok=True)
        options.check_output(args.report / "index.html", [], Kind.REPORT)
    dataset = open_dataset(args.dataset, "test", labels, options.read_options(args))
    say(f"{args.dataset}: {dataset.description}")
    evaluations = {}
    for name in names:
        chosen = open_detector(name, args, dataset)
        evaluations[name] = evaluate(dataset, chosen.detect, args.protocol, chosen.poses)
    if len(names) == 1:
        _show(evaluations[names[0]].metrics, args.json)
    elif args.json:
        print(
            json.dumps(
                {name: evaluation.metrics for name, evaluation in evaluations.items()}, indent=2
            )
        )
    else:
        keys = ("detection_rate", "false_positive_rate", "jaccard", "frame_jaccard")
        rows = [
            (printable(n), *(_cell(o.metrics[k]) for k in keys)) for n, o in evaluations.items()
        ]
        print(aligned([("model", *(key.replace("_", " ") for key in keys)), *rows]), end="")
    if args.report:
        from handcue.scoring.report import report

        short = [Path(name).name for name in names]
        shown = dict(
            zip(
                short if len(set(short)) == len(short) else names, evaluations.values(), strict=True
            )
        )
        write_atomically(args.report / "index.html", report(dataset, shown).encode())
        say(f"wrote {args.report / 'index.html'}")


def _cell(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)


def _show(result: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(result, indent=2))
        return
    classes = [
        (printable(label), *(_cell(metrics[key]) for key in _CLASS_COLUMNS))
        for label, metrics in result["per_class"].items()
    ]
    print(aligned([("label", *_CLASS_COLUMNS.values()), *classes]))
    title = f"{result['protocol']} protocol, {result['gestures']} gestures"
    rows = [(title, "", "95% interval")]
    for key, interval in result["intervals"].items():
        bounds = " to ".join(f"{bound:.3f}" for bound in interval or ())
        rows.append((key.replace("_", " "), _cell(result[key]), bounds))
    rows += [
        (text, f"{result[key]:.2f}", "")
        for key, text in _EXTRAS.items()
        if result.get(key) is not None
    ]
    print(aligned(rows), end="")
