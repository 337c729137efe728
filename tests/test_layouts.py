"""Less usual layouts of hand files, label files and data set folders."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from support import CAMERA, assert_same, csv_text, leap_text, left_handed, long_text, parse

import handcue
from handcue.datasets import open_dataset
from handcue.formats.hands.layout import in_tracker_order
from handcue.formats.labels.spans import parse_spans
from handcue.hand.event import Span
from handcue.hand.synthetic import perform

TAKE = perform([None]).recording.select(slice(12))
GAPPY = TAKE.select([0, 1, 2, 5, 6, 7, 8, 11])


def lines_of(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(
            f"{frame},{row.partition(',')[2]}"
            for frame, row in zip(
                ["frame", *np.rint(30 * GAPPY.times)], csv_text(GAPPY).splitlines(), strict=True
            )
        ),
        long_text(replace(GAPPY, times=np.rint(30 * GAPPY.times))).replace("time", "frame"),
        lines_of(
            {"frame": round(30 * time), "joints": joints}
            for time, joints in zip(GAPPY.times, GAPPY.joints.tolist(), strict=True)
        ),
    ],
    ids=["wide", "long", "json"],
)
def test_frame_numbers_keep_their_gaps(text):
    assert_same(parse(text, fps=30), GAPPY)


def test_facing_is_read_from_columns_and_from_json():
    header, *rows = csv_text(TAKE).splitlines()
    table = "\n".join([f"{header},facing_x,facing_y,facing_z", *(f"{r},0.6,0,-0.8" for r in rows)])
    frames = zip(TAKE.times, TAKE.joints.tolist(), strict=True)
    objects = lines_of({"time": t, "joints": j, "facing": [0.6, 0, -0.8]} for t, j in frames)
    for text in (table, objects):
        assert parse(text).facing.tolist() == [[0.6, 0, -0.8]] * len(TAKE)


def test_a_json_header_gives_the_rate_and_is_no_frame():
    rows = [{"fps": 30, "tracker": "webxr"}, *({"joints": j} for j in TAKE.joints.tolist())]
    assert_same(parse(lines_of(rows)), TAKE)


def test_numbered_joints_may_come_in_any_order():
    rows = [line.split(",") for line in csv_text(TAKE).splitlines()]
    assert_same(parse("\n".join(",".join(row[::-1]) for row in rows)), TAKE)


def test_an_array_may_hold_both_hands(tmp_path):
    take = perform([None], CAMERA).recording.select(slice(12))
    np.save(tmp_path / "a.npy", np.stack([0 * take.joints, take.joints], 1))
    found = handcue.read(tmp_path / "a.npy", CAMERA, fps=30, hand="right")
    np.testing.assert_allclose(found.joints, take.joints)
    flat = take.joints * (1, 1, 0)  # whose shape cannot tell the hand
    np.save(tmp_path / "a.npy", np.stack([flat + (0.3, 0, 0), flat], 1))
    found = handcue.read(tmp_path / "a.npy", CAMERA, fps=30)
    np.testing.assert_allclose(found.of_hand("right").joints, flat)


def test_a_live_frame_may_be_flat_named_or_without_depth():
    tracker, joints = TAKE.tracker, TAKE.joints[0]
    np.testing.assert_array_equal(in_tracker_order(joints.ravel(), None, tracker), joints)
    backwards = in_tracker_order(joints[::-1], list(tracker.joints[::-1]), tracker)
    np.testing.assert_array_equal(backwards, joints)
    assert in_tracker_order(np.ones((21, 2)), None, CAMERA).shape == (21, 3)


@pytest.mark.parametrize(
    "text",
    [
        "label,start,end\n# a note\nWAVE,1,2\nlabel,start,end\n",
        "Our results\n# wave;1;2\n1;wave;1;2;\n# 2;ok;3;4\n",
    ],
)
def test_label_files_may_have_titles_comments_and_a_repeated_header(text):
    assert list(parse_spans(text.encode(), "a").streams.values()) == [[Span("WAVE", 1, 2)]]


def test_stray_files_among_recordings_are_left_out(tmp_path):
    for name in ("a", "b"):
        handcue.write(TAKE, tmp_path / f"{name}.hands")
    (tmp_path / "a.labels.csv").write_text("label,start,end\nwave,0.1,0.2\n")
    (tmp_path / "._a.labels.csv").write_bytes(b"\0")
    with pytest.warns(handcue.InputWarning, match=r"left out 1 files without .*b\.hands"):
        assert [stream.name for stream in open_dataset(tmp_path, "training").streams] == ["a"]


def test_stray_files_among_clips_are_left_out(table, tmp_path):
    for label in ("yes", "stir"):
        (tmp_path / label).mkdir()
        (tmp_path / label / "1.csv").write_text(csv_text(TAKE))
        for name in ("photo.jpg", "README.txt", "LICENSE.txt"):
            (tmp_path / label / name).write_text("Not a clip.")
    names = [stream.name for stream in open_dataset(tmp_path, "training").streams]
    assert names == ["stir/1.csv", "yes/1.csv"]


def test_a_test_folder_of_labels_is_a_split_whatever_lies_beside_it(table, tmp_path):
    for folder in ("train/yes", "test/yes", "unsorted/yes"):
        shutil.copytree(table.parent / "yes" / "p1", tmp_path / folder)
    assert open_dataset(tmp_path, "test").description == "3 clips, labelled yes"


CSV, FILMED = csv_text(TAKE), perform([None], CAMERA).recording.select(slice(12))
HEADER, *ROWS = CSV.splitlines()
NUMBERS = [row.split(",", 2)[2] for row in ROWS]


@pytest.mark.parametrize(
    "text",
    [
        CSV.replace(",", "|"),
        CSV.replace(",", "   "),
        CSV.replace("-", "\N{MINUS SIGN}"),
        "# " + CSV,
        "#" * 80 + "\n" + CSV,
        '# camera {"fps": 30}\n' + CSV,
        "\n".join([HEADER, *ROWS[:5], "# the lamp fell", HEADER, *ROWS[5:]]),
        "\n".join(
            [
                f"{HEADER},head_x,head_y,head_z".replace(",x", ",right_x")
                .replace(",y", ",right_y")
                .replace(",z", ",right_z"),
                *(f"{row},0,1,0" for row in ROWS),
            ]
        ),
        "\n".join(
            [
                "time," + ",".join(TAKE.tracker.joints),
                *(
                    f"{time}," + ",".join("({}/ {}/ {})".format(*point) for point in joints)
                    for time, joints in zip(TAKE.times, TAKE.joints, strict=True)
                ),
            ]
        ),
        "// take 3\n"
        + json.dumps(
            {
                "data": [
                    {"t": t, "points": j}
                    for t, j in zip(TAKE.times, TAKE.joints.tolist(), strict=True)
                ]
            }
        ),
        long_text(TAKE) + "0.0,pose,30,1,1,1\n",
        long_text(TAKE, [f"{n}.0" for n in range(25)]),
    ],
    ids=range(12),
)
def test_more_ways_to_save_the_same_frames(text):
    assert_same(parse(text), TAKE)


@pytest.mark.parametrize(
    "above", ["", ",".join(map(str, range(75))) + "\n"], ids=["bare", "pandas"]
)
def test_rows_of_bare_numbers(above):
    assert_same(parse(above + "\n".join(NUMBERS), fps=30), TAKE)


def test_empty_rows_of_bare_numbers_are_frames_with_no_hand():
    found = parse("\n".join(["," * 74, *NUMBERS[1:5], "," * 74, *NUMBERS[6:]]), fps=30)
    np.testing.assert_allclose(found.times, TAKE.times)
    assert np.flatnonzero(np.isnan(found.joints[:, 0, 0])).tolist() == [0, 5]


def test_a_lost_hand_may_be_a_time_alone():
    found = parse("\n".join([HEADER, *ROWS[:3], "0.1,right", *ROWS[4:]]))
    assert np.flatnonzero(np.isnan(found.joints[:, 0, 0])).tolist() == [3]


def test_what_the_user_says_overrules_the_file(tmp_path):
    rows = [{"fps": 30, "tracker": "openxr"}, *({"joints": j} for j in TAKE.joints.tolist())]
    handcue.write(replace(TAKE, facing=np.ones((12, 3))), path := tmp_path / "a.hands")
    found = (
        parse(lines_of(rows), tracker="webxr", fps=60),
        parse(CSV, fps=60),
        handcue.read(path, fps=60),
    )
    for own in found:
        assert_same(own, replace(TAKE, times=TAKE.times / 2))
    assert found[-1].facing.tolist() == [[1, 1, 1]] * 12


def test_frame_numbers_count_from_the_first():
    rows = ({"frame": 500 + n, "joints": j} for n, j in enumerate(TAKE.joints.tolist()))
    assert_same(parse(lines_of(rows), fps=30), TAKE)


def test_named_joints_may_change_their_order_from_row_to_row():
    pairs = [list(zip(TAKE.tracker.joints, j, strict=True)) for j in TAKE.joints.tolist()]
    rows = ({"joints": dict(own[:: (-1) ** n])} for n, own in enumerate(pairs))
    assert_same(parse(lines_of(rows), fps=30), TAKE)


def test_each_of_a_leaps_hands_has_its_own_fingers():
    take = perform([None], "leap").recording.select(slice(4))
    left = left_handed(take)
    greeting, *rights = map(json.loads, leap_text(take).splitlines())
    lefts = leap_text(left).replace('d": 7', 'd": 8').replace("right", "left").splitlines()[1:]
    for right, other in zip(rights, map(json.loads, lefts), strict=True):
        right |= {key: right[key] + other[key] for key in ("hands", "pointables")}
    both = parse(lines_of([greeting, *rights]))
    assert_same(both.of_hand("left"), left)
    assert_same(both.of_hand("right"), take)
    del rights[2]["timestamp"]
    with pytest.raises(handcue.InputError, match="line 4: Leap frame 3 is incomplete"):
        parse(lines_of([greeting, *rights]))


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (CSV, {"fps": 2}, "rate must be from 2.5 to 2000"),
        (CSV, {"tracker": "leap"}, "has 25 joints, but leap has 21"),
        (csv_text(replace(TAKE, times=TAKE.times * 15)), {}, "advance by 0.5 a frame"),
        (csv_text(replace(TAKE, times=TAKE.times / 111)), {}, "cannot be seconds"),
        (re.sub(r"([xyz])24", r"\g<1>25", CSV), {}, "numbers have gaps"),
        (CSV.replace("0.1000,", '"0.1000,'), {}, "line 5"),
        ("\n".join(f"{row},1" for row in NUMBERS), {}, "76 columns fit no known layout"),
        (long_text(TAKE).replace("joint", "part"), {}, 'name its column "joint"'),
        ('{"time": 0, "joints": null}\n', {}, "no row has joints"),
        ('{"time": 0,\n"joints": null}\n\n7\n', {}, "line 4: expected a JSON object"),
        (CSV.replace("right", "ri\0ght"), {}, "line 2: not Unicode"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_more_faults_are_named(text, options, cause):
    with pytest.raises(handcue.InputError, match=cause):
        parse(text, **options)


def test_a_third_hand_is_left_out_aloud():
    left, third = FILMED.joints * (-1, 1, 1) + (0.7, 0, 0), FILMED.joints * 0.5 + (0.5, 0.5, 0)
    joints = np.stack([FILMED.joints, left, third], 1).reshape(-1, 21, 3)
    crowd = handcue.Recording(
        joints, FILMED.times.repeat(3), CAMERA, ["right", "left", "right"] * 12
    )
    with pytest.warns(handcue.InputWarning, match="4 of 28 rows hold a third hand"):
        found = parse(
            csv_text(crowd.select((np.arange(36) % 3 < 2) | (crowd.times < 0.11))), tracker=CAMERA
        )
    assert_same(found.of_hand("right"), FILMED)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"hand": "both"}, "frame 1: the hand is 'both'"),
        ({"times": [0, np.nan]}, "frame 2: the time is missing"),
        ({"times": [0, 1e18]}, "frame 2: the time 1e.18 cannot be seconds"),
        ({"facing": np.ones((2, 2))}, r"facing must have shape \(2, 3\)"),
    ],
)
def test_a_recording_checks_its_rows(change, cause):
    with pytest.raises(handcue.InputError, match=cause):
        replace(TAKE.select(slice(2)), **change)


def test_a_part_of_a_recording_keeps_its_ends_and_its_facing():
    hands = ["right"] * 4 + ["left"] * 8
    whole = replace(TAKE, times=np.arange(5.0, 17), hand=hands, facing=np.arange(36).reshape(12, 3))
    part = whole.between(7, 12)
    assert (part.duration, part.facing[:, 0].tolist()) == (5, [6, 9, 12, 15, 18, 21])
    assert part.frame_times.tolist() == [9, 10, 11, 12]
