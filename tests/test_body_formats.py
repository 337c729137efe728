"""The finer rules of BVH, SMPL, landmarks, windows and folders of takes."""

import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from gltf_rigs import gltf, save
from numpy.testing import assert_allclose
from puppets import about_z, arms, hands, puppet, turn
from rigs import bvh_text, landmarks, smpl_poses

from handcue import InputError, MediaPipe, fingers
from handcue.body.animation import ALL, Joint, Pose
from handcue.body.posing import track_of
from handcue.formats.bodies import BodyOptions, bvh_export, collection, timing, windows
from handcue.formats.bodies.bvh import Bvh
from handcue.formats.bodies.collection import MocapClip, read_clips, split_clips
from handcue.formats.bodies.landmarks import Landmarks

NAN = np.nan
CAMERA = MediaPipe(1920, 1080)
HEAD = """HIERARCHY
ROOT a
{
  OFFSET 1 2 3
  CHANNELS 3 Xposition Yposition Zposition
  JOINT b
  {
    OFFSET 0 -10 0
    CHANNELS 4 Yposition Zposition Xposition Yrotation
    End Site
    {
      OFFSET 0 4 0
    }
  }
}
MOTION
Frames: 3
Frame Time: 0.1
"""
ROWS = "7 7 7  0 0 0.09  1e1\n7 7 7  0 0 -0.11  2e1\n7 7 7  2 nan 1  3e1\n"


def bvh(*blocks):
    return Bvh.parse(iter(zip((1, 40), blocks, strict=False)), None, {}, "a.bvh")


def text_of(body):
    return b"".join(body.encode(Path("a.bvh"))).decode()


def rewritten(folder, body, name="out.npz"):
    fingers.write(body, folder / name)
    return fingers.read(folder / name)


def test_a_joints_position_channels_count_from_a_hundredth_of_its_offset_and_a_roots_never():
    body = bvh(HEAD + ROWS)
    assert_allclose(body.offsets(0, ALL), (1, 2, 3))
    assert_allclose(body.offsets(1, ALL), [(0, -10, 0), (-0.11, 0, 0), (1, 2, 0)], atol=1e-6)
    assert_allclose(
        bvh(HEAD.replace("Zposition X", "Zscale X") + ROWS).offsets(1, ALL), (0, -10, 0)
    )


@pytest.mark.parametrize("cut", [0, 21])
def test_a_hinge_takes_its_part_of_a_turn_and_other_rows_stay_as_spelt(cut):
    body = bvh(HEAD + ROWS[:cut], ROWS[cut:])
    for row, degrees in ((0, 12.3456), (2, -50)):
        body = body.with_rotations({1: (turn(0, degrees, 0) @ turn(0, 0, 20))[None]}, [row])
    rows = "7 7 7 0 0 0.09 12.346", "7 7 7  0 0 -0.11  2e1", "7 7 7 2 nan 1 -50.000"
    assert text_of(body) == HEAD + "\n".join(rows) + "\n"


@pytest.mark.parametrize("newline", ["\n", "\r"])
def test_new_joints_are_indented_as_the_rest_and_take_the_end_sites_place(newline):
    finger = Joint("c", -1, np.array([1, 0, 0.1234567])), Joint("d", -1, np.ones(3), np.zeros(3))
    text = text_of(bvh((HEAD + ROWS).replace("\n", newline)).with_fingers(1, [finger]))
    lines = text.split(newline)
    assert lines[9:13] == [
        "    JOINT c",
        "    {",
        "      OFFSET 1.000000 0.000000 0.123457",
        "      CHANNELS 3 Zrotation Xrotation Yrotation",
    ]
    assert [len(line) - len(line.lstrip()) for line in lines[13:25]] == [
        *(6, 6, 8, 8, 8, 8, 10, 8, 6, 4, 2, 0)
    ]
    assert lines[-2] == "7 7 7 2 nan 1 3e1" + " 0.000" * 6


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0 -10 0", "0 nan 0", "line 8: an offset must be three"),
        ("0 -10 0", "0 1e30 0", "line 8: an offset must be three"),
        ("JOINT b", "BONE b", "line 6: 'BONE' does not belong"),
        ("OFFSET 0 4 0", "JOINT c {", "line 12: .* does not belong"),
        ("JOINT b", "JOINT c { }\n" * 1999 + "JOINT b", "line 2005: over the limit of 2000"),
        ("Time: 0.1", "Time: 1", "line 18: the frame rate must be"),
        ("e1\n", "e1 5\n", "line 19: has 8 values for 7"),
        ("7 7 7  2", "\n# 7 7  2", "line 22: holds something"),
        (ROWS, "", "holds no frames"),
    ],
    ids=range(9),
)
def test_a_fault_in_bvh_has_its_line(old, new, cause):
    with pytest.raises(InputError, match=cause):
        bvh((HEAD + ROWS).replace(old, new))


