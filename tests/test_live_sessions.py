"""What the server says to each client and studio. It runs in a thread, so limits can be lowered."""

import asyncio
import base64
import contextlib
import io
import json
import queue
import struct
import threading
from dataclasses import asdict, replace
from http.client import HTTPConnection
from types import SimpleNamespace

import numpy as np
import pytest
from support import (
    CAMERA,
    awaited,
    both_hands,
    csv_text,
    export_description,
    first_frames,
    stream,
    with_both_hands,
)
from test_live import ask, client, play, started, websockets

import handcue
from handcue.hand.synthetic import perform
from handcue.live import sources
from handcue.live.access import AccessPolicy
from handcue.live.hub import Hub
from handcue.live.server import _pages, serve


def take(*labels, tracker="webxr"):
    return perform(labels, tracker, variety=0).recording


@pytest.fixture
def served(tmp_path):
    @contextlib.contextmanager
    def running(source=None, access=("127.0.0.1", None, ()), **options):
        hub, news = Hub("default", tmp_path / "new" / "taught.gestures", **options), queue.Queue()

        async def run():
            news.put((asyncio.get_running_loop(), asyncio.current_task()))
            with contextlib.suppress(asyncio.CancelledError):
                await serve(hub, AccessPolicy(*access), 0, source, news.put, news.put)

        (thread := threading.Thread(target=asyncio.run, args=[run()])).start()
        loop, task = news.get(timeout=20)
        try:
            yield SimpleNamespace(address=news.get(timeout=20), hub=hub)
        finally:
            loop.call_soon_threadsafe(task.cancel)
            thread.join()

    with contextlib.ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(running(*args, **options))


def until(link, kind):
    while (message := json.loads(link.recv(20)))["type"] != kind:
        pass
    return message


def upload(link, content):
    link.send(b"\x02" + content)
    return json.loads(link.recv(20))


def keep(link, recording):
    ask(link, "record")
    play(link, recording)
    messages = ask(link, "keep", show=True)
    ask(link, "flush")
    return messages[-2] if messages[-1]["type"] == "done" else messages[-1]


def teach(link, name, recording):
    keep(link, recording)
    return ask(link, "teach", name=name)


def fired(link, recording):
    play(link, recording)
    return started(ask(link, "flush"))


@pytest.mark.parametrize(
    "options",
    [{"sensitivity": 0.9}, {"pointing": True}, {"wake": "two"}, {"only": ["ok"]}],
    ids=str,
)
def test_events_and_the_export_follow_the_servers_options(served, cli, tmp_path, options):
    recording = take("deny", "two", "ok")
    with client(served(**options), max_size=None) as link:
        play(link, recording)
        events = [{**message, "source": 0} for message in ask(link, "flush")[:-1]]
        about = export_description(base64.b64decode(ask(link, "export", app=True)[0]["base64"]))
    expected = stream(recording, **options)
    assert events == [{"type": "event", **asdict(event), "source": 0} for event in expected]
    assert expected != stream(recording)
    assert about.items() >= (options | {"model": "default", "tracker": "webxr"}).items()


def test_each_connection_is_a_source_and_a_studio_sees_only_its_own(served):
    server = served()
    with client(server) as listener, client(server) as studio:
        ask(listener, "subscribe")
        ask(studio, "studio")
        for _ in range(2):
            with client(server) as link:
                play(link, take("ok").between(0, 1.8))
                ask(link, "ping")
        events = [until(listener, "event") for _ in range(4)]
        assert len(ask(studio, "ping")) == 1
    phases = {
        e["source"]: [o["phase"] for o in events if o["source"] == e["source"]] for e in events
    }
    assert list(phases.values()) == [["start", "end"]] * 2
    assert 0 not in phases


