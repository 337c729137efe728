"""The recognizer's smaller rules: labels, models, inputs, absences, warnings and classifying."""

import copy
import json
import warnings
from dataclasses import astuple, replace

import numpy as np
import pytest
from support import CAMERA, assert_same_events, fed, started, stream

import handcue
from handcue import InputError, InputWarning, Recognizer, Recording
from handcue.gestures.clock import Restart
from handcue.gestures.decoding import BatchDecoder
from handcue.gestures.events import EventMaker
from handcue.gestures.hand_stream import HandStream
from handcue.gestures.inputs import Framer, tracker_inputs
from handcue.gestures.model import Model, ModelInfo, load_model, mirrored_label
from handcue.gestures.motion import motion_runs
from handcue.gestures.selection import labels_named, select
from handcue.gestures.shape_check import ShapeCheck
from handcue.hand.motion import VELOCITY
from handcue.hand.synthetic import perform
from handcue.hand.trackers import TRACKERS

WEBXR = TRACKERS["webxr"]
ACT = perform(["two"], variety=0)
HELD = ACT.recording.between(0, ACT.spans[0].end - 0.3)


def drifting(times, hand="right"):
    joints = HELD.joints[-1] + np.multiply.outer(times, (0, 0.05, 0))[:, None]
    return Recording(joints * (1 if hand == "right" else -1, 1, 1), times, "webxr", hand)


def model_with(name="default", **changes):
    model = copy.copy(load_model(name))
    model.info = replace(model.info, **changes)
    return model


@pytest.mark.parametrize("label", ["leftover", "cleft", "Leftover", "LEFTOVER", "UPRIGHT"])
def test_part_of_a_word_is_not_a_side(label):
    assert mirrored_label(f"{label} left_RIGHT") == f"{label} right_LEFT"


@pytest.mark.parametrize(
    ("only", "labels"),
    [
        ("b, a,,b", ("b", "a")),
        (["a,b", "c"], ("a,b", "c")),
        ("c, a,b ,a", ("c", "a,b", "a")),
        ([" d", "x,y"], (" d", "x", "y")),
    ],
)
def test_a_list_of_labels_is_split_at_commas_that_are_not_in_a_name(only, labels):
    assert labels_named(only, ["a", "b", "a,b", "c", " d"]) == labels


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"only": []}, "no label ''"),
        ({"sensitivity": -0.01}, "between 0 and 1"),
        ({"sensitivity": 1.01}, "between 0 and 1"),
        ({"wake": "press"}, "no gesture 'press'"),
        ({"wake": ""}, "no gesture ''"),
        ({"gestures": {"x": []}}, "must be a file"),
    ],
)
def test_options_just_out_of_range_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        Recognizer(**options)


def test_a_label_with_a_side_brings_its_mirror_image():
    model = model_with(labels=("go_left", "aim_left"), poses=("aim_left",), optional=())
    chosen = select(model, handcue.Gestures(), None, 0.5)
    assert chosen.labels == ("go_left", "aim_left", "go_right", "aim_right")
    assert chosen.poses == {"aim_left", "aim_right"}
    assert chosen.built_in_movements == {"go_left", "go_right"}


def test_a_models_description_is_read_back_and_checked():
    model = load_model("default")
    fields = json.loads(model.info.to_json())
    assert (ModelInfo.from_fields(fields), fields["version"]) == (model.info, 2)
    del fields["absent_ticks"]
    for rate in (1, 1000):
        expected = replace(model.info, rate=rate, absent_ticks=0)
        assert ModelInfo.from_fields(fields | {"rate": rate}) == expected
    for rate in (0.9, 1001):
        with pytest.raises(InputError, match="between 1 and 1000"):
            ModelInfo.from_fields(fields | {"rate": rate})
    for ticks in (-1, 100):
        with pytest.raises(ValueError, match="range"):
            ModelInfo.from_fields(fields | {"absent_ticks": ticks})
    with pytest.raises(InputError, match="labels do not fit"):
        Model(model.network.file.replace(b'"labels": ["thumbs_up"', b'"labels": ["thu", "up"'))


def test_a_file_called_open_is_not_the_bundled_model_of_that_name(tmp_path):
    (path := tmp_path / "open.onnx").write_bytes(load_model("default").network.file)
    assert (load_model(path).name, load_model("open").name) == (str(path), "open")


@pytest.mark.parametrize(
    ("model", "restart"), [("default", Restart.LONG), ("shrec22", Restart.BRIEF)]
)
def test_only_a_network_that_is_told_of_absences_remembers_through_them(model, restart):
    cleared_by = load_model(model).tick_graph.cleared_by
    assert (cleared_by["history"], cleared_by["previous"]) == (restart, restart)


@pytest.mark.parametrize(
    ("tracker", "expected"),
    [
        (WEBXR, [1, 0]),
        (TRACKERS["leap"], [0, 0]),
        (handcue.MediaPipe(800, 400), [0, 2]),
        (handcue.MediaPipe(400, 800), [0, 1]),
    ],
)
def test_the_graph_is_told_whether_a_tracker_is_worn_and_how_wide_it_sees(tracker, expected):
    assert tracker_inputs(tracker, "left")["tracker"].tolist() == expected


