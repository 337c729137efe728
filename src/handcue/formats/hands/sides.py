"""Which hand each row of a file is."""

import itertools
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from handcue.errors import InputError
from handcue.formats.hands.frames import sampled, seen_rows
from handcue.formats.names import parse_hand
from handcue.formats.text import warn
from handcue.hand.handedness import PLAIN, rightness, side_of
from handcue.hand.skeleton import HANDS, Floats, Hand
from handcue.hand.trackers import Camera, Tracker, to_canonical
from handcue.hand.tracks import Tracks, places_of

Marks = NDArray[np.str_]
Indices = NDArray[np.intp]
_REVERSED = -0.6  # the agreement of labels and shapes over a whole file
_SHAPE_VOTE = 0.5  # against a label's; a small hand's depth can come out inverted
_SAME_PLACE = 0.3  # in hand sizes
_OTHER: dict[str, Hand] = {"left": "right", "right": "left"}


def frame_numbers(joints: Floats, marks: Marks) -> Floats:
    """For rows with no clock. A frame has at most one row of each hand."""
    kinds, counts = np.unique(marks, return_counts=True)
    if len(kinds) == 1 or (len(kinds) == 2 and counts[0] == counts[1]):
        first = marks == kinds[0]
        return np.where(first, np.cumsum(first), np.cumsum(~first)) - 1.0
    numbers, frame, in_frame = list[int](), 0, set[str]()
    for mark, same_hand in zip(marks.tolist(), _as_row_before(joints).tolist(), strict=True):
        if mark in in_frame or same_hand or not mark or "" in in_frame:
            frame, in_frame = frame + bool(numbers), set()
        in_frame.add(mark)
        numbers.append(frame)
    return np.array(numbers, np.float64)


def named_hands(
    joints: Floats, times: Floats, marks: Marks, tracker: Tracker, labels_are_ours: bool = False
) -> Marks:
    """The side of each row. Where no hand is seen it may be empty, which stands for both.

    If the `labels_are_ours` they cannot be reversed, and mending their flicker is not news.
    """
    seen = seen_rows(joints)
    groups = [np.flatnonzero(seen & (marks == mark)) for mark in np.unique(marks[seen])]
    in_order = all((np.diff(times[rows]) >= 0).all() for rows in groups)
    if isinstance(tracker, Camera) and in_order and groups:
        return _by_track(joints, times, marks, groups, tracker, labels_are_ours)
    sides = {str(mark): parse_hand(mark) or "" for mark in np.unique(marks)}
    for rows in groups:
        if (time := _twins(joints, times, rows)) is not None:
            raise InputError(
                f'two hands share the time {time:g}: add a column "hand" that says left or right'
            )
        if not sides[mark := str(marks[rows[0]])]:
            shape = rightness(to_canonical(sampled(joints, rows), tracker))
            if abs(shape) < PLAIN and len(groups) > 1:
                raise InputError("cannot tell which hand is which: name them left and right")
            sides[mark] = side_of(shape) if abs(shape) >= PLAIN else "right"
    return np.where(seen | (marks != ""), _mapped(marks, sides), "")


def kept_rows(
    joints: Floats, times: Floats, sides: Marks, chosen: Hand | None
) -> tuple[Indices, Marks]:
    """The rows to keep, and their hands. `chosen` picks one of two hands, or names a lone one."""
    seen = seen_rows(joints)
    present = [hand for hand in HANDS if (sides[seen if seen.any() else ~seen] == hand).any()]
    present = [chosen] if chosen and len(present) > 1 else present or [chosen or "right"]
    parts = []
    for hand in present:
        own = seen & (sides == hand)
        lost = ~seen & np.isin(sides, (hand, "")) & ~np.isin(times, times[own])
        parts.append(np.flatnonzero(own | lost))
    rows, hands = (
        np.concatenate(parts),
        np.repeat([chosen] if chosen else present, list(map(len, parts))),
    )
    order = np.argsort(rows, kind="stable")
    return rows[order], hands[order]


def _mapped(marks: Marks, sides: Mapping[str, str]) -> Marks:
    kinds, index = np.unique(marks, return_inverse=True)
    return np.array([sides.get(kind, "") for kind in kinds.tolist()], "<U5")[index]


def _as_row_before(joints: Floats) -> NDArray[np.bool_]:
    places = places_of(joints)
    steps = np.linalg.norm(np.diff(places, axis=0, prepend=np.nan), axis=1)
    return (steps < _SAME_PLACE * places[:, 2]) & seen_rows(joints)


