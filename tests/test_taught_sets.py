"""A set of taught gestures beside a model, in a file, and changed in mid-stream."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from support import assert_same_events, fed, started, with_both_hands

import handcue
from handcue import Gestures, InputError, Recognizer
from handcue.formats.hands.gesture_file import read_gestures, write_gestures
from handcue.gestures.clock import Restart
from handcue.gestures.hand_stream import graph_inputs
from handcue.gestures.model import load_model
from handcue.gestures.motion import clocked
from handcue.gestures.runners import TickRunner
from handcue.gestures.selection import select
from handcue.gestures.taught.embedding import Embedding, load_embedding
from handcue.hand.synthetic import perform

ACT = perform(["two"], variety=0)
TWO, HELD = ACT.recording, ACT.recording.between(0, ACT.spans[0].end - 0.2)
CIRCLE, OK = (perform([label], variety=0).recording for label in ("circle", "ok"))
GLASSES = with_both_hands("ok", 0, 0.12)


@pytest.fixture(scope="module")
def gestures():
    return Gestures({"stir": CIRCLE, "peace": TWO})


@pytest.fixture(scope="module")
def mixed(gestures):
    return gestures.add("glasses", GLASSES)


def test_a_gesture_stands_in_for_its_name_and_for_what_one_hand_sets_off(mixed):
    model = load_model("default")
    assert mixed.replaced(model) == {"circle": "stir", "two": "peace"}
    assert mixed.rename("stir", "wave").stands_in_for("wave", model) == ["circle", "wave"]
    assert (repr(mixed), repr(Gestures())) == (
        "<Gestures: stir, peace, glasses>",
        "<Gestures: none>",
    )


def test_half_of_the_examples_replace_nothing_and_another_model_tries_the_first_three(gestures):
    assert gestures.add("peace", OK).replaced(load_model("default")) == {"circle": "stir"}
    twos, oks = ([perform([k], seed=n, variety=0).recording for n in (1, 2)] for k in ("two", "ok"))
    varied = Gestures({"x": [OK, *twos, *oks]})
    assert varied.replaced(load_model("default")) == {"ok": "x"}
    assert varied.replaced(load_model("shrec22")) == {"TWO": "x"}


def test_taught_gestures_need_a_model_at_their_rate(gestures):
    model = copy.copy(load_model("default"))
    model.info = replace(model.info, rate=30)
    for only in (None, "stir"):
        with pytest.raises(InputError, match="20 ticks a second"):
            select(model, gestures, only, 0.5)
    assert "ok" in select(model, Gestures(), None, 0.5).labels


def test_a_taught_name_has_the_kind_of_its_examples_and_is_run_only_if_wanted(gestures):
    model, renamed = load_model("default"), gestures.rename("stir", "ok").rename("peace", "wave")
    chosen = select(model, renamed, None, 0.5)
    assert chosen.poses & {"ok", "wave"} == {"wave"}
    assert not chosen.built_in_movements & {"ok", "wave"}
    assert select(model, gestures, "ok", 0.5).graph is model.tick_graph
    cleared_by = chosen.graph.cleared_by
    assert {cleared_by[name] for name in chosen.graph.taught.state} == {Restart.LONG}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda g: g.remove("stir", 0), "no example 0"),
        (lambda g: g.rename("mix", "x"), "no gesture is named 'mix'"),
        (lambda g: g.rename("stir", "  "), "1 to 64"),
        (lambda g: g.add(7, TWO), "must be text"),
        (lambda g: g.add("x", [TWO, replace(TWO, times=TWO.times * 99)]), "'x', example 2: "),
        (lambda g: g.with_embedding("closed"), "no embedding 'closed'"),
        (lambda g: Gestures([TWO]), "must map each"),
        (
            lambda g: Gestures({}, [replace(TWO, times=np.linspace(0, 3601, len(TWO)))] * 2),
            "2 hours",
        ),
    ],
)
def test_a_set_that_cannot_be_made_says_why(gestures, change, cause):
    with pytest.raises(InputError, match=cause):
        change(gestures)


def test_a_set_may_reach_its_limits(gestures):
    assert list(gestures.rename("stir", "stir").rename("peace", "x" * 64)) == ["stir", "x" * 64]
    assert len(gestures.add("stir", [CIRCLE] * 99)["stir"]) == 100
    assert len(gestures._changed(dict.fromkeys(map(str, range(200)), TWO), ())) == 200
    assert Gestures({}, replace(TWO, times=np.linspace(0, 7200, len(TWO)))).notes == []


def test_sets_differ_by_their_examples_times_or_joints():
    changed = replace(TWO, times=TWO.times + 1), replace(TWO, joints=TWO.joints + 1), replace(TWO)
    assert [Gestures({}, TWO).same_as(Gestures({}, own)) for own in changed] == [False, False, True]


def test_teaching_takes_a_background_and_an_embedding_and_warns_at_the_callers_line():
    with pytest.warns(handcue.InputWarning, match="like idling or the background") as said:
        taught = handcue.teach({"stir": CIRCLE}, CIRCLE, embedding="open")
    assert (taught.embedding, taught.background, said[0].filename) == ("open", (CIRCLE,), __file__)


def test_more_background_is_added_to_the_old_and_more_examples_are_learnt(gestures):
    assert gestures.add("stir", [], OK).add("peace", [], HELD).background == (OK, HELD)
    assert not gestures.add("peace", perform(["wave"]).recording).is_pose("peace")


@pytest.mark.parametrize("fault", ["embedding", "rows", "fingerprint"])
def test_what_another_release_stored_is_learnt_again(gestures, tmp_path, fault):
    gestures.save(file := tmp_path / "a.gestures")
    odd = {"embedding": "future", "rows": np.zeros(2, [("hands", "u1")]), "fingerprint": "other"}
    stored = replace(read_gestures(file), **{fault: odd[fault]})
    write_gestures(file, stored if fault == "embedding" else replace(stored, needed=[99.0] * 2))
    loaded = Gestures.load(file)
    assert (loaded.embedding, loaded.is_pose("peace"), loaded.notes) == ("default", True, [])


def test_a_fingerprint_covers_the_embedding_and_its_model():
    default, other = load_embedding("default"), load_embedding("open")
    crossed = Embedding(default._path, "open")
    assert len({own.fingerprint for own in (default, other, crossed)}) == 3


@pytest.mark.parametrize("hand", ["right", "left"])
@pytest.mark.parametrize("rest", [0, 99])
def test_a_held_pose_that_changes_column_ends_as_it_would_have(gestures, hand, rest):
    take = replace(TWO, joints=TWO.joints * (1 if hand == "right" else -1, 1, 1), hand=hand)
    later, ends = take.select(slice(len(HELD), len(HELD) + rest)), []
    for then in (None, gestures.remove("stir")):
        recognizer = Recognizer(gestures=gestures, only="peace")
        assert started(fed(recognizer, take.select(slice(len(HELD))))) == ["peace"]
        assert then is None or recognizer.change_gestures(then, "peace") == []
        ends.append(fed(recognizer, later) + recognizer.flush())
    assert [event.phase for event in ends[0]] == ["end"]
    assert_same_events(*ends)


def test_a_held_pose_ends_when_its_name_comes_to_take_both_hands(gestures, mixed):
    recognizer = Recognizer(gestures=gestures)
    fed(recognizer, HELD)
    (end,) = recognizer.change_gestures(mixed.remove("peace").rename("glasses", "peace"))
    assert (end.label, end.phase, end.hand, end.time) == ("peace", "end", "right", HELD.times[-1])


def test_a_hand_is_silent_while_the_other_says_so_and_its_readings_go_on(mixed):
    chosen = select(load_model("default"), mixed, "two,glasses", 0.5)
    (run,), fired = clocked(HELD, "right", 20, True), []
    for silent_for in (0, 5):
        inputs = graph_inputs(chosen, HELD.tracker, "right")
        inputs["other"][0, -1] = silent_for
        runner = TickRunner(chosen.graph, inputs)
        fired.append(len(runner.run(run.frames, run.weights)[1]))
        assert runner.readings[0, chosen.graph.labels_for("right").index("two")] > 0.9
        assert not runner.readings[1:, -3:].any()
    assert fired == [1, 0]


def test_the_silence_outlasts_a_gesture_of_both_hands_by_twelve_ticks(mixed):
    recognizer, counts = Recognizer(gestures=mixed), []
    for frame in zip(GLASSES.joints, GLASSES.times, GLASSES.hand, strict=True):
        recognizer.update(*frame)
        counts.append(recognizer._hands["left"]._runner.state["shared"][0, -1])
    assert list(dict.fromkeys(counts))[:5] == [0, 12, 11, 10, 9]
    recognizer.update(None, 99, "left")
    assert not recognizer._hands["left"]._runner.state["shared"].any()
