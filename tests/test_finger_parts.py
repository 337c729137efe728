"""The steps between a body and its fingers, each on made-up input."""

import os
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from puppets import about_z, arms, chain, hands, puppet, turn
from rigs import bvh_text, landmarks, poses_of

import handcue
from handcue import InputError, fingers
from handcue.body.animation import ALL
from handcue.body.posing import track_of
from handcue.body.track import BodyTrack
from handcue.fingers import curves, editing, guess, live, model, rigged
from handcue.fingers.direction import parse_directions
from handcue.fingers.features import ANGLES, HAND_SIZE, PALM, POSE, SHAPE, UNREST, BodyFeatures
from handcue.fingers.gaps import Closing, closed
from handcue.fingers.life import Life
from handcue.fingers.model import FingerInfo, load_finger_model
from handcue.fingers.style import Style
from handcue.formats.bodies.landmarks import Landmarks
from handcue.hand.angles import shape_of
from handcue.scoring.filmed_fingers import measures

NAN = np.nan
BODY = np.array(
    [(x * sign, y, 0.0) for x, y in ((2, 6), (2, 2), (5, 2), (1, 0)) for sign in (1, -1)]
)


def features_of(bodies, filmed=False, **more):
    return BodyFeatures(BodyTrack(np.arange(len(bodies)) / 30, np.array(bodies), filmed, **more))


def points_of(bodies, filmed=False):
    return features_of(bodies, filmed).body_inputs()[..., :21].reshape(-1, 2, 7, 3)


def test_curves_are_sampled_averaged_and_bridged_in_time():
    times, known = np.array([0, 1, 2, 5, 6.0]), np.array([0, 1, 0, 1, 0], bool)
    values = np.array([9, 0, 9, 8, 9.0])
    assert_allclose(curves.sampled(values, times, np.array([-1, 0.5, 7])), [9, 4.5, 9])
    assert_allclose(curves.averaged(values, times, np.array([1.0]), 3), [6])
    assert_allclose(curves.bridged(values, known, times), [0, 0, 2, 8, 8])
    assert_allclose(curves.waits(known, times), [[np.inf, 0, 1, 0, 1], [1, 0, 3, 0, np.inf]])
    assert_allclose(curves.ease(np.array([-1, 0.25, 2])), [0, 5 / 32, 1])
    spike = np.array([0, 0, 48, 0, 0.0])
    assert_allclose(curves.spline(spike, np.array([0, 0.5, 1, 1.5, 2, 4])), [0, 1, 8, 23, 32, 0])


def test_a_gap_gives_way_to_the_lively_hand_later_between_two_ends():
    times, seen = np.arange(13.0), np.full((13, 1), NAN)
    closing, zeros, ones = Closing(0, (1, 3), 0, 0), np.zeros((13, 1)), np.ones((13, 1))
    assert_allclose(closed(closing, times, seen, zeros, ones), ones)
    seen[[0, 8]] = 0
    made = closed(closing, times, seen, zeros, ones)[[1, 4, 9, 10, 11], 0]
    assert_allclose(made, [0, 0.5, 0, 0.5, 1], atol=1e-4)


