"""Training the embedding that taught gestures are matched by."""

import numpy as np
import pytest
from support import started

import handcue
from handcue.gestures.taught.embedding import Embedding
from handcue.gestures.taught.timeline import tracks_of
from handcue.graph.matching import scores_graph
from handcue.hand.palm import palm_axes
from handcue.hand.synthetic import perform
from handcue.hand.synthetic.invented import family
from handcue.hand.synthetic.performer import AIM
from handcue.network_file import open_session

torch = pytest.importorskip("torch", reason='needs the "train" extra')

from handcue.training.clips import Clip  # noqa: E402
from handcue.training.embedding import mixtures  # noqa: E402
from handcue.training.embedding.corpus import TAKES, Take  # noqa: E402
from handcue.training.embedding.loss import _crowding, best_paths  # noqa: E402
from handcue.training.embedding.network import KEYFRAMES, SIZE, Calibration  # noqa: E402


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


@pytest.mark.parametrize("directions", [1, 4, 16])
def test_keyframes_crowd_less_the_more_directions_they_use(directions):
    keyframes = torch.eye(16)[torch.arange(32) % directions] * torch.arange(1, 33)[:, None]
    assert _crowding(keyframes.reshape(2, 4, 4, 16)) == pytest.approx(1 / directions)


@pytest.mark.parametrize(("count", "matters"), [(1, False), (2, True), (9, True)])
def test_how_well_examples_agree_moves_a_threshold_only_if_there_are_several(count, matters):
    torch.manual_seed(0)
    keyframes = torch.randn(KEYFRAMES, SIZE) / 8 * torch.tensor([0.6, 1])[:, None, None]
    loose, close = Calibration()(keyframes, torch.ones(2, 1), torch.full((2, 1), count))[1]
    assert bool(abs(loose - close) > 1e-3) == matters


def test_a_single_stroke_is_invented_beside_its_own_way_back():
    families = (family(np.random.default_rng(seed), 4) for seed in range(40))
    strokes = [own for own in families if [step.cycles for step in own[0].steps] == [0]]
    assert any(own[0].steps[0].shape for own in strokes) and len(strokes) > 5
    for there, back, *_ in strokes:
        (out,), (home,) = there.steps, back.steps
        np.testing.assert_allclose(back.aim, there.aim + out.change[AIM])
        np.testing.assert_allclose(home.change, -out.change)
        assert (back.shape, home.shape or back.shape) == (out.shape or there.shape, there.shape)


def take_of(label, seed=0):
    return Take(Clip(tracks_of(perform([label], seed=seed).recording, 40)["right"].motion))


def test_a_mixture_has_one_takes_palm_and_the_others_fingers():
    swipe, grab = take_of("swipe_left"), take_of("grab")
    own, theirs = swipe.clip.motion, grab.clip.motion[[0, -1]]
    made = mixtures._with_fingers_of(swipe, grab).clip.motion
    np.testing.assert_array_equal(made[:, -1], own[:, -1])
    np.testing.assert_allclose(palm_axes(made), palm_axes(own), atol=1e-4)
    ends, fingers = ((m @ palm_axes(m))[:, :-1] for m in (made[[0, -1]], theirs))
    np.testing.assert_allclose(ends, fingers, atol=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_every_take_of_a_mixture_goes_the_same_way(seed):
    motion = take_of("ok").clip.motion[:20].copy()
    motion[:, -1] = 1, 0, 0
    made = mixtures.mixed([[Take(Clip(motion))] * TAKES], 8, np.random.default_rng(seed))
    speeds = np.array([[take.clip.motion[[0, -1], -1, 0] for take in own] for own in made])
    assert speeds.shape == (8, TAKES, 2)
    assert (speeds == speeds[:, :1]).all()
    assert set(speeds.ravel()) == {-1, 1}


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
