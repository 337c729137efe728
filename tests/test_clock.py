"""When a hand counts as there, and where its ticks fall."""

import numpy as np
import pytest

from handcue.gestures.clock import Clock, Restart

PALM = 0.1


def clocked(times, places=None, may_jump=True):
    """A hand that trembles, unless `places` along x are given. NaN is a lost hand."""
    clock = Clock(20, may_jump)
    places = 1e-4 * np.arange(len(times)) if places is None else places
    for row, (time, x) in enumerate(zip(times, places, strict=True)):
        frame = np.zeros((22, 3))
        frame[9, 1], frame[:21, 0] = PALM, x
        clock.see(row, time, frame.ravel())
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
        ([5], 1 / 30, True, False),  # nothing is known of a new hand's speed
    ],
)
def test_a_jump_is_a_speed_that_no_hand_gains_so_quickly(steps, period, may_jump, jumps):
    places = PALM * np.cumsum([0, *np.add(steps, 1e-3)])
    runs = clocked(period * np.arange(len(places)), places, may_jump)
    assert [(run.restart, run.jumped) for run in runs] == [(Restart.NEW_SPACE, True)] * jumps + [
        (Restart.NEW_SPACE, False)
    ]
