"""The server's parts, with made-up connections, clocks and cameras."""

import asyncio
import io
import json
import math
import struct
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import AsyncMock, MagicMock, Mock

import numpy as np
import pytest
from support import awaited, first_frames
from test_live import websockets

import handcue
from handcue.formats.hands.arrays import saved
from handcue.formats.hands.frames import ReadOptions
from handcue.hand.synthetic import perform
from handcue.hand.trackers import CAMERAS, TRACKERS
from handcue.live import sources
from handcue.live.access import AccessPolicy
from handcue.live.client import Client, _tracker_of
from handcue.live.hub import Hub
from handcue.live.outbox import Outbox
from handcue.live.pictures import Pictures
from handcue.live.stream import Stream
from handcue.live.studio_session import _options
from handcue.live.studio_teaching import _preview

TAKE = perform(["ok"], variety=0).recording
WEBXR, HAND = TAKE.tracker, TAKE.joints[0]
FRAME = {"type": "frame", "tracker": "webxr", "time": 1, "joints": None}
PING, FLUSH = {"type": "ping"}, {"type": "flush"}


@pytest.fixture
def hub(tmp_path):
    return Hub("default", tmp_path / "taught.gestures", hand_model=tmp_path / "hand.task")


@pytest.fixture
def talk(hub, monkeypatch):
    """Serves one client's messages, and returns the answers. A number is seconds that pass."""
    clock, answers = SimpleNamespace(now=100, monotonic=lambda: clock.now), []

    def hear(text):
        answers.append(json.loads(text))

    def sent(messages):
        for message in messages:
            if isinstance(message, int | float):
                clock.now += message
            else:
                yield json.dumps(message) if isinstance(message, dict) else message

    def talk(*messages):
        connection = MagicMock(send=AsyncMock(side_effect=hear))
        connection.transport.get_write_buffer_size.return_value = 0
        connection.__aiter__.return_value = sent(messages)
        answers.clear()
        awaited(Client(hub, talk.shared, connection).run())
        return answers

    talk.shared, talk.sleep = Mock(), AsyncMock()
    monkeypatch.setattr("handcue.live.client.time", clock)
    monkeypatch.setattr("handcue.live.client.asyncio", Mock(sleep=talk.sleep))
    monkeypatch.setattr("handcue.live.outbox.broadcast", lambda _, text: hear(text))
    return talk


def test_each_kind_of_message_has_its_cost_once_the_burst_is_spent(talk):
    talk(*[FLUSH] * 100, PING, FRAME, FLUSH, b"\x02", "{", 0.1, PING, 3600, *[FLUSH] * 101)
    pauses = [1000 * call.args[0] for call in talk.sleep.call_args_list]
    assert pauses == pytest.approx([0] * 100 + [1, 2, 52, 62, 112, 13] + [0] * 100 + [50])


@pytest.mark.parametrize(("seconds", "count"), [(4.9, 1), (5.1, 2)])
def test_a_fast_client_is_warned_every_five_seconds(talk, seconds, count):
    answers = talk(*[FLUSH] * 103, seconds, *[FLUSH] * 103)
    assert [m["refused"] for m in answers if m["type"] == "error"] == [False] * count
    assert answers[101]["type"] == "error"


def test_text_may_be_64_kb_and_a_frame_is_told_what_it_lacks(talk):
    done, large = talk(*(json.dumps(PING).ljust(size) for size in (2**16, 2**16 + 1)))
    assert (done["type"], large["refused"]) == ("done", True) and "64 kB" in large["message"]
    for key in ("time", "joints"):
        (answer,) = talk({name: value for name, value in FRAME.items() if name != key})
        assert answer["message"] == f'a frame needs "{key}"'
    for side in ("width", "height"):
        assert "the image's" in talk(FRAME | {"tracker": "mediapipe", side: 9})[0]["message"]


def test_a_warning_about_frames_refuses_none(talk):
    frames = [FRAME | {"time": 33 * n, "joints": HAND.tolist()} for n in range(len(TAKE))]
    assert {answer["refused"] for answer in talk(*frames)} == {False}


def test_a_frames_camera_is_unmirrored_unless_it_says_so():
    frame = {"tracker": "Apple-Vision", "width": 4, "height": 3}
    assert _tracker_of(frame) == CAMERAS["apple-vision"](4, 3, False)
    assert _tracker_of(frame | {"mirrored": True}) == CAMERAS["apple-vision"](4, 3, True)


