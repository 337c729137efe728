"""From examples to manners, and from those to templates and thresholds, on made-up keyframes."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from handcue.gestures.taught import templates
from handcue.gestures.taught.embedding import load_embedding
from handcue.gestures.taught.examples import learnt_type
from handcue.gestures.taught.manners import Gesture, Manner, gesture_of
from handcue.hand.recording import Recording
from handcue.hand.synthetic import perform

NEVER = 1e3


def at(degrees):
    """Keyframes whose likeness is the cosine of the angle between them."""
    keyframes = np.zeros((4, 64), "f")
    keyframes[:, :2] = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return keyframes


def rows(*angles, **fields):
    """An angle may be a pair, with that of the other view."""
    made = np.zeros(len(angles), learnt_type(load_embedding("default")))
    made["hands"] = 1
    made["keyframes"] = [list(map(at, np.resize(angle, 4))) for angle in angles]
    for name, values in fields.items():
        made[name] = values
    return made


def gesture(angle=0, other=None, spare=False, **fields):
    manner = Manner([0, 1], at(angle), at(angle if other is None else other), 10, spare)
    nothing = np.zeros(2), 0 * at(0), np.zeros((64, 64), "f")
    plain = Gesture([manner], "right", False, False, False, 0, *nothing, {})
    return replace(plain, **fields)


def groups(made):
    return [manner.examples for manner in made.manners if not manner.spare]


def spares(made):
    return [manner.examples for manner in made.manners if manner.spare]


def angle_of(keyframes):
    return round(float(np.degrees(np.arctan2(*keyframes[0, 1::-1]))))


@pytest.mark.parametrize(
    ("angles", "expected", "faults"),
    [
        ((0, 81), [[0, 1]], []),
        ((0, 82), [[0], [1]], []),
        ((0, 60, 100), [[0, 1, 2]], []),
        ((0, 100, 60, 10), [[0, 3], [1, 2]], []),
        ((100, 0, 10), [[1, 2]], [0]),
        ((0, 10, 0, 0), [[0, 1]], []),
    ],
)
def test_examples_join_the_nearest_manner_and_a_lone_one_is_an_outlier(angles, expected, faults):
    made = gesture_of(rows(*angles), {})
    assert (groups(made), list(made.faults)) == (expected, faults)


def test_a_manner_is_the_mean_of_its_examples():
    spans = np.array([[[2, 10]], [[5, 19]]])
    (manner,) = gesture_of(rows((0, 100), (20, 140), span=spans), {}).manners
    assert (angle_of(manner.keyframes), angle_of(manner.other_view), manner.ticks) == (10, 120, 11)


def test_an_example_that_its_mean_would_miss_also_stands_alone_up_to_eight_manners():
    assert spares(gesture_of(rows(0, 1, 58), {})) == []
    assert spares(gesture_of(rows(180, 0, 1, 60), {})) == [[3]]
    assert spares(gesture_of(rows(0, 10, 120, 130), {})) == []
    many = rows(*[0] * 12)
    many["keyframes"][np.arange(12), :, :, np.arange(2, 14)] = 1.5
    assert spares(gesture_of(many, {})) == [[index] for index in range(7)]


@pytest.mark.parametrize(
    ("angles", "earlier", "expected"),
    [
        ((0, 120), [gesture(31)], [[1]]),
        ((0, 120), [gesture(33)], [[0], [1]]),
        ((0, 120), [gesture(0, both=True)], [[0], [1]]),
        ((0, 120), [gesture(0), gesture(120)], [[0], [1]]),
        ((0, 120), [gesture(manners=gesture(200).manners + gesture(120).manners)], [[0]]),
        ((0, 5), [gesture(0)], [[0, 1]]),
    ],
)
def test_examples_of_an_earlier_gesture_are_left_out_unless_none_would_remain(
    angles, earlier, expected
):
    made = gesture_of(rows(*angles), dict(zip("ab", earlier, strict=False)))
    assert groups(made) == expected
    assert list(made.faults.values()) == ["looks like 'a'"] * (2 - sum(map(len, expected)))


@pytest.mark.parametrize(
    ("angles", "rival", "slips"),
    [
        ((60, 0, 5), 107, [0]),
        ((60, 0, 5), 108, []),
        ((60, 0), 60, []),  # of two, either may be the slip
        ((30, 0, 5), 30, []),  # all are alike
    ],
)
def test_an_odd_example_that_is_more_like_an_earlier_gesture_is_a_slip(angles, rival, slips):
    made = gesture_of(rows(*angles), {"a": gesture(rival)})
    assert made.faults == dict.fromkeys(slips, "looks like 'a'")
    assert groups(made) == [[n for n in range(len(angles)) if n not in slips]]


@pytest.mark.parametrize(("votes", "most"), [([1, 0], False), ([0, 1, 1], True)])
def test_most_examples_decide_a_gestures_kind_and_half_make_it_two_handed(votes, most):
    angles, votes = range(len(votes)), np.array(votes)
    made = gesture_of(rows(*angles, left_leads=votes), {})
    assert made.hand == ("left" if most else "right")
    made = gesture_of(rows(*angles, pose=votes[:, None]), {})
    assert (made.pose, made.sideways) == (most, False)
    made = gesture_of(rows(*angles, sideways=votes), {})
    assert (made.pose, made.sideways) == (False, most)
    assert gesture_of(rows(*angles, hands=1 + votes), {}).both
    assert not gesture_of(rows(0, 1, 2, hands=[2, 1, 1]), {}).both


def test_an_outlier_has_no_say_in_a_gestures_kind_axis_rest_or_scatter():
    made = rows(150, 0, 5, pose=[[0], [1], [1]], rest=[[[7]], [[1]], [[2]]])
    made["axis"][:, :2] = (9, 0), (0, 1), (0, -1)
    found = gesture_of(made, {})
    assert (found.pose, abs(found.axis[1]), found.rests[:, 0].tolist()) == (True, 1, [1, 2])
    assert found.scatter[0, 0] == pytest.approx(0.996, abs=1e-3)


def test_a_gesture_of_both_hands_is_learnt_from_the_views_with_both():
    spans = [[0, 1], [0, 1], [0, 9], [0, 1]]
    made = rows((0, 0, 50, 90), hands=2, pose=[0, 0, 1, 1], span=spans, rest=[[0], [0], [1], [0]])
    found = gesture_of(made, {})
    (manner,) = found.manners
    assert (angle_of(manner.keyframes), angle_of(manner.other_view), manner.ticks) == (50, 90, 9)
    assert found.pose and found.rests.all()


@pytest.mark.parametrize(
    ("odd", "fields", "expected"),
    [
        ((170, 4), {}, [[1, 2]]),
        ((170, 4), {"left_leads": [1, 0, 0]}, [[0, 1, 2]]),
        ((170, 4), {"left_leads": [0, 1, 1]}, [[0, 1, 2]]),
        ((4, 170), {"left_leads": [1, 0, 0]}, [[0, 1, 2]]),
        ((170, 4), {"hands": 2}, [[0, 1, 2]]),
    ],
)
def test_only_the_other_hands_example_is_taken_in_the_view_that_fits(odd, fields, expected):
    assert groups(gesture_of(rows(odd, (0, 180), (2, 178), **fields), {})) == expected


@pytest.mark.parametrize(
    ("fields", "turn", "used"),
    [
        ({"turn": [1, 1, 0]}, 1, [0, 1, 2]),
        ({"turn": [1, 0, 0]}, 0, [0, 1, 2]),
        ({"turn": 1, "left_leads": 1}, -1, [0, 1, 2]),
        ({"turn": 1, "pose": 1}, 0, [0, 1, 2]),
        ({"turn": 1, "hands": 2}, 0, [0, 1, 2]),
        ({"turn": [1, 1, 1], "left_leads": [1, 0, 0]}, 0, [0, 1, 2]),
        ({"turn": [-1, 1, 1], "left_leads": [1, 0, 0]}, 1, [1, 2]),  # the first is seen reversed
    ],
)
def test_a_turn_is_the_same_way_round_for_either_hand(fields, turn, used):
    made = gesture_of(rows((4, 170), (0, 180), (2, 178), **fields), {})
    assert (made.turn, groups(made)) == (turn, [used])


SWIPE, ROLL = gesture(0, 180, sideways=True), gesture(0, 180, turn=1)
EITHER_WAY = [(0, 0, 0.3), (180, NEVER, 1.5)]
UNPAIRED = [(0, 0, NEVER), (180, NEVER, 0.3)]


@pytest.mark.parametrize(
    ("own", "others", "expected"),
    [
        (gesture(0, 31), {}, [(0, 0, 0.3)]),
        (gesture(0, 33), {}, [(0, 0, 0.3), (33, NEVER, 1.5)]),
        (gesture(0, 33, spare=True), {}, [(0, 1.5, 1.8), (33, NEVER + 1.5, 3)]),
        (gesture(0, 90, both=True), {"x right": gesture(50)}, [(0, 0, 0.3)]),
        (gesture(0, 90), {"x right": gesture(50)}, [(50, NEVER, 0.3), (0, 0, NEVER)]),
        (gesture(), {"x right": gesture(50, hand="left")}, [(0, 0, 0.3)]),
        (gesture(), {"x right": gesture(50, both=True)}, [(0, 0, 0.3)]),
        (gesture(), {"y": SWIPE}, [(0, 0, 0.3)]),
        (gesture(0, 10, sideways=True), {}, [(0, 0, NEVER), (10, NEVER, 0.3)]),
        (ROLL, {"y": gesture(180, 0, turn=1)}, EITHER_WAY),
        (ROLL, {"y": gesture(104, 76, turn=-1)}, EITHER_WAY),
        (ROLL, {"y": gesture(106, 74, turn=-1)}, [(106, NEVER, 0.3), (0, 0, NEVER)]),
        (ROLL, {"y": gesture(74, turn=-1, hand="left")}, UNPAIRED),
        (SWIPE, {"y": gesture(180)}, UNPAIRED),
        (SWIPE, {"y": gesture(126, sideways=True)}, UNPAIRED),
        (SWIPE, {"z": SWIPE, "y": gesture(128, sideways=True)}, [(128, NEVER, 0.3), (0, 0, NEVER)]),
    ],
)
def test_each_template_has_a_handicap_for_the_hand_that_taught_it_and_for_the_other(
    own, others, expected
):
    made = templates._templates("x left", {"x left": own} | others)
    assert [(angle_of(t.keyframes), *t.handicaps) for t in made] == expected


def taught(**gestures):
    """A perfect match sums to 20, and the learnt threshold is 10 once it allows for whitening."""
    calibrated = SimpleNamespace(
        file=str, memory={}, templates=lambda keys, *_: (5 * keys, np.full(len(keys), -11.2))
    )
    return templates.taught_of(gestures, calibrated)


def test_gestures_of_both_hands_come_last_and_each_hand_has_its_own_thresholds():
    made = taught(a=gesture(both=True), b=gesture(90, hand="left", pose=True))
    assert (made.gestures.tolist(), made.both.tolist()) == ([[0, 1], [1, 0]], [0, 1])
    assert (made.poses.tolist(), made.one_hand, made.two_hands) == ([1, 0], "one_hand", "two_hands")
    np.testing.assert_allclose(made.bias, [[-10.7, -10], [-10.4, -10.3]])
    assert templates.headroom(made) == pytest.approx([5, 4.8])
    assert templates.headroom(replace(made, bias=made.bias - 20)).tolist() == [0, 0]


@pytest.mark.parametrize(("cosine", "threshold"), [(0.3, 10.4), (0.5, 13.4), (0.9, 15.4)])
def test_a_threshold_rises_above_the_resting_hand_by_up_to_half_of_what_is_left(cosine, threshold):
    made = taught(a=gesture(rests=at(0)[:2] * [[0], [cosine]]))
    assert made.bias[0] == pytest.approx([-threshold])


@pytest.mark.parametrize(
    ("cosine", "pose", "opposed"),
    [(-0.72, False, 1), (0.72, False, 1), (0.68, False, 0), (1, True, 0)],
)
def test_movements_along_one_line_are_each_others_way_back(cosine, pose, opposed):
    axis = np.array([cosine, (1 - cosine**2) ** 0.5])
    made = taught(a=gesture(0, 90, axis=np.eye(2)[0]), b=gesture(axis=axis, pose=pose))
    assert made.undoing.tolist() == [[0, 0, opposed], [opposed, opposed, 0]]


@pytest.mark.parametrize(
    ("cosine", "both", "barred"), [(0.375, False, 1), (0.365, False, 0), (0.9, True, 0)]
)
def test_a_gesture_that_anothers_examples_end_in_is_its_way_back(cosine, both, barred):
    made = taught(a=gesture(90, rests=cosine * at(0)[:1]), b=gesture(pose=True, both=both))
    assert made.undoing.tolist() == [[0, barred], [0, 0]]


def test_gestures_of_one_hand_and_of_both_are_whitened_apart():
    along = {degrees: at(degrees).T @ at(degrees) / 4 for degrees in (0, 90)}
    made = taught(a=gesture(45, scatter=along[0]), b=gesture(45, scatter=along[90], both=True))
    assert [angle_of(template) for template in made.templates] == [58, 32]
    assert [angle_of(at(45) @ whitening) for whitening in made.whitening] == [58, 32]


def test_a_threshold_depends_on_how_many_examples_its_mean_has():
    given = []
    manners = [Manner(own, at(0), at(0), 10) for own in ([0, 1, 2], [3])]
    calibrated = SimpleNamespace(
        file=str,
        memory={},
        templates=lambda keys, _, count: given.extend(count) or (0 * keys, -count - 1.2),
    )
    made = templates.taught_of({"a": gesture(manners=manners)}, calibrated)
    assert (given, made.bias[0].tolist()) == ([3, 1], pytest.approx([-3.4, -2.15]))


@pytest.mark.parametrize(
    ("other", "alike"), [(gesture(31), 1), (gesture(33), 0), (gesture(both=True), 0)]
)
def test_gestures_are_too_alike_only_if_they_take_the_same_hands(other, alike):
    assert list(templates.alike({"a": gesture(), "b": other})) == [("a", "b")] * alike


@pytest.mark.parametrize(("hand", "needed"), [("right", 10.04), ("left", 9.74)])
def test_a_threshold_must_clear_the_best_match_in_any_background(hand, needed, monkeypatch):
    joints, lengths = perform([None]).recording.joints[:1], []
    long, short = (
        Recording(joints.repeat(n, 0), np.arange(n) / 20, "webxr", hand) for n in (294, 9)
    )

    def vectors(chunk):
        lengths.append(len(chunk.seen))
        return at(0 if len(lengths) == 2 else 180)[:1].repeat(lengths[-1], 0)

    monkeypatch.setattr(templates, "_CHUNK_TICKS", 280)
    made = taught(a=gesture(), b=gesture(90), c=gesture(both=True))
    found = templates.needed_for([long, short], made, SimpleNamespace(vectors=vectors))
    assert found == pytest.approx([needed, 0, 0], abs=1e-3)
    assert lengths == [280, 220, 140, 60, 15]  # ten seconds are seen twice
