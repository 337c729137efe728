"""`handcue live` for other programs: printed lines, controls, and a window's keys and mouse."""

import contextlib
import json
import re
import runpy
import shutil
import socket
import subprocess
import sys
import time
from enum import Enum
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock, Mock

import pytest
from support import CAMERA, csv_text, export_description, in_thread
from test_live import ask, client, play
from websockets import ConnectionClosed

import handcue
from handcue.cli import build_parser
from handcue.hand.synthetic import perform

OscMessage = pytest.importorskip("pythonosc.osc_message").OscMessage


@pytest.fixture
def window(tmp_path, monkeypatch):
    """Waits for a pattern among the events that an X window has received."""
    pytest.importorskip("screeninfo", reason='needs the "desktop" extra')
    if not (shutil.which("Xvfb") and shutil.which("xev")):
        pytest.skip("needs Xvfb and xev")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "800x600x24"]
    display = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    monkeypatch.setenv("DISPLAY", f":{display.stdout.readline().strip()}")
    with (log := tmp_path / "xev.log").open("w") as file:
        watcher = subprocess.Popen(
            ["stdbuf", "-oL", "xev", "-geometry", "800x600+0+0", "-bw", "0"], stdout=file
        )

    def received(pattern):
        for _ in range(400):
            if found := re.search(pattern, log.read_text(), re.DOTALL):
                return found
            time.sleep(0.05)
        raise AssertionError(log.read_text()[-2000:])

    received("MapNotify")
    yield received
    for process in (watcher, display):
        process.terminate()
        process.wait()


def test_a_replayed_swipe_presses_keys_in_a_real_window(window, live, tmp_path):
    handcue.write(perform(["swipe_left", "fist"], variety=0).recording, tmp_path / "take.hands")
    live("--replay", tmp_path / "take.hands", "--key", "swipe_left=Right", "--key", "fist=ctrl+s")
    keys = window(r"(?s)KeyPress.*Control_L.*KeyRelease.*KeyRelease.*?Control_L")[0]
    assert "synthetic YES" not in keys
    assert re.findall(r"Key(\w+) event.*?keysym \w+, (\w+)", keys, re.DOTALL)[:6] == [
        *[("Press", "Right"), ("Release", "Right")],
        *[("Press", "Control_L"), ("Press", "s"), ("Release", "s"), ("Release", "Control_L")],
    ]


def test_a_pinch_holds_the_mouse_button_until_its_hand_has_gone(window, live):
    take = perform(["ok"], variety=0).recording
    with client(live("--mouse")) as link:
        play(link, take.between(0, take.duration - 1.2))
        ask(link, "controls")
        play(link, take.between(take.duration - 1.2, take.duration - 1.1))
        x, y = ask(link, "ping")[-2]["controls"]["pointer"]
        window("ButtonPress")
    left, top = window(r"ButtonRelease.*?root:\((\d+),(\d+)\)").groups()
    assert (int(left), int(top)) == pytest.approx((799 * x, 599 * y), abs=1)


def test_the_mouse_waits_to_be_woken(window, live):
    take = perform(["ok"], variety=0).recording
    with client(live("--mouse", "--wake", "open_palm", "--key", "two=a")) as link:
        play(link, take)
        ask(link, "flush")
        play(link, perform(["open_palm", "two"], variety=0).recording)
        assert window("(KeyPress|ButtonPress)")[1] == "KeyPress"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--key salute=a", "no label 'salute'"),
        ("--key ok=banana", "no key is called 'banana'"),
        ("--key ok=a --only two", "--only leaves it out"),
        ("--osc-controls", "also needs --osc"),
    ],
)
def test_a_wrong_output_is_named_before_the_server_starts(window, live, words, cause):
    with pytest.raises(AssertionError, match=f"handcue: .*{cause}"):
        live(*words.split())


def test_keys_without_a_display_get_one_line(live, monkeypatch):
    pytest.importorskip("screeninfo", reason='needs the "desktop" extra')
    monkeypatch.setenv("PYNPUT_BACKEND", "xorg")
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(AssertionError, match="handcue: --key and --mouse need a desktop"):
        live("--key", "ok=a")


