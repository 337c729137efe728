"""A camera's labels of left and right, mended by each hand's path and shape."""

from dataclasses import replace

import numpy as np
import pytest
from support import CAMERA, assert_same, csv_text, long_text, parse, tasks_text

from handcue import InputWarning, Recording
from handcue.hand.synthetic import perform

pytestmark = pytest.mark.filterwarnings("error::handcue.InputWarning")
RIGHT = perform(["swipe_left", "ok"], CAMERA, fps=15).recording
LEFT_JOINTS = perform([None] * 4, CAMERA, fps=15).recording.joints[: len(RIGHT)] * (-1, 1, 1)
BOTH = Recording(
    np.stack([RIGHT.joints, LEFT_JOINTS + (0.7, 0, 0)], axis=1).reshape(-1, 21, 3),
    RIGHT.times.repeat(2),
    CAMERA,
    ["right", "left"] * len(RIGHT),
)


def relabelled(recording, label, start=-1, end=99):
    during = (recording.times > start) & (recording.times < end)
    return replace(recording, hand=np.where(during, label, recording.hand))


@pytest.mark.parametrize("text_of", [csv_text, long_text, tasks_text])
def test_true_labels_are_left_alone(text_of):
    assert_same(parse(text_of(BOTH), tracker=CAMERA), BOTH)


def test_reversed_labels_are_overruled_aloud():
    with pytest.warns(InputWarning, match="left and right reversed.*leave out --mirrored"):
        assert_same(parse(csv_text(relabelled(RIGHT, "left")), tracker=CAMERA), RIGHT)
    with pytest.warns(InputWarning, match="left and right reversed"):
        assert_same(parse(csv_text(replace(BOTH, hand=BOTH.hand[::-1])), tracker=CAMERA), BOTH)


def test_a_forgotten_mirror_is_named():
    with pytest.warns(InputWarning, match="give --mirrored"):
        assert parse(csv_text(RIGHT), tracker=replace(CAMERA, mirrored=False)).hands == ("left",)


@pytest.mark.parametrize("clock", ["time", "note"])
def test_a_label_that_flips_renames_no_hand(clock):
    text = csv_text(relabelled(RIGHT, "left", 3.01, 4.01)).replace("time", clock)
    with pytest.warns(InputWarning, match=f"15 of {len(RIGHT)} rows name the wrong hand"):
        assert_same(parse(text, tracker=CAMERA, fps=15 if clock == "note" else None), RIGHT)


@pytest.mark.parametrize("text_of", [csv_text, long_text, tasks_text])
def test_two_hands_with_one_label_are_told_apart(text_of):
    with pytest.warns(InputWarning, match="name the wrong hand"):
        assert_same(parse(text_of(relabelled(BOTH, "right", 1, 2)), tracker=CAMERA), BOTH)


def test_of_two_hands_that_both_seem_right_the_less_sure_is_the_left():
    flat = relabelled(replace(BOTH, joints=BOTH.joints * (1, 1, 0)), "right", 1)
    with pytest.warns(InputWarning, match="name the wrong hand"):
        assert list(parse(csv_text(flat), tracker=CAMERA).hand) == list(BOTH.hand)


def test_hands_that_are_only_numbered_go_by_shape_even_when_the_numbers_swap():
    text = csv_text(replace(BOTH, hand=np.where(BOTH.times < 3, BOTH.hand, BOTH.hand[::-1])))
    assert_same(parse(text.replace("right", "0").replace("left", "1"), tracker=CAMERA), BOTH)


def test_one_hand_after_the_other_stays_two_hands():
    turns = BOTH.select((BOTH.times < 3) == (BOTH.hand == "left"))
    assert_same(parse(csv_text(turns), tracker=CAMERA), turns)


def test_the_users_word_beats_the_shape():
    assert parse(csv_text(RIGHT), tracker=CAMERA, hand="right").hands == ("right",)
    assert parse(csv_text(relabelled(RIGHT, "left")), tracker=CAMERA, hand="left").hands == (
        "left",
    )
    with pytest.warns(InputWarning, match="read as the left, as asked"):
        assert_same(parse(csv_text(RIGHT), tracker=CAMERA, hand="left"), relabelled(RIGHT, "left"))


@pytest.mark.parametrize(("name", "hand"), [("a1", "right"), ("b1", "right"), ("b2", "left")])
def test_real_webcam_streams_keep_or_regain_their_hand(data, name, hand):
    text = (data / "webcam" / f"{name}.csv").read_text()
    swapped = text.replace(hand, "left" if hand == "right" else "right")
    assert parse(text, tracker=CAMERA).hands == (hand,)
    with pytest.warns(InputWarning, match="reversed"):
        assert parse(swapped, tracker=CAMERA).hands == (hand,)