def test_an_absurd_value_is_a_gap_and_commas_are_read_in_every_block():
    body = bvh(HEAD.replace(".", ","), ROWS.replace("2e1", "1e30").replace("3e1", "2,5"))
    assert_allclose(body.channels(1)[:, 0], [10, NAN, 2.5])


def test_an_exported_skeleton_keeps_its_rate_its_tips_and_every_row(monkeypatch):
    monkeypatch.setattr(bvh_export, "_CHUNK_ROWS", 2)
    bones = arms() | {"LeftHand": ("LeftForeArm", (26, 0, 0), (1, 2, 3))}
    for frames, period in ((5, 1 / 120), (1, 1 / 30)):
        body = puppet(bones, frames, LeftArm=about_z(range(frames)))
        body = replace(body, times=2 + body.times / 4)
        text = b"".join(bvh_export.as_bvh(body, list(bones), np.zeros((frames, 3)))).decode()
        assert f"Frames: {frames}\nFrame Time: {period:.8f}\n" in text
        assert_allclose(bvh(text).channels(1), np.outer(range(frames), (1, 0, 0)), atol=1e-3)
    assert_allclose([bvh(text).joints[n].end for n in (3, 6)], [(1, 2, 3), (-13, 0, 0)])


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        ([NAN, 1, 2], "frame 1: its time"),
        ([0, 0.1, np.inf], "frame 3: its time"),
        ([0, 0.52], "cannot be seconds"),
        ([0, 0.00048], "cannot be seconds"),
        ([0, 0.1, 0.2, 86401], "limit of 24 hours"),
    ],
)
def test_bad_times_name_their_fault(times, cause):
    with pytest.raises(InputError, match=cause):
        timing.checked_times(np.array(times))


def test_times_may_reach_their_limits():
    assert [timing.steady_times(2, fps)[1] for fps in (2, 2000)] == [0.5, 0.0005]
    assert timing.checked_times(np.float32([0, 0.1, 0.2, 86399])).dtype == np.float64
    with pytest.raises(InputError, match="not 2001"):
        timing.steady_times(2, 2001)


@pytest.mark.parametrize("key", ["frame_rate", "framerate"])
def test_smpl_hands_are_read_from_each_layout(opened, tmp_path, key):
    poses = np.random.default_rng(0).normal(size=(2, 156))
    root, body, left, right = np.split(poses, [3, 66, 111], 1)
    extra = np.ones((2, 9))
    parts = {"global_orient": root, "body_pose": np.hstack([body, extra[:, :6]])}
    for arrays in (
        {"poses": poses.reshape(2, 52, 3)},
        {"poses": np.hstack([root, body, extra, left, right])},
        {"root_orient": root, "pose_body": body, "pose_hand": poses[:, 66:]},
        parts | {"left_hand_pose": left, "right_hand_pose": right},
    ):
        smpl = opened(arrays | {key: 50})
        assert_allclose(smpl.poses.reshape(2, -1), poses, atol=1e-6)
        assert_allclose(rewritten(tmp_path, smpl).poses, smpl.poses)
    assert smpl.times[1] == 0.02
    assert not track_of(smpl).hinged
    assert not opened({"poses": np.ones((2, 72))}, fps=30).poses[:, 22:].any()


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"poses": np.zeros((2, 69))}, "69 numbers a frame; axis-angle has 66 or 72"),
        ({"root_orient": np.zeros((3, 3)), "pose_body": np.zeros((2, 63))}, "different numbers"),
    ],
)
def test_bad_smpl_names_its_fault(opened, arrays, cause):
    with pytest.raises(InputError, match=cause):
        opened(arrays, fps=30)


def test_every_member_that_holds_smpls_hands_is_updated_and_a_gap_in_them_is_allowed(
    opened, tmp_path
):
    poses = smpl_poses(156, 2)
    poses[0, 70] = NAN
    arrays = {"poses": poses, "pose_hand": poses[:, 66:], "left_hand_pose": poses[:, 66:111]}
    body = opened(arrays | {"fps": 30, "surface_model_type": "smplx"})
    fingers.write(body.with_rotations({22: turn(90, 0, 0)[None]}, [1]), tmp_path / "out.npz")
    with np.load(tmp_path / "out.npz") as made:
        for key in ("pose_hand", "left_hand_pose"):
            assert_allclose(made[key][:, 0], [0, np.pi / 2], atol=1e-6)
        assert made["surface_model_type"] == "smplx"


