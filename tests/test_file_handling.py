"""Archives, text and JSON on their way in, and files on their way out."""

import io
import os
import warnings
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest
from specimens import STORED, npy

from handcue import InputError, errors, network_file
from handcue.formats import text
from handcue.formats.archive import Archive, check_expansion, pack
from handcue.formats.atomic import locked, write_atomically
from handcue.formats.folders import list_files
from handcue.formats.json_values import json_values, looks_like_json
from handcue.formats.outputs import Kind, check_replaceable

MB = 2**20
needs_unix = pytest.mark.skipif(os.name != "posix", reason="needs Unix's links, modes and pipes")


@pytest.mark.parametrize(
    ("fine", "refused", "cause"),
    [
        ((128 * MB, 1), (128 * MB + 1, 1), "expands"),
        ((500 * MB, MB), (501 * MB, MB), "expands 501 times"),
        ((1024 * MB, 9 * MB), (1025 * MB, 9 * MB), "limit of 2 GB"),
    ],
)
def test_an_archives_members_together_may_expand_only_so_far(fine, refused, cause):
    check_expansion([SimpleNamespace(file_size=fine[0], compress_size=fine[1])] * 2)
    with pytest.raises(InputError, match=cause):
        check_expansion([SimpleNamespace(file_size=refused[0], compress_size=refused[1])] * 2)


def test_an_archives_numbers_are_floats_with_nothing_absurd():
    archive = Archive(pack({"a": np.uint8([7]), "b": np.float32([1, 3e38, -np.inf])}))
    one, some = archive.numbers("a"), archive.numbers("b", None)
    assert (one.tolist(), one.dtype, some.dtype) == (7, np.float64, np.float32)
    np.testing.assert_array_equal(some, [1, np.nan, np.nan])


@pytest.mark.parametrize(
    ("key", "shape", "cause"),
    [
        ("flat", (None, 3), r"shape \(any, 3\), not float64 in \(2, 2\)"),
        ("flat", (2,), "must be numbers"),
        ("words", (None,), "must be numbers"),
        ("objects", (None,), "holds Python objects"),
        ("gone", (), 'has no "gone"'),
    ],
)
def test_an_archives_unfit_member_is_named(key, shape, cause):
    np.savez(content := io.BytesIO(), flat=np.ones((2, 2)), words=["1"], objects=[{}])
    with pytest.raises(InputError, match=cause):
        Archive(content).numbers(key, *shape)


def test_a_changed_archive_keeps_its_other_members_as_they_were(monkeypatch):
    monkeypatch.setattr("handcue.formats.archive._PIECE_BYTES", 100)
    old = Archive(pack({"a": [1], "b": [2]}, compressed=True))
    content = b"".join(old.with_arrays({"a": [3], "c": [4]}))
    members = [(m.filename, m.compress_type) for m in zipfile.ZipFile(io.BytesIO(content)).filelist]
    assert sorted(members) == [("a.npy", 0), ("b.npy", zipfile.ZIP_DEFLATED), ("c.npy", 0)]
    assert [Archive(content)[key].item() for key in "abc"] == [3, 2, 4]
    with pytest.raises(InputError, match="but not a take that handcue saved"):
        old.header("about", "a take", 1)


def test_an_archive_that_would_not_open_is_not_written(monkeypatch):
    monkeypatch.setattr(np, "savez", lambda *_, **__: None)
    with pytest.raises(InputError, match="limit of 2 GB"):
        pack(dict.fromkeys("ab", np.broadcast_to(0.0, 2**27)))


@needs_unix
def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    (file := tmp_path / "a").write_bytes(b"old")
    file.chmod(0o640)
    (link := tmp_path / "link").symlink_to(file)
    with locked(link):
        assert (tmp_path / ".a.lock").exists()
        write_atomically(link, [b"n", b"ew"])
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"new", 0o640)
    assert link.is_symlink()


