import os
import warnings
from dataclasses import replace

import numpy as np
import onnx
import pytest
from support import CAMERA, assert_same_events, csv_text, left_handed, started, stream

import handcue
from handcue.formats.hands.gesture_file import read_gestures, write_gestures
from handcue.gestures.taught.embedding import EMBEDDINGS, Embedding, load_embedding
from handcue.hand.synthetic import perform
from handcue.hand.synthetic.performance import recorded
from handcue.hand.synthetic.performer import Performer

NAMES = {"circle": "stir", "swipe_left": "back", "swipe_right": "next", "two": "peace"}
ALL = list(NAMES.values())


def take(*labels, tracker="webxr", seed=0):
    return perform(labels, tracker, seed=seed, variety=0).recording


def examples(label, count=3):
    return [take(label, seed=seed) for seed in range(count)]


@pytest.fixture(scope="module")
def gestures():
    return handcue.Gestures({name: examples(label) for label, name in NAMES.items()})


@pytest.mark.parametrize(
    ("change", "tracker"),
    [
        (lambda r: r, "webxr"),
        (lambda r: replace(r, times=r.times * 1.5), "webxr"),
        (lambda r: replace(r, times=r.times / 1.5), "webxr"),
        (lambda r: replace(r, times=r.times * 2), "webxr"),
        (lambda r: replace(r, times=r.times / 2), "webxr"),
        (lambda r: r, "mrtk"),
        (lambda r: r, "leap"),
        (lambda r: r, CAMERA),
    ],
)
def test_taught_gestures_take_the_place_of_built_in_ones(gestures, change, tracker):
    found = [
        started(handcue.detect(change(take(label, tracker=tracker, seed=seed)), gestures=gestures))
        == [name]
        for label, name in NAMES.items()
        for seed in range(10, 14)
    ]
    assert np.mean(found) >= 0.8


def test_a_circle_that_is_taught_both_ways_keeps_its_direction_for_the_other_hand():
    def backwards(circle):
        return replace(circle, joints=circle.joints[::-1])

    circles = examples("circle")
    gestures = handcue.Gestures({"louder": circles, "softer": list(map(backwards, circles))})
    for circle, name in ((circles[0], "softer"), (backwards(circles[0]), "louder")):
        assert started(handcue.detect(left_handed(circle), gestures=gestures)) == [name]


def test_built_in_gestures_go_on_beside_them(gestures):
    assert started(handcue.detect(take("ok", "two", "thumbs_up"), gestures=gestures)) == [
        "ok",
        "peace",
        "thumbs_up",
    ]
    assert [name for name in gestures if gestures.is_pose(name)] == ["peace"]


def test_the_other_hand_keeps_a_gestures_direction(gestures):
    # In a mirror, a right hand moving left is a left hand moving right.
    for label, name in (("swipe_left", "next"), ("swipe_right", "back"), ("two", "peace")):
        events = handcue.detect(left_handed(take(label, seed=1)), gestures=gestures, only=ALL)
        assert [(event.label, event.hand) for event in events] == [(name, "left")] * 2


@pytest.mark.parametrize("label", ["pinch", "grab", "knob", "wave", "circle", "tap"])
def test_a_gesture_is_found_between_getting_ready_and_relaxing(label):
    gestures = handcue.Gestures({"x": [perform([label], seed=s).recording for s in (1, 2, 3)]})
    act = perform([label, None] * 4, seed=9)
    for recording in (act.recording, left_handed(act.recording)):
        ends = [
            event for event in handcue.detect(recording, gestures=gestures, only=["x"]) if event.end
        ]
        hits = [sum(e.start < s.end and s.start < e.end for e in ends) for s in act.spans]
        assert hits == [1] * 4


def test_one_tightly_cut_example_is_enough():
    act = perform(["circle"], variety=0)
    gestures = handcue.teach(
        {"stir": [act.recording.between(act.spans[0].start, act.spans[0].end)]}
    )
    assert started(handcue.detect(take("circle", "circle"), gestures=gestures)) == ["stir"] * 2


