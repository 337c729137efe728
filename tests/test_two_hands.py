"""Taught gestures that take both hands."""

from dataclasses import replace

import pytest
from support import assert_same_events, both_hands, started, stream, with_both_hands

import handcue
from handcue.hand.synthetic import perform

TOGETHER, APART = 0.12, 0.5


def one_hand(label, seed=0):
    return perform([label], seed=seed, variety=0).recording


@pytest.fixture(scope="module")
def gestures():
    seeds = range(3)
    return handcue.Gestures(
        {
            "clap": [with_both_hands("swipe_left", seed, TOGETHER) for seed in seeds],
            "glasses": [with_both_hands("ok", seed, TOGETHER) for seed in seeds],
            "ring": [one_hand("ok", seed) for seed in seeds],
        }
    )


def told(recording, gestures):
    events = handcue.detect(recording, gestures=gestures)
    assert_same_events(events, stream(recording, gestures=gestures))
    assert len(events) == 2 * len(started(events))
    return sorted((event.label, event.hand) for event in events if event.phase == "start")


def test_teaching_tells_how_many_hands_an_example_uses(gestures):
    assert list(map(gestures.is_two_handed, gestures)) == [True, True, False]
    assert list(map(gestures.is_pose, gestures)) == [False, True, True]
    moving = one_hand("circle")
    held_up = replace(moving, joints=moving.joints[[len(moving) // 2] * len(moving)] - (0.1, 0, 0))
    assert handcue.teach({"x": both_hands(moving, held_up)}).is_two_handed("x")
    resting = replace(held_up, joints=held_up.joints - (0, 0.25, 0))
    alone = handcue.teach({"x": both_hands(moving, resting)})
    assert told(moving, alone) == [("x", "right")]


@pytest.mark.parametrize("seed", [5, 6, 7])
def test_both_hands_fire_once_and_silence_their_halves(gestures, seed):
    assert told(with_both_hands("swipe_left", seed, TOGETHER), gestures) == [("clap", "both")]
    assert told(with_both_hands("ok", seed, TOGETHER), gestures) == [("glasses", "both")]


def test_one_hand_alone_still_makes_its_own_gesture(gestures):
    assert told(one_hand("swipe_left", 5), gestures) == [("swipe_left", "right")]
    assert told(one_hand("ok", 5), gestures) == [("ring", "right")]


def test_where_the_hands_are_matters(gestures):
    assert told(with_both_hands("ok", 5, APART), gestures) == [("ring", "left"), ("ring", "right")]


def test_a_fair_match_of_both_hands_beats_a_perfect_one_of_each(gestures):
    assert told(with_both_hands("ok", 5, TOGETHER + 0.08), gestures) == [("glasses", "both")]


def test_the_commands_list_them_and_score_their_events(cli, gestures, tmp_path):
    gestures.save(file := tmp_path / "a.gestures")
    assert "two-handed pose" in cli("gestures", "list", file).out
    handcue.write(with_both_hands("ok", 5, TOGETHER), take := tmp_path / "a.hands")
    assert cli("detect", take, "--gestures", file).out.splitlines()[-1].split()[:2] == [
        "glasses",
        "both",
    ]
    cli("detect", take, "--gestures", file, "-o", events := tmp_path / "a.events.csv")
    assert "1.000" in cli("score", events, events, "--protocol", "strict").out


def test_a_hand_that_is_only_glimpsed_takes_no_part():
    both = with_both_hands("ok", 0, TOGETHER)
    glimpsed = both.select((both.hand == "right") | (both.times < 0.6))
    assert not handcue.Gestures({"x": glimpsed}).is_two_handed("x")


def test_an_example_with_one_hand_among_two_handed_ones_is_pointed_out(gestures):
    (note,) = gestures.add("glasses", one_hand("ok", 4)).notes
    assert note == "'glasses': example 4 shows only one hand, and is not used"


def test_a_background_of_both_hands_quiets_a_gesture_of_both(gestures):
    near_miss = with_both_hands("ok", 5, TOGETHER + 0.1)
    assert ("glasses", "both") in told(near_miss, gestures)
    assert ("glasses", "both") not in told(near_miss, handcue.Gestures(gestures, near_miss))


def test_a_still_hand_well_to_the_side_rests():
    moving = one_hand("circle")
    still = moving.joints[[len(moving) // 2] * len(moving)]
    aside = replace(moving, joints=still + (0.25, 0, 0))
    assert not handcue.Gestures({"x": both_hands(moving, aside)}).is_two_handed("x")


@pytest.mark.parametrize("higher", [0.06, -0.06])
def test_which_of_two_different_hands_is_higher_matters(higher):
    right, left = one_hand("two"), one_hand("ok")
    frames = slice(min(len(right), len(left)))
    right, left = right.select(frames), left.select(frames)

    def placed(rise):
        return both_hands(right, replace(left, joints=left.joints + (-0.1, rise, 0)))

    taught = handcue.Gestures({"x": placed(higher), "y": placed(-higher)})
    assert list(map(taught.is_two_handed, taught)) == [True, True]
    assert started(handcue.detect(placed(higher), gestures=taught, only="x,y")) == ["x"]
