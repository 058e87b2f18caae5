"""Find the captions in JSON by its shape: rows, columns, a mapping from images, or a wrapper around those."""

import io
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice, starmap
from pathlib import Path
from typing import Any

from ...storage.delimited import column_key
from ...storage.tables import JSON_LINES_SUFFIXES
from ...storage.text_files import parse_json
from ..split_names import split_named
from .cells import is_id, is_image_file, is_sentence, most, sample_of
from .columns import CAPTION_NAMES, LAST_RESORTS, Wanted
from .grids import grid_table, headed_table
from .limits import check_size
from .nested_records import drop_rejected, flatten, join_images
from .parts import choose_part
from .table import NotCaptionsError, Record, Table

_DEEPEST_WRAPPER = 3


def json_table(text: str, path: Path, wanted: Wanted) -> Table:
    shapes = _Shapes(path, wanted)
    if _has_json_lines(text, path):
        check_size(path, rows=text.count("\n") - 1)
        lines = [(number, line) for number, line in enumerate(io.StringIO(text), 1) if not line.isspace()]
        entries = ((number, parse_json(line.rstrip(), path, number)) for number, line in lines)
        return shapes.rows(entries, "JSON Lines", "line")
    content = parse_json(text, path)
    if isinstance(content, dict) and "model_type" in content and not shapes.may_hold_captions(content):
        raise NotCaptionsError(path, "a model's configuration")
    if table := shapes.read(content):
        return table
    if not isinstance(content, dict):
        raise ValueError(f"{path}: expected a list of captions, not {content!r:.40}.")
    raise NotCaptionsError(path, f"settings or other data, with the keys {list(islice(content, 6))!s:.150}")


def _has_json_lines(text: str, path: Path) -> bool:
    first, _, rest = text.strip().partition("\n")
    if not rest:  # one line is one record, unless it is a list that was saved under the wrong name
        return path.suffix.lower() in JSON_LINES_SUFFIXES and first.startswith("{") and "[{" not in first
    with suppress(ValueError):
        parse_json(first, path)
        return True
    return False