def test_the_users_background_stops_a_look_alike():
    taught, circle = {"stir": examples("circle")}, take("circle")
    centres = circle.joints.mean(1, keepdims=True)
    other = [replace(circle, joints=circle.joints + centres * (-0.75, 0, 0))]  # a narrow oval
    loose, tight = handcue.Gestures(taught), handcue.Gestures(taught, other)
    fired = [
        sum(len(handcue.detect(r, gestures=g, only=["stir"])) for r in other)
        for g in (loose, tight)
    ]
    assert fired[0] > 0 == fired[1]
    assert started(handcue.detect(take("circle", seed=1), gestures=tight)) == ["stir"]


def test_teaching_names_outliers_and_look_alikes():
    with warnings.catch_warnings(record=True, action="always") as caught:
        notes = handcue.teach(
            {
                "stir": [*examples("circle"), take("expand")],
                "back": examples("swipe_left"),
                "undo": [take("swipe_left", seed=seed) for seed in (5, 6, 7)],
            }
        ).notes
    assert [str(warning.message) for warning in caught] == notes
    assert [note for note in notes if "outlier" in note or "alike" in note] == [
        "'stir': example 4 is an outlier, unlike the others, and is not used",
        "'back' and 'undo' are too alike to tell apart reliably",
    ]


def test_bad_examples_do_not_outvote_good_ones():
    grabs, swipes = (
        [perform([label], seed=seed).recording for seed in range(3)]
        for label in ("grab", "swipe_left")
    )
    empty = replace(grabs[0], joints=grabs[0].joints * 0)
    slips = [perform(["swipe_left"], seed=seed, fps=45).recording for seed in (0, 1)]
    gestures = handcue.Gestures({"push": swipes, "take": [empty, *slips, grabs[0]]})
    assert gestures.notes == [
        "'take': example 1 has no tracked hand, and is not used",
        "'take': example 2 looks like 'push', and is not used",
        "'take': example 3 looks like 'push', and is not used",
    ]
    stream = perform([None, "swipe_left", None, "grab", None], seed=0).recording
    assert started(handcue.detect(stream, gestures=gestures, only=list(gestures))) == [
        "push",
        "take",
    ]


def test_examples_that_looked_like_another_gesture_count_once_it_is_removed():
    given = {
        "push": examples("swipe_left"),
        "take": [*examples("swipe_left", 2), *examples("grab", 2)],
    }
    gestures = handcue.Gestures(given)
    assert (len(gestures.notes), gestures.remove("push").notes) == (2, [])


def test_more_examples_and_later_gestures_take_nothing_away(gestures):
    recording = take(*NAMES, None, *NAMES, seed=4)
    events = handcue.detect(recording, gestures=gestures)
    assert len(started(events)) >= 6
    twice = handcue.Gestures({name: own * 2 for name, own in gestures.items()})
    assert handcue.detect(recording, gestures=twice) == events
    mixed = handcue.Gestures({"x": [*examples("circle"), *examples("grab", 2)]})
    later = mixed.add("y", examples("circle")).notes
    assert mixed.notes == [note for note in later if note.startswith("'x':")] == []
    assert (
        started(handcue.detect(take("circle", None, "grab"), gestures=mixed, only="x")) == ["x"] * 2
    )


def slide(way, start, seed):
    """An open palm goes one way from where it waits, pauses, and comes back."""
    p = Performer(np.random.default_rng(seed), 0.3)
    p.begin(p.shape("ssss", "out"), (5, 80, 0, 0))
    p.move(1.5, place=start)
    p.move(1.2)
    for _ in range(1 if seed < 3 else 3):
        p.move(0.4, place=np.add(start, way))
        p.move(0.3)
        p.move(0.55, place=start)
        p.move(1.4)
    return recorded(p, CAMERA, 30).recording.between(2, 99)


