"""What the names of columns and joints, and the spellings of times, are taken to mean."""

from dataclasses import replace

import numpy as np
import pytest

from handcue import InputError
from handcue.body import names as bones
from handcue.formats import names
from handcue.formats.times import parse_seconds, parse_times, usable_clock


@pytest.mark.parametrize(
    ("name", "group", "key", "axis"),
    [
        ("x0", "", "0", 0),
        ("lm_08_z", "", "8", 2),
        ("Wrist_y (m)", "", "wrist", 1),
        ("PINKY_FINGER_END.y", "", "littletip", 1),
        ("LeftRingKnuckle", "left", "ringknuckle", None),
        ("rh_thumbtipz", "r", "thumbtip", 2),
        ("x7.1", ".1", "7", 0),
        ("手首_x", "", "手首", 0),
    ],
)
def test_a_joints_column(name, group, key, axis):
    assert names.parse_joint(name) == names.JointName(group, key, axis)


def test_only_positions_are_joint_columns():
    others = "wrist_rot_x", "wrist_velocity_y", "world_x0", "palm_normal_z", "index", "score"
    header = (*others[:4], "l0_z", "l0_x", "l0_y", *others[5:])
    assert names.joint_columns(header) == {"": {"0": [5, 6, 4]}}


def test_the_plainest_time_comes_first_and_durations_are_no_times():
    given = ["datetime", "capture time", "delta_time", "Time (ms)", "inference_time", "time zone"]
    assert names.time_names([*given, "x0"]) == ["Time (ms)", "capture time", "datetime"]


@pytest.mark.parametrize(
    ("name", "unit"),
    [("t", None), ("time_s", 1), ("Time (ms)", 1e-3), ("timeMicros", 1e-6), ("ts_ns", 1e-9)],
)
def test_a_times_unit(name, unit):
    assert names.unit_of(name) == unit


def test_a_hands_word_beats_its_number():
    assert names.column_for("hand", ["hand_id", "Handedness"]) == 1
    assert list(map(names.parse_hand, ["L", "right_hand", "Left Hand", "rest", 1])) == [
        *("left", "right", "left", None, None)
    ]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        (" 1,5 ", 1.5),
        ("2:03.5", 123.5),
        ("1:02:03", 3723),
        ("12:00:01 AM", 1),
        ("1970-01-02 00:00:01.5", 86401.5),
        ("1970/01/02T01:00:00+01:00", 86400),
    ],
)
def test_a_times_spelling(text, seconds):
    assert parse_seconds(text) == seconds


@pytest.mark.parametrize(
    ("cells", "unit", "seconds"),
    [
        (["1700000000000,0", "1700000000500,0"], None, [1.7e9, 1.7e9 + 0.5]),
        (["1700000000000"], 1e-6, [1.7e6]),
        (["500,0", "1:00"], 1e-3, [0.5, 60]),
        (["5000000000000"], None, [5e12]),
    ],
)
def test_a_stated_unit_beats_a_guess_and_leaves_clock_times_alone(cells, unit, seconds):
    np.testing.assert_allclose(parse_times(cells, unit, str), seconds, rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "side", "finger"),
    [
        ("Left:RightHandIndex1", "right", 1),
        ("lthumb", "left", 0),
        ("righthandpinky2", "right", 4),
        ("DEF-f_middle.02.L", "left", 2),
        ("rMid1", "right", 2),
        ("Lf_Fourth_01", "left", 3),
        ("small_finger_rt", "right", 4),
        ("Bip01 R Finger12", "right", 1),
        ("Spring", None, None),
    ],
)
def test_a_bones_side_and_finger(name, side, finger):
    assert (bones.side_of(name), bones.finger_of(name)) == (side, finger)


@pytest.mark.parametrize(
    ("part", "given"),
    [
        ("elbow", "LeftForeArm lowerarm_l lradius arm_lower.R RightElbow"),
        ("wrist", "lwrist hand.R"),
        ("pelvis", "Hips hip pelvis"),
        ("helper", "ForeArmRoll lowerarm_twist_01_l ik_hand_r ElbowPole wrist_correctives"),
        ("palm", "LeftFingerBase rCarpus"),
    ],
)
def test_a_bones_part(part, given):
    assert all(bones.is_part(name, part) for name in given.split())
    assert not bones.is_part("LeftUpperArm", part)


def test_new_fingers_take_no_name_that_a_retargeter_would_confuse():
    taken = ["left_hand_index_1", "LeftIndexProximal"]
    assert bones.new_finger_names("LeftHand", "left", taken)[1][0] == "NewLeftIndexProximal"
    assert bones.new_finger_names("Actor_LeftWrist", "left", [])[4][2] == "Actor_LeftHandPinky3"


@pytest.mark.parametrize(
    ("meaning", "words"),
    [
        (1, "s sec secs seconds"),
        (1e-3, "ms msec millis milliseconds"),
        (1e-6, "us usec micros microseconds"),
        (1e-9, "ns nanos nanoseconds"),
        ("hand", "Side hand_side handLabel hand_type hand_name hand_idx HandNo"),
        ("frame", "frame frame_id FrameIndex frame_number frame_num"),
        ("joint", "name lm bone_name keypoint point_id landmark_index"),
        (None, "frame_rate hand_score joints"),
    ],
)
def test_each_word_for_a_unit_or_a_role(meaning, words):
    assert {names.unit_of(word) or names.role_of(word) for word in words.split()} == {meaning}


def test_each_word_that_marks_a_time_or_rules_one_out():
    times = ["t", "ts", "elapsed", "seconds", "device_timestamp", "a_b_time", "date_time"]
    others = [f"time_{word}" for word in ("diff", "since", "visible", "processing")] + ["", "t_x"]
    assert names.time_names([*times[:3:-1], *times[:4], *others]) == times


def test_each_word_that_is_filler_or_marks_no_place():
    filler = "hand joint joints landmarks j p pt point kp keypoint pos position id bone mm"
    assert {names.parse_joint(f"{word}_8_x").key for word in filler.split()} == {"8"}
    assert names.parse_joint("index_btip").key == "indextip"
    others = "rot rotation quat quaternion q orientation euler world vel velocity acc normal"
    for word in f"{others} direction forward facing".split():
        assert names.joint_columns(tuple(f"wrist_{word}_{axis}" for axis in "xyz")) == {}


@pytest.mark.parametrize("name", ["wrist", "Wrist_x", "y_3"])
def test_pandas_mark_on_a_repeated_name_is_the_other_hand(name):
    assert names.parse_joint(f"{name}.1") == replace(names.parse_joint(name), group=".1")


def test_only_a_hands_joint_must_have_every_axis():
    header = "x0", "y0", "z0", "x1", "y1", "z1", "gaze_x", "gaze_y", "thumb"
    assert names.joint_columns(header) == {"": {"0": [0, 1, 2], "1": [3, 4, 5]}}
    with pytest.raises(InputError, match="'wrist_x' lacks"):
        names.joint_columns((*header, "wrist_x", "wrist_y"))


def test_the_clock_is_the_first_column_that_can_be_read():
    samples = {"time": [], "t": ["soon"], "capture_time": ["1:00"]}
    assert [usable_clock(samples, needed) for needed in (True, False)] == ["capture_time", None]


@pytest.mark.parametrize(("first", "unit"), [(0.9e12, 1), (1.1e12, 1e-3), (3.9e15, 1e-6)])
def test_unix_time_is_from_this_century(first, unit):
    assert parse_times([first, 0], None, str)[0] == first * unit
