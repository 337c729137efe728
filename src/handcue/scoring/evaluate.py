"""Scoring a model on labelled streams, from the events that it would give live."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from handcue.datasets import Dataset
from handcue.formats.labels.contests import everyday_label
from handcue.gestures.model import Model, load_model
from handcue.gestures.recognizer import detect
from handcue.hand.event import Event, spans_of
from handcue.hand.recording import Recording
from handcue.scoring.score import StreamResult, score

Detector = Callable[[Recording], list[Event]]


@dataclass(frozen=True)
class Evaluation:
    results: list[StreamResult]
    """One for each of the data set's streams."""
    metrics: dict[str, Any]


def evaluate(
    dataset: Dataset, detector: Detector, protocol: str | None = None, poses: Collection[str] = ()
) -> Evaluation:
    """By the contest's own protocol, or else the strict one, unless `protocol` says otherwise."""
    results, contest = [], dataset.contest
    for stream in dataset.streams:
        predictions = spans_of(detector(stream.recording))
        if contest is None:
            results.append(StreamResult(stream.spans, predictions))
        else:
            times = stream.recording.times
            truth, predictions = (contest.to_frames(s, times) for s in (stream.spans, predictions))
            results.append(
                StreamResult(truth, predictions, np.pad(times, (contest.first_frame, 0)))
            )
    metrics = score(
        results,
        protocol or (contest.name if contest else "strict"),
        in_frames=contest is not None,
        duration_s=sum(stream.recording.duration for stream in dataset.streams),
        poses=poses,
    )
    return Evaluation(results, metrics)


def labels_asked_for(dataset: Dataset, model: Model) -> list[str] | None:
    """The model's usual labels, and those of its optional ones that the data set has."""
    if not model.info.optional:
        return None
    asked = {everyday_label(span.label) for stream in dataset.streams for span in stream.spans}
    return [name for name in model.info.labels if name in asked or name not in model.info.optional]


def evaluate_model(
    dataset: Dataset,
    model: str | Path | Model,
    only: Iterable[str] | None = None,
    sensitivity: float = 0.5,
) -> dict[str, Any]:
    model = load_model(model)
    only = labels_asked_for(dataset, model) if only is None else list(only)
    detector = partial(detect, model=model, only=only, sensitivity=sensitivity)
    return evaluate(dataset, detector, poses=model.info.poses).metrics


def summary(metrics: dict[str, Any]) -> str:
    return (
        "({gestures} gestures, {protocol} protocol): detection {detection_rate:.3f}, "
        "false positives {false_positive_rate:.3f}, Jaccard {jaccard:.3f}".format_map(metrics)
    )
