"""What is learnt from one example, by itself. It is stored beside the example."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handcue.errors import InputError, NoHandError
from handcue.gestures.decoding import BatchDecoder, changes_in
from handcue.gestures.events import EventMaker
from handcue.gestures.model import Model
from handcue.gestures.taught.embedding import RATE, Embedding
from handcue.gestures.taught.stretches import END_TICKS, joints_in, stroke_of, time_away
from handcue.gestures.taught.timeline import Track, as_live, gesturing, other, tracks_of
from handcue.hand.motion import VELOCITY, Motion
from handcue.hand.palm import palm_axes
from handcue.hand.recording import Recording
from handcue.hand.skeleton import INDEX, JOINT_COUNT, MIDDLE, Hand

Learnt = NDArray[np.void]
"""Rows of `learnt_type`."""
MAX_EXAMPLE_S = 30
ALONE, LEADING = 0, 2
"""An example's views: its lead hand alone, and with the other hand. Each is followed by its other
view: with left and right exchanged in its movement, or with the other hand as the lead."""
_FEWEST_TICKS = 4
_LAG_TICKS = 8  # by which keyframes may follow the movement that they stand for
_POSE_TICKS, _POSE_LIKENESS = (7, 11), (0.75, 0.45)
_SIDEWAYS_SHARE, _SIDEWAYS_M = 0.7, 0.04
_TURN_RADIANS, _JITTER_M = 1.2, 0.01
_CIRCLE_WEIGHT = 0.25  # since any bent stroke is part of a circle


def learnt_type(embedding: Embedding) -> np.dtype[np.void]:
    """`hands` counts those that take part. The others with four rows have one for each view."""
    return np.dtype(
        [
            ("hands", "u1"),
            ("left_leads", "?"),
            ("sideways", "?"),
            ("turn", "i1"),
            ("pose", "?", 4),
            ("axis", "<f2", 3 * JOINT_COUNT),
            ("span", "<f4", (4, 2)),
            ("keyframes", "<f2", (4, *embedding.keyframes_shape)),
            ("rest", "<f2", (4, embedding.keyframes_shape[1])),
            ("sets_off", "?", len(embedding.model.info.labels)),
        ]
    )


def checked_tracks(example: Recording) -> dict[Hand, Track]:
    if example.duration > MAX_EXAMPLE_S:
        raise InputError(f"it lasts over {MAX_EXAMPLE_S} s; cut it to one gesture")
    tracks = {h: t for h, t in tracks_of(example, RATE).items() if t.seen.sum() >= _FEWEST_TICKS}
    if not tracks:
        raise NoHandError(f"no hand is tracked in it for {_FEWEST_TICKS / RATE} s or more")
    return tracks


def learn(example: Recording, embedding: Embedding) -> Learnt:
    """One row. It has no `hands` if the example shows none."""
    row: Any = np.zeros((), learnt_type(embedding))
    try:
        tracks = checked_tracks(example)
    except NoHandError:
        return row
    hands = gesturing(tracks, RATE)
    row["hands"], row["left_leads"] = len(hands), hands[0] == "left"
    (lead,) = as_live(tracks[hands[0]])
    views = [[lead], [replace(lead, motion=_other_way(lead.motion))]]
    if len(tracks) > 1:
        views += [as_live(tracks[h], tracks[other(h)]) for h in (hands[0], other(hands[0]))]
    for number, view in enumerate(views):
        vectors, away = embedding.vectors(*view), time_away(view[0])
        # Two hands that come together in the same shapes do make a new pose.
        stroke = stroke_of(view[0]) if number < LEADING else None
        keyframes, ticks = embedding.keyframes(vectors, away or stroke or slice(None))
        if away and number in (ALONE, LEADING):
            rest = vectors[view[0].seen][-END_TICKS:].mean(0)
            row["rest"][number] = rest / np.linalg.norm(rest)
        row["keyframes"][number], row["span"][number] = keyframes, ticks[[0, -1]]
        if number in (ALONE, LEADING) and not stroke:
            row["pose"][number : number + 2] = _is_pose(view, keyframes, ticks, embedding)
    core = lead.motion[_core(row)]
    row["axis"], row["turn"] = _axis(core), _turn(core)
    row["sideways"] = _is_sideways(core) and not row["pose"][ALONE]
    row["sets_off"] = _sets_off(lead, row, embedding.model)
    return row


def sets_off(example: Recording, row: Learnt, model: Model) -> NDArray[np.bool_]:
    """Which of another model's labels the example fires."""
    (lead,) = as_live(checked_tracks(example)["left" if row["left_leads"] else "right"])
    return _sets_off(lead, row, model)


