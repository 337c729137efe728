"""What is learnt from one example, and which of its hands take part, mostly on made-up ticks."""

import copy
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support import both_hands

import handcue
from handcue.gestures.model import load_model
from handcue.gestures.taught import examples
from handcue.gestures.taught.embedding import EMBEDDINGS, RATE, load_embedding
from handcue.gestures.taught.stretches import stroke_of, time_away
from handcue.gestures.taught.timeline import Track, as_live, gesturing, lead_hand, tracks_of
from handcue.hand.motion import MOTION_SHAPE, VELOCITY
from handcue.hand.palm import palm_centre
from handcue.hand.rotation import from_rotation_vectors
from handcue.hand.skeleton import INDEX, MIDDLE, TIPS
from handcue.hand.synthetic import perform

BOTH = ["right", "left"]
ACT = perform(["two"], variety=0)
HAND = ACT.recording.between(ACT.spans[0].end - 0.3, 99).joints[0]


def track(ticks=21, travel=(0, 0, 0), offset=(0, 0, 0), seen=True):
    motion = np.zeros((ticks, *MOTION_SHAPE), "f")
    motion[1:, VELOCITY] = np.multiply(travel, RATE / (ticks - 1))
    return Track(motion, np.full(ticks, seen), np.full((ticks, 3), offset, "f"))


def pair(right, left, aside, up):
    """How far each hand travels, and where the left one is from the right."""
    return {
        "left": track(travel=(0, 0, left), offset=(-aside, -up, 0)),
        "right": track(travel=(right, 0, 0), offset=(-aside, up, 0)),
    }


def still(seconds, speed=0):
    times = np.arange(round(seconds * RATE) + 1) / RATE
    joints = HAND + np.multiply.outer(times, (0, 0, speed))[:, None]
    return handcue.Recording(joints, times, "webxr", facing=np.tile((0, 0, -1), (len(times), 1)))


@pytest.mark.parametrize(
    ("right", "left", "aside", "up", "hands"),
    [
        (0.3, 0, 0.2, -0.08, ["right"]),
        (0.3, 0, 0.2, -0.07, BOTH),
        (0.3, 0, 0.2, 0.1, BOTH),
        (0.3, 0, 0.31, 0, ["right"]),
        (0.3, 0, 0.29, 0, BOTH),
        (0.3, 0, 0, -0.135, ["right"]),
        (0.3, 0, 0, -0.125, BOTH),
        (0.3, 0.115, 0.4, 0, ["right"]),
        (0.3, 0.125, 0.4, 0, BOTH),
        (0.065, 0, 0.4, 0, ["right"]),
        (0.055, 0, 0.4, 0, BOTH),
        (0.115, 0.1, 0.2, -0.1, ["right"]),
        (0.115, 0.1, 0.2, 0.1, ["left"]),
        (0.125, 0.1, 0.2, -0.1, BOTH),
        (0.2, 0.3, 0.2, 0, ["left", "right"]),
    ],
)
def test_a_hand_rests_if_it_is_still_and_lower_or_well_away(right, left, aside, up, hands):
    assert gesturing(pair(right, left, aside, up), RATE) == hands


@pytest.mark.parametrize(("ticks", "hands"), [(6, ["right"]), (7, ["left", "right"])])
def test_a_hand_takes_part_only_if_it_is_seen_for_a_third_of_the_time(ticks, hands):
    tracks = pair(0.2, 0.3, 0.2, 0)
    tracks["left"].seen[ticks:] = False
    assert gesturing(tracks, RATE) == hands


@pytest.mark.parametrize(("ticks", "hands"), [(4, ["right"]), (5, BOTH)])
def test_hands_that_touch_for_a_fifth_of_the_time_both_take_part(ticks, hands):
    tracks = pair(0.3, 0, 0.31, 0)
    tracks["right"].offset[:ticks] = 0.01
    assert gesturing(tracks, RATE) == hands


def test_only_the_ticks_with_both_hands_say_how_far_apart_they_are():
    tracks = pair(0.3, 0, 0.4, 0)
    tracks["left"].seen[8:], tracks["right"].offset[8:] = False, 0
    assert gesturing(tracks, RATE) == ["right"]


