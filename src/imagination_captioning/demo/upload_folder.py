"""This process's folder of uploads. It goes when the app stops or, after a crash, when the next starts."""

import atexit
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from gradio.utils import get_upload_folder

_PREFIX = "imagine-uploads-"
_held: dict[Path, FileLock] = {}  # the system releases a dead process's locks


def use_own_upload_folder() -> None:
    """Call this before an app is built, since each of Gradio's components notes the folder."""
    if (parent := Path(get_upload_folder())) in _held:
        return
    parent.mkdir(parents=True, exist_ok=True)
    for lock in parent.glob(f"{_PREFIX}*.lock"):
        with suppress(OSError), FileLock(lock, blocking=False):  # a running app's lock raises a TimeoutError
            _delete(lock.with_suffix(""))
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent)).resolve()
    _held[folder] = FileLock(folder.with_suffix(".lock"), thread_local=False)
    _held[folder].acquire()
    os.environ["GRADIO_TEMP_DIR"] = str(folder)
    atexit.register(_delete, folder)


def delete_uploads() -> None:
    for folder in _held:
        for entry in folder.glob("*"):
            shutil.rmtree(entry, ignore_errors=True)


def _delete(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        folder.with_suffix(".lock").unlink()
