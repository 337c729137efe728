"""Training our recognizer: hold someone out, train, validate, then train on with everyone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from handcue.formats.datasets import Dataset
from handcue.gestures.model import Model, ModelInfo
from handcue.scoring.evaluate import evaluate, summary
from handcue.training.augment import augment
from handcue.training.batches import BATCH, RATE, Batches
from handcue.training.export import export
from handcue.training.lessons import Lesson
from handcue.training.loop import Job, Trainer
from handcue.training.network import Network

_PEAK_RATE = 3e-3
_WEIGHT_DECAY = 0.1
_COVERAGE = 0.7


@dataclass(frozen=True)
class Stage:
    lesson: Lesson
    steps: int
    validation: Dataset | None = None
    """Streams that the lesson lacks, to score at the end of this stage."""


def train(stages: Sequence[Stage], job: Job, data: str) -> None:
    """Write a model to the job's output. `data` says in words what it was trained on."""
    vocabulary = stages[-1].lesson.vocabulary
    torch.manual_seed(job.seed)
    network = Network(len(vocabulary.labels))
    trainer = Trainer(network, job, sum(stage.steps for stage in stages), _recipe(stages), data)

    def exported() -> bytes:
        labels, poses, optional = vocabulary.labels, vocabulary.poses, vocabulary.optional
        info = ModelInfo(labels, RATE, stages[-1].lesson.decoder, poses, optional, trainer.about)
        return export(network, info)

    def loss_of(lesson: Lesson, batches: Batches, rng: np.random.Generator) -> Tensor:
        motion, targets = batches.draw(rng)
        arrays = augment(motion, lesson.augmentation, rng), targets.values, targets.weights
        inputs, values, weights = (torch.from_numpy(a).to(trainer.device) for a in arrays)
        if trainer.step == 0:
            network.fit_input_scale(inputs)
        heads, _, _ = network(inputs, *network.initial_state(BATCH), trainer.dtype)
        return _loss(heads, values, weights)

    for stage in stages:
        loss = partial(loss_of, stage.lesson, Batches(stage.lesson.sources, vocabulary))
        if trainer.run(loss, stage.steps, _PEAK_RATE, _WEIGHT_DECAY) and stage.validation:
            figures = summary(evaluate(stage.validation, Model(exported())))
            trainer.about["validation"] = f"{stage.validation.description} {figures}"
            job.say(f"validation on {trainer.about['validation']}")
    trainer.finish(exported)


def _recipe(stages: Sequence[Stage]) -> Iterator[object]:
    for stage in stages:
        yield stage.steps, stage.lesson.vocabulary
        for clip in (clip for source in stage.lesson.sources for clip in source.clips):
            yield from (clip.spans, clip.motion[::50])


def _loss(heads: Tensor, values: Tensor, weights: Tensor) -> Tensor:
    confidence, under_way = (
        functional.binary_cross_entropy_with_logits(
            heads[:, :, head], values[:, :, head], weights[:, :, head], reduction="sum"
        )
        for head in (0, 3)
    )
    timing, true_timing = heads[:, :, 1:3], values[:, :, 1:3]
    errors = functional.smooth_l1_loss(timing, true_timing, reduction="none", beta=0.03)
    # Cutting a gesture short costs more than overshooting, so spans widen where they are unsure.
    short = (timing < true_timing) ^ torch.tensor([[False], [True]], device=heads.device)
    errors = errors * torch.where(short, 2 * _COVERAGE, 2 * (1 - _COVERAGE))
    total = confidence + 0.5 * under_way + 1.5 * (errors * weights[:, :, 1:3]).sum()
    return total / (heads.shape[0] * heads.shape[1])
