"""Report what a library raises on a damaged file as one line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .limits import LimitError


@contextmanager
def reading_as(kind: str, path: Path) -> Iterator[None]:
    try:
        yield
    except (LimitError, MemoryError, PermissionError):
        raise
    except Exception as error:  # anything from KeyError to zlib.error
        cause = " ".join(str(error).split()) or type(error).__name__
        raise ValueError(f"{path}: {kind} that is damaged or cut off ({cause:.200}).") from None
