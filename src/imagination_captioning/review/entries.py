"""One image's candidates and its owner's choice, and the file in which they are saved."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..decoders.candidates import ScoredSimile
from ..files.caption_writers import with_model
from ..selector import Caption
from .lines import caption_of

FORMAT_VERSION = 1

_SCHEMA = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE IF NOT EXISTS entries (name BLOB PRIMARY KEY, entry TEXT NOT NULL);
"""


@dataclass
class Entry:
    literal: str
    line: str  # the simile to publish, or "" for none
    offers: list[ScoredSimile]  # those on show
    confidence: float  # the score of the model's first simile
    model: str
    is_reviewed: bool = False
    subject: str = ""
    topic: str = ""
    passed: list[ScoredSimile] = field(default_factory=list)  # those that were on show before

    @property
    def offer_taken(self) -> ScoredSimile | None:
        return next((each for each in (*self.offers, *self.passed) if each.text == self.line), None)

    def as_caption(self) -> Caption:
        """A simile that was not taken is left out, so that nothing is trained on it."""
        _, score, reason = self.offer_taken or (None, None, None)
        caption = caption_of(
            self.line or self.literal, self.literal or None, self.line or None, score, reason
        )
        return with_model(caption, self.model)


class SavedEntries:
    """Entries by image name, in SQLite, so that each choice is on disk at once."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        with self._guarded():
            self._database = sqlite3.connect(path, timeout=0, check_same_thread=False, isolation_level=None)
            self._database.execute("PRAGMA locking_mode = EXCLUSIVE")
            if self._database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise ValueError(f"{path}: from a later release. Upgrade imagination-captioning.")
            self._database.executescript(_SCHEMA)

    def __getitem__(self, name: str) -> Entry:
        with self._guarded():
            query = "SELECT entry FROM entries WHERE name = ?"
            stored: dict[str, Any] = json.loads(
                self._database.execute(query, [os.fsencode(name)]).fetchone()[0]
            )
        for key in ("offers", "passed"):
            stored[key] = [ScoredSimile(*each) for each in stored[key]]
        return Entry(**stored)

    def __setitem__(self, name: str, entry: Entry) -> None:
        with self._guarded():
            self._database.execute(
                "REPLACE INTO entries VALUES (?, ?)", [os.fsencode(name), json.dumps(asdict(entry))]
            )

    def standings(self) -> dict[str, tuple[float, bool]]:
        """Return each saved image's confidence, and whether it is reviewed."""
        fields = "name, json_extract(entry, '$.confidence'), json_extract(entry, '$.is_reviewed')"
        with self._guarded():
            rows = self._database.execute(f"SELECT {fields} FROM entries")
            return {os.fsdecode(name): (confidence, bool(reviewed)) for name, confidence, reviewed in rows}

    def close(self) -> None:
        with self._guarded():
            self._database.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            is_busy = getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY"
            cause = (
                "this review is already open" if is_busy else f"the review cannot be read or saved ({error})"
            )
            raise OSError(f"{self._path}: {cause}.") from error
