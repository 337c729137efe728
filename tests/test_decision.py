"""The rules that turn matches of taught gestures into starts and ends, on made-up matches."""

from dataclasses import replace

import numpy as np
import pytest

from handcue.graph.builder import Graph
from handcue.graph.settings import FOLLOWING_STATE, Taught
from handcue.graph.taught import bias_of, follow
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
    None,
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
    return deciding(TAUGHT)


@pytest.fixture(scope="module")
def stirred_by_both():
    return deciding(replace(TAUGHT, both=np.eye(4)[STIR]))


def deciding(taught):
    """Takes rows of (tick, gesture, score), each a match that ends there, and `held` ones as
    (first tick, last tick, gesture, score). Gives (tick, gesture, change, start, end), or else
    each tick's value of the output to `watch`. `other` is what the other hand says at each."""
    graph = Graph()
    shapes = STATE | {"matches": (4, 4), "motion": MOTION_SHAPE, "present": (1, 1)}
    given = {name: graph.input(name, shape) for name, shape in shapes.items()}
    told = {name: graph.input(f"other_{name}", (1, 1)) for name in ("claim", "holds")}
    decision, _ = follow(taught, given["matches"], graph.constant([[-THRESHOLD] * 4]), given, told)
    graph.output("report", decision.report * decision.gesture, (4, 4))
    for name, size in (("claim", 1), ("confidences", 4)):
        graph.output(name, getattr(decision, name), (1, size))
    for name, shape in STATE.items():
        graph.output(f"next_{name}", decision.state[f"next_{name}"], shape)
    session = open_session(graph.to_bytes())

    def run(*made, held=(), speed=(0, 0, 0), gone_from=99, watch=None, **other):
        matches, motion = np.zeros((99, 4, 4), "f"), np.zeros(MOTION_SHAPE, "f")
        motion[VELOCITY] = speed
        for tick, gesture, score in made:
            matches[np.arange(tick - 3, tick + 1), np.arange(4), gesture] = (THRESHOLD + score) / 4
        for first, last, gesture, score in held:
            matches[first : last + 1, :, gesture] = (THRESHOLD + score) / 4
        state, rows = {name: np.zeros(shape, "f") for name, shape in STATE.items()}, []
        watched = []
        for tick, own in enumerate(matches):
            feed = {"matches": own, "motion": motion, "present": np.float32([[tick < gone_from]])}
            for name in told:
                feed[f"other_{name}"] = np.float32([[np.resize(other.get(name, 0), 99)[tick]]])
            report, claim, confidences, *after = session.run(None, state | feed)
            watched.append({"report": report, "claim": claim[0, 0], "confidences": confidences[0]})
            state = dict(zip(STATE, after, strict=True))
            for gesture in np.flatnonzero(report[0]):
                change, start, end, _ = report[:, gesture]
                rows.append((tick, gesture, change, tick + start, tick + end))
        return [own[watch] for own in watched] if watch else rows

    return run


def test_a_hands_own_pose_that_outlasts_a_gesture_of_both_must_be_made_again(stirred_by_both):
    holds = np.arange(99) < 20
    assert opened(stirred_by_both(held=[(0, 60, POSE, 3)], holds=holds)) == []
    assert opened(stirred_by_both(held=[(0, 30, POSE, 3), (50, 80, POSE, 3)], holds=holds)) == [
        POSE
    ]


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


def confidence(score):
    """A match fades a little between each of its four keyframes and the next."""
    return pytest.approx(1 / (1 + np.exp(0.06 - score)), abs=1e-4)


@pytest.mark.parametrize(("score", "tick"), [(2.45, 26), (2.55, 27)])
def test_a_clear_gain_is_over_half_a_log_odd(decided, score, tick):
    assert decided((20, STIR, 2), (21, LEFT, score))[0] == (tick, LEFT, 1, 12, 21)


@pytest.mark.parametrize(
    ("gesture", "score", "tick"), [(LEFT, 1.9, 26), (LEFT, 2.2, 44), (STIR, 2.2, 26)]
)
def test_only_another_gesture_that_promises_half_as_much_lengthens_the_wait(
    decided, gesture, score, tick
):
    assert decided((20, STIR, 4), held=[(21 if gesture == STIR else 20, 60, gesture, score)])[0][
        :2
    ] == (tick, STIR)