def test_a_frames_hand_facing_and_tracker_count(served):
    swipe = take("swipe_left")
    with client(served()) as link:
        play(link, swipe, facing={"x": 0, "y": 0, "z": 1})
        assert "swipe_left" not in started(ask(link, "flush"))
        play(link, replace(swipe, joints=swipe.joints * (-1, 1, 1)), hand="LEFT")
        assert ask(link, "flush")[0].items() >= {"label": "swipe_right", "hand": "left"}.items()
        play(link, take("ok").between(0, 1.8))
        play(link, take("two", tracker="leap"))  # whose clock begins again
        assert [(m["label"], m["phase"]) for m in ask(link, "flush")[:-1]] == [
            (label, phase) for label in ("ok", "two") for phase in ("start", "end")
        ]


def test_controls_of_both_hands_come_while_both_press_and_end_once(served):
    recording, recognizer, expected = with_both_hands("ok", 0), handcue.Recognizer(), []
    for frame in zip(recording.joints, recording.times, recording.hand, strict=True):
        recognizer.update(*frame)
        expected += [(frame[1], both.scale)] if (both := recognizer.controls("both")) else []
    with client(served()) as link:
        ask(link, "controls")
        play(link, recording)
        told = [message for message in ask(link, "flush") if message["type"] == "controls"]
    *pressing, ended = (message for message in told if message["hand"] == "both")
    assert [(m["time"], m["controls"]["scale"]) for m in pressing] == expected != []
    assert ended["controls"] is None
    assert [(m["hand"], m["controls"], m["time"]) for m in told[-2:]] == [
        (hand, None, recording.times[-1]) for hand in ("left", "right")
    ]
    assert len(told) == len(recording) + len(pressing) + 3


def test_falling_asleep_is_told_even_with_no_hand_in_view(served):
    with client(served(wake="open_palm")) as link:
        ask(link, "controls")
        play(link, take("open_palm"))
        for time in (5, 6, 12, 13):
            link.send(
                json.dumps({"type": "frame", "tracker": "webxr", "time": time, "joints": None})
            )
        lost = [m for m in ask(link, "ping")[:-1] if not m["controls"]]
    assert [(m["time"], m["awake"]) for m in lost] == [(5, True), (12, False)]


def test_the_state_describes_each_taught_gesture(served):
    with client(server := served()) as link:
        ask(link, "studio")
        keep(link, take("two"))
        teach(link, "peace", take("two", None))
        state = teach(link, "clap", with_both_hands("swipe_left", 0, 0.12))[0]
    assert state["taught"] == [
        {"name": "peace", "examples": 2, "pose": True, "both": False, "replaces": ["two"]},
        {"name": "clap", "examples": 1, "pose": False, "both": True, "replaces": []},
    ]
    assert {"two", "fist"} <= set(state["known"]) - set(state["labels"])
    assert {"peace", "clap", "ok"} <= set(state["labels"])
    assert (state["file"], state["source"]) == (str(server.hub.file), False)


def test_only_follows_what_is_taught_renamed_removed_and_switched_on(served):
    with client(served(only=["ok"])) as link:
        ask(link, "studio")
        assert teach(link, "a", take("two"))[0]["labels"] == ["ok", "a"]
        assert ask(link, "rename", name="a", to="b")[0]["labels"] == ["ok", "b"]
        assert ask(link, "remove", name="b")[0]["labels"] == ["ok"]
        play(link, take("fist", "ok").between(0, 0.1))
        assert ask(link, "switch_on", label="fist")[0]["labels"] == ["ok", "fist"]
        assert fired(link, take("fist", "ok").between(0.11, 99)) == ["fist", "ok"]
        assert "no label" in ask(link, "switch_on", label="jazz")[-1]["message"]


