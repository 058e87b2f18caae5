"""The table that `imagine caption` prints, a batch at a time."""

import os
from pathlib import Path

from rich.cells import cell_len
from rich.table import Column, Table
from rich.text import Text

from imagination_captioning.selector import Caption

from ..console import printable, stdout

_PIPED_WIDTH = 150  # a row's width after the file name, in a file or a pipe; few captions wrap at this


class CaptionTable:
    def __init__(self, files: list[str]) -> None:
        try:
            self._folder = os.path.commonpath({Path(file).absolute().parent for file in files})
        except ValueError:  # on Windows, two drives have no folder in common
            self._folder = ""
        longest = max(cell_len("Picture"), *(cell_len(self._name(file)) for file in files))
        # The widths are fixed so that each batch lines up with the one before.
        self._name_width = min(longest, stdout.width // 4) if stdout.is_terminal else longest
        self._has_header = False

    def print(self, results: dict[str, list[Caption]]) -> None:
        if not results:
            return
        table = Table(
            Column("Picture", width=self._name_width, overflow="fold"),
            Column("Choice", width=len("imaginative")),
            Column("Score", width=len("Score")),
            Column("Literal caption, then simile", ratio=1, overflow="fold"),
            box=None,
            pad_edge=False,
            show_header=not self._has_header,
            width=stdout.width if stdout.is_terminal else self._name_width + _PIPED_WIDTH,
        )
        for file, captions in results.items():
            for caption in captions:
                score = "" if caption["score"] is None else f"{caption['score']:.2f}"
                table.add_row(Text(self._name(file)), caption["style"], score, _both(caption))
        self._has_header = True
        for line in stdout.render_lines(table, stdout.options.update_width(table.width or 0), pad=False):
            row = Text.assemble(*((segment.text, segment.style or "") for segment in line))
            row.rstrip()
            stdout.print(row, soft_wrap=True)

    def _name(self, file: str) -> str:
        return printable(os.path.relpath(file, self._folder) if self._folder else file)


def _both(caption: Caption) -> Text:
    texts = (text for text in (caption["literal"], caption["imaginative"]) if text)
    lines = Text("\n").join(
        Text(printable(text), "" if text == caption["generated_text"] else "dim") for text in texts
    )
    return lines.append(f" {printable(caption['reason'])}", "dim italic") if caption["reason"] else lines