def test_smpl_as_bvh_is_a_person_in_centimetres_with_palms_down(opened, tmp_path):
    arrays = {"poses": np.zeros((2, 72)), "transl": [(1, 2, 3), (NAN, 0, 0)], "fps": 30}
    body = rewritten(tmp_path, opened(arrays), "out.BVH")
    assert_allclose(body.rows.values[:, :3], [(100, 200, 300), (0, 0, 0)])
    pose, index = Pose(body, None), {joint.name: n for n, joint in enumerate(body.joints)}
    places = {"head": (0, 62, -1), "right_foot": (-11, -93, 7), "left_wrist": (67, 39, -5)}
    places["right_thumb1"] = (-67, 39, -5) + 19.5 / 189 * np.array([-38, -16, 25])
    assert_allclose([pose.position(index[name])[0] for name in places], [*places.values()], 1e-5)
    assert_allclose(body.joints[index["right_middle3"]].end, (-19.5 * 22 / 189, 0, 0), atol=1e-5)


def test_a_rig_of_quaternions_keeps_its_rests_and_refuses_bad_joints(opened, tmp_path):
    arrays = {"joint_names": ["a", "b"], "parents": [-1, 0], "offsets": np.ones((2, 3)), "fps": 30}
    arrays["quats_xyzw"] = np.tile([0, 0, 1.0, 1], (1, 2, 1))
    body = opened(arrays | {"rest_quats_xyzw": [(NAN,) * 4, (0, 0, 1, 1)]})
    again = rewritten(tmp_path, body.with_fingers(1, [[Joint("c", -1, np.ones(3))]]))
    assert_allclose([j.rest for j in again.joints], [turn(0, 0, n) for n in (0, 90, 0)], atol=1e-6)
    assert [again.channels(n).any() for n in range(3)] == [True, False, False]
    assert again.xyzw[0, 2].tolist() == [0, 0, 0, 1]
    assert opened(arrays, mapping={"pelvis": "b"}).mapping == {"pelvis": "b"}
    for change, cause in (
        ({"parents": [-1, 1]}, "after its parent"),
        ({"parents": [-2, 0]}, "after its parent"),
        ({"offsets": [(0, 0, 0), (0, NAN, 0)]}, "not all numbers"),
    ):
        with pytest.raises(InputError, match=cause):
            opened(arrays | change)


def test_landmarks_remember_their_camera_unless_another_is_given(opened, tmp_path):
    body = rewritten(tmp_path, Landmarks(*landmarks(0.1).values(), MediaPipe(640, 480, True)))
    assert body.camera == MediaPipe(640, 480, True)
    assert fingers.read(tmp_path / "out.npz", CAMERA).camera == CAMERA
    with np.load(tmp_path / "out.npz") as arrays, pytest.raises(InputError, match="version 2"):
        opened(dict(arrays) | {"handcue_version": 2})


def test_some_landmarks_may_stray_and_one_bad_number_loses_a_point_or_a_hand(opened):
    arrays = landmarks(0.1)
    arrays["body"][:, 6:, :2], arrays["body"][:, 2:6, 0], arrays["body"][..., 2] = 9, 4.5, 9
    arrays["body"][0, 2, 2] = arrays["hands"][0, 0, 20, 2] = NAN
    arrays["hands"][1, 1], arrays["body"][1, 3, 0] = (0.1, 0.2, 0.3), 0
    track = opened(arrays, camera=CAMERA).track()
    assert np.argwhere(np.isnan(track.body[..., 0])).tolist() == [[0, 2]]
    assert np.argwhere(np.isnan(track.hands[..., 0, 0])).tolist() == [[0, 0], [1, 1]]
    arrays["body"][:, 5, 0] = -5.5
    with pytest.raises(InputError, match="pixels"):
        opened(arrays, camera=CAMERA)