@pytest.mark.parametrize(
    ("text", "loop", "shares"),
    [
        ("@1:3", False, [0, 0, 0.5, 1, 0.5, 0]),
        ("@:3:0.5", False, [0.5, 0.5, 0.5, 0.5, 0.25, 0]),
        ("@1:4", False, [0, 0, 0.5, 1, 1, 1]),
        ("@1:1.25", False, [0, 0, 1, 0, 0, 0]),
        ("@1:3:0", False, [0] * 6),
        ("@0:4", True, [1] * 6),
        ("@0:3", True, [0, 1, 1, 1, 0.5, 0]),
        ("@1:", True, [0, 0, 0.5, 1, 1, 0]),
    ],
)
def test_a_pose_eases_for_a_quarter_second_but_not_at_the_ends_of_a_clip(text, loop, shares):
    (direction,) = parse_directions(f" left:fist{text} ")
    direction = direction.for_loop(4) if loop else direction
    assert_allclose(direction.shares(np.array([0, 1, 1.125, 2, 2.875, 4])), shares, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "thumb", "curls"),
    [
        ("relaxed", (0, 2, 14, 14, 0), (50, 63, 72, 78)),
        ("open", (14, -18, 0, -5, 0), (2, 2, 2, 2)),
        ("fist", (-14, 17, 30, 65, 12), (234, 236, 238, 237)),
        ("point", (-14, 17, 30, 65, 12), (8, 236, 238, 237)),
        ("pinch", (-18, 19, 12, 18, 0), (121, 68, 56, 46)),
        ("grip", (-28, 12, 22, 28, 0), (138, 148, 152, 152)),
        ("thumbs_up", (14, -28, -5, -15, 0), (234, 236, 238, 237)),
    ],
)
def test_each_named_pose_has_its_thumb_and_its_curls(name, thumb, curls):
    pose = np.degrees(parse_directions(f"both:{name}@0:")[0].poses[1])
    assert_allclose([*pose[0, :5], *pose[1:, 1:4].sum(1)], [*thumb, *curls], atol=0.01)
    assert np.diff(pose[1:, 0]).sum() * (1 if curls[3] < 100 else -1) >= 0  # open fingers fan out


