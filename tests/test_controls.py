"""The pointer, the press, waking and pointing, on the synthetic hand."""

import itertools
from dataclasses import astuple, replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import CAMERA, SCRIPT, assert_same_events, started, stream

import handcue
from handcue.gestures.controls import UNREAD_FRAMES
from handcue.gestures.event_filter import EventFilter
from handcue.gestures.model import load_model
from handcue.gestures.selection import select
from handcue.hand.palm import palm_centre
from handcue.hand.synthetic import perform
from handcue.hand.trackers import TRACKERS, Camera, resolve_tracker, to_canonical

FPS = 30
EVERY_TRACKER = [*TRACKERS, CAMERA, handcue.MediaPipe(480, 640), handcue.AppleVision(640, 480)]


def pose(label):
    act = perform([label], variety=0)
    joints = to_canonical(
        act.recording.between(act.spans[0].end - 0.3, 99).joints[0], TRACKERS["webxr"]
    )
    return joints - palm_centre(joints)


OPEN, SHUT, FIST = map(pose, ("open_palm", "ok", "fist"))
MIRROR = (-1, 1, 1)


def held(joints, seconds=0.5, to=(0, 0), start=(0, 0), turn=0):
    """Eased from one place to another, in metres right and up, and turned clockwise."""
    done = (1 - np.cos(np.linspace(0, np.pi, round(seconds * FPS))))[:, None] / 2
    turned = joints @ Rotation.from_euler("z", -turn * done).as_matrix().mT
    return turned + np.pad(start + done * np.subtract(to, start), ((0, 0), (0, 1)))[:, None]


def take_of(*parts, tracker="webxr", hand="right", noise=2e-4):
    """For a camera, a metre is a picture's width."""
    tracker, joints = resolve_tracker(tracker), np.concatenate(parts)
    joints = np.random.default_rng(0).normal(joints, noise) @ np.linalg.inv(tracker.axes)
    tracked = np.repeat(joints[:, :1], tracker.joint_count, axis=1)
    tracked[:, tracker.canonical_joints] = joints
    tracked += (0.5, 0.5, 0) if isinstance(tracker, Camera) else (0.3, 1.2, -0.4)
    facing = np.tile(np.array([0, 0, -1]) @ np.linalg.inv(tracker.axes), (len(joints), 1))
    return handcue.Recording(tracked, np.arange(len(joints)) / FPS, tracker, hand, facing)


def read(take, recognizer=None):
    recognizer, controls = recognizer or handcue.Recognizer(tracker=take.tracker), []
    for frame in zip(take.joints, take.times, take.hand, take.facing, strict=True):
        recognizer.update(*frame)
        controls.append(recognizer.controls(frame[2]))
    return controls


@pytest.mark.parametrize("hand", ["left", "right"])
@pytest.mark.parametrize("tracker", EVERY_TRACKER, ids=str)
def test_right_down_and_clockwise_are_the_users(tracker, hand):
    opened, shut = (joints * (MIRROR if hand == "left" else 1) for joints in (OPEN, SHUT))
    moved = held(shut, 1, (0.08, -0.04), turn=0.6)
    parts = held(opened), held(shut), moved, moved[-1:].repeat(40, 0)
    controls = read(take_of(*parts, tracker=tracker, hand=hand))
    first, pressed, last = controls[14], controls[29], controls[-1]
    assert (first.pressed, first.pinch, first.drag, first.twist) == (False, 0, (0, 0), 0)
    assert first.pointer == pytest.approx((0.5, 0.5), abs=0.03)
    assert (pressed.pressed, pressed.pinch) == (True, 1)
    assert pressed.pointer == pytest.approx(first.pointer, abs=0.003)
    assert last.drag == pytest.approx((0.2, 0.16), rel=0.2)
    assert last.pointer == pytest.approx(np.add(first.pointer, last.drag), abs=0.005)
    assert last.twist == pytest.approx(0.6, abs=0.08)


def test_a_headsets_user_may_face_any_way():
    take = take_of(held(OPEN), held(OPEN, 1, (0.1, 0)))
    about = Rotation.from_euler("y", 2).as_matrix()
    turned = handcue.Recording(take.joints @ about, take.times, "webxr", facing=take.facing @ about)
    assert read(turned)[-1].pointer == pytest.approx(read(take)[-1].pointer, abs=1e-3)


