"""Bytes from disk, and text from bytes."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from handcue.errors import InputError

MAX_FILE_BYTES = 2 * 2**30
MAX_VALUE_CHARS = _MAX_PIPED_BYTES = 256 * 2**20
"""Of one line or one JSON value, which has to be parsed whole."""
_BLOCK_CHARS = 4 * 2**20


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the file's name in front of any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def check_size(size: int, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        shown = f"{limit >> 30} GB" if limit >> 30 else f"{limit >> 20} MB"
        raise InputError(f"it is over the limit of {shown}")


def open_checked(path: str | Path) -> BinaryIO:
    check_size(Path(path).stat().st_size)
    file = Path(path).open("rb")  # noqa: SIM115
    if Path(path).is_file():
        return file
    with file:  # a pipe cannot be read twice, and its size is not known
        content = file.read(_MAX_PIPED_BYTES + 1)
    check_size(len(content), _MAX_PIPED_BYTES)
    return io.BytesIO(content)


def read_bytes(path: str | Path) -> bytes:
    with open_checked(path) as file:
        return file.read()


def peek(file: BinaryIO) -> bytes:
    start = file.read(8)
    file.seek(0)
    return start


def text_blocks(file: BinaryIO) -> Iterator[tuple[int, str]]:
    """Whole lines, a few megabytes at a time, each block with the number of its first line."""
    text, line, filled = (
        io.TextIOWrapper(file, json.detect_encoding(peek(file)), "surrogateescape", ""),
        1,
        False,
    )
    try:
        while block := text.read(_BLOCK_CHARS):
            block += text.readline(MAX_VALUE_CHARS)
            block.encode()  # fails at the first byte that was not text
            filled = filled or not block.isspace()
            if filled:
                yield line, block
            line += block.count("\n") or block.count("\r")
    except UnicodeError as error:
        line += block.count("\n", 0, error.start) if isinstance(error, UnicodeEncodeError) else 0
        raise InputError(
            f"line {line}: not Unicode text, nor another format that handcue reads"
        ) from None
    if not filled:
        raise InputError("the file is empty")


def decode(content: bytes) -> str:
    return "".join(block for _, block in text_blocks(io.BytesIO(content)))
