"""Labelled streams from a contest's download, zipped or not, or from a user's own folder."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Literal

from handcue.errors import InputError, InputWarning
from handcue.formats.archive import ZIP_ERRORS, check_expansion
from handcue.formats.contests import CONTESTS, STREAMS_PER_PERSON, Contest
from handcue.formats.download import cache_folder
from handcue.formats.frames import ReadOptions
from handcue.formats.reading import parse_recording, read
from handcue.formats.spans import parse_spans, read_spans, stream_name
from handcue.formats.text import naming, read_bytes
from handcue.hand.event import Span
from handcue.hand.recording import Recording

Split = Literal["training", "test"]
_Files = dict[PurePosixPath, Callable[[], bytes]]
_SPLIT_NAMES = {
    "training": ("training_set", "training_set.zip", "training", "train"),
    "test": ("test_set", "test_set.zip", "test"),
}
_RECORDING_ENDINGS = (".hands", ".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json", ".npy")
_LABEL_FILE = re.compile(r"(.+)[._-](?:labels|prompts)\.(?:csv|tsv|txt)", re.IGNORECASE)


@dataclass(frozen=True)
class Stream:
    name: str
    recording: Recording
    spans: tuple[Span, ...]
    """In seconds on the recording's clock. A faulty label may end before it starts."""
    person: str | None = None


@dataclass(frozen=True)
class Dataset:
    streams: list[Stream]
    description: str
    contest: Contest | None = None


def open_dataset(
    source: str | Path,
    split: Split,
    labels: str | Path | None = None,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
) -> Dataset:
    """`source` is a folder, an archive or the name of a downloaded contest.

    `labels` is a file, or for SHREC'21 "contest" or "revised". `split` applies where the source
    holds both.
    """
    path = _locate(source)
    parts = {
        name: [part for part in map(path.joinpath, names) if part.exists()]
        for name, names in _SPLIT_NAMES.items()
    }
    if any(parts.values()) and not parts[split] and not path.name.endswith("_set"):
        raise InputError(f"{path}: holds no {' or '.join(_SPLIT_NAMES[split])}")
    part = next(iter(parts[split]), path)
    if part.is_dir() and (streams := list(_own_streams(part, options))):
        if labels:
            raise InputError(f"{path}: has a label file for each recording; drop --labels")
        return Dataset(streams, f"{len(streams)} recordings")
    return _open_contest(part, split, labels, options)


def has_contest_labels(source: str | Path) -> bool:
    path = _locate(source)
    return _contest_labels_near(path, _split_of(path, "test")) is not None


def _split_of(part: Path, otherwise: Split) -> Split:
    return "test" if "test" in part.name else "training" if "training" in part.name else otherwise


def _locate(source: str | Path) -> Path:
    path = Path(source)
    if not path.exists() and source in CONTESTS:
        path = cache_folder(str(source))
        if not path.exists():
            raise InputError(f"{source}: not here yet; run: handcue dataset download {source}")
    if not path.exists():
        raise InputError(f"{source}: no such file or folder")
    return path


def _contest_labels_near(path: Path, split: str) -> Path | None:
    """SHREC'21's original labels, which are published beside the archives."""
    files = (
        folder / f"annotations_{split}_old.txt" for folder in (path, *path.resolve().parents[:2])
    )
    return next((file for file in files if file.is_file()), None)


