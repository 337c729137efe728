import json
import re
from dataclasses import asdict, replace

import pytest
from support import CAMERA, LABELS, SCRIPT, csv_text, export_description, write_contest

import handcue
from handcue.cli import demo
from handcue.formats.labels.events import Detection, render
from handcue.hand.synthetic import perform


@pytest.fixture
def take(tmp_path):
    act = perform(SCRIPT)
    (tmp_path / "take.csv").write_text(csv_text(act.recording))
    rows = "".join(f"{span.label},{span.start},{span.end}\n" for span in act.spans)
    (tmp_path / "take.labels.csv").write_text("label,start,end\n" + rows)
    return tmp_path / "take.csv"


def test_the_demo_spots_what_the_hand_does(cli):
    lines = [line.split() for line in cli("demo").out.splitlines()[3:]]
    for phase in ("start", "end"):
        assert tuple(words[3] for words in lines if words[2] == phase) == demo.SCRIPT


def test_detect_prints_a_table_and_says_what_it_took(cli, take):
    printed = cli("detect", take)
    assert [line.split()[0] for line in printed.out.splitlines()[2:]] == LABELS
    assert "webxr, right hand" in printed.err
    assert "30 fps" in printed.err


@pytest.mark.parametrize("style", ["csv", "jsonl"])
def test_detected_events_can_be_scored(cli, take, style):
    events = take.with_name(f"events.{style}")
    cli("detect", take, "--only", "two,circle", "-o", events)
    words = "score", take.with_name("take.labels.csv"), events, "--protocol", "strict", "--json"
    result = json.loads(cli(*words).out)
    assert (result["precision"], result["recall"]) == (1, 0.5)
    assert 0 < result["static_latency_s"] < 1


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("name", ["shrec21", "shrec22"])
def test_evaluate_agrees_with_detect_and_score(cli, tmp_path, name, zipped):
    evaluated = json.loads(
        cli("evaluate", write_contest(tmp_path / "a", name, zipped), "--json").out
    )
    folder = write_contest(tmp_path / "b", name, zipped=False) / "test_set"
    cli("detect", *folder.rglob("1*.txt"), "--format", name, "-o", tmp_path / "entry.txt")
    words = (
        "score",
        folder / "annotations.txt",
        tmp_path / "entry.txt",
        "--protocol",
        name,
        "--json",
    )
    scored = json.loads(cli(*words).out)
    assert evaluated["hits"] == 8
    for key in ("protocol", "per_class", "frame_jaccard", *["delay_frames"] * (name == "shrec22")):
        assert evaluated[key] == scored[key]


@pytest.mark.parametrize(
    ("words", "labels"),
    [
        ([], "annotations.txt"),
        (["--labels", "contest"], "annotations_test_old.txt"),
        (["--model", "shrec21"], "annotations_test_old.txt"),
        (["--model", "shrec21", "--labels", "revised"], "annotations.txt"),
    ],
)
def test_which_shrec21_labels_are_used(cli, tmp_path, words, labels):
    printed = cli("evaluate", write_contest(tmp_path, "shrec21"), *words)
    assert f"labels from {labels}" in printed.err
    assert ("POINTING" in printed.out) == ("old" in labels)


def test_evaluate_takes_a_folder_of_ones_own(cli, take):
    result = json.loads(cli("evaluate", take.parent, "--json").out)
    assert (result["protocol"], result["f1"], result["false_triggers_per_hour"]) == ("strict", 1, 0)


def test_evaluate_keeps_to_ones_own_test_folder(cli, take):
    for split in ("train", "test"):
        (take.parent / split).mkdir()
        for file in take.parent.glob("take.*"):
            (take.parent / split / file.name).write_text(file.read_text())
    assert json.loads(cli("evaluate", take.parent, "--json").out)["streams"] == 1


def test_a_converted_file_needs_no_options(cli, tmp_path):
    (source := tmp_path / "cam.csv").write_text(csv_text(perform(SCRIPT, CAMERA).recording))
    assert "--image-size" in cli("detect", source, status=1).err
    cli("convert", source, "-o", tmp_path / "cam.hands", "--image-size", "1280x720", "--mirrored")
    assert "swipe_left" in cli("detect", tmp_path / "cam.hands").out


def test_a_file_name_stays_text_in_a_spreadsheet(cli, take, monkeypatch):
    monkeypatch.chdir(take.parent)
    take.rename("=1+1.csv")
    assert cli("detect", "=1+1.csv", "--format", "csv").out.splitlines()[1].startswith("'=1+1.csv,")


def test_a_failure_is_one_line_and_loses_nothing(cli, take):
    cli("detect", take, "-o", output := take.with_name("out.txt"))
    earlier = output.read_text()
    assert (
        cli("detect", "gone.csv", "-o", output, status=1).err
        == "handcue: gone.csv: No such file or directory\n"
    )
    assert "also an input" in cli("detect", take, "-o", take, status=1).err
    assert output.read_text() == earlier


