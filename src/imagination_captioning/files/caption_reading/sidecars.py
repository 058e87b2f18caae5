"""Read the text files that stand beside images, in a folder or in a tar."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ...pictures.images import SUFFIXES
from ...storage.tables import MissingColumnError
from ...storage.text_files import parse_json
from ..sidecar_names import owners_by_stem, split_suffix
from ..tars import visible_files
from ..xmp import texts_in
from .columns import Wanted
from .damage import reading_as
from .decoding import decoded
from .limits import check_size
from .nested_records import flatten
from .table import Record, Table

# Best first. Where a trainer's folder has both of the first two, .txt has the tags.
SIDECAR_SUFFIXES = (".caption", ".txt", ".json", ".xmp")

Sizes = dict[str, int]  # of each file, by its relative path


def sidecar_table(path: Path, sizes: Sizes, read: Callable[[str], bytes], wanted: Wanted) -> Table | None:
    """Read the sidecars among the files of `path`, if it has any. Without images, every text file is one."""
    images = [name for name in sizes if split_suffix(name)[1] in SUFFIXES]
    owners = owners_by_stem(images) | {image: image for image in images}  # cat.txt, or cat.jpg.txt
    kinds: dict[str, dict[str, str]] = {suffix: {} for suffix in SIDECAR_SUFFIXES}
    strays = dict.fromkeys(SIDECAR_SUFFIXES, 0)
    for name in sizes:
        stem, suffix = split_suffix(name)
        if suffix in kinds and (stem in owners or not (images or suffix in (".json", ".xmp"))):
            kinds[suffix][name] = owners.get(stem, stem)
        elif suffix in kinds:
            strays[suffix] += 1
    if not (kinds := {suffix: files for suffix, files in kinds.items() if files}):
        return None

    asked = f".{wanted.column.lower().lstrip('.')}" if wanted.column else None
    suffix = asked if asked in kinds else ".json" if asked and ".json" in kinds else _usual_kind(kinds, path)
    files = kinds.pop(suffix)
    check_size(path, size=sum(sizes[name] for name in files), rows=len(files))
    records = [Record(name, _cells(read(name), path / name, suffix, image)) for name, image in files.items()]
    table = Table(path, f"{suffix} files" + " beside pictures" * bool(images), records)
    table.passed_over, table.is_asked_for = list(kinds), suffix == asked
    table.dropped[f"{suffix} files without a picture"] += strays[suffix]
    table.dropped[f"pictures without a {suffix} file"] += len(set(images) - set(files.values()))
    flatten(table, wanted)
    return table


def tar_table(path: Path, wanted: Wanted) -> Table:
    sizes: Sizes = {}
    texts: dict[str, bytes] = {}
    size = 0
    with reading_as("a tar archive", path), path.open("rb") as file:
        for name, length, read in visible_files(file, may_seek=True):
            sizes[name] = length
            if split_suffix(name)[1] in SIDECAR_SUFFIXES:
                check_size(path, size=(size := size + length), rows=len(texts))
                texts[name] = read()
    table = sidecar_table(path, sizes, texts.__getitem__, wanted)
    if table is None:
        raise ValueError(f"{path}: a tar archive with no .txt, .caption or .json file beside a picture.")
    table.format, table.is_shard = f"a tar of {table.format}", True
    places = {cells["image"]: place for place, cells in table.records if cells["image"] in sizes}
    table.held_images = partial(_images, path, places) if places else None
    return table


def _usual_kind(kinds: dict[str, dict[str, str]], path: Path) -> str:
    if ".caption" in kinds and not set(kinds.get(".txt", {}).values()) <= set(kinds[".caption"].values()):
        raise MissingColumnError(f"{path}: some pictures have a .caption file, and others only a .txt file")
    return next(iter(kinds))


def _cells(data: bytes, file: Path, suffix: str, image: str) -> dict[str, Any]:
    if suffix == ".xmp":
        return texts_in(data, file) | {"image": image}
    text, _ = decoded(data, file)
    content = parse_json(text, file) if suffix == ".json" else text.replace("\r\n", "\n")
    return (content if isinstance(content, dict) else {"caption": content}) | {"image": image}


def _images(path: Path, places: dict[str, str]) -> Iterator[tuple[str, bytes]]:
    with reading_as("a tar archive", path), path.open("rb") as file:
        members = visible_files(file, may_seek=True)
        yield from ((places[name], read()) for name, _, read in members if name in places)
