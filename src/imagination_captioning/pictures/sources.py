"""Turn each way to give an encoded image into a binary file: a path, a URL, bytes, base64 or an open file."""

import base64
import binascii
import errno
import io
import os
import re
import stat
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from .http_client import httpx

MAX_DOWNLOAD_BYTES = 2**30
DEFAULT_TIMEOUT = 30  # seconds

_BASE64 = re.compile(r"[A-Za-z0-9+/\r\n]{32,}+[=\r\n]*")  # no image is shorter, and many a file name is


def open_source(source: Any, timeout: float) -> AbstractContextManager[IO[bytes]]:
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    if isinstance(source, str) and source[:8].lower().startswith(("http://", "https://")):
        return _download(source, timeout)
    if is_base64(source):
        return io.BytesIO(_decoded(source.rpartition(",")[2]))
    if isinstance(source, str | os.PathLike):
        return open_regular_file(find_file(Path(source).expanduser()))
    if isinstance(source, io.TextIOBase):
        raise TypeError('it is open as text. Open it with "rb"')
    if hasattr(source, "read"):
        return nullcontext(source)  # its owner closes it
    raise TypeError("expected a path, a URL, bytes, base64, an open file, a PIL image or an array")


def is_base64(source: object) -> bool:
    """Whether `source` is a `data:` URL or bare base64, and not also the name of a file."""
    if not isinstance(source, str):
        return False
    return bool(source.startswith("data:") or _BASE64.fullmatch(source)) and not os.path.lexists(source)


def open_regular_file(path: Path) -> io.BufferedReader:
    """Open a file to read. A FIFO would block for ever, and a device may never end, so both are refused."""
    mode = path.stat().st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):  # `open` has its own error for a folder
        raise OSError(errno.EINVAL, "a pipe or a device, not a regular file", str(path))
    return path.open("rb")


def find_file(path: Path) -> Path:
    """Return `path` as it is spelt on disk: macOS stores "é" as two characters, most systems as one."""
    if path.exists() or str(path).isascii():
        return path
    folder = find_file(path.parent)
    spellings = (folder / unicodedata.normalize(form, path.name) for form in ("NFC", "NFD"))
    return next(filter(Path.exists, spellings), folder / path.name)


def _decoded(text: str) -> bytes:
    try:
        return base64.b64decode(text + "==")  # some encoders leave the padding off
    except binascii.Error:
        return b""  # which is refused like any other bytes that are no image


@contextmanager
def _download(url: str, timeout: float) -> Iterator[IO[bytes]]:
    with (
        tempfile.TemporaryFile() as file,
        httpx.stream("GET", url, follow_redirects=True, timeout=timeout) as response,
    ):
        if response.is_error:
            raise OSError(f"the server answered {response.status_code} {response.reason_phrase}")
        for chunk in response.iter_bytes(2**20):
            file.write(chunk)
            if file.tell() > MAX_DOWNLOAD_BYTES:
                raise OSError(f"the download is over the limit of {MAX_DOWNLOAD_BYTES:,} bytes")
        yield file