def test_a_name_in_any_script_and_with_a_comma_works_in_only(cli, tmp_path):
    name, take, file = (
        "はい\u3000می\u200cروم, 👩\u200d🚀",
        tmp_path / "a.hands",
        tmp_path / "g.gestures",
    )
    handcue.write(perform(["circle"], variety=0).recording, take)
    cli("teach", name, take, "-o", file)
    assert name in cli("detect", take, "--gestures", file, "--only", f"ok, {name},two").out
    assert "plain text" in cli("teach", "a\u202eb", take, "-o", file, status=1).err


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("--model open", {"model": "open"}),
        ("--sensitivity 0.9", {"sensitivity": 0.9}),
        ("--wake two", {"wake": "two"}),
        ("--pointing", {"pointing": True}),
        ("--only press", {"only": "press"}),
    ],
)
def test_each_option_reaches_detect_evaluate_and_export(cli, tmp_path, words, options):
    recording, words = perform(["deny", "two", "ok"], variety=0).recording, words.split()
    handcue.write(recording, path := tmp_path / "a.hands")
    events = handcue.detect(recording, **options)
    assert events != handcue.detect(recording)
    lines = cli("detect", path, "--format", "jsonl", *words).out.splitlines()
    assert list(map(json.loads, lines)) == [{"file": str(path), **asdict(e)} for e in events]
    cli("detect", path, "-o", tmp_path / "a.labels.csv", *words)
    scores = json.loads(cli("evaluate", tmp_path, "--json", *words).out)
    assert (scores["f1"], scores["frame_jaccard"]) == pytest.approx((1, 1), abs=1e-5)
    cli("export", "-o", app := tmp_path / "app.onnx", *words)
    about = export_description(app.read_bytes())
    assert (about | {"only": about["only"][0]}).items() >= options.items()


def test_the_table_and_the_contests_lines_hold_the_events_figures(cli, tmp_path):
    recording = perform(["swipe_left"], fps=20).recording
    handcue.write(recording, path := tmp_path / "007.hands")
    start, end = handcue.detect(recording)
    figures = end.start, end.end, start.time
    printed = cli("detect", path)
    assert printed.err == f"{path}: webxr, right hand, {len(recording)} frames at 20 fps\n"
    assert printed.out.split()[-6:] == [
        "swipe_left",
        "right",
        *(f"{n:.2f}" for n in (*figures, end.confidence)),
    ]
    first, last, due = (round(20 * time) for time in figures)
    lines = [cli("detect", path, "--format", name).out for name in ("shrec21", "shrec22")]
    assert lines == [
        f"7;swipe_left;{first + 1};{last + 1};\n",
        f"7;swipe_left;{first};{last};{due};\n",
    ]
    assert "also stream 7" in cli("detect", path, "7.csv", "--format", "shrec21", status=1).err


def test_input_options_reach_the_reader(cli, tmp_path):
    (source := tmp_path / "a.csv").write_text(csv_text(perform(["ok"], CAMERA).recording))
    words = "convert", source, "-o", tmp_path / "a.hands", "--image-size", "1280 X 720"
    assert "right hand" in cli(*words, "--hand", "right").err  # though its shape says left
    said = cli(*words, "--fps", 60, "--hand", "Left").err
    assert re.search("mediapipe 1280x720 unmirrored, left hand, .* at 60 fps", said)
    assert (
        "apple-vision 1280x720 mirrored"
        in cli(*words, "--mirrored", "--tracker", "Apple-Vision").err
    )
    assert "for cameras, not leap" in cli(*words, "--tracker", "leap", status=1).err
    assert "also needs --image-size" in cli(*words[:4], "--mirrored", status=1).err
    assert "only .hands files" in cli(*words[:3], tmp_path / "a.npz", status=1).err


@pytest.mark.parametrize(
    "words", ["detect a --fps 0", "detect a --image-size 9", "live --port 65536"]
)
def test_a_wrong_option_is_one_line(cli, capsys, words):
    with pytest.raises(SystemExit, match="2"):
        cli(*words.split())
    assert len(capsys.readouterr().err.splitlines()) == 1


@pytest.mark.parametrize("sign", "=+-@")
def test_a_label_stays_text_in_a_spreadsheet_and_a_terminal(sign):
    event = handcue.Event(f"{sign}\x1b[2J", "end", "left", 0, 1, 1, 1)
    detections = [Detection("a", [replace(event, phase="start", end=None), event], None)]
    assert f"a,'{sign}" in render(detections, "csv")
    assert f"{sign}\\x1b[2J" in render(detections, "table")


def test_score_prints_each_labels_figures_and_the_totals(cli, tmp_path):
    (tmp_path / "t").write_text("1;A;0;9;A;20;29;A;40;49;A;60;69;\n")
    (tmp_path / "p").write_text("1;A;0;9;11;A;20;29;31;A;40;49;51;A;80;89;90;A;90;99;99;\n")
    words = "--protocol", "shrec22", "--fps", 10, "--duration", 900
    out = cli("score", tmp_path / "t", tmp_path / "p", *words).out
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert lines[1] == "A 4 3 2 0.7500 0.5000 0.5000"
    assert lines[-3:] == [
        "false triggers an hour 8.00",
        "median seconds after a movement's end 0.20",
        "delay in frames 11.00",
    ]


def test_teach_takes_each_stretch_as_an_example_and_adds_to_the_file(cli, take):
    words = "teach", "x", take, "-o", take.with_name("a.gestures")
    cli(*words, "--between", "1:3", "--between", "4:5.5")
    cli(*words, "--between", "6:7", "--background", take)
    examples = (taught := handcue.Gestures.load(words[-1]))["x"]
    assert len(taught.background) == 1
    assert [(own.times[0], own.times[-1]) for own in examples] == [(1, 3), (4, 5.5), (6, 7)]


def test_an_export_takes_a_tracker_and_evaluate_several_models(cli, take):
    cli("export", "-o", app := take.with_name("app.onnx"), "--tracker", "leap")
    assert export_description(app.read_bytes())["tracker"] == "leap"
    words = "--model", "default", "--model", "open", "--protocol", "shrec21", "--json"
    results = json.loads(cli("evaluate", take.parent, *words).out)
    assert [own["protocol"] for own in results.values()] == ["shrec21"] * 2
    assert results["default"]["frame_jaccard"] != results["open"]["frame_jaccard"]
