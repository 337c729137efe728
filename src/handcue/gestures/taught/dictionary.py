"""A set of gestures side by side: those too alike, and examples under a wrong name."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from handcue.gestures.taught.examples import Examples
from handcue.gestures.taught.features import extent
from handcue.gestures.taught.learning import Learned, closest, learn

_ALIKE = 0.45  # of a gesture's threshold
_SLIGHT_M = 0.03, 0.09  # tracked, and filmed


def learn_all(examples: Mapping[str, Examples]) -> dict[str, Learned]:
    """Where most of a gesture's examples show another gesture, its outliers are the true ones."""
    gestures = {name: learn(own.motions, own.filmed) for name, own in examples.items()}
    for name, own in examples.items():
        gesture = gestures[name]
        used = {sample.example for sample in gesture.samples}
        if not (unused := {i: motion for i, motion in own.motions.items() if i not in used}):
            continue
        # Only a gesture whose examples all agree is trusted over this one.
        sound = {n: g for n, g in gestures.items() if len(g.samples) > 1 and not g.outliers}
        twin = _twin(gesture, sound) if gesture.outliers else None
        if twin and not _twin(second := learn(unused, own.filmed), sound):
            gestures[name] = replace(second, mistaken=dict.fromkeys(sorted(used), twin))
    return gestures


def for_other_hand(name: str, gestures: Mapping[str, Learned]) -> Learned:
    """A gesture's mirror image, but a swipe keeps its direction. A circle or a roll may go either
    way, unless the other way is another gesture."""
    gesture = gestures[name]
    if not gesture.strays_sideways:
        return gesture
    same_way = gesture.reversed_sideways()
    if gesture.is_sideways:
        return same_way
    if _twin(same_way, gestures):
        return gesture
    return replace(gesture, samples=gesture.samples + same_way.samples)


def example_notes(name: str, gesture: Learned, examples: Examples) -> Iterator[str]:
    used = {sample.example for sample in gesture.samples}
    faults = dict.fromkeys(examples.handless, "has no tracked hand")
    faults |= dict.fromkeys(gesture.outliers, "is an outlier, unlike the others")
    faults |= {index: f"looks like {twin!r}" for index, twin in gesture.mistaken.items()}
    for index, fault in sorted(faults.items()):
        yield f"{name!r}: example {index + 1} {fault}{', and is not used' * (index not in used)}"
    if gesture.common:
        yield f"{name!r} is like idling or the background, so it may fire by accident or be missed"
    elif (
        not gesture.hold
        and np.median([*map(extent, gesture.templates())]) < _SLIGHT_M[examples.filmed]
    ):
        yield f"{name!r} moves no more than a resting hand, and may fire by accident"


def alike_notes(gestures: Mapping[str, Learned]) -> Iterator[str]:
    ratios = _ratios(gestures, gestures) if len(gestures) > 1 else np.empty(0)
    for (i, a), (j, b) in itertools.combinations(enumerate(gestures), 2):
        if max(ratios[i, j], ratios[j, i]) < _ALIKE:
            yield f"{a!r} and {b!r} are too alike to tell apart reliably"


def _twin(gesture: Learned, others: Mapping[str, Learned]) -> str | None:
    if not others:
        return None
    ratios = np.maximum(_ratios({"": gesture}, others)[0], _ratios(others, {"": gesture})[:, 0])
    return list(others)[ratios.argmin()] if ratios.min() < _ALIKE else None


def _ratios(seekers: Mapping[str, Learned], shown: Mapping[str, Learned]) -> np.ndarray:
    """How near each seeker comes to firing on each shown gesture's examples; under 1, it would."""
    runs = [sample.features() for gesture in shown.values() for sample in gesture.samples]
    distances = closest(list(seekers.values()), runs)
    stops = np.cumsum([len(gesture.samples) for gesture in shown.values()])
    medians = [np.median(part, 1) for part in np.split(distances, stops[:-1], 1)]
    return (np.array(medians) / [gesture.threshold for gesture in seekers.values()]).T
