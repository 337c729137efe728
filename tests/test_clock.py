"""When a hand counts as there, and where its ticks fall."""

import numpy as np
import pytest

from handcue.gestures.clock import Clock, Restart

PALM = 0.1


def frame_at(x, palm=PALM, facing=0):
    frame = np.zeros((22, 3))
    frame[9, 1], frame[:21, 0], frame[21] = palm, x, facing
    return frame.ravel()


def clocked(times, places=None, may_jump=True):
    """A hand that trembles, unless `places` along x are given. NaN is a lost hand."""
    clock = Clock(20, may_jump)
    places = 1e-4 * np.arange(len(times)) if places is None else places
    for row, (time, x) in enumerate(zip(times, places, strict=True)):
        clock.see(row, time, frame_at(x))
    return clock.runs


def test_ticks_are_even_from_the_first_frame_and_blend_the_frames_around_them():
    (run,) = clocked([7, 7.04, 7.12, 7.15 - 1e-9])
    assert run.times == pytest.approx([7, 7.05, 7.1, 7.15])
    assert run.rows == [0, 2, 2, 3]
    assert run.weights == pytest.approx([0, 1, 7 / 8, 1 / 8, 1 / 4, 3 / 4, 0, 1])


@pytest.mark.parametrize(
    ("gap", "restarts"),
    [(0.4, []), (0.41, [Restart.BRIEF]), (1.49, [Restart.BRIEF]), (1.51, [Restart.LONG])],
)
def test_how_long_a_hand_was_away(gap, restarts):
    first, *later = clocked([0, 0.1, 0.1 + gap])
    assert (first.restart, [run.restart for run in later]) == (Restart.NEW_SPACE, restarts)
    assert (first.lost_at, first.last_seen) == ((2, 0.1) if later else (None, np.inf))


@pytest.mark.parametrize(("changes", "lost_at"), [(4, None), (5, 9)])
def test_only_a_hand_that_has_moved_can_freeze(changes, lost_at):
    (run,) = clocked(np.arange(20) / 10, 1e-4 * np.arange(20).clip(max=changes - 1))
    assert run.lost_at == lost_at


@pytest.mark.parametrize(
    ("steps", "period", "may_jump", "jumps"),
    [
        ([0, 1.2], 1 / 30, True, True),
        ([0, 1.2], 1 / 30, False, False),
        ([0, 1.0], 1 / 30, True, False),
        ([0, 1.0], 1 / 1000, True, False),  # frames that arrive in a bunch
        ([0, 0.5, 1.9], 1 / 30, True, False),  # a swipe that gathers speed
        ([0, 0.5, 2.1], 1 / 30, True, True),
        ([0, 0, 2.0], 1 / 15, True, False),
        ([5], 1 / 30, True, False),  # nothing is known of a new hand's speed
    ],
)
def test_a_jump_is_a_speed_that_no_hand_gains_so_quickly(steps, period, may_jump, jumps):
    places = PALM * np.cumsum([0, *np.add(steps, 1e-3)])
    runs = clocked(period * np.arange(len(places)), places, may_jump)
    assert [(run.restart, run.jumped) for run in runs] == [(Restart.NEW_SPACE, True)] * jumps + [
        (Restart.NEW_SPACE, False)
    ]


@pytest.mark.parametrize(
    ("x", "palm", "shown"),
    [(1e10, PALM, True), (1e12, PALM, False), (np.nan, PALM, False), (1, 0, False)],
)
def test_a_frame_shows_a_hand_if_it_has_a_palm_and_sane_numbers(x, palm, shown):
    assert Clock(20, True).see(0, 0, frame_at(x, palm)) == shown


def test_a_frozen_hand_is_lost_from_its_last_change_even_if_the_head_turns():
    clock = Clock(20, True)
    shown = [clock.see(n, n / 10, frame_at(1e-4 * min(n, 5), facing=n)) for n in range(22)]
    assert shown == [True] * 10 + [False] * 12
    assert clock.see(22, 2.2, frame_at(1))
    assert [(run.last_seen, run.restart) for run in clock.runs] == [
        (0.5, Restart.NEW_SPACE),
        (np.inf, Restart.LONG),
    ]


def test_a_hand_that_comes_back_must_move_again_before_it_can_freeze_or_jump():
    times = np.r_[np.arange(6) / 30, 1 + np.arange(30) / 30]
    _, back = clocked(times, np.r_[1e-4 * np.arange(6), 1, [2] * 29])
    assert (back.restart, back.lost_at) == (Restart.BRIEF, None)


def test_frames_that_are_repeated_do_not_make_a_quick_hand_jump():
    assert len(clocked(np.arange(6) / 30, [0, 1e-4, 1e-4, 1e-4, 2 * PALM, 2 * PALM])) == 1


@pytest.mark.parametrize(
    ("heard", "lost_at"),
    [
        ([10.1, 10.45, 10.55], 2),
        ([110, 110.39, 110.41], 2),
        ([5, 6, 7], None),
        ([9, 10.3, 10.5], 2),
    ],
)
def test_a_silence_is_timed_from_the_first_of_the_other_hands_frames(heard, lost_at):
    clock = Clock(20, True)
    clock.overhear(0, 0)
    clock.see(0, 10, frame_at(0))
    for row, time in enumerate(heard):
        clock.overhear(row, time)
    assert clock.runs[0].lost_at == lost_at