def test_two_hands_share_a_run_of_ticks_and_stand_still_while_unseen():
    right = still(2, 0.05)
    both = both_hands(right, replace(right, joints=right.joints - (0, 0.1, 0)))
    both = both.select(np.where(both.hand == "right", both.times < 1.01, both.times > 0.49))
    facing = np.tile((0, 0, -1), (len(both), 1))
    tracks = tracks_of(replace(both, times=both.times + 7, facing=facing), RATE)
    right, left = tracks["right"], tracks["left"]
    assert right.seen.tolist() == [True] * 21 + [False] * 20
    assert left.seen.tolist() == [False] * 10 + [True] * 31
    for own, unseen, tick, up in ((right, slice(21, 41), 20, -0.1), (left, slice(10), 10, 0.1)):
        assert (own.motion[unseen, :VELOCITY] == own.motion[tick, :VELOCITY]).all()
        assert not own.motion[unseen, VELOCITY].any()
        assert np.flatnonzero(own.offset.any(1)).tolist() == list(range(10, 21))
        assert own.offset[15] == pytest.approx((-2 * HAND[0, 0], up, 0), rel=0.2, abs=0.01)


def test_an_absence_of_any_length_and_the_end_each_take_six_ticks():
    lead, partner = track(6, offset=1, seen=np.array([0, 1, 1, 0, 1, 0], bool)), track(6, offset=2)
    partner.motion[:, 0, 0], partner.seen[2] = range(6), False
    lead, partner = as_live(lead, partner)
    assert partner.motion[:, 0, 0].tolist() == [1] + [2] * 7 + [4] * 7
    assert lead.seen.tolist() == lead.offset[:, 0].tolist() == [1, 1, *[0] * 6, 1, *[0] * 6]
    assert np.flatnonzero(partner.seen).tolist() == [0, 8]


def test_a_clips_lead_hand_is_the_one_that_moves_further():
    slow, fast = still(1, 0.2), still(1, 0.3)
    assert lead_hand(both_hands(fast, slow)) == lead_hand(slow) == ["right"]
    assert lead_hand(both := both_hands(slow, fast)) == ["left"]
    assert lead_hand(replace(both, joints=both.joints * 0)) == []


def test_an_example_lasts_from_four_ticks_to_half_a_minute():
    for seconds in (0.15, 30):
        assert list(examples.checked_tracks(still(seconds))) == ["right"]
    for seconds, cause in ((0.1, "0.2 s or more"), (30.05, "over 30 s")):
        with pytest.raises(handcue.InputError, match=cause):
            examples.checked_tracks(still(seconds))


@pytest.mark.parametrize(
    ("path", "away"),
    [
        ([0] * 5 + [41] * 5 + [0] * 10, slice(3, 12)),
        ([0] * 5 + [39] * 5 + [0] * 10, None),
        ([0] * 5 + [100] * 5 + [0] * 9, None),
        ([69] * 5 + [100] * 5 + [0] * 10, slice(3, 12)),
        ([71] * 5 + [100] * 5 + [0] * 10, None),
        ([0] * 3 + [71] * 2 + [100] * 5 + [0] * 10, slice(1, 12)),
        ([0] * 5 + [100] * 5 + [44] * 5 + [0] * 5, slice(3, 12)),
        ([0] * 5 + [100] * 5 + [46] * 5 + [0] * 5, None),
        ([0] * 5 + [100] * 5 + [0] * 9 + [200] + [0] * 2, slice(3, 12)),  # one stray tick
        ([0] + [100] * 3 + [0] * 10, slice(0, 6)),
    ],
)
def test_a_gesture_is_made_while_a_fingertip_is_away_from_where_it_rests(path, away):
    finger, palm = track(len(path)), track(len(path))
    finger.motion[:, TIPS[2], 1] = np.divide(path, 1000)
    palm.motion[:, VELOCITY, 0] = np.diff(path, prepend=0) * RATE / 1000
    assert time_away(finger) == time_away(palm) == away


