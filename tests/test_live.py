import asyncio
import json
import signal
import socket
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from support import CAMERA, SCRIPT, first_frames, stream, with_both_hands

import handcue
from handcue.hand.synthetic import perform

websockets = pytest.importorskip("websockets", reason='needs the "live" extra')

from pythonosc.osc_message import OscMessage  # noqa: E402
from websockets.sync.client import connect  # noqa: E402

from handcue.live.osc import OscOut  # noqa: E402
from handcue.live.outbox import Outbox  # noqa: E402

EXAMPLES = Path(__file__).parents[1] / "examples"


def client(server, query="", **options):
    return connect(f"ws://{server.address}/ws{query}", proxy=None, max_queue=None, **options)


def ask(link, kind, **fields):
    """Everything that arrives up to and with the answer."""
    link.send(json.dumps({"type": kind, **fields}))
    messages = [json.loads(link.recv(20))]
    while messages[-1]["type"] != "done" and not messages[-1].get("refused"):
        messages.append(json.loads(link.recv(20)))
    return messages


def play(link, recording, **fields):
    rows = (getattr(recording, part).tolist() for part in ("joints", "times", "hand"))
    for joints, time, hand in zip(*rows, strict=True):
        frame = {"tracker": recording.tracker.name, "time": time, "joints": joints, **fields}
        link.send(json.dumps({"type": "frame", "hand": hand, **frame}))


def started(messages):
    return [message["label"] for message in messages if message.get("phase") == "start"]


@pytest.mark.parametrize("tracker", ["webxr", CAMERA])
def test_senders_subscribers_and_osc_get_the_recognizers_events(live, tracker):
    recording = perform(SCRIPT, tracker).recording
    expected = [asdict(event) for event in stream(recording)]
    with socket.socket(type=socket.SOCK_DGRAM) as osc:
        osc.bind(("127.0.0.1", 0))
        osc.settimeout(5)
        server = live("--osc", f"127.0.0.1:{osc.getsockname()[1]}")
        with client(server) as sender, client(server) as subscriber, client(server) as other:
            ask(subscriber, "subscribe")
            play(sender, recording, **asdict(CAMERA))
            for messages in (ask(sender, "flush"), ask(subscriber, "ping")):
                assert [{key: m[key] for key in expected[0]} for m in messages[:-1]] == expected
            assert len(ask(other, "ping")) == 1
        for event in expected:
            message = OscMessage(osc.recv(1024))
            assert message.address == f"/handcue/{event['phase']}"
            lasted = [event["end"] - event["start"]] if event["end"] else []
            values = [event["label"], "right", event["confidence"], *lasted]
            assert message.params == pytest.approx(values, abs=1e-4)


def test_the_osc_example_hears_the_demo(live):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    command = [sys.executable, "-u", EXAMPLES / "osc_receiver.py", port]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as receiver:
        try:
            receiver.stdout.readline()
            live("--demo", "--osc", f"127.0.0.1:{port}")
            assert "thumbs_up" in receiver.stdout.readline()
        finally:
            receiver.kill()


def test_bad_messages_are_named_and_the_connection_goes_on(live):
    frame = {"type": "frame", "tracker": "webxr", "time": 1, "joints": None}
    cases = [
        ("{", "JSON"),
        ("[" * 60_000, "JSON"),
        ("[]", '"type"'),
        (b"\xff", "binary"),
        (b"\x01junk", "JPEG"),
        (" " * 100_000, "too large"),
        ({"type": ["frame"]}, "unknown type"),
        ({"type": "frame"}, '"tracker"'),
        (frame | {"tracker": "abacus"}, "unknown tracker"),
        (frame | {"tracker": "mediapipe"}, '"width"'),
        (frame | {"joints": [[1, 2, 3]]}, "(25, 3)"),
        (frame | {"joints": {"a": 1}}, "no known tracker"),
        (frame | {"joints": [{"x": "a", "y": 1}]}, "numbers"),
        (frame | {"tracker": "mine.json"}, "unknown tracker"),
        (frame | {"time": 10**400}, "seconds"),
        (frame | {"time": 1e30, "joints": perform([None]).recording.joints[0].tolist()}, "seconds"),
        (frame | {"tracker": "mediapipe", "width": "a", "height": 9}, "pixels"),
        (frame | {"hand": []}, "left"),
        ({"type": "play", "label": {}}, "no gesture"),
        ({"type": "teach", "name": "x"}, "record an example"),
    ]
    server = live()
    with client(server) as link, client(server) as oversized:
        for message, cause in cases:
            link.send(json.dumps(message) if isinstance(message, dict) else message)
            assert cause in json.loads(link.recv(5))["message"]
        with pytest.raises(websockets.ConnectionClosed, match="1009"):
            ask(oversized, "x" * 2**20)
        play(link, perform(["ok"]).recording)
        assert started(ask(link, "flush")) == ["ok"]