def test_events_are_printed_as_they_happen_until_the_reader_leaves(live):
    server, take = live("--print"), perform(["ok"]).recording
    with client(server) as link:
        play(link, take)
        heard = ask(link, "flush")[0]
        assert json.loads(server.stdout.readline()) | {"type": "event", "source": 1} == heard
        with server.stdout:
            server.stdout = None
        with contextlib.suppress(ConnectionClosed):  # it may stop before the last frame is sent
            play(link, take)
        assert server.wait(20) == 0


def test_controls_go_only_to_those_who_ask(live):
    take = perform(["open_palm", "ok"], variety=0).recording
    with socket.socket(type=socket.SOCK_DGRAM) as osc:
        osc.bind(("127.0.0.1", 0))
        osc.settimeout(5)
        server = live(
            "--wake", "open_palm", "--osc-controls", "--osc", f"127.0.0.1:{osc.getsockname()[1]}"
        )
        with client(server) as sender, client(server) as reader, client(server) as aloof:
            for link, request in ((reader, "subscribe"), (reader, "controls"), (aloof, "controls")):
                ask(link, request)
            play(sender, take)
            assert [m.get("label") for m in ask(sender, "flush")] == ["ok", "ok", None]
            told = [message for message in ask(reader, "ping") if message["type"] == "controls"]
            assert len(ask(aloof, "ping")) == 1
        first = OscMessage(osc.recv(1024))
    assert (len(told), told[-1]["controls"]) == (len(take) + 1, None)
    assert [message["awake"] for message in (told[0], told[-2])] == [False, True]
    assert any(message["controls"]["pressed"] for message in told[:-1])
    assert (first.address, first.params) == (
        "/handcue/controls",
        ["right", 0.5, 0.5, pytest.approx(told[0]["controls"]["pinch"]), 0, 0, 0, 0, 0],
    )


def test_a_frame_with_an_unknown_field_is_refused(live):
    with client(live()) as link:
        play(link, perform(["ok"]).recording.select(slice(1)), person=2)
        messages = ask(link, "ping")
    assert "no field 'person'" in messages[0]["message"]


def test_osc_gives_the_controls_in_the_documented_order():
    from handcue.live.osc import OscOut

    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(10)
        out = OscOut(*receiver.getsockname())
        out.controls(
            0, "left", handcue.Controls((2.0, 3.0), 4.0, True, (5.0, 6.0), 7.0, True), False
        )
        out.controls(0, "both", handcue.PairControls(2.0, (3.0, 4.0), 5.0), True)
        out.controls(0, "both", None, True)
        assert [(m.address, m.params) for m in (OscMessage(receiver.recv(999)) for _ in "abc")] == [
            ("/handcue/controls", ["left", 2, 3, 4, 1, 5, 6, 7, 0]),
            ("/handcue/both", [2, 3, 4, 5]),
            ("/handcue/gone", ["both"]),
        ]


@pytest.fixture
def started_with(cli, monkeypatch, tmp_path):
    """Runs `handcue live` up to where it would listen, and gives what it had made by then."""
    desktop = Mock(Keys=Mock(), Mouse=Mock())
    monkeypatch.setitem(sys.modules, "handcue.live.desktop", desktop)
    monkeypatch.setattr("handcue.cli.live.require_extra", Mock())

    def start(*words):
        made = SimpleNamespace(browser=Mock(), desktop=desktop)

        async def serve(hub, access, port, source, ready, say):
            vars(made).update(
                hub=hub, access=access, port=port, frame=source and await anext(source)
            )
            ready("address")

        monkeypatch.setattr("handcue.live.server.serve", serve)
        monkeypatch.setattr("webbrowser.open", made.browser)
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        made.printed = in_thread(cli, "live", "--gestures", tmp_path / "a.gestures", *words)
        return made

    return start


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (
            "--model open --sensitivity 0.9",
            {"model": "open", "sensitivity": 0.9, "pointing": False},
        ),
        ("--only ok --wake two --pointing", {"only": ["ok"], "wake": "two", "pointing": True}),
        ("--mouse", {"pointing": True}),
    ],
)
def test_the_commands_options_reach_the_recognizer(started_with, words, expected):
    about = export_description(started_with(*words.split()).hub.exported())
    assert about.items() >= expected.items()


