"""Save a run's captions to disk as they are generated, so that an interrupted run can resume."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

from safetensors.torch import save

from ..modeling import ImaginationModel
from ..scoring.aptness.judge import AptnessJudge
from ..selector import Caption
from ..settings import Settings
from ..version import __version__

_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS images (file BLOB PRIMARY KEY, stamp TEXT, captions TEXT);
CREATE TABLE IF NOT EXISTS outputs (digest TEXT PRIMARY KEY);
COMMIT;
"""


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
        self.path = path
        self.is_finished = False
        with self._explained():
            self._database = sqlite3.connect(path, timeout=0)
            try:
                self._database.executescript(_SCHEMA)
            except sqlite3.Error:
                self._database.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Close the journal, and delete it if the run is finished or it has nothing to go on from."""
        with closing(self._database):
            is_needed = not self.is_finished and len(self) > 0
        if not is_needed:
            self.path.unlink(missing_ok=True)

    def __len__(self) -> int:
        """The number of images that have captions."""
        return self._first("SELECT count(captions) FROM images")

    def expect(self, files: Iterable[str]) -> None:
        """Note the images that the run has found, so that a later run can tell if any have gone."""
        self._change("INSERT OR IGNORE INTO images (file) VALUES (?)", ((_key(file),) for file in files))

    def in_other_folders(self, files: Iterable[str]) -> list[str]:
        """Return the noted images whose folder holds none of `files`.

        One image that has gone was probably deleted, but a whole folder may be on a drive that is away.
        """
        folders = {_folder(_key(file)) for file in files}
        with self._explained():
            rows = self._database.execute("SELECT file FROM images")
            return [os.fsdecode(key) for (key,) in rows if _folder(key) not in folders]

    def recall(self, file: str, stamp: str | None) -> list[Caption] | None:
        """Return the saved captions of `file`, or None if there are none or its `stamp` has changed since."""
        return self._captions("SELECT captions FROM images WHERE file = ? AND stamp = ?", _key(file), stamp)

    def record(self, images: Iterable[tuple[str, str | None, list[Caption]]]) -> None:
        """Save each file's captions, with the stamp that it had before it was opened."""
        rows = [(_key(file), stamp, json.dumps(captions)) for file, stamp, captions in images]
        self._change("REPLACE INTO images VALUES (?, ?, ?)", rows)

    def forget(self, file: str) -> None:
        self._change("DELETE FROM images WHERE file = ?", [(_key(file),)])

    def replay(self, files: Iterable[str]) -> Iterator[tuple[str, list[Caption]]]:
        """Yield each of `files` that was captioned, with its captions, even if it has since been moved."""
        for file in files:
            if captions := self._captions("SELECT captions FROM images WHERE file = ?", _key(file)):
                yield file, captions

    def note_output(self, output: Path) -> None:
        """Note that this run wrote `output`, which it may therefore complete later."""
        self._change("REPLACE INTO outputs VALUES (?)", [(_digest(output),)])

    def wrote(self, output: Path) -> bool:
        """Whether `output` is still, byte for byte, as this run wrote it."""
        return bool(self._first("SELECT 1 FROM outputs WHERE digest = ?", _digest(output)))

    def _captions(self, query: str, *values: object) -> list[Caption] | None:
        with self._explained():
            return json.loads(self._first(query, *values) or "null")

    def _first(self, query: str, *values: object) -> Any:
        with self._explained():
            row = self._database.execute(query, values).fetchone()
        return row and row[0]

    def _change(self, statement: str, rows: Iterable[tuple[object, ...]]) -> None:
        with self._explained(), self._database:
            self._database.executemany(statement, rows)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, json.JSONDecodeError) as error:
            name = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")  # else a cell is not JSON, or UTF-8
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                cause = "the journal is damaged. Delete it, and the run starts from the beginning."
            elif name == "SQLITE_BUSY":
                cause = "the same command is already running."
            else:
                cause = f"{error}. Check that its disk is there and has room, and repeat the command."
            raise OSError(f"{self.path}: {cause}") from error


def stamp_of(file: str) -> str | None:
    """Return a text that changes when the file does, or None if the file is not there."""
    try:
        status = Path(file).stat()
    except OSError:
        return None
    return f"{status.st_size} {status.st_mtime_ns}"


def _key(file: str) -> bytes:
    return os.fsencode(os.path.abspath(file))  # noqa: PTH100


def _folder(key: bytes) -> bytes:
    return os.path.dirname(key)  # noqa: PTH120


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