def test_a_facing_with_any_unusable_part_is_no_facing():
    facing = np.array([[1, 2, 3], [1, np.nan, 3], [1, 2, -1e13]])
    frames = Framer(WEBXR)(HELD.joints[:3], facing)
    assert frames[:, -3:].tolist() == [[1, 2, 3], [0, 0, 0], [0, 0, 0]]
    assert not Framer(WEBXR)(HELD.joints[0], None)[-3:].any()


def test_only_a_camera_may_leave_depth_out():
    with pytest.raises(InputError, match=r"shape \(25, 3\)"):
        Recognizer().update(np.ones((25, 2)), 0)
    with pytest.raises(InputError, match=r"shape \(21, 3\)"):
        Recognizer(tracker=CAMERA).update(np.ones((20, 2)), 0)


@pytest.mark.parametrize("function", [handcue.detect, handcue.classify])
def test_a_file_name_is_not_a_recording(function):
    with pytest.raises(TypeError, match=r"handcue\.read"):
        function("take.hands")


@pytest.mark.parametrize(
    ("ended", "last_seen", "end"), [(-2, 99, 9.8), (-2, 9.7, 9.7), (-9, 99, 9.5)]
)
def test_an_end_keeps_its_start_and_lies_between_that_and_the_last_frame(ended, last_seen, end):
    maker = EventMaker(["a", "b"], "left", 10)
    (start,) = maker.changed(np.array([[0, 1], [0, -5], [0, 0], [0, 0.75]]), 10, 11)
    assert astuple(start) == ("b", "start", "left", 9.5, None, 11, 0.75)
    later = np.array([[0, 0], [0, -7], [0, ended], [0, 0.5]])
    assert maker.close(later, 10, 12, sparing=[1]) == []
    (closed,) = maker.close(later, 10, 12, last_seen)
    assert astuple(closed) == ("b", "end", "left", 9.5, end, 12, 0.5)


@pytest.mark.parametrize(("time", "shift", "absent"), [(1, 0, 6), (0.15, 1, 0)])
def test_the_network_is_told_of_a_hand_that_goes_but_not_of_one_that_jumps(time, shift, absent):
    recognizer, take, weights = Recognizer(), drifting([0, 0.05, 0.1]), []
    for frame in zip(take.joints, take.times, strict=True):
        recognizer.update(*frame)
    run = HandStream._run
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(HandStream, "_run", lambda *given: weights.extend(given[2]) or run(*given))
        recognizer.update(take.joints[0] + shift, time)
    assert weights == [0, 0] * absent + [0, 1]


@pytest.mark.parametrize(
    ("times", "warned"),
    [(range(20), 0), (range(21), 1), (range(45), 1), ([*range(15), 14.1, *range(15, 30)], 0)],
)
def test_twenty_lone_frames_in_a_row_are_pointed_out_at_the_callers_line(times, warned):
    recognizer = Recognizer()
    with warnings.catch_warnings(record=True, action="always") as said:
        for time in times:
            recognizer.update(HELD.joints[-1] + 1e-4 * time, time)
    assert [warning.filename for warning in said] == [__file__] * warned


@pytest.mark.parametrize(
    ("parts", "warned"),
    [
        ([(-1, 39)], 0),
        ([(-1, 40)], 1),
        ([(-1, 40), (-1, 40)], 1),
        ([(1, 40), (-1, 40)], 0),
        ([(0, 40), (-1, 40)], 0),
        ([(-1, 30), (1, 10)], 0),
        ([(-1, 30), (1, 10), (-1, 40)], 1),
    ],
)
def test_a_hands_shape_is_watched_for_two_seconds_at_a_time_until_it_is_plain(parts, warned):
    ((_, motion),) = motion_runs(drifting([0]), "right", 20)
    for tracker, cause in ((WEBXR, "the tracker"), (CAMERA, "`mirrored`")):
        check = ShapeCheck("right", tracker)
        with warnings.catch_warnings(record=True, action="always") as said:
            for depth, ticks in parts:
                check.feed((motion * (1, 1, depth)).repeat(ticks, 0))
        assert [cause in str(warning.message) for warning in said] == [True] * warned


def test_the_warning_about_a_hands_shape_names_the_callers_line():
    recognizer, take = Recognizer(), drifting(np.arange(45) / 20)
    with pytest.warns(InputWarning, match="shape of the other") as said:
        for frame in zip(take.joints, take.times, strict=True):
            recognizer.update(*frame, "left")
    assert said[0].filename == __file__


def test_a_flush_closes_each_hand_at_its_own_last_frame():
    recognizer = Recognizer()
    for hand, frames in (("right", 30), ("left", 34)):
        take = drifting(np.arange(frames) / 20, hand)
        fed(recognizer, take)
    assert [(e.hand, e.time) for e in recognizer.flush()] == [("left", 1.65), ("right", 1.45)]


def test_the_events_of_a_frames_own_hand_come_before_the_others():
    recognizer = Recognizer()
    takes = [drifting(np.arange(30) / 20, hand) for hand in ("left", "right")]
    for take in takes:
        fed(recognizer, take)
    assert [event.hand for event in recognizer.update(None, 5, "right")] == ["right", "left"]


