"""Past a limit, on a full disk or at an interrupt: one line, and nothing lost."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from rigs import bvh_text
from specimens import STORED, npy

resource = pytest.importorskip("resource", reason="caps on a process need Unix")


def capped(words, limit, size):
    def cap():
        resource.setrlimit(limit, (size, size))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    command = [sys.executable, "-m", "handcue", *words.split()]
    threads = dict.fromkeys(("OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
    done = subprocess.run(
        command, capture_output=True, text=True, preexec_fn=cap, env=os.environ | threads
    )
    assert done.returncode == 1, done.stderr
    return done.stderr


def sparse(size):
    def write(path):
        with path.open("wb") as file:
            file.truncate(size)

    return write


def text(content):
    return lambda path: path.write_text(content())


def bomb(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("poses.npy", "w") as member,
    ):
        for _ in range(260):
            member.write(bytes(2**20))


def boastful(path):
    path.write_bytes(
        npy(np.zeros((9, 75))).replace(b"(9, 75), }" + b" " * 11, b"(999999999999, 75), }")
    )


DETECT, ADD = "detect big --fps 30", "fingers add big -o out.bvh"
REFUSALS = {
    "a huge recording": (sparse(3 * 2**30), DETECT, "limit of 2 GB"),
    "a huge body": (sparse(3 * 2**30), ADD, "limit of 2 GB"),
    "a huge model": (sparse(2**30), "detect a --model big", "256 MB"),
    "a large file of another kind": (sparse(2**31 - 1), DETECT, "line 1"),
    "the same as a body": (sparse(2**31 - 1), ADD, "line 1"),
    "the same as gestures": (sparse(2**31 - 1), "gestures list big", "not an archive"),
    "the same as labels": (sparse(2**31 - 1), "score big big --protocol strict", "limit of 256 MB"),
    "a bomb as a recording": (bomb, DETECT, "expands"),
    "a bomb as a body": (bomb, ADD, "expands"),
    "a bomb as a data set": (bomb, "evaluate big", "expands"),
    "an array that claims terabytes": (boastful, DETECT, "damaged array"),
    "deep JSON": (text(lambda: "[" * 10**6), DETECT, "too deep"),
    "many columns": (text(lambda: "1," * 10**6), DETECT, "columns"),
    "many joints": (
        text(lambda: bvh_text().replace("End Site", "JOINT a {\n" * 10**5 + "End Site")),
        ADD,
        "limit of 2000 joints",
    ),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_refusals_need_little_time_and_memory(tmp_path, monkeypatch, case):
    write, words, cause = REFUSALS[case]
    monkeypatch.chdir(tmp_path)
    write(Path("big"))
    (line,) = capped(words, resource.RLIMIT_DATA, 2**29).splitlines()
    assert line.startswith("handcue: big: ")
    assert cause in line


WRITERS = {
    "out.csv": "detect take-1.hands -o out.csv",
    "out.hands": "convert take-1.hands -o out.hands",
    "out.npz": "fingers fill person-1.npz -o out.npz",
    "out.bvh": "fingers add in.bvh -o out.bvh",
    "out.gestures": "teach new take-1.hands -o out.gestures",
}


@pytest.mark.parametrize("output", WRITERS)
def test_a_failed_write_leaves_the_old_file_and_no_other(cli, tmp_path, monkeypatch, output):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "work"))
    Path("in.bvh").write_text(bvh_text(seconds=1))
    cli(*WRITERS[output].split())
    before = {file: file.read_bytes() for file in Path().iterdir()}
    said = capped(WRITERS[output], resource.RLIMIT_FSIZE, 100)
    assert said.splitlines()[-1] == f"handcue: {output}: File too large"
    monkeypatch.setattr(os, "fsync", interrupt)
    assert cli(*WRITERS[output].split(), status=130).err.endswith("handcue: interrupted\n")
    assert {file: file.read_bytes() for file in Path().iterdir()} == before