def test_a_client_that_leaves_is_forgotten(talk, hub):
    kinds = "subscribe", "controls", "studio", "record", "record"
    answers = talk(*({"type": kind, "shared": True} for kind in kinds))
    assert tuple(m["request"] for m in answers if m["type"] == "done") == kinds
    assert not (hub.subscribers or hub.control_readers or hub.studios)
    assert [call[0] for call in talk.shared.mock_calls] == ["start_keeping", "stop_keeping"] * 2


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"tracker": "", "width": 0}, ReadOptions()),
        ({"tracker": "Leap", "fps": 50, "width": 4}, ReadOptions(TRACKERS["leap"], 50)),
        ({"width": 4, "height": 3, "fps": 0.5}, ReadOptions(handcue.MediaPipe(4, 3, False), 0.5)),
        (
            {"tracker": "Apple-Vision", "width": 4, "height": 3, "mirrored": True},
            ReadOptions(CAMERAS["apple-vision"](4, 3, True)),
        ),
    ],
)
def test_the_pages_fields_say_how_to_read_a_file(fields, expected):
    assert _options(fields) == expected


@pytest.mark.parametrize("fps", [0, -1, math.inf])
def test_a_files_frame_rate_must_be_above_zero(fps):
    with pytest.raises(handcue.InputError, match="above zero"):
        _options({"fps": fps})


@pytest.fixture
def played(monkeypatch):
    monkeypatch.setattr("handcue.live.studio_session.sources", made := Mock(play=AsyncMock()))
    return made


def test_recording_restarts_the_synthetic_hand_only_while_it_makes_one_gesture(talk, played):
    play, record, stop = ({"type": kind} for kind in ("play", "record", "stop"))
    talk(play | {"label": "ok"}, record, stop, record, play, record)
    assert [call.args for call in played.demo.call_args_list] == [("ok",), ("ok",), (None,)]


def test_a_files_position_is_told_five_times_a_second_and_after_each_seek(talk, played):
    def replay(file, start, tell):
        for step in range(5):
            tell(start + 0.11 * step)

    played.replay.side_effect = replay
    seeks = ({"type": "seek", "seconds": seconds} for seconds in (0.5, -0.1))
    answers = talk(b"\x02" + saved(TAKE), {"type": "play", "upload": True}, *seeks)
    told = [m["seconds"] for m in answers if m["type"] == "position"]
    assert told == pytest.approx([0, 0.22, 0.44, 0.5, 0.72, 0.94])
    assert "seconds from its start" in answers[-1]["message"]


@pytest.mark.parametrize("end", [{"type": "stop"}, b"\x02" + bytes(2**16)], ids=["left", "large"])
def test_a_file_comes_in_parts_and_nothing_stays_of_an_unfinished_one(talk, monkeypatch, end):
    monkeypatch.setattr("handcue.live.studio_session._MAX_UPLOAD_BYTES", 2**16)
    content = saved(TAKE)
    parts = b"\x02" + content[:99], b"\x02" + content[99:]
    answers = talk(b"\x02junk", end, *parts, {"type": "keep", "upload": True})
    assert [m.get("request") for m in answers[2:]] == ["upload", "upload", "keep"]


def test_the_oldest_example_makes_room_for_a_new_one(talk, hub, monkeypatch):
    monkeypatch.setattr("handcue.live.studio_teaching.MAX_EXAMPLES", 2)
    takes = [TAKE.select(slice(len(TAKE) - n)) for n in range(3)]
    kept = [m for own in takes for m in (b"\x02" + saved(own), {"type": "keep", "upload": True})]
    answers = talk(*kept, {"type": "teach", "name": "a"}, {"type": "export"})
    assert [len(example) for example in hub.gestures["a"]] == [len(TAKE) - 1, len(TAKE) - 2]
    assert [m["name"] for m in answers if m["type"] != "done"] == ["taught.gestures"]


def test_an_examples_preview_has_both_hands_and_no_lost_ones():
    joints = np.array([HAND, HAND + 1, HAND * 0, HAND * np.nan])
    example = handcue.Recording(joints, [0, 0, 1, 2], "webxr", ["left", "right", "left", "left"])
    wrists = np.array(_preview(example))[:, :, 0]
    np.testing.assert_allclose(wrists, [joints[:2, 0, :2]], atol=1e-4)


def test_views_come_40_times_a_second_at_most_and_show_no_lost_hand(hub):
    stream = Stream(hub, owner := Mock())
    for time in (5, 5.024, 5.026, 5.05, 5.052):
        stream.show(WEBXR, time, {"left": HAND * (np.nan if time > 5 else 0), "right": HAND})
    stream.flush()
    stream.show(WEBXR, 0, {"left": None, "right": HAND})
    views = [call.kwargs for call in owner.send.call_args_list]
    assert [view["time"] for view in views] == [5, 5.026, 5.052, 0]
    for view in views:
        assert (list(view["hands"]), view["aspect"]) == (["right"], None)
        np.testing.assert_allclose(view["hands"]["right"][0], HAND[0, :2], atol=1e-4)