def test_a_refused_frame_changes_nothing_and_milliseconds_are_noticed(live):
    recording = perform(["ok"]).recording
    with client(live()) as link:
        play(link, recording.between(0, 1.8))
        assert started(ask(link, "ping")) == ["ok"]
        joints = recording.joints[0].tolist()
        assert len(ask(link, "frame", tracker="mrtk", time=1.81, joints=joints)) == 1
        play(link, recording.between(1.82, 9))
        assert [message.get("phase") for message in ask(link, "flush")] == ["end", None]
        play(link, replace(recording, times=1000 * recording.times))
        assert "is time in seconds" in ask(link, "ping")[0]["message"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_ends_an_open_gesture_for_osc(live, stop):
    with socket.socket(type=socket.SOCK_DGRAM) as osc:
        osc.bind(("127.0.0.1", 0))
        osc.settimeout(10)
        server = live("--osc", f"127.0.0.1:{osc.getsockname()[1]}")
        with client(server) as link:
            play(link, perform(["ok"]).recording.between(0, 1.8))
            assert OscMessage(osc.recv(1024)).address == "/handcue/start"
            server.send_signal(stop)
            assert OscMessage(osc.recv(1024)).address == "/handcue/end"
        assert server.wait(10) == 0


def test_osc_to_a_name_with_both_kinds_of_address_goes_by_ipv4(monkeypatch):
    look_up = socket.getaddrinfo

    def ipv6_first(host, *args, **options):
        hosts = ("::1", "127.0.0.1") if host == "localhost" else (host,)
        return [entry for one in hosts for entry in look_up(one, *args, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", ipv6_first)
    with socket.socket(type=socket.SOCK_DGRAM) as osc:
        osc.bind(("127.0.0.1", 0))
        osc.settimeout(5)
        OscOut("localhost", osc.getsockname()[1])(
            handcue.Event("ok", "start", "left", 0, None, 1, 1)
        )
        assert OscMessage(osc.recv(1024)).params[:2] == ["ok", "left"]


def test_frames_may_hold_points_in_the_forms_that_files_do(live):
    take = perform(["ok"], "leap-hmd").recording
    described = {"joints": take.tracker.joints, "unit": "mm"}
    described["axes"] = {"right": "-x", "up": "-z", "ahead": "y"}
    forms = (
        ("leap-hmd", lambda joints: [dict(zip("xyz", point, strict=True)) for point in joints]),
        ("leap-hmd", lambda joints: dict(sorted(zip(take.tracker.joints, joints, strict=True)))),
        (described, lambda joints: joints),
    )
    with client(live()) as link:
        for tracker, form in forms:
            for joints, time in zip(take.joints.tolist(), take.times.tolist(), strict=True):
                frame = {"tracker": tracker, "time": time, "joints": form(joints)}
                link.send(json.dumps({"type": "frame", **frame}))
            assert started(ask(link, "flush")) == ["ok"]


def test_commands_and_the_studio_teach_at_once_and_lose_nothing(live, tmp_path):
    server, file, names = live(), tmp_path / "taught.gestures", [f"command {n}" for n in range(5)]
    handcue.write(perform(["two"]).recording, tmp_path / "two.hands")
    words = [sys.executable, "-m", "handcue", "teach"]
    commands = [subprocess.Popen([*words, n, tmp_path / "two.hands", "-o", file]) for n in names]
    with client(server) as link:
        while any(command.poll() is None for command in commands) and len(names) < 40:
            ask(link, "record")
            play(link, perform(["circle"], variety=0).recording)
            for kind in ("keep", "flush"):
                ask(link, kind)
            names.append(f"studio {len(names)}")
            assert ask(link, "teach", name=names[-1])[-1]["type"] == "done"
        assert [command.wait() for command in commands] == [0] * 5
        assert sorted(handcue.Gestures.load(file)) == sorted(names)


def test_a_running_server_takes_up_a_changed_file_and_outlives_a_damaged_one(cli, live, tmp_path):
    server, file = live(), tmp_path / "taught.gestures"
    handcue.write(circle := perform(["circle"], variety=0).recording, tmp_path / "a.hands")
    with client(server) as link:
        ask(link, "studio")
        cli("teach", "stir", tmp_path / "a.hands", "-o", file)
        assert [taught["name"] for taught in json.loads(link.recv(20))["taught"]] == ["stir"]
        file.write_text("oops")
        assert any("going on with the gestures as they were" in line for line in server.stderr)
        play(link, circle)
        assert started(ask(link, "flush")) == ["stir"]


def test_a_flood_is_slowed_and_others_are_served_meanwhile(live):
    server = live()
    with client(server) as flood, client(server) as calm:
        for _ in range(130):
            flood.send('{"type": "flush"}')
        play(calm, perform(["ok"]).recording)
        assert started(ask(calm, "flush")) == ["ok"]
        assert any("too fast" in flood.recv(5) for _ in range(130))


def test_a_subscriber_that_never_reads_is_dropped_without_waiting():
    async def run():
        ended = asyncio.get_running_loop().create_future()

        async def flood(connection):
            outbox = Outbox(connection)
            for _ in range(3000):
                outbox.send("event", padding="x" * 10_000)
            unsent = connection.transport.get_write_buffer_size()
            await connection.wait_closed()
            ended.set_result(unsent)

        async with websockets.serve(
            flood, "127.0.0.1", 0, compression=None, close_timeout=0.1
        ) as server:
            port = server.sockets[0].getsockname()[1]
            async with websockets.connect(
                f"ws://127.0.0.1:{port}", proxy=None, close_timeout=0.1
            ) as link:
                link.transport.pause_reading()
                return await asyncio.wait_for(ended, 5)

    assert 2**20 < asyncio.run(run()) < 2**21


def test_other_origins_are_refused_unless_allowed(live):
    server = live("--allow-origin", "http://localhost:8000/")
    for origin in (f"http://{server.address}", "http://localhost:8000"):
        with client(server, origin=origin) as link:
            ask(link, "ping")
    for origin in ("http://localhost:8001", "null"):
        with pytest.raises(websockets.InvalidStatus, match="403"), client(server, origin=origin):
            pass
    # A name that its owner has pointed at this machine.
    host, port = server.address.split(":")
    with (
        socket.create_connection((host, port)) as raw,
        pytest.raises(websockets.InvalidStatus, match="403"),
    ):
        connect(
            f"ws://rebound.test:{port}/ws", sock=raw, origin=f"http://rebound.test:{port}"
        ).__enter__()


def test_a_token_guards_the_socket_and_is_needed_beyond_loopback(cli, live, monkeypatch):
    monkeypatch.delenv("HANDCUE_TOKEN", raising=False)
    assert "needs a token" in cli("live", "--host", "0.0.0.0", status=1).err
    server = live("--token", "open-sesame")
    with client(server, "?token=open-sesame") as link:
        ask(link, "ping")
    for query in ("", "?token=open"):
        with pytest.raises(websockets.InvalidStatus, match="403"), client(server, query):
            pass


def test_a_taught_gesture_fires_at_once_and_survives_ctrl_c(live, tmp_path):
    server, name = live(), "../../<b>stir"
    with client(server) as link:
        for seed in range(3):
            ask(link, "record")
            play(link, perform(["circle"], seed=seed, variety=0).recording)
            ask(link, "keep")
            ask(link, "flush")
        assert ask(link, "teach", name=name)[-1]["type"] == "done"
        play(link, perform(["circle"], seed=1, variety=0).recording)
        assert started(ask(link, "flush")) == [name]
        server.send_signal(signal.SIGINT)
        assert server.wait(10) == 0
    assert [file.name for file in tmp_path.glob("[!.]*")] == ["taught.gestures"]
    assert len(handcue.Gestures.load(tmp_path / "taught.gestures")[name]) == 3


def test_both_hands_are_recorded_and_a_held_pose_is_announced_once(live):
    clap, act = with_both_hands("swipe_left", 0, 0.12), perform(["ok"], variety=0)
    middle = (act.spans[0].start + 3 * act.spans[0].end) / 4
    with client(server := live()) as teacher, client(server) as holder:
        play(holder, act.recording.between(0, middle))
        assert started(ask(holder, "ping")) == ["ok"]
        ask(teacher, "record")
        play(teacher, clap)
        for request in ("keep", "flush"):
            ask(teacher, request)
        ask(teacher, "teach", name="clap")
        play(holder, act.recording.between(middle + 1e-6, 99))
        assert [(m["label"], m["phase"]) for m in ask(holder, "flush")[:-1]] == [("ok", "end")]
        play(teacher, clap)
        assert [(m["label"], m["hand"]) for m in ask(teacher, "flush")[:-1]] == [
            ("clap", "both")
        ] * 2


@pytest.mark.parametrize("option", ["--wake", "--only"])
def test_a_gesture_that_an_option_depends_on_is_not_removed(live, tmp_path, option):
    handcue.teach({"x": perform(["two"]).recording}).save(file := tmp_path / "taught.gestures")
    with client(live(option, "x")) as link:
        assert f"that {option} names" in ask(link, "remove", name="x")[-1]["message"]
    assert list(handcue.Gestures.load(file)) == ["x"]


def test_a_replay_cuts_a_long_pause_short():
    from handcue.live.sources import replay

    frames = replay(handcue.Recording(perform([None]).recording.joints[:2], [0, 60], "webxr"))
    (_, first, _), (_, second, _) = first_frames(2, frames)
    assert second - first == pytest.approx(2)