def likeness(first: Motion, second: Motion) -> Motion:
    """The mean cosine between two sets of keyframes, along the last two axes."""
    cosines = np.vecdot(first, second) / np.sqrt(
        np.vecdot(first, first) * np.vecdot(second, second)
    )
    return cosines.sum(-1) / cosines.shape[-1]  # `mean` takes longer than the rest


def _core(row: Learnt) -> slice:
    first, last = np.round(row["span"][ALONE]).astype(int).tolist()
    return slice(max(first - _LAG_TICKS, 0), last + 1)


def _is_pose(view: list[Track], keyframes: Motion, ticks: Motion, embedding: Embedding) -> bool:
    """It is one if freezing the hands would do as well. A swipe that keeps its shape is also
    somewhat like itself frozen, so keyframes that are close together must be more so."""
    seen = np.flatnonzero(view[0].seen)
    held = [seen[np.abs(seen - ticks.mean()).argmin()]] * RATE
    frozen = [track.at(held) for track in view]
    for track in frozen:
        track.motion[:, VELOCITY] = 0
    needed = np.interp(np.ptp(ticks), _POSE_TICKS, _POSE_LIKENESS)
    return bool(likeness(embedding.vectors(*frozen)[-1], keyframes) > needed)


def _other_way(motion: Motion) -> Motion:
    """The same hand, from the same start, with its path and its turning as in a mirror."""
    axes, mirror = palm_axes(motion), np.diag([-1, 1, 1])
    turned = mirror @ axes @ axes[0].T @ mirror @ axes[0]
    flipped = motion @ axes @ turned.mT
    flipped[:, VELOCITY] = motion[:, VELOCITY] @ mirror
    return flipped.astype(np.float32)


def _axis(motion: Motion) -> Motion:
    """The line along which the joints move most. A movement shares it with its opposite."""
    joints = joints_in(motion)
    axis: Motion = np.linalg.svd((joints - joints.mean(0)).reshape(len(joints), -1), False)[2][0]
    return axis


def _is_sideways(motion: Motion) -> bool:
    """By the knuckles' path, which a flick of the wrist also moves."""
    knuckles = 2 * motion[:, MIDDLE[0]] + motion[:, VELOCITY].cumsum(0) / RATE
    reach = np.ptp(knuckles, axis=0)
    return bool(reach[0] > _SIDEWAYS_M and reach[0] ** 2 > _SIDEWAYS_SHARE * (reach**2).sum())


def _turn(motion: Motion) -> int:
    """1 or -1 for the way that a roll or a circle goes across the view, or 0 if it is neither."""

    def swept(points: Motion) -> float:
        """The radians that they turn about the origin, each counting by its squared distance."""
        x, y = points[..., 0], points[..., 1]
        areas = x[:-1] * y[1:] - y[:-1] * x[1:]
        return float(areas.sum() / ((x**2 + y**2).sum() / len(points) + _JITTER_M**2))

    joints = joints_in(motion)
    tip = joints[:, INDEX[-1]]
    turn = swept(joints - joints.mean(1, keepdims=True)) + _CIRCLE_WEIGHT * swept(tip - tip.mean(0))
    return int(np.sign(turn)) * bool(abs(turn) > _TURN_RADIANS)


def _sets_off(lead: Track, row: Learnt, model: Model) -> NDArray[np.bool_]:
    """A tight example is held at both ends, because the network expects time to look."""
    seen = lead.motion[: np.flatnonzero(lead.seen)[-1] + 1]
    motion = np.pad(seen, ((RATE, RATE), (0, 0), (0, 0)), mode="edge")
    motion[:RATE, VELOCITY] = motion[-RATE:, VELOCITY] = 0
    labels, core = model.info.labels, _core(row)
    decoder = BatchDecoder(model, np.full(len(labels), 0.5, np.float32))
    maker, ticks = EventMaker(labels, "right", 1), range(-RATE, len(seen) + RATE)
    readings, _ = model.run(motion, np.zeros((len(motion), 1), np.float32), model.initial_state)
    gestures = decoder.run(readings)
    events = [e for i, found in changes_in(gestures) for e in maker.changed(found, ticks[i], 0)]
    fired = {
        event.label
        for event in events + maker.close(gestures[-1], ticks[-1], 0)
        if event.end is not None
        and min(event.end, core.stop) - max(event.start, core.start)
        > 0.3 * min(core.stop - core.start, event.end - event.start)
    }
    return np.isin(labels, list(fired))
