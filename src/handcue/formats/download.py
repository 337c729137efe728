"""Fetching the contests' data, and other files, into a cache."""

import hashlib
import io
import os
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path

from handcue.errors import InputError, InputWarning
from handcue.formats.archive import check_expansion, damage_named
from handcue.formats.atomic import write_atomically
from handcue.formats.labels.contests import Contest
from handcue.formats.text import check_size, error_context

_TIMEOUT_S = 60
Report = Callable[[str, int, int | None], None]
"""Is told a file's name, the bytes so far and, if known, the total."""


def cache_folder(name: str) -> Path:
    import platformdirs

    return Path(os.environ.get("HANDCUE_CACHE") or platformdirs.user_cache_dir("handcue")) / name


def download(contest: Contest, folder: Path, site: str | None, report: Report) -> None:
    """Fetch the files that `folder` lacks."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in contest.files:
        if not (folder / name).exists():
            url = f"{(site or contest.site).rstrip('/')}/{name}"
            try:
                fetch(url, folder / name, report)
            except InputError as error:
                if name.endswith(".zip"):
                    raise
                warnings.warn(f"{error}; going on without these labels", InputWarning, stacklevel=2)


def fetch(
    url: str, path: Path, report: Report = lambda *_: None, sha256: str | None = None
) -> None:
    """The file appears only once it is whole, and matches `sha256` or its own checksums."""
    with error_context(url):
        content = _content(url, path.name, report)
        if sha256:
            check_sha256(content, sha256)
        elif path.suffix == ".zip":
            with damage_named(), zipfile.ZipFile(io.BytesIO(content)) as archive:
                check_expansion(archive.infolist())
                if member := archive.testzip():
                    raise InputError(f"{member} in it fails its checksum")
        write_atomically(path, content)


def check_sha256(content: bytes, expected: str) -> None:
    if hashlib.sha256(content).hexdigest() != expected:
        raise InputError("its checksum is not that of the published file")


def _content(url: str, name: str, report: Report) -> bytes:
    import http.client  # these are slow to import, and few commands need them
    import ssl
    import urllib.request

    import truststore

    # The system's root certificates, since python.org's build for the Mac comes with none.
    content, trusted = io.BytesIO(), truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_S, context=trusted) as response:
            total = int(response.headers.get("Content-Length", 0)) or None
            while block := response.read(2**18):
                content.write(block)
                check_size(total or content.tell())
                report(name, content.tell(), total)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(f"the download failed: {error}") from None
    if total and content.tell() != total:
        raise InputError(f"the download stopped after {content.tell()} of {total} bytes")
    is_page = content.getbuffer()[:200].tobytes().lstrip().startswith(b"<")
    if is_page or (name.endswith((".zip", ".task")) and not zipfile.is_zipfile(content)):
        raise InputError("the server sent something other than the data")
    return content.getvalue()
