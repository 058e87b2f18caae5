"""Write a file so that a reader, or a kill, never meets half of it."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Give a scratch path beside `target`, which replaces `target` when the block ends without an error."""
    # Not tempfile: its files are private to their owner, and an output should follow the umask.
    scratch = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
