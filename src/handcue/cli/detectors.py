"""Whatever `--model` names, ours or a published method, as one way to get events."""

import argparse
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from handcue.datasets import Dataset
from handcue.errors import InputError
from handcue.extras import require_extra
from handcue.gestures.model import BUNDLED, is_baseline, load_model
from handcue.gestures.recognizer import detect
from handcue.gestures.taught.gestures import Gestures
from handcue.scoring.evaluate import Detector, labels_asked_for


@dataclass(frozen=True)
class Chosen:
    detect: Detector
    labels: tuple[str, ...]
    poses: tuple[str, ...] = ()


def open_detector(name: str, args: argparse.Namespace, dataset: Dataset | None = None) -> Chosen:
    if name not in BUNDLED and Path(name).is_file() and is_baseline(Path(name)):
        if (
            args.only is not None
            or args.gestures
            or args.sensitivity != 0.5
            or args.wake
            or args.pointing
        ):
            raise InputError(
                f"{name}: a published method takes no --only, --gestures or --sensitivity, "
                "and cannot wake or point"
            )
        require_extra("train", "a published method")
        from handcue.baselines.baseline import Baseline

        baseline = Baseline.load(Path(name))
        return Chosen(baseline.detect, baseline.method.labels)
    model, only = load_model(name), args.only
    gestures = Gestures.load(args.gestures) if args.gestures else Gestures()
    if only is None and dataset and not gestures:
        only = labels_asked_for(dataset, model)
    choices = {"sensitivity": args.sensitivity, "wake": args.wake, "pointing": args.pointing}
    detector = partial(detect, model=model, gestures=gestures, only=only, **choices)
    return Chosen(
        detector, model.info.labels, (*model.info.poses, *filter(gestures.is_pose, gestures))
    )
