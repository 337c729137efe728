"""What is read from each kind of body file, and what is written back."""

import re

import numpy as np
import pytest
from gltf_rigs import gltf, load, samplers, save
from rigs import bvh_channels, bvh_text, landmarks, poses_of, smpl_poses, with_motion
from scipy.spatial.transform import Rotation

import handcue
from handcue import fingers
from handcue.body.animation import ALL
from handcue.body.posing import track_of
from handcue.body.rig import Rig
from handcue.formats.bodies import BodyOptions
from handcue.formats.bodies.collection import read_clips, split_clips
from handcue.formats.bodies.windows import read_windows, window_files

CAMERA = handcue.MediaPipe(1920, 1080)
TEXT = bvh_text(seconds=1)


@pytest.fixture
def written(tmp_path):
    def write(body):
        fingers.write(body, tmp_path / "out.npz")
        return dict(np.load(tmp_path / "out.npz"))

    return write


def quaternion_rig(body):
    turns = [
        Rotation.from_matrix(body.rotations(n, ALL)).as_quat() for n in range(len(body.joints))
    ]
    fields = {"joint_names": "name", "parents": "parent", "offsets": "offset"}
    arrays = {key: [getattr(joint, name) for joint in body.joints] for key, name in fields.items()}
    return arrays | {"quats_xyzw": np.stack(turns, 1), "fps": 30}


def test_a_given_rate_overrules_the_files(opened):
    smpl = {"poses": smpl_poses(72), "mocap_frame_rate": 30}
    for content in (TEXT, smpl, landmarks(1), quaternion_rig(opened(TEXT))):
        steps = [opened(content, camera=CAMERA, fps=fps).times[1] for fps in (None, 50)]
        assert steps == pytest.approx([1 / 30, 1 / 50])
    with pytest.raises(handcue.InputError, match="from 2 to 2000, not 1"):
        opened(TEXT, fps=1)


def test_a_rig_of_quaternions_gets_the_fingers_that_bvh_does(opened, written):
    body = opened(TEXT)
    arrays = quaternion_rig(body) | {"note": "mine"}
    for rests in ({}, {"rest_quats_xyzw": np.tile([0, 0, 0, 1.0], (9, 1))}):
        made = written(fingers.add(opened(arrays | rests)))
        np.testing.assert_allclose(poses_of(opened(made)), poses_of(fingers.add(body)), atol=0.1)
        np.testing.assert_array_equal(made["quats_xyzw"][:, :9], arrays["quats_xyzw"])
        assert made.keys() == (arrays | rests).keys()
    with pytest.raises(handcue.InputError, match="after its parent"):
        opened(arrays | {"parents": arrays["parents"][::-1]})


def test_bvh_keeps_its_line_ends_and_rotation_order_and_mends_its_count(added, opened):
    text = (
        bvh_text(seconds=1, order="YZX").replace("Frames: 30", "Frames: 99").replace("\n", "\r\n")
    )
    with pytest.warns(handcue.InputWarning, match="claims 99 frames, but it has 30"):
        opened(text)
    made = added(text)[0]
    assert "Frames: 30\r\n" in made and made.count("\n") == made.count("\r\n")
    assert made.count("Yrotation Zrotation Xrotation") == 39
    assert made.count("End Site") == 10
    with pytest.raises(handcue.InputError, match="line 5: expected 7 channels"):
        opened(TEXT.replace("CHANNELS 6", "CHANNELS 7"))


def test_position_channels_take_the_offsets_place_in_any_order(opened):
    head, joints = TEXT.partition("MOTION")[0], list(bvh_channels(TEXT).values())
    head = head.replace("CHANNELS 3", "CHANNELS 6 Zposition Xposition Yposition", 1)
    joints.insert(1, np.tile(["3", "4", "50"], (30, 1)))
    moved = track_of(opened(with_motion(head, joints, TEXT))).body - track_of(opened(TEXT)).body
    np.testing.assert_allclose(moved[0, :2], [[0, 5, 3], [0, 0, 0]], atol=1e-4)


