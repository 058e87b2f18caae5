"""Save a run's captions to disk as they are generated, so that an interrupted run can resume."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from safetensors.torch import save

from ..modeling import ImaginationModel
from ..scoring.aptness.judge import AptnessJudge
from ..selector import Caption
from ..settings import Settings
from ..version import __version__


def run_id(model: ImaginationModel, settings: Settings, *circumstances: object) -> str:
    """Return an id that two runs share only if they would write the same captions.

    `circumstances` are any other values that the caller needs to match, such as the device type.
    """
    described: tuple = __version__, circumstances, settings, model.precision, model.config.to_json_string()
    if isinstance(model.scorer, AptnessJudge):
        described += (model.scorer.search_with(settings.table).bank.digest,)
    return hashlib.sha256(ascii(described).encode() + save(model.own_weights())).hexdigest()[:16]


class Journal:
    """Each image's captions, in SQLite, so that commits are atomic and nothing accumulates in memory.

    The file is temporary and has no stable format: the caller names it after the `run_id`.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._database = sqlite3.connect(path, timeout=0)
            self._database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;"
                "CREATE TABLE IF NOT EXISTS pictures (file BLOB PRIMARY KEY, stamp TEXT, captions TEXT);"
                "COMMIT"
            )
        except sqlite3.Error as error:
            busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            raise OSError(f"{path}: {'the same command is already running' if busy else error}") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        """Close the journal, and delete it if the run finished without an error."""
        self._database.close()
        if error_type is None:
            self._path.unlink()

    def __len__(self) -> int:
        return self._database.execute("SELECT count(*) FROM pictures").fetchone()[0]

    def recall(self, file: str) -> list[Caption] | None:
        """Return the saved captions of `file`, or None if there are none or the file has changed since."""
        query = "SELECT captions FROM pictures WHERE file = ? AND stamp = ?"
        found = self._database.execute(query, (_key(file), _stamp(file))).fetchone()
        return json.loads(found[0]) if found else None

    def record(self, images: Iterable[tuple[str, list[Caption]]]) -> None:
        rows = [(_key(file), _stamp(file), json.dumps(captions)) for file, captions in images]
        try:
            with self._database:
                self._database.executemany("REPLACE INTO pictures VALUES (?, ?, ?)", rows)
        except sqlite3.Error as error:  # a full disk, say
            raise OSError(f"{self._path}: {error}") from error

    def forget(self, file: str) -> None:
        self._database.execute("DELETE FROM pictures WHERE file = ?", (_key(file),))

    def replay(self, files: Iterable[str]) -> Iterator[tuple[str, list[Caption]]]:
        """Yield each of `files` that was captioned, with its captions, even if it has since been moved."""
        for file in files:
            query = "SELECT captions FROM pictures WHERE file = ?"
            if found := self._database.execute(query, (_key(file),)).fetchone():
                yield file, json.loads(found[0])


def _key(file: str) -> bytes:
    return os.fsencode(Path(file).absolute())


def _stamp(file: str) -> str:
    try:
        status = Path(file).stat()
    except OSError:
        return "missing"
    return f"{status.st_size} {status.st_mtime_ns}"
