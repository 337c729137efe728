"""The recognizer's promises, on the synthetic hand. Nothing here measures accuracy."""

import gc
import subprocess
import sys
import tracemalloc
import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CAMERA, LABELS, SCRIPT, assert_same_events, left_handed, started, stream

import handcue
from handcue import InputError, Recognizer, Recording, detect
from handcue.gestures.decoding import BatchDecoder
from handcue.gestures.model import BUNDLED, load_model, mirrored_label
from handcue.gestures.motion import motion_runs, preprocessed
from handcue.hand.motion import VELOCITY
from handcue.hand.rotation import from_rotation_vectors
from handcue.hand.synthetic import GESTURES, perform
from handcue.hand.trackers import TRACKERS


@pytest.fixture(scope="module")
def take():
    return perform(SCRIPT).recording


@pytest.mark.parametrize("model", BUNDLED)
def test_every_bundled_model_agrees_with_itself_across_chunks(model):
    recording = perform(SCRIPT * 2, fps=90).recording
    events = detect(recording, model)
    assert len(events) >= 12
    assert_same_events(stream(recording, model=model), events)


@pytest.mark.parametrize("tracker", [*TRACKERS, CAMERA, handcue.MediaPipe(720, 1280)])
def test_every_tracker_gives_the_gestures(tracker):
    assert started(detect(perform(SCRIPT, tracker).recording)) == LABELS


@pytest.mark.parametrize("fps", [12, 15, 24, 72, 120])
def test_every_rate_gives_the_gestures(fps):
    assert started(detect(perform(SCRIPT, fps=fps).recording)) == LABELS


@pytest.mark.parametrize("label", GESTURES)
def test_every_label_can_fire(label):
    assert started(detect(perform([None, label]).recording, only=[label])) == [label]


def test_optional_labels_fire_only_when_named():
    recording = perform([None, "point", None, "open_palm"]).recording
    assert detect(recording) == []
    assert started(detect(recording, only=["point"])) == ["point"]


def test_a_mirrored_stream_is_the_left_hand_swiping_the_other_way(take):
    left = detect(left_handed(take))
    expected = [replace(e, hand="left", label=mirrored_label(e.label)) for e in detect(take)]
    assert "swipe_right" in started(left)
    assert_same_events(left, expected)


@pytest.mark.parametrize(
    ("label", "twin"),
    [
        ("LEFT", "RIGHT"),
        ("turn right", "turn left"),
        ("SwipeLeft", "SwipeRight"),
        ("upright", "upright"),
    ],
)
def test_mirrored_labels(label, twin):
    assert mirrored_label(label) == twin


@pytest.mark.parametrize("facing", [None, (0, -0.3, -1)])
@given(angle=st.floats(-np.pi, np.pi))
def test_place_and_heading_do_not_matter(take, facing, angle):
    matrix = from_rotation_vectors(np.array([0, angle, 0])).T
    ahead = facing and np.tile(facing, (len(take), 1))
    moved = replace(
        take, joints=take.joints @ matrix + (40, -1, 7), facing=facing and ahead @ matrix
    )
    assert_same_events(detect(moved), detect(replace(take, facing=ahead)))


def test_facing_decides_what_is_left(take):
    backwards = replace(take, facing=np.tile((0, 0, 1), (len(take), 1)))
    assert "swipe_left" not in started(stream(backwards))


def test_distance_from_the_camera_does_not_matter():
    near = perform(SCRIPT, CAMERA).recording
    assert_same_events(detect(replace(near, joints=near.joints / 6 + 0.3)), detect(near))


@pytest.fixture(scope="module")
def held():
    act = perform(["two"])
    return act.recording.between(act.spans[0].start + 0.2, act.spans[0].end).joints[0]


def hold(recognizer, joints, start, end):
    return [e for time in np.arange(start, end, 1 / 30) for e in recognizer.update(joints, time)]


@pytest.mark.parametrize("lost", [None, np.nan, 0.0, np.inf, "gap"])
@pytest.mark.parametrize(("seconds", "gestures"), [(0.25, 1), (1.0, 2)])
@pytest.mark.filterwarnings("ignore:invalid value")
def test_short_dropouts_are_bridged_and_long_ones_close(held, lost, seconds, gestures):
    recognizer = Recognizer()
    events = hold(recognizer, held, 0, 1.5)
    if lost != "gap":
        events += hold(
            recognizer, None if lost is None else np.full_like(held, lost), 1.5, 1.5 + seconds
        )
    events += hold(recognizer, held, 1.51 + seconds, 4) + recognizer.flush()
    assert [(e.label, e.phase) for e in events] == [("two", "start"), ("two", "end")] * gestures
    assert gestures == 1 or events[1].end <= 1.5