def test_added_fingers_are_to_the_scale_of_the_arm(added):
    hand = track_of(added(TEXT)[1], hands=True).hands[0, 0, [0, 9, 10, 11, 12]]
    assert np.linalg.norm(np.diff(hand, axis=0), axis=1).sum() == pytest.approx(18.4, abs=0.3)


def test_smplx_keeps_its_face_and_smpl_becomes_smplh(opened, written):
    poses = smpl_poses(165)
    poses[:, 66:75] = 0.25
    made = written(fingers.add(opened({"poses": poses, "fps": 30})))
    assert (made["poses"][:, 66:75] == 0.25).all()
    plain = {"poses": smpl_poses(72), "fps": 30, "surface_model_type": "smpl"}
    assert written(fingers.add(opened(plain)))["surface_model_type"] == "smplh"


def test_smpls_fingers_run_index_middle_little_ring_thumb(opened, written):
    body = opened({"poses": smpl_poses(156), "fps": 30})
    pose = fingers.add(body, poses=["both:point@0:"])
    bends = np.linalg.norm(written(pose)["poses"][0, 66:].reshape(2, 5, 3, 3), axis=-1)
    knuckles = np.degrees(bends[:, :4, 0])
    assert (knuckles.argsort() == [0, 1, 3, 2]).all()
    poses = smpl_poses(72)
    poses[4, 9] = np.nan
    with pytest.raises(handcue.InputError, match="frame 5: the body's pose"):
        opened({"poses": poses, "fps": 30})


def test_a_mirrored_picture_gets_the_mirrored_hands(opened, written):
    arrays = landmarks(2)
    del arrays["hands"]
    flipped = arrays | {"body": arrays["body"] * (-1, 1, 1) + (1, 0, 0), "note": "mine"}
    made = written(
        fingers.add(opened(flipped, camera=handcue.MediaPipe(1920, 1080, mirrored=True)))
    )
    plain = fingers.add(opened(arrays, camera=CAMERA)).hands
    np.testing.assert_allclose(made["hands"] * (-1, 1, 1) + (1, 0, 0), plain, atol=1e-4)
    assert made["note"] == "mine"


def test_a_body_saved_as_zeros_is_unseen_and_hands_outlast_it_by_half_a_second(opened):
    arrays = landmarks(3)
    arrays["body"][30:70] = 0
    hands = fingers.add(opened(arrays, camera=CAMERA), replace=True).hands
    assert np.flatnonzero(np.isnan(hands[:, 0, 0, 0]))[[0, -1]] == pytest.approx([45, 54], abs=1)


@pytest.mark.parametrize(("stretch", "fps"), [(1, 30), (1.25, 24), (0.25, 120), (10, 30)])
def test_gltf_fingers_are_keyed_at_the_clips_rate_unless_its_keys_are_sparse(
    tmp_path, stretch, fps
):
    document, data = gltf(seconds=1)
    clock = np.frombuffer(data[:120], "<f4") * np.float32(stretch)
    times = fingers.read(save(tmp_path / "a.glb", document, clock.tobytes() + data[120:])).times
    assert np.diff(times) == pytest.approx(1 / fps)
    assert times[-1] == clock[-1]


def test_gltf_keys_may_be_interleaved_and_may_move_a_scaled_joint(tmp_path):
    document, data = gltf(scale=0.01, seconds=1)
    before = track_of(fingers.read(save(tmp_path / "a.glb", document, data))).body
    keys = np.tile(np.array([9, 0, 50, 0, 9], "<f4"), 30).tobytes()
    view = {"buffer": 0, "byteOffset": len(data), "byteLength": len(keys), "byteStride": 20}
    accessor = {"count": 30, "type": "VEC3", "componentType": 5126, "byteOffset": 4}
    animation = document["animations"][0]
    animation["channels"].append({"sampler": 6, "target": {"node": 1, "path": "translation"}})
    animation["samplers"].append({"input": 0, "output": len(document["accessors"])})
    document["accessors"].append(accessor | {"bufferView": len(document["bufferViews"])})
    document["bufferViews"].append(view)
    after = track_of(fingers.read(save(tmp_path / "a.glb", document, data + keys))).body
    np.testing.assert_allclose(after - before, np.broadcast_to([0, 0.5, 0], after.shape), atol=1e-5)