def test_outputs_and_views_are_told_of_a_source_that_sleeps(tmp_path):
    hub = Hub("default", tmp_path / "taught.gestures", wake="two")
    hub.control_outputs.append(output := Mock())
    Stream(hub, owner := Mock()).show(WEBXR, 0, {"left": HAND})
    view, (source, hand, _, awake) = owner.send.call_args.kwargs, output.call_args.args
    assert (source, hand, awake, view["awake"]) == (view["source"], "left", False, False)


def test_an_example_holds_the_latest_trackers_frames_up_to_a_limit(hub, monkeypatch):
    monkeypatch.setattr("handcue.live.stream._MAX_KEPT_FRAMES", 2)
    (stream := Stream(hub, None)).start_keeping("page")
    stream.update(TRACKERS["leap"], perform([None], "leap").recording.joints[0], 0, "right")
    for time, joints in enumerate([HAND, None, HAND, HAND]):
        stream.update(WEBXR, joints, time, "left")
    kept = stream.stop_keeping("page")
    assert (kept.times.tolist(), kept.hands, kept.tracker) == ([0, 2], ("left",), WEBXR)
    assert stream.stop_keeping("page") is None


def test_a_held_gesture_that_is_removed_is_ended(hub):
    awaited(hub.change(lambda gestures: gestures.add("mine", [TAKE])))
    hub.outputs.append((events := []).append)
    stream = Stream(hub, None)
    for joints, time in zip(TAKE.joints, TAKE.times, strict=True):
        if events and hub.gestures:
            awaited(hub.change(lambda gestures: gestures.remove("mine")))
        stream.update(WEBXR, joints, time, "right")
    assert [(e.label, e.phase) for e in events[:2]] == [("mine", "start"), ("mine", "end")]


def test_only_anothers_change_to_the_file_is_news_and_a_fault_is_told_once(hub, monkeypatch):
    async def wait(seconds):
        if change := changes.pop(0):
            await change()

    said = []
    changes = [
        lambda: hub.change(lambda gestures: gestures.add("a", [TAKE])),
        lambda: asyncio.to_thread(hub.file.write_text, "oops"),
        None,
        lambda: asyncio.to_thread(hub.file.unlink),
        Mock(side_effect=InterruptedError),
    ]
    monkeypatch.setattr("handcue.live.hub.asyncio", Mock(sleep=wait, to_thread=asyncio.to_thread))
    with pytest.raises(InterruptedError):
        awaited(hub.watch(said.append))
    assert said[0].startswith("warning: ")
    assert said[1:] == [f"{hub.file}: changed; it now has 0 taught gestures"]


def test_the_state_lists_cameras_among_the_trackers(hub):
    assert {"mediapipe", "apple-vision", "webxr", "leap"} <= set(hub.state()["trackers"])


def test_a_slow_reader_is_told_why_it_is_closed_and_is_sent_no_more(monkeypatch):
    monkeypatch.setattr("handcue.live.outbox.broadcast", broadcast := Mock())
    connection = Mock(close=AsyncMock())
    connection.transport.get_write_buffer_size.side_effect = [2**20, 2**20 + 1, 0]

    async def send():
        outbox = Outbox(connection)
        for text in "abc":
            outbox.send_text(text)
        await asyncio.sleep(0)

    awaited(send())
    broadcast.assert_called_once_with([connection], "a")
    assert connection.close.call_args.args[0] == 1013
    connection.transport.abort.assert_not_called()


def picture(time, kind="JPEG", size=(16, 8)):
    image = pytest.importorskip("PIL.Image", reason='needs the "video" extra')
    image.new("RGB", size, "red").save(content := io.BytesIO(), kind)
    return struct.pack("<d", time) + content.getvalue()


@pytest.fixture
def tracker(monkeypatch):
    monkeypatch.setattr("handcue.live.pictures.require_extra", Mock())
    monkeypatch.setattr("handcue.video.tracking.HandTracker", kind := Mock())
    kind.return_value.track.return_value = Mock(tracker=WEBXR, time=2.5, hands={"left": HAND})
    return kind


def test_a_clients_pictures_share_one_tracker_until_it_leaves(talk, hub, tracker):
    answers = talk(*[b"\x01" + picture(2.5)] * 2)
    assert [m.get("request", m["type"]) for m in answers] == ["view", "picture", "picture"]
    pixels, time = tracker.return_value.track.call_args.args
    assert (pixels.shape, pixels[0, 0].argmax(), time) == ((8, 16, 3), 0, 2.5)
    tracker.assert_called_once_with(hub.hand_model)
    assert (tracker.return_value.close.call_count, hub.cameras) == (1, 0)


