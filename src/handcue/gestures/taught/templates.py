"""Gestures as templates for each hand, with their thresholds."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from handcue.gestures.taught.embedding import RATE, Embedding
from handcue.gestures.taught.examples import likeness
from handcue.gestures.taught.manners import TOO_ALIKE, Gesture, Manner
from handcue.gestures.taught.opposites import opposite_swipe, opposite_turn
from handcue.gestures.taught.timeline import as_live, other, tracks_of
from handcue.gestures.taught.whitening import whitened, whitening_of
from handcue.graph.matching import scores_graph
from handcue.graph.settings import Taught
from handcue.hand.motion import Motion
from handcue.hand.recording import Recording
from handcue.network_file import open_session

_NEVER = 1e3
_OTHER_HAND = 0.3  # log odds, so that a gesture taught with this very hand wins a tie
_OTHER_WAY = 1.5  # log odds, so that a gesture taught to go this very way wins
_SPARE = 1.5  # log odds, since one example is a poorer guide than a mean
_SAME_AXIS = 0.7  # a cosine
_WHITENING_LOSS = 1.2  # log odds that a true match loses, which its threshold gives back
_CAUTION, _LONE_CAUTION = 0.4, 0.75
"""Log odds added to the learnt threshold of one hand's gesture, and more for a lone example, which
is mostly the user's own. Chosen on sets that a stand-in had not seen."""
_CLEARANCE, _REST_CLEARANCE = 0.5, 3.0
"""The log odds by which the background, and the hand at rest in the examples, should miss."""
_CHUNK_TICKS = 4000


class _Template(NamedTuple):
    name: str
    keyframes: Motion
    ticks: float
    examples: int
    handicaps: tuple[float, float]
    """For the hand that taught it, and for the other."""


def taught_of(gestures: Mapping[str, Gesture], embedding: Embedding) -> Taught:
    order = sorted(gestures, key=lambda name: gestures[name].both)
    names, keyframes, ticks, counts, handicaps = zip(
        *(template for name in order for template in _templates(name, gestures)), strict=True
    )
    templates, bias = embedding.templates(
        *(np.array(values, np.float32) for values in (keyframes, ticks, counts))
    )
    owners = [gestures[name] for name in names]
    columns = np.equal.outer(names, list(gestures)).astype(np.float32)
    both = np.array([gesture.both for gesture in owners], np.float32)
    scatters = [sum(g.scatter * (g.both == kind) for g in gestures.values()) for kind in (0, 1)]
    whitening = whitening_of(np.array(scatters))
    templates, bias = whitened(templates, whitening[both.astype(int)]), bias + _WHITENING_LOSS
    held = templates.sum(1).T
    # For each gesture and template: the sum, were the hand to stay as that gesture leaves it.
    rests = (whitened(g.rests, whitening[int(g.both)]) for g in gestures.values())
    resting = np.array([(own @ held).max(0) for own in rests])
    own_rest = (resting * columns.T).sum(0)
    bias -= np.clip(own_rest + bias + _REST_CLEARANCE, 0, _room(templates, bias))
    bias -= _CAUTION * (1 - both) + _LONE_CAUTION * np.equal(counts, 1)
    sides = [h if g.hand == "right" else h[::-1] for h, g in zip(handicaps, owners, strict=True)]
    return Taught(
        embedding.file("one_hand"),
        embedding.file("two_hands"),
        embedding.memory,
        whitening,
        templates,
        (bias - np.transpose(sides)).astype(np.float32),
        columns,
        _undoing(list(gestures.values()), columns, resting + bias),
        np.array([gesture.pose for gesture in owners], np.float32),
        both,
    )


def _undoing(gestures: list[Gesture], columns: Motion, rest_scores: Motion) -> Motion:
    """A way back looks like any movement along the same line, and like whatever it ends in."""
    axes = np.array([gesture.axis * (not gesture.pose) for gesture in gestures])
    opposed = (np.abs(axes @ axes.T) > _SAME_AXIS) @ columns.T
    both = np.array([gesture.both for gesture in gestures])
    ends_in = (rest_scores > -_REST_CLEARANCE) & (both[:, None] == columns @ both)
    return np.maximum(opposed, ends_in) * (1 - columns.T)


def headroom(taught: Taught) -> Motion:
    """How far each gesture's threshold may rise."""
    return (taught.gestures * _room(taught.templates, taught.bias.max(0))[:, None]).max(0)


def _room(templates: Motion, bias: Motion) -> Motion:
    """Half of a perfect match's score, since no performance is perfect."""
    return (np.linalg.norm(templates, axis=2).sum(1) + bias).clip(0) / 2


def needed_for(background: Sequence[Recording], taught: Taught, embedding: Embedding) -> Motion:
    """For each gesture, how far its threshold must rise for the background not to pass it."""
    highest = np.full(len(taught.templates), -_NEVER)
    for both in np.unique(taught.both):
        own = taught.both == both
        session = open_session(scores_graph(taught.templates[own]).to_bytes())
        for tracks in (tracks_of(recording, RATE) for recording in background):
            for hand in tracks if len(tracks) > both else ():
                view = as_live(tracks[hand], *([tracks[other(hand)]] if both else []))
                ticks = np.arange(len(view[0].seen))
                # Overlapping, so that no movement is seen only in halves.
                for first in ticks[:: _CHUNK_TICKS - 10 * RATE]:
                    chunk = (track.at(ticks[first : first + _CHUNK_TICKS]) for track in view)
                    vectors = embedding.vectors(*chunk) @ taught.whitening[int(both)]
                    sums = session.run(None, {"vectors": vectors})[0].ravel()
                    scores = sums + taught.bias[int(hand == "left"), own]
                    np.maximum.at(highest, own, scores)
    return (taught.gestures * (highest[:, None] + _CLEARANCE)).max(0).clip(0)


def alike(gestures: Mapping[str, Gesture]) -> Iterator[tuple[str, str]]:
    firsts = np.array([gesture.manners[0].keyframes for gesture in gestures.values()])
    similar = likeness(firsts[:, None], firsts) > TOO_ALIKE
    for (i, a), (j, b) in itertools.combinations(enumerate(gestures), 2):
        if similar[i, j] and (gestures[a].both, gestures[a].hand) == (
            gestures[b].both,
            gestures[b].hand,
        ):
            yield a, b


def _templates(name: str, gestures: Mapping[str, Gesture]) -> Iterator[_Template]:
    """The other hand makes a gesture's mirror image, but a sideways swipe keeps its direction.
    A circle or a roll may go either way, unless both ways are taught."""

    def template(manner: Manner, keyframes: Motion, own: float, other: float) -> _Template:
        more, count = _SPARE * manner.spare, len(manner.examples)
        return _Template(name, keyframes, manner.ticks, count, (own + more, other + more))

    gesture, twin = gestures[name], opposite_swipe(name, gestures)
    turned = opposite_turn(gesture, gestures)
    twin = twin or (turned if turned and turned.hand == gesture.hand else None)
    directed = gesture.sideways or turned
    for manner in twin.manners if twin else ():
        yield template(manner, manner.keyframes, _NEVER, _OTHER_HAND)
    for manner in gesture.manners:
        mirrored = _NEVER if twin or directed else _OTHER_HAND
        yield template(manner, manner.keyframes, 0, mirrored)
        differs = likeness(manner.keyframes, manner.other_view) < TOO_ALIKE
        if not (twin or gesture.both) and (directed or differs):
            reversed_ = _OTHER_HAND if directed else _OTHER_WAY
            yield template(manner, manner.other_view, _NEVER, reversed_)