@needs_unix
def test_a_pipe_is_written_through(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as end:
        check_replaceable(pipe, Kind.EVENTS)
        write_atomically(pipe, b"new")
        assert (end.read(), pipe.is_fifo()) == (b"new", True)


@needs_unix
def test_a_pipe_is_read_whole_up_to_a_limit(monkeypatch):
    def piped(content):
        reader, writer = os.pipe()
        os.write(writer, content)
        os.close(writer)
        with os.fdopen(reader), text.open_checked(f"/dev/fd/{reader}") as file:
            return text.peek(file), file.read()

    monkeypatch.setattr(text, "MAX_WHOLE_BYTES", 10)
    assert piped(b"0123456789") == (b"01234567", b"0123456789")
    with pytest.raises(InputError, match="over the limit"):
        piped(b"0123456789a")


@pytest.mark.parametrize(
    ("kind", "own", "other"),
    [
        (Kind.EVENTS, b"a.csv\nno gestures\n", b"file,label,start,end\n"),
        (Kind.EVENTS, b"a\ngesture     hand  start\n", b"my\nnotes\ngesture hand \n"),
        (Kind.EVENTS, b'{"file": "a", "phase": "end"}', b'{"file": "a", "label": "ok"}'),
        (Kind.CONTEST_LINES, b"1;OK;1;2;3;V;4;5;6;\r\n", b"1;2;3;4;\n"),
        (Kind.CONTEST_LINES, b"1;\n", b"1;OK;1;\n"),
        (Kind.TABLE, b"method,gestures,top1", b"method,notes"),
        (Kind.TABLE, b"| method | gestures |", b"Notes\n| method | gestures |"),
        (Kind.TABLE, b"\\begin{tabular}{lr}\n\\hline\nmethod & gestures", b"\\begin{tabular}\n"),
        (Kind.REPORT, b"<html><title>handcue report</title>", b"<html><title>mine</title>"),
        (Kind.BVH, b"\xef\xbb\xbfHierarchy\r\nRoot Hips", b"the hierarchy root"),
        (Kind.GLTF, b'\xef\xbb\xbf {\n"asset" : {}}', b'{"assets": []}'),
        (Kind.GLTF, b"glTF\2", b"my glTF"),
        (Kind.WINDOWS, npy(np.zeros((1, 2, 252))), npy(np.zeros((1, 21, 3)))),
        (Kind.FINGER_MODEL, bytes(MB) + b"\n\x0fhandcue_fingers\x12", b"handcue_fingers"),
        (Kind.SMPL, pack({"body_pose": 0}), pack({"body": 0})),
        (Kind.SMPL, pack({"pose_body": 0}), pack({"poses": 0})[:-30]),
        (Kind.QUATERNIONS, pack({"quats_xyzw": 0}), pack({"quats": 0})),
        (Kind.EMBEDDING, pack({"handcue_embedding": 0}), b"handcue_embedding"),
        (Kind.RECORDING, b"", b"\n"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_each_kind_of_output_is_told_from_its_near_misses(tmp_path, kind, own, other):
    (path := tmp_path / "out").write_bytes(own)
    check_replaceable(path, Kind.PREVIEW, kind)
    path.write_bytes(other)
    with pytest.raises(InputError, match=f"is not {kind.value};"):
        check_replaceable(path, kind, Kind.PREVIEW)


def test_an_output_needs_a_name_in_a_writable_folder(tmp_path, monkeypatch):
    def refuse(dir):
        raise OSError(30, f"no room in {dir.name}")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    causes = {".": "is a folder", "a/b": "does not exist", "a": f"written to .*{tmp_path.name}"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            check_replaceable(tmp_path / name, Kind.EVENTS)


def test_a_zip_lists_only_files_and_names_its_damage(tmp_path):
    with pytest.raises(FileNotFoundError):
        list_files(path := tmp_path / "a.zip")
    with zipfile.ZipFile(path, "w") as archive:
        archive.mkdir("in")
        archive.writestr("in/a", "content")
    ((name, read),) = list_files(path).items()
    assert (str(name), read()) == ("in/a", b"content")
    path.write_bytes(path.read_bytes().replace(b"content", b"changed"))
    with pytest.raises(InputError, match="damaged in the archive"):
        read()
    path.write_bytes(b"PK")
    with pytest.raises(InputError, match=r"a\.zip: not a folder or a whole zip"):
        list_files(path)


def test_a_warning_names_the_files_that_are_open():
    with warnings.catch_warnings(record=True, action="always") as caught:
        with text.error_context("a"):
            with text.error_context("b"):
                text.warn("1")
            text.warn("2")
        text.warn("3")
    assert [str(warning.message) for warning in caught] == ["a: b: 1", "a: 2", "3"]


def test_joiners_flags_and_wide_spaces_are_plain_but_controls_are_not():
    assert all(map(text.is_plain, "a\u200c\u200d\xa0\U000e0020\U000e007f"))
    assert not any(map(text.is_plain, "\n\t\x1b\u2028\u202e\u200b\U000e0001"))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_blocks_are_whole_lines_from_the_first_that_is_filled(monkeypatch, end):
    monkeypatch.setattr(text, "_BLOCK_CHARS", 2)
    content = end.join(["   ", "abc", "   ", "def"]).encode()
    blocks = text.text_blocks(io.BytesIO(content))
    assert list(blocks) == [(2, f"abc{end}"), (3, f"   {end}"), (4, "def")]


@pytest.mark.parametrize(
    ("content", "cause"), [(b" \n\n", "is empty"), (b"aa\nb\n\xe9\nc\n", "line 3: not Unicode")]
)
def test_what_is_no_text_is_named(content, cause):
    with pytest.raises(InputError, match=cause):
        text.read_text(io.BytesIO(content))


def test_json_is_told_from_a_title_in_brackets():
    assert all(map(looks_like_json, ["[]", " [ [1]]", "\x1e{", "# a\n// b\n[{", "\ufeff{"]))
    assert not any(map(looks_like_json, ["[take 3]\n", "# a\nx,y", "a{"]))


def test_json_values_have_their_lines_whatever_lies_between_them():
    blocks = [(3, '# a\n\x1e{"a":\n1},\ufeff[2]\n// b\n\n[\n'), (9, "3]".ljust(40)), (20, "\n[4]")]
    assert list(json_values(iter(blocks))) == [(4, {"a": 1}), (5, [2]), (8, [3]), (21, [4])]
    with pytest.raises(InputError, match="line 21: broken JSON"):
        list(json_values(iter([(20, "[1,\n,]\n")])))


def test_one_json_value_may_be_only_so_long(monkeypatch):
    monkeypatch.setattr("handcue.formats.json_values.MAX_WHOLE_BYTES", 20)
    with pytest.raises(InputError, match="write JSON Lines"):
        list(json_values(enumerate(["[\n", *["1,\n"] * 50, "1]"])))


@pytest.mark.parametrize("absurd", [-np.inf, -1e12, 2e12])
def test_absurd_numbers_are_missing_even_beside_missing_ones(absurd):
    values = errors.without_absurd(np.array([np.nan, absurd, -9e11, 9e11]))
    np.testing.assert_array_equal(values, [np.nan, np.nan, -9e11, 9e11])


@pytest.mark.parametrize("time", [None, "soon", 10**400, np.nan, -1e12], ids=range(5))
def test_a_time_may_repeat_but_must_be_seconds(time):
    assert errors.checked_time("-2.5", -2.5) == -2.5
    with pytest.raises(InputError, match="must be a number of seconds"):
        errors.checked_time(time, -np.inf)


def test_a_model_of_another_kind_or_in_no_file_is_named(tmp_path):
    content, key = (STORED / "finger-model-1.onnx").read_bytes(), network_file.GESTURE_KEY
    with (
        pytest.raises(InputError, match=r"^m: a finger model, where a gesture model is needed"),
        network_file.opened(content, "m", key, 9),
    ):
        pass
    with pytest.raises(InputError, match="no such model file; bundled: a, b"):
        network_file.locate(tmp_path, ("a", "b"))
    options = network_file.open_session(content).get_session_options()
    assert (options.intra_op_num_threads, options.log_severity_level) == (1, 4)