def _twins(joints: Floats, times: Floats, rows: Indices) -> float | None:
    """A time at which these rows hold two hands. Rounded times alone are no sign of that."""
    shared = np.flatnonzero(np.diff(times[rows]) == 0)
    apart = shared[~_as_row_before(joints[rows[np.ravel([shared, shared + 1], "F")]])[1::2]]
    if len(apart) <= 0.05 * len(rows) + 2:
        return None
    return times.item(rows.item(apart.item(0)))


def _tracks(joints: Floats, times: Floats, marks: Marks) -> list[Indices]:
    """The rows of each unbroken sighting of one hand."""
    rows = np.flatnonzero(seen_rows(joints))
    rows = rows[np.argsort(times[rows], kind="stable")]
    places, labels, clock = places_of(joints)[rows], marks[rows], times[rows]
    again = (np.linalg.norm(np.diff(places, axis=0), axis=1) < _SAME_PLACE * places[1:, 2]) & (
        labels[1:] == labels[:-1]
    )
    starts = np.flatnonzero(np.append(True, (np.diff(clock) > 0) | again)).tolist()
    tracks, numbers = Tracks(), []
    columns = places.tolist(), labels.tolist(), clock.tolist()
    for first, stop in itertools.pairwise([*starts, len(rows)]):
        numbers += tracks.follow(columns[0][first:stop], columns[1][first:stop], columns[2][first])
    order = np.argsort(numbers, kind="stable")
    return np.split(rows[order], np.flatnonzero(np.diff(np.take(numbers, order))) + 1)


def _by_track(
    joints: Floats,
    times: Floats,
    marks: Marks,
    groups: list[Indices],
    tracker: Camera,
    labels_are_ours: bool,
) -> Marks:
    crowded = len(groups) > 1 or _twins(joints, times, groups[0]) is not None
    tracks = _tracks(joints, times, marks) if crowded else groups
    shapes = np.array([rightness(to_canonical(sampled(joints, t), tracker)) for t in tracks])
    stated = _mapped(marks, {str(mark): parse_hand(mark) or "" for mark in np.unique(marks)})
    if not labels_are_ours and _are_reversed(stated, tracks, shapes):
        stated = _mapped(stated, _OTHER)
        warn(
            "by the hands' shapes the file has left and right reversed, so they were changed; "
            f"if instead the picture was {'not ' * tracker.mirrored}mirrored, "
            f"{'leave out' if tracker.mirrored else 'give'} --mirrored, or swipes are reversed"
        )
    sides = _by_vote(times, stated, tracks, shapes)
    if not labels_are_ours:
        _warn_of_changes(stated[seen := seen_rows(joints)], sides[seen])
    return sides


def _label_votes(stated: Marks, tracks: list[Indices]) -> Floats:
    signs = _signs(stated)
    return np.array([signs[rows].mean() for rows in tracks])


def _signs(stated: Marks) -> NDArray[np.int_]:
    return (stated == "right").astype(int) - (stated == "left")


def _are_reversed(stated: Marks, tracks: list[Indices], shapes: Floats) -> bool:
    """Some releases of MediaPipe label a hand as it would be in a mirror."""
    votes = _label_votes(stated, tracks) * list(map(len, tracks))
    return bool(votes @ shapes < _REVERSED * np.abs(votes).sum())


def _by_vote(times: Floats, stated: Marks, tracks: list[Indices], shapes: Floats) -> Marks:
    """Two hands at once are a left and a right, the surer first. A third is someone else's."""
    votes = _label_votes(stated, tracks) + _SHAPE_VOTE * shapes
    sides, taken = stated.copy(), {hand: set[float]() for hand in HANDS}
    for track in np.argsort(-(np.abs(votes) + 0.1) * list(map(len, tracks)), kind="stable"):
        rows, likelier = tracks[track], side_of(votes[track])
        own, sides[rows] = times[rows].tolist(), ""
        for hand in (likelier, _OTHER[likelier]):
            free = [time not in taken[hand] for time in own]
            if 2 * sum(free) > len(free):
                sides[rows[free]] = hand
                taken[hand].update(own)
                break
    return sides


def _warn_of_changes(stated: Marks, sides: Marks) -> None:
    if renamed := (_signs(stated) * _signs(sides) < 0).sum():
        warn(f"{renamed} of {len(sides)} rows name the wrong hand, by its path; they were renamed")
    if dropped := (sides == "").sum():
        warn(f"{dropped} of {len(sides)} rows hold a third hand, and were left out")
