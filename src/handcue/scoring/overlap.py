"""Noticing that a model is being scored on what it was trained on."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from handcue.datasets import Dataset, Stream
from handcue.scoring.lineage import lineage_of, sources_named


def marks_of(*datasets: Dataset) -> list[str]:
    """Short hashes of the recordings and of the people's names, to be kept in a model."""
    recordings = {_recording_mark(stream) for dataset in datasets for stream in dataset.streams}
    return sorted(recordings | {_mark(p.encode()) for own in datasets for p in _people(own)})


def trained_on(training: Mapping[str, Any], dataset: Dataset) -> str | None:
    """What of this data set a model has seen, in words. `training` is from its metadata."""
    marks = set(training.get("seen", ()))
    if count := sum(_recording_mark(stream) in marks for stream in dataset.streams):
        return f"{count} of these {len(dataset.streams)} recordings"
    if people := [person for person in _people(dataset) if _mark(person.encode()) in marks]:
        return f"people of the same names as here ({', '.join(people[:8])})"
    # The bundled models say only in words what they learnt from.
    lineage, split = lineage_of(training), dataset.description.partition(",")[0]
    named = sources_named("everyday") in lineage or (not marks and any(split in s for s in lineage))
    return "these streams" if dataset.contest and "training" in split and named else None


def _people(dataset: Dataset) -> list[str]:
    """A contest's are only numbers that stand in for people."""
    return [] if dataset.contest else dataset.people


def _recording_mark(stream: Stream) -> str:
    return _mark(np.nan_to_num(stream.recording.joints).astype(np.float32).tobytes())


def _mark(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
