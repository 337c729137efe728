"""Which tracker a file is taken for, and what is refused as no hand."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from specimens import npy
from support import (
    CAMERA,
    assert_same,
    csv_text,
    left_handed,
    named_text,
    parse,
    started,
    tasks_text,
)

import handcue
from handcue import InputError, InputWarning
from handcue.formats.hands.tracker_file import described, description
from handcue.hand.synthetic import perform
from handcue.hand.trackers import TRACKERS, to_canonical

SCRIPT = ["swipe_left", "ok"]
pytestmark = pytest.mark.filterwarnings("error::handcue.InputWarning")


def take(tracker):
    return perform(SCRIPT, tracker, fps=15).recording


def digits(thumb, finger, fingers="Index Middle Ring Little", join="{}{}"):
    parts = [("Thumb", thumb), *((name, finger) for name in fingers.split())]
    return [join.format(name, part) for name, own in parts for part in own.split()]


# As each vendor's own documents or headers spell and order them.
UNITY = digits("Metacarpal Proximal Distal Tip", "Metacarpal Proximal Intermediate Distal Tip")
OPENXR = [re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).upper() for name in ("Palm", "Wrist", *UNITY)]
OVR = "WristRoot ForearmStub Thumb0 Thumb1 Thumb2 Thumb3 Index1 Index2 Index3 Middle1 Middle2 "
OVR += "Middle3 Ring1 Ring2 Ring3 Pinky0 Pinky1 Pinky2 Pinky3 ThumbTip IndexTip MiddleTip RingTip "
APPLE = "Knuckle IntermediateBase IntermediateTip Tip"
WEBXR = digits(
    "metacarpal phalanx-proximal phalanx-distal tip",
    "metacarpal phalanx-proximal phalanx-intermediate phalanx-distal tip",
    "index-finger middle-finger ring-finger pinky-finger",
    "{}-{}",
)
VISIONOS = digits(APPLE, f"Metacarpal {APPLE}", "indexFinger middleFinger ringFinger littleFinger")
NAMES = {
    "webxr": ["wrist", *WEBXR],
    "openxr": [f"XR_HAND_JOINT_{name}_EXT" for name in OPENXR],
    "mrtk": ["Wrist", "Palm", *UNITY],
    "mrtk3": ["Palm", "Wrist", *UNITY],
    "meta-xr": [f"XRHand_{name}" for name in ("Palm", "Wrist", *UNITY)],
    "meta-ovr": [f"Hand_{name}" for name in (*OVR.split(), "PinkyTip")],
    "visionos": ["wrist", *VISIONOS, "forearmWrist", "forearmArm"],
}


@pytest.mark.parametrize("hand", [True, False])
@pytest.mark.parametrize("tracker", NAMES)
def test_names_decide_the_tracker(tracker, hand):
    assert_same(parse(named_text(take(tracker), NAMES[tracker], hand)), take(tracker))


def test_metas_bones_are_put_in_order():
    tips = np.take(NAMES["meta-ovr"], TRACKERS["meta-ovr"].canonical_joints[4::4])
    assert [name[5:-3] for name in tips] == ["Thumb", "Index", "Middle", "Ring", "Pinky"]


def test_a_palm_may_be_missing_but_a_fingertip_may_not():
    header, *rows = named_text(take("mrtk"), NAMES["mrtk"], hand=False).splitlines()

    def without(name):
        kept = [name not in column for column in header.split(",")]
        return "\n".join(",".join(np.array(row.split(","))[kept]) for row in (header, *rows))

    assert started(handcue.detect(parse(without("Palm")))) == SCRIPT
    with pytest.raises(InputError, match="lack ring_tip"):
        parse(without("RingTip"))


def test_names_that_two_spaces_share_are_settled_by_the_hand_or_asked_about():
    assert parse(named_text(take("openxr"), OPENXR)).tracker.name == "openxr"
    assert parse(named_text(take("mrtk3"), OPENXR)).tracker.axes == TRACKERS["mrtk3"].axes
    with pytest.raises(InputError, match=r"could be .*openxr.*: give --tracker"):
        parse(named_text(take("openxr"), OPENXR, hand=False))


def test_names_give_the_order_even_when_the_tracker_is_stated():
    found = parse(named_text(take("mrtk3"), NAMES["mrtk3"]), tracker="mrtk")
    expected = to_canonical(take("mrtk3").joints, TRACKERS["mrtk3"])
    np.testing.assert_allclose(to_canonical(found.joints, found.tracker), expected, atol=1e-4)


def test_a_point_that_is_not_read_is_named():
    text = named_text(take("webxr"), NAMES["webxr"]).replace(
        "hand,", "hand,Elbow_x,Elbow_y,Elbow_z,"
    )
    with pytest.warns(InputWarning, match="not read: Elbow_x"):
        assert_same(parse(text.replace("right,", "right,1,2,3,")), take("webxr"))


@pytest.mark.parametrize(
    ("tracker", "point"),
    # 10 cm to the right, 20 cm up and 30 cm ahead. The sensor looks along its own y.
    [
        ("leap", (100, 200, -300)),
        ("leap-hmd", (-100, 300, -200)),
        ("leap-screentop", (-100, -200, -300)),
    ],
)
def test_a_leaps_axes_follow_its_mounting(tracker, point):
    found = to_canonical(np.tile(point, (21, 1)), TRACKERS[tracker])[0]
    np.testing.assert_allclose(found, (0.1, 0.2, -0.3))


def test_apple_vision_is_told_by_its_names_and_has_y_up():
    filmed = take(CAMERA)
    upright = replace(filmed, joints=filmed.joints * (1, -1, 0) + (0, 1, 0))
    text = named_text(upright, ["wrist", *digits("CMC MP IP Tip", "MCP PIP DIP Tip")])
    found = parse(re.sub(r",\w+_z|,-?0\.00000(?=,|\n)", "", text), tracker=CAMERA)
    assert found.tracker == handcue.AppleVision(1280, 720, mirrored=True)
    assert started(handcue.detect(found)) == SCRIPT


def test_a_described_tracker_is_read_used_and_saved(cli, tmp_path):
    sensors = [f"S{number}" for number in "abcdefghijklmnopqrstu"]
    axes = {"right": "y", "up": "z", "ahead": "x"}
    about = {"joints": sensors[::-1], "hand": sensors, "unit": "cm", "axes": axes, "worn": True}
    (file := tmp_path / "glove.json").write_text(json.dumps(about))
    plain = take("leap")
    joints = plain.joints[..., [2, 0, 1]] * (-0.1, 0.1, 0.1)
    (tmp_path / "a.csv").write_text(named_text(replace(plain, joints=joints), sensors))
    cli("convert", tmp_path / "a.csv", "--tracker", file, "-o", tmp_path / "a.hands")
    saved = handcue.read(tmp_path / "a.hands")
    assert saved.tracker == handcue.Recognizer(tracker=file).tracker
    np.testing.assert_allclose(
        to_canonical(saved.joints, saved.tracker), plain.joints / 1000, atol=1e-6
    )
    file.write_text(json.dumps(about | {"axes": {"right": "x", "up": "x", "ahead": "z"}}))
    assert (
        'glove.json: "axes"' in cli("detect", tmp_path / "a.csv", "--tracker", file, status=1).err
    )


def test_a_file_cannot_name_a_tracker_file():
    with pytest.raises(InputError, match="unknown tracker"):
        parse(
            json.dumps({"tracker": "a.json", "time": 0, "joints": take("webxr").joints[0].tolist()})
        )


def as_json(tracker):
    return json.loads(json.dumps(description(tracker)))


def changed(tracker, change):
    return csv_text(replace(take(tracker), joints=change(take(tracker).joints)))


@pytest.mark.parametrize(
    ("text", "tracker", "cause"),
    [
        (changed(CAMERA, lambda j: j.mT.reshape(j.shape)), CAMERA, "no hand's proportions"),
        (changed("webxr", lambda j: j[:, ::-1]), "webxr", "no hand's proportions"),
        (changed("webxr", lambda j: j * 1000), None, "the palm is .. m long"),
        (changed("leap", lambda j: j / 1000), "leap", "the unit is wrong"),
        (changed("webxr", lambda j: j * (1, 1, -1)), None, "mirror image"),
        (csv_text(take("mrtk3")), "mrtk", "the wrist and the palm are swapped|proportions"),
        (changed(CAMERA, lambda j: j - j[:, 9:10]), CAMERA, "centred on the hand"),
        (changed(CAMERA, lambda j: j * 5000), CAMERA, "outside a picture of 1280x720"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
@pytest.mark.filterwarnings("ignore::handcue.InputWarning")
def test_what_is_no_hand_is_refused_by_cause(text, tracker, cause):
    with pytest.raises(InputError, match=cause):
        parse(text, tracker=tracker)


def test_a_stated_tracker_that_mirrors_the_hand_is_pointed_out():
    with pytest.warns(InputWarning, match="read as openxr, each hand is the mirror image"):
        parse(csv_text(take("mrtk3")), tracker="openxr")


FILMED = take(CAMERA)
FLAT = FILMED.joints.reshape(len(FILMED), -1)


def holistic(*widths):
    """The right hand comes last, after the lost left one."""
    return npy(np.hstack([np.full((len(FLAT), sum(widths)), 0.5), FLAT * 0, FLAT]))


AS_SAVED = {
    "pixels": changed(CAMERA, lambda j: j * (1280, 720, 1280)),
    "pixels with depth as it was": changed(CAMERA, lambda j: j * (1280, 720, 1)),
    "two hands": holistic(),
    "pose and hands": holistic(33 * 4),
    "pose, face and hands": holistic(33 * 4, 468 * 3),
    "a visibility for each joint": npy(np.pad(FILMED.joints, ((0, 0), (0, 0), (0, 1)))),
    "tasks, JavaScript": tasks_text(FILMED),
    "tasks, Python": tasks_text(FILMED, "hand_landmarks", label=lambda n: [{"category_name": n}]),
    "legacy": tasks_text(FILMED, "multiHandLandmarks", "multiHandedness", lambda n: {"label": n}),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_mediapipe_as_people_save_it(form):
    assert_same(parse(AS_SAVED[form], tracker=CAMERA, fps=15), FILMED)


def test_holistic_with_the_face_first():
    face, pose = (
        np.full((len(FLAT), 468, 3), 0.5),
        np.random.default_rng(0).random((len(FLAT), 33, 3)),
    )
    left = left_handed(FILMED, 1)
    array = np.concatenate([face, left.joints, pose, FILMED.joints * np.nan], axis=1)
    assert_same(parse(npy(array), tracker=CAMERA, fps=15), left)


def test_landmarks_without_depth():
    expected = replace(FILMED, joints=FILMED.joints * (1, 1, 0))
    assert_same(parse(npy(FILMED.joints[..., :2]), tracker=CAMERA, fps=15), expected)
    with pytest.raises(InputError, match="no z"):
        parse(npy(FILMED.joints[..., :2]), tracker="leap", fps=15)


@pytest.mark.parametrize(
    ("unit", "metres"), [("M", 1), ("cm", 0.01), ("mm", 0.001), ("in", 0.0254)]
)
def test_a_description_takes_known_names_in_any_order_and_is_saved_as_it_was(unit, metres):
    axes = {"right": "-z", "up": "x", "ahead": "+Y"}
    tracker = described({"joints": NAMES["webxr"][::-1], "unit": unit, "axes": axes})
    assert tracker.canonical_joints == tuple(24 - n for n in TRACKERS["webxr"].canonical_joints)
    point = to_canonical(np.tile((1, 2, 3), (25, 1)), tracker)[0]
    np.testing.assert_allclose(point, metres * np.array([-3, 1, -2]))
    assert not tracker.worn and described(as_json(tracker)) == tracker


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"joints": ["a"] * 21}, "each joint once"),
        ({"unit": "ft"}, '"unit" must be'),
        ({"worn": "yes"}, "true or false"),
        ({"hand": ["wrist"] * 20}, "must pick 21"),
        ({"scale": 2}, "has no 'scale'"),
    ],
)
def test_a_bad_description_names_its_field(change, cause):
    with pytest.raises(InputError, match=cause):
        described(as_json(TRACKERS["webxr"]) | change)
