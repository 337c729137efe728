"""The best threshold for each label, from a model's announcements at many."""

import json
from dataclasses import dataclass, replace

import numpy as np
import onnx
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit
from tally import Result, Tally, run
from trials import TALK

from handcue.gestures.model import BUNDLED, Model, load_model, mirrored_label
from handcue.hand.synthetic import GESTURES
from handcue.network_file import GESTURE_KEY, locate
from handcue.training.corpus.everyday import THRESHOLDS

LOG_ODDS = np.arange(-1, 3.6, 0.5)  # beyond that, a label stops firing at all
LEVELS = expit(LOG_ODDS).round(3).tolist()
_TWINS = [list(GESTURES).index(mirrored_label(label)) for label in GESTURES]


@dataclass(frozen=True)
class Prices:
    """What a threshold pays, in shares of gestures found."""

    trigger: float
    """For one false trigger an hour in conversation."""
    wrong: float
    """For the share of false events among gestures."""
    straying: float
    """For its squared log-odds from the common threshold, so that a few errors do not decide."""


PRICES = {"default": Prices(1.5e-3, 0.5, 1e-3), "open": Prices(1.1e-3, 0.4, 2e-5)}


def with_thresholds(model, thresholds):
    graph = onnx.load_from_string(model.network.file)
    info = replace(model.info, decoder=replace(model.info.decoder, label_thresholds=thresholds))
    onnx.helper.set_model_props(graph, {GESTURE_KEY: info.to_json()})
    return Model(graph.SerializeToString())


def sweep(model, trials):
    """The results at each level. The network runs once for them all."""
    known = {}

    def remembered(motion, nearness, state):
        if (key := motion.tobytes() + state[1].tobytes()) not in known:
            known[key] = model.run(motion, nearness, state)
        return known[key]

    models = {level: with_thresholds(model, dict.fromkeys(GESTURES, level)) for level in LEVELS}
    for changed in models.values():
        changed.run = remembered
    swept = {level: [] for level in LEVELS}
    for trial in trials:
        known.clear()
        for level in LEVELS:
            swept[level] += run(models[level], [trial])
    return swept


def at(swept, thresholds):
    """Labels are decoded apart, so each can be taken from the run at its own threshold."""
    return [
        Result(
            row[0].trial,
            [f for t, r in zip(swept, row, strict=True) for f in r.fired if thresholds[f[0]] == t],
        )
        for row in zip(*swept.values(), strict=True)
    ]


def choose(sweeps, prices, ignoring=()):
    tallies = [
        Tally([r for swept in sweeps for r in swept[level] if r.trial.group not in ignoring])
        for level in LEVELS
    ]

    def worth(tally, label):
        hourly = np.mean([tally.false[group][label] / tally.hours[group] for group in TALK])
        return tally.worth(label, prices.wrong) - prices.trigger * hourly

    gain = np.array([[worth(tally, label) for tally in tallies] for label in GESTURES])
    gain = gaussian_filter1d(gain, 1, mode="nearest")
    gain = (gain + gain[_TWINS]) / 2  # so that both hands behave alike
    gain -= prices.straying * (LOG_ODDS - LOG_ODDS[gain.sum(0).argmax()]) ** 2
    return {label: LEVELS[level] for label, level in zip(GESTURES, gain.argmax(1), strict=True)}


def write_thresholds(name, thresholds):
    """Into the recipe, and into the bundled model, whose weights do not depend on them."""
    recipe = json.loads(THRESHOLDS.read_text()) | {name: thresholds}
    THRESHOLDS.write_text(json.dumps(recipe, indent=2) + "\n")
    locate(name, BUNDLED).write_bytes(with_thresholds(load_model(name), thresholds).network.file)