def test_new_gltf_keys_never_flip_their_sign_and_bones_keep_their_length(tmp_path):
    body = fingers.read(save(tmp_path / "a.glb", *gltf(scale=0.01, seconds=1)))
    turns = Rotation.from_euler("z", np.linspace(0, 12, 30)[:, None]).as_matrix()
    made = fingers.add(body)
    fingers.write(made.with_rotations({len(made.joints) - 1: turns}, ALL), tmp_path / "b.glb")
    document, views = load(tmp_path / "b.glb")
    output = samplers(document, 0)[made.joints[-1].name, "rotation"]["output"]
    keys = np.frombuffer(views[document["accessors"][output]["bufferView"]], "<f4").reshape(-1, 4)
    assert np.vecdot(keys[1:], keys[:-1]).min() > 0.9
    again = fingers.read(tmp_path / "b.glb")
    np.testing.assert_allclose(again.joints[-1].offset, made.joints[-1].offset, atol=1e-6)


def test_an_old_vrm_gets_its_own_names_for_the_thumb(tmp_path):
    body = fingers.read(save(tmp_path / "a.vrm", *gltf("unknown", vrm="VRM", seconds=1)))
    fingers.write(fingers.add(body), tmp_path / "b.vrm")
    bones = load(tmp_path / "b.vrm")[0]["extensions"]["VRM"]["humanoid"]["humanBones"]
    thumb = re.findall(r"leftThumb(\w+)", str(bones))
    assert thumb == ["Proximal", "Intermediate", "Distal"]


def test_a_shared_sampler_is_not_changed_for_the_body(tmp_path):
    document, data = gltf(seconds=1)
    document["animations"][0]["channels"][2]["sampler"] = 1  # the wrist turns as the elbow does
    body = fingers.read(save(tmp_path / "a.glb", document, data))
    fingers.write(fingers.add(body, wrists=True), tmp_path / "b.glb")
    after = track_of(fingers.read(tmp_path / "b.glb")).body
    np.testing.assert_allclose(after, track_of(body).body, atol=1e-6)


@pytest.mark.parametrize(
    ("content", "cause"), [("Kaydara FBX Binary", "add-on"), ({"x": 1}, "neither SMPL")]
)
def test_other_formats_are_named(opened, content, cause):
    with pytest.raises(handcue.InputError, match=cause):
        opened(content)


def test_a_collection_holds_out_people_patterns_or_every_fifth_trial(added, tmp_path):
    handed = added(TEXT)[0]
    for name in (*(f"p1/{n}_talk" for n in range(3, 11)), "p2/walk", "p2/wave", "p2/bare"):
        (path := tmp_path / "takes" / f"{name}.bvh").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(TEXT if "bare" in name else handed)
    with pytest.warns(handcue.InputWarning, match="left out 1 files without hands"):
        clips = read_clips([tmp_path / "takes"], BodyOptions())
    held = {
        "none": "",
        "p2": "walk wave",
        "*ve,3_*": "3_talk wave",
        "trials": "10_talk 5_talk wave",
    }
    for words, names in held.items():
        kept, out = split_clips(clips, words)
        assert ([clip.trial for clip in out], len(kept) + len(out)) == (names.split(), 10)


