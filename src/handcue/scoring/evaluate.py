"""Scoring a model on labelled streams, from the events that it would give live."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from handcue.formats.contests import everyday_label
from handcue.formats.datasets import Dataset
from handcue.gestures.model import Model, load_model
from handcue.gestures.recognizer import detect
from handcue.hand.event import spans_of
from handcue.scoring.score import Attempt, score


def evaluate(
    dataset: Dataset,
    model: str | Path | Model,
    protocol: str | None = None,
    only: Iterable[str] | None = None,
    sensitivity: float = 0.5,
) -> dict[str, Any]:
    """By the contest's own protocol, or else the strict one, unless `protocol` says otherwise."""
    model, contest = load_model(model), dataset.contest
    if only is None and model.info.optional:
        asked = {everyday_label(span.label) for stream in dataset.streams for span in stream.spans}
        only = [
            name for name in model.info.labels if name in asked or name not in model.info.optional
        ]
    attempts, only = [], None if only is None else list(only)
    for stream in dataset.streams:
        predictions = spans_of(detect(stream.recording, model, only=only, sensitivity=sensitivity))
        if contest is None:
            attempts.append(Attempt(stream.spans, predictions))
        else:
            times = stream.recording.times
            truth, predictions = (contest.to_frames(s, times) for s in (stream.spans, predictions))
            attempts.append(Attempt(truth, predictions, np.pad(times, (contest.first_frame, 0))))
    return score(
        attempts,
        protocol or (contest.name if contest else "strict"),
        in_frames=contest is not None,
        duration_s=sum(stream.recording.duration for stream in dataset.streams),
        poses=model.info.poses,
    )
