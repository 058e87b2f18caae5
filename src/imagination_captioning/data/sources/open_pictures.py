"""The `open` source: model-labelled captions of images that allow any use.

The captions, with each image's licence and credit, ship with the package. The images come from a folder.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

from ...files.folder import Folder
from ...presets import ASSETS
from ...storage.text_files import read_lines
from ...terms import OPEN
from ..records import Caption, CaptionedImage
from .source import Source

_FOLDER = ASSETS / "open"


@cache
def _entries() -> dict[str, dict[str, Any]]:
    return {row["image_id"]: row for row in map(json.loads, read_lines(_FOLDER / "captions.jsonl"))}


def _read(folder: Folder, files: list[Path]) -> list[CaptionedImage]:
    return [
        CaptionedImage(
            "open", name, folder.find_image(name), row["split"], [*row["literal"], *row["similes"]]
        )
        for name, row in _entries().items()
    ]


def _extra_cells(row: Caption) -> tuple[str, str, str]:
    entry = _entries()[row.image_id]
    return entry["similes"].get(row.caption, ""), entry["licence"], entry["credit"]


OPEN_PICTURES = Source(
    name="open",
    description="Model-labelled captions (Apache-2.0) of photos and artworks that allow any use. Each image "
    "is CC BY 2.0, CC0 or MIT, or has no known restrictions, and each row credits its image. The images are "
    "from Flickr's photographers, by way of Open Images, COCO and TensorFlow's flower photos; THINGSplus; "
    "the Grocery Store Dataset; the Clothing Dataset; the Art Institute of Chicago; and the Metropolitan "
    "Museum of Art.",
    expects="a folder (data_dir) that holds each image as IMAGE_ID.jpg, such as met/36029.jpg, at any depth",
    caption_files=r"captions\.jsonl",
    read=_read,
    terms=OPEN,
    own_captions=_FOLDER,
    extra_columns=("quality", "licence", "credit"),
    extra_cells=_extra_cells,
)