def test_windows_carry_their_images_and_too_few_serve_twice(tmp_path):
    for size in (36, 252, 1024):
        np.save(
            tmp_path / f"{size}.npy", np.arange(5.0)[:, None, None] + np.full((5, 2, size), size)
        )
    files = windows.window_files([tmp_path])
    held = (own := windows.read_windows(files, images=True)).split()[1]
    assert held.inputs([0]).tolist() == [[[[40] * 36 + [1028] * 1024]] * 2]
    assert held.hands[0, 0, 0] == 256
    assert windows.read_windows(files, images=False).images is None
    assert [len(part.body) for part in own.select(slice(4)).split()] == [4, 4]
    with pytest.raises(InputError, match=r"expected shape \(N, 64, 36\)"):
        windows.body_windows(tmp_path / "252.npy")


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (np.zeros((2, 3, 108)), "a second array of 36"),
        (np.zeros((2, 4, 252)), "expected arrays"),
        (np.zeros((2, 3, 100)), "expected arrays"),
        (np.zeros((2, 3, 252), int), "expected numbers"),
        (np.zeros((2, 252)), "expected numbers"),
        (np.zeros((0, 3, 252)), "expected numbers|damaged"),
        (np.array([{}]), "Python objects"),
    ],
)
def test_bad_windows_name_their_fault(tmp_path, other, cause):
    np.save(tmp_path / "a.npy", np.zeros((2, 3, 36)))
    np.save(tmp_path / "b.npy", other)
    with pytest.raises(InputError, match=cause):
        windows.read_windows(windows.window_files([tmp_path]), images=False)


@pytest.mark.parametrize(
    ("names", "held"),
    [
        ("a b c d e f g", "b g"),
        ("a b c d e f", "f"),
        ("a", ""),
        ("1 2 3", "3"),
        ("4 5 6 x", "x"),
        ("4 5_cam1 5-Camera2 6", "5_cam1 5-Camera2"),
    ],
)
def test_trials_are_held_out_by_number_or_from_the_last_with_all_their_views(names, held):
    clips = [MocapClip(Path(f"p.zip/{name}.npz"), None, None) for name in names.split()]
    other = MocapClip(Path("q/5.glb"), None, None, "walk")
    assert [clip.path.stem for clip in split_clips(clips, "trials")[1]] == held.split()
    assert split_clips([*clips, other], "trials,walk")[1] == [
        *split_clips(clips, "trials")[1],
        other,
    ]
    assert split_clips([*clips, other], "p") == ([other], clips)
    with pytest.raises(InputError, match=r"named 'r'; the people are: p, q$"):
        split_clips([*clips, other], "r")


def test_every_fifth_trial_is_counted_among_those_not_held_out_by_name():
    clips = [MocapClip(Path(f"p/{name}.npz"), None, None) for name in "abc"]
    assert split_clips(clips, "trials,c") == (clips[:1], clips[1:])


def test_a_folder_gives_each_take_once_with_those_in_its_archives(tmp_path):
    for name in ("a.bvh", "a.npz", "b.BVH", "c.vrma", "._b.bvh", "notes.txt"):
        (tmp_path / name).write_text(name)
    with zipfile.ZipFile(tmp_path / "p.zip", "w") as archive:
        archive.writestr("d.npz", "d.npz")
        archive.writestr("deeper.zip", "")
    found = sorted(content.decode() for _, content in collection._files(tmp_path))
    assert found == ["a.npz", "b.BVH", "c.vrma", "d.npz"]


@pytest.mark.filterwarnings("error::handcue.InputWarning")
def test_still_fingers_count_in_a_keyed_clip_but_not_in_a_capture(tmp_path):
    body = puppet(hands(), 2, LeftIndex1=(0, 0, 9), RightIndex1=about_z([5, 9]))
    (clip,) = collection._clips_in(tmp_path, body)
    for own in (clip.track.hands, clip.track.poses):
        assert np.isfinite(own).any((0, 2, 3)).tolist() == [False, True]
    keyed = fingers.read(save(tmp_path / "a.glb", *gltf(clips=2, seconds=0.1)), clips="take 1")
    fingers.write(fingers.add(keyed, poses="both:fist@0:"), tmp_path / "a.glb")
    np.savez(tmp_path / "b.npz", body=landmarks(0.1)["body"])
    (clip,) = read_clips([tmp_path], BodyOptions(CAMERA, 30))
    assert (clip.trial, clip.body.clips, clip.camera) == ("take 1", ["take 1"], None)


def test_a_folder_without_hands_is_refused(tmp_path):
    (tmp_path / "a.bvh").write_text(bvh_text(seconds=0.1))
    with pytest.raises(InputError, match="with hands that move"):
        read_clips([tmp_path], BodyOptions())


def test_fbx_as_text_is_named_too(tmp_path):
    (tmp_path / "a.fbx").write_text("; FBX 7.4.0 project file")
    with pytest.raises(InputError, match="FBX is not read"):
        fingers.read(tmp_path / "a.fbx")
