"""Read a text file by what is in it: JSON, a contact sheet, a table, or one caption on each line."""

import io
import re
from itertools import islice
from pathlib import Path

from ...storage.delimited import SEPARATORS, Header, NumberedRow, possible_headers, rows_below, split_rows
from ...storage.tables import JSON_LINES_SUFFIXES
from ..flickr_captions import has_token_lines, token_lines
from .cells import is_id
from .columns import Wanted
from .decoding import read_text
from .grids import headed_table, headerless_table, likeliest_header
from .json_shapes import json_table
from .limits import check_size
from .table import NotCaptionsError, Record, Table

_FORMATS = {
    "\t": "a tab-separated table",
    ",": "a CSV table",
    ";": "a CSV table with semicolons",
    "|": "a table with vertical bars",
    " ": "a table with a space after each id,",
}
_OTHER_KINDS = {
    **dict.fromkeys((".md", ".markdown", ".rst", ".rtf", ".pdf", ".tex", "readme", "license"), "a document"),
    **dict.fromkeys((".yaml", ".yml", ".toml", ".ini", ".cfg"), "a configuration file"),
    **dict.fromkeys((".py", ".ipynb", ".sh", ".js"), "a program"),
    **dict.fromkeys((".xml", ".xmp", ".svg"), "an XML file"),
}
_STARTS_AS_JSON = re.compile(r'\s*+(\{\s*"|\[\s*[{"\]]|\[\s*\[)')
_STARTS_AS_A_PAGE = re.compile(r"\s*+<(!doctype|html|\?xml)", re.IGNORECASE)
_STARTS_WITH_A_HEADING = re.compile(r"\s*+(#{1,6} |.*\n={3,}\s)")
_SHEET_DATA = '<script type="application/json" id="captions">'
_FENCE = re.compile(r"^```[\w-]* *$", re.MULTILINE)
_AFTER_AN_ID = re.compile(r"[:.)]?\s+(?:- +)?")


def text_table(path: Path, wanted: Wanted) -> Table:
    text, encoding = read_text(path)
    text, fenced = _inside_a_fence(text.replace("\r\n", "\n").replace("\r", "\n"), path)
    table = _read(text, path, wanted, is_quoted=fenced > 0)
    table.dropped["lines outside a Markdown fence"] += fenced
    table.format += "" if encoding == "UTF-8" else f" in {encoding}"
    return table


def _read(text: str, path: Path, wanted: Wanted, is_quoted: bool) -> Table:
    suffix = path.suffix.lower()
    if not text.strip():
        return _plain_text([text] if text else [], path)
    if suffix in (".html", ".htm") or _STARTS_AS_A_PAGE.match(text):
        return _contact_sheet(text, path, wanted)
    kind = _OTHER_KINDS.get(suffix) or (
        _OTHER_KINDS.get(path.stem.lower()) if suffix in ("", ".txt") else None
    )
    if kind and not (is_quoted or text.lstrip().startswith("|")):
        raise NotCaptionsError(path, kind)
    if suffix in (".json", *JSON_LINES_SUFFIXES) or _STARTS_AS_JSON.match(text):
        return json_table(text, path, wanted)

    check_size(path, rows=text.count("\n") - 1)
    lines = list(io.StringIO(text))
    if has_token_lines(lines):
        records = [
            Record(f"line {n}", {"image": name, "caption": cell})
            for n, name, cell in token_lines(lines, path)
        ]
        return Table(path, "Flickr's token format", records)
    if table := _table_in(lines, path, wanted):
        return table
    if kind or _STARTS_WITH_A_HEADING.match(text):
        raise NotCaptionsError(path, kind or "a document with a heading")
    return _plain_text(lines, path)


def _plain_text(lines: list[str], path: Path) -> Table:
    """Blank lines stay, since only its number says which image a line is of."""
    records = [Record(f"line {number}", {"caption": line}) for number, line in enumerate(lines, 1)]
    return Table(path, "plain text with a caption on each line", records)


def _table_in(lines: list[str], path: Path, wanted: Wanted) -> Table | None:
    if not (candidates := possible_headers(lines)):
        return None
    header, known = likeliest_header(candidates, wanted)
    is_a_table = path.suffix.lower() in (".csv", ".tsv")
    # In a .txt file, one known name may be a word between commas, as in "a sign, text, and a pole".
    stands_out = header.separator == "\t" and (len(header.names) > 1 or header.line == candidates[0].line)
    if known < (1 if is_a_table or stands_out or wanted.column else 2):
        if table := _starting_with_ids(lines, path):
            return table
        if not is_a_table:
            return None
    return _under(header, lines, path)


def _under(header: Header, lines: list[str], path: Path) -> Table:
    format = _FORMATS[header.separator] if len(header.names) > 1 else "a table of one column"
    table = headed_table(header.names, rows_below(header, lines, path), path, format)
    table.dropped["title rows"] += sum(
        bool(line.strip(SEPARATORS + " \n")) for line in lines[: header.line - 1]
    )
    return table


def _starting_with_ids(lines: list[str], path: Path) -> Table | None:
    top = list(islice(filter(None, map(str.strip, lines)), 50))
    for separator in _FORMATS:
        firsts = [_cut(line, separator) for line in top]
        fitting = sum(
            len(cells) > 1 and (separator == "\t" or is_id(cells[0].strip('" '))) for cells in firsts
        )
        if 2 * fitting < len(top):
            continue
        rows = _rows(lines, separator, path)
        if table := headerless_table(rows, path, _FORMATS[separator], "line", has_cells=separator == "\t"):
            return table
    return None


def _cut(line: str, separator: str) -> list[str]:
    return _AFTER_AN_ID.split(line, maxsplit=1) if separator == " " else line.split(separator, 1)


def _rows(lines: list[str], separator: str, path: Path) -> list[NumberedRow]:
    if separator == " ":
        return [(number, _cut(line.strip(), " ")) for number, line in enumerate(lines, 1)]
    rows = list(split_rows(lines, 0, separator, path))
    if separator != "\t" and len({len(cells) for _, cells in rows if cells and is_id(cells[0])}) > 1:
        # The rows differ in length because the captions hold the separator, unquoted.
        return [(number, [*cells[:1], f"{separator} ".join(cells[1:])]) for number, cells in rows]
    return rows


def _inside_a_fence(text: str, path: Path) -> tuple[str, int]:
    """Return what a chatbot put between two Markdown fences, and the number of lines around it."""
    fences = list(islice(_FENCE.finditer(text), 3)) if "```" in text else []
    if len(fences) != 2 or path.stem.lower() == "readme":
        return text, 0
    before, after = text[: fences[0].end() + 1], text[fences[1].start() :]
    inside = text[len(before) : fences[1].start()]
    around = sum(bool(line.strip()) for line in (before + after).split("\n"))
    # More than a sentence on either side is a document that shows some code.
    return (inside, around) if around <= 4 and not _STARTS_WITH_A_HEADING.match(text) else (text, 0)


def _contact_sheet(page: str, path: Path, wanted: Wanted) -> Table:
    _, found, rest = page.partition(_SHEET_DATA)
    if not found:
        raise ValueError(f"{path}: a web page or XML, and not a contact sheet from `imagine caption`.")
    table = json_table(rest.partition("</script>")[0], path, wanted)
    table.format = "a contact sheet"
    return table
