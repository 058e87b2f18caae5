"""COCO Captions (Chen et al. 2015) and VizWiz-Captions (Gurari et al. 2020), which share a JSON format."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...files.caption_reading.nested_records import describes_the_photo
from ...files.folder import Folder
from ...files.split_names import split_named
from ...storage.text_files import read_json
from ...terms import OPEN, THIRD_PARTY
from ..records import CaptionedImage
from .source import Source


def _read_coco(folder: Folder, files: list[Path]) -> list[CaptionedImage]:
    # The 2014 and 2017 releases split the same photos in two ways, so only one may be read.
    year = max(file.stem[-4:] for file in files)
    return _read_files("coco", folder, [file for file in files if file.stem[-4:] == year], lambda _: True)


def _read_vizwiz(folder: Folder, files: list[Path]) -> list[CaptionedImage]:
    return _read_files("vizwiz", folder, files, describes_the_photo)


def _read_files(
    source: str, folder: Folder, files: list[Path], keep: Callable[[dict[str, Any]], bool]
) -> list[CaptionedImage]:
    by_split: dict[str, Path] = {}
    for file in files:
        named = re.search("train|val", file.stem.lower())
        by_split.setdefault(split_named(named.group()) if named else "", file)

    images: dict[str, CaptionedImage] = {}
    for split, file in by_split.items():
        content = read_json(file)
        try:
            for image in content["images"]:
                entry = CaptionedImage(source, str(image["id"]), folder.find_image(image["file_name"]), split)
                if images.setdefault(entry.id, entry).split != split:
                    raise ValueError(f"{file}: image {entry.id} is in another split's file too.")
            for annotation in content["annotations"]:
                owner = images.get(str(annotation["image_id"]))
                if owner is None:
                    raise ValueError(f"{file}: image {annotation['image_id']} has a caption but no entry.")
                if keep(annotation):
                    owner.add(annotation["caption"])
                else:
                    owner.discarded += 1
        except KeyError as error:
            raise ValueError(f"{file}: not a file of caption annotations: {error} is missing.") from None
        except (TypeError, AttributeError):
            raise ValueError(
                f"{file}: expected lists of images (id, file_name) and annotations (image_id, caption text)."
            ) from None
    return list(images.values())


COCO = Source(
    name="coco",
    description="COCO Captions. Captions CC BY 4.0; photos under their owners' terms.",
    expects="annotations/captions_val2017.json and val2017/, or the same for train2017 or 2014, "
    "from https://cocodataset.org. Give no folder to download them (19 GB)",
    caption_files=r"captions_(train|val)20\d\d\.json",
    read=_read_coco,
    terms=THIRD_PARTY,
    downloads=(
        "http://images.cocodataset.org/annotations/annotations_trainval2017.zip",
        "http://images.cocodataset.org/zips/train2017.zip",
        "http://images.cocodataset.org/zips/val2017.zip",
    ),
)

VIZWIZ = Source(
    name="vizwiz",
    description="VizWiz-Captions: photos by blind photographers. CC BY 4.0.",
    expects="annotations/val.json and val/, or the same for train, from https://vizwiz.org. "
    "Give no folder to download them",
    caption_files=r"(train|val)\.json",
    read=_read_vizwiz,
    terms=OPEN,
    downloads=(
        "https://vizwiz.cs.colorado.edu/VizWiz_final/caption/annotations.zip",
        "https://vizwiz.cs.colorado.edu/VizWiz_final/images/train.zip",
        "https://vizwiz.cs.colorado.edu/VizWiz_final/images/val.zip",
    ),
)