def test_a_pose_from_a_file_is_each_hands_own_and_bad_ones_say_why(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bare.bvh").write_text(bvh_text(seconds=0.1))
    body = fingers.add(fingers.read("bare.bvh"))
    fingers.write(body, "a.bvh")
    for text, frame in (("a.bvh", 0), ("a.bvh#2", 2)):
        made = fingers.add(fingers.read("bare.bvh"), seed=1, poses=f"both:{text}@0:")
        assert_allclose(poses_of(made)[1], poses_of(body)[frame], atol=0.01)
    fingers.write(Landmarks(*landmarks(0.1).values(), handcue.MediaPipe(4, 3)), "b.npz")
    gappy = body.with_rotations({len(body.joints) - 1: np.full((1, 3, 3), NAN)}, [1])
    fingers.write(gappy, "c.bvh")
    with pytest.raises(InputError, match="has no right fingers"):
        parse_directions("both:c.bvh#1@0:")
    for text, cause in {
        "a.bvh#3@0:": "from 0 to 2",
        "b.npz@0:": "not from landmarks",
        "fist#1@0:": "neither a file",
        "fist@-1:2": "start at 0 s",
        "fist@1:1": "end after",
        "fist@0:1:-0.1": "weight",
        "fist@0:1:1.1": "weight",
    }.items():
        with pytest.raises(InputError, match=f"pose 'left:{text}'.*{cause}"):
            parse_directions(f"left:{text}")


def test_a_rig_is_measured_in_arm_lengths_and_a_picture_by_its_shoulders_and_trunk():
    own = [(-2, 0, 0), (-2, -4, 0), (-5, -4, 0), (2, 0, 0), (2, -4, 0), (5, -4, 0), (0, -6, 0)]
    assert_allclose(points_of([3 * BODY @ turn(20, 50, 0) + 9]) * 7, [[own] * 2], atol=1e-4)
    deep = BODY + np.outer([1, -1, 0, 0, 0, 0, 3, 3], (0, 0, 1))
    assert_allclose(points_of([deep], True)[0, 1, :, :2] * 52**0.5, np.array(own)[:, :2], atol=1e-4)


def test_unseen_hips_hang_below_and_an_arm_that_is_never_seen_mirrors_the_other():
    body = BODY.copy()
    body[[2, 4, 6, 7]] = NAN
    assert_allclose(points_of([body], True), points_of([BODY], True), atol=1e-6)


def test_an_arm_that_is_lost_for_a_while_is_bridged():
    bodies = BODY + np.multiply.outer(range(3), np.outer([0, 0, 0, 0, 1, 2, 0, 0], (0, 1, 0)))
    for lost in ([4], [5], slice(None)):
        gappy = bodies.copy()
        gappy[1, lost] = NAN
        assert_allclose(points_of(gappy, True), points_of(bodies, True), atol=1e-6)
        assert_allclose(features_of(gappy, True).anchors()[:, :, 0], bodies[:, 4:6])


@pytest.mark.parametrize("filmed", [False, True])
def test_hands_and_palms_come_back_from_their_features(filmed):
    body = BODY @ turn(10, 30, 0)
    joints = shape_of(np.full((1, 2, 5, 4), 0.3)) @ turn(40, 0, 20) + body[4:6, None] + 0.1
    features = features_of([body], filmed, hands=joints)
    assert_allclose(features.joints(own := features.hands()), joints, atol=1e-4)
    assert_allclose(own[0, 1, ANGLES][[6, 7]], 0.3, atol=1e-3)
    assert_allclose(features.anchors()[0, :, 0], body[4:6] * (1, 1, not filmed), atol=1e-5)
    inputs = features_of([body], filmed, palms=features.palms(own)).body_inputs()
    assert_allclose(inputs[..., PALM], own[..., :6], atol=1e-5)
    assert inputs[0, :, 21:23].tolist() == [[filmed, 1], [filmed, 0]]


def test_a_rigs_own_pose_is_kept_in_its_features_and_a_lost_hand_is_lost_whole():
    joints, poses = shape_of(np.zeros((1, 2, 5, 4))), np.arange(90.0).reshape(1, 2, 5, 9)
    joints[0, 0] = NAN
    own = features_of([BODY], hands=joints, poses=poses).hands()[0]
    assert np.isnan(own[0]).all()
    assert_allclose(own[1, POSE], poses[0, 1])


@pytest.mark.parametrize(
    ("swing", "filmed", "loops"),
    [
        ([0, 1, 4, 9, 4, 1, 0], False, True),
        ([0, 1, 4, 9, 4, 1, 0], True, False),
        ([0, 1, 4, 9, 1.4, 1.4], False, True),
        ([0, 0, 4, 9, 2.4, 1.4], False, True),
        ([0, 1, 4, 9, 2.7, 1.7], False, False),
        ([0, 0, 4, 9, 0.1, 0.1], False, True),
        ([0, 0, 4, 9, 0.2, 0.2], False, False),
        ([0, 1, 1.8, 1], False, False),
        ([0], False, False),
    ],
)
def test_a_rig_loops_if_it_goes_somewhere_and_ends_within_a_step_of_its_start(swing, filmed, loops):
    bodies = np.tile(BODY, (len(swing), 1, 1))
    bodies[:, 4, 2] = np.divide(swing, 10)
    assert features_of(bodies, filmed).loops() == loops


def test_a_loops_two_ends_meet_half_way():
    assert_allclose(rigged._looped(np.array([0, 5, 4.0]), True), [2, 5, 2])


def echo(**info):
    """A model that gives back its inputs."""
    return SimpleNamespace(info=FingerInfo("", 10, 0, **info), run=lambda inputs, width: inputs)


def test_ticks_count_back_from_the_last_frame_and_take_their_images_along():
    features, images = features_of([BODY] * 8), np.tile(np.arange(8.0)[:, None, None], (1, 2, 512))
    made = guess.guess_hands(features, echo(images=True), images)
    assert made.first == pytest.approx(-2 / 30)
    assert_allclose(made.hands[:, 0, -1], [0, 1, 4, 7], atol=1e-6)
    for own, given, cause in (
        (echo(images=True), None, "--video"),
        (echo(), images, "--video"),
        (echo(windows=True), None, "authors' skeleton"),
    ):
        with pytest.raises(InputError, match=cause):
            guess.guess_hands(features, own, given)


@pytest.mark.parametrize(
    ("info", "sizes"),
    [
        ({"version": 1}, (2, 29, 89)),
        ({}, (2, 29, 114)),
        ({"synergies": {"free": []}, "images": True}, (2, 541, 116)),
        ({"windows": True}, (1, 36, 252)),
        ({"windows": True, "images": True}, (1, 1060, 252)),
    ],
)
def test_each_kind_of_model_has_its_sizes(info, sizes):
    assert echo(**info).info.sizes == sizes


def test_a_model_is_read_again_only_when_its_file_changes(tmp_path):
    (path := tmp_path / "a.onnx").write_bytes(load_finger_model("default").content)
    first = load_finger_model(path)
    assert load_finger_model(path) is load_finger_model(first) is first
    os.utime(path, (1, 1))
    assert load_finger_model(path) is not first


@pytest.mark.parametrize("info", [{"rate": 0.5}, {"rate": 241}, {"reach": -2}, {"reach": 1026}])
def test_a_models_rate_and_reach_have_limits(monkeypatch, info):
    content = load_finger_model("default").content
    monkeypatch.setattr(model, "FingerInfo", lambda **about: FingerInfo(**about | info))
    with pytest.raises(InputError, match="rate or reach"):
        model.FingerModel(content)


def life(liveliness=1, seed=0, hinged=True):
    ways = {"hinged": np.full((1, 5, 9), 0.1), "free": np.full((1, 5, 9), 0.2)}
    return Life(SimpleNamespace(info=echo().info, synergies=ways), liveliness, seed, hinged)


def restless(ticks, spread=0.1, speed=0.5):
    own = np.zeros((ticks, 2, HAND_SIZE), np.float32)
    own[..., UNREST] = np.log([spread, speed])
    return own


def test_fingers_stray_as_far_and_as_fast_as_expected_up_to_a_limit():
    bends = life()(restless(2000))[..., POSE[1, 1]]
    assert bends.std() == pytest.approx(0.85 * 0.1 * 0.1, rel=0.03)
    assert np.diff(bends, axis=0).std() * 10 == pytest.approx(0.5 * 0.1, rel=0.2)
    slow, limit, over = (life()(restless(9, speed=n))[..., POSE] for n in (0.66, 0.68, 9))
    assert_allclose(limit, over, atol=1e-6)
    assert np.abs(slow - over).max() > 1e-4


def test_a_free_rig_strays_in_its_own_ways_and_a_hinged_one_only_on_its_hinges():
    hinged, free = (life(hinged=own)(restless(9))[..., POSE] for own in (True, False))
    assert_allclose(free[..., 6], 2 * hinged[..., 1], atol=1e-7)
    assert not life()(restless(9) + 0.1)[..., POSE[:, 6]].any()
    features = features_of([BODY], hinged=False)
    assert Style(load_finger_model("default")).guesses(features)[1].hands[..., POSE[:, 6]].all()


def test_a_take_is_the_same_in_pieces_and_only_filmed_points_follow_it(monkeypatch):
    monkeypatch.setattr(guess, "_CHUNK_TICKS", 4)
    own = restless(9, spread=1)
    own[..., SHAPE] = 2 * shape_of(np.zeros((5, 4)))[1:].ravel()
    made = guess.Guess(own, 0, 10, True).with_life(life()).hands
    assert_allclose(made[..., POSE], life()(own)[..., POSE], atol=1e-6)
    expected = 2 * shape_of(made[..., ANGLES].reshape(9, 2, 5, 4))[:, :, 1:]
    assert_allclose(made[..., SHAPE], expected.reshape(9, 2, 60), atol=1e-3)
    assert (life()(own)[..., SHAPE] == own[..., SHAPE]).all()
    own[..., ANGLES] = 3  # beyond the limits
    assert (life(0)(own, filmed=True)[..., SHAPE] == own[..., SHAPE]).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"liveliness": -0.1}, "0 to 5"), ({"liveliness": 5.1}, "0 to 5"), ({"seed": 1.5}, "whole")],
)
def test_liveliness_and_seeds_have_limits(options, cause):
    with pytest.raises(InputError, match=cause):
        life(**options)


