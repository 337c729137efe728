"""Training the embedding that taught gestures are matched by."""

import numpy as np
import pytest
from support import started

import handcue
from handcue.gestures.taught.embedding import Embedding
from handcue.graph.matching import scores_graph
from handcue.hand.synthetic import perform
from handcue.network_file import open_session

torch = pytest.importorskip("torch", reason='needs the "train" extra')

from handcue.training.embedding.loss import best_paths  # noqa: E402


@pytest.mark.parametrize("seed", range(5))
def test_training_scores_a_path_as_the_graph_does(seed):
    rng = np.random.default_rng(seed)
    templates, vectors = (rng.random(shape, np.float32) ** 8 for shape in ((7, 4, 16), (60, 16)))
    highest = open_session(scores_graph(templates).to_bytes()).run(None, {"vectors": vectors})[0]
    matches = np.einsum(
        "nkd,td->knt", templates, vectors / np.linalg.norm(vectors, axis=1)[:, None]
    )
    np.testing.assert_allclose(
        highest.ravel(), best_paths(torch.tensor(matches)).amax(-1), atol=0.021
    )


@pytest.mark.filterwarnings("ignore::handcue.InputWarning")
def test_the_open_embedding_trains_on_its_own_sources(cli, data, tmp_path):
    for part in ("webcam", "photos", "clips/oil", "clips/labels.csv"):
        (tmp_path / part).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / part).symlink_to(data / part)
    words = "train", tmp_path, "--everyday", "--open", "--embedding", "-o", tmp_path / "e.embedding"
    assert "cannot leave out oil/nod" in cli(*words, "--leave-out", "oil/nod", status=1).err
    log = cli(*words, "--steps", 6, "--leave-out", "oil/release").err
    losses = [float(line.split()[-1]) for line in log.splitlines() if line.startswith("step")]
    assert losses[-1] < losses[0]
    take = perform(["circle"]).recording
    gestures = handcue.Gestures({"x": take}, embedding=Embedding(tmp_path / "e.embedding"))
    assert "x" in started(handcue.detect(take, gestures=gestures, sensitivity=1))
