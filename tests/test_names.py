"""What the names of columns and joints, and the spellings of times, are taken to mean."""

import numpy as np
import pytest

from handcue.body import names as bones
from handcue.formats import names
from handcue.formats.times import parse_seconds, parse_times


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
