"""The cells of tables and the fields of JSON, on their way to being frames."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
from specimens import npy
from support import CAMERA, assert_same, csv_text, leap_text, named_text, parse

import handcue
from handcue import InputError, InputWarning
from handcue.formats.hands import gesture_file
from handcue.formats.hands.arrays import parse_npy
from handcue.formats.hands.assembly import to_recording
from handcue.formats.hands.delimited import parse_delimited
from handcue.formats.hands.frames import Frames, ReadOptions, stated_hands, unnamed_rows
from handcue.formats.hands.json_frames import parse_json, points_of
from handcue.formats.hands.layout import in_tracker_order
from handcue.formats.hands.tracker_file import described, open_tracker
from handcue.formats.hands.vocabularies import matching
from handcue.formats.names import parse_joint
from handcue.formats.table import Table, find_separator, is_number
from handcue.hand.synthetic import perform
from handcue.hand.trackers import TRACKERS, joint_names

TAKE = perform([None]).recording.select(slice(4))
NAN = np.nan


def test_what_looks_like_a_number():
    assert all(map(is_number, ["-1e-3", "+.5", ",5", "\N{MINUS SIGN}2", "(1/ 2/ 3)", "NaN"]))
    assert not any(map(is_number, ["", "-", "x0", "0x", "e"]))


@pytest.mark.parametrize(
    ("lines", "separator"),
    [
        (["1,5;2,5;3,5"], ";"),
        (["a;b;c\td\te"], "\t"),
        (["# a;b;c", "a,b,c"], ","),
        (["a;;;", "a, b, c"], ","),
        (["title"] * 150 + ["a|b|c"], "|"),
        (["a,b"], None),
    ],
)
def test_a_separator_must_fill_enough_cells(lines, separator):
    assert find_separator(lines, 3) == separator


@pytest.mark.parametrize(
    ("text", "header", "lines"),
    [
        ("a,b,1,2\n1,2,3,4", None, [5, 6]),
        ("a,b,c,2,,\n \n1,2,3,4", ["a", "b", "c", "2"], [7]),
        ("a,b,c\nm,-,\n1,2,3", ["a", "b", "c"], [7]),
        ("a,b,c\nleft,NA,NA\n1,2,3", ["a", "b", "c"], [6, 7]),
        ("a,b,c,d\nx,y,,\n1,2,3,4", ["a", "b", "c", "d"], [6, 7]),
        ("a,b,c\nx,y,1\n1,2,3", ["a", "b", "c"], [6, 7]),
        ("title,,\n7,,\n1,2,3", None, [6, 7]),
        ("2024\n1,2,3", None, [6]),
    ],
)
def test_a_tables_header_and_rows(text, header, lines):
    table = Table.parse(text, 3, first_line=5)
    assert (table.header, table.line_numbers.tolist()) == (header, lines)


def test_cells_may_be_padded_quoted_or_missing_in_many_words():
    missing = ["n/a", "#N/A", "NULL", "None", "-", "<NA>"]
    rows = [" a ;'1,5';\N{NO-BREAK SPACE}2", *(f";{word};3" for word in missing), '"";" ";""']
    table = Table.parse("\n".join(["k;x;y", *rows]), 3).without_empty_rows()
    values, words = table.read([2, 1], [0])
    np.testing.assert_array_equal(values, [[2, 1.5]] + [[3, NAN]] * 6)
    assert words == {0: ["a"] + [""] * 6}


def test_a_cell_may_hold_a_whole_point_or_say_that_it_is_lost():
    text = "t|a|b\n1|[1, -2, 3e1]|0\n2|NA|4 5 6\n3|0.0|"
    values, _ = Table.parse(text, 3).read([1, 2], triples=True)
    np.testing.assert_array_equal(
        values, [[1, -2, 30, *[NAN] * 3], [*[NAN] * 3, 4, 5, 6], [NAN] * 6]
    )
    with pytest.raises(InputError, match="line 5, column 'b': 'x'"):
        Table.parse(text + "\n4|0|1 2 x", 3).read([1, 2], triples=True)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,2,3,4", "line 2: has 4 cells, not 5"),
        ("1,2,3,4,5,6,", "line 2: has 7 cells, not 5"),
        ("1,2,3,x,5", "line 2, column 4: 'x'"),
    ],
)
def test_a_bad_row_without_a_header_is_placed_by_number(row, cause):
    with pytest.raises(InputError, match=cause):
        Table.parse(f"1,2,3,4,5\n{row}", 3).read([3, 4])


def test_a_row_may_lack_cells_that_are_not_needed_or_nearly_all():
    values, _ = Table.parse("1,2,3,4,5\n1,2,3,6\n1,2,3", 3).read([3])
    np.testing.assert_array_equal(values.ravel(), [4, 6, NAN])


def test_a_hand_is_a_side_a_number_another_part_or_not_stated():
    cells = ["R", 1.0, "Face", "Unknown", None, "N/A"]
    assert stated_hands(cells, range(6)) == ["right", "1.0", "face", "", "", ""]


def delimited(text):
    return parse_delimited(iter([(1, text)]), timed=True)


@pytest.mark.parametrize(
    ("cells", "hands"),
    [
        (["left", "left"], ["unnamed"] * 2),
        (["L", "R"], ["unnamed"] * 2),
        (["LeftHand", "NA"], ["left", ""]),
        (["left", "right", "pose"], ["left", "right", "pose"]),
        (["left", "right", "up"], ["unnamed"] * 3),
    ],
)
def test_a_column_of_any_name_is_the_hand_only_if_it_plainly_holds_sides(cells, hands):
    header = csv_text(TAKE).splitlines()[0].replace("hand", "class")
    rows = [f"0,{cell}" + ",1" * 75 for cell in cells]
    assert list(delimited("\n".join([header, *rows])).hands) == hands


@pytest.mark.parametrize(
    ("text", "hands", "joints"),
    [
        ("joint,x,y\n0,1,2\n1,3,4\n0,5,6", ["", ""], [[1, 3], [5, NAN]]),
        ("t,joint,x,y\n0,l_tip,1,0\n0,r_tip,2,0", ["l", "r"], [[1], [2]]),
        ("t,joint,x,y\n0,Wrist,1,0\n0,tip,2,0\n1,wrist,3,0", ["", ""], [[1, 2], [3, NAN]]),
        ("t,frame,joint,x,y\n0,0,0,1,0\n0.1,0,1,2,0", [""], [[1, 2]]),
        ("t,joint,x,y\n0,0,1,0\n1,,,", ["", ""], [[1], [NAN]]),
    ],
)
def test_rows_of_joints_gather_by_frame_hand_and_name(text, hands, joints):
    frames = delimited(text)
    assert frames.hands == hands
    np.testing.assert_array_equal(frames.joints[..., 0], joints)


def rows_of_joints(count, step):
    return "t,joint,x,y\n" + "".join(f"{n * step},{n},1,1\n" for n in range(count))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (rows_of_joints(1001, 0), "name 1001 joints"),
        (rows_of_joints(70, 1), "must share their time"),
        ("l_x0,l_y0,r_x1,r_y1\n1,2,3,4", "one hand or two alike"),
        ("x0,y0,x0,y0,x0,y0\n1,2,3,4,5,6", "one hand or two alike"),
        ("a,b,c\n1,2,3", "no table with joints"),
        (",".join("1" * 39), "39 columns fit no"),
    ],
    ids=range(6),
)
def test_columns_that_are_no_hands_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        delimited(text)


@pytest.mark.parametrize(
    ("width", "shape"),
    [(42, (1, 21, 2)), (84, (1, 21, 4)), (225, (2, 21, 3)), (1659, (2, 21, 3)), (1692, (2, 21, 3))],
)
def test_a_bare_rows_width_tells_its_layout_and_the_hands_come_last(width, shape):
    joints = unnamed_rows(Frames(np.arange(float(width))[None])).joints
    assert (joints.shape, joints.flat[-1]) == (shape, width - 1)


def test_holistic_with_a_lost_left_hand_is_in_the_usual_order():
    row = np.ones((1, 543, 3))
    row[:, 501:522] = 0
    assert not unnamed_rows(Frames(row)).joints[0].any()


@pytest.mark.parametrize(
    "array",
    [np.ones(9), np.ones((2, 21, 5)), np.ones((0, 63)), np.full((2, 63), "1")],
    ids=range(4),
)
def test_an_array_must_be_frames_of_numbers(array):
    assert parse_npy(io.BytesIO(npy(np.ones((1, 63), np.uint16)))).joints.dtype == np.float64
    with pytest.raises(InputError, match="expected numbers in shape"):
        parse_npy(io.BytesIO(npy(array)))


POINTS = [[1, 2, 3], [4, 5, 6]]


def from_json(*rows):
    return parse_json(iter([(1, "\n".join(map(json.dumps, rows)))]), timed=True)


@pytest.mark.parametrize(
    ("row", "hands"),
    [
        ({"hand": "left", "hands": [{"hand": "R", "bones": POINTS}, {"keypoints": POINTS}]}, "rl"),
        ({"leftHandLandmarks": POINTS, "right_hand": {"positions": POINTS}}, "lr"),
        ({"landmarks": [POINTS, POINTS]}, "01"),
        ({"landmarks": [POINTS], "handednesses": [{"classification": [{"label": "Left"}]}]}, "l"),
        ([POINTS, POINTS], ["", ""]),
    ],
)
def test_more_shapes_of_json(row, hands):
    frames = from_json(row)
    assert [hand[:1] for hand in frames.hands] == list(hands)
    assert frames.joints.tolist() == [POINTS] * len(hands)


def test_json_times_have_their_unit_and_a_rate_must_be_a_number():
    frames = from_json({"fps": "fast"}, {"time_ms": 500}, {"time_ms": 750, "joints": POINTS})
    assert (frames.times.tolist(), frames.fps, frames.lines) == ([0.5, 0.75], None, [2, 3])
    assert from_json({"fps": 29.97, "tracker": "a"}, {"joints": POINTS}).tracker == "a"
    assert from_json({"fps": 29.97, "joints": POINTS}).fps == 29.97


def test_a_point_may_carry_a_rotation_or_have_its_axes_in_any_order():
    assert points_of([[0] * 7])[0].shape == (1, 7)
    assert points_of([{"z": 3, "visibility": 9, "y": 2, "x": 1}])[0].tolist() == [[1, 2, 3]]
    assert points_of([{"position": [1, 2, 3]}])[0].tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"joints": {"tip": [1, 2, 3]}}, "line 2: its joints are not named as those before"),
        ({"joints": [[1, 2, 3]]}, "line 2: its joints are not named as those before"),
        ({"joints": [[0] * 8]}, "line 2: each joint must be three numbers"),
        ({"joints": [[0]]}, "line 2: each joint must be three numbers"),
        ({"l_x0": 0, "l_y0": 0, "r_x0": 0, "r_y0": 0}, "holds two hands"),
    ],
)
def test_a_bad_json_row_is_named(row, cause):
    with pytest.raises(InputError, match=cause):
        from_json({"joints": {"wrist": [1, 2, 3]}}, row)


def test_a_leaps_faults_have_their_line():
    lines = leap_text(perform([None], "leap").recording.select(slice(3))).splitlines()
    with pytest.raises(InputError, match="line 3: time runs backwards"):
        parse("\n".join([lines[1], lines[3], lines[2]]))


@pytest.mark.parametrize(("fine", "refused"), [(2.5, 2.4), (2000, 2100)])
def test_the_slowest_and_fastest_rates(fine, refused):
    def timed(rate):
        return to_recording(Frames(TAKE.joints, times=np.arange(4) / rate), ReadOptions())

    stated = to_recording(Frames(TAKE.joints), ReadOptions(fps=fine))
    assert stated.duration == timed(fine).duration == 3 / fine
    with pytest.raises(InputError, match="cannot be seconds"):
        timed(refused)
    with pytest.raises(InputError, match="frame rate must be"):
        to_recording(Frames(TAKE.joints), ReadOptions(fps=refused))


@pytest.mark.parametrize("times", [[0, 0, 0, 0.1], [0, 0.1, 0.2, 60], [0, 60]])
def test_rounded_times_and_a_pause_leave_the_pace_alone(times):
    frames = Frames(TAKE.joints[: len(times)], times=np.array(times))
    assert to_recording(frames, ReadOptions()).times.tolist() == times


def test_absurd_numbers_are_missing_and_facing_stays_with_its_row():
    joints = np.stack([TAKE.joints[0] * (-1, 1, 1), TAKE.joints[1], np.full((25, 3), 3e38)])
    facing = np.array([[1, 0, 0], [0, 0, 1], [0, 1, np.inf]])
    frames = Frames(joints, ["left", "right", "right"], np.array([0, 0, 0.1]), facing=facing)
    found = to_recording(frames, ReadOptions(hand="Right"))
    np.testing.assert_array_equal(found.facing, [[0, 0, 1], [0, 1, NAN]])
    assert np.isnan(found.joints).all(axis=(1, 2)).tolist() == [False, True]
    with pytest.raises(InputError, match="holds no frames"):
        to_recording(Frames(joints[:0]), ReadOptions())


def test_naming_a_lone_hand_keeps_its_dropouts_but_not_the_other_hands():
    joints = TAKE.joints * np.array([1, 0, 0, 1])[:, None, None]
    frames = Frames(joints, ["right", "", "left", "right"], np.arange(4) / 4)
    assert to_recording(frames, ReadOptions(hand="right")).times.tolist() == [0, 0.25, 0.75]


def test_a_saved_hand_is_not_renamed_by_its_shape(tmp_path):
    take = replace(perform([None], CAMERA).recording, hand="left")
    handcue.write(take, tmp_path / "a.hands")
    assert handcue.read(tmp_path / "a.hands", fps=30).hands == ("left",)


@pytest.mark.filterwarnings("error::handcue.InputWarning")
def test_one_hand_of_the_right_shape_clears_the_axes():
    frames = Frames(TAKE.joints, ["left", "left", "right", "right"], TAKE.times)
    assert to_recording(frames, ReadOptions()).hands == ("left", "right")


def test_joints_may_count_from_one_and_a_few_unread_ones_are_listed():
    joints = np.pad(TAKE.joints, ((0, 0), (0, 5), (0, 0)))
    frames = Frames(joints, times=TAKE.times, joint_names=[*map(str, range(1, 26)), *"defgh"])
    with pytest.warns(InputWarning, match=r"not read: d, e, f, g, \.\.\.$"):
        assert_same(to_recording(frames, ReadOptions()), TAKE)


@pytest.mark.parametrize(
    "parts",
    ["1 2 3 4", "0 1 2 3", "1 2 3 tip", "0 1 2 tip", "base pip dip tip", "mcp pip dip tip"],
)
def test_common_words_give_the_order_but_not_the_space(parts):
    names, joints = joint_names("wrist", parts, parts), np.arange(63.0).reshape(21, 3)
    np.testing.assert_array_equal(in_tracker_order(joints[::-1], names[::-1], CAMERA), joints)
    with pytest.raises(InputError, match="--image-size"):
        parse(named_text(perform([None], CAMERA).recording.select([0]), names))


def test_the_wrist_stands_in_for_a_joint_that_is_not_used():
    names = [name for name in TRACKERS["mrtk"].joints[::-1] if name != "palm"]
    points = in_tracker_order(np.arange(75).reshape(25, 3), names, TRACKERS["mrtk"])
    assert points[:3, 0].tolist() == [72, 72, 69]


def test_mrtk_2s_names_are_known_and_strange_ones_are_not():
    parts = "metacarpal proximal distal tip", "metacarpal knuckle middle distal tip"
    keys = [parse_joint(name).key for name in joint_names("wrist palm", *parts)]
    assert [own.tracker for own in matching(keys)] == ["mrtk"]
    with pytest.raises(InputError, match="are no known tracker's"):
        matching(["wrist", "thumbtip"])


GLOVE = {"joints": [f"s{n}" for n in range(21)], "unit": "m"}
GLOVE["axes"] = {"right": "x", "up": "y", "ahead": "z"}


def test_a_described_tracker_is_named_by_its_file_and_its_21_joints_are_in_order(tmp_path):
    (file := tmp_path / "glove.JSON").write_text(json.dumps(GLOVE))
    tracker = open_tracker(file)
    assert (tracker.name, tracker.canonical_joints) == ("glove", tuple(range(21)))
    assert described(GLOVE | {"name": "mine"}, "glove").name == "mine"
    for text, cause in (
        ("{\n,}", "line 2: broken JSON"),
        ('{"joints": [], "unit": "m"}', "a tracker needs"),
        (json.dumps(GLOVE | {"joints": list(range(21))}), "must list the name"),
        (json.dumps(GLOVE | {"hand": ["cuff"] * 21}), "must pick 21"),
        (" " * 2**21, "limit of 1 MB"),
    ):
        file.write_text(text)
        with pytest.raises(InputError, match=cause):
            open_tracker(file)


def test_a_described_trackers_numbers_are_names_and_not_an_order():
    take = perform([None], "leap").recording.select(slice(4))
    numbers = [str(n) for n in range(21, 0, -1)]
    tracker = replace(take.tracker, name="glove", joints=tuple(numbers))
    assert_same(parse(named_text(take, numbers), tracker=tracker), replace(take, tracker=tracker))


@pytest.mark.parametrize(("rows", "needed", "kept"), [(3, 1, True), (2, 1, False), (3, 2, False)])
def test_a_gesture_file_keeps_what_was_learnt_only_if_it_fits(tmp_path, rows, needed, kept):
    takes = [replace(TAKE, joints=TAKE.joints.astype("f4")), TAKE, TAKE.select([1, 3])]
    stored = gesture_file.Stored({"a": takes}, [TAKE], "e", "f", np.ones(rows), [0.5] * needed)
    gesture_file.write_gestures(tmp_path / "a", stored)
    found = gesture_file.read_gestures(tmp_path / "a")
    learnt = found.fingerprint, len(found.rows), found.needed
    assert (found.embedding, learnt) == ("e", ("f", 3, [0.5]) if kept else ("", 0, []))
    for own, take in zip([*found.examples["a"], *found.background], [*takes, TAKE], strict=True):
        assert_same(own, take, atol=0)
        assert own.joints.dtype == take.joints.dtype
