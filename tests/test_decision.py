"""The rules that turn matches of taught gestures into starts and ends, on made-up matches."""

import numpy as np
import pytest

from handcue.graph.builder import Graph
from handcue.graph.settings import FOLLOWING_STATE, Taught
from handcue.graph.taught import follow
from handcue.hand.motion import MOTION_SHAPE, VELOCITY
from handcue.network_file import open_session

LEFT, RIGHT, STIR, POSE = range(4)
THRESHOLD = 14
UNDOING = np.zeros((4, 4))
UNDOING[LEFT, RIGHT] = UNDOING[RIGHT, LEFT] = 1
TAUGHT = Taught(
    b"",
    b"",
    {"taught_history": (1, 1)},
    np.zeros((4, 4, 1)),
    None,
    np.eye(4),
    UNDOING,
    np.eye(4)[POSE],
    np.zeros(4),
)
STATE = {name: TAUGHT.state[name] for name in FOLLOWING_STATE}


@pytest.fixture(scope="module")
def decided():
    """Takes rows of (tick, gesture, score), each a match that ends there, and `held` ones as
    (first tick, last tick, gesture, score). Gives (tick, gesture, change, start, end)."""
    graph = Graph()
    shapes = STATE | {"matches": (4, 4), "motion": MOTION_SHAPE, "present": (1, 1)}
    given = {name: graph.input(name, shape) for name, shape in shapes.items()}
    nobody = dict.fromkeys(("claim", "holds"), graph.constant([[0]]))
    decision, _ = follow(
        TAUGHT, given["matches"], graph.constant([[-THRESHOLD] * 4]), given, nobody
    )
    graph.output("report", decision.report * decision.gesture, (4, 4))
    for name, shape in STATE.items():
        graph.output(f"next_{name}", decision.state[f"next_{name}"], shape)
    session = open_session(graph.to_bytes())

    def run(*made, held=(), speed=(0, 0, 0), gone_from=99):
        matches, motion = np.zeros((99, 4, 4), "f"), np.zeros(MOTION_SHAPE, "f")
        motion[VELOCITY] = speed
        for tick, gesture, score in made:
            matches[np.arange(tick - 3, tick + 1), np.arange(4), gesture] = (THRESHOLD + score) / 4
        for first, last, gesture, score in held:
            matches[first : last + 1, :, gesture] = (THRESHOLD + score) / 4
        state, rows = {name: np.zeros(shape, "f") for name, shape in STATE.items()}, []
        for tick, own in enumerate(matches):
            feed = {"matches": own, "motion": motion, "present": np.float32([[tick < gone_from]])}
            report, *after = session.run(None, state | feed)
            state = dict(zip(STATE, after, strict=True))
            for gesture in np.flatnonzero(report[0]):
                change, start, end, _ = report[:, gesture]
                rows.append((tick, gesture, change, tick + start, tick + end))
        return rows

    return run


def opened(rows):
    return [gesture for _, gesture, change, *_ in rows if change > 0]


def test_a_match_over_its_threshold_waits_a_moment_opens_and_closes(decided):
    assert decided((20, STIR, 2)) == [(26, STIR, 1, 11, 20), (30, STIR, -1, 11, 20)]
    assert decided((20, STIR, -0.1)) == []


def test_a_better_match_takes_over_and_only_a_clear_gain_begins_the_wait_again(decided):
    clear, slight = (decided((20, STIR, 2), (21, LEFT, score))[0] for score in (3, 2.3))
    assert (clear[:2], slight[1]) == ((27, LEFT), LEFT)
    assert slight[0] < clear[0]
    assert opened(decided((20, STIR, 2), (23, LEFT, 1))) == [STIR]


def test_a_gesture_does_not_start_before_the_last_one_ended(decided):
    rows = decided((36, STIR, 6), held=[(10, 28, POSE, 2)])
    assert [row[1:] for row in rows[1::2]] == [(POSE, -1, 4, 28), (STIR, -1, 28, 36)]


@pytest.mark.parametrize(
    ("tick", "score", "speed", "fires"),
    [
        (40, 2, (0, 0, 0), False),
        (40, 3.2, (0, 0, 0), True),
        (70, 2, (0, 0, 0), True),
        (40, 2, (0, 0.3, 0), True),
        (40, 2, (0, 0, 0.3), False),  # a camera's depth is too noisy to count
    ],
)
def test_a_poorer_match_is_an_aftermath_until_time_passes_or_the_hand_moves(
    decided, tick, score, speed, fires
):
    assert (
        opened(decided((20, LEFT, 6), (tick, STIR, score), speed=speed)) == [LEFT] + [STIR] * fires
    )


@pytest.mark.parametrize(
    ("tick", "gesture", "fires"), [(54, RIGHT, False), (60, RIGHT, True), (40, LEFT, True)]
)
def test_the_opposite_is_the_way_back_for_a_second_and_a_half(decided, tick, gesture, fires):
    assert opened(decided((20, LEFT, 6), (tick, gesture, 6))) == [LEFT] + [gesture] * fires


@pytest.mark.parametrize(("score", "rival", "end"), [(-2.5, -9, 60), (-3.5, -9, 30), (0, 4, 30)])
def test_a_pose_lasts_while_it_is_near_its_threshold_and_any_rival(decided, score, rival, end):
    rows = decided(held=[(10, 30, POSE, 2), (31, 60, POSE, score), (31, 60, STIR, rival)])
    assert rows[1] == (end + 4, POSE, -1, 4, end)


def test_a_movement_that_still_looks_like_itself_closes_within_a_second(decided):
    assert decided((20, STIR, 2), held=[(21, 90, STIR, -1)])[1] == (43, STIR, -1, 11, 20)


def test_a_hand_that_goes_waits_for_no_rival(decided):
    rival = [(20, 90, LEFT, 1.5)]
    stays, goes = (decided((20, STIR, 2), held=rival, gone_from=tick)[0] for tick in (99, 21))
    assert (stays[1], goes[:2]) == (STIR, (26, STIR))
    assert stays[0] > 38
