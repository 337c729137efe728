"""Synthetic files and streams for the tests."""

import asyncio
import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import handcue
from handcue.formats.hands.frames import ReadOptions
from handcue.formats.hands.reading import parse_recording
from handcue.formats.labels.contests import CONTESTS
from handcue.hand.synthetic import perform

CAMERA = handcue.MediaPipe(1280, 720, mirrored=True)
SCRIPT = [None, "thumbs_up", None, "swipe_left", None, "circle", None, "two", None]
LABELS = [label for label in SCRIPT if label]


def started(events):
    return [event.label for event in events if event.phase == "start"]


def left_handed(take, width=0):
    """In a mirror. A camera's picture has a `width` of 1."""
    return replace(take, joints=take.joints * (-1, 1, 1) + (width, 0, 0), hand="left")


def fed(recognizer, recording):
    events = []
    for row in range(len(recording)):
        facing = None if recording.facing is None else recording.facing[row]
        events += recognizer.update(
            recording.joints[row], recording.times[row], recording.hand[row], facing
        )
    return events


def stream(recording, **options):
    recognizer = handcue.Recognizer(tracker=recording.tracker, **options)
    return fed(recognizer, recording) + recognizer.flush()


def export_description(content):
    return json.loads(content.splitlines()[-1])


def in_thread(function, *args):
    with ThreadPoolExecutor() as pool:  # Playwright may have left a loop in this thread
        return pool.submit(function, *args).result()


def awaited(coroutine):
    return in_thread(asyncio.run, coroutine)


def first_frames(count, source):
    async def frames():
        return [await anext(source) for _ in range(count)]

    return awaited(asyncio.wait_for(frames(), 20))


def assert_same_events(first, second):
    assert [(e.label, e.phase, e.hand, e.time) for e in first] == [
        (e.label, e.phase, e.hand, e.time) for e in second
    ]
    for a, b in zip(first, second, strict=True):
        assert (a.start, a.end, a.confidence) == pytest.approx(
            (b.start, b.end, b.confidence), abs=1e-3
        )


def csv_text(recording):
    count = recording.tracker.joint_count
    lines = ["time,hand," + ",".join(f"{axis}{joint}" for joint in range(count) for axis in "xyz")]
    for time, hand, joints in zip(recording.times, recording.hand, recording.joints, strict=True):
        cells = ("" if np.isnan(value) else f"{value:.5f}" for value in joints.flat)
        lines.append(f"{time:.4f},{hand}," + ",".join(cells))
    return "\n".join(lines) + "\n"


def named_text(recording, names, hand=True):
    header, *rows = csv_text(recording).splitlines()
    header = "time,hand," + ",".join(f"{name}_{axis}" for name in names for axis in "xyz")
    text = "\n".join([header, *rows]) + "\n"
    return text if hand else re.sub(r"(?m)^([^,]*),[^,]*", r"\1", text)


def long_text(recording, names=None):
    lines = ["time,hand,joint,x,y,z"]
    for time, hand, joints in zip(recording.times, recording.hand, recording.joints, strict=True):
        for name, (x, y, z) in zip(names or range(len(joints)), joints, strict=True):
            lines.append(f"{time:.4f},{hand},{name},{x:.5f},{y:.5f},{z:.5f}")
    return "\n".join(lines) + "\n"


def tasks_text(
    recording, hands="landmarks", labels="handedness", label=lambda n: [{"categoryName": n}]
):
    """A result of MediaPipe's hand landmarker on each line."""
    lines = []
    for time in np.unique(recording.times).tolist():
        frame = recording.between(time, time)
        frame = frame.select(np.isfinite(frame.joints).all(axis=(1, 2)))
        points = [[dict(zip("xyz", p, strict=True)) for p in own] for own in frame.joints.tolist()]
        lines.append({"time": time, hands: points, labels: [label(h.title()) for h in frame.hand]})
    return "".join(json.dumps(line) + "\n" for line in lines)


def assert_same(found, expected, atol=1e-4):
    assert (found.tracker, list(found.hand)) == (expected.tracker, list(expected.hand))
    np.testing.assert_allclose(found.joints, expected.joints, atol=atol)
    np.testing.assert_allclose(found.times, expected.times, atol=1e-4)


def parse(text, **options):
    content = text if isinstance(text, bytes) else text.encode()
    return parse_recording(content, ReadOptions(**options))


def leap_text(recording):
    fields = ("mcpPosition", "pipPosition", "dipPosition", "btipPosition")
    messages = [{"serviceVersion": "2.3.1", "version": 6}]
    for time, joints in zip(recording.times, recording.joints.tolist(), strict=True):
        fingers = [
            {"handId": 7, "type": f, **dict(zip(fields, joints[1 + 4 * f :], strict=False))}
            for f in reversed(range(5))
        ]
        hands = [{"id": 7, "type": "right", "wrist": joints[0]}]
        messages.append({"timestamp": round(time * 1e6), "hands": hands, "pointables": fingers})
    return "\n".join(map(json.dumps, messages))


def contest_rows(recording):
    joints = recording.joints
    if recording.tracker.name == "leap-unity":
        rows = np.concatenate([joints, np.ones((len(joints), 20, 4))], axis=2).reshape(-1, 140)
    else:
        rows = np.column_stack([np.arange(len(joints)), recording.times, joints.reshape(-1, 78)])
    return "".join("".join(f"{value:.6g};" for value in row) + "\n" for row in rows)


def write_contest(folder, name, zipped=True):
    """A tiny synthetic data set in the organisers' layout."""
    contest, names = CONTESTS[name], {"thumbs_up": "ONE", "swipe_left": "LEFT"}
    inner, fps = ("sequences/", 50) if name == "shrec21" else ("", 20)
    folder.mkdir(parents=True, exist_ok=True)
    for split, numbers in (("training", (1, 37)), ("test", (109, 110))):
        files, lines = {}, []
        for number in numbers:
            act = perform(SCRIPT, contest.tracker, seed=number, fps=fps)
            files[f"{split}_set/{inner}{number}.txt"] = contest_rows(act.recording)
            spans = contest.to_frames(act.spans, act.recording.times)
            cells = (f"{names.get(s.label, s.label.upper())};{s.start};{s.end};" for s in spans)
            lines.append(f"{number};{''.join(cells)}\n")
        files[f"{split}_set/annotations.txt"] = "".join(lines)
        for extra in contest.files:
            if split in extra and extra.endswith(".txt"):
                (folder / extra).write_text("".join(lines).replace("TWO", "POINTING"))
        with zipfile.ZipFile(folder / f"{split}_set.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for path, text in files.items():
                archive.writestr(path, text)
            if not zipped:
                archive.extractall(folder)
        if not zipped:
            (folder / f"{split}_set.zip").unlink()
    return folder


def both_hands(right, left):
    """From two right hands' recordings. The second is put in a mirror."""
    joints = np.stack([left.joints * (-1, 1, 1), right.joints], 1).reshape(-1, 25, 3)
    return handcue.Recording(joints, right.times.repeat(2), "webxr", ["left", "right"] * len(right))


def with_both_hands(label, seed, gap=0.3):
    """Each hand makes the gesture as the other's mirror image, their wrists coming within `gap`."""
    act = perform([label], seed=seed, variety=0)
    nearest = act.recording.between(act.spans[0].start, act.spans[0].end).joints[:, 0, 0].min()
    one = replace(act.recording, joints=act.recording.joints - (nearest - gap / 2, 0, 0))
    return both_hands(one, one)
