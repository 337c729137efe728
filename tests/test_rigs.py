"""Finding, naming and posing the fingers of unusual skeletons."""

import re

import numpy as np
import pytest
from gltf_rigs import gltf, save
from rigs import (
    bvh_channels,
    bvh_text,
    landmarks,
    looping_text,
    poses_of,
    still_fingers,
    with_motion,
)

import handcue
from handcue import fingers
from handcue.body.names import new_finger_names
from handcue.body.posing import track_of
from handcue.body.rig import Rig

CAMERA = handcue.MediaPipe(1920, 1080)


@pytest.fixture
def handed(added):
    """A rig that has fingers, as text."""
    return added(bvh_text())[0]


def without(text, pattern):
    """Without the fingers' joints whose names match, which must reach to the fingertip."""
    head, kept = text.partition("MOTION")[0], bvh_channels(text)
    for name in reversed([name for name in kept if re.search(pattern, name)]):
        leaf = rf"JOINT {name}\s*\{{[^{{}}]*(End Site\s*\{{[^{{}}]*\}}\s*)?\}}"
        head = re.sub(leaf, "", head)
        del kept[name]
    return with_motion(head, list(kept.values()), text)


@pytest.mark.parametrize(
    ("wrist", "index"),
    [
        ("mixamorig:LeftHand", "mixamorig:LeftHandIndex2"),
        ("hand_l", "index_02_l"),
        ("leftHand", "leftIndexIntermediate"),
        ("J_Bip_L_Hand", "J_Bip_L_Index2"),
        ("Bip01 L Hand", "Bip01 L Finger11"),
        ("Bip01_L_Hand", "Bip01_L_Finger11"),
    ],
)
def test_new_fingers_are_named_in_the_rigs_own_style(wrist, index):
    assert new_finger_names(wrist, "left", [wrist])[1][1] == index


def test_fingers_with_unknown_names_can_be_mapped(opened, handed):
    letters = dict(zip(("Thumb", "Index", "Middle", "Ring", "Pinky"), "abcde", strict=True))
    text = re.sub(rf"Hand({'|'.join(letters)})", lambda m: letters[m[1]], handed)
    parts = zip(("thumb", "index", "middle", "ring", "little"), "abcde", strict=True)
    mapping = {
        f"{side}_{finger}": f"mixamorig:{side.title()}{letter}1"
        for finger, letter in parts
        for side in ("left", "right")
    }
    np.testing.assert_array_equal(poses_of(opened(text, mapping=mapping)), poses_of(opened(handed)))


def test_a_finger_that_the_rig_lacks_reads_as_its_neighbour(opened, handed):
    poses = poses_of(opened(without(handed, "Pinky")))
    np.testing.assert_array_equal(poses[:, :, 4], poses[:, :, 3])


def test_fingers_of_two_joints_still_make_a_whole_hand(opened, handed):
    hands = track_of(opened(without(handed, r"[a-z]3$")), hands=True).hands
    assert hands.shape[2] == 21
    np.testing.assert_allclose(hands[:, :, 6], track_of(opened(handed), True).hands[:, :, 6])


def test_a_helper_joint_is_not_the_wrist(opened, handed):
    still = "JOINT {}\n{{\nOFFSET 0 1 0\nEnd Site\n{{\nOFFSET 0 1 0\n}}\n}}\nJOINT mixamorig:"
    text = handed.replace("JOINT mixamorig:", still.format("ik_hand_l"), 1)
    rig = Rig(body := opened(text))
    assert body.joints[rig.arms[0].wrist].name == "mixamorig:LeftHand"


def test_a_kept_grip_is_pointed_out(opened, handed):
    text = still_fingers(handed, (0, 60))
    with pytest.warns(handcue.InputWarning, match="the right hand holds a grip"):
        fingers.add(opened(text))


def test_a_pose_may_go_over_fingers_that_already_move(opened, handed):
    with pytest.warns(handcue.InputWarning, match="poses go over the fingers that it has"):
        made = poses_of(fingers.add(opened(handed), poses="left:fist@1:3"))
    before = poses_of(opened(handed))
    np.testing.assert_allclose(made[:25], before[:25], atol=0.01)
    assert made[60, 0, 1, 2] == pytest.approx(92, abs=0.1)


