"""What a model learnt from, in the words of its metadata."""

from collections.abc import Mapping, Sequence
from typing import Any

from handcue.gestures.model import Model

_FROM = "; from a model of "


def sources_named(kind: str, left_out: Sequence[str] = ()) -> str:
    return " without ".join(filter(None, (f"{kind} sources", ", ".join(left_out))))


def with_base(data: str, base: Model | None) -> str:
    return f"{data}{_FROM}{base.info.training.get('data', 'unknown data')}" if base else data


def lineage_of(training: Mapping[str, Any]) -> list[str]:
    """A model's data, and then that of each model that it was trained on from."""
    return str(training.get("data", "")).split(_FROM)


def is_open(model: Model) -> bool:
    """Whether it, and each model that it was trained on from, learnt from open sources alone."""
    return all(data.startswith(sources_named("open")) for data in lineage_of(model.info.training))