@pytest.mark.parametrize(
    ("waits", "travel", "change", "stroke"),
    [
        (6, (0, 0.082, 0), 0, slice(4, 13)),
        (6, (0, 0.078, 0), 0, None),
        (6, (0, 0, 0.3), 0, None),
        (6, (0.2, 0, 0), 0.095, slice(4, 13)),
        (6, (0.2, 0, 0), 0.105, None),
        (4, (0, -0.2, 0), 0, slice(2, 11)),
        (3, (0, -0.2, 0), 0, None),
    ],
)
def test_a_hand_that_waits_and_then_moves_in_one_shape_makes_a_stroke(
    waits, travel, change, stroke
):
    hand = track(30)
    hand.motion[waits : waits + 5, VELOCITY] = np.multiply(travel, RATE / 5)
    hand.motion[waits:, TIPS[1], 0] = change
    assert stroke_of(hand) == stroke


def test_a_stroke_takes_in_what_the_fingers_do_before_and_after_it():
    hand = track(40)
    hand.motion[15:20, VELOCITY, 1] = 0.2 * RATE / 5
    hand.motion[[8, 30], TIPS[1], 0] = 0.05
    assert stroke_of(hand) == slice(6, 34)


@pytest.mark.parametrize("embedding", EMBEDDINGS)
def test_a_real_hand_that_goes_up_or_down_and_stays_there_is_no_pose(data, embedding):
    clips, takes = dict(np.load(data / "clips" / "leap" / "p01.npz")), {}
    for number, name in enumerate(clips["gesture"].tolist()):
        if name in ("open_hand_up", "open_hand_down", "thumbs_up"):
            joints, times = (clips[key][clips["clip"] == number] for key in ("joints", "time"))
            held = np.arange(-0.5, times[-1] + 0.5, 1 / 30)
            rows = np.searchsorted(times, held).clip(0, len(times) - 1)
            example = handcue.Recording(joints[rows], held, str(clips["tracker"]))
            takes.setdefault(name, []).append(example)
    gestures = handcue.Gestures(takes, embedding=embedding)
    assert len(gestures) == 3
    assert list(filter(gestures.is_pose, gestures)) == ["thumbs_up"]


@pytest.mark.parametrize(
    ("travel", "flick", "sideways"),
    [
        ((0.042, 0, 0), 0, True),
        ((0.038, 0, 0), 0, False),
        ((-0.1, 0.063, 0), 0, True),
        ((-0.1, 0, 0.068), 0, False),
        ((0, 0, 0), 0.021, True),
        ((0, 0, 0), 0.019, False),
        ((0.02, 0, 0), 0.015, True),
    ],
)
def test_a_swipe_or_a_flick_is_sideways_if_it_goes_mostly_across(travel, flick, sideways):
    motion = track(travel=travel).motion
    motion[:, MIDDLE[0], 0] = np.linspace(0, flick, len(motion))
    assert examples._is_sideways(motion) == sideways


@pytest.mark.parametrize(
    ("roll", "circles", "turn"), [(1.3, 0, 1), (-1.3, 0, -1), (1.1, 0, 0), (0, -1, -1), (0, 0.3, 0)]
)
def test_a_roll_or_a_circle_turns_one_way(roll, circles, turn):
    joints = tracks_of(still(0.2), RATE)["right"].motion[0, :VELOCITY]
    motion, done = track(41).motion, np.linspace(0, 1, 41)
    rolled = joints @ from_rotation_vectors(np.outer(done, (0, 0, roll))).mT
    motion[:, :VELOCITY] = rolled - rolled[:, INDEX[-1], None]
    angles = 2 * np.pi * circles * done
    motion[:, VELOCITY, :2] = 0.3 * circles * np.column_stack([np.cos(angles), np.sin(angles)])
    assert examples._turn(motion) == turn


def test_a_movements_axis_is_its_line_wherever_the_hand_is():
    motion = track(travel=(0.03, -0.04, 0)).motion
    motion[:, :VELOCITY] += 1
    line = np.tile((0.6, -0.8, 0), 21) / 21**0.5
    assert abs(examples._axis(motion) @ line) == pytest.approx(1, abs=1e-4)