def test_examples_are_kept_until_they_are_discarded_or_taught(served):
    takes = [perform(["two"], seed=seed).recording for seed in range(4)]
    with client(server := served()) as link:
        keep(link, takes[0])
        ask(link, "discard")
        shown = [keep(link, own) for own in takes[1:]]
        assert "no hand" in keep(link, takes[0].between(0, 0.05))["message"]
        ask(link, "discard", number=shown[1]["number"])
        upload(link, base64.b64decode(shown[1]["base64"]))
        ask(link, "keep", upload=True)
        ask(link, "teach", name="a")
        assert "record an example" in ask(link, "teach", name="b")[-1]["message"]
    taught = handcue.Gestures.load(server.hub.file)["a"]
    for found, index in zip(taught, (1, 3, 2), strict=True):
        np.testing.assert_allclose(found.joints, takes[index].joints, atol=1e-6)
    assert len(shown[0]["frames"]) == pytest.approx(15 * takes[1].duration, abs=1.5)
    assert shown[0]["frames"][-1][0][0] == pytest.approx(takes[1].joints[-1, 0, :2], abs=1e-3)


def test_loading_a_copy_adds_only_what_is_new(served, tmp_path):
    mine, other = take("two"), perform(["two"], seed=1).recording
    copy = handcue.Gestures({"a": [mine, other], "b": take("circle")}, take(None))
    copy.save(file := tmp_path / "copy.gestures")
    with client(served()) as link:
        teach(link, "a", mine)
        for _ in range(2):
            upload(link, file.read_bytes())
            ask(link, "load")
        upload(link, b"oops")
        assert ask(link, "load")[-1]["message"].startswith("not an archive")
        file.write_bytes(base64.b64decode(ask(link, "export")[0]["base64"]))
    assert handcue.Gestures.load(file).same_as(copy)


def test_a_file_plays_from_where_it_is_asked_to_until_it_is_stopped(served):
    recording = take("ok", tracker=CAMERA)
    with client(served()) as link:
        upload(link, csv_text(replace(recording, times=recording.times + 50)).encode())
        ask(link, "play", upload=True, width=1280, height=720, mirrored=True)
        assert until(link, "position")["seconds"] == 0
        view = until(link, "view")
        assert (view["aspect"], view["awake"], list(view["controls"])) == (9 / 16, True, ["right"])
        wrist = (recording.joints[0, 0, :2] - 0.5) * (1, -9 / 16)
        assert view["hands"]["right"][0] == pytest.approx(wrist, abs=0.01)
        ask(link, "seek", seconds=1.19)
        position = until(link, "position")
        assert (position["seconds"], position["duration"]) == pytest.approx(
            (1.2, recording.duration), abs=1e-3
        )
        assert until(link, "event")["label"] == "ok"
        assert until(link, "view")["confidences"]["ok"] > 0.5
        assert "end" in {message.get("phase") for message in ask(link, "stop")}
        with pytest.raises(TimeoutError):
            link.recv(0.15)
        assert "needs a file" in ask(link, "seek", seconds=0)[-1]["message"]


def test_the_studio_shows_each_labels_confidence_for_the_surer_hand(served):
    both = both_hands(take("two"), take("two"))
    both = replace(
        both,
        joints=np.where((both.hand == "right")[:, None, None], take(None).joints[0], both.joints),
    )
    with client(served(sources.replay(both, 1.2))) as studio:
        ask(studio, "studio")
        assert until(studio, "event")["hand"] == "left"
        view = until(studio, "view")
    assert (list(view["hands"]), view["confidences"]["two"] > 0.5) == (["left", "right"], True)


def test_every_studio_sees_the_servers_own_source(served):
    server = served(sources.replay(take("two"), 1))
    with client(server) as studio, client(server) as other:
        assert ask(studio, "studio")[0]["source"]
        assert until(studio, "view")["source"] == 0
        assert until(studio, "event").items() >= {"source": 0, "label": "two"}.items()
        assert len(ask(other, "ping")) == 1


def test_a_replay_begins_again_after_a_break_in_which_the_hands_are_lost():
    both = with_both_hands("ok", 0).select([0, 2, 1, 3])
    _, times, hands = zip(*first_frames(3, sources.replay(both)), strict=True)
    assert times[1] == pytest.approx(1 / 30) and times[2] - times[1] > 0.3
    np.testing.assert_array_equal([own["right"] for own in hands], both.joints[[2, 3, 2]])


