"""Write files atomically, so that neither a reader nor a killed run ever finds a partial file."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a temporary path next to `target`. It replaces `target` if the block ends without an error."""
    # Not tempfile: its files are private to their owner, and an output should follow the umask.
    scratch = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