def test_a_live_hand_is_to_the_scale_of_the_forearms_and_lies_in_its_palms_axes():
    body, palms = BODY.copy(), np.stack([np.full((3, 3), NAN), turn(30, 40, 50)])
    body[4, 0] += 4  # forearms of 7 and 3
    made = fingers.Live().update(body, 0, palms)
    assert_allclose(made.palms[1], palms[1])
    assert np.linalg.det(made.palms[0]) == pytest.approx(-1, abs=1e-4)
    in_palms = (made.joints - body[4:6, None]) @ made.palms
    assert_allclose(in_palms, 0.73 * 5 * shape_of(made.angles), atol=1e-4)


@pytest.fixture
def asked(monkeypatch):
    """The tracks that a live model is given. Its nth answer bends every joint by n tenths."""
    tracks = []

    def answer(features, _):
        tracks.append(features.track)
        return SimpleNamespace(hands=np.full((1, 2, HAND_SIZE), len(tracks) / 10, np.float32))

    monkeypatch.setattr(live, "guess_hands", answer)
    return tracks


def test_live_fingers_ask_at_the_models_rate_and_ease_towards_its_answer(asked):
    info, avatar = load_finger_model("default").info, fingers.Live(liveliness=0)
    times, palms = np.array([0, 0.92, 0.97, 1.5]) / info.rate, np.stack([np.eye(3)] * 2)
    bends = [avatar.update(BODY, time, palms).angles[0, 1, 1] for time in times]
    assert_allclose(asked[-1].times, times[[0, 2]])
    assert_allclose(asked[-1].palms[-1], palms)
    assert not asked[-1].filmed
    assert_allclose(bends, [0.1, *0.2 - 0.1 * np.exp((times[1] - times[1:]) / 0.08)], atol=1e-6)