def test_a_key_switches_on_its_gesture_and_no_other_off(started_with):
    labels = started_with("--key", "fist=a").hub.recognizer("webxr").labels
    assert labels == (*handcue.Recognizer().labels, "fist")


def test_the_defaults_and_when_the_studio_is_opened(started_with, monkeypatch):
    monkeypatch.delenv("HANDCUE_TOKEN", raising=False)
    plain = started_with()
    assert (plain.access.host, plain.port, plain.frame) == ("127.0.0.1", 8765, None)
    plain.browser.assert_called_once_with("http://address/")
    for words in ("--no-browser", "--demo --mouse"):
        started_with(*words.split()).browser.assert_not_called()
    monkeypatch.setenv("HANDCUE_TOKEN", "open-sesame")
    guarded = started_with()
    assert guarded.access.token == "open-sesame"
    guarded.browser.assert_not_called()


def test_the_mouse_stays_with_one_hand_until_another_steers(monkeypatch):
    screens = [SimpleNamespace(x=x, y=7, width=101, height=51, is_primary=x > 0) for x in (0, 200)]
    pynput = Mock(**{"keyboard.Key": Enum("Key", "esc enter")})
    monkeypatch.setitem(sys.modules, "pynput", pynput)
    monkeypatch.setitem(sys.modules, "screeninfo", Mock(get_monitors=lambda: screens))
    mouse, pointer = runpy.run_module("handcue.live.desktop")["Mouse"](), pynput.mouse.Controller()

    def moved(hand, x, steering=False):
        mouse(1, hand, handcue.Controls((x, 1), 0, False, (0, 0), 0, steering), True)
        return pointer.position[0] - 200

    assert [moved("left", 0.1), moved("right", 0.2), moved("right", 0.3, True)] == [10, 10, 30]
    assert (moved("left", 0.4, True), pointer.position[1]) == (30, 57)
    mouse(1, "right", None, True)
    assert moved("left", 0.5) == 50


@pytest.mark.parametrize(
    ("words", "opens"),
    [
        ("--demo", True),
        ("--key ok=a", True),
        ("--demo --key ok=a", False),
        ("--demo --print", False),
    ],
)
def test_the_studio_never_takes_the_focus_from_what_a_source_drives(started_with, words, opens):
    assert started_with(*words.split()).browser.called == opens


def test_the_addresses_are_printed_apart_from_the_events(started_with, tmp_path):
    addresses = "studio: http://address/\nevents: ws://address/ws\n"
    kept = f"taught gestures: 0, kept in {tmp_path / 'a.gestures'}\n"
    assert started_with().printed == (addresses, kept)
    woken = "nothing fires until it is woken by two\n"
    assert started_with("--print", "--wake", "two").printed == ("", addresses + kept + woken)


def test_a_token_that_is_given_overrules_the_environments(started_with, monkeypatch):
    monkeypatch.setenv("HANDCUE_TOKEN", "from-outside")
    made = started_with("--token", "open-sesame", "--host", "localhost", "--port", 65535)
    assert (made.access.token, made.access.host, made.port) == ("open-sesame", "localhost", 65535)


@pytest.mark.parametrize(("words", "index"), [("--camera", 0), ("--camera 2", 2)])
def test_the_camera_and_its_model_are_those_named(started_with, monkeypatch, words, index):
    async def camera(*args):
        yield args

    monkeypatch.setattr("handcue.live.sources.camera", camera)
    made = started_with("--hand-model", model := Path(__file__), *words.split())
    assert (made.frame, made.hub.hand_model) == ((index, model), model)


def test_a_replay_is_read_with_the_input_options(started_with, tmp_path):
    (path := tmp_path / "a.csv").write_text(csv_text(perform([None], CAMERA).recording))
    made = started_with("--replay", path, "--image-size", "1280x720", "--mirrored")
    assert made.frame[0] == CAMERA


