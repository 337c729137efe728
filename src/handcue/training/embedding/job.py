"""Training an embedding, and writing its networks as one file."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from handcue.formats.archive import pack
from handcue.gestures.model import load_model
from handcue.hand.motion import MOTION_SHAPE
from handcue.scoring.lineage import sources_named
from handcue.training.embedding.corpus import corpus_of
from handcue.training.embedding.episodes import Episodes
from handcue.training.embedding.loss import episode_loss
from handcue.training.embedding.network import KEYFRAMES, SIZE, WIDTH, Embedding
from handcue.training.export import load_weights, to_onnx
from handcue.training.loop import Job, Trainer
from handcue.training.muon import hidden_matrices

_PEAK_RATE, _WEIGHT_DECAY = 2e-3, 0.1
_STEPS_A_FAMILY = 5


def train_embedding(
    folder: Path,
    model: str,
    job: Job,
    steps: int,
    left_out: Sequence[str] = (),
    start: str | None = None,
) -> None:
    """`model` is "default" or "open". Training starts from that recognizer, or from `start`,
    since from random weights it would tell shapes apart long before it noticed movement."""
    episodes = Episodes(corpus_of(folder, model, left_out, steps // _STEPS_A_FAMILY + 8, job.seed))
    torch.manual_seed(job.seed)
    network = Embedding()
    load_weights(network.one_hand.trunk, load_model(start or model))
    data = sources_named(model, left_out)
    trainer = Trainer(network, job, steps, ["embedding", start], data, hidden_matrices(network))

    def loss(rng: np.random.Generator) -> Tensor:
        episode = [torch.from_numpy(part).to(trainer.device) for part in episodes.draw(rng)]
        return episode_loss(network, episode, trainer.dtype)

    trainer.run(loss, steps, _PEAK_RATE, _WEIGHT_DECAY)
    trainer.finish(lambda: exported(network.cpu(), trainer.about))


def exported(network: Embedding, about: dict[str, object]) -> bytes:
    """An archive of ONNX files. Each takes any number of rows of its first inputs."""
    previous, history = network.one_hand.trunk.initial_state()

    def rows(**shapes: Sequence[int]) -> dict[str, Tensor]:
        return {name: torch.ones(40, *shape) for name, shape in shapes.items()}

    state = {"taught_previous": previous, "taught_history": history}
    parts = {
        "one_hand": (
            rows(motion=MOTION_SHAPE),
            state,
            ["vectors", "hidden", *(f"next_{n}" for n in state)],
        ),
        "two_hands": (rows(hidden=[WIDTH], partner=[WIDTH], offset=[3]), {}, ["vectors"]),
        "attention": (rows(vectors=[SIZE], inside=[1]), {}, ["attention"]),
        "calibration": (
            rows(keyframes=[KEYFRAMES, SIZE], ticks=[1], count=[1]),
            {},
            ["templates", "bias"],
        ),
    }
    files = {
        name: to_onnx(getattr(network, name), timed | fixed, outputs, {}, timed=len(timed))
        for name, (timed, fixed, outputs) in parts.items()
    }
    members = {name: np.frombuffer(file, np.uint8) for name, file in files.items()}
    return pack({"handcue_embedding": json.dumps({"version": 1, "training": about}), **members})
