"""Choose the columns of a table that hold its captions, its image names and its splits."""

import re
from collections.abc import Iterable
from enum import Enum
from itertools import chain
from typing import Any, NamedTuple

from ...storage.delimited import column_key
from ...storage.tables import IMAGE_COLUMN, MissingColumnError
from .cells import is_image_file, is_sentence, most, sample_of
from .table import Record, Table

_EITHER = ("caption", "captions", "text", "description", "utterance", "comment", "sentence", "sentences")
_MACHINE = (
    "generated_text", "generated_caption", "prediction", "predicted_caption", "hypothesis",
    "generated_captions", "predictions", "predicted_captions", "hypotheses", "pred", "preds",
)  # fmt: skip
_HUMAN = ("references", "reference", "ground_truth", "reference_captions", "ground_truths", "refs", "gts")
# These often mean something else, so each counts only if no other column has sentences.
_IF_ALONE = ("title", "raw", "txt", "texts", "alt", "alt_text", "output", "outputs", "answer", "response")
STYLES: tuple[str, ...] = ("literal", "imaginative")  # the columns of `imagine caption`
CAPTION_NAMES = frozenset((*_EITHER, *_MACHINE, *_HUMAN, *_IF_ALONE))
_NUMBERED = re.compile(r"(caption|reference|ref|sentence|text|description|comment)_?\d+")

_IMAGE = ("cocoid", "imageid", "img_id", *IMAGE_COLUMN, "imagefiles")
IMAGE_NAMES = (*_IMAGE, *(f"{name}s" for name in _IMAGE))
# If another column names the image, these number the caption or the row.
LAST_RESORTS = ("imgid", "id", "ids", "key", "keys", "uid", "index")


class Use(Enum):
    """What the captions are for, which decides the usual names of their column, best first."""

    SYSTEM = ("a system's captions", (*_MACHINE, *_EITHER))
    REFERENCES = ("references", (*_HUMAN, *_EITHER, *_MACHINE))
    TRAINING = ("training captions", (*_HUMAN, *_EITHER, *_MACHINE))
    DATASET = ("a dataset", (*_EITHER[:4], "generated_text", *_EITHER[4:], *_HUMAN, *_MACHINE))
    CONVERSION = ("another format", (*_MACHINE, *_EITHER, *_HUMAN))


class Wanted(NamedTuple):
    use: Use = Use.SYSTEM
    column: str | None = None
    id_column: str | None = None

    @property
    def caption_keys(self) -> tuple[str, ...]:
        return (column_key(self.column),) if self.column else self.use.value[1]

    @property
    def image_keys(self) -> tuple[str, ...]:
        return (*([column_key(self.id_column)] if self.id_column else []), *IMAGE_NAMES)

    def names_captions(self, name: str) -> bool:
        """Whether a column of this name could be the one wanted."""
        key = column_key(name)
        return key in self.caption_keys or (not self.column and (key in _IF_ALONE or _is_numbered(key)))


class Column(NamedTuple):
    name: str
    spellings: tuple[str, ...]  # the rows of a JSON file need not agree on "Caption" or "caption"

    def of(self, record: Record, absent: Any = None) -> Any:
        for spelling in self.spellings:
            if spelling in record.cells:
                return record.cells[spelling]
        return absent


class Columns:
    """A table's columns by `column_key`, and the choice among them."""

    def __init__(self, table: Table, wanted: Wanted) -> None:
        self._table = table
        self._wanted = wanted._replace(column=None) if table.is_asked_for else wanted
        spellings: dict[str, list[str]] = {}
        for name in dict.fromkeys(chain.from_iterable(record.cells for record in table.records)):
            spellings.setdefault(column_key(name), []).append(name)
        self._by_key = {key: Column(names[0].strip(), tuple(names)) for key, names in spellings.items()}

    @property
    def names(self) -> list[str]:
        return [column.name for column in self._by_key.values()]

    def get(self, key: str) -> Column | None:
        column = self._by_key.get(key)
        if column and len(column.spellings) > 1:
            for record in self._table.records:
                if sum(spelling in record.cells for spelling in column.spellings) > 1:
                    raise ValueError(f"{self._table.path}: two columns are named {key}.")
        return column

    def captions(self) -> list[Column]:
        wanted, stated = self._wanted, self._table.caption_column
        keys = [column_key(stated)] if stated and not wanted.column else wanted.caption_keys
        present = [key for key in keys if key in self._by_key]
        # A column of numbers called "prediction" is no rival to one of text called "caption".
        chosen = [key for key in present if not self._holds_numbers(key)][:1] or present[:1]
        if not chosen and not wanted.column:
            if wanted.use != Use.SYSTEM:  # where several columns would be several systems
                chosen = list(filter(_is_numbered, self._by_key))
            if not chosen and wanted.use in (Use.DATASET, Use.CONVERSION):
                chosen = [key for key in STYLES if key in self.of_sentences()][:1]
            if not chosen and len(alone := self.of_sentences()) == 1 and alone[0] in _IF_ALONE:
                chosen = alone
        if not chosen:
            raise MissingColumnError(self._lacks(column_key(wanted.column or "caption")))
        return self._all(chosen)

    def images(self) -> list[Column]:
        """Return every column that names the image, since another file may match any of them."""
        id_column = self._wanted.id_column
        if id_column and (chosen := self._all([column_key(id_column)])):
            return chosen
        keys = [key for key in IMAGE_NAMES if key in self._by_key]
        if "imgid" in self._by_key and "cocoid" not in keys:  # results on Karpathy's Flickr splits use it
            keys.append("imgid")
        files = [key for key in self._by_key if most(map(is_image_file, self._sample(key)))]
        last_resort = [key for key in LAST_RESORTS if key in self._by_key][:1]
        if not any(key in files for key in keys):
            # A shard's key goes with its URL, as the name of the downloaded file. An id may number the row.
            keys += files[:1] if keys or "key" not in last_resort else ["key", *files[:1]]
        if id_column and not (keys or last_resort):
            raise ValueError(self._lacks(id_column))
        return self._all(keys or last_resort)

    def of_sentences(self) -> list[str]:
        """Return the keys of the columns that mostly hold sentences."""
        named = (key for key in self._by_key if key not in self._wanted.image_keys)
        return [key for key in named if most(map(is_sentence, self._sample(key)))]

    def rivals(self, chosen: Iterable[Column]) -> list[str]:
        """Return the names of the other columns that could have been meant."""
        known = (*CAPTION_NAMES, *STYLES)
        named = (key for key in self._by_key if key in known and not self._holds_numbers(key))
        keys, taken = {*self.of_sentences(), *named}, {column.name for column in chosen}
        return [
            column.name for key, column in self._by_key.items() if key in keys and column.name not in taken
        ]

    def _all(self, keys: Iterable[str]) -> list[Column]:
        return list(filter(None, map(self.get, keys)))

    def _sample(self, key: str) -> list[Any]:
        # Only the first rows, or a file of many sparse columns would take quadratic time.
        return sample_of(map(self._by_key[key].of, self._table.records[:200]))

    def _holds_numbers(self, key: str) -> bool:
        return most(str(cell).lstrip("-").replace(".", "", 1).isdigit() for cell in self._sample(key))

    def _lacks(self, name: str) -> str:
        found = ", ".join(self.names)
        return f"{self._table.path}: no column named {name}. Found: {' '.join(found.split()):.200}"


def _is_numbered(key: str) -> bool:
    return bool(_NUMBERED.fullmatch(key))