def test_a_change_of_gestures_disturbs_no_built_in_one_under_way():
    take, recognizer, events = perform(["swipe_left", "two"]).recording, Recognizer(), []
    for frame in zip(take.joints, take.times, strict=True):
        events += recognizer.update(*frame) + recognizer.change_gestures(handcue.Gestures())
    assert started(events) == ["swipe_left", "two"]
    assert_same_events(events + recognizer.flush(), stream(take))


@pytest.mark.parametrize("pointing", [False, True])
def test_a_held_pose_ends_when_it_is_switched_off_and_starts_when_it_is_switched_on(pointing):
    recognizer, take = Recognizer(only="ok", pointing=pointing), drifting(np.arange(90) / 20)
    events = []
    for row, frame in enumerate(zip(take.joints, take.times, strict=True)):
        events += recognizer.update(*frame)
        if only := {0: "two", 30: "ok", 60: "two"}.get(row):
            events += recognizer.change_gestures(handcue.Gestures(), only)
    assert [event.phase for event in events] == ["start", "end", "start"]
    assert events[1].time == 1.5 and events[2].time > 3


@pytest.mark.parametrize("level", [0.02, 0.3])
@pytest.mark.parametrize("chunk", [7, 50, 70])
def test_the_decoder_carries_faint_evidence_and_open_gestures_across_chunks(level, chunk):
    model, readings = load_model("default"), np.zeros((100, 3, 23), "f")
    readings[:, 1] = 4
    readings[5:20, 0, 3] = readings[90:, 0, 3] = 0.95
    readings[20:25, 0, 3] = readings[45:55, 0, 3] = readings[80:90, 0, 3] = level
    sensitivity = np.full(23, 0.5, "f")
    feed = {"readings": readings, "columns": np.arange(23, dtype="f"), "sensitivity": sensitivity}
    wanted = model.decoder_session.run(None, feed | {"decoder": np.zeros((5, 23), "f")})[1]
    decoder = BatchDecoder(model, sensitivity)
    found = np.concatenate([decoder.run(readings[n : n + chunk]) for n in range(0, 100, chunk)])
    changes = np.nonzero(wanted[:, 0])
    assert len(changes[0]) >= 3 and (found[:, 0] == wanted[:, 0]).all()
    np.testing.assert_allclose(found[changes[0], :, 3], wanted[changes[0], :, 3], atol=2e-3)


def scripted(logits, given=None, **changes):
    """A model that reads these log odds at its first ticks, and -9 otherwise."""
    model = model_with(**changes)

    def run(motion, nearness, state):
        values = np.full((len(motion), 3, len(model.info.labels)), -9.0)
        for label, own in logits.items():
            values[: len(own), 0, model.info.labels.index(label)] = own
        if given is not None:
            given.append((motion, state is model.initial_state))
        return 1 / (1 + np.exp(-values)), []

    model.run = run
    return model


@pytest.mark.parametrize(
    ("label", "logits", "expected"),
    [
        ("two", [2, 2, 2], 2),
        ("two", [0, 6, 0, -3], 2),
        ("two", [30, 30, 30], 16),
        ("fist", [8, 8, 8], 0.5),
        ("fist", [-4, -4, -4], -4),
        ("swipe_up", [8, 8, 8], 8),
    ],
)
def test_a_clips_odds_are_smoothed_peaks_and_an_incidental_pose_counts_little(
    label, logits, expected
):
    model = scripted({label: logits, "ok": [0, 0, 0]})
    chances = handcue.classify(drifting([0, 0.1]), model, ["ok", label])
    assert np.log(chances[label] / chances["ok"]) == pytest.approx(expected, abs=1e-3)
    assert list(chances.values()) == sorted(chances.values(), reverse=True)
    assert sum(chances.values()) == pytest.approx(1)


@pytest.mark.parametrize(("gap", "afresh"), [(1, False), (2, True)])
def test_a_clip_is_held_still_at_both_ends_and_each_absence_is_told(gap, afresh):
    times, given = np.arange(5) / 20, []
    handcue.classify(drifting([*times, *times + gap]), scripted({}, given))
    (first, _), (second, restarted) = given
    assert first.any((1, 2)).tolist() == second.any((1, 2)).tolist() == [True] * 17 + [False] * 6
    assert np.flatnonzero(first[:, VELOCITY].any(1)).tolist() == [13, 14, 15, 16]
    assert np.flatnonzero(second[:, VELOCITY].any(1)).tolist() == [1, 2, 3, 4]
    assert restarted == afresh


def test_a_clip_may_have_a_lone_frame_and_a_label_that_only_the_left_hand_makes():
    model = scripted({"go_left": [0, 0, 0]}, labels=("go_left", "ok"), absent_ticks=0)
    chances = handcue.classify(drifting([0, 1, 2], "left"), model, "go_left,go_right")
    assert np.log(chances["go_right"] / chances["go_left"]) == pytest.approx(16)
    with pytest.raises(InputError, match="no label ''"):
        handcue.classify(HELD, only=[])
