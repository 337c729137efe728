import csv
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from support import (
    CAMERA,
    assert_same,
    contest_rows,
    csv_text,
    leap_text,
    left_handed,
    long_text,
    parse,
)

import handcue
from handcue import InputError, Recording
from handcue.hand.synthetic import perform
from handcue.hand.trackers import to_canonical


def short(tracker="webxr", fps=30):
    return perform([None], tracker, fps=fps).recording.select(slice(12))


def with_dropout(recording):
    joints = recording.joints.copy()
    joints[[0, 4]] = np.nan
    return replace(recording, joints=joints)


TAKE = with_dropout(short())
CSV = csv_text(TAKE)


def each_time(spell):
    return re.sub(r"(?m)^[\d.]+", lambda time: spell(float(time[0])), CSV)


def jsonl(row):
    frames = zip(TAKE.times.tolist(), TAKE.joints.tolist(), strict=True)
    return "".join(json.dumps(row(t, None if np.isnan(j).any() else j)) + "\n" for t, j in frames)


JSONL = jsonl(lambda t, j: {"time": t, "hand": "right", "joints": j})
SAVED_AS = {
    "clean": CSV,
    "tabs": CSV.replace(",", "\t"),
    "decimal commas": CSV.replace(",", ";").replace(".", ","),
    "spaces after commas": CSV.replace(",", ", "),
    "windows": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CSV.replace("\n", "\r"),
    "utf-16": CSV.encode("utf-16"),
    "upper case": CSV.upper(),
    "title": "Take 3, kitchen; left lamp\n\n" + CSV,
    "empty rows": CSV.replace("\n", "\n\n" + "," * 76 + "\n"),
    "quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CSV),
    "trailing separator": CSV.replace("\n", ",\n"),
    "NA": re.sub(r"(?m),(?=,|$)", ",NA", CSV),
    "clock times": each_time(lambda t: f"00:00:{t:07.4f}"),
    "milliseconds": each_time(lambda t: f"{t * 1000:.1f}").replace("time", "Time (ms)"),
    "landmark names": re.sub(r"([xyz])(\d+)", r"landmark_\2_\1", CSV),
    "another time name": CSV.replace("time", "capture_time"),
    "units row": CSV.replace("\n", "\ns,-" + ",m" * 75 + "\n", 1),
    "a row a joint": long_text(TAKE),
    "a row a named joint": long_text(TAKE, TAKE.tracker.joints).replace(",", ";"),
    "a row a joint, with a title": "Take 3, kitchen\n\n" + long_text(TAKE).upper(),
    "an unreadable clock beside a good one": re.sub(r"(?m)^(?=\d)", "0:0:0:5,", CSV).replace(
        "time", "time,elapsed_s"
    ),
    "numbered hands": CSV.replace("right", "0"),
    "json lines": JSONL,
    "json named joints": jsonl(
        lambda t, j: {
            "time": t,
            "joints": j and dict(sorted(zip(TAKE.tracker.joints, j, strict=True))),
        }
    ),
    "json named points": jsonl(
        lambda t, j: {
            "time": t,
            "joints": j
            and [
                {"name": name, "position": dict(zip("xyz", point, strict=True))}
                for name, point in sorted(zip(TAKE.tracker.joints, j, strict=True))
            ],
        }
    ),
    "json row a joint": json.dumps(list(csv.DictReader(long_text(TAKE).splitlines()))),
    "json sides": jsonl(lambda t, j: {"time": t, "left": None, "right": j}),
    "json hands": jsonl(
        lambda t, j: {"time": t, "hands": [{"hand": "right", "joints": j}] if j else []}
    ),
    "json bare": json.dumps(
        {"fps": 30, "frames": np.where(np.isnan(TAKE.joints), None, TAKE.joints).tolist()}
    ),
    "json array": "[" + JSONL.strip().replace("\n", ",\n") + "]",
    "json points": jsonl(
        lambda t, j: {
            "Timestamp": t,
            "landmarks": j and [dict(zip("xyz", p, strict=True)) for p in j],
        }
    ),
    "json flat": jsonl(
        lambda t, j: {"t": t, "handedness": "Right", "joints": j and np.ravel(j).tolist()}
    ),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(form):
    assert_same(parse(SAVED_AS[form]), TAKE)


@pytest.mark.parametrize("separator", [";", ",", "\t", " "])
@pytest.mark.parametrize(("tracker", "fps"), [("leap-unity", 50), ("mrtk", 20)])
def test_contest_rows_bring_their_tracker_and_rate(tracker, fps, separator):
    take = short(tracker, fps)
    assert_same(parse(contest_rows(take).replace(";", separator)), take)


def test_named_columns_may_come_in_any_order():
    take = short(CAMERA)
    fingers = [
        f"{f}_{j}"
        for f in ("INDEX_FINGER", "MIDDLE_FINGER", "RING_FINGER", "PINKY")
        for j in ("MCP", "PIP", "DIP", "TIP")
    ]
    joints = ["WRIST", "THUMB_CMC", "THUMB_MCP", "THUMB_IP", "THUMB_TIP", *fingers]
    names = np.array([f"{joint}.{axis}" for joint in joints for axis in "xyz"])
    order = np.argsort(names)
    rows = [names[order], *take.joints.reshape(len(take), -1)[:, order].astype(str)]
    assert_same(parse("\n".join(map(",".join, rows)), tracker=CAMERA, fps=30), take)


def test_an_unnamed_hand_is_told_by_its_shape(tmp_path):
    left = left_handed(short())
    np.save(tmp_path / "take.npy", left.joints)
    assert_same(handcue.read(tmp_path / "take.npy", fps=30), left)
    assert handcue.read(tmp_path / "take.npy", fps=30, hand="right").hands == ("right",)


def test_hand_picks_one_of_two():
    text = CSV + csv_text(LEFT).split("\n", 1)[1]
    assert parse(text).hands == ("left", "right")
    assert_same(parse(text, hand="right"), TAKE)


LEFT = left_handed(TAKE)
LINES = list(zip(CSV.splitlines(), csv_text(LEFT).splitlines(), strict=True))
TWO_HANDS = "\n".join([LINES[0][0], *("\n".join(pair) for pair in LINES[1:])])


def test_the_hand_column_may_have_any_name():
    assert_same(parse(TWO_HANDS.replace("hand", "label"), hand="left"), LEFT)


def test_two_hands_that_cannot_be_told_apart_are_refused():
    with pytest.raises(InputError, match="two hands share the time"):
        parse(TWO_HANDS.replace("hand", "id").replace("right", "0").replace("left", "1"))


@pytest.mark.parametrize("prefixes", [("r_", "l_"), ("RH", "LH"), ("right_", "left_"), ("", "")])
def test_two_hands_in_one_row(prefixes):
    header = [prefix + name for prefix in prefixes for name in LINES[0][0].split(",")[2:]]
    rows = [right.replace(",right", "") + left.split(",left")[1] for right, left in LINES[1:]]
    text = "\n".join([",".join(["time", *header]), *rows])
    assert_same(parse(text, hand="right"), TAKE)
    assert_same(parse(text, hand="left"), LEFT)


def test_without_times_a_late_hand_joins_the_same_clock():
    lines = TWO_HANDS.replace("time", "note").splitlines()
    text = "\n".join(line for line in lines if not re.match(r"0\.0\d+,left", line))
    assert parse(text, fps=30).of_hand("left").times[0] == pytest.approx(0.1)


@pytest.mark.parametrize("unit", [1e3, 1e6, 1e9])
def test_unix_time_needs_no_unit(unit):
    found = parse(each_time(lambda t: f"{(1.7e9 + t) * unit:.0f}"))
    np.testing.assert_allclose(found.times - 1.7e9, TAKE.times, atol=1e-3)


def test_a_rate_makes_an_unreadable_clock_harmless():
    assert_same(parse(each_time(lambda t: "soon"), fps=30), TAKE)


def test_leap_frames():
    assert_same(parse(leap_text(short("leap"))), short("leap"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("hello\nworld\n", "no table"),
        (b"\x89PNG\r\n\xff\xfe", "not Unicode"),
        (CSV.split("\n")[0], "no rows"),
        (csv_text(short(CAMERA)), "--image-size"),
        (csv_text(short("mrtk")), "openxr or mrtk or mrtk3 or meta-xr: give --tracker"),
        (CSV.replace("time", "note"), "--fps"),
        (each_time(lambda t: f"{t * 1000:.1f}"), "time_ms"),
        (CSV.replace("0.1000,right", "0.0100,right"), "line 5: time runs backwards"),
        (CSV.replace("0.1000,right", "soon,right"), "line 5, column 'time': 'soon'"),
        (CSV.replace("0.1000,right", "0.1000,foot"), "line 5: the hand is 'foot'"),
        (CSV.replace("0.1000,right,", "0.1000,right,oops"), "line 5, column 'x0': 'oops"),
        (CSV.replace("0.1000,right,", "0.1000,right,1,"), "line 5: has 78 cells"),
        (CSV.replace("0.1000,right", "#REF!,right"), "line 5, column 'time'"),
        (CSV[:-200], "line 13: has"),
        (CSV.replace("z24", "w24"), "lacks one of x, y and z"),
        (JSONL[:-40], "line 12: broken JSON"),
        (JSONL + '{"time": 1, "joints": [[1, 2, 3]]}', "line 13: has 1 points, not 25"),
        (JSONL + '{"time": 1, "joints": [[1, 2], [3, 4], [5, 6]]}', "line 13: each joint"),
    ],
    ids=lambda value: value if len(value) < 45 and isinstance(value, str) else "",
)
def test_bad_files_name_the_place_and_cause(tmp_path, text, message):
    path = tmp_path / "take.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    with pytest.raises(InputError, match=f"^{re.escape(str(path))}: .*{re.escape(message)}"):
        handcue.read(path)


def test_pickles_are_not_loaded(tmp_path):
    np.save(tmp_path / "take.npy", np.array([{}]), allow_pickle=True)
    with pytest.raises(InputError, match="not loaded"):
        handcue.read(tmp_path / "take.npy", fps=30)


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_long_file_reads_the_same_in_blocks(form, monkeypatch):
    monkeypatch.setattr("handcue.formats.text._BLOCK_CHARS", 2500)
    assert_same(parse(SAVED_AS[form]), TAKE)


@pytest.mark.parametrize("whole", [CSV, JSONL], ids=["csv", "jsonl"])
def test_lines_are_counted_across_blocks(whole, monkeypatch):
    monkeypatch.setattr("handcue.formats.text._BLOCK_CHARS", 1500)
    lines = whole.splitlines()
    lines[9] = lines[9].replace("right", "foot")
    with pytest.raises(InputError, match="line 10: the hand is 'foot'"):
        parse("\r\n".join(lines))


def test_a_long_file_is_kept_in_single_precision(monkeypatch):
    monkeypatch.setattr("handcue.formats.hands.rows._DOUBLE_PRECISION_BYTES", 2000)
    assert parse(JSONL).joints.dtype == np.float32
    assert_same(parse(JSONL), TAKE)


@pytest.mark.parametrize("tracker", ["openxr", CAMERA])
def test_our_own_format_keeps_everything(tmp_path, tracker):
    take = with_dropout(short(tracker))
    take = replace(take, hand=["left", "right"] * 6, facing=np.arange(36.0).reshape(12, 3))
    handcue.write(take, tmp_path / "take.hands")
    found = handcue.read(tmp_path / "take.hands")
    assert_same(found, take, atol=0)
    np.testing.assert_array_equal(found.facing, take.facing)


def test_between_keeps_the_clock():
    np.testing.assert_allclose(TAKE.between(0.09, 0.17).times, [3 / 30, 4 / 30, 5 / 30])


def test_a_recording_checks_its_shape():
    with pytest.raises(InputError, match=r"webxr joints must have shape \(2, 25, 3\)"):
        Recording(np.zeros((2, 21, 3)), [0, 1], "webxr")


@pytest.mark.parametrize(
    ("name", "tracker", "hands"),
    [
        ("shrec21_3.txt", "leap-unity", 1),
        ("shrec22_1.txt", "mrtk", 1),
        ("quest_webxr.jsonl", "webxr", 2),
        ("hololens2_two_hands.csv", "mrtk", 2),
        ("realsense_named_columns.csv", "realsense", 1),
    ],
)
def test_real_files_give_hands_of_human_size(data, name, tracker, hands):
    recording = handcue.read(data / "samples" / name, fps=30 if "realsense" in name else None)
    assert (recording.tracker.name, len(recording.hands)) == (tracker, hands)
    joints = to_canonical(recording.joints, recording.tracker)
    bones = np.nanmedian(
        np.linalg.norm(np.diff(joints[:, (0, 9, 10, 11, 12)], axis=1), axis=2), axis=0
    )
    assert 0.11 > bones[0] > bones[1] > bones[2] > bones[3] > 0.01


@pytest.mark.parametrize(
    ("hour", "next_hour"), [("12:59:{} PM", "1:00:{} PM"), ("11:59:{} am", "12:00:{} pm")]
)
def test_a_twelve_hour_clock_runs_on_through_noon_and_one(hour, next_hour):
    header, *rows = csv_text(perform([None]).recording).splitlines()[:5]
    times = hour.format(59.8), hour.format(59.9), next_hour.format("00.0"), next_hour.format("00.1")
    rows = [f"{time},{row.partition(',')[2]}" for time, row in zip(times, rows, strict=True)]
    assert np.diff(parse("\n".join([header, *rows])).times) == pytest.approx(0.1)