def test_live_fingers_remember_their_models_reach_until_a_pause_of_a_second_more(asked):
    info, avatar = load_finger_model("default").info, fingers.Live(liveliness=0)
    for time in np.cumsum([0, 1 / info.rate + 0.99, 2 / info.rate + 1.01]):
        bend = avatar.update(BODY, time).angles[0, 1, 1]
    assert [len(track.times) for track in asked] == [1, 2, 1]
    assert bend == pytest.approx(0.3)
    for tick in range(info.reach + 2):
        avatar.update(BODY, time + tick / info.rate)
    assert len(asked[-1].times) == info.reach + 1


def test_only_a_body_takes_fingers_and_only_a_rig_takes_poses_that_start_within_it():
    with pytest.raises(TypeError, match="takes a body"):
        fingers.add("talk.bvh")
    with pytest.raises(InputError, match="poses are for rigs"):
        fingers.fill(
            Landmarks(*landmarks(1).values(), handcue.MediaPipe(4, 3)), poses="left:fist@:"
        )
    late = replace(puppet(arms()), times=9 + np.arange(6) / 30)
    with pytest.raises(InputError, match=r"starts at 0\.3 s"):
        fingers.add(late, poses=["left:fist@0:", "left:fist@0.3:"])


@pytest.mark.parametrize("action", [fingers.add, fingers.fill])
def test_a_given_model_and_images_are_used(action):
    with pytest.raises(InputError, match="--video"):
        action(puppet(arms()), images=np.zeros((6, 2, 512)))
    with pytest.raises(InputError, match="nowhere"):
        action(puppet(arms()), "nowhere.onnx")


def test_what_is_kept_of_several_clips_is_said_by_name():
    body, names = puppet(arms()), ["run", "aim", "idle"]
    with pytest.warns(handcue.InputWarning) as said:
        editing._say_what_is_kept(body, names, [[False] * 2, [False, True], [True] * 2], False)
    assert [re.split("[,;] (?:see|which)", str(own.message))[0] for own in said] == [
        "kept the fingers of 1 of its clips, such as 'idle'",
        "the right hand holds a grip in 'aim'",
    ]
    with pytest.raises(InputError, match="already move"):
        editing._say_what_is_kept(body, names, [[True] * 2] * 3, False)