@pytest.mark.parametrize("size", [0.25, 1, 2.5])
def test_a_near_or_far_hand_reaches_both_edges_inside_the_picture(size):
    reach = min(0.25 * size, 0.37)
    out, back = held(OPEN * size, 1, (reach, 0)), held(OPEN * size, 2, (-reach, 0), (reach, 0))
    across = [controls.pointer[0] for controls in read(take_of(out, back, tracker=CAMERA))]
    assert (max(across), across[-1]) == pytest.approx((1, 0), abs=0.01)


def test_a_camera_starts_the_pointer_where_the_hand_is():
    controls = read(take_of(held(OPEN, start=(-0.2, 0.1), to=(-0.2, 0.1)), tracker=CAMERA))
    assert controls[0].pointer == pytest.approx((0.21, 0.25), abs=0.01)


def test_the_pointer_is_steady_at_rest_and_prompt_on_the_move():
    still = [controls.pointer for controls in read(take_of(held(OPEN, 3), noise=1e-3))]
    assert 1920 * np.std(still[30:], axis=0).max() < 1  # unsmoothed, it is over 2
    path = held(OPEN, 0.7, (0.18, 0))
    across = [controls.pointer[0] for controls in read(take_of(path))]
    halfway = np.interp(0.5 + 0.09 / 0.4, across, np.arange(len(path)) / FPS)
    assert 0 < halfway - (len(path) - 1) / FPS / 2 < 0.06


@pytest.mark.parametrize("tracker", ["webxr", CAMERA])
def test_a_press_lasts_as_long_as_the_fingers_touch(tracker):
    drags = [held(SHUT, 1, (x, 0), (-x, 0)) for x in (0.1, -0.1) * 5]
    drags[2][9], drags[4][3:9] = OPEN, np.nan  # one bad frame, and a short dropout
    there = (-0.1, 0)
    parts = held(OPEN, 1, there, there), held(SHUT, 0.5, there, there), *drags
    take = take_of(*parts, held(OPEN, 1, there, there), tracker=tracker)
    press, release = events = handcue.detect(take, only="press")
    assert (press.label, press.time, release.time) == (
        "press",
        *[pytest.approx(t, abs=0.07) for t in (1, 11.5)],
    )
    assert_same_events(stream(take, only="press"), events)
    assert "press" not in started(handcue.detect(take))


@pytest.mark.parametrize("tracker", ["webxr", CAMERA])
def test_a_fist_is_no_press_and_ends_one(tracker):
    controls = read(take_of(held(FIST), held(SHUT), held(FIST), tracker=tracker))
    assert [controls[n].pressed for n in (14, 29, 44)] == [False, True, False]
    assert controls[14].pinch < 0.3


def test_fingers_that_part_a_little_stay_pressed_and_do_not_press():
    ajar = SHUT.copy()
    away = SHUT[3] - SHUT[8]
    ajar[4] = SHUT[8] + 0.03 * away / np.linalg.norm(away)
    controls = read(take_of(held(ajar), held(SHUT), held(ajar)))
    assert [controls[n].pressed for n in (14, 29, 44)] == [False, True, True]
    assert 0.6 < controls[14].pinch < 1


@pytest.mark.parametrize(
    ("gaps", "pressed"),
    [((0.03, 0.07), [True, False]), ((0.07, 0.01), [True, True]), ((0.07, 0.07), [True, False])],
)
def test_one_stray_frame_does_not_release_but_fingers_seen_to_part_do_at_once(gaps, pressed):
    frames, away = np.stack([SHUT, SHUT]), SHUT[3] - SHUT[8]
    frames[:, 4] = SHUT[8] + np.outer(gaps, away / np.linalg.norm(away))
    assert [c.pressed for c in read(take_of(held(SHUT), frames))[-2:]] == pressed