def test_four_cameras_are_tracked_and_one_that_fails_or_closes_frees_its_place(hub, tracker):
    tracker.side_effect = [handcue.InputError("no model"), *[tracker.return_value] * 5]
    cameras = [Pictures(hub) for _ in range(5)]
    with pytest.raises(handcue.InputError, match="no model"):
        awaited(cameras[4].track(picture(0)))
    for camera in cameras[:4]:
        awaited(camera.track(picture(0)))
    with pytest.raises(handcue.InputError, match="limit of 4"):
        awaited(cameras[4].track(picture(0)))
    for _ in range(2):
        awaited(cameras[0].close())
    assert hub.cameras == 3


@pytest.mark.parametrize(
    ("parts", "cause"),
    [((0, "PNG"), "a JPEG"), ((math.nan,), "seconds"), ((0, "JPEG", (8, 2049)), "2048 pixels")],
)
def test_a_bad_picture_is_refused(hub, tracker, parts, cause):
    with pytest.raises(handcue.InputError, match=cause):
        awaited(Pictures(hub).track(picture(*parts)))


@pytest.fixture
def sleep(monkeypatch):
    """The pauses of a source, whose clock stands still."""
    monkeypatch.setattr(sources, "time", Mock(monotonic=lambda: 100))
    monkeypatch.setattr(sources, "asyncio", Mock(sleep=AsyncMock(), to_thread=asyncio.to_thread))
    return sources.asyncio.sleep


@pytest.mark.parametrize(
    ("start", "positions", "times"),
    [(0.5, [0.5, 1.5, 0, 0.5], [0, 1, 1.45, 1.95]), (9, [1.5, 0, 0.5, 1.5], [0, 0.45, 0.95, 1.95])],
)
def test_a_replay_keeps_to_the_clock_and_then_plays_from_the_start(sleep, start, positions, times):
    recording = replace(TAKE.select(slice(3)), times=[7, 7.5, 8.5])
    frames = first_frames(4, sources.replay(recording, start, (told := []).append))
    assert told == positions
    assert [time for _, time, _ in frames] == pytest.approx(times)
    assert [call.args[0] for call in sleep.call_args_list] == pytest.approx(times)


def test_the_demo_varies_its_hand_and_idles_only_between_different_gestures(sleep, monkeypatch):
    performed = Mock(return_value=Mock(recording=TAKE.select(slice(1))))
    monkeypatch.setattr(sources, "perform", performed)
    first_frames(2, sources.demo("ok"))
    first_frames(1, sources.demo())
    one, two, show = performed.call_args_list
    assert (one.args, one.kwargs["variety"]) == ((["ok"],), 0)
    assert one.kwargs["seed"] != two.kwargs["seed"]
    assert show.args[0][:4] == ["thumbs_up", None, "swipe_left", None]


def test_a_cameras_every_sighting_is_a_frame(monkeypatch):
    frames = [(WEBXR, time, {"left": time}) for time in range(3)]
    sightings = (Mock(tracker=t, time=time, hands=hands) for t, time, hands in frames)
    monkeypatch.setattr("handcue.video.tracking.webcam", webcam := Mock(return_value=sightings))
    awaited(sources.play(sources.camera(2, "hand.task"), stream := Mock()))
    assert [call.args for call in stream.show.call_args_list] == frames
    webcam.assert_called_once_with(2, "hand.task")


@pytest.mark.parametrize(
    ("token", "path", "headers", "cause"),
    [
        (None, "/ws", {"Host": "LOCALHOST:1", "Origin": "http://LocalHost:1"}, None),
        (None, "/ws", {"Host": "[::1]:1"}, None),
        (None, "/ws", {"Host": "[::1"}, "malformed"),
        (None, "/ws", {}, "use 127.0.0.1"),
        (None, "/ws", {"Host": "localhost:1", "Origin": "http://localhost:2"}, "origin"),
        ("open-sesame", "/ws?token=open-sesame", {"Host": "kiosk.test"}, None),
        ("open-sesame", "/ws?token=OPEN-SESAME", {"Host": "localhost"}, "token"),
        ("open-sesame", "/ws?token=open-sesame!", {"Host": "localhost"}, "token"),
        ("open-sesame", "/ws?token=%C3%A9", {"Host": "localhost"}, "token"),
    ],
)
def test_who_may_connect(token, path, headers, cause):
    request = websockets.Request(path, websockets.Headers(headers))
    refusal = AccessPolicy("localhost", token, ()).refusal(request)
    assert cause in refusal if cause else refusal is None