def test_a_pose_held_for_a_minute_is_one_gesture(held):
    recognizer = Recognizer()
    start, end = hold(recognizer, held, 0, 60) + recognizer.flush()
    assert start.time < 0.8
    assert end.end > 59.8
    assert recognizer.flush() == []


def test_a_frozen_hand_is_a_lost_one_until_it_moves_again():
    act = perform(["ok"])
    first = act.recording.between(0, freeze := act.spans[0].start + 1)
    rows = np.r_[np.arange(len(first)), [len(first) - 1] * 300, np.arange(len(first))]
    take = Recording(first.joints[rows], np.arange(len(rows)) / 30, "webxr")
    _, end, again, _ = events = stream(take)
    assert_same_events(events, detect(take))
    assert freeze - 0.3 < end.end <= freeze < end.time < freeze + 0.45
    assert (again.label, again.start > 10) == ("ok", True)


@pytest.mark.parametrize("fps", [30, 90])
@pytest.mark.parametrize("degrees", [-100, 30, 180])
def test_recentring_is_no_movement(fps, degrees):
    act = perform([None, None, "swipe_left"], fps=fps)
    take, matrix = act.recording, from_rotation_vectors(np.radians([0, degrees, 0])).T
    after = take.times > act.spans[0].start - 1.5
    joints = np.where(after[:, None, None], take.joints @ matrix, take.joints)
    moved = replace(take, joints=joints, facing=np.where(after[:, None], -matrix[2], (0, 0, -1)))
    assert started(stream(moved)) == started(detect(moved)) == ["swipe_left"]


def test_a_headsets_jump_starts_the_hand_afresh(held):
    joints = np.random.default_rng(0).normal(held, 2e-4, (90, 25, 3))
    joints[45:] += (0.6, 0, 0)
    events = stream(Recording(joints, np.arange(90) / 30, "webxr"))
    assert [event.phase for event in events] == ["start", "end"] * 2
    assert events[1].time == pytest.approx(1.5)


def test_a_hand_that_grows_in_the_picture_comes_nearer():
    palm = perform(["open_palm"], CAMERA).recording.between(1.2, 9).joints[0]
    times = np.linspace(0, 3, 91)
    growth = 1 + 0.3 * (times - 0.5).clip(0, 1)[:, None, None]
    take = Recording((palm - palm.mean(0)) * growth + (0.5, 0.5, 0), times, CAMERA)
    ((_, motion),) = motion_runs(take, "right", 20)
    assert motion[:, VELOCITY].sum(0) / 20 == pytest.approx((0, 0, -0.1), abs=0.03)


@pytest.mark.parametrize(("share", "expected"), [(0.2, 0), (0.7, 1)])
def test_the_network_is_told_when_a_hand_fills_the_picture(share, expected):
    palm = perform(["open_palm"], CAMERA).recording.between(1.2, 9).joints[0]
    palm = (palm - palm.mean(0)) * share / np.ptp(palm[:, 1]) + (0.5, 0.5, 0)
    ((_, ticks),) = preprocessed(Recording([palm, palm], [0, 0.2], CAMERA), "right", 20)
    assert ticks.nearness == pytest.approx(expected)


def test_a_hand_named_as_the_other_is_pointed_out_once(take):
    with pytest.warns(handcue.InputWarning, match="left hand has the shape of the other") as said:
        stream(replace(take, hand="left"))
    assert len(said) == 1
    with warnings.catch_warnings(action="error"):
        stream(take)


def test_a_camera_may_give_no_depth():
    take = perform(SCRIPT, camera := handcue.AppleVision(1280, 720)).recording
    recognizer = Recognizer(tracker=camera)
    frames = zip(take.joints[..., :2], take.times, strict=True)
    assert started(e for frame in frames for e in recognizer.update(*frame)) == LABELS


def test_a_hand_that_comes_and_goes_fires_nothing():
    idle = perform([None] * 12).recording
    visits = idle.times // 1.7
    jumped = replace(idle, joints=idle.joints + (visits % 3)[:, None, None] * 0.3)
    assert detect(jumped.select(idle.times % 1.7 < 1.1)) == []


@pytest.mark.parametrize("model", ["default", "open"])
@pytest.mark.parametrize("tracker", ["webxr", CAMERA])
def test_a_hand_that_comes_into_view_closed_has_not_grabbed(model, tracker):
    for seed in range(10):
        act = perform(["fist"], tracker, seed=seed, variety=1)
        closed = act.recording.between(act.spans[0].start + 0.1, act.spans[0].end)
        assert started(detect(closed, model, only=["grab", "pinch"])) == []