def test_a_lost_hand_has_no_controls_and_lets_go():
    recognizer = handcue.Recognizer(only="press")
    assert recognizer.controls() is None
    read(take_of(held(SHUT)), recognizer)
    assert recognizer.confidences() == {"press": 1}
    (release,) = recognizer.update(None, 2)
    assert (release.phase, release.end, recognizer.controls()) == ("end", 14 / FPS, None)
    assert recognizer.flush() == []
    read(take_of(held(SHUT)), recognizer)
    assert [event.phase for event in recognizer.flush()] == ["end"]
    with pytest.raises(handcue.InputError, match="hand must be"):
        recognizer.controls("middle")


def test_a_hand_that_comes_back_remembers_no_press():
    gone, elsewhere = np.full((FPS, *SHUT.shape), np.nan), (0.15, 0)
    back = read(take_of(held(SHUT), gone, held(SHUT, 0.5, elsewhere, elsewhere)))[45:]
    assert back[-1].pressed
    assert back[-1].drag == pytest.approx((0, 0), abs=0.01)
    assert back[0].pointer == pytest.approx(back[-1].pointer, abs=0.01)


@pytest.mark.parametrize("tracker", ["webxr", handcue.MediaPipe(1280, 720)])
def test_two_pressing_hands_scale_twist_and_drag(tracker):
    ends = {"right": ((0.1, 0), (0.16, -0.16)), "left": ((-0.1, 0), (-0.16, 0.08))}
    recognizer, seen, takes = handcue.Recognizer(tracker=tracker), [], []
    for hand, (start, end) in ends.items():
        opened, shut = (joints * (MIRROR if hand == "left" else 1) for joints in (OPEN, SHUT))
        parts = [
            held(shut if hand == "left" else opened, 1, start, start),
            held(shut, 1, start, start),
        ]
        parts += held(shut, 1, end, start), held(shut, 1, end, end), held(opened, 1, end, end)
        takes.append(take_of(*parts, tracker=tracker, hand=hand))
    for row in range(len(takes[0])):
        for take in takes:
            read(take.select(slice(row, row + 1)), recognizer)
        seen.append(recognizer.controls("both"))
    assert seen[29] is seen[-1] is None
    assert np.hstack(astuple(seen[59])) == pytest.approx((1, 0, 0, 0), abs=0.01)
    assert np.hstack(astuple(seen[119])) == pytest.approx((2, 0, 0.16, 0.64), abs=0.04)


def test_reading_changes_nothing_and_unread_frames_are_limited():
    take = perform([*SCRIPT, "ok"]).recording
    take = take.between(0, take.duration - 1.2)
    eager, late = handcue.Recognizer(), handcue.Recognizer()
    for frame in zip(take.joints, take.times, strict=True):
        assert eager.update(*frame) == late.update(*frame)
        eager.controls()
    assert late.controls() == eager.controls() == late.controls()
    assert late.controls().pressed
    for row in range(2 * UNREAD_FRAMES):
        late.update(take.joints[-1] + 1e-4 * (row % 2), 99 + row / 1000)
    assert late.controls().pressed


def test_pointing_silences_the_movements_of_a_hand_that_points_or_presses():
    take = perform(
        ["deny", None, "swipe_left", None, "pinch", None, "two", None, "wave"], variety=0
    )
    assert started(handcue.detect(take.recording)) == [span.label for span in take.spans]
    events = handcue.detect(take.recording, pointing=True)
    assert [event.label for event in events] == ["swipe_left"] * 2 + ["two"] * 2 + ["wave"] * 2
    assert_same_events(stream(take.recording, pointing=True), events)


def woken(*steps, **options):
    """A step is a label, or the seconds for which the hand rests, or if negative is gone."""
    parts, resting = [], None
    for step in steps:
        if isinstance(step, str):
            parts.append(perform([step], variety=0).recording.joints)
            resting = parts[-1][-1]
        else:
            parts.append(
                np.random.default_rng(0).normal(resting, 2e-4, (abs(step) * FPS, 25, 3))
                * (step > 0)
            )
    joints = np.concatenate(parts)
    return started(
        stream(handcue.Recording(joints, np.arange(len(joints)) / FPS, "webxr"), **options)
    )


