"""Read any captions file as rows of `imagine caption`, so that it can be written in another format."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..files import caption_reading
from ..files.caption_matching import Names
from ..files.caption_reading import Reading
from ..files.caption_reading.cells import is_image_file
from ..files.caption_reading.own_rows import model_wrote
from ..files.caption_writers import with_model
from ..files.captioned_images import find_named_images
from ..selector import Caption
from ..text.loose_similes import split_loosely
from .lines import caption_of


def captions_by_image(reading: Reading) -> dict[Names, list[Caption]]:
    """Return each image's captions, best first. A row whose caption was deleted is left out."""
    by_image: dict[Names, list[Caption]] = {caption.names: [] for caption in reading.captions}
    for caption in sorted(reading.captions, key=lambda each: _rank(each.fields)):
        if row := _row(caption):
            by_image[caption.names].append(row)
    if by_image.pop((), None):
        raise ValueError(
            f"{reading.path}: not every caption names its picture. Add or fill a column named image."
        )
    return {names: rows for names, rows in by_image.items() if rows}


def name_of(image: Names) -> str:
    return next(filter(is_image_file, image), image[0])


def locate_images(
    images: list[Names], source: Path, folder: Path | None, report: Callable[[str], None]
) -> dict[Names, str]:
    """Return each image's path. One that is not found goes to `report`.

    `imagine caption` writes paths from the working folder, and other programs from the file's own.
    """
    is_as_typed = folder is None and not source.is_dir() and source.stem != "metadata"
    paths = {image: name_of(image) for image in images if is_as_typed and Path(name_of(image)).is_file()}
    folder = folder or (source if source.is_dir() else source.parent)
    unfound = [image for image in images if image not in paths]
    for image, found in find_named_images(unfound, folder, source):
        if len(found) == 1:
            paths[image] = found[0]
        else:
            report(
                f"{name_of(image)}: "
                + (f"it may be {found[0]} or {found[1]}" if found else f"not in {folder}")
            )
    return {image: paths[image] for image in images if image in paths}


def _row(caption: caption_reading.Caption) -> Caption | None:
    fields, line = caption.fields, caption.text
    literal, simile = _text(fields, "literal"), _text(fields, "imaginative")
    if "imaginative" not in fields and line != literal:  # another program's file, or an XMP sidecar
        literal, simile = (literal, line) if literal or split_loosely(line) else (line, None)
    elif _text(fields, "style") == "imaginative" and line not in (simile, literal):
        # One of the simile's two cells was edited or emptied, and the other follows it.
        if model_wrote(line, fields):
            line = simile or ""
        elif not simile or model_wrote(simile, fields):
            simile = line or None
    if not (line := line or literal or ""):
        return None
    # The score was for the model's own wording.
    is_scored = simile and (model_wrote(simile, fields) or "keyword" not in fields)
    row = caption_of(
        line,
        literal,
        simile,
        _number(fields, "score") if is_scored else None,
        _text(fields, "reason") if simile else None,
    )
    return with_model(row, _text(fields, "model"))


def _text(fields: Mapping[str, Any], key: str) -> str | None:
    return cell.strip() or None if isinstance(cell := fields.get(key), str) else None


def _number(fields: Mapping[str, Any], key: str) -> float | None:
    with suppress(ValueError):
        number = float(str(fields.get(key)).replace(",", "."))  # a spreadsheet may save a decimal comma
        return None if math.isnan(number) else number
    return None


def _rank(fields: Mapping[str, Any]) -> float:
    return float("inf") if (rank := _number(fields, "rank")) is None else rank
