"""The files of a folder or a zip archive, alike."""

import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath

from handcue.errors import InputError
from handcue.formats.archive import ZIP_ERRORS, check_expansion
from handcue.formats.text import error_context, read_bytes

Files = dict[PurePosixPath, Callable[[], bytes]]


def list_files(path: Path) -> Files:
    """The files in a folder or a zip archive, each with a way to read it."""
    if path.is_dir():
        return {
            PurePosixPath(file.relative_to(path).as_posix()): partial(read_bytes, file)
            for file in sorted(path.rglob("*"))
            if file.is_file()
        }
    path.stat()  # a missing file is not a damaged one
    with error_context(path):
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