def test_nothing_fires_until_it_is_woken_and_it_sleeps_again():
    assert woken("wave", "open_palm", "wave", "two", wake="open_palm") == ["wave", "two"]
    for pause, fires in ((6, True), (11, False), (-2, True), (-5, False)):
        assert woken("open_palm", pause, "wave", wake="open_palm") == ["wave"] * fires
    assert woken("open_palm", 6, "wave", 6, "two", wake="open_palm") == ["wave", "two"]
    assert woken("two", "two", wake="two") == ["two"]
    assert woken("open_palm", "deny", wake="open_palm") == ["deny"]  # since it is not `pointing`
    assert woken("ok", "open_palm", "ok", wake="open_palm", only="press") == ["press"]


def test_the_hold_that_wakes_is_no_other_pose():
    gestures = handcue.teach({"peace": perform(["two"], variety=0).recording})
    for wake, other in itertools.permutations(["two", "peace"]):
        assert woken("two", gestures=gestures, only=other) == [other]
        assert woken("two", gestures=gestures, only=other, wake=wake) == []


def test_the_app_can_ask_whether_it_is_awake():
    recognizer = handcue.Recognizer(wake="open_palm")
    assert handcue.Recognizer().awake and not recognizer.awake
    read(take_of(held(OPEN, 1.5), hand="right"), recognizer)
    assert recognizer.awake and "open_palm" not in {*recognizer.labels, *recognizer.confidences()}
    assert recognizer.flush() == [] and not recognizer.awake
    with pytest.raises(handcue.InputError, match="no gesture 'palm'"):
        handcue.Recognizer(wake="palm")


def test_a_taught_gesture_can_wake_and_may_be_called_press():
    examples = [perform(["two"], seed=seed, variety=0).recording for seed in range(3)]
    gestures = handcue.teach({"press": examples})
    assert woken("ok", "two", gestures=gestures, only="press") == ["press"]
    assert woken("wave", "two", "wave", gestures=gestures, wake="press") == ["wave"]


def test_a_hand_that_steers_keeps_it_awake():
    parts = held(OPEN, 1.5), held(pose("point"), 12)
    recognizer = handcue.Recognizer(wake="open_palm")
    read(take_of(*parts), recognizer)
    assert recognizer.awake


def test_after_recentring_the_pointer_follows_the_new_heading_at_once():
    take = take_of(held(OPEN, 2), held(OPEN, 0.3, (0.1, 0)))
    after = np.where(take.times[:, None] >= 2, (-1, 1, -1), 1)
    turned = replace(take, joints=take.joints * after[:, None], facing=take.facing * after)
    assert read(turned)[-1].pointer == pytest.approx(read(take)[-1].pointer, abs=0.03)


def test_a_filmed_hand_that_hangs_down_does_not_press():
    hanging = SHUT @ Rotation.align_vectors((0, -1, 0), SHUT[9] - SHUT[0])[0].as_matrix().T
    pressed = [read(take_of(held(own), tracker=CAMERA))[-1].pressed for own in (SHUT, hanging)]
    assert pressed == [True, False]


def test_waking_again_is_no_event_and_holds_no_pose_back():
    assert woken("open_palm", "open_palm", "two", wake="open_palm") == ["two"]
    assert woken("two", "two", "two", wake="two") == ["two", "two"]


def test_a_press_can_be_switched_on_in_mid_stream():
    recognizer = handcue.Recognizer()
    recognizer.change_gestures(handcue.Gestures(), only=["press"])
    take = take_of(held(SHUT))
    frames = zip(take.joints, take.times, strict=True)
    assert started(e for frame in frames for e in recognizer.update(*frame)) == ["press"]


def test_a_movement_passes_or_not_by_how_its_own_hand_stands_when_it_starts():
    passed = EventFilter(select(load_model("default"), handcue.Gestures(), None, 0.5, None, True))
    steering = handcue.Controls((0, 0), 0, False, (0, 0), 0, True)
    start, end = (handcue.Event("deny", phase, "left", 0, None, 1, 1) for phase in ("start", "end"))
    assert passed.step(1, [start], {"left": steering}) == passed.step(2, [end], {}) == []
    assert passed.step(3, [start], {"right": steering}) == [start]
    assert passed.step(4, [end], {"left": steering}) == [end]


