"""Convert the various JSON layouts of captions into flat records."""

import json
import re
from collections.abc import Iterator, Set
from pathlib import Path
from typing import Any, NamedTuple

from ..storage.tables import column_key
from ..storage.text_files import parse_json

_SHEET_DATA = re.compile(r'<script type="application/json" id="captions">(.*?)</script>', re.DOTALL)
_VIZWIZ_CANNED = "Quality issues are too severe to recognize visual content"


class Record(NamedTuple):
    place: str  # the file and position, for error messages
    cells: dict[str, Any]  # keyed by `column_key`


def json_records(lines: list[str], path: Path, known_keys: Set[str]) -> Iterator[Record]:
    """Parse JSON or JSON Lines into records.

    A top-level object is a single record if it has one of the `known_keys`, and otherwise maps images to
    captions.
    """
    filled = [(number, line) for number, line in enumerate(lines, 1) if not line.isspace()]
    if len(filled) > 1 and _is_json(filled[0][1]):
        return (_record(parse_json(line, path, number), f"{path}, line {number}") for number, line in filled)

    content = parse_json("".join(lines), path)
    if not isinstance(content, dict):
        return _entries(content, path)
    if "annotations" in content:
        return _coco_annotations(content, path)
    if isinstance(content.get("images"), list):  # Karpathy's splits
        return _entries(content["images"], path)
    if not known_keys.isdisjoint(map(column_key, content)):
        return iter([_record(content, str(path))])
    return (Record(f"{path}, {name:.40}", {"image": name, "caption": cell}) for name, cell in content.items())


def sheet_records(page: str, path: Path) -> Iterator[Record]:
    data = _SHEET_DATA.search(page)
    if data is None:
        raise ValueError(
            f"{path}: not a contact sheet from `imagine caption`: no captions are embedded in it."
        )
    return _entries(parse_json(data[1], path), path)


def describes_the_photo(annotation: dict[str, Any]) -> bool:
    # VizWiz 1.0 has no `is_precanned` field, so its stock caption is recognised by its text.
    canned = annotation.get("is_precanned") or annotation["caption"].startswith(_VIZWIZ_CANNED)
    return not canned and not annotation.get("is_rejected")


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _record(entry: Any, place: str) -> Record:
    if not isinstance(entry, dict):
        return Record(place, {"caption": entry})
    return Record(place, {column_key(key): cell for key, cell in entry.items()})


def _entries(entries: Any, path: Path) -> Iterator[Record]:
    if not isinstance(entries, list):
        raise ValueError(f"{path}: expected a list of captions, not {entries!r:.40}.")
    return (_record(entry, f"{path}, entry {number}") for number, entry in enumerate(entries, 1))


def _coco_annotations(content: dict[str, Any], path: Path) -> Iterator[Record]:
    images = (record.cells for record in _entries(content.get("images", []), path))
    file_names = {str(image.get("id")): image.get("file_name") for image in images}
    for record in _entries(content["annotations"], path):
        cells = record.cells
        # VizWiz flags spam and stock captions, and its own evaluation leaves them out.
        if not isinstance(cells.get("caption"), str) or describes_the_photo(cells):
            yield Record(record.place, {"file_name": file_names.get(str(cells.get("image_id"))), **cells})
