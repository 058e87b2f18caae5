"""Pair each caption in a caption file with its image in a folder."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ..pictures.finding import find_images
from .caption_matching import Names, match_images
from .caption_reading import read_captions
from .folder import Folder


def captioned_images(
    captions: Path, folder: Path, column: str | None, id_column: str | None, report: Callable[[str], None]
) -> list[tuple[str, str]]:
    """Return (image path, caption) pairs in the file's order. Missing or ambiguous images go to `report`."""
    entries = read_captions(captions, column, id_column=id_column)
    if not any(entry.names for entry in entries):
        raise ValueError(
            f"{captions}: it does not say which picture each caption is of. "
            "Add a column named image, or choose one with --id-column."
        )
    found = dict(_find(list(dict.fromkeys(entry.names for entry in entries)), folder))
    if not any(found.values()):
        example = next(entry.names[0] for entry in entries if entry.names)
        raise FileNotFoundError(f"{folder}: none of the pictures in {captions} is here, such as {example}.")
    for names, paths in found.items():
        if not names:
            report(f"{captions}: some captions name no picture")
        elif len(paths) != 1:
            report(f"{names[0]}: " + (f"it may be {paths[0]} or {paths[1]}" if paths else f"not in {folder}"))
    return [(found[entry.names][0], entry.text) for entry in entries if len(found[entry.names]) == 1]


def _find(images: list[Names], folder: Path) -> Iterator[tuple[Names, list[str]]]:
    """Yield each image with the files that match its names. Loose matches, as by COCO number, come last."""
    index = Folder(folder.absolute())
    unfound = []
    for names in images:
        if paths := next(filter(None, map(index.find_images, names)), None):
            yield names, [str(folder / index.relative(path)) for path in paths]
        else:
            unfound.append(names)
    files = [(path,) for path in find_images([folder], lambda _: None)] if unfound else []
    # A name that includes a folder must not match a file of the same name in another folder.
    matches = match_images([names for names in unfound if not any("/" in name for name in names)], files)
    yield from ((names, list(matches.get(names, ()))) for names in unfound)
