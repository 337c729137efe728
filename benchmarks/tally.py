"""A model's announcements in the trials, and what they score."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from trials import SWIPES, Ask, Trial

import handcue

OPTIONAL_POSES = {"point", "open_palm", "fist"}


@dataclass(frozen=True)
class Result:
    trial: Trial
    fired: list[tuple[str, float]]
    """Each announcement's label and time."""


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

    def false_share(self, group):
        return self.false[group].total() / self.asked[group].total()

    def hourly(self, group):
        return self.false[group].total() / self.hours[group]

    def worth(self, label, cost):
        """What a label adds to the mean share found, less `cost` times the share false."""
        shares = []
        for group, asked in self.asked.items():
            found = self.found[group][label] / max(asked[label], 1) / len(asked)
            shares.append(found - cost * self.false[group][label] / asked.total())
        return np.mean(shares)
