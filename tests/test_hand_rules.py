"""The limits by which numbers count as a hand, and rows as the same hand."""

from dataclasses import replace

import numpy as np
import pytest
from support import CAMERA

from handcue import Event, InputError, InputWarning, Recording
from handcue.formats.hands import sides
from handcue.formats.hands.plausibility import checked_hands
from handcue.hand.event import Span, spans_of
from handcue.hand.handedness import rightness
from handcue.hand.proportions import is_hand, palm_size
from handcue.hand.synthetic import perform
from handcue.hand.trackers import TRACKERS, to_canonical
from handcue.hand.tracks import Tracks, places_of

pytestmark = pytest.mark.filterwarnings("error::handcue.InputWarning")
WEBXR = TRACKERS["webxr"]
WORN = perform([None]).recording.joints[:1]
FILMED = perform([None], CAMERA).recording.joints[:1]


def drawn(bones=0.3, turns=(-0.3, -0.1, 0.1, 0.3), reach=(1, 1, 1, 1), depth=1):
    """A flat hand whose knuckles fan out from the wrist, and whose fingers point straight up."""
    bases = np.zeros((5, 1, 3))
    bases[0, 0, 0] = -0.3
    bases[1:, 0, :2] = (np.array([np.sin(turns), np.cos(turns)]) * reach).T
    heights = np.pad(np.broadcast_to(bones, (5, 3)).cumsum(axis=1), ((0, 0), (1, 0)))
    digits = (bases + heights[..., None] * (0, 1, 0)).reshape(20, 3)
    return np.vstack([np.zeros(3), digits])[None] + (0, 0, depth)


def one_finger(length):
    return [[0.3]] * 4 + [[length]]


@pytest.mark.parametrize(
    ("hand", "fine", "refused", "rigid"),
    [
        (lambda n: drawn((0.3, n, 0.3)), 1.27, 1.33, False),
        (lambda n: drawn(n / 3), 0.21, 0.19, False),
        (lambda n: drawn(one_finger(0.3 / n)), 4.4, 4.6, False),
        (lambda n: drawn(turns=(0, 0, 0, 2 * np.arcsin(n / 2))), 0.83, 0.87, False),
        (lambda n: drawn(turns=(0, n, 0.1, 0.1)), 0.19, 0.21, False),
        (lambda n: drawn(turns=(0, 0, 0, 0), reach=(1, 0.7, 0.5, n)), 0.222, 0.215, False),
        (lambda n: drawn((0.3, 0.2, 0.1), reach=(1, 1, 1, 1 / n)), 1.55, 1.65, True),
        (lambda n: drawn((0.3, 0.1, n)), 0.29, 0.31, True),
    ],
    ids=["bone", "fingers", "uneven", "gap", "order", "palm", "rigid palm", "rigid tips"],
)
def test_each_proportion_has_its_limit_in_any_unit(hand, fine, refused, rigid):
    for unit in (0.1, 100):
        assert is_hand(unit * hand(fine), rigid)
        assert not is_hand(unit * hand(refused), rigid)
    assert is_hand(hand(refused)) == rigid


def test_a_finger_seen_end_on_and_one_wild_frame_are_no_faults():
    assert is_hand(drawn(one_finger(0.01), depth=0))
    wild = np.random.default_rng(0).normal(0, 50, (1, 21, 3))
    assert is_hand(np.vstack([wild, drawn(), drawn()]))


def test_a_palm_is_its_mean_length_or_else_its_width():
    assert palm_size(drawn(reach=(1, 1, 2, 1))) == pytest.approx(1.25)
    assert palm_size(drawn(turns=np.radians([-90, 0, 0, 90]))) == pytest.approx(2)
    assert palm_size(np.vstack([drawn(), 2 * drawn(), 9 * drawn()])) == pytest.approx(2)