@pytest.mark.parametrize(
    ("first", "speed", "bar"), [(2, 0, 1.94 * 1.1 - 0.52), (6, 0, 3.5 - 0.52), (6, 0.1, 3.5 - 1.04)]
)
def test_the_bar_is_set_by_the_last_match_and_falls_with_time_and_travel(
    decided, first, speed, bar
):
    for margin in (-0.03, 0.03):
        rows = decided((20, LEFT, first), (40, STIR, bar + 0.06 + margin), speed=(speed, 0, 0))
        assert opened(rows) == [LEFT] + [STIR] * (margin > 0)


def test_the_way_back_is_barred_for_thirty_ticks_from_the_announcement(decided):
    assert [len(opened(decided((20, LEFT, 6), (tick, RIGHT, 6)))) for tick in (58, 59)] == [1, 2]


@pytest.mark.parametrize(
    ("away", "score", "again"), [(3, -9, False), (4, -9, True), (9, -2.9, False), (9, -3.1, True)]
)
def test_a_pose_that_the_way_back_ends_in_fires_only_once_the_hand_has_left_it(away, score, again):
    undoing = np.outer(np.eye(4)[LEFT], np.eye(4)[POSE])
    decided = deciding(replace(TAUGHT, undoing=undoing))
    held = [(40, 98, POSE, 6), (70, 69 + away, POSE, score)]
    assert opened(decided((20, LEFT, 6), held=held)) == [LEFT] + [POSE] * again
    assert opened(decided((20, STIR, 6), held=held[:1])) == [STIR, POSE]


def test_a_pose_keeps_the_confidence_of_its_best_match_while_it_is_held(decided):
    held = [(10, 30, POSE, 2), (31, 60, POSE, -2.5)]
    assert decided(held=held, watch="report")[64][3, POSE] == confidence(2)
    confidences = decided(held=held, watch="confidences")
    assert (confidences[13][POSE], confidences[60][POSE]) == (confidence(2), confidence(2))
    assert max(confidences[60][STIR], confidences[62][POSE]) < 0.01


def test_an_absence_ends_a_pose_and_leaves_nothing_open(decided):
    assert decided(held=[(10, 39, POSE, 2)], gone_from=38)[1] == (41, POSE, -1, 4, 37)
    assert decided((20, STIR, 2), gone_from=21) == [(26, STIR, 1, 11, 20)]


def test_any_match_of_both_hands_beats_one_hands_and_is_no_surer_for_it(stirred_by_both):
    for score, winner in ((0.5, STIR), (-0.5, LEFT)):
        assert opened(stirred_by_both((20, STIR, score), (20, LEFT, 15))) == [winner]
    assert stirred_by_both((20, STIR, 0.5), watch="report")[26][3, STIR] == confidence(0.5)


def test_the_surer_hand_has_a_gesture_and_keeps_it_once_it_is_open(decided):
    assert [opened(decided((20, STIR, 2), claim=claim)) for claim in (1.9, 2)] == [[STIR], []]
    assert decided((20, STIR, 2), holds=1) == []
    claims = decided((20, STIR, 2), watch="claim", claim=[0] * 27 + [2000] * 72)
    assert claims[19:31] == pytest.approx([0] + [1.94] * 6 + [1001.94] * 4 + [0], abs=1e-3)


@pytest.mark.parametrize(
    ("side", "sensitivity", "expected"),
    [((1, 0), (0.5, 0.5), [1, 2]), ((0, 1), (-1, 0.75), [4, 5]), ((1, 0), (0, -1), [-1, 0])],
)
def test_sensitivity_moves_each_of_a_hands_thresholds_alike(side, sensitivity, expected):
    graph, taught = Graph(), replace(TAUGHT, bias=np.array([[1, 2], [3, 4]]))
    graph.output("bias", bias_of(taught, graph.input("sensitivity", (2,))), (1, 2))
    feed = {"side": np.float32([side]), "sensitivity": np.float32(sensitivity)}
    assert open_session(graph.to_bytes()).run(None, feed)[0].tolist() == [expected]
