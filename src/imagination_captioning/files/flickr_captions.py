"""Read the caption files of Flickr8k and Flickr30k, in the original format or in Kaggle's."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..storage.tables import read_table
from ..storage.text_files import read_lines

# The original "1.jpg#0<tab>A dog", or Kaggle's "1.jpg| 0| A dog", in which one line lacks its second bar.
# Neither format quotes its text, so a CSV reader would fail on captions that start with a quotation mark.
TOKEN_LINE = re.compile(r"\s*(?P<photo>[^\s#|,]+)(?:#\d+|\|\s*\d+\s*\|?)(?P<caption>\s.*|)", re.DOTALL)
_KAGGLE_COLUMNS = {"photo": ("image", "image_name"), "caption": ("caption", "comment")}


def read_flickr_captions(file: Path) -> Iterator[tuple[str, str]]:
    lines = [(number, line) for number, line in enumerate(read_lines(file), 1) if line.strip(" |\t\n")]
    if ".token" not in file.name.lower() and not any(TOKEN_LINE.fullmatch(line) for _, line in lines[:2]):
        yield from ((row.text("photo"), row.text("caption")) for row in read_table(file, _KAGGLE_COLUMNS))
        return
    for number, line in lines:
        if match := TOKEN_LINE.fullmatch(line):
            has_bars = line[match.end("photo")] == "|"
            yield match["photo"], match["caption"].partition("|")[0] if has_bars else match["caption"]
        elif number != lines[0][0] or "|" not in line:  # Kaggle's header
            raise ValueError(f"{file}, line {number}: expected NAME.jpg#0, a tab and a caption.")
