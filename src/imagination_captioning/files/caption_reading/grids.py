"""Turn rows of cells into records, whether they have a header or start with an image's id."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ...storage.delimited import LAST_HEADER_LINE, Header, NumberedRow, best_header, column_key
from .cells import is_id, is_image_file, is_sentence, most, sample_of
from .columns import CAPTION_NAMES, LAST_RESORTS, Wanted
from .table import Record, Table

_MOST_TITLE_ROWS = 3
_NEARLY_ALL = 0.8
_RULE = re.compile(r":?-{3,}:?")  # under the header of a Markdown table
_NUMBER = re.compile(r"[-+]?[\d.,]+")


def likeliest_header(candidates: Sequence[Header], wanted: Wanted) -> tuple[Header, int]:
    """Return the best of `candidates`, and how many of its names are those of captions or images."""
    captions = {column_key(name) for each in candidates for name in each.names if wanted.names_captions(name)}
    images = (*wanted.image_keys, *LAST_RESORTS, "filepath", "file_path", "url")
    header = best_header(candidates, [captions], [captions, CAPTION_NAMES, images])
    if any(map(is_image_file, header.names)):
        return header, 0
    known = {*captions, *CAPTION_NAMES, *images}
    return header, sum(column_key(name) in known for name in header.names)


def grid_table(rows: list[NumberedRow], path: Path, format: str, wanted: Wanted, unit: str = "row") -> Table:
    """Read the rows of a worksheet, or JSON's lists of cells."""
    top = [(number, cells) for number, cells in rows[:LAST_HEADER_LINE] if _is_filled(cells)]
    if not top:
        return Table(path, format, [])
    candidates = [Header(number, "", [_name(cell) for cell in cells]) for number, cells in top]
    header, known = likeliest_header(candidates, wanted)
    if not known and (table := headerless_table(rows, path, format, unit, has_cells=True)):
        return table
    below = [(number, cells) for number, cells in rows if number > header.line]
    table = headed_table(header.names, below, path, format, unit)
    table.dropped["title rows"] += sum(number < header.line for number, _ in top)
    return table


def headed_table(
    names: Sequence[str], rows: Iterable[NumberedRow], path: Path, format: str, unit: str = "line"
) -> Table:
    table, uses = Table(path, format, []), Counter[str]()
    distinct = []
    for position, name in enumerate(names, 1):
        # A repeated name gets spaces, so that `Columns` can refuse it if it is the one that matters.
        distinct.append(name + " " * uses[name] if name else f"unnamed {position}")
        uses[name] += 1
    for number, cells in rows:
        if not _is_filled(cells):
            table.dropped["blank rows"] += 1
        elif cells == names:
            table.dropped["repeated headers"] += 1
        elif table.records or not all(_RULE.fullmatch(str(cell)) for cell in cells if cell):
            padded = [*cells, *[None] * (len(distinct) - len(cells))]
            table.records.append(Record(f"{unit} {number}", dict(zip(distinct, padded, strict=False))))
    return table


def headerless_table(
    rows: list[NumberedRow], path: Path, format: str, unit: str, *, has_cells: bool
) -> Table | None:
    """Read rows that start with an id, or return None if they do not.

    With `has_cells`, the rows were split at tabs or came as cells, so they are a table even without ids.
    """
    filled = [(number, cells) for number, cells in rows if _is_filled(cells)]
    start = _first_of_nearly_all([is_id(cells[0]) for _, cells in filled])
    if start is not None and _are_ids([cells[0] for _, cells in filled[start:]], has_cells):
        stray = next((number for number, cells in filled[start:] if not is_id(cells[0])), None)
        if stray and not has_cells:
            raise ValueError(f"{path}, {unit} {stray}: the other lines start with an id, and it does not.")
    elif not has_cells or (start := _first_of_nearly_all([len(cells) > 1 for _, cells in filled])) is None:
        return None
    elif _is_unknown_header(filled[start:]):
        start += 1

    body = [cells for _, cells in filled[start:]]
    width = max(map(len, body))
    if width == 1:
        return None
    above = filled[start - 1][1] if start else []
    has_header = has_cells and len(above) == width and any(above[1:])
    names = [_name(cell) for cell in above] if has_header else _names_by_content(body, width)
    format += "" if has_header else " without a header"
    table = headed_table(names, (row for row in rows if row[0] >= filled[start][0]), path, format, unit)
    table.dropped["title rows"] += start - has_header
    return table


def _first_of_nearly_all(fits: list[bool]) -> int | None:
    """Return the index of the first row that fits, if it is near the top and nearly all below it fit too."""
    start = fits.index(True) if any(fits) else len(fits)
    is_near = start <= min(_MOST_TITLE_ROWS, sum(fits) - 1)
    return start if is_near and sum(fits) >= _NEARLY_ALL * (len(fits) - start) else None


def _are_ids(firsts: list[Any], has_cells: bool) -> bool:
    """Tell ids from the first words of captions such as "2 dogs" and "3 cats"."""
    distinct = set(map(str, firsts))
    are_counts = all(first.isdecimal() and len(first) < 3 and int(first) > 1 for first in distinct)
    return has_cells or is_image_file(firsts[0]) or (len(distinct) > 1 and not are_counts)


def _is_unknown_header(rows: list[NumberedRow]) -> bool:
    sentences = [any(map(is_sentence, cells)) for _, cells in rows[:LAST_HEADER_LINE]]
    return not sentences[0] and most(sentences[1:]) and not any(map(is_id, rows[0][1]))


def _names_by_content(body: list[list[Any]], width: int) -> list[str]:
    """Name the column of images, and that of captions if only one has text. The others get their numbers."""
    samples = [sample_of(cells[at] for cells in body[:200] if at < len(cells)) for at in range(width)]
    names = [str(number) for number in range(1, width + 1)]
    files = [at for at, sample in enumerate(samples) if most(map(is_image_file, sample))]
    image = files[0] if files else None if most(map(is_sentence, samples[0])) else 0
    if image is not None:
        names[image] = "image"
    texts = [
        at
        for at, sample in enumerate(samples)
        if at != image and not all(_NUMBER.fullmatch(str(cell)) for cell in sample)
    ]
    sentences = [at for at in texts if most(map(is_sentence, samples[at]))]
    if len(captions := sentences or texts) == 1:
        names[captions[0]] = "caption"
    return names


def _name(cell: Any) -> str:
    return str(cell).strip() if isinstance(cell, str | int | float) else ""


def _is_filled(cells: list[Any]) -> bool:
    return cells.count("") + cells.count(None) < len(cells)