@pytest.mark.parametrize("speed", [0.5, 1.3])
def test_walking_hides_no_pose_and_makes_no_swipe(speed):
    take = perform([None, "two", None, "ok", None, "thumbs_up", None], seed=3).recording
    way = np.column_stack([0 * take.times, 0.015 * np.sin(11 * take.times), -speed * take.times])
    walking = replace(take, joints=take.joints + way[:, None])
    assert started(detect(walking)) == ["two", "ok", "thumbs_up"]


@pytest.mark.parametrize(("leaves_at", "sensitivity"), [(np.inf, 0.5), (0.7, 1)])
def test_a_palm_that_slides_close_to_a_camera_swipes_even_if_it_leaves(leaves_at, sensitivity):
    act = perform(["open_palm"], CAMERA)
    palm = act.recording.between(act.spans[0].start + 0.3, 99).joints[0]
    palm = (palm - palm.mean(0)) * 0.55 / np.ptp(palm[:, 1]) + (0.5, 0.5, 0)
    times = np.arange(0, 3, 1 / 25)
    progress = ((times - 1.5) / 0.5).clip(0, 1)[:, None, None]
    joints = palm + (0.5 - 0.5 * np.cos(np.pi * progress)) * (-0.35, 0, 0)
    take = Recording(np.where(progress > leaves_at, np.nan, joints), times, CAMERA)
    events = detect(take, sensitivity=sensitivity)
    assert started(events) == ["swipe_left"]
    assert_same_events(stream(take, sensitivity=sensitivity), events)