def test_only_the_outputs_that_were_asked_for_are_made(started_with, monkeypatch):
    monkeypatch.setattr("handcue.live.osc.OscOut", osc := Mock())
    made = started_with("--osc", "[::1]:9000", "--osc", "9001", "--key", " ok = ctrl+= ")
    assert [call.args for call in osc.call_args_list] == [("::1", 9000), ("127.0.0.1", 9001)]
    made.desktop.Keys.assert_called_once_with([("ok", "ctrl+=")])
    assert (made.hub.outputs[2:], made.hub.control_outputs) == ([made.desktop.Keys()], [])
    hub = started_with("--mouse").hub
    assert (hub.outputs, hub.control_outputs) == ([], [made.desktop.Mouse()])


@pytest.mark.parametrize(
    "words", ["--key ok", "--key =a", "--osc here", "--osc :65536", "--port -1", "--demo --camera"]
)
def test_a_malformed_option_is_refused(words):
    with pytest.raises(SystemExit, match="2"):
        build_parser().parse_args(["live", *words.split()])


def test_a_gesture_file_that_could_not_be_saved_is_refused_at_once(started_with, tmp_path):
    with pytest.raises(AssertionError, match="its folder does not exist"):
        started_with("--gestures", tmp_path / "gone" / "a.gestures")


def test_an_osc_receiver_that_is_away_stops_nothing_and_a_bad_name_is_told(monkeypatch):
    from handcue.live import osc

    send = Mock(side_effect=ConnectionRefusedError)
    monkeypatch.setattr(osc, "SimpleUDPClient", Mock(return_value=Mock(send_message=send)))
    osc.OscOut("127.0.0.1", 9000)(handcue.Event("ok", "end", "left", -2, 0, 1, 1))
    send.assert_called_once_with("/handcue/end", ["ok", "left", 1, 2])
    monkeypatch.setattr(socket, "getaddrinfo", Mock(side_effect=socket.gaierror("unknown")))
    with pytest.raises(handcue.InputError, match="--osc here:9000: unknown"):
        osc.OscOut("here", 9000)


@pytest.fixture
def desktop(monkeypatch):
    pynput = MagicMock(**{"keyboard.Key": Enum("Key", "esc enter ctrl shift page_up")})
    pynput.keyboard.KeyCode.from_vk = int
    screen = SimpleNamespace(x=0, y=0, width=101, height=51, is_primary=None)
    monkeypatch.setitem(sys.modules, "pynput", pynput)
    monkeypatch.setitem(sys.modules, "screeninfo", Mock(get_monitors=lambda: [screen]))
    return SimpleNamespace(**runpy.run_module("handcue.live.desktop"))


@pytest.mark.parametrize(
    ("platform", "keys", "expected"),
    [
        ("linux", "Ctrl + shift+S", ["ctrl", "shift", ord("s")]),
        ("darwin", "ctrl+s", ["ctrl", "s"]),
        ("linux", "é+/+plus", ["é", "/", "+"]),
        ("linux", "escape+return+PageUp+page_up", ["esc", "enter", "page_up", "page_up"]),
    ],
)
def test_a_gestures_start_taps_its_last_key_while_the_others_are_held(
    desktop, monkeypatch, platform, keys, expected
):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        press = desktop.Keys([("ok", keys)])
    for label, phase in (("ok", "end"), ("two", "start"), ("ok", "start")):
        press(handcue.Event(label, phase, "left", 0, None, 1, 1))
    (_, held, _), (_, tapped, _) = desktop.keyboard.Controller().method_calls
    assert [getattr(key, "name", key) for key in (*held, *tapped)] == expected


def test_the_button_follows_one_persons_press_and_is_let_go_in_sleep(desktop):
    mouse, pointer = desktop.Mouse(), desktop.mouse.Controller()
    pressing = handcue.Controls((0.256, 0.5), 1, True, (0, 0), 0, True)
    mouse(1, "both", handcue.PairControls(1, (0, 0), 0), True)
    for _ in range(2):
        mouse(1, "left", pressing, True)
        mouse(2, "left", None, True)
    assert ([call[0] for call in pointer.method_calls], pointer.position) == (["press"], (26, 25))
    mouse(1, "left", pressing, False)
    left = (desktop.mouse.Button.left,)
    assert [call[:2] for call in pointer.method_calls] == [("press", left), ("release", left)]
