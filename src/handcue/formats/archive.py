"""NumPy's `.npz` archives, read without pickle and rewritten without touching the rest."""

import io
import json
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from lzma import LZMAError
from tokenize import TokenError
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from handcue.errors import InputError, check_version, without_absurd
from handcue.formats.text import check_size
from handcue.hand.skeleton import Floats

_ALWAYS_EXPANDED_BYTES, _MAX_EXPANSION = 256 * 2**20, 500
_PIECE_BYTES = 16 * 2**20
ZIP_MAGIC = b"PK\x03\x04"
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    LZMAError,
    EOFError,
    NotImplementedError,
    RuntimeError,
    OSError,
)
NPY_ERRORS = (ValueError, EOFError, MemoryError, SyntaxError, TokenError, TypeError, OverflowError)


@contextmanager
def damage_named() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*ZIP_ERRORS, *NPY_ERRORS, KeyError):
        raise InputError("not an archive, or a damaged one") from None


def check_expansion(members: list[zipfile.ZipInfo]) -> None:
    """A member is never read past the size that it declares, so those sizes can be trusted."""
    size, packed = (sum(getattr(m, key) for m in members) for key in ("file_size", "compress_size"))
    check_size(size)
    if size > max(_ALWAYS_EXPANDED_BYTES, _MAX_EXPANSION * packed):
        raise InputError(f"it expands {size // max(packed, 1)} times, which no recording does")


class Archive:
    def __init__(self, content: bytes | BinaryIO) -> None:
        with damage_named():
            self._zip = zipfile.ZipFile(
                io.BytesIO(content) if isinstance(content, bytes) else content
            )
        check_expansion(self._zip.infolist())
        self.members = set(self._zip.namelist())

    def __contains__(self, key: str) -> bool:
        return f"{key}.npy" in self.members

    def __getitem__(self, key: str) -> NDArray[Any]:
        if key not in self:
            raise InputError(f'the archive has no "{key}"')
        with damage_named(), self._zip.open(f"{key}.npy") as file:
            try:
                return np.lib.format.read_array(file, allow_pickle=False)
            except NPY_ERRORS:
                raise InputError(f'"{key}" is damaged, or holds Python objects') from None

    def numbers(self, key: str, *shape: int | None) -> Floats:
        """None in `shape` stands for any length."""
        array = self[key]
        array = array.reshape(()) if not shape and array.size == 1 else array
        fits = array.ndim == len(shape)
        fits = fits and all(
            want in (None, got) for want, got in zip(shape, array.shape, strict=True)
        )
        if not fits or array.dtype.kind not in "fiu":
            wanted = str(shape).replace("None", "any")
            raise InputError(
                f'"{key}" must be numbers in shape {wanted}, not {array.dtype} in {array.shape}'
            )
        array = without_absurd(array)
        return array if array.dtype in (np.float32, np.float64) else array.astype(np.float64)

    def header(self, key: str, kind: str, version: int) -> dict[str, Any]:
        """The JSON that marks one of handcue's own formats."""
        if key not in self:
            raise InputError(f"an archive, but not {kind} that handcue saved")
        with damage_named():
            about: dict[str, Any] = json.loads(str(self[key]))
            check_version(about["version"], version)
        return about

    def with_arrays(self, arrays: Mapping[str, ArrayLike]) -> Iterator[bytes]:
        """A copy, in pieces, with these members new or replaced. The others stay byte for byte."""
        with tempfile.SpooledTemporaryFile(_PIECE_BYTES) as content:
            pack_into(content, arrays)
            with damage_named(), zipfile.ZipFile(content, "a") as copy:
                for member in self._zip.infolist():
                    if member.filename.removesuffix(".npy") not in arrays:
                        copy.writestr(member.filename, self._zip.read(member), member.compress_type)
            content.seek(0)
            yield from iter(lambda: content.read(_PIECE_BYTES), b"")


def pack(arrays: Mapping[str, ArrayLike], compressed: bool = False) -> bytes:
    pack_into(content := io.BytesIO(), arrays, compressed)
    return content.getvalue()


def pack_joined(file: IO[bytes], members: Mapping[str, Sequence[NDArray[Any]]]) -> None:
    """Each member is its arrays end to end. They are never joined in memory, which is slower."""
    check_size(sum(sum(part.nbytes for part in parts) + 128 for parts in members.values()))
    with zipfile.ZipFile(file, "w") as archive:
        for key, parts in members.items():
            dtype = np.result_type(*{part.dtype for part in parts})
            shape = (sum(map(len, parts)), *parts[0].shape[1:]) if parts[0].ndim else ()
            about = {"descr": np.lib.format.dtype_to_descr(dtype), "fortran_order": False}
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array_header_1_0(member, about | {"shape": shape})
                for part in parts:
                    member.write(np.ascontiguousarray(part, dtype).tobytes())


def pack_into(file: IO[bytes], arrays: Mapping[str, ArrayLike], compressed: bool = False) -> None:
    check_size(sum(np.asarray(a).nbytes + 128 for a in arrays.values()))  # or it would not open
    (np.savez_compressed if compressed else np.savez)(file, allow_pickle=False, **arrays)