@pytest.mark.parametrize("start", [(0, 0, 0), (-0.15, 0.1, 0), (0.15, -0.05, 0)])
def test_the_way_back_is_not_the_opposite_gesture(start):
    ways = {"a": (-0.2, 0, 0), "b": (0.2, 0, 0), "c": (0, 0.18, 0), "d": (0, -0.18, 0)}
    taught = handcue.Gestures(
        {n: [slide(w, (0, 0, 0), s) for s in range(3)] for n, w in ways.items()}
    )
    for name, way in ways.items():
        assert (
            started(handcue.detect(slide(way, start, 5), gestures=taught, only=ways)) == [name] * 3
        )


def test_left_and_right_in_names_are_exchanged_for_the_other_hand():
    taught = handcue.Gestures({"a_left": examples("two"), "a_right": examples("ok")})
    assert started(handcue.detect(left_handed(take("two")), gestures=taught)) == ["a_right"]


def test_examples_of_a_swipe_may_come_from_either_hand():
    mixed = [*examples("swipe_left", 2), left_handed(take("swipe_right", seed=3))]
    taught, stream = handcue.Gestures({"back": mixed}), take("swipe_right", None, "swipe_left")
    assert taught.notes == []
    assert started(handcue.detect(stream, gestures=taught, only="back")) == ["back"]


def stroke(seed, *ways):
    p = Performer(np.random.default_rng(seed), 0.3)
    p.begin(p.shape("ssss", "out"), (5, 80, 0, 0))
    p.move(1.2)
    for place in np.cumsum(ways, 0):
        p.move(0.5, place=place)
    p.move(1.5)
    return recorded(p, "webxr", 30).recording


def test_a_gesture_that_begins_another_waits_to_see():
    left, down = (-0.25, 0, 0), (0, -0.25, 0)
    ways = {"short": [left], "long": [left, down]}
    taught = handcue.Gestures({n: [stroke(s, *w) for s in range(3)] for n, w in ways.items()})
    for name, way in ways.items():
        assert started(handcue.detect(stroke(5, *way), gestures=taught, only=ways)) == [name]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda g: g.rename("stir", "back"), "already a gesture named 'back'"),
        (lambda g: g.remove("stir", 4), "has no example 4"),
        (lambda g: g.remove("mix"), "no gesture is named 'mix'"),
        (lambda g: g.add("stir", examples("circle", 1) * 98), "the limits are"),
    ],
)
def test_a_change_that_cannot_be_made_says_why(gestures, change, cause):
    with pytest.raises(handcue.InputError, match=cause):
        change(gestures)


def test_an_example_given_twice_counts_once():
    own = examples("circle", 2)
    once, twice = (handcue.Gestures({"stir": given}) for given in (own, [*own, *own[:1] * 3]))
    assert handcue.detect(own[1], gestures=once) == handcue.detect(own[1], gestures=twice) != []


def test_loading_and_updating_learn_nothing(gestures, tmp_path, monkeypatch):
    gestures.add("stir", [], background=take(None, None)).save(file := tmp_path / "a.gestures")
    recording = take("circle", "two")
    with monkeypatch.context() as patch:
        patch.setattr(Embedding, "vectors", None)
        loaded = handcue.Gestures.load(file)
        assert started(stream(recording, gestures=loaded)) == ["stir", "peace"]
        assert list(loaded.without_background().rename("stir", "mix").remove("back")) == [
            "mix",
            "next",
            "peace",
        ]
    assert loaded.same_as(gestures.add("stir", [], background=take(None, None)))
    # What another release learnt is not trusted.
    write_gestures(
        file, replace(stored := read_gestures(file), fingerprint="other", rows=stored.rows[::-1])
    )
    assert started(handcue.detect(recording, gestures=file)) == ["stir", "peace"]