@pytest.mark.parametrize("action", ["add", "fill"])
def test_the_commands_options_are_pythons(added, opened, action):
    words = "--seed", 3, "--liveliness", 2, "--fps", 20
    expected = getattr(fingers, action)(opened(TEXT, fps=20), seed=3, liveliness=2)
    made = poses_of(added(TEXT, *words, action=action)[1])
    np.testing.assert_allclose(made, poses_of(expected), atol=0.01)
    for options in ({"seed": 3}, {"liveliness": 2}):
        other = getattr(fingers, action)(opened(TEXT, fps=20), **options)
        assert np.abs(made - poses_of(other)).max() > 1


def test_fill_does_every_clip_and_counts_each_hands_frames(cli, added, tmp_path):
    source = save(tmp_path / "a.glb", *gltf(clips=2, seconds=1))
    assert (
        "filled 60 frames of the left"
        in cli("fingers", "fill", source, "-o", tmp_path / "b.glb").err
    )
    joints = list(bvh_channels(text := added(TEXT)[0]).values())
    for columns in joints[-15:]:
        columns[5:12] = "0"
    (tmp_path / "a.bvh").write_text(with_motion(text.partition("MOTION")[0], joints, text))
    said = cli("fingers", "fill", tmp_path / "a.bvh", "-o", tmp_path / "b.bvh").err
    assert "filled 0 frames of the left hand and 7 of the right" in said


def test_a_brief_pose_is_reached(opened):
    made = fingers.add(opened(TEXT), poses="both:fist@0.4:0.6")
    assert poses_of(made)[15, :, 1, 2] == pytest.approx(92, abs=0.1)


def test_a_rig_whose_rest_is_no_real_pose_is_read_from_its_motion(opened, tmp_path):
    handed = fingers.add(fingers.read(save(tmp_path / "a.glb", *gltf(seconds=2))))
    bends = [poses_of(own)[..., 1:, 1:4] for own in (opened(quaternion_rig(handed)), handed)]
    np.testing.assert_allclose(*(own.std(0) for own in bends), atol=1)


@pytest.mark.filterwarnings("ignore:.*header claims")
def test_a_gap_in_metacarpals_is_bridged(data):
    body = fingers.read(data / "mocap/beat/2_scott_0_1_1.bvh")
    arm, gap = Rig(body).arms[0], np.arange(100, 103)
    lost = dict.fromkeys(arm.finger_joints, np.tile(np.eye(3), (3, 1, 1)))
    filled = fingers.fill(body.with_rotations(lost, gap))
    for joint in arm.metacarpals:
        line = np.linspace(*body.channels(joint)[[99, 103]], 5)[1:-1]
        np.testing.assert_allclose(filled.channels(joint)[gap], line, atol=0.05)
    assert np.abs(line).max() > 1


def test_the_authors_windows_take_the_arms_and_test_on_the_last_fifth(tmp_path):
    bodies = np.arange(10 * 120.0).reshape(10, 1, 120)
    np.save(tmp_path / "full_bodies.npy", bodies)
    np.save(tmp_path / "full_hands.npy", np.zeros((10, 1, 252)))
    (tmp_path / "filepaths.npy").write_text("a pickle")
    kept, held = read_windows(window_files([tmp_path]), images=False).split()
    np.testing.assert_array_equal(kept.body, bodies[:8, :, 72:108])
    np.testing.assert_array_equal(held.body, bodies[8:, :, 72:108])


def test_a_preview_shows_the_true_hands_beside_the_made_ones(added, tmp_path):
    image = pytest.importorskip("PIL.Image", reason='needs the "plot" extra')
    words = "--replace", "--pose=left:fist@0:", "--preview", tmp_path / "p.gif"
    added(added(bvh_text(seconds=0.2))[0], *words)
    cells = np.array(image.open(tmp_path / "p.gif").convert("L"), int)[:, 360:].reshape(
        2, 240, 2, 240
    )
    differences = np.abs(cells[:, 30:, 0] - cells[:, 30:, 1]).mean((1, 2))
    assert differences[0] > 3 > 10 * differences[1]
