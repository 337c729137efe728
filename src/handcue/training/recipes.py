"""The stages that train a recognizer: on one data set, or as the bundled models were."""

from collections.abc import Sequence
from pathlib import Path

from handcue.datasets import Dataset
from handcue.gestures.model import Model, load_model
from handcue.scoring.lineage import sources_named, with_base
from handcue.scoring.overlap import marks_of
from handcue.training import GESTURE_STEPS
from handcue.training.config import (
    TrainingConfig,
    clips_config,
    config_of,
    for_tuning,
    hold_out,
    vocabulary_of,
)
from handcue.training.corpus.everyday import everyday_config
from handcue.training.job import Stage, Validation, train
from handcue.training.loop import Job

_VALIDATION_SHARE = 0.4
_STEPS_A_SYNTHETIC_TAKE = 6


def train_on_dataset(
    dataset: Dataset,
    job: Job,
    steps: int | None = None,
    validate_on: str | None = None,
    keep_out: bool = False,
    extra: Dataset | None = None,
    base: Model | None = None,
) -> Validation | None:
    """Someone is held out and scored first, unless `validate_on` is "none".

    With clips, that is only when asked for. They are few, and two short runs learn less than one.
    """
    if dataset.clips and not (validate_on or keep_out):
        validate_on = "none"
        job.say("nobody is held out; for a figure, give --keep-out or use cross-validate")
    kind = dataset.contest.name if dataset.contest else "own"
    steps = steps or GESTURE_STEPS["fine-tuning" if base and not dataset.contest else kind]
    parts = None if validate_on == "none" else hold_out(dataset, validate_on)
    vocabulary, stages = vocabulary_of(dataset), []

    def config(own: Dataset) -> TrainingConfig:
        if own.clips:
            return clips_config(own, vocabulary, job.seed, steps, extra)
        plain = config_of(own, vocabulary, job.seed, steps, extra)
        return for_tuning(plain, own.contest) if base else plain

    if parts:
        share = steps if keep_out else max(round(_VALIDATION_SHARE * steps), 1)
        stages.append(Stage(config(parts[0]), share, parts[1]))
    elif validate_on != "none":
        job.say("too few labelled recordings to hold any out, so there is no validation")
    if remaining := steps - sum(stage.steps for stage in stages):
        stages.append(Stage(config(dataset), remaining))
    used = [dataset if remaining or not parts else parts[0], *filter(None, [extra])]
    data, seen = (
        "; also ".join(part.description for part in (dataset, extra) if part),
        marks_of(*used),
    )
    if base:
        seen += base.info.training.get("seen", [])
    return train(stages, job, with_base(data, base), base, seen)


def train_bundled(
    folder: Path,
    model: str,
    job: Job,
    steps: int | None = None,
    left_out: Sequence[str] = (),
    start: str | None = None,
) -> None:
    """`model` is "default" or "open". Training goes on from the model `start`, if one is named."""
    steps, base = steps or GESTURE_STEPS["everyday"], load_model(start) if start else None
    takes = steps // _STEPS_A_SYNTHETIC_TAKE + 1
    config = everyday_config(folder, job.seed, takes, left_out, model)
    data = sources_named("open" if model == "open" else "everyday", left_out)
    train([Stage(config, steps)], job, with_base(data, base), base)
