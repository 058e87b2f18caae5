"""A user's own images and captions, in any shape that `read_captions` takes. So is the built-in sample."""

import hashlib
import os
import unicodedata
import warnings
from functools import partial
from pathlib import Path

from huggingface_hub import cached_assets_path

from ...files.caption_reading import Account, Caption, Reading, Use, describe_reading, read_each_file
from ...files.caption_reading.cells import is_image_file
from ...files.caption_reading.opening import CAPTION_FILES
from ...files.folder import Folder
from ...files.held_images import unpack_images
from ...files.split_names import checked_split
from ...presets import ASSETS
from ...terms import OPEN
from ..records import CaptionedImage
from .source import Source


def _readings(folder: Folder) -> list[Reading]:
    return read_each_file(folder.chosen_file or folder.root, use=Use.DATASET)


def _accounts(folder: Folder) -> list[Account]:
    return [account for reading in _readings(folder) for account in reading.accounts]


def _read(source: str, folder: Folder, _: list[Path]) -> list[CaptionedImage]:
    images: dict[str, CaptionedImage] = {}
    for reading in _readings(folder):
        _check(reading, warn=folder.needs_images)
        held = _unpacked(reading) if folder.needs_images else {}
        incomplete = []
        for caption in reading.captions:
            if not caption.text or not (caption.names or reading.held_images):
                incomplete.append(caption.place)
                continue
            place = f"{reading.path}, {caption.place}"
            name, path = _locate(caption, reading, folder)
            image = images.setdefault(name, CaptionedImage(source, name, held.get(caption.place, path)))
            split = checked_split(caption.split, place) or image.split
            if image.split not in ("", split):
                raise ValueError(f"{place}: {name} is already in the {image.split} split.")
            image.split = split
            image.add(caption.text)
        if incomplete and images:
            warnings.warn(
                f"{reading.path}: skipped {len(set(incomplete))} row(s) without a picture or a caption, "
                f"the first on {incomplete[0]}.",
                stacklevel=1,
            )
    return list(images.values())


def _check(reading: Reading, warn: bool) -> None:
    (account,) = reading.accounts
    if not (account["image_columns"] or reading.held_images):
        raise ValueError(f"{reading.path}: no column named image, so its captions are of no picture.")
    if warn and (account["other_columns"] or account["dropped"].keys() - {"blank rows", "title rows"}):
        warnings.warn(describe_reading(account), stacklevel=1)


def _unpacked(reading: Reading) -> dict[str, str]:
    """Unpack a file's own images into the Hugging Face cache, where they outlast the dataset's build."""
    if not reading.held_images:
        return {}
    status = reading.path.stat()
    version = hashlib.sha256(os.fsencode(f"{reading.path}:{status.st_size}:{status.st_mtime_ns}")).hexdigest()
    return unpack_images(reading, cached_assets_path("imagination-captioning", "unpacked") / version[:16])


def _locate(caption: Caption, reading: Reading, folder: Folder) -> tuple[str, str | None]:
    """Return the id and the path of a caption's image. Every way of naming one file gets the same id."""
    names = sorted((name.replace("\\", "/") for name in caption.names), key=is_image_file, reverse=True)
    for name in names:
        if found := folder.find_images(name, beside=reading.path):
            first, *others = (folder.relative(path) for path in found[:2])
            if others:
                raise ValueError(
                    f"{reading.path}, {caption.place}: {name} could be {first} or {others[0]}; "
                    "write its path."
                )
            # Arrow cannot store a path that is not UTF-8, so such an image counts as missing.
            return _as_id(first), found[0] if _is_utf8(found[0]) else None
    if reading.held_images:  # shards may number their images alike
        return _as_id(f"{folder.relative(reading.path)}/{names[0] if names else caption.place}"), None
    return _as_id(names[0]), None


def _as_id(name: str) -> str:
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())


def _is_utf8(path: str) -> bool:
    return path.encode(errors="ignore").decode() == path


CUSTOM = Source(
    name="custom",
    description="Your own pictures and captions.",
    expects="pictures with a table that has the columns image and caption, or with a .txt file beside each",
    caption_files=CAPTION_FILES,
    read=partial(_read, "custom"),
    terms=OPEN,  # we add no restriction, and the card reminds the user of their own
    accounts=_accounts,
)

SAMPLE = CUSTOM._replace(
    name="sample",
    description="Ten public-domain and CC0 pictures with model-labelled captions, to try things out.",
    read=partial(_read, "sample"),
    built_in=ASSETS / "samples",
    accounts=None,
)