def test_the_open_model_never_runs_the_default_embedding(gestures, cli, tmp_path):
    gestures.save(file := tmp_path / "a.gestures")
    cli("export", "-o", tmp_path / "app.onnx", "--model", "open", "--gestures", file)
    for name in EMBEDDINGS:
        weights = onnx.load_from_string(load_embedding(name).file("one_hand")).graph.initializer
        largest = max((tensor.raw_data for tensor in weights), key=len)
        assert (largest in (tmp_path / "app.onnx").read_bytes()) == (name == "open")
    assert started(handcue.detect(take("circle", "two"), "open", gestures)) == ["stir", "peace"]
    cli("teach", "x", write(tmp_path), "-o", file, "--embedding", "open")
    assert handcue.Gestures.load(file).embedding == "open"


@pytest.mark.parametrize(("label", "name"), [("two", "peace"), ("ok", "ok")])
def test_a_change_in_mid_stream_announces_no_held_pose_again(gestures, label, name):
    act = perform([label], variety=0)
    recording, events, changed = act.recording, [], False
    recognizer = handcue.Recognizer(gestures=gestures)
    for joints, time in zip(recording.joints, recording.times, strict=True):
        events += recognizer.update(joints, time)
        if events and not changed:
            changed = True
            assert recognizer.change_gestures(gestures.remove("stir")) == []
    assert [(e.label, e.phase) for e in events] == [(name, "start"), (name, "end")]
    assert events[1].end == pytest.approx(act.spans[0].end, abs=0.5)
    assert "stir" not in recognizer.labels


def test_a_gesture_that_is_removed_while_it_is_held_ends(gestures):
    recording, recognizer = take("two"), handcue.Recognizer(gestures=gestures)
    frames = zip(recording.joints, recording.times, strict=True)
    assert started(next(filter(None, (recognizer.update(*frame) for frame in frames)))) == ["peace"]
    ended = recognizer.change_gestures(handcue.Gestures())
    assert [(event.label, event.phase) for event in ended] == [("peace", "end")]
    assert "peace" not in {e.label for frame in frames for e in recognizer.update(*frame)}


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("", lambda: examples("two", 1), "1 to 64"),
        ("a\nb", lambda: examples("two", 1), "one line"),
        ("x", list, "no examples"),
        ("x", lambda: None, "Recordings"),
        ("x", lambda: ["take.csv"], "handcue.read"),
        ("x", lambda: [take("two").between(50, 60)], "no hand is tracked"),
        ("x", lambda: [take(*[None] * 30)], "over 30 s"),
    ],
)
def test_bad_examples_name_their_fault(name, given, cause):
    with pytest.raises(handcue.InputError, match=cause):
        handcue.teach({name: given()})


def test_the_commands_teach_list_rename_and_remove(cli, tmp_path, monkeypatch):
    file, takes = tmp_path / "mine.gestures", [tmp_path / f"{n}.csv" for n in range(3)]
    for path, recording in zip(takes, examples("circle"), strict=True):
        path.write_text(csv_text(recording))
    cli("teach", "stir", *takes[:2], "-o", file)
    assert cli("teach", "stir", takes[2], "-o", file).out.split()[-4:] == [
        "stir",
        "movement",
        "circle",
        "3",
    ]
    cli("gestures", "rename", file, "stir", "mix")
    cli("gestures", "remove", file, "mix", "--example", 1)
    assert "mix " in cli("detect", takes[0], "--gestures", file).out
    np.testing.assert_array_equal(
        handcue.Gestures.load(file)["mix"][0].joints, handcue.read(takes[1]).joints
    )

    saved = file.read_bytes()
    assert "not a gesture file" in cli("teach", "x", takes[0], "-o", write(tmp_path), status=1).err
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: (_ for _ in ()).throw(KeyboardInterrupt))
        cli("gestures", "remove", file, "mix", status=130)
    assert file.read_bytes() == saved
    file.chmod(0o600)
    cli("gestures", "remove", file, "mix")
    assert "mix" not in cli("gestures", "list", file).out
    assert file.stat().st_mode & 0o777 == 0o600


