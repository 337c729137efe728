"""What every kind of spotting promises: built-in, taught and fine-tuned. The hand is synthetic."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import CAMERA, assert_same_events, left_handed, started, stream

import handcue
from handcue import Recognizer, Recording, detect
from handcue.gestures.model import mirrored_label
from handcue.hand.synthetic import GESTURES, perform

NAMES = {"thumbs_up": "yes", "circle": "stir", "grab": "take", "swipe_left": "next"}
SCRIPT = [None, "thumbs_up", None, "circle", None, "grab", None]
seeds, few = st.integers(0, 10**6), settings(max_examples=10)


@dataclass
class Kind:
    options: dict
    labels: list
    """What it calls the gestures of SCRIPT."""


@pytest.fixture(scope="module", params=["built-in", "taught", "fine-tuned"])
def kind(request):
    labels = [label for label in SCRIPT if label]
    if request.param == "built-in":
        return Kind({"only": list(GESTURES)}, labels)
    if request.param == "fine-tuned":
        return Kind({"model": request.getfixturevalue("tuned").path}, [NAMES[n] for n in labels])
    examples = {
        name: [perform([label], seed=seed, variety=0).recording for seed in range(3)]
        for label, name in NAMES.items()
    }
    options = {"gestures": handcue.Gestures(examples), "only": list(examples)}
    return Kind(options, [NAMES[label] for label in labels])


def acted(tracker="webxr", fps=30):
    return perform(SCRIPT, tracker, seed=9, variety=0, fps=fps)


def spotted(kind, recording, **more):
    return detect(recording, **kind.options | {"only": kind.labels} | more)


def rough_take(seed, *more):
    """Two hands, uneven times, and dropouts short and long."""
    rng = np.random.default_rng(seed)
    joints, times, hands = [], [], []
    for hand, mirror in (("right", 1), ("left", -1)):
        script = [*rng.choice(list(GESTURES), 1), *rng.choice(list(NAMES), 2), *more]
        clean = perform(script, seed=seed + len(hand), fps=rng.choice([12, 30, 120])).recording
        lost = np.zeros(len(clean), bool)
        for start, length in rng.uniform((0, 0), (clean.duration, 0.8), (3, 2)):
            lost |= (clean.times > start) & (clean.times < start + length)
        kept = rng.random(len(clean)) < 0.85
        gone = rng.choice([0, np.nan])
        joints.append(np.where(lost[:, None, None], gone, clean.joints * (mirror, 1, 1))[kept])
        times.append(clean.times[kept])
        hands += [hand] * kept.sum()
    both = Recording(np.concatenate(joints), np.concatenate(times), "webxr", hands)
    return both.select(np.argsort(both.times, kind="stable"))


@few
@given(seeds)
@example(136)  # a taught gesture is announced as its hand is lost, and the hand comes back
def test_live_and_whole_file_agree_and_each_gesture_starts_and_ends_once(kind, seed):
    recording, open_now = rough_take(seed), {}
    events = detect(recording, **kind.options, sensitivity=0.9)
    assert_same_events(stream(recording, **kind.options, sensitivity=0.9), events)
    for event in events:
        key = event.label, event.hand
        assert event.start <= event.time
        assert 0 < event.confidence <= 1
        if event.phase == "start":
            assert key not in open_now
            assert event.end is None
            open_now[key] = event.start
        else:
            assert open_now.pop(key) == event.start <= event.end <= event.time
    assert not open_now


@pytest.mark.filterwarnings("ignore::handcue.InputWarning")
@few
@given(seeds, st.floats(0.2, 0.9))
def test_later_frames_never_change_an_earlier_event(kind, seed, share):
    recording = rough_take(seed)
    cut = share * recording.duration
    joints, later = recording.joints.copy(), recording.times > cut
    joints[later] = np.resize(rough_take(seed + 1).joints, joints[later].shape)

    def before_cut(take):
        return [event for event in detect(take, **kind.options) if event.time <= cut]

    assert_same_events(before_cut(replace(recording, joints=joints)), before_cut(recording))


@pytest.mark.parametrize(("tracker", "fps"), [("webxr", 90), ("leap", 50), (CAMERA, 15)])
def test_each_gesture_is_found_where_it_was_made(kind, tracker, fps):
    act = acted(tracker, fps)
    ends = [event for event in spotted(kind, act.recording) if event.phase == "end"]
    assert [event.label for event in ends] == kind.labels
    made = [span for span in act.spans if span.label in NAMES]
    for event, span in zip(ends, made, strict=True):
        assert span.start - 1 < event.start < span.end
        assert span.start < event.end < span.end + 2


@settings(max_examples=4)
@given(seeds)
@pytest.mark.filterwarnings("ignore::handcue.InputWarning")
def test_live_and_whole_file_agree_on_presses_across_chunks(kind, seed):
    options = kind.options | {"only": [*kind.labels, "press"], "pointing": True}
    take = rough_take(seed, "ok", "deny")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("handcue.gestures.recognizer._CHUNK_FRAMES", 97)
        events = detect(take, **options)
    assert "press" in started(events)
    assert_same_events(events, stream(take, **options))


def test_a_wall_clock_works_as_well_as_one_from_zero(kind):
    take = acted().recording
    assert started(spotted(kind, replace(take, times=take.times + 1.8e9))) == kind.labels


def test_the_left_hand_makes_the_mirror_image(kind):
    take = acted().recording
    events = spotted(kind, left_handed(take))
    assert started(events) == list(map(mirrored_label, kind.labels))
    assert {event.hand for event in events} == {"left"}


def test_leaving_a_label_out_changes_no_other(kind):
    take, label = acted().recording, kind.labels[1]
    expected = [event for event in spotted(kind, take) if event.label == label]
    assert_same_events(spotted(kind, take, only=[label]), expected)


def test_higher_sensitivity_finds_more_doubtful_gestures(kind):
    take = perform(list(GESTURES), seed=4, variety=1).recording
    noise = np.random.default_rng(0).normal(0, 0.004, take.joints.shape)
    take = replace(take, joints=take.joints + noise)
    wary, eager = (len(detect(take, **kind.options, sensitivity=level)) for level in (0, 1))
    assert wary < eager


def test_confidence_follows_the_evidence(kind):
    take, recognizer = acted().recording, Recognizer(**kind.options | {"only": kind.labels})
    assert recognizer.confidences() == {}
    events, readings = [], []
    for joints, time in zip(take.joints, take.times, strict=True):
        events += recognizer.update(joints, time)
        readings.append([recognizer.confidences()[label] for label in kind.labels])
    assert recognizer.confidences().keys() == set(kind.labels)
    assert recognizer.confidences("left") == {}
    readings = np.array(readings)
    assert 0 <= readings.min() < readings.max() <= 1
    assert readings[take.times < 1].max() < 0.3
    starts = [event for event in events if event.phase == "start"]
    assert len({event.confidence for event in starts}) == len(kind.labels)
    for column, event in enumerate(starts):
        during = readings[(event.start <= take.times) & (take.times <= event.time)].max(0)
        assert during.argmax() == column
        assert during.max() > 0.5
    recognizer.update(None, take.times[-1] + 1)
    assert recognizer.confidences() == {}


def test_a_held_pose_is_one_gesture_that_ends_when_the_hand_goes(kind):
    act = acted()
    before = act.recording.between(0, act.spans[0].end - 0.2)
    shake = np.random.default_rng(0).normal(0, 0.0003, (300, 25, 3))
    joints = np.concatenate([before.joints, before.joints[-1] + shake, np.zeros((30, 25, 3))])
    start, end = spotted(kind, Recording(joints, np.arange(len(joints)) / 30, "webxr"))
    gone = before.duration + 10
    assert start.time < before.duration + 1
    assert gone - 0.4 < end.end <= gone + 0.01 < end.time < gone + 0.5