def _own_streams(folder: Path, options: ReadOptions) -> Iterator[Stream]:
    """Each `NAME.labels.csv` with its recording. A subfolder is a person."""
    files = sorted(file for file in folder.rglob("*") if file.is_file() and file.name[0] != ".")
    recordings = {
        file.with_suffix(""): file
        for ending in reversed(_RECORDING_ENDINGS)
        for file in files
        if file.suffix.lower() == ending
    }
    labelled = {file.with_name(m[1]) for file in files if (m := _LABEL_FILE.fullmatch(file.name))}
    bare = [
        f
        for base, f in recordings.items()
        if base not in labelled and not _LABEL_FILE.fullmatch(f.name)
    ]
    if labelled and bare:
        message = f"left out {len(bare)} files without a NAME.labels.csv, such as {bare[0]}"
        warnings.warn(message, InputWarning, stacklevel=2)
    for file in files:
        if named := _LABEL_FILE.fullmatch(file.name):
            if (base := file.with_name(named[1])) not in recordings:
                raise InputError(f"{file}: no recording named {named[1]} lies beside it")
            recording = read(recordings[base], options.tracker, options.fps, options.hand)
            spans = tuple(span for spans in read_spans(file).streams.values() for span in spans)
            for span in spans:
                if span.end < recording.times.min() or span.start > recording.times.max():
                    raise InputError(
                        f"{file}: {span.label} at {span.start:g} lies outside the recording, which "
                        f"runs from {recording.times.min():g} to {recording.times.max():g} s"
                    )
            name = base.relative_to(folder)
            yield Stream(
                name.as_posix(), recording, spans, name.parts[0] if name.parts[1:] else None
            )


def _open_contest(
    part: Path, split: Split, labels: str | Path | None, options: ReadOptions
) -> Dataset:
    files = list_files(part)
    numbered = {int(f.stem): f for f in files if f.stem.isdecimal() and f.suffix.lower() == ".txt"}
    if not numbered:
        raise InputError(
            f"{part}: found neither a contest's streams nor recordings with NAME.labels.csv"
        )
    split = _split_of(part, split)
    source, content = _label_file(part, files, split, labels)
    with naming(source):
        truth = parse_spans(content, str(source))
        if not truth.in_frames:
            raise InputError("expected a contest's lines, such as 1;ONE;10;50;")
        if missing := [number for number in sorted(numbered) if str(number) not in truth.streams]:
            raise InputError(f"has no line for stream {missing[0]} of {part}")
    streams, contest = [], None
    for number, file in sorted(numbered.items()):
        with naming(part / file):
            recording = parse_recording(files[file](), options)
        joint_count = recording.tracker.joint_count
        contest = CONTESTS["shrec21" if joint_count == 20 else "shrec22"]
        spans = contest.to_seconds(truth.streams[str(number)], recording.times)
        person = str((number - 1) // STREAMS_PER_PERSON + 1)
        streams.append(Stream(stream_name(file.name), recording, tuple(spans), person))
    assert contest is not None
    description = f"{contest.name} {split} set, {len(streams)} streams, labels from {source.name}"
    return Dataset(streams, description, contest)


def _label_file(
    part: Path, files: _Files, split: str, labels: str | Path | None
) -> tuple[Path, bytes]:
    if labels in (None, "revised"):
        if inside := [file for file in files if file.name.lower().startswith("annotations")]:
            file = min(inside, key=lambda file: "old" in file.name)
            return part / file, files[file]()
        # SHREC'22's organisers also publish the test labels on their own.
        path: Path | None = part.parent / f"{split}_annotations_fixed.txt"
    else:
        path = _contest_labels_near(part, split) if labels == "contest" else Path(labels or "")
    if path is None or (labels is None and not path.exists()):
        raise InputError(f"{part}: found no {labels or 'such'} labels; give a file with --labels")
    with naming(path):
        return path, read_bytes(path)


def list_files(path: Path) -> _Files:
    """The files in a folder or a zip archive, each with a way to read it."""
    if path.is_dir():
        return {
            PurePosixPath(file.relative_to(path).as_posix()): partial(read_bytes, file)
            for file in sorted(path.rglob("*"))
            if file.is_file()
        }
    path.stat()  # a missing file is not a damaged one
    with naming(path):
        try:
            with zipfile.ZipFile(path) as archive:
                members = [member for member in archive.infolist() if not member.is_dir()]
        except ZIP_ERRORS:
            raise InputError("not a folder or a whole zip archive") from None
        check_expansion(members)
    return {PurePosixPath(m.filename): partial(_read_member, path, m.filename) for m in members}


def _read_member(path: Path, name: str) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.read(name)
    except ZIP_ERRORS:
        raise InputError("damaged in the archive") from None