class _Shapes:
    def __init__(self, path: Path, wanted: Wanted) -> None:
        self._path, self._wanted = path, wanted

    def read(self, content: Any, depth: int = 0) -> Table | None:
        """Return the table that `content` is or holds, or None if it has none."""
        if isinstance(content, list):
            return self.rows(enumerate(content, 1), "a JSON list", "entry")
        if not isinstance(content, dict) or depth > _DEEPEST_WRAPPER:
            return None
        if isinstance(content.get("columns"), list) and _is_list_of(list, content.get("data")):
            names = [str(name) for name in content["columns"]]
            return headed_table(names, enumerate(content["data"], 1), self._path, "JSON by rows", "entry")
        if self._is_one_record(content):
            return self.rows([(1, content)], "a JSON object", "entry")
        parts = {name: part for name, part in content.items() if isinstance(part, list | dict) and part}
        if lists := {name: part for name, part in parts.items() if self._lists_images(name, part)}:
            return self._unwrapped(lists, content, depth)
        if table := self._by_columns(parts) or self._by_image(content, is_wrapped=depth > 0):
            return table
        return self._unwrapped(parts, content, depth)

    def rows(self, entries: Iterable[tuple[int, Any]], format: str, unit: str) -> Table:
        listed = list(entries)
        check_size(self._path, rows=len(listed))
        if _is_list_of(list, [entry for _, entry in listed]) and self._is_a_grid(listed[0][1]):
            return grid_table(listed, self._path, format, self._wanted, unit)
        return self._table(format, [Record(f"{unit} {number}", _cells(entry)) for number, entry in listed])

    def may_hold_captions(self, content: dict[str, Any]) -> bool:
        return self._has_captions(content) or any(starmap(self._lists_images, content.items()))

    def _has_captions(self, names: Iterable[str]) -> bool:
        return any(self._wanted.names_captions(name) or column_key(name) in CAPTION_NAMES for name in names)

    def _table(self, format: str, records: list[Record]) -> Table:
        table = Table(self._path, format, records)
        flatten(table, self._wanted)
        return table

    def _is_a_grid(self, first_row: list[Any]) -> bool:
        """Tell rows of cells, or their header, from each image's list of captions."""
        is_header = self._has_captions(name for name in first_row if isinstance(name, str))
        return len(first_row) > 1 and (is_header or is_id(first_row[0]))

    def _image_in(self, record: dict[str, Any]) -> Any:
        cells = (cell for name, cell in record.items() if column_key(name) in self._wanted.image_keys)
        return next((cell for cell in cells if isinstance(cell, str | int | float)), None)

    def _is_one_record(self, content: dict[str, Any]) -> bool:
        if not self._has_captions(content):
            return False
        image = self._image_in(content)
        # A package's "description" is no caption, so a record with more keys must name its image.
        if image is None:
            return len(content) == 1 and _is_list_of(str, [*content.values()])
        # Beside a list of images, a "path" is the run's or the dataset's.
        is_an_image = not isinstance(image, str) or is_image_file(image)
        return is_an_image or not any(starmap(self._lists_images, content.items()))

    def _lists_images(self, name: str, part: Any) -> bool:
        """Whether `part` is a list of records about images, rather than the captions of the image `name`."""
        if not _is_list_of(dict, part) or is_image_file(name):
            return False
        return str(self._image_in(part[0])) not in ("None", name)

    def _unwrapped(self, parts: dict[str, Any], wrapper: dict[str, Any], depth: int) -> Table | None:
        tables = {name: table for name, part in parts.items() if (table := self.read(part, depth + 1))}
        # Any list reads as a table, so among settings it counts only if it has sentences or names images.
        tables = {name: table for name, table in tables.items() if self._is_about_images(table)}
        if not tables:
            return None
        table = choose_part(tables, self._wanted, "list")
        if "categories" in wrapper and not self._has_captions(table.records[0].cells):
            raise NotCaptionsError(self._path, "annotations of objects")
        if isinstance(wrapper.get("images"), list):
            join_images(table, wrapper["images"])
        if "annotations" in tables:
            drop_rejected(table)
        return table

    def _is_about_images(self, table: Table) -> bool:
        top = [cells for _, cells in table.records[:50]]
        has_sentences = most(any(map(is_sentence, cells.values())) for cells in top)
        return has_sentences or any(self._image_in(cells) is not None and len(cells) > 1 for cells in top)

    def _by_columns(self, parts: dict[str, Any]) -> Table | None:
        """Read {"image": [...], "caption": [...]}, or what pandas writes: {"caption": {"0": ...}, ...}."""
        images = [name for name in parts if column_key(name) in (*self._wanted.image_keys, *LAST_RESORTS)]
        captions = list(filter(self._wanted.names_captions, parts))
        indexed = [
            name for name, part in parts.items() if isinstance(part, dict) and is_image_file(next(iter(part)))
        ]
        ids = [name for name in images if most(map(is_id, _sample_in(parts[name])))]
        if not (named := captions or ids or indexed[1:]):  # one mapping alone is a wrapped `_by_image`
            return None
        model = parts[named[0]]
        if isinstance(model, dict) and not (most(map(is_id, islice(model, 50))) or _are_sentences(model)):
            return None
        if isinstance(model, list):
            if uneven := [name for name in images if len(parts[name]) != len(model)]:
                raise ValueError(
                    f"{self._path}: {named[0]} has {len(model):,} entries and {uneven[0]} has "
                    f"{len(parts[uneven[0]]):,}, so they cannot be paired."
                )
            lists = {
                name: part
                for name, part in parts.items()
                if isinstance(part, list) and len(part) == len(model)
            }
            rows = (dict(zip(lists, cells, strict=True)) for cells in zip(*lists.values(), strict=True))
            return self.rows(enumerate(rows, 1), "JSON by columns", "entry")
        columns = {
            name: part for name, part in parts.items() if isinstance(part, dict) and part.keys() & model
        }
        indices = dict.fromkeys(index for name in (*images, named[0]) for index in columns.get(name, ()))
        is_counted = indices.keys() == set(map(str, range(len(indices))))
        records = [
            Record(
                f"entry {index:.40}",
                ({} if is_counted else {"index": index})
                | {name: part.get(index) for name, part in columns.items()},
            )
            for index in indices
        ]
        return self._table("JSON by columns", records)

    def _by_image(self, content: dict[str, Any], is_wrapped: bool) -> Table | None:
        """Read {"cat.jpg": "A cat"}, where the value may be a list of captions or a whole record too."""
        values = sample_of(content.values())
        if not values or not all(isinstance(value, str | list | dict) for value in values):
            return None
        is_uniform = len(content) > 1 and len(set(map(type, values))) == 1 and not is_wrapped
        is_by_split = all(map(split_named, islice(content, 50)))
        if not most(map(is_id, islice(content, 50))) and (
            is_by_split or not is_uniform or not _are_sentences(content)
        ):
            return None
        records = []
        for name, value in content.items():
            cells = value if isinstance(value, dict) else {"caption": value}
            has_image = self._image_in(cells) not in (None, "")
            records.append(Record(f"entry {name}", cells if has_image else {"image": name} | cells))
        return self._table("JSON by image", records)


def _cells(entry: Any) -> dict[str, Any]:
    if not isinstance(entry, dict):
        return {"caption": entry}
    if len(entry) == 1 and is_image_file(name := next(iter(entry))):
        return {"image": name, "caption": entry[name]}
    return entry


def _is_list_of(kind: type, content: Any) -> bool:
    return isinstance(content, list) and bool(content) and all(isinstance(each, kind) for each in content)


def _sample_in(part: list[Any] | dict[str, Any]) -> list[Any]:
    return sample_of(part.values() if isinstance(part, dict) else part)


def _are_sentences(mapping: dict[str, Any]) -> bool:
    return most(map(is_sentence, _sample_in(mapping)))
