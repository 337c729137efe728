"""What the commands print, and how they stop."""

import json
import signal
import sys
from argparse import Namespace
from importlib.metadata import version
from pathlib import Path
from unittest.mock import Mock

import pytest
from specimens import STORED
from support import CAMERA, both_hands, csv_text

import handcue
from handcue.cli import demo, evaluate, options, recordings, stopping
from handcue.hand.synthetic import perform

TAKE = perform(["two"], variety=0).recording


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    handcue.write(TAKE, "a.hands")


def lines_of(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_the_version_is_the_packages(cli, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli("--version")
    assert capsys.readouterr().out == f"handcue {version('handcue')}\n"


@pytest.mark.parametrize(
    ("error", "status", "said"),
    [
        (MemoryError(), 1, "handcue: out of memory; split the input into shorter files\n"),
        (OSError("no room"), 1, "handcue: no room\n"),
        (handcue.InputError("a\x1b[2J"), 1, "handcue: a\\x1b[2J\n"),
        (BrokenPipeError(), 141, ""),
    ],
)
def test_each_kind_of_failure_has_its_status(cli, monkeypatch, error, status, said):
    monkeypatch.setattr(demo, "run", Mock(side_effect=error, __doc__=""))
    monkeypatch.setattr("handcue.cli.os", Mock())
    monkeypatch.setattr(sys.stdout, "fileno", lambda: 1)
    assert cli("demo", status=status).err == said


@pytest.mark.parametrize(
    ("terminal", "words", "paced"),
    [(True, [], True), (True, ["--fast"], False), (False, [], False)],
)
def test_the_demo_plays_in_real_time_on_a_terminal(cli, monkeypatch, terminal, words, paced):
    act = perform(["ok"], variety=0)
    held = act.recording.between(0, 1.8)
    performed = Mock(return_value=Mock(recording=held, spans=act.spans))
    monkeypatch.setattr("handcue.hand.synthetic.perform", performed)
    monkeypatch.setattr(demo, "time", Mock(monotonic=Mock(side_effect=[100] + [101] * 99)))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    lines = lines_of(cli("demo", "--seed", -3, *words).out)
    pauses = [call.args[0] for call in demo.time.sleep.call_args_list]
    assert pauses == pytest.approx((held.times - 1).clip(0).tolist() * paced)
    assert performed.call_args.kwargs == {"seed": 3}
    start, end = handcue.detect(held)
    assert lines[3:] == [
        f"{held.times[held.times >= act.spans[0].start][0]:.2f} s (the hand begins ok)",
        f"{start.time:.2f} s start ok confidence {start.confidence:.2f}",
        f"{end.time:.2f} s end ok from {end.start:.2f} to {end.end:.2f} s",
    ]


def test_a_second_interrupt_does_not_wait_and_the_handlers_are_put_back():
    before, done = signal.getsignal(signal.SIGINT), []
    with pytest.raises(KeyboardInterrupt), stopping.deferred():
        for number in range(2):
            signal.raise_signal(signal.SIGINT)
            done.append(number)
    assert (done, signal.getsignal(signal.SIGINT)) == ([0], before)
    assert not stopping.requested.is_set()


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="needs SIGHUP")
@pytest.mark.parametrize(("handler", "calls"), [(signal.SIG_IGN, 0), (lambda *_: None, 1)])
def test_a_hangup_stops_a_job_unless_it_was_set_to_be_ignored(handler, calls):
    before = signal.signal(signal.SIGHUP, handler)
    try:
        with stopping.on_signals(stop := Mock()):
            signal.raise_signal(signal.SIGHUP)
    finally:
        signal.signal(signal.SIGHUP, before)
    assert stop.call_count == calls


@pytest.mark.parametrize(
    ("length", "told"),
    [(300, ["30 s of 300"]), (None, ["10 s", "20 s", "30 s"])],
)
def test_progress_through_a_video_is_told_by_tenths_and_not_too_often(capsys, length, told):
    with recordings.viewing("a.mp4", Namespace(seconds=None, fps=None)) as viewing:
        assert all(viewing.go_on(time, length) for time in range(40))
    assert capsys.readouterr().err.splitlines() == [f"a.mp4: tracked {text}" for text in told]


def test_a_file_named_camera_is_a_file():
    names = "camera", "camera:12", "camera:", "camera.csv"
    assert [recordings.camera_index(Path(name)) for name in names] == [0, 12, None, None]
    Path("camera").touch()
    assert recordings.camera_index(Path("camera")) is None


def test_a_folder_among_the_files_is_found_before_any_work(cli):
    Path("takes").mkdir()
    assert cli("detect", "a.hands", "takes", status=1).err == "handcue: takes: Is a directory\n"
    assert "gone" in (
        said := cli("teach", "x", "a.hands", "--background", "gone", "-o", "g", status=1).err
    )
    assert "a.hands" not in said


def test_a_rate_counts_the_steps_between_frames_and_one_frame_has_none():
    assert options.describe(TAKE.select(slice(2))) == "webxr, right hand, 2 frames at 30 fps"
    assert options.describe(TAKE.select(slice(1))) == "webxr, right hand, 1 frames"


@pytest.mark.parametrize("text", ["0", "-1", "inf", "nan"])
def test_a_rate_or_a_duration_is_positive_and_finite(text):
    with pytest.raises(ValueError):
        options.positive(text)


def test_a_format_overrules_an_ending_which_counts_in_either_case(cli):
    cli("detect", "a.hands", "-o", "a.CSV")
    cli("detect", "a.hands", "-o", "b.csv", "--format", "jsonl")
    assert Path("a.CSV").read_text().startswith("file,label,")
    assert json.loads(Path("b.csv").read_text().splitlines()[0])["file"] == "a.hands"


def test_the_first_file_that_failed_is_named_and_no_result_replaces_nothing(cli):
    for name in "bc":
        Path(name).write_text("oops")
    said = cli("detect", "a.hands", "b", "c", "-o", "out.csv", status=1).err
    assert said.endswith("2 of 3 files were not done, the first being b\n")
    before = Path("out.csv").read_text()
    cli("detect", "b", "c", "-o", "out.csv", status=1)
    assert Path("out.csv").read_text() == before
    assert len(cli("detect", "b", status=1).err.splitlines()) == 1


def test_a_hand_and_a_rate_apply_without_a_camera(cli):
    Path("a.csv").write_text(csv_text(both_hands(TAKE, TAKE)))
    said = cli("convert", "a.csv", "-o", "b.HANDS", "--hand", "left", "--fps", 60).err
    assert said == f"b.HANDS: webxr, left hand, {len(TAKE)} frames at 60 fps\n"
    assert "also an input" in cli("convert", "a.hands", "-o", "a.hands", status=1).err


def test_scores_are_printed_with_their_intervals(capsys):
    own = {"gestures": 0, "hits": 0, "false_positives": 2, "detection_rate": None}
    result = {"protocol": "strict", "gestures": 4, "jaccard": 0.25, "detection_rate": None}
    result["per_class"] = {"a\x1b": own | {"false_positive_rate": 0.125, "jaccard": 0.0}}
    result["intervals"] = {"jaccard": [0.1, 0.5], "detection_rate": None}
    evaluate._show(result | {"false_triggers_per_hour": 0, "static_latency_s": 0.3}, False)
    assert lines_of(capsys.readouterr().out) == [
        "label gestures hits false detection false rate jaccard",
        "a\\x1b 0 0 2 - 0.1250 0.0000",
        "",
        "strict protocol, 4 gestures 95% interval",
        "jaccard 0.2500 0.100 to 0.500",
        "detection rate -",
        "false triggers an hour 0.00",
        "median seconds after a pose's start 0.30",
    ]


def test_the_confusion_matrix_has_a_row_for_each_true_label(capsys):
    result = {"protocol": "clips", "gestures": 8, "top1": 0.5, "intervals": {"top1": [0.2, 0.8]}}
    result["confusion"] = {"a": {"a": 3, "b": 2}, "b": {"(none)": 2, "b": 1}}
    evaluate._show(result | {"per_class": {"a": {"top1": 0.6}, "b": {"top1": 1 / 3}}}, False)
    assert lines_of(capsys.readouterr().out) == [
        "label top-1 1 2 -",
        "1 a 0.6000 3 2 .",
        "2 b 0.3333 . 1 2",
        "",
        "clips protocol, 8 clips: top-1 0.5000 (0.200 to 0.800)",
    ]


def test_teaching_shows_what_a_gesture_replaces_and_its_background(cli):
    Path("a.csv").write_text(csv_text(perform(["two"], CAMERA, variety=0).recording))
    handcue.write(perform([None, None]).recording.between(0, 2), "idle.hands")
    words = "--background", "idle.hands", "--image-size", "1280x720", "--mirrored"
    out = cli("teach", "peace", "a.csv", "-o", "g", *words).out
    assert lines_of(out)[1:] == ["peace pose two 1", "background: 2 s"]
    assert handcue.Gestures.load("g").background[0].tracker.name == "webxr"


def test_notes_on_taught_gestures_are_warnings(cli, monkeypatch):
    monkeypatch.setattr(handcue.Gestures, "notes", ["a is like b"])
    said = cli("gestures", "list", STORED / "taught-3.gestures").err
    assert said == "warning: a is like b\n"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("teach x a.hands a.hands --between 0:2 -o g", "from one file"),
        ("teach x a.hands --between 0:0.05 -o g", "a.hands, 0 to 0.05 s: "),
        ("gestures clear-background g", "g: No such file"),
        ("export -o g --tracker MediaPipe", "omit --tracker"),
        ("cross-validate clips -o g", "must end in .csv"),
        ("samples .", "is not empty"),
    ],
)
def test_a_refused_command_leaves_no_file(cli, words, cause):
    assert cause in cli(*words.split(), status=1).err
    assert [path.name for path in Path().glob("[!.]*")] == ["a.hands"]


def test_a_download_goes_where_it_is_told_and_prints_the_place(cli, monkeypatch):
    monkeypatch.setattr("handcue.cli.dataset.download", download := Mock())
    printed = cli("dataset", "download", "shrec22", "--to", "here")
    contest, *rest, _ = download.call_args.args
    assert (contest.name, rest, printed.out) == ("shrec22", [Path("here"), None], "here\n")
    assert contest.site in printed.err