def test_the_command_names_slips_and_keeps_a_background_apart(cli, tmp_path):
    file, example = tmp_path / "mine.gestures", tmp_path / "take.csv"
    example.write_text(csv_text(take("circle", tracker=CAMERA)))
    words = example, "-o", file, "--image-size", "1280x720", "--mirrored"
    assert "name comes first" in cli("teach", example, *words, status=1).err
    assert "runs from 0.0 to" in cli("teach", "x", *words, "--between", "70:74", status=1).err
    assert "background: " in cli("teach", "x", *words, "--background", write(tmp_path)).out
    assert handcue.Gestures.load(file).background[0].tracker.name == "webxr"
    cli("gestures", "clear-background", file)
    assert [list(kept := handcue.Gestures.load(file)), kept.background] == [["x"], ()]


def write(folder):
    handcue.write(take("two"), folder / "take.hands")
    return folder / "take.hands"


def test_a_change_of_gestures_keeps_the_sensitivity(gestures):
    recording, recognizer = take("ok", "circle"), handcue.Recognizer(sensitivity=0.9)
    recognizer.change_gestures(gestures)
    frames = zip(recording.joints, recording.times, strict=True)
    events = [event for frame in frames for event in recognizer.update(*frame)] + recognizer.flush()
    assert_same_events(events, stream(recording, gestures=gestures, sensitivity=0.9))


def test_a_left_hands_examples_replace_the_swipe_that_they_show():
    taught = handcue.Gestures({"next": list(map(left_handed, examples("swipe_left")))})
    for model in ("default", "shrec22"):
        labels = {k.lower() for k in handcue.Recognizer(model, gestures=taught).labels}
        assert {"left", "swipe_left"} & labels and not {"right", "swipe_right"} & labels


def test_an_example_replaces_only_what_its_gesture_sets_off():
    taught = handcue.Gestures({"stir": examples("circle")})
    assert set(handcue.Recognizer().labels) - set(handcue.Recognizer(gestures=taught).labels) == {
        "circle"
    }


def test_opposite_swipes_are_each_others_mirror_image_whatever_their_names(gestures):
    alone = handcue.Gestures({"back": gestures["back"]})
    swipe = left_handed(take("swipe_right", seed=7))
    both, one = (handcue.detect(swipe, gestures=g, only="back") for g in (gestures, alone))
    mirrored = handcue.detect(take("swipe_right", seed=7), gestures=gestures, only="next")
    assert started(both) == started(one) == ["back"]
    assert abs(both[0].confidence - mirrored[0].confidence) < 0.05


def test_a_built_in_pose_ends_when_a_taught_one_takes_its_name():
    act, recognizer = perform(["two"], variety=0), handcue.Recognizer()
    held = act.recording.between(0, act.spans[0].end - 0.2)
    for frame in zip(held.joints, held.times, strict=True):
        recognizer.update(*frame)
    ended = recognizer.change_gestures(handcue.Gestures({"two": examples("ok")}))
    assert [(event.label, event.phase) for event in ended] == [("two", "end")]
    later = [recognizer.update(held.joints[-1 - n % 3], held.duration + n / 30) for n in range(60)]
    assert not any(later) and recognizer.flush() == []


def test_gestures_of_different_hands_are_not_called_too_alike():
    own = examples("two")
    assert handcue.Gestures({"a": own, "b": list(map(left_handed, own))}).notes == []


def test_a_file_keeps_its_backgrounds_effect_and_each_examples_tracker(tmp_path):
    circle = take("circle")
    oval = replace(
        circle, joints=circle.joints + circle.joints.mean(1, keepdims=True) * (-0.75, 0, 0)
    )
    faced = replace(circle, facing=np.tile((0, 0, -1), (len(circle), 1)))
    taught = handcue.Gestures({"stir": [circle, take("circle", tracker=CAMERA), faced]}, oval)
    taught.save(file := tmp_path / "a.gestures")
    loaded = handcue.Gestures.load(file)
    events = [
        handcue.detect(circle, gestures=g) for g in (taught, loaded, taught.without_background())
    ]
    assert events[0] == events[1] != events[2]
    assert [(r.tracker, r.facing is None) for r in loaded["stir"]] == [
        (r.tracker, r.facing is None) for r in taught["stir"]
    ]