def test_a_swipe_out_of_view_by_a_pointing_hand_is_silenced_too():
    finger, gone = pose("point"), np.full((FPS, 21, 3), np.nan)
    take = take_of(held(finger, 1.5), held(finger, 0.5, (-0.4, 0))[:12], gone)
    start, _ = handcue.detect(take, sensitivity=1)
    assert (start.label, start.time > 2) == ("swipe_left", True)
    assert handcue.detect(take, sensitivity=1, pointing=True) == []


def test_a_held_gesture_keeps_it_awake_and_an_open_one_still_ends_after_it_sleeps():
    recognizer = handcue.Recognizer(wake="open_palm")
    read(take_of(held(OPEN, 1.5), held(pose("two"), 12)), recognizer)
    assert recognizer.awake
    assert [(e.label, e.phase) for e in recognizer.update(None, 30)] == [("two", "end")]
    assert not recognizer.awake


def test_a_press_ends_when_the_other_hand_shows_that_its_own_has_gone():
    recognizer = handcue.Recognizer(only="press")
    read(take_of(held(SHUT)), recognizer)
    events = [e for time in np.arange(0.5, 1.2, 0.1) for e in recognizer.update(None, time, "left")]
    assert [(e.hand, e.phase, e.end) for e in events] == [("right", "end", 14 / FPS)]
    assert recognizer.controls() is None


def test_a_press_is_sure_and_lasts_from_its_first_frame_to_its_release():
    take = take_of(held(OPEN), held(SHUT), held(OPEN), held(SHUT), hand="right")
    press, release, again, flushed = handcue.detect(take, only="press")
    assert astuple(press) == ("press", "start", "right", press.time, None, press.time, 1)
    assert (release.start, release.end) == (press.time, release.time)
    assert (flushed.start, flushed.end, flushed.time) == (again.time, 59 / FPS, 59 / FPS)
    assert handcue.detect(take, only="two", pointing=True) == []


def test_a_pair_ends_when_one_hand_is_lost_and_a_hand_may_be_named_in_capitals():
    recognizer = handcue.Recognizer()
    read(take_of(held(SHUT, 0.5, (0.1, 0), (0.1, 0))), recognizer)
    read(take_of(held(SHUT * MIRROR), hand="left"), recognizer)
    assert recognizer.controls("Both").scale == pytest.approx(1, abs=0.05)
    assert recognizer.confidences("Left") == recognizer.confidences("left") != {}
    recognizer.update(None, 0.7, "left")
    recognizer.update(take_of(held(SHUT, 0.5, (0.1, 0), (0.1, 0))).joints[0], 0.7)
    recognizer.update(None, 1, "left")
    assert (recognizer.controls("Right").pressed, recognizer.controls("both")) == (True, None)


@pytest.mark.parametrize(
    ("label", "began", "passes"), [("two", 1.25, False), ("two", 1.35, True), ("wave", 0.5, True)]
)
def test_only_a_pose_that_began_about_when_it_woke_is_held_back(label, began, passes):
    passed = EventFilter(select(load_model("default"), handcue.Gestures(), None, 0.5, "open_palm"))
    assert passed.step(1, [handcue.Event("open_palm", "start", "left", 0, None, 1, 1)], {}) == []
    event = handcue.Event(label, "start", "left", began, None, 2, 1)
    assert passed.step(2, [event], {}) == [event] * passes


@pytest.mark.parametrize(("label", "awake"), [("open_palm", True), ("fist", False)])
def test_holding_the_waking_pose_keeps_it_awake_and_one_that_is_held_back_does_not(label, awake):
    passed = EventFilter(select(load_model("default"), handcue.Gestures(), None, 0.5, "open_palm"))
    hands = {"left": handcue.Controls((0, 0), 0, False, (0, 0), 0, False)}
    phases = ("open_palm", "start"), ("open_palm", "end"), (label, "start")
    passed.step(1, [handcue.Event(*own, "left", 0, None, 1, 1) for own in phases], hands)
    for time in range(2, 13):
        passed.step(time, [], hands)
    assert passed.awake == awake