def test_a_filmed_hand_that_was_seen_is_kept_where_its_arm_is_not():
    arrays = landmarks(2)
    arrays["body"][20:] = arrays["hands"][:50] = arrays["hands"][:, 1] = NAN
    body = Landmarks(*arrays.values(), handcue.MediaPipe(1920, 1080))
    assert editing.hands_seen(body).sum(0).tolist() == [10, 0]
    with pytest.raises(InputError, match="already move"):
        fingers.add(body)
    made = fingers.fill(body).hands
    assert (made[50:, 0] == body.hands[50:, 0]).all()
    assert np.isnan(made[40]).all() and np.isfinite(made[30]).all()


def test_one_hand_that_moves_keeps_both_and_a_pose_goes_over_a_kept_grip():
    with pytest.raises(InputError, match="already move"):
        fingers.add(puppet(hands(), RightRing1=about_z(range(6))))
    with pytest.warns(handcue.InputWarning, match="the left hand holds a grip, which"):
        made = fingers.add(puppet(hands(), LeftRing2=(0, 0, -80)), poses="left:open@0::0.5")
    assert poses_of(made)[:, 0, 3, 2] == pytest.approx((80 + 3) / 2, abs=0.01)


@pytest.mark.parametrize(
    ("action", "given", "made"),
    [
        (fingers.add, [5, 10, 15, 20], [0] * 4),
        (fingers.add, [5, NAN, 5, 5], [0] * 4),
        (fingers.add, [5] * 4, [5] * 4),
        (fingers.fill, [10, NAN, 30, NAN], [10, 20, 30, 30]),
        (fingers.fill, [NAN] * 4, [0] * 4),
    ],
)
def test_a_metacarpal_is_stilled_by_new_fingers_and_bridged_by_filling(action, given, made):
    bones = hands() | chain("Bone", 2) | {"LeftIndex1": ("Bone1", (7, 0, 3))}
    body = puppet(bones, 4, Bone1=about_z(given))
    after = action(body, **{"replace": True} if action is fingers.add else {})
    joint = [joint.name for joint in body.joints].index("Bone1")
    assert_allclose(after.rotations(joint, ALL), [turn(0, 0, n) for n in made], atol=1e-5)


def test_a_gap_joins_a_finger_that_bends_back_and_overshoots_no_limit():
    back, closing = [*[40] * 3, NAN, NAN, *[40] * 3], [-20, -60, -100, NAN, NAN, -100, -60, -20]
    body = puppet(hands(), 8, LeftIndex2=about_z(back), LeftRing2=about_z(closing))
    bends = poses_of(fingers.fill(body))[3:5, 0, [1, 3], 2]
    assert_allclose(bends, [(-40, 105)] * 2, atol=1)


def test_the_new_wrists_of_a_loop_end_as_they_began():
    swing = np.outer([0, 20, 50, 90, 90, 60, 30, 10, 0], (0, -1, 0))
    palms = track_of(fingers.add(puppet(arms(), 9, LeftForeArm=swing), wrists=True)).palms
    assert_allclose(palms[0], palms[-1], atol=1e-4)
    assert np.isfinite(palms).all()


def test_filmed_errors_are_scaled_by_the_shoulders_width_in_the_picture():
    arrays = landmarks(1)
    body = arrays["body"].copy()
    body[:, 0, 2] += 0.1
    tracks = (
        Landmarks(arrays["time"], own, arrays["hands"], handcue.MediaPipe(1920, 1080)).track()
        for own in (arrays["body"], body)
    )
    flat, deep = (measures([own], [own.hands()])["palm_mm"] for own in map(BodyFeatures, tracks))
    np.testing.assert_allclose(flat, deep, atol=0.01)
    bones = np.diff(flat[0, 0, 8:12], axis=0, prepend=0)
    assert np.linalg.norm(bones, axis=1).sum() == pytest.approx(300 * 18 / 34, rel=0.02)
