"""Any damage to any file gives a result, or one line that names the file. Nothing is lost.

For a longer hunt: pytest tests/test_fuzzing.py --hypothesis-profile thorough
"""

import contextlib
import io
import json
import re
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from specimens import STORED, npy, npz, specimens

from handcue.cli import main

TEXTS = ["take.csv", "take.jsonl", "take.json", "leap.json", "contest.txt", "labels.csv"]
TEXTS += ["long.csv", "named.csv", "tasks.jsonl", "tracker.json"]
TEXTS += ["events.jsonl", "entry.txt", "bare.bvh", "hands.bvh"]
ARCHIVES = ["smpl.npz", "rig.npz", "filmed.npz", "person.npz", "take.hands", "my.gestures"]
EVERY = [*TEXTS, *ARCHIVES, "take.npy"]

WORDS = ["", "0", "-1", "1e30", "1e308", "1e999", "9" * 400, "9" * 5000, "nan", "-inf", "null"]
WORDS += ["true", "[]", "{}", "[[]]", "[1]", '{"x":1}', '"a"', '"', "\0", "\n", "{", "}", "left"]
WORDS += ["\N{SUPERSCRIPT TWO}", "\N{ARABIC-INDIC DIGIT THREE}", '"\\ud800"', "9:99", "JOINT a {"]
VALUES = [None, True, -1, 0, 1e30, 10**400, float("nan"), "", "a\nb", [], [1], {}, {"a": 1}]
CHANGES = {
    "empty": lambda a: np.atleast_1d(a)[:0],
    "one row": lambda a: np.atleast_1d(a)[:1],
    "scalar": lambda a: a.flat[0],
    "flat": np.ravel,
    "deeper": lambda a: a[..., None],
    "backwards": np.flip,
    "text": lambda a: a.astype(str),
    "bytes": lambda a: a.astype(bytes),
    "records": lambda a: np.zeros(a.shape, "i4,f4"),
    **{kind: lambda a, k=kind: a.astype(k) for kind in ("f2", ">f8", "u1", "?", "c8", "g")},
    **{f"all {v}": lambda a, v=v: np.full(a.shape, v) for v in (0, -1, np.nan, np.inf, 1e300)},
    **{
        f"one {v}": lambda a, v=v: np.where(np.arange(a.size).reshape(a.shape) == a.size // 2, v, a)
        for v in (np.nan, np.inf, 1e30, 1e300)
    },
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return specimens(tmp_path_factory.mktemp("specimens"))


@pytest.fixture(scope="module")
def run(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")

    def run(name, content):
        file, output = folder / name, folder / f"out-{name}"
        file.write_bytes(content)
        earlier = output.exists() and output.read_bytes()
        words = [{"FILE": str(file), "OUT": str(output)}.get(w, w) for w in files[name][1].split()]
        with (
            contextlib.redirect_stderr(io.StringIO()) as said,
            contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")),
            warnings.catch_warnings(action="error", category=RuntimeWarning),
        ):
            status = main(words)
        if status:
            (line,) = (s for s in said.getvalue().split("\n")[:-1] if not s.startswith("warning"))
            assert line.startswith(tuple(f"handcue: {path}" for path in (file, output, STORED)))
            assert len(line) < 2000
            assert earlier == (output.exists() and output.read_bytes())
        assert file.read_bytes() == content
        return status

    return run


@pytest.mark.parametrize("name", EVERY)
def test_a_whole_file_opens_and_a_wrong_kind_is_refused(files, run, name):
    assert run(name, files[name][0]) == 0
    for wrong in (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), b"<html>\n<p>404", npz(a=1), npy("a")):
        assert run(name, wrong) == 1
    # No events is a fair result of `detect`, so `score` takes an empty file as that.
    assert run(name, b"") == 1 or "score" in files[name][1]
    for other in EVERY:
        run(name, files[other][0])


@pytest.mark.parametrize("name", EVERY)
@given(where=st.floats(0, 1), removed=st.sampled_from([0, 1, 9, 10**9]), new=st.binary(max_size=3))
def test_damaged_bytes(files, run, name, where, removed, new):
    content = files[name][0]
    at = int(where**2 * len(content))
    run(name, content[:at] + new + content[at + removed :])


@pytest.mark.parametrize("name", TEXTS)
@given(data=st.data())
def test_wrong_words(files, run, name, data):
    text = files[name][0].decode()
    for _ in range(data.draw(st.integers(1, 2))):
        words = re.findall(r'"\w*"|\[[^][]*\]|[-\w.]+', text)
        word = data.draw(st.sampled_from(words) | st.sampled_from(words[:12] + words[-12:]))
        new = data.draw(st.sampled_from(WORDS) | st.sampled_from(words))
        text = text.replace(word, new, data.draw(st.sampled_from([1, 1, 50])))
    run(name, text.encode())


def with_a_wrong_value(value, data):
    if not (isinstance(value, dict | list) and value and data.draw(st.integers(0, 5))):
        return data.draw(st.sampled_from(VALUES))
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    value[key] = with_a_wrong_value(value[key], data)
    return value


@pytest.mark.parametrize(
    "name", ["take.json", "take.jsonl", "leap.json", "events.jsonl", "tasks.jsonl", "tracker.json"]
)
@given(data=st.data())
def test_wrong_json_values(files, run, name, data):
    lines = [files[name][0]] if name == "take.json" else files[name][0].splitlines()
    row = data.draw(st.integers(0, len(lines) - 1))
    lines[row] = json.dumps(with_a_wrong_value(json.loads(lines[row]), data)).encode()
    run(name, b"\n".join(lines))


@pytest.mark.parametrize("name", [*ARCHIVES, "take.npy"])
@given(data=st.data())
def test_wrong_arrays(files, run, name, data):
    loaded = np.load(io.BytesIO(files[name][0]))
    arrays = dict(loaded) if name in ARCHIVES else {"": loaded}
    key = data.draw(st.sampled_from(list(arrays)))
    change = data.draw(st.sampled_from([*CHANGES, "gone"]))
    old = arrays.pop(key)
    if str(old).startswith("{") and data.draw(st.integers(0, 3)):
        arrays[key] = json.dumps(with_a_wrong_value(json.loads(str(old)), data))
    else:
        with contextlib.suppress(KeyError, TypeError, ValueError), np.errstate(all="ignore"):
            arrays[key] = CHANGES[change](old)
    run(name, npz(**arrays) if name in ARCHIVES else npy(arrays.get(key, 0)))
