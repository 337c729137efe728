"""A model's announcements at many thresholds, what they score, and the best one for each label."""

import copy
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit
from trials import SWIPES, Ask, Trial

import handcue
from handcue.hand.synthetic import GESTURES

LOG_ODDS = np.arange(-1, 4.1, 0.5)
LEVELS = expit(LOG_ODDS).round(3).tolist()
OPTIONAL_POSES = {"point", "open_palm", "fist"}
PULL = 2e-4  # towards the common threshold, so that a label's few errors do not decide alone


@dataclass(frozen=True)
class Result:
    trial: Trial
    fired: list[tuple[str, float]]
    """Each announcement's label and time."""


def with_thresholds(model, thresholds):
    changed = copy.copy(model)
    decoder = replace(model.info.decoder, label_thresholds=thresholds)
    changed.info = replace(model.info, decoder=decoder)
    return changed


def run(model, trials, sensitivity=0.5):
    """Clips and prompted streams have the vertical swipes on. The rest have the usual labels."""
    results = []
    for trial in trials:
        usual = trial.group.startswith(("conversation", "shrec2"))
        off = set(model.info.optional) if usual else OPTIONAL_POSES
        only = (set(model.info.labels) - off | {ask.label for ask in trial.asks}) - {""}
        events = handcue.detect(trial.recording, model, only=only, sensitivity=sensitivity)
        results.append(Result(trial, [(e.label, e.time) for e in events if e.phase == "start"]))
    return results


def sweep(model, trials):
    return {t: run(with_thresholds(model, dict.fromkeys(GESTURES, t)), trials) for t in LEVELS}


def at(swept, thresholds):
    """Labels are decoded apart, so each can be taken from the run at its own threshold."""
    return [
        Result(
            row[0].trial,
            [f for t, r in zip(swept, row, strict=True) for f in r.fired if thresholds[f[0]] == t],
        )
        for row in zip(*swept.values(), strict=True)
    ]


class Tally:
    """Counts by group, and within it by label."""

    def __init__(self, results):
        self.asked, self.found, self.spoilt, self.reversed, self.false = (
            defaultdict(Counter) for _ in range(5)
        )
        """Asks; those met; those with a wrong label beside; those with the opposite swipe; and
        the announcements that no ask explains."""
        self.hours = Counter()
        for result in results:
            group, explained = result.trial.group, set()
            self.hours[group] += result.trial.recording.duration / 3600
            for ask in result.trial.asks:
                inside = {f for f in result.fired if ask.start <= f[1] <= ask.end}
                explained |= {f for f in inside if f[0] in (ask.label, *ask.fair)}
                self._count(group, ask, {label for label, _ in inside})
            self.false[group].update(label for label, _ in set(result.fired) - explained)

    def _count(self, group, ask: Ask, labels):
        self.asked[group][ask.label] += 1
        self.found[group][ask.label] += ask.label in labels
        self.spoilt[group][ask.label] += bool(labels - {ask.label, *ask.fair})
        way = np.negative(SWIPES.get(ask.label, 0))
        self.reversed[group][ask.label] += any((SWIPES.get(k, 1) == way).all() for k in labels)

    def share(self, counts, group, labels=None):
        """The mean over labels."""
        asked = self.asked[group]
        return np.mean([counts[group][k] / asked[k] for k in labels or asked if asked[k]])

    def recall(self, group, labels=None):
        return self.share(self.found, group, labels or [k for k in self.asked[group] if k])

    def hourly(self, group):
        return self.false[group].total() / self.hours[group]

    def worth(self, label):
        """What a label adds to the mean over groups of the share found less the share false."""
        shares = []
        for group, asked in self.asked.items():
            found = self.found[group][label] / max(asked[label], 1) / len(asked)
            shares.append(found - self.false[group][label] / asked.total())
        return np.mean(shares)


def choose(sweeps, quiet_groups, hourly):
    """The thresholds of most worth that keep to `hourly` false triggers in `quiet_groups`."""
    tallies = [Tally([r for swept in sweeps for r in swept[level]]) for level in LEVELS]
    worth = np.array([[tally.worth(label) for tally in tallies] for label in GESTURES])
    hours = sum(tallies[0].hours[group] for group in quiet_groups)
    triggers = np.array(
        [
            [sum(t.false[g][label] for g in quiet_groups) / hours for t in tallies]
            for label in GESTURES
        ]
    )
    worth, triggers = (gaussian_filter1d(c, 1, mode="nearest") for c in (worth, triggers))
    for price in np.geomspace(1e-4, 0.1, 60):
        gain = worth - price * triggers
        best = (gain - PULL * (LOG_ODDS - LOG_ODDS[gain.sum(0).argmax()]) ** 2).argmax(1)
        if triggers[np.arange(len(best)), best].sum() <= hourly:
            break
    return {label: LEVELS[level] for label, level in zip(GESTURES, best, strict=True)}