def test_a_gesture_in_its_own_background_is_pointed_out_and_still_fires():
    own = examples("circle")
    taught = handcue.Gestures({"stir": own}, own[0])
    assert taught.notes == [
        "'stir' is like idling or the background, so it may fire by accident or be missed"
    ]
    assert started(handcue.detect(own[0], gestures=taught)) == ["stir"]


def test_each_change_keeps_the_rest(gestures):
    whole = gestures.with_embedding("open").add("stir", [], background := take(None))
    for changed in (whole.rename("back", "undo"), whole.remove("back"), whole.add("x", take("ok"))):
        assert (changed.embedding, changed.background) == ("open", (background,))
        assert not changed.same_as(whole)
    assert list(whole.rename("back", "undo")) == ["stir", "undo", "next", "peace"]
    assert not whole.without_background().same_as(whole)
    assert whole.with_embedding("default").background == (background,)
    first, _, third = whole["back"]
    assert whole.remove("back", 2)["back"] == (first, third)
    assert "x" not in whole.add("x", take("ok")).remove("x", 1)


def test_a_replaced_gesture_fires_if_it_is_named_and_it_takes_most_examples_to_replace_one(
    gestures,
):
    assert sorted(started(handcue.detect(take("two"), gestures=gestures, only="two,peace"))) == [
        "peace",
        "two",
    ]
    mixed = handcue.Gestures({"x": [*examples("circle", 3), *examples("wave", 2)]})
    assert set(handcue.Recognizer().labels) - set(handcue.Recognizer(gestures=mixed).labels) == {
        "circle"
    }


def test_a_name_that_is_taught_is_no_longer_the_built_in_gesture():
    taught = handcue.Gestures({"ok": examples("circle"), "fist": examples("two")})
    events = handcue.detect(take("ok", None, "circle", None, "two"), gestures=taught)
    assert started(events) == ["ok", "fist"]
    assert events[0].start > take("ok").duration


def test_pointing_silences_no_taught_movement():
    taught = handcue.Gestures({"no": examples("deny")})
    assert started(handcue.detect(take("deny"), gestures=taught, pointing=True)) == ["no"]


def test_a_change_of_gestures_keeps_waking_and_pointing(gestures):
    recording, options = (
        take("circle", "open_palm", "deny", "two"),
        {"wake": "open_palm", "pointing": True},
    )
    recognizer = handcue.Recognizer(**options)
    recognizer.change_gestures(gestures)
    frames = zip(recording.joints, recording.times, strict=True)
    assert started(event for frame in frames for event in recognizer.update(*frame)) == ["peace"]


def test_a_taught_movement_that_ends_the_stream_is_still_announced(gestures):
    whole = take("circle")
    cut = whole.between(0, handcue.detect(whole, gestures=gestures)[0].time - 0.1)
    start, end = handcue.detect(cut, gestures=gestures)
    assert (start.label, start.time, end.time) == ("stir", cut.times[-1], cut.times[-1])
    assert end.end <= cut.times[-1]


def test_the_limits_of_a_set(gestures):
    own = gestures["peace"][0]
    with pytest.raises(handcue.InputError, match="limit of 2 hours"):
        gestures.add("stir", [], replace(own, times=np.linspace(0, 7201, len(own))))
    with pytest.raises(handcue.InputError, match="limits are 500 gestures"):
        handcue.Gestures(dict.fromkeys(map(str, range(501)), own))
    with pytest.raises(handcue.InputError, match="1 to 64"):
        gestures.rename("stir", "x" * 65)
