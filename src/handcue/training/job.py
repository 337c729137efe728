"""Training our recognizer: hold someone out, train, validate, then train on with everyone."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from handcue.datasets import Dataset
from handcue.gestures.model import Model, ModelInfo
from handcue.graph.settings import ABSENT_TICKS
from handcue.scoring.evaluate import detector_of, evaluate_detector
from handcue.scoring.results import Scores
from handcue.training.augment import augment
from handcue.training.batches import BATCH, RATE, Batches, initial_hardness
from handcue.training.boundaries import find_boundaries, with_boundaries
from handcue.training.config import TrainingConfig
from handcue.training.export import export, load_weights
from handcue.training.loop import Job, Trainer
from handcue.training.loss import spotting_loss
from handcue.training.muon import hidden_matrices
from handcue.training.network import Network

_PEAK_RATE = 3e-3
_WEIGHT_DECAY = 0.1
_BOUNDARIES_AFTER = 0.35  # of a stage, by when the network finds most gestures in their windows


@dataclass(frozen=True)
class Stage:
    config: TrainingConfig
    steps: int
    validation: Dataset | None = None
    """Streams that this stage does not train on, to score at the end of this stage."""


@dataclass(frozen=True)
class Validation:
    held_out: str
    scores: Scores
    of_saved_model: bool
    """If not, they are those of an earlier model, which then trained on with everyone."""

    def __str__(self) -> str:
        text = f"validation on {self.held_out} {self.scores.summary()}"
        if self.of_saved_model:
            return text
        caveat = "this is NOT the saved model, which trains on with everyone"
        return f"partly trained model, {text}; {caveat} (--keep-out scores the saved one)"


def train(
    stages: Sequence[Stage],
    job: Job,
    data: str,
    base: Model | None = None,
    seen: Sequence[str] = (),
) -> Validation | None:
    """Write a model to the job's output. `data` says in words what it was trained on, and `seen`
    has its marks. Training starts from the weights of `base`, if there is one."""
    vocabulary = stages[-1].config.vocabulary
    torch.manual_seed(job.seed)
    width = base.network.state["history"][1] if base else stages[-1].config.width
    network = Network(len(vocabulary.labels), width)
    if base:
        load_weights(network, base, vocabulary.labels)
    steps, for_muon = (
        sum(stage.steps for stage in stages),
        hidden_matrices(network) * stages[-1].config.muon,
    )
    recipe = itertools.chain(_recipe(stages), [base.network.file] if base else [])
    trainer, validation = Trainer(network, job, steps, recipe, data, for_muon), None
    trainer.about |= {"seen": list(seen)} if seen else {}

    def exported() -> bytes:
        labels, poses, optional = vocabulary.labels, vocabulary.poses, vocabulary.optional
        config = stages[-1].config
        absent_ticks = ABSENT_TICKS * any(source.restart_share for source in config.sources)
        info = ModelInfo(labels, RATE, config.decoder, poses, optional, trainer.about, absent_ticks)
        return export(network, info)

    for number, stage in enumerate(stages):
        loss = _StageLoss(stage, trainer, network, number, sum(s.steps for s in stages[:number]))
        loss.fits_scale = not base
        rate = stage.config.tuning_rate if base else _PEAK_RATE
        if trainer.run(loss, stage.steps, rate, _WEIGHT_DECAY) and (held := stage.validation):
            scores = evaluate_detector(held, detector_of(Model(exported())))
            validation = Validation(held.description, scores, stage is stages[-1])
            trainer.about["validation"] = str(validation)
            job.say(str(validation))
    trainer.finish(exported)
    return validation


class _StageLoss:
    """Draws a stage's batches, from data that the network itself helps to label and to choose."""

    fits_scale = True

    def __init__(
        self, stage: Stage, trainer: Trainer, network: Network, number: int, first_step: int
    ) -> None:
        self._config, self._trainer, self._network = stage.config, trainer, network
        self._boundary_step = first_step + round(_BOUNDARIES_AFTER * stage.steps)
        self._boundary_note = f"boundaries {number}"
        hardness = torch.from_numpy(initial_hardness(stage.config.sources))
        self._hardness = trainer.notes.setdefault(f"hardness {number}", hardness).numpy()
        self._batches = self._new_batches()

    def __call__(self, rng: np.random.Generator) -> Tensor:
        config, trainer, network = self._config, self._trainer, self._network
        if trainer.step == self._boundary_step:
            found = find_boundaries(network, config.sources, config.vocabulary)
            trainer.notes[self._boundary_note] = torch.from_numpy(found)
            self._batches = self._new_batches()
        batch = self._batches.draw(rng)
        near = batch.nearness * ~batch.absent[..., None]
        arrays = augment(batch, config.augmentation, rng), near, batch.age
        motion, nearness, age = (torch.from_numpy(a).to(trainer.device) for a in arrays)
        if trainer.step == 0 and self.fits_scale:
            network.fit_input_scale(motion)
        heads, _, _ = network(motion, nearness, *network.initial_state(BATCH), age, trainer.dtype)
        loss, false_readings = spotting_loss(
            heads, batch.targets, config.peak_weight, config.coverage
        )
        self._batches.remember(batch, false_readings)
        return loss

    def _new_batches(self) -> Batches:
        sources = self._config.sources
        if (found := self._trainer.notes.get(self._boundary_note)) is not None:
            sources = with_boundaries(sources, found.numpy())
        return Batches(sources, self._config.vocabulary, self._hardness)


def _recipe(stages: Sequence[Stage]) -> Iterator[object]:
    for stage in stages:
        yield stage.steps, stage.config.vocabulary
        for clip in (clip for source in stage.config.sources for clip in source.clips):
            yield from (clip.spans, clip.windows, clip.motion[::50])