@pytest.mark.parametrize(("fine", "refused"), [(0.032, 0.028), (0.24, 0.26)])
def test_a_palm_is_from_3_to_25_centimetres(fine, refused):
    unit = WORN / palm_size(to_canonical(WORN, WEBXR))
    np.testing.assert_array_equal(checked_hands(unit * fine, WEBXR), unit * fine)
    with pytest.raises(InputError, match=f"the palm is {refused} m long"):
        checked_hands(unit * refused, WEBXR)


def test_only_a_headset_is_held_to_a_rigid_skeleton():
    joints, leap = 100 * drawn((0.2, 0.2, 0.3)), TRACKERS["leap"]
    assert checked_hands(joints, leap) is joints
    with pytest.raises(InputError, match="no hand's proportions"):
        checked_hands(joints, replace(leap, worn=True))


def test_a_palm_behind_the_wrist_means_that_they_are_swapped():
    def with_palm(y):
        return np.insert(0.1 * drawn(), 1, (0, y, 0.1), axis=1)

    assert checked_hands(with_palm(-0.03), TRACKERS["realsense"]).shape == (1, 22, 3)
    with pytest.raises(InputError, match="the wrist and the palm are swapped"):
        checked_hands(with_palm(-0.05), TRACKERS["realsense"])


def in_picture(place, frames):
    """Of twenty frames, this many have the hand's middle at `place`."""
    middles = [(*place, 0)] * frames + [(0.5, 0.5, 0)] * (20 - frames)
    return FILMED - FILMED.mean(axis=1) + np.array(middles)[:, None]


@pytest.mark.parametrize(
    ("fine", "refused", "cause"),
    [
        (((1.45, 0.5), 20), ((1.55, 0.5), 20), "outside"),
        (((0.5, -0.45), 20), ((0.5, -0.55), 20), "outside"),
        (((3, 3), 2), ((3, 3), 3), "outside"),
        (((0, 0), 18), ((0, 0), 19), "centred"),
        (((0, 0.5), 20), ((0, 0), 20), "centred"),
    ],
)
def test_a_filmed_hand_may_stray_a_little_or_briefly(fine, refused, cause):
    joints = in_picture(*fine)
    assert checked_hands(joints, CAMERA) is joints
    with pytest.raises(InputError, match=cause):
        checked_hands(in_picture(*refused), CAMERA)


def test_landmarks_are_centred_only_if_one_lies_at_the_origin():
    centred = FILMED - FILMED[:, :1]
    outward = np.sign(centred.mean(axis=1)) * (0, 1, 0)
    assert checked_hands(centred + 0.05 * outward, CAMERA).shape == (1, 21, 3)
    with pytest.raises(InputError, match="centred"):
        checked_hands(centred + 0.03 * outward, CAMERA)


def test_a_long_file_is_judged_by_frames_from_all_of_it():
    joints = np.repeat(np.vstack([1000 * WORN, WORN, WORN]), 2000, axis=0)
    assert checked_hands(joints, WEBXR) is joints


def test_a_small_hand_in_pixels_is_scaled_despite_a_half_seen_frame():
    joints = np.vstack([FILMED, FILMED]) * 0.05 + (0.5, 0.5, 0)
    joints[0, 8] = np.nan
    found = checked_hands(joints * (1280, 720, 1280), CAMERA)
    np.testing.assert_allclose(found, joints, atol=1e-6)


def test_rightness_weighs_frames_alike_wherever_and_however_large_the_hand_is():
    right = to_canonical(WORN, WEBXR)
    left = 1000 * right * (-1, 1, 1) + 500
    assert rightness(np.vstack([right, right, right, left, right * np.nan])) == pytest.approx(0.5)
    assert rightness(right * (1, 1, 0)) == 0


@pytest.mark.parametrize("joints", [(2, 3), (7, 11, 15, 19)], ids=["thumb", "curl"])
def test_a_thumb_or_a_bend_before_the_palm_tells_the_side_unless_it_is_slight(joints):
    hand = drawn(depth=0)
    hand[0, joints, 2] = -0.3 if joints[0] == 2 else 0.1
    assert rightness(hand) == pytest.approx(1)
    assert 0 < rightness(hand * (1, 1, 0.1)) < 0.5


