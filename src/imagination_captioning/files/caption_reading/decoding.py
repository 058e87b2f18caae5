"""Turn a file's bytes into text."""

import math
from pathlib import Path

import charset_normalizer
import filetype

from .limits import check_size
from .table import NotCaptionsError

_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
_MOST_CHAOS = 0.2  # charset-normalizer's own bar for text that was decoded rightly


def read_text(path: Path) -> tuple[str, str]:
    """Return a file's text, and the name of its encoding."""
    check_size(path, size=path.stat().st_size)
    data = bytearray()
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            data += chunk
            check_size(path, size=len(data))  # a pipe has no size to check first
    return decoded(data, path)


def decoded(data: bytes | bytearray, path: Path) -> tuple[str, str]:
    matches = charset_normalizer.from_bytes(data, cp_isolation=list(_ENCODINGS), threshold=math.inf)
    # Not `best()`, which takes valid UTF-8 with a few symbols in it for Windows-1252.
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None or "\0" in str(match) or (match.encoding == "cp1252" and match.chaos > _MOST_CHAOS):
        raise _not_text(data, path)
    return str(match), _ENCODINGS[match.encoding]


def _not_text(data: bytes | bytearray, path: Path) -> ValueError:
    if (kind := filetype.guess(data)) is None:
        advice = "If it is text, save it again as UTF-8."
        return NotCaptionsError(path, "binary data, or text in an unusual encoding", advice)
    name, medium = kind.extension.upper(), kind.mime.partition("/")[0]
    if kind.extension in ("zip", "gz", "bz2", "xz", "zst", "7z", "rar"):
        return NotCaptionsError(path, f"a {name} archive", "Unpack it first.")
    if kind.extension in ("xls", "ods"):
        return ValueError(f"{path}: an {name} workbook, which cannot be read. Save it as .xlsx or .csv.")
    nouns = {"image": "a picture", "video": "a video", "audio": "a sound"}
    return NotCaptionsError(path, f"{nouns.get(medium, 'a binary file')} ({name})")
