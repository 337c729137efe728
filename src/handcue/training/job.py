"""A whole training run: hold someone out, train, validate, then train on with everyone."""

import hashlib
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch

from handcue.errors import InputError
from handcue.formats.atomic import write_atomically
from handcue.formats.datasets import Dataset
from handcue.gestures.model import Model, ModelInfo
from handcue.scoring.evaluate import evaluate
from handcue.training.batches import RATE
from handcue.training.export import export
from handcue.training.loop import Lesson, Trainer

_CHECKPOINT_EVERY_S = 10.0
_VALIDATED_FIGURES = ("protocol", "gestures", "detection_rate", "false_positive_rate", "jaccard")


@dataclass(frozen=True)
class Stage:
    lesson: Lesson
    steps: int
    validation: Dataset | None = None
    """Streams that the lesson lacks, to score at the end of this stage."""


def train(
    stages: Sequence[Stage],
    output: Path,
    *,
    seed: int,
    device: str,
    about: dict[str, Any],
    on_step: Callable[[int, float], None],
    say: Callable[[str], None],
) -> None:
    """Write a model to `output`, resuming from the checkpoint beside it if there is one."""
    vocabulary = stages[-1].lesson.vocabulary
    trainer = Trainer(len(vocabulary.labels), seed, device)
    about = about | {"seed": seed, "steps": sum(stage.steps for stage in stages)}
    path = output.with_name(output.name + ".checkpoint")
    checkpoint = _Checkpoint(path, _fingerprint(stages, seed), trainer, about)
    if checkpoint.restore():
        say(f"resuming from step {trainer.step}")

    def exported() -> bytes:
        labels, poses, optional = vocabulary.labels, vocabulary.poses, vocabulary.optional
        info = ModelInfo(labels, RATE, stages[-1].lesson.decoder, poses, optional, about)
        return export(trainer.network, info)

    def after_step(loss: float) -> None:
        checkpoint.save_if_due()
        on_step(trainer.step, loss)

    steps = range(0)
    for stage in stages:
        steps = range(steps.stop, steps.stop + stage.steps)
        trainer.run(stage.lesson, steps, after_step)
        if stage.validation and trainer.step == steps.stop:
            result = evaluate(stage.validation, Model(exported()))
            about["validation"] = {key: result[key] for key in _VALIDATED_FIGURES}
            about["validation"]["held_out"] = stage.validation.description
            say(
                "validation on {held_out} ({gestures} gestures, {protocol} protocol): detection "
                "{detection_rate:.3f}, false positives {false_positive_rate:.3f}, "
                "Jaccard {jaccard:.3f}".format_map(about["validation"])
            )
    write_atomically(output, exported())
    path.unlink(missing_ok=True)


def _fingerprint(stages: Sequence[Stage], seed: int) -> str:
    digest = hashlib.sha256(str(seed).encode())
    for stage in stages:
        digest.update(repr((stage.steps, stage.lesson.vocabulary)).encode())
        for clip in (clip for source in stage.lesson.sources for clip in source.clips):
            digest.update(repr(clip.spans).encode() + clip.motion[::50].tobytes())
    return digest.hexdigest()


class _Checkpoint:
    def __init__(
        self, path: Path, fingerprint: str, trainer: Trainer, about: dict[str, Any]
    ) -> None:
        self._path = path
        self._fingerprint, self._trainer, self._about = fingerprint, trainer, about
        self._due = 0.0

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            notes = {"fingerprint": self._fingerprint, "about": json.dumps(self._about)}
            write_atomically(self._path, safetensors.torch.save(self._trainer.tensors(), notes))
            self._due = time.monotonic() + _CHECKPOINT_EVERY_S

    def restore(self) -> bool:
        if not self._path.exists():
            return False
        try:
            with safetensors.safe_open(self._path, "pt") as file:
                notes = file.metadata() or {}
        except safetensors.SafetensorError:
            notes = {}
        if notes.get("fingerprint") != self._fingerprint:
            raise InputError(
                f"{self._path}: is damaged, or from a run with other data or options; "
                "repeat that run's command, or delete this file to start afresh"
            )
        self._trainer.restore(safetensors.torch.load(self._path.read_bytes()))
        self._about |= json.loads(notes["about"])
        return True