def test_a_gesture_may_begin_on_the_first_frame():
    act = perform(["swipe_right"])
    assert started(detect(act.recording.between(act.spans[0].start, 99))) == ["swipe_right"]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ({"joints": np.zeros((21, 3))}, r"shape \(25, 3\), not \(21, 3\)"),
        ({"joints": [[1, 2], [3]]}, "must be numbers"),
        ({"time": 0.0}, "backwards"),
        ({"time": float("nan")}, "seconds"),
        ({"time": None}, "seconds"),
        ({"hand": "both"}, "left"),
        ({"facing": (0, 1)}, "facing"),
    ],
)
def test_a_bad_frame_raises_and_changes_nothing(take, frame, message):
    recognizer, events = Recognizer(), []
    for row, (joints, time) in enumerate(zip(take.joints, take.times, strict=True)):
        events += recognizer.update(joints, time)
        if row % 50 == 1:
            with pytest.raises(InputError, match=message):
                recognizer.update(**{"joints": joints, "time": time + 99} | frame)
    assert_same_events(events + recognizer.flush(), detect(take))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "nope"}, "no such model"),
        ({"model": __file__}, "not a handcue model"),
        ({"tracker": "kinect"}, "unknown tracker"),
        ({"tracker": "mediapipe"}, "image size"),
        ({"only": ["jazz"]}, "no label 'jazz'"),
        ({"sensitivity": 2}, "between 0 and 1"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        Recognizer(**options)


def test_higher_sensitivity_announces_sooner(take):
    eager, wary = ([e.time for e in detect(take, sensitivity=s) if e.end is None] for s in (1, 0))
    assert all(soon < late for soon, late in zip(eager, wary, strict=True))


def test_memory_stays_flat(take):
    recognizer = Recognizer()

    def memory_after(laps):
        for lap in laps:
            for joints, time in zip(take.joints, take.times, strict=True):
                recognizer.update(joints, time + lap * (take.duration + 0.03))
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        early, late = memory_after(range(10)), memory_after(range(10, 50))
    finally:
        tracemalloc.stop()
    assert late - early < 45_000  # under two bytes a frame, which allows for allocator caches


def test_running_imports_no_pytorch_and_turns_telemetry_off():
    code = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
from handcue.cli import main
assert "onnxruntime" not in sys.modules and os.environ["ORT_DISABLE_TELEMETRY"] == "1"
assert main(["demo"]) == 0 and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_a_hand_that_is_no_longer_reported_closes_while_the_other_goes_on(take, held):
    times = np.arange(0, 1.5, 1 / 30)
    left = np.tile(held * (-1, 1, 1), (len(times), 1, 1))
    hands = ["left"] * len(times) + ["right"] * len(take)
    order = np.argsort(both := np.concatenate([times, take.times]), kind="stable")
    recording = Recording(
        np.concatenate([left, take.joints])[order], both[order], "webxr", np.array(hands)[order]
    )
    events = stream(recording)
    assert_same_events(events, detect(recording))
    assert [(e.label, e.time < 2.1) for e in events if e.hand == "left"] == [("two", True)] * 2
    assert [event.hand for event in events[:3]] == ["left", "left", "right"]


def test_each_hand_may_have_its_own_clock(take):
    times = np.column_stack([take.times, take.times + 100]).ravel()
    joints = np.stack([take.joints, take.joints * (-1, 1, 1)], axis=1).reshape(-1, 25, 3)
    recording = Recording(joints, times, "webxr", ["right", "left"] * len(take))
    assert len(started(stream(recording))) == len(started(detect(recording))) == 2 * len(LABELS)


def test_facing_may_come_on_some_frames_only(take):
    facing = np.full((len(take), 3), np.nan)
    facing[-1] = (0, 0, 1)
    assert_same_events(detect(replace(take, facing=facing)), detect(take))


def test_joints_that_are_not_used_may_be_missing(take):
    joints = take.joints.copy()
    joints[:, (5, 10, 15, 20)] = np.nan
    assert_same_events(detect(replace(take, joints=joints)), detect(take))


def test_time_in_milliseconds_is_pointed_out(take):
    with pytest.warns(handcue.InputWarning, match="is time in seconds"):
        stream(replace(take, times=take.times * 1000))


@given(st.integers(0, 999))
def test_the_decoder_gives_the_same_for_many_ticks_as_for_one_at_a_time(seed):
    """Bursts of evidence, whose starts may reach back into the gesture before."""
    model, rng = load_model("default"), np.random.default_rng(seed)
    readings = np.zeros((120, 3, len(model.info.labels)), np.float32)
    readings[:, 0] = (rng.random((20, readings.shape[2])) < 0.15).repeat(6, 0) * 0.995
    readings[:, 1] = rng.uniform(0.2, 3, readings[:, 1].shape)
    whole, single = (BatchDecoder(model, np.full(readings.shape[2], 0.5, "f")) for _ in "ab")
    found, wanted = whole.run(readings), np.concatenate([single.run(row[None]) for row in readings])
    np.testing.assert_allclose(
        found * (found[:, :1] != 0), wanted * (wanted[:, :1] != 0), atol=2e-3
    )


@pytest.mark.parametrize(("gone_s", "afresh"), [(0.8, False), (2, True)])
def test_a_hand_is_remembered_through_a_brief_absence_only(gone_s, afresh):
    used, fresh = Recognizer(tracker="leap"), Recognizer(tracker="leap")
    frames = perform(["circle"], "leap").recording
    for frame in zip(frames.joints[:70], frames.times, strict=False):
        used.update(*frame)
    for recognizer in (used, fresh):
        for row in range(70, 80):
            recognizer.update(frames.joints[row], frames.times[row] + gone_s)
    assert (used.confidences() == fresh.confidences()) == afresh


def test_flush_closes_at_the_last_frame_and_a_new_stream_may_begin_at_zero(held, take):
    recognizer = Recognizer()
    hold(recognizer, held, 100, 102)
    (end,) = recognizer.flush()
    assert end.time == pytest.approx(102, abs=0.04) and 101.8 < end.end <= end.time
    frames = zip(take.joints, take.times, strict=True)
    assert [e for frame in frames for e in recognizer.update(*frame)] == stream(take)


def test_the_callers_array_may_be_used_again(take):
    recognizer, events, joints = Recognizer(), [], np.empty_like(take.joints[0])
    for joints[:], time in zip(take.joints, take.times, strict=True):
        events += recognizer.update(joints, time, "Right")
    assert events == stream(take)


def test_a_left_hands_confidences_have_its_own_labels():
    act, recognizer = perform(["swipe_left"], variety=0), Recognizer()
    cut = act.recording.between(0, act.spans[0].end + 0.1)
    for joints, time in zip(cut.joints, cut.times, strict=True):
        recognizer.update(joints * (-1, 1, 1), time, "left")
    readings = recognizer.confidences("left")
    assert max(readings, key=readings.get) == "swipe_right"


def test_a_model_that_is_written_again_is_loaded_again(tmp_path):
    path = tmp_path / "mine.onnx"
    for name in ("default", "shrec22"):
        path.write_bytes(load_model(name).network.file)
        assert load_model(path).info == load_model(name).info


def test_a_fixed_sensor_has_no_heading_of_its_own_to_infer():
    take = perform(["swipe_left"], "leap", variety=0).recording
    assert started(detect(replace(take, joints=take.joints * (-1, 1, -1)))) != ["swipe_left"]