def test_limits_on_clients_uploads_and_pictures(served, monkeypatch):
    image = pytest.importorskip("PIL.Image", reason='needs the "video" extra')
    monkeypatch.setattr("handcue.live.server._MAX_CLIENTS", 1)
    monkeypatch.setattr("handcue.live.pictures._MAX_CAMERAS", 0)
    with client(server := served()) as link:
        with pytest.raises(websockets.InvalidStatus, match="503"), client(server):
            pass
        answers = [upload(link, bytes(10**6)) for _ in range(35)]
        assert [n for n, answer in enumerate(answers) if "32 MB" in answer.get("message", "")] == [
            33
        ]
        for side, cause in ((2049, "up to 2048 pixels"), (2048, "limit of 0 cameras")):
            image.new("RGB", (side, 8)).save(picture := io.BytesIO(), "JPEG")
            link.send(b"\x01" + struct.pack("<d", 0) + picture.getvalue())
            assert cause in json.loads(link.recv(20))["message"]


def test_a_token_may_be_a_header_and_the_page_may_be_behind_https(served):
    server = served(access=("127.0.0.1", "open-sesame", ["HTTP://App.test/"]))
    headers = {"Authorization": "Bearer open-sesame"}
    for origin in (f"https://{server.address}", "http://app.test"):
        with client(server, additional_headers=headers, origin=origin) as link:
            assert ask(link, "ping") == [{"type": "done", "request": "ping"}]
    with pytest.raises(websockets.InvalidStatus, match="403"):
        client(server, additional_headers=headers, origin="http://other.test").__enter__()
    for host in ("", "192.0.2.1", "kiosk.test"):
        with pytest.raises(handcue.InputError, match="needs a token of 8"):
            AccessPolicy(host, "1234567", ())
    assert AccessPolicy("192.0.2.1", "12345678", ()) and AccessPolicy("::1", None, ())


def test_only_the_studios_files_are_served_and_they_may_load_nothing_foreign(served):
    address = served().address

    def get(path):
        with contextlib.closing(HTTPConnection(address)) as connection:
            connection.request("GET", path)
            return connection.getresponse()

    page = get("/?token=x")
    assert (page.status, page.headers.get_content_type()) == (200, "text/html")
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert page.headers["Referrer-Policy"] == "no-referrer"
    assert get("/../hub.py").status == get("/hub.py").status == 404


def test_each_file_is_served_whole_with_its_type(served):
    address = served().address
    kinds = {".css": "text/css", ".js": "text/javascript", ".json": "application/json"}
    for name in ("gallery.json", *(name for name in _pages() if name != "index.html")):
        with contextlib.closing(HTTPConnection(address)) as connection:
            connection.request("GET", f"/{name}")
            answer = connection.getresponse()
            content = answer.read()
        assert answer.headers.get_content_type() == kinds[name[name.index(".") :]]
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
        assert content == _pages().get(name) or "<svg" in json.loads(content)["ok"]["svg"]


def test_a_port_in_use_is_named(served):
    server = served()
    host, port = server.address.split(":")
    second = serve(server.hub, AccessPolicy(host, None, ()), int(port), None, print, print)
    with pytest.raises(handcue.InputError, match="another --port"):
        awaited(asyncio.wait_for(second, 20))


def test_a_gesture_of_the_servers_own_source_is_ended_when_the_source_ends(tmp_path):
    async def source():
        held = take("ok").between(0, 1.8)
        for joints, time in zip(held.joints, held.times, strict=True):
            yield held.tracker, time, {"right": joints}

    hub, access = Hub("default", tmp_path / "a.gestures"), AccessPolicy("127.0.0.1", None, ())
    hub.outputs.append((events := []).append)
    awaited(serve(hub, access, 0, source(), print, print))
    assert [(event.label, event.phase) for event in events] == [("ok", "start"), ("ok", "end")]