@pytest.mark.parametrize(
    ("place", "label", "time", "track"),
    [
        ((5.8, 0, 2), "a", 0.1, 0),
        ((0, 6.2, 2), "a", 0.1, 1),
        ((1.9, 0, 2), "b", 0.1, 0),
        ((1.96, 0, 2), "b", 0.1, 1),
        ((11, 0, 4), "a", 0.1, 0),
        ((5, 0, 1), "a", 0.1, 0),
        ((0, 0, 2), "a", 0.4, 0),
        ((0, 0, 2), "a", 0.41, 1),
        ((0, 0, 2), "a", -0.41, 1),
    ],
)
def test_a_hand_keeps_its_track_within_three_sizes_or_one_if_renamed(place, label, time, track):
    tracks = Tracks()
    assert tracks.follow([(0, 0, 2)], ["a"], 0) == [0]
    assert tracks.follow([place], [label], time) == [track]


def test_a_track_moves_on_with_its_hand_and_goes_to_the_nearest_only():
    tracks = Tracks()
    steps = (0, "a"), (0.5, "b"), (3, "b"), (5.5, "b")
    assert [tracks.follow([(x, 0, 1)], [k], n * 0.3) for n, (x, k) in enumerate(steps)] == [[0]] * 4
    assert tracks.follow([(7, 0, 1), (6, 0, 1)], "bb", 1) == [1, 0]
    assert tracks.follow([(6.9, 0, 1)], "b", 1.1) == [1]


def test_a_hands_place_is_its_knuckles_middle_and_its_longer_side():
    joints = np.zeros((21, 3))
    joints[5], joints[4] = (4, 8, 50), (-7, 0, 0)
    assert places_of(joints) == pytest.approx([1, 2, 11])


def at(*xs):
    """Hands this many of their own sizes to the right."""
    return FILMED + np.multiply.outer(xs, (places_of(FILMED)[0, 2], 0, 0))[:, None]


@pytest.mark.parametrize(
    ("marks", "xs", "frames"),
    [
        ("l l r r", (0, 0, 2, 2), [0, 1, 0, 1]),
        ("l r l", (0, 0.35, 2), [0, 0, 1]),
        ("l r l", (0, 0.25, 2), [0, 1, 1]),
        ("- l r - l", (0, 2, 4, 6, 8), [0, 1, 1, 2, 3]),
    ],
)
def test_without_a_clock_a_frame_has_each_hand_once(marks, xs, frames):
    marks = np.array(marks.replace("-", "").split(" "))
    assert sides.frame_numbers(at(*xs), marks).tolist() == frames


