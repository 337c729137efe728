"""The rules by which a skeleton's arms, palms and fingers are found, read and turned."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from puppets import SIDES, about_z, arms, chain, hands, named, puppet, turn
from scipy.spatial.transform import Rotation

from handcue import InputError
from handcue.body import finger_rig, names, posing
from handcue.body.animation import ALL, Pose
from handcue.body.finger_rig import FingerRig, reference_of
from handcue.body.rig import Arm, Rig
from handcue.body.track import BodyTrack
from handcue.formats.bodies.quaternions import QuaternionRig
from handcue.hand import angles, finger_pose, palm, rotation

NAN = np.nan
PALM_DOWN = np.transpose([(0, 0, -1), (1, 0, 0), (0, 1, 0)])
WAVING = about_z(np.arange(6) * 15)


def left(body):
    rig = Rig(body)
    return rig, rig.arms[0]


def left_palm(body):
    rig, arm = left(body)
    return rig.palm_axes(arm, Pose(body, None))


def curled(side, degrees):
    bend = 0, 0, -SIDES[side] * degrees / 3
    return {f"{side}{f}{n}": bend for f in ("Index", "Middle", "Ring", "Pinky") for n in "123"}


@pytest.mark.parametrize(
    ("present", "whole"),
    [("11100", True), ("11001", True), ("11000", False), ("01111", False), ("10111", False)],
)
def test_a_hand_is_a_thumb_an_index_and_one_more(present, whole):
    fingers = tuple((4, 5) * int(flag) for flag in present)
    assert Arm("left", 1, 2, 3, 3, fingers, ()).has_hand == whole


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        ({"left_knee": "Hips"}, "no part 'left_knee'"),
        ({"left_wrist": "RightHand"}, "both wrists are the same"),
        ({"pelvis": "Nose"}, "named 'Nose'; there are: Hips, LeftArm.*RightHand$"),
        ({"left_wrist": "LeftArm"}, "no whole arm above Hips"),
    ],
)
def test_a_bad_mapping_names_its_fault(mapping, cause):
    with pytest.raises(InputError, match=cause):
        Rig(puppet(arms(), mapping=mapping))


def test_the_pelvis_is_found_by_name_or_else_is_the_root():
    bones = arms() | {"Floor": (None, (0, 0, 0)), "Hips": ("Floor", (0, 90, 0))}
    body = puppet(bones)
    assert named(body, Rig(body).pelvis) == "Hips"
    assert named(body, Rig(puppet(bones, mapping={"pelvis": "Floor"})).pelvis) == "Floor"
    bones = {name.replace("Hips", "Back"): own for name, own in bones.items()}
    bones |= {f"{side}Arm": ("Back", (17 * sign, 45, 0)) for side, sign in SIDES.items()}
    assert named(body, Rig(puppet(bones)).pelvis) == "Floor"


@pytest.mark.parametrize(
    ("links", "moving", "found"),
    [
        ("Upper:13 Elbow:29 ForeArm:0 ForeArm1:13 Hand:13", None, "Upper Elbow Hand"),
        ("Upper:13 Elbow:29 ForeArm:13 Hand:13", None, "Upper Elbow Hand"),
        ("Upper:13 UpperRoll:14 Elbow:15 Hand:26", None, "Upper Elbow Hand"),
        ("Upper:13 Knob:29 Elbow:0 Hand:26", None, "Upper Elbow Hand"),
        ("Upper:13 Lower:29 Cuff:26 Hand:0", None, "Upper Lower Hand"),
        ("Upper:13 Lower:29 Hand:26", None, "Upper Lower Hand"),
        ("Upper:13 Lower:29 A:8 B:9 Hand:9", "Lower", "Upper Lower Hand"),
        ("Upper:13 Elbow:29 HandIndex:26 Hand:0", None, "Upper Elbow Hand"),
    ],
)
def test_an_arm_is_found_past_the_joints_that_lie_along_it(links, moving, found):
    bones = {name: own for name, own in arms().items() if "Left" not in name}
    bones[parent := "Collar"] = "Hips", (4, 45, 0)
    for name, length in (link.split(":") for link in links.split()):
        bones[f"Left{name}"], parent = (parent, (float(length), 0, 0)), f"Left{name}"
    _, arm = left(body := puppet(bones, **{f"Left{moving}": WAVING}))
    assert named(body, arm.shoulder, arm.elbow, arm.wrist).replace("Left", "") == found


@pytest.mark.parametrize(
    ("name", "length", "carries"),
    [
        ("LeftFingerBase", 0, True),
        ("LeftFingerBase", 2, False),
        ("LeftHandThumb", 0, False),
        ("LeftProp", 0, False),
    ],
)
def test_a_palms_joint_lies_on_the_wrist_and_is_no_finger(name, length, carries):
    bones = arms() | {name: ("LeftHand", (length, 0, 0))} | chain("Index", 9, 3, 3, parent=name)
    _, arm = left(body := puppet(bones))
    assert named(body, arm.palm) == (name if carries else "LeftHand")
    assert named(body, *arm.metacarpals) == ("" if carries else name)


@pytest.mark.parametrize(
    ("name", "offsets", "joints", "metacarpals"),
    [
        ("Index", (9,), "", ""),
        ("Index", (2, 4), "12", ""),
        ("Index", (2, 4, 3), "123", ""),
        ("Index", (9, 0.2, 4), "123", ""),
        ("Index", (6.5, 4, 2.5, 2), "123", ""),
        ("Index", (5.5, 4, 2.5, 2), "234", "1"),
        ("Index", (9, 0.3, 4, 2), "234", "1"),
        ("Index", (9, 0.6, 4, 2), "123", ""),
        ("Index", (12, -3, 0.1, 4, 2), "345", "12"),
        ("IndexDummy", (9, 4, 2.5, 2), "234", "1"),
        ("IndexTwist", (9, 4, 2.5), "", ""),
        ("Thumb", (2, 4, 3, 3), "123", ""),
    ],
)
def test_a_fingers_joints_are_told_from_metacarpals_links_and_tips(
    name, offsets, joints, metacarpals
):
    _, arm = left(body := puppet(arms() | chain(name, *offsets)))
    found = arm.fingers[name != "Thumb"], arm.metacarpals
    numbers = ["".join(body.joints[joint].name[-1] for joint in own) for own in found]
    assert numbers == [joints, metacarpals]


def test_a_finger_is_its_longest_chain_and_numbers_may_start_from_zero():
    bones = arms() | {"IndexNail": ("LeftHand", (9, 1, 0))} | chain("Index", 9, 3, 3)
    _, arm = left(body := puppet(bones | chain("Finger0_", 2, 3) | chain("Finger4_", 8, 3)))
    assert named(body, *(own[0] for own in arm.fingers if own)) == "Finger0_1 Index1 Finger4_1"
    assert list(map(len, arm.fingers)) == [2, 3, 0, 0, 2]


@pytest.mark.parametrize(("count", "kept"), [(1, 0), (2, 2), (4, 3)])
def test_a_mapped_finger_has_two_or_three_joints(count, kept):
    body = puppet(arms() | chain("Bone", *[3] * count), mapping={"left_ring": "Bone1"})
    assert list(map(len, left(body)[1].fingers)) == [0, 0, 0, kept, 0]


def test_two_props_in_a_hand_are_not_taken_for_unknown_fingers_but_three_are():
    bones = arms() | chain("A", 3, 3, 3) | chain("B", 3, 3, 3) | chain("C", 3)
    body = puppet(bones | chain("IndexA", 9, 3) | chain("IndexB", 9, 3))
    assert left(posing.with_all_fingers(body))[1].has_hand
    with pytest.raises(InputError, match="which fingers A1, B1, C1 are"):
        posing.with_all_fingers(puppet(bones | chain("C", 3, 3)))


@pytest.mark.parametrize(
    ("last", "more", "bone"),
    [
        (((2, 0, 0),), {}, (1.7, 0, 0)),
        (((2, 0, 0), (0, 0, 0)), {}, (1.7, 0, 0)),
        (((2, 0, 0), (1, 1, 0)), {}, (1, 1, 0)),
        (((2, 0, 0),), {"Nail": ("Index3", (1, 0, 1))}, (1, 0, 1)),
        (((2, 0, 0), None, turn(0, 0, 90)), {}, (0, 1.7, 0)),
        (((2, 0, 0.2), None, turn(0, 0, 90)), {}, (1.7, 0, 0.17)),
    ],
)
def test_a_fingertip_is_where_the_rig_says_or_else_goes_on_from_the_last_bone(last, more, bone):
    body = puppet(arms() | chain("Index", 9, 3) | {"Index3": ("Index2", *last)} | more)
    rig, arm = left(body)
    points = rig.finger_points(Pose(body, None), arm.fingers[1])[0]
    assert_allclose(points[3] - points[2], bone, atol=1e-4)


def test_two_knuckles_give_the_palms_axes_and_one_does_not():
    one = arms() | chain("Index", (9, 1, 0), 3)
    assert_allclose(left_palm(puppet(one)), PALM_DOWN, atol=1e-5)
    thumb_up = left_palm(puppet(one | chain("Pinky", (9, -1, 0), 3)))
    assert_allclose(thumb_up, turn(-90, 0, 0) @ PALM_DOWN, atol=1e-5)


@pytest.mark.parametrize(("tip", "along"), [((4, -3, 0), (0.8, -0.6, 0)), ((3, -4, 0), (1, 0, 0))])
def test_a_bare_hand_lies_along_its_tip_if_that_goes_on_from_the_forearm(tip, along):
    body = puppet(arms() | {"LeftHand": ("LeftForeArm", (26, 0, 0), tip)})
    assert_allclose(left_palm(body)[:, 1], along, atol=1e-5)


@pytest.mark.parametrize(
    ("offsets", "thumb"),
    [
        ({}, (0, 0, 1)),
        ({"LeftArm": (37, 45, 0), "RightArm": (3, 45, 0)}, (0, 1, 0)),
        ({"RightHand": (0, -26, 0)}, (0, 1, 0)),
        ({"LeftHand": (0, 0, 26), "RightHand": (0, 0, 26)}, (0, 1, 0)),
    ],
)
def test_a_bare_thumb_points_ahead_or_in_no_real_pose_the_way_its_elbow_bends(offsets, thumb):
    bones = {name: (parent, offsets.get(name, own)) for name, (parent, own) in arms().items()}
    assert_allclose(-left_palm(puppet(bones, LeftForeArm=(0, 0, 90)))[:, 0], thumb, atol=1e-4)


@pytest.mark.parametrize(
    ("shape", "real"),
    [
        ({}, True),
        ({"thumb": (3, 0, 1)}, True),
        ({"thumb": (3, 0, 0.6)}, False),
        ({"thumb": (-1, 0, 3)}, False),
        ({"bone": (3, -2, 0)}, True),
        ({"bone": (3, -3, 0)}, False),
        ({"fingers": ("Middle", "Ring")}, False),
    ],
)
def test_a_rest_pose_is_trusted_if_it_is_a_flat_hand_or_the_format_says_so(shape, real):
    assert reference_of(*left(puppet(hands(**shape)))).at_rest == real
    assert reference_of(*left(puppet(hands(**shape), rests_posed=True))).at_rest


def test_one_finger_that_points_away_spoils_a_rest_pose():
    bones = hands() | chain("LeftRing", (9, 0, -1), (0, 3, 0), (0, 3, 0))
    assert not reference_of(*left(puppet(bones))).at_rest


def test_otherwise_the_first_frame_that_is_whole_and_turned_stands_in():
    turns = about_z([0, NAN, 0, 10, 20, 30]), about_z([0, 5, NAN, 0, 5, 5])
    rig, arm = left(puppet(hands(thumb=(3, 0, 0)), LeftIndex1=turns[0], LeftRing2=turns[1]))
    assert_allclose(reference_of(rig, arm).rotation(arm.fingers[1][0]), [turn(0, 0, 10)], atol=1e-6)


@pytest.mark.parametrize(
    ("lean", "roll", "rests_posed", "snapped"),
    [(0, 25, True, True), (0, 35, True, False), (0, 35, False, True), (2, 25, True, True)],
)
def test_a_hinge_snaps_to_a_near_axis_of_its_joint(lean, roll, rests_posed, snapped):
    bones = hands(thumb=(3, 0, 0), bone=turn(0, 0, lean) @ (3, 0, 0))
    for n, name in enumerate(("Index", "Middle", "Ring", "Pinky")):
        bones[f"Left{name}1"] = "LeftHand", turn(roll, 0, 0) @ (9, 0, 3 - 2 * n)
    hand = FingerRig(*left(puppet(bones, rests_posed=rests_posed)))
    bent = np.radians([[0, 0, 40, 0, 0, 0, 0, 0, 0]])
    _, second, _ = hand.rotations(1, bent, slice(1)).values()
    expected = turn(0 if snapped else roll, 0, 0) @ (0, 0, -40)
    assert_allclose(np.degrees(rotation.rotation_vectors(second))[0], expected, atol=0.2)


def test_a_bone_off_every_axis_keeps_its_own_hinge():
    hinge, along = turn(20, 0, 0)[:, 2], turn(0, 0, 5)[:, 0]
    assert_allclose(finger_rig._as_rigged(hinge, along, 0), hinge)


def test_metacarpals_count_towards_the_knuckles_bend_both_ways():
    bones = hands() | chain("Bone", 1, 1) | {"LeftIndex1": ("Bone2", (7, 0, 3))}
    body = puppet(bones, Bone1=(0, 0, -20), Bone2=(0, -10, 0), LeftIndex2=(0, 0, -30))
    hand = FingerRig(*left(body))
    pose = hand.finger(1, ALL)
    assert_allclose(np.degrees(pose[0]), [-10, 20, 30, 0, 0, 0, 0, 0, 0], atol=0.01)
    for joint, matrices in hand.rotations(1, pose, ALL).items():
        assert_allclose(matrices, body.rotations(joint, ALL), atol=1e-5)


def test_a_missing_middle_finger_reads_as_the_index_and_lies_on_it():
    body = puppet(hands(fingers=("Index", "Ring")), LeftIndex2=(0, 0, -30))
    track = posing.track_of(body, hands=True)
    assert_allclose(np.degrees(track.poses[0, 0, :, 2]), [0, 30, 30, 0, 0], atol=0.01)
    assert_allclose(track.hands[0, 0, 9:13], track.hands[0, 0, 5:9])
    assert np.isnan(track.poses[:, 1]).all() and np.isnan(track.hands[:, 1]).all()


def test_a_finger_of_two_joints_gets_a_third_half_way_to_its_tip():
    bones = hands() | {"LeftIndex2": ("LeftIndex1", (3, 0, 0), (4, 0, 0))}
    del bones["LeftIndex3"]
    joints = posing.track_of(puppet(bones, LeftRing1=(0, 0, 9)), hands=True).hands[0, 0]
    assert_allclose(joints[5:9, 0] - joints[0, 0], [9, 12, 14, 16], atol=1e-4)


def test_a_gap_in_a_joint_counts_as_its_rest():
    bones = arms() | {"LeftForeArm": ("LeftArm", (29, 0, 0), None, turn(0, 0, 90))}
    body = puppet(bones, frames=2, LeftForeArm=about_z([NAN, 0]))
    assert_allclose(Pose(body, ALL).position(3), [(46, 71, 0), (72, 45, 0)], atol=1e-4)


@pytest.mark.parametrize(
    ("degrees", "moves"), [([0, 0.2, NAN], True), ([0, 0.05, 0], False), ([30, NAN, 30], False)]
)
def test_any_one_joint_moves_if_it_turns_by_more_than_a_rounding_error(degrees, moves):
    assert posing.moves(puppet(arms(), 3, LeftHand=about_z(degrees)), [2, 3]) == moves


@pytest.mark.parametrize(
    ("curls", "held"),
    [
        ((0, 65), [False, True]),
        ((55, 0), [False, False]),
        ((130, 120), [False, False]),
        ((140, 130), [True, False]),
        ((100, 80), [True, True]),
    ],
)
def test_a_grip_must_be_tighter_where_both_hands_are_alike(curls, held):
    body = puppet(hands(), **curled("Left", curls[0]), **curled("Right", curls[1]))
    assert posing.held_grips(body) == held


def test_one_finger_makes_a_grip_but_a_thumb_a_rest_pose_or_half_a_hand_does_not():
    bend, flat = (0, 0, -80), puppet(hands())
    assert posing.held_grips(puppet(hands(), LeftPinky2=bend)) == [True, False]
    thumb = FingerRig(*left(flat)).rotations(0, np.radians([[0, 0, 60, 60, 0, 0, 0, 0, 0]]), ALL)
    resting = hands() | {"LeftIndex2": ("LeftIndex1", (3, 0, 0), None, turn(*bend))}
    for body in (
        flat.with_rotations(thumb, ALL),
        puppet(resting, rests_posed=True, LeftIndex2=bend),
        puppet(hands(fingers=["Index"]), LeftIndex2=bend),
    ):
        assert not posing.held_grips(body)[0]


@pytest.mark.parametrize(
    ("held", "after", "lost"),
    [(8, [25, 27], 8), (7, [25, 27], 0), (8, [23, 25], 0), (8, [25], 0), (8, [15, 13], 8)],
)
def test_a_hand_is_frozen_if_it_holds_a_quarter_second_and_then_leaps(held, after, lost):
    degrees = [18, 20, *[20] * held, *after]
    body = puppet(hands(), len(degrees), LeftIndex1=about_z(degrees))
    assert np.flatnonzero(~posing.tracked(body, left(body)[1])).tolist() == [*range(2, 2 + lost)]


def test_a_keyed_hand_at_rest_is_a_gap_unless_it_rests_closed(monkeypatch):
    monkeypatch.setattr(QuaternionRig, "clips", ["idle"])
    degrees = [0, *[20] * 10, 40, 41]
    for bend, first in ((60, False), (75, True)):
        bones = hands()
        for name in curled("Left", 0):
            bones[name] = *bones[name], None, turn(0, 0, -bend * (name[-1] != "1"))
        rests = {name: (0, 0, -bend) for name in curled("Left", 0) if name[-1] != "1"}
        body = puppet(bones, 13, **rests, LeftThumb1=about_z(degrees))
        assert posing.tracked(body, left(body)[1]).tolist() == [first, *[True] * 12]


def test_a_track_has_the_palms_of_wrists_that_move_and_no_seams(monkeypatch):
    monkeypatch.setattr(posing, "_CHUNK_FRAMES", 2)
    body = puppet(hands(), LeftHand=WAVING, LeftIndex2=WAVING)
    track = posing.track_of(body, True, np.array([0, 3, 4]))
    assert_allclose(track.times, [0, 3 / 30, 4 / 30])
    assert_allclose(track.palms[:, 0], [turn(0, 0, n) @ PALM_DOWN for n in (0, 45, 60)], atol=1e-5)
    assert_allclose(np.degrees(track.poses[:, 0, 1, 2]), [NAN, -45, -60], atol=0.01)
    assert np.isnan(track.palms[:, 1]).all()
    assert track.hinged


@pytest.mark.parametrize(("wanted", "made"), [(40, 40), (-64, -64), (100, 65), (-80, -65)])
def test_a_wrist_bends_no_further_than_it_can(wanted, made):
    rig, arm = left(puppet(arms(), 1, LeftForeArm=(0, -90, 0)))
    palms = (turn(0, -90, 0) @ turn(0, 0, wanted) @ PALM_DOWN)[None]
    assert_allclose(posing.wrist_rotations(rig, arm, palms)[0], turn(0, 0, made), atol=1e-4)


def test_a_palms_own_joint_moves_the_palm_and_is_allowed_for_by_the_wrist():
    body = puppet(arms() | {"LeftFingerBase": ("LeftHand", (0, 0, 0))}, LeftFingerBase=WAVING)
    assert_allclose(posing.track_of(body).palms[2, 0], turn(0, 0, 30) @ PALM_DOWN, atol=1e-5)
    wrists = posing.wrist_rotations(*left(body), np.tile(PALM_DOWN, (6, 1, 1)))
    assert_allclose(wrists[2], turn(0, 0, -30), atol=1e-5)
    made = posing.with_all_fingers(body)
    assert named(made, made.joints[len(body.joints)].parent) == "LeftFingerBase"


def test_only_missing_fingers_are_added_and_none_to_a_skinned_hand_that_has_some(monkeypatch):
    body = puppet(arms() | chain("LeftIndex", 9, 3, 3))
    added = posing.with_all_fingers(body).joints[len(body.joints) :]
    assert len(added) == 12 + 15
    assert [joint.end is None for joint in added[:3]] == [True, True, False]
    assert_allclose(added[2].end, 0.85 * added[2].offset)
    assert_allclose(added[3].offset, 0.335 * 55 / 189 * np.array([100, 2, 3]), atol=1e-4)
    monkeypatch.setattr(QuaternionRig, "skinned", True)
    assert len(posing.with_all_fingers(body).joints) == len(body.joints) + 15


@pytest.mark.parametrize(
    ("lost", "seen"),
    [(0, [0, 0]), (1, [0, 0]), (2, [0, 1]), (3, [1, 0]), (4, [0, 1]), (5, [1, 0]), (6, [1, 1])],
)
def test_an_arm_is_seen_with_both_shoulders_and_its_own_elbow_and_wrist(lost, seen):
    body = np.ones((1, 8, 3))
    body[0, lost, 2] = NAN
    assert BodyTrack(np.zeros(1), body, True).arms_seen().tolist() == [seen]


def test_every_usual_word_for_a_finger_or_a_part_is_known():
    fingers = "thumb first", "index second", "middle mid third", "ring fourth"
    for finger, words in enumerate((*fingers, "little pinky pinkie small fifth")):
        assert {names.finger_of(word) for word in words.split()} == {finger}
    parts = {"link": "link offset dummy null", "helper": "twist roll ik pole target helper"}
    parts |= {"elbow": "lowarm llowerarm lforearm lelbow", "palm": "hand"}
    assert all(names.is_part(w, part) for part, words in parts.items() for w in words.split())
    assert list(map(names.side_of, ["lt_a", "rindex", "lring", "rmiddle"])) == ["left", "right"] * 2


@pytest.mark.parametrize(
    ("wrist", "thumb", "little"),
    [
        ("hand_r", "thumb_01_r", "pinky_03_r"),
        ("rightHand", "rightThumbMetacarpal", "rightLittleDistal"),
        ("J_R_Hand", "J_R_Thumb1", "J_R_Little3"),
        ("Bip01 R Hand", "Bip01 R Finger0", "Bip01 R Finger42"),
        ("me:rwrist", "me:RightHandThumb1", "me:RightHandPinky3"),
    ],
)
def test_each_style_names_its_first_and_last_joint(wrist, thumb, little):
    made = names.new_finger_names(wrist, "right", [])
    assert (made[0][0], made[4][2]) == (thumb, little)


def test_rotations_agree_with_scipys():
    turns, rest = Rotation.random(5, rng=0), Rotation.random(rng=1)
    assert_allclose(rotation.from_quaternions(-3 * turns.as_quat()), turns.as_matrix(), atol=1e-9)
    assert (rotation.quaternions(turns.as_matrix())[:, 3] > 0).all()
    channels = rotation.relative_channels((rest * turns).as_matrix(), rest.as_matrix())
    assert_allclose(channels, turns.as_quat(canonical=True)[:, :3], atol=1e-9)
    slight = np.array([turn(0, 0, 0.005), turn(0, 0, 0.02), turn(0, 0, 180)])
    assert_allclose(rotation.relative_channels(slight, np.eye(3))[:, 2], [0, 1.7e-4, 0], rtol=0.05)


def test_a_palms_centre_and_axes_come_from_the_wrist_and_four_knuckles():
    joints = np.full((21, 3), 7.0)
    joints[[0, 5, 9, 13, 17]] = (0, 0, 0), (-3, 9, 0), (-1, 11, 1), (1, 11, -1), (3, 9, 0)
    assert_allclose(palm.palm_centre(joints), (0, 8, 0))
    assert_allclose(palm.in_palm(joints + 5), joints, atol=1e-9)
    assert_allclose(palm.in_palm(joints, left=True), joints * (1, 1, -1), atol=1e-9)


def test_each_joint_has_its_range():
    ordinary = np.degrees([angles.LOWEST, angles.HIGHEST]).round()
    assert ordinary[:, 0].tolist() == [[-45, -45, -15, -20], [45, 45, 65, 80]]
    assert ordinary[:, 1:, 0].tolist() == [[-30, -20, -20, -25], [20, 20, 25, 40]]
    assert ordinary[:, 2, 1:].tolist() == [[-25, 0, 0], [90, 105, 80]]
    supple = np.degrees([finger_pose.LOWEST_POSE, finger_pose.HIGHEST_POSE]).round()
    assert (supple[:, 0, :4] == ordinary[:, 0]).all()
    assert supple[:, 2, :4].tolist() == [[-35, -25, -5, -10], [35, 90, 105, 80]]
    assert supple[1, :2, 4:].tolist() == [[50, 35, 35, 35, 35], [30, 20, 35, 20, 35]]
    assert (supple[0, :, 4:] == -supple[1, :, 4:]).all()
    off_hinges = [np.flatnonzero(~own).tolist() for own in finger_pose.ON_HINGES]
    assert off_hinges == [[6, 8], *[[5, 6, 7, 8]] * 4]
