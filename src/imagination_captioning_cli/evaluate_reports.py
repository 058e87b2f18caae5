"""What the `imagine evaluate` commands share: NAME=FILE arguments, the report's folder and table printing."""

from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.table import Column, Table
from rich.text import Text

from .console import printable, stdout

if TYPE_CHECKING:
    from imagination_captioning.reports.text_tables import TextTable

_GAP = 3  # characters between two columns


def named_files(arguments: list[str], flag: str) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for argument in arguments:
        name, _, file = argument.partition("=")
        if not file or Path(argument).exists():
            name, file = Path(argument).stem, argument
        if name in files:
            raise ValueError(f"Two files of {flag[2:]} are called {name}. Name each, as in {flag} NAME=FILE.")
        files[name] = Path(file).expanduser()
    return files


def free_folder(name: str, overwrite: bool) -> Path:
    folders = (Path(f"{name}-{number}" if number > 1 else name) for number in count(1))
    return next(folder for folder in folders if overwrite or not _is_in_use(folder))


def _is_in_use(folder: Path) -> bool:
    """Whether the path is a file or has visible contents. Hidden files, used for resuming, do not count."""
    return folder.is_file() or any(folder.glob("[!.]*"))


def check_free(files: list[Path], overwrite: bool) -> None:
    from imagination_captioning.storage.atomic import check_writable

    for file in files:
        if file.is_dir() or any(parent.is_file() for parent in file.parents):
            raise OSError(f"{file}: a folder stands where a file must go, or a file where a folder must.")
        if file.exists() and not overwrite:
            raise FileExistsError(f"{file} exists. Pass --overwrite to replace it.")
        check_writable(file)


def print_tables(tables: Iterable["TextTable"]) -> None:
    if not stdout.is_terminal:
        stdout.width = 200  # output to a file or a pipe need not wrap
    for figures in tables:
        stdout.print(Text(printable(figures.title), "bold"))
        for indices in _columns_that_fit(figures):
            headers = (Text(printable(figures.columns[index])) for index in indices)
            columns = (Column(header, justify="right", overflow="fold") for header in headers)
            table = Table(
                Column(overflow="fold"), *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False
            )
            for name, cells in figures.rows:
                own = (cells[index] for index in indices)
                texts = (Text.assemble(value, (span and f"\n{span}", "dim")) for value, span in own)
                table.add_row(Text(printable(name)), *texts)
            stdout.print(table, "", sep="\n")


def _columns_that_fit(table: "TextTable") -> Iterator[list[int]]:
    """Split the columns into groups that fit the terminal, since rich would wrap in the middle of numbers."""
    names = max((len(name) for name, _ in table.rows), default=0)
    room = stdout.width - min(names, stdout.width // 2)
    indices: list[int] = []
    taken = 0
    for index, header in enumerate(table.columns):
        width = _GAP + max(map(len, [header, *(text for _, cells in table.rows for text in cells[index])]))
        if indices and taken + width > room:
            yield indices
            indices, taken = [], 0
        indices.append(index)
        taken += width
    yield indices