def test_shared_times_mean_two_hands_only_if_they_are_often_apart():
    def named(pairs, step):
        joints = np.repeat(WORN, 40, axis=0)
        joints[1 : 2 * pairs : 2] += step
        return sides.named_hands(joints, 7 + np.arange(40) // 2, np.full(40, "right"), WEBXR)

    assert {*named(20, 0), *named(4, 1)} == {"right"}
    with pytest.raises(InputError, match="two hands share the time 7:"):
        named(5, 1)


def test_a_shape_must_be_plain_to_name_a_headsets_hand():
    def named(lefts, marks):
        joints = np.vstack([WORN * (-1, 1, 1)] * lefts + [WORN] * (len(marks) - lefts))
        return set(sides.named_hands(joints, np.arange(len(marks)), np.array([*marks]), WEBXR))

    assert [named(19, "0" * 20), named(17, "0" * 20)] == [{"left"}, {"right"}]
    with pytest.raises(InputError, match="cannot tell which hand is which"):
        named(17, "0" * 20 + "1")


@pytest.mark.parametrize(
    ("shapes", "reversed_"), [((-0.65, 0.65), True), ((-0.55, 0.55), False), ((-1, 0), True)]
)
def test_labels_are_reversed_if_most_rows_shapes_are_against_them(shapes, reversed_):
    stated, tracks = np.array(["right"] * 3 + ["left"]), [np.arange(3), np.array([3])]
    assert sides._are_reversed(stated, tracks, np.array(shapes)) == reversed_


@pytest.mark.parametrize(("rights", "side"), [(77, "right"), (73, "left")])
def test_a_shape_has_half_the_vote_of_a_label(rights, side):
    stated, rows = np.array(["right"] * rights + ["left"] * (100 - rights)), np.arange(100)
    assert set(sides._by_vote(rows, stated, [rows], np.array([-1]))) == {side}


@pytest.mark.parametrize(
    ("times", "short"), [((4, 5, 6), ["", "right", "right"]), ((4, 5), ["left", "left"])]
)
def test_a_short_track_yields_to_a_long_one_where_they_meet(times, short):
    clock = np.array([*times, *range(5)])
    tracks = np.split(np.arange(len(clock)), [len(times)])
    found = sides._by_vote(clock, np.full(len(clock), "right"), tracks, np.array([0.1, 0]))
    assert found.tolist() == short + ["right"] * 5


def test_our_own_labels_are_not_reversed_and_are_mended_in_silence():
    rows = at(*[0] * 10), np.arange(10) / 30, np.array(["left"] * 9 + ["right"]), CAMERA
    assert set(sides.named_hands(*rows, labels_are_ours=True)) == {"left"}
    with pytest.warns(InputWarning) as caught:
        assert set(sides.named_hands(*rows)) == {"right"}
    assert "if instead the picture was not mirrored" in str(caught[0].message)


@pytest.mark.parametrize(
    ("seen", "times", "marks", "chosen", "kept"),
    [
        ("110", (0, 0, 1), "left right -", None, "0left 1right 2left 2right"),
        ("110", (0, 0, 1), "left right -", "left", "0left 2left"),
        ("100", (0, 0, 1), "left - right", None, "0left"),
        ("10", (0, 1), "left left", "right", "0right 1right"),
        ("00", (0, 1), "left left", None, "0left 1left"),
        ("00", (0, 1), "- -", None, "0right 1right"),
    ],
)
def test_a_lost_row_is_kept_for_each_hand_that_lacks_its_time(seen, times, marks, chosen, kept):
    joints = np.array([-int(flag) * np.ones((21, 3)) for flag in seen])
    marks = np.array(marks.replace("-", "").split(" "))
    rows, hands = sides.kept_rows(joints, np.array(times), marks, chosen)
    assert [f"{row}{hand}" for row, hand in zip(rows, hands, strict=True)] == kept.split()


def test_a_recording_describes_itself_and_keeps_each_hands_own_clock():
    joints, hands = np.zeros((4, 25, 3), int), ["left", "right", "right", "left"]
    take = Recording(joints, [3, 1, 1, 3.5], "webxr", hands)
    assert repr(take) == "<Recording: 4 frames, 2.5 s, webxr, left and right hand>"
    assert repr(take.between(8, 9)) == "<Recording: 0 frames, 0.0 s, webxr, no hand>"
    assert (take.joints.dtype, take.of_hand("Left").times.tolist()) == (np.float64, [3, 3.5])
    for change, cause in (
        ({"times": [3, 1, 1, 2]}, "frame 4: time runs backwards, from 3.0 to 2.0"),
        ({"times": [-1e12, 1, 1, 2]}, "frame 1: .* cannot be seconds"),
        ({"times": [[0, 1, 2, 3]]}, "one value a frame"),
        ({"hand": hands[:3]}, r"hand must have shape \(4,\)"),
    ):
        with pytest.raises(InputError, match=cause):
            replace(take, **change)


def test_spans_pair_events_by_label_and_hand_and_run_by_their_starts():
    spans = [Span("a", 0, 9, 3, "left"), Span("a", 1, 8, 4, "right"), Span("b", 2, 7, 5, "left")]
    events = [Event(s.label, "start", s.hand, s.start, None, s.announced, 1) for s in spans]
    events += [Event(s.label, "end", s.hand, s.start, s.end, 10, 1) for s in spans[::-1]]
    assert spans_of(events) == spans
