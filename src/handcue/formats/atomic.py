"""Writing a file so that an interruption leaves the old one whole, and writers take turns."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def locked(path: str | Path) -> Iterator[None]:
    """Wait for other processes that are changing this file. The system frees a dead one's lock."""
    from filelock import FileLock  # slow to import

    target = Path(path).resolve()
    with FileLock(target.with_name(f".{target.name}.lock")):
        yield


def write_atomically(path: str | Path, content: bytes | Iterable[bytes]) -> None:
    with replacing(path) as file:
        file.writelines([content] if isinstance(content, bytes) else content)


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only if the block ends well."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        with target.open("wb") as file:  # a device or a pipe must not be replaced
            yield file
        return
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
