"""Read the caption files of Flickr8k and Flickr30k, in the original format or in Kaggle's."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ..storage.tables import read_table
from ..storage.text_files import read_lines

# The original "1.jpg#0<tab>A dog", or Kaggle's "1.jpg| 0| A dog", in which one line lacks its second bar.
# Neither format quotes its text, so a CSV reader would fail on captions that start with a quotation mark.
_TOKEN_LINE = re.compile(r"\s*+(?P<photo>[^\s#|,]++)(?:#\d+|\|\s*+\d++\s*\|?)(?P<caption>\s.*|)", re.DOTALL)
_KAGGLE_COLUMNS = {"photo": ("image", "image_name"), "caption": ("caption", "comment")}


def read_flickr_captions(file: Path) -> Iterator[tuple[str, str]]:
    lines = list(read_lines(file))
    if ".token" in file.name.lower() or has_token_lines(lines):
        return ((photo, caption) for _, photo, caption in token_lines(lines, file))
    return ((row.text("photo"), row.text("caption")) for row in read_table(file, _KAGGLE_COLUMNS))


def has_token_lines(lines: list[str]) -> bool:
    return any(_TOKEN_LINE.fullmatch(line) for _, line in islice(_filled(lines), 2))


def token_lines(lines: list[str], file: Path) -> Iterator[tuple[int, str, str]]:
    """Yield the number, the photo and the caption of each line."""
    for index, (number, line) in enumerate(_filled(lines)):
        if match := _TOKEN_LINE.fullmatch(line):
            has_bars = line[match.end("photo")] == "|"
            yield number, match["photo"], match["caption"].partition("|")[0] if has_bars else match["caption"]
        elif index or "|" not in line:  # Kaggle's header
            raise ValueError(f"{file}, line {number}: expected NAME.jpg#0, a tab and a caption.")


def _filled(lines: list[str]) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip(" |\t\n"))
