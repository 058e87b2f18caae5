"""The `vivid` source: model-labelled captions, which a language model wrote rather than people.

The captions ship with the package. Their images come from the user's copies of ArtEmis and Flickr8k.
"""

import json
from pathlib import Path

from ...files.folder import Folder
from ...presets import ASSETS
from ...storage.text_files import read_lines
from ...terms import RESEARCH_ONLY
from ..records import CaptionedImage
from .artemis import find_painting
from .source import Source


def _read(folder: Folder, files: list[Path]) -> list[CaptionedImage]:
    images = []
    for row in map(json.loads, read_lines(files[0])):
        source, name = row["source"], row["image_id"]
        path = find_painting(folder, name) if source == "artemis" else folder.find_image(name)
        images.append(CaptionedImage(source, name, path, row["split"], row["captions"]))
    return images


VIVID = Source(
    name="vivid",
    description="Model-labelled similes for WikiArt paintings and Flickr8k photos. The captions are "
    "Apache-2.0. The pictures keep their terms: non-commercial research only.",
    expects="a folder (data_dir) that holds ArtEmis's wikiart/STYLE/PAINTING.jpg, Flickr8k's photos or both, "
    "at any depth",
    caption_files=r"captions\.jsonl",
    read=_read,
    terms=RESEARCH_ONLY,
    own_captions=ASSETS / "vivid",
)
