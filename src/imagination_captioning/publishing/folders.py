"""Write an export to the user's folder, with no partial files and without harming what is already there."""

import filecmp
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import RepoCard

from ..data.export import MARK, SHARD_NAME, check_destination
from ..version import __version__

FORMAT_VERSION = 1
CARD = "README.md"
PLACEHOLDER = "THIS/FOLDER"  # stands in a card's example until a push replaces it with the Hub id

_WHEEL_NAME = re.compile(r"imagination_captioning-.+\.whl")


class Export(NamedTuple):
    """The files that an export wrote. Any other file in its folder is the user's, and is never uploaded."""

    folder: Path
    files: list[str]


def write_export(folder: Path, write: Callable[[Path], None], *, overwrite: bool) -> Export:
    """Call `write` on an empty temporary folder, then move its files into `folder`.

    An identical existing file does not need `overwrite`, so the same command can be run again to push.
    """
    check_destination(folder, overwrite=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Stage on the same file system as the folder, so that each move is atomic.
    with tempfile.TemporaryDirectory(
        prefix=".export-", dir=folder if folder.is_dir() else folder.parent
    ) as name:
        staged = Path(name)
        write(staged)
        # The card refers to the other files, so it is moved last.
        files = sorted(_files_in(staged), key=lambda file: (file == CARD, file))
        for file in files:
            if (
                not overwrite
                and (folder / file).exists()
                and not filecmp.cmp(staged / file, folder / file, shallow=False)
            ):
                raise FileExistsError(f"{folder / file} exists, and differs. Pass --overwrite to replace it.")
        for file in files:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (staged / file).replace(folder / file)
    if overwrite:
        for file in outdated(_files_in(folder), files):
            (folder / file).unlink()
    return Export(folder, files)


def outdated(present: list[str], current: list[str]) -> list[str]:
    """Return an earlier export's data shards and wheel. Their names vary, so no new file replaces them."""
    return [
        file
        for file in present
        if file not in current
        and (_WHEEL_NAME.fullmatch(file) or SHARD_NAME.fullmatch(file.partition("/")[2]))
    ]


def save_card(card: RepoCard, folder: Path, kind: str) -> None:
    """Save the card with a metadata marker, by which a later export recognises the folder as an export."""
    card.data[MARK] = {"format_version": FORMAT_VERSION, "version": __version__, "export": kind}
    (folder / CARD).write_text(str(card), encoding="utf-8", newline="\n")


def _files_in(folder: Path) -> list[str]:
    return [file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()]
