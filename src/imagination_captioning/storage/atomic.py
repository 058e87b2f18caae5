"""Write files atomically, so that neither a reader nor a killed run ever finds a partial file."""

import os
import re
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock  # torch depends on it

_LEFTOVER = re.compile(r"\.[0-9a-f]{16}\.(tmp|lock)")


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a temporary path next to `target`. It replaces `target` if the block ends without an error.

    A symlink is written through, and a file that is replaced keeps its mode.
    """
    with _naming(target):
        real = real_path(target)
        old = _status(real)
        real.parent.stat()  # FileLock would make a folder that has gone, such as one on a dropped drive
    _remove_leftovers(real.parent)
    with _held(_scratch_in(real.parent)) as scratch:
        if old:
            scratch.touch(0o600)  # a private file's new content is never readable by others
        yield scratch
        if old:
            with suppress(OSError):  # FAT and many network mounts have no modes, and only root may chown
                shutil.copymode(real, scratch)
                if sys.platform != "win32":
                    os.chown(scratch, old.st_uid, old.st_gid)
        scratch.replace(real)


def check_writable(target: Path) -> None:
    """Raise an OSError unless `atomic_path` can write `target`, once its missing folders have been made."""
    with _naming(target):
        _status(target)
        folders = [real_path(target).parent] if target.is_symlink() else target.absolute().parents
        # Only trying tells: permissions say nothing of root, a read-only mount or a network share.
        probe = _scratch_in(next(filter(os.path.lexists, folders), folders[0]))
        probe.touch()
        probe.unlink(missing_ok=True)


def real_path(target: Path) -> Path:
    """Follow symlinks. Unlike `Path.resolve`, this leaves a loop of them to fail later, as an OSError."""
    return Path(os.path.realpath(target))


def _status(target: Path) -> os.stat_result | None:
    try:
        status = target.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise OSError("not a regular file")
    return status


@contextmanager
def _naming(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise type(error)(f"{target}: cannot be written ({error.strerror or error}).") from error


def _scratch_in(folder: Path) -> Path:
    # Not tempfile: its files are private to their owner, and an output should follow the umask.
    return folder / f".{secrets.token_hex(8)}.tmp"


@contextmanager
def _held(scratch: Path, blocking: bool = True) -> Iterator[Path]:
    """Mark `scratch` as in use, and remove it afterwards. The system releases a killed process's lock."""
    lock = scratch.with_suffix(".lock")
    with FileLock(lock, blocking=blocking):
        try:
            yield scratch
        finally:
            scratch.unlink(missing_ok=True)
            with suppress(OSError):  # on Windows, FileLock removes it on release
                lock.unlink()


@cache  # once per folder and process, or writing a million files would list the folder a million times
def _remove_leftovers(folder: Path) -> None:
    """Remove the temporary files of killed processes."""
    with suppress(OSError), os.scandir(folder) as entries:
        for name in [entry.name for entry in entries if _LEFTOVER.fullmatch(entry.name)]:
            # A live writer's lock raises a TimeoutError, and another user's file a PermissionError.
            with suppress(OSError), _held((folder / name).with_suffix(".tmp"), blocking=False):
                pass