def test_a_pose_for_the_whole_of_a_loop_does_not_ease(opened):
    loop = opened(looping_text())
    whole, half = (poses_of(fingers.add(loop, poses=f"left:fist@0:{e}"))[:, 0] for e in ("", 2))
    assert np.ptp(whole, axis=0).max() < 0.01
    np.testing.assert_allclose(half[0], half[-1], atol=0.1)


def test_new_wrists_owe_nothing_to_the_old_ones(opened):
    moving, still = (fingers.add(opened(bvh_text(wrists=on)), wrists=True) for on in (True, False))
    np.testing.assert_allclose(track_of(moving).palms, track_of(still).palms, atol=1e-3)


def test_replaced_landmarks_owe_nothing_to_the_old_ones(tmp_path):
    made = []
    for names in (("time", "body"), ("time", "body", "hands")):
        np.savez(tmp_path / "a.npz", **{name: landmarks()[name] for name in names})
        made.append(fingers.add(fingers.read(tmp_path / "a.npz", CAMERA), replace=True).hands)
    np.testing.assert_allclose(*made, atol=1e-6)


def test_only_the_named_clip_is_posed(tmp_path):
    path = save(tmp_path / "a.glb", *gltf(clips=2))
    with pytest.raises(handcue.InputError, match="poses are for one clip"):
        fingers.add(fingers.read(path), poses="left:fist@0:")
    made = fingers.add(fingers.read(path, clips="take 1"), poses="left:fist@0:")
    assert poses_of(made)[:, 0, 1, 2] == pytest.approx(92, abs=0.1)


def test_a_poses_times_count_from_the_clips_first_key(tmp_path):
    early, late = (
        poses_of(fingers.add(fingers.read(save(tmp_path / "a.glb", *rig)), poses="left:fist@1:2"))
        for rig in (gltf(), gltf(first_s=2))
    )
    assert early[45, 0, 1, 2] == late[45, 0, 1, 2] == pytest.approx(92, abs=0.1)


def test_a_filmed_arm_that_is_never_seen_gets_no_hand_and_spoils_no_other(tmp_path):
    arrays = landmarks()
    arrays["body"][:, [2, 4]] = np.nan
    np.savez(tmp_path / "a.npz", **arrays)
    hands = fingers.add(fingers.read(tmp_path / "a.npz", CAMERA), replace=True).hands
    assert np.isnan(hands[:, 0]).all()
    assert np.isfinite(hands[:, 1]).all()


def test_the_later_of_two_poses_has_its_way(opened):
    made = fingers.add(opened(bvh_text()), poses=["left:fist@0:", "left:open@1:3"])
    assert poses_of(made)[[15, 60], 0, 1, 2] == pytest.approx([92, 3], abs=0.1)


def test_a_gap_joins_fingers_that_were_keyed_beyond_human_limits(opened, handed):
    joints = bvh_channels(handed)
    joints["mixamorig:RightHandIndex2"][:, 0] = "130"
    for columns in list(joints.values())[-15:]:
        columns[50:56] = "nan"
    gappy = opened(with_motion(handed.partition("MOTION")[0], list(joints.values()), handed))
    bend = poses_of(fingers.fill(gappy))[:, 1, 1, 2]
    assert bend[49:57].min() > bend[49] - 5 > 120


@pytest.mark.parametrize(
    ("part", "joint", "found"),
    [
        ("pelvis", "mixamorig:LeftShoulder", lambda rig: rig.pelvis),
        ("left_shoulder", "mixamorig:LeftShoulder", lambda rig: rig.arms[0].shoulder),
        ("left_elbow", "mixamorig:LeftArm", lambda rig: rig.arms[0].elbow),
    ],
)
def test_a_mapping_overrules_the_joint_that_would_be_found(opened, part, joint, found):
    body = opened(bvh_text(), mapping={part: joint})
    assert body.joints[found(Rig(body))].name == joint
