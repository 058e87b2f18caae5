"""Choose among the parts of one file, which are the lists in a JSON wrapper or the sheets of a workbook."""

from ...storage.delimited import column_key
from ...storage.tables import MissingColumnError
from ..split_names import split_in_name
from .columns import Wanted
from .table import Record, Table


def choose_part(tables: dict[str, Table], wanted: Wanted, noun: str) -> Table:
    """Return the part that has the captions, or all that have if each is named after a split."""
    usual = wanted._replace(column=None)
    asked = [name for name in tables if wanted.column and wanted.names_captions(name)]
    with_captions = [
        name for name, table in tables.items() if _has_captions(table, usual if asked else wanted)
    ]
    if len(with_captions) > 1 and not asked and all(map(split_in_name, with_captions)):
        return _joined({name: tables[name] for name in with_captions}, noun)

    by_key = {column_key(name): name for name in with_captions}
    by_name = [by_key[key] for key in (*wanted.caption_keys, "annotations") if key in by_key][:1]
    candidates = asked or by_name or with_captions
    if len(candidates) > 1:
        raise MissingColumnError(
            f"{tables[candidates[0]].path}: each of the {noun}s {', '.join(candidates):.200} holds captions"
        )
    # If none has captions, the largest part's columns make the most helpful error.
    name = candidates[0] if candidates else max(tables, key=lambda name: len(tables[name].records))
    table = tables[name]
    table.format += f" ({noun} {name:.40})" if noun == "sheet" else f" under {name:.40}"
    table.passed_over += [other for other in with_captions if other != name]
    table.is_asked_for = bool(asked)
    return table


def _has_captions(table: Table, wanted: Wanted) -> bool:
    names = {name for _, cells in table.records[:50] for name in cells}
    return (bool(table.caption_column) and not wanted.column) or any(map(wanted.names_captions, names))


def _joined(tables: dict[str, Table], noun: str) -> Table:
    first, *others = tables.values()
    first.records = [
        Record(f"{name}, {place}", {"split": split_in_name(name)} | cells)
        for name, table in tables.items()
        for place, cells in table.records
    ]
    for table in others:
        first.dropped += table.dropped
    first.format += f" (a {noun} for each split)"
    return first
