"""What a command may write over, and what it keeps when it cannot finish."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from rigs import bvh_text, smpl_poses
from specimens import STORED
from support import csv_text, write_contest

import handcue
from handcue import fingers
from handcue.cli import recordings


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "work"))
    Path("in.bvh").write_text(bvh_text(seconds=1))
    Path("take.csv").write_text(csv_text(handcue.read("take-1.hands")))
    Path("truth.txt").write_text("1;OK;5;40;\n")
    np.savez("smpl.npz", poses=smpl_poses(165), mocap_framerate=30)
    write_contest(Path("contest"), "shrec22")


WRITERS = {
    "a.csv": "detect take-1.hands -o {}",
    "a.jsonl": "detect take-1.hands -o {}",
    "a.txt": "detect take-1.hands -o {}",
    "b.txt": "detect take-1.hands --format shrec22 -o {}",
    "a.hands": "convert take-1.hands -o {}",
    "a.onnx": "export -o {}",
    "a.json": "export -o a.onnx --reference {}",
    "a.gestures": "teach new take-1.hands -o {}",
    "a.npz": "fingers fill person-1.npz -o {}",
    "b.npz": "fingers add smpl.npz -o {}",
    "a.bvh": "fingers add in.bvh -o {}",
    "a.gif": "fingers add in.bvh -o a.bvh --preview {}",
    "a.mp4": "fingers add in.bvh -o a.bvh --preview {}",
    "index.html": "evaluate contest --report .",
}
KINDS = {
    "take-1.hands": "a.hands",
    "taught-1.gestures": "a.gestures",
    "person-1.npz": "a.npz",
    "smpl.npz": "b.npz",
    "in.bvh": "a.bvh",
    "truth.txt": "b.txt",
    "export-1.onnx": "a.onnx",
    "take.csv": None,
    "gesture-model-1.onnx": None,
}


@pytest.mark.parametrize("output", WRITERS)
def test_only_a_writable_file_of_the_same_kind_is_replaced(cli, output):
    if "preview" in WRITERS[output]:
        pytest.importorskip("av", reason='needs the "plot" extra')
    words, path = WRITERS[output].format(output).split(), Path(output)
    for other in (name for name, same in KINDS.items() if same != output):
        path.write_bytes(content := Path(other).read_bytes())
        assert f"{output}: exists and is not " in cli(*words, status=1).err
        assert path.read_bytes() == content
    path.unlink()
    cli(*words)
    cli(*words)
    path.chmod(0o444)
    assert f"{output}: is read-only" in cli(*words, status=1).err


def test_python_writes_over_no_other_kind_either():
    take, before = handcue.read("take-1.hands"), Path("smpl.npz").read_bytes()
    for write in (
        lambda path: handcue.write(take, path),
        handcue.Gestures({"a": take}).save,
        lambda path: fingers.write(fingers.read("person-1.npz"), path),
    ):
        with pytest.raises(handcue.InputError, match="exists and is not"):
            write("smpl.npz")
    assert Path("smpl.npz").read_bytes() == before


def test_each_trainer_replaces_only_its_own_models(cli):
    said = cli("train", "contest", "-o", "finger-model-1.onnx", status=1).err
    assert "is not a gesture model" in said
    said = cli("fingers", "train", "contest", "-o", "gesture-model-1.onnx", status=1).err
    assert "is not a finger model" in said
    for own in ("gesture-model-1.onnx", "method-1.safetensors"):
        assert "at least 1" in cli("train", "contest", "-o", own, "--steps", 0, status=1).err


def test_seven_commands_at_once_teach_seven_gestures():
    words = [sys.executable, "-m", "handcue", "teach"]
    commands = [
        subprocess.Popen([*words, n, "take-1.hands", "-o", "g.gestures"]) for n in "abcdefg"
    ]
    assert [command.wait() for command in commands] == [0] * 7
    assert sorted(handcue.Gestures.load("g.gestures")) == list("abcdefg")


def test_a_mistyped_name_is_found_before_any_work(cli):
    said = cli("detect", "take-1.hands", "typo.hands", status=1).err
    assert said == "handcue: typo.hands: No such file or directory\n"


def files_in(path):
    return {line.partition(",")[0] for line in Path(path).read_text().splitlines()[1:]}


def test_a_bad_file_among_many_costs_only_itself(cli):
    said = cli("detect", "take-1.hands", "in.bvh", "take-2.hands", "-o", "a.csv", status=1).err
    assert "skipped in.bvh: " in said
    assert "1 of 3 files were not done" in said
    assert files_in("a.csv") == {"take-1.hands", "take-2.hands"}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_keeps_the_files_that_were_done(cli, monkeypatch, stop):
    def stopped(*args, open_recording=recordings.open_recording):
        signal.raise_signal(stop)
        return open_recording(*args)

    monkeypatch.setattr(recordings, "open_recording", stopped)
    said = cli("detect", "take-1.hands", "take-2.hands", "-o", "a.csv", status=130).err
    assert "1 of 2 files were not done, the first being take-2.hands" in said
    assert files_in("a.csv") == {"take-1.hands"}


def test_output_in_an_encoding_that_lacks_a_names_letters():
    name = shutil.copy("take-1.hands", "\u624b.hands")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-m", "handcue", "detect", name]
    done = subprocess.run(command, capture_output=True, env=environment)
    assert (done.returncode, done.stdout.split()[0]) == (0, b"\\u624b.hands")
