"""Bytes from disk, and text from bytes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from handcue.errors import InputError

MAX_FILE_BYTES = 2 * 2**30


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the file's name in front of any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{size / 2**30:.1f} GB is over the limit of {MAX_FILE_BYTES >> 30} GB")


def read_bytes(path: str | Path) -> bytes:
    path = Path(path)
    check_size(path.stat().st_size)
    return path.read_bytes()


def decode(content: bytes) -> str:
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line}: not Unicode text, nor another format that handcue reads"
        ) from None
    if not text or text.isspace():
        raise InputError("the file is empty")
    return text