def test_the_other_way_is_the_same_hand_with_its_path_and_turning_mirrored():
    joints = tracks_of(still(0.2), RATE)["right"].motion[0, :VELOCITY]

    def moving(turn, velocity):
        turns = from_rotation_vectors(np.outer([0, 0.5, 1], turn))
        return np.concatenate([(joints - palm_centre(joints)) @ turns, [[velocity]] * 3], 1)

    mirrored = examples._other_way(moving((0.3, 0.4, 0.5), (1, 2, 3)))
    np.testing.assert_allclose(mirrored, moving((0.3, -0.4, -0.5), (-1, 2, 3)), atol=1e-5)


@pytest.mark.parametrize(("span", "needed"), [(3, 0.75), (9, 0.6), (15, 0.45)])
@pytest.mark.parametrize("pose", [True, False])
def test_it_is_a_pose_if_the_hand_frozen_amid_its_keyframes_is_like_them(span, needed, pose):
    cosine = needed + (0.01 if pose else -0.01)
    lead, given = track(travel=(1, 1, 1)), []
    lead.motion[:, 0, 0], lead.seen[9:12] = range(21), False

    def vectors(frozen):
        given.append(frozen.motion)
        return np.array([[0, 1], [2 * cosine, 2 * (1 - cosine**2) ** 0.5]])

    ticks, embedding = 10.75 + span * np.linspace(-0.5, 0.5, 4), SimpleNamespace(vectors=vectors)
    assert examples._is_pose([lead], np.eye(2)[[0] * 4], ticks, embedding) == pose
    assert given[0].sum((1, 2)).tolist() == [12] * RATE


@pytest.mark.parametrize(
    ("first", "last", "replaced"),
    [(37, 47, True), (39, 49, False), (14, 24, True), (12, 22, False), (33, 79, True)],
)
def test_a_built_in_gesture_is_set_off_only_if_it_overlaps_the_keyframes(first, last, replaced):
    model, given = copy.copy(load_model("default")), []

    def run(motion, nearness, state):
        given.append(motion[:, VELOCITY, 0])
        ticks, readings = np.arange(len(motion)) - RATE, np.zeros((len(motion), 3, 23), "f")
        on = (first <= ticks) & (ticks <= last)
        readings[..., 5] = np.column_stack([on, (ticks - first) / RATE, (ticks - last) / RATE])
        return readings, state

    model.run, row = run, {"span": np.array([[27.6, 40.2]])}
    (lead,) = as_live(track(60, (1, 0, 0)))
    assert examples._core(row) == slice(20, 41)
    assert np.flatnonzero(examples._sets_off(lead, row, model)).tolist() == [5] * replaced
    assert (given[0] != 0).tolist() == [False] * 21 + [True] * 59 + [False] * 20


def test_each_hand_leads_a_view_and_a_rest_is_kept_only_if_the_hand_comes_back():
    embedding, swipe = load_embedding("default"), perform(["swipe_left"], variety=0).recording
    raised = replace(swipe, joints=np.tile(HAND, (len(swipe), 1, 1)))
    row = examples.learn(both_hands(raised, swipe), embedding)
    assert (row["left_leads"], row["sideways"], row["pose"].any()) == (True, True, False)
    assert examples.likeness(row["keyframes"][2].astype("f"), row["keyframes"][3].astype("f")) < 0.9
    rows = np.minimum(np.arange(121), np.arange(121)[::-1])
    back = handcue.Recording(ACT.recording.joints[rows], np.arange(121) / 30, "webxr")
    row = examples.learn(both_hands(back, back), embedding)
    assert (row["hands"], row["sideways"], row["pose"].all()) == (2, False, True)
    assert np.linalg.norm(row["rest"], axis=1) == pytest.approx([1, 0, 1, 0], abs=0.01)
    row = examples.learn(still(1), embedding)
    assert (row["hands"], row["rest"].any(), row["keyframes"][2:].any()) == (1, False, False)


def test_a_partner_counts_only_while_it_is_seen():
    embedding, lead = load_embedding("default"), tracks_of(still(1), RATE)["right"]
    goes = replace(lead, seen=np.arange(21) < 10)
    early, never = (embedding.vectors(lead, p) for p in (goes, track(seen=False)))
    assert np.isclose(early, never, atol=1e-5).all(1).tolist() == (~goes.seen).tolist()
